"""Carry what a kept policy knows of itself through a sweep, whose cells may differ in it."""

import functools
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import xarray as xr

STAMPS = {
    "state_label": "",
    "horizon": np.nan,
    "horizon_kind": "",
}  # with what stands where a cell has none
ATTRIBUTES = ("marginals_of", "actions", "kind", "any_horizon")


def as_variables(values: Iterable[Any]) -> dict[str, xr.DataArray]:
    """The stamps on a summary's values. Where horizons disagree there is none, so `exact` asks for one."""
    found: dict[str, xr.DataArray] = {}
    clash = False
    for value in values:
        if "state" in getattr(value, "dims", ()):
            for name in STAMPS.keys() & value.coords.keys():
                stamp = value[name].reset_coords(drop=True)
                merged = found.get(name, stamp).combine_first(stamp).assign_attrs(stamp.attrs)
                found[name] = merged
                clash |= name != "state_label" and {*merged.values.flat} != {*stamp.values.flat}
    if clash:
        found["horizon"] = found["horizon"] * np.nan
    return dict(sorted(found.items()))


def without_other_attributes(summary: xr.Dataset) -> xr.Dataset:
    bare = summary.drop_attrs()
    for name, variable in summary.variables.items():
        bare[name].attrs = {key: variable.attrs[key] for key in ATTRIBUTES if key in variable.attrs}
    return bare


def as_coordinates(whole: xr.Dataset, cells: Collection[xr.Dataset]) -> xr.Dataset:
    """In the joined cells, each stamp is a coordinate again: along `state` alone if they all agree."""
    for name in [name for name in STAMPS if name in whole and "state" in whole[name].dims]:
        stamp = whole[name].fillna(STAMPS[name])
        rows = stamp.values.reshape(-1, stamp.sizes["state"])[whole.finished.values.ravel()]
        whole = whole.assign_coords({name: ("state", rows[0]) if (rows == rows[0]).all() else stamp.variable})
    for name in map(str, whole.variables):
        given = [cell[name].attrs for cell in cells if name in cell.variables]
        merged: dict[str, Any] = functools.reduce(dict.__or__, given, {})
        if len({attrs.get("actions") for attrs in given}) > 1:
            del merged["actions"]
        whole[name].attrs = merged
    return whole
