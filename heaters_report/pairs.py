"""A notebook's two files: the .py source, and the .ipynb whose bytes depend on nothing else."""

import ast
import contextlib
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from ipykernel.ipkernel import IPythonKernel
from nbformat import NotebookNode

from heaters_lib.notebook.outputs import NOTE
from heaters_report.prose import prose_cells

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
LANGUAGE = IPythonKernel.language_info  # JupyterLab puts this into a notebook that differs, and asks to save
MAGIC = re.compile(r"\s*# (\w+\s*=\s*)?[%!]")  # as jupytext writes one into a script


def read(source: Path) -> NotebookNode:
    """The notebook of a .py or .ipynb file, without what papermill once added to it."""
    try:
        text = source.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 text. Save it as UTF-8.") from None
    notebook = nbformat.v4.upgrade(
        jupytext.reads(text, "ipynb") if source.suffix == ".ipynb" else _script(text)
    )
    notebook.cells = _written(notebook)
    return tidy(notebook)


def _script(text: str) -> NotebookNode:
    """Jupytext would make commands of `# copy the table` and `# why?`. Only % and ! mark one here."""
    notebook, as_typed = (
        jupytext.reads(text, {"extension": ".py", "format_name": "percent", "comment_magics": magics})
        for magics in (True, False)
    )
    for cell, typed in zip(notebook.cells, as_typed.cells, strict=True):
        if cell.cell_type != "code" or cell.source == typed.source:
            continue
        lines, continued = [], False
        for line, comment in zip(cell.source.split("\n"), typed.source.split("\n"), strict=True):
            magic = continued or bool(MAGIC.match(comment))
            continued = magic and line.rstrip().endswith("\\")
            if not magic and line != comment and not line.lstrip().startswith("#"):
                _refuse_if_code(line, text)
                line = comment
            lines.append(line)
        cell.source = "\n".join(lines)
    return notebook


def _refuse_if_code(line: str, script: str) -> None:
    """Jupytext also comments out `cp *= 2` as it saves, and to leave that out would change the results."""
    name = re.match(r"\w*", line)[0]  # type: ignore[index]
    assigned = name and re.search(rf"(?m)^ *(for )?(\w+, *)*{name}(, *\w+)*( *=| in )", script)
    with contextlib.suppress(SyntaxError):
        statements = ast.parse(line).body
        if assigned or any(isinstance(it, ast.AugAssign) for it in statements):
            raise ValueError(
                f"`# {line}` may be a comment, or code that jupytext took for the shell command {name}. "
                f"Give the variable {name} another name, or write the comment as `# # {line}`."
            )


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Replace whatever differs from run to run, and collapse the code that only writes prose."""
    prose = prose_cells(notebook)
    for number, cell in enumerate(notebook.cells, 1):
        tags = cell.metadata.get("tags", [])
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": tags} if tags else {}
        if cell.source in prose and cell.cell_type == "code" and "show" not in tags:
            cell.metadata["jupyter"] = {"source_hidden": True}
        for output in cell.get("outputs", ()):
            # A widget lives only as long as its kernel, under a random id.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    notebook.metadata = {
        "kernelspec": KERNEL,
        "language_info": LANGUAGE,
        NOTE: {"sources": fingerprint(notebook)},
    }
    return notebook


def fingerprint(notebook: NotebookNode) -> str:
    """A hash of what people write in a notebook: its cells' kinds, text and tags."""
    return digest(
        [(it.cell_type, it.source.strip(), it.metadata.get("tags", [])) for it in _written(notebook)]
    )


def digest(content: Any) -> str:
    """A short hash of bytes, or of anything that JSON can hold."""
    data = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def to_bytes(notebook: NotebookNode) -> bytes:
    """The .ipynb file of a notebook."""
    return (nbformat.writes(notebook) + "\n").encode()


def has_own_edits(paired: Path, notebook: NotebookNode) -> bool:
    """Whether an .ipynb was edited since it was built, in a way that `notebook` does not hold."""
    if not paired.exists():
        return False
    existing, as_built = _stored(paired)
    # One that cannot be read, after a merge conflict say, is someone's work all the same.
    if existing is None:
        return True
    if fingerprint(existing) in (as_built, fingerprint(notebook)):
        return False
    # JupyterLab opens the script through jupytext, and so saves as commands what we read as comments.
    script = paired.with_suffix(".py")
    text = script.read_text(encoding="utf-8-sig") if script.exists() else None
    if text is None or fingerprint(_script(text)) != fingerprint(notebook):
        return True
    return fingerprint(existing) != fingerprint(jupytext.reads(text, "py:percent"))


def is_as_built(source: Path) -> bool:
    """Whether a .py file is known to be unchanged since its .ipynb was built."""
    _, as_built = _stored(source.with_suffix(".ipynb"))
    return as_built == fingerprint(read(source))


def _stored(paired: Path) -> tuple[NotebookNode | None, str | None]:
    """An .ipynb, if it can be read, and the fingerprint that its build left in it."""
    try:
        notebook = nbformat.read(paired, as_version=4)
    except (ValueError, nbformat.ValidationError):
        return None, None
    return notebook, notebook.metadata.get(NOTE, {}).get("sources")


def _written(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
