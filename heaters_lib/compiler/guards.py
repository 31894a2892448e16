"""Read a function's typed code, and refuse what would mean something else compiled than in Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs
from numba.core.errors import TypingError

READ_ONLY = (
    "A global array is read-only here, and so is a table that is a view of another or that all runs share. "
    "Keep a .copy() on self, or write to the table that it came from"
)
_VIEWING = ("array.reshape", "array.ravel", "array.view", "array.transpose")


def refuse_other_meanings(state: Any) -> None:
    for block in state.func_ir.blocks.values():
        for place, value, line in _stores(state, block):
            if isinstance(place, types.Array) and not place.mutable:
                raise TypingError(READ_ONLY, loc=line)
            held, given = (getattr(kind, "dtype", kind) for kind in (place, state.typemap[value.name]))
            if isinstance(held, types.Integer | types.Boolean) and isinstance(given, types.Float):
                reason = (
                    "This stores a float where whole numbers are kept: start it at 0.0, or write int(...)"
                )
                raise TypingError(reason, loc=line)
        for access in block.body if state.flags.boundscheck else ():
            if isinstance(_indexed(state, access), types.NumpyFlatType):
                raise TypingError("No index into this .flat can be checked: index the table", loc=access.loc)
    _refuse_overwritten_views(state)


def _stores(state: Any, block: Any) -> Iterator[tuple[Any, Any, Any]]:
    """The type of each place that is written to, the variable that goes there, and the line."""
    for store in block.find_insts(ir.SetAttr):
        place = state.calltypes[store].args[1]
        yield getattr(place, "dtype", place), store.value, store.loc
    for store in block.find_insts((ir.SetItem, ir.StaticSetItem)):
        yield state.typemap[store.target.name], store.value, store.loc
    for call in block.find_exprs("call"):
        function, given = state.typemap[call.func.name], [*call.args, *dict(call.kws).values()]
        if _known_as(function) == "array.fill":
            yield function.this, given[0], call.loc
        elif _known_as(function) is np.fill_diagonal:
            yield state.typemap[given[0].name], given[1], call.loc


def _known_as(function: Any) -> Any:
    key = getattr(function, "typing_key", None)
    return f"array.{key[1]}" if isinstance(key, tuple) and key[0] is types.Array else key


def _indexed(state: Any, statement: Any) -> Any:
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        return state.typemap[statement.target.name]
    read: Any = getattr(statement, "value", None)
    is_read = isinstance(read, ir.Expr) and read.op in ("getitem", "static_getitem")
    return state.typemap[read.value.name] if is_read else None


def _refuse_overwritten_views(state: Any) -> None:
    """`self.q = new` copies over the old table, which Python would keep for whatever still names it."""
    blocks = state.func_ir.blocks
    flow, names = compute_cfg_from_blocks(blocks), compute_use_defs(blocks)
    entering = compute_live_map(flow, blocks, names.usemap, names.defmap)
    for label, block in blocks.items():
        live = set().union(*(entering[following] for following, _ in flow.successors(label)))
        for statement in reversed(block.body):
            if isinstance(statement, ir.SetAttr) and not _is_in_place(state, statement):
                table = statement.attr
                if any(table in _viewed(state, name, set()) for name in live):
                    reason = (
                        f"This overwrites self.{table}, whose old numbers are used later: .copy() them first"
                    )
                    raise TypingError(reason, loc=statement.loc)
            live |= {variable.name for variable in statement.list_vars()}
            live -= {statement.target.name} if isinstance(statement, ir.Assign) else set()


def _is_in_place(state: Any, store: Any) -> bool:
    made = state.func_ir._definitions[store.value.name]
    return all(getattr(each, "op", None) == "inplace_binop" for each in made) and (
        store.attr in _viewed(state, store.value.name, set())
    )


def _viewed(state: Any, name: str, seen: set[str]) -> Iterator[str]:
    """The tables of `self` into which a variable may point."""
    if name in seen or isinstance(state.typemap[name], types.Number | types.Boolean):
        return
    seen.add(name)
    for made in state.func_ir._definitions[name]:
        match getattr(made, "op", made):
            case ir.Var():
                sources = [made]
            case "getattr" if hasattr(state.typemap[made.value.name], "layout"):
                yield made.attr
                sources = []
            case "getattr" if isinstance(state.typemap[name], types.BoundFunction):
                sources = [made.value] * (_known_as(state.typemap[name]) in _VIEWING)
            case "getattr" if not isinstance(state.typemap[name], types.Array | types.NumpyFlatType):
                sources = []  # such as its shape
            case "call":
                is_view = getattr(_known_as(state.typemap[made.func.name]), "__name__", "") in (
                    "ravel",
                    "flat",
                )
                sources = made.args if is_view else [made.func]
            case "inplace_binop":
                sources = [made.lhs]
            case "getitem" | "static_getitem":
                sources = [made.value]
            case str() as operation if operation not in ("binop", "unary"):
                sources = made.list_vars()
            case _:
                sources = []
        for source in sources:
            yield from _viewed(state, source.name, seen)
