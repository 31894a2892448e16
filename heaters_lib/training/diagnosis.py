"""Explain a learner's failure. If compiled code fails, the same step is played again as plain Python."""

import difflib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from heaters_lib.compiler import plain_objects
from heaters_lib.compiler.complaints import complaint
from heaters_lib.compiler.entries import LOOP_FILE
from heaters_lib.compiler.guards import READ_ONLY
from heaters_lib.compiler.loop import LANES
from heaters_lib.learner import SIGHTS, IllegalMove, LearnerError, Seat, quote
from heaters_lib.support.settings import Configurable
from heaters_lib.training import players
from heaters_lib.training.batch import Batch
from heaters_lib.training.plain_loop import play

_LIBRARY = str(Path(__file__).parent.parent)
_TRIAL_STEPS = 200  # of plain Python, to tell a plain mistake from code that only the compiler rejects
_CALLERS = players.__file__, plain_objects.__file__  # of a learner's methods


def compile_loop(batch: Batch) -> None:
    """Compile the batch's loop, or say why it will not compile."""
    if error := _compiled_failure(batch, 0):
        with np.errstate(divide="raise", invalid="raise"):
            replay(batch, min(_TRIAL_STEPS, batch.protocol.most_steps))
        reason, places = complaint(error)
        raise LearnerError(
            f"{suspects(batch)} cannot be compiled: {reason}{_quoted(places)}\n"
            f"{'Under until_stable, policy is compiled too. ' * bool(batch.protocol.until_stable)}"
            "act and learn may use numbers, arrays, loops and most of NumPy. "
            "train(..., compiled=False) runs any Python."
        ) from None


def advance_compiled(batch: Batch, count: int) -> None:
    """Play so many steps. Runs are deterministic, so after a failure a fresh copy reaches the same step."""
    if error := _compiled_failure(batch, count):
        records, taken = batch.records, batch.steps_taken
        settling = taken - records["changed"] == batch.protocol.until_stable  # it reads policies after a step
        short = ~records["over"] & ((taken < batch.time + count) | settling)
        first = short.argmax() // LANES * LANES
        group = slice(first, first + LANES)
        again = Batch(batch.seating, batch.numbers[group], batch.protocol, batch.game)
        again.advance(max(0, int(taken[group][short[group]].min()) - 1), compiled=True)
        with np.errstate(divide="raise", invalid="raise"):
            replay(again, 2)
        raise LearnerError(f"{suspects(batch)} failed in compiled code only: {error!r}") from error


def _compiled_failure(batch: Batch, count: int) -> Exception | None:
    """The error is returned, so that its long text is not printed above the explanation."""
    batch.make_room(count)  # a lack of memory is no fault of a learner's
    try:
        batch.advance(count, compiled=True)
    except Exception as error:
        return error
    return None


def replay(batch: Batch, steps: int) -> None:
    """Raise a readable error if plain Python fails within so many steps."""
    returned: list[tuple[str, int]] = []
    actor = [suspects(batch)]

    def watch(frame: FrameType, event: str, _: Any) -> None:
        is_called = frame.f_back and frame.f_back.f_code.co_filename in _CALLERS
        if is_called and isinstance(frame.f_locals.get("self"), Configurable):
            actor[0] = f"{type(frame.f_locals['self']).__name__}.{frame.f_code.co_name}"
            if event == "return" and frame.f_code.co_name == "act":
                returned[:] = [(frame.f_code.co_filename, frame.f_lineno)]

    profiler = sys.getprofile()
    try:
        sys.setprofile(watch)
        batch.advance(steps, compiled=False)
    except Exception as error:
        sys.setprofile(profiler)
        frames = list(traceback.walk_tb(error.__traceback__))
        run = next(frame.f_locals["run"] for frame, _ in frames if frame.f_code is play.__code__)
        is_action = frames[-1][0].f_code.co_name == "checked_action" or isinstance(error, IllegalMove)
        places = returned if is_action else [(frame.f_code.co_filename, line) for frame, line in frames[::-1]]
        number = next(number for number, own in zip(batch.numbers, batch.runs, strict=True) if own is run)
        moment = f"run {number}, episode {run.episode}, step {run.step}"
        message = f"{actor[0]} failed in {moment}: {type(error).__name__}: {error}{_quoted(places)}"
        # It repeats the error's message and takes its frames and cause, so the error need not be printed too.
        explained = LearnerError(f"{message}\n{_hint(error)}".rstrip())
        raise explained.with_traceback(error.__traceback__) from error.__cause__
    finally:
        sys.setprofile(profiler)


def suspects(batch: Batch) -> str:
    """The names of the user's learners, or of all if there are none."""
    parts = [part for name, part in batch.seating.layout.parts.items() if name.startswith("seat")]
    return " or ".join(dict.fromkeys(part.cls.__name__ for part in [p for p in parts if p.checked] or parts))


def _quoted(places: list[tuple[str, int]]) -> str:
    """The innermost line of the user's code, or failing that of the library's."""
    return quote(*min(places, key=lambda place: _is_library(place[0]))) if places else ""


def _is_library(file: str) -> bool:
    return file.startswith((_LIBRARY, LOOP_FILE)) or bool({"numpy", "numba", "scipy"} & set(Path(file).parts))


@contextmanager
def hinting() -> Iterator[None]:
    """Add a note on what a learner may have meant by an attribute that it lacks, or may not change."""
    try:
        yield
    except (AttributeError, ValueError) as error:
        if advice := _hint(error):
            error.add_note(advice)
        raise


def _hint(error: Exception) -> str:
    """A sentence, or nothing. A name that exists is a property, which has given its own reason."""
    if isinstance(error, ValueError) and "is read-only" in str(error):
        return f"{READ_ONLY}."
    if not isinstance(error, AttributeError) or not error.name or error.name in dir(error.obj):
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
