"""Estimates with 95% confidence intervals, over the independent runs of an experiment.

- `plateau`: the mean return at the end of each run, which is the usual thing to take an interval of.
- `interval`: the mean, the median or another statistic of the runs.
- `difference`: the gap between two samples, paired if they share their runs.
- `probability_of_improvement`: how often a run of one sample beats a run of the other.
- `share`: the proportion of runs that succeed.
- `Interval`: the answer of those four, which formats as "2.0 [1.8, 2.3]".
- `CONFIDENCE`: the level of every interval, 0.95.

The run is the unit, since the episodes of one run are not independent. Each function finds the runs by the
name "run" in xarray and pandas objects, and on the first axis of a plain array. Other dimensions are kept.
The manual's page "Training" gives the measured coverage of each method.
"""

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
