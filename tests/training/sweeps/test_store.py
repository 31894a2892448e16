import errno
import functools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from heaters_lib import StoreError, agents, envs, read_sweep, schedules, stats, sweep
from heaters_lib.training.sweeps import cell

SIZE = {"episodes": 30, "steps": 20, "runs": 3}
GRID = {"alpha": [0.1, 0.5, 0.9], "reward": ["hard", "soft"]}
SWEEP = {"game": envs.heaters, "learners": agents.QLearning, "grid": GRID} | SIZE

# The process dies with the fourth cell written but not yet in place.
KILLED = f"""
import os, sys
from heaters_lib import agents, envs, sweep

sweep(envs.heaters, agents.QLearning, {GRID}, **{SIZE})  # compiled code is written to disk too
syncs = iter(range(4, -1, -1))
os.fsync = lambda file: next(syncs) or os._exit(9)
sweep(envs.heaters, agents.QLearning, {GRID}, store=sys.argv[1], **{SIZE})
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def trained(monkeypatch):
    """The learners of each cell that really trains."""
    calls, train = [], cell.train
    monkeypatch.setattr(
        cell, "train", lambda game, lineup, **rest: calls.append(lineup) or train(game, lineup, **rest)
    )
    return calls


def test_a_killed_sweep_resumes_and_loses_only_the_cell_in_flight(tmp_path, trained):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
    partial = read_sweep(tmp_path)
    assert partial.finished.values.ravel().tolist() == [True] * 3 + [False] * 3
    xr.testing.assert_equal(partial.plateau.notnull().any(["run", "agent"]), partial.finished)
    (draft := tmp_path / ".cell.1.draft").write_bytes(b"half")
    resumed = sweep(**SWEEP, store=tmp_path)
    assert len(trained) == 3 and not draft.exists()
    xr.testing.assert_identical(resumed, sweep(**SWEEP))
    xr.testing.assert_identical(resumed, read_sweep(tmp_path))


def test_a_grid_may_grow_and_be_reordered(tmp_path, trained):
    sweep(**SWEEP | {"grid": {"alpha": [1], "reward": ["hard"]}}, store=tmp_path)
    larger = SWEEP | {"grid": {"reward": ["hard"], "alpha": [0.5, 1]}}
    grown = sweep(**larger, store=tmp_path)
    assert [lineup[0].alpha for lineup in trained] == [1, 0.5]
    xr.testing.assert_identical(grown, sweep(**larger))


def adding(amount):
    return lambda value: value + amount


def tagged(tag):
    """A game that takes any value, and ignores it: so only the grid can keep such cells apart."""
    return envs.chicken()


def test_a_grid_may_gain_values_of_any_type(tmp_path, trained):
    gains = [True, 2, 0.5, 1, 2**53, 2**53 + 1, None, "None", "1", "True", "0.5", np.inf, (1, 2), [1, 2]]
    gains += [agents.QLearning, agents.QLearning(alpha=0.1), schedules.Linear(duration=5), adding]
    gains += [adding(1), adding(2), functools.partial(adding, 3), envs.chicken()]
    gains += [np.arange(2000), np.where(np.arange(2000) == 1000, 0, np.arange(2000))]
    for count in range(1, len(gains) + 1):
        swept = sweep(tagged, agents.QLearning(), {"tag": gains[:count][::-1]}, store=tmp_path, **SIZE)
        assert len(trained) == len(set(swept.tag.values)) == count
    xr.testing.assert_identical(read_sweep(tmp_path), swept)


def test_each_value_keeps_its_own_numbers_when_the_labels_turn_to_text(tmp_path, trained):
    call = {"game": envs.heaters(), "learners": agents.QLearning} | SIZE
    for values in ([0], [0.5, 0], [None, 0, 0.5]):
        grown = sweep(**call, grid={"gamma": values}, store=tmp_path)
    assert [lineup[0].gamma for lineup in trained] == [0, 0.5, None]
    assert grown.gamma.values.tolist() == ["None", "0", "0.5"]
    xr.testing.assert_identical(grown, sweep(**call, grid={"gamma": values}))
    xr.testing.assert_identical(grown, read_sweep(tmp_path))


def test_a_value_is_not_known_by_its_address(tmp_path, trained):
    twins = [functools.partial(max, adding(1)) for _ in range(2)]
    first, second = (sweep(tagged, agents.QLearning(), {"tag": [t]}, store=tmp_path, **SIZE) for t in twins)
    assert len(trained) == 1
    xr.testing.assert_identical(first, second)


def test_a_second_writer_is_refused_and_changes_nothing(tmp_path):
    refusals = []

    def intrude():
        before = contents(tmp_path)
        with pytest.raises(StoreError, match="being written by another sweep"):
            sweep(**SWEEP, store=tmp_path)
        return contents(tmp_path) == before, int(read_sweep(tmp_path).finished.sum())

    def summary(game, result):
        with ThreadPoolExecutor(1) as pool:
            refusals.append(pool.submit(intrude).result())
        return stats.plateau(result)

    assert sweep(**SWEEP, summary=summary, store=tmp_path).finished.all()
    assert refusals == [(True, finished) for finished in range(6)]


@pytest.mark.parametrize(("room", "finished"), [(0, 2), (1, 2), (3, 4)])
def test_a_full_disk_loses_no_cell_not_even_the_last_one_computed(
    tmp_path, monkeypatch, trained, room, finished
):
    sweep(**SWEEP | {"grid": GRID | {"alpha": [0.1]}}, store=tmp_path)
    writes = iter(range(room, -1, -1))

    def fsync(file):
        if not next(writes):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full, pytest.raises(OSError, match=f"No space left.*{tmp_path.name}"):
        full.setattr(os, "fsync", fsync)
        sweep(**SWEEP, store=tmp_path)
    assert read_sweep(tmp_path).finished.sum() == finished and not list(tmp_path.glob("*.draft"))
    resumed = sweep(**SWEEP, store=tmp_path)
    assert len(trained) == 6
    xr.testing.assert_identical(read_sweep(tmp_path), resumed)
    xr.testing.assert_identical(sweep(**SWEEP), resumed)


def test_a_write_that_the_system_cuts_short_is_an_ordinary_error(tmp_path):
    resource = pytest.importorskip("resource")
    small = SWEEP | {"grid": GRID | {"alpha": [0.1]}}
    first, limits = sweep(**small, store=tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        again = sweep(**small, store=tmp_path)  # with nothing to add, it needs no room
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
        with pytest.raises(OSError, match="stored cells are unharmed"):
            sweep(**SWEEP, store=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    xr.testing.assert_identical(again, first)
    xr.testing.assert_identical(
        read_sweep(tmp_path).sel(alpha=[0.1]).drop_vars(["exact_known", "plateau_known"]), first
    )


def test_every_kind_of_label_and_number_comes_back_unchanged(tmp_path):
    def summary(game, result):
        by_name = xr.DataArray([1.5, 2.5], coords={"name": ["žár", "b"]})
        return {"flag": True, "count": 2**60 + 1, "named": by_name, "lengths": result.lengths}

    grid = {"note": ["../a/b", "A", "a", "ž\n"], "on": [True, False]}
    swept = sweep(
        lambda note, on: envs.heaters(), agents.QLearning(), grid, summary=summary, store=tmp_path, **SIZE
    )
    stored = read_sweep(tmp_path)
    xr.testing.assert_identical(stored, swept)
    assert dict(stored.dtypes) == dict(swept.dtypes)
    swept.to_netcdf(tmp_path / "whole.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "whole.nc"), swept)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, r"seed = 0 \(not 1\)"),
        ({"runs": 4}, "runs = 3"),
        ({"budget": 100}, "budget"),
        ({"game": functools.partial(envs.heaters, decay=0.96)}, "decay=0.95"),
        ({"game": lambda reward: envs.heaters(reward=reward).replace(start=np.eye(20)[3])}, "game numbers"),
        ({"learners": functools.partial(agents.QLearning, gamma=0.5)}, "gamma=None"),
        ({"learners": agents.WoLFPHC}, "learner0 = QLearning"),
        ({"summary": lambda game, result: stats.plateau(result)}, "summary code"),
        ({"grid": GRID | {"alpha": [0.2]}}, "which this grid lacks"),
        ({"grid": GRID | {"gamma": [0.9]}}, "which this grid lacks"),
    ],
)
def test_a_store_of_other_settings_is_refused_and_left_whole(tmp_path, change, message):
    first = sweep(**SWEEP, store=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(StoreError, match=message):
        sweep(**SWEEP | change, store=tmp_path)
    assert contents(tmp_path) == before
    xr.testing.assert_identical(read_sweep(tmp_path), first)


CELL = """
import functools
import xarray as xr
from heaters_lib import agents, envs, stats

