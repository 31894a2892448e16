"""A result's learned numbers beside its exact ones."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import exact, stats
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact import best_responses
from heaters_lib.exact.backward_induction import Overlong
from heaters_lib.exact.beliefs import NeedsMemory
from heaters_lib.exact.bellman import Endless
from heaters_lib.exact.labelled import Profiles
from heaters_lib.policies import has_policy
from heaters_lib.stats.samples import level_at_the_end
from heaters_lib.support.checks import public
from heaters_lib.training import format_1


@public
def overview(game: MarkovGame, result: xr.Dataset, gains: bool = True) -> pd.DataFrame:
    """Summarise a result of `train` in one table: what each seat earned, and how far that is from Nash.

    Parameters
    ----------
    game : MarkovGame
        The game in which the result was trained.
    result : Dataset
        A result of `train`.
    gains : bool
        False leaves out the best-response gains, which take most of the time.

    Returns
    -------
    pandas.DataFrame
        A row of text for each seat. The numbers are means over runs with their 95% intervals, in units of
        reward:

        - `learner`: the name of its class.
        - `plateau`: the mean return of an episode at the end of training, exploration included.
        - `exact return`: the expected return of the final policy, without exploration. After
          `restart=False` it is the return of a window in the long run.
        - `best-response gain`: what the seat could gain by deviating alone, which is 0 for all seats at a
          Nash equilibrium. If it counts rewards otherwise than the returns do, the table's corner says how.
          After episodes of a length that you gave, the gain counts their steps, and may come from the last
          few alone. For equilibrium as the learners see it, call
          `exact.best_response_gain(game, result, steps=None)`.

        A dash means that play depends on history, that no episode but the first was completed, that the
        horizon is too long to compute, or that a best response in an observed game would need a memory.

    See Also
    --------
    heaters_lib.stats.plateau, heaters_lib.exact.evaluate, heaters_lib.exact.best_response_gain

    Examples
    --------
    >>> from heaters_lib import agents, envs, overview, train
    >>> game = envs.prisoners_dilemma()
    >>> result = train(game, agents.QLearning(), episodes=200, steps=10, runs=4)
    >>> overview(game, result).loc[0, ["exact return", "best-response gain"]].tolist()
    ['10.0 [10.0, 10.0]', '0.0 [0.0, 0.0]']
    """
    if "path_policy" in result:
        raise ValueError("overview needs sampled runs: give a prediction to stats.plateau or exact.evaluate")
    old = result.attrs.get("format") == 1
    if not (format_1.is_from(result, game) if old else result.attrs.get("game_digest") == game.digest):
        raise ValueError(f"overview: this is not a result of training in this game ({game.name!r})")
    plateau, final, *_ = scores(game, result).values()
    columns = {"plateau": plateau, "exact return": final}
    if gains and (game.is_fully_observed or "joint_policy" not in result):
        columns["best-response gain"] = _or_nan(_exact_gains, game, result, plateau)
    spec = ".1f" if max(abs(plateau).fillna(0).max(), abs(final).fillna(0).max()) >= 5 else ".3f"

    def entry(name: str, seat: int) -> str:
        if not (runs := columns[name].sel(agent=seat).dropna("run")).size:
            return "–"
        if runs.size == 1:
            return format(runs.item(), spec)
        found = stats.interval(runs)
        return format(found._replace(low=max(0, found.low)) if name == "best-response gain" else found, spec)

    rows = [
        {"learner": result.attrs[f"learner{seat}"].partition("(")[0]}
        | {name: entry(name, seat) for name in columns}
        for seat in range(game.n_agents)
    ]
    criterion = columns.get("best-response gain", final).attrs.get("criterion")
    is_other = criterion not in (None, final.attrs.get("criterion"))
    return pd.DataFrame(rows).rename_axis(index="seat", columns=f"gain: {criterion}" if is_other else None)


def scores(game: MarkovGame, result: xr.Dataset) -> dict[str, xr.DataArray]:
    """Each run's plateau, and the exact return of its final policy: NaN if play depends on history.

    In endless play, that is a window's return in the long run. After `until_stable`, also when it settled.
    """
    plateau = level_at_the_end(result, None)
    score = exact.evaluate if result.attrs.get("restart", True) else _window_return
    settled = {"settled_at": result.settled_at} if "settled_at" in result else {}
    return {"plateau": plateau, "exact": _or_nan(score, game, result, plateau), **settled}


def _exact_gains(game: MarkovGame, result: xr.Dataset) -> Any:
    return best_responses.gains(Profiles(game, result), bound="none")


def _window_return(game: MarkovGame, result: xr.Dataset) -> xr.DataArray:
    with suppress(ValueError):  # a time-dependent policy has no long run, and a huge game may be too hard
        return result.steps * exact.long_run(game, result, result.final_state)
    raise Overlong


def _or_nan(score: Callable[..., Any], game: MarkovGame, result: xr.Dataset, like: xr.DataArray) -> Any:
    with suppress(Overlong, Endless, NeedsMemory):  # `steps` may be huge only to stand for play without end
        if has_policy(result):
            return score(game, result)
    return (like * np.nan).assign_coords(complete=False)
