"""Follow paths one step at a time, where leaps would go wrong.

A leap gives each path its expected visits. So it cannot follow an episode that one step decides: a run that
happens to last learns more, and then lasts longer still.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from heaters_lib.compiler.kernels import in_place, kernel
from heaters_lib.dynamics.averaging import Rules, chain
from heaters_lib.dynamics.clocks import readings
from heaters_lib.dynamics.paths import Record
from heaters_lib.dynamics.scatter import draw
from heaters_lib.dynamics.seats import FixedSeat, LearningSeat
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.policies import policy_shape, uniform_policy
from heaters_lib.support.checks import Array
from heaters_lib.support.progress import Task

LONGEST_SETBACK = 6  # steps that it may take to undo one, or to leave a state, before that counts as a trap
EPSILON, TEMPERATURE, ALPHA = range(3)
CLOCKS = "episode", "step", "state", "visit", "run"
EPISODE, STEP, STATE, VISIT, RUN = range(len(CLOCKS))
CONSTANT = -1


class Players(NamedTuple):
    actions: Array  # [agent]: how many
    learns: Array  # [agent]
    gammas: Array  # [agent]
    clocks: Array  # [agent, rate]
    ticks: Array  # [reading]
    rates: Array  # [agent, rate, reading]
    first_sights: Array  # [agent, state + 1]
    sights: Array  # [entry]: an observation
    sight_chances: Array  # [entry]


def can_end_or_trap(game: MarkovGame, rules: Rules) -> bool:
    """Whether one step can end the episode, or take play to where it cannot soon come back from."""
    if game.terminal.any() or game.n_states == 1:
        return bool(game.terminal.any())
    random_play = uniform_policy(game)[:, :1, :, None].repeat(game.n_states, axis=1)  # takes every link
    moves, _ = chain(rules, random_play)
    links = scipy.sparse.csr_array((moves[:, 0], rules.link_ends, rules.first_links), (game.n_states,) * 2)
    origins, ends = links.nonzero()
    region = scipy.sparse.csgraph.connected_components(links, connection="strong")[1]
    origins, ends = (states[region[origins] == region[ends]] for states in (origins, ends))  # in circles
    if len(set(region[origins])) > 1 or links.diagonal().max() > 1 - 1 / LONGEST_SETBACK:
        return True
    # The way back over a link is at least as long as the change in distance from any one state, or to it.
    distances = (
        scipy.sparse.csgraph.dijkstra(way, indices=origins[0], unweighted=True) for way in (links, links.T)
    )
    return any(np.abs(own[origins] - own[ends]).max() > LONGEST_SETBACK for own in distances)


def step_through(
    game: MarkovGame,
    rules: Rules,
    seats: Sequence[FixedSeat],
    episodes: int,
    steps: int,
    bits: Array,
    task: Task,
) -> Record:
    """As `follow`, but each path draws every action and outcome, and so is a run."""
    paths, players = len(bits), _players(game, seats, episodes * steps)
    returns, lengths = np.zeros((paths, episodes, game.n_agents)), np.zeros((paths, episodes))
    starts = np.cumsum(game.start)
    for path in range(paths):
        tables = np.zeros(policy_shape(game))
        owns = [tables[seat.index, : len(seat.table), : seat.table.shape[1]] for seat in seats]
        for seat, own in zip(seats, owns, strict=True):
            own[:] = seat.table[..., path]
        _run(rules, starts, players, tables, steps, bits, path, returns[path], lengths[path])
        for seat, own in zip(seats, owns, strict=True):
            seat.table[..., path] = own
        task.update(episodes * steps * (path + 1) // paths - episodes * steps * path // paths)
    return Record(np.moveaxis(returns, 0, -1), lengths.T)


def _players(game: MarkovGame, seats: Sequence[FixedSeat], most_steps: int) -> Players:
    ticks = readings(most_steps)
    clocks, rates = np.full((len(seats), 3), CONSTANT), np.zeros((len(seats), 3, len(ticks)))
    for seat in seats:
        own = (
            [seat.epsilon, seat.temperature, seat.alpha] if isinstance(seat, LearningSeat) else [seat.epsilon]
        )
        for place, rate in enumerate(own):
            clocks[seat.index, place] = CLOCKS.index(rate.clock) if rate.clock else CONSTANT
            rates[seat.index, place] = rate.after(ticks / most_steps if rate.clock == "run" else ticks)
    whole = scipy.sparse.eye_array(game.n_states, format="csr")
    views = scipy.sparse.block_diag([whole if seat.view is None else seat.view for seat in seats], "csr")
    first_rows = game.n_states * np.arange(len(seats))[:, None]
    return Players(
        np.array(game.action_counts),
        np.array([isinstance(seat, LearningSeat) for seat in seats]),
        np.array([getattr(seat, "gamma", 0) for seat in seats], float),
        clocks,
        ticks,
        rates,
        views.indptr[first_rows + np.arange(game.n_states + 1)].astype(int),
        np.concatenate([np.arange(len(seat.table)) for seat in seats])[views.indices],
        views.data,
    )


@kernel
def _run(
    rules: Rules,
    starts: Array,
    players: Players,
    tables: Array,
    steps: int,
    bits: Array,
    path: int,
    returns: Array,
    lengths: Array,
) -> None:
    """Train `tables[agent, observation, action]`, and record each episode."""
    (episodes, agents), counts = returns.shape, players.actions
    visits, tries, weights = np.zeros(tables.shape[:2]), np.zeros_like(tables), np.empty(tables.shape[2])
    seen, chosen, now = np.zeros(agents, np.int64), np.zeros(agents, np.int64), np.zeros(RUN + 1)
    for episode in range(episodes):
        state = min(int(np.searchsorted(starts, draw(bits, path))), len(starts) - 1)
        for agent in range(agents):
            seen[agent] = _observe(players, agent, state, bits, path)
        for step in range(steps):
            now[EPISODE], now[RUN], joint = episode, episode * steps + step, 0
            for agent in range(agents):
                now[STATE] = now[VISIT] = visits[agent, seen[agent]]
                _weigh(players, agent, tables[agent, seen[agent]], now, weights)
                chosen[agent] = _pick(weights, 0, counts[agent], draw(bits, path))
                joint = joint * counts[agent] + chosen[agent]
            row = rules.blocks[state] * len(rules.parts) + joint
            outcome = _pick(rules.chances, rules.offsets[row], rules.offsets[row + 1], draw(bits, path))
            state = rules.next_states[outcome]
            for agent in range(agents):
                entry, reward = (agent, seen[agent], chosen[agent]), rules.rewards[outcome, agent]
                now[STATE], now[VISIT] = visits[entry[:2]], tries[entry]
                seen[agent] = _observe(players, agent, state, bits, path)
                if players.learns[agent]:
                    later = players.gammas[agent] * _best(tables[agent, seen[agent]], counts[agent])
                    error = reward + rules.goes_on[outcome] * later - tables[entry]
                    tables[entry] += _rate(players, agent, ALPHA, now) * error
                visits[entry[:2]] += 1
                tries[entry] += 1
                returns[episode, agent] += reward
            now[STEP] += 1
            lengths[episode] += 1
            if not rules.goes_on[outcome]:
                break


@in_place
def _weigh(players: Players, agent: int, row: Array, now: Array, weights: Array) -> None:
    """Write the chances of the agent's actions, from its values or its strategy."""
    count, total = players.actions[agent], 0.0
    epsilon, temperature = _rate(players, agent, EPSILON, now), _rate(players, agent, TEMPERATURE, now)
    best = _best(row, count)
    for action in range(count):
        if not players.learns[agent]:
            weights[action] = row[action]
        else:
            weights[action] = 1.0 if row[action] == best else np.exp((row[action] - best) / temperature)
        total += weights[action]
    for action in range(count):
        weights[action] = epsilon / count + (1 - epsilon) * weights[action] / total


@in_place
def _rate(players: Players, agent: int, rate: int, now: Array) -> float:
    clock, ticks, rates = players.clocks[agent, rate], players.ticks, players.rates
    if clock == CONSTANT:
        return float(rates[agent, rate, 0])
    low, high = 0, len(ticks) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if ticks[middle] <= now[clock] else (low, middle)
    share = (now[clock] - ticks[low]) / (ticks[high] - ticks[low])
    return float((1 - share) * rates[agent, rate, low] + share * rates[agent, rate, high])


@in_place
def _observe(players: Players, agent: int, state: int, bits: Array, path: int) -> int:
    first, end = players.first_sights[agent, state], players.first_sights[agent, state + 1]
    entry = first if end == first + 1 else _pick(players.sight_chances, first, end, draw(bits, path))
    return int(players.sights[entry])


@in_place
def _pick(chances: Array, first: int, end: int, fraction: float) -> int:
    picked = first
    for passed in range(first, end - 1):
        fraction -= chances[passed]
        picked += fraction >= 0
    return picked


@in_place
def _best(row: Array, count: int) -> float:
    best = row[0]
    for action in range(1, count):
        best = max(best, row[action])
    return float(best)
