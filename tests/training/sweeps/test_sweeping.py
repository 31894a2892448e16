import gc
import tracemalloc

import numpy as np
import pytest
import xarray as xr

from heaters_lib import (
    StoreError,
    agents,
    envs,
    exact,
    interrupted,
    read_sweep,
    schedules,
    stats,
    sweep,
    train,
)

SIZE = {"episodes": 30, "steps": 20, "runs": 3}


def test_each_cell_is_what_train_gives():
    grid = {"alpha": [0.9, 0.1], "decay": [0.95, 0.9, 0.96]}
    swept = sweep(envs.heaters, agents.QLearning, grid, seed=4, **SIZE)
    assert swept.plateau.dims == ("alpha", "decay", "run", "agent")
    assert swept.decay.values.tolist() == grid["decay"]
    for alpha in grid["alpha"]:
        for decay in grid["decay"]:
            game = envs.heaters(decay=decay)
            result = train(game, agents.QLearning(alpha=alpha), seed=4, **SIZE)
            cell = swept.sel(alpha=alpha, decay=decay)
            np.testing.assert_array_equal(cell.plateau, stats.plateau(result))
            np.testing.assert_array_equal(cell.exact, exact.evaluate(game, result.policy, steps=20))


def test_the_number_of_threads_changes_nothing():
    one, three = (
        sweep(envs.heaters(), agents.QLearning, {"alpha": [0.5]}, workers=n, **SIZE) for n in (1, 3)
    )
    xr.testing.assert_identical(one, three)


def test_an_axis_goes_only_to_the_seats_that_name_it():
    def rates(game, result):
        return {f"seat{seat}": "alpha=0.25" in result.attrs[f"learner{seat}"] for seat in (0, 1)}

    swept = sweep(
        envs.heaters(), [agents.QLearning(), agents.QLearning], {"alpha": [0.25]}, summary=rates, **SIZE
    )
    assert (swept.seat0.item(), swept.seat1.item()) == (False, True)


def test_values_that_are_not_numbers_are_labelled():
    grid = {
        "targets": [(11, 14), (12, 13)],
        "epsilon": {"slow": schedules.Hyperbolic(scale=200), "fast": schedules.Hyperbolic(scale=2)},
        "kind": [agents.QLearning],
        "alpha": np.array([0.5]),
    }
    swept = sweep(envs.heaters, lambda kind, epsilon, alpha: kind(epsilon=epsilon, alpha=alpha), grid, **SIZE)
    learner = agents.QLearning(alpha=0.5, epsilon=schedules.Hyperbolic(scale=2))
    result = train(envs.heaters(targets=(12, 13)), learner, **SIZE)
    cell = swept.sel(targets="(12, 13)", epsilon="fast", kind="QLearning", alpha=0.5)
    np.testing.assert_array_equal(cell.plateau, stats.plateau(result))


def test_cells_of_different_shapes_are_padded():
    def summary(game, result):
        return {"policy": result.policy} | ({"extra": 1} if game.n_states == 20 else {})

    swept = sweep(envs.heaters, agents.QLearning(), {"levels": [16, 20]}, summary=summary, **SIZE)
    assert swept.policy.notnull().all(["run", "agent", "action"]).sum("state").values.tolist() == [16, 20]
    np.testing.assert_array_equal(swept.extra, [np.nan, 1])


def test_a_whole_result_can_be_kept():
    options = SIZE | {"trace": 3, "every": 200}
    swept = sweep(envs.heaters(), agents.QLearning, {"alpha": [0.9]}, summary=lambda _, all: all, **options)
    result = train(envs.heaters(), agents.QLearning(alpha=0.9), **options)
    assert set(swept) == set(result)
    for name in result:
        np.testing.assert_array_equal(swept[name][0], result[name])


def test_play_that_depends_on_history_has_no_exact_score():
    class Alternator(agents.Learner):
        history_dependent = True
        sees = ("clock",)

        def act(self, now):
            return now.step % 2

    swept = sweep(envs.heaters, Alternator(), {"decay": [0.95]}, **SIZE)
    assert swept.exact.isnull().all() and swept.plateau.notnull().all()


