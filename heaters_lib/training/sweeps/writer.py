"""The one writer of a store: it checks what is stored, and adds cells so that no failure harms them."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock
import xarray as xr

from heaters_lib.support.files import DRAFTS, write_together
from heaters_lib.training.sweeps.cell import Origin, difference
from heaters_lib.training.sweeps.grid import Place, named
from heaters_lib.training.sweeps.layout import (
    FORMAT,
    MANIFEST,
    Manifest,
    StoredCell,
    StoreError,
    cell_name,
    cell_paths,
)

_unsaved: dict[Path, StoredCell] = {}  # by store: the cell that could not be written, kept for the next call


@contextmanager
def writing(store: str | os.PathLike[str], manifest: Manifest) -> Iterator["Writer"]:
    """Hold a store's lock. The operating system frees it if the process dies."""
    folder = Path(store).expanduser().resolve()  # a summary may change the working directory
    _require_ours(folder)  # first, so that not even a lock is left in another's folder
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise StoreError(
            f"The store {folder} is being written by another sweep. Wait for it, or use a new folder"
        ) from None
    with lock:
        yield Writer(folder, manifest)


class Writer:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest

    def resume(self, origins: Mapping[str, Origin]) -> dict[str, xr.Dataset]:
        """The stored summaries by key, once it is certain that this sweep would compute each the same."""
        cells = {path: StoredCell.read(path) for path in cell_paths(self.folder)}
        for cell in filter(None, cells.values()):
            if reason := self._objection(cell, origins):
                raise _refusal(self.folder, reason)
        done = {cell.key: cell.summary for cell in cells.values() if cell}

        if not (self.folder / MANIFEST).exists():  # the store was deleted, so as to start again
            _unsaved.pop(self.folder, None)
        for draft in self.folder.glob(DRAFTS):
            draft.unlink()
        write_together({self.folder / MANIFEST: self.manifest.to_bytes()})
        for path in [path for path, cell in cells.items() if cell is None]:
            aside = path.replace(path.with_name(f".{path.name}.damaged"))
            warnings.warn(
                f"{path} is damaged. It is now {aside.name}, and the sweep replaces it", stacklevel=1
            )
        if (held := _unsaved.pop(self.folder, None)) and not self._objection(held, origins):
            done[held.key] = held.summary
            self._save(held)
        return done

    def write(self, place: Place, summary: xr.Dataset, origin: Origin) -> None:
        self._save(StoredCell(summary, self.manifest.grid.key(place), place, origin, self.manifest.origin))

    def _save(self, cell: StoredCell) -> None:
        content = cell.to_bytes()
        try:
            write_together({self.folder / cell_name(content): content})
        except OSError as error:
            _unsaved[self.folder] = cell
            error.add_note(
                f"The stored cells are unharmed, and this process still holds the cell {named(cell.place)}. "
                "Make room, and repeat the call"
            )
            raise

    def _objection(self, cell: StoredCell, origins: Mapping[str, Origin]) -> str | None:
        if reason := difference(cell.shared, self.manifest.origin):
            return f"was made with {reason}"
        if cell.key not in origins:
            return f"holds the cell {named(cell.place)}, which this grid lacks"
        if reason := difference(cell.origin, origins[cell.key]):
            return f"was made with {reason}, in the cell {named(cell.place)}"
        return None


def _require_ours(folder: Path) -> None:
    """Refuse a folder that holds anything but a store to which this release can add."""
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return
    paths = cell_paths(folder)
    # One whole cell is proof enough, so a damaged manifest can be written anew.
    proven = any(path.name == cell_name(path.read_bytes()) for path in paths)
    if not proven and Manifest.read(folder).format != FORMAT and paths:
        raise _refusal(folder, "was made with other library code, by an earlier release")


def _refusal(folder: Path, reason: str) -> StoreError:
    return StoreError(
        f"The store {folder} {reason}. Give this sweep a new folder; read_sweep still reads that one"
    )
