"""Littman's experiment at its full size."""

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, train

GAME = envs.soccer()
MINIMAX, Q = agents.MinimaxQ(**agents.LITTMAN_1994), agents.QLearning(**agents.LITTMAN_1994)


@pytest.mark.parametrize(
    ("lineup", "runs", "published_games", "least", "most"),
    [
        pytest.param([MINIMAX, agents.Fixed()], 10, 6500, 0.25, 0.5, id="MR"),
        pytest.param([MINIMAX, MINIMAX], 3, 7200, 0.35, 0.5, id="MM"),
        pytest.param([Q, agents.Fixed()], 10, 11300, 0, 0.02, id="QR"),
        pytest.param([Q, Q], 10, 8600, 0, 0.02, id="QQ"),
    ],
)
def test_all_beat_a_random_player_but_only_minimax_q_survives_a_best_response(
    lineup, runs, published_games, least, most
):
    policies = train(GAME.restarting(), lineup, budget=10**6, steps=10**6, runs=runs).policy.values
    easy = np.array([exact.match_record(GAME, [pair[0], exact.uniform_policy(GAME)[1]]) for pair in policies])
    hard = np.array([exact.match_record(GAME, exact.best_response(GAME, pair, 1, None)) for pair in policies])
    assert np.median(easy[:, 0] / easy.sum(axis=1)) >= 0.985
    assert np.median(100_000 * easy.sum(axis=1)) == pytest.approx(published_games, rel=0.15)
    assert least <= np.median(hard[:, 0] / hard.sum(axis=1)) < most
