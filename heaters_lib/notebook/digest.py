"""A short digest of a figure's content, for nbval, which compares text and never images.

It leaves out what depends on fonts or on matplotlib's version: the layout, automatic ticks and limits.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import axes, collections, colors, image, legend, lines, patches, quiver, text, ticker
from matplotlib.category import StrCategoryLocator
from matplotlib.figure import Figure, FigureBase


def digest(drawing: Figure, frames: Iterable[pd.DataFrame]) -> str:
    """Twelve hexadecimal digits for what is drawn and for the data given with it."""
    columns = [part for frame in frames for column in frame.items() for part in column]
    summary = hashlib.sha256()
    for value in [*_content(drawing), *columns]:
        summary.update(repr(_coarse(value)).encode())
    return summary.hexdigest()[:12]


def _coarse(value: Any) -> Any:
    """Numbers to five digits, and down to 1e-10. The odd offset keeps round numbers off the steps' edges."""
    array = np.ma.asarray(value)
    if array.dtype.kind in "biuf":
        return np.floor(
            np.arcsinh(np.ma.filled(array.astype(float), np.nan) * 1e5) * 1e5 + 1 / np.pi
        ).tolist()
    return [_coarse(item) if isinstance(item, float) else str(item) for item in array.ravel().tolist()]


def _content(artist: Any) -> Iterator[Any]:
    if not artist.get_visible():
        return
    children = []
    match artist:
        case FigureBase():
            yield [words.get_text() for words in artist.texts]  # the layout moves them
            children = [child for child in artist.get_children()[1:] if child not in artist.texts]
        case axes.Axes():
            yield [artist.get_title(side) for side in ("left", "center", "right")]
            for axis in (artist.xaxis, artist.yaxis):
                yield [axis.get_label_text(), axis.get_scale(), axis.get_inverted()]
                if isinstance(axis.get_major_locator(), ticker.FixedLocator | StrCategoryLocator):
                    yield axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
            yield [] if artist.get_autoscalex_on() else artist.get_xlim()
            yield [] if artist.get_autoscaley_on() else artist.get_ylim()
            children = [*artist.lines, *artist.patches, *artist.collections, *artist.images, *artist.texts]
            children += [*artist.child_axes, *filter(None, [artist.get_legend()])]
        case legend.Legend():
            yield [words.get_text() for words in [artist.get_title(), *artist.get_texts()]]
        case text.Text():
            yield from (artist.get_text(), getattr(artist, "xy", artist.get_position()))
        case lines.Line2D():
            yield from (artist.get_xydata(), colors.to_rgba(artist.get_color()))
            yield [artist.get_linestyle(), str(artist.get_marker()), artist.get_drawstyle()]
        case patches.FancyArrowPatch():  # its path is in pixels
            yield artist._posA_posB or []  # type: ignore[attr-defined]
        case patches.Patch():
            yield artist.get_patch_transform().transform(artist.get_path().vertices)
            yield from (artist.get_facecolor(), artist.get_edgecolor())
        case quiver.Quiver():
            yield from (artist.get_offsets(), artist.U, artist.V)
        case image.AxesImage():
            yield from (artist.get_array(), artist.get_extent(), artist.get_clim(), artist.get_cmap().name)
        case collections.QuadMesh():
            yield from (artist.get_array(), artist.get_coordinates(), artist.get_cmap().name)
        case collections.Collection():
            yield from (artist.get_offsets(), *(path.vertices for path in artist.get_paths()))
            yield getattr(artist, "get_sizes", list)()
            mapped = artist.get_array() is not None
            yield from [artist.get_array()] if mapped else [artist.get_facecolor(), artist.get_edgecolor()]
    for child in children:
        yield from _content(child)
