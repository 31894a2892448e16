"""Executed notebooks as the list of parts that templates/reader.lua turns into a document."""

import platform
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from nbformat import NotebookNode

from heaters_lib.notebook.outputs import NOTE
from heaters_report.paper import Chapter, FrontMatter

Part = dict[str, Any]
PACKAGES = ("heaters-lib", "numpy", "scipy", "numba", "xarray", "pandas", "matplotlib", "typst")
HEADING = re.compile(r"^(#+) +(.*?)\s*$", re.MULTILINE)
FENCED = re.compile(r"^(`{3,}).*?^\1", re.MULTILINE | re.DOTALL)


def manuscript(volume: FrontMatter, chapters: Sequence[Chapter], *, whole: bool) -> dict[str, Any]:
    """Everything that the volume shows; `whole` says that no notebook of it was left out."""
    parts = [part for chapter in chapters for part in _parts(chapter)]
    opening = [_own("abstract", volume.abstract)] if whole else []
    body = [part for part in parts if part["kind"] != "abstract"]
    return {
        "title": volume.title,
        "subtitle": volume.subtitle,
        "bibliography": [str(path) for path in volume.bibliography],
        "abstract": opening + [part for part in parts if part["kind"] == "abstract"],
        "notice": _notice(chapters, whole),
        "whole": whole,
        "body": [part for part in body if not part["appendix"]],
        "appendix": [part for part in body if part["appendix"]] + [_own("closing", _closing_page(chapters))],
    }


def _own(kind: str, text: str) -> Part:
    return {"kind": kind, "text": text, "notebook": "", "place": "the builder's own text"}


def _parts(chapter: Chapter) -> Iterator[Part]:
    appendix, exercise_level = False, 0
    for index, cell in enumerate(chapter.notebook.cells):
        tags = cell.metadata.get("tags", ())
        appendix = appendix or "appendix" in tags
        if "notebook-only" in tags or cell.cell_type == "raw":
            continue
        for part in _code(cell) if cell.cell_type == "code" else _sections(cell.source):
            if "level" in part and (part["level"] <= exercise_level or not exercise_level):
                exercise_level = part["level"] if part["heading"] == "Exercises" else 0
            yield part | {
                "notebook": chapter.source.with_suffix("").as_posix(),
                "place": chapter.place(index),
                "appendix": appendix,
                "exercise": bool(exercise_level),
            }


def _sections(markdown: str) -> Iterator[Part]:
    """A Markdown cell cut at its headings, since the exercises may start or end inside it."""
    headings = list(HEADING.finditer(FENCED.sub(lambda code: "x" * len(code[0]), markdown)))
    starts = [heading.start() for heading in headings] + [len(markdown)]
    yield {"kind": "prose", "text": markdown[: starts[0]]}
    for heading, end in zip(headings, starts[1:], strict=True):
        text = markdown[heading.start() : end]
        yield {"kind": "prose", "text": text, "level": len(heading[1]), "heading": heading[2]}


def _code(cell: NotebookNode) -> Iterator[Part]:
    noted = [output for output in cell.outputs if NOTE in output.get("metadata", {})]
    plain = [output for output in cell.outputs if output not in noted]
    printed = [
        output.get("text") or output.data.get("text/plain", "")
        for output in plain
        if output.output_type != "error"
    ]
    yield {
        "kind": "listing" if "show" in cell.metadata.get("tags", ()) else "folded",
        "text": cell.source,
        "printed": "\n".join(text.rstrip() for text in printed),
    }
    for output in noted:
        if output.metadata[NOTE]["kind"] != "decoration":
            yield {"text": output.data.get("text/markdown", "")} | output.metadata[NOTE]


def _written(value: Any) -> str:
    return str(list(value)) if isinstance(value, tuple) else str(value).removesuffix(".0")


def _notice(chapters: Sequence[Chapter], whole: bool) -> str:
    """How this build differs from the published one."""
    settings = {
        f"`{name} = {_written(value)}`": None
        for chapter in chapters
        for name, (value, default, _) in chapter.parameters.items()
        if value != default and name != "workers"
    }
    sentences = []
    if settings:
        sentences.append(
            f"**Built with other parameters than the defaults:** {', '.join(settings)}. "
            "Every result and verdict here was computed with them."
        )
    if not whole:
        names = ", ".join(f"`{chapter.source.stem.replace('`', '')}`" for chapter in chapters)
        sentences.append(f"**Built from a choice of notebooks:** {names}.")
    return " ".join(sentences)


def _closing_page(chapters: Sequence[Chapter]) -> str:
    rows = []
    for name, field in {n: p for chapter in chapters for n, p in chapter.parameters.items()}.items():
        values = {
            _written(chapter.parameters[name].value) for chapter in chapters if name in chapter.parameters
        }
        if values and name != "workers":
            default = _written(field.default)
            note = "" if values == {default} else f" (default {default})"
            rows.append(f"| `{name}` | {' or '.join(sorted(values))}{note} | {field.meaning} |")
    table = "\n".join(["| Parameter | Value | Meaning |", "|:--|:--|:--|", *rows]) if rows else ""
    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        "# Parameters, seeds and versions\n\n"
        "The command `heaters-report` made this document by running its notebooks from start to end. "
        "Each run of an experiment has a random stream of its own, derived from the seed and the run's "
        f"number, so no result depends on the number of threads.\n\n{table}\n\n"
        f"Built with Python {platform.python_version()}, {versions}."
    )
