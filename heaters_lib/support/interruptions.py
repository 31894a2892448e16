"""Ctrl-C still stops a program, but what had been learned stays within reach."""

import functools
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, suppress

import xarray as xr

_latest: dict[str, Callable[[], xr.Dataset]] = {}


def interrupted() -> xr.Dataset:
    """What the last `train`, `self_play` or `sweep` that Ctrl-C stopped had done, marked `unfinished`."""
    if not _latest:
        raise LookupError("Nothing has been interrupted in this process")
    return _latest["gather"]()


@contextmanager
def keeping(so_far: Callable[[], xr.Dataset], begun: Sized) -> Iterator[None]:
    """On Ctrl-C, leave `so_far()` with the exception, as `result`, and with `interrupted`.

    While `begun` is empty there is nothing to keep, and what an earlier call left stays.
    """
    try:
        yield
    except KeyboardInterrupt as interruption:
        if len(begun):
            # If gathering fails, or a second Ctrl-C cuts it short, `interrupted` does it again.
            _latest["gather"] = functools.cache(lambda: so_far().assign_attrs(unfinished=1))
            vars(interruption).clear()  # of what a call within this one left
            with suppress(Exception):
                vars(interruption)["result"] = interrupted()
                interruption.add_note("heaters_lib.interrupted() returns what was learned so far.")
        elif _latest and not vars(interruption):
            interruption.add_note(
                "Nothing was learned yet. interrupted() still holds an earlier call's result."
            )
        raise
