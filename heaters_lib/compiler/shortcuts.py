"""Array methods that learners call at every step, without the call into C that Numba's versions make."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

_INLINED: Any = {"forceinline": True}


@register_jitable(**_INLINED)
def _largest(row: Any) -> Any:
    best = row[0]
    for index in range(1, len(row)):
        best = (
            row[index] if (row[index] > best) | (row[index] != row[index]) else best
        )  # NaN wins, as in NumPy
    return best


@register_jitable(**_INLINED)
def _smallest(row: Any) -> Any:
    least = row[0]
    for index in range(1, len(row)):
        least = row[index] if (row[index] < least) | (row[index] != row[index]) else least
    return least


@register_jitable(**_INLINED)
def _flattened(table: Any) -> Any:
    return np.frombuffer(table, table.dtype)


def _shortcut(name: str, usual: Callable[[Any], Any]) -> Any:
    """`usual`, which takes the quick way when its argument allows that."""
    quick, rows_only = _QUICK[name], name != "ravel"

    def unless_empty(array: Any) -> Any:
        if array.size == 0 and rows_only:
            raise ValueError("An empty array has no largest or smallest entry")
        return quick(array)

    usual.__name__ = usual.__qualname__ = name  # for the compiler's complaints

    @overload(usual, jit_options=_INLINED, strict=False)
    def choose(array: Any) -> Any:
        is_plain = type(array) is types.Array and isinstance(array.dtype, types.Float | types.Integer)
        return unless_empty if is_plain and (array.ndim == 1 if rows_only else array.layout == "C") else usual

    return usual


_QUICK = {"max": _largest, "min": _smallest, "ravel": _flattened}
# For each name, the method and NumPy's function.
SHORTCUTS = {
    "max": (_shortcut("max", lambda array: array.max()), _shortcut("max", lambda array: np.max(array))),
    "min": (_shortcut("min", lambda array: array.min()), _shortcut("min", lambda array: np.min(array))),
    "ravel": (
        _shortcut("ravel", lambda array: array.ravel()),
        _shortcut("ravel", lambda array: np.ravel(array)),
    ),
}


@register_jitable(**_INLINED)
def without_nan(values: Any) -> Any:
    """The values, unless one is NaN. The plain loop then repeats the step, and `greedy` explains it."""
    has_nan = False
    for index in range(len(values)):
        has_nan |= values[index] != values[index]
    if has_nan:
        raise ValueError("An action's value is NaN")
    return values


def flat(array: Any) -> Any:
    """For `array.flat[index]`: a row, whose indices can be checked."""


@overload(flat, jit_options=_INLINED, strict=False)
def _flat(array: Any) -> Any:
    if not isinstance(array, types.Array):
        return lambda array: array.flat
    return (lambda array: _flattened(array)) if array.layout == "C" else None


@register_jitable(**_INLINED)
def flat_index(index: Any) -> None:
    """Marks that index for the guards: a slice of the row would be a view, where `.flat` gives a copy."""


def apart_from(target: Any, change: Any) -> Any:
    """For `target += change`. Numba would read past the end of `change`, or read what it has changed."""


@overload(apart_from, jit_options=_INLINED, strict=False)
def _apart_from(target: Any, change: Any) -> Any:
    def checked(target: Any, change: Any) -> Any:
        for axis in range(1, change.ndim + 1):
            if change.shape[-axis] != 1 and change.shape[-axis] != target.shape[-axis]:
                raise ValueError("These arrays could not be broadcast together")
        (low, high), (first, last) = _addresses(target), _addresses(change)
        return change.copy() if first <= high and low <= last else change

    are_arrays = isinstance(target, types.Array) and isinstance(change, types.Array) and change.ndim
    return checked if are_arrays else lambda target, change: change


@register_jitable(**_INLINED)
def _addresses(array: Any) -> tuple[int, int]:
    """Of its lowest entry and its highest."""
    low = high = np.int64(array.ctypes.data)
    for axis in range(array.ndim):
        reach = array.strides[axis] * (array.shape[axis] - 1)
        low, high = low + min(reach, 0), high + max(reach, 0)
    return int(low), int(high)
