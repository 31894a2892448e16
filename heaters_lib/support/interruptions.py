"""Ctrl-C or an error still stops a program, but what had been learned stays within reach."""

import functools
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, suppress

import xarray as xr

from heaters_lib.support.checks import public

_KEPT = "heaters_lib.interrupted() returns what was learned so far."
_EARLIER = "Nothing was learned yet. interrupted() still holds an earlier call's result."
_latest: dict[str, Callable[[], xr.Dataset]] = {}


@public
def interrupted() -> xr.Dataset:
    """Return what had been learned when `train`, `self_play` or `sweep` was last stopped.

    Ctrl-C, or Jupyter's stop button, raises the usual `KeyboardInterrupt`, but the work so far is kept. An
    error in `self_play` or `sweep` keeps it too. The exception holds the same dataset, as its `result`.

    Returns
    -------
    xarray.Dataset
        What the call would have returned, with the attribute `unfinished`: every run of `train` as far as it
        got, or the finished generations or cells. It can be scored and stored like any other.

    Raises
    ------
    LookupError
        If nothing has been interrupted in this process.

    Examples
    --------
    >>> from heaters_lib import agents, envs, interrupted, train
    >>> def stop(learners):  # stands in for Ctrl-C, once there is something to keep
    ...     if learners[0].q.any():
    ...         raise KeyboardInterrupt
    ...     return 0
    >>> try:
    ...     train(envs.prisoners_dilemma(), agents.QLearning(), runs=1, every=1000, probes={"stop": stop})
    ... except KeyboardInterrupt:
    ...     print(interrupted().lengths.sum().item(), "steps were played")
    1000 steps were played
    """
    if not _latest:
        raise LookupError("Nothing has been interrupted in this process after it had begun to train")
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
