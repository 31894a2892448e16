"""All extreme Nash equilibria, by vertex enumeration (Mangasarian, 1964), and the best of them."""

import math
from typing import Any

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place, kernel, objmode
from heaters_lib.equilibria.dominance import restricted, undominated
from heaters_lib.equilibria.polytope import is_nash, polytope, return_to_origin, write_strategies
from heaters_lib.equilibria.pure import is_pure_equilibrium, write_pure
from heaters_lib.equilibria.tableaus import change_basis, fractions
from heaters_lib.equilibria.tables import GAP, TIE, copy_into, expected, rescaled, stacked, summed
from heaters_lib.support.checks import Array

MAX_WORK = 20_000_000  # bases times cells; a 10 x 10 game just fits


def can_enumerate(rows: int, columns: int) -> bool:
    """Whether a game of this size is quick even if every basis is feasible."""
    return math.comb(rows + columns, rows) * rows * columns <= MAX_WORK


@kernel
def search_for_best(
    row_payoffs: Array, column_payoffs: Array, player: int, row: Array, column: Array
) -> None:
    """Write the equilibrium with the highest payoff to `player`, or with the highest sum if that is -1."""
    own, other = rescaled(row_payoffs), rescaled(column_payoffs)
    objective: Any = other if player else own
    if player < 0:
        objective = summed(stacked(row_payoffs, column_payoffs)).reshape(own.shape)
    transposed = other.T.copy()
    rows, columns = undominated(own, transposed)
    best, highest = -np.inf, 1.0
    for i in rows:
        for j in columns:
            highest = max(highest, objective[i, j])
            if objective[i, j] > best + GAP and is_pure_equilibrium(own, other, i, j, (TIE, TIE)):
                best = objective[i, j]
                write_pure(row, i)
                write_pure(column, j)
    if best + GAP < highest:
        objective = restricted(objective, rows, columns)
        for found in extreme_equilibria(
            restricted(own, rows, columns), restricted(transposed, columns, rows)
        ):
            if expected(objective, *found) > best + GAP:
                best = expected(objective, *found)
                _embed(found[0], rows, row)
                _embed(found[1], columns, column)


@in_place
def _embed(probabilities: Array, actions: Array, strategy: Array) -> None:
    """Write the strategy that gives these probabilities to these actions, and none to the others."""
    strategy.fill(0.0)
    for k in range(len(actions)):
        strategy[actions[k]] = probabilities[k]


@kernel
def extreme_equilibria(own: Array, other: Array) -> list[tuple[Array, Array]]:
    """Every extreme equilibrium; each table is rescaled, and has its player's actions as rows."""
    m = len(own)
    found = _completely_labelled(own, other, _vertices(other, 0, TIE), _vertices(own, m, TIE))
    if len(found) == 0:  # every game has an equilibrium, so rounding has hidden it
        found = _completely_labelled(own, other, _exact_vertices(other, 0), _exact_vertices(own, m))
    return found


@generic
def _completely_labelled(
    own: Array, other: Array, firsts: Array, seconds: Array
) -> list[tuple[Array, Array]]:
    found = []
    first_bits, second_bits = _support_bits(firsts), _support_bits(seconds)
    for a in range(len(firsts)):
        for b in range(len(seconds)):
            if first_bits[a] & second_bits[b] == 0 and _complementary(firsts[a], seconds[b]):
                row, column = np.empty(len(own)), np.empty(len(other))
                write_strategies(firsts[a], seconds[b], row, column)
                if is_nash(own, other, row, column):
                    found.append((row, column))
    return found


@generic
def _support_bits(vertices: Array) -> Array:
    """A bit for each positive label of a vertex, as far as they fit. That rules out most pairs at once."""
    bits = np.zeros(len(vertices), np.int64)
    for vertex in range(len(vertices)):
        for label in range(min(vertices.shape[1], 63)):
            bits[vertex] |= int(vertices[vertex, label] > 0) << label
    return bits


@in_place
def _complementary(first: Array, second: Array) -> bool:
    shared = False
    for label in range(len(first)):
        shared |= (first[label] > 0) & (second[label] > 0)
    return not shared


@generic
def _exact_vertices(payoffs: Array, first_label: int) -> Array:
    with objmode(vertices="float64[:, ::1]"):
        vertices = _vertices(fractions(payoffs), first_label, 0)
    return vertices


@generic
def _vertices(payoffs: Array, first_label: int, tolerance: float) -> Array:
    """The vertices [vertex, label] of one polytope, by a breadth-first walk over its feasible bases."""
    others, own = payoffs.shape
    choose = _pascal(others + own, others)
    bases = int(choose[-1, -1])
    queue = np.empty((bases + 1, others + own), np.bool_)  # a basis has a flag for each basic label
    vertices, seen = np.empty(queue.shape), np.zeros(bases, np.bool_)
    table, basic, nonbasic = polytope(payoffs, first_label)
    for j in range(own):
        queue[0, nonbasic[j]] = False
    for i in range(others):
        queue[0, basic[i]] = True
    seen[_rank(queue[0], choose)] = True
    visited, queued, count = 0, 1, 0
    while visited < queued:
        basis, degenerate = queue[visited], False
        visited += 1
        return_to_origin(payoffs, first_label, table, basic, nonbasic)
        change_basis(table, basic, nonbasic, basis)  # afresh, so that rounding errors do not pile up
        for j in range(own):
            vertices[count, nonbasic[j]], basis[nonbasic[j]] = 0, False
        for i in range(others):
            vertices[count, basic[i]] = table[i, own] if table[i, own] > tolerance else 0
            basis[basic[i]] = True
            degenerate |= table[i, own] <= tolerance
        count += not degenerate or _is_new(vertices, count)
        for j in range(own):
            min_ratio = np.inf
            for i in range(others):
                if table[i, j] < -tolerance:
                    min_ratio = min(min_ratio, (table[i, own] + tolerance) / -table[i, j])
            for i in range(others):
                if table[i, j] < -tolerance and table[i, own] / -table[i, j] <= min_ratio:
                    basis[basic[i]], basis[nonbasic[j]] = False, True
                    rank = _rank(basis, choose)
                    if not seen[rank]:
                        copy_into(queue[queued], basis)
                        queued, seen[rank] = queued + 1, True
                    basis[basic[i]], basis[nonbasic[j]] = True, False
    return vertices[:count]


@generic
def _pascal(size: int, most: int) -> Array:
    """The binomial coefficients [n, k]."""
    choose = np.zeros((size + 1, most + 1))
    for n in range(size + 1):
        choose[n, 0] = 1
        for k in range(1, min(n, most) + 1):
            choose[n, k] = choose[n - 1, k - 1] + choose[n - 1, k]
    return choose


@in_place
def _rank(subset: Array, choose: Array) -> int:
    """The place of one subset among all those of its size."""
    rank, members = 0.0, 0
    for label in range(len(subset)):
        members += int(subset[label])
        rank += choose[label, members] * subset[label]
    return int(rank)


@in_place
def _is_new(vertices: Array, last: int) -> bool:
    """Whether no earlier vertex has the same zeros. In a degenerate game many bases share a vertex."""
    for earlier in range(last):
        for label in range(vertices.shape[1]):
            if (vertices[earlier, label] > 0) != (vertices[last, label] > 0):
                break
        else:
            return False
    return True
