"""Totals without a horizon, from the linear equations of a Markov chain."""

from typing import Any

import numpy as np
import scipy

from heaters_lib.compiler.kernels import kernel
from heaters_lib.exact.bellman import Endless, Model
from heaters_lib.exact.linear_systems import system
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

SAFE_LEAK = 1e-9
MOST_SOLVES = 20  # each for what those before it left over
SETTLED, ACCEPTABLE = 1e-13, 1e-7  # the last of them, as a share of the values


class Moves:
    """The steps by which a model's rows leave their state, as a list of edges."""

    def __init__(self, rules: Model) -> None:
        entries, row_states = rules.kernel.tocoo(), rules.row_states
        leaves = (entries.col != row_states[entries.row]) & (entries.data > 0)
        self.rows, self.targets, self.chances = entries.row[leaves], entries.col[leaves], entries.data[leaves]
        self.sources = row_states[self.rows]


def drift(rules: Model, values: Array) -> Array:
    """Each row's expected change in value. Adding up differences keeps the digits of a rare ending."""
    return _across_moves(
        rules.discounted_transitions,
        rules.stop_probability,
        values,
        -1.0,
        np.empty(len(rules.stop_probability)),
    )


def traffic(rules: Model, sizes: Array) -> Array:
    """The size of the terms in `drift`."""
    return _across_moves(
        rules.discounted_transitions,
        rules.stop_probability,
        sizes,
        1.0,
        np.empty(len(rules.stop_probability)),
    )


class Chain:
    """A model with one row for each state. Without a discount, play may stay in some states for ever."""

    def __init__(self, rules: Model) -> None:
        self._rules = rules
        # A known state is worth zero, or is endless and has no value.
        self._known = self._endless = np.zeros(rules.states, bool)
        if not rules.stop_probability.all():
            moves, shape = Moves(rules), (rules.states, rules.states)
            self._graph = scipy.sparse.csc_array((moves.chances, (moves.sources, moves.targets)), shape)
            _, recurrent = recurrent_classes(self._graph, rules.stop_probability > 0)
            self._endless = reached(self._graph.T, recurrent & rules.rewards.any(axis=1))
            self._known = recurrent | self._endless
        matrix = Sparse.blank(
            rules.states, rules.states, rules.states + len(rules.discounted_transitions.entries)
        )
        _write_equations(rules.discounted_transitions, rules.stop_probability, self._known, matrix)
        self.system = system(matrix.trimmed())
        if rules.stop_probability.min() < SAFE_LEAK:
            # Play leaves the other states for sure, unless rounding lost the way out.
            leaving = self.total(rules.stop_probability + rules.discounted_transitions @ self._known)
            if (np.abs(leaving - 1)[~self._known] > 10 * ACCEPTABLE).any():
                raise Endless

    def total(self, rewards: Array) -> Array:
        """The expected sum of `rewards[state]` from each state; NaN where the model's rewards never stop."""
        residual = rewards = np.where(self._known, 0.0, rewards)
        values, largest = np.zeros(len(rewards)), np.abs(rewards).max()
        for solves in range(1, MOST_SOLVES + 1):
            change = self.system.solve(residual)
            values += change
            error, size = np.abs(change).max(), np.abs(values).max() + largest
            if solves > 1 + self.system.iterative and error <= SETTLED * size:
                break
            residual = np.where(self._known, 0.0, rewards + drift(self._rules, values))
        if not error <= ACCEPTABLE * size:  # the chance of ending is lost in rounding
            raise Endless
        return np.where(self._endless, np.nan, values)

    def visits(self, start: Array) -> Array:
        """The expected number of steps begun in each state."""
        if self._known.any() and (self._known & reached(self._graph, start > 0)).any():
            raise Endless
        visits = np.maximum(0, self.system.solve(start, transposed=True))
        length = start @ np.nan_to_num(self.total(np.ones(len(start))))  # refined, unlike the visits
        return visits * length / visits.sum()


def totals(rules: Model) -> Array:
    """[state, agent], for a model with one row for each state."""
    chain = Chain(rules)
    return np.transpose([chain.total(rewards) for rewards in rules.rewards.T])


def recurrent_classes(graph: Any, leaks: Array) -> tuple[Array, Array]:
    """The number of each state's communicating class, and whether play never leaves that."""
    count, groups = scipy.sparse.csgraph.connected_components(graph, connection="strong")
    sources, targets = groups[np.array(graph.nonzero())]
    left = np.zeros(count, bool)
    left[groups[leaks]] = left[sources[sources != targets]] = True
    return groups, ~left[groups]


def reached(graph: Any, first: Array) -> Array:
    if not first.any():
        return first
    return np.isfinite(scipy.sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(first), min_only=True))


@kernel
def _across_moves(
    discounted_transitions: Sparse, stop_probability: Array, values: Array, sign: float, means: Array
) -> Array:
    """Each row's mean of the value reached plus `sign` times the value left. Staying is left out."""
    starts, targets, chances, states = discounted_transitions
    choices = len(stop_probability) // states
    for state in range(states):
        here = sign * values[state]
        for row in range(state * choices, (state + 1) * choices):
            total = 0.0
            for move in range(starts[row], starts[row + 1]):
                if targets[move] != state and chances[move] > 0:
                    total += chances[move] * (values[targets[move]] + here)
            means[row] = total + stop_probability[row] * here
    return means


@kernel
def _write_equations(
    discounted_transitions: Sparse, stop_probability: Array, known: Array, matrix: Sparse
) -> None:
    """The identity less the chain. The diagonal sums the ways out: subtracting would lose rare ones."""
    starts, targets, chances, states = discounted_transitions
    ends, columns, entries, _ = matrix
    used = 0
    for state in range(states):
        leaving = 0.0
        for move in range(starts[state], starts[state + 1]):
            if targets[move] != state and chances[move] > 0 and not known[state]:
                columns[used], entries[used] = targets[move], -chances[move]
                leaving += chances[move]
                used += 1
        columns[used], entries[used] = state, 1.0 if known[state] else stop_probability[state] + leaving
        used += 1
        ends[state + 1] = used
