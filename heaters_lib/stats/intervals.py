"""The arithmetic of 95% intervals, on plain arrays whose last axis holds the runs."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from heaters_lib.support.checks import Array

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
NORMAL = 1.959963984540054  # the normal quantile at 1 - TAIL
RESAMPLES = 2000
FEWEST_SPANNING = 8  # runs, which all lie on one side of their centre less than once in a hundred times
MEANS, MEDIANS = (np.mean, np.nanmean, np.average), (np.median, np.nanmedian)
Statistic = Callable[..., Any]  # takes an array and axis=, like np.mean or np.median
Reduction = Callable[..., Array]  # of the last axis of one sample or two
Bounds = tuple[Any, ...]  # estimate, low, high
Pairs = tuple[Array, Array]  # where the runs that two samples share lie, in the first and in the second


def of_statistic(values: Array, statistic: Statistic) -> Bounds:
    shares, values = _are_shares(values), values.astype(float, copy=False)
    if statistic in MEANS:
        found = _among_runs(values)
        return tuple(np.where(shares, of_share(values * shares[..., None]), found)) if shares.any() else found
    if statistic in MEDIANS:
        return _of_median(values)
    reduce = functools.partial(statistic, axis=-1)
    return _within(_of_any(reduce, values), *_limits(reduce, values))


def of_difference(first: Array, second: Array, pairs: Pairs, statistic: Statistic) -> Bounds:
    """statistic(first) - statistic(second), over all the runs of each."""
    found = _of_gap(1.0 * first, 1.0 * second, pairs, statistic)
    if statistic not in MEANS:
        return found
    shares = _are_outcomes(first) & _are_outcomes(second) & (_are_shares(first) | _are_shares(second))
    return tuple(np.where(shares, _of_two_shares(first == 1, second == 1, pairs), found))


def of_improvement(first: Array, second: Array, pairs: Pairs) -> Bounds:
    """The share of all comparisons that `first` wins, with Wilson's interval at the effective sample size."""
    sizes = first.shape[-1], second.shape[-1]
    lead = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
    a, b = (np.broadcast_to(1.0 * sample, (*lead, sample.shape[-1])) for sample in (first, second))
    ranks = np.split(scipy.stats.rankdata(np.concatenate([a, b], axis=-1), axis=-1), sizes[:1], axis=-1)
    wins = (ranks[0] - scipy.stats.rankdata(a, axis=-1)) / sizes[1]
    losses = 1 - (ranks[1] - scipy.stats.rankdata(b, axis=-1)) / sizes[0]
    won = wins.mean(axis=-1)

    # Each run's pull on the estimate. A shared run pulls through both samples at once.
    pull1 = (wins - won[..., None]) / np.sqrt(sizes[0] * (sizes[0] - 1))
    pull2 = (losses - won[..., None]) / np.sqrt(sizes[1] * (sizes[1] - 1))
    together = (pull1[..., pairs[0]] * pull2[..., pairs[1]]).sum(axis=-1)
    variance = (pull1**2).sum(axis=-1) + (pull2**2).sum(axis=-1) + 2 * together
    # A run's comparison with its own twin is not one between independent runs, and biases the estimate.
    twins = (1 + np.sign(a[..., pairs[0]] - b[..., pairs[1]])) / 2
    variance += ((twins - won[..., None]).sum(axis=-1) / (sizes[0] * sizes[1])) ** 2

    # Samples that hardly overlap hide their variance: lean towards the most that the smaller one allows.
    most = won * (1 - won)
    floor = NORMAL**2 / min(sizes) * (2 * won - 1) ** 4
    k = np.maximum(_student(min(sizes)) ** 2 * variance / np.where(most > 0, most, 1), floor)
    middle, reach = (won + k / 2) / (1 + k), np.sqrt(k * most + k**2 / 4) / (1 + k)
    return won, np.clip(middle - reach, 0, won), np.clip(middle + reach, won, 1)


def of_share(outcomes: Array) -> Bounds:
    """Blaker's exact interval: at least 95% at every share, and inside Clopper and Pearson's."""
    runs, count = outcomes.shape[-1], outcomes.sum(axis=-1).astype(int)
    least = np.vectorize(_least_share, otypes=[float])
    return count / runs, least(count, runs), 1 - least(runs - count, runs)


@functools.cache
def _least_share(count: int, runs: int) -> float:
    if count == 0:
        return 0.0
    shares = np.linspace(scipy.stats.beta.ppf(TAIL, count, runs - count + 1), count / runs, 2000)
    binomial = scipy.stats.binom
    upper = binomial.sf(count - 1, runs, shares)
    lower = binomial.cdf(binomial.ppf(upper, runs, shares) - 1, runs, shares)  # the largest no larger
    return float(shares[max(0, int(np.argmax(upper + lower > 2 * TAIL)) - 1)])


