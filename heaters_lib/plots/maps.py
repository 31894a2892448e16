"""A difference over two settings, as a table of coloured cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from heaters_lib import stats
from heaters_lib.plots.style import INK


def difference_map(
    axes: Axes, gap: stats.Interval, *, below: str, above: str, scale: float, digits: int = 0
) -> pd.DataFrame:
    """Each cell's estimate and interval, with the first of two dimensions upwards. Returns them.

    A cell is white if its interval holds zero; otherwise it takes the colour `below` or `above`, which is
    strongest from a difference of `scale`.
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
