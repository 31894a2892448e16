import numpy as np
import pandas as pd
import pytest
import xarray as xr

from heaters_lib import agents, envs, stats, sweep, train

TABLE = xr.DataArray(
    [[1.0, 4, 2, 9, 5], [20, 10, 40, 30, 70]], {"rate": [0.1, 0.5], "run": range(5)}, ("rate", "run")
)


def defectors(budget):
    """Each earns 1 a step, so 10 in a whole episode."""
    return train(envs.prisoners_dilemma(), agents.Fixed([0, 1]), steps=10, budget=budget, runs=2)


def test_a_plateau_is_each_runs_own_last_episodes():
    returns = np.array([np.arange(20.0), [*range(10), *[np.nan] * 10]])[..., None]
    result = xr.Dataset(
        {
            "returns": (("run", "episode", "agent"), returns),
            "lengths": (("run", "episode"), ~np.isnan(returns[..., 0])),
        }
    )
    assert stats.plateau(result).values.ravel().tolist() == [18.5, 9]
    assert stats.plateau(result, last=4).values.ravel().tolist() == [17.5, 7.5]


@pytest.mark.parametrize("budget", [20, 23, 30, 39])
def test_a_cut_episode_is_no_part_of_a_plateau_even_if_unmarked(budget):
    result = defectors(budget)
    for stored in (result, result.drop_vars("complete", errors="ignore")):
        assert (stats.plateau(stored) == 10).all() and (stats.plateau(stored, last=2) == 10).all()


def test_a_run_with_no_complete_episode_has_no_plateau():
    level = stats.plateau(defectors(7))
    assert level.isnull().all()
    with pytest.raises(ValueError, match="complete episode"):
        stats.interval(level.sum("agent"))
    swept = sweep(envs.chicken(), agents.QLearning, {"alpha": [0.5]}, budget=7, steps=10, runs=2)
    assert swept.plateau.isnull().all() and swept.exact.notnull().all()


def test_a_cut_episode_has_no_interval():
    np.testing.assert_equal(stats.interval(defectors(25).returns.sum("agent")).low.values, [20, 20, np.nan])


@pytest.mark.parametrize(
    "held",
    [TABLE, TABLE.T, TABLE.values.T, TABLE.to_pandas(), TABLE.T.to_pandas(), TABLE.to_series()],
    ids=["xarray", "transposed", "plain", "columns", "index", "long"],
)
def test_runs_are_found_in_whatever_holds_them(held):
    assert np.allclose(stats.interval(held).estimate, [4.2, 34])
    assert np.allclose(stats.difference(held, [1, 1, 1]).estimate, [3.2, 33])
    assert np.allclose(stats.difference(TABLE, held).estimate, 0)
    assert np.allclose(stats.probability_of_improvement([3, 3], held).estimate, [0.4, 0])
    assert np.allclose(stats.share(held > 4).estimate, [0.4, 1])


def test_a_dataset_has_an_interval_for_each_variable_with_runs():
    both = xr.Dataset({"once": TABLE, "twice": 2 * TABLE, "finished": TABLE.rate > 0})
    found = stats.difference(both, TABLE)
    assert list(found.low) == ["once", "twice"] and found.high.twice.equals(stats.interval(TABLE).high)
    assert found.to_dataset().estimate.sel(variable="once").values.tolist() == [0, 0]


@pytest.mark.parametrize(
    "values",
    [
        TABLE.mean("run"),
        TABLE.mean("run").to_pandas(),
        xr.Dataset({"mean": TABLE.mean("run")}),
        pd.DataFrame({"run": [0, 1], "value": [1, 1]}),
    ],
)
def test_labels_without_runs_are_refused(values):
    for function in (stats.interval, stats.share, lambda sample: stats.difference([1, 2], sample)):
        with pytest.raises(ValueError, match="'run'"):
            function(values)


