"""Arithmetic on mixed strategies, shared by the learners of repeated games."""

import numpy as np

from heaters_lib.agents.steps import expectation, sample
from heaters_lib.agents.strategies import Strategy, strategy_table
from heaters_lib.engine.learner import Learner, Seat
from heaters_lib.engine.observations import Now, Step
from heaters_lib.support.checks import Array


class MatrixPlayer(Learner):
    """Knows its own payoff table, and plays the mixed strategy `pi`."""

    initial_policy: Strategy | None = None  # uniform

    def start(self, seat: Seat) -> None:
        self.payoffs = seat.payoffs
        self.pi = strategy_table(self.initial_policy, seat)[0]

    def act(self, now: Now) -> int:
        return sample(self.pi, self.random())

    def policy(self, state: int) -> Array:
        return self.pi


def against(payoffs: Array, mixture: Array) -> Array:
    """Each row's mean payoff against a mixture of the columns."""
    means = np.empty(len(payoffs))
    for row in range(len(payoffs)):
        means[row] = expectation(mixture, payoffs[row])
    return means


def pure(action: int, count: int) -> Array:
    """The strategy that always plays one of `count` actions."""
    strategy = np.zeros(count)
    strategy[action] = 1.0
    return strategy


def action_played(step: Step, count: int) -> Array:
    """What the others have just done, as a mixture."""
    return pure(step.others, count)


def strategy_played(step: Step, count: int) -> Array:
    """The same for a learner that is told the opponent's strategy."""
    return step.other_strategy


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


def ascend(strategy: Array, gradient: Array, eta: float) -> None:
    """Step along the gradient and back to the nearest mixed strategy, in place.

    The projection lowers every entry by one level and clips at zero; the level is found by Michelot's method.
    """
    highest = -np.inf
    for action in range(len(strategy)):
        highest = max(highest, gradient[action])
    for action in range(len(strategy)):
        # Measured from the best entry, so that large payoffs cannot swallow the probabilities in rounding.
        strategy[action] += eta * (gradient[action] - highest)
    level = -1.0
    for _ in range(len(strategy)):
        total, kept = 0.0, 0
        for action in range(len(strategy)):
            if strategy[action] > level:
                total += strategy[action]
                kept += 1
        level = (total - 1) / kept
    for action in range(len(strategy)):
        strategy[action] = max(0.0, strategy[action] - level)
