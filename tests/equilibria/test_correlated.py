"""Both kinds of correlated equilibrium, and distances from them, against their definitions and HiGHS."""

import itertools

import numpy as np
import pytest
import xarray as xr
from pytest import approx
from scipy.optimize import linprog

from heaters_lib import envs, equilibria
from heaters_lib.equilibria import nearest
from heaters_lib.equilibria.simplex import _solve_exactly
from heaters_lib.equilibria.tableaus import fractions
from heaters_lib.equilibria.tables import GAP

CHICKEN = np.array([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
RULES = ("utilitarian", "egalitarian", "republican", "libertarian")
SOLVERS = {False: equilibria.correlated, True: equilibria.coarse_correlated}
both_kinds = pytest.mark.parametrize("coarse", SOLVERS, ids=["correlated", "coarse"])


def gains(game, coarse):
    """For each player, what each of its deviations gains in each cell."""
    for player, own in enumerate(game):
        actions, told = range(own.shape[player]), np.indices(own.shape)[player]
        whens = [True] if coarse else [told == action for action in actions]
        pairs = itertools.product(whens, actions)
        yield np.array([(when * (own.take([played], player) - own)).ravel() for when, played in pairs])


def highs_best(game, coarse, *aims):
    """The most that the least of the aims can be."""
    cells, rows = game[0].size, np.vstack(list(gains(game, coarse)))
    rows = np.vstack([np.pad(rows, [(0, 0), (0, 1)]), [[*-aim.ravel(), 1] for aim in aims]])
    bounds = [(0, 1)] * cells + [(None, None)]
    return -linprog([0] * cells + [-1], rows, [0] * len(rows), [[1] * cells + [0]], [1], bounds).fun


def highs_distance(game, coarse, joint):
    """The variables are an equilibrium, and how far each of its probabilities lies above the given one."""
    rows, eye = np.vstack(list(gains(game, coarse))), np.eye(joint.size)
    limits, halves = np.r_[np.zeros(len(rows)), joint.ravel()], np.eye(2).repeat(joint.size, axis=1)
    rows, strictly = np.block([[rows, 0 * rows], [eye, -eye]]), {"primal_feasibility_tolerance": 1e-10}
    return linprog(halves[1], rows, limits, halves[:1], [1], options=strictly).fun


def distance_in_fractions(game, joint):
    """One minus the most of `joint` that an equilibrium keeps. The variables are what it keeps and adds."""
    rows, eye = np.vstack(list(gains(fractions(game), False))), np.eye(joint.size)
    table = np.block(
        [[-rows, -rows], [-eye, 0 * eye], [-np.ones(2 * joint.size)], [1 + 0 * eye[0], 0 * eye[0]]]
    )
    program = np.c_[table, [*np.zeros(len(rows)), *joint.ravel(), 1, 0]]
    x, duals = np.empty(2 * joint.size), np.empty(len(program) - 1)
    _solve_exactly(program, np.zeros(len(x) + len(duals), bool), x, duals)
    return 1 - x[: joint.size].sum()


def some_play(game, rng):
    return rng.dirichlet(np.full(game[0].size, rng.choice([0.05, 1]))).reshape(game[0].shape)


@both_kinds
def test_no_deviation_pays_on_awkward_tables(coarse, awkward_games, awkward_crowds):
    for game in map(np.array, [*awkward_games[: 500 if coarse else None], *awkward_crowds]):
        joints = np.array([SOLVERS[coarse](*game, rule).ravel() for rule in RULES])
        assert joints.min() >= 0 and np.abs(joints.sum(axis=1) - 1).max() < 1e-12
        for own, rows in zip(game, gains(game, coarse), strict=True):
            assert (rows @ joints.T).max() <= GAP * np.ptp(own)


@both_kinds
def test_each_rule_reaches_the_optimum_of_highs(coarse, plain_games, plain_crowds):
    for game in [*plain_games[: 30 if coarse else None], *plain_crowds]:

        def paid(rule, player=None, game=game):
            joint = SOLVERS[coarse](*game, rule=rule, player=player)
            return (joint * game).reshape(len(game), -1).sum(axis=1)

        selfish = [highs_best(game, coarse, aim) for aim in game]
        ours = [paid("utilitarian").sum(), paid("egalitarian").min(), paid("republican").max()]
        ours += [paid("libertarian", player)[player] for player in range(len(game))]
        best = [highs_best(game, coarse, game.sum(axis=0)), highs_best(game, coarse, *game)]
        assert ours == approx([*best, max(selfish), *selfish], abs=1e-7)


def test_never_playing_the_same_move_is_only_a_coarse_equilibrium():
    wins = envs.rock_paper_scissors().expected_rewards[:, 0]
    game, apart = wins - 1e-3 * np.eye(3), (1 - np.eye(3)) / 6
    assert equilibria.correlated(*game) == approx(np.full((3, 3), 1 / 9), abs=1e-3)
    assert equilibria.coarse_correlated(*game).trace() == approx(0)
    assert equilibria.distance(wins, apart, coarse=True) == 0
    assert equilibria.distance(wins, apart) == approx(1 / 3)
    assert equilibria.regret(wins, apart) == approx([1 / 6] * 2)


def test_of_equal_republicans_the_first_is_served():
    game = np.zeros((3, 3, 3, 3))
    game[0, 0, 0, 0], game[1, 1, 1, 1], game[2, 2, 2, 2] = 1, 2, 2
    assert equilibria.correlated(*game, "republican")[1, 1, 1] == approx(1)


@both_kinds
def test_the_rule_and_the_player_may_come_by_position_or_by_name(coarse):
    solve, (row, column) = SOLVERS[coarse], CHICKEN
    for joint in (
        solve(row, column, "libertarian", 1),
        solve(row, column, "libertarian", player=1),
        solve(column_payoffs=column, row_payoffs=row, rule="libertarian", player=1),
    ):
        assert joint.tolist() == [[0, 1], [0, 0]]
    for extra, named in [((1, 1), {}), ((), {"rule": "egalitarian"}), ((0,), {"player": 1})]:
        with pytest.raises(TypeError, match="each given once"):
            solve(row, column, "libertarian", *extra, **named)


@both_kinds
@pytest.mark.parametrize(
    ("given", "message"),
    [
        (CHICKEN[:1], r"one table for each player \(got 1\)"),
        ([*CHICKEN, CHICKEN[0]], r"one table for each player \(got 3\)"),
        ([*np.ones((2, 2, 2, 2)), np.ones((2, 2, 3))], r"further_payoffs\[0\] \(2, 2, 3\)"),
        ([*np.ones((2, 1, 1, 2)), [[[0, np.nan]]]], r"further_payoffs\[0\]\[0, 0, 1\] is NaN"),
        ([*CHICKEN, "libertarian", 2], "player should be from 0 to 1"),
        (np.zeros((3, 2, 2, 16)), "2 x 2 x 16, but the limit is 15 actions"),
        (np.zeros((3, 11, 10, 10)), "limit is 1024 joint actions"),
    ],
)
def test_bad_games_are_refused_with_the_cause(coarse, given, message):
    with pytest.raises(ValueError, match=f"^{SOLVERS[coarse].__name__}: .*{message}"):
        SOLVERS[coarse](*given)


@both_kinds
def test_ten_players_are_within_the_limit(coarse):
    game = np.random.default_rng(0).normal(size=(10, *[2] * 10))
    assert (SOLVERS[coarse](*game) * game).sum() == approx(highs_best(game, coarse, game.sum(axis=0)))


@both_kinds
def test_distances_match_highs_at_any_scale_and_regrets_their_definition(coarse, plain_games, plain_crowds):
    rng = np.random.default_rng(0)
    for game in [*plain_games, *plain_crowds]:
        joint = some_play(game, rng)
        scaled = [(own + 5) * 10.0 ** rng.integers(-9, 10) for own in game]
        found = equilibria.distance(scaled, joint, coarse=coarse)
        assert found == approx(highs_distance(game, coarse, joint), abs=1e-8)
        assert equilibria.distance(game, SOLVERS[coarse](*game), coarse=coarse) == 0
        regrets = [max(0, (rows @ joint.ravel()).max()) for rows in gains(game, coarse)]
        assert equilibria.regret(game, joint, coarse=coarse) == approx(regrets, abs=1e-12)


def test_on_awkward_tables_distances_keep_their_bounds(awkward_games, awkward_crowds, monkeypatch):
    monkeypatch.delattr(nearest, "maximise")  # none of these should need fractions
    rng = np.random.default_rng(1)
    for game in map(np.array, [*awkward_games[:800], *awkward_crowds]):
        joint = some_play(game, rng)
        found = equilibria.distance(game, joint)
        assert joint.size > 6 or found <= distance_in_fractions(game, joint) + GAP
        ranges = np.ptp(game.reshape(len(game), -1), axis=1)
        # Moving a share of the probability changes a gain by at most twice that share of the range.
        assert (equilibria.regret(game, joint) <= (2 * found + 2 * GAP) * ranges).all()


def test_a_distance_that_is_not_proven_is_solved_again(monkeypatch):
    monkeypatch.setattr(nearest, "ALLOWANCES", [(nearest.ROUNDING, 10.0)])  # which takes anything for zero
    assert equilibria.distance(envs.matching_pennies(), [[1, 0], [0, 0]]) == approx(3 / 4)


def test_a_small_regret_is_no_small_distance():
    own = np.array([[1, 0], [1 + 1e-6, 1e-6]])
    game, joint = [own, own.T], [[1, 0], [0, 0]]
    assert equilibria.regret(game, joint) == approx([1e-6] * 2)
    assert equilibria.distance(game, joint) == approx(1)


@pytest.mark.parametrize("dims", [("action0", "action1"), ("axis0_of_2", "axis1_of_2")])
def test_labelled_counts_give_labelled_answers(dims):
    game = envs.matrix_game([[1, 1], [0, 0]], [[0, 1], [0, 1]])
    counts = [[[[0, 0], [0, 0]], [[0, 3], [1, 0]], [[0, 8], [0, 0]]]]
    play = xr.DataArray(counts, {"time": [0, 4, 8], dims[0]: [0, 1]}, ("run", "time", *dims))
    expected = xr.DataArray([[np.nan, 0.25, 0]], {"time": play.time}, ("run", "time"))
    xr.testing.assert_allclose(equilibria.distance(game, play), expected)
    xr.testing.assert_allclose(equilibria.distance(game, play.T), expected.T)
    xr.testing.assert_allclose(equilibria.regret(game, play).sel(agent=1, drop=True), expected)
    assert equilibria.distance(game, play[0, 1]).item() == approx(0.25)
    assert equilibria.distance(game, counts) == approx(expected.values, nan_ok=True)


@pytest.mark.parametrize("measure", [equilibria.distance, equilibria.regret])
@pytest.mark.parametrize(
    ("game", "play", "message"),
    [
        (envs.heaters(), np.eye(2), "one state"),
        ("chicken", np.eye(2), "should be a game"),
        (CHICKEN, np.eye(3), r"must end in the game's, \(2, 2\)"),
        (CHICKEN, [[0.5, 0.7], [0.3, 0.5]], "sum to 2"),
        (CHICKEN, [[2, -1], [0, 0]], "negative"),
        (CHICKEN, [[1, np.nan], [0, 0]], "NaN"),
        (CHICKEN, [[1, 0], [0]], "rectangular"),
        (CHICKEN, xr.DataArray(np.eye(2), dims=("row", "column")), "dimension for each player"),
        (CHICKEN, xr.Dataset(), "agent0_counts"),
    ],
)
def test_bad_play_is_refused_with_the_cause(measure, game, play, message):
    with pytest.raises((TypeError, ValueError), match=f"^{measure.__name__}.*{message}"):
        measure(game, play)


@pytest.mark.parametrize("penalty", [-1e4, -1e7, -1e10, -1e30])
@pytest.mark.parametrize("coarse", [False, True])
def test_a_huge_penalty_elsewhere_hides_no_distance(penalty, coarse):
    game = [[[2, 0], [0, 1], *[[penalty] * 2] * 3], [[0, 1], [3, 0], *[[0, 0]] * 3]]
    play = np.eye(10)[[1, 9]].reshape(2, 5, 2)
    assert equilibria.distance(game, play, coarse=coarse) == approx([0.5, 1], abs=max(1e-9, 2 / -penalty))
    assert equilibria.regret(game, play[0], coarse=coarse) == approx([1, 0])


@pytest.mark.parametrize(("penalties", "bonus"), [((-1e10, -2e10), 0), ((-1e10, -1e10), 1e4)])
def test_nor_do_unequal_penalties_or_a_bonus_on_every_payoff(penalties, bonus):
    game = np.array([[[2, 0], [0, 1], *np.outer(penalties, [1, 1])], [[0, 1], [3, 0], [0, 0], [0, 0]]])
    assert equilibria.distance(game + bonus, np.eye(8)[1].reshape(4, 2), coarse=True) == approx(0.5)


def test_payoffs_that_differ_by_rounding_are_tied():
    assert equilibria.distance([[0.3, 0.1 + 0.2]], [1, 0]) == 0
    assert equilibria.distance([[[0, 0], [0.3 - (0.1 + 0.2), -1]], [[1, 0], [1, 0]]], [[0, 0], [1, 0]]) == 0
