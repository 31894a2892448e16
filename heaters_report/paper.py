"""What running the notebooks hands to typesetting: the front matter, and the executed chapters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nbformat import NotebookNode

LAYOUT_TAGS = {"appendix", "notebook-only", "show", "teaching"}


class BuildError(Exception):
    """A failure that the command reports in words, without a traceback of its own."""


def notebook_key(source: Path) -> str:
    return source.absolute().with_suffix("").as_posix()


class Neighbour(NamedTuple):
    """Another paper, which is built into the same folder."""

    name: str
    title: str
    notebooks: tuple[str, ...]  # their keys


class Author(NamedTuple):
    name: str
    affiliation: str = ""


@dataclass(frozen=True)
class FrontMatter:
    """Title, subtitle and authors are plain text; the abstract's opening words are Markdown."""

    title: str = ""  # if empty, the first heading
    subtitle: str = ""
    authors: tuple[Author, ...] = ()
    abstract: str = ""
    bibliography: tuple[Path, ...] = ()
    see_also: tuple[Neighbour, ...] = ()


class Parameter(NamedTuple):
    """One of a notebook's parameters, as it ran."""

    value: Any
    default: Any
    meaning: str  # plain text, perhaps empty


@dataclass(frozen=True)
class Chapter:
    """A notebook on its way into a volume."""

    source: Path
    notebook: NotebookNode
    parameters: dict[str, Parameter]

    @property
    def key(self) -> str:
        """What links to either of its files lead to."""
        return notebook_key(self.source)

    def place(self, index: int) -> str:
        """A cell, in words that lead to it in either of the notebook's files."""
        cells = self.notebook.cells
        number = sum(
            "injected-parameters" not in cell.metadata.get("tags", ()) for cell in cells[: index + 1]
        )
        opening = cells[index].source.strip().partition("\n")[0]
        return f"{self.source.name}, cell {number} ({opening[:50]!r})"
