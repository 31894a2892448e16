"""Read a function's typed code, and refuse what would mean something else compiled than in Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.errors import TypingError

from heaters_lib.compiler.aliases import refuse_aliases
from heaters_lib.compiler.shortcuts import flat_index

READ_ONLY = (
    "A global array is read-only here, and so is a table that is a view of another or that all runs share. "
    "Keep a .copy() on self, or write to the table that it came from"
)
UNCHECKED = "This index into .flat cannot be checked: index the table itself"


def refuse_other_meanings(state: Any) -> None:
    written = []
    for block in state.func_ir.blocks.values():
        for store in block.find_insts(ir.SetAttr):
            value = state.typemap[store.value.name]
            _refuse_truncation(state.calltypes[store].args[1], value, store.loc)
            if isinstance(value, types.Array) and value.layout != "C":
                raise TypingError("This array is not in one piece: assign a .copy() of it", loc=store.loc)
        for target, value, line in _writes(state, block):
            place = getattr(state.typemap[target.name], "this", state.typemap[target.name])
            if isinstance(place, types.Array) and not place.mutable:
                raise TypingError(READ_ONLY, loc=line)
            _refuse_truncation(place, state.typemap[value.name], line)
            written.append(target.name)
        for access in block.body if state.flags.boundscheck else ():
            if (table := indexed(access)) and isinstance(state.typemap[table.name], types.NumpyFlatType):
                raise TypingError(UNCHECKED, loc=access.loc)
        for call in block.find_exprs("call"):
            is_marked = getattr(state.typemap[call.func.name], "typing_key", None) is flat_index
            if is_marked and not isinstance(state.typemap[call.args[0].name], types.Integer):
                raise TypingError(UNCHECKED, loc=call.loc)
    if state.flags.boundscheck:
        refuse_aliases(state, written)


def _refuse_truncation(place: Any, value: Any, line: Any) -> None:
    """A float that is stored in an integer would silently stop a learner from learning."""
    held, given = (getattr(kind, "dtype", kind) for kind in (place, value))
    if isinstance(held, types.Integer | types.Boolean) and isinstance(given, types.Float):
        reason = "This stores a float where whole numbers are kept: start it at 0.0, or write int(...)"
        raise TypingError(reason, loc=line)


def _writes(state: Any, block: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each variable that is written into, or its method `fill`; the variable that goes there; the line."""
    for store in block.find_insts((ir.SetItem, ir.StaticSetItem)):
        yield store.target, store.value, store.loc
    for change in block.find_exprs("inplace_binop"):
        if isinstance(state.typemap[change.lhs.name], types.Array):
            yield change.lhs, change.rhs, change.loc
    for call in block.find_exprs("call"):
        known_as = getattr(state.typemap[call.func.name], "typing_key", None)
        given = [*call.args, *dict(call.kws).values()]
        if known_as == (types.Array, "fill"):
            yield call.func, given[0], call.loc
        elif known_as is np.fill_diagonal:
            yield given[0], given[1], call.loc


def indexed(statement: Any) -> Any:
    """The variable that a statement takes an item of, or gives one to; or None."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        return statement.target
    read: Any = getattr(statement, "value", None)
    return read.value if isinstance(read, ir.Expr) and read.op in ("getitem", "static_getitem") else None
