import nashpy
import numpy as np
import pytest
from scipy.optimize import linprog

from heaters_lib import equilibria
from heaters_lib.equilibria import simplex, vertex_enumeration
from heaters_lib.equilibria.complementary_pivoting import _follow_exactly
from heaters_lib.equilibria.tableaus import fractions
from heaters_lib.equilibria.tables import GAP, rescaled

CHICKEN = np.array([[6, 2], [7, 0]])
NASH_RULES = ("highest-sum", "selfish", "first", "second")


def unit(table):
    return (table - table.min()) / (np.ptp(table) or 1)


def assert_distribution(strategy):
    assert strategy.min() >= 0 and abs(strategy.sum() - 1) < 1e-12


def assert_nash(row_payoffs, column_payoffs, row, column):
    for payoffs, own, other in ((row_payoffs, row, column), (column_payoffs.T, column, row)):
        assert_distribution(own)
        options = unit(payoffs) @ other
        assert options.max() - own @ options <= 1.001 * GAP


def test_minimax_strategies_guarantee_the_value_on_awkward_tables(awkward_games):
    for payoffs, _ in awkward_games:
        value, row, column = equilibria.minimax(payoffs)
        assert_nash(payoffs, -payoffs, row, column)
        assert value == pytest.approx(row @ payoffs @ column, abs=1e-14 * np.abs(payoffs).max())


@pytest.mark.parametrize("rule", NASH_RULES)
def test_nobody_gains_by_leaving_a_nash_equilibrium_of_awkward_tables(rule, awkward_games):
    for game in awkward_games:
        assert_nash(*game, *equilibria.nash(*game, rule))


def test_minimax_values_match_highs(plain_games):
    for payoffs, _ in plain_games:
        m, n = payoffs.shape
        constraints, bounds = np.c_[-payoffs.T, np.ones(n)], [(0, 1)] * m + [(None, None)]
        best = linprog([0] * m + [-1], constraints, np.zeros(n), [[1] * m + [0]], [1], bounds)
        assert equilibria.minimax(payoffs)[0] == pytest.approx(-best.fun, abs=1e-8)


def test_chicken_pays_more_under_correlation_than_under_any_nash_equilibrium():
    total = CHICKEN + CHICKEN.T
    joint = equilibria.correlated(CHICKEN, CHICKEN.T, "utilitarian")
    assert joint == pytest.approx(np.array([[0.5, 0.25], [0.25, 0]]), abs=1e-14)
    assert (joint * total).sum() == pytest.approx(10.5)
    sums = [row @ total @ column for row, column in equilibria.all_nash(CHICKEN, CHICKEN.T)]
    assert sums == pytest.approx([28 / 3, 9, 9])


def test_the_list_of_equilibria_matches_nashpy_on_games_without_ties(plain_games):
    def rounded(found):
        return sorted(tuple(np.concatenate(pair).round(6) + 0.0) for pair in found)

    for game in plain_games[1::2]:
        if min(game[0].shape) > 1:
            assert rounded(equilibria.all_nash(*game)) == rounded(nashpy.Game(*game).vertex_enumeration())


def test_ties_list_each_extreme_equilibrium_once():
    assert len(equilibria.all_nash(np.zeros((3, 4)), np.ones((3, 4)))) == 12
    assert len(equilibria.all_nash(np.eye(6), np.eye(6))) == 2**6 - 1


def test_the_nash_rules_select_what_they_promise(plain_games):
    for game in plain_games:

        def paid(pair, game=game):
            return pair[0] @ game @ pair[1]

        listed = np.array([paid(pair) for pair in equilibria.all_nash(*game)])
        assert paid(equilibria.nash(*game)).sum() == pytest.approx(listed.sum(axis=1).max())
        for player in (0, 1):
            own = paid(equilibria.nash(*game, "selfish", player))[player]
            assert own == pytest.approx(listed[:, player].max())
        for rule in ("first", "second"):
            assert np.abs(listed - paid(equilibria.nash(*game, rule))).sum(axis=1).min() < 1e-9


def test_the_second_equilibrium_differs_from_the_first_unless_there_is_only_one():
    assert np.array(equilibria.nash(np.eye(2), np.eye(2), "first")).tolist() == [[1, 0], [1, 0]]
    assert np.array(equilibria.nash(np.eye(2), np.eye(2), "second")).tolist() == [[0, 1], [0, 1]]
    assert np.array(equilibria.nash(np.eye(2), -np.eye(2), "second")) == pytest.approx(np.full((2, 2), 0.5))


def test_a_difference_of_1e_12_counts_when_it_is_all_that_there_is():
    _, row, column = equilibria.minimax(1 + 1e-12 * np.eye(2))
    assert [*row, *column] == pytest.approx([0.5] * 4)


def test_commitment_earns_the_leader_more_than_nash():
    row, column = np.array([[2, 4], [1, 3]]), np.array([[1, 0], [0, 1]])
    answers = equilibria.stackelberg(row, column), equilibria.nash(row, column)
    assert [x @ row @ y for x, y in answers] == [3, 2]


def test_no_other_commitment_is_better_for_either_leader(awkward_games):
    for row, column in awkward_games[:500]:
        for leader, (own, other) in enumerate([(row, column), (column.T, row.T)]):
            answer = equilibria.stackelberg(row, column, leader)
            cell = answer[leader].argmax(), answer[1 - leader].argmax()
            replies = other == other.max(axis=1, keepdims=True)
            assert replies[cell] and own[cell] == own[replies].max()


