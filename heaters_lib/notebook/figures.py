"""A numbered figure: a picture in Jupyter and, in a build, a vector drawing with its data."""

import base64
import io
import os
import re
from pathlib import Path
from typing import Annotated, Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from pydantic import PlainValidator

from heaters_lib.notebook.digest import digest
from heaters_lib.notebook.marks import other_marks
from heaters_lib.notebook.outputs import NOTE, FigureLabel, anchor, one_line, show
from heaters_lib.notebook.tables import Data, flat
from heaters_lib.support.checks import public

FIGURES_VARIABLE = "HEATERS_FIGURES"  # in a build, the folder for vector figures and their data
OTHER_MARKS = "other marks"


def frames_of(data: Any) -> dict[str, pd.DataFrame]:
    """What a figure's CSV files hold, by their keys."""
    parts = {} if data is None else data if isinstance(data, dict) else {"": data}
    return {key: flat(part) for key, part in parts.items()}


def completed(drawing: Figure, frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The frames, and one more if they leave out something that is drawn. A diagram has none."""
    if not frames or (others := other_marks(drawing, frames.values())).empty:
        return frames
    return frames | {OTHER_MARKS: frames.get(OTHER_MARKS, others)}


Plotted = Annotated[Data | dict[Any, Data] | None, PlainValidator(frames_of)]


@public
def figure(drawing: Figure, label: FigureLabel, caption: str, *, data: Plotted) -> None:
    """Show a figure over its caption, and close it. The paper gives it a number.

    A build also writes the figure as a vector drawing (SVG), and its data as CSV.

    Parameters
    ----------
    drawing : matplotlib.figure.Figure
        The figure. The paper shrinks one that is over 6.3 inches wide or 7.5 high. Pass `rasterized=True` to
        an artist with more than a few thousand points.
    label : str
        A name that is unique in the paper, even among the cells that it leaves out: `fig-`, and then
        lower-case words joined by hyphens. Link to the figure with `[the figure](#fig-name)`.
    caption : str
        What the figure shows, in Markdown.
    data : DataFrame, Series, DataArray, Dataset, a dict of them, or None
        What is plotted, rather than the raw results; None for a diagram. Each entry of a dict gets a file,
        named after the label and the words and digits of its key, so a build refuses the keys 1 and -1
        together. Lines, points, bars, bands and error bars with numbers that are not in `data`, such as a
        reference line, are read off the drawing into one more file, with the key "other marks".

    See Also
    --------
    slider : A figure for each value of a grid.

    Notes
    -----
    `pytest --nbval` compares a notebook's text and never its images, so the image's text is a digest, such
    as `<fig-cooling, digest 3f2a9c01b7de>`. It covers `data` and what is drawn: points, shapes, colours,
    words, scales, and the limits and ticks that you set. It reads numbers to five digits and down to 1e-10,
    and ignores fonts, sizes and layout. It misses heights in 3D axes, `axline`, `barbs`, the colours of
    `quiver`, and tables and boxes inside a figure, so give their numbers as `data`.

    Examples
    --------
    Jupyter shows the figure. Outside it, you see what would be sent there.

    >>> import pandas as pd
    >>> from heaters_lib import notebook as nb, plots
    >>> cooling = pd.Series([9 * 0.95**step for step in range(60)], name="temperature")
    >>> figure, axes = plots.figure()
    >>> lines = axes.plot(cooling)
    >>> nb.figure(figure, "fig-cooling", "The room cools.", data=cooling)
    {...'text/plain': '<fig-cooling, digest ...>'}
    {'text/markdown': '**Figure.** The room cools.'}
    """
    frames: Any = data  # `Plotted` has made them
    summary = digest(drawing, frames.values())  # before saving lays the figure out
    png = save(drawing, label, bbox_inches="tight")
    present({"image/png": png}, label, caption, summary, completed(drawing, frames))


def save(drawing: Figure, name: str, **options: Any) -> str:
    """The drawing as a PNG in base64. A build also gets `name`.svg."""
    png = io.BytesIO()
    drawing.savefig(png, format="png", dpi=110, metadata={"Software": None}, **options)
    drawing.set_layout_engine("none")  # fitting the layout again would double the time
    if file := _unused(f"{name}.svg"):
        with plt.rc_context({"svg.hashsalt": name, "svg.fonttype": "path"}):
            drawing.savefig(file, dpi=200, metadata={"Date": None}, **options)
    plt.close(drawing)
    return base64.b64encode(png.getvalue()).decode()


def present(
    bundle: dict[str, str],
    label: str,
    caption: str,
    summary: str,
    frames: dict[str, pd.DataFrame],
    **note: Any,
) -> None:
    """Show a figure between its anchor and its caption, and write its data."""
    files = []
    for key, frame in frames.items():
        files.append(re.sub(r"\W+", "-", f"{label} {key}").strip("-") + ".csv")
        if file := _unused(files[-1]):
            frame.to_csv(file, index=False, float_format="%.8g", lineterminator="\n")
    note |= {"kind": "figure", "label": label, "caption": one_line(caption), "data": files}
    anchor(label)
    display(bundle | {"text/plain": f"<{label}, digest {summary}>"}, raw=True, metadata={NOTE: note})
    show(f"**Figure.** {note['caption']}", kind="decoration")


def _unused(name: str) -> Path | None:
    """In a build, a file of that name, which no other figure or data has taken."""
    if not (folder := os.environ.get(FIGURES_VARIABLE)):
        return None
    if (file := Path(folder, name)).exists():
        raise ValueError(f"{name} would be written twice: change the figure's label, or a key of its data")
    return file
