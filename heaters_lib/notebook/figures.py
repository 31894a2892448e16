"""A numbered figure: a picture in Jupyter and, in a build, a vector drawing with its data."""

import base64
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from heaters_lib.notebook.digest import digest
from heaters_lib.notebook.outputs import NOTE, anchor, check_label, one_line, show
from heaters_lib.notebook.tables import Data, flat

FIGURES_VARIABLE = "HEATERS_FIGURES"  # in a build, the folder for vector figures and their data
Plotted: TypeAlias = Data | Mapping[str, Data] | None


def figure(drawing: Figure, label: str, caption: str, *, data: Plotted) -> None:
    """Show a figure over its caption. A build also writes it as SVG, and `data` as CSV."""
    check_label(label, "fig")
    frames = frames_of(data)
    summary = digest(drawing, frames.values())  # before saving lays the figure out
    png = pictures(drawing, label, bbox_inches="tight")
    present({"image/png": png}, label, caption, summary, frames)


def frames_of(data: Plotted) -> dict[str, pd.DataFrame]:
    parts = {} if data is None else data if isinstance(data, dict) else {"": data}
    return {key: flat(part) for key, part in parts.items()}


def pictures(drawing: Figure, name: str, **options: Any) -> str:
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
