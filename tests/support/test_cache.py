import os

import platformdirs
import pytest

from heaters_lib.support import cache

KEYS = [f"{number:064x}" for number in range(5)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HEATERS_CACHE", str(tmp_path / "kept"))
    return tmp_path / "kept"


def test_it_lies_in_the_users_cache_folder_unless_moved_or_turned_off(tmp_path, monkeypatch):
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    monkeypatch.delenv("HEATERS_CACHE")
    assert (
        cache.folder().is_relative_to(platformdirs.user_cache_dir()) and "heaters-lib" in cache.folder().parts
    )
    monkeypatch.setenv("HEATERS_CACHE", "~/code")
    assert cache.folder() == tmp_path / "code"
    monkeypatch.setenv("HEATERS_CACHE", "Off")
    assert cache.folder() is None
    monkeypatch.setenv("HEATERS_CACHE", "0")
    monkeypatch.chdir(tmp_path)
    cache.write(KEYS[0], b"code")
    assert cache.read(KEYS[0]) is None and not any(tmp_path.iterdir())


@pytest.mark.parametrize("spoil", [lambda good: b"", lambda good: good[:-1], lambda good: good[:-1] + b"?"])
def test_a_damaged_entry_is_not_read_and_is_replaced(folder, spoil):
    cache.write(KEYS[0], b"code")
    (entry,) = folder.iterdir()
    entry.write_bytes(spoil(entry.read_bytes()))
    assert cache.read(KEYS[0]) is None
    cache.write(KEYS[0], b"code")
    assert cache.read(KEYS[0]) == b"code"


def test_an_entry_is_not_read_under_another_key(folder):
    cache.write(KEYS[0], b"code")
    (entry,) = folder.iterdir()
    entry.rename(entry.with_stem(KEYS[1]))
    assert cache.read(KEYS[1]) is None


def test_a_folder_that_cannot_be_written_is_no_error(folder, monkeypatch):
    cache.write(KEYS[0], b"code")

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "utime", refuse)  # permissions would not stop a test that runs as root
    monkeypatch.setattr(cache, "write_together", refuse)
    cache.write(KEYS[1], b"more")
    assert (cache.read(KEYS[0]), cache.read(KEYS[1])) == (b"code", None)


def test_the_entries_unused_the_longest_go_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT", 3500)
    for age, key in enumerate(KEYS[:3]):
        cache.write(key, bytes(1000))
        os.utime(next(folder.glob(f"{key}*")), (age, age))
    (own := folder / "thesis.compiled").write_bytes(bytes(9000))
    os.utime(own, (0, 0))
    cache.read(KEYS[0])
    cache.write(KEYS[3], bytes(1000))
    assert [cache.read(key) is not None for key in KEYS[:4]] == [True, False, True, True] and own.exists()
