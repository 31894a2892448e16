"""Coverage, by seeded simulation. With `-s` this prints the figures of docs/training.md."""

import numpy as np
import pytest
import scipy.stats
import xarray as xr
from scipy.special import ndtr

from heaters_lib import stats

LEVELS = (np.arange(20_000) + 0.5) / 20_000
RUNS = [4, 5, 6, 10, 20]


def humps(upper, apart):
    grid = np.linspace(-6, 6 + apart, 5000)
    return np.interp(LEVELS, (1 - upper) * ndtr(grid) + upper * ndtr(grid - apart), grid)


# Each population is a table of its quantiles, so that its true statistics are those of the table.
POPULATIONS = [scipy.stats.norm.ppf(LEVELS), LEVELS, scipy.stats.gamma.ppf(LEVELS, 4), humps(0.5, 4)]


def draw(population, runs, trials, correlation=0.0):
    """Two samples (trial, run) whose runs of the same number are correlated."""
    first, other = np.random.default_rng(0).normal(size=(2, trials, runs))
    normals = first, correlation * first + np.sqrt(1 - correlation**2) * other
    picks = (np.minimum(ndtr(z) * len(population), len(population) - 1).astype(int) for z in normals)
    return [xr.DataArray(population[pick], {"run": range(runs)}, ("trial", "run")) for pick in picks]


def coverage(found, truth):
    return float(((found.low <= truth) & (truth <= found.high)).mean())


def holds(name, runs, covered, least=0.93):
    print(f"\n{name}, {runs} runs: {min(covered):.1%} to {max(covered):.1%}", end=" ")
    return min(covered) >= least


@pytest.mark.parametrize("runs", RUNS)
@pytest.mark.parametrize("statistic", [np.mean, np.median])
def test_means_and_medians(statistic, runs):
    covered = [
        coverage(stats.interval(draw(p, runs, 10_000)[0], statistic), statistic(p)) for p in POPULATIONS
    ]
    assert holds(statistic.__name__, runs, covered)


@pytest.mark.parametrize("runs", RUNS)
@pytest.mark.parametrize("statistic", [np.mean, np.median])
def test_independent_differences_of_equal_and_unequal_samples(statistic, runs):
    covered = []
    for p in POPULATIONS:
        a, b = (sample.values.T for sample in draw(p, 20, 10_000))
        covered.append(coverage(stats.difference(a[:runs], b[:runs], statistic), 0))
        covered.append(coverage(stats.difference(3 * a[:runs], b, statistic), 2 * statistic(p)))
    assert holds(f"independent difference of {statistic.__name__}s", runs, covered)


@pytest.mark.parametrize("runs", [4, 10, 20])
@pytest.mark.parametrize(("statistic", "trials"), [(np.mean, 10_000), (np.median, 300)])
def test_paired_differences(statistic, trials, runs):
    pairs = [draw(p, runs, trials, correlation) for p in POPULATIONS for correlation in (0, 0.9)]
    covered = [coverage(stats.difference(a, b, statistic), 0) for a, b in pairs]
    assert holds(f"paired difference of {statistic.__name__}s", runs, covered)


@pytest.mark.parametrize("correlation", [-0.9, 0, 0.9])
def test_samples_that_share_some_of_their_runs(correlation):
    a, b = draw(POPULATIONS[2], 12, 1000, correlation)
    assert holds("overlapping difference", 10, [coverage(stats.difference(a[:, :10], b[:, 2:]), 0)])


@pytest.mark.parametrize("runs", [4, 10, 20])
def test_probabilities_of_improvement(runs):
    covered = []
    for p in POPULATIONS:
        for shift, scale, correlation in [(0, 1, 0), (1, 1, 0.9), (0.05, 1, 0.999), (2, 1, 0), (8, 4, 0)]:
            a, b, everyone = (x - p.mean() for x in (*draw(p, runs, 2000, correlation), p))
            lift = shift * p.std()
            truth = np.searchsorted(everyone, scale * everyone + lift).mean() / len(p)
            covered.append(coverage(stats.probability_of_improvement(scale * a + lift, b), truth))
    assert holds("probability of improvement", runs, covered)


@pytest.mark.parametrize("runs", [1, 4, 10, 20, 50])
def test_shares_exactly(runs):
    found, shares = stats.share(np.tri(runs + 1, runs, -1).T), np.linspace(0, 1, 1001)[:, None]
    inside = (found.low <= shares) & (shares <= found.high)
    covered = (scipy.stats.binom.pmf(np.arange(runs + 1), runs, shares) * inside).sum(axis=1)
    assert holds("share", runs, covered, least=0.95)


@pytest.mark.parametrize("runs", [4, 10, 20])
def test_statistics_of_ones_own(runs):
    def interquartile_mean(values, axis=0):
        return scipy.stats.trim_mean(values, 0.25, axis=axis)

    for statistic, least in ((interquartile_mean, 0.93), (np.std, 0.9)):
        covered = [
            coverage(stats.interval(draw(p, runs, 600)[0], statistic), statistic(p)) for p in POPULATIONS
        ]
        assert holds(statistic.__name__, runs, covered, least)


@pytest.mark.parametrize(("upper", "runs"), [(0.5, 4), (0.2, 6), (0.2, 10), (0.2, 20)])
def test_distant_humps_are_missed_only_when_no_run_shows_one(upper, runs):
    population = humps(upper, 10)
    covered = coverage(stats.interval(draw(population, runs, 10_000)[0]), population.mean())
    assert holds(f"humps of {upper}", runs, [covered], least=0.98 - upper**runs - (1 - upper) ** runs)


@pytest.mark.parametrize("statistic", [np.mean, np.median])
def test_twenty_runs_give_intervals_little_wider_than_the_true_error_needs(statistic):
    a, b = draw(POPULATIONS[0], 20, 500)
    for found in (
        stats.interval(a, statistic),
        stats.difference(a, b, statistic),
        stats.difference(a, b.values.T, statistic),
    ):
        assert (found.high - found.low).mean() < 1.25 * 2 * 1.96 * found.estimate.std()
