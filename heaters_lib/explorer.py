"""A playground for the heater room, for JupyterLab: move a slider, and the heaters train again."""

import dataclasses
import functools
import html
import io
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import xarray as xr

from heaters_lib import agents, envs, exact, schedules
from heaters_lib.plots.dashboard import dashboard
from heaters_lib.support.checks import Array, Count, Index, validated
from heaters_lib.support.html import table_html
from heaters_lib.training.overview import overview
from heaters_lib.training.train import train

STEPS = 500
RATES = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)
SCALES = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)  # of a hyperbolic schedule
PARTS = {schedules.Hyperbolic: "scale", schedules.Linear: "end"}  # what the slider of a schedule moves
_CONTROL: dict[str, Any] = {"style": {"description_width": "7em"}, "layout": {"width": "96%"}}
_SLIDER = _CONTROL | {"continuous_update": False}  # train when the handle is let go


class Explorer(widgets.VBox):
    """Sliders for the room and two learners, over their curves, policies, temperature and payoffs.

    Any `learners` of your own join the menus, with a slider for each `Rate` and `Chance`. After each change,
    `game`, `learners` and `result` hold the experiment that is shown, and `seconds` the time that it took.
    """

    result: xr.Dataset | None
    _size: dict[str, Any]

    @validated
    def __init__(
        self: Any, learners: Any = (), *, episodes: Count = 1000, runs: Count = 10, seed: Index = 0
    ) -> None:
        self._size = {"episodes": episodes, "steps": STEPS, "runs": runs, "seed": seed}
        own = _labelled(learners)
        menu = own | {name: each for name, each in _built_in(episodes).items() if name not in own}
        self.room = {
            "target1": widgets.IntSlider(11, 0, 19, description="Target 1", **_SLIDER),
            "target2": widgets.IntSlider(14, 0, 19, description="Target 2", **_SLIDER),
            "decay": widgets.FloatSlider(
                0.95,
                min=0.9,
                max=0.99,
                step=0.005,
                readout_format=".3f",
                description="Coefficient",
                **_SLIDER,
            ),
            "noise_sd": widgets.FloatSlider(0.25, min=0, max=1, step=0.05, description="Noise", **_SLIDER),
            "reward": widgets.Dropdown(options=["hard", "soft"], description="Reward", **_CONTROL),
        }
        for control in self.room.values():
            control.observe(self.refresh, "value")
        self.seats = [
            SeatControls(f"Heater {seat + 1}", menu, first, self.refresh)
            for seat, first in enumerate([next(iter(menu)), "WoLFPHC"])
        ]
        self.status, self.scores = widgets.HTML(), widgets.HTML()
        self.picture = widgets.Image(format="png", layout={"width": "840px", "max_width": "100%"})
        columns = [widgets.VBox(list(self.room.values())), *self.seats]
        panel = widgets.GridBox(
            columns, layout={"grid_template_columns": "repeat(auto-fit, minmax(270px, 1fr))"}
        )
        widgets.VBox.__init__(self, [panel, self.status, self.picture, self.scores])
        self.refresh()

    def refresh(self, _: Any = None) -> None:
        """Train and draw with the controls as they stand. A failure is shown in place of the picture."""
        began = time.perf_counter()
        self.status.value = "Training… A new pair of learners takes a few seconds to compile."
        try:
            self._show()
        except (Exception, KeyboardInterrupt) as error:  # Jupyter would hide a callback's error in its log
            self.result = None
            self.picture.layout.display, self.scores.value = "none", ""
            message = html.escape(f"{type(error).__name__}: {error}")
            self.status.value = f'<pre class="mathjax_ignore" style="white-space: pre-wrap">{message}</pre>'
            return
        self.seconds = time.perf_counter() - began
        self.status.value = "{runs} runs of {episodes} episodes of {steps} steps.".format(**self._size)

    def _show(self) -> None:
        self.game, frontier, equilibria = _solved(**{name: each.value for name, each in self.room.items()})
        self.learners = [seat.learner() for seat in self.seats]
        last = self._size["episodes"] - 1
        self.result = train(self.game, self.learners, trace=last, progress=False, **self._size)
        png, names = io.BytesIO(), [seat.choice.value for seat in self.seats]
        with plt.rc_context({"text.parse_math": False}):  # which also undoes the house style afterwards
            drawing = dashboard(self.game, self.result, names, frontier, equilibria)
            drawing.savefig(png, format="png", dpi=130, pil_kwargs={"compress_level": 1})
            plt.close(drawing)
        scores = overview(self.game, self.result, gains=False).assign(learner=names)
        rows = [[f"Heater {seat + 1}", *row] for seat, row in enumerate(scores.values)]
        self.picture.value, self.picture.layout.display = png.getvalue(), None
        self.scores.value = table_html(rows, header=["", *scores.columns])

    def __repr__(self) -> str:
        return "<Explorer: run this cell in JupyterLab to use it>"


