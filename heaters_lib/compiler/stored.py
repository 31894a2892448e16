"""Keep machine code between processes.

Numba's own cache looks only at a function's file, and trusts what it reads. Here the caller gives a key that
covers all that the code reaches, and a damaged entry is never loaded.
"""

import ctypes
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from heaters_lib.compiler.pipelines import ENVIRONMENT, SelfContained
from heaters_lib.compiler.undisturbed import undisturbed
from heaters_lib.support import cache

# Numba's own cache refuses code that names such a symbol, so a user's `cache=True` stays safe.
LINK = "numba.dynamic.globals.heaters."
_TOOLCHAIN = (
    *(sys.version, numba.__version__, llvmlite.__version__, np.__version__),
    sorted(setting for setting in os.environ.items() if setting[0].startswith("NUMBA_")),
    (numba.config.BOUNDSCHECK, int(numba.config.OPT)),  # type: ignore[attr-defined]
    # Read now, since a later edit is not in the code that this process runs.
    [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(Path(__file__).parent.glob("*.py"))],
)
_named: dict[str, Any] = {}  # the functions that other stored code may call
_links: dict[str, "Link"] = {}  # by symbol


def stored(function: Callable[..., Any], key: Callable[[], str | None], **options: Any) -> Any:
    """`njit(function)`, loaded from the cache if it is there. Code whose key is None is not kept."""
    options = {"pipeline_class": SelfContained, "no_cfunc_wrapper": True, **options}
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._cache = _Entries(key)
    _named[f"{function.__module__}.{function.__qualname__}"] = dispatcher
    return dispatcher


class Link(ctypes.Structure):
    """The address of a stored function, and how to compile or load it while that is still null."""

    _fields_ = (("address", ctypes.c_void_p), ("fill", ctypes.py_object))
    target: tuple[str, tuple[Any, ...]]  # the function's name, and its arguments' types


def link(dispatcher: Any, kinds: tuple[Any, ...]) -> str:
    """The symbol of a `Link`, which means this code alone."""

    def fill() -> None:
        dispatcher.compile(kinds)
        code = dispatcher.overloads[kinds]
        _links[symbol].address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)

    symbol = LINK + dispatcher._cache.key_for(kinds, dispatcher.targetctx)
    if symbol not in _links:
        _links[symbol] = Link(None, fill)
        _links[symbol].target = f"{dispatcher.__module__}.{dispatcher.__qualname__}", kinds
        binding.add_symbol(symbol, ctypes.addressof(_links[symbol]))
    return symbol


class _Entries(NullCache):
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, key: Callable[[], str | None]) -> None:
        self.key, self.keys = key, dict[tuple[Any, ...], str]()

    def key_for(self, kinds: tuple[Any, ...], context: Any) -> str | None:
        if kinds not in self.keys and (key := self.key()):
            arguments = [(str(kind), getattr(kind, "fields", None)) for kind in kinds]
            whole = key, arguments, _TOOLCHAIN, context.codegen().magic_tuple()
            self.keys[kinds] = hashlib.sha256(repr(whole).encode()).hexdigest()
        return self.keys.get(kinds)

    def load_overload(self, kinds: tuple[Any, ...], context: Any) -> Any:
        entry = (key := self.key_for(kinds, context)) and cache.read(key)
        with undisturbed():
            return _revived(entry, context) if entry else None

    def save_overload(self, kinds: tuple[Any, ...], result: Any) -> None:
        if kinds in self.keys and cache.folder() and _can_travel(result):
            module = result.library._final_module
            symbols = [
                part.name for part in (*module.functions, *module.global_variables) if part.is_declaration
            ]
            needs = {
                symbol: _links[symbol].target if symbol in _links else None
                for symbol in symbols
                if not symbol.startswith("llvm.")
            }
            *parts, _, reload_init, _ = result._reduce()  # without the annotated source and helpers' data
            cache.write(self.keys[kinds], serialize.dumps((needs, (*parts, "", reload_init, ()))))


def _can_travel(result: Any) -> bool:
    """Whether the code holds no address of this process, and no helper of it leans on Python objects."""
    module, own = result.library._final_module, result.fndesc.env_name
    text, names = str(module), [variable.name for variable in module.global_variables]
    return all(name in _links for name in result.library._dynamic_globals) and not any(
        name.startswith(ENVIRONMENT) and name != own and text.count(name) > 1 for name in names
    )


def _revived(entry: bytes, context: Any) -> Any:
    """The compiled code, unless this process lacks a symbol that it needs: loading it would then abort."""
    needs, parts = pickle.loads(entry)
    rtsys.initialize(context)  # much less than a compilation sets up
    for name, kinds in filter(None, needs.values()):
        if name in _named:
            link(_named[name], kinds)
    is_defined = context.codegen()._engine.is_symbol_defined
    if all(binding.address_of_symbol(symbol) or is_defined(symbol) for symbol in needs):
        return CompileResult._rebuild(context, *parts)
    return None
