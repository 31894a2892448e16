"""Correlated equilibria, plain or coarse: by a shortcut if two players have one, and else by the program."""

import numpy as np

from heaters_lib.compiler.kernels import helper, in_place, kernel, public_kernel
from heaters_lib.equilibria.incentives import EGALITARIAN, LIBERTARIAN, REPUBLICAN, bases_shape, select_into
from heaters_lib.equilibria.pure import best_cell, is_pure_equilibrium, write_pure
from heaters_lib.equilibria.tables import GAP, Matrix, Pair, extents, stacked
from heaters_lib.equilibria.two_by_two import ONE, classify
from heaters_lib.equilibria.zero_sum import is_zero_sum, minimax_into
from heaters_lib.support.checks import Array


@public_kernel
def solve_correlated(row_payoffs: Matrix, column_payoffs: Matrix, rule: int) -> Array:
    """Find a correlated equilibrium of two players, in a form that compiled code can call.

    This is `correlated` without its limit on the size of the game.

    Parameters
    ----------
    row_payoffs, column_payoffs : ndarray
        Each player's payoffs, both indexed [row action, column action].
    rule : int
        What to maximise: 0 the sum of the payoffs (utilitarian), 1 the lower one (egalitarian), 2 the
        higher one (republican), 3 the row player's, or 4 the column player's.

    Returns
    -------
    ndarray
        The probability of each joint action, [row action, column action].

    See Also
    --------
    correlated : The same for ordinary Python, which also takes lists and more players.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import equilibria
    >>> chicken = np.array([[6.0, 2.0], [7.0, 0.0]])
    >>> equilibria.solve_correlated(chicken, chicken.T.copy(), 0).round(2)
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """
    if not 0 <= rule <= LIBERTARIAN + 1:
        raise ValueError("solve_correlated: rule should be from 0 to 4")
    m, n = row_payoffs.shape
    payoffs = stacked(row_payoffs, column_payoffs).reshape(2, m, n)
    return solve_two(payoffs, rule, False).reshape(m, n)


@helper
def solve_any(payoffs: Array, rule: int, coarse: bool) -> Array:
    """The probability of each numbered joint action, from `payoffs[player, a1, ..., an]`."""
    joint = np.empty(payoffs[0].size)
    correlated_into(payoffs, rule, coarse, np.zeros(bases_shape(payoffs.shape[1:], coarse), np.bool_), joint)
    return joint


solve_two = kernel(solve_any)  # more players go straight to the program, so need no compilation each


@helper
def correlated_into(payoffs: Array, rule: int, coarse: bool, bases: Array, joint: Array) -> None:
    """`solve_any` into a given array. `bases` speeds the next call."""
    if payoffs.ndim == 3:  # noqa: SIM102 (Numba drops this branch for more players only if it stands alone)
        if _by_shortcut(payoffs[0], payoffs[1], rule, bases, joint):
            return
    by_cell = payoffs.reshape(len(payoffs), len(joint))
    select_into(by_cell, np.array(payoffs.shape[1:]), rule, coarse, bases, joint)


@helper
def _by_shortcut(row_payoffs: Array, column_payoffs: Array, rule: int, bases: Array, joint: Array) -> bool:
    """Write the answer, if one of these cases proves it. Each holds for the coarse equilibria too."""
    lows, spreads = extents(row_payoffs, column_payoffs)
    kind, row, column = classify(row_payoffs, column_payoffs, spreads)
    if kind == ONE:
        for cell in range(len(joint)):
            joint[cell] = (1 - row if cell // 2 else row) * (1 - column if cell % 2 else column)
        return True
    cell = _unbeatable_cell(row_payoffs, column_payoffs, rule, lows, spreads)
    if cell >= 0:
        write_pure(joint, cell)
        return True
    if is_zero_sum(row_payoffs, column_payoffs):
        _by_minimax(row_payoffs, bases[0], joint)
        return True
    return False


@in_place
def _unbeatable_cell(row_payoffs: Array, column_payoffs: Array, rule: int, lows: Pair, spreads: Pair) -> int:
    """The first cell that no distribution at all can beat, if it is an equilibrium; or else -1."""
    lead = (lows[1] + spreads[1]) - (lows[0] + spreads[0])  # of the column player's highest payoff
    player = rule - LIBERTARIAN if rule >= LIBERTARIAN else -1  # whose payoff decides; -1 is the sum
    if rule == EGALITARIAN:
        player = int(lead < 0)
    elif rule == REPUBLICAN:
        player = int(lead > GAP * (spreads[0] + spreads[1]) / 2)
    i, j = best_cell(row_payoffs, column_payoffs, lows, player, 0.0)
    surplus = (row_payoffs[i, j] - column_payoffs[i, j]) * (1 if player else -1)
    if rule == EGALITARIAN and surplus < 0:  # then the other gets less there
        return -1
    holds = is_pure_equilibrium(row_payoffs, column_payoffs, i, j, (0.0, 0.0))
    return i * row_payoffs.shape[1] + j if holds else -1


@kernel
def _by_minimax(row_payoffs: Array, basis: Array, joint: Array) -> None:
    m, n = row_payoffs.shape
    rows, columns = np.empty(m), np.empty(n)
    minimax_into(row_payoffs, basis, rows, columns)
    for i in range(m):
        for j in range(n):
            joint[i * n + j] = rows[i] * columns[j]
