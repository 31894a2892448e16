import itertools

import numpy as np
import pytest
import xarray as xr

from heaters_lib import envs, exact
from heaters_lib.testing import contract_games

MODES = list(itertools.product(("cooperative", "mixed"), ("hard", "soft")))
CHICKEN = envs.matrix_game([[6, 2], [7, 0]], [[6, 7], [2, 0]])
GAME = contract_games()[-1]


@pytest.mark.parametrize(
    ("decay", "noise_sd", "optima"),
    [
        (0.95, 0.25, (937.22, 948.91, 463.02, 471.89)),
        (0.96, 0.25, (900.63, 919.74, 462.34, 470.28)),
        (0.96, 0.5, (621.36, 694.55, 318.15, 357.31)),
    ],
)
def test_team_optima_of_the_room(decay, noise_sd, optima):
    found = [
        exact.team_optimum(envs.heaters(*mode, decay=decay, noise_sd=noise_sd), steps=500) for mode in MODES
    ]
    assert found == pytest.approx(optima, abs=0.01)


def test_random_play_in_the_room():
    games = [envs.heaters(*mode) for mode in MODES]
    found = [exact.evaluate(game, exact.uniform_policy(game), steps=500).sum() for game in games]
    assert found == pytest.approx([179.73, 256.90, 146.37, 213.22], abs=0.01)


def test_best_responses_reach_the_rooms_equilibrium():
    game = envs.heaters()
    policy = exact.uniform_policy(game)
    assert exact.best_response_gain(game, policy, steps=None).min() > 0.1
    for turn in range(10):
        policy = exact.best_response(game, policy, turn % 2, steps=None)
    assert exact.best_response_gain(game, policy, steps=None) == pytest.approx([0, 0], abs=1e-9)
    assert exact.evaluate(game, policy, 500) == pytest.approx([82.15, 70.95], abs=0.01)
    assert policy.values[:, 9:17, 1].tolist() == [[1, 1, 0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 1, 0, 0]]


def test_horizons_and_discounts_by_hand():
    game = envs.MarkovGame.from_arrays([[[1]]], 1, [1], discount=0.5)
    values = [
        exact.evaluate(game, [[[1]]], *criterion)[0] for criterion in [(3,), (3, 0.5), (None,), (None, 0.9)]
    ]
    assert values == pytest.approx([3, 1.75, 2, 10])
    with pytest.raises(ValueError, match="never ends"):
        exact.team_optimum(game, None, 1)


def test_the_optimum_and_best_responses_match_brute_force():
    def pure(count):
        return [np.eye(count)[list(choice)] for choice in itertools.product(range(count), repeat=4)]

    uniform = exact.uniform_policy(GAME)
    best = max(exact.evaluate(GAME, [uniform[0, :, :2], reply], None)[1] for reply in pure(3))
    gain = exact.best_response_gain(GAME, uniform, None)[1]
    assert exact.evaluate(GAME, uniform, None)[1] + gain == pytest.approx(best)
    assert exact.evaluate(GAME, exact.best_response(GAME, uniform, 1, None), None)[1] == pytest.approx(best)
    optimum = exact.value_iteration(GAME, None)
    assert exact.evaluate(GAME, optimum.policy, None).sum() == pytest.approx(optimum.value)
    assert optimum.q == pytest.approx(exact.action_values(GAME, optimum.policy, None).sum(axis=0))
    assert exact.state_values(GAME, optimum.policy, None).sum(axis=0) == pytest.approx(
        optimum.q.max(axis=(1, 2))
    )


def test_a_joint_policy_is_not_the_product_of_its_marginals():
    correlated = [[[0.5, 0.25], [0.25, 0]]]
    assert exact.evaluate(CHICKEN, correlated, steps=1).tolist() == [5.25, 5.25]
    assert exact.best_response_gain(CHICKEN, correlated, steps=1) == pytest.approx([0, 0])
    assert exact.best_response_gain(CHICKEN, [[[0.75, 0.25]]] * 2, steps=1) == pytest.approx([0.1875] * 2)


def test_two_states_two_agents_two_actions_is_not_ambiguous():
    game = envs.MarkovGame.from_arrays(np.full((2, 2, 2, 2), 0.5), np.eye(2)[None, None, :, :, None], [1, 0])
    assert exact.evaluate(game, np.full((2, 2, 2), 0.5), steps=1)[0] == 0.5
    assert exact.evaluate(game, [np.eye(2) / 2] * 2, steps=1)[0] == 1


def test_labelled_policies_give_labelled_answers():
    policies = xr.DataArray(
        [[[[1.0, 0]], [[0, 1]]], [[[0, 1]], [[0, 1]]]], dims=("run", "agent", "state", "action")
    )
    values = exact.evaluate(CHICKEN, policies.transpose("action", ...), steps=1)
    assert values.dims == ("run", "agent") and values.values.tolist() == [[2, 7], [0, 0]]
    assert (exact.evaluate(CHICKEN, exact.with_exploration(CHICKEN, policies, 1), steps=1) == 3.75).all()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (np.full((2, 4, 3), np.nan), "depends on history"),
        (np.full((2, 4, 3), 0.3), "agent 0 in state 0.*sum to 0.9"),
        (np.full((2, 4, 3), 1 / 3), "Agent 0 has 2 actions"),
        (np.ones((4, 3)), r"needs \[agent, state, action\]"),
    ],
)
def test_a_bad_policy_is_refused(policy, message):
    with pytest.raises(ValueError, match=message):
        exact.evaluate(GAME, policy)
