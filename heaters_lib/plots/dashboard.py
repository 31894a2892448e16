"""One experiment in the heater room, at a glance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from heaters_lib import exact, stats
from heaters_lib.envs.game import MarkovGame
from heaters_lib.plots.curves import band, reference
from heaters_lib.plots.plane import landing, payoff_plane
from heaters_lib.plots.room import bounded, mean_output, output_label, traced_degrees
from heaters_lib.plots.style import GREY, INK, VERMILION, agent_colour, figure, layered
from heaters_lib.stats import samples

MARGINS = {"left": 0.08, "right": 0.98, "bottom": 0.08, "top": 0.95, "wspace": 0.22, "hspace": 0.38}


def dashboard(
    game: MarkovGame, result: xr.Dataset, names: Sequence[str], frontier: ArrayLike, equilibria: ArrayLike
) -> Figure:
    """Learning curves, final policies, the traced episode and the payoff plane of two heaters.

    A result of `dynamics.expected` has no episode to trace, and shows where its policies keep the room.
    """
    is_predicted = "path_policy" in result
    result = result.expand_dims(run=[0]) if is_predicted else result
    # Fixed margins, because fitting them would double the time to draw.
    drawing, grid = figure(2, 2, width=8.4, height=6, layout="none", gridspec_kw=MARGINS)
    curves, policies, trace, plane = grid.flat
    degrees = np.array(game.states)
    for seat, (name, target) in enumerate(zip(names, game.settings["targets"], strict=True)):
        own: dict[str, Any] = {"color": agent_colour(seat), "label": f"Heater {seat + 1}: {name}"}
        own |= layered(seat, markersize=2.5)
        band(curves, samples.complete_returns(result).sel(agent=seat), points=50, **own)
        on = mean_output(game, result.policy, seat).assign_coords(state=degrees)
        if on.notnull().all():
            band(policies, on, marker="o", **own)
        else:
            note = f"{own['label']} depends on history"
            policies.text(0.02, 0.55 - seat / 10, note, color=own["color"], transform=policies.transAxes)
        # The dots of equal targets alternate.
        for mark in (policies.axvline, trace.axhline):
            mark(target, color=own["color"], linestyle=(2.5 * seat, (1.5, 3.5)), linewidth=1.3)
    reference(curves, np.sum(frontier, axis=1).max() / 2, f"Half the team optimum{bounded(game)}")
    title = "Learning, as predicted" if is_predicted else "Learning, with 95% intervals"
    curves.set(title=title, xlabel="Episode", ylabel="Reward per episode")
    bottom, top = min(0, curves.dataLim.y0), curves.get_ylim()[1]
    # Leave room for the legend above, and keep the axis from hiding a curve at 0.
    curves.set_ylim(bottom - 0.02 * (top - bottom), top + 0.35 * (top - bottom))
    curves.legend(loc="upper left")
    policies.set(
        title="Final policies; the targets are dotted", ylabel=output_label(game, "Probability of on")
    )
    policies.set(xlabel="Reading" if game.settings.get("thermometer_sd") else "Temperature")
    policies.set(xlim=(degrees[0] - 0.5, degrees[-1] + 0.5), ylim=(-0.04, 1.04), xticks=degrees[::2])
    if is_predicted:
        trace.barh(degrees, exact.occupancy(game, result.path_policy).mean(("run", "path")), color=GREY)
        trace.set(title="Where the final policies keep the room", xlabel="Steps", ylabel="Temperature")
    else:
        trace.plot(traced_degrees(game, result), color=INK, linewidth=0.8, drawstyle="steps-post")
        trace.set(title="The first run's last episode", xlabel="Step", ylabel="Temperature")
    trace.locator_params(axis="y", integer=True)
    payoff_plane(plane, frontier, equilibria)
    landing(plane, stats.plateau(result), color=VERMILION, label="These learners")
    plane.set(title=f"The payoff plane{bounded(game)}")
    plane.legend(loc="best")
    return drawing
