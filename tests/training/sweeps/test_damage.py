"""Damage to a store is noticed: `read_sweep` refuses it, and `sweep` mends it."""

import shutil
from pathlib import Path

import pytest
import xarray as xr

from heaters_lib import StoreError, agents, envs, read_sweep, sweep


def run(store, **changes):
    call = {"game": envs.heaters(), "learners": agents.QLearning, "grid": {"alpha": [0.2, 0.7]}}
    return sweep(**call | changes, episodes=30, steps=20, runs=3, store=store)


def flipped(content, at, bits=1):
    return content[:at] + bytes([content[at] ^ bits]) + content[at + 1 :]


def zeroed(content, start, length):
    return content[:start] + bytes(length) + content[start + length :]


DAMAGE = {
    "emptied": lambda own, other: b"",
    "cut short": lambda own, other: own[:-1],
    "zeroed at the end": lambda own, other: zeroed(own, len(own) - 200, 200),
    # HDF5 loops for ever over a heap whose first entry has no size.
    "zeroed in the heap": lambda own, other: zeroed(own, own.index(b"GCOL") + 16, 512),
    "a flip in the record": lambda own, other: flipped(own, own.index(b'"alpha": 0.') + 11),
    "another cell's copy": lambda own, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cell_is_refused_and_then_computed_again(tmp_path, damage):
    first = run(tmp_path)
    path, other = tmp_path.glob("cell-*.nc")
    spoilt = DAMAGE[damage](path.read_bytes(), other.read_bytes())
    path.write_bytes(spoilt)
    with pytest.raises(StoreError, match=f"{path.name} is damaged"):
        read_sweep(tmp_path)
    with pytest.warns(UserWarning, match=f"{path.name} is damaged"):
        xr.testing.assert_identical(run(tmp_path), first)
    xr.testing.assert_identical(read_sweep(tmp_path), first)
    assert [aside.read_bytes() for aside in tmp_path.glob(".*.damaged")] == [spoilt]


def test_no_flipped_bit_of_a_cell_is_believed(tmp_path):
    run(tmp_path)
    path = min(tmp_path.glob("cell-*.nc"))
    whole = path.read_bytes()
    for at in range(0, len(whole), 7):
        path.write_bytes(flipped(whole, at, 1 << at % 8))
        with pytest.raises(StoreError, match="is damaged"):
            read_sweep(tmp_path)


def test_no_flipped_bit_of_the_manifest_is_believed(tmp_path):
    run(tmp_path)
    path = tmp_path / "sweep.json"
    whole = path.read_bytes()
    older = whole.replace(b'"format": 2', b'"format": 1')
    for spoilt in [older, *(flipped(whole, at) for at in range(len(whole)))]:
        path.write_bytes(spoilt)
        with pytest.raises(StoreError, match=r"sweep\.json"):
            read_sweep(tmp_path)


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(bytes(100))])
def test_the_manifest_is_written_anew_but_only_for_the_same_sweep(tmp_path, spoil):
    first = run(tmp_path)
    spoil(tmp_path / "sweep.json")
    with pytest.raises(StoreError, match="seed = 0"):
        run(tmp_path, seed=1)
    run(tmp_path)
    xr.testing.assert_identical(read_sweep(tmp_path), first)


@pytest.mark.parametrize("change", [{"seed": 1}, {"game": envs.heaters(decay=0.9)}, {"grid": {"alpha": [1]}}])
def test_a_whole_cell_of_another_sweep_is_refused(tmp_path, change):
    run(tmp_path / "mine"), run(tmp_path / "other", **change)
    shutil.copy(next(tmp_path.glob("other/cell-*.nc")), tmp_path / "mine")
    with pytest.raises(StoreError, match="comes from another store"):
        read_sweep(tmp_path / "mine")
    with pytest.raises(StoreError, match="new folder"):
        run(tmp_path / "mine")


@pytest.fixture
def old_store(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "store")


# Format 1 has no checksum, so nothing can keep a zeroed heap from HDF5.
@pytest.mark.parametrize("damage", [name for name in DAMAGE if name != "zeroed in the heap"])
def test_damage_to_a_cell_of_format_1_is_refused(old_store, damage):
    other, path = sorted(old_store.glob("cell-*.nc"))
    path.write_bytes(DAMAGE[damage](path.read_bytes(), other.read_bytes()))
    with pytest.raises(StoreError, match=f"{path.name} is damaged"):
        read_sweep(old_store)


@pytest.mark.parametrize(("old", "new"), [("0.25", "0.35"), ('"runs": 3', '"runs": 7')])
def test_damage_to_a_manifest_of_format_1_is_refused(old_store, old, new):
    path = old_store / "sweep.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(StoreError, match="One of the two is damaged"):
        read_sweep(old_store)
