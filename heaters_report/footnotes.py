"""Footnotes that are defined in another cell than their mark, although each cell is parsed alone."""

import re

from nbformat import NotebookNode

from heaters_report.cells import CODE_OR_REMARK, masked

# A note runs to the next one, or to a blank line after which nothing is indented.
DEFINITION = re.compile(
    r"^ {,3}\[\^([^\s\]]+)\]:.*(?:\n(?! {,3}\[\^|#).*\S.*|\n\s*\n(?: {4}|\t).*)*", re.MULTILINE
)
MARK = re.compile(r"\[\^([^\s\]]+)\]")


def with_footnotes(notebook: NotebookNode) -> dict[int, tuple[str, list[str]]]:
    """Each Markdown cell's text, and the notes that it marks, by its index. An unmarked note stays text."""
    texts = {index: cell.source for index, cell in enumerate(notebook.cells) if cell.cell_type == "markdown"}
    notes = {index: _notes(text) for index, text in texts.items()}
    marks = {index: _marks(text) for index, text in texts.items()}
    used = set()
    marked: dict[int, list[str]] = {index: [] for index in texts}
    for index in texts:
        # Names such as 1 come again, so the nearest note after the mark is meant, or else the nearest before.
        nearest = sorted(texts, key=lambda other: (other < index, abs(other - index))) if marks[index] else []
        for name in marks[index]:
            if (home := next((other for other in nearest if name in notes[other]), None)) is not None:
                used.add((home, name))
                marked[index].append(notes[home][name])
    for index, own in notes.items():
        for name, note in own.items():
            if (index, name) not in used:
                texts[index] = texts[index].replace(note, "\n\\" + note.lstrip(), 1)
    return {index: (texts[index], marked[index]) for index in texts}


def _notes(text: str) -> dict[str, str]:
    return {note[1]: text[note.start() : note.end()] for note in DEFINITION.finditer(masked(text))}


def _marks(text: str) -> list[str]:
    return [*dict.fromkeys(MARK.findall(DEFINITION.sub("", CODE_OR_REMARK.sub("code", text))))]
