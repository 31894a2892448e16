"""A store: a folder of a sweep's finished cells.

docs/sweeps.md defines its formats, which later releases must still read.
"""

import hashlib
import io
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import xarray as xr
from pydantic import PlainValidator

from heaters_lib.stats.samples import with_missing_marked
from heaters_lib.support.checks import public
from heaters_lib.training.sweeps import policy_labels
from heaters_lib.training.sweeps.cell import Origin
from heaters_lib.training.sweeps.grid import Grid, Place, key_of, named

FORMAT = 2
MANIFEST, CELL_FILES = "sweep.json", "cell-*.nc"


def _folder(store: Any) -> Path:
    if not isinstance(store, str | os.PathLike) or store == "":
        raise ValueError("should be the path of a folder")
    return Path(store).expanduser()


Folder = Annotated[str | os.PathLike[str], PlainValidator(_folder)]


class StoreError(ValueError):
    """A sweep's store is damaged, in use, or was made by another sweep.

    The store has not been changed. The message names the file or the difference, and says what to do.

    Examples
    --------
    >>> from heaters_lib import StoreError, read_sweep
    >>> try:
    ...     read_sweep("nowhere")
    ... except StoreError as error:
    ...     print(error)
    nowhere is not a sweep's store: it has no sweep.json
    """


@public
def read_sweep(store: Folder) -> xr.Dataset:
    """Read all that a sweep has stored, without training.

    It reads a store from this release or an earlier one, finished or not, whatever code made it.

    Parameters
    ----------
    store : str or Path
        The folder that was given to `sweep` as `store`.

    Returns
    -------
    xarray.Dataset
        What `sweep` returns: the cells' summaries, with a dimension for each axis of the grid. For a cell
        that the sweep has not reached, the coordinate `finished` is false and every variable is NaN.

    Raises
    ------
    StoreError
        If the folder is no store, or one of its files is damaged or comes from another sweep. Stores of
        format 1 have no checksums, so some damage to those can make HDF5 hang instead.

    Examples
    --------
    >>> import tempfile
    >>> from heaters_lib import agents, envs, read_sweep, sweep
    >>> game, grid = envs.prisoners_dilemma(), {"gamma": [0.5, 0.9]}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     swept = sweep(game, agents.QLearning, grid, episodes=50, steps=10, runs=4, store=folder)
    ...     stored = read_sweep(folder)
    >>> stored.finished.values, stored.identical(swept)
    (array([ True,  True]), True)
    """
    folder = Path(store)
    # The cells are listed first, since a running sweep widens the manifest before it adds any.
    paths = sorted(folder.glob(CELL_FILES))
    manifest, summaries = Manifest.read(folder), {}
    for path in paths:
        cell = StoredCell.read(path) if manifest.format > 1 else _read_format_1(path, manifest.grid)
        if cell is None:
            remedy = "Run the sweep again to replace it, or move" if manifest.format > 1 else "Move"
            raise StoreError(f"{path} is damaged. {remedy} it away to read the other cells")
        is_listed = manifest.cells.get(cell.key, "") in (None, checksum(cell.origin))
        if not is_listed or cell.shared != manifest.origin:
            raise StoreError(
                f"{path} holds the cell {named(cell.place)} of a sweep that {MANIFEST} does not describe. "
                "One of the two is damaged, or comes from another store"
            )
        summaries[cell.key] = cell.summary
    return manifest.assemble(summaries)


class Manifest(NamedTuple):
    """What a store is to hold."""

    grid: Grid
    origin: Origin  # that all cells share
    cells: dict[str, str | None]  # in the grid's order: each key, and the checksum of that cell's own origin
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise StoreError(f"{folder} is not a sweep's store: it has no {MANIFEST}")
        try:
            content = json.loads(path.read_bytes())
            if content["format"] in (1, FORMAT):
                grid = Grid(content["axes"])
                cells = dict.fromkeys(map(grid.key, grid)) if content["format"] == 1 else content["cells"]
                manifest = cls(grid, dict(content["origin"]), cells, content["format"])
                if manifest._content() != content:
                    raise ValueError("it is not as it was written")
                return manifest
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError(f"{path} is damaged: {error!r}") from None
        raise StoreError(f"{path} gives format {content['format']!r}, which needs a later heaters_lib")

    def to_bytes(self) -> bytes:
        return (json.dumps(self._content(), indent=2) + "\n").encode()

    def assemble(self, summaries: Mapping[str, xr.Dataset]) -> xr.Dataset:
        """One dataset from the summaries of the finished cells, which are given by their keys."""
        cells = [summaries.get(key, xr.Dataset()).assign(finished=key in summaries) for key in self.cells]
        whole = self.grid.combine(cells).set_coords("finished").assign_attrs(self.origin, format=self.format)
        whole = with_missing_marked(whole, {*self.grid.axes, "run"}, policy_labels.COORDINATES)
        if self.format == 1 and "state" in whole.dims:  # its policies carry no horizon
            return whole.assign_coords(horizon=xr.full_like(whole.state, self.origin["steps"], int))
        return policy_labels.as_coordinates(whole, summaries.values())

    def _content(self) -> dict[str, Any]:
        content = {"format": self.format, "axes": self.grid.labels, "origin": self.origin}
        if self.format > 1:
            content["cells"] = self.cells
            content["checksum"] = checksum(content)
        return content


class StoredCell(NamedTuple):
    """A cell's summary, and the record of what it is."""

    summary: xr.Dataset
    key: str
    place: Place  # as it was labelled when it was computed
    origin: Origin
    shared: Origin

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is damaged. HDF5 never sees such bytes, on which it may crash or hang."""
        content = path.read_bytes()
        return cls.from_bytes(content) if path.name == cell_name(content) else None

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        dataset = xr.load_dataset(io.BytesIO(content), engine="h5netcdf")
        record = {"key": ""} | json.loads(dataset.attrs["cell"])  # format 1 has no key
        return cls(policy_labels.stripped(dataset), *(record[name] for name in cls._fields[1:]))

    def to_bytes(self) -> bytes:
        """Built in memory, since HDF5 does not survive a write that fails."""
        record = json.dumps({name: getattr(self, name) for name in self._fields[1:]})
        content = io.BytesIO()
        # Not `to_netcdf`, which asks any Dask scheduler for a lock on the buffer, and fails.
        with xr.backends.H5NetCDFStore.open(content, mode="w", lock=False) as file:
            self.summary.assign_attrs(format=FORMAT, cell=record).dump_to_store(file)
        return content.getvalue()


def _read_format_1(path: Path, grid: Grid) -> StoredCell | None:
    """None if the file is damaged. It has no checksum, so that is told from what else it says."""
    content = path.read_bytes()
    try:
        cell = StoredCell.from_bytes(content)
        is_renamed = path.name != f"cell-{key_of(cell.place)}.nc"
    except Exception:  # HDF5 raises errors of many kinds
        return None
    # The coordinates lie among the numbers in the file, so they show a zeroed stretch that those cannot.
    if is_renamed or any(len(index) > 1 and index.isin([0]).all() for index in cell.summary.indexes.values()):
        return None
    is_inside = cell.place.keys() == grid.labels.keys()
    is_inside = is_inside and all(label in grid.labels[name] for name, label in cell.place.items())
    # By the grid's own labels, since an axis that gained a number shows True as 1.
    return cell._replace(key=grid.key(cell.place)) if is_inside else cell


def checksum(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def cell_name(content: bytes) -> str:
    """A cell's file is named by its checksum, so that the file itself stays plain netCDF."""
    return f"cell-{hashlib.sha256(content).hexdigest()}.nc"
