"""A figure that is drawn beforehand for each value of a grid, so that dragging it needs no kernel."""

import collections
import contextlib
import hashlib
import html
import itertools
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from pydantic import PlainValidator

from heaters_lib.notebook.digest import digest
from heaters_lib.notebook.figures import OTHER_MARKS, Plotted, completed, present, save
from heaters_lib.notebook.outputs import FigureLabel
from heaters_lib.notebook.tables import in_full
from heaters_lib.support.checks import adapter, naming, public
from heaters_lib.support.progress import progress_bar

MOST_PICTURES = 100  # each adds some 30 kB to the notebook, and 100 kB to the page

# JupyterLab strips styles and handlers from an untrusted notebook. What is left is a strip to scroll.
STYLE = """
.slider .frames { display: grid !important; justify-content: center; overflow: visible !important; }
.slider .frame { grid-area: 1 / 1; visibility: hidden; }
.slider .frame.on { visibility: visible; }
.slider .still { display: none; }
.slider label { display: flex !important; flex-wrap: wrap; align-items: center; gap: 0 0.8em; max-width: 36em;
  margin: 0 auto; }
.slider input { flex: 1 1 10em; height: 2.4em; cursor: grab; touch-action: pan-y; }
.slider output { min-width: 3.5em; font-weight: bold; }
@media (max-width: 34rem) { .slider input { order: 1; flex-basis: 100%; } }"""
ON_INPUT = """const slider = this.closest('.slider'); let chosen = 0;
for (const input of slider.querySelectorAll('input')) chosen = chosen * (+input.max + 1) + +input.value;
slider.querySelectorAll('.frame').forEach((frame, number) => frame.classList.toggle('on', number == chosen));
this.ariaValueText = this.nextElementSibling.value = JSON.parse(this.dataset.values)[this.value];"""
HANDLERS = {
    "oninput": ON_INPUT,
    # JupyterLab would move between cells with the slider's keys. Its other shortcuts must still reach it.
    "onkeydown": "if (/^(Arrow|Page|Home|End)/.test(event.key)) event.stopPropagation()",
    # A finger sets the value as it lands, before the browser knows that it means to scroll.
    "onpointerdown": "this.dataset.before = this.value",
    "onpointercancel": "this.value = this.dataset.before; this.oninput()",
}


def _listed(grid: Any) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping) or not grid or not all(isinstance(name, str) for name in grid):
        raise ValueError("should map each slider's name to its values, as in {'Noise': [0, 1]}")
    lists = {}
    for name, given in grid.items():
        lists[name] = values = list(itertools.islice(given, MOST_PICTURES + 1)) if np.iterable(given) else []
        if isinstance(given, str | set) or len({*map(_named, values)}) < max(2, len(values)):
            raise ValueError(f"should give the slider {name!r} a list of two or more different values")
    if math.prod(map(len, lists.values())) > MOST_PICTURES:
        raise ValueError(f"should have fewer values, since a slider has at most {MOST_PICTURES} pictures")
    return lists


@public
def slider(
    draw: Callable[..., Figure | tuple[Figure, Plotted]],
    label: FigureLabel,
    caption: str,
    grid: Annotated[Mapping[str, Iterable[Any]], PlainValidator(_listed)],
    *,
    default: Any = None,
) -> None:
    """Show a figure that the reader can drag through a grid of values.

    Every picture is drawn now and stored, so dragging needs no kernel, and works in the paper's HTML too. An
    axis that keeps its label, and whose limits you leave alone, gets the same limits in every picture.

    Parameters
    ----------
    draw : function
        Takes one value of each slider, and returns a new matplotlib figure, or a pair of the figure and its
        data (see `figure`). A build writes the data of all pictures into one CSV file.
    label : str
        A name that is unique in the paper: `fig-`, and then lower-case words joined by hyphens.
    caption : str
        What the figure shows, in Markdown.
    grid : dict
        The values of each slider, by its name in plain text. There may be at most 100 combinations. Each
        adds about 100 kB to the paper's HTML.
    default : value, tuple or None
        Where the slider starts, or a tuple with a value for each slider. None means the first values. The
        PDF shows this picture, and its caption says which it is.

    See Also
    --------
    figure : One picture. A slider has one digest, of the same kind, for all of its pictures.

    Examples
    --------
    Jupyter shows the slider. Outside it, you see what would be sent there.

    >>> from heaters_lib import notebook as nb, plots
    >>> def draw(share):
    ...     figure, axes = plots.figure()
    ...     axes.plot([9 * share**step for step in range(60)])
    ...     return figure
    >>> nb.slider(draw, "fig-shares", "The room cools.", {"Share kept": [0.8, 0.95]}, default=0.95)
    {...'text/plain': '<fig-shares, digest ...>'}
    {'text/markdown': '**Figure.** The room cools.'}
    """
    controls = [[name, list(map(_named, values))] for name, values in grid.items()]
    start = _start(controls, default)

    drawings: list[Figure] = []
    data = collections.defaultdict(list)
    combinations = list(itertools.product(*grid.values()))
    with progress_bar(f"drawing {label}", 2 * len(combinations), True) as progress:
        for setting in combinations:
            drawing, frames = _drawn(draw(*setting), drawings)
            drawings.append(drawing)
            for key, frame in completed(drawing, frames).items():
                where = pd.DataFrame([dict(zip(grid, map(_named, setting), strict=True))], index=frame.index)
                own = frame.rename(columns=lambda name: f"{name} (plotted)" if name in grid else name)
                data[key].append(pd.concat([where, own], axis=1).reset_index(drop=True))
            progress.update()
        _share_limits(drawings)
        frames = {key: pd.concat(parts) for key, parts in data.items()}
        given = [frame for key, frame in frames.items() if key != OTHER_MARKS]
        digests = [digest(it, given if it is drawings[0] else ()) for it in drawings]
        names = [label if number == start else f"{label}--{number}" for number in range(len(drawings))]
        pngs, frame_of_all = [], Bbox.union([*map(_laid_out, drawings)]).padded(0.05)
        for drawing, name in zip(drawings, names, strict=True):
            pngs.append(f"data:image/png;base64,{save(drawing, name, bbox_inches=frame_of_all)}")
            progress.update()
    summary = hashlib.sha256(repr(digests).encode()).hexdigest()[:12]
    note = {"controls": controls, "start": start, "drawings": names}
    present({"text/html": slider_html(controls, start, pngs)}, label, caption, summary, frames, slider=note)


