"""Lay an object's attributes out as one block of bytes, which compiled and plain code both work on.

A run's whole state then lies behind one pointer. The compiler knows the length of each axis of actions, and
so can unroll the loops over it. Axes of states are left *open*, so that one compilation serves games of many
sizes: their lengths, and the places that depend on them, are written at the head of the block. Reading places
from there would cost a small game a tenth of its speed, so its tables have a fixed `room`, and move nothing.
"""

import math
from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba.core.dispatcher import Dispatcher

from heaters_lib.compiler.completeness import is_complete
from heaters_lib.compiler.fingerprint import Version, fingerprint
from heaters_lib.compiler.inspection import NEVER_COMPILED, class_attributes, is_built_in, names_in
from heaters_lib.compiler.plain_objects import WholeNumbers, plain_class, plain_object
from heaters_lib.learner import Spare
from heaters_lib.support.checks import Array
from heaters_lib.support.settings import Configurable

DECLARATIONS = ("sees", "requires", "history_dependent", "learns_every_step", "about")  # for training alone
HEAD = "open sizes"  # no attribute can have this name
FEW_STATES, SMALL = 32, 4096  # the second in bytes
CALLED = ("act", "learn", "policy", "joint_policy", "greedy_values")


class Attributes(NamedTuple):
    """An object before it is laid out. `version` changes whenever its code does."""

    cls: type
    values: Mapping[str, Any]
    version: Version = Version()
    shared: tuple[str, ...] = ()  # tables that are views of another; their copies here would go out of step
    states: int = 0  # the length of an axis of states, or 0 to leave none open
    choices: tuple[int, ...] = ()  # the lengths that an axis of actions or of agents may have


class Table(NamedTuple):
    """A number or an array, in whose shape an open axis is None."""

    base: np.dtype[Any]
    shape: tuple[int | None, ...]
    room: int = 0  # the entries set aside for a small table with an open axis


class Constant(NamedTuple):
    value: Any


class Layout:
    """The fields, constants and methods of one kind of object. It suits any number of states."""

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
        self.constants = {name: member.value for name, member in members if isinstance(member, Constant)}
        self.checked = is_checked(Attributes(cls, self.constants))
        self.tables = {name: member for name, member in members if isinstance(member, Table)}
        self.fields = list(self.tables)
        axes = [
            (name, axis)
            for name in self.fields
            for axis, size in enumerate(self.tables[name].shape)
            if not size
        ]
        growing = [name for name in dict(axes) if not self.tables[name].room]
        growing += [name for name, part in self.parts.items() if part.grows]
        self._order = [name for name in (*self.tables, *self.parts) if name not in growing] + growing
        # What the head holds: the length of a table's axis or, for the axis None, the place of a member.
        self.head: list[tuple[str, int | None]] = [*axes, *((name, None) for name in growing[1:])]
        self.grows: bool = bool(growing)
        places: Any = self.dtype().fields
        self.offsets = {name: places[name][1] for name in self._order if name not in growing[1:]}
        methods = compiled_methods(cls)
        # The loops call `_the_policy` and so on, which leaves `self.policy` free to be a table.
        called = {f"_the_{name}": methods[name] for name in CALLED if name in methods}
        self.methods = {name: methods[name] for name in methods if name not in dict(members)} | called
        self._plain = plain_class(cls, [name for name in self.fields if not self.tables[name].shape], called)
        # The same in every process, and None if an edit could escape it.
        keys = [part.key for part in self.parts.values()]
        is_known = all(keys) and is_complete([*methods.values(), *self.constants.values()])
        whole = [version.fingerprint, self.tables, self._order, self.constants, self.checked, shared, keys]
        self.key: str | None = fingerprint(whole) if is_known else None

    def dtype(self, attributes: Attributes | None = None) -> np.dtype[Any]:
        """Of the block for these attributes. Without any, each open axis has the length 1."""
        kinds: dict[str, Any] = {HEAD: (np.int64, (len(self.head),))} if self.head else {}
        for name in self._order:
            if name in self.parts:
                kinds[name] = self.parts[name].dtype(attributes and attributes.values[name])
            else:
                base, axes, room = self.tables[name]
                shape = np.shape(attributes.values[name]) if attributes else tuple(n or 1 for n in axes)
                kinds[name] = base, shape
                kinds |= {f"after {name}": (base, (room - math.prod(shape),))} if room else {}
        return np.dtype(list(kinds.items()), align=True)

    def fill(self, record: Array, attributes: Attributes) -> None:
        """Write the values into a zero-dimensional array of `dtype`."""
        if self.head:
            fields: Any = record.dtype.fields
            record[HEAD] = [
                fields[name][1] if axis is None else record.dtype[name].shape[axis]
                for name, axis in self.head
            ]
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


_layouts: dict[Any, Layout] = {}


def layout_of(attributes: Attributes) -> Layout:
    members = tuple((name, _member(attributes, name, value)) for name, value in attributes.values.items())
    spare = tuple(name for name, value in attributes.values.items() if isinstance(value, Spare))
    key = attributes.cls, attributes.version, attributes.shared, spare, members
    return _layouts.get(key) or _layouts.setdefault(key, Layout(*key))  # safe across threads


def is_checked(attributes: Attributes) -> bool:
    """Whether it runs any code of a user's."""
    return not all(map(is_built_in, [attributes.cls, *filter(callable, attributes.values.values())]))


def class_values(cls: type) -> dict[str, Any]:
    """Class attributes that methods may read through `self`: plain constants and static methods."""
    plain = int | float | str | tuple | list | np.ndarray | np.generic | staticmethod | Dispatcher | None
    return {
        name: getattr(cls, name)
        for name, value in class_attributes(cls).items()
        if name not in DECLARATIONS and isinstance(value, plain)
    }


def compiled_methods(cls: type) -> dict[str, FunctionType]:
    """Those that compiled code may reach: `start` and `check` only if another method names them."""
    members = class_attributes(cls).items()
    methods = {
        name: own
        for name, own in members
        if isinstance(own, FunctionType) and own is not vars(Configurable).get(name)
    }
    named = [names_in(own.__code__) for name, own in methods.items() if name not in NEVER_COMPILED]
    idle = set(NEVER_COMPILED).difference(*named)
    return {name: own for name, own in methods.items() if name not in idle}


def _member(owner: Attributes, name: str, value: Any) -> Layout | Constant | Table:
    if isinstance(value, Attributes):
        return layout_of(value)
    if isinstance(value, str | FunctionType | Dispatcher | None):
        return Constant(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise TypeError(
            f"{owner.cls.__name__}: self.{name} is {value!r:.60}. A learner holds numbers, and arrays of "
            "numbers whose size is fixed in start()"
        )
    if isinstance(value, Spare) or owner.states <= 1:
        return Table(array.dtype, array.shape)
    shape = _opened(array.shape, owner)
    room = math.prod(length or FEW_STATES for length in shape)
    is_small = None in shape and owner.states < FEW_STATES and array.size <= room <= SMALL / array.itemsize
    return Table(array.dtype, shape, room * is_small)


def _opened(shape: tuple[int, ...], owner: Attributes) -> tuple[int | None, ...]:
    """Axes are told apart by their lengths. A wrong guess costs a little speed, or another compilation."""
    others, by_state = {*shape} - {*owner.choices}, shape[:1] == (owner.states,)
    if not (by_state or others & {owner.states, owner.states + 1}):
        return shape
    return tuple(None if n in others or (by_state and not axis) else n for axis, n in enumerate(shape))
