"""A block of bytes as an ordinary Python object, for the plain loop, for `policy` and for probes.

Where the bytes cannot do what Python would, such as hold a fraction in a whole number, that is an error.
"""

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from heaters_lib.learner import LearnerError
from heaters_lib.support.checks import Array

_TABLES = "all tables"  # no attribute can have this name


class WholeNumbers(np.ndarray):
    """A table of integers that refuses a fraction, which NumPy would cut off."""

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.dtype.kind != "f":
            _refuse_loss("A table", self.dtype, value)
        super().__setitem__(index, value)

    def fill(self, value: Any) -> None:
        self[...] = value

    def __array_wrap__(self, table: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return table if table is self else table[()] if return_scalar else np.asarray(table)


def _refuse_loss(name: str, dtype: np.dtype[Any], value: Any) -> None:
    with np.errstate(invalid="ignore"):
        if (np.asarray(value).astype(dtype) != value).any():
            raise LearnerError(f"{name} started as {dtype}, and cannot hold {value}: start it at 0.0")


class Tables:
    """The attributes of one object. Between two calls of its methods, they all lie in the bytes."""

    def __init__(self, attributes: dict[str, Any], cells: dict[str, Array], spare: Collection[str]) -> None:
        self.attributes, self.cells, self.spare = attributes, cells, spare
        self.assigned: set[str] | None = None  # during a call
        self.sources: dict[str, str] = {}  # for a copy that Python would have made a view, the original

    def assign(self, name: str, value: Any) -> None:
        """Until the call ends the new table lies apart, so that names for the old one keep its numbers."""
        if name not in self.cells:
            raise AttributeError(f"self.{name} does not exist: give it a first value in start()")
        cell = self.cells[name]
        if cell.dtype.kind != "f" and not (isinstance(value, np.generic) and value.dtype == cell.dtype):
            _refuse_loss(f"self.{name}", cell.dtype, value)
        if not cell.shape or self.assigned is None:
            cell[...] = value
        elif value is not self.attributes[name]:
            self._rebind(name, value)
            self.assigned.add(name)

    def _rebind(self, name: str, value: Any) -> None:
        self.sources.pop(name, None)
        for copy in [copy for copy, source in self.sources.items() if source == name]:
            self.attributes[copy].flags.writeable = bool(self.sources.pop(copy))
        for other in self.cells.keys() & self.attributes.keys() - {name} if name not in self.spare else ():
            if np.shares_memory(value, self.attributes[other]):
                self.sources[name] = other
        table = self.attributes[name] = np.empty_like(self.cells[name])
        table[...] = value
        table.flags.writeable = name not in self.sources

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        assigned = self.assigned = set()
        answer = method(*arguments)
        self.assigned = None
        if assigned and isinstance(answer, np.ndarray):
            answer = answer.copy()
        for name in assigned:
            self.cells[name][...] = self.attributes[name]
            self.attributes[name] = self.cells[name].view()
            self.attributes[name].flags.writeable = name not in self.sources
        return answer


def plain_class(cls: type, numbers: Collection[str], called: Mapping[str, Callable[..., Any]]) -> type:
    """A subclass that reads these `numbers` from the bytes, and has the methods that the loop calls."""

    def number(name: str) -> property:
        return property(lambda plain: vars(plain)[_TABLES].cells[name][()])

    def entry(method: Callable[..., Any]) -> Any:
        return functools.wraps(method)(lambda plain, given: vars(plain)[_TABLES].call(method, plain, given))

    members = {name: number(name) for name in numbers} | {name: entry(own) for name, own in called.items()}
    members["__setattr__"] = lambda plain, name, value: vars(plain)[_TABLES].assign(name, value)
    return type(cls.__name__, (cls,), members, working=True)


def plain_object(
    cls: type,
    others: dict[str, Any],
    cells: dict[str, Array],
    shared: Collection[str],
    spare: Collection[str],
) -> Any:
    """An object of a `plain_class`. Its `shared` tables are read-only."""
    plain: Any = object.__new__(cls)
    vars(plain).update(others | {name: cell.view() for name, cell in cells.items() if cell.shape})
    for name in shared:
        vars(plain)[name].flags.writeable = False
    vars(plain)[_TABLES] = Tables(vars(plain), cells, spare)
    return plain
