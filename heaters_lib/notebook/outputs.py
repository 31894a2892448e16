"""Prose, figures, tables and source listings: Markdown for Jupyter, with a note for the builder."""

import base64
import inspect
import io
import numbers
import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from IPython.display import display
from matplotlib.figure import Figure

from heaters_lib.notebook.digest import digest

NOTE = "heaters_lib"  # the key, in an output's metadata, under which the builder finds its note
FIGURES_VARIABLE = "HEATERS_FIGURES"  # in a build, the folder for vector figures and their data
NOISE = 1e-10  # a column that stays under this is taken for zeros with rounding errors
Data: TypeAlias = pd.DataFrame | pd.Series | xr.DataArray | xr.Dataset


def say(text: str) -> None:
    """Show Markdown prose whose numbers and verdicts were computed."""
    # A sentence that happens to wrap before a computed "1." would otherwise turn into a list.
    _show(re.sub(r"(?<=[^\n:])\n(?=1[.)](\s|$))", " ", inspect.cleandoc(text)), kind="prose")


def abstract(text: str) -> None:
    """Add sentences to the volume's abstract; Jupyter shows them where they stand."""
    text = _one_line(text)
    _show(f"**In brief.** {text}", kind="abstract", text=text)


def figure(drawing: Figure, label: str, caption: str, *, data: Data | Mapping[str, Data] | None) -> None:
    """Show a figure over its caption. A build also writes it as SVG, and `data` as CSV."""
    _check_label(label, "fig")
    parts = {} if data is None else data if isinstance(data, dict) else {"": data}
    frames = {key: _frame(part) for key, part in parts.items()}
    summary = f"<{label}, digest {digest(drawing, frames.values())}>"  # before saving lays the figure out
    png = io.BytesIO()
    drawing.savefig(png, format="png", dpi=110, bbox_inches="tight", metadata={"Software": None})
    if folder := os.environ.get(FIGURES_VARIABLE):
        with plt.rc_context({"svg.hashsalt": label, "svg.fonttype": "path"}):
            drawing.savefig(
                _unused(folder, label, "svg"), dpi=200, bbox_inches="tight", metadata={"Date": None}
            )
        for key, frame in frames.items():
            file = _unused(folder, f"{label} {key}", "csv")
            frame.to_csv(file, index=False, float_format="%.8g", lineterminator="\n")
    plt.close(drawing)
    caption = _one_line(caption)
    _show(f'<a id="{label}"></a>', kind="decoration")
    image = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": summary}
    display(image, raw=True, metadata={NOTE: {"kind": "figure", "label": label, "caption": caption}})
    _show(f"**Figure.** {caption}", kind="decoration")


def table(
    rows: pd.DataFrame, label: str, caption: str, *, digits: int | Mapping[str, int] | None = None
) -> None:
    """Show a table under its caption. Text cells are Markdown; `digits` rounds floats, but no label."""
    _check_label(label, "tab")
    frame = _frame(rows)
    levels = frame.shape[1] - _values(rows).shape[1]
    columns = []
    for number, (name, values) in enumerate(frame.items()):
        heading = ", ".join(filter(None, map(_exact, name if isinstance(name, tuple) else [name])))
        places = digits.get(name, digits.get(heading)) if isinstance(digits, Mapping) else digits
        if places is None:
            places = 1 if number < levels else _places(values)
        cells = [_cell(value, places, is_label=number < levels) for value in values.array]
        numeric = cells and all(re.fullmatch(r"[-−+–\d\s.,%()\[\]±×/eto]*", cell) for cell in cells)
        columns.append([_cell(heading, 0), "--:" if numeric else ":--", *cells])
    grid = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    caption = _one_line(caption)
    text = f'<a id="{label}"></a>**Table.** {caption}\n\n{grid}'
    _show(text, kind="table", label=label, caption=caption, levels=levels)


def source(*definitions: Any) -> None:
    """Show the real source of functions, classes or modules."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(definition)) for definition in definitions)
    _show(f"````python\n{code}````", kind="prose")


def _show(markdown: str, **note: str | int) -> None:
    display({"text/markdown": markdown}, raw=True, metadata={NOTE: note})


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _check_label(label: str, prefix: str) -> None:
    if not re.fullmatch(rf"{prefix}(-[a-z0-9]+)+", label):
        raise ValueError(f"A label is {prefix}- and then lower-case words joined by hyphens (got {label!r})")


def _unused(folder: str, words: str, suffix: str) -> Path:
    """A file named after the words, which no other figure or data has taken."""
    name = re.sub(r"\W+", "-", words).strip("-")
    if (file := Path(folder, f"{name}.{suffix}")).exists():
        raise ValueError(
            f"{file.name} would be written twice: change the figure's label, or a key of its data"
        )
    return file


def _values(data: Data) -> pd.DataFrame:
    if isinstance(data, xr.DataArray):
        data = data.to_dataset(name=data.name or "value")
    if isinstance(data, xr.Dataset):
        data = data.to_dataframe()
    if isinstance(data, pd.Series):
        data = data.to_frame(data.name or "value")
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"Expected a pandas or xarray object (got {type(data).__name__})")
    return data


def _frame(data: Data) -> pd.DataFrame:
    """The data with its index as ordinary columns, unless the index only counts the rows."""
    data = _values(data)
    if data.index.name is None and pd.api.types.is_integer_dtype(data.index):
        return data
    names = [name or " " * level for level, name in enumerate(data.index.names)]
    return data.reset_index(names=names, allow_duplicates=True)


def _exact(label: Any) -> str:
    """A label in full, but for the noise of arithmetic: 0.1 + 0.2 is 0.3."""
    return str(float(f"{float(str(label)):.14g}") if isinstance(label, float | np.floating) else label)


def _places(column: pd.Series) -> int:
    """One decimal, or if that would leave only zeros, enough for two digits of the largest float."""
    sizes = [abs(float(it)) for it in column.array if isinstance(it, float | np.floating) and np.isfinite(it)]
    largest = max(sizes, default=0)
    return 1 - int(f"{largest:.1e}".partition("e")[2]) if NOISE < largest < 0.05 else 1


def _cell(value: Any, digits: int, *, is_label: bool = False) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if np.isscalar(value) is False and not (value is None or value is pd.NA):
        value = str(value)
    if pd.isna(value):
        return "–"
    if isinstance(value, numbers.Real):
        text = str(value) if isinstance(value, numbers.Integral) else f"{value:z.{digits}f}"
        if is_label and isinstance(value, float | np.floating) and float(text) != float(_exact(value)):
            text = _exact(value)
        return text.replace("-", "−")
    return _one_line(str(value)).replace("|", r"\|")
