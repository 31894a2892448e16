"""Find the runs in whatever holds them, and the episodes that they played to the end."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib.stats.intervals import Pairs
from heaters_lib.support.checks import Array


def labelled(values: Any) -> xr.DataArray | None:
    """`values` with the dimension "run", or None if it names none of its axes."""
    if isinstance(values, pd.Series | pd.DataFrame):
        values = _from_pandas(values)
    if not isinstance(values, xr.DataArray):
        return None
    if "run" not in values.dims:
        raise ValueError(f"Statistics are over the dimension 'run', and these values have only {values.dims}")
    return values


def runs_first(values: Any) -> Array:
    """A plain array [run, ...], with NaN for what is not complete."""
    named = labelled(values)
    return np.asarray(values if named is None else completed(named).transpose("run", ...), dtype=float)


def completed(values: xr.DataArray) -> xr.DataArray:
    """NaN wherever the coordinate `complete` is false: a sum over agents would have left a 0 there."""
    return values.where(values.complete).drop_vars("complete") if "complete" in values.coords else values


def complete_returns(result: xr.Dataset) -> xr.DataArray:
    """A result's returns, with NaN for each episode that was cut short or never played."""
    if "complete" in result.coords:
        return completed(result.returns)
    lengths = result.lengths
    complete = lengths > 0
    if "budget" in result.attrs:  # unless it ran its full length, the episode that spent the budget was cut
        budget, steps = result.attrs["budget"], result.attrs["steps"]
        complete &= (lengths.cumsum("episode") < budget) | (lengths == steps)
    return result.returns.where(complete)


def summed_returns(result: xr.Dataset) -> xr.DataArray:
    """The agents' total (run, episode), in the episodes that every run completed."""
    return reached_by_all(complete_returns(result).sum("agent", skipna=False))


def reached_by_all(values: xr.DataArray, along: Hashable = "episode") -> xr.DataArray:
    """The episodes that every run completed. Runs that completed none are left out."""
    values = completed(values).dropna("run", how="all")
    # Later episodes belong to the runs whose episodes were shortest, which are not a fair sample.
    values = values.assign_coords({along: values[along]}).dropna(along)
    if not values.size:
        raise ValueError(f"There is no {along} that these runs completed")
    return values


def shared_runs(first: xr.DataArray | None, second: xr.DataArray | None) -> Pairs:
    """The positions of the runs with one label in both. Plain arrays have no labels, so share none."""
    if first is not None and second is not None:
        one, two = first.get_index("run"), second.get_index("run")
        if one.equals(two):
            return np.arange(len(one)), np.arange(len(two))
        if one.is_unique and two.is_unique:
            places = two.get_indexer(one)
            return np.flatnonzero(places >= 0), places[places >= 0]
    return np.arange(0), np.arange(0)


def _from_pandas(table: pd.Series | pd.DataFrame) -> Any:
    names = [name for axis in table.axes for name in axis.names]
    if "run" not in names:
        if table.index.name is not None or table.index.nlevels > 1 or "run" in getattr(table, "columns", ()):
            raise ValueError(
                f"Statistics are over an index or columns named 'run', and this table has {names}"
            )
        return table
    values = xr.DataArray(table)
    stacked = [dim for dim, axis in zip(values.dims, table.axes, strict=True) if axis.nlevels > 1]
    return values.unstack(stacked)
