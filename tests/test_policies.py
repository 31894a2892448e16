"""Every form of a policy means the same to `exact`, to `Fixed` and to `equilibria`."""

import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, equilibria, exact, train

CHICKEN = envs.chicken()
DARING = exact.best_response(CHICKEN, [[[1, 0]], [[1, 0]]], 0)  # seat 0 dares, and seat 1 swerves


def played(strategy, runs=3, game=CHICKEN):
    return train(game, agents.Fixed(strategy), 1, 10, runs, compiled=False).returns.values[:, 0].tolist()


@pytest.mark.parametrize(
    "form",
    [
        DARING,
        DARING.values,
        DARING.values.tolist(),
        DARING.transpose("action", "agent", "state"),
        list(DARING),
        np.array([[[0, 0], [1, 0]]]),
        (DARING[0], DARING[1].values),
        xr.DataArray([[[0, 0], [1, 0]]], dims=("state", "action0", "action1")),
        train(CHICKEN, [agents.Fixed(own) for own in DARING], 1, 1, 3, compiled=False),
    ],
)
def test_every_form_is_read_alike(form):
    assert np.allclose(exact.evaluate(CHICKEN, form, 10), [70, 20])
    assert played(form) == [[70, 20]] * 3
    assert np.allclose(equilibria.distance(CHICKEN, form), 0) and np.allclose(
        equilibria.regret(CHICKEN, form), 0
    )


def test_every_policy_that_is_returned_is_labelled():
    game = envs.prisoners_dilemma().with_memory()
    uniform = exact.uniform_policy(game)
    policies = [
        uniform,
        exact.strategy(game, "tit-for-tat", 1),
        exact.with_exploration(game, uniform.values, 0.1),
        exact.value_iteration(game).policy,
        exact.stationary_equilibrium(game).policy,
        envs.hand_built_soccer_policy(0),
    ]
    assert all(
        policy.dims[-2:] == ("state", "action") and "state_label" in policy.coords for policy in policies
    )


def test_a_policy_without_a_criterion_takes_that_of_what_it_is_mixed_with():
    ten = exact.value_iteration(CHICKEN, 10).policy
    for mixed in ((ten + exact.uniform_policy(CHICKEN)) / 2, [exact.uniform_policy(CHICKEN)[0], ten[1]]):
        assert exact.occupancy(CHICKEN, mixed).tolist() == [10]


def test_agents_and_other_axes_are_never_read_as_runs():
    assert played(DARING, 1) == played(DARING.values, 1) == played(DARING, 2)[:1] == [[70, 20]]
    with pytest.raises(ValueError, match="the agents' or the runs'"):
        played(DARING.values, 2)
    with pytest.raises(ValueError, match=r"isel\(equilibrium=0\)"):
        played(exact.find_equilibria(CHICKEN).policy, 2)
    by_run = xr.DataArray([[1, 0], [0, 1]], dims=("run", "action"))
    assert played(by_run, 2) == [[60, 60], [0, 0]]
    with pytest.raises(ValueError, match="shared draw"):
        played(exact.equilibrium_iteration(CHICKEN, equilibria.correlated).joint_policy)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (CHICKEN.with_memory(2), CHICKEN.with_memory(1)),
        (CHICKEN.with_memory(1), CHICKEN.with_memory(2)),
        (envs.heaters().with_memory(2), envs.heaters().with_memory(1)),
        (envs.prisoners_dilemma(), CHICKEN),
    ],
)
def test_a_policy_from_another_game_is_refused_everywhere(source, target):
    policy = exact.uniform_policy(source)
    for use in (
        exact.evaluate,
        lambda game, policy: played(policy, 1, game),
        lambda game, policy: exact.evaluate(game, list(policy)),
    ):
        with pytest.raises(ValueError, match="another game"):
            use(target, policy)


def test_a_table_that_was_rearranged_by_position_is_not_put_back_by_its_labels():
    game = CHICKEN.with_memory()
    copycat = exact.strategy(game, "tit-for-tat", 0)
    with pytest.raises(ValueError, match="rearranged"):
        exact.evaluate(game, [copycat, copycat[[0, 2, 1, 3, 4]]])
    assert (DARING + DARING[::-1]).values.tolist() == [[[1, 1]], [[1, 1]]]


def test_strategies_are_told_from_counts():
    tables = envs.prisoners_dilemma().expected_rewards[:, 0]
    for game in (tables, CHICKEN.expected_rewards[:, 0], np.arange(12).reshape(2, 2, 3)):
        for pair in equilibria.all_nash(*game):
            assert equilibria.distance(game, pair) < 1e-9 and equilibria.regret(game, pair).max() < 1e-9
    assert equilibria.distance(tables, [[0, 3], [0, 1]]) == pytest.approx(0.75)
    with pytest.raises(ValueError, match="two pure strategies, or the counts"):
        equilibria.distance(tables, [[0, 1], [0, 1]])


def test_a_start_that_may_be_chances_or_states_is_refused():
    game = CHICKEN.with_memory(past="random")
    runs = exact.uniform_policy(game).expand_dims(run=4)
    with pytest.raises(ValueError, match="write floats"):
        exact.long_run(game, runs, start=[0, 0, 1, 0])
    for start in ([0.0, 0, 1, 0], [3, 2, 1, 0], xr.DataArray([0, 0, 1, 0], dims="run")):
        assert np.allclose(exact.long_run(game, runs, start=start), 3.75)


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        (agents.QLearning(), "train it first"),
        (agents.QLearning, "train it first"),
        ([agents.QLearning(), agents.PHC()], "train it first"),
        ("tit-for-tat", r"exact\.strategy"),
        (lambda state: 0, r"exact\.strategy"),
        (None, "a result of train"),
        ({"dare": 1}, "a result of train"),
        ([[[1, 0], [1]], [[1, 0]]], "a result of train"),
        (CHICKEN, "a result of train"),
        ([[0.5, 0.5], [[1, 0]]], "for each agent"),
    ],
)
def test_what_is_no_policy_is_refused_in_one_line_that_says_what_to_pass(given, advice):
    with pytest.raises(ValueError, match=f"policy should be .*{advice}") as caught:
        exact.evaluate(CHICKEN, given)
    assert "\n" not in str(caught.value)