def _of_gap(first: Array, second: Array, pairs: Pairs, statistic: Statistic) -> Bounds:
    reduce = functools.partial(statistic, axis=-1)
    a, b = first[..., pairs[0]], second[..., pairs[1]]
    shared = a.shape[-1]
    if shared == first.shape[-1] == second.shape[-1]:
        if statistic in MEANS:
            return _among_runs(a - b)
        # The jackknife fails for medians, whose bootstrap errs on the wide side as it is.
        method = _bootstrap if statistic in MEDIANS else _of_any
        least, most = _limits(reduce, np.concatenate(np.broadcast_arrays(a, b), axis=-1))
        return _within(method(lambda a, b: reduce(a) - reduce(b), a, b), least - most, most - least)

    # Two intervals combine as their errors do, and those correlate through shared runs.
    correlation = 0.0
    if shared > 3:  # fewer pairs say nothing about it
        overlap = shared / np.sqrt(first.shape[-1] * second.shape[-1])
        correlation = overlap * _correlation(_replicates(reduce, a), _replicates(reduce, b))

    def joined(x: Array, y: Array) -> Array:
        return np.sqrt(x**2 + y**2 - 2 * correlation * x * y)

    alone = _among_runs if statistic in MEANS else functools.partial(of_statistic, statistic=statistic)
    (one, low1, high1), (two, low2, high2) = alone(first), alone(second)
    gap = one - two
    return gap, gap - joined(one - low1, high2 - two), gap + joined(high1 - one, two - low2)


def _of_two_shares(first: Array, second: Array, pairs: Pairs) -> Bounds:
    """Student's interval after two more pairs, spread evenly over the four ways that a pair can end."""

    def padded(outcomes: Array, successes: float = 1) -> Any:
        return (outcomes.sum(axis=-1) + successes) / (outcomes.shape[-1] + 2)

    a, b = first[..., pairs[0]], second[..., pairs[1]]
    one, two = padded(first), padded(second)
    size1, size2, shared = (sample.shape[-1] + 2 for sample in (first, second, a))
    error1, error2 = np.sqrt(one * (1 - one) / size1), np.sqrt(two * (1 - two) / size2)
    spreads = np.sqrt(padded(a) * padded(~a) * padded(b) * padded(~b))
    correlation = (padded(a & b, 0.5) - padded(a) * padded(b)) / spreads * shared / np.sqrt(size1 * size2)
    reach = _student(min(size1, size2)) * np.sqrt(error1**2 + error2**2 - 2 * correlation * error1 * error2)
    gap = first.mean(axis=-1) - second.mean(axis=-1)
    reach += 0.5 / min(size1, size2)  # half the grain of a share
    return gap, np.clip(one - two - reach, -1, gap), np.clip(one - two + reach, gap, 1)


def _are_outcomes(values: Array) -> Any:
    """Whether each entry's runs are all 0 or 1, as true and false are."""
    return ((values == 0) | (values == 1)).all(axis=-1)


def _are_shares(values: Array) -> Any:
    """Numbers that are all 0, as the gains at an equilibrium are, need not be a share. Truths always are."""
    return _are_outcomes(values) & (values.dtype == bool or np.ptp(values, axis=-1) > 0)


def _among_runs(values: Array) -> Bounds:
    """A mean's interval. Enough runs span their mean, and so keep it within whatever range they have."""
    found = _of_mean(values)
    if values.shape[-1] < FEWEST_SPANNING:
        return found
    return _within(found, values.min(axis=-1), values.max(axis=-1))


def _limits(reduce: Reduction, values: Array) -> tuple[Array, Array]:
    """The least and the most that a statistic can be: 0 for a spread, and 0 and 1 for a share.

    It has such a limit if it gives it when all runs are alike, and no resample passes it. An average or a
    quantile just repeats those runs' value, which is a limit only for outcomes.
    """
    ends = np.stack([values.min(axis=-1), values.max(axis=-1)], axis=-1)
    with warnings.catch_warnings(action="ignore"):  # some statistics have no value there
        alike = reduce(np.repeat(ends[..., None], values.shape[-1], axis=-1))
    alike = np.where((alike != ends) | _are_outcomes(values)[..., None], alike, np.nan)
    rounding = 1e-6 * np.abs(np.asarray(reduce(values)))[..., None]
    has_floor, has_ceiling = (np.abs(alike) <= rounding).any(axis=-1), (alike == 1).any(axis=-1)
    if np.any(has_floor | has_ceiling):
        resampled = _replicates(reduce, values)
        has_floor, has_ceiling = has_floor & (resampled >= 0).all(-1), has_ceiling & (resampled <= 1).all(-1)
    return np.where(has_floor, 0, -np.inf), np.where(has_ceiling, 1, np.inf)


