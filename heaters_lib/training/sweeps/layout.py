"""The files of a store. docs/sweeps.md defines their formats, which later releases must still read."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import xarray as xr

from heaters_lib.stats.samples import with_missing_marked
from heaters_lib.training.sweeps import stamps
from heaters_lib.training.sweeps.cell import Origin
from heaters_lib.training.sweeps.grid import Grid, Place

FORMAT = 2
MANIFEST = "sweep.json"


class StoreError(ValueError):
    """A store is damaged, in use, or was made by another sweep. It has not been changed."""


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

    def lists(self, cell: "StoredCell") -> bool:
        listed = cell.key in self.cells and self.cells[cell.key] in (None, checksum(cell.origin))
        return listed and cell.shared == self.origin

    def assemble(self, summaries: Mapping[str, xr.Dataset]) -> xr.Dataset:
        """One dataset from the summaries of the finished cells, which are given by their keys."""
        cells = [summaries.get(key, xr.Dataset()).assign(finished=key in summaries) for key in self.cells]
        whole = self.grid.combine(cells).set_coords("finished").assign_attrs(self.origin, format=self.format)
        whole = with_missing_marked(whole, {*self.grid.axes, "run"}, stamps.STAMPS)
        if self.format == 1 and "state" in whole.dims:  # its policies have no stamps
            return whole.assign_coords(horizon=xr.full_like(whole.state, self.origin["steps"], int))
        return stamps.as_coordinates(whole, summaries.values())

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
        if path.name != cell_name(content):
            return None
        dataset = xr.load_dataset(io.BytesIO(content), engine="h5netcdf")
        return cls.of(dataset, **json.loads(dataset.attrs["cell"]))

    @classmethod
    def of(cls, dataset: xr.Dataset, **record: Any) -> Self:
        return cls(
            stamps.without_other_attributes(dataset).drop_encoding(),
            *(record[name] for name in cls._fields[1:]),
        )

    def to_bytes(self) -> bytes:
        """Built in memory, since HDF5 does not survive a write that fails."""
        record = json.dumps({name: getattr(self, name) for name in self._fields[1:]})
        content = io.BytesIO()
        # Not `to_netcdf`, which asks any Dask scheduler for a lock on the buffer, and fails.
        with xr.backends.H5NetCDFStore.open(content, mode="w", lock=False) as file:
            self.summary.assign_attrs(format=FORMAT, cell=record).dump_to_store(file)
        return content.getvalue()


def checksum(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def cell_name(content: bytes) -> str:
    """A cell's file is named by its checksum, so that the file itself stays plain netCDF."""
    return f"cell-{hashlib.sha256(content).hexdigest()}.nc"


def cell_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("cell-*.nc"))