def settings(controls: Sequence[Any]) -> list[str]:
    """The values of each picture, in words."""
    named = [[f"{name} = {value}" for value in values] for name, values in controls]
    return [", ".join(setting) for setting in itertools.product(*named)]


def slider_html(controls: Sequence[Any], start: int, addresses: Sequence[str]) -> str:
    """The pictures and their sliders, for Jupyter and for the paper's page alike."""
    frames = [
        f'<div class="frame{" on" * (number == start)}" style="flex: 0 0 auto; max-width: 100%">'
        f'<div class="still">{words}</div><img src="{address}" alt="{words}"></div>'
        for number, (words, address) in enumerate(
            zip(map(html.escape, settings(controls)), addresses, strict=True)
        )
    ]
    places = np.unravel_index(start, [len(values) for _, values in controls])
    handlers = " ".join(f'{event}="{html.escape(script)}"' for event, script in HANDLERS.items())
    inputs = [
        f'<label style="display: none">{html.escape(name)} <input type="range" max="{len(values) - 1}" '
        f'value="{place}" autocomplete="off" aria-valuetext="{html.escape(values[place])}" '
        f'data-values="{html.escape(json.dumps(values))}" {handlers}>'
        f"<output>{html.escape(values[place])}</output></label>"
        for (name, values), place in zip(controls, places, strict=True)
    ]
    return (
        f'<div class="slider mathjax_ignore"><style>{STYLE}</style>'
        f'<div class="frames" style="display: flex; overflow: auto">{"".join(frames)}</div>{"".join(inputs)}'
        '<p class="still"><em>Scroll sideways for the other values. '
        "For a slider, run this notebook or choose Trust Notebook.</em></p></div>"
    )


def _start(controls: Sequence[Any], default: Any) -> int:
    """The number of the picture that `default` names."""
    if default is None:
        return 0
    wanted = default if len(controls) > 1 and isinstance(default, tuple | list) else [default]
    pictures = list(itertools.product(*([text.removesuffix(".0") for text in it] for _, it in controls)))
    with contextlib.suppress(ValueError):
        return pictures.index(tuple(_named(value).removesuffix(".0") for value in wanted))
    choices = "; ".join(f"{name}: {', '.join(values)}" for name, values in controls)
    raise ValueError(f"slider: default should be one value of each slider, from {choices} (got {default!r})")


def _drawn(result: Any, earlier: list[Figure]) -> tuple[Figure, dict[str, pd.DataFrame]]:
    """The figure and the data that a call of `draw` returned."""
    drawing, data = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    if not isinstance(drawing, Figure) or drawing in earlier:
        raise TypeError(f"slider: draw should return a new figure, or one and its data (got {result!r})")
    plt.close(drawing)
    with naming("slider", "the data from draw"):
        return drawing, adapter(Plotted).validate_python(data)


def _laid_out(drawing: Figure) -> Bbox:
    """Fix the drawing's layout, and return the box around all that it shows."""
    if engine := drawing.get_layout_engine():
        engine.execute(drawing)
    drawing.set_layout_engine("none")
    return drawing.get_tightbbox()


def _named(value: Any) -> str:
    name = getattr(value, "__name__", None) or in_full(value)
    if " at 0x" in name:
        raise ValueError(f"cannot name the value {name}: give it names, and look them up in draw")
    return name


def _share_limits(drawings: Sequence[Figure]) -> None:
    """Axes that rescaled at each step would hide the very change that the slider is there to show."""
    if len({len(drawing.axes) for drawing in drawings}) > 1:
        return
    for same in zip(*(drawing.axes for drawing in drawings), strict=True):
        for side in "xy":
            axis = [getattr(axes, f"{side}axis") for axes in same]
            comparable = len({(it.get_scale(), it.get_inverted(), it.get_label_text()) for it in axis}) == 1
            if comparable and all(getattr(axes, f"get_autoscale{side}_on")() for axes in same):
                limits = np.array([getattr(axes, f"get_{side}bound")() for axes in same])
                for axes in same:
                    getattr(axes, f"set_{side}bound")(limits.min(), limits.max())
                    getattr(axes, f"set_autoscale{side}_on")(False)
