"""Correlated equilibria (Aumann, 1974), chosen by the rules of Greenwald and Hall (2003)."""

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel
from heaters_lib.equilibria.simplex import solve_program
from heaters_lib.equilibria.tables import GAP, normalise, rescaled, summed
from heaters_lib.support.checks import Array

UTILITARIAN, EGALITARIAN, REPUBLICAN, BEST_FOR_ROW, BEST_FOR_COLUMN = range(5)


@kernel
def solve_correlated(row_payoffs: Array, column_payoffs: Array, rule: int) -> Array:
    """The joint distribution [row action, column action] that is best by `rule`."""
    m, n = row_payoffs.shape
    own, other, total = rescaled(row_payoffs), rescaled(column_payoffs), summed(row_payoffs, column_payoffs)
    aims = np.empty((2, m * n))
    for i in range(m):
        for j in range(n):
            row, column = row_payoffs[i, j], column_payoffs[i, j]
            if rule == UTILITARIAN:
                row = column = total[i, j]
            aims[0, i * n + j] = column if rule == BEST_FOR_COLUMN else row
            aims[1, i * n + j] = row if rule == BEST_FOR_ROW else column
    if rule != UTILITARIAN:
        aims = rescaled(aims)
    if rule != REPUBLICAN:
        return _best(own, other, aims[0], aims[1])
    for_row, for_column = _best(own, other, aims[0], aims[0]), _best(own, other, aims[1], aims[1])
    lead = 0.0
    for i in range(m):
        for j in range(n):
            lead += for_column[i, j] * aims[1, i * n + j] - for_row[i, j] * aims[0, i * n + j]
    return for_column if lead > GAP else for_row


@generic
def _best(row_payoffs: Array, column_payoffs: Array, first: Array, second: Array) -> Array:
    """The equilibrium that maximises the lesser of two positive aims.

    It is the x of least sum for which both aims reach 1, and nobody gains by replacing any one
    recommended action with another.
    """
    m, n = row_payoffs.shape
    program = np.zeros((2 + m * (m - 1) + n * (n - 1) + 1, m * n + 1))
    program[0, -1] = program[1, -1] = -1.0
    for cell in range(m * n):
        i, j = cell // n, cell % n
        program[0, cell], program[1, cell], program[-1, cell] = first[cell], second[cell], -1.0
        for k in range(m - 1):
            program[2 + i * (m - 1) + k, cell] = row_payoffs[i, j] - row_payoffs[k + (k >= i), j]
        for k in range(n - 1):
            loss = column_payoffs[i, j] - column_payoffs[i, k + (k >= j)]
            program[2 + m * (m - 1) + j * (n - 1) + k, cell] = loss
    weights, _ = solve_program(program)
    normalise(weights)
    return weights.reshape(m, n)
