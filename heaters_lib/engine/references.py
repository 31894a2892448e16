"""Find what a function's code refers to, and so notice when any of it is edited."""

import dataclasses
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from io import IOBase
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numba.extending import is_jitted

from heaters_lib.description import Description
from heaters_lib.envs.game import MarkovGame

_OUTSIDE = sys.stdlib_module_names - {"__main__"} | {
    "numpy",
    "numba",
    "scipy",
    "pydantic",
    "xarray",
    "pandas",
    "matplotlib",
    "IPython",
    "tqdm",
    "psutil",
    "filelock",
    "llvmlite",
    "dask",
    "distributed",
}


class Reference(NamedTuple):
    path: tuple[str, ...]  # a global or enclosed name, then attributes for as long as they are a module's
    value: Any
    line: int


def package(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def is_built_in(thing: Any) -> bool:
    return package(thing) == "heaters_lib"


def is_own_function(thing: Any) -> bool:
    """Whether this is a function of ours or of the user's, as opposed to NumPy's or Python's."""
    return (isinstance(thing, FunctionType) or is_jitted(thing)) and package(thing) not in _OUTSIDE


def references(function: FunctionType) -> Iterator[Reference]:
    """Each global or enclosed value that the function names, as it is now."""
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a name that has not been assigned yet
            enclosed[name] = cell.cell_contents
    for (name, *attributes), is_global, line in _chains(function.__code__):
        scope = function.__globals__ if is_global else enclosed
        if name in scope:
            path, value = [name], scope[name]
            for attribute in attributes:
                if not (isinstance(value, ModuleType) and hasattr(value, attribute)):
                    break
                path.append(attribute)
                value = getattr(value, attribute)
            yield Reference(tuple(path), value, line)


def _chains(code: CodeType) -> tuple[tuple[list[str], bool, int], ...]:
    return _chains_at(code, code.co_filename)  # code objects compare equal whatever their file


@functools.cache
def _chains_at(code: CodeType, _: str) -> tuple[tuple[list[str], bool, int], ...]:
    found = []
    chain: list[str] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            chain = [instruction.argval]
            line = instruction.positions and instruction.positions.lineno
            found.append((chain, instruction.opname == "LOAD_GLOBAL", line or code.co_firstlineno))
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            chain = []
    nested = [chain for inner in code.co_consts if isinstance(inner, CodeType) for chain in _chains(inner)]
    return (*found, *nested)


def class_attributes(cls: type) -> dict[str, Any]:
    """What the class and its bases define, without Python's own machinery."""
    merged = {name: value for base in reversed(cls.__mro__[:-1]) for name, value in vars(base).items()}
    return {name: value for name, value in merged.items() if not name.startswith("__")}


def fingerprint(thing: Any) -> str:
    """A hash of a learner, class or function, with all the code and constants that it reaches.

    It is the same in every process of one Python version, and ignores where the code stands in its file.
    """
    return hashlib.sha256(repr(_content(thing, {})).encode()).hexdigest()


def _content(thing: Any, seen: dict[int, Any]) -> Any:
    if is_own_function(thing) or (isinstance(thing, type) and package(thing) not in _OUTSIDE):
        if id(thing) in seen:
            return thing.__name__
        seen[id(thing)] = thing
        if isinstance(thing, type):
            return thing.__name__, _content(_members(thing), seen)
        function = getattr(thing, "py_func", thing)
        reached = [found.value for found in references(function) if not _is_incidental(function, found)]
        return _content([function.__code__, function.__defaults__, function.__kwdefaults__, reached], seen)
    match thing:
        case None | str() | bytes() | Number() | range() | slice() | np.generic() | Enum() | PurePath():
            return repr(thing)
        case list() | tuple():
            return [_content(item, seen) for item in thing]
        case CodeType():
            return thing.co_code, thing.co_names, thing.co_varnames, _content(thing.co_consts, seen)
        case set() | frozenset():
            return sorted(repr(_content(item, dict(seen))) for item in thing)
        case np.ndarray() if thing.dtype != object:
            return thing.shape, str(thing.dtype), hashlib.sha256(thing.tobytes()).hexdigest()
    if (parts := _parts(thing)) is not None:
        if id(thing) in seen:  # it contains itself
            return type(thing).__name__
        seen[id(thing)] = thing
        content = _content(parts, seen)
        del seen[id(thing)]
        return content
    return getattr(thing, "__name__", type(thing).__name__)


def _parts(thing: Any) -> Any:
    """What a composite value is made of, or None if it is known by its name alone."""
    match thing:
        case Description():
            return type(thing), thing.settings
        case MarkovGame():
            return thing.digest, thing.states, thing.actions, thing.settings
        case staticmethod() | classmethod():
            return thing.__func__
        case property():
            return thing.fget
        case functools.cached_property():
            return thing.func
        case functools.partial():
            return thing.func, thing.args, thing.keywords
        case MethodType():
            return thing.__func__, thing.__self__
        case np.ndarray():
            return thing.tolist()
        case xr.DataArray() | xr.Dataset():
            return thing.to_dict(data="array")
        case pd.Series() | pd.DataFrame():
            return thing.to_numpy(), [axis.tolist() for axis in thing.axes]
        case Mapping():
            return list(thing.items())
        case SimpleNamespace():
            return vars(thing)
    if _is_users_object(thing):
        return type(thing), object.__getstate__(thing)
    return getattr(thing, "__wrapped__", None) if callable(thing) else None


def _is_users_object(thing: Any) -> bool:
    """An installed package's objects are not looked into: a kernel's stdout leads to the whole kernel."""
    cls = type(thing)
    if isinstance(thing, type | ModuleType) or package(cls) in _OUTSIDE or is_built_in(cls):
        return False
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    return cls.__module__ == "__main__" or not {"site-packages", "dist-packages"} & set(PurePath(file).parts)


def _members(cls: type) -> list[tuple[str, Any]]:
    """In the order of their names, since sending a class to another process may shuffle them."""
    special = ("__call__", "__getitem__", "__post_init__" if dataclasses.is_dataclass(cls) else "__init__")
    members = class_attributes(cls) | {name: inspect.getattr_static(cls, name, None) for name in special}
    return sorted(members.items())


def _is_incidental(function: FunctionType, reference: Reference) -> bool:
    """Whether this belongs to the process and not to the code, as the library's own caches do."""
    name, value = reference.path[-1], reference.value
    is_cache = is_built_in(function) and isinstance(value, dict | set) and name[0] == "_" and name.islower()
    is_pythons = len(reference.path) > 1 and reference.path[0] in sys.stdlib_module_names
    return is_cache or (is_pythons and isinstance(value, Mapping | IOBase))  # sys.modules, sys.stderr
