"""The steps that learners share. All are plain Python, and are compiled with the learner that calls them."""

import math

import numpy as np

from heaters_lib.engine.observations import Step
from heaters_lib.support.checks import Array


def largest(values: Array) -> float:
    """`values.max()`, but quick to compile and to run on a short row."""
    best = values[0]
    for index in range(1, len(values)):
        best = values[index] if values[index] > best else best
    return best


def first_largest(values: Array) -> int:
    """`values.argmax()`, likewise."""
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


def greedy(values: Array) -> Array:
    """The policy that is uniform over the best actions."""
    best = largest(values)
    share = 1 / count_equal(values, best)
    policy = np.empty(len(values))
    for action in range(len(values)):
        policy[action] = share if values[action] == best else 0.0
    return policy


def softmax(values: Array, temperature: float) -> Array:
    """Boltzmann's policy; greedy at temperature 0."""
    if temperature <= 1e-300:
        return greedy(values)
    best, total = largest(values), 0.0
    policy = np.empty(len(values))
    for action in range(len(values)):
        policy[action] = math.exp((values[action] - best) / temperature)
        total += policy[action]
    for action in range(len(values)):
        policy[action] /= total
    return policy


def sample(policy: Array, draw: float, epsilon: float = 0.0) -> int:
    """An action from the policy or, with probability epsilon, a uniform one; `draw` is uniform in [0, 1)."""
    action, cumulative = 0, 0.0
    for passed in range(len(policy) - 1):
        cumulative += epsilon / len(policy) + (1 - epsilon) * policy[passed]
        action += draw >= cumulative  # counting, since a branch here would be mispredicted
    return action


def epsilon_greedy(values: Array, draw: float, epsilon: float) -> int:
    """`sample(greedy(values), draw, epsilon)`, without building the policy unless actions tie."""
    best, top = 0, values[0]
    for other in range(1, len(values)):
        if values[other] == top:
            return sample(greedy(values), draw, epsilon)
        best, top = (other, values[other]) if values[other] > top else (best, top)
    action = 0
    for passed in range(len(values) - 1):
        action += draw >= (passed + 1) * epsilon / len(values) + (1 - epsilon) * (best <= passed)
    return action


def temporal_difference(value: float, reward: float, future: float, step: Step, alpha: float) -> float:
    """`value`, moved a share alpha of the way to the reward plus the discounted value of the next state."""
    return value + alpha * (reward + step.discount * future - value)


def update_q(q: Array, step: Step, alpha: float) -> None:
    """Watkins's update of q[state, action], in place."""
    value, future = q[step.state, step.action], largest(q[step.next_state])
    q[step.state, step.action] = temporal_difference(value, step.reward, future, step, alpha)
