"""The ecological public good (Barfuss et al., 2025): a dilemma in which defecting risks a collapse."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Integer, NonNegative, Number, Probability, public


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
    """While the world is prosperous, each cooperator pays `cost`, which is multiplied and shared by all.

    It collapses with chance `collapse` times the share who defect, and recovers with chance `recovery`.
    Every step into or out of the degraded state, or in it, pays `impact` and nothing else.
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
    return MarkovGame.from_step(
        step,
        "prosperous",
        [("cooperate", "defect")] * players,
        discount,
        states=("degraded", "prosperous"),
        name="ecological public good",
        settings=settings | {"collapse": collapse, "recovery": recovery},
    )
