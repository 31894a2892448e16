"""From values to policies, and from policies to actions."""

import math

import numpy as np

from heaters_lib.agents.rates import FADING_EPSILON
from heaters_lib.agents.rows import count_equal, largest
from heaters_lib.compiler.kernels import compilable
from heaters_lib.learner import Learner, LearnerError, NotANumber, spare
from heaters_lib.schedules import Chance, Scale
from heaters_lib.support.checks import Array

CHECKING = True  # false in the compiled copies that built-in learners call, which then lose no speed
DRIFT = 1e-3  # by which rounding may have moved the sum of a policy, in single precision too


@compilable
def greedy(values: Array) -> Array:
    """The policy that is uniform over the best actions."""
    return greedy_into(np.empty(len(values)), values)


@compilable
def softmax(values: Array, temperature: float) -> Array:
    """Boltzmann's policy; greedy at temperature 0."""
    return softmax_into(np.empty(len(values)), values, temperature)


def greedy_into(policy: Array, values: Array) -> Array:
    if CHECKING:
        _refuse_nan(values)
    best = largest(values)
    share = 1 / count_equal(values, best)
    for action in range(len(values)):
        policy[action] = share if values[action] == best else 0.0
    return policy


def softmax_into(policy: Array, values: Array, temperature: float) -> Array:
    if temperature <= 1e-300:
        return greedy_into(policy, values)
    best, total = largest(values), 0.0
    for action in range(len(values)):
        policy[action] = 1.0 if values[action] == best else math.exp((values[action] - best) / temperature)
        total += policy[action]
    for action in range(len(values)):
        policy[action] /= total
    return policy


@compilable
def sample(policy: Array, draw: float, epsilon: float = 0.0) -> int:
    """An action from the policy or, with probability epsilon, a uniform one; `draw` is uniform in [0, 1)."""
    if CHECKING:
        _require_distribution(policy)
    action, cumulative = 0, 0.0
    for passed in range(len(policy) - 1):
        cumulative += epsilon / len(policy) + (1 - epsilon) * policy[passed]
        action += draw >= cumulative  # counting, since a branch here would be mispredicted
    return action


@compilable
def epsilon_greedy(values: Array, draw: float, epsilon: float) -> int:
    """`sample(greedy(values), draw, epsilon)`, without building the policy."""
    if CHECKING:
        _refuse_nan(values)
    count = len(values)
    if count == 2 and values[0] != values[1]:
        return int(draw >= epsilon / 2 + (1 - epsilon) * (values[0] > values[1]))
    top, ties, best = largest(values), 0, count
    for action in range(count):
        ties += values[action] >= top
        best -= ties
    if ties == 1:  # each action has a band of draws, and the best one's is wider by 1 - epsilon
        bands = count / max(epsilon, 1e-300)
        below, above = draw * bands, max(best, (draw - (1 - epsilon)) * bands)
        return int(below if below < best and epsilon > 0 else min(above, count - 1))
    action, cumulative, bonus = 0, 0.0, (1 - epsilon) * (1 / max(1, ties))
    for passed in range(count - 1):
        cumulative += epsilon / count + bonus * (values[passed] >= top)
        action += draw >= cumulative
    return action


def _require_distribution(policy: Array) -> None:
    total, least = 0.0, 0.0
    for action in range(len(policy)):
        total, least = total + policy[action], min(least, policy[action])
    if not (abs(total - 1) <= DRIFT and least >= -DRIFT):
        raise LearnerError("sample needs probabilities that sum to 1, with none negative and no NaN")


def _refuse_nan(values: Array) -> None:
    is_number = True
    for action in range(len(values)):
        is_number &= values[action] == values[action]
    if not is_number:
        raise NotANumber("No action is the best, since their values include NaN")


class ValueLearner(Learner):
    """Explores epsilon-greedily or, if given a temperature, by Boltzmann's rule instead."""

    epsilon: Chance = FADING_EPSILON
    temperature: Scale | None = None
    _spare = spare(16)  # room for Boltzmann's policy, in each run

    def check(self) -> None:
        if self.temperature is not None and self.epsilon not in (0, type(self).epsilon):
            raise ValueError(
                f"{type(self).__name__}: a temperature replaces epsilon, so give only one of them"
            )

    def _idle_settings(self) -> tuple[str, ...]:
        return ("epsilon",) * (self.temperature is not None)

    def choose(self, values: Array) -> int:
        """An action, given the value of each. Ties are broken at random."""
        return _explore(values, self.random(), self.epsilon, self.temperature, self._spare)


def _explore(values: Array, draw: float, epsilon: float, temperature: float | None, spare: Array) -> int:
    # A function of its own, because Numba drops the unused branch only when None is an argument.
    if temperature is None:
        return epsilon_greedy(values, draw, epsilon)
    policy = spare[: len(values)] if len(values) <= len(spare) else np.empty(len(values))
    return sample(softmax_into(policy, values, temperature), draw)
