"""A figure that is drawn beforehand for each value of a grid, so that dragging it needs no kernel."""

import collections
import hashlib
import html
import itertools
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from heaters_lib.notebook.digest import digest
from heaters_lib.notebook.figures import Plotted, frames_of, pictures, present
from heaters_lib.notebook.outputs import check_label
from heaters_lib.notebook.tables import in_full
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


def slider(
    draw: Callable[..., Figure | tuple[Figure, Plotted]],
    label: str,
    caption: str,
    grid: Mapping[str, Iterable[Any]],
    *,
    default: Any = None,
) -> None:
    """Show `draw(*values)` with a slider for each entry of `grid`, which maps a name to its values.

    `draw` returns a figure, or a figure and its data. `default` is where the sliders start, and what the PDF
    shows: a value, or a tuple of one for each slider. Without it, that is the first of each.
    """
    check_label(label, "fig")
    values = _values(grid)
    controls = [[name, list(map(_named, each))] for name, each in zip(grid, values, strict=True)]
    start = _start(controls, default)

    drawings: list[Figure] = []
    data = collections.defaultdict(list)
    with progress_bar(f"drawing {label}", 2 * math.prod(map(len, values)), True) as progress:
        for setting in itertools.product(*values):
            drawing, frames = _drawn(draw, setting, drawings)
            drawings.append(drawing)
            for key, frame in frames.items():
                where = pd.DataFrame([dict(zip(grid, map(_named, setting), strict=True))], index=frame.index)
                own = frame.rename(columns=lambda name: f"{name} (plotted)" if name in grid else name)
                data[key].append(pd.concat([where, own], axis=1).reset_index(drop=True))
            progress.update()
        _share_limits(drawings)
        frames = {key: pd.concat(parts) for key, parts in data.items()}
        digests = [digest(it, frames.values() if it is drawings[0] else ()) for it in drawings]
        names = [label if number == start else f"{label}--{number}" for number in range(len(drawings))]
        pngs, frame_of_all = [], Bbox.union([*map(_laid_out, drawings)]).padded(0.05)
        for drawing, name in zip(drawings, names, strict=True):
            pngs.append(f"data:image/png;base64,{pictures(drawing, name, bbox_inches=frame_of_all)}")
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
    inputs = [
        f'<label style="display: none">{html.escape(name)} <input type="range" max="{len(values) - 1}" '
        f'value="{place}" autocomplete="off" aria-valuetext="{html.escape(values[place])}" '
        f'data-lm-suppress-shortcuts="true" data-values="{html.escape(json.dumps(values))}" '
        f'oninput="{html.escape(ON_INPUT)}"><output>{html.escape(values[place])}</output></label>'
        for (name, values), place in zip(controls, places, strict=True)
    ]
    return (
        f'<div class="slider mathjax_ignore"><style>{STYLE}</style>'
        f'<div class="frames" style="display: flex; overflow: auto">{"".join(frames)}</div>{"".join(inputs)}'
        '<p class="still"><em>Scroll sideways for the other values. '
        "For a slider, run this notebook or choose Trust Notebook.</em></p></div>"
    )


def _values(grid: Any) -> list[list[Any]]:
    if not isinstance(grid, Mapping) or not grid or not all(isinstance(name, str) for name in grid):
        raise TypeError(
            f'The grid maps each slider\'s name to its values, as in {{"Noise": [0, 1]}} (got {grid!r})'
        )
    values = []
    for name, given in grid.items():
        listed = list(itertools.islice(given, MOST_PICTURES + 1)) if np.iterable(given) else []
        if isinstance(given, str | set) or len(listed) < 2 or len({*map(_named, listed)}) < len(listed):
            raise ValueError(
                f"The slider {name!r} needs a list of two or more different values (got {given!r})"
            )
        values.append(listed)
    if math.prod(map(len, values)) > MOST_PICTURES:
        raise ValueError(f"A slider has at most {MOST_PICTURES} pictures: give its grid fewer values")
    return values


def _start(controls: Sequence[Any], default: Any) -> int:
    """The number of the picture that `default` names."""
    if default is None:
        return 0
    wanted = [default] if len(controls) == 1 else default
    if not isinstance(wanted, tuple | list) or len(wanted) != len(controls):
        raise ValueError(f"default needs a value for each of the {len(controls)} sliders (got {default!r})")
    start = 0
    for (name, values), value in zip(controls, wanted, strict=True):
        plain = [text.removesuffix(".0") for text in values]
        if (text := _named(value).removesuffix(".0")) not in plain:
            raise ValueError(
                f"The default {value!r} is not a value of the slider {name!r}: {', '.join(values)}"
            )
        start = start * len(values) + plain.index(text)
    return start


def _drawn(
    draw: Callable[..., Any], setting: tuple[Any, ...], earlier: list[Figure]
) -> tuple[Figure, dict[str, pd.DataFrame]]:
    result = draw(*setting)
    drawing, data = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    if not isinstance(drawing, Figure) or drawing in earlier:
        raise TypeError(f"Each call of draw should return a new figure, or one and its data (got {result!r})")
    plt.close(drawing)
    return drawing, frames_of(data)


def _laid_out(drawing: Figure) -> Bbox:
    """Fix the drawing's layout, and return the box around all that it shows."""
    if engine := drawing.get_layout_engine():
        engine.execute(drawing)
    drawing.set_layout_engine("none")
    return drawing.get_tightbbox()


def _named(value: Any) -> str:
    name = getattr(value, "__name__", None) or in_full(value)
    if " at 0x" in name:
        raise ValueError(f"A slider cannot name the value {name}: give it names, and look them up in draw")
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
