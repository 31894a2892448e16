"""One Nash equilibrium by each selection rule: shortcuts first, then vertex enumeration or Lemke-Howson."""

import numpy as np

from heaters_lib.compiler.kernels import helper, public_kernel
from heaters_lib.equilibria.complementary_pivoting import follow_paths
from heaters_lib.equilibria.pure import best_cell, is_pure_equilibrium, welfare, write_pure
from heaters_lib.equilibria.tables import GAP, TIE, Matrix, extents
from heaters_lib.equilibria.two_by_two import ONE, THREE, TIED, best_of_three, classify, write_mixed
from heaters_lib.equilibria.vertex_enumeration import search_for_best
from heaters_lib.equilibria.zero_sum import is_zero_sum, minimax_into
from heaters_lib.support.checks import Array


@public_kernel
def best_nash(row_payoffs: Matrix, column_payoffs: Matrix, player: int) -> tuple[Array, Array]:
    """Find the Nash equilibrium that pays most, in a form that compiled code can call.

    This is `nash` with the rule "highest-sum" or "selfish", without its limit on the size of the game.
    Beyond about 10 x 10 actions, its time and memory grow very fast.

    Parameters
    ----------
    row_payoffs, column_payoffs : ndarray
        Each player's payoffs, both indexed [row action, column action].
    player : int
        Whose payoff to maximise: 0 for the row player, 1 for the column player, or -1 for the sum.

    Returns
    -------
    row, column : ndarray
        Each player's mixed strategy: a probability for each of its actions.

    See Also
    --------
    nash : The same for ordinary Python, which also takes lists.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import equilibria
    >>> equilibria.best_nash(np.diag([3.0, 1.0]), np.diag([1.0, 2.0]), 1)
    (array([0., 1.]), array([0., 1.]))
    """
    if not -1 <= player <= 1:
        raise ValueError("best_nash: player should be 0, 1, or -1 for the sum")
    m, n = row_payoffs.shape
    row, column = np.empty(m), np.empty(n)
    best_nash_into(row_payoffs, column_payoffs, player, np.zeros(m + n, np.bool_), row, column)
    return row, column


@public_kernel
def lemke_howson(row_payoffs: Matrix, column_payoffs: Matrix, second: bool) -> tuple[Array, Array]:
    """Find a Nash equilibrium by the Lemke-Howson method, in a form that compiled code can call.

    This is `nash` with the rule "first" or "second", without its limit on the size of the game. The method
    (Lemke and Howson, 1964) drops a label, which is an action of either player, and pivots along a path
    that ends at an equilibrium.

    Parameters
    ----------
    row_payoffs, column_payoffs : ndarray
        Each player's payoffs, both indexed [row action, column action].
    second : bool
        False drops the row player's first action. True drops each later action in turn, until a path ends
        at a different equilibrium. If none does, the answer is the first equilibrium.

    Returns
    -------
    row, column : ndarray
        Each player's mixed strategy: a probability for each of its actions.

    See Also
    --------
    nash : The same for ordinary Python, which also takes lists.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import equilibria
    >>> equilibria.lemke_howson(np.eye(2), -np.eye(2), False)  # matching pennies
    (array([0.5, 0.5]), array([0.5, 0.5]))
    """
    row, column = np.empty(row_payoffs.shape[0]), np.empty(row_payoffs.shape[1])
    lemke_howson_into(row_payoffs, column_payoffs, second, None, row, column)
    return row, column


@helper
def best_nash_into(
    row_payoffs: Array, column_payoffs: Array, player: int, basis: Array, row: Array, column: Array
) -> None:
    """`best_nash` into given arrays; `basis` is as in `minimax_into`."""
    if row_payoffs.shape == column_payoffs.shape and is_zero_sum(row_payoffs, column_payoffs):
        minimax_into(row_payoffs, basis, row, column)
        return
    lows, spreads = extents(row_payoffs, column_payoffs)
    kind, first_row, first_column = classify(row_payoffs, column_payoffs, spreads)
    if kind == ONE:
        write_mixed(row, column, first_row, first_column)
        return
    tie = GAP * welfare(spreads[0], spreads[1], player)
    i, j = best_cell(row_payoffs, column_payoffs, lows, player, tie)
    if is_pure_equilibrium(row_payoffs, column_payoffs, i, j, (TIE * spreads[0], TIE * spreads[1])):
        write_pure(row, i)
        write_pure(column, j)
    elif kind == THREE:
        write_mixed(row, column, *best_of_three(row_payoffs, column_payoffs, lows, player, tie, first_column))
    else:
        search_for_best(row_payoffs, column_payoffs, player, row, column)


@helper
def lemke_howson_into(
    row_payoffs: Array, column_payoffs: Array, second: int, _: Array | None, row: Array, column: Array
) -> None:
    """`lemke_howson` into given arrays. Only the path shows where it ends, so a basis is of no use."""
    spreads = extents(row_payoffs, column_payoffs)[1]
    kind, first_row, first_column = classify(row_payoffs, column_payoffs, spreads)
    if kind == TIED:
        follow_paths(row_payoffs, column_payoffs, bool(second), row, column)
    elif kind == THREE and second:  # a row's path ends at the pure equilibrium in that row
        write_mixed(row, column, 0.0, 1 - first_column)
    else:
        write_mixed(row, column, first_row, first_column)