def test_a_cells_full_result_is_not_kept_even_if_the_summary_is_a_slice_of_it():
    held = []

    def last_episode(game, result):
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
        return result.returns.isel(episode=-1)

    grid = {"alpha": np.linspace(0.1, 0.9, 6)}
    train(envs.heaters(), agents.QLearning(), **SIZE)
    tracemalloc.start()
    try:
        sweep(envs.heaters(), agents.QLearning, grid, summary=last_episode, episodes=50_000, steps=1, runs=4)
    finally:
        tracemalloc.stop()
    assert held[-1] - held[1] < 50_000 * 4 * 2 * 8 / 4


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "needs an axis"),
        ({"alpha": []}, "alpha is empty"),
        ({"alpha": 0.1}, "should be a list"),
        ({"reward": "hard"}, "should be a list"),
        ({"alpha": {0.1, 0.2}}, "should be a list"),
        ({"alpha": [1, 1.0]}, "holds 1.0 twice"),
        ({"alpha": [1, None, 1.0]}, "holds '1.0' twice"),
        ({"alpha": [np.nan]}, "holds nan"),
        ({"learning rate": [0.1]}, "named like a Python argument"),
        ({"alhpa": [0.1]}, "Did you mean 'alpha'"),
        ({name: range(1000) for name in ("alpha", "gamma", "decay", "power")}, "1,000,000,000,000 cells"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sweep(envs.heaters, agents.QLearning, grid, **SIZE)


def test_a_bad_last_cell_is_refused_before_anything_trains_or_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"alpha should be[\s\S]*cell alpha=1\.5"):
        sweep(envs.heaters(), agents.QLearning, {"alpha": [0.5, 1.5]}, store=tmp_path / "store", **SIZE)
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    ("summary", "message"),
    [
        (lambda game, result: None, "should return a dict"),
        (lambda game, result: {"x": np.zeros(3)}, "named dimensions"),
        (lambda game, result: {"x": xr.DataArray("text")}, "should hold numbers"),
        (lambda game, result: {"a/b": 1}, "without a slash"),
        (lambda game, result: {"alpha": 1}, "cannot use the name 'alpha'"),
        (lambda game, result: {"x": 1 / 0}, r"cell alpha=0\.5"),
    ],
)
def test_a_bad_summary_is_refused(summary, message):
    with pytest.raises((ValueError, TypeError, ZeroDivisionError), match=message):
        sweep(envs.heaters(), agents.QLearning, {"alpha": [0.5]}, summary=summary, **SIZE)


def test_a_kept_curve_has_no_zeros_for_episodes_that_were_not_played():
    def curve(_, result):
        return result.returns.sum("agent")

    swept = sweep(envs.grid_game(1), agents.QLearning, {"gamma": [0.9]}, summary=curve, budget=2000, runs=3)
    assert swept.returns.isnull().any() and not (swept.returns == 0).any()


@pytest.mark.parametrize("stored", [False, True])
def test_an_error_leaves_the_finished_cells_and_the_others_have_no_interval(stored, tmp_path):
    def summary(game, result, alpha):
        return {"level": stats.plateau(result), "share": 1 / (0.2 - alpha)}

    with pytest.raises(ZeroDivisionError, match="interrupted") as caught:
        grid, store = {"alpha": [0.1, 0.2]}, tmp_path if stored else None
        sweep(envs.chicken(), agents.QLearning, grid, summary=summary, episodes=5, runs=3, store=store)
    assert caught.value.result is interrupted() and interrupted().finished.values.tolist() == [True, False]
    for swept in [interrupted(), *([read_sweep(tmp_path)] if stored else [])]:
        assert stats.interval(swept.level.sum("agent")).estimate.isnull().values.tolist() == [False, True]


def test_a_missing_value_outlives_a_sum_and_spoils_no_other_variable():
    learners = {"kind": {"plain": agents.QLearning(), "historic": agents.RegretMatching()}}
    swept = sweep(envs.chicken(), lambda kind: kind, learners, episodes=5, runs=3)
    summed = swept.sum("agent")
    for values in (summed.exact, (swept.exact - swept.plateau).sum("agent"), summed.plateau - summed.exact):
        assert stats.interval(values).low.isnull().values.tolist() == [False, True]
    assert stats.interval(summed.plateau).low.notnull().all()
    with pytest.raises(ValueError, match="missing"):
        stats.difference(summed.exact.sel(kind="plain"), summed.exact.sel(kind="historic"))


def test_an_axis_may_serve_the_summary_alone_and_its_values_count_for_a_store(tmp_path):
    def swept(prize):
        summary = lambda game, result, prize: {"given": prize}  # noqa: E731
        grid = {"prize": {"only": prize}}
        return sweep(
            envs.chicken(), agents.Fixed(), grid, summary=summary, episodes=1, runs=1, store=tmp_path
        )

    assert swept(3).given.item() == 3
    with pytest.raises(StoreError, match="summary axes"):
        swept(4)
