"""Lay an object's attributes out as one block of bytes, which compiled and plain code both work on.

Every table then has a shape that is known at compile time, and a run's whole state lies behind one pointer.
"""

from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted

from heaters_lib.compiler.completeness import is_complete
from heaters_lib.compiler.fingerprint import Version, fingerprint
from heaters_lib.compiler.inspection import NEVER_COMPILED, class_attributes, is_built_in
from heaters_lib.compiler.plain_objects import WholeNumbers, plain_class, plain_object
from heaters_lib.learner import Spare
from heaters_lib.support.checks import Array

DECLARATIONS = ("sees", "requires", "history_dependent", "learns_every_step", "about")  # for training alone
CALLED = ("act", "learn", "policy", "joint_policy", "greedy_values")


class Attributes(NamedTuple):
    """An object before it is laid out. `version` changes whenever its code does."""

    cls: type
    values: Mapping[str, Any]
    version: Version = Version()
    shared: tuple[str, ...] = ()  # tables that are views of another; their copies here would go out of step


class Layout:
    """The fields, constants and methods of one kind of object. Equal attributes share one layout."""

    def __init__(
        self,
        cls: type,
        version: Version,
        shared: tuple[str, ...],
        spare: tuple[str, ...],
        members: tuple[tuple[str, Any], ...],
    ) -> None:
        self.cls, self.shared, self.spare = cls, shared, spare
        self.parts = {name: member for name, member in members if isinstance(member, Layout)}
        self.constants = {name: member[0] for name, member in members if isinstance(member, tuple)}
        self.checked = is_checked(Attributes(cls, self.constants))
        fields = [(name, member) for name, member in members if name not in self.constants]
        self.dtype = np.dtype(
            [(name, getattr(member, "dtype", member)) for name, member in fields], align=True
        )
        self.fields = [name for name, _ in fields if name not in self.parts]
        methods = {
            name: value for name, value in class_attributes(cls).items() if isinstance(value, FunctionType)
        }
        # The loops call `_the_policy` and so on, which leaves `self.policy` free to be a table.
        called = {f"_the_{name}": methods[name] for name in CALLED if name in methods}
        self.methods = {name: methods[name] for name in methods if name not in dict(members)} | called
        self._plain = plain_class(cls, [name for name in self.fields if not self.dtype[name].shape], called)
        # The same in every process, and None if an edit could escape it.
        keys = [part.key for part in self.parts.values()]
        is_known = all(keys) and is_complete([*self._compiled_methods(), *self.constants.values()])
        whole = [version.fingerprint, str(self.dtype), self.constants, self.checked, shared, keys]
        self.key: str | None = fingerprint(whole) if is_known else None

    def fill(self, record: Array, attributes: Attributes) -> None:
        """Write the values into a zero-dimensional array of `dtype`."""
        for name in self.fields:
            record[name] = attributes.values[name]
        for name, part in self.parts.items():
            part.fill(record[name], attributes.values[name])

    def view(self, record: Array) -> Any:
        """An ordinary Python object whose attributes are the record's bytes."""
        parts = {name: part.view(record[name]) for name, part in self.parts.items()}
        cells = {name: record[name] for name in self.fields}
        for name, cell in cells.items() if self.checked else ():
            cells[name] = cell.view(WholeNumbers) if cell.shape and cell.dtype.kind != "f" else cell
        return plain_object(self._plain, parts | self.constants, cells, self.shared, self.spare)

    def _compiled_methods(self) -> list[FunctionType]:
        return [method for name, method in self.methods.items() if name not in NEVER_COMPILED]


_layouts: dict[Any, Layout] = {}


def layout_of(attributes: Attributes) -> Layout:
    members = tuple((name, _member(attributes.cls, name, value)) for name, value in attributes.values.items())
    spare = tuple(name for name, value in attributes.values.items() if isinstance(value, Spare))
    key = attributes.cls, attributes.version, attributes.shared, spare, members
    return _layouts.get(key) or _layouts.setdefault(key, Layout(*key))  # safe across threads


def is_checked(attributes: Attributes) -> bool:
    """Whether it runs any code of a user's."""
    return not all(map(is_built_in, [attributes.cls, *filter(callable, attributes.values.values())]))


def class_values(cls: type) -> dict[str, Any]:
    """Class attributes that methods may read through `self`: plain constants and static methods."""
    plain = int | float | str | tuple | list | np.ndarray | np.generic | staticmethod
    return {
        name: getattr(cls, name)
        for name, value in class_attributes(cls).items()
        if name not in DECLARATIONS and (isinstance(value, plain) or value is None or is_jitted(value))
    }


def _member(cls: type, name: str, value: Any) -> Any:
    """A nested layout, a constant in a tuple of one, or the dtype of a field."""
    if isinstance(value, Attributes):
        return layout_of(value)
    if value is None or isinstance(value, str | FunctionType) or is_jitted(value):
        return (value,)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise TypeError(
            f"{cls.__name__}: self.{name} is {value!r:.60}. A learner holds numbers, and arrays of numbers "
            "whose size is fixed in start()"
        )
    return np.dtype((array.dtype, array.shape))
