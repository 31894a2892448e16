"""Arithmetic on short rows of a table, as plain loops: NumPy's own calls ran at half the speed.

A new array costs as much as two whole steps of Q-learning, so `..._into` fills and returns a given one.
"""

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


def may_play(playable: Array | None, state: int, action: int) -> bool:
    """By a learner's `_playable`. In a game without a mask this is settled when it is compiled."""
    return True if playable is None else playable[state, action]


def choices(playable: Array | None, state: int, actions: int) -> int:
    """How many of its actions a learner may play."""
    return actions if playable is None else count_equal(playable[state], True)


def nth_choice(playable: Array | None, state: int, draw: float, actions: int) -> int:
    """The action that a uniform draw picks among those that a learner may play."""
    skipped = int(draw * choices(playable, state, actions))
    if playable is None:
        return skipped
    action, passed = 0, 0
    for earlier in range(playable.shape[1] - 1):
        passed += playable[state, earlier]
        action += passed <= skipped
    return action


def first_choice(playable: Array | None, state: int) -> int:
    """The action whose entries the illegal ones repeat."""
    return 0 if playable is None else first_largest(playable[state])


def count_equal(values: Array, wanted: float) -> int:
    """`(values == wanted).sum()`."""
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


def against_into(means: Array, payoffs: Array, mixture: Array) -> Array:
    """Each row's mean payoff against a mixture of the columns."""
    for row in range(len(payoffs)):
        means[row] = expectation(mixture, payoffs[row])
    return means


def approach(mixture: Array, target: Array, share: float) -> None:
    """Move a share of the way to the target, in place."""
    for action in range(len(mixture)):
        mixture[action] += share * (target[action] - mixture[action])


def approach_action(mixture: Array, played: int, share: float) -> None:
    """`approach` a pure strategy: one step of a moving average of the actions played."""
    for action in range(len(mixture)):
        mixture[action] += share * ((action == played) - mixture[action])


def largest_gap(first: Array, second: Array) -> float:
    """The distance between two mixtures in the maximum norm."""
    gap = 0.0
    for action in range(len(first)):
        gap = max(gap, abs(first[action] - second[action]))
    return gap
