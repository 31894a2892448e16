"""A playground for the heater room, for JupyterLab: move a slider, and the heaters train again.

`Explorer` is the widget. End a cell with `Explorer()` to see it. The workbench describes its controls, and
the manual's page "The explorer" says how to add your own learner.
"""

from heaters_lib.explorer.playground import Explorer

__all__ = ["Explorer"]