def test_a_plain_sample_must_fit_the_labelled_one():
    with pytest.raises(ValueError, match="does not match"):
        stats.difference(TABLE, TABLE.values)


@pytest.mark.parametrize("statistic", [np.mean, np.median, np.max])
def test_runs_pair_by_label(statistic):
    runs = TABLE.sel(rate=0.5)
    assert stats.difference(runs + 1, runs[::-1], statistic) == pytest.approx((1, 1, 1))
    apart = stats.difference(runs + 1, runs.assign_coords(run=runs.run + 5), statistic)
    assert apart == stats.difference(runs.values + 1, runs.values, statistic) and apart.low < 0


def test_partly_shared_runs_all_count_and_narrow_the_interval():
    runs = xr.DataArray(np.random.default_rng(0).normal(size=20), {"run": range(20)})
    paired, apart = stats.difference(runs, runs[2:]), stats.difference(runs.values, runs.values[2:])
    assert paired.estimate == apart.estimate and paired.high - paired.low < (apart.high - apart.low) / 2


@pytest.mark.parametrize("runs", [2, 3, 7])
@pytest.mark.parametrize("statistic", [np.mean, np.median, np.max])
def test_few_runs_give_a_finite_interval_and_equal_ones_no_width(statistic, runs):
    varied = xr.DataArray(np.arange(runs) ** 2, dims="run")
    for found in (stats.interval(varied, statistic), stats.difference(varied, -varied, statistic)):
        assert (
            np.isfinite(found).all() and found.low <= found.estimate <= found.high and found.low < found.high
        )
    assert stats.interval([0.1] * runs, statistic) == (0.1, 0.1, 0.1)


def test_labelled_and_plain_input_agree_and_repeat():
    values = np.arange(9.0) ** 2
    assert stats.interval(values, np.median) == stats.interval(xr.DataArray(values, dims="run"), np.median)
    assert stats.interval(values, np.median).estimate == 16


def test_comparisons_by_hand():
    assert stats.probability_of_improvement([1, 2, 3], [2, 2]).estimate == 0.5
    assert stats.probability_of_improvement([1, 3, 4], [0, 2]).estimate == pytest.approx(5 / 6)
    assert (
        f"{stats.difference([1, 1, 1], [3, 3]):.1f}"
        == "\N{MINUS SIGN}2.0 [\N{MINUS SIGN}2.0, \N{MINUS SIGN}2.0]"
    )
    assert f"{stats.Interval(1, -0.2, 2):+.0f}" == "+1 [+0, +2]"
    assert f"{stats.share([True] * 20):.0%}" == "100% [84%, 100%]"


@pytest.mark.parametrize(("values", "message"), [([1.0], "two runs"), ([1, np.nan], "NaN"), (3, "each run")])
def test_no_interval_from_too_little(values, message):
    with pytest.raises(ValueError, match=message):
        stats.interval(values)


def test_words_claim_a_direction_only_if_the_interval_excludes_zero():
    gaps = [stats.Interval(2, 1, 3), stats.Interval(-2, -3, -1), stats.Interval(1, 0, 3)]
    assert [gap.in_words() for gap in gaps] == ["more than", "less than", "not measurably different from"]
    with pytest.raises(TypeError, match="several intervals"):
        stats.interval(xr.DataArray(np.eye(5), dims=("run", "agent"))).in_words()
    assert stats.Interval(*np.transpose(gaps)).sign.tolist() == [1, -1, 0]


def test_a_notebook_shows_several_intervals_as_a_table():
    runs = xr.DataArray([[1.0, 10], [2, 20], [3, 30]], dims=("run", "agent"))
    assert all(f"<th>{name}</th>" in stats.interval(runs)._repr_html_() for name in ("agent", "low", "high"))
    assert stats.interval(runs.sum("agent"))._repr_html_() is None
    assert stats.interval(runs.sum("agent").to_dataset(name="x"))._repr_html_() is None
