"""Each question is answered by the criterion that somebody chose, or else by the game's own."""

import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, dynamics, envs, exact, overview, self_play, sweep, train
from heaters_lib.pettingzoo import parallel_env

REPEATED = envs.prisoners_dilemma().with_memory().replace(discount=0.95)
GRIM = [exact.strategy(REPEATED, "grim trigger", seat) for seat in range(2)]
SIZE = {"runs": 1, "compiled": False}


def test_without_a_chosen_horizon_returns_count_500_steps_and_equilibrium_has_no_last_step():
    assert exact.evaluate(REPEATED, GRIM).tolist() == [1500, 1500]
    assert exact.best_response_gain(REPEATED, GRIM) == pytest.approx(0, abs=1e-9)
    assert exact.best_response_gain(REPEATED, GRIM, discount=0.25) == pytest.approx(5 + 1 / 3 - 4)
    assert exact.reply_values(REPEATED, GRIM, 0)[0] == pytest.approx([60, 24])
    assert exact.evaluate(REPEATED, exact.best_response(REPEATED, GRIM, 0)).tolist() == [1500, 1500]
    for chosen in (
        exact.best_response_gain(REPEATED, GRIM, 500),
        exact.best_response_gain(REPEATED.replace(steps=9), GRIM),
    ):
        assert chosen.tolist() == [2, 2]


def test_in_a_matrix_game_a_gain_and_a_value_are_those_of_one_play():
    assert exact.best_response_gain(envs.chicken(), [[[1, 0]], [[1, 0]]]).tolist() == [1, 1]
    table = np.array([[3, -1], [-2, 1]])
    assert exact.minimax_iteration(envs.matrix_game(table, -table)).value == pytest.approx(1 / 7)
    assert exact.equilibrium_iteration(envs.prisoners_dilemma()).value.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("game", "size", "steps", "gain"),
    [
        (REPEATED, {"episodes": 2}, 500, 0),
        (REPEATED, {"episodes": 2, "steps": 500}, 500, 2),
        (REPEATED, {"budget": 20, "steps": 10}, 10, 2),
        (REPEATED, {"episodes": 1, "steps": 10}, 10, 0),
        (REPEATED, {"budget": 10, "steps": 10}, 10, 0),
        (REPEATED, {"episodes": 2, "steps": 10, "restart": False}, 10, 0),
        (REPEATED.replace(steps=7), {"episodes": 2}, 7, 2),
        (REPEATED.replace(steps=7), {"episodes": 2, "restart": False}, 7, 0),
    ],
)
def test_a_result_is_judged_as_it_was_trained(game, size, steps, gain, tmp_path):
    result = train(game, agents.Fixed(GRIM), **size, **SIZE)
    result.to_netcdf(tmp_path / "result.nc")
    later = train(
        game, agents.Fixed(GRIM), 3 if gain else size.get("episodes", 1), start=result, compiled=False
    )
    forms = [
        result,
        xr.load_dataset(tmp_path / "result.nc").policy,
        result.policy.mean("run").round(2),
        later,
    ]
    for form in [
        *forms,
        exact.with_exploration(game, result, 0),
        list(result.policy.transpose("agent", ...)),
    ]:
        assert np.allclose(exact.evaluate(game, form), 3 * steps)
        assert np.allclose(exact.best_response_gain(game, form), gain, atol=1e-9)
    assert exact.evaluate(game, result).criterion == f"{steps} steps, undiscounted"
    words = f"{steps} steps, undiscounted" if gain else "no horizon, discount 0.95"
    assert exact.best_response_gain(game, result).criterion == words
    assert overview(game, result).columns.name == (None if gain else f"gain: {words}")


def test_results_that_are_joined_or_swept_keep_each_their_own_criterion():
    results = [train(REPEATED, agents.Fixed(GRIM), 2, steps, **SIZE).policy for steps in (None, 500)]
    for order in (1, -1):
        joined = xr.concat(results[::order], "experiment", coords="different", compat="equals")
        assert (
            exact.best_response_gain(REPEATED, joined).max(["run", "agent"]).round(9).values.tolist()
            == [0, 2][::order]
        )
    games = {"game": {"plain": REPEATED, "limited": REPEATED.replace(steps=500)}}
    swept = sweep(
        lambda game: game,
        agents.Fixed(GRIM),
        games,
        summary=lambda _, result: result.policy,
        episodes=2,
        runs=1,
    )
    assert exact.best_response_gain(REPEATED, swept).max(["run", "agent"]).round(9).values.tolist() == [0, 2]


