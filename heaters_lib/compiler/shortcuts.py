"""Array methods that learners call at every step, without the call into C that Numba's versions make."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

_INLINED = {"forceinline": True}


def _largest(row: Any) -> Any:
    best = row[0]
    for index in range(1, len(row)):
        best = (
            row[index] if (row[index] > best) | (row[index] != row[index]) else best
        )  # NaN wins, as in NumPy
    return best


def _smallest(row: Any) -> Any:
    least = row[0]
    for index in range(1, len(row)):
        least = row[index] if (row[index] < least) | (row[index] != row[index]) else least
    return least


def _flattened(table: Any) -> Any:
    return np.frombuffer(table, table.dtype)


def _shortcut(usual: Callable[[Any], Any], quick: Callable[[Any], Any], rows_only: bool) -> Any:
    quick = register_jitable(**_INLINED)(quick)

    def unless_empty(array: Any) -> Any:
        if array.size == 0 and rows_only:
            raise ValueError("An empty array has no largest or smallest entry")
        return quick(array)

    @overload(usual, jit_options=_INLINED, strict=False)
    def choose(array: Any) -> Any:
        is_plain = type(array) is types.Array and isinstance(array.dtype, types.Float | types.Integer)
        return unless_empty if is_plain and (array.ndim == 1 if rows_only else array.layout == "C") else usual

    return usual


SHORTCUTS = {
    "max": _shortcut(lambda array: array.max(), _largest, rows_only=True),
    "min": _shortcut(lambda array: array.min(), _smallest, rows_only=True),
    "ravel": _shortcut(lambda array: array.ravel(), _flattened, rows_only=False),
}
