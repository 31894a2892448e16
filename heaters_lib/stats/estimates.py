"""Estimates with their 95% intervals, from results, labelled arrays or plain ones."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from heaters_lib.stats import intervals, samples
from heaters_lib.stats.intervals import Bounds, Pairs, Statistic
from heaters_lib.support.checks import Array, Count, public

Sample = ArrayLike | xr.DataArray | xr.Dataset


class Interval(NamedTuple):
    """An estimate and its 95% interval: numbers, or labelled arrays. `f"{x:.1f}"` is "2.0 [1.8, 2.3]"."""

    estimate: Any
    low: Any
    high: Any

    def __format__(self, spec: str) -> str:
        self._refuse_several()
        estimate, low, high = (
            format(float(part), re.sub(r"^([-+ ]?)z?", r"\1z", spec or ".3g")).replace("-", "\N{MINUS SIGN}")
            for part in self
        )
        return f"{estimate} [{low}, {high}]"

    @property
    def sign(self) -> Any:
        """1 where it lies above zero, -1 where it lies below, and 0 where it holds zero."""
        return 1 * (self.low > 0) - 1 * (self.high < 0)

    def in_words(
        self, more: str = "more than", less: str = "less than", neither: str = "not measurably different from"
    ) -> str:
        """Words for a difference, which claim a direction only if the interval excludes zero."""
        self._refuse_several()
        return (neither, more, less)[int(self.sign)]

    def to_dataset(self) -> xr.Dataset:
        """The three parts as variables. Those of a Dataset's interval gain the dimension "variable"."""
        parts = (part.to_dataarray() if isinstance(part, xr.Dataset) else part for part in self)
        return xr.Dataset(dict(zip(self._fields, parts, strict=True)))

    def _refuse_several(self) -> None:
        if isinstance(self.estimate, xr.Dataset) or np.ndim(self.estimate):
            raise TypeError(
                "These are several intervals: show .to_dataset(), or select or sum the values first"
            )


@public
def plateau(result: xr.Dataset, last: Count | None = None) -> xr.DataArray:
    """Mean return (run, agent) over each run's `last` complete episodes.

    By default they are those in the last tenth of both its episodes and its steps, and at least the last one.
    A run's first episode is never its plateau, so a run that completed no other has NaN.
    """
    level = samples.level_at_the_end(result, last)
    if not last and level.notnull().any():
        return level
    played = samples.complete_returns(result).count("episode")
    if last and (fewest := int(played.where(played > 0, last).min())) < last:
        raise ValueError(f"plateau: last is {last:,}, but a run completed only {fewest:,} episodes")
    if not last and played.any():
        raise ValueError(
            "One episode has no plateau, since its return holds all of the learning. Train with "
            "restart=False and fewer steps, which records play without end in windows; or give last=1 for "
            "the whole return"
        )
    return level


def interval(values: Sample, statistic: Statistic = np.mean) -> Interval:
    """A statistic over the dimension "run", or over the first axis of a plain array."""
    return _over_runs(lambda runs, _: intervals.of_statistic(runs, statistic), values)


def difference(first: Sample, second: Sample, statistic: Statistic = np.mean) -> Interval:
    """statistic(first) - statistic(second). Runs with the same label in both are pairs."""
    return _over_runs(functools.partial(intervals.of_difference, statistic=statistic), first, second)


def probability_of_improvement(first: Sample, second: Sample) -> Interval:
    """The chance that any run of `first` beats any of `second`, ties counting half (Agarwal et al., 2021)."""
    return _over_runs(intervals.of_improvement, first, second)


def share(successes: Sample) -> Interval:
    """The share of runs that succeed. Its interval keeps a width at 0% and 100%."""

    def bounds(outcomes: Array, _: Pairs) -> Bounds:
        if not outcomes.shape[-1] or not np.isin(outcomes, (0, 1)).all():
            raise ValueError("share needs one true or false for each run")
        return intervals.of_share(outcomes)

    return _over_runs(bounds, successes, fewest=0)


def _over_runs(method: Callable[..., Bounds], *given: Any, fewest: int = 2) -> Interval:
    """Call `method` with each sample's runs on the last axis and then their pairs; label its answer."""
    if datasets := [sample for sample in given if isinstance(sample, xr.Dataset)]:
        names = [name for name in datasets[0] if all(name in d and "run" in d[name].dims for d in datasets)]
        if not names:
            raise ValueError(
                "Statistics are over the dimension 'run', and no variable here has it throughout"
            )
        each = [
            _over_runs(method, *(s[name] if isinstance(s, xr.Dataset) else s for s in given), fewest=fewest)
            for name in names
        ]
        return Interval(
            *(xr.Dataset(dict(zip(names, part, strict=True))) for part in zip(*each, strict=True))
        )

    named = [samples.labelled(sample) for sample in given]
    pairs = samples.shared_runs(named[0], named[-1])
    arrays = [
        _named_like(sample, named) if found is None else found
        for sample, found in zip(given, named, strict=True)
    ]

    def bounds(*arrays: Array) -> Bounds:
        arrays = tuple(np.asarray(array, dtype=float) for array in arrays)
        if min(array.shape[-1] for array in arrays) < fewest:
            raise ValueError("An interval needs at least two runs")
        if not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("An interval needs finite numbers, and these include NaN or infinity")
        return method(*arrays, pairs)

    # An entry has no interval if one of its runs did not complete the episode.
    known: Any = True
    for index, array in enumerate(arrays):
        if "complete" in getattr(array, "coords", ()):
            complete, array = array.complete.drop_vars("complete"), array.drop_vars("complete")
            known = known & complete.all(set(complete.dims) & {"run"})
            arrays[index] = array.where(complete, 0)
    if not np.any(known):
        raise ValueError(
            "An interval needs a value, or a complete episode, from every run, and some are missing"
        )

    parts = xr.apply_ufunc(
        bounds, *arrays, input_core_dims=[["run"]] * len(arrays), output_core_dims=[[]] * 3,
        exclude_dims={"run"}, keep_attrs=False,
    )  # fmt: skip
    parts = parts if np.all(known) else [part.where(known) for part in parts]
    return Interval(*(float(part) if np.ndim(part) == 0 else part for part in parts))


def _named_like(plain: ArrayLike, named: list[xr.DataArray | None]) -> Any:
    """A plain sample [run, ...]: its further axes are those of a labelled sample beside it, if any."""
    values = np.asarray(plain, dtype=float)
    if not values.ndim:
        raise ValueError(f"An interval needs a value for each run, not the single number {values}")
    other = next((sample for sample in named if sample is not None), None)
    if other is None:
        return np.moveaxis(values, 0, -1)
    if values.ndim == 1:
        return xr.DataArray(values, dims="run")
    further = {dim: size for dim, size in other.sizes.items() if dim != "run"}
    if further and values.shape[1:] != tuple(further.values()):
        raise ValueError(
            f"A plain sample of shape {values.shape} does not match the runs by {further} beside it"
        )
    return xr.DataArray(values, dims=("run", *(further or (f"dim_{axis}" for axis in range(1, values.ndim)))))
