"""The exact worth of what Bargainers have agreed, which `result.policy` cannot hold."""

import math

import numpy as np
import xarray as xr

from heaters_lib import exact
from heaters_lib.agents.negotiating.bargainer import COOPERATING
from heaters_lib.agents.negotiating.planning import NO_DEAL
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import state_order
from heaters_lib.exact.policies import trembling
from heaters_lib.support.checks import public


@public
def deal_value(game: MarkovGame, result: xr.Dataset) -> xr.DataArray:
    """Compute the exact returns of the deal that two Bargainers ended with.

    A Bargainer's play depends on history, so `exact.evaluate` cannot score it. This mixes the deal's two
    plans in the agreed share, with each seat slipping at its last `epsilon`. It leaves out repayments and
    punishments, which `stats.plateau` includes.

    Parameters
    ----------
    game : MarkovGame
        The game in which to score the deal.
    result : Dataset
        A result of `train` with Bargainers, or one run of it.

    Returns
    -------
    DataArray
        The undiscounted return of an episode, [run, agent]. It is NaN unless both seats end as Bargainers
        that keep the same deal, with whole episodes for turns; and always with `restart=False`.

    Notes
    -----
    In the room at an `epsilon` of 0.04, the two agents' sum is that of the plateau, and a share can differ by
    12. Where repaying is wasteful or slips are many, the plateau's sum is lower.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> game = envs.prisoners_dilemma()
    >>> result = train(game, agents.Bargainer(), episodes=50, runs=1)
    >>> agents.deal_value(game, result).values.round()  # 500 steps at 3 each
    array([[1500., 1500.]])
    """
    if not any(f"agent{seat}_proposals" in result for seat in range(2)):
        raise ValueError("deal_value needs a result with a Bargainer in seat 0 or 1")
    values = xr.zeros_like(result.lengths.sum("episode") * result.agent, float).rename("value") * np.nan

    def table(seat: int, name: str, first: float) -> xr.DataArray:
        """A table that never changed is left out of a result."""
        return result.get(f"agent{seat}_{name}", xr.DataArray(first))  # type: ignore[return-value]

    kept = values.isel(agent=0, drop=True).isnull() & bool(result.attrs.get("restart", True))
    for seat in range(2):
        kept = kept & (table(seat, "phase", 0) == COOPERATING) & (table(seat, "cut", 0) == 0)
    shared = {"moves": 0, "plans": 0, "share": NO_DEAL, "debt": 0, "owner": 0, "credit": 0.5, "length": 0}
    for name, first in shared.items():
        same = table(0, name, first) == table(1, name, first)
        kept = kept & same.all([dim for dim in same.dims if dim != "run"])
    order = state_order(result, game, "The result")
    for run in [{"run": run} for run in range(kept.size) if kept.values.flat[run]]:
        own = result.isel(run, missing_dims="ignore")
        if "agent0_plans" in own:  # stored before there was a ledger
            play = own.agent0_plans.values
        else:  # a table of zeros is left out of a result
            moves = np.asarray(own.get("agent0_moves", np.zeros((2, game.n_states), int)))
            play = np.eye(math.prod(game.action_counts))[moves[:2]]
        play = play[:, slice(None) if order is None else order].reshape(2, -1, *game.action_counts)
        play = trembling(game, play, [float(own.get(f"agent{seat}_tremor", 0.0)) for seat in range(2)])
        first_plan, second_plan = (exact.evaluate(game, plan, result.attrs["steps"]) for plan in play)
        share = float(own.agent0_share)
        values[run if "run" in values.dims else {}] = first_plan + share * (second_plan - first_plan)
    return values if kept.all() else values.assign_coords(complete=kept.variable)  # outlives a sum
