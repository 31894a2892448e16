"""Carry a policy's horizon and state labels through a sweep, whose cells may differ in them.

They are coordinates of a policy. Within a cell they become variables, so that cells can be joined and stored.
"""

from collections.abc import Collection, Iterable

import numpy as np
import xarray as xr

COORDINATES = {"state_label": "", "horizon": np.nan, "horizon_kind": ""}  # with what pads a cell without it
ATTRIBUTES = ("marginals_of", "actions", "kind", "any_horizon")


def as_variables(values: Iterable[object]) -> dict[str, xr.DataArray]:
    """Those on a summary's values. Where horizons disagree there is none, so that `exact` asks for one."""
    found: dict[str, xr.DataArray] = {}
    clash = False
    for value in values:
        if isinstance(value, xr.DataArray) and "state" in value.dims:
            for name in COORDINATES.keys() & value.coords.keys():
                own = value[name].reset_coords(drop=True)
                merged = found[name] = found.get(name, own).combine_first(own).assign_attrs(own.attrs)
                clash |= name != "state_label" and {*merged.values.flat} != {*own.values.flat}
    if clash:
        found["horizon"] = found["horizon"] * np.nan
    return dict(sorted(found.items()))


def stripped(summary: xr.Dataset) -> xr.Dataset:
    """Without any attribute that a policy does not need."""
    bare = summary.drop_attrs().drop_encoding()
    for name, variable in summary.variables.items():
        bare[name].attrs = {key: variable.attrs[key] for key in ATTRIBUTES if key in variable.attrs}
    return bare


def as_coordinates(whole: xr.Dataset, cells: Collection[xr.Dataset]) -> xr.Dataset:
    """In the joined cells, each is a coordinate again: along `state` alone, if all cells agree."""
    for name in [name for name in COORDINATES if name in whole and "state" in whole[name].dims]:
        labels = whole[name].fillna(COORDINATES[name]).variable
        rows = labels.values.reshape(-1, labels.sizes["state"])[whole.finished.values.ravel()]
        whole = whole.assign_coords({name: ("state", rows[0]) if (rows == rows[0]).all() else labels})
    for name in map(str, whole.variables):
        given = [cell[name].attrs for cell in cells if name in cell.variables]
        merged = {key: value for attrs in given for key, value in attrs.items()}
        if len({attrs.get("actions") for attrs in given}) > 1:
            del merged["actions"]
        whole[name].attrs = merged
    return whole
