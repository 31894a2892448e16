"""Where learning leads from each pair of strategies: its flow, and its basins of attraction.

Both read `dynamics.batch` from a `dynamics.grid`, and show two agents' chances of their first actions.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, is_color_like, to_rgb

from heaters_lib.envs.labels import POLICY_DIMS
from heaters_lib.plots.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION
from heaters_lib.support.checks import Array

BASIN_COLOURS = (VERMILION, BLUE, GREEN, ORANGE, PURPLE, SKY)
TINT = 0.3  # the share of its colour that a basin has
NEAR = 0.05  # ends whose chances differ by less are one attractor
STILL = 1e-3  # the most that a chance may move at the end, since a course may have been cut after `at_rest`
MOST_ARROWS = 15  # along a side


def flow(
    axes: Axes,
    course: xr.DataArray,
    runs: xr.DataArray | None = None,
    *,
    color: Any = BLUE,
    action: str = "action 0",
) -> pd.DataFrame:
    """An arrow for the course's first move from each start, or from some. Returns those moves.

    An arrow's length grows with the root of its move, so that slow ones show. `runs` are policies
    (..., time, agent, state, action) to draw on top, such as a `policy_history` or a probe of that shape,
    in one colour or one each.
    """
    chances = _on_grid("flow", course)
    stride = -(-max(chances.shape[:2]) // MOST_ARROWS)
    shown = chances[stride // 2 :: stride, stride // 2 :: stride]
    starts, moves = shown[:, :, 0].reshape(-1, 2), (shown[:, :, 1] - shown[:, :, 0]).reshape(-1, 2)
    speeds = np.maximum(np.hypot(*moves.T), 1e-300)[:, None]
    arrows = 0.9 / max(shown.shape[:2]) * moves / np.sqrt(speeds) / np.sqrt(speeds.max())
    axes.quiver(
        *starts.T, *arrows.T, angles="xy", scale_units="xy", scale=1, pivot="mid", width=0.005, color="0.4"
    )
    paths = [] if runs is None else _paths(runs, course.grid_state)
    colours = [color] * len(paths) if is_color_like(color) else color
    if len(colours) != len(paths):
        raise ValueError(f"flow: color should be one colour, or one for each of {len(paths)} runs")
    for path, own in zip(paths, colours, strict=True):
        axes.plot(*path.T, color=own, linewidth=0.8, alpha=0.85, clip_on=False)
        axes.plot(*path[0], "o", markersize=3.5, markerfacecolor="white", markeredgecolor=own, zorder=3)
        axes.plot(*path[-1], "o", markersize=3.5, color=own, clip_on=False, zorder=3)
    _frame(axes, action)
    return pd.DataFrame(np.hstack([starts, moves]), columns=["x", "y", "dx", "dy"])


def basins(axes: Axes, course: xr.DataArray, *, action: str = "action 0") -> pd.DataFrame:
    """Colour each start by where it ends, and mark those ends. Returns each with its share of the starts.

    The six commonest ends get a colour, in the order of x + y. Starts that end elsewhere or are not
    `at_rest`, as on a cycle, stay white and have no row.
    """
    ends = _on_grid("basins", course)[:, :, -1]
    if np.allclose(ends, np.dstack(np.meshgrid(course.x, course.y)), rtol=0, atol=1e-12):
        raise ValueError(
            f"basins: nobody learns in state {course.grid_state}: give dynamics.grid another state="
        )
    is_left = (course.at_rest & (course.change.isel(time=-1) <= STILL)).transpose("y", "x").values
    members: list[Array] = []
    while is_left.any() and len(members) < len(BASIN_COLOURS):
        cells, counts = np.unique(np.round(ends[is_left] / NEAR), axis=0, return_counts=True)
        members.append(is_left & (np.abs(ends - NEAR * cells[counts.argmax()]).max(axis=-1) <= NEAR))
        is_left &= ~members[-1]
    members.sort(key=lambda own: ends[own].mean(axis=0).sum().round(6))
    numbers, rows = np.zeros(is_left.shape), []
    for number, own in enumerate(members):
        numbers[own], end, colour = number + 1, ends[own].mean(axis=0), BASIN_COLOURS[number]
        axes.plot(*end, "o", color=colour, markeredgecolor=INK, markeredgewidth=0.6, clip_on=False, zorder=4)
        rows.append((*end, own.mean(), colour))
    tints = ListedColormap(["white", *(1 - TINT * (1 - np.array(to_rgb(own))) for own in BASIN_COLOURS)])
    axes.pcolormesh(
        course.x, course.y, numbers, cmap=tints, vmin=-0.5, vmax=tints.N - 0.5, rasterized=True, zorder=0
    )
    _frame(axes, action)
    return pd.DataFrame(rows, columns=["x", "y", "share", "color"]).rename_axis("attractor")


def _on_grid(caller: str, course: xr.DataArray) -> Array:
    """[y, x, time, agent]."""
    dims = {"y", "x", "time", "agent", "state", "action"}
    if set(getattr(course, "dims", ())) != dims or "grid_state" not in course.attrs or len(course.time) < 2:
        raise ValueError(
            f"{caller} needs dynamics.batch(game, dynamics.grid(game), ...), with an update or more"
        )
    return (
        course.isel(agent=[0, 1], state=course.grid_state, action=0).transpose("y", "x", "time", ...).values
    )


def _paths(runs: xr.DataArray, state: int) -> list[Array]:
    """Each [time, agent]."""
    dims = runs.dims if isinstance(runs, xr.DataArray) else ()
    if len(probed := [dim for dim in dims if str(dim).startswith("axis")]) == len(POLICY_DIMS):
        return _paths(runs.rename(dict(zip(probed, POLICY_DIMS, strict=True))), state)
    if not {"time", *POLICY_DIMS} <= set(dims):
        raise ValueError(
            "flow: runs need the dimensions time, agent, state and action, like a result's .policy_history"
        )
    chances = runs.isel(agent=[0, 1], state=state, action=0).transpose(..., "time", "agent").values
    if not np.isfinite(chances).all():
        raise ValueError("flow: the runs hold NaN, as they do for a learner without a policy")
    return list(chances.reshape(-1, *chances.shape[-2:]))


def _frame(axes: Axes, action: str) -> None:
    ticks = [0, 0.5, 1]
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=ticks, yticks=ticks, aspect="equal")
    axes.set(xlabel=f"Player 1: P({action})", ylabel=f"Player 2: P({action})")
    axes.spines[:].set(visible=True, color=GREY)
