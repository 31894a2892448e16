"""Totals without a horizon, from the linear equations of a Markov chain."""

import functools
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from heaters_lib.exact.bellman import Endless, Model
from heaters_lib.support.checks import Array

MOST_WORK = 3e9  # estimated for factoring; beyond it, an iterative method is tried first
MOST_SWEEPS = 1000
PRECISION = 1e-9  # of one iterative solve; refinement gives the other digits
SAFE_LEAK = 1e-9
MOST_SOLVES = 20  # each for what those before it left over
SETTLED, ACCEPTABLE = 1e-13, 1e-7  # the last of them, as a share of the values


class Moves:
    """The steps by which a model's rows leave their state."""

    def __init__(self, rules: Model) -> None:
        entries = rules.kernel.tocoo()
        self.leak = rules.leak
        self.homes = np.arange(len(rules.leak)) // (len(rules.leak) // rules.states)  # each row's state
        leaves = (entries.col != self.homes[entries.row]) & (entries.data > 0)
        self.rows, self.targets, self.chances = entries.row[leaves], entries.col[leaves], entries.data[leaves]
        self.sources = self.homes[self.rows]

    def mean(self, amounts: Any) -> Array:
        return np.bincount(self.rows, self.chances * amounts, len(self.leak))

    def drift(self, values: Array) -> Array:
        """Each row's expected change in value. Adding up differences keeps the digits of a rare ending."""
        return self.mean(values[self.targets] - values[self.sources]) - self.leak * values[self.homes]

    def traffic(self, sizes: Array) -> Array:
        """The size of the terms in `drift`."""
        return self.mean(sizes[self.targets] + sizes[self.sources]) + self.leak * sizes[self.homes]


class Chain:
    """A model with one row for each state. Without a discount, play may stay in some states for ever."""

    def __init__(self, rules: Model) -> None:
        self._moves = moves = Moves(rules)
        self._recurrent, self._endless = np.zeros((2, rules.states), bool)
        if not rules.leak.all():
            self._graph = _square(moves.chances, moves.sources, moves.targets, rules.states)
            count, groups = csgraph.connected_components(self._graph, connection="strong")
            left = np.zeros(count, bool)
            left[groups[rules.leak > 0]] = True
            left[groups[moves.sources[groups[moves.sources] != groups[moves.targets]]]] = True
            self._recurrent = ~left[groups]
            self._endless = _reached(self._graph.T, self._recurrent & rules.rewards.any(axis=1))
        self._known = self._recurrent | self._endless  # to be zero, and to have no value
        states, free = np.arange(rules.states), ~self._known[moves.sources]
        self._matrix = _square(
            np.append(np.where(self._known, 1, rules.leak + moves.mean(1)), -moves.chances[free]),
            np.append(states, moves.sources[free]),
            np.append(states, moves.targets[free]),
            rules.states,
        )
        self.iterative = rules.states**3 > MOST_WORK and _work(self._matrix) > MOST_WORK
        if rules.leak.min() < SAFE_LEAK:
            # Play leaves the other states for sure, unless rounding lost the way out.
            leaving = self.total(rules.leak + moves.mean(self._known[moves.targets]))
            if (np.abs(leaving - 1)[~self._known] > 10 * ACCEPTABLE).any():
                raise Endless

    def total(self, rewards: Array) -> Array:
        """The expected sum of `rewards[state]` from each state; NaN where the model's rewards never stop."""
        values, rewards = np.zeros(len(rewards)), np.where(self._known, 0, rewards)
        for solves in range(1, MOST_SOLVES + 1):
            change = self._solve(np.where(self._known, 0, rewards + self._moves.drift(values)))
            values += change
            error, size = np.abs(change).max(), np.abs(values).max() + np.abs(rewards).max()
            if solves > 1 + self.iterative and error <= SETTLED * size:
                break
        if not error <= ACCEPTABLE * size:  # the chance of ending is lost in rounding
            raise Endless
        return np.where(self._endless, np.nan, values)

    def visits(self, start: Array) -> Array:
        """The expected number of steps begun in each state."""
        if self._known.any() and (self._known & _reached(self._graph, start > 0)).any():
            raise Endless
        visits = np.maximum(0, self._solve(start, transposed=True))
        length = start @ np.nan_to_num(self.total(np.ones(len(start))))  # refined, unlike the visits
        return visits * length / visits.sum()

    def _solve(self, known: Array, transposed: bool = False) -> Array:
        if self.iterative:
            matrix = self._matrix.T if transposed else self._matrix.tocsr()
            if (answer := _iterated(matrix, known)) is not None:
                return answer
            self.iterative = False
        return self._factors.solve(known, "T" if transposed else "N")

    @functools.cached_property
    def _factors(self) -> Any:
        try:  # the diagonal dominates, and without pivoting one state's huge value cannot spill into others
            return linalg.splu(self._matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        except RuntimeError:  # the chance of ending is lost in rounding
            raise Endless from None


def totals(rules: Model) -> Array:
    """[state, agent], for a model with one row for each state."""
    chain = Chain(rules)
    return np.transpose([chain.total(rewards) for rewards in rules.rewards.T])


def _iterated(matrix: sparse.csr_array, known: Array) -> Array | None:
    """Jacobi's sweeps if they settle soon, and else GMRES, whose every step costs ten of them."""
    scaling = sparse.diags_array(1 / matrix.diagonal())
    rest, change = sparse.eye_array(len(known)) - scaling @ matrix, scaling @ known
    answer, enough = change.copy(), PRECISION * np.abs(change).max()
    for _ in range(MOST_SWEEPS):
        change = rest @ change
        answer += change
        if np.abs(change).max() <= enough:
            return answer
    answer, unfinished = linalg.lgmres(matrix, known, answer, rtol=PRECISION, maxiter=20, M=scaling)
    return None if unfinished else answer


def _work(matrix: sparse.csc_array) -> float:
    """Of factoring it as a band. A chain that mixes well has a wide one, and is quick to iterate."""
    places, entries = np.argsort(csgraph.reverse_cuthill_mckee(matrix)), matrix.tocoo()
    return len(places) * float(np.abs(places[entries.row] - places[entries.col]).max()) ** 2


def _square(entries: Array, rows: Array, columns: Array, size: int) -> sparse.csc_array:
    return sparse.csc_array((entries, (rows, columns)), shape=(size, size))


def _reached(graph: Any, first: Array) -> Array:
    if not first.any():
        return first
    return np.isfinite(csgraph.dijkstra(graph, indices=np.flatnonzero(first), min_only=True))
