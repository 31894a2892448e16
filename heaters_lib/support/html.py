"""Tables for a notebook's display, in which all text is escaped."""

import html
from collections.abc import Iterable
from typing import Any

MOST_CHARACTERS = 400  # in one cell


def table_html(rows: Iterable[Iterable[Any]], *, title: str = "", header: Iterable[Any] = ()) -> str:
    """A table whose first column names its rows. Jupyter reads none of its text as HTML or as maths."""

    def cell(tag: str, value: Any) -> str:
        text = str(value)
        text = text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
        return f'<{tag} style="text-align: left; padding: 0.2em 0.7em">{html.escape(text)}</{tag}>'

    lines = ["".join(cell("th", name) for name in header)]
    lines += [cell("th", first) + "".join(cell("td", value) for value in rest) for first, *rest in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines if line)
    heading = f"<strong>{html.escape(str(title))}</strong>" if title else ""
    return f'<div class="mathjax_ignore">{heading}<table style="margin-left: 0">{body}</table></div>'
