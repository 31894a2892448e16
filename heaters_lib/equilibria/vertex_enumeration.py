"""All extreme Nash equilibria, by vertex enumeration (Mangasarian, 1964), and the best of them."""

import math

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel, objmode, register_jitable
from heaters_lib.equilibria.polytope import is_nash, polytope, strategies
from heaters_lib.equilibria.pure import is_pure_equilibrium, write_pure
from heaters_lib.equilibria.tables import (
    GAP,
    TIE,
    change_basis,
    copy_into,
    expected,
    fractions,
    rescaled,
    summed,
    transposed,
)
from heaters_lib.support.checks import Array

MAX_WORK = 20_000_000  # bases times cells; a 10 x 10 game just fits


def can_enumerate(rows: int, columns: int) -> bool:
    """Whether a game of this size is quick even if every basis is feasible."""
    return math.comb(rows + columns, rows) * rows * columns <= MAX_WORK


@generic
def search_for_best(
    row_payoffs: Array, column_payoffs: Array, player: int, row: Array, column: Array
) -> None:
    """Write the equilibrium with the highest payoff to `player`, or with the highest sum if that is -1."""
    m, n = row_payoffs.shape
    own, other = rescaled(row_payoffs), rescaled(column_payoffs)
    aim = summed(row_payoffs, column_payoffs) if player < 0 else other if player else own
    best, highest = -np.inf, 1.0
    for i in range(m):
        for j in range(n):
            highest = max(highest, aim[i, j])
            if aim[i, j] > best + GAP and is_pure_equilibrium(own, other, i, j, (TIE, TIE)):
                best = aim[i, j]
                write_pure(row, i)
                write_pure(column, j)
    if best + GAP < highest:
        for rows, columns in extreme_equilibria(own, transposed(other)):
            if expected(aim, rows, columns) > best + GAP:
                best = expected(aim, rows, columns)
                copy_into(row, rows)
                copy_into(column, columns)


@kernel
def extreme_equilibria(own: Array, other: Array) -> list[tuple[Array, Array]]:
    """Every extreme equilibrium; each table is rescaled, and has its player's actions as rows."""
    m = len(own)
    found = _matches(own, other, _vertices(other, 0, TIE), _vertices(own, m, TIE))
    if len(found) == 0:  # every game has an equilibrium, so rounding has hidden it
        found = _matches(own, other, _exact_vertices(other, 0), _exact_vertices(own, m))
    return found


@generic
def _matches(own: Array, other: Array, firsts: Array, seconds: Array) -> list[tuple[Array, Array]]:
    found = []
    for a in range(len(firsts)):
        for b in range(len(seconds)):
            for label in range(firsts.shape[1]):
                if firsts[a, label] > 0 and seconds[b, label] > 0:
                    break
            else:
                row, column = strategies(firsts[a], seconds[b], len(own))
                if is_nash(own, other, row, column):
                    found.append((row, column))
    return found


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
    queue = np.empty((bases + 2, others + own))  # a basis has a 1 for each basic label
    vertices, seen = np.empty(queue.shape), np.zeros(bases)
    queue[0].fill(0)
    visited, queued, count = 0, 1, 0  # the first row asks for no change of basis, and so is the origin
    while visited < queued:
        table, basic, free = polytope(payoffs, first_label)
        change_basis(table, basic, free, queue[visited])  # afresh, so that rounding errors do not pile up
        visited += 1
        for j in range(own):
            vertices[count, free[j]] = 0
        for i in range(others):
            vertices[count, basic[i]] = table[i, own] if table[i, own] > tolerance else 0
        count += _is_new(vertices, count)
        for j in range(own):
            reach = np.inf
            for i in range(others):
                if table[i, j] < -tolerance:
                    reach = min(reach, (table[i, own] + tolerance) / -table[i, j])
            for i in range(others):
                if table[i, j] < -tolerance and table[i, own] / -table[i, j] <= reach:
                    for k in range(others):
                        queue[queued, basic[k]] = k != i
                    for k in range(own):
                        queue[queued, free[k]] = k == j
                    rank = _rank(queue, queued, choose)
                    queued, seen[rank] = queued + (seen[rank] == 0), 1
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


@register_jitable
def _rank(subsets: Array, row: int, choose: Array) -> int:
    """The place of one subset among all those of its size."""
    rank, members = 0.0, 0
    for label in range(subsets.shape[1]):
        if subsets[row, label]:
            members += 1
            rank += choose[label, members]
    return int(rank)


@generic
def _is_new(vertices: Array, last: int) -> bool:
    """Whether no earlier vertex has the same zeros. In a degenerate game many bases share a vertex."""
    for earlier in range(last):
        for label in range(vertices.shape[1]):
            if (vertices[earlier, label] > 0) != (vertices[last, label] > 0):
                break
        else:
            return False
    return True
