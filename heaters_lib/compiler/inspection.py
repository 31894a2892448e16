"""Find what a function's code refers to, and whose code that is."""

import dis
import functools
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from numba.core.dispatcher import Dispatcher

NEVER_COMPILED = ("start", "check")
OUTSIDE = sys.stdlib_module_names - {"__main__"} | {
    "numpy",
    "numba",
    "scipy",
    "pydantic",
    "xarray",
    "pandas",
    "matplotlib",
    "IPython",
    "tqdm",
    "platformdirs",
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
    return isinstance(thing, FunctionType | Dispatcher) and package(thing) not in OUTSIDE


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


def names_in(code: CodeType) -> set[str]:
    """The attributes and globals that the code names, also in its comprehensions and inner functions."""
    return set(code.co_names).union(
        *(names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    )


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
