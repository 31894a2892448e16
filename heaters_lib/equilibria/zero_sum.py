"""The minimax solution of a zero-sum game (von Neumann, 1928)."""

import numpy as np

from heaters_lib.compiler.kernels import helper, in_place, kernel, public_kernel
from heaters_lib.equilibria.pure import saddle_point, write_pure
from heaters_lib.equilibria.tables import CLEAR, Matrix, expected, extent, normalise, require_finite
from heaters_lib.equilibria.two_by_two import indifferent, mixed_equilibrium, write_mixed
from heaters_lib.equilibria.warm_start import solve_from
from heaters_lib.support.checks import Array


@public_kernel
def solve_minimax(payoffs: Matrix) -> tuple[float, Array, Array]:
    """Solve a zero-sum matrix game, in a form that compiled code can call.

    This is `minimax` without its limit on the size of the game.

    Parameters
    ----------
    payoffs : ndarray
        What the column player pays the row player, [row action, column action].

    Returns
    -------
    value : float
        The expected payoff that the row player can guarantee.
    row, column : ndarray
        Each player's optimal strategy: a probability for each of its actions.

    See Also
    --------
    minimax : The same for ordinary Python, which also takes lists.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import equilibria
    >>> value, row, column = equilibria.solve_minimax(np.array([[3.0, 0.0], [1.0, 2.0]]))
    >>> print(value, row, column)
    1.5 [0.25 0.75] [0.5 0.5]
    """
    m, n = payoffs.shape
    row, column = np.empty(m), np.empty(n)
    return minimax_into(payoffs, np.zeros(m + n, np.bool_), row, column), row, column


@helper
def minimax_into(payoffs: Array, basis: Array, row: Array, column: Array) -> float:
    """`solve_minimax` into given arrays. `basis`, a flag for each action of either, speeds the next call."""
    require_finite(payoffs)
    i, j = saddle_point(payoffs)
    if j >= 0:
        write_pure(row, i)
        write_pure(column, j)
        return payoffs[i, j]
    if payoffs.shape == (2, 2):
        first_row, first_column = mixed_equilibrium(payoffs, payoffs)
        write_mixed(row, column, first_row, first_column)
    else:
        value = _on_two_actions(payoffs, basis, row, column)
        if not np.isnan(value):
            return value
        _by_program(payoffs, basis, row, column)
    return expected(payoffs, row, column)


@in_place
def _on_two_actions(payoffs: Array, basis: Array, row: Array, column: Array) -> float:
    """The value, if the basis has two actions of each player and is clearly the only solution; else NaN.

    While a learner's Q-values drift, this is by far the most common case after a saddle point.
    """
    m, n = payoffs.shape
    top = bottom = left = right = count = 0
    for i in range(m):
        top, bottom, count = bottom if basis[i] else top, i if basis[i] else bottom, count + basis[i]
    for j in range(n):
        left, right = left if basis[m + j] else right, right if basis[m + j] else j
    a, b, c, d = payoffs[top, left], payoffs[top, right], payoffs[bottom, left], payoffs[bottom, right]
    margin = CLEAR * extent(payoffs)[1]
    if count != 2 or abs((a - b) - (c - d)) <= margin:
        return np.nan
    upper, first = indifferent(c - d, a - b), indifferent(b - d, a - c)
    value, is_clear = c + upper * (a - c), (min(upper, first) > CLEAR) & (max(upper, first) < 1 - CLEAR)
    for i in range(m):
        row[i] = upper * (i == top) + (1 - upper) * (i == bottom)
        earned = payoffs[i, right] + first * (payoffs[i, left] - payoffs[i, right])
        is_clear &= (row[i] > 0) | (earned < value - margin)
    for j in range(n):
        column[j] = first * (j == left) + (1 - first) * (j == right)
        paid = payoffs[bottom, j] + upper * (payoffs[top, j] - payoffs[bottom, j])
        is_clear &= (column[j] > 0) | (paid > value + margin)
    return value if is_clear else np.nan


@kernel
def _by_program(payoffs: Array, basis: Array, row: Array, column: Array) -> None:
    """With positive payoffs, minimise the sum of x subject to x @ payoffs >= 1. `column` is the dual."""
    low, spread = extent(payoffs)
    m, n = payoffs.shape
    program = np.empty((n + 1, m + 1))
    for j in range(n):
        program[j, m] = -1.0
        for i in range(m):
            program[j, i] = 1 + (payoffs[i, j] - low) / spread
    for i in range(m + 1):
        program[n, i] = -1.0 if i < m else 0.0
    solve_from(program, basis, row, column, True)
    normalise(row)
    normalise(column)


@in_place
def is_zero_sum(row_payoffs: Array, column_payoffs: Array) -> bool:
    """If so, the minimax strategies are an equilibrium of every kind, and all others pay the same."""
    opposed = True
    for i in range(row_payoffs.shape[0]):
        for j in range(row_payoffs.shape[1]):
            opposed &= row_payoffs[i, j] == -column_payoffs[i, j]
    return opposed
