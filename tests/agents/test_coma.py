import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, exact, schedules, train

CRITIC = [1, 2, 3, 5, 8, 13]  # over the joint actions of a 2 x 3 game


def coma(**settings):
    return agents.COMA(**{"alpha": 0, "eta": 1, "epsilon": 0} | settings)


@pytest.mark.parametrize(
    ("index", "baseline", "logits"),
    [
        (0, True, (8 - (2 + 8) / 2) * np.array([-1 / 2, 1 / 2])),
        (1, True, (8 - (5 + 8 + 13) / 3) * np.array([-1 / 3, 2 / 3, -1 / 3])),
        (0, False, 8 * np.array([-1 / 2, 1 / 2])),
    ],
)
def test_actor_climbs_by_its_advantage(by_hand, index, baseline, logits):
    learner, show = by_hand(coma(baseline=baseline), (2, 3), index)
    learner.critic[0] = CRITIC
    show(0, (1, 1), 0, 1)
    assert learner.policy(0) == approx(np.exp(logits) / np.exp(logits).sum())
    assert learner.gradient_sum[0] == approx(logits)
    assert learner.gradient_squares == approx((logits**2).sum())


def test_gradient_and_baseline_are_those_of_the_exploring_policy(by_hand):
    learner, show = by_hand(coma(epsilon=0.5, initial_policy=[0.8, 0.2]), (2, 3))
    learner.critic[0] = CRITIC
    show(0, (1, 1), 0, 1)
    advantage = 8 - (0.65 * 2 + 0.35 * 8)
    assert learner.gradient_sum[0] == approx(advantage * 0.5 * 0.2 / 0.35 * np.array([-0.8, 0.8]))


def test_an_agent_without_effect_gets_no_credit(by_hand):
    learner, show = by_hand(coma(), (2, 3))
    learner.critic[0] = [1, 2, 3, 1, 2, 3]
    show(0, (1, 2), 0, 1)
    assert learner.policy(0).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("trace_decay", "first_target"), [(0, 1 + 4 / 2), (1, 1 + 7 / 2), (0.5, 1 + 5.5 / 2)]
)
def test_critic_moves_to_the_lambda_return_once_a_batch_is_full(by_hand, trace_decay, first_target):
    learner, show = by_hand(coma(alpha=0.5, batch=2, trace_decay=trace_decay), (2, 3))
    learner.critic[0, 1], learner.critic[1, 5] = 10, 4
    show(0, (0, 1), 1, 1)
    assert learner.critic[0, 1] == 10
    show(1, (1, 2), 2, 0)  # its target is 2 + 10 / 2, from the joint action last played in state 0
    assert learner.critic[0, 1] == (10 + first_target) / 2
    assert learner.critic[1, 5] == (4 + 7) / 2


@pytest.mark.parametrize(
    ("ending", "target"), [({"terminal": True, "discount": 0}, 1), ({"step": 99}, 1 + 6 / 2)]
)
def test_an_episodes_end_empties_the_batch_and_only_a_cut_bootstraps(by_hand, ending, target):
    learner, show = by_hand(coma(alpha=1, initial_q=6), (2, 3))
    show(0, (0, 1), 1, 1, **ending)
    assert (learner.critic[0, 1], learner.held) == (target, 0)


def test_a_return_never_runs_across_episodes(by_hand):
    learner, show = by_hand(coma(alpha=1, batch=2), (2, 3))
    show(0, (0, 1), 1, 1)
    show(0, (0, 0), 5, 1, step=0)
    assert learner.held == 1
    assert not learner.critic.any()


def test_sampled_gradients_match_the_exact_ones_and_the_baseline_only_cuts_their_variance():
    payoffs = np.reshape(CRITIC, (2, 3))
    game, samples = envs.matrix_game(payoffs, payoffs), 200_000
    variances = []
    for baseline, name in ((True, "counterfactual"), (False, "none")):
        result = train(game, coma(alpha=1, eta=0, baseline=baseline), budget=samples, runs=4)
        mean = result.agent1_gradient_sum.values.mean(axis=0) / samples
        variances.append(float(result.agent1_gradient_squares.mean()) / samples - (mean**2).sum())
        expected = exact.policy_gradient(game, exact.uniform_policy(game), name)
        assert mean == approx(expected.mean[1], abs=0.02)
        assert variances[-1] == approx(expected.variance[1], rel=0.02)
    assert variances[0] < variances[1] / 4


def test_four_heaters_reach_the_optimum_with_the_baseline_and_stall_without():
    game = envs.heaters("cooperative", n_heaters=4)
    learner = agents.COMA(epsilon=schedules.Linear(start=1, end=0.02, duration=50))

    def share_near_optimum(baseline):
        policy = train(game, learner.replace(baseline=baseline), episodes=100, steps=100, runs=40).policy
        return (exact.evaluate(game, policy, 500).sum("agent") > 0.97 * exact.team_optimum(game)).mean()

    assert share_near_optimum(True) >= 0.9
    assert share_near_optimum(False) <= 0.6


def test_refuses_rewards_that_differ_and_an_endless_batch():
    with pytest.raises(agents.UnsuitableGame, match="share one reward"):
        train(envs.heaters("mixed"), agents.COMA())
    with pytest.raises(ValueError, match="batch should be less than or equal to 100000"):
        agents.COMA(batch=10**12)
