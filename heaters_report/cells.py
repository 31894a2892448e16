"""What one cell shows, as parts for templates/reader.lua."""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from nbformat import NotebookNode

from heaters_lib.notebook.outputs import NOTE
from heaters_lib.notebook.sliders import settings, slider_html
from heaters_report.tex import protect, protect_html

Part = dict[str, Any]
HEADING = re.compile(r"^(#+) +(.*?)[ \t\r]*$", re.MULTILINE)
CODE_OR_COMMENT = re.compile(r"^(`{3,}|~{3,}).*?^\1|^ *<!--.*?-->", re.MULTILINE | re.DOTALL)
CODE_OR_REMARK = re.compile(r"(`+|~{3,}).*?\1|<!--.*?-->", re.DOTALL)
LABEL_HEADING = re.compile(r"^(?:<h6\b[^>]*>(eq-[\w-]+)</h6>|#{6} +(eq-[\w-]+))\s*", re.MULTILINE)
TABLE_CELL = re.compile(r"(?:\\\||[^|\n])+")
IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif")
VECTOR = "heaters_vector"
LARGEST_VECTOR = 700_000  # characters; a plot with more marks would make the PDF slow
INTERACTIVE = re.compile(r"<(script|iframe|video|audio|canvas|svg|input|object|embed)\b")
UNSEEN = re.compile(r"(?<![^\n\r])[^\n\r]*\r(?!\n|\Z)|\r|\x1b\[[\d;]*[A-Za-z]| at 0x[0-9a-f]+(?=>)")
# What the last line of a plot returns, and what an object prints when its picture is missing.
PLOT_HANDLE = re.compile(
    r"""<(matplotlib\.|mpl_toolkits\.|seaborn\.|Axes|\w+Container\ |Figure\ size)('[^']*'|"[^"]*"|[^'"<>])*>
    | Text\(('[^']*'|"[^"]*"|[^'"()])*\) | array\((?=\[+<) | dtype=object
    | \A\((array\([^()]*\),\s*){2}<(BarContainer|a\ list\ of)[^<>]*>  # a histogram's
    | '(whiskers|caps|boxes|medians|fliers|means)':  # a box plot's""",
    re.VERBOSE,
)
STAND_IN = re.compile(r"<Figure size|<IPython\.|<pandas\.io\.")


def headings(text: str) -> Iterator[re.Match[str]]:
    """Each heading's marks and words, outside code and comments."""
    return HEADING.finditer(masked(text))


def markdown_parts(cell: NotebookNode, text: str, notes: Sequence[str], exercises: int) -> Iterator[Part]:
    """A cell's `text`, cut only where exercises start or end. `exercises` is their heading's level, or 0.

    Each part gets those of the footnotes in `notes` that it marks and lacks.
    """
    text, start = protect(_anchored(text)), 0
    attachments = {unquote(name): _address(bundle) for name, bundle in cell.get("attachments", {}).items()}
    prose = {"kind": "prose", "attachments": attachments}
    for heading in headings(text):
        level, opens = len(heading[1]), heading[2] == "Exercises"
        if level <= exercises or (opens and not exercises):
            yield prose | {"text": _with_notes(text[start : heading.start()], notes), "exercises": exercises}
            start, exercises = heading.start(), level if opens else 0
    yield prose | {"text": _with_notes(text[start:], notes), "exercises": exercises}


def code_parts(cell: NotebookNode, shown: bool) -> Iterator[Part]:
    """The code and its outputs in their order. Unless the cell is shown, only `nb`'s stay out of the fold."""
    noted = [output for output in cell.outputs if NOTE in output.get("metadata", {})]
    notes = [output.metadata[NOTE] for output in noted]
    makes = [note.get("label", "text") for note in notes if note["kind"] in ("figure", "table", "prose")]
    yield {"kind": "code", "text": cell.source, "folded": not shown, "makes": makes}
    for output in cell.outputs if shown else sorted(cell.outputs, key=noted.__contains__):
        if output in noted:
            yield from _noted(output)
        elif output.output_type == "stream":
            yield _printed(output.text) | {"folded": not shown}
        elif output.output_type != "error" and (part := _displayed(output, shown)):
            yield part | {"folded": not shown}


def unnumbered_parts(cell: NotebookNode) -> Iterator[Part]:
    """The code and its outputs as Jupyter shows them: even `nb`'s figures and tables get no number."""
    yield {"kind": "code", "text": cell.source}
    for output in cell.outputs:
        if output.output_type == "stream":
            yield _printed(output.text)
        elif output.output_type != "error" and not output.data.get("text/markdown", "").startswith("<h6"):
            part = _displayed(output, shown=True)
            if part and part["kind"] != "refused":  # a widget, say, which the link still leads to
                yield part


