"""What a segment of many steps of Q-learning does to its values: a drift, and noise about it.

The drift of Q(s, a) is alpha * (expected tries of a in s) * (expected TD target - Q(s, a)). Tables are
[state, action, path] unless they say otherwise. In an observed game, a state is an observation.
"""

import math
from typing import NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import in_place, kernel
from heaters_lib.dynamics.action_selection import largest
from heaters_lib.support.checks import Array

# A segment is as long as these allow.
MOST_LOST = 0.8  # of a value's error
MOST_GREEDY = 0.3  # of the way to its target that a value moves, if play is greedy
MOST_SHIFT = 0.03  # in Boltzmann's probabilities, by a path's drift
MOST_COMMON_SHIFT = 0.004  # likewise, by the mean drift of all paths

LARGE_ALPHA = 0.05  # above it, a value moves only towards the targets that were drawn, as a learner's does


class Experience(NamedTuple):
    """What a learner meets in one segment. A TD target is a reward plus the next state's discounted value."""

    visits: Array  # [state, path], as expected
    stays: Array  # [state, path]: the probability that a state follows itself
    policy: Array  # with exploration
    mean: Array  # of the targets
    tries: Array  # with their noise, given the expected visits
    totals: Array  # of those tries' targets
    extra_visits: Array  # [state, path]: the visits that those tries leave out, of either sign


class Change(NamedTuple):
    q: Array
    drift: Array  # the part of the move that is not noise
    lost: Array  # the share of a value's error that the drift would take away


@kernel
def updated_values(
    q: Array, seen: Experience, alpha: Array, gamma: float, temperature: Array
) -> tuple[Array, float]:
    """The new values, and how many times too long the segment is."""
    change = Change(np.empty_like(q), np.empty_like(q), np.empty_like(q))
    _move(q, largest(q, q.shape[1]), seen, alpha, gamma, change)
    return change.q, _excess(seen, alpha, temperature, change, np.empty(q.shape[2]))


@in_place
def _move(q: Array, best: Array, seen: Experience, alpha: Array, gamma: float, change: Change) -> None:
    visits, stays, policy, mean, tries, totals, extra_visits = seen
    (states, actions, paths), (after, drift, lost) = q.shape, change
    for state in range(states):
        for action in range(actions):
            for path in range(paths):
                entry = state, action, path
                value, rate, probability = q[entry], alpha[entry], policy[entry]
                share, error = rate * visits[state, path] * probability, mean[entry] - value
                # While play stays put, the best value is its own target, and so loses its error slowly.
                leaves = (1 - stays[state, path]) / max(probability, 1e-9)
                is_slow = (value == best[state, path]) & (rate <= LARGE_ALPHA)
                pull = min(1.0, 1 - gamma + 2 * gamma * leaves) if is_slow else 1.0
                # The divisors keep a segment from overshooting, even one that is too long.
                usual = share * error / max(1.0, share * pull)
                drawn = rate * (totals[entry] - tries[entry] * value) / max(1.0, rate * tries[entry] * pull)
                extra = max(-0.5, min(0.5, rate * extra_visits[state, path] * probability))
                lasting = math.sqrt(1 - min(1.0, share * pull) / 2)  # the rest fades within the segment
                smooth = usual + lasting * (drawn - usual + extra * error)
                after[entry] = value + (smooth if rate <= LARGE_ALPHA else drawn)
                drift[entry], lost[entry] = usual, share * pull


@in_place
def _excess(seen: Experience, alpha: Array, temperature: Array, change: Change, usual: Array) -> float:
    """The largest ratio of a change to its limit above. `usual` is room for each path's mean drift."""
    (states, actions, paths), policy, drift = alpha.shape, seen.policy, change.drift
    excess = 0.0
    for state in range(states):
        for path in range(paths):
            usual[path] = 0.0
        for action in range(actions):
            for path in range(paths):
                usual[path] += policy[state, action, path] * drift[state, action, path]
        for action in range(actions):
            lost = share = own = common = scale = 0.0
            for path in range(paths):
                entry = state, action, path
                shift = policy[entry] * (drift[entry] - usual[path])
                own, common, scale = own + abs(shift), common + shift, scale + temperature[state, path]
                share += alpha[entry] * seen.visits[state, path] * policy[entry]
                lost = max(lost, change.lost[entry])
            shifted = max(2 * own / MOST_SHIFT, abs(common) / MOST_COMMON_SHIFT)
            excess = max(excess, lost / MOST_LOST, shifted / scale if scale else share / paths / MOST_GREEDY)
    return excess
