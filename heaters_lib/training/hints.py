"""Say what a learner may have meant by an attribute that does not exist, or that it may not change."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager

from heaters_lib.compiler.guards import READ_ONLY
from heaters_lib.learner import SIGHTS, Seat
from heaters_lib.support.settings import Configurable


def hint(error: Exception) -> str:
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


@contextmanager
def hinting() -> Iterator[None]:
    """Add the hint to an error, as a note."""
    try:
        yield
    except (AttributeError, ValueError) as error:
        if advice := hint(error):
            error.add_note(advice)
        raise