def test_the_default_gives_way_to_the_steps_of_the_game_in_which_a_policy_is_scored():
    result, short = train(REPEATED, agents.Fixed(GRIM), 2, **SIZE), REPEATED.replace(steps=20)
    assert (exact.evaluate(short, result) == 60).all() and (
        exact.best_response_gain(short, result) == 2
    ).all()


def test_a_mixture_of_policies_for_two_discounts_has_no_criterion():
    first, second = (exact.stationary_equilibrium(REPEATED, discount=each).policy for each in (0.3, 0.5))
    with pytest.raises(ValueError, match="give steps="):
        exact.evaluate(REPEATED, (first + second) / 2)


def test_a_games_own_steps_are_every_calls_default():
    game = envs.MarkovGame.from_step(lambda _, actions: [(1, 0, actions)], 0, [[0, 1]] * 2, steps=7)
    assert (game.steps, game.with_memory().steps, envs.heaters().steps, envs.soccer().steps) == (
        7,
        7,
        500,
        None,
    )
    assert exact.team_optimum(game) == exact.value_iteration(game).value == 14
    assert (
        exact.pareto_frontier(game).tolist() == exact.find_equilibria(game).payoff.values.tolist() == [[7, 7]]
    )
    assert dynamics.expected(game, agents.Fixed(), 2).steps == parallel_env(game).steps == 7
    assert self_play(game, agents.QLearning(), 1, 14, runs=1).steps == 7
    with pytest.raises(ValueError, match="steps"):
        game.replace(steps=0)


@pytest.mark.parametrize("steps", ["own", None, 6])
@pytest.mark.parametrize("discount", [None, 0.5])
def test_a_solvers_policy_earns_its_value_and_no_equilibrium_can_be_bettered(steps, discount):
    pitch = envs.small_soccer()
    best = exact.value_iteration(pitch, steps, discount, weights=(1, 0))
    assert exact.evaluate(pitch, best.policy.copy())[0] == pytest.approx(best.value)
    minimax = exact.minimax_iteration(pitch, steps, discount)
    nash = exact.equilibrium_iteration(pitch, steps=steps, discount=discount)
    fixed = exact.stationary_equilibrium(pitch, discount=discount)
    for policy, value in (
        (minimax.policy, minimax.value),
        (nash.joint_policy, nash.value[0]),
        (fixed.policy, fixed.value[0]),
    ):
        assert exact.evaluate(pitch, policy)[0] == pytest.approx(value, abs=1e-6)
        assert exact.best_response_gain(pitch, policy) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("steps", ["own", None])
def test_equilibria_are_checked_by_the_discount_that_they_were_sought_with(steps):
    found = exact.find_equilibria(REPEATED, steps, search_discount=0.1, starts=5)
    assert exact.best_response_gain(REPEATED, found).criterion == "no horizon, discount 0.1"
    np.testing.assert_allclose(exact.evaluate(REPEATED, found), found.payoff)


def test_equilibria_that_pay_the_same_are_listed_apart():
    found = exact.find_equilibria(envs.matrix_game(np.eye(3), np.eye(3)), starts=40)
    assert sorted(found.policy.values[:, 0, 0].argmax(axis=1)) == [
        0,
        1,
        2,
    ] and found.share.sum() == pytest.approx(1)


def test_the_price_of_anarchy_is_that_of_the_worst_equilibrium_mixed_or_pure():
    nashpy, rng = pytest.importorskip("nashpy"), np.random.default_rng(0)
    for first, second in rng.random((20, 2, 3, 3)):
        sums = [
            row @ (first + second) @ column for row, column in nashpy.Game(first, second).vertex_enumeration()
        ]
        price = exact.price_of_anarchy(envs.matrix_game(first, second))
        assert price == pytest.approx((first + second).max() / min(sums)) and type(price) is float
    assert exact.price_of_anarchy(envs.matching_pennies()) == 1


def test_a_price_that_is_only_a_bound_says_so():
    price = exact.price_of_anarchy(envs.heaters())
    assert str(price).startswith("at least 3.02") and f"{price:.1f}" == "at least 3.0" and price < 3.1
