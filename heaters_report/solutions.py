"""The solutions that exercises link to, so that the page can open each in its place."""

import functools
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode

from heaters_report import pairs
from heaters_report.cells import Part, headings, markdown_parts
from heaters_report.paper import Chapter, notebook_key
from heaters_report.volume import source_of

LINK = re.compile(r"\[solution\]\((([^)#\s]+\.(?:py|ipynb))#([^)\s]+))\)", re.IGNORECASE)


def linked_solutions(text: str, folder: Path, paper: Collection[Path]) -> dict[str, list[Part]]:
    """For each link `[Solution](file#heading)` to a notebook outside the paper, that section of it."""
    solutions, read = {}, functools.cache(pairs.read)  # most links lead into one file
    for link, file, heading in LINK.findall(text):
        source = source_of(folder / unquote(file))
        if source.is_file() and source not in paper:
            try:
                cells = _section(read(source).cells, unquote(heading))
                parts = [part for cell in cells for part in _parts(cell)]
            except (ValueError, nbformat.ValidationError) as error:
                parts = [{"kind": "refused", "text": str(error)}]
            solutions[link] = [part | {"notebook": notebook_key(source)} for part in parts]
    return solutions


def paired_solutions(chapters: Sequence[Chapter]) -> dict[Path, bytes]:
    """The .ipynb halves, for those links to open in JupyterLab, but for any that someone ran or edited."""
    paper = [chapter.source for chapter in chapters]
    sources = {
        source_of(chapter.source.parent / unquote(file))
        for chapter in chapters
        for cell in chapter.notebook.cells
        for _, file, _ in LINK.findall(cell.source if cell.cell_type == "markdown" else "")
    }
    return {
        source.with_suffix(".ipynb"): pairs.to_bytes(pairs.read(source))
        for source in sorted(sources)
        if source.suffix == ".py" and source.is_file() and source not in paper
        if pairs.is_untouched(source.with_suffix(".ipynb"))
    }


def _section(cells: list[NotebookNode], wanted: str) -> list[NotebookNode]:
    """What stands under a heading. Its first code gets the notebook's opening code, so that it runs alone."""
    setup: list[str] = []
    section: list[NotebookNode] = []
    depth, passed = 0, 0
    for cell in cells:
        if "notebook-only" in cell.metadata.get("tags", ()):
            continue
        start = 0
        for heading in headings(cell.source if cell.cell_type == "markdown" else ""):
            passed += len(heading[1]) > 1
            if depth and len(heading[1]) <= depth:
                return [*section, nbformat.v4.new_markdown_cell(cell.source[start : heading.start()])]
            if not depth and _letters(heading[2]) == _letters(wanted):
                depth, start = len(heading[1]), heading.end()
        if depth and cell.cell_type == "code":
            section.append(nbformat.v4.new_code_cell("\n\n".join([*setup, cell.source])))
            setup = []
        elif depth and cell.cell_type == "markdown":
            section.append(nbformat.v4.new_markdown_cell(cell.source[start:]))
        elif cell.cell_type == "code" and not passed:
            setup.append(cell.source)
    if not depth:
        raise ValueError("that notebook has no such heading")
    return section


def _parts(cell: NotebookNode) -> list[Part]:
    return [{"kind": "code", "text": cell.source}] if cell.cell_type == "code" else [*markdown_parts(cell, 0)]


def _letters(heading: str) -> str:
    """Without markup or punctuation, but for what tells 1.1 from 11."""
    return re.sub(r"\W|(?<!\d)_|_(?!\d)", "", re.sub(r"\W+", "_", heading))
