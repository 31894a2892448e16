"""Where learning leads from each pair of strategies: its flow, and its basins of attraction.

Both read `dynamics.batch` from a `dynamics.grid`, and show two agents' probabilities of their first actions.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, NoNorm, is_color_like, to_rgb

from heaters_lib.envs.labels import POLICY_DIMS
from heaters_lib.plots.arguments import Colour, Variable
from heaters_lib.plots.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION
from heaters_lib.support.checks import Array, public

BASIN_COLOURS = (VERMILION, BLUE, GREEN, ORANGE, PURPLE, SKY)
TINT = 0.3  # the share of its colour that a basin has
NEAR = 0.05  # ends whose probabilities differ by less are one attractor
STILL = 1e-3  # the most that a probability may move at the end: a course may be cut after `at_rest`
MOST_ARROWS = 15  # along a side


@public
def flow(
    axes: Axes,
    course: Variable,
    runs: Variable | None = None,
    *,
    color: Colour | list[Colour] = BLUE,
    action: Hashable = "action 0",
) -> pd.DataFrame:
    """Draw where two agents' strategies move from each start: the vector field, or phase portrait.

    Each axis is one agent's probability of its first action. An arrow's length grows with the square root of
    its move, so that slow ones show. At most 15 are drawn along a side.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    course : DataArray
        What `dynamics.batch` gives from the starts of `dynamics.grid`. Only its first update is drawn.
    runs : DataArray, optional
        Policies [..., time, agent, state, action] to draw on top, each from a ring to a dot: the
        `policy_history` of a result, say, or a probe of that shape.
    color : matplotlib colour, or a list of them
        The colour of all the `runs`, or of each.
    action : str
        What to call the first action on the axes.

    Returns
    -------
    DataFrame
        A row for each arrow: its start "x" and "y", and its move "dx" and "dy".

    See Also
    --------
    basins : Where each start ends.

    Examples
    --------
    >>> from heaters_lib import dynamics, envs, plots
    >>> game = envs.prisoners_dilemma()
    >>> course = dynamics.batch(game, dynamics.grid(game, points=5), updates=1)
    >>> figure, axes = plots.figure()
    >>> moves = plots.flow(axes, course, action="cooperate")
    >>> print(len(moves), (moves.dx < 0).all())  # cooperation fades everywhere
    25 True
    """
    firsts = _on_grid("flow", course)
    stride = -(-max(firsts.shape[:2]) // MOST_ARROWS)
    shown = firsts[stride // 2 :: stride, stride // 2 :: stride]
    starts, moves = shown[:, :, 0].reshape(-1, 2), (shown[:, :, 1] - shown[:, :, 0]).reshape(-1, 2)
    speeds = np.maximum(np.hypot(*moves.T), 1e-300)[:, None]
    arrows = 0.9 / max(shown.shape[:2]) * moves / np.sqrt(speeds) / np.sqrt(speeds.max())
    axes.quiver(
        *starts.T, *arrows.T, angles="xy", scale_units="xy", scale=1, pivot="mid", width=0.005, color="0.4"
    )
    paths = [] if runs is None else _paths(runs, course.grid_state)
    colours: Any = [color] * len(paths) if is_color_like(color) else color
    if len(colours) != len(paths):
        raise ValueError(f"flow: color should be one colour, or one for each of {len(paths)} runs")
    for path, own in zip(paths, colours, strict=True):
        axes.plot(*path.T, color=own, linewidth=0.8, alpha=0.85, clip_on=False)
        axes.plot(*path[0], "o", markersize=3.5, markerfacecolor="white", markeredgecolor=own, zorder=3)
        axes.plot(*path[-1], "o", markersize=3.5, color=own, clip_on=False, zorder=3)
    _frame(axes, action)
    return pd.DataFrame(np.hstack([starts, moves]), columns=["x", "y", "dx", "dy"])


@public
def basins(axes: Axes, course: Variable, *, action: Hashable = "action 0") -> pd.DataFrame:
    """Draw the basins of attraction of learning: colour each start by where it ends, and mark those ends.

    Each axis is one agent's probability of its first action. The six commonest ends get a colour. Starts that
    end elsewhere, or that are not `at_rest`, as on a cycle, stay white.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    course : DataArray
        What `dynamics.batch` gives from the starts of `dynamics.grid`, with enough updates to come to rest.
    action : str
        What to call the first action on the axes.

    Returns
    -------
    DataFrame
        A row for each coloured end, in the order of x + y: its "x" and "y", its "share" of the starts, and
        its "color".

    See Also
    --------
    flow : The direction of learning at each start.

    Examples
    --------
    >>> from heaters_lib import dynamics, envs, plots
    >>> game = envs.stag_hunt()
    >>> course = dynamics.batch(game, dynamics.grid(game, points=9), updates=1000, every=1000)
    >>> figure, axes = plots.figure()
    >>> plots.basins(axes, course, action="stag")[["x", "y"]].round(2).values
    array([[0., 0.],
           [1., 1.]])
    """
    ends = _on_grid("basins", course)[:, :, -1]
    if np.allclose(ends, np.dstack(np.meshgrid(course.x, course.y)), rtol=0, atol=1e-12):
        raise ValueError(f"basins: nobody learns in state {course.grid_state}: try dynamics.grid(state=...)")
    is_left = (course.at_rest & (course.change.isel(time=-1) <= STILL)).transpose("y", "x").values
    members: list[Array] = []
    while is_left.any() and len(members) < len(BASIN_COLOURS):
        cells, counts = np.unique(np.round(ends[is_left] / NEAR), axis=0, return_counts=True)
        members.append(is_left & (np.abs(ends - NEAR * cells[counts.argmax()]).max(axis=-1) <= NEAR))
        is_left &= ~members[-1]
    members.sort(key=lambda own: ends[own].mean(axis=0).sum().round(6))
    numbers, rows = np.zeros(is_left.shape, int), []
    for number, own in enumerate(members):
        numbers[own], end, colour = number + 1, ends[own].mean(axis=0), BASIN_COLOURS[number]
        axes.plot(*end, "o", color=colour, markeredgecolor=INK, markeredgewidth=0.6, clip_on=False, zorder=4)
        rows.append((*end, own.mean(), colour))
    tints = ListedColormap(["white", *(1 - TINT * (1 - np.array(to_rgb(own))) for own in BASIN_COLOURS)])
    axes.pcolormesh(course.x, course.y, numbers, cmap=tints, norm=NoNorm(), rasterized=True, zorder=0)
    _frame(axes, action)
    return pd.DataFrame(rows, columns=["x", "y", "share", "color"]).rename_axis("attractor")


def _first_actions(policies: Variable, state: int, *leading: Any) -> Array:
    """[*leading, time, agent]: two agents' probabilities of their first actions in one state."""
    return policies.isel(agent=[0, 1], state=state, action=0).transpose(*leading, "time", "agent").values


