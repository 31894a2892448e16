"""Executed notebooks as the list of parts that templates/reader.lua turns into a document."""

import platform
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from heaters_lib.notebook.outputs import NOTE
from heaters_report.cells import Part, code_parts, markdown_parts
from heaters_report.downloads import notebook_downloads
from heaters_report.footnotes import with_footnotes
from heaters_report.paper import LAYOUT_TAGS, BuildError, Chapter, FrontMatter, Parameter
from heaters_report.render import references
from heaters_report.solutions import linked_solutions, without_lost_solutions
from heaters_report.tex import protect

PACKAGES = ("heaters_lib", "numpy", "scipy", "numba", "xarray", "pandas", "matplotlib")


def manuscript(
    front: FrontMatter, chapters: Sequence[Chapter], *, whole: bool, solutions: Mapping[Path, Chapter] = {}
) -> dict[str, Any]:
    """Everything that the paper shows; `whole` says that no notebook of it was left out."""
    sources = [chapter.source for chapter in chapters]
    parts = [part for chapter in chapters for part in _parts(chapter, sources, solutions)]
    opening = {"kind": "abstract", "text": protect(front.abstract) if whole else "", "place": "the abstract"}
    body = [part for part in parts if part["kind"] != "abstract"]
    parameters = [
        (name, parameter)
        for chapter in chapters
        for name, parameter in chapter.parameters.items()
        if (name, parameter.default) != ("workers", None)  # threads, which must not change the paper's bytes
    ]
    closing = {"kind": "closing", "place": "the parameters", "rows": _rows(parameters)}
    changed = {f"{name} = {_written(value)}": None for name, (value, old, _) in parameters if value != old}
    return {
        "title": front.title,
        "subtitle": front.subtitle,
        "authors": [author._asdict() for author in front.authors],
        "bibliography": [str(path) for path in front.bibliography],
        "notebooks": [chapter.source.stem for chapter in chapters],
        "neighbours": [neighbour._asdict() for neighbour in front.see_also],
        "downloads": notebook_downloads(chapters, references(front.bibliography)),
        "whole": whole,
        "changed": list(changed),
        "abstract": [opening] + [part for part in parts if part["kind"] == "abstract"],
        "body": [part for part in body if not part["appendix"]],
        "appendix": [part for part in body if part["appendix"]] + [closing | {"text": _versions(parts)}],
    }


def _parts(chapter: Chapter, paper: Sequence[Path], solutions: Mapping[Path, Chapter]) -> Iterator[Part]:
    _check_findings(chapter)
    appendix, exercises = False, 0
    plain, texts = _is_plain(chapter.notebook), with_footnotes(chapter.notebook)
    for index, cell in enumerate(chapter.notebook.cells):
        tags = cell.metadata.get("tags", ())
        appendix = appendix or "appendix" in tags
        if "notebook-only" in tags or cell.cell_type == "raw" or not cell.source.strip():
            continue
        shown = plain or "show" in tags
        for part in (
            markdown_parts(cell, *texts[index], exercises) if index in texts else code_parts(cell, shown)
        ):
            if plain and not exercises and part.get("exercises"):
                _warn(
                    chapter.place(index), "the PDF leaves out `Exercises`: rename that heading to keep them"
                )
            exercises = part.pop("exercises", exercises)
            if plain and part["kind"] == "refused":
                _warn(chapter.place(index), part["text"])
                part = {"kind": "prose", "text": "*Only the notebook can show this output.*"}
            if part.get("drawn") and part["folded"] and not exercises and "teaching" not in tags:
                _warn(
                    chapter.place(index), "its plot is not in the PDF: tag the cell `show`, or use nb.figure"
                )
            if exercises and part["kind"] == "prose":
                part["text"] = without_lost_solutions(part["text"], chapter.source.parent)
                part["solutions"] = linked_solutions(part["text"], chapter.source.parent, paper, solutions)
            yield part | {
                "notebook": chapter.key,
                "place": chapter.place(index),
                "appendix": appendix,
                "plain": plain,
                "exercise": bool(exercises),
                "printed": bool(exercises) and "show" in tags and cell.cell_type == "markdown",
                "teaching": "teaching" in tags,
            }


def _is_plain(notebook: NotebookNode) -> bool:
    """Whether it was written with no thought of this builder, and so should appear as it does in Jupyter."""
    tags = {tag for cell in notebook.cells for tag in cell.metadata.get("tags", ())}
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return not tags & LAYOUT_TAGS and not any(NOTE in output.get("metadata", {}) for output in outputs)


def _warn(place: str, message: str) -> None:
    print(f"Warning: {place}: {message}", file=sys.stderr)


def _check_findings(chapter: Chapter) -> None:
    """Refuse a finding that would be lost at the top of the notebook, or wrongly shown."""
    opening, filled = set(), False
    for index, cell in enumerate(chapter.notebook.cells):
        hiding = {"notebook-only", "teaching"} & {*cell.metadata.get("tags", ())}
        for note in (output.get("metadata", {}).get(NOTE, {}) for output in cell.get("outputs", ())):
            if note.get("kind") == "finding":
                opening, filled = hiding, False
            elif note.get("fills"):
                if filled:
                    reason = "nb.finding() keeps a place for one finding, and this is a second: use nb.say"
                    raise BuildError(f"{chapter.place(index)}: {reason}")
                if hiding - opening and "notebook-only" not in opening:
                    reason = f"tag the cell of nb.finding() `{min(hiding)}` too, or it would show this one"
                    raise BuildError(f"{chapter.place(index)}: {reason}")
                filled = True


def _written(value: Any) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(list(value) if isinstance(value, tuple) else value)


def _rows(parameters: Sequence[tuple[str, Parameter]]) -> list[list[str]]:
    """Name, value and meaning: one row for a parameter that several notebooks share."""
    rows: dict[tuple[str, str], str] = {}
    for name, (value, default, meaning) in parameters:
        row = name, _written(value) + ("" if value == default else f" (default {_written(default)})")
        rows[row] = rows.get(row) or meaning
    return [[*row, meaning] for row, meaning in rows.items()]


def _versions(parts: Sequence[Part]) -> str:
    """The versions of Python and of the numerical packages that the code imports; heaters_lib uses all."""
    code = "\n".join(part["text"] for part in parts if part["kind"] == "code")
    lines = re.findall(r"^[ \t]*(?:from +\w+|import .*)", code, re.MULTILINE)
    imported = re.findall(r"(?:from|import|,) *(\w+)", "\n".join(lines))
    used = [name.replace("_", "-") for name in PACKAGES if name in imported or "heaters_lib" in imported]
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in used)]
    return f"Computed with {', '.join(versions)}." if code else ""
