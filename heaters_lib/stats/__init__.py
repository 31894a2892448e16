"""Statistics over runs. The run is the unit: episodes of one run are not independent."""

from heaters_lib.stats.estimates import (
    Interval,
    difference,
    interval,
    plateau,
    probability_of_improvement,
    share,
)
from heaters_lib.stats.intervals import CONFIDENCE

__all__ = [
    "CONFIDENCE",
    "Interval",
    "difference",
    "interval",
    "plateau",
    "probability_of_improvement",
    "share",
]
