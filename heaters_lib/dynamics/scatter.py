"""How the outcomes that learners meet in a leap scatter about their expected numbers.

All agents learn from the same outcomes, so their luck is shared. That decides, for one, who yields to whom.
"""

import math
from typing import NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import in_place, kernel
from heaters_lib.dynamics.averaging import Rules, chance_of
from heaters_lib.support.checks import Array

UNREACHED = 1e-9  # expected visits


class Tally(NamedTuple):
    tries: Array  # [agent, state, action, path]
    totals: Array  # the same: the sum of the tries' targets
    departures: Array  # [state, path], beyond those expected
    arrivals: Array  # the same, beyond those that the departures would bring on average


def streams(random: np.random.Generator, paths: int) -> Array:
    """Neighbouring paths share a stream and read it in opposite ways, which cancels much of their error."""
    return random.integers(1, 2**64, paths // 2, np.uint64).repeat(2)


@kernel
def tally(rules: Rules, policy: Array, moves: Array, visits: Array, later: Array, bits: Array) -> Tally:
    """Draw a count for each outcome. A target is a reward plus `later[agent, next state, path]`."""
    found = Tally(np.zeros_like(policy), np.zeros_like(policy), np.zeros_like(visits), np.zeros_like(visits))
    _count(rules, policy, moves, visits, later, bits, np.empty((2, len(bits))), found)
    return found


@kernel
def uniform(bits: Array, rows: int) -> Array:
    """[row, path]."""
    draws = np.empty((rows, len(bits)))
    for row in range(rows):
        for path in range(len(bits)):
            draws[row, path] = draw(bits, path)
    return draws


@in_place
def draw(bits: Array, path: int) -> float:
    """A path's next number between 0 and 1."""
    bits[path] = _next(bits[path])
    return _fraction(bits[path], path)


@in_place
def _count(
    rules: Rules,
    policy: Array,
    moves: Array,
    visits: Array,
    later: Array,
    bits: Array,
    spare: Array,
    found: Tally,
) -> None:
    parts, blocks, offsets, chances, goes_on, next_states, rewards, _, first_links, link_ends = rules
    tries, totals, departures, arrivals = found
    (agents, states, _, paths), weight, counts = policy.shape, spare[0], spare[1]
    for state in range(states):
        is_reached = False
        for path in range(paths):
            is_reached |= visits[state, path] > UNREACHED
        for joint in range(len(parts) * is_reached):
            chance_of(parts, joint, policy, state, -1, weight)
            row = blocks[state] * len(parts) + joint
            for outcome in range(offsets[row], offsets[row + 1]):
                chance, carried, after = chances[outcome], goes_on[outcome], next_states[outcome]
                for path in range(paths):
                    bits[path] = _next(bits[path])
                    mean = visits[state, path] * weight[path] * chance
                    counts[path] = _two_point(mean, _fraction(bits[path], path))
                    departures[state, path] += counts[path] - mean
                    arrivals[after, path] += carried * (counts[path] - mean)
                for agent in range(agents):
                    action, reward = parts[joint, agent], rewards[outcome, agent]
                    for path in range(paths):
                        target = reward + carried * later[agent, after, path]
                        tries[agent, state, action, path] += counts[path]
                        totals[agent, state, action, path] += counts[path] * target
        for link in range(first_links[state], first_links[state + is_reached]):
            end = link_ends[link]
            for path in range(paths):
                arrivals[end, path] -= moves[link, path] * departures[state, path]


@in_place
def _two_point(mean: float, lot: float) -> float:
    """One of two counts, with Poisson's mean and variance. A rare outcome comes about once, or not at all."""
    rare = 1 + mean if lot * (1 + mean) < mean else 0.0
    return rare if mean < 1 else mean + math.copysign(math.sqrt(mean), 0.5 - lot)


@in_place
def _next(bits: np.uint64) -> np.uint64:
    """A xorshift generator, which needs no multiplication and so is vectorised on any processor."""
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    return bits ^ (bits << np.uint64(17))


@in_place
def _fraction(bits: np.uint64, path: int) -> float:
    lot = (np.int32(bits >> np.uint64(33)) + 0.5) * 2.0**-31
    return float(1 - lot if path & 1 else lot)
