"""One Nash equilibrium by each rule: the cheap answers first, and then a search or a path."""

import numpy as np

from heaters_lib.compiler.kernels import kernel, public_kernel, register_jitable
from heaters_lib.equilibria.complementary_pivoting import follow_paths
from heaters_lib.equilibria.pure import height, is_pure_equilibrium, summit, write_pure
from heaters_lib.equilibria.tables import GAP, TIE, extents
from heaters_lib.equilibria.two_by_two import (
    ONE,
    THREE,
    TIED,
    classify,
    mean,
    mixed_equilibrium,
    write_chances,
)
from heaters_lib.equilibria.vertex_enumeration import search_for_best
from heaters_lib.equilibria.zero_sum import is_zero_sum, minimax_into
from heaters_lib.support.checks import Array


@public_kernel
def best_nash(row_payoffs: Array, column_payoffs: Array, player: int) -> tuple[Array, Array]:
    """The equilibrium with the highest payoff to `player`, or with the highest sum if that is -1."""
    m, n = row_payoffs.shape
    row, column = np.empty(m), np.empty(n)
    best_nash_into(row_payoffs, column_payoffs, player, np.zeros(m + n, np.bool_), row, column)
    return row, column


@public_kernel
def lemke_howson(row_payoffs: Array, column_payoffs: Array, second: bool) -> tuple[Array, Array]:
    """The equilibrium that dropping label 0 leads to; or the next other one that a label leads to, if any."""
    row, column = np.empty(row_payoffs.shape[0]), np.empty(row_payoffs.shape[1])
    lemke_howson_into(row_payoffs, column_payoffs, second, None, row, column)
    return row, column


@register_jitable
def best_nash_into(
    row_payoffs: Array, column_payoffs: Array, player: int, basis: Array, row: Array, column: Array
) -> None:
    """`best_nash` into given arrays; `basis` is as in `minimax_into`."""
    lows, spreads = extents(row_payoffs, column_payoffs)
    kind, first_row, first_column = classify(row_payoffs, column_payoffs, spreads)
    if kind == ONE:
        write_chances(row, column, first_row, first_column)
        return
    tie = GAP * height(spreads[0], spreads[1], player)
    i, j = summit(row_payoffs, column_payoffs, lows, player, tie)
    if is_pure_equilibrium(row_payoffs, column_payoffs, i, j, (TIE * spreads[0], TIE * spreads[1])):
        write_pure(row, i)
        write_pure(column, j)
    elif kind == THREE:
        mixed, best = mixed_equilibrium(row_payoffs, column_payoffs), -np.inf
        for chances in ((1.0, first_column), (0.0, 1 - first_column), mixed):
            paid = height(mean(row_payoffs, chances, lows[0]), mean(column_payoffs, chances, lows[1]), player)
            if paid > best + tie:
                best, (first_row, first_column) = paid, chances
        write_chances(row, column, first_row, first_column)
    else:
        _search(row_payoffs, column_payoffs, player, basis, row, column)


@kernel
def _search(
    row_payoffs: Array, column_payoffs: Array, player: int, basis: Array, row: Array, column: Array
) -> None:
    if is_zero_sum(row_payoffs, column_payoffs):
        minimax_into(row_payoffs, basis, row, column)
    else:
        search_for_best(row_payoffs, column_payoffs, player, row, column)


@register_jitable
def lemke_howson_into(
    row_payoffs: Array, column_payoffs: Array, second: int, _: Array | None, row: Array, column: Array
) -> None:
    """`lemke_howson` into given arrays. Only the path shows where it ends, so a basis is of no use."""
    spreads = extents(row_payoffs, column_payoffs)[1]
    kind, first_row, first_column = classify(row_payoffs, column_payoffs, spreads)
    if kind == TIED:
        follow_paths(row_payoffs, column_payoffs, bool(second), row, column)
    elif kind == THREE and second:  # a row's path ends at the pure equilibrium in that row
        write_chances(row, column, 0.0, 1 - first_column)
    else:
        write_chances(row, column, first_row, first_column)
