"""Rates that change during training, such as a decaying step size or exploration rate.

Any rate of a built-in learner may be a schedule: `agents.QLearning(epsilon=schedules.Linear(duration=100))`.

Schedules:

- `Linear` goes in a straight line from one value to another.
- `Exponential` decays by a constant factor.
- `Hyperbolic` decays like 1 / t, or like another power of t.
- `Schedule` is their base, which you can subclass for another shape.

Annotations for a setting of your own learner, each of which admits a number or a schedule:

- `Rate` is a step size, from 0 to 1.
- `Chance` is a probability that `act` needs, so its clock cannot be "visit".
- `Scale` is like `Chance`, but of any size from 0 up, such as a Boltzmann temperature.

In the learner's methods such a setting is always a plain number, which the engine keeps up to date.
"""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from heaters_lib.support.checks import NonNegative, Positive, Probability, adapter
from heaters_lib.support.settings import Configurable

__all__ = ["Chance", "Exponential", "Hyperbolic", "Linear", "Rate", "Scale", "Schedule"]

Clock = Literal["episode", "step", "state", "visit", "run"]
_LONG_RUN = 10**18


class Schedule(Configurable):
    """The base of schedules. For a shape of your own, subclass it and write `at`.

    Parameters
    ----------
    clock : {"episode", "step", "state", "visit", "run"}
        What the time t counts, from 0: earlier episodes, earlier steps of the run, earlier visits to the
        current state, or earlier visits to the current state and action (the joint action, for a learner
        that sees it). On the clock "run", t goes from 0 to 1 as the run uses up its `episodes` or its
        `budget`, whichever is further along, so the schedule fits a run of any length. That clock is read at
        least a thousand times in a run of as many steps.

    Examples
    --------
    >>> from heaters_lib import agents, schedules
    >>> class Halving(schedules.Schedule):
    ...     every: int = 100
    ...
    ...     def at(self, t):
    ...         return 0.5 ** (t // self.every)
    >>> agents.QLearning(epsilon=Halving(every=50)).epsilon.at(120)
    0.25
    """

    clock: Clock = "episode"

    def at(self, t: float) -> float:
        """Give the schedule's value at a time.

        Your own is compiled, like a learner's methods. It must take any t from 0 up, and depend on
        nothing but t and the settings, since its answers are remembered.

        Parameters
        ----------
        t : float
            The time on the schedule's clock.

        Returns
        -------
        float
            The rate at that time.

        Examples
        --------
        >>> from heaters_lib import schedules
        >>> schedules.Linear(duration=10).at(5)
        0.5
        """
        raise NotImplementedError(f"{type(self).__name__} must define at(self, t)")


class Hyperbolic(Schedule):
    """A rate that decays like a power of time: max(floor, min(1, scale / (t + offset) ** power)).

    As a step size on the clock "visit", the defaults make each Q-value the plain mean of its targets. Any
    power above 0.5 and up to 1, without a floor, meets the usual conditions for Q-learning to converge.

    Parameters
    ----------
    scale : float
        The numerator. The larger it is, the longer the rate stays at 1.
    offset : float
        Added to the time. The larger it is, the lower and flatter the start.
    power : float
        How fast the rate decays.
    floor : float
        The least value.

    Examples
    --------
    >>> from heaters_lib import schedules
    >>> averaging = schedules.Hyperbolic(clock="visit")
    >>> [averaging.at(t) for t in (0, 1, 3)]
    [1.0, 0.5, 0.25]
    """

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
    """A rate that decays by a constant factor: end + (start - end) * decay ** t.

    Parameters
    ----------
    start : float
        The value at time 0.
    decay : float
        The factor for each tick of the clock, above 0 and at most 1.
    end : float
        The value that it approaches.

    Examples
    --------
    >>> from heaters_lib import schedules
    >>> cooling = schedules.Exponential(start=5, decay=0.99, end=0.05)
    >>> [round(cooling.at(t), 2) for t in (0, 100, 1000)]
    [5.0, 1.86, 0.05]
    """

    start: NonNegative = 1.0
    decay: Annotated[Probability, Field(gt=0)]
    end: NonNegative = 0.0

    def at(self, t: float) -> float:
        return self.end + (self.start - self.end) * math.exp(t * math.log(self.decay))


class Linear(Schedule):
    """A rate that goes in a straight line from `start` to `end`, and then stays there.

    Parameters
    ----------
    start : float
        The value at time 0.
    end : float
        The value from `duration` on.
    duration : float
        The time that it takes, in ticks of the clock. On the clock "run" it is a share of the run.

    Examples
    --------
    >>> from heaters_lib import schedules
    >>> halfway = schedules.Linear(clock="run", duration=0.5)
    >>> [halfway.at(t) for t in (0, 0.25, 0.5, 1)]
    [1.0, 0.5, 0.0, 0.0]
    """

    start: NonNegative = 1.0
    end: NonNegative = 0.0
    duration: Positive

    def at(self, t: float) -> float:
        return self.end + (self.start - self.end) * max(0.0, 1 - t / self.duration)


def _scheduled(number: Any, after_acting: bool) -> PlainValidator:
    """Admits such a number, or a schedule that starts and ends at one."""
    checker = adapter(number)

    def validate(value: Any) -> Any:
        if not isinstance(value, Schedule):
            if callable(value):
                raise ValueError("should be a number, or a schedule such as schedules.Linear(duration=100)")
            return checker.validate_python(value)
        if value.clock == "visit" and not after_acting:
            raise ValueError(
                "is needed before the action is known, so its clock cannot be 'visit'; try 'state'"
            )
        for t in (0, 1 if value.clock == "run" else _LONG_RUN):
            checker.validate_python(value.at(t))
        return value

    return PlainValidator(validate)


# `Any`, since a setting is a number or a schedule, but a learner's methods always see the current number.
Rate = Annotated[Any, _scheduled(Probability, after_acting=True)]
Chance = Annotated[Any, _scheduled(Probability, after_acting=False)]
Scale = Annotated[Any, _scheduled(NonNegative, after_acting=False)]
OptionalScale = Annotated[Any, _scheduled(NonNegative | None, after_acting=False)]  # None is left to `start`
