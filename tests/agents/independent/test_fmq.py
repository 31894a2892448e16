import pytest
from pytest import approx

from heaters_lib import agents, envs, train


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
def test_fmq_finds_the_optimum_that_q_learning_misses(game, share_optimal):
    assert share_optimal(game, agents.FMQ()) > 0.9
    assert share_optimal(game, agents.FMQ(weight=0, alpha=0.9)) < 0.6


def test_fmq_fails_when_every_reward_is_noisy(share_optimal):
    assert share_optimal(envs.climbing("full"), agents.FMQ()) < 0.4
