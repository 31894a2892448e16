"""A still copy of a widget, which a saved notebook shows in its place.

JupyterLab saves no widget's state by default, and prints an error where one was. It does save ordinary
outputs. So two of those follow the widget, and a style sheet shows either them or it.
"""

import atexit
import base64
from typing import Any

import ipywidgets as widgets
from IPython.display import DisplayHandle, display

_OUTPUT = ".jp-OutputArea-child"
_LIVE = ":has(.heaters-live:not(.jupyter-widgets-disconnected))"
_STYLE = f"""<style>
{_OUTPUT}:has(+ {_OUTPUT} .heaters-still):not({_LIVE}),
{_OUTPUT}{_LIVE} + {_OUTPUT}:has(.heaters-still),
{_OUTPUT}{_LIVE} + {_OUTPUT}:has(.heaters-still) + {_OUTPUT} {{ display: none }}
</style>"""


class Still:
    """Shows a widget with its copy, and keeps the copy up to date."""

    def __init__(self, widget: widgets.DOMWidget, width: int) -> None:
        self._widget, self._metadata = widget, {"image/png": {"width": width}}
        self._outputs: dict[DisplayHandle, dict[str, Any]] = {DisplayHandle(): {}, DisplayHandle(): {}}
        self._is_displayed = False
        widget.add_class("heaters-live")
        # JupyterLab marks a widget as disconnected when its kernel restarts, but not when it shuts down.
        atexit.register(widget.close)

    def display(self) -> None:
        """Put the widget in the running cell, and the copy after it."""
        # Spelt out, since the ipywidgets 7 of Colab has no method that returns it.
        view = {"version_major": 2, "version_minor": 0, "model_id": self._widget.model_id}
        display(
            {"text/plain": repr(self._widget), "application/vnd.jupyter.widget-view+json": view}, raw=True
        )
        for handle, data in self._outputs.items():
            handle.display(data, raw=True, metadata=self._metadata)
        self._is_displayed = True

    def update(self, words: str, png: bytes | None) -> None:
        """Replace the copy's HTML and picture, wherever they are displayed."""
        text = {"text/html": f'<div class="heaters-still">{_STYLE}{words}</div>'}
        picture = {"image/png": base64.b64encode(png).decode()} if png else {}
        self._outputs = dict(zip(self._outputs, (text, picture), strict=True))
        for handle, data in self._outputs.items() if self._is_displayed else ():
            handle.update(data, raw=True, metadata=self._metadata)
