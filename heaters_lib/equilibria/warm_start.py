"""Solve a linear program from the basis that solved a similar one.

The basis is only a hint. Its answer is taken if it is clearly the only optimum, so that solvers with
different hints agree on the same program, to within rounding.
"""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place
from heaters_lib.equilibria.simplex import simplex, solve_program
from heaters_lib.equilibria.tableaus import pivot
from heaters_lib.equilibria.tables import CLEAR, TIE, copy_into
from heaters_lib.support.checks import Array

UNIQUE, UNCLEAR, STALE = range(3)  # a basis gives the only optimum, perhaps one of several, or none
SENSITIVE = 1e3  # with larger duals, a rounding error in a constraint can move the optimum far


@generic
def solve_from(program: Array, basis: Array, x: Array, duals: Array, duals_matter: bool) -> None:
    """`solve_program`, starting from `basis` unless that is blank."""
    verdict = _judge(program, basis, x, duals, duals_matter)
    if verdict == STALE:
        simplex(program, TIE, basis, x, duals)
        verdict = _judge(program, basis, x, duals, duals_matter)
    if verdict != UNIQUE:
        solve_program(program, basis, x, duals)
        # That answer is good only to within GAP, and a solver that had this basis would find its very vertex.
        vertex, vertex_duals = np.empty(len(x)), np.empty(len(duals))
        if _judge(program, basis, vertex, vertex_duals, duals_matter) == UNIQUE:
            copy_into(x, vertex)
            copy_into(duals, vertex_duals)


@generic
def _judge(program: Array, basis: Array, x: Array, duals: Array, duals_matter: bool) -> int:
    """Write the x and the duals of a basis, and judge them by the original numbers."""
    size = slacks = 0
    for j in range(len(x)):
        size += basis[j]
    for i in range(len(duals)):
        slacks += basis[len(x) + i]
    if size + slacks != len(duals):
        return UNCLEAR
    labels, table = np.empty((2, size + 1), np.int64), np.empty((size + 1, size + 1))
    if not _solve_square(program, basis, labels, table, x, duals):
        return UNCLEAR
    return _verdict(program, basis, labels, x, duals, duals_matter)


@in_place
def _solve_square(program: Array, basis: Array, labels: Array, table: Array, x: Array, duals: Array) -> bool:
    """Pivot the chosen variables into the tight constraints alone, and list both in `labels`.

    False if they are nearly dependent.
    """
    m, n = len(duals), len(x)
    basic, nonbasic, size, tight = labels[0], labels[1], 0, 0
    for j in range(n):
        x[j], nonbasic[size] = 0.0, j
        size += basis[j]
    for i in range(m):
        duals[i], basic[tight] = 0.0, i
        tight += not basis[n + i]
    basic[size], nonbasic[size] = m, n  # the objective and the limits
    for i in range(size + 1):
        for j in range(size + 1):
            table[i, j] = program[basic[i], nonbasic[j]]
    for k in range(size):
        row, largest = k, 0.0
        for i in range(k, size):
            row, largest = (i, abs(table[i, k])) if abs(table[i, k]) > largest else (row, largest)
        if largest < CLEAR:
            return False
        basic[k], basic[row] = basic[row], basic[k]
        for j in range(size + 1):
            table[k, j], table[row, j] = table[row, j], table[k, j]
        pivot(table, basic, nonbasic, k, k)
    for k in range(size):
        x[basic[k]], duals[nonbasic[k]] = table[k, size], -table[size, k]
    return True


@in_place
def _verdict(program: Array, basis: Array, labels: Array, x: Array, duals: Array, duals_matter: bool) -> int:
    """An optimum is the only one if every variable outside the basis would clearly cost something."""
    m, n = len(duals), len(x)
    chosen, tight, size = labels[0], labels[1], labels.shape[1] - 1
    optimal = clear = True
    for i in range(m):
        slack = program[i, n]
        for k in range(size):
            slack += program[i, chosen[k]] * x[chosen[k]]
        optimal &= (slack >= -TIE) & (duals[i] >= -TIE)
        if basis[n + i]:
            clear &= (slack >= CLEAR) | (not duals_matter)
        else:
            clear &= (slack <= TIE) & (duals[i] >= CLEAR) & (duals[i] <= SENSITIVE)
    for j in range(n):
        reduced_cost = program[m, j]
        for k in range(size):
            reduced_cost += program[tight[k], j] * duals[tight[k]]
        optimal &= (reduced_cost <= TIE) & (x[j] >= -TIE)
        if basis[j]:
            clear &= (reduced_cost >= -TIE) & ((x[j] >= CLEAR) | (not duals_matter))
        else:
            clear &= reduced_cost <= -CLEAR
    return STALE if not optimal else UNIQUE if clear else UNCLEAR
