"""Show a user's mistake with the user's own lines, and none of the library's."""

import difflib
import dis
import functools
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import ParamSpec, TypeVar

from heaters_lib.compiler.inspection import OUTSIDE
from heaters_lib.learner import SIGHTS, LearnerError, Seat
from heaters_lib.support.settings import Configurable

P = ParamSpec("P")
R = TypeVar("R")
_RAISE = bytes([dis.opmap["RAISE_VARARGS"]])


def with_short_tracebacks(function: Callable[P, R]) -> Callable[P, R]:
    """An error keeps its type and its message. One that may be the library's fault keeps its frames too."""

    @functools.wraps(function)
    def shortened(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except KeyboardInterrupt as interruption:
            interruption.__traceback__ = _users_part(interruption.__traceback__)
            raise
        except Exception as error:
            _shorten(error)
            raise  # bare, so that this frame is not added again

    return shortened


def hint(error: BaseException) -> str:
    """What a learner may have meant by an attribute that does not exist."""
    if not isinstance(error, AttributeError) or not error.name:
        return ""
    if isinstance(error.obj, tuple) and hasattr(error.obj, "_fields"):
        acting = type(error.obj).__name__.startswith("Now")
        for name, sight in SIGHTS.items():
            if error.name in (sight.acting if acting else sight.learning):
                return f"A learner gets only what it declares: add {name!r} to its `sees`."
        return f"The fields here are: {', '.join(error.obj._fields)}."
    if isinstance(error.obj, Configurable | Seat):
        for name in difflib.get_close_matches(error.name, dir(error.obj), n=1):
            return f"Did you mean {name!r}?"
    return ""


def _shorten(error: Exception) -> None:
    if isinstance(error, LearnerError) and error.__cause__:  # its message repeats that of the cause
        error.__traceback__, error.__cause__ = error.__cause__.__traceback__, None
    own, is_known = _users_part(error.__traceback__), "_shortened" in vars(error)
    if own or is_known or isinstance(error, LearnerError) or _is_refusal(error.__traceback__):
        error.__traceback__, vars(error)["_shortened"] = own, True  # for a sweep around this call
        if not is_known and (advice := hint(error)):
            error.add_note(advice)


def _users_part(entry: TracebackType | None) -> TracebackType | None:
    kept = None
    for each in reversed(_entries(entry)):
        if _is_users(each.tb_frame):
            kept = TracebackType(kept, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return kept


def _is_users(frame: FrameType) -> bool:
    return _package(frame) not in {*OUTSIDE, "heaters_lib"}


def _is_refusal(entry: TracebackType | None) -> bool:
    """Whether it ends at a `raise` of the library's, whose message says all that there is to say."""
    last = _entries(entry)[-1]
    instruction = last.tb_frame.f_code.co_code[last.tb_lasti : last.tb_lasti + 1]
    return _package(last.tb_frame) == "heaters_lib" and instruction == _RAISE


def _entries(entry: TracebackType | None) -> list[TracebackType]:
    entries = []
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _package(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "").partition(".")[0]
