"""The solutions that exercises link to: run, so that the page can open each in its place with its results."""

import contextlib
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode

from heaters_report import pairs, stored
from heaters_report.cells import Part, headings, markdown_parts, unnumbered_parts
from heaters_report.chapters import load
from heaters_report.execute import execute
from heaters_report.paper import BuildError, Chapter, notebook_key
from heaters_report.volume import Volume, source_of

LINK = re.compile(r"\[solution\]\((([^)#\s]+\.(?:py|ipynb))#([^)\s]+))\)", re.IGNORECASE)


def run_solutions(
    chapters: Sequence[Chapter], again: Sequence[Chapter], *, jobs: int, strict: bool
) -> dict[Path, Chapter]:
    """The .py notebooks that the chapters' exercises link to, with their outputs.

    Solutions take no parameters, so outputs that a build in place has stored will do, unless the link is in
    one of the chapters `again`. A solution that fails, as one may that needs its chapter's variables,
    is shown without results.
    """
    paper = [chapter.source for chapter in chapters]
    sources, renewed = _linked(chapters, paper), _linked(again, paper)
    solutions = load(Volume.of(sources), sources, {}) if sources else []
    done = {}
    for solution in solutions:
        with contextlib.suppress(stored.StaleError):
            paired = solution.source.with_suffix(".ipynb")
            if solution.source not in renewed and (earlier := stored.recall(solution, paired, paired.parent)):
                done[solution.source] = earlier.chapter
    if missing := [solution for solution in solutions if solution.source not in done]:
        print("Running the exercises' solutions first", file=sys.stderr)
        for outcome in execute(missing, jobs=jobs, strict=strict, on_failure=_warn):
            done[outcome.chapter.source] = outcome.chapter
    return done


def _warn(error: BuildError) -> None:
    print(f"Warning: the page will show these solutions without their results.\n{error}", file=sys.stderr)


def paired_solutions(chapters: Sequence[Chapter], executed: Mapping[Path, Chapter]) -> dict[Path, bytes]:
    """The .ipynb halves, for the links to open in JupyterLab, but for any that someone has edited."""
    halves = {}
    for source in _linked(chapters, [chapter.source for chapter in chapters]):
        paired, notebook = source.with_suffix(".ipynb"), pairs.read(source)
        if pairs.has_own_edits(paired, executed[source].notebook if source in executed else notebook):
            continue
        if source in executed:
            halves[paired] = stored.sealed(stored.Executed(executed[source], {}))
        elif not (paired.exists() and pairs.is_as_built(source)):
            halves[paired] = pairs.to_bytes(notebook)
    return halves


def linked_solutions(
    text: str, folder: Path, paper: Collection[Path], executed: Mapping[Path, Chapter]
) -> dict[str, list[Part]]:
    """For each link `[Solution](file#heading)` to a notebook outside the paper, that section of it."""
    solutions = {}
    for link, source, heading in _links(text, folder, paper):
        try:
            notebook = executed[source].notebook if source in executed else pairs.read(source)
            parts = [part for cell in _section(notebook.cells, heading) for part in _parts(cell)]
        except (ValueError, nbformat.ValidationError) as error:
            parts = [{"kind": "refused", "text": str(error)}]
        solutions[link] = [part | {"notebook": notebook_key(source)} for part in parts]
    return solutions


def solution_cells(
    link: str, folder: Path, paper: Collection[Path]
) -> tuple[Path, list[NotebookNode]] | None:
    """The file and the cells that a link leads to, if it is one to a solution that can be read."""
    for _, source, heading in _links(link, folder, paper):
        with contextlib.suppress(ValueError, nbformat.ValidationError):  # `linked_solutions` says why
            return source, _section(pairs.read(source).cells, heading)
    return None


def without_lost_solutions(text: str, folder: Path) -> str:
    """A notebook that was copied without its solutions still builds, with a warning."""

    def kept(link: re.Match[str]) -> str:
        ends_the_question = not text[link.end() :].partition("\n")[0].strip()
        if "://" in link[2] or not ends_the_question or source_of(folder / unquote(link[2])).is_file():
            return link[0]
        print(f"Warning: the link to a solution is left out, since there is no {link[2]}", file=sys.stderr)
        return ""

    return LINK.sub(kept, text)


def _links(text: str, folder: Path, paper: Collection[Path]) -> Iterator[tuple[str, Path, str]]:
    """Each link to a solution outside the paper, with the file and the heading that it names."""
    for link, file, heading in LINK.findall(text):
        source = source_of(folder / unquote(file))
        if source.is_file() and source not in paper:
            yield link, source, unquote(heading)


def _linked(chapters: Sequence[Chapter], paper: Collection[Path]) -> list[Path]:
    """The solutions that are .py files. A lone .ipynb keeps the outputs with which it was saved."""
    sources = {
        source
        for chapter in chapters
        for cell in chapter.notebook.cells
        if cell.cell_type == "markdown"
        for _, source, _ in _links(cell.source, chapter.source.parent, paper)
    }
    return sorted(source for source in sources if source.suffix == ".py")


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
            section.append(NotebookNode(cell, source="\n\n".join([*setup, cell.source])))
            setup = []
        elif depth and cell.cell_type == "markdown":
            section.append(nbformat.v4.new_markdown_cell(cell.source[start:]))
        elif cell.cell_type == "code" and not passed:
            setup.append(cell.source)
    if not depth:
        raise ValueError("that notebook has no such heading")
    return section


def _parts(cell: NotebookNode) -> list[Part]:
    return [
        *(unnumbered_parts(cell) if cell.cell_type == "code" else markdown_parts(cell, cell.source, (), 0))
    ]


def _letters(heading: str) -> str:
    """Without markup or punctuation, but for what tells 1.1 from 11."""
    return re.sub(r"\W|(?<!\d)_|_(?!\d)", "", re.sub(r"\W+", "_", heading))
