"""Compile a plain Python function together with the plain helpers that it calls.

Numba reads a global only when it comes to compile, which it does again for each shape of the tables, and it
holds a large array by its address. So compiled code gets private copies, made when its version is taken.
"""

import functools
import operator
import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import is_jitted

from heaters_lib.compiler.fingerprint import Version, fingerprint, version
from heaters_lib.compiler.inspection import (
    NEVER_COMPILED,
    OUTSIDE,
    class_attributes,
    is_built_in,
    is_own_function,
    references,
)
from heaters_lib.compiler.pipelines import ForInlining
from heaters_lib.support.checks import unchecked

# No fastmath, so that results hold on every processor.
_INNER: dict[str, Any] = {"nogil": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_OPTIONS: dict[bool, Any] = {
    False: _INNER | {"boundscheck": False, "error_model": "numpy"},
    True: _INNER | {"boundscheck": True, "error_model": "python"},
}
_compiled: dict[tuple[FunctionType, Version, bool, type], Any] = {}
_fresh: dict[tuple[FunctionType, Version], Any] = {}
_copies: dict[str, Any] = {}  # by content, so that all the functions that name a large array share one


class Uncompilable(Exception):
    """Code that would compile, but must not."""

    def __init__(self, reason: str, function: FunctionType, line: int) -> None:
        super().__init__(f'{reason}\n\nFile "{function.__code__.co_filename}", line {line}:')


def compile_function(
    function: Any, checked: bool, callers: tuple[Any, ...] = (), pipeline: type = ForInlining
) -> Any:
    """The function for use inside compiled code; if `checked`, every index is tested against its table."""
    if is_jitted(function := unchecked(function)):
        if is_built_in(function):
            return function
        function = function.py_func
    key = function, version(function), checked, pipeline
    if key not in _compiled:
        options = _OPTIONS[checked] | {
            "forceinline": not hasattr(function, "is_seldom"),
            "pipeline_class": pipeline,
        }
        _compiled[key] = njit(**options)(with_compiled_helpers(function, checked, callers))
    return _compiled[key]


def with_compiled_helpers(
    function: FunctionType, checked: bool, callers: tuple[Any, ...] = ()
) -> FunctionType:
    """A copy of the function that no later edit reaches. The original stays plain, for the debugger."""
    callers = (*callers, function)
    code = function.__code__
    scope = dict(function.__globals__)
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for (name, *attributes), value, line in references(function):
        root = cells[name].cell_contents if name in cells else scope[name]
        if _draws_outside_the_stream(root, attributes, value):
            reason = "This generator ignores the seed, so results could not be repeated. Use self.random()"
            raise Uncompilable(reason, function, line)
        if is_own_function(value):
            if getattr(value, "py_func", value) in callers:
                raise Uncompilable("A helper may not call itself. Write a loop", function, line)
            root = _replaced(root, attributes, compile_function(value, checked, callers))
        elif not _is_outside_module(root):
            root = _replaced(root, attributes, _private(value, {}))
        if name in cells:
            cells[name] = CellType(root)
        else:
            scope[name] = root
    if is_built_in(function):
        scope["CHECKING"] = checked
    defaults = _private(function.__defaults__, {})
    copy = FunctionType(code, scope, function.__name__, defaults, tuple(cells.values()))
    copy.__kwdefaults__ = {
        name: _private(value, {}) for name, value in (function.__kwdefaults__ or {}).items()
    }
    return copy


@contextmanager
def with_fresh_helpers(classes: Iterable[type]) -> Iterator[None]:
    """For plain methods. A helper that the user compiled would keep the globals of its first call."""
    members = [item for cls in classes if not is_built_in(cls) for item in class_attributes(cls).items()]
    waiting = [
        each for name, each in members if name not in NEVER_COMPILED and isinstance(each, FunctionType)
    ]
    with ExitStack() as restoring:
        for function in waiting:  # grows with the plain helpers of each
            for (*modules, name), value, _ in () if is_built_in(function) else references(function):
                if not is_own_function(value) or is_built_in(value):
                    continue
                if not is_jitted(value):
                    waiting += [value] * (value not in waiting)
                elif (*modules, name)[
                    0
                ] not in function.__code__.co_freevars and value not in _fresh.values():
                    scope = functools.reduce(
                        lambda outer, inner: vars(outer[inner]), modules, function.__globals__
                    )
                    restoring.callback(scope.__setitem__, name, value)
                    scope[name] = _recompiled(value)
        yield


def _recompiled(helper: Any) -> Any:
    key = helper.py_func, version(helper)
    if key not in _fresh:
        try:
            _fresh[key] = njit(boundscheck=True)(with_compiled_helpers(helper.py_func, checked=True))
        except Uncompilable:  # which compiled training reports
            return helper
    return _fresh[key]


def _private(value: Any, modules: dict[ModuleType, ModuleType]) -> Any:
    """A copy of all that Numba can read in a value, and that an edit could change."""
    if isinstance(value, np.ndarray | np.void):
        key = fingerprint(value)
        return _copies[key] if key in _copies else _copies.setdefault(key, value.copy("A"))
    if isinstance(value, tuple):
        items = [_private(item, modules) for item in value]
        is_same = all(map(operator.is_, items, value))
        return value if is_same else getattr(value, "_make", tuple)(items)
    if isinstance(value, ModuleType) and not _is_outside_module(value):
        if value not in modules:
            modules[value] = ModuleType(value.__name__)
            vars(modules[value]).update({name: _private(each, modules) for name, each in vars(value).items()})
        return modules[value]
    return value


def _is_outside_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__.partition(".")[0] in OUTSIDE


def _draws_outside_the_stream(root: Any, attributes: list[str], value: Any) -> bool:
    generator = getattr(value, "__self__", value)
    return (
        root in (random, np.random) or (root is np and attributes[:1] == ["random"])
        if isinstance(root, ModuleType)
        else isinstance(generator, random.Random | np.random.RandomState | np.random.Generator)
    )


def _replaced(root: Any, attributes: list[str], value: Any) -> Any:
    """`root` with `value` at the end of the path, leaving the real modules on the way untouched."""
    if not attributes:
        return value
    module = ModuleType(root.__name__)
    vars(module).update(vars(root))
    setattr(module, attributes[0], _replaced(getattr(root, attributes[0]), attributes[1:], value))
    return module
