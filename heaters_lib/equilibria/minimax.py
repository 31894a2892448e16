"""The minimax solution of a zero-sum game (von Neumann, 1928)."""

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel
from heaters_lib.equilibria.simplex import solve_program
from heaters_lib.equilibria.tables import expected, extent, normalise
from heaters_lib.support.checks import Array


@kernel
def solve_minimax(payoffs: Array) -> tuple[float, Array, Array]:
    """The value, and both strategies. The first pure saddle point is chosen if there is one."""
    low, spread = extent(payoffs)
    m, n = payoffs.shape
    i, j = _saddle_point(payoffs)
    if i >= 0:
        row, column = np.zeros(m), np.zeros(n)
        row[i] = column[j] = 1.0
        return payoffs[i, j], row, column
    # With positive payoffs, minimise the sum of x subject to x @ payoffs >= 1. The column player is the dual.
    program = np.zeros((n + 1, m + 1))
    for i in range(m):
        program[n, i] = -1.0
        for j in range(n):
            program[j, i] = 1 + (payoffs[i, j] - low) / spread
            program[j, m] = -1.0
    row, column = solve_program(program)
    normalise(row)
    normalise(column)
    return expected(payoffs, row, column), row, column


@generic
def _saddle_point(payoffs: Array) -> tuple[int, int]:
    """The first cell that is the least of its row and the greatest of its column, or (-1, -1)."""
    row, floor = -1, -np.inf
    for i in range(payoffs.shape[0]):
        worst = np.inf
        for j in range(payoffs.shape[1]):
            worst = min(worst, payoffs[i, j])
        if worst > floor:
            row, floor = i, worst
    for j in range(payoffs.shape[1]):
        best = -np.inf
        for i in range(payoffs.shape[0]):
            best = max(best, payoffs[i, j])
        if best == floor:
            return row, j
    return -1, -1
