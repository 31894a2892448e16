"""A result's learned numbers beside its exact ones."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import exact, stats
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import Overlong
from heaters_lib.exact.bellman import Endless
from heaters_lib.policies import has_policy
from heaters_lib.stats.samples import level_at_the_end
from heaters_lib.support.checks import public
from heaters_lib.training import format_1


def scores(game: MarkovGame, result: xr.Dataset) -> dict[str, xr.DataArray]:
    """Each run's plateau, and the exact return of its final policy: NaN if play depends on history.

    In endless play, that is a window's return in the long run. After `until_stable`, also when it settled.
    """
    plateau = level_at_the_end(result, None)
    score = exact.evaluate if result.attrs.get("restart", True) else _of_a_window
    return {
        "plateau": plateau,
        "exact": _if_it_exists(score, game, result, plateau),
    } | ({"settled_at": result.settled_at} if "settled_at" in result else {})


def _of_a_window(game: MarkovGame, result: xr.Dataset) -> xr.DataArray:
    with suppress(ValueError):  # a rule for each step has no long run, and a huge game may be too hard
        return result.steps * exact.long_run(game, result, result.final_state)
    raise Overlong


def _if_it_exists(score: Callable[..., Any], game: MarkovGame, result: xr.Dataset, like: xr.DataArray) -> Any:
    with suppress(Overlong, Endless):  # `steps` may be huge only to stand for play without end
        if has_policy(result):
            return score(game, result)
    return (like * np.nan).assign_coords(complete=False)


@public
def overview(game: MarkovGame, result: xr.Dataset, gains: bool = True) -> pd.DataFrame:
    """Each seat's plateau beside the exact return of its final policy and what a best response would add.

    Entries are means over runs, with 95% intervals; a dash means that play depends on history, that no
    episode but the first was completed, or that play is too long to work through.
    The gains take most of the time, and `gains=False` leaves them out, as does a partly observed game.
    """
    if "path_policy" in result:
        raise ValueError("overview needs sampled runs: give a prediction to stats.plateau or exact.evaluate")
    old = result.attrs.get("format") == 1
    if not (format_1.is_from(result, game) if old else result.attrs.get("game_digest") == game.digest):
        raise ValueError(f"overview: this is not a result of training in this game ({game.name!r})")
    plateau, frozen, *_ = scores(game, result).values()
    columns = {"plateau": plateau, "exact return": frozen}
    if gains and game.is_fully_observed:
        columns["best-response gain"] = _if_it_exists(exact.best_response_gain, game, result, plateau)
    spec = ".1f" if max(abs(plateau).fillna(0).max(), abs(frozen).fillna(0).max()) >= 5 else ".3f"

    def entry(values: xr.DataArray, seat: int) -> str:
        if not (runs := values.sel(agent=seat).dropna("run")).size:
            return "–"
        return format(stats.interval(runs) if runs.size > 1 else runs.item(), spec)

    rows = [
        {"learner": result.attrs[f"learner{seat}"].partition("(")[0]}
        | {name: entry(values, seat) for name, values in columns.items()}
        for seat in range(game.n_agents)
    ]
    table = pd.DataFrame(rows).rename_axis("seat")
    criterion = columns.get("best-response gain", frozen).attrs.get("criterion")
    is_other = criterion not in (None, frozen.attrs.get("criterion"))
    return table.rename_axis(columns=f"gain: {criterion}") if is_other else table
