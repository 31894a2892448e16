"""The expected score of a long match in a game that is won or lost."""

from typing import Any

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.evaluation import visits_under
from heaters_lib.exact.labelled import for_each
from heaters_lib.exact.policies import Play
from heaters_lib.support.checks import Array, Probability, public


@public
def match_record(game: MarkovGame, policy: Any, draw: Probability = 0.1) -> Any:
    """Each agent's wins per step, when games follow one another and each step may end one as a draw.

    An agent wins when a terminal outcome pays it more than zero. This is the test of Littman (1994),
    without its sampling error.
    """
    if draw == 0 or not game.terminal.any():
        raise ValueError("match_record needs a game with terminal outcomes, and a chance of a draw above 0")
    wins = game.expected(game.terminal[:, None] & (game.rewards > 0))

    def solve(rules: Model, play: Play) -> Array:
        visits = visits_under(game, rules, play)
        return np.einsum("s,sj,sjn->n", visits, play.joint[0], wins) / visits.sum()

    return for_each(game, policy, None, 1 - draw, solve, ("agent",))
