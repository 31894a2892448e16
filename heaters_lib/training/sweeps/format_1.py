"""Read the cells of format 1. They have no checksum, so damage is told from what else they say."""

import io
import json
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import xarray as xr

from heaters_lib.training.sweeps.grid import key
from heaters_lib.training.sweeps.layout import Manifest, StoredCell

PATIENCE = 20  # seconds for one file, and one more for each megabyte

# HDF5 may crash or hang on a damaged file, so another process opens them, and a watchdog ends that process.
_LOADER = """
import faulthandler, os, pickle, sys
import h5netcdf, h5py, xarray

patience, paths = pickle.load(sys.stdin.buffer)
pickle.dump("ready", sys.stdout.buffer)
sys.stdout.buffer.flush()
for path in paths:
    faulthandler.dump_traceback_later(patience + os.path.getsize(path) / 1e6, exit=True)
    dataset = xarray.load_dataset(path, engine="h5netcdf")
    sys.stdout.buffer.write(pickle.dumps(dataset))
    sys.stdout.buffer.flush()
"""


def read_cells(paths: list[Path], manifest: Manifest) -> Iterator[StoredCell | None]:
    """The cell in each file, or None for a damaged one, after which nothing is to be believed."""
    job = pickle.dumps((PATIENCE, list(map(str, paths))))
    done = subprocess.run([sys.executable, "-P", "-c", _LOADER], input=job, capture_output=True)
    if not done.stdout:  # no fault of the files
        raise RuntimeError(
            f"The process that reads a store of format 1 did not start:\n{done.stderr.decode()}"
        )
    loaded = io.BytesIO(done.stdout)
    pickle.load(loaded)
    for path in paths:
        yield _cell(path, pickle.load(loaded), manifest) if loaded.tell() < len(done.stdout) else None


def _cell(path: Path, dataset: xr.Dataset, manifest: Manifest) -> StoredCell | None:
    try:
        record = json.loads(dataset.attrs["cell"])
        cell = StoredCell.of(dataset, key=key(record["place"]), **record)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    # The coordinates lie among the numbers in the file, so they show a zeroed stretch that those cannot.
    zeroed = any(len(index) > 1 and index.isin([0]).all() for index in dataset.indexes.values())
    if zeroed or path.name != f"cell-{cell.key}.nc":
        return None
    labels = manifest.grid.labels
    if cell.place.keys() == labels.keys() and all(cell.place[name] in labels[name] for name in labels):
        # An axis that gained a number shows True as 1.
        return cell._replace(key=manifest.grid.key(cell.place))
    return cell