def put_vector_aside(output: NotebookNode) -> None:
    """Move a plot's sharp form, which the PDF shows, to where JupyterLab will not open it in a viewer."""
    if (
        _address(output.get("data", {}))
        and 0 < len(pdf := output.data.pop("application/pdf", "")) < LARGEST_VECTOR
    ):
        output.metadata[VECTOR] = f"data:application/pdf;base64,{''.join(pdf.split())}"


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def masked(text: str) -> str:
    """Markdown of the same length, in which nothing can be found inside a block of code or a comment."""
    return CODE_OR_COMMENT.sub(lambda found: "x" * len(found[0]), text)


def without_comments(text: str) -> str:
    """Markdown without its <!-- comments -->, but for those in code."""
    return CODE_OR_REMARK.sub(lambda found: "" if found[0].startswith("<!--") else found[0], text)


def _with_notes(text: str, notes: Sequence[str]) -> str:
    marked = [protect(note) for note in notes if note.lstrip().partition("]:")[0] + "]" in text]
    return "\n\n".join([text, *(note for note in marked if note not in text)])


def _anchored(text: str) -> str:
    """An equation's label that is written as a heading, for JupyterLab's sake, as an ordinary anchor."""
    for label in reversed([*LABEL_HEADING.finditer(masked(text))]):
        text = f'{text[: label.start()]}<a id="{label[1] or label[2]}"></a>\n{text[label.end() :]}'
    return text


def _noted(output: NotebookNode) -> Iterator[Part]:
    part = {"text": output.data.get("text/markdown", ""), "caption": ""} | output.metadata[NOTE]
    if slider := part.get("slider"):
        controls, start = slider["controls"], slider["start"]
        pictures = [f"figures/{name}.svg" for name in slider["drawings"]]
        part |= {"slider": slider_html(controls, start, pictures), "setting": settings(controls)[start]}
    if part["kind"] != "decoration":
        text = (_protect_table if part["kind"] == "table" else protect)(part["text"])
        yield part | {"text": text, "caption": protect(part["caption"])}


def _protect_table(grid: str) -> str:
    """Cell by cell, so that no formula spans two. nb.table has escaped every bar, also those of formulas."""
    return TABLE_CELL.sub(lambda cell: protect(cell[0].replace(r"\|", "|")).replace("|", r"\|"), grid)


def _displayed(output: NotebookNode, shown: bool) -> Part | None:
    """The richest form of an output that paper can hold."""
    data, plain = output.data, output.data.get("text/plain", "")
    if "text/latex" not in data and (address := _address(data)):  # SymPy adds a rough picture of its maths
        sizes = [output.metadata.get(kind, {}).get("width") for kind in IMAGES]
        width = str(next(filter(None, sizes), ""))
        drawn = plain.startswith(("<Figure", "<fig-"))
        vector = {"pdf": output.metadata[VECTOR]} if VECTOR in output.metadata else {}
        return {"kind": "image", "address": address, "width": width, "drawn": drawn} | vector
    if not data or _is_only_handles(plain):
        return None
    if not shown:
        return None if STAND_IN.match(plain) else _printed(plain)
    if "text/html" in data and not INTERACTIVE.search(data["text/html"]):
        return {"kind": "html", "text": protect_html(f"<div>{data['text/html']}</div>")}
    if text := data.get("text/markdown") or data.get("text/latex"):
        displayed = re.sub(r"\A\$\\displaystyle(.*)\$\Z", r"$$\1$$", text, flags=re.DOTALL)
        return {"kind": "prose", "text": protect(displayed)}
    if not plain or STAND_IN.match(plain) or any(kind.startswith("application/vnd.") for kind in data):
        advice = "pass it to nb.figure" if plain.startswith("<Figure") else "show a picture or a table"
        return {
            "kind": "refused",
            "text": f"a paper cannot hold the output {plain[:60] or [*data]}: {advice}",
        }
    return _printed(plain)


def _is_only_handles(plain: str) -> bool:
    lost_plot = plain.startswith("<Figure") and not plain.endswith(" 0 Axes>")
    rest, handles = PLOT_HANDLE.subn("", plain)
    return bool(handles) and not lost_plot and not re.search(r"\w", rest)


def _printed(text: str) -> Part:
    """Text as a terminal leaves it, without colours, overwritten lines or addresses in memory."""
    clean = UNSEEN.sub("", text)
    return {"kind": "printed", "text": clean.rstrip()}


def _address(bundle: dict[str, str]) -> str | None:
    """The picture in a bundle of outputs, as a data: address."""
    kind = next((kind for kind in IMAGES if kind in bundle), None)
    if not kind:
        return None
    if bundle[kind].lstrip().startswith("<"):  # SVG is text as an output, and base64 as an attachment
        return data_address(kind, bundle[kind].encode())
    return f"data:{kind};base64,{''.join(bundle[kind].split())}"
