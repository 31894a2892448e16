"""What a return counts: so many steps, or play without end, at some discount."""

import math
from typing import Literal, NamedTuple, Self

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Count

DEFAULT_STEPS = 500
Horizon = Count | Literal["own"] | None  # "own": the policy's, or else the game's


class Criterion(NamedTuple):
    """Only a horizon that somebody chose also holds for equilibrium.

    The others just count returns: a "window" on play without end, or the "default" of a game without steps.
    """

    steps: int | None
    discount: float | None = None  # by default 1 with a horizon, and the game's without
    kind: str = "chosen"

    @classmethod
    def of(cls, game: MarkovGame) -> Self:
        return cls(game.steps) if game.steps else cls(DEFAULT_STEPS, kind="default")

    @property
    def chosen(self) -> bool:
        return self.kind == "chosen"

    def given(self, steps: Horizon, discount: float | None = None) -> "Criterion":
        """This one, with what a call says instead."""
        if steps != "own":
            return Criterion(steps, discount)
        return self if discount is None else self._replace(discount=discount)

    def for_returns(self, steps: Horizon, discount: float | None = None) -> "Criterion":
        """Under which a return is counted. Asking for a discount makes any horizon a chosen one."""
        own = Criterion(self.steps, None, self.kind if discount is None else "chosen")
        return (self if self.chosen else own).given(steps, discount)._known()

    def for_equilibrium(self, steps: Horizon, discount: float | None = None) -> "Criterion":
        """Learners look past the end of an episode, and in a last step defecting would always pay."""
        return (self if self.chosen else Criterion(None, self.discount)).given(steps, discount)._known()

    def for_training(self, steps: int | None, is_endless: bool) -> "Criterion":
        """Where play is never cut off and begun again, `steps` is no horizon."""
        kind = "window" if is_endless else "chosen" if steps else self.kind
        return Criterion(steps or self.steps, kind=kind)

    def in_words(self, game: MarkovGame) -> str:
        if self.steps is None:
            return f"no horizon, discount {game.discount if self.discount is None else self.discount:g}"
        weights = "undiscounted" if self.discount is None else f"discount {self.discount:g}"
        return f"{self.steps} steps, {weights}"

    def _known(self) -> "Criterion":
        if self.steps and math.isnan(self.steps):
            raise ValueError("This policy has lost its horizon, or joins different horizons: give steps=")
        return self


LOST = Criterion(math.nan)  # type: ignore[arg-type]
