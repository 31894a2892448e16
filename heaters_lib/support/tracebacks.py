"""Show a user's mistake with the user's own lines, and none of the library's."""

import functools
import linecache
import sys
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
_NOT_USERS = {"", "heaters_lib", *sys.stdlib_module_names} - {"__main__"}  # generated code has no name


def with_short_tracebacks(function: Callable[P, R]) -> Callable[P, R]:
    """An error keeps its type, message and cause. One that may be the library's fault keeps its frames."""

    @functools.wraps(function)
    def shortened(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except KeyboardInterrupt as interruption:
            interruption.__traceback__ = _joined([each for each in _entries(interruption) if _is_users(each)])
            raise
        except Exception as error:
            _shorten(error)
            raise  # bare, so that this frame is not added again

    return shortened


def _shorten(error: Exception) -> None:
    entries = _entries(error)
    if _is_refusal(entries[-1]):
        vars(error)["_is_refusal"] = True  # a sweep around this call will no longer find the `raise`
    kept: list[TracebackType] = []
    beneath: list[TracebackType] = []  # what the user's last line called
    for entry in entries:
        if _is_users(entry):
            kept, beneath = [*kept, entry], []
        else:
            beneath.append(entry)
    may_be_ours = "heaters_lib" in map(_package, beneath) and "_is_refusal" not in vars(error)
    error.__traceback__ = _joined(kept + beneath if may_be_ours else kept)


def _is_users(entry: TracebackType) -> bool:
    folders = set(Path(entry.tb_frame.f_code.co_filename).parts)
    return _package(entry) not in _NOT_USERS and not folders & {"site-packages", "dist-packages"}


def _is_refusal(entry: TracebackType) -> bool:
    """Whether this is a `raise` of the library's, whose message says all that there is to say."""
    line = linecache.getline(entry.tb_frame.f_code.co_filename, entry.tb_lineno)
    return _package(entry) == "heaters_lib" and line.lstrip().startswith("raise ")


def _package(entry: TracebackType) -> str:
    return entry.tb_frame.f_globals.get("__name__", "").partition(".")[0]


def _entries(error: BaseException) -> list[TracebackType]:
    """From the outermost call to the line that failed."""
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _joined(entries: list[TracebackType]) -> TracebackType | None:
    joined = None
    for entry in reversed(entries):
        joined = TracebackType(joined, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return joined
