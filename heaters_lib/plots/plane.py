"""The payoff plane: what each of two agents earns, one on each axis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from heaters_lib import stats
from heaters_lib.exact.frontier import bargaining_solution
from heaters_lib.plots.arguments import Colour, Names
from heaters_lib.plots.style import GREEN, GREY, INK
from heaters_lib.stats import samples
from heaters_lib.support.checks import Numbers, public


@public
def payoff_plane(
    axes: Axes, frontier: Numbers, equilibria: Numbers = (), names: Names = ("Heater 1", "Heater 2")
) -> pd.DataFrame:
    """Draw what two agents can earn: the Pareto frontier, the equilibria and Nash's bargaining solution.

    The area under the frontier is grey. Bargaining starts from the first equilibrium, and the payoffs that
    both agents prefer to it are green. The lines and marks have labels for `axes.legend()`.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    frontier : array
        The frontier's corners [corner, agent], as from `exact.pareto_frontier`.
    equilibria : array
        The payoffs [equilibrium, agent], such as the `payoff` of `exact.find_equilibria`. Without any, there
        is no bargaining solution either.
    names : (str, str)
        What to call the two agents on the axes.

    Returns
    -------
    DataFrame
        A row for each point drawn: its kind in the column "point", and a column for each agent.

    See Also
    --------
    landing : Add what learners earn.

    Examples
    --------
    >>> from heaters_lib import plots
    >>> figure, axes = plots.figure()
    >>> plots.payoff_plane(axes, [[10, 0], [0, 10]], [[4, 2]], names=("Row", "Column")).tail(2)
                     point  Row  Column
    2          equilibrium  4.0     2.0
    3  bargaining solution  6.0     4.0
    """
    corners, stable = np.asarray(frontier, dtype=float), np.reshape(np.asarray(equilibria, float), (-1, 2))
    floor = np.min([*corners, *stable, (0, 0)], axis=0)
    axes.fill(*_beneath(corners, floor).T, color=GREY, alpha=0.1, linewidth=0)
    lone: dict[str, Any] = {"marker": "o", "markersize": 3} if len(corners) == 1 else {}
    axes.plot(*corners.T, color=INK, linewidth=1.1, label="Pareto frontier", **lone)
    points = {"frontier": corners, "equilibrium": stable}
    if len(stable):
        deal = points["bargaining solution"] = bargaining_solution(corners, stable[0])[None]
        if (deal > stable[0]).all():
            better = _beneath(corners, stable[0])
            axes.fill(*better.T, color=GREEN, alpha=0.13, linewidth=0, label="Better for both")
        mark: dict[str, Any] = {"color": INK, "linestyle": "", "zorder": 3, "clip_on": False}
        axes.plot(*stable.T, marker="X", markersize=7, markeredgewidth=0, label="Equilibrium", **mark)
        mark |= {"marker": "o", "markersize": 11, "markerfacecolor": "none", "markeredgewidth": 0.9}
        axes.plot(*deal.T, label="Bargaining solution", **mark)
    reach = np.max([*corners, *stable], axis=0) - floor
    low, high = floor - 0.015 * reach, floor + 1.04 * np.where(reach > 0, reach, 1)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set(xlabel=f"{names[0]}, reward per episode", ylabel=f"{names[1]}, reward per episode")
    rows = [(name, *point) for name, block in points.items() for point in block]
    return pd.DataFrame(rows, columns=["point", *names])


@public
def landing(axes: Axes, payoffs: Numbers, *, color: Colour | None, **style: Any) -> stats.Interval:
    """Mark on a `payoff_plane` what runs earn: a speck for each, and their mean with its 95% intervals.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    payoffs : array or DataArray
        The returns [run, agent] of two agents, as from `stats.plateau`. Runs that are all NaN are left out.
        The plateau [agent] of `dynamics.expected` counts as one run.
    color : matplotlib colour
        The colour of the specks and the mean.
    **style : keywords
        Properties of the mean's matplotlib marker, such as `label`, `marker` or `markersize`.

    Returns
    -------
    Interval
        The mean return of each [agent], with its interval.

    Examples
    --------
    >>> from heaters_lib import plots
    >>> figure, axes = plots.figure()
    >>> plots.landing(axes, [[1, 10], [3, 30], [5, 20]], color="red", label="Q-learning").estimate
    array([ 3., 20.])
    """
    is_predicted = getattr(payoffs, "dims", ()) == ("agent",)
    given = np.asarray(payoffs)[None] if is_predicted else payoffs
    named = samples.labelled(given)
    runs = np.asarray(given if named is None else samples.completed(named).transpose("run", ...), float)
    if runs.ndim != 2 or runs.shape[1] != 2:
        raise ValueError(f"landing needs payoffs [run, agent] of two agents, not the shape {runs.shape}")
    runs = runs[~np.isnan(runs).all(axis=1)]  # a run with no complete episode has landed nowhere
    if not len(runs):
        raise ValueError("landing needs a run with payoffs, and these are all NaN")
    mean = stats.interval(runs) if len(runs) > 1 else stats.Interval(*[runs[0]] * 3)
    axes.plot(*runs.T, ".", color=color, markersize=2.5, markeredgewidth=0, alpha=0.5, zorder=3)
    (x, y), low, high = mean
    axes.plot([low[0], high[0], np.nan, x, x], [y, y, np.nan, low[1], high[1]], color=color, linewidth=0.9)
    dot: dict[str, Any] = {"marker": "o", "markersize": 6, "markeredgecolor": "white", "markeredgewidth": 0.5}
    axes.plot(x, y, color=color, linestyle="", zorder=4, **dot | style)
    return mean


def _beneath(corners: Any, origin: Any) -> Any:
    """The outline of the payoffs that lie under the frontier, and are at least `origin` for both."""
    x, y = corners.T
    right = (np.interp(origin[1], y, x), origin[1])
    top = (origin[0], np.interp(origin[0], x[::-1], y[::-1]))
    return np.array([origin, right, *corners[(corners >= origin).all(axis=1)], top])
