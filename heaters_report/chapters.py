"""Notebooks made ready to run: read, and with their parameters converted and checked."""

import difflib
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from heaters_lib.notebook.parameters import Declaration, converted, declarations
from heaters_lib.support.checks import suggestion
from heaters_report import pairs
from heaters_report.paper import LAYOUT_TAGS, BuildError, Chapter, Parameter
from heaters_report.volume import Volume

TAGS = LAYOUT_TAGS | {"parameters"}


def load(
    volume: Volume, sources: Sequence[Path], given: Mapping[str, Any], at_once: int = 1
) -> list[Chapter]:
    """Each notebook, with those of the `given` parameters that it declares."""
    chapters = []
    for source in sources:
        try:
            notebook = pairs.read(source)
            _warn_of_misspelt_tags(source, notebook)
            declared = _declared(notebook)
            values = {name: declaration.default for name, declaration in declared.items()}
            values |= converted({name: given[name] for name in given if name in declared}, declared)
            if volume.check:
                volume.check(values, at_once)
        except (ValueError, SyntaxError, nbformat.ValidationError) as error:
            raise BuildError(f"{source.name}: {error}") from None
        parameters = {name: Parameter(values[name], it.default, it.meaning) for name, it in declared.items()}
        chapters.append(Chapter(source, notebook, parameters))
    return chapters


def refuse_unknown(given: Mapping[str, Any], chapters: Sequence[Chapter], related: Iterable[Volume]) -> None:
    """Refuse a name that no notebook declares. One file of parameters may serve all `related` volumes."""
    known = [name for chapter in chapters for name in chapter.parameters]
    if unused := {name: value for name, value in given.items() if name not in known}:
        for volume in related:
            known += [name for other in load(volume, volume.notebooks, unused) for name in other.parameters]
        for name in unused:
            if name not in known:
                hint = suggestion(name, dict.fromkeys(known)) if known else "No cell is tagged `parameters`."
                raise BuildError(f"There is no parameter {name!r}. {hint}")
        print(f"Warning: no notebook of this build uses {', '.join(unused)}", file=sys.stderr)


def listing(chapters: Sequence[Chapter]) -> str:
    """Each parameter with its value and meaning, a line each."""
    lines = {
        f"{f'{name} = {parameter.value!r}':<30}  {parameter.meaning}".rstrip(): None
        for chapter in chapters
        for name, parameter in chapter.parameters.items()
    }
    return "\n".join(lines) or "No cell is tagged `parameters`."


def _warn_of_misspelt_tags(source: Path, notebook: NotebookNode) -> None:
    """A slip in a tag would put into the paper what was meant to stay out. Other tools have tags too."""
    for tag in sorted({tag for cell in notebook.cells for tag in cell.metadata.get("tags", ())} - TAGS):
        for meant in difflib.get_close_matches(tag.lower(), TAGS, n=1, cutoff=0.8):
            print(
                f"Warning: the tag {tag!r} in {source.name} does nothing. Is it {meant!r}?", file=sys.stderr
            )


def _declared(notebook: NotebookNode) -> dict[str, Declaration]:
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    if len(cells) > 1:
        raise ValueError("tag only one cell `parameters`: papermill would let the second undo what it sets")
    try:  # as the kernel reads it, so that a line such as `%matplotlib inline` is Python too
        return declarations(TransformerManager().transform_cell(cells[0].source)) if cells else {}
    except SyntaxError as error:
        raise ValueError(
            f"the cell tagged `parameters` has a slip in line {error.lineno}: {error.msg}"
        ) from None
