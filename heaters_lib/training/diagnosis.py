"""Explain a failure in compiled code, by playing the same step again as plain Python."""

import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from heaters_lib.compiler import plain_objects
from heaters_lib.compiler.complaints import complaint
from heaters_lib.compiler.entries import LOOP_FILE
from heaters_lib.compiler.loop import LANES
from heaters_lib.learner import LearnerError, quote
from heaters_lib.support.settings import Configurable
from heaters_lib.training import players
from heaters_lib.training.batch import Batch
from heaters_lib.training.hints import hint
from heaters_lib.training.plain_loop import play

_LIBRARY = str(Path(__file__).parent.parent)
_TRIAL_STEPS = 200  # of plain Python, to tell a plain mistake from code that only the compiler rejects


class Crash(Exception):
    """Carries a failed batch from its thread to the caller's, where it is explained."""


def explain_crash(batch: Batch, count: int, error: Exception) -> NoReturn:
    """Runs are deterministic, so a fresh copy of the group that stopped short reaches the failing step."""
    records, taken = batch.records, batch.steps_taken
    surveying = taken - records["changed"] == batch.protocol.until_stable  # which follows a counted step
    short = ~records["over"] & ((taken < batch.time + count) | surveying)
    first = short.argmax() // LANES * LANES
    group = slice(first, first + LANES)
    again = Batch(batch.seating, batch.numbers[group], batch.protocol, batch.game)
    again.advance(max(0, int(taken[group][short[group]].min()) - 1), compiled=True)
    with np.errstate(divide="raise", invalid="raise"):
        replay(again, 2)
    raise LearnerError(f"{suspects(batch)} failed in compiled code only: {error!r}") from error


def explain_rejection(batch: Batch, error: Exception) -> NoReturn:
    """Say why the loop would not compile."""
    with np.errstate(divide="raise", invalid="raise"):
        replay(batch, min(_TRIAL_STEPS, batch.protocol.most_steps))
    reason, places = complaint(error)
    raise LearnerError(
        f"{suspects(batch)} cannot be compiled: {reason}{_quoted(places)}\n"
        f"{'Under until_stable, policy is compiled too. ' * bool(batch.protocol.until_stable)}"
        "act and learn may use numbers, arrays, loops and most of NumPy. "
        "train(..., compiled=False) runs any Python."
    ) from None


def replay(batch: Batch, steps: int) -> None:
    """Raise a readable error if plain Python fails within so many steps."""
    returned: list[tuple[str, int]] = []
    actor = [suspects(batch)]

    def watch(frame: FrameType, event: str, _: Any) -> None:
        is_called = frame.f_back and frame.f_back.f_code.co_filename in (
            players.__file__,
            plain_objects.__file__,
        )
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
        is_action = frames[-1][0].f_code.co_name == "checked_action"
        places = (
            returned if is_action else [(frame.f_code.co_filename, line) for frame, line in reversed(frames)]
        )
        number = next(number for number, own in zip(batch.numbers, batch.runs, strict=True) if own is run)
        moment = f"run {number}, episode {run.episode}, step {run.step}"
        message = f"{actor[0]} failed in {moment}: {type(error).__name__}: {error}{_quoted(places)}"
        # It repeats the error's message and takes its frames and cause, so the error need not be printed too.
        explained = LearnerError(f"{message}\n{hint(error)}".rstrip())
        raise explained.with_traceback(error.__traceback__) from error.__cause__
    finally:
        sys.setprofile(profiler)


def _quoted(places: list[tuple[str, int]]) -> str:
    """The innermost line of the user's code, or failing that of the library's."""
    users = [(file, line) for file, line in places if _is_users(file)]
    for file, line in (users or places)[:1]:
        return quote(file, line)
    return ""


def _is_users(file: str) -> bool:
    parts = set(Path(file).parts)
    return not file.startswith((_LIBRARY, LOOP_FILE)) and not parts & {"numpy", "numba", "scipy"}


def suspects(batch: Batch) -> str:
    """The names of the user's learners, or of all if there are none."""
    parts = [part for name, part in batch.seating.layout.parts.items() if name.startswith("seat")]
    return " or ".join(dict.fromkeys(part.cls.__name__ for part in [p for p in parts if p.checked] or parts))
