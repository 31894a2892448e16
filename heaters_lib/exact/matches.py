"""The expected score of a long match in a game that is won or lost."""

from typing import Any

import numpy as np

from heaters_lib.checks import Array, Probability, validated
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.evaluation import occupancy
from heaters_lib.exact.policies import for_each


@validated
def match_record(game: MarkovGame, policy: Any, draw: Probability = 0.1) -> Any:
    """Each agent's wins per step, when games follow one another and each step may end one as a draw.

    An agent wins when a terminal outcome pays it more than zero. This is the test of Littman (1994),
    without its sampling error.
    """
    if draw == 0 or not game.terminal.any():
        raise ValueError("match_record needs a game with terminal outcomes, and a chance of a draw above 0")
    wins = game.expected(game.terminal[:, None] & (game.rewards > 0)).reshape(
        game.n_states, -1, game.n_agents
    )

    def solve(joint: Array) -> Array:
        visits = occupancy(game, joint.reshape(-1, *game.action_counts), None, 1 - draw)
        return np.einsum("s,sj,sjn->n", visits, joint, wins) / visits.sum()

    return for_each(game, policy, solve, ("agent",))
