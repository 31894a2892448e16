"""What a return counts: so many steps, or play without end, at some discount."""

import math
from typing import Literal, NamedTuple, Self

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Count

DEFAULT_STEPS = 500
Horizon = Count | Literal["own"] | None  # "own": the policy's, or else the game's


class Criterion(NamedTuple):
    """A horizon that was not `chosen` only counts returns. Equilibrium is then judged without one."""

    steps: int | None
    discount: float | None = None  # by default 1 with a horizon, and the game's without
    chosen: bool = True

    @classmethod
    def of(cls, game: MarkovGame) -> Self:
        return cls(game.steps or DEFAULT_STEPS, chosen=game.steps is not None)

    def given(self, steps: Horizon, discount: float | None = None) -> "Criterion":
        """This one, with what a call says instead."""
        if steps != "own":
            return Criterion(steps, discount)
        return self if discount is None else self._replace(discount=discount)

    def for_returns(self, steps: Horizon, discount: float | None = None) -> "Criterion":
        own = self if self.chosen else self._replace(discount=None, chosen=discount is not None)
        return own.given(steps, discount)._known()

    def for_equilibrium(self, steps: Horizon, discount: float | None = None) -> "Criterion":
        """Learners look past the end of an episode, and in a last step defecting would always pay."""
        return (self if self.chosen else Criterion(None, self.discount)).given(steps, discount)._known()

    def for_training(self, steps: int | None, is_endless: bool) -> "Criterion":
        """Where play is never cut off and begun again, `steps` is no horizon."""
        return Criterion(steps or self.steps, chosen=(self.chosen or bool(steps)) and not is_endless)

    def in_words(self, game: MarkovGame) -> str:
        if self.steps is None:
            return f"no horizon, discount {game.discount if self.discount is None else self.discount:g}"
        return f"{self.steps} steps, " + (
            f"discount {self.discount:g}" if self.discount is not None else "undiscounted"
        )

    def _known(self) -> "Criterion":
        if self.steps and math.isnan(self.steps):
            raise ValueError(
                "This policy has lost its horizon, or has parts with different horizons: give steps="
            )
        return self


LOST = Criterion(math.nan)  # type: ignore[arg-type]
