"""Estimates with their 95% intervals, from results, labelled arrays or plain ones."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from heaters_lib.stats import intervals, samples
from heaters_lib.stats.intervals import Bounds, Pairs, Statistic
from heaters_lib.support.checks import Array, Count, Numbers, public

Sample: TypeAlias = Numbers | xr.Dataset | pd.DataFrame


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval.

    A single one formats like a number, as in `f"{found:.1f}"`. If the sample had dimensions besides its runs,
    such as "agent", the parts are arrays over those, and a notebook shows them as a table. For a Dataset
    they are Datasets.

    Attributes
    ----------
    estimate : float or array
        The statistic of the sample.
    low : float or array
        The lower end of the interval.
    high : float or array
        The upper end of the interval.

    Examples
    --------
    >>> from heaters_lib import stats
    >>> print(f"{stats.Interval(2.04, 1.81, 2.33):.1f}")
    2.0 [1.8, 2.3]
    """

    estimate: Any
    low: Any
    high: Any

    def __format__(self, spec: str) -> str:
        self._refuse_several()
        spec = re.sub(r"^([-+ ]?)z?", r"\1z", spec or ".3g")  # no minus sign on a rounded zero
        estimate, low, high = (format(float(part), spec) for part in self)
        return f"{estimate} [{low}, {high}]".replace("-", "\N{MINUS SIGN}")

    @property
    def sign(self) -> Any:
        """1 where the interval lies above zero, -1 where it lies below, and 0 where it holds zero."""
        return 1 * (self.low > 0) - 1 * (self.high < 0)

    @public
    def in_words(
        self, more: str = "more than", less: str = "less than", neither: str = "not measurably different from"
    ) -> str:
        """Describe a difference in words that claim a direction only if the interval excludes zero.

        Parameters
        ----------
        more : str
            The words for an interval above zero.
        less : str
            The words for an interval below zero.
        neither : str
            The words for an interval that holds zero.

        Returns
        -------
        str
            One of the three, for a sentence that stays true when the experiment is run again.

        Examples
        --------
        >>> from heaters_lib import stats
        >>> stats.Interval(1.0, -0.5, 2.5).in_words()
        'not measurably different from'
        """
        self._refuse_several()
        return (neither, more, less)[int(self.sign)]

    def to_dataset(self) -> xr.Dataset:
        """Gather the three parts in one Dataset, to show or store several intervals at once.

        Returns
        -------
        Dataset
            The variables "estimate", "low" and "high". If the sample was a Dataset, they gain the dimension
            "variable".

        Examples
        --------
        >>> import xarray as xr
        >>> from heaters_lib import stats
        >>> runs = xr.DataArray([[1, 10], [2, 20], [3, 30]], dims=("run", "agent"))
        >>> stats.interval(runs).to_dataset().to_dataframe().round(1)
               estimate  low  high
        agent
        0           2.0 -0.5   4.5
        1          20.0 -4.8  44.8
        """
        parts = (part.to_dataarray() if isinstance(part, xr.Dataset) else part for part in self)
        return xr.Dataset(dict(zip(self._fields, parts, strict=True)))

    def _repr_html_(self) -> str | None:
        sizes = getattr(self.estimate, "sizes", {}).values()
        if not sizes or math.prod(sizes) > 10_000:
            return None  # the plain text is shown
        return self.to_dataset().reset_coords(drop=True).to_dataframe()._repr_html_()

    def _refuse_several(self) -> None:
        if isinstance(self.estimate, xr.Dataset) or np.ndim(self.estimate):
            raise TypeError("These are several intervals: show .to_dataset(), or first select or sum values")


