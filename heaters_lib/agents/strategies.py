"""Settings that are policies: a fixed one to play, or one to start from."""

from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import PlainValidator

from heaters_lib.envs.labels import NEEDS_STATIONARY, POLICY_DIMS
from heaters_lib.learner import Seat
from heaters_lib.policies import has_a_table_each, policy_in
from heaters_lib.support.checks import Array, not_distributions


def frozen_table(values: Any) -> Any:
    """A copy that cannot be changed, with the actions last. It keeps labels that say what each axis is."""
    if isinstance(values, xr.DataArray) and {"action", "action0"} & set(values.dims):
        table: Any = values.astype(float).transpose(..., "action", missing_dims="ignore")
    else:
        table = np.array(values, dtype=float)
    np.asarray(table).flags.writeable = False
    return table


def _distributions(values: Any) -> Any:
    """What can be checked without the game."""
    if values is None:
        return None
    if isinstance(values, str):
        raise ValueError("should be a table, which exact.strategy(game, name, seat) makes from a name")
    values = policy_in(values)
    if has_a_table_each(values):
        return tuple(map(_distributions, values))
    table = frozen_table(values)
    if (
        table.ndim == 0
        or (table.ndim == 1 and not table.any())
        or (_has_broken_rows(np.asarray(table)) and not _is_joint(table))
    ):
        raise ValueError("should hold probabilities that sum to 1 along the last axis, with no NaN")
    return table


def _has_broken_rows(table: Array) -> bool:
    """A row of zeros may be for another seat's turn."""
    return bool((not_distributions(table) & table.any(axis=-1)).any())


def _is_joint(table: Any) -> bool:
    if isinstance(table, xr.DataArray):
        return "action0" in table.dims
    rows = table.reshape(len(table), -1)
    return table.ndim > 2 and bool(not_distributions(table).any()) and not not_distributions(rows).any()


Strategy = Annotated[Any, PlainValidator(_distributions)]


def is_time_dependent(strategy: Any) -> bool:
    """Whether it has a table for each step of an episode."""
    parts = strategy if isinstance(strategy, tuple) else [strategy]
    return any("step" in getattr(part, "dims", ()) for part in parts)


def strategy_table(strategy: Any, seat: Seat) -> Array:
    """A new table [state, action] for this seat and run. None is uniform."""
    if is_time_dependent(strategy):
        raise ValueError(NEEDS_STATIONARY)
    if strategy is None:
        playable = seat.legal if seat._playable is None else seat._playable
        return playable / playable.sum(axis=1, keepdims=True)
    return tables_by_step(strategy, seat)[0]


def tables_by_step(strategy: Any, seat: Seat) -> Array:
    """[step, state, action], from any policy, or from one for each run."""
    found = seat._read(_of_run(strategy, seat))
    if found.around.size > 1:
        dim = max(found.around.dims, key=found.around.sizes.__getitem__)
        raise ValueError(
            f"A seat plays one policy, or one for each run: choose it first, as with .isel({dim}=0)"
        )
    tables = found.tables.reshape(found.tables.shape[-3:])
    return tables / tables.sum(axis=-1, keepdims=True)


def _of_run(strategy: Any, seat: Seat) -> Any:
    """The part for this seat's run, if there is one for each run."""
    if isinstance(strategy, tuple):
        return tuple(_of_run(part, seat) for part in strategy)
    if isinstance(strategy, xr.DataArray):
        if strategy.sizes.get("run", seat.runs) < seat.runs:
            raise ValueError(
                f"The policy for seat {seat.index} has {strategy.sizes['run']} runs, and needs {seat.runs}"
            )
        if strategy.dims == ("run", *POLICY_DIMS[1:]) and not strategy.coords and len(strategy) > 1:
            return strategy.values[seat.run]  # the same, many times as fast
        return strategy.isel(run=seat.run) if strategy.sizes.get("run", 1) > 1 else strategy
    is_joint = _is_joint(strategy)
    if is_joint and seat._mask:  # the tables of a seat that moves in one state also sum to 1
        is_joint = strategy.shape == (seat._mask.joint.shape[0], *seat.action_counts)
        is_joint = is_joint and not strategy.reshape(seat._mask.joint.shape)[~seat._mask.joint].any()
    if strategy.ndim != 3 or is_joint or len(strategy) == seat.agents != seat.runs:
        return strategy
    if len(strategy) == seat.agents and (strategy != strategy[0]).any():
        raise ValueError(
            f"The {len(strategy)} tables of this plain array may be the agents' or the runs'. Pass a "
            "labelled policy, without .values, or give each seat its own table"
        )
    if len(strategy) < seat.runs:
        raise ValueError(
            f"The policy has {len(strategy)} tables, and needs one for each run or for each agent"
        )
    return strategy[seat.run if len(strategy) > 1 else 0]
