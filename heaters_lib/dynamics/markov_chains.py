"""Values and expected visits in the Markov chains of many policies, one in each lane.

Stepping a chain through a long episode is slow. A stride is a geometric number of steps, which one linear
solve takes at once, and a weighted sum of seven strides has nearly the visits of the whole episode.
"""

import numpy as np

from heaters_lib.compiler.kernels import in_place, kernel
from heaters_lib.dynamics.averaging import MOST_DENSE, GameArrays, markov_chain
from heaters_lib.support.checks import Array

NEGLIGIBLE = 1e-13  # a probability of being in a state, or a change in it
FEW_STEPS = 40  # fewer are as quickly taken one by one
STRIDE = 0.15  # the mean length of a stride, as a share of all steps
# The weight of each stride. A test derives them; LAPACK would round them differently on each processor.
WEIGHTS = np.array(
    [0.15, 0.147674495261, 0.196993873219, -0.032551824748, 0.072414114897, 1.203368408193, -0.737899066822]
)


@kernel
def state_values(arrays: GameArrays, policy: Array, discount: float) -> Array:
    """V = (I - discount P)^-1 r, as [agent, state, lane], for a discount under 1."""
    transitions, values = markov_chain(arrays, policy)
    factors, filled = _factored(arrays, transitions, discount, False)
    for own in values:
        _substitute(factors, filled, own)
    return values


def visits(arrays: GameArrays, transitions: Array, start: Array, steps: int) -> tuple[Array, Array]:
    """From the distribution `start[state, lane]`: the visits in so many steps, and the distribution then.

    They are exact for one lane. Many lanes carry noise, which is far larger than the error of strides.
    """
    states, lanes = start.shape
    if lanes == 1 or states > MOST_DENSE or steps < FEW_STEPS:
        return _by_steps(arrays, transitions, start, steps)
    return _by_strides(arrays, transitions, start, steps)


@kernel
def later_visits(arrays: GameArrays, transitions: Array, arrivals: Array, horizon: int) -> Array:
    """The visits [state, lane] that come of these arrivals, of either sign, in about `horizon` steps."""
    if len(arrivals) > MOST_DENSE:
        return _by_steps(arrays, transitions, arrivals, min(horizon, FEW_STEPS))[0]
    factors, filled = _factored(arrays, transitions, horizon / (1 + horizon), True)
    total = arrivals.copy()
    _substitute(factors, filled, total)
    return total


@kernel
def _by_steps(arrays: GameArrays, transitions: Array, start: Array, steps: int) -> tuple[Array, Array]:
    here, after, total = start.copy(), np.empty_like(start), np.zeros_like(start)
    for step in range(steps):
        _add(total, 1.0, here)
        _step(arrays.first_links, arrays.link_ends, transitions, here, after)
        here, after = after, here
        if step % 32 == 31 and np.abs(here - after).max() <= NEGLIGIBLE:
            return total + (steps - 1 - step) * here, here
    return total, here


@kernel
def _by_strides(arrays: GameArrays, transitions: Array, start: Array, steps: int) -> tuple[Array, Array]:
    length = STRIDE * steps
    factors, filled = _factored(arrays, transitions, length / (1 + length), True)
    here, total, scale = start.copy(), np.zeros_like(start), float(steps)
    for weight in WEIGHTS:
        _substitute(factors, filled, here)
        scale /= 1 + length
        _add(total, weight * scale, here)
    _step(arrays.first_links, arrays.link_ends, transitions, total, here)
    return np.maximum(total, 0.0), np.maximum(start + here - total, 0.0)  # what came in and did not go on


@kernel
def _factored(
    arrays: GameArrays, transitions: Array, discount: float, transposed: bool
) -> tuple[Array, Array]:
    """The LU factors of I - discount P, whose diagonal dominates, so that it needs no pivoting.

    Only the entries that are `filled` are set, and the diagonal holds the pivots' inverses.
    """
    states, lanes = len(arrays.blocks), transitions.shape[1]
    factors, filled = np.empty((states, states, lanes)), np.zeros((states, states), np.bool_)
    for state in range(states):
        _fill(factors, filled, state, state, 1.0)
    for state in range(states):
        for link in range(arrays.first_links[state], arrays.first_links[state + 1]):
            row, column = (arrays.link_ends[link], state) if transposed else (state, arrays.link_ends[link])
            _fill(factors, filled, row, column, 0.0)
            for lane in range(lanes):
                factors[row, column, lane] -= discount * transitions[link, lane]
    _eliminate(factors, filled)
    return factors, filled


@in_place
def _fill(factors: Array, filled: Array, row: int, column: int, value: float) -> None:
    for lane in range(0 if filled[row, column] else factors.shape[2]):
        factors[row, column, lane] = value
    filled[row, column] = True


@in_place
def _eliminate(factors: Array, filled: Array) -> None:
    for pivot in range(len(factors)):
        inverse = factors[pivot, pivot]
        for lane in range(len(inverse)):
            inverse[lane] = 1 / inverse[lane]
        for row in range(pivot + 1, len(factors)):
            if filled[row, pivot]:
                _scale(factors[row, pivot], inverse)
                for column in range(pivot + 1, len(factors)):
                    if filled[pivot, column]:
                        _fill(factors, filled, row, column, 0.0)
                        _subtract(factors[row, column], factors[row, pivot], factors[pivot, column])


@in_place
def _substitute(factors: Array, filled: Array, known: Array) -> None:
    """Overwrite `known[state, lane]` with the solution."""
    for row in range(len(known)):
        for column in range(row):
            if filled[row, column]:
                _subtract(known[row], factors[row, column], known[column])
    for row in range(len(known) - 1, -1, -1):
        for column in range(row + 1, len(known)):
            if filled[row, column]:
                _subtract(known[row], factors[row, column], known[column])
        _scale(known[row], factors[row, row])


@in_place
def _step(first_links: Array, link_ends: Array, transitions: Array, here: Array, after: Array) -> None:
    states, lanes = here.shape
    for state in range(states):
        for lane in range(lanes):
            after[state, lane] = 0.0
    for state in range(states):
        is_reached = False
        for lane in range(lanes):
            is_reached |= abs(here[state, lane]) > NEGLIGIBLE
        for link in range(first_links[state], first_links[state + is_reached]):
            end = link_ends[link]
            for lane in range(lanes):
                after[end, lane] += transitions[link, lane] * here[state, lane]


@in_place
def _add(total: Array, weight: float, part: Array) -> None:
    for state in range(len(total)):
        for lane in range(total.shape[1]):
            total[state, lane] += weight * part[state, lane]


@in_place
def _scale(row: Array, by: Array) -> None:
    for lane in range(len(row)):
        row[lane] *= by[lane]


@in_place
def _subtract(row: Array, first: Array, second: Array) -> None:
    for lane in range(len(row)):
        row[lane] -= first[lane] * second[lane]
