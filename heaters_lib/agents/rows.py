"""Arithmetic on short rows of a table, as plain loops: NumPy's own calls ran at half the speed.

A new array costs as much as two whole steps of Q-learning, so `..._into` fills and returns a given one.
"""

import numpy as np

from heaters_lib.support.checks import Array


def largest(values: Array) -> float:
    """`values.max()`."""
    best = values[0]
    for index in range(1, len(values)):
        best = best if best > values[index] else values[index]
    return best


def first_largest(values: Array) -> int:
    """`values.argmax()`."""
    best = 0
    for index in range(1, len(values)):
        best = index if values[index] > values[best] else best
    return best


def count_equal(values: Array, wanted: float) -> int:
    count = 0
    for index in range(len(values)):
        count += values[index] == wanted
    return count


def widen(extremes: Array, value: float) -> float:
    """Keep the lowest and the highest value so far, and return their distance."""
    extremes[0], extremes[1] = min(extremes[0], value), max(extremes[1], value)
    return extremes[1] - extremes[0]


def expectation(probabilities: Array, values: Array) -> float:
    """A dot product that sums in one order on every processor, unlike BLAS."""
    total = probabilities[0] * values[0]
    for index in range(1, len(values)):
        total += probabilities[index] * values[index]
    return total


def against(payoffs: Array, mixture: Array) -> Array:
    """Each row's mean payoff against a mixture of the columns."""
    return against_into(np.empty(len(payoffs)), payoffs, mixture)


def against_into(means: Array, payoffs: Array, mixture: Array) -> Array:
    for row in range(len(payoffs)):
        means[row] = expectation(mixture, payoffs[row])
    return means


def pure(action: int, count: int) -> Array:
    """The strategy that always plays one of `count` actions."""
    return pure_into(np.empty(count), action)


def pure_into(strategy: Array, action: int) -> Array:
    for other in range(len(strategy)):
        strategy[other] = other == action
    return strategy


def assign(row: Array, values: Array) -> None:
    """`row[:] = values`, which takes Numba seconds to compile."""
    for index in range(len(row)):
        row[index] = values[index]


def approach(mixture: Array, target: Array, share: float) -> None:
    """Move a share of the way to the target, in place."""
    for action in range(len(mixture)):
        mixture[action] += share * (target[action] - mixture[action])


def largest_gap(first: Array, second: Array) -> float:
    """The distance between two mixtures in the maximum norm."""
    gap = 0.0
    for action in range(len(first)):
        gap = max(gap, abs(first[action] - second[action]))
    return gap
