"""What a figure draws beyond the data given with it, such as a reference line, read off the drawing."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import collections, dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.quiver import Quiver

MOST_POINTS = 10_000  # a larger mark is a picture of raw results, which would swell the page
COLUMNS = ["panel", "mark", "label", "x", "y"]

Mark = tuple[str, Any, Any]  # its kind, what holds its label, and its points [point, x or y]


def other_marks(drawing: Figure, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A row for each point of each mark that the frames do not hold whole. Marks count from 1."""
    given, rows = _Given(frames), []
    for number, axes in enumerate(drawing.axes, 1):
        if not axes.axison or axes.name != "rectilinear":  # nothing there is read against an x and a y
            continue
        panel = f"{number} {axes.get_title('left') or axes.get_title() or axes.get_ylabel()}".strip()
        for count, (kind, artist, points) in enumerate(_marks(axes), 1):
            points = np.ma.filled(np.ma.asarray(points, float), np.nan).reshape(-1, 2)
            points = points[~np.isnan(points).all(axis=1)]
            if not 0 < len(points) <= MOST_POINTS:
                continue
            x, y = _read(axes.xaxis, points[:, 0]), _read(axes.yaxis, points[:, 1])
            if not given.holds(x, y):
                label = "" if str(artist.get_label()).startswith("_") else artist.get_label()
                rows += [(panel, f"{count} {kind}", label, *point) for point in zip(x, y, strict=True)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _marks(axes: Axes) -> Iterator[Mark]:
    """A mark that spans the panel has NaN on that side."""
    spanning = {id(axes.get_yaxis_transform()): [np.nan, 1], id(axes.get_xaxis_transform()): [1, np.nan]}
    whole = {
        part: group
        for group in axes.containers
        if isinstance(group, BarContainer | ErrorbarContainer)
        for part in group.get_children()
    }
    for artist in filter(lambda it: it.get_visible(), [*axes.lines, *axes.patches, *axes.collections]):
        named = whole.get(artist, artist)
        match artist:
            case Line2D() if side := spanning.get(id(artist.get_transform())):
                yield "level", named, np.multiply(artist.get_xydata(), side)[:1]
            case Line2D() if artist.get_transform() is axes.transData:
                points = np.asarray(artist.get_xydata())
                kind = "points" if artist.get_linestyle() == "None" or len(points) == 1 else "line"
                yield kind, named, points[~np.isnan(points).any(axis=1)]
            case Rectangle() if side := spanning.get(id(artist.get_data_transform())):
                yield "span", named, artist.get_bbox().get_points() * side
            case Quiver():  # its lengths are on a scale of their own
                pass
            case collections.LineCollection() if artist.get_transform() is axes.transData:
                yield (
                    "interval" if artist in whole else "line",
                    named,
                    np.concatenate([np.empty((0, 2)), *filter(len, artist.get_segments())]),
                )
            case collections.PolyCollection() if np.any(artist.get_offsets()):  # a mesh, as of hexagons
                pass
            case collections.PolyCollection() if artist.get_transform() is axes.transData:
                corners = [path.vertices for path in artist.get_paths()]
                yield "band", named, np.unique(np.concatenate([np.empty((0, 2)), *corners]), axis=0)
            case collections.PathCollection() if artist.get_offset_transform() is axes.transData:
                yield "points", named, artist.get_offsets()
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and bars.datavalues is not None:
            points = np.reshape([bar.get_center() for bar in bars], (-1, 2)).round(12)
            points[:, int(bars.orientation == "vertical")] = bars.datavalues
            yield "bars", bars, points


def _read(axis: Axis, places: Any) -> Any:
    """Numbers, or the dates or words that the axis shows for them. A place beside a word keeps both."""
    locator = axis.get_major_locator()
    if isinstance(locator, dates.DateLocator):
        return np.array([dates.num2date(place) if np.isfinite(place) else None for place in places])
    if frequency := getattr(locator, "freq", None):  # pandas counts periods
        return np.array(
            [pd.Period(ordinal=int(it), freq=frequency) if np.isfinite(it) else None for it in places]
        )
    if isinstance(locator, ticker.FixedLocator | StrCategoryLocator) and len(ticks := locator()):
        words = pd.Series(axis.get_major_formatter().format_ticks(list(ticks)))
        gaps = np.abs(places[:, None] - np.asarray(ticks))
        if not words.str.match(r"$|[-−$]?[\d\\]").any() and (gaps.min(axis=1) < 0.5).all():
            nearest = zip(words[gaps.argmin(axis=1)], places, gaps.min(axis=1), strict=True)
            return np.array(
                [f"{word} ({place:g})" if gap > 1e-9 else word for word, place, gap in nearest], object
            )
    return places


class _Given:
    """The numbers of some frames, to single precision, each with the row in which it stands."""

    def __init__(self, frames: Iterable[pd.DataFrame]) -> None:
        values, rows, passed = [np.empty(0)], [np.empty(0, int)], 0
        for frame in frames:
            for _, column in frame.items():
                if column.dtype.kind in "biufO":
                    values.append(pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan))
                    rows.append(passed + np.arange(len(frame)))
            passed += len(frame)
        order = np.concatenate(values).argsort()
        self.values, self.rows = np.concatenate(values)[order], np.concatenate(rows)[order]

    def holds(self, *sides: Any) -> bool:
        """Whether the numbers of each point share a row. Words, and a count of the rows, need no match."""
        numbers = [it for it in sides if it.dtype != object]
        if len(numbers) == 2 and len(numbers[0]) > 1 and (numbers[0] == np.arange(len(numbers[0]))).all():
            del numbers[0]
        rows_with = functools.cache(self._rows_with)
        return all(set.intersection(*map(rows_with, point)) for point in {*zip(*numbers, strict=True)})

    def _rows_with(self, value: float) -> set[int]:
        slack = 1e-6 * abs(value) + 1e-12 if np.isfinite(value) else 0
        start, end = self.values.searchsorted([value - slack, value + slack])
        return set(self.rows[start:end].tolist())
