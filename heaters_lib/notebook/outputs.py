"""Prose and source listings: Markdown for Jupyter, with a note for the builder."""

import inspect
import re
import textwrap
from typing import Annotated, Any

from IPython.display import DisplayHandle, display
from pydantic import AfterValidator

from heaters_lib.support.checks import public

NOTE = "heaters_lib"  # the key, in an output's metadata, under which the builder finds its note
OPENING = "<!-- opening -->"  # marks the place that is kept for a notebook's finding
_opening: DisplayHandle | None = None


def _label(prefix: str, label: str) -> str:
    if not re.fullmatch(rf"{prefix}(-[a-z0-9]+)+", label):
        raise ValueError(f"should be {prefix}- and then lower-case words joined by hyphens")
    return label


FigureLabel = Annotated[str, AfterValidator(lambda label: _label("fig", label))]
TableLabel = Annotated[str, AfterValidator(lambda label: _label("tab", label))]


@public
def say(text: str) -> None:
    """Show a paragraph whose numbers and verdicts were computed, in Jupyter and in the paper.

    Parameters
    ----------
    text : str
        Markdown, usually from an f-string; write `rf"..."` if it holds maths. The indentation that its lines
        share is removed.

    See Also
    --------
    finding : State the notebook's main result.

    Examples
    --------
    Jupyter shows the paragraph. Outside it, you see what would be sent there.

    >>> from heaters_lib import notebook as nb
    >>> nb.say(f"The room ends at **{9 * 0.95**59:.1f}** degrees.")
    {'text/markdown': 'The room ends at **0.4** degrees.'}
    """
    # A sentence that happens to wrap before a computed "1." would otherwise turn into a list.
    show(re.sub(r"(?<=[^\n:])\n(?=1[.)](\s|$))", " ", inspect.cleandoc(text)), kind="prose")


@public
def abstract(text: str) -> None:
    """Add sentences to the paper's abstract, which joins them in the order of the notebooks.

    Jupyter shows them where they stand, after the words "In brief".

    Parameters
    ----------
    text : str
        One or two sentences of Markdown, without links.

    Examples
    --------
    >>> from heaters_lib import notebook as nb
    >>> nb.abstract(f"An unheated room falls to {9 * 0.95**59:.1f} degrees.")
    {'text/markdown': '**In brief.** An unheated room falls to 0.4 degrees.'}
    """
    show(f"**In brief.** {one_line(text)}", kind="abstract", text=one_line(text))


@public
def finding(text: str | None = None) -> None:
    """State what the notebook found, in a paragraph that stands out.

    To open a notebook with a result that it has yet to compute, call `nb.finding()` at its top. That keeps a
    place, which one later call with text fills. A build refuses a place that stays empty or is filled twice.

    Parameters
    ----------
    text : str or None
        One paragraph of Markdown, or None to keep a place for it.

    Examples
    --------
    >>> from heaters_lib import notebook as nb
    >>> nb.finding("The room loses half of its warmth in 14 steps.")
    {'text/markdown': '**Finding.** The room loses half of its warmth in 14 steps.'}
    """
    global _opening
    if text is None:
        waiting = {"text/markdown": f"{OPENING}\n**Finding.** It appears here once the notebook has run."}
        note = {"kind": "refused", "text": "nb.finding() keeps a place that no later nb.finding(text) fills"}
        _opening = display(waiting, raw=True, metadata={NOTE: note}, display_id=True)
        return
    stated = f"**Finding.** {one_line(text)}"
    if _opening:
        moved = {NOTE: {"kind": "finding", "text": stated}}
        _opening.update({"text/markdown": f"{OPENING}\n{stated}"}, raw=True, metadata=moved)
    show(stated, kind="decoration" if _opening else "finding", fills=bool(_opening))


@public
def source(*definitions: Any) -> None:
    """List the source code of functions, classes or modules, as it stands in their files.

    Parameters
    ----------
    *definitions : function, class or module
        What to list, in this order. A module is listed whole.

    Examples
    --------
    >>> from heaters_lib import notebook as nb
    >>> nb.source(nb.scaled)
    {'text/markdown': '...def scaled(...return max(minimum, round(size * effort))...'}
    """
    try:
        code = "\n\n".join(textwrap.dedent(inspect.getsource(definition)) for definition in definitions)
    except (TypeError, OSError) as error:
        raise TypeError(
            f"source: definitions should be functions, classes or modules from files ({error})"
        ) from None
    show(f"````python\n{code.rstrip()}\n````", kind="prose")


def show(markdown: str, **note: Any) -> None:
    display({"text/markdown": markdown}, raw=True, metadata={NOTE: note})


def anchor(label: str) -> None:
    """An unseen heading: in a notebook that is not yet open, JupyterLab finds no other kind of anchor."""
    show(f'<h6 class="tocSkip" style="font-size: 0; margin: 0">{label}</h6>', kind="decoration")


def one_line(text: str) -> str:
    return " ".join(text.split())
