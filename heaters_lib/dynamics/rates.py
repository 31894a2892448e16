"""A learner's rates, on clocks that count expected visits and so need not show whole numbers."""

from typing import Any, NamedTuple

import numpy as np

from heaters_lib.schedules import Schedule
from heaters_lib.support.checks import Array

SPACING = 1.01  # between the counts at which a schedule is read; it is interpolated between them


class Clocks(NamedTuple):
    """The readings of the clocks that all states share, by their names in `schedules`."""

    episode: float
    step: float
    run: float


class Rate:
    """A number or a schedule, as a table for all states."""

    def __init__(self, setting: Any, most_steps: int) -> None:
        self.setting, self.clock = setting, setting.clock if isinstance(setting, Schedule) else None
        if self.clock in ("state", "visit"):
            spaced = SPACING ** np.arange(np.log(most_steps) / np.log(SPACING) + 1)
            self._counts = np.unique(np.append(0, spaced.round()))
            self._values = np.array([setting.at(count) for count in self._counts], float)

    def at(self, clocks: Clocks, counts: Array) -> Array:
        """In the shape of `counts`, which are the earlier visits that this rate's clock would count."""
        if self.clock in ("state", "visit"):
            return np.interp(counts, self._counts, self._values)
        value = self.setting.at(getattr(clocks, self.clock)) if self.clock else self.setting
        return np.full(counts.shape, float(value))
