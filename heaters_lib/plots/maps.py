"""A difference over two settings, as a table of coloured cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from heaters_lib import stats
from heaters_lib.plots.arguments import Colour
from heaters_lib.plots.style import INK
from heaters_lib.support.checks import Index, NonNegative, public


@public
def difference_map(
    axes: Axes, gap: stats.Interval, *, below: Colour, above: Colour, scale: NonNegative, digits: Index = 0
) -> pd.DataFrame:
    """Draw a difference over two settings as a heat map.

    Each cell shows its estimate and its interval. It is white if its interval holds zero.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    gap : Interval
        Intervals over two labelled dimensions, as `stats.difference` gives for a sweep. The first runs
        upwards.
    below, above : matplotlib colour
        The colours of the cells whose interval lies below zero, and above it.
    scale : float
        The size of the difference from which a colour is at its strongest.
    digits : int
        The number of decimals to write.

    Returns
    -------
    DataFrame
        The columns "estimate", "low" and "high", with a row for each cell.

    Examples
    --------
    >>> import xarray as xr
    >>> from heaters_lib import plots, stats
    >>> gain = xr.DataArray([[-5, 1], [3, 8]], {"alpha": [0.1, 0.5], "epsilon": [0.01, 0.1]})
    >>> figure, axes = plots.figure()
    >>> gap = stats.Interval(gain, gain - 2, gain + 2)
    >>> plots.difference_map(axes, gap, below="blue", above="red", scale=5).loc[0.5, 0.1].tolist()
    [8, 6, 10]
    """
    if np.ndim(gap.estimate) != 2:
        raise ValueError(f"A map needs two dimensions, and this has {np.ndim(gap.estimate)}")
    estimate, low, high = (part.transpose(*gap.estimate.dims).values for part in gap)
    side = stats.Interval(estimate, low, high).sign
    shade = side * (0.15 + 0.5 * np.minimum(1, np.abs(estimate) / scale))  # pale enough to read through
    colours = LinearSegmentedColormap.from_list("difference", [below, "white", above], N=255)
    edges = [np.arange(size + 1) - 0.5 for size in estimate.shape]
    axes.pcolormesh(edges[1], edges[0], shade, cmap=colours, vmin=-1, vmax=1, edgecolor="0.85", linewidth=0.4)
    for (row, column), value in np.ndenumerate(estimate):
        text = format(stats.Interval(value, low[row, column], high[row, column]), f".{digits}f")
        middle, bounds = text.split(" ", 1)
        axes.text(column, row - 0.02, middle, ha="center", va="bottom", fontsize=8.5, color=INK)
        axes.text(column, row - 0.06, bounds, ha="center", va="top", fontsize=7, color=INK)
    for axis, dim in zip((axes.yaxis, axes.xaxis), gap.estimate.dims, strict=True):
        labels = gap.estimate[dim].values.tolist()
        axis.set_ticks(range(len(labels)), [f"{x:g}" if isinstance(x, float) else str(x) for x in labels])
        axis.set_label_text(str(dim))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return gap.to_dataset().reset_coords(drop=True).to_dataframe()
