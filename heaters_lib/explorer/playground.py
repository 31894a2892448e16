"""The explorer itself: it trains what its controls say, and shows the result."""

import functools
import io
import time
import traceback
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import xarray as xr
from pydantic import Field, PlainValidator

from heaters_lib import agents, envs, exact, schedules
from heaters_lib.explorer import dial, edits
from heaters_lib.explorer.dial import Dial
from heaters_lib.explorer.seat import SeatControls
from heaters_lib.explorer.still import Still
from heaters_lib.explorer.text import text_html
from heaters_lib.plots.dashboard import dashboard
from heaters_lib.support.checks import Array, Count, Index, Integer, NonNegative, Probability, public
from heaters_lib.support.html import table_html
from heaters_lib.support.progress import reporting
from heaters_lib.support.tracebacks import with_short_tracebacks
from heaters_lib.training.overview import overview
from heaters_lib.training.train import train

STEPS = 500
WIDTH = 840  # of the picture, in pixels
ADVICE = "For its controls, run this cell in JupyterLab, after any cells above that it needs."
DEGREES = range(20)
Degree = Annotated[Integer, Field(ge=DEGREES[0], le=DEGREES[-1])]
PowerLevels = Annotated[Integer, Field(ge=2, le=10)]


def _by_name(learners: Any) -> dict[str, agents.Learner]:
    """From one learner, a list, or a dict that names them."""
    if not isinstance(learners, Mapping):
        listed = learners if isinstance(learners, list | tuple) else [learners]
        learners = {type(learner).__name__: learner for learner in listed}
        if len(learners) < len(listed):
            raise ValueError("has two with one name: pass a dict, such as {'slow': ..., 'fast': ...}")
    if not all(isinstance(learner, agents.Learner) for learner in learners.values()):
        raise ValueError("should be one or more learners, such as agents.QLearning(), with its brackets")
    return {str(name): learner for name, learner in learners.items()}


Menu = Annotated[
    agents.Learner | Sequence[agents.Learner] | Mapping[Any, agents.Learner], PlainValidator(_by_name)
]