def _within(found: Bounds, least: Any, most: Any) -> Bounds:
    estimate, low, high = found
    return estimate, np.clip(least, low, estimate), np.clip(most, estimate, high)


def _student(runs: int) -> float:
    return float(scipy.special.stdtrit(runs - 1, 1 - TAIL))


def _of_mean(values: Array) -> Bounds:
    """Student's interval, lengthened towards the longer tail by the Cornish-Fisher term for skewness."""
    runs, t = values.shape[-1], _student(values.shape[-1])
    mean = np.where(np.ptp(values, axis=-1) == 0, values[..., 0], values.mean(axis=-1))  # exact if constant
    deviations = values - mean[..., None]
    sd = np.sqrt((deviations**2).sum(axis=-1) / (runs - 1))
    cubes = ((deviations / np.where(sd > 0, sd, 1)[..., None]) ** 3).sum(axis=-1)
    skewness = cubes * runs / ((runs - 1) * max(1, runs - 2))
    lean, error = skewness * (2 * t**2 + 1) / (6 * np.sqrt(runs)), sd / np.sqrt(runs)
    # Giving up a degree of freedom matters only for a handful of runs, which often miss one of two humps.
    reach = _student(runs - 1) if runs > 3 else t
    return mean, mean - error * (reach - np.minimum(lean, 0)), mean + error * (reach + np.maximum(lean, 0))


def _of_median(values: Array) -> Bounds:
    """The sign test's interval between two of the runs, which holds for any distribution."""
    runs, ordered, median = values.shape[-1], np.sort(values, axis=-1), np.median(values, axis=-1)
    rank = np.searchsorted(scipy.special.bdtr(np.arange(runs), runs, 0.5), TAIL)  # the binomial's quantile
    if rank == 0:  # below six runs even their range covers too little
        return _spanning((median, ordered[..., 0], ordered[..., -1]), of_statistic(values, np.mean))
    return median, ordered[..., rank - 1], ordered[..., -rank]


def _of_any(reduce: Reduction, *samples: Array) -> Bounds:
    """The bootstrap follows a statistic that jumps, and the jackknife one that is biased or skewed."""
    runs, resampled = samples[0].shape[-1], _bootstrap(reduce, *samples)
    if runs < 3:
        return resampled
    whole = np.asarray(resampled[0])[..., None]
    left_out = [reduce(*(np.delete(sample, run, axis=-1) for sample in samples)) for run in range(runs)]
    return _spanning(resampled, _of_mean(whole + (runs - 1) * (whole - np.stack(left_out, axis=-1))))


def _bootstrap(reduce: Reduction, *samples: Array) -> Bounds:
    """Percentiles over resampled runs, stretched as Student's interval stretches the normal one."""
    runs, estimate = samples[0].shape[-1], reduce(*samples)
    stretch = _student(runs) / NORMAL * np.sqrt(runs / (runs - 1))
    below, above = np.quantile(_replicates(reduce, *samples), [TAIL, 1 - TAIL], axis=-1) - estimate
    return estimate, estimate + stretch * np.minimum(below, 0), estimate + stretch * np.maximum(above, 0)


def _spanning(first: Bounds, second: Bounds) -> Bounds:
    return first[0], np.minimum(first[1], second[1]), np.maximum(first[2], second[2])


def _replicates(reduce: Reduction, *samples: Array) -> Array:
    """[..., resample]. Every sample of one size gets the same draws, so that pairs stay together."""
    runs = samples[0].shape[-1]
    draws = np.random.default_rng(0).integers(runs, size=(RESAMPLES, runs))
    batches = min(RESAMPLES, 1 + RESAMPLES * np.broadcast(*samples).size // 2_000_000)
    found = [reduce(*(sample[..., batch] for sample in samples)) for batch in np.array_split(draws, batches)]
    return np.concatenate(found, axis=-1)


def _correlation(x: Array, y: Array) -> Any:
    x, y = x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True)
    scale = np.sqrt((x**2).sum(axis=-1) * (y**2).sum(axis=-1))
    return (x * y).sum(axis=-1) / np.where(scale > 0, scale, 1)
