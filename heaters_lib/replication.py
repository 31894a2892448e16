"""The design of Berka's 2018 experiment, and the measures by which its claims are judged."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import envs, exact, stats
from heaters_lib.envs import MarkovGame
from heaters_lib.stats import samples

FIRST_MINUS_SECOND = xr.DataArray([1, -1], dims="agent")


def rooms(
    targets: tuple[int, int] = (11, 14), cooperative_target: int = 13, **constants: Any
) -> dict[str, MarkovGame]:
    """The four reward modes, by name, from "cooperative hard" to "mixed soft"."""
    wanted: dict[Any, Any] = {"cooperative": (cooperative_target,) * 2, "mixed": targets}
    return {
        f"{mode} {reward}": envs.heaters(mode, reward, targets=wanted[mode], **constants)
        for mode in wanted
        for reward in ("hard", "soft")
    }


def level(result: xr.Dataset) -> xr.DataArray:
    """Each run's plateau, summed over the heaters."""
    return stats.plateau(result).sum("agent", skipna=False)


def spread(result: xr.Dataset) -> xr.DataArray:
    """How far each run's summed return lies from the median over runs, on average over the last tenth."""
    total = samples.summed_returns(result)
    total = total.tail(episode=max(1, total.sizes["episode"] // 10))
    return abs(total - total.median("run")).mean("episode")


def start_up(result: xr.Dataset, random_play: float, smoothing: int = 21) -> float:
    """The episode at which the mean return has made a tenth of its way from random play to the plateau."""
    curve = samples.summed_returns(result).mean("run").to_series().rolling(smoothing, center=True).mean()
    rise = float(level(result).mean()) - random_play
    risen = np.flatnonzero(curve >= random_play + rise / 10)
    if smoothing > 1 and len(risen) and risen[0] == smoothing // 2:  # it rose before the first whole window
        return start_up(result, random_play, smoothing // 2)
    return float(risen[0] + 1) if rise > 0 and len(risen) else np.nan


def scores(games: Mapping[str, MarkovGame], results: Mapping[str, xr.Dataset]) -> pd.DataFrame:
    """By mode: summed returns while training and exactly, as medians with intervals, between their bounds."""
    rows = {}
    for mode, result in results.items():
        game, steps = games[mode], result.attrs["steps"]
        rows[mode] = {
            "random": exact.evaluate(game, exact.uniform_policy(game), steps).sum(),
            "training": stats.interval(level(result), np.median),
            "exact": stats.interval(exact.evaluate(game, result.policy, steps).sum("agent"), np.median),
            "optimum": exact.team_optimum(game, steps),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def presented(scored: pd.DataFrame) -> pd.DataFrame:
    """`scores`, for people."""
    names = {"random": "Random play", "training": "Plateau", "exact": "Frozen policies", "optimum": "Optimum"}
    return scored.map("{:.0f}".format).rename(index=str.capitalize, columns=names).rename_axis("Mode")


class Finding(NamedTuple):
    """Our number for one claim under one reading, and whether the claim holds there."""

    ours: str
    holds: bool


def near(ours: float, published: float, tolerance: float, digits: int = 0) -> Finding:
    """Whether our number is within a share `tolerance` of the published one."""
    shown = "none" if np.isnan(ours) else f"{ours:.{digits}f}"
    return Finding(shown, bool(abs(ours - published) <= tolerance * abs(published)))


def exceeds(first: xr.DataArray, second: xr.DataArray | None = None, factor: float = 1.0) -> Finding:
    """Whether, by the 95% interval, the median of `first` is above 0, or `factor` times that of `second`."""
    if second is None:
        gap = stats.interval(first, np.median)
        return Finding(f"{gap:.0f}", bool(gap.sign > 0))
    shown = " against ".join(f"{np.median(runs):.3g}" for runs in (first, second))
    return Finding(shown, bool(stats.difference(first, factor * second, np.median).sign > 0))


def verdict(findings: list[Finding]) -> str:
    held = [finding.holds for finding in findings]
    return "holds" if all(held) else "depends on the reading" if any(held) else "does not hold"