class Explorer(widgets.VBox):
    """A widget with sliders for the heater room and its two learners, which train again at each change.

    End a cell in JupyterLab with it. Under the controls it shows the learning curves, the final policies, the
    last episode's temperature and the plane of payoffs.

    Parameters
    ----------
    learners : Learner, list or dict
        Further learners for the two menus; a dict gives them names. The first starts as heater 1. Each gets
        a slider for every `Rate` or `Chance` that is a number, for the scale of every `Hyperbolic` schedule,
        and for the end of every `Linear` one. The slower built-in learners, such as `agents.NashQ()`, are on
        the menus only if you pass them here.
    episodes : int
        Episodes in a run, of 500 steps each. The built-in learners start with the report's rates, and their
        exploration falls to 0.04 by the last episode, as it does there.
    runs : int
        Independent runs of each experiment.
    seed : int
        The root of every random stream.

    Attributes
    ----------
    game : MarkovGame
        The room that is shown.
    learners : list of Learner
        The two learners, with the rates of their sliders.
    result : Dataset or None
        What `train` returned, or None while an error is shown.
    room : dict
        The room's controls, by the keywords of `envs.heaters`, with `target1` and `target2` for the targets.
        Setting the `value` of one trains again.
    seconds : float
        How long the last experiment took to train and draw.

    Examples
    --------
    >>> from heaters_lib.explorer import Explorer
    >>> explorer = Explorer(episodes=25, runs=3)
    >>> explorer.room["target2"].value = 12
    >>> explorer.game.settings["targets"]
    (11, 12)
    >>> explorer.result.returns.shape
    (3, 25, 2)
    """

    result: xr.Dataset | None
    _size: dict[str, Any]

    @public
    def __init__(
        self, learners: Menu = (), *, episodes: Count = 1000, runs: Count = 10, seed: Index = 0
    ) -> None:
        self._size = {"episodes": episodes, "steps": STEPS, "runs": runs, "seed": seed}
        own = _by_name(learners)
        menu = own | {name: each for name, each in _built_in(episodes).items() if name not in own}
        self.room = {
            "target1": Dial("Target 1", 11, DEGREES, Degree),
            "target2": Dial("Target 2", 14, DEGREES, Degree),
            "decay": Dial("Coefficient", 0.95, [stop / 200 for stop in range(180, 199)], Probability),
            "noise_sd": Dial("Noise", 0.25, [stop / 20 for stop in range(21)], NonNegative),
            "power_levels": Dial("Power levels", 2, range(2, 6), PowerLevels),
            "energy_cost": Dial("Energy cost", 0.0, [stop / 20 for stop in range(21)], NonNegative),
            "thermometer_sd": Dial("Misreading", 0.0, [stop / 10 for stop in range(21)], NonNegative),
            "reward": widgets.Dropdown(options=["hard", "soft"], description="Reward", **dial.LABELLED),
        }
        for control in self.room.values():
            control.observe(lambda _: self.refresh(), "value")
        self.seats = [
            SeatControls(f"Heater {seat + 1}", menu, first, self.refresh)
            for seat, first in enumerate([next(iter(menu)), "WoLFPHC"])
        ]
        self.status, self.scores = widgets.HTML(), widgets.HTML()
        self.picture = widgets.Image(format="png", layout={"width": f"{WIDTH}px", "max_width": "100%"})
        columns = [widgets.VBox(list(self.room.values())), *self.seats]
        panel = widgets.GridBox(
            columns, layout={"grid_template_columns": "repeat(auto-fit, minmax(270px, 1fr))"}
        )
        style = widgets.HTML(dial.STYLE, layout={"display": "none"})
        widgets.VBox.__init__(self, [style, panel, self.status, self.picture, self.scores])
        self._still = Still(self, WIDTH)
        with reporting("the explorer", wanted=True):  # its own status is not on the screen yet
            self.refresh()

    @public
    def refresh(self) -> None:
        """Train and draw again with the controls as they stand, as any change of a control does.

        Use it to take up an edit of your learner. A failure is shown in place of the picture.

        Examples
        --------
        >>> from heaters_lib.explorer import Explorer
        >>> explorer = Explorer(episodes=25, runs=3)
        >>> explorer.refresh()
        >>> explorer.status.value
        '3 runs of 25 episodes of 500 steps.'
        """
        began = time.perf_counter()
        self.status.value = "Training… A new pair of learners takes a few seconds to compile."
        notices: list[str] = []
        try:
            self._show(notices)
        except (Exception, KeyboardInterrupt) as error:  # Jupyter would hide a callback's error in its log
            self.result = None
            self.picture.layout.display, self.scores.value = "none", ""
            lines = traceback.format_exception_only(error)
            if not isinstance(error, agents.LearnerError):  # which quotes its own line
                lines += traceback.format_tb(error.__traceback__)[1:]  # the first frame is this one
            status = text_html("".join(lines), code=True)
        else:
            self.seconds = time.perf_counter() - began
            status = "{runs} runs of {episodes} episodes of {steps} steps.".format(**self._size)
        self.status.value = text_html("\n".join(notices), alert=True) + status
        self._update_still()

    def _update_still(self) -> None:
        room = [f"{control.description}: {control.value}" for control in self.room.values()]
        rows = [["Room", ", ".join(room)]]
        for seat in self.seats:
            rates = [f"{slider.description}: {slider.box.value}" for slider in seat.sliders.values()]
            rows.append([seat.choice.description, ", ".join([seat.choice.value, *rates])])
        settings = table_html(rows, title=f"A still picture of the explorer. {ADVICE}")
        png = None if self.result is None else bytes(self.picture.value)
        self._still.update(settings + self.status.value + self.scores.value, png)

    @with_short_tracebacks
    def _show(self, notices: list[str]) -> None:
        edited = [seat.choice.value for seat in self.seats if seat.follow_edits()]
        notices += [f"{name} was edited. This is its new code." for name in dict.fromkeys(edited)]
        self.learners = [seat.learner() for seat in self.seats]
        for seat, learner in zip(self.seats, self.learners, strict=True):
            if stale := ", ".join(edits.outdated(learner)):
                notices.append(
                    f"{seat.choice.description} trains with an earlier definition of {stale}. "
                    "For the new one, run the learner's cell again, and then the explorer's."
                )
        self.game, frontier, equilibria = _solved(**{name: each.value for name, each in self.room.items()})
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

    def _ipython_display_(self) -> None:
        self._still.display()

    def __repr__(self) -> str:
        return f"<Explorer: {ADVICE}>"


def _built_in(episodes: int) -> dict[str, agents.Learner]:
    """Learners that are fast enough to play with. Their exploration ends where the report's does, at 0.04."""
    epsilon = schedules.Hyperbolic(scale=episodes / 25)
    rates: dict[str, Any] = agents.BERKA_2018 | {"epsilon": epsilon}
    as_in_2018 = [kind(**rates) for kind in (agents.QLearning, agents.WoLFPHC, agents.PHC, agents.PDWoLF)]
    others = [agents.JAL(epsilon=epsilon), agents.FPD(epsilon=epsilon), agents.Bargainer(), agents.Fixed()]
    return _by_name(as_in_2018 + others)


@functools.lru_cache(maxsize=64)
def _solved(
    target1: int, target2: int, reward: Any, thermometer_sd: float, **physics: Any
) -> tuple[envs.MarkovGame, Array, Array]:
    """A room, with its Pareto frontier and the payoffs of its equilibria, both for true readings."""
    game = envs.heaters(
        "mixed", reward, targets=(target1, target2), thermometer_sd=thermometer_sd or None, **physics
    )
    return (
        game,
        exact.pareto_frontier(game, STEPS, tolerance=3e-3, informed=True),
        exact.find_equilibria(game, STEPS, starts=4, informed=True).payoff.values,
    )
