"""Shortcuts must give what the general methods give, and a remembered basis must change nothing."""

import numpy as np
import pytest
from pytest import approx

from heaters_lib import equilibria
from heaters_lib.compiler.kernels import kernel
from heaters_lib.equilibria import warm_start
from heaters_lib.equilibria.complementary_pivoting import follow_paths
from heaters_lib.equilibria.correlated_equilibrium import correlated_into, solve_two
from heaters_lib.equilibria.incentives import bases_shape, select_into
from heaters_lib.equilibria.tables import GAP
from heaters_lib.equilibria.zero_sum import minimax_into

RULES = range(5)  # of `solve_correlated`


@pytest.fixture(scope="module")
def small_games(awkward_games):
    rng = np.random.default_rng(3)
    awkward = [np.array(game) for game in awkward_games if game[0].shape == (2, 2)]
    return [*rng.normal(size=(300, 2, 2, 2)), *1.0 * rng.integers(0, 4, (500, 2, 2, 2)), *awkward]


@pytest.fixture(scope="module")
def drifting_games(awkward_games):
    """Lists of games in which one cell changes at a time: a little, hardly, or to a tie with another."""
    rng = np.random.default_rng(4)
    plain = [rng.normal(size=(2, *rng.integers(2, 7, 2))) for _ in range(40)]
    courses = []
    for first in [*plain, *(np.array([row, -row]) + 1e6 for row, _ in plain[:10]), *awkward_games[:150]]:
        course = [np.array(first)]
        for _ in range(15):
            game = course[-1].copy()
            (i, j), (k, m) = rng.integers(0, game.shape[1:], (2, 2))
            game[:, i, j] += rng.choice([1, 0.05, 0.05, 1e-9]) * (game[:, k, m] - game[:, i, j])
            course.append(game)
        courses.append(course)
    return courses


def aim(game, joint, rule):
    """What a rule maximises, as a share of the range of the payoffs that it looks at."""
    seen = game if rule < 3 else game[rule - 3 : rule - 2]
    if rule == 0:
        return ((seen - seen.min(axis=(1, 2), keepdims=True)) * joint).sum() / (
            np.ptp(seen, (1, 2)).sum() or 1
        )
    paid = ((seen - seen.min()) * joint).sum(axis=(1, 2)) / (np.ptp(seen) or 1)
    return paid.min() if rule == 1 else paid.max()


def test_closed_forms_end_where_the_paths_end(small_games):
    ends = np.empty((2, 2))
    for game in small_games:
        for second in (False, True):
            follow_paths(*game, second, *ends)
            assert np.array(equilibria.lemke_howson(*game, second)) == approx(ends, abs=1e-8)


def test_no_listed_equilibrium_beats_the_one_that_a_shortcut_selects(small_games, plain_games):
    wide = np.random.default_rng(5).normal(size=(5, 2, 2, 70))
    for game in [*small_games, *plain_games, *(np.array([row, -row]) for row, _ in plain_games), *wide]:
        listed = [np.outer(*pair) for pair in equilibria.all_nash(*game)]
        for player, rule in ((-1, 0), (0, 3), (1, 4)):
            chosen = np.outer(*equilibria.best_nash(*game, player))
            assert aim(game, chosen, rule) == approx(max(aim(game, one, rule) for one in listed), abs=2 * GAP)


def test_of_equal_pure_equilibria_the_first_is_selected():
    own = np.diag([3.0, 3, 8])
    other = own + [[0], [0], [9]] * (1 - np.eye(3))  # so the best cell is no equilibrium
    assert np.array(equilibria.nash(own, other)).tolist() == [[1, 0, 0], [1, 0, 0]]
    assert np.array(equilibria.nash(np.diag([0.3, 0.1 + 0.2]), np.eye(2), "selfish")).tolist() == [[1, 0]] * 2


def test_of_equal_republicans_the_row_player_is_served():
    for low, high in np.sort(np.random.default_rng(8).normal(size=(200, 2))):
        row, column = np.array([[high, low - 1], [low - 1, low]]), np.array([[low, low - 3], [low - 3, high]])
        assert equilibria.correlated(row, column, "republican")[0, 0] == 1


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_correlated_shortcuts_reach_the_optimum_of_the_program(rule, coarse, small_games, plain_games):
    for game in [*small_games, *plain_games]:
        plan = np.empty(game[0].shape)
        bases = np.zeros(bases_shape(plan.shape, coarse), bool)
        select_into(game.reshape(2, -1), np.array(plan.shape), rule, coarse, bases, plan.ravel())
        chosen = solve_two(game, rule, coarse).reshape(plan.shape)
        assert aim(game, chosen, rule) == approx(aim(game, plan, rule), abs=2 * GAP)


def test_a_remembered_or_a_random_basis_leads_to_the_same_minimax_strategies(drifting_games):
    rng, solve = np.random.default_rng(6), kernel(minimax_into)
    for course in drifting_games:
        row, column = map(np.empty, course[0].shape[1:])
        remembered = np.zeros(len(row) + len(column), bool)
        for payoffs, _ in course:
            cold = np.concatenate(equilibria.solve_minimax(payoffs)[1:])
            for basis in (remembered, rng.permutation(remembered), rng.random(len(remembered)) < 0.5):
                solve(payoffs, basis, row, column)
                assert np.abs(np.concatenate([row, column]) - cold).max() < GAP


def test_a_remembered_or_a_random_basis_leads_to_the_same_correlated_plan(drifting_games):
    rng, solve = np.random.default_rng(7), kernel(correlated_into)
    for number, course in enumerate(drifting_games):
        plan = np.empty(course[0][0].size)
        remembered = np.zeros(bases_shape(course[0].shape[1:], False), bool)
        for step, game in enumerate(course):
            rule = RULES[(number + step // 8) % len(RULES)]
            cold = equilibria.solve_correlated(*game, rule).ravel()
            for bases in (remembered, rng.permuted(remembered, axis=1)):
                solve(game, rule, False, bases, plan)
                assert np.abs(plan - cold).max() < GAP


def test_a_basis_that_still_holds_spares_the_simplex_method(monkeypatch):
    program = np.array([[2, 1, -1], [1, 3, -1], [-1, -1, 0.0]])
    basis, x, duals = np.zeros(4, bool), np.empty(2), np.empty(2)
    warm_start.solve_from(program, basis, x, duals, True)
    for method in ("simplex", "solve_program"):
        monkeypatch.delattr(warm_start, method)
    program[1, 1] = 2
    warm_start.solve_from(program, basis, x, duals, True)
    assert [*x, *duals] == approx([1 / 3] * 4)


@pytest.mark.parametrize("name", ["best_nash", "lemke_howson", "solve_correlated"])
def test_kernels_refuse_bad_tables_before_any_shortcut(name):
    solve, dominant = getattr(equilibria, name), np.array([[3.0, 2], [1, 0]])
    with pytest.raises(ValueError, match="NaN"):
        solve(dominant, np.array([[3, 2], [1, np.nan]]), 0)
    with pytest.raises(ValueError, match="differ in shape"):
        solve(dominant, np.ones((2, 3)), 0)


@pytest.mark.parametrize("kind", [int, np.float32])
def test_the_kernels_take_other_kinds_of_number(kind):
    chicken = np.array([[6, 2], [7, 0]], kind)
    plan = equilibria.solve_correlated(chicken, chicken.T.copy(), 0)
    assert plan == pytest.approx(np.array([[0.5, 0.25], [0.25, 0]]), abs=1e-6)
    assert np.array(equilibria.best_nash(chicken, chicken.T.copy(), -1))[:, 0] == pytest.approx(2 / 3)
