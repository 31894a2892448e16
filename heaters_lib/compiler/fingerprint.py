"""A hash that changes whenever a piece of code, or anything that it reaches, is edited."""

import dataclasses
import functools
import hashlib
import inspect
import sys
from collections.abc import Mapping
from enum import Enum
from io import IOBase
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numba import types

from heaters_lib.compiler.inspection import (
    OUTSIDE,
    Reference,
    class_attributes,
    is_built_in,
    is_own_function,
    package,
    references,
)
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import unchecked
from heaters_lib.support.settings import Configurable

_unread: dict[int, Any] = {}  # kept alive, so that no other object gets the same id


class Version(NamedTuple):
    """Tells pieces of code apart within one process."""

    fingerprint: str = ""
    unread: tuple[int, ...] = ()  # the ids of what the fingerprint knows by name alone, such as a C function


def fingerprint(thing: Any) -> str:
    """A hash of a learner, class or function, with all the code and constants that it reaches.

    It is the same in every process of one Python version, and ignores where the code stands in its file.
    """
    return _digest(_content(thing, {}, []))


def version(thing: Any) -> Version:
    unread: list[Any] = []
    content = _content(thing, {}, unread)
    _unread.update({id(each): each for each in unread})
    return Version(_digest(content), tuple(map(id, unread)))


def _digest(content: Any) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()


def _content(thing: Any, seen: dict[int, Any], unread: list[Any]) -> Any:
    match thing:
        case None | str() | bytes() | int() | float():  # most things, so they come first
            return repr(thing)
        case FunctionType() | type():  # which spares them the tests below
            pass
        case list() | tuple():
            return (
                type(thing).__name__,
                getattr(thing, "_fields", ()),
                [_content(item, seen, unread) for item in thing],
            )
        case Number() | range() | slice() | np.generic() | np.dtype() | types.Type() | Enum() | PurePath():
            return repr(thing)
        case CodeType():
            return _code_digest(thing)
        case set() | frozenset():
            return sorted(repr(_content(item, dict(seen), unread)) for item in thing)
        case np.ndarray() if thing.dtype != object:
            return thing.shape, thing.flags.fnc, str(thing.dtype), hashlib.sha256(thing.tobytes()).hexdigest()
    if is_own_function(thing := unchecked(thing)) or (
        isinstance(thing, type) and package(thing) not in OUTSIDE
    ):
        if id(thing) in seen:  # by its place, since two functions may share a name
            return list(seen).index(id(thing))
        seen[id(thing)] = thing
        if isinstance(thing, type):
            return thing.__name__, _content(_members(thing), seen, unread)
        function = getattr(thing, "py_func", thing)
        named = {found.path: found for found in references(function) if not _is_incidental(function, found)}
        parts = [function.__defaults__, function.__kwdefaults__, *(found.value for found in named.values())]
        return _code_digest(function.__code__), list(named), _content(parts, seen, unread)
    if (parts := _parts(thing)) is not None:
        if id(thing) in seen:  # it contains itself
            return type(thing).__name__
        seen[id(thing)] = thing
        content = _content(parts, seen, unread)
        del seen[id(thing)]
        return content
    unread.append(thing)
    return getattr(thing, "__module__", None), getattr(thing, "__name__", type(thing).__name__)


@functools.cache
def _code_digest(code: CodeType) -> str:
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_argcount
    return fingerprint([code.co_code, code.co_exceptiontable, names, code.co_consts])


def _parts(thing: Any) -> Any:
    """What a composite value is made of, or None if it is known by its name alone."""
    match thing:
        case Configurable():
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
        case ModuleType() if _is_users_module(thing):  # named without an attribute, so any may be used
            return {name: value for name, value in vars(thing).items() if not name.startswith("__")}
        case SimpleNamespace():
            return vars(thing)
    if _is_users_object(thing):
        return type(thing), object.__getstate__(thing)
    return getattr(thing, "__wrapped__", None) if callable(thing) else None


def _is_users_object(thing: Any) -> bool:
    """An installed package's objects are not looked into: a kernel's stdout leads to the whole kernel."""
    cls = type(thing)
    if isinstance(thing, type | ModuleType) or package(cls) in OUTSIDE or is_built_in(cls):
        return False
    return cls.__module__ == "__main__" or not _is_installed(sys.modules.get(cls.__module__))


def _is_users_module(module: ModuleType) -> bool:
    is_known = module.__name__.partition(".")[0] in {*OUTSIDE, "heaters_lib", "__main__"}
    return not (is_known or _is_installed(module))


def _is_installed(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None) or ""
    return bool({"site-packages", "dist-packages"} & set(PurePath(file).parts))


def _members(cls: type) -> list[tuple[str, Any]]:
    """In the order of their names, since sending a class to another process may shuffle them."""
    special = ("__call__", "__getitem__", "__post_init__" if dataclasses.is_dataclass(cls) else "__init__")
    members = class_attributes(cls) | {name: inspect.getattr_static(cls, name, None) for name in special}
    return sorted(members.items())


def _is_incidental(function: FunctionType, reference: Reference) -> bool:
    """Whether this belongs to the process and not to the code, as the library's own caches do."""
    name, value = reference.path[-1], reference.value
    is_private = is_built_in(function) and name[0] == "_" and name.islower()
    is_cache = is_private and isinstance(value, dict | set | list)
    is_pythons = len(reference.path) > 1 and reference.path[0] in sys.stdlib_module_names
    return is_cache or (is_pythons and isinstance(value, Mapping | IOBase))  # sys.modules, sys.stderr