class SeatControls(widgets.VBox):
    """A menu of learners, and a slider for each rate of the one that is chosen."""

    def __init__(
        self, title: str, menu: Mapping[str, agents.Learner], first: str, changed: Callable[..., None]
    ) -> None:
        super().__init__()
        self._menu, self._changed = menu, changed
        self.choice = widgets.Dropdown(options=list(menu), value=first, description=title, **_CONTROL)
        self.choice.observe(self._choose, "value")
        self._make_sliders()

    def learner(self) -> agents.Learner:
        base = self._menu[self.choice.value]
        changes = {}
        for name, slider in self.sliders.items():
            rate = getattr(base, name)
            part = PARTS.get(type(rate))
            changes[name] = rate.replace(**{part: slider.value}) if part else slider.value
        return base.replace(**changes)

    def _choose(self, _: Any) -> None:
        old = list(self.sliders.values())
        self._make_sliders()
        for slider in old:
            slider.close()
        self._changed()

    def _make_sliders(self) -> None:
        base = self._menu[self.choice.value]
        self.sliders: dict[str, widgets.SelectionSlider] = {}
        for field in dataclasses.fields(base):
            rate = getattr(base, field.name)
            if part := PARTS.get(type(rate)):
                stops = SCALES if part == "scale" else RATES
                self.sliders[field.name] = self._slider(f"{field.name} {part}", getattr(rate, part), stops)
            elif isinstance(rate, float) and field.type in (schedules.Rate, schedules.Chance):
                self.sliders[field.name] = self._slider(field.name, rate, RATES)
        self.children = [self.choice, *self.sliders.values()]

    def _slider(self, title: str, value: float, stops: Sequence[float]) -> widgets.SelectionSlider:
        options = [(f"{stop:g}", float(stop)) for stop in sorted({value, *stops})]
        slider = widgets.SelectionSlider(options=options, value=value, description=title, **_SLIDER)
        slider.observe(self._changed, "value")
        return slider


def _built_in(episodes: int) -> dict[str, agents.Learner]:
    """Learners that are fast enough to play with. Their exploration ends where the report's does, at 0.04."""
    epsilon = schedules.Hyperbolic(scale=episodes / 25)
    rates: dict[str, Any] = agents.BERKA_2018 | {"epsilon": epsilon}
    as_in_2018 = [kind(**rates) for kind in (agents.QLearning, agents.WoLFPHC, agents.PHC, agents.PDWoLF)]
    others = [agents.JAL(epsilon=epsilon), agents.FPD(epsilon=epsilon), agents.Bargainer(), agents.Fixed()]
    return _labelled(as_in_2018 + others)


def _labelled(learners: Any) -> dict[str, agents.Learner]:
    """By name, from one learner, a list, or a dict that names them."""
    if isinstance(learners, Mapping):
        named = [(str(name), learner) for name, learner in learners.items()]
    else:
        listed = learners if isinstance(learners, list | tuple) else [learners]
        named = [(type(learner).__name__, learner) for learner in listed]
    for _, learner in named:
        if not isinstance(learner, agents.Learner):
            raise TypeError(f"Explorer: expected learners, such as agents.QLearning() (got {learner!r})")
    if len(dict(named)) < len(named):
        raise ValueError(
            "Explorer: two learners have one name; pass a dict, such as {'slow': ..., 'fast': ...}"
        )
    return dict(named)


@functools.lru_cache(maxsize=64)
def _solved(target1: int, target2: int, reward: Any, **physics: Any) -> tuple[envs.MarkovGame, Array, Array]:
    """A room, with its Pareto frontier and the payoffs of its equilibria."""
    game = envs.heaters("mixed", reward, targets=(target1, target2), **physics)
    return (
        game,
        exact.pareto_frontier(game, STEPS, tolerance=3e-3),
        exact.find_equilibria(game, STEPS, starts=4).payoff.values,
    )
