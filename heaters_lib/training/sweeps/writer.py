"""The one writer of a store: it checks what is stored, and adds cells so that no failure harms them."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock
import xarray as xr

from heaters_lib.support.files import TEMPORARY_FILES, write_together
from heaters_lib.training.sweeps.cell import Origin, difference
from heaters_lib.training.sweeps.grid import named
from heaters_lib.training.sweeps.store import (
    CELL_FILES,
    MANIFEST,
    Manifest,
    StoredCell,
    StoreError,
    cell_name,
)

_unsaved: dict[Path, StoredCell] = {}  # by store: the cell that could not be written, kept for the next call


@contextmanager
def locked(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Hold a store's lock. The operating system frees it if the process dies."""
    _require_ours(folder, manifest)  # first, so that not even a lock is left in another's folder
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise StoreError(
            f"The store {folder} is being written by another sweep. Wait for it, or use a new folder"
        ) from None
    with lock:
        yield


def resume(folder: Path, manifest: Manifest, origins: Mapping[str, Origin]) -> dict[str, xr.Dataset]:
    """The stored summaries by key, once it is certain that this sweep would compute each the same."""
    cells = {path: StoredCell.read(path) for path in sorted(folder.glob(CELL_FILES))}
    for cell in filter(None, cells.values()):
        if reason := _objection(cell, manifest, origins):
            raise _refusal(folder, reason)
    done = {cell.key: cell.summary for cell in cells.values() if cell}

    if not (folder / MANIFEST).exists():  # the store was deleted, so as to start again
        _unsaved.pop(folder, None)
    for leftover in folder.glob(TEMPORARY_FILES):
        leftover.unlink()
    write_together({folder / MANIFEST: manifest.to_bytes()})
    for path in [path for path, cell in cells.items() if cell is None]:
        aside = path.replace(path.with_name(f".{path.name}.damaged"))
        warnings.warn(f"{path} is damaged. It is now {aside.name}, and the sweep replaces it", stacklevel=1)
    if (held := _unsaved.pop(folder, None)) and not _objection(held, manifest, origins):
        done[held.key] = held.summary
        save(folder, held)
    return done


def save(folder: Path, cell: StoredCell) -> None:
    content = cell.to_bytes()
    try:
        write_together({folder / cell_name(content): content})
    except OSError as error:
        _unsaved[folder] = cell
        error.add_note(
            f"The stored cells are unharmed, and this process still holds the cell {named(cell.place)}. "
            "Make room, and repeat the call"
        )
        raise


def _objection(cell: StoredCell, manifest: Manifest, origins: Mapping[str, Origin]) -> str | None:
    if reason := difference(cell.shared, manifest.origin):
        return f"was made with {reason}"
    if cell.key not in origins:
        return f"holds the cell {named(cell.place)}, which this grid lacks"
    reason = difference(cell.origin, origins[cell.key])
    return reason and f"was made with {reason}, in the cell {named(cell.place)}"


def _require_ours(folder: Path, manifest: Manifest) -> None:
    """Refuse a folder that holds anything but a store to which this release can add."""
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return
    paths = list(folder.glob(CELL_FILES))
    # One whole cell is proof enough, so a damaged manifest can be written anew.
    proven = any(path.name == cell_name(path.read_bytes()) for path in paths)
    if not proven and Manifest.read(folder).format != manifest.format and paths:
        raise _refusal(folder, "was made with other library code, by an earlier release")


def _refusal(folder: Path, reason: str) -> StoreError:
    return StoreError(
        f"The store {folder} {reason}. Give this sweep a new folder; read_sweep still reads that one"
    )
