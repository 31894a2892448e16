"""What follows when one agent deviates for a step."""

import numbers
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from heaters_lib import stats
from heaters_lib.envs.game import MarkovGame
from heaters_lib.plots.arguments import Names
from heaters_lib.plots.style import agent_colour, layered
from heaters_lib.support.checks import public


@public
def impulse_response(
    axes: Axes,
    game: MarkovGame,
    response: xr.Dataset,
    show: Literal["actions", "rewards"] = "actions",
    names: Names | None = None,
) -> pd.DataFrame:
    """Draw how play goes on after one agent deviates for a step, such as a punishment and a return.

    Each agent has a line, with a label for `axes.legend()`. A dotted line shows its play without the
    deviation. Several runs are drawn as their mean, with a 95% interval.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    game : MarkovGame
        The game that was played.
    response : Dataset
        What `exact.impulse_response` gives, for one policy or for each run.
    show : "actions" or "rewards"
        Whether to draw each agent's mean action or its mean reward. An action counts as its label if that is
        a number, such as a price, and otherwise as its index.
    names : list of str, optional
        What to call each agent. By default they are numbered, and the one that deviates is marked.

    Returns
    -------
    DataFrame
        The means at each step. Each agent has the columns "forced", with the deviation, and "undisturbed".
        Where there is a band, "low" and "high" are its edges.

    Examples
    --------
    >>> from heaters_lib import envs, exact, plots
    >>> game = envs.prisoners_dilemma().with_memory().replace(discount=0.9)
    >>> policy = [exact.strategy(game, "tit-for-tat", seat) for seat in (0, 1)]
    >>> response = exact.impulse_response(game, policy, length=4)
    >>> figure, axes = plots.figure()
    >>> plots.impulse_response(axes, game, response, "rewards")["Agent 0 deviates", "forced"].tolist()
    [5.0, 0.0, 5.0, 0.0]
    """
    if extra := set(response.gain.dims) - {"run", "agent"}:
        raise ValueError(f"impulse_response draws one response, or one for each run: select along {extra}")
    drawn, deviator = {}, response.attrs.get("deviator", 0)
    for agent, labels in enumerate(game.actions):
        own = response.sel(agent=agent, drop=True).isel(action=slice(len(labels)))
        are_numbers = all(isinstance(label, numbers.Real) for label in labels)
        levels = xr.DataArray(np.array(labels) if are_numbers else np.arange(len(labels)), dims="action")
        values = own.rewards if show == "rewards" else own.actions @ levels / own.actions.sum("action")
        values = values.dropna("step", how="all")  # at which it never moves
        means = values.mean("run") if "run" in values.dims else values
        name = names[agent] if names else f"Agent {agent}{' deviates' * (agent == deviator)}"
        colour, line = agent_colour(agent), layered(1 * (agent != deviator), markersize=3)
        axes.plot(values.step, means.sel(course="forced"), color=colour, marker="o", label=name, **line)
        axes.plot(values.step, means.sel(course="undisturbed"), color=colour, linestyle=":", linewidth=1)
        drawn[name] = means.transpose("step", "course").to_pandas()
        if values.sizes.get("run", 1) > 1 and values.notnull().all():
            _, low, high = stats.interval(values.sel(course="forced"))
            axes.fill_between(values.step, low, high, color=colour, alpha=0.2, linewidth=0)
            drawn[name] = drawn[name].assign(low=low.values, high=high.values)
    axes.set(xlabel="Steps after the deviation", ylabel=f"Mean {show[:-1]}")
    axes.locator_params(axis="x", integer=True)
    if show == "actions" and not are_numbers and len(set(game.actions)) == 1:
        axes.set_yticks(range(len(labels)), list(map(str, labels)), parse_math=False)
    return pd.concat(drawn, axis=1)
