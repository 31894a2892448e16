"""Paths of mixed strategies: two players' on a square, or one player's three actions on a triangle."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike

from heaters_lib.plots.style import GREY, INK
from heaters_lib.support.checks import Array

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
PALEST = 0.35  # the share of its colour with which a path starts


def square(
    axes: Axes,
    history: xr.DataArray,
    *,
    color: str,
    action: str = "action 0",
    equilibrium: ArrayLike | None = None,
) -> pd.DataFrame:
    """Each player's chance of its first action, from one run's `policy_history` in one state.

    The path darkens with time, from a ring to a dot. A cross marks `equilibrium`, a pair of such chances.
    """
    chances = _in_time("square", history, agent=2, action=2)[..., 0]
    _path(axes, chances, color, equilibrium)
    ticks, limits = [0, 0.5, 1], (-0.04, 1.04)
    axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks, aspect="equal")
    axes.set(xlabel=f"Row player: P({action})", ylabel=f"Column player: P({action})")
    return pd.DataFrame(chances, index=history.get_index("time"), columns=["row", "column"])


def simplex(
    axes: Axes,
    history: xr.DataArray,
    *,
    color: str,
    actions: Sequence[object] = (0, 1, 2),
    equilibrium: ArrayLike | None = None,
) -> pd.DataFrame:
    """One player's mixture (time, action), drawn as in `square`. Each corner is a pure strategy."""
    mixtures = _in_time("simplex", history, action=3)
    axes.fill(*CORNERS.T, facecolor="none", edgecolor=GREY, linewidth=0.6)
    _path(axes, mixtures @ CORNERS, color, None if equilibrium is None else np.asarray(equilibrium) @ CORNERS)
    names = [str(name) for name in actions]
    for name, corner, side in zip(names, CORNERS, ("left", "right", "center"), strict=True):
        rise, edge = (4, "bottom") if side == "center" else (-4, "top")
        axes.annotate(name, corner, (0, rise), textcoords="offset points", ha=side, va=edge, fontsize="small")
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.12, 1.0), aspect="equal")
    axes.set_axis_off()
    return pd.DataFrame(mixtures, index=history.get_index("time"), columns=names)


def _in_time(caller: str, history: xr.DataArray, **sizes: int) -> Array:
    history = history.squeeze([dim for dim, size in history.sizes.items() if size == 1 and dim != "time"])
    if "time" not in history.dims or {dim: n for dim, n in history.sizes.items() if dim != "time"} != sizes:
        raise ValueError(
            f"{caller} needs the dimensions time and {sizes}, but got {dict(history.sizes)}: "
            "choose the rest with .sel(run=0), say"
        )
    if not np.isfinite(history).all():
        raise ValueError(f"{caller}: the history holds NaN, as it does for a learner without a policy")
    return history.transpose("time", *sizes).values


def _path(axes: Axes, points: Array, color: str, equilibrium: ArrayLike | None) -> None:
    shades = 1 - np.linspace(PALEST, 1, len(points) - 1)[:, None] * (1 - np.array(to_rgb(color)))
    segments = np.stack([points[:-1], points[1:]], axis=1)
    axes.add_collection(LineCollection(list(segments), colors=shades, linewidths=0.9, capstyle="round"))
    axes.plot(*points[0], "o", markersize=4.5, markerfacecolor="white", markeredgecolor=color)
    axes.plot(*points[-1], "o", markersize=4.5, color=color, markeredgecolor="white", markeredgewidth=0.5)
    if equilibrium is not None:
        axes.plot(*np.asarray(equilibrium), "+", color=INK, markersize=7, markeredgewidth=0.8)
