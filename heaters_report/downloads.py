"""The files that the page holds inside itself for its readers: the figures' data, and the notebooks."""

import copy
import mimetypes
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from heaters_report import pairs
from heaters_report.cells import data_address, without_comments
from heaters_report.paper import Chapter
from heaters_report.solutions import solution_cells
from heaters_report.tex import as_typed, protect

LEFT_OUT = "# The author left this cell out of the paper."
HOW_TO_RUN = """**To run this notebook**, open it in JupyterLab and choose Run All Cells from the Run menu. \
Its results, and the figures and tables that its links lead to, appear then. It has the parameters with \
which the paper was built. Any other file that it reads has to come from the paper's authors."""
HOW_TO_INSTALL = """It needs the library `heaters_lib`, which is not on PyPI. Ask whoever gave you the \
paper for the library's source. In that folder, and in a virtual environment, run \
`pip install --only-binary :all: .`, which also installs JupyterLab. Then run `jupyter lab` in the folder \
of this notebook."""

ENTRY = re.compile(r"^#### (.+)\n\n(.+)", re.MULTILINE)  # of references.md
CODE = r"(?P<code>`+|~{3,}).*?(?P=code)"
WORDS = r"\[(?P<words>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
LOCAL = r"(?![a-zA-Z][\w+.-]+:|//)"
LINK = re.compile(
    rf"{CODE}|(?:(?P<picture>!)|(?<![A-Za-z0-9\]])){WORDS}"
    rf"\({LOCAL}(?P<target><[^<>]+>|[^()\s]+)(?: +\"[^\"]*\")?\)"
    rf"|<a\b[^>]*\bhref=[\"']{LOCAL}(?P<href>[^\"']+)[^>]*>(?P<inside>.*?)</a>"
    rf"|(?P<img><img\b[^>]*\bsrc=[\"']){LOCAL}(?P<src>[^\"']+)",
    re.DOTALL,
)
# Code has brackets of its own, so only what names a document counts as a link there.
LINK_IN_CODE = re.compile(
    rf"(?<![\w)\]]){WORDS}\({LOCAL}(?P<target>[^()\s]+\.(?:ipynb|py|md)(?:#[^()\s]*)?)\)"
)


def data_downloads(folder: Path) -> dict[str, str]:
    """A data: address for each CSV file, by its name."""
    return {file.name: data_address("text/csv", file.read_bytes()) for file in folder.glob("*.csv")}


def notebook_downloads(chapters: Sequence[Chapter], references: bytes) -> dict[str, str]:
    """A data: address for each notebook, by its key. `references` is the paper's references.md."""
    entries = {key.replace("\\", ""): entry for key, entry in ENTRY.findall(references.decode())}
    paper = [chapter.source for chapter in chapters]
    return {
        chapter.key: data_address("application/x-ipynb+json", _runnable(chapter, entries, paper))
        for chapter in chapters
    }


def _runnable(chapter: Chapter, entries: Mapping[str, str], paper: Sequence[Path]) -> bytes:
    """The notebook with the parameters of this build, and nothing that the paper leaves out."""
    links, cells = _Links(chapter.source, entries, paper), []
    shown = [cell for cell in chapter.notebook.cells if not _is_hidden(cell)]
    said = [it.get("data", {}).get("text/markdown", "") for cell in shown for it in cell.get("outputs", ())]
    links.in_code("\n".join(said))  # notes the works whose keys the code computes
    for cell in chapter.notebook.cells:
        hidden = _is_hidden(cell)
        if cell.cell_type == "code":
            source = LEFT_OUT if hidden else links.in_code(cell.source) if any(said) else cell.source
            cells.append(new_code_cell(source, metadata=copy.deepcopy(cell.metadata)))
        elif not hidden:
            cells.append(copy.deepcopy(cell))
            cells[-1].source = links.in_markdown(cell.source)
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    needs_library = re.search(r"^\s*(from|import) +heaters_", code, re.MULTILINE)
    opening = new_markdown_cell(f"{HOW_TO_RUN}\n\n{HOW_TO_INSTALL}" if needs_library else HOW_TO_RUN)
    return pairs.to_bytes(pairs.tidy(nbformat.v4.new_notebook(cells=[opening, *cells, *links.appended()])))


def _is_hidden(cell: NotebookNode) -> bool:
    return "notebook-only" in cell.metadata.get("tags", ()) or cell.cell_type == "raw"


class _Links:
    """A download has no files around it. So it takes along its pictures, solutions and cited works, and a
    link to anything else becomes words."""

    def __init__(self, source: Path, entries: Mapping[str, str], paper: Sequence[Path]) -> None:
        self.source, self.entries, self.paper = source, entries, paper
        self.cited: set[str] = set()
        self.solutions: list[str] = []

    def in_code(self, code: str) -> str:
        return LINK_IN_CODE.sub(lambda link: self._link(link["words"], link["target"], self.source), code)

    def in_markdown(self, text: str, source: Path | None = None) -> str:
        """`source` is the file that the text is from, if that is a solution's."""
        home = source or self.source

        def changed(found: re.Match[str]) -> str:
            if found["code"]:
                return found[0]
            if found["img"]:
                return found["img"] + _embedded(found["src"], home.parent)
            if found["picture"]:
                return f"![{found['words']}]({_embedded(found['target'], home.parent)})"
            if not source and (solution := solution_cells(found[0], home.parent, self.paper)):
                return f"[{found['words']}](#Solution-{self._solution(*solution)})"
            words = self.in_markdown(found["words"] or found["inside"] or "", source)
            return self._link(words, found["target"] or found["href"], home)

        return as_typed(LINK.sub(changed, protect(without_comments(text))))  # $E[X](t)$ is no link

    def appended(self) -> list[NotebookNode]:
        solutions = [f"### Solution {number}\n\n{text}" for number, text in enumerate(self.solutions, 1)]
        works = [f"#### {key}\n\n{self.entries[key]}" for key in sorted(self.cited)]
        return [
            new_markdown_cell("\n\n".join([heading, *sections]))
            for heading, sections in (("## Solutions", solutions), ("## Cited works", works))
            if sections
        ]

    def _link(self, words: str, target: str, home: Path) -> str:
        file, _, fragment = target.strip("<>").partition("#")
        path = home.parent / unquote(file) if file else home
        if path.name == "references.md":
            if unquote(fragment) in self.entries:
                self.cited.add(unquote(fragment))
            elif "{" not in fragment:  # or else an f-string fills in the key
                return words
        elif path.resolve().parent / path.stem != self.source.resolve().parent / self.source.stem:
            return f"{words} (in {path.name})" if file else words
        return f"[{words}](#{fragment})" if fragment else words

    def _solution(self, source: Path, cells: Sequence[NotebookNode]) -> int:
        """Its number. Its code is only listed, so that running the notebook gives nothing away."""
        listed = [
            f"````python\n{it.source}\n````"
            if it.cell_type == "code"
            else self.in_markdown(it.source, source)
            for it in cells
        ]
        self.solutions.append("\n\n".join(filter(None, map(str.strip, listed))))
        return len(self.solutions)


def _embedded(target: str, folder: Path) -> str:
    file = folder / unquote(target.strip("<>"))
    kind = mimetypes.guess_type(file.name)[0] or ""
    return data_address(kind, file.read_bytes()) if kind.startswith("image/") and file.is_file() else target
