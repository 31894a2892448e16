"""Follow which tables of `self` each variable may point into, through all the functions that a learner calls.

In Python, `self.q = new` gives the name another array. In a block of bytes it copies over the old one. The
two differ if the old numbers are still to be used, or if `new` is a view that is then written through.
"""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from numba import types
from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs
from numba.core.errors import TypingError

_VIEWING = {"asarray", "ascontiguousarray", "atleast_1d", "atleast_2d", "atleast_3d", "expand_dims", "flat"}
_VIEWING |= {"flip", "moveaxis", "ravel", "reshape", "swapaxes", "transpose", "view"}
Place = str | int  # a table's name, or the position of an argument


@dataclasses.dataclass
class Effects:
    """What a function does to tables. Those that it calls were compiled, and so read, before it."""

    replaces: set[Place] = dataclasses.field(default_factory=set)
    writes: set[Place] = dataclasses.field(default_factory=set)
    returns: set[Place] = dataclasses.field(default_factory=set)
    keeps: set[tuple[Place, Place]] = dataclasses.field(default_factory=set)  # (replaced, what is used after)
    copies: set[Place] = dataclasses.field(default_factory=set)  # tables that are assigned a view of another


_effects: dict[Any, Effects] = defaultdict(Effects)  # of each function, and of all methods of each layout


def is_self(kind: Any) -> bool:
    """Whether this Numba type is that of a learner."""
    return hasattr(kind, "layout") and not isinstance(kind, types.Buffer)


def refuse_aliases(state: Any, written: Iterable[str]) -> None:
    """`written` names the variables that the function writes into."""
    blocks, own = state.func_ir.blocks, _effects[state.func_id.func]
    flow, names = compute_cfg_from_blocks(blocks), compute_use_defs(blocks)
    entering = compute_live_map(flow, blocks, names.usemap, names.defmap)
    own.writes |= _viewed(state, *written)
    for label, block in blocks.items():
        live = set().union(*(entering[following] for following, _ in flow.successors(label)))
        for statement in reversed(block.body):
            live -= {statement.target.name} if isinstance(statement, ir.Assign) else set()
            kept = _record(state, statement, own, live)
            own.keeps |= kept
            for table in sorted((table for table, place in kept if table == place), key=str):
                reason = f"This replaces self.{table}, whose old numbers are used later: .copy() them first"
                raise TypingError(reason, loc=statement.loc)
            live |= {variable.name for variable in statement.list_vars()}
            live -= {statement.target.name} if isinstance(statement, ir.Assign) else set()
    if state.args and is_self(state.args[0]):
        whole = _effects[state.args[0]]
        whole.copies |= own.copies - set(state.args[0].layout.spare)
        whole.writes |= own.writes
        for table in sorted(whole.copies & whole.writes, key=str):
            reason = (
                f"self.{table} is made a view of another table, and is also written to: assign it a .copy()"
            )
            raise TypingError(reason, loc=state.func_ir.loc)


def _record(state: Any, statement: Any, own: Effects, live: set[str]) -> set[tuple[Place, Place]]:
    """Add to the function's effects. Returns each table that is replaced, with each place used after."""
    value, replaced, kept = getattr(statement, "value", None), set[Place](), set[tuple[Place, Place]]()
    if isinstance(statement, ir.Return):
        own.returns |= _viewed(state, statement.value.name)
    elif isinstance(statement, ir.SetAttr) and isinstance(state.calltypes[statement].args[1], types.Array):
        sources, made = _viewed(state, statement.value.name), state.func_ir._definitions[statement.value.name]
        if statement.attr not in sources or any(getattr(each, "op", "") != "inplace_binop" for each in made):
            replaced, live = {statement.attr}, live - {statement.value.name}  # which holds the new numbers
            own.copies |= replaced if any(isinstance(each, str) for each in sources - replaced) else set()
    elif isinstance(value, ir.Expr) and value.op == "call":
        called, given = _called(state, value)
        replaced = called.replaces
        kept = {
            (table, found)
            for table, place in called.keeps
            for found in _in_caller(state, {place}, given, set())
        }
        own.writes |= _in_caller(state, called.writes, given, set())
    own.replaces |= replaced
    return kept.union(itertools.product(replaced, _viewed(state, *live) if replaced else ()))


def _called(state: Any, call: Any) -> tuple[Effects, dict[int, str]]:
    """Its effects, and the variable in each position."""
    kind = state.typemap[call.func.name]
    is_method = hasattr(kind, "owner")
    dispatcher = getattr(kind.function if is_method else kind, "dispatcher", None)
    given = dict(enumerate((variable.name for variable in call.args), is_method))
    if dispatcher is None:  # NumPy's
        name = str(getattr(getattr(kind, "typing_key", ""), "__name__", getattr(kind, "typing_key", "")))
        is_view, is_bound = name.removeprefix("array.") in _VIEWING, isinstance(kind, types.BoundFunction)
        return Effects(returns={0} if is_view else set()), {0: call.func.name} if is_bound else given
    code = dispatcher.py_func.__code__
    given |= {code.co_varnames.index(name): variable.name for name, variable in call.kws}
    return _effects[dispatcher.py_func], given


def _in_caller(state: Any, places: set[Place], given: dict[int, str], seen: set[str]) -> set[Place]:
    return {
        found
        for place in places
        for found in ([place] if isinstance(place, str) else _sources(state, given.get(place), seen))
    }


def _viewed(state: Any, *names: str) -> set[Place]:
    return {place for name in names for place in _sources(state, name, set())}


def _sources(state: Any, name: str | None, seen: set[str]) -> Iterator[Place]:
    if name is None or name in seen or isinstance(state.typemap[name], types.Number | types.Boolean):
        return
    seen.add(name)
    for made in state.func_ir._definitions[name]:
        sources = []
        match getattr(made, "op", made):
            case ir.Var():
                sources = [made]
            case ir.Arg():
                yield made.index
            case "getattr" if is_self(state.typemap[made.value.name]):
                yield made.attr
            case "getattr" if isinstance(
                state.typemap[name], types.Array | types.BoundFunction | types.NumpyFlatType
            ):
                sources = [made.value]
            case "call":
                called, given = _called(state, made)
                yield from _in_caller(state, called.returns, given, seen)
            case "inplace_binop":
                sources = [made.lhs]
            case "getitem" if _holds_an_array(state.typemap[made.index.name]):
                pass  # a mask or a list of places, which makes a copy
            case "getitem" | "static_getitem":
                sources = [made.value]
            case str() as operation if operation not in ("binop", "unary", "getattr"):
                sources = made.list_vars()
        for source in sources:
            yield from _sources(state, source.name, seen)


def _holds_an_array(index: Any) -> bool:
    return any(isinstance(part, types.Array) for part in getattr(index, "types", [index]))
