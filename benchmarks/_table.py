"""One row of the table: a path, timed in turns with its baseline."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

ROUNDS = 5
Rate = Callable[[], float]  # does some work, and says how much a second


class Row(NamedTuple):
    path: str
    game: str
    rate: float
    unit: str
    baseline: str
    ratio: float

    def __str__(self) -> str:
        return (
            f"{self.path:38}{self.game:20}{self.rate:9.3g} {self.unit:14}{self.ratio:9.3g}  {self.baseline}"
        )

    def in_seconds(self) -> "Row":
        return self._replace(rate=1 / self.rate, unit="s")


def per_second(work: Callable[[], float], clock: Callable[[], float] = time.process_time) -> Rate:
    def rate() -> float:
        began = clock()
        return work() / (clock() - began)

    return rate


def race(path: str, game: str, ours: Rate, baseline: str, theirs: Rate, unit: str = "M steps/s") -> Row:
    """Medians, which leave out a first round that compiles."""
    rounds = [(ours(), theirs()) for _ in range(ROUNDS)]
    rate = statistics.median(own for own, _ in rounds)
    return Row(path, game, rate, unit, baseline, statistics.median(own / other for own, other in rounds))
