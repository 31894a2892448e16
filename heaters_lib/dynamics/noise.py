"""Sampling noise: how often each outcome occurs in a segment of training, drawn about its expected count.

All agents learn from the same outcomes, so their noise is correlated. That decides who yields to whom.
"""

import math
from typing import NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import in_place, kernel
from heaters_lib.dynamics.averaging import GameArrays, joint_weight
from heaters_lib.support.checks import Array

UNREACHED = 1e-9  # expected visits


class Counts(NamedTuple):
    tries: Array  # [agent, state, action, path]
    totals: Array  # the same: the sum of those tries' TD targets
    departures: Array  # [state, path], beyond those expected
    arrivals: Array  # the same, beyond those that the departures would bring on average


def paired_streams(random: np.random.Generator, paths: int) -> Array:
    """Antithetic variates: neighbouring paths read one stream in opposite ways, so their errors cancel."""
    return random.integers(1, 2**64, paths // 2, np.uint64).repeat(2)


@kernel
def draw_counts(
    arrays: GameArrays, policy: Array, transitions: Array, visits: Array, next_values: Array, streams: Array
) -> Counts:
    """Draw a count for each outcome. A target is a reward plus `next_values[agent, next state, path]`."""
    joints, blocks, offsets, probabilities, continues, next_states, rewards, _, first_links, ends = arrays
    agents, states, _, paths = policy.shape
    tries, totals = np.zeros_like(policy), np.zeros_like(policy)
    departures, arrivals = np.zeros_like(visits), np.zeros_like(visits)
    weight, counts = np.empty(paths), np.empty(paths)
    for state in range(states):
        is_reached = False
        for path in range(paths):
            is_reached |= visits[state, path] > UNREACHED
        for joint in range(len(joints) * is_reached):
            joint_weight(joints, joint, policy, state, -1, weight)
            row = blocks[state] * len(joints) + joint
            for outcome in range(offsets[row], offsets[row + 1]):
                probability = probabilities[outcome]
                carries, next_state = continues[outcome], next_states[outcome]
                for path in range(paths):
                    streams[path] = _next(streams[path])
                    mean = visits[state, path] * weight[path] * probability
                    counts[path] = _two_point(mean, _fraction(streams[path], path))
                    departures[state, path] += counts[path] - mean
                    arrivals[next_state, path] += carries * (counts[path] - mean)
                for agent in range(agents):
                    action, reward = joints[joint, agent], rewards[outcome, agent]
                    for path in range(paths):
                        target = reward + carries * next_values[agent, next_state, path]
                        tries[agent, state, action, path] += counts[path]
                        totals[agent, state, action, path] += counts[path] * target
        for link in range(first_links[state], first_links[state + is_reached]):
            end = ends[link]
            for path in range(paths):
                arrivals[end, path] -= transitions[link, path] * departures[state, path]
    return Counts(tries, totals, departures, arrivals)


@kernel
def uniform(streams: Array, rows: int) -> Array:
    """Draws [row, path] between 0 and 1."""
    draws = np.empty((rows, len(streams)))
    for row in range(rows):
        for path in range(len(streams)):
            streams[path] = _next(streams[path])
            draws[row, path] = _fraction(streams[path], path)
    return draws


@in_place
def _two_point(mean: float, draw: float) -> float:
    """One of two counts, with Poisson's mean and variance. A rare outcome comes about once, or not at all."""
    rare = 1 + mean if draw * (1 + mean) < mean else 0.0
    return rare if mean < 1 else mean + math.copysign(math.sqrt(mean), 0.5 - draw)


@in_place
def _next(bits: np.uint64) -> np.uint64:
    """A xorshift generator, which needs no multiplication and so is vectorised on any processor."""
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    return bits ^ (bits << np.uint64(17))


@in_place
def _fraction(bits: np.uint64, path: int) -> float:
    draw = (np.int32(bits >> np.uint64(33)) + 0.5) * 2.0**-31
    return float(1 - draw if path & 1 else draw)
