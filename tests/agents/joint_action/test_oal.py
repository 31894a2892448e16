import itertools

import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, exact, schedules, train

FADING = schedules.Linear(duration=1500, clock="step")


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
    drawn = np.array([oal.preferences(0, 2, np.empty(4)) for _ in range(600)])
    assert (drawn.sum(axis=1) == 2).all() and drawn.max() == 1
    assert drawn.mean(axis=0) == approx(0.5, abs=0.07)


@pytest.mark.parametrize("game", [envs.penalty(), detour()], ids=["penalty", "detour"])
def test_oal_agrees_on_one_of_two_optima(game, late_reward):
    best = exact.team_optimum(game, steps=100) / 200
    assert late_reward(game, agents.OAL(epsilon=FADING), 8000, runs=40) == approx(best, abs=0.01)


def test_oal_has_no_hidden_convention():
    first = train(envs.penalty(), agents.OAL(epsilon=FADING), 1, 2000, 100).policy.values[:, 0, 0, 0]
    assert 0.3 < first.mean() < 0.7


def test_oal_coordinates_three_agents_under_noise(share_optimal):
    def step(state, actions):
        for noise in (-1, 1):
            yield 0.5, state, [5 * (len(set(actions)) == 1) + noise] * 3

    game = envs.MarkovGame.from_step(step, 0, [["a", "b"]] * 3, discount=0)
    assert share_optimal(game, agents.OAL(epsilon=FADING), 5000, runs=20) >= 0.9


def test_oal_cannot_sample_more_than_it_remembers():
    with pytest.raises(ValueError, match="at most memory"):
        agents.OAL(memory=2, samples=3)


def test_oal_refuses_a_model_beyond_its_limit():
    ring = envs.MarkovGame.from_step(lambda state, _: [(1.0, (state + 1) % 5000, [0])], 0, [["step"]])
    with pytest.raises(agents.UnsuitableGame, match="25,000,000 entries"):
        train(ring, agents.OAL())
