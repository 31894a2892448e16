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
    """Exact returns (run, agent) in an episode, averaged over the turns of the deal that the pair is keeping.

    The two plans are mixed in the agreed share, and each seat trembles with its last epsilon. Repayments for
    slips are left out. It is NaN unless both seats end as Bargainers that follow one deal, with whole
    episodes for turns, each from the start.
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
            moves = (
                own.agent0_moves.values[:2] if "agent0_moves" in own else np.zeros((2, game.n_states), int)
            )
            play = np.eye(math.prod(game.action_counts))[moves]
        play = play[:, slice(None) if order is None else order].reshape(2, -1, *game.action_counts)
        play = trembling(play, [float(own.get(f"agent{seat}_tremor", 0.0)) for seat in range(2)])
        first_plan, second_plan = (exact.evaluate(game, plan, result.attrs["steps"]) for plan in play)
        values[run if "run" in values.dims else {}] = first_plan + float(own.agent0_share) * (
            second_plan - first_plan
        )
    return values if kept.all() else values.assign_coords(complete=kept.variable)  # outlives a sum
