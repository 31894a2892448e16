"""Data as a numbered table, and as the flat frame that a figure's CSV file holds."""

import itertools
import math
import numbers
import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import PlainValidator

from heaters_lib.notebook.outputs import TableLabel, anchor, one_line, show
from heaters_lib.support.checks import Index, public

TINY = 1e-4  # under this, a number gets a power of ten, and leaves the decimals of its column alone


def _frame(data: Any) -> pd.DataFrame:
    if isinstance(data, xr.DataArray):
        data = data.to_dataset(name=data.name or "value")
    if isinstance(data, xr.Dataset):
        data = data.to_dataframe()
    if isinstance(data, pd.Series):
        data = data.to_frame(data.name or "value")
    if not isinstance(data, pd.DataFrame):
        raise ValueError("should be a pandas or xarray object, such as pd.DataFrame(values)")
    return data


Data = Annotated[pd.DataFrame | pd.Series | xr.DataArray | xr.Dataset, PlainValidator(_frame)]


@public
def table(
    rows: Data, label: TableLabel, caption: str, *, digits: Index | Mapping[Any, Index | None] | None = None
) -> None:
    r"""Show a table under its caption. The paper gives it a number.

    Parameters
    ----------
    rows : DataFrame, Series, DataArray or Dataset
        The table. Its index is shown too, unless it has no name and only counts the rows from 0. Text in a
        cell is Markdown, True and False become "yes" and "no", and a missing value becomes a dash.
    label : str
        A name that is unique in the paper: `tab-`, and then lower-case words joined by hyphens. Link to the
        table with `[the table](#tab-name)`.
    caption : str
        What the table shows, in Markdown.
    digits : int, dict or None
        The number of decimals, for all columns or by a column's name. A column without it has the fewest, but
        at least one, that give each number three significant digits and tell apart any two that differ within
        four decimals. A number under 0.0001 is then written like 1.2e−07, and never as zero.
        The label of a row or a column is never rounded.

    Examples
    --------
    Jupyter shows the table. Outside it, you see what would be sent there.

    >>> import pandas as pd
    >>> from heaters_lib import notebook as nb
    >>> nb.table(pd.DataFrame({"Share": [1 / 3]}), "tab-share", "A third.", digits=2)
    {...}
    {'text/markdown': '**Table.** A third.\n\n| Share |\n| --: |\n| 0.33 |'}
    """
    frame = flat(rows)
    levels = frame.shape[1] - _frame(rows).shape[1]
    columns = []
    for number, (name, values) in enumerate(frame.items()):
        heading = ", ".join(filter(None, map(in_full, name if isinstance(name, tuple) else [name])))
        places = digits.get(name, digits.get(heading)) if isinstance(digits, Mapping) else digits
        tiny = TINY if places is None else 0
        if places is None:
            places = 1 if number < levels else _places(values)
        cells = [_cell(value, places, is_label=number < levels, tiny=tiny) for value in values.array]
        numeric = cells and all(re.fullmatch(r"[-−+–\d\s.,%()\[\]±×/eto]*", cell) for cell in cells)
        columns.append([_cell(heading, 0), "--:" if numeric else ":--", *cells])
    grid = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    caption = one_line(caption)
    anchor(label)
    show(f"**Table.** {caption}\n\n{grid}", kind="table", label=label, caption=caption, levels=levels)


def flat(data: Data) -> pd.DataFrame:
    """The data with its index as ordinary columns, unless the index only counts the rows."""
    data = _frame(data)
    if data.index.name is None and _counts_rows(data.index):
        return data
    names = [name or " " * level for level, name in enumerate(data.index.names)]
    return data.reset_index(names=names, allow_duplicates=True)


def _counts_rows(index: pd.Index) -> bool:
    """From 0, and perhaps from 0 again, as after `pd.concat`."""
    return (
        pd.api.types.is_integer_dtype(index)
        and not index.hasnans
        and all(label in (0, before + 1) for before, label in itertools.pairwise([-1, *index]))
    )


def in_full(label: Any) -> str:
    """A label in full, but for the noise of arithmetic: 0.1 + 0.2 is 0.3."""
    return str(float(f"{float(str(label)):.14g}") if isinstance(label, float | np.floating) else label)


def _places(column: pd.Series) -> int:
    floats = {float(in_full(it)) for it in column.array if isinstance(it, float | np.floating)}
    values = [it for it in floats if TINY <= abs(it) < math.inf]
    distinct = len({round(it, 4) for it in values})

    def suffice(places: int) -> bool:
        exact = all(round(it, places) == float(f"{it:.3g}") or abs(it) >= 10 ** (2 - places) for it in values)
        return exact and len({round(it, places) for it in values}) >= distinct

    return next(filter(suffice, range(1, 6)), 6)


def _cell(value: Any, digits: int, *, is_label: bool = False, tiny: float = 0) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if np.isscalar(value) is False and not (value is None or value is pd.NA):
        value = str(value)
    if pd.isna(value):
        return "–"
    if isinstance(value, numbers.Real):
        text = str(value) if isinstance(value, numbers.Integral) else f"{value:z.{digits}f}"
        if 0 < abs(float(value)) < tiny:
            text = f"{value:.3g}"
        if is_label and isinstance(value, float | np.floating) and float(text) != float(in_full(value)):
            text = in_full(value)
        return text.replace("-", "−")
    return one_line(str(value)).replace("|", r"\|")