@public
def plateau(result: xr.Dataset, last: Count | None = None) -> xr.DataArray:
    """Average each run's returns over its last episodes, which is the level that learning reached.

    These are returns during training, so they include exploration. `exact.evaluate` scores the final
    policies instead. Episodes that were cut short or never played are left out.

    Parameters
    ----------
    result : Dataset
        A result of `train`, or of `dynamics.expected`.
    last : int, optional
        How many complete episodes to average. By default they are those in the last tenth of both the run's
        episodes and its steps, and at least the last one, but never its first. So a result with one episode
        is refused: for play without end, train with `restart=False`, which records it in windows.

    Returns
    -------
    DataArray
        The mean return of an episode [run, agent], in units of reward. It is NaN for a run that completed no
        episode after its first.

    Examples
    --------
    >>> from heaters_lib import agents, envs, stats, train
    >>> result = train(envs.prisoners_dilemma(), agents.QLearning(), episodes=200, steps=10, runs=4)
    >>> level = stats.plateau(result)
    >>> level.dims, round(level.mean().item())  # both have learned to defect, which pays 1 a step
    (('run', 'agent'), 10)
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


@public
def interval(values: Sample, statistic: Statistic | None = None) -> Interval:
    """Estimate the mean of the runs, or another statistic, with a 95% confidence interval.

    Parameters
    ----------
    values : array, DataArray, Dataset or pandas table
        A finite value for each of two or more runs, along the dimension "run", or along the first axis of a
        plain array. Other dimensions are kept.
    statistic : function, optional
        What to estimate: `np.median`, or any function that takes an array and `axis=`, such as an
        interquartile mean. By default it is `np.mean`.

    Returns
    -------
    Interval
        The `estimate`, and the ends `low` and `high`. An entry is NaN if one of its runs did not complete
        that episode.

    See Also
    --------
    difference : The gap between two samples.

    Notes
    -----
    A mean gets Student's t interval, lengthened towards a long tail and for very few runs. From eight runs
    on, it stays within their range. Runs that are true or false count as a `share`, and so do runs that hold
    both 0 and 1 and nothing else.

    A median gets the sign test's interval, between two of the runs. Below six runs it gets their range or the
    mean's interval, whichever reaches further.

    Any other statistic gets the span of a bootstrap and a jackknife interval. That stops at 0 if the
    statistic is a spread, and at 0 and 1 if it is a share. The bootstrap has a fixed seed, so it repeats.

    References
    ----------
    Efron and Tibshirani (1993). An Introduction to the Bootstrap. Chapman and Hall.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import stats
    >>> returns = [71, 74, 69, 80, 77, 73, 75, 72]
    >>> print(f"{stats.interval(returns):.1f} and {stats.interval(returns, np.median):.1f}")
    73.9 [70.9, 77.3] and 73.5 [69.0, 80.0]
    """
    return _over_runs(lambda runs, _: intervals.of_statistic(runs, statistic or np.mean), values)


@public
def difference(first: Sample, second: Sample, statistic: Statistic | None = None) -> Interval:
    """Estimate `statistic(first) - statistic(second)`, with a 95% confidence interval.

    Runs with the same label in both samples are pairs, in any order and even if only some are shared. With
    one seed such runs drew the same random numbers, so pairing narrows the interval; with two seeds it does
    no harm. Plain arrays have no labels, and count as independent.

    Parameters
    ----------
    first, second : array, DataArray, Dataset or pandas table
        A value for each run, as for `interval`. The samples may differ in size.
    statistic : function, optional
        What to compare, as for `interval`. By default it is `np.mean`. With `np.median` this is the
        difference of the medians; for the median of the paired differences, use
        `interval(first - second, np.median)` instead.

    Returns
    -------
    Interval
        The difference. Its `sign` is 0 if the interval holds zero, and `in_words` says so.

    Examples
    --------
    >>> import xarray as xr
    >>> from heaters_lib import stats
    >>> new, old = xr.DataArray([12, 23, 31, 42], dims="run"), xr.DataArray([10, 20, 30, 40], dims="run")
    >>> print(f"{stats.difference(new, old):.1f}")
    2.0 [0.2, 3.8]
    >>> stats.difference(new.values, old.values).in_words()  # without the pairs
    'not measurably different from'
    """
    return _over_runs(partial(intervals.of_difference, statistic=statistic or np.mean), first, second)


@public
def probability_of_improvement(first: Sample, second: Sample) -> Interval:
    """Estimate the probability that a random run of one sample beats a random run of the other.

    Ties count half. Unlike a difference of means, this is not swayed by a few extreme runs.

    Parameters
    ----------
    first, second : array, DataArray, Dataset or pandas table
        A value for each run, as for `interval`. The samples may differ in size.

    Returns
    -------
    Interval
        The probability that `first` is higher, with Wilson's 95% interval at the effective number of runs.
        Neither is measurably better if it holds 0.5.

    References
    ----------
    Agarwal, Schwarzer, Castro, Courville and Bellemare (2021). Deep reinforcement learning at the edge of the
    statistical precipice. NeurIPS.

    Examples
    --------
    >>> from heaters_lib import stats
    >>> print(f"{stats.probability_of_improvement([3, 5, 6, 8], [1, 2, 4, 5]):.2f}")
    0.84 [0.26, 0.99]
    """
    return _over_runs(intervals.of_improvement, first, second)


@public
def share(successes: Sample) -> Interval:
    """Estimate the proportion of runs that succeed, with Blaker's exact 95% binomial interval.

    Parameters
    ----------
    successes : array, DataArray, Dataset or pandas table
        True or false for each run, along the dimension "run", or along the first axis of a plain array.

    Returns
    -------
    Interval
        The share, from 0 to 1. Its interval keeps a width even if all runs succeed, or none.

    Examples
    --------
    >>> from heaters_lib import stats
    >>> print(f"{stats.share([True] * 20):.0%}")
    100% [84%, 100%]
    """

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
            raise ValueError("Statistics are over the dimension 'run', and no variable has it throughout")
        variables = {name: [s[name] if isinstance(s, xr.Dataset) else s for s in given] for name in names}
        each = {name: _over_runs(method, *own, fewest=fewest) for name, own in variables.items()}
        return Interval(*(xr.Dataset({name: each[name][part] for name in names}) for part in range(3)))

    named = [samples.labelled(sample) for sample in given]
    pairs = samples.shared_runs(named[0], named[-1])
    other = next((sample for sample in named if sample is not None), None)
    arrays = [_named_like(s, other) if own is None else own for s, own in zip(given, named, strict=True)]

    def bounds(*arrays: Array) -> Bounds:
        arrays = tuple(map(_numbers_or_truths, arrays))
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
            arrays[index] = array.where(complete, False)
    if not np.any(known):
        raise ValueError("An interval needs a value, or a complete episode, from every run: some are missing")

    parts = xr.apply_ufunc(
        bounds, *arrays, input_core_dims=[["run"]] * len(arrays), output_core_dims=[[]] * 3,
        exclude_dims={"run"}, keep_attrs=False,
    )  # fmt: skip
    parts = parts if np.all(known) else [part.where(known) for part in parts]
    return Interval(*(float(part) if np.ndim(part) == 0 else part for part in parts))


def _numbers_or_truths(sample: ArrayLike) -> Array:
    values = np.asarray(sample)
    return values if values.dtype == bool else values.astype(float, copy=False)


def _named_like(plain: ArrayLike, other: xr.DataArray | None) -> Any:
    """A plain sample [run, ...]: its further axes are those of the `other`, if that is labelled."""
    values = _numbers_or_truths(plain)
    if not values.ndim:
        raise ValueError(f"An interval needs a value for each run, not the single number {values}")
    if other is None:
        return np.moveaxis(values, 0, -1)
    if values.ndim == 1:
        return xr.DataArray(values, dims="run")
    further = {dim: size for dim, size in other.sizes.items() if dim != "run"}
    if further and values.shape[1:] != tuple(further.values()):
        raise ValueError(f"A plain sample of shape {values.shape} does not match the runs by {further}")
    return xr.DataArray(values, dims=("run", *(further or (f"dim_{axis}" for axis in range(1, values.ndim)))))
