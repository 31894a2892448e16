"""From values [state, action, lane] to policies. An agent has only the first `count` actions.

`agents.softmax` takes one row. These loops run along the lanes, and multiply where it divides, to vectorise.
"""

import math

import numpy as np

from heaters_lib.compiler.kernels import kernel
from heaters_lib.support.checks import Array


@kernel
def largest(values: Array, count: int) -> Array:
    """The highest value in each state, [state, lane]."""
    states, _, lanes = values.shape
    best = np.full((states, lanes), -np.inf)
    for state in range(states):
        for action in range(count):
            for lane in range(lanes):
                best[state, lane] = max(best[state, lane], values[state, action, lane])
    return best


@kernel
def boltzmann(logs: Array, count: int, policy: Array) -> None:
    """Write the softmax of `logs` into `policy`, and shift the logs so that the largest is 0."""
    states, _, lanes = logs.shape
    best, totals = largest(logs, count), np.zeros((states, lanes))
    for state in range(states):
        for action in range(count):
            for lane in range(lanes):
                logs[state, action, lane] -= best[state, lane]
            for lane in range(lanes):
                log = logs[state, action, lane]
                policy[state, action, lane] = 1.0 if log == 0 else 0.0 if log < -600 else math.exp(log)
                totals[state, lane] += policy[state, action, lane]
    shares = 1 / totals
    for state, action in np.ndindex(states, count):
        for lane in range(lanes):
            policy[state, action, lane] *= shares[state, lane]


@kernel
def behaviour_policy(values: Array, temperature: Array, epsilon: Array) -> Array:
    """Boltzmann's policy (greedy at temperature 0) with a share of random play. Rates are [state, lane]."""
    states, count, lanes = values.shape
    best, logs, policy = largest(values, count), np.empty_like(values), np.empty_like(values)
    beta = 1 / np.maximum(temperature, 1e-300)
    for state, action in np.ndindex(states, count):
        for lane in range(lanes):
            logs[state, action, lane] = (values[state, action, lane] - best[state, lane]) * beta[state, lane]
    boltzmann(logs, count, policy)
    for state, action in np.ndindex(states, count):
        for lane in range(lanes):
            policy[state, action, lane] += epsilon[state, lane] * (1 / count - policy[state, action, lane])
    return policy
