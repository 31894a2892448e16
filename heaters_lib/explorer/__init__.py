"""A playground for the heater room, for JupyterLab: move a slider, and the heaters train again."""

from heaters_lib.explorer.playground import Explorer

__all__ = ["Explorer"]
