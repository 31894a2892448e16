"""Force one agent off its policy for a step, and follow what comes after."""

from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.average_reward import settled, without_end
from heaters_lib.exact.bellman import Model, model
from heaters_lib.exact.best_responses import seen_by_agent
from heaters_lib.exact.labelled import Plays, stationary
from heaters_lib.exact.markov_chains import totals
from heaters_lib.exact.policies import Play
from heaters_lib.exact.starts import starts
from heaters_lib.support.checks import Array, Count, Index, public
from heaters_lib.support.memory import require_memory

COURSES = ["forced", "undisturbed"]
_DIMS = {
    "actions": ("course", "step", "agent", "action"),
    "rewards": ("course", "step", "agent"),
    "back": ("course", "step"),
    "gain": ("agent",),
}


@public
def impulse_response(
    game: MarkovGame,
    policy: Any,
    agent: Index = 0,
    action: Index | None = None,
    start: Any = None,
    length: Count = 15,
    *,
    informed: bool = False,
) -> xr.Dataset:
    """At step 0 the agent plays action number `action`, and then all follow `policy`.

    By default the action is the best for that step alone, which may be the one that it plays anyway.
    `start` is where that happens: a state's number or a chance for each state, by default the policy's
    `long_run_shares`. For `length` steps of each `course`, "forced" and "undisturbed", the answer holds the
    chances of the `actions`, the mean `rewards`, and the chance of being `back` in a state that undisturbed
    play visits in the long run. `gain` is what the deviation adds to each agent's return, at the
    game's discount. After a terminal outcome the courses go on from a new start; the return does not.
    """
    seen_by_agent(game, agent, informed or action is not None, "impulse_response's best action")
    if action is not None and action >= game.action_counts[agent]:
        raise ValueError(
            f"impulse_response: action should be under {game.action_counts[agent]} (got {action})"
        )
    plays, plain, discounted = Plays(game, policy), without_end(game), model(game, None, None)
    size = 32 * plays.around.size * length * game.n_agents * (max(game.action_counts) + 2)
    require_memory(size, f"impulse_response: {length=}")
    found = []
    for play, first, (_, usual) in zip(
        plays.whole(), starts(plays, start), settled(plays, start), strict=True
    ):
        kept = Play(stationary(game, play)[None], None, game.action_counts)
        forced, here = _forced(plain, kept, agent, action), usual if start is None else first
        courses = [_course(plain, opening, kept, here, usual > 0, length) for opening in (forced, kept)]
        found.append([*map(np.array, zip(*courses, strict=True)), _gain(discounted, forced, kept, here)])
    variables = {
        name: ((*plays.around.dims, *dims), np.reshape(parts, plays.around.shape + parts[0].shape))
        for (name, dims), parts in zip(_DIMS.items(), zip(*found, strict=True), strict=True)
    }
    response = xr.Dataset(variables, plays.around.coords, {"deviator": agent})
    counted = {dim: np.arange(response.sizes[dim]) for dim in ("step", "agent", "action")}
    return response.assign_coords(counted | {"course": COURSES})


def _forced(rules: Model, kept: Play, agent: int, action: int | None) -> Play:
    at_once = rules.played(kept, free=agent).rewards[:, agent].reshape(rules.states, -1)
    opening = kept.rules.copy()
    opening[0, agent] = np.eye(opening.shape[-1])[at_once.argmax(axis=1) if action is None else action]
    return Play(opening, None, kept.counts)


def _course(rules: Model, opening: Play, kept: Play, here: Array, usual: Array, length: int) -> list[Array]:
    found = []
    for play, steps in ((opening, 1), (kept, length - 1)):
        chain = rules.played(play)
        arrivals = chain.discounted_transitions.transposed()
        for _ in range(steps):
            found.append((here @ play.rules[0], here @ chain.rewards, here @ usual))
            here = arrivals @ here
    return list(map(np.array, zip(*found, strict=True)))


def _gain(rules: Model, forced: Play, kept: Play, here: Array) -> Array:
    """NaN if the returns have no limit."""
    later = totals(rules.played(kept))
    first, second = (rules.played(play).look_ahead(later)[here > 0, 0] for play in (forced, kept))
    return here[here > 0] @ (first - second)
