"""The classic matrix games. Each has one state and a discount of 0."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.matrix import matrix_game
from heaters_lib.support.checks import Integer, NonNegative, Number, public

# Each cell of a climbing game pays its mean plus or minus its spread, with equal probability.
CLIMBING_MEANS = ((11, -30, 0), (-30, 7, 6), (0, 0, 5))
CLIMBING_SPREADS = {"partial": ((0, 0, 0), (0, 7, 0), (0, 0, 0)), "full": ((1, 35, 8), (35, 7, 6), (5, 5, 5))}


@public
def matching_pennies() -> MarkovGame:
    """Make matching pennies, the smallest zero-sum game without a pure equilibrium.

    Each player shows a coin, and the row player wins if they match. A cell holds the row player's payoff,
    and then the column player's::

                 heads    tails
        heads    1, -1    -1, 1
        tails    -1, 1    1, -1

    The only Nash equilibrium is for both to choose uniformly at random.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.matching_pennies()
    <MarkovGame matching pennies: zero-sum, 1 state, 2 x 2 actions, discount 0>
    """
    return _game("matching pennies", ("heads", "tails"), [[1, -1], [-1, 1]], [[-1, 1], [1, -1]])


@public
def rock_paper_scissors() -> MarkovGame:
    """Make rock-paper-scissors, a zero-sum game in which each action beats one other.

    A cell holds the row player's payoff, and then the column player's::

                    rock     paper    scissors
        rock        0, 0     -1, 1    1, -1
        paper       1, -1    0, 0     -1, 1
        scissors    -1, 1    1, -1    0, 0

    The only Nash equilibrium is for both to choose uniformly at random.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.rock_paper_scissors().expected_rewards[:, 0, 1, 0]  # paper against rock
    array([ 1., -1.])
    """
    return _game("rock-paper-scissors", ("rock", "paper", "scissors"), [[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


@public
def tricky() -> MarkovGame:
    """Make the tricky game, which is general-sum and has no pure equilibrium.

    A cell holds the row player's payoff, and then the column player's::

             a       b
        a    0, 3    3, 2
        b    1, 0    2, 1

    The only Nash equilibrium is for both to choose uniformly at random, which pays each 1.5.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    References
    ----------
    Bowling and Veloso (2002). Multiagent learning using a variable learning rate. Artificial Intelligence
    136(2).

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.tricky()
    >>> exact.evaluate(game, exact.uniform_policy(game), steps=1)
    array([1.5, 1.5])
    """
    return _game("tricky", "ab", [[0, 3], [1, 2]], [[3, 2], [0, 1]])


@public
def shapley_game() -> MarkovGame:
    """Make Shapley's game, in which fictitious play cycles for ever (Shapley, 1964).

    It is rock-paper-scissors in which losing costs nothing. A cell holds the row player's payoff, and then
    the column player's::

             a       b       c
        a    0, 0    1, 0    0, 1
        b    0, 1    0, 0    1, 0
        c    1, 0    0, 1    0, 0

    The only Nash equilibrium is for both to choose uniformly at random, which pays each 1/3.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.shapley_game()
    >>> exact.evaluate(game, exact.uniform_policy(game), steps=1).round(3)
    array([0.333, 0.333])
    """
    return _game("Shapley's game", "abc", [[0, 1, 0], [0, 0, 1], [1, 0, 0]])


@public
def chicken() -> MarkovGame:
    """Make chicken, in which it pays to dare only if the other player swerves.

    A cell holds the row player's payoff, and then the column player's::

                  swerve    dare
        swerve    6, 6      2, 7
        dare      7, 2      0, 0

    Two pure Nash equilibria pay (7, 2) and (2, 7), and a mixed one 14/3 each. A correlated equilibrium pays
    5.25 each, which in sum beats all three.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.chicken().expected_rewards[:, 0, 1, 0]  # daring against swerving
    array([7., 2.])
    """
    return _game("chicken", ("swerve", "dare"), [[6, 2], [7, 0]])


@public
def battle_of_the_sexes() -> MarkovGame:
    """Make the battle of the sexes, in which both players want to meet, but each at a different place.

    A cell holds the row player's payoff, and then the column player's::

                    ballet    football
        ballet      2, 1      0, 0
        football    0, 0      1, 2

    Meeting at either place is a Nash equilibrium. A third one is mixed, and pays only 2/3 each.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.battle_of_the_sexes().expected_rewards[:, 0, 0, 0]  # both at the ballet
    array([2., 1.])
    """
    return _game("battle of the sexes", ("ballet", "football"), [[2, 0], [0, 1]], [[1, 0], [0, 2]])


@public
def prisoners_dilemma() -> MarkovGame:
    """Make the prisoner's dilemma, whose only equilibrium is bad for both players.

    A cell holds the row player's payoff, and then the column player's::

                     cooperate    defect
        cooperate    3, 3         0, 5
        defect       5, 0         1, 1

    Defecting is a dominant strategy and pays 1 each, where cooperating would pay 3. For the iterated
    prisoner's dilemma, add `.with_memory().replace(discount=0.95)`.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.prisoners_dilemma().expected_rewards[0, 0]  # the row player's table
    array([[3., 0.],
           [5., 1.]])
    """
    return _game("prisoner's dilemma", ("cooperate", "defect"), [[3, 0], [5, 1]])


@public
def stag_hunt() -> MarkovGame:
    """Make the stag hunt, in which one equilibrium pays more and the other is safer (Skyrms, 2004).

    A cell holds the row player's payoff, and then the column player's::

                stag    hare
        stag    4, 4    0, 3
        hare    3, 0    3, 3

    The stag is the better response only to a partner who hunts it more than three times in four. So the stag
    is payoff dominant, and the hare risk dominant.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.stag_hunt().expected_rewards[0, 0] @ [0.75, 0.25]  # each action, against such a partner
    array([3., 3.])
    """
    return _game("stag hunt", ("stag", "hare"), [[4, 0], [3, 3]])


@public
def public_goods(
    players: Annotated[Integer, Field(ge=2, le=16)] = 3, multiplier: NonNegative = 1.8
) -> MarkovGame:
    """Make a public goods game, the prisoner's dilemma for many players.

    Each player may "contribute" 1 to a pot (action 0), or "keep" it (action 1). The pot is multiplied, and
    shared equally among all::

        payoff = multiplier * (share of the players who contribute) - own contribution

    Parameters
    ----------
    players : int
        The number of players, from 2 to 16.
    multiplier : float
        What the pot is multiplied by. Between 1 and `players` this is a social dilemma: contributing raises
        the sum of the payoffs, but costs the contributor.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.public_goods(players=3).expected_rewards[:, 0, 0, 0, 1].round(1)  # the third player keeps
    array([0.2, 0.2, 1.2])
    """
    given = 1 - np.indices((2,) * players)
    payoffs = multiplier * given.mean(axis=0) - given
    game = matrix_game(*payoffs, actions=[("contribute", "keep")] * players, name="public goods")
    return game.replace(settings={"players": players, "multiplier": multiplier})


@public
def climbing(stochastic: Literal["none", "partial", "full"] = "none") -> MarkovGame:
    """Make the climbing game, a cooperative game whose best joint action lies between penalties.

    Both players get the same payoff::

               a      b    c
        a     11    -30    0
        b    -30      7    6
        c      0      0    5

    Against a partner who explores, action a looks bad, so independent learners tend to miss the 11.

    Parameters
    ----------
    stochastic : "none", "partial" or "full"
        Noise that keeps these means, and misleads optimistic learners. With "partial", the 7 is 14 or 0.
        With "full", every cell pays one of two equally likely amounts.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Notes
    -----
    The payoffs of the fully stochastic game were checked against Wei and Luke (2016), and not against its own
    paper.

    References
    ----------
    Claus and Boutilier (1998). The dynamics of reinforcement learning in cooperative multiagent systems.
    AAAI.

    Kapetanakis and Kudenko (2002). Reinforcement learning of coordination in cooperative multi-agent systems.
    AAAI. It has the stochastic versions.

    Wei and Luke (2016). Lenient learning in independent-learner stochastic cooperative games. Journal of
    Machine Learning Research 17(84).

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.climbing("full").expected_rewards[0, 0, 0]  # the means of the first row
    array([ 11., -30.,   0.])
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
    """Make the penalty game, a cooperative game with two best joint actions that must not be mixed up.

    Both players get the same payoff::

              a    b     c
        a    10    0     k
        b     0    2     0
        c     k    0    10

    Parameters
    ----------
    k : float
        The payoff when the players aim at different best cells. The lower it is, the more the safe 2 tempts.

    Returns
    -------
    MarkovGame
        A matrix game: one state, and a discount of 0.

    Notes
    -----
    The payoffs were checked against Wei and Luke (2016), and not against the game's own paper.

    References
    ----------
    Claus and Boutilier (1998). The dynamics of reinforcement learning in cooperative multiagent systems.
    AAAI.

    Wei and Luke (2016). Lenient learning in independent-learner stochastic cooperative games. Journal of
    Machine Learning Research 17(84).

    Examples
    --------
    >>> from heaters_lib import envs
    >>> envs.penalty(k=-20).expected_rewards[0, 0, 0]  # the first row
    array([ 10.,   0., -20.])
    """
    return _game("penalty", "abc", np.array([[10, 0, k], [0, 2, 0], [k, 0, 10]])).replace(settings={"k": k})


def _game(name: str, actions: Sequence[str], row: ArrayLike, column: ArrayLike | None = None) -> MarkovGame:
    """Without the column player's table, the game is symmetric."""
    return matrix_game(row, np.transpose(row) if column is None else column, actions=[actions] * 2, name=name)
