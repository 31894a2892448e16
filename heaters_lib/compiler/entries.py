"""The compiled functions that training calls. Each works on objects that lie in rows of bytes."""

import functools
import linecache
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from heaters_lib.compiler.fingerprint import fingerprint
from heaters_lib.compiler.functions import with_compiled_helpers
from heaters_lib.compiler.layout import Layout
from heaters_lib.compiler.lowering import rarely, row_pointer
from heaters_lib.compiler.stored import stored
from heaters_lib.compiler.vectors import greedy_at_once
from heaters_lib.learner import checked_action

LOOP_FILE = "<training loop"
_INTRINSICS = {"checked_action": checked_action, "greedy_at_once": greedy_at_once, "rarely": rarely}
_READER = """
def read(runs, table, asked):
    for lane in range(len(table)):
        for state in range(table.shape[1]):
            if not asked[state]:
                continue
            row = run_at(runs, lane)._the_{method}(state)
            if len(row) != table.shape[2]:
                raise ValueError("policy returned too many or too few probabilities")
            for index in range(table.shape[2]):
                table[lane, state, index] = row[index]
"""


@overload(checked_action, jit_options={"forceinline": True})
def _checked_action(action, count):  # type: ignore[no-untyped-def]
    def in_range(action, count):  # type: ignore[no-untyped-def]
        if np.uint64(action) >= np.uint64(count):
            raise ValueError("act returned an action that the seat does not have")
        return np.int64(action)

    return in_range if isinstance(action, types.Integer | types.Boolean) else None


def compile_over_rows(source: str, layout: Layout, helpers: dict[str, Any]) -> Callable[..., None]:
    """The function that the source defines. It may call the helpers, and `run_at(rows, number)`."""
    filename = f"{LOOP_FILE} {abs(hash(source)):x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    defined: dict[str, Any] = {}
    exec(compile(source, filename, "exec"), {"__name__": __name__, "np": np} | helpers, defined)
    (plain,) = defined.values()
    key = layout.key and fingerprint([plain, layout.key])
    function = with_compiled_helpers(plain, checked=False)
    function.__globals__.update(_INTRINSICS, run_at=row_pointer(layout))
    function.__qualname__ += f"_{key}"  # the name of its machine code, which no other may have
    return stored(function, lambda: key, nogil=True, error_model="numpy")


@functools.cache
def build_reader(layout: Layout, method: str) -> Callable[..., None]:
    """Fills a table [run, state, ...] with what a learner's method gives in each state that is `asked`."""
    return compile_over_rows(_READER.format(method=method), layout, {})
