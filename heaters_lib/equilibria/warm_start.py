"""Solve a linear program from the basis that solved a similar one.

The basis is only a hint. Its answer is taken if it is clearly the only optimum, so that solvers with
different hints agree on the same program, to within rounding.
"""

import numpy as np

from heaters_lib.compiler.kernels import generic
from heaters_lib.equilibria.simplex import simplex, solve_program
from heaters_lib.equilibria.tables import CLEAR, TIE, pivot
from heaters_lib.support.checks import Array

SOLE, UNCLEAR, STALE = range(3)
SENSITIVE = 1e3  # with larger duals, a rounding error in a constraint can move the optimum far


@generic
def solve_from(program: Array, basis: Array, x: Array, duals: Array, duals_matter: bool) -> None:
    """`solve_program`, starting from `basis` unless that is blank."""
    verdict = _judge(program, basis, x, duals, duals_matter)
    if verdict == STALE:
        simplex(program, TIE, basis, x, duals)
        verdict = _judge(program, basis, x, duals, duals_matter)
    if verdict != SOLE:
        solve_program(program, basis, x, duals)


@generic
def _judge(program: Array, basis: Array, x: Array, duals: Array, duals_matter: bool) -> int:
    """Write the x and the duals of a basis, and judge them by the original numbers."""
    m, n = len(duals), len(x)
    # The chosen variables and the tight constraints; then the same again, for pivoting to reorder.
    labels, size, tight = np.empty((4, max(m, n)), np.int64), 0, 0
    for j in range(n):
        x[j], labels[0, size], labels[2, size] = 0.0, j, j
        size += basis[j]
    for i in range(m):
        duals[i], labels[1, tight], labels[3, tight] = 0.0, i, i
        tight += not basis[n + i]
    if size != tight or not _solve_square(program, labels, size, x, duals):
        return UNCLEAR
    optimal = clear = True
    for i in range(m):
        slack = program[i, n]
        for k in range(size):
            slack += program[i, labels[0, k]] * x[labels[0, k]]
        optimal &= (slack >= -TIE) & (duals[i] >= -TIE)
        if basis[n + i]:
            clear &= (slack >= CLEAR) | (not duals_matter)
        else:
            clear &= (slack <= TIE) & (duals[i] >= CLEAR) & (duals[i] <= SENSITIVE)
    for j in range(n):
        profit = program[m, j]
        for k in range(size):
            profit += program[labels[1, k], j] * duals[labels[1, k]]
        optimal &= (profit <= TIE) & (x[j] >= -TIE)
        if basis[j]:
            clear &= (profit >= -TIE) & ((x[j] >= CLEAR) | (not duals_matter))
        else:
            clear &= profit <= -CLEAR
    return STALE if not optimal else SOLE if clear else UNCLEAR


@generic
def _solve_square(program: Array, labels: Array, size: int, x: Array, duals: Array) -> bool:
    """Pivot the chosen variables into the tight constraints alone. False if they are nearly dependent."""
    m, n = len(duals), len(x)
    table, free, basic = np.empty((size + 1, size + 1)), labels[2], labels[3]
    for i in range(size + 1):
        source = basic[i] if i < size else m
        for j in range(size):
            table[i, j] = program[source, free[j]]
        table[i, size] = program[source, n]
    for k in range(size):
        row, largest = k, 0.0
        for i in range(k, size):
            row, largest = (i, abs(table[i, k])) if abs(table[i, k]) > largest else (row, largest)
        if largest < CLEAR:
            return False
        basic[k], basic[row] = basic[row], basic[k]
        for j in range(size + 1):
            table[k, j], table[row, j] = table[row, j], table[k, j]
        pivot(table, basic, free, k, k)
    for k in range(size):
        x[basic[k]], duals[free[k]] = table[k, size], -table[size, k]
    return True
