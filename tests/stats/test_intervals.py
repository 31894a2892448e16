"""Coverage, by seeded simulation. With `-s` this prints the figures of docs/training.md."""

import numpy as np
import pytest
import scipy.stats
import xarray as xr
from scipy.special import ndtr

from heaters_lib import stats

LEVELS = (np.arange(20_000) + 0.5) / 20_000
RUNS = [4, 5, 6, 8, 10, 20]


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


def successes(runs):
    """(count, run): every number of successes that so many runs can have."""
    return xr.DataArray(np.tri(runs + 1, runs, -1, dtype=bool), {"run": range(runs)}, ("count", "run"))


@pytest.mark.parametrize("runs", [2, 5, 20])
def test_the_mean_of_outcomes_is_a_share_in_each_entry_that_holds_them(runs):
    outcomes = successes(runs)[1:-1]
    assert stats.interval([False] * runs) == stats.share([False] * runs)
    assert stats.interval(np.zeros(runs)) == stats.difference(np.ones(runs), np.ones(runs)) == (0, 0, 0)
    mixed = xr.concat([outcomes, outcomes + 5], "kind")
    found, shifted = stats.interval(mixed), stats.interval(outcomes + 5)
    for part, share, other in zip(found, stats.share(outcomes), shifted, strict=True):
        assert part[0].equals(share) and part[1].equals(other)


def above_half(values, axis):
    return (values > 0.5).mean(axis=axis)


def upper_quartile(values, axis):
    return np.quantile(values, 0.75, axis=axis)


@pytest.mark.parametrize("runs", [2, 4, 9])
@pytest.mark.parametrize("statistic", [np.mean, np.median, above_half, upper_quartile])
def test_outcomes_keep_their_intervals_in_range(statistic, runs):
    a, b = successes(runs), successes(runs)[:, ::-1].assign_coords(run=range(runs)).rename(count="other")
    alone = stats.interval(a, statistic)
    assert alone.low.min() >= 0 and alone.high.max() <= 1
    for shift in (0, 1, runs):  # all, some and none of the runs are pairs
        found = stats.difference(a, b.assign_coords(run=b.run + shift), statistic)
        assert found.low.min() >= -1 and found.high.max() <= 1


@pytest.mark.parametrize("runs", [4, 10, 20])
@pytest.mark.parametrize("paired", [True, False])
def test_differences_of_shares(paired, runs):
    covered = []
    for correlation in (-0.9, 0, 0.9) if paired else (0,):
        a, b = draw(LEVELS, runs, 4000, correlation)
        b = b if paired else b.assign_coords(run=b.run + runs)
        for one, two in [(0.5, 0.5), (0.95, 0.9), (0.95, 0.5), (0.7, 0.3), (0.9, 0.1), (0.2, 0.01)]:
            covered.append(coverage(stats.difference(a < one, b < two), one - two))
    assert holds(f"{'paired' if paired else 'independent'} difference of shares", runs, covered)


@pytest.mark.parametrize("runs", [3, 4, 20])
@pytest.mark.parametrize(
    "spread", [np.std, np.var, np.ptp, scipy.stats.iqr, lambda x, axis: x.std(axis, ddof=1) / x.mean(axis)]
)
def test_a_spread_is_never_negative(spread, runs):
    skewed = 0.1 + np.random.default_rng(0).exponential(size=(runs, 30)) ** 4
    found = stats.interval(skewed, spread)
    assert found.low.min() == 0 and (found.high >= found.estimate).all()


def test_a_share_of_ones_own_stays_between_0_and_1():
    found = stats.interval(np.random.default_rng(0).normal(0.5, size=(5, 30)), above_half)
    assert (found.low.min(), found.high.max()) == (0, 1)


def test_a_statistic_that_may_be_negative_is_not_cut_off_at_0():
    def lean(values, axis):
        return values.mean(axis) - np.median(values, axis)

    for statistic in (lean, upper_quartile):
        found = stats.interval([0, 0.5, 2, 9], statistic)
        assert found.low < 0 < found.estimate


@pytest.mark.parametrize("runs", [8, 20])
def test_enough_runs_keep_a_mean_within_their_range(runs):
    chances = np.append(np.linspace(0.98, 0.99, runs - 1), 0.1)
    assert stats.interval(chances).high == 0.99
    assert stats.interval(500 * (1 - chances)).low == pytest.approx(5)