def _on_grid(caller: str, course: Variable) -> Array:
    has_dims = set(course.dims) == {"y", "x", "time", *POLICY_DIMS}
    if not has_dims or "grid_state" not in course.attrs or len(course.time) < 2:
        raise ValueError(f"{caller} needs dynamics.batch(game, dynamics.grid(game)), with an update or more")
    return _first_actions(course, course.grid_state, "y", "x")


def _paths(runs: Variable, state: int) -> list[Array]:
    """Each [time, agent]."""
    if len(probed := [dim for dim in runs.dims if str(dim).startswith("axis")]) == len(POLICY_DIMS):
        runs = runs.rename(dict(zip(probed, POLICY_DIMS, strict=True)))
    if not {"time", *POLICY_DIMS} <= set(runs.dims):
        raise ValueError("flow: runs need the dimensions time, agent, state and action, like policy_history")
    firsts = _first_actions(runs, state, ...)
    if not np.isfinite(firsts).all():
        raise ValueError("flow: the runs hold NaN, as they do for a learner without a policy")
    return list(firsts.reshape(-1, *firsts.shape[-2:]))


def _frame(axes: Axes, action: Hashable) -> None:
    ticks = [0, 0.5, 1]
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=ticks, yticks=ticks, aspect="equal")
    axes.set(xlabel=f"Player 1: P({action})", ylabel=f"Player 2: P({action})")
    axes.spines[:].set(visible=True, color=GREY)
