"""The classic matrix games. Each has one state and a discount of 0."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.matrix import matrix_game
from heaters_lib.support.checks import Integer, NonNegative, Number, public

Players = Annotated[Integer, Field(ge=2, le=16)]

# Each cell of a climbing game pays its mean plus or minus its spread, with equal probability.
CLIMBING_MEANS = ((11, -30, 0), (-30, 7, 6), (0, 0, 5))
CLIMBING_SPREADS = {
    "partial": ((0, 0, 0), (0, 7, 0), (0, 0, 0)),
    "full": ((1, 35, 8), (35, 7, 6), (5, 5, 5)),
}


def matching_pennies() -> MarkovGame:
    """Zero-sum: the row player wins 1 if the coins match. The only equilibrium is uniform."""
    row = np.array([[1, -1], [-1, 1]])
    return _game("matching pennies", ("heads", "tails"), row, -row)


def rock_paper_scissors() -> MarkovGame:
    """Zero-sum: a win pays 1. The only equilibrium is uniform."""
    row = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    return _game("rock-paper-scissors", ("rock", "paper", "scissors"), row, -row)


def tricky() -> MarkovGame:
    """General-sum (Bowling and Veloso, 2002). The only equilibrium is uniform, and pays each 1.5."""
    return _game("tricky", "ab", [[0, 3], [1, 2]], [[3, 2], [0, 1]])


def shapley_game() -> MarkovGame:
    """Where fictitious play cycles (Shapley, 1964). The only Nash equilibrium is uniform, and pays 1/3."""
    row = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    return _game("Shapley's game", "abc", row, row.T)


def chicken() -> MarkovGame:
    """Two pure equilibria pay (7, 2) and (2, 7), a mixed one 14/3 each, and a correlated one 5.25 each."""
    row = np.array([[6, 2], [7, 0]])
    return _game("chicken", ("swerve", "dare"), row, row.T)


def battle_of_the_sexes() -> MarkovGame:
    """Both want to meet, each at a different place. The mixed equilibrium pays only 2/3 each."""
    return _game("battle of the sexes", ("ballet", "football"), [[2, 0], [0, 1]], [[1, 0], [0, 2]])


def prisoners_dilemma() -> MarkovGame:
    """Defecting dominates and pays 1 each, where cooperating would pay 3."""
    row = np.array([[3, 0], [5, 1]])
    return _game("prisoner's dilemma", ("cooperate", "defect"), row, row.T)


def stag_hunt() -> MarkovGame:
    """Two pure equilibria: the stag pays 4 each but needs both, and the hare a safe 3 (Skyrms, 2004).

    The stag is the better reply only to a partner that hunts it more than three times in four.
    """
    row = np.array([[4, 0], [3, 3]])
    return _game("stag hunt", ("stag", "hare"), row, row.T)


@public
def public_goods(players: Players = 3, multiplier: NonNegative = 1.8) -> MarkovGame:
    """Each may pay 1 into a pot, which is multiplied and then shared equally among all.

    It is a dilemma if `multiplier` lies between 1 and `players`: giving raises the sum, and costs the giver.
    """
    given = 1 - np.indices((2,) * players)
    payoffs = multiplier * given.mean(axis=0) - given
    game = matrix_game(*payoffs, actions=[("contribute", "keep")] * players, name="public goods")
    return game.replace(settings={"players": players, "multiplier": multiplier})


@public
def climbing(stochastic: Literal["none", "partial", "full"] = "none") -> MarkovGame:
    """Cooperative: the best cell, 11, lies between penalties of -30 (Claus and Boutilier, 1998).

    The stochastic versions (Kapetanakis and Kudenko, 2002) have the same means. In the partial one the 7
    is 14 or 0; in the full one every cell pays one of two amounts.
    """
    if stochastic == "none":
        return _game("climbing", "abc", CLIMBING_MEANS, CLIMBING_MEANS)

    def step(state: int, actions: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        row, column = map("abc".index, actions)
        mean, spread = CLIMBING_MEANS[row][column], CLIMBING_SPREADS[stochastic][row][column]
        for reward in (mean + spread, mean - spread):
            yield 0.5, state, (reward, reward)

    name = f"{'partially' if stochastic == 'partial' else 'fully'} stochastic climbing"
    return MarkovGame.from_step(step, 0, [tuple("abc")] * 2, discount=0, name=name)


@public
def penalty(k: Number = -100) -> MarkovGame:
    """Cooperative: two best cells pay 10, and mixing them up pays `k` (Claus and Boutilier, 1998)."""
    payoffs = np.array([[10, 0, k], [0, 2, 0], [k, 0, 10]])
    return _game("penalty", "abc", payoffs, payoffs).replace(settings={"k": k})


def _game(name: str, actions: Sequence[str], row: ArrayLike, column: ArrayLike) -> MarkovGame:
    return matrix_game(row, column, actions=[actions, actions], name=name)
