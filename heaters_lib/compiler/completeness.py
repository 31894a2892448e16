"""Decide whether a fingerprint covers all that a function's machine code is made from."""

from collections.abc import Iterable
from numbers import Number
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.typing.templates import builtin_registry

from heaters_lib.compiler.inspection import is_built_in, is_own_function, package, references

_VERSIONED = {"builtins", "cmath", "math", "numba", "numpy", "operator", "_operator"}  # in every key


def is_complete(things: Iterable[Any]) -> bool:
    """Whether they reach only plain values, plain functions, and packages whose version is known."""
    waiting, seen, ours = list(things), set(), True
    while waiting:
        thing = waiting.pop()
        if is_own_function(thing):
            function = getattr(thing, "py_func", thing)
            if not is_built_in(function) and function not in seen:
                seen.add(function)
                waiting += [found.value for found in references(function)]
                waiting += [function.__defaults__, tuple((function.__kwdefaults__ or {}).values())]
                ours = False
        elif isinstance(thing, tuple) and not any(
            map(is_own_function, thing)
        ):  # those may be compiled already
            waiting += thing
        elif not _is_plain(thing):
            return False
    return ours or not is_numba_extended()


def _is_plain(thing: Any) -> bool:
    if isinstance(thing, ModuleType):  # named without an attribute, so any of them may be used
        return thing.__name__.partition(".")[0] in _VERSIONED
    if isinstance(thing, type):
        return package(thing) in _VERSIONED or issubclass(thing, Exception)
    if callable(thing):
        is_numpys = getattr(np, getattr(thing, "__name__", ""), None) is thing
        is_in_c = isinstance(thing, BuiltinFunctionType) and package(thing) in _VERSIONED
        is_function = isinstance(thing, FunctionType | type(np.sum))
        return is_numpys or is_in_c or (is_function and package(thing) in ("numba", "numpy"))
    return thing is None or isinstance(thing, str | bytes | Number | np.generic | np.ndarray)


def is_numba_extended() -> bool:
    """Whether other code has taught Numba a function, which can change the meaning of any call."""
    templates = (*builtin_registry.functions, *builtin_registry.attributes)
    teachers = {
        package(template._overload_func) for template in templates if hasattr(template, "_overload_func")
    }
    return not teachers <= {"numba", "heaters_lib", ""}  # some of Numba's own belong to no module
