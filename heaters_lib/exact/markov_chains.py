"""The matrix I - gamma P of a Markov chain, solved accurately even if play stops rarely or never."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from heaters_lib.compiler.kernels import inlined, kernel
from heaters_lib.exact.bellman import Endless, Model
from heaters_lib.exact.linear_systems import system
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

SAFE_STOP = 1e-9  # a stop probability that rounding cannot lose
MOST_SOLVES = 20  # of iterative refinement: each is for the residual of those before it
SETTLED, ACCEPTABLE = 1e-13, 1e-7  # the last of them, as a share of the values


class IdentityMinus:
    """I - gamma P, factored once for any number of solves.

    Without a discount it is singular if play can stay in some states for ever. Such a state is worth zero if
    nothing is paid there, and otherwise has no value. Either way it is `known`, and its equation is dropped.
    """

    def __init__(self, chain: Model, surely_stops: bool = False) -> None:
        gamma_p, stops, states = chain.discounted_transitions, chain.stop_probability, chain.states
        self._chain = chain
        self._known = self._endless = np.zeros(states, bool)
        if not (surely_stops or stops.all()):
            rows, targets, probabilities = edges(chain)
            self._graph = scipy.sparse.csc_array((probabilities, (rows, targets)), (states, states))
            _, recurrent = recurrent_classes(self._graph, stops > 0)
            self._endless = reached(self._graph.T, recurrent & chain.rewards.any(axis=1))
            self._known = recurrent | self._endless
        matrix = Sparse.blank(states, states, states + len(gamma_p.entries))
        _subtract_from_identity(gamma_p, stops, self._known, matrix)
        self.system = system(matrix.trimmed())
        if stops.min() < SAFE_STOP:  # play leaves the other states for sure, unless rounding lost the way out
            leaving = self.solve(stops + gamma_p @ self._known)
            if (np.abs(leaving - 1)[~self._known] > 10 * ACCEPTABLE).any():
                raise Endless

    def solve(self, rewards: Array) -> Array:
        """(I - gamma P)^-1 r: the expected sum of rewards from each state; NaN where they never stop."""
        values = self._refined(rewards, lambda values: rewards + drift(self._chain, values), False)
        return np.where(self._endless, np.nan, values)

    def solve_transposed(self, start: Array) -> Array:
        """start (I - gamma P)^-1: the expected number of steps begun in each state."""
        if self._known.any() and (self._known & reached(self._graph, start > 0)).any():
            raise Endless
        moves = self._chain.discounted_transitions, self._chain.stop_probability
        return np.maximum(0, self._refined(start, lambda visits: _inflow(*moves, visits, start), True))

    def _refined(self, given: Array, residual_of: Callable[[Array], Array], transposed: bool) -> Array:
        """Solve again for what is left over. One solve alone may miss a move that is seldom made."""
        answer, residual = np.zeros(len(given)), np.where(self._known, 0.0, given)
        largest = np.abs(residual).max()
        for solves in range(1, MOST_SOLVES + 1):
            change = self.system.solve(residual, transposed)
            answer += change
            error, size = np.abs(change).max(), np.abs(answer).max() + largest
            if solves > 1 + self.system.iterative and error <= SETTLED * size:
                break
            residual = np.where(self._known, 0.0, residual_of(answer))
        if not error <= ACCEPTABLE * size:  # the probability of stopping is lost in rounding
            raise Endless
        return answer


def drift(model: Model, values: Array, sign: float = -1.0) -> Array:
    """gamma P V - V for each row. Adding up differences keeps the digits of a rare stop.

    With `sign=1` and the sizes of the values, it gives the size of that sum's terms, and so of its rounding.
    """
    return _drift(model.discounted_transitions, model.stop_probability, values, sign, np.empty(model.n_rows))


def edges(model: Model) -> tuple[Array, Array, Array]:
    """The row, the next state and the probability of each transition that leaves its state."""
    entries = model.discounted_transitions.for_scipy().tocoo()
    leaves = (entries.col != model.row_states[entries.row]) & (entries.data > 0)
    return entries.row[leaves], entries.col[leaves], entries.data[leaves]


def levels(model: Model, most: float = np.inf) -> list[Array] | None:
    """The states in groups, of which each leads only to earlier ones, so that none can come twice.

    It is None if there is no such order, or it takes more than `most` groups.
    """
    gamma_p, is_left, found = model.discounted_transitions, np.ones(model.states, bool), []
    links = gamma_p._replace(starts=gamma_p.starts[:: model.choices].copy())
    while is_left.any():
        found.append(np.flatnonzero(is_left & (links @ is_left == 0)))
        if not found[-1].size or len(found) > most:
            return None
        is_left[found[-1]] = False
    return found


def recurrent_classes(graph: Any, may_stop: Array) -> tuple[Array, Array]:
    """The number of each state's communicating class, and whether play never leaves that."""
    count, classes = scipy.sparse.csgraph.connected_components(graph, connection="strong")
    sources, targets = classes[np.array(graph.nonzero() if count > 1 else [[0], [0]])]
    left = np.zeros(count, bool)
    left[classes[may_stop]] = left[sources[sources != targets]] = True
    return classes, ~left[classes]


