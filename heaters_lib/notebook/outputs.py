"""Prose and source listings: Markdown for Jupyter, with a note for the builder."""

import inspect
import re
import textwrap
from typing import Any

from IPython.display import display, update_display

NOTE = "heaters_lib"  # the key, in an output's metadata, under which the builder finds its note
OPENING = "<!-- opening -->"  # marks the place that is kept for a notebook's finding
_opening: str | None = None


def say(text: str) -> None:
    """Show Markdown prose whose numbers and verdicts were computed."""
    # A sentence that happens to wrap before a computed "1." would otherwise turn into a list.
    show(re.sub(r"(?<=[^\n:])\n(?=1[.)](\s|$))", " ", inspect.cleandoc(text)), kind="prose")


def abstract(text: str) -> None:
    """Add sentences to the volume's abstract; Jupyter shows them where they stand."""
    text = one_line(text)
    show(f"**For the abstract.** {text}", kind="abstract", text=text)


def finding(text: str | None = None) -> None:
    """State what the notebook found. An earlier call without text keeps a place for it, at the top."""
    global _opening
    if text is None:
        waiting = {"text/markdown": f"{OPENING}\n**Finding.** It appears here once the notebook has run."}
        note = {"kind": "refused", "text": "nb.finding() keeps a place that no later nb.finding(text) fills"}
        handle = display(waiting, raw=True, metadata={NOTE: note}, display_id=True)
        _opening = handle and handle.display_id
        return
    stated = f"**Finding.** {one_line(text)}"
    if _opening:
        moved = {NOTE: {"kind": "finding", "text": stated}}
        update_display(
            {"text/markdown": f"{OPENING}\n{stated}"}, raw=True, metadata=moved, display_id=_opening
        )
    show(stated, kind="decoration" if _opening else "finding", fills=bool(_opening))


def source(*definitions: Any) -> None:
    """Show the real source of functions, classes or modules."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(definition)) for definition in definitions)
    show(f"````python\n{code}````", kind="prose")


def show(markdown: str, **note: Any) -> None:
    display({"text/markdown": markdown}, raw=True, metadata={NOTE: note})


def anchor(label: str) -> None:
    """An unseen heading: in a notebook that is not yet open, JupyterLab finds no other kind of anchor."""
    show(f'<h6 class="tocSkip" style="font-size: 0; margin: 0">{label}</h6>', kind="decoration")


def one_line(text: str) -> str:
    return " ".join(text.split())


def check_label(label: str, prefix: str) -> None:
    if not re.fullmatch(rf"{prefix}(-[a-z0-9]+)+", label):
        raise ValueError(f"A label is {prefix}- and then lower-case words joined by hyphens (got {label!r})")
