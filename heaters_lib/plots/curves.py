"""Learning curves, box plots and intervals. Each draws on the given axes."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats, normalize_kwargs
from matplotlib.lines import Line2D

from heaters_lib import stats
from heaters_lib.plots.arguments import Colour, Variable
from heaters_lib.plots.style import INK, layered
from heaters_lib.stats import samples
from heaters_lib.support.checks import Count, Numbers, public

_TOUCHING = 0.01  # of the height of the data: about a line's width
_HIDDEN = 1 / 3  # a line is hidden if another touches this share of it


@public
def band(axes: Axes, values: Variable, *, points: Count = 100, **line: Any) -> pd.DataFrame:
    """Draw a learning curve: the mean over runs, in a band that is its 95% confidence interval.

    A curve over episodes ends at the last one that all its runs completed. A line that would hide an earlier
    one is dashed, unless it is given a `linestyle`.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    values : DataArray
        Values [run, x], where x is any one dimension, such as `result.returns.sum("agent")`. A single run, or
        a curve over episodes alone as from `dynamics.expected`, is drawn without a band.
    points : int
        The most points to draw. A longer curve is averaged in blocks, which smooths it.
    **line : keywords
        Properties of a matplotlib line, such as `color`, `label` or `linestyle`.

    Returns
    -------
    DataFrame
        The columns "estimate", "low" and "high", with a row for each point.

    Examples
    --------
    >>> import numpy as np, xarray as xr
    >>> from heaters_lib import plots
    >>> returns = xr.DataArray(np.add.outer([0, 1, 2], np.arange(100)), dims=("run", "episode"))
    >>> figure, axes = plots.figure()
    >>> plots.band(axes, returns, points=2, label="Q-learning").round(1)
             estimate   low  high
    episode
    24.5         25.5  23.0  28.0
    74.5         75.5  73.0  78.0
    """
    if values.dims == ("episode",):
        values = values.expand_dims(run=[0])
    if values.ndim != 2 or "run" not in values.dims:
        raise ValueError(f"band needs 'run' and one more dimension, not {values.dims}: use .sel or .sum")
    (along,) = set(values.dims) - {"run"}
    if along == "episode" or "complete" in values.coords:
        values = samples.reached_by_all(values, along)
    block = -(-values.sizes[along] // points)
    values = values.reset_coords(drop=True).assign_coords({along: values[along].variable})  # text has no mean
    values = values.coarsen({along: block}, boundary="pad").mean().dropna(along)  # type: ignore[attr-defined]
    mean = stats.interval(values) if values.sizes["run"] > 1 else stats.Interval(*[values.mean("run")] * 3)
    (drawn,) = axes.plot(values[along], mean.estimate, **line)
    axes.fill_between(values[along], mean.low, mean.high, color=drawn.get_color(), alpha=0.22, linewidth=0)
    given = normalize_kwargs(line, Line2D)
    if not given.keys() & {"linestyle", "dashes"} and (beneath := _lines_beneath(axes, drawn)):
        style = layered(beneath, drawn.get_markersize())
        drawn.set(**{name: value for name, value in style.items() if name not in given})
        drawn.set_markersize(style["markersize"])  # even if given, or a ring would hide the marker beneath
    return mean.to_dataset().reset_coords(drop=True).to_dataframe()


def _lines_beneath(axes: Axes, top: Line2D) -> int:
    """How many of the other curves this one runs along."""
    scale = axes.yaxis.get_transform().transform
    x, y = np.transpose(top.get_xydata())
    extent = axes.yaxis.limit_range_for_scale(*axes.dataLim.intervaly)  # a log scale cannot reach 0
    reach = _TOUCHING * np.ptp(scale(extent))
    count = 0
    for other in axes.lines:
        along, height = np.transpose(other.get_xydata())
        is_curve = other.get_transform() is axes.transData and len(along) and (np.diff(along) > 0).all()
        if is_curve and other is not top and other.get_linestyle() != "None" and len(x):
            gaps = scale(y) - np.interp(x, along, scale(height), left=np.nan, right=np.nan)
            shared = gaps[~np.isnan(gaps)]
            count += bool(len(shared) > 1 and np.mean(np.abs(shared) <= reach) >= _HIDDEN)
    return count


@public
def boxes(axes: Axes, values: Variable, *, color: Colour, count: Count = 25) -> pd.DataFrame:
    """Draw Tukey's box plots across runs, at evenly spaced episodes that all runs completed.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    values : DataArray
        Values [run, episode], such as `result.returns.sum("agent")`.
    color : matplotlib colour
        The colour of the boxes.
    count : int
        The most boxes to draw. Each shows a single episode.

    Returns
    -------
    DataFrame
        Each box's whiskers, quartiles and median, by its episode, which is counted from 1 here.

    Examples
    --------
    >>> import numpy as np, xarray as xr
    >>> from heaters_lib import plots
    >>> returns = xr.DataArray(np.add.outer([0, 1, 2], np.arange(100)), dims=("run", "episode"))
    >>> figure, axes = plots.figure()
    >>> plots.boxes(axes, returns, color="red", count=2)["median"].to_dict()
    {50: 50.0, 100: 100.0}
    """
    values = samples.reached_by_all(values)
    last = values.sizes["episode"]
    episodes = np.unique(np.linspace(0, last, min(count, last) + 1).round().astype(int)[1:])
    summaries = boxplot_stats(values.transpose("run", "episode").values[:, episodes - 1])
    thin = {"color": color, "linewidth": 0.7}
    axes.bxp(
        summaries,
        positions=episodes,
        widths=0.62 * last / len(episodes),
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": (color, 0.3), "edgecolor": color, "linewidth": 0.7},
        medianprops={"color": color, "linewidth": 1.3},
        whiskerprops=thin,
        capprops=thin,
        flierprops={"marker": ".", "markersize": 2, "markeredgecolor": color},
    )
    names = {"whislo": "lower whisker", "q1": "q1", "med": "median", "q3": "q3", "whishi": "upper whisker"}
    return pd.DataFrame(summaries, pd.Index(episodes, name="episode"), list(names)).rename(columns=names)


@public
def reference(axes: Axes, value: Numbers, label: Hashable | xr.DataArray = None, **line: Any) -> None:
    """Draw a dashed horizontal line at an exact or published value.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    value : float
        The height of the line.
    label : str, optional
        Its entry in `axes.legend()`.
    **line : keywords
        Properties of a matplotlib line, such as `color` or `linestyle`.

    Examples
    --------
    >>> from heaters_lib import envs, exact, plots
    >>> figure, axes = plots.figure()
    >>> plots.reference(axes, exact.team_optimum(envs.chicken(), steps=10), "Optimum")
    >>> axes.legend().texts[0].get_text()
    'Optimum'
    """
    if np.size(value) != 1:
        raise ValueError(f"reference: value should be one number, not {np.size(value)}: sum or select first")
    line = {"y": value, "label": label, "color": INK, "linestyle": "--", "linewidth": 0.8, **line}
    axes.axhline(**line)


@public
def whisker(
    axes: Axes,
    position: Numbers | Hashable,
    interval: stats.Interval,
    *,
    vertical: bool = False,
    **style: Any,
) -> None:
    """Draw an estimate as a dot, and its confidence interval as an error bar through it.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    position : float or str
        Where it lies on the other axis: its row or, if `vertical`, its x.
    interval : Interval
        One estimate, as from `stats.interval`.
    vertical : bool
        Whether the bar runs up and down, in place of across.
    **style : keywords
        Passed to matplotlib's `errorbar`, such as `color`, `label` or `fmt`.

    Examples
    --------
    >>> from heaters_lib import plots, stats
    >>> figure, axes = plots.figure()
    >>> plots.whisker(axes, 0, stats.interval([71, 74, 69, 80]), color="red")
    >>> axes.lines[0].get_xydata()
    array([[73.5,  0. ]])
    """
    error = np.abs([[interval.estimate - interval.low], [interval.high - interval.estimate]])
    style = {"fmt": "o", "markersize": 3.5, "linewidth": 1.1, **style}
    along, across = ("y", "x") if vertical else ("x", "y")
    axes.errorbar(**{along: interval.estimate, f"{along}err": error, across: position}, **style)
