"""Read a store: a folder of a sweep's finished cells."""

import os
from pathlib import Path

import xarray as xr

from heaters_lib.training.sweeps import format_1
from heaters_lib.training.sweeps.grid import named
from heaters_lib.training.sweeps.layout import MANIFEST, Manifest, StoredCell, StoreError, cell_paths


def read_sweep(store: str | os.PathLike[str]) -> xr.Dataset:
    """All that a store holds, without training, and whatever code made it.

    The coordinate `finished` is false, and every variable NaN, for cells that the sweep has not reached.
    """
    folder = Path(store).expanduser()
    paths = cell_paths(folder)  # before the manifest, which a running sweep widens before it adds cells
    manifest = Manifest.read(folder)
    cells = format_1.read_cells(paths, manifest) if manifest.format == 1 else map(StoredCell.read, paths)
    summaries = {}
    for path, cell in zip(paths, cells, strict=True):
        if cell is None:
            remedy = "Run the sweep again to replace it, or move" if manifest.format > 1 else "Move"
            raise StoreError(f"{path} is damaged. {remedy} it away to read the other cells")
        if not manifest.lists(cell):
            raise StoreError(
                f"{path} holds the cell {named(cell.place)} of a sweep that {MANIFEST} does not describe. "
                "One of the two is damaged, or comes from another store"
            )
        summaries[cell.key] = cell.summary
    return manifest.assemble(summaries)
