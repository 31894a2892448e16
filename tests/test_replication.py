import numpy as np
import xarray as xr

from heaters_lib import replication
from heaters_lib.replication import Finding, exceeds, near, verdict


def result_of(curves):
    returns = xr.DataArray(np.array(curves, float)[..., None], dims=("run", "episode", "agent"))
    return xr.Dataset({"returns": returns, "lengths": xr.ones_like(returns.isel(agent=0))})


def test_start_up_is_where_a_tenth_of_the_rise_is_made():
    ramp = np.interp(np.arange(1, 1001), [200, 700], [100, 1100])
    assert replication.start_up(result_of([ramp, ramp]), random_play=100) == 250
    assert np.isnan(replication.start_up(result_of([-ramp, -ramp]), random_play=100))


def test_a_start_up_can_be_shorter_than_the_smoothing():
    assert replication.start_up(result_of([[100] + [1100] * 99] * 2), random_play=100) == 2


def test_spread_is_the_distance_from_the_median_run():
    assert replication.spread(result_of([[0] * 10, [1] * 10, [5] * 10])).values.tolist() == [1, 0, 4]


def test_unplayed_episodes_are_no_part_of_spread_or_start_up():
    ramp = np.interp(np.arange(1, 1001), [200, 700], [100, 1100])
    longer, shorter = np.append(ramp, [1100] * 500), np.append(ramp + 4, [np.nan] * 500)
    assert replication.spread(result_of([longer, shorter])).values.tolist() == [2, 2]
    assert replication.start_up(result_of([longer, shorter - 4]), random_play=100) == 250
    assert np.isnan(replication.start_up(result_of([[-9, -9, *[np.nan] * 99]] * 2), random_play=-20))
    assert np.isnan(replication.level(result_of([[1, 1], [np.nan] * 2]))[1])


def test_a_claim_needs_its_tolerance_or_its_interval():
    assert [near(value, 900, 0.05).holds for value in (854, 855, 945, 946, np.nan)] == [0, 1, 1, 0, 0]
    runs = xr.DataArray(100 + np.arange(20.0), dims="run")
    assert exceeds(runs + 1, runs).holds and not exceeds(runs + 1, runs.copy(data=runs[::-1])).holds
    assert not exceeds(runs + 30, runs, factor=1.5).holds and not exceeds(runs - 108).holds


def test_verdicts():
    yes, no = Finding("", True), Finding("", False)
    assert list(map(verdict, ([yes, yes], [yes, no], [no, no]))) == [
        "holds",
        "depends on the reading",
        "does not hold",
    ]
