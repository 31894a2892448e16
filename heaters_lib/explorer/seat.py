"""The controls of one heater."""

import dataclasses
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from heaters_lib import schedules
from heaters_lib.explorer import edits
from heaters_lib.explorer.dial import LABELLED, Dial
from heaters_lib.learner import Learner
from heaters_lib.support.checks import NonNegative, Positive, Probability

RATES = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)
SCALES = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)
# What the slider of a schedule moves, with its stops and the numbers that may be typed.
PARTS = {schedules.Hyperbolic: ("scale", SCALES, Positive), schedules.Linear: ("end", RATES, NonNegative)}


class SeatControls(widgets.VBox):
    """A menu of learners, and a slider for each rate of the one that is chosen."""

    def __init__(self, title: str, menu: dict[str, Learner], first: str, changed: Callable[[], None]) -> None:
        super().__init__()
        self._menu, self._changed = dict(menu), changed
        # One that was outdated from the start is there to be compared with its successor.
        classes = {name: type(learner) for name, learner in menu.items()}
        self._followed = {name: edits.factory(cls) for name, cls in classes.items() if edits.is_current(cls)}
        self.sliders: dict[str, Dial] = {}
        self._moved: dict[str, float] = {}  # by the user, since this learner was chosen
        self.choice = widgets.Dropdown(options=list(menu), value=first, description=title, **LABELLED)
        self.choice.observe(self._choose, "value")
        self._make_sliders()

    def follow_edits(self) -> bool:
        """Take up a new definition of the chosen learner, if it has one. Sliders that were moved stay."""
        name = self.choice.value
        old = self._menu[name]
        if name not in self._followed or (new := edits.renewed(old, self._followed[name])) is old:
            return False
        self._menu[name], self._followed[name] = new, edits.factory(type(new))
        self._make_sliders()
        return True

    def learner(self) -> Learner:
        base = self._menu[self.choice.value]
        changes = {}
        for name, slider in self.sliders.items():
            rate = getattr(base, name)
            part = PARTS.get(type(rate))
            changes[name] = rate.replace(**{part[0]: slider.value}) if part else slider.value
        return base.replace(**changes)

    def _choose(self, _: Any) -> None:
        self._moved = {}
        self._make_sliders()
        self._changed()

    def _move(self, change: Any) -> None:
        self._moved[change.owner.description] = change.new
        self._changed()

    def _make_sliders(self) -> None:
        base, old = self._menu[self.choice.value], self.sliders
        self.sliders = {}
        for field in dataclasses.fields(base):
            rate = getattr(base, field.name)
            if type(rate) in PARTS:
                part, stops, kind = PARTS[type(rate)]
                self.sliders[field.name] = Dial(f"{field.name} {part}", getattr(rate, part), stops, kind)
            elif isinstance(rate, float) and field.type in (schedules.Rate, schedules.Chance):
                self.sliders[field.name] = Dial(field.name, rate, RATES, Probability)
        for dial in self.sliders.values():
            dial.value = self._moved.get(dial.description, dial.value)
            dial.observe(self._move, "value")
        self.children = [self.choice, *self.sliders.values()]
        for dial in old.values():
            dial.close()
