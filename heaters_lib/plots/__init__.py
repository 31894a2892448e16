"""Figures in one style. Importing this, unlike the rest of the library, imports matplotlib."""

from heaters_lib.plots.curves import band, boxes, reference, whisker
from heaters_lib.plots.flows import basins, flow
from heaters_lib.plots.grids import board, policy_field, route
from heaters_lib.plots.maps import difference_map
from heaters_lib.plots.plane import landing, payoff_plane
from heaters_lib.plots.responses import impulse_response
from heaters_lib.plots.strategies import simplex, square
from heaters_lib.plots.style import GREY, INK, PALETTE, agent_colour, colour, figure

__all__ = [
    "GREY",
    "INK",
    "PALETTE",
    "agent_colour",
    "band",
    "basins",
    "board",
    "boxes",
    "colour",
    "difference_map",
    "figure",
    "flow",
    "impulse_response",
    "landing",
    "payoff_plane",
    "policy_field",
    "reference",
    "route",
    "simplex",
    "square",
    "whisker",
]
