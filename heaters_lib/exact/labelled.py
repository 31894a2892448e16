"""Take policies in every form, from a bare table to a whole result, and answer in the same form.

A policy that depends on the step is always labelled, with `step` as its last dimension. A position such as
`policy[agent]` then means what it does in any other.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import xarray as xr

from heaters_lib.checks import Array, Count
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.bellman import Model, model
from heaters_lib.exact.policies import Play, marginals, play, table_of
from heaters_lib.labels import SEPARATE, in_order, stamped, together
from heaters_lib.memory import require_memory

Horizon = Count | Literal["own"] | None  # "own": the policy's, or else the default
DEFAULT_STEPS = 500


class Plays:
    """The policies in one argument: one, or one for each run or other axis."""

    def __init__(self, game: MarkovGame, policy: Any, steps: Horizon = "own") -> None:
        self.game, given = game, _gathered(game, policy, steps)
        self.around = xr.DataArray()  # the axes beside the policy's own, with their coordinates
        if isinstance(given, xr.DataArray):
            own = together(game) if "action0" in given.dims else SEPARATE
            if not set(own) <= set(given.dims):
                raise ValueError(
                    f"A labelled policy needs the dimensions {SEPARATE} or {together(game)}, not {given.dims}"
                )
            by_step = (
                given
                if "step" in given.dims
                else given.drop_vars("step", errors="ignore").expand_dims("step")
            )
            self._tables = by_step.transpose(..., "step", *own).values
            inner = {"step", *own}
            outer = by_step.drop_vars(
                [name for name, axis in by_step.coords.items() if inner & set(axis.dims)]
            )
            self.around = outer.isel(dict.fromkeys(inner, 0))
        else:
            self._tables = given[None]
        self._steps = np.broadcast_to(
            self._horizons(given) if steps == "own" else steps or np.inf, self.around.shape
        )
        # A policy for each step is labelled of necessity, and its answers are as plain as a table's.
        self.labelled = bool(self.around.dims) or (
            isinstance(policy, xr.Dataset | xr.DataArray) and "step" not in given.dims
        )
        self._carries_horizon = isinstance(given, xr.DataArray) and (
            steps != "own" or "horizon" in given.coords
        )

    def __iter__(self) -> Any:
        for index in np.ndindex(self.around.shape):
            steps = self._steps[index]
            yield play(self.game, self._tables[index], None if steps == np.inf else int(steps))

    def answer(self, values: list[Any], dims: tuple[str, ...]) -> Any:
        """One array for each policy, with these dimensions."""
        if not self.labelled:
            return values[0]
        table = np.reshape(values, self.around.shape + np.shape(values)[1:])
        coords = {dim: np.arange(size) for dim, size in zip(dims, np.shape(values)[1:], strict=True)}
        return xr.DataArray(
            table, dims=(*self.around.dims, *dims), coords=self.around.coords, name="value"
        ).assign_coords(coords)

    def policies(self, rules: list[Array], joint: bool) -> Any:
        """One policy [rule, ...] for each."""
        length = max(map(len, rules))
        if length == 1 and not self.labelled and not self._carries_horizon:
            return rules[0][0]
        if len(np.unique(self._steps)) > 1:
            raise ValueError("These policies have different horizons: give steps=, or pass one at a time")
        require_memory(rules[0][0].nbytes * length * len(rules), "A rule for each run and step")
        table = np.array([np.broadcast_to(own, (length, *own.shape[1:])) for own in rules])
        dims = (*self.around.dims, "step", *(together(self.game) if joint else SEPARATE))
        policy = xr.DataArray(table.reshape(self.around.shape + table.shape[1:]), self.around.coords, dims)
        steps = self._steps.max()
        return _finished(self.game, policy, None if steps == np.inf else int(steps))

    def _horizons(self, given: Any) -> Any:
        if isinstance(given, xr.DataArray) and "horizon" in given.coords:
            own = given.horizon.variable
            return own.max("state").set_dims(self.around.sizes).values if "state" in own.dims else own.values
        return getattr(given, "sizes", {}).get("step", DEFAULT_STEPS)


def for_each(
    game: MarkovGame,
    policy: Any,
    steps: Horizon,
    discount: float | None,
    solve: Callable[[Model, Play], Array],
    dims: tuple[str, ...],
) -> Any:
    """`solve` for every policy. A labelled one gives a labelled answer, over runs or other axes."""
    plays, rules = Plays(game, policy, steps), functools.cache(lambda steps: model(game, steps, discount))
    return plays.answer([solve(rules(each.steps), each) for each in plays], dims)


def as_policy(game: MarkovGame, rules: Array, steps: int | None, joint: bool = False) -> Any:
    """A solver's rules [rule, ...]: a bare table if there is one, and else labelled by step."""
    if len(rules) == 1:
        return rules[0]
    return _finished(
        game, xr.DataArray(rules, dims=("step", *(together(game) if joint else SEPARATE))), steps
    )


