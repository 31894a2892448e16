import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, exact, train

RPS, PENNIES = envs.rock_paper_scissors(), envs.matching_pennies()


@pytest.mark.parametrize(("recency", "model"), [(0, [3 / 4, 1 / 4, 0]), (0.5, [0.5, 0.5, 0])])
def test_nscp_by_hand(coached, recency, model):
    nscp, show = coached(RPS, agents.NSCP(alpha=1, recency=recency))
    for joint in [(0, 0), (1, 0), (2, 0), (2, 1)]:
        show(*joint)
    assert nscp.model[0, 1] == approx(model)
    assert nscp.q[0] == approx([0, model[0], model[1] - model[0]])


def test_nscp_with_plain_frequencies_is_jal():
    first, second = (train(RPS, kind(epsilon=0.1), 5, 200, 3) for kind in (agents.NSCP, agents.JAL))
    assert first.returns.equals(second.returns)


def test_nscp_best_responds_in_every_state_where_minimax_q_plays_safe():
    """Rock-paper-scissors in two states; the opponent favours rock in one and paper in the other."""
    game = envs.MarkovGame.from_arrays(
        np.full((2, 3, 3, 2), 0.5), RPS.expected_rewards[..., None], [1, 0], None, 0.5
    )
    biased = agents.Fixed([[0.6, 0.2, 0.2], [0.2, 0.6, 0.2]])

    def earnings(kind):
        policy = train(game, [kind(epsilon=1), biased], 1, 20_000, 10).policy
        return exact.evaluate(game, policy, steps=100).values[:, 0] / 100

    assert earnings(agents.NSCP) == approx(0.4)
    assert earnings(agents.MinimaxQ) == approx(0, abs=0.02)


def test_nscp_with_recency_follows_an_opponent_that_settles_late(late_reward):
    settling = agents.GIGA(eta=1e-4, initial_policy=[1, 0, 0])
    game = envs.matrix_game(RPS.expected_rewards[0, 0], [[0, 1, 0]] * 3)  # it drifts from rock to paper
    quick, plain = (
        late_reward(game, [agents.NSCP(recency=r, epsilon=0.1), settling], 30_000) for r in (0.01, 0)
    )
    assert quick.min() > plain.max() + 0.1
