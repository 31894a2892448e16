"""Catch the slips in a learner's class that would otherwise pass in silence, or fail far from their cause."""

import difflib
import inspect
import itertools
from collections.abc import Collection
from types import FunctionType

import numpy as np

from heaters_lib.compiler.inspection import NEVER_COMPILED, class_attributes, is_built_in, names_in
from heaters_lib.compiler.layout import CALLED, Attributes
from heaters_lib.learner import Learner, LearnerError

_ARGUMENTS = {"start": "seat", "act": "now", "learn": "step", "policy": "state"}


def check_methods(cls: type[Learner]) -> None:
    """Refuse a method with the wrong arguments, or one that was meant to be called and never would be."""
    methods = _methods(cls)
    called = {*CALLED, *(name for method in methods.values() for name in names_in(method.__code__))}
    for name, method in methods.items():
        if is_built_in(method):
            continue
        given = list(inspect.signature(method).parameters.values())[1:]
        if name in _ARGUMENTS:
            required = [argument.name for argument in given if argument.default is argument.empty]
            if len(required) != 1 or (name == "act" and required == ["state"]):
                wanted = f"(self, {_ARGUMENTS[name]}).{' The state is now.state.' * (name == 'act')}"
                raise LearnerError.at(method, f"{cls.__name__}.{name} must take {wanted}")
        elif name not in called and given:
            close = difflib.get_close_matches(name, _ARGUMENTS, 1, 0.75)
            meant = close[0] if close else "learn"
            if is_built_in(methods[meant]) and (close or cls.learn is Learner.learn):
                raise LearnerError.at(method, f"Nothing calls {cls.__name__}.{name}. Did you mean {meant!r}?")


def check_start(first: Attributes, again: Attributes) -> None:
    """Refuse tables that differ between two starts of the same run."""
    for name in differing(first, again):
        raise LearnerError.at(
            first.cls.start,  # type: ignore[attr-defined]
            f"{first.cls.__name__}.start gives self.{name} other values for the same seed. "
            "Draw them from seat.generator().",
        )


def differing(first: Attributes, other: Attributes) -> list[str]:
    """The tables in which two starts differ, apart from the stream of random numbers."""
    return [
        name
        for name, value in first.values.items()
        if all(np.asarray(own).dtype.kind in "biuf" for own in (value, other.values.get(name, 0)))
        and name != "_stream"
        and not np.array_equal(value, other.values.get(name, np.nan), equal_nan=True)
    ]


def shared_tables(first: Attributes, again: Attributes, given: Collection[str]) -> tuple[str, ...]:
    """Those that share their numbers with another table, or with another run.

    Of the `given` settings and constants, one that only `start` reads does not count.
    """
    later = [method for name, method in _methods(first.cls).items() if name not in NEVER_COMPILED]
    idle = set(given).difference(*(names_in(method.__code__) for method in later))
    tables = {name: own for name, own in first.values.items() if isinstance(own, np.ndarray) and own.ndim}
    shared = {name for name, table in tables.items() if np.shares_memory(table, again.values[name])}
    for one, other in itertools.combinations(tables.keys() - idle, 2):
        shared |= {one, other} if np.shares_memory(tables[one], tables[other]) else set()
    return tuple(sorted(shared))


def _methods(cls: type) -> dict[str, FunctionType]:
    return {name: value for name, value in class_attributes(cls).items() if isinstance(value, FunctionType)}
