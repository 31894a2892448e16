"""Ctrl-C or an error still stops a program, but what had been learned stays within reach."""

import functools
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, suppress

import xarray as xr

_KEPT = "heaters_lib.interrupted() returns what was learned so far."
_EARLIER = "Nothing was learned yet. interrupted() still holds an earlier call's result."
_latest: dict[str, Callable[[], xr.Dataset]] = {}


def interrupted() -> xr.Dataset:
    """What the last `train`, `self_play` or `sweep` that was stopped had done, marked `unfinished`.

    That is after Ctrl-C or, for the last two, after an error.
    """
    if not _latest:
        raise LookupError("Nothing has been interrupted in this process")
    return _latest["gather"]()


@contextmanager
def keeping(so_far: Callable[[], xr.Dataset], begun: Sized, *errors: type[Exception]) -> Iterator[None]:
    """On Ctrl-C or these `errors`, leave `so_far()` with the exception, as `result`, and with `interrupted`.

    While `begun` is empty there is nothing to keep, and what an earlier call left stays.
    """
    stops: tuple[type[BaseException], ...] = KeyboardInterrupt, *errors
    try:
        yield
    except stops as stop:
        notes = getattr(stop, "__notes__", [])
        if len(begun):
            # If gathering fails, or a second Ctrl-C cuts it short, `interrupted` does it again.
            _latest["gather"] = functools.cache(lambda: so_far().assign_attrs(unfinished=1))
            if _KEPT in notes:  # by a call within this one
                del vars(stop)["result"]
            notes[:] = [note for note in notes if note not in (_KEPT, _EARLIER)]
            with suppress(Exception):
                vars(stop).setdefault("result", interrupted())  # an error may have a result of its own
                stop.add_note(_KEPT)
        elif _latest and isinstance(stop, KeyboardInterrupt) and not notes:
            stop.add_note(_EARLIER)
        raise
