"""The figures of the heater experiment. Each returns the figure and the data that it shows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from heaters_lib import exact, stats
from heaters_lib.envs import MarkovGame
from heaters_lib.plots.curves import band, boxes, reference
from heaters_lib.plots.style import DASHES, GREY, INK, agent_colour, figure, layered
from heaters_lib.stats import samples
from heaters_lib.support.checks import Array

Games = Mapping[str, MarkovGame]
Results = Mapping[str, xr.Dataset]
Panel = Callable[[Axes, str], pd.DataFrame]  # draws one mode, and returns what it drew
Drawing = tuple[Figure, pd.DataFrame]


def mean_output(game: MarkovGame, policy: xr.DataArray, seat: int) -> xr.DataArray:
    """The share of its full power that a heater gives: with two levels, the probability that it is on.

    It is by reading if a reading is a temperature, and else by temperature.
    """
    levels = xr.DataArray(np.linspace(0, 1, game.action_counts[seat]), dims="action")
    output = (policy.sel(agent=seat, drop=True) * levels).sum("action", skipna=False)
    if game.observations[seat] == game.states:
        return output.isel(state=slice(game.n_states))
    seen = game.views[seat].matrix
    by_degree = seen @ output.transpose("state", "run").values[: seen.shape[1]]
    return xr.DataArray(by_degree.T, {"run": output.run}, ("run", "state"))


def output_label(game: MarkovGame, two_levels: str) -> str:
    return two_levels if game.action_counts[0] == 2 else "Share of full power"


def bounded(game: MarkovGame) -> str:
    """Words to follow an optimum that heaters with noisy thermometers may not be able to reach."""
    return "" if game.is_fully_observed else ", with true readings"


def traced_degrees(game: MarkovGame, result: xr.Dataset) -> Array:
    """The temperature at each step of the first run's traced episode."""
    return np.array(game.states)[result.trace_state.isel(run=0).dropna("step").values.astype(int)]


def training_boxes(
    games: Games, results: Results, color: str, printed: Results | None = None, printed_color: str = GREY
) -> Drawing:
    """Box plots of the summed return in each mode; `printed` adds a second learner's medians."""

    def panel(axes: Axes, mode: str) -> pd.DataFrame:
        game, steps = games[mode], results[mode].attrs["steps"]
        shown = boxes(axes, samples.summed_returns(results[mode]), color=color)
        shown["optimum"] = optimum = exact.team_optimum(game, steps, informed=True)
        shown["random"] = random = exact.evaluate(game, exact.uniform_policy(game), steps).sum()
        reference(axes, optimum, f"Exact optimum{bounded(game)}")
        reference(axes, random, "Random play", color=GREY, linestyle=":")
        if printed:
            median = samples.summed_returns(printed[mode]).median("run").values
            shown["median as printed"] = pd.Series(median, index=range(1, len(median) + 1))
            axes.plot(shown["median as printed"], color=printed_color, label="Median, as printed", zorder=1)
        axes.set(ylim=(min(0, axes.dataLim.y0), None), xlim=(0, None))
        return shown

    return _by_mode(panel, results, "Episode", "Sum of both heaters' returns", height=3.8)


def heater_curves(games: Games, results: Results) -> Drawing:
    """Each heater's mean return over training, beside its share of the optimum if the two are equal."""

    def panel(axes: Axes, mode: str) -> pd.DataFrame:
        returns, shown = samples.complete_returns(results[mode]), {}
        for agent in range(2):
            line = {"color": agent_colour(agent), "linestyle": DASHES[agent], "label": f"Heater {agent + 1}"}
            shown[agent + 1] = band(axes, returns.sel(agent=agent), points=100, **line)
        optimum = exact.team_optimum(games[mode], results[mode].attrs["steps"], informed=True)
        reference(axes, optimum / 2, f"Half the exact optimum{bounded(games[mode])}")
        axes.set(ylim=(min(0, axes.dataLim.y0), None), xlim=(0, None))
        return pd.concat(shown, names=["heater"])

    return _by_mode(panel, results, "Episode", "Return per heater", height=2.2)


def temperatures(games: Games, results: Results, steps: Mapping[str, int]) -> Drawing:
    """The first steps of the traced episode of run 0."""

    def panel(axes: Axes, mode: str) -> pd.DataFrame:
        degrees = traced_degrees(games[mode], results[mode])[: steps[mode] + 1]
        axes.step(range(len(degrees)), degrees, where="post", color=INK, linewidth=0.7)
        for agent, target in enumerate(games[mode].settings["targets"]):
            line = {"color": agent_colour(agent), "linestyle": (3 * agent, (3, 3))}
            reference(axes, target, f"Target of heater {agent + 1}", **line, linewidth=1.2, zorder=0)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        return pd.DataFrame({"temperature": degrees}).rename_axis("step")

    return _by_mode(panel, results, "Step", "Temperature", height=2.2, sharey=True)


def learned_policies(games: Games, results: Results) -> Drawing:
    """The probability that each heater is on, over runs, above the time spent at each temperature."""
    marked = [at for game in games.values() for at in (game.settings["start"], *game.settings["targets"])]

    def panel(axes: Axes, mode: str) -> pd.DataFrame:
        game, policy, degrees = games[mode], results[mode].policy, np.array(games[mode].states)
        visits = exact.occupancy(game, policy, results[mode].attrs["steps"]).mean("run")
        columns = {"share of time": (visits / visits.sum()).values}
        axes.bar(degrees, columns["share of time"], color="0.85", label="Share of time")
        for agent in range(2):
            on, colour = stats.interval(mean_output(game, policy, agent)), agent_colour(agent)
            line, label = layered(agent, markersize=3), f"Heater {agent + 1} is on"
            axes.plot(degrees, on.estimate, color=colour, marker="o", label=label, **line)
            axes.fill_between(degrees, *np.clip([on.low, on.high], 0, 1), color=colour, alpha=0.2, lw=0)
            columns |= {f"heater {agent + 1} {name}": part.values for name, part in on._asdict().items()}
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlim(min(marked) - 1.5, max(marked) + 2.5)
        return pd.DataFrame(columns, index=pd.Index(degrees, name="temperature"))

    ylabel = output_label(games[list(results)[-1]], "Probability")
    return _by_mode(panel, results, "Temperature", ylabel, height=3.9, sharex=True, sharey=True)


def _by_mode(panel: Panel, modes: Results, xlabel: str, ylabel: str, **options: Any) -> Drawing:
    """A lettered panel for each mode, two in a row, under one legend."""
    drawing, grid = figure(len(modes) // 2, 2, **options)
    data = {}
    for index, (mode, axes) in enumerate(zip(modes, grid.flat, strict=True)):
        axes.set_title(f"({chr(ord('a') + index)}) {mode.capitalize()}", loc="left")
        data[mode] = panel(axes, mode)
        axes.set(xlabel=xlabel if index >= len(modes) - 2 else "", ylabel="" if index % 2 else ylabel)
    drawing.legend(*drawing.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return drawing, pd.concat(data, names=["mode"])