def test_the_exact_passes_solve_awkward_tables_on_their_own(awkward_games):
    for row, column in awkward_games[:60]:
        own, other, (m, n) = rescaled(row), rescaled(column.T.copy()), row.shape
        ends = np.zeros((2, m + n))
        _follow_exactly(own, other, 0, ends)
        assert_nash(row, column, normalised(ends[0, :m]), normalised(ends[1, m:]))
        vertices = vertex_enumeration._exact_vertices(other, 0), vertex_enumeration._exact_vertices(own, m)
        assert_nash(row, column, *vertex_enumeration._completely_labelled(own, other, *vertices)[0])
        x, duals = np.zeros(m), np.zeros(n)
        program = np.block([[own.T, -np.ones((n, 1))], [-np.ones(m), 0]])
        simplex._solve_exactly(program, np.zeros(m + n, bool), x, duals)
        assert_nash(row, -row, normalised(x), normalised(duals))


def normalised(weights):
    return weights / weights.sum()


def test_compiled_code_hands_over_to_fractions_when_rounding_spoils_an_answer(awkward_games, monkeypatch):
    handed = []
    monkeypatch.setitem(
        _follow_exactly.__globals__, "fractions", lambda table: handed.append(table) or fractions(table)
    )
    for game in awkward_games:
        assert_nash(*game, *equilibria.nash(*game, "second"))
    assert 0 < len(handed) < len(awkward_games) / 5


def test_the_general_program_matches_highs_and_names_its_failures():
    rng, outcomes = np.random.default_rng(2), set()
    for _ in range(200):
        m, n = rng.integers(1, 6, 2)
        objective, constraints, limits = (1.0 * rng.integers(-2, 4, shape) for shape in (n, (m, n), m))
        best = linprog(-objective, constraints, limits)
        if best.success:
            x, duals = equilibria.maximise(objective, constraints, limits)
            assert (objective @ x, limits @ duals) == pytest.approx((-best.fun, -best.fun))
            assert x.min() >= 0 and (constraints @ x <= limits + GAP).all()
            outcomes.add("optimal")
        else:
            reason = "unbounded" if linprog(0 * objective, constraints, limits).success else "infeasible"
            with pytest.raises(ValueError, match=reason):
                equilibria.maximise(objective, constraints, limits)
            outcomes.add(reason)
    assert len(outcomes) == 3


@pytest.mark.parametrize("name", ["nash", "all_nash", "correlated", "coarse_correlated", "stackelberg"])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([[0, 1], [np.nan, 0]], r"column_payoffs\[1, 0\] is NaN"),
        ([[0, np.inf], [0, 0]], r"column_payoffs\[0, 1\] is inf"),
        (np.ones((2, 3)), r"shape \(2, 2\) and column_payoffs \(2, 3\)"),
        ([1, 2], "rows and columns"),
        ([[]], "rows and columns"),
        ([[1, 2], [3]], "rectangular"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        (1j * np.eye(2), "real numbers"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(name, column, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        getattr(equilibria, name)(CHICKEN, column)


def test_nan_unknown_rules_and_oversize_games_are_refused():
    with pytest.raises(ValueError, match=r"payoffs\[0, 0\] is NaN"):
        equilibria.minimax([[np.nan]])
    with pytest.raises(ValueError, match="NaN"):
        equilibria.solve_minimax(np.array([[0, np.nan]]))
    with pytest.raises(ValueError, match="'utilitarian', 'egalitarian'"):
        equilibria.correlated(CHICKEN, CHICKEN, "socialist")
    large = np.random.default_rng(0).normal(size=(2, 20, 20))
    with pytest.raises(ValueError, match=r"20 x 20.*'first'"):
        equilibria.nash(*large)
    with pytest.raises(ValueError, match="limit is 15"):
        equilibria.correlated(*large)
    assert_nash(*large, *equilibria.nash(*large, "first"))


@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize(
    ("solve", "favouring", "others"),
    [
        (equilibria.nash, "selfish", ["highest-sum", "first", "second"]),
        (equilibria.correlated, "libertarian", ["utilitarian", "egalitarian", "republican"]),
        (equilibria.coarse_correlated, "libertarian", ["utilitarian", "egalitarian", "republican"]),
    ],
)
def test_a_player_is_favoured_or_else_refused(solve, favouring, others, player):
    tables = np.diag([3, 1]), np.diag([1, 2])
    found = solve(*tables, favouring, player)
    assert (np.outer(*found) if solve is equilibria.nash else found)[player, player] == 1
    assert np.array_equal(solve(*tables, favouring), solve(*tables, favouring, 0))
    with pytest.raises(ValueError, match=f"takes no player.*rule='{favouring}'"):
        solve(*tables, player=player)
    for rule in others:
        with pytest.raises(ValueError, match=f"'{rule}' takes no player"):
            solve(*tables, rule, player)


@pytest.mark.parametrize("again", [{"rule": "utilitarian"}, {"player": 0}], ids=str)
def test_an_argument_given_twice_is_refused_even_at_its_default(again):
    with pytest.raises(TypeError, match="each given once"):
        equilibria.correlated(CHICKEN, CHICKEN.T, "libertarian", 1, **again)
