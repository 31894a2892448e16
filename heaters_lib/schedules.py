"""Rates that change during training.

A schedule's clock counts, from 0, the earlier episodes, the earlier steps of the run, the earlier visits
to the current state, or the earlier visits to the current state and action ("visit"). For a learner that
sees all actions, that action is the joint one. The clock "run" is the share of the training that has passed,
from 0 to 1, so a schedule on it fits a run of any length.
"""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import Field, PlainValidator

from heaters_lib.support.checks import NonNegative, Positive, Probability, adapter
from heaters_lib.support.settings import Configurable

__all__ = ["Chance", "Exponential", "Hyperbolic", "Linear", "Rate", "Scale", "Schedule"]

Clock = Literal["episode", "step", "state", "visit", "run"]
_LONG_RUN = 10**18


class Schedule(Configurable):
    """Subclass this and write `at`; it is compiled like a learner's methods."""

    clock: Clock = "episode"

    def at(self, t: float) -> float:
        """The value after `t` ticks of the clock."""
        raise NotImplementedError(f"{type(self).__name__} must define at(self, t)")


class Hyperbolic(Schedule):
    """min(1, scale / (t + offset) ** power), and never under `floor`."""

    scale: Positive = 1.0
    offset: Positive = 1.0
    power: Positive = 1.0
    floor: Probability = 0.0

    def at(self, t: float) -> float:
        grown = t + self.offset
        if self.power == 0.75:  # the default step size's, for which a general power would take most of a step
            grown = math.sqrt(grown * math.sqrt(grown))
        elif self.power != 1:
            grown = grown**self.power
        return max(self.floor, min(1.0, self.scale / grown))


class Exponential(Schedule):
    """end + (start - end) * decay ** t."""

    start: NonNegative = 1.0
    decay: Annotated[Probability, Field(gt=0)]
    end: NonNegative = 0.0

    def at(self, t: float) -> float:
        return self.end + (self.start - self.end) * math.exp(t * math.log(self.decay))


class Linear(Schedule):
    """From `start` to `end` in `duration` ticks, then constant."""

    start: NonNegative = 1.0
    end: NonNegative = 0.0
    duration: Positive

    def at(self, t: float) -> float:
        return self.end + (self.start - self.end) * max(0.0, 1 - t / self.duration)


def _scheduled(number: Any, after_acting: bool) -> Any:
    checker = adapter(number)

    def validate(value: Any) -> Any:
        if not isinstance(value, Schedule):
            return checker.validate_python(value)
        if value.clock == "visit" and not after_acting:
            raise ValueError(
                "is needed before the action is known, so its clock cannot be 'visit'; try 'state'"
            )
        for t in (0, 1 if value.clock == "run" else _LONG_RUN):
            checker.validate_python(value.at(t))
        return value

    return Annotated[Any, PlainValidator(validate)]


if TYPE_CHECKING:  # a setting is a number or a schedule, but a learner's methods always see today's number
    Rate: TypeAlias = Any
    Chance: TypeAlias = Any
    Scale: TypeAlias = Any
    OptionalScale: TypeAlias = Any
else:
    Rate = _scheduled(Probability, after_acting=True)  # a step size, from 0 to 1
    Chance = _scheduled(Probability, after_acting=False)  # a probability used in acting
    Scale = _scheduled(NonNegative, after_acting=False)  # any size, such as a temperature
    OptionalScale = Scale | None  # None leaves it to `start`
