"""The files that the page holds inside itself for its readers: the figures' data, and the notebooks."""

import copy
from collections.abc import Sequence
from pathlib import Path

import nbformat

from heaters_report import pairs
from heaters_report.cells import data_address, without_comments
from heaters_report.paper import Chapter

LEFT_OUT = "# The author left this cell out of the paper."


def data_downloads(folder: Path) -> dict[str, str]:
    """A data: address for each CSV file, by its name."""
    return {file.name: data_address("text/csv", file.read_bytes()) for file in folder.glob("*.csv")}


def notebook_downloads(chapters: Sequence[Chapter]) -> dict[str, str]:
    """A data: address for each notebook, by its key."""
    return {chapter.key: data_address("application/x-ipynb+json", _runnable(chapter)) for chapter in chapters}


def _runnable(chapter: Chapter) -> bytes:
    """The notebook with the parameters of this build, and nothing that the paper does not show."""
    notebook = nbformat.v4.new_notebook()
    for cell in chapter.notebook.cells:
        hidden = "notebook-only" in cell.metadata.get("tags", ()) or cell.cell_type == "raw"
        if cell.cell_type == "code":
            source = LEFT_OUT if hidden else cell.source
            notebook.cells.append(nbformat.v4.new_code_cell(source, metadata=copy.deepcopy(cell.metadata)))
        elif not hidden:
            notebook.cells.append(copy.deepcopy(cell))
            notebook.cells[-1].source = without_comments(cell.source)
    return pairs.to_bytes(pairs.tidy(notebook))
