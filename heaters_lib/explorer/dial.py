"""A control for one number: a slider, and a box to type in."""

import re
from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets
import pydantic

from heaters_lib.explorer.text import text_html
from heaters_lib.support.checks import adapter

LABELLED: dict[str, Any] = {"style": {"description_width": "7em"}, "layout": {"width": "96%"}}
# A slider's own readout can be typed in, but rounds or ignores what it gets. So it shows only during a drag.
STYLE = """<style>
.heaters-dial .widget-readout, .heaters-dial:has(.noUi-active) .widget-text { display: none }
.heaters-dial:has(.noUi-active) .widget-readout { display: block }
.heaters-dial .widget-readout, .heaters-dial .widget-text {
  flex: none; box-sizing: border-box; width: 68px; min-width: 0; max-width: none; margin: 0 0 0 4px }
.heaters-dial .widget-slider { margin-right: 0 }
.heaters-dial .widget-hbox { align-items: center }
.heaters-dial input { min-width: 0 }
</style>"""


class Dial(widgets.VBox, widgets.ValueWidget):
    """The box always ends up showing `value` in full. It takes any number of the annotated type `kind`.

    The slider offers `stops`, and rests at the nearest.
    """

    def __init__(self, title: str, value: float, stops: Iterable[float], kind: Any) -> None:
        self.description, self._checker = title, adapter(kind)
        self._stops = sorted({value, *stops})
        self.slider = widgets.SelectionSlider(
            options=[(_written(stop), stop) for stop in self._stops],
            description=title,
            continuous_update=False,  # train when the handle is let go
            style=LABELLED["style"],
            layout={"flex": "1", "width": "auto"},
        )
        self.box = widgets.Text(continuous_update=False, placeholder=title)
        self.message = widgets.HTML(layout={"display": "none"})
        row = widgets.HBox([self.slider, self.box])
        super().__init__([row, self.message], layout=LABELLED["layout"])
        self.add_class("heaters-dial")
        self.observe(lambda _: self._show(), "value")  # the first observer, so it comes before any training
        self.value = value
        self.slider.observe(self._dragged, "value")
        self.box.observe(self._typed, "value")

    def close(self) -> None:
        for part in (self.slider, self.box, *self.children):
            part.close()
        super().close()

    def _dragged(self, change: Any) -> None:
        if change.new != self._nearest_stop():  # or else `_show` moved it
            self.value = self._checker.validate_python(change.new)

    def _typed(self, change: Any) -> None:
        if change.new == _written(self.value):  # likewise
            return
        text = change.new.strip()
        if not re.fullmatch(r"[1-9]\d*,\d{3}", text):  # where the comma may as well mark thousands
            text = re.sub(r"^(-?\d*),(\d+)$", r"\1.\2", text)
        try:
            self.value = self._checker.validate_python(text)
            self._show()  # the same number may have been spelt otherwise
        except pydantic.ValidationError as error:
            rule = error.errors()[0]["msg"].replace("Input", self.description).partition(", unable")[0]
            self._show(f"{rule}, not {change.new!r:.40}. It stays {_written(self.value)}.")

    def _show(self, complaint: str = "") -> None:
        self.box.value, self.slider.value = _written(self.value), self._nearest_stop()
        self.message.value = text_html(complaint, alert=True)
        self.message.layout.display = None if complaint else "none"

    def _nearest_stop(self) -> float:
        return min(self._stops, key=lambda stop: abs(stop - min(self.value, self._stops[-1])))


def _written(number: float) -> str:
    return str(number).removesuffix(".0")
