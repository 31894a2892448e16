"""The outputs of an earlier build, and whether they may stand in for running a notebook again."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode

from heaters_lib.notebook.outputs import NOTE
from heaters_report import inputs, pairs
from heaters_report.paper import Chapter


class Executed(NamedTuple):
    """A chapter with its outputs, and the SVG and CSV files that it wrote."""

    chapter: Chapter
    figures: dict[str, bytes]


class StaleError(Exception):
    """Why stored outputs are not those that a run would give."""


def sealed(executed: Executed) -> bytes:
    """The .ipynb file, with the digests by which a later build knows its outputs and figures."""
    notebook = executed.chapter.notebook
    notebook.metadata[NOTE] |= {
        "values": _values(executed.chapter),
        "outputs": _outputs(notebook),
        "figures": {name: pairs.digest(content) for name, content in executed.figures.items()},
    }
    return pairs.to_bytes(notebook)


def recall(chapter: Chapter, path: Path, figures: Path) -> Executed | None:
    """The chapter as stored at `path`, or None if that file or one of its figures has to be made again."""
    if not path.exists():
        return None
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError):
        raise StaleError(f"{path} cannot be read") from None
    seal = notebook.metadata.get(NOTE, {})
    if "outputs" not in seal:
        raise StaleError(f"{path} has no record of the build that made it")
    if {seal["sources"], pairs.fingerprint(notebook)} != {pairs.fingerprint(chapter.notebook)}:
        raise StaleError(f"{chapter.source.name} was edited since it last ran")
    if seal["values"] != _values(chapter):
        raise StaleError(f"{chapter.source.name} last ran with other parameters")
    if seal["outputs"] != _outputs(notebook):
        raise StaleError(f"{path.name} was saved with other outputs than its build gave it")
    files = {file.name: file.read_bytes() for file in figures.glob("*") if file.name in seal["figures"]}
    if {name: pairs.digest(content) for name, content in files.items()} != seal["figures"]:
        return None
    if seal.get("inputs") is None:
        raise StaleError(f"{path.name} has no record of the files that it read")
    if changed := inputs.changed(seal["inputs"], chapter.source):
        raise StaleError(f"{', '.join(changed)} changed since {chapter.source.name} last ran")
    return Executed(dataclasses.replace(chapter, notebook=notebook), files)


def _values(chapter: Chapter) -> str:
    return pairs.digest({name: repr(parameter.value) for name, parameter in chapter.parameters.items()})


def _outputs(notebook: NotebookNode) -> str:
    shown = [cell.get("outputs", ()) for cell in notebook.cells]
    return pairs.digest([[{**output, "execution_count": None} for output in outputs] for outputs in shown])
