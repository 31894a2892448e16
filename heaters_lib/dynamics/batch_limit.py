"""The limit of learners that play on for ever between two updates (Barfuss, Donges and Kurths, 2019)."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from heaters_lib.compiler.kernels import kernel
from heaters_lib.dynamics.averaging import MOST_DENSE, Rules, bytes_per_lane, targets
from heaters_lib.dynamics.chains import state_values
from heaters_lib.dynamics.choosing import boltzmann, largest
from heaters_lib.dynamics.starts import labelled_starts
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS
from heaters_lib.exact.bellman import model
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.policies import Play
from heaters_lib.exact.scales import ordinary_size
from heaters_lib.support.checks import Array, Count, Index, NonNegative, Probability, public
from heaters_lib.support.memory import require_memory
from heaters_lib.support.progress import progress_bar

AT_REST = 1e-4  # the most that any action may still gain, as a share of what an update could give it
MOST_LANES = 256
CACHE = 4e6  # bytes that the lanes of one group may fill
WORK_PER_CALL = 1e8  # bytes worked through between two looks at Ctrl-C


class Update(NamedTuple):
    """ln X becomes `kept` ln X + `gain` (R + discount T V), up to a constant."""

    kept: Array  # [agent]
    gain: Array  # [agent]
    counts: Array  # [agent]: of actions
    discount: float
    is_greedy: bool  # whether V is the best action's value, and not the policy's


@public
def batch(
    game: MarkovGame,
    policy: Any,
    rule: Literal["actor-critic", "sarsa", "q-learning"] = "actor-critic",
    *,
    alpha: Probability | tuple[Probability, ...] = 0.1,
    beta: NonNegative | tuple[NonNegative, ...] = 1.0,
    updates: Index = 1000,
    every: Count = 1,
    progress: bool = True,
) -> xr.DataArray:
    """The policies (..., time, agent, state, action) through which learning passes, the first included.

    Args:
        policy: one or many to start from, [..., agent, state, action], plain or labelled, or a result.
        alpha: the step size, for all agents or for each.
        beta: how sharply values become chances, for all agents or for each: 1 over a temperature.
        every: updates between the policies that are kept. The last is always kept.

    The coordinate `change` is the most that any chance moved in the update before, and `at_rest` says whether
    learning has ended. See docs/dynamics.md.
    """
    if not game.is_fully_observed:
        raise ValueError(
            f"batch needs agents that see the state, and {game.name!r} hides some of it: "
            "pass game.fully_observed(), or use dynamics.expected"
        )
    starts, steps = labelled_starts(game, policy), _for_each(game, "alpha", alpha)
    kept = np.ones_like(steps) if rule == "actor-critic" else 1 - steps
    gain, counts = steps * _for_each(game, "beta", beta), np.array(game.action_counts)
    update = Update(kept, gain, counts, game.discount, rule == "q-learning")
    firsts = starts.values.reshape(-1, *starts.shape[-3:])
    length, working = 1 - (-updates // every), bytes_per_lane(game)
    require_memory(
        8 * length * (firsts.size + len(firsts) + 1) + 3 * working,
        f"batch: keeping {length:,} policies from each of {len(firsts):,} starts",
        "the starts, or keep fewer with every=",
    )
    times = np.append(np.arange(0, updates, every), updates)
    course = np.empty((len(firsts), length, *firsts.shape[1:]))
    change = np.full(course.shape[:2], np.nan)
    course[:, 0], gaining = firsts, np.empty((len(firsts), game.n_agents))
    advance, lanes = _advancer(game, update), int(np.clip(CACHE // working, 1, MOST_LANES))
    with progress_bar("updating", len(firsts) * updates, progress) as task:
        for first in range(0, len(firsts), lanes):
            group = slice(first, first + lanes)
            chances = np.moveaxis(course[group, 0], 0, -1).clip(0).copy()
            chances /= chances.sum(axis=2, keepdims=True)
            with np.errstate(divide="ignore"):
                logs = np.log(chances)  # in which a tiny chance is not lost for good
            stretch = 1 + int(WORK_PER_CALL / (working * chances.shape[-1]))
            for done in range(0, updates, stretch):
                until = min(updates, done + stretch)
                advance(logs, chances, (done, until, times, course[group], change[group]))
                task.update((until - done) * chances.shape[-1])
            gaining[group] = _gaining(advance, logs, chances)
    if np.isnan(course[:, -1]).any():
        raise ValueError("batch: alpha times beta times the game's values is too large for the arithmetic")
    outer, shape = starts.dims[:-3], (*starts.shape[:-3], length)
    coords = {**starts.coords, "time": times, "change": ((*outer, "time"), change.reshape(shape))}
    sizes = np.minimum(np.ptp(game.rewards, axis=0), [2 * ordinary_size(own) for own in game.rewards.T])
    at_rest = (gaining <= AT_REST * (gain * sizes + 1 - kept)).all(axis=1)
    coords["at_rest"] = outer, at_rest.reshape(shape[:-1])
    dims = (*outer, "time", *POLICY_DIMS)
    return xr.DataArray(course.reshape(shape + firsts.shape[1:]), coords, dims, "policy", starts.attrs)


def _gaining(advance: Callable[..., None], logs: Array, chances: Array) -> Array:
    """[lane, agent]: the most by which one more update would raise the logarithm of a chance.

    Play that lingers at a corner of a cycle hardly moves, but an action that it has all but dropped gains.
    """
    later, unrecorded = logs.copy(), (0, 1, np.array([2]), np.empty((0,) * 5), np.empty((0, 0)))
    advance(later, chances.copy(), unrecorded)
    is_possible = np.isfinite(logs)
    rises = np.subtract(later, logs, out=np.zeros_like(logs), where=is_possible)
    rises -= (chances * rises).sum(axis=2, keepdims=True)
    return np.where(is_possible, rises, 0).max(axis=(1, 2)).T


def _for_each(game: MarkovGame, name: str, given: Any) -> Array:
    if np.shape(given) not in ((), (game.n_agents,)):
        raise ValueError(f"batch: {name} should be a number, or one for each of {game.n_agents} agents")
    return np.full(game.n_agents, given, float)


def _advancer(game: MarkovGame, update: Update) -> Callable[[Array, Array, tuple[Any, ...]], None]:
    """Small discounted games are solved in lanes, and all others by `exact`, a policy at a time."""
    rules = Rules.of(game)
    if game.n_states <= MOST_DENSE and game.discount < 1:
        return lambda logs, chances, record: _advance(rules, update, logs, chances, *record)
    criterion = model(game, None, None)

    def advance(logs: Array, chances: Array, record: tuple[Any, ...]) -> None:
        done, until, *kept = record
        for time in range(done + 1, until + 1):
            plays = [Play(own[None].copy(), None, game.action_counts) for own in np.moveaxis(chances, -1, 0)]
            values = np.array([values_under(criterion, play) for play in plays]).T.copy()
            if not np.isfinite(values).all():
                raise ValueError("batch: this play never ends, so the game needs a discount under 1")
            _update(rules, update, values, logs, chances, time, *kept)

    return advance


@kernel
def _advance(
    rules: Rules,
    update: Update,
    logs: Array,
    chances: Array,
    done: int,
    until: int,
    times: Array,
    course: Array,
    change: Array,
) -> None:
    agents, states, _, lanes = chances.shape
    unused = np.zeros((agents, states, lanes))  # at a discount of 0
    for time in range(done + 1, until + 1):
        values = state_values(rules, chances, update.discount) if update.discount else unused
        _update(rules, update, values, logs, chances, time, times, course, change)


@kernel
def _update(
    rules: Rules,
    update: Update,
    values: Array,
    logs: Array,
    chances: Array,
    time: int,
    times: Array,
    course: Array,
    change: Array,
) -> None:
    """All agents learn at once, and the new policies are written down if `time` is one of `times`."""
    agents, states, actions, lanes = chances.shape
    for agent in range(agents):
        kept, gain, count = update.kept[agent], update.gain[agent], update.counts[agent]
        later = update.discount * values[agent]
        q = targets(rules, chances, agent, later)
        if update.is_greedy:
            q = targets(rules, chances, agent, update.discount * largest(q, count))
        for state in range(states):
            for action in range(count):
                for lane in range(lanes):
                    past = kept * logs[agent, state, action, lane] if kept else 0.0  # never 0 times infinity
                    logs[agent, state, action, lane] = past + gain * q[state, action, lane]
    place = np.searchsorted(times, time)
    before = chances.copy() if times[place] == time else chances
    for agent in range(agents):
        boltzmann(logs[agent], update.counts[agent], chances[agent])
    for lane in range(lanes if times[place] == time else 0):
        moved = 0.0
        for agent, state, action in np.ndindex(agents, states, actions):
            chance = course[lane, place, agent, state, action] = chances[agent, state, action, lane]
            moved = max(moved, abs(chance - before[agent, state, action, lane]))
        change[lane, place] = moved
