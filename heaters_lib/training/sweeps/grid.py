"""The axes of a sweep, and the one dataset that its cells make together."""

import hashlib
import inspect
import itertools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import xarray as xr

from heaters_lib.training.sweeps.axis import Identity, Label, checked_axis, identity

Place = dict[str, Label]  # a cell's label on each axis


class Grid:
    """Named axes. Each combination of their values is a cell."""

    def __init__(self, axes: Mapping[str, Any]) -> None:
        if not axes:
            raise ValueError("sweep: the grid needs an axis, such as {'alpha': [0.1, 0.9]}")
        self.axes = {name: checked_axis(name, values) for name, values in axes.items()}
        self.labels = {name: list(axis.values) for name, axis in self.axes.items()}
        self.size = math.prod(map(len, self.labels.values()))

    def __iter__(self) -> Iterator[Place]:
        for labels in itertools.product(*self.labels.values()):
            yield dict(zip(self.axes, labels, strict=True))

    def key(self, place: Place) -> str:
        """A name for a cell that stays the same when the grid grows or is reordered."""
        return key_of({name: axis.identities[place[name]] for name, axis in self.axes.items()})

    def taken_by(self, function: Callable[..., Any], after: int = 0) -> list[str]:
        """The axes that a function names, `after` its first few; all, if it takes `**keywords`."""
        parameters = inspect.signature(function).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        named = self.axes.keys() if takes_all else parameters.keys()
        return [name for name in self.axes if name in named and name not in list(parameters)[:after]]

    def values(self, names: list[str], place: Place) -> dict[str, Any]:
        return {name: self.axes[name].values[place[name]] for name in names}

    def combine(self, cells: Sequence[xr.Dataset]) -> xr.Dataset:
        """Stack cells, given in the grid's order. What a cell lacks is NaN."""
        how: Any = {"data_vars": "all", "coords": "minimal", "compat": "equals", "join": "outer"}
        for name, labels in reversed(self.labels.items()):
            firsts = range(0, len(cells), len(labels))
            cells = [xr.concat(cells[first : first + len(labels)], name, **how) for first in firsts]
        return cells[0].assign_coords(self.labels)


def key_of(identities: Mapping[str, Identity]) -> str:
    """A hash of a cell's identity on each axis. It is the same for 1 and 1.0, and another for True."""
    plain = {name: identity(value) for name, value in identities.items()}
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:24]


def named(place: Place) -> str:
    return ", ".join(f"{name}={label!r}" for name, label in place.items())