BONUS = 1.0
BASELINE = xr.DataArray(2.0)
OTHER = envs.heaters(decay=0.93)

def shaped(reward):
    return reward + BONUS

class Mine(agents.QLearning):
    def learn(self, step):
        self.q[step.state, step.action] += self.alpha * shaped(step.reward)

class Scale:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, value):
        return value * self.factor

@functools.cache
def offset():
    return 4.0

scale = Scale(3.0)

def late(game, result, last):
    return scale(stats.plateau(result, last)) - BASELINE + offset() + OTHER.expected_rewards.sum()

summary = functools.partial(late, last=5)
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("+= self.alpha", "-= self.alpha", "learner code"),
        ("reward + BONUS", "reward - BONUS", "learner code"),
        ("BONUS = 1.0", "BONUS = 1.5", "learner code"),
        ("- BASELINE", "+ BASELINE", "summary code"),
        ("last=5", "last=6", "summary code"),
        ("DataArray(2.0)", "DataArray(2.5)", "summary code"),
        ("0.93", "0.94", "summary code"),
        ("Scale(3.0)", "Scale(3.5)", "summary code"),
        ("value * self", "value / self", "summary code"),
        ("return 4.0", "return 4.5", "summary code"),
    ],
)
def test_an_edit_to_anything_that_the_code_reaches_is_noticed(tmp_path, monkeypatch, old, new, message):
    def run(source):
        scope = {"__name__": "__main__"}
        exec(source, scope)
        return sweep(
            envs.heaters(), scope["Mine"], {"alpha": [0.5]}, summary=scope["summary"], store=tmp_path, **SIZE
        )

    train = cell.train  # uncompiled, since each definition of the class would compile anew
    monkeypatch.setattr(cell, "train", functools.partial(train, compiled=False))
    first = run(CELL)
    xr.testing.assert_identical(run("# A comment moves every line.\n" + CELL), first)
    with pytest.raises(StoreError, match=message):
        run(CELL.replace(old, new))


