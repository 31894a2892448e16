"""The argument `start`: where play begins, for each of several policies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.exact.labelled import Plays
from heaters_lib.support.checks import Array, not_distributions


def starts(plays: Plays, start: Any) -> Iterator[Array]:
    """Chances [state] for each policy, from a state's number or from chances, for all or for each."""
    states, around = plays.game.n_states, plays.around
    refusal = f"start should be a state's number, from 0 to {states - 1}, or a chance for each state"
    if _has_two_readings(start, around, states):
        raise ValueError(
            f"start has {states} whole numbers that sum to 1, and there are as many states as policies. "
            "For a chance of each state write floats, and for a state of each policy pass result.final_state "
            "or another labelled array"
        )
    try:
        table = _for_each(plays.game.start if start is None else start, around, states)
    except (KeyError, ValueError):
        each = f"; or one for each of {dict(around.sizes)}" * bool(around.dims)
        given = dict(start.sizes) if isinstance(start, xr.DataArray) else start
        raise ValueError(f"{refusal}{each} (got {given!r:.80})") from None
    for index in np.ndindex(around.shape):
        first = table[index]
        if not_distributions(first) if first.ndim else first not in np.arange(states):
            raise ValueError(f"{refusal} (got {first.tolist()!r:.80})")
        yield first / first.sum() if first.ndim else np.eye(1, states, int(first))[0]


def _has_two_readings(start: Any, around: xr.DataArray, states: int) -> bool:
    table = np.asarray(start, object if isinstance(start, xr.DataArray) else None)
    fits_both = table.dtype.kind in "iu" and table.shape == around.shape and table.shape[-1:] == (states,)
    return fits_both and not not_distributions(table).any()


def _for_each(start: Any, around: xr.DataArray, states: int) -> Array:
    """With the axes of `around`, and one more if it holds chances."""
    if isinstance(start, xr.DataArray):
        shared = [dim for dim in start.indexes if dim in around.coords]
        own = start.sel({dim: around[dim].values for dim in shared if not around[dim].equals(start[dim])})
        shape = {**around.sizes} | ({"state": states} if "state" in own.dims else {})
        table, sizes = own.variable.set_dims(shape).values, tuple(shape.values())
    else:
        table = np.asarray(start)
        are_numbers = table.dtype.kind != "f" and table.shape == around.shape
        sizes = around.shape + (states,) * (table.shape[-1:] == (states,) and not are_numbers)
    if table.dtype.kind not in "iuf":
        raise ValueError
    return np.broadcast_to(table, sizes)
