import itertools

import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, exact, schedules, train

FADING = schedules.Linear(duration=1500, clock="step")


def share_optimal(game, learner, steps=2000, runs=100):
    policy = train(game, learner, 1, steps, runs).policy.values
    values = np.array([exact.evaluate(game, run, steps=20).sum() for run in policy])
    return np.mean(values >= exact.team_optimum(game, steps=20) - 1e-6)


def team_game(payoffs):
    return envs.matrix_game(payoffs, payoffs)


def detour():
    """The climbing game's 11 pays nothing at once, but leads to a penalty game; all else stays at home."""
    transitions, rewards = np.zeros((2, 2, 3, 3, 2))
    transitions[..., 0] = 1
    transitions[0, 0, 0] = [0, 1]
    rewards[0] = envs.climbing().expected_rewards[0, 0, ..., None]
    rewards[0, 0, 0] = 0
    rewards[1] = 3 * envs.penalty().expected_rewards[0, 0, ..., None]
    return envs.MarkovGame.from_arrays(transitions, rewards, [1, 0])


def test_fmq_by_hand(coached):
    fmq, show = coached(envs.climbing(), agents.FMQ(alpha=0.5, weight=2))
    show(0, 1)
    assert fmq.ranks() == approx([-15 + 2 * -30, 0, 0])  # a first reward is the best, however low
    for other in (2, 0, 2, 0):  # -30, 0, 11, 0, 11: the count restarts at each new maximum
        show(0, other)
    assert fmq.q[0, 0] == approx(5.9375)
    assert fmq.ranks()[0] == approx(5.9375 + 2 * (2 / 5) * 11)


def test_fmq_without_weight_is_boltzmann_q_learning():
    plain = agents.QLearning(temperature=agents.FMQ().temperature)
    first, second = (train(envs.climbing(), learner, 5, 200, 5) for learner in (agents.FMQ(weight=0), plain))
    assert first.returns.equals(second.returns)


@pytest.mark.parametrize("game", [envs.climbing(), envs.penalty(), envs.climbing("partial")], ids=str)
def test_fmq_finds_the_optimum_that_q_learning_misses(game):
    assert share_optimal(game, agents.FMQ()) > 0.9
    assert share_optimal(game, agents.FMQ(weight=0, alpha=0.9)) < 0.6


def test_fmq_fails_when_every_reward_is_noisy():
    assert share_optimal(envs.climbing("full"), agents.FMQ()) < 0.4


@pytest.mark.parametrize(("index", "policy"), [(0, [1, 0]), (1, [0, 0.5, 0.5])])
def test_team_q_by_hand(coached, index, policy):
    learner = agents.TeamQ(alpha=0.5, gamma=0.5)
    team_q, show = coached(team_game([[0, 8, 6], [2, 0, 0]]), learner, index)
    show(0, 1)  # half of 8
    show(1, 0)  # half of 2 + 4 / 2, although the partner did not play its part of the 4
    show(0, 2)  # half of 6 + 4 / 2: a tie
    assert team_q.joint_q[0, 0].tolist() == [[0, 4, 4], [2, 0, 0]]
    assert team_q.policy(0) == approx(policy)


def test_team_q_solves_even_the_noisy_climbing_game_where_jal_settles_low():
    assert share_optimal(envs.climbing("full"), agents.TeamQ(epsilon=FADING)) > 0.9
    assert share_optimal(envs.climbing("full"), agents.JAL(epsilon=FADING)) < 0.2


def test_team_q_miscoordinates_half_the_time_between_equal_optima():
    result = train(envs.penalty(), agents.TeamQ(epsilon=FADING), 1, 2000, 20)
    assert exact.evaluate(envs.penalty(), result.policy, steps=1).values == approx((10 - 100) / 2)


def test_distributed_q_by_hand(coached):
    learner, show = coached(team_game([[4, -9], [2, 5]]), agents.DistributedQ(gamma=0.5))
    show(0, 0)
    show(0, 1)  # bad news is ignored
    show(1, 0)  # 2 + 4 / 2 only equals the best, so the policy stays
    assert (learner.q[0].tolist(), learner.policy(0).tolist()) == ([4, 4], [1, 0])
    show(1, 1)
    assert (learner.q[0].tolist(), learner.policy(0).tolist()) == ([4, 7], [0, 1])


@pytest.mark.parametrize(
    "game", [envs.climbing(), envs.penalty(), detour()], ids=["climbing", "penalty", "detour"]
)
def test_distributed_q_solves_deterministic_games_where_q_learning_does_not(game):
    assert share_optimal(game, agents.DistributedQ(), runs=40) == 1
    assert share_optimal(game, agents.QLearning(alpha=0.1, epsilon=FADING), runs=40) < 0.7