def one(game: MarkovGame, policy: Any) -> Play:
    """For what takes a single policy."""
    plays = Plays(game, policy)
    if plays.around.size != 1:
        dim = max(plays.around.dims, key=plays.around.sizes.__getitem__)
        raise ValueError(f"This needs one policy: choose it first, as with .isel({dim}=0)")
    return next(iter(plays))  # type: ignore[no-any-return]


def stationary(game: MarkovGame, each: Play) -> Array:
    """[agent, state, action], for what takes independent agents with one rule."""
    if len(each.joint) > 1:
        raise ValueError(
            "This needs one rule, and the policy has one for each step: choose it with .sel(step=0)"
        )
    if each.separate is not None:
        return each.separate[0]
    separate = marginals(game, each.joint)
    if not np.allclose(play(game, separate, None).joint, each.joint, rtol=0, atol=1e-9):
        raise ValueError("This needs agents that draw independently, and these act on a shared draw")
    return separate[0]


def _finished(game: MarkovGame, policy: xr.DataArray, steps: int | None) -> xr.DataArray:
    policy = policy.isel(step=0) if policy.sizes["step"] == 1 else policy.transpose(..., "step")
    counted = {dim: np.arange(size) for dim, size in policy.sizes.items() if dim not in policy.coords}
    return stamped(policy.assign_coords(counted), game, steps).rename("policy")


def _gathered(game: MarkovGame, policy: Any, steps: Horizon) -> Any:
    """One array, which is labelled if any part was."""
    if isinstance(policy, xr.Dataset):
        names = [name for name in ("joint_policy", "policy") if name in policy]
        if not names:
            held = [f"result.{name}" for name, table in policy.data_vars.items() if "action" in table.dims]
            raise ValueError(
                f"This result has no one policy: pass {' or '.join(held) or 'a result of train'}"
            )
        result, policy = policy, policy[names[0]]
        if "horizon" not in policy.coords and "steps" in result.attrs:
            policy = policy.assign_coords(horizon=result.attrs["steps"])
    if isinstance(policy, xr.DataArray):
        if whole := policy.attrs.get("marginals_of"):
            raise ValueError(
                f"These agents act on a shared draw, which this table leaves out: "
                f"pass result.{whole}{', or the result itself' * (whole == 'joint_policy')}"
            )
        return in_order(policy, game)
    if isinstance(policy, list | tuple) and any(isinstance(own, xr.DataArray) for own in policy):
        return _seated(game, list(policy), steps)
    return table_of(game, policy)


def _seated(game: MarkovGame, parts: list[Any], steps: Horizon) -> xr.DataArray:
    """From one table for each agent. They may differ in having runs, or a rule for each step."""
    tables, horizons = [], set()
    around: dict[Any, Array] = {}
    for part in parts:
        if not isinstance(part, xr.DataArray) and np.ndim(part) == 2:
            part = xr.DataArray(part, dims=SEPARATE[1:])
        if set(getattr(part, "dims", ())) & set(SEPARATE) != set(SEPARATE[1:]):
            raise ValueError("A list needs one table [state, action] for each agent")
        part = in_order(part, game)
        horizons |= set(np.unique(part.coords.get("horizon", ())).tolist())
        around |= {dim: part[dim].values for dim in part.dims if dim not in SEPARATE}
        tables.append(
            part.variable.pad(
                action=(0, max(0, max(game.action_counts) - part.sizes["action"])), constant_values=0
            )
        )
    if len(horizons) > 1 and steps == "own":
        raise ValueError(f"These agents' policies have different horizons, {sorted(horizons)}: give steps=")
    sizes = {dim: size for table in tables for dim, size in table.sizes.items()}
    if any(table.sizes[dim] != sizes[dim] for table in tables for dim in table.dims):
        raise ValueError(f"The agents' tables differ in size: {[dict(table.sizes) for table in tables]}")
    policy = xr.DataArray(
        np.array([table.set_dims(sizes).values for table in tables]), around, ("agent", *sizes)
    )
    return policy.assign_coords(horizon=horizons.pop()) if horizons else policy