def test_a_summary_may_sweep_into_a_store_of_its_own(tmp_path):
    def summary(game, result):
        return sweep(
            game, agents.QLearning, {"gamma": [0.5]}, store=tmp_path / "inner", **SIZE
        ).plateau.mean()

    call = {"game": envs.heaters(), "grid": {"alpha": [0.5]}, "summary": summary, "store": tmp_path / "outer"}
    xr.testing.assert_identical(sweep(**SWEEP | call), sweep(**SWEEP | call))


def test_code_that_calls_sweep_has_the_same_hash_in_the_next_process():
    code = "from heaters_lib.training.sweeps import cell, sweeping; print(cell.fingerprint(sweeping.sweep))"
    first, second = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert first == second


def test_a_store_from_another_engine_is_refused_but_readable(tmp_path, monkeypatch):
    first = sweep(**SWEEP, store=tmp_path)
    monkeypatch.setattr(cell, "_LIBRARY_CODE", "edited")
    with pytest.raises(StoreError, match="other library code"):
        sweep(**SWEEP, store=tmp_path)
    xr.testing.assert_identical(read_sweep(tmp_path), first)


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ("envs/outcomes.py", True),
        ("agents/rows.py", True),
        ("training/sweeps/cell.py", True),
        ("a_new_module.py", True),
        ("plots/style.py", False),
        ("envs/.ipynb_checkpoints/room-checkpoint.py", False),
    ],
)
def test_the_librarys_hash_covers_all_that_can_change_a_number(tmp_path, source, counts):
    root = shutil.copytree(Path(cell.__file__).parents[2], tmp_path / "library")
    before = cell._library_code(root)
    (root / source).parent.mkdir(parents=True, exist_ok=True)
    with (root / source).open("a") as file:
        file.write("EDITED = True\n")
    assert (cell._library_code(root) != before) == counts


@pytest.mark.parametrize("number", [1, 2])
def test_a_store_of_every_format_is_read_whole(number):
    stored = read_sweep(Path(__file__).parent / f"format_{number}")
    assert stored.alpha.values.tolist() == [0.25, 0.5, 1.0]
    assert stored.finished.values.tolist() == [[True], [True], [False]]
    np.testing.assert_array_equal(stored.steps.sel(reward="soft"), [[600] * 3, [600] * 3, [np.nan] * 3])
    np.testing.assert_array_equal(stored.rate.sel(reward="soft"), [0.25, 0.5, np.nan])
    assert (stored.attrs["episodes"], stored.attrs["format"]) == (30, number)


@pytest.mark.parametrize("number", [1, 2])
def test_a_store_of_an_earlier_release_is_not_written_to(tmp_path, number):
    store = shutil.copytree(Path(__file__).parent / f"format_{number}", tmp_path / "store")
    before = contents(store)
    with pytest.raises(StoreError, match=r"other library code.*read_sweep still reads"):
        sweep(**SWEEP, store=store)
    assert {name: content for name, content in contents(store).items() if name != ".lock"} == before


@pytest.mark.parametrize("store", ["", 3])
def test_a_store_is_the_path_of_a_folder(store):
    for call in (functools.partial(sweep, **SWEEP), read_sweep):
        with pytest.raises(ValueError, match="store should be the path of a folder"):
            call(store=store)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("thesis.txt", "mine", "not a sweep's store"),
        ("sweep.json", "{", "damaged"),
        ("sweep.json", json.dumps({"format": 3}), "needs a later"),
    ],
)
def test_a_folder_that_is_no_store_of_ours_is_left_alone(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(StoreError, match=message):
        sweep(**SWEEP, store=tmp_path)
    assert contents(tmp_path) == {name: text.encode()}


def test_a_sweep_that_finished_nothing_does_not_block_its_folder(tmp_path):
    with pytest.raises(AttributeError):
        sweep(**SWEEP, summary=lambda game, result: result.misspelt, store=tmp_path)
    assert not read_sweep(tmp_path).finished.any()
    assert sweep(**SWEEP, store=tmp_path).finished.all()
