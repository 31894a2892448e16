"""The ecological public good (Barfuss et al., 2025): a dilemma in which defecting risks a collapse."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Integer, NonNegative, Number, Probability, public

STATES, START = ("degraded", "prosperous"), "prosperous"


@public
def ecological_public_good(
    players: Annotated[Integer, Field(ge=2, le=12)] = 2,
    *,
    multiplier: NonNegative = 1.2,
    cost: NonNegative = 5.0,
    impact: Number = -5.0,
    collapse: Probability = 0.2,
    recovery: Probability = 0.01,
    discount: Probability = 0.75,
) -> MarkovGame:
    """Make the ecological public good, a social dilemma in which defecting risks a collapse.

    The world is "degraded" (state 0) or, at the start, "prosperous" (state 1). Each player may "cooperate"
    (action 0) or "defect" (action 1). While the world prospers, they play a public goods game::

        reward = cost * multiplier * (share who cooperate) - (cost, if the player cooperates)

    Every step into, within or out of the degraded state pays `impact` instead. Learning in this game has a
    tipping point, which `plots.basins` shows.

    Parameters
    ----------
    players : int
        The number of players, from 2 to 12.
    multiplier : float
        What the contributions are multiplied by, before all share them.
    cost : float
        What a player who cooperates contributes.
    impact : float
        Each player's reward in a degraded world.
    collapse : float
        The probability of a collapse in a step in which all defect. Otherwise it is multiplied by the share
        who do.
    recovery : float
        The probability that a degraded world recovers in a step, whatever the players do.
    discount : float
        The discount factor, from 0 to 1.

    Returns
    -------
    MarkovGame
        A general-sum game with two states, which never ends.

    References
    ----------
    Barfuss et al. (2025). Collective cooperative intelligence, supplementary information. Proceedings of the
    National Academy of Sciences 122(25).

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game = envs.ecological_public_good()
    >>> game.transitions[1, :, :, 0]  # the probability of a collapse, for each pair of actions
    array([[0. , 0.1],
           [0.1, 0.2]])
    """

    def step(state: str, actions: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        share, harm = actions.count("cooperate") / players, [impact] * players
        if state == "degraded":
            yield recovery, "prosperous", harm
            yield 1 - recovery, "degraded", harm
        else:
            paid = [cost * (multiplier * share - (action == "cooperate")) for action in actions]
            yield collapse * (1 - share), "degraded", harm
            yield 1 - collapse * (1 - share), "prosperous", paid

    settings = {"players": players, "multiplier": multiplier, "cost": cost, "impact": impact}
    settings |= {"collapse": collapse, "recovery": recovery}
    actions, name = [("cooperate", "defect")] * players, "ecological public good"
    return MarkovGame.from_step(step, START, actions, discount, states=STATES, name=name, settings=settings)
