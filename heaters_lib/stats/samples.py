"""Find the runs in whatever holds them, and the episodes that they played to the end."""

import functools
import operator
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib.stats.intervals import Pairs

_KNOWN = "_known"


def labelled(values: Any) -> xr.DataArray | None:
    """`values` with the dimension "run", or None if it names none of its axes."""
    if isinstance(values, pd.Series | pd.DataFrame):
        values = _from_pandas(values)
    if not isinstance(values, xr.DataArray):
        return None
    if "run" not in values.dims:
        raise ValueError(f"Statistics are over the dimension 'run', and these values have only {values.dims}")
    return as_complete(values)


def with_missing_marked(whole: xr.Dataset, along: set[str], skipped: Collection[str]) -> xr.Dataset:
    """If a variable is all NaN somewhere `along` these dimensions, each gets a coordinate `NAME_known`.

    A coordinate outlives a sum over the other dimensions, which turns that NaN into 0.
    """
    marks = {
        f"{name}{_KNOWN}": (values.notnull().any(summed) | (not summed)).variable
        for name, values in whole.data_vars.items()
        if name not in skipped
        for summed in [set(values.dims) - along]  # with none, a NaN stays one
    }
    return whole if all(mark.all() for mark in marks.values()) else whole.assign_coords(marks)


def as_complete(values: xr.DataArray) -> xr.DataArray:
    """With those marks as one coordinate, `complete`. A mixture of variables is missing where any may be."""
    marks = [name for name in map(str, values.coords) if name.endswith(_KNOWN) and values[name].dtype == bool]
    if not marks:
        return values
    own = [name for name in marks if name == f"{values.name}{_KNOWN}"] or marks
    known = [values[name].variable for name in [*own, "complete"] if name in values.coords]
    return values.drop_vars(marks).assign_coords(complete=functools.reduce(operator.and_, known))


def completed(values: xr.DataArray) -> xr.DataArray:
    """NaN wherever values are marked as missing: a sum over agents would have left a 0 there."""
    values = as_complete(values)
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


def level_at_the_end(result: xr.Dataset, last: int | None) -> xr.DataArray:
    """`plateau`, with NaN where that refuses."""
    returns = complete_returns(result)
    played, returns = returns.count("episode"), returns.assign_coords(episode=returns.episode)
    window = np.maximum(1, played // 10) if last is None else last
    # No window starts earlier, and masking the rest would take most of the time.
    late = returns.isel(episode=slice(max(0, int((played - window).min())), None))
    later = late.count("episode") - late.notnull().cumsum("episode")
    inside = later < window
    if last is None:
        inside = inside & (late.episode > 0)
        # Long episodes at the end would reach too far back.
        if result.lengths.max() > result.lengths.min() + 1e-6:
            steps = result.lengths.where(returns.notnull().all(set(returns.dims) & {"agent"}), 0)
            own = steps.isel(episode=slice(-late.sizes["episode"], None))
            to_the_end = own.sum("episode") - own.cumsum("episode") + own
            inside = inside & ((10 * to_the_end <= steps.sum("episode")) | (later == 0))
    level = late.where(inside).mean("episode").rename("plateau")
    known = level.notnull().all(set(level.dims) & {"agent"})
    return level if known.all() else level.assign_coords(complete=known)  # outlives a sum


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
            raise ValueError(f"Statistics are over an index or columns named 'run', and these are {names}")
        return table
    values = xr.DataArray(table)
    stacked = [dim for dim, axis in zip(values.dims, table.axes, strict=True) if axis.nlevels > 1]
    return values.unstack(stacked)