def reached(graph: Any, first: Array) -> Array:
    if not first.any() or first.all():
        return first
    return np.isfinite(scipy.sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(first), min_only=True))


@kernel
def _drift(gamma_p: Sparse, stops: Array, values: Array, sign: float, means: Array) -> Array:
    """Each row's mean of the value reached plus `sign` times the value left. Staying is left out."""
    starts, targets, weights, states = gamma_p
    choices = len(stops) // states
    for state in range(states):
        here = sign * values[state]
        for row in range(state * choices, (state + 1) * choices):
            total = 0.0
            for entry in range(starts[row], starts[row + 1]):
                if targets[entry] != state and weights[entry] > 0:
                    total += weights[entry] * (values[targets[entry]] + here)
            means[row] = total + stops[row] * here
    return means


@kernel
def _inflow(gamma_p: Sparse, stops: Array, visits: Array, start: Array) -> Array:
    """start + d gamma P - d. What one state loses, another gains exactly, so a rare move keeps its digits."""
    starts, targets, weights, states = gamma_p
    sums = np.zeros((states, 2))
    for state in range(states):
        _add(sums, state, start[state])
        _add(sums, state, -visits[state] * stops[state])
        for entry in range(starts[state], starts[state + 1]):
            flow = visits[state] * weights[entry] * (targets[entry] != state)
            _add(sums, targets[entry], flow)
            _add(sums, state, -flow)
    return sums[:, 0] + sums[:, 1]


@inlined
def _add(sums: Array, row: int, term: float) -> None:
    """Knuth's two-sum: the second column keeps what rounding takes from the first."""
    total = sums[row, 0] + term
    taken = total - sums[row, 0]
    sums[row, 0], sums[row, 1] = total, sums[row, 1] + ((sums[row, 0] - (total - taken)) + (term - taken))


@kernel
def _subtract_from_identity(gamma_p: Sparse, stops: Array, known: Array, matrix: Sparse) -> None:
    """The diagonal is the sum of the ways out, since subtracting from 1 would lose rare ones."""
    starts, targets, weights, states = gamma_p
    ends, columns, entries, _ = matrix
    used = 0
    for state in range(states):
        leaving = 0.0
        for entry in range(starts[state], starts[state + 1]):
            if targets[entry] != state and weights[entry] > 0 and not known[state]:
                columns[used], entries[used] = targets[entry], -weights[entry]
                leaving += weights[entry]
                used += 1
        columns[used], entries[used] = state, 1.0 if known[state] else stops[state] + leaving
        used += 1
        ends[state + 1] = used