def test_distributed_q_is_fooled_by_a_lucky_reward():
    result = train(envs.climbing("partial"), agents.DistributedQ(), 1, 2000, 40)
    assert (result.policy.sel(action=1) == 1).all()


def test_distributed_q_must_start_under_negative_rewards():
    game = team_game([[-5, -9], [-9, -2]])
    with pytest.raises(agents.UnsuitableGame, match="initial_q must be under -2"):
        train(game, agents.DistributedQ())
    assert share_optimal(game, agents.DistributedQ(initial_q=-3), runs=10) == 1


def test_oal_backs_up_its_model_by_hand(coached):
    oal, show = coached(detour().replace(discount=0.5), agents.OAL(tolerance=2))
    show(0, 0, state=1, discount=0.0)  # worth 30
    show(1, 1, next_state=1, reward=4)
    show(1, 1, next_state=1, reward=2, discount=0.0)  # terminal
    assert oal.q[0, 4] == approx((4 + 2) / 2 + 0.5 * (1 / 2) * 30)
    assert oal.threshold[0] == approx(10.5 - 2)
    for _, joint in itertools.product(range(32), np.ndindex(3, 3)):
        show(*joint)
    assert oal.value[0] - oal.threshold[0] == approx(2 / 32**0.4)


@pytest.mark.parametrize(
    ("history", "policy"),
    [
        ([(0, 0), (1, 0), (2, 0)], [0, 1, 0]),  # a steady partner: the latest optimal play, of two as good
        ([(1, 0), (0, 0), (2, 0)], [1, 0, 0]),
        ([(2, 0), (2, 0), (2, 0)], [0.5, 0.5, 0]),  # never optimal: any best response
        ([(0, 0), (0, 1), (1, 1)], [0, 0, 1]),  # a varying partner: a best response in the virtual game
    ],
)
def test_oal_biased_adaptive_play_by_hand(coached, history, policy):
    oal, show = coached(team_game([[9, 0], [8.5, 7], [-99, 9]]), agents.OAL(memory=3, samples=3))
    for joint in [*np.ndindex(3, 2), *history]:
        show(*joint)
    assert oal.policy(0).tolist() == policy


def test_oal_samples_its_whole_memory_evenly_without_replacement(coached):
    oal, show = coached(team_game(np.eye(4) * 9), agents.OAL(memory=4, samples=2))
    for action in range(4):
        show(action, action)
    drawn = np.array([oal.preferences(0, 2) for _ in range(600)])
    assert (drawn.sum(axis=1) == 2).all() and drawn.max() == 1
    assert drawn.mean(axis=0) == approx(0.5, abs=0.07)


@pytest.mark.parametrize("game", [envs.penalty(), detour()], ids=["penalty", "detour"])
def test_oal_agrees_on_one_of_two_optima(game, late_reward):
    best = exact.team_optimum(game, steps=100) / 200
    assert late_reward(game, agents.OAL(epsilon=FADING), 8000, runs=40) == approx(best, abs=0.01)


def test_oal_has_no_hidden_convention():
    first = train(envs.penalty(), agents.OAL(epsilon=FADING), 1, 2000, 100).policy.values[:, 0, 0, 0]
    assert 0.3 < first.mean() < 0.7


def test_oal_coordinates_three_agents_under_noise():
    def step(state, actions):
        for noise in (-1, 1):
            yield 0.5, state, [5 * (len(set(actions)) == 1) + noise] * 3

    game = envs.MarkovGame.from_step(step, 0, [["a", "b"]] * 3, discount=0)
    assert share_optimal(game, agents.OAL(epsilon=FADING), 5000, runs=20) >= 0.9


@pytest.mark.parametrize("kind", [agents.FMQ, agents.TeamQ, agents.DistributedQ, agents.OAL])
def test_conflicting_rewards_are_refused(kind):
    with pytest.raises(agents.UnsuitableGame, match="share one reward"):
        train(envs.chicken(), kind())


def test_oal_cannot_sample_more_than_it_remembers():
    with pytest.raises(ValueError, match="at most memory"):
        agents.OAL(memory=2, samples=3)


def test_oal_refuses_a_model_beyond_its_limit():
    ring = envs.MarkovGame.from_step(lambda state, _: [(1.0, (state + 1) % 5000, [0])], 0, [["step"]])
    with pytest.raises(agents.UnsuitableGame, match="25,000,000 entries"):
        train(ring, agents.OAL())
