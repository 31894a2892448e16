"""One Nash equilibrium by complementary pivoting (Lemke and Howson, 1964)."""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place, kernel, objmode
from heaters_lib.equilibria.polytope import is_nash, polytope, return_to_origin, write_strategies
from heaters_lib.equilibria.tableaus import Tableau, fractions, pivot
from heaters_lib.equilibria.tables import TIE, copy_into, rescaled
from heaters_lib.support.checks import Array

DISTINCT = 1e-7  # strategies that are closer than this are the same equilibrium


@kernel
def follow_paths(row_payoffs: Array, column_payoffs: Array, second: bool, row: Array, column: Array) -> None:
    """Write the end of label 0's path; or, if `second`, the next other end, if there is one."""
    own, other = rescaled(row_payoffs), rescaled(column_payoffs).T.copy()
    m, n = own.shape
    tableaus, ends = (polytope(other, 0), polytope(own, m)), np.zeros((2, m + n))
    rows, columns = np.empty(m), np.empty(n)
    for label in range(m + n if second else 1):
        _follow(own, other, tableaus, label, TIE, ends)
        write_strategies(ends[0], ends[1], rows, columns)
        if not is_nash(own, other, rows, columns):
            _follow_exactly(own, other, label, ends)
            write_strategies(ends[0], ends[1], rows, columns)
        if label == 0 or _differ(row, rows) or _differ(column, columns):
            copy_into(row, rows)
            copy_into(column, columns)
            if label > 0:
                return


@in_place
def _follow(
    own: Array, other: Array, tableaus: tuple[Tableau, Tableau], dropped: int, tolerance: float, ends: Array
) -> None:
    """Pivot in each polytope in turn until the dropped label is back; write both vertices to `ends`."""
    m, n = own.shape
    return_to_origin(other, 0, *tableaus[0])
    return_to_origin(own, m, *tableaus[1])
    player, entering = int(dropped >= m), dropped
    pivots_left = 10 * (m + n) ** 2  # rounding can make the path loop; in exact arithmetic it always ends
    while pivots_left > 0 or tolerance == 0:
        pivots_left -= 1
        table, basic, nonbasic = tableaus[player]
        column = _position(nonbasic, entering)
        row = _leaving_row(table, basic, nonbasic, column, (1 - player) * m, tolerance)
        if row < 0:
            break
        pivot(table, basic, nonbasic, row, column)
        player, entering = 1 - player, nonbasic[column]
        if entering == dropped:
            break
    for player in range(2):
        table, basic, nonbasic = tableaus[player]
        for j in range(len(nonbasic)):
            ends[player, nonbasic[j]] = 0
        for i in range(len(basic)):
            ends[player, basic[i]] = table[i, -1] if table[i, -1] > tolerance else 0


@in_place
def _leaving_row(
    table: Array, basic: Array, nonbasic: Array, column: int, slacks: int, tolerance: float
) -> int:
    """The first variable to reach zero. Ties are broken lexicographically, so the path cannot loop."""
    row = -1
    for i in range(len(basic)):
        if table[i, column] < -tolerance:
            if row < 0:
                row = i
                continue
            margin = table[i, -1] / table[i, column] - table[row, -1] / table[row, column]
            for slack in range(slacks, slacks + len(basic)):
                if abs(margin) > tolerance:
                    break
                j = _position(nonbasic, slack)
                if j >= 0:
                    margin = table[row, j] / table[row, column] - table[i, j] / table[i, column]
                elif slack == basic[i] or slack == basic[row]:
                    margin = 1 / table[i, column] if slack == basic[i] else -1 / table[row, column]
            if margin > 0:
                row = i
    return row


@in_place
def _position(variables: Array, label: int) -> int:
    for k in range(len(variables)):
        if variables[k] == label:
            return k
    return -1


@in_place
def _differ(one: Array, another: Array) -> bool:
    distance = 0.0
    for i in range(len(one)):
        distance = max(distance, abs(one[i] - another[i]))
    return distance > DISTINCT


@generic
def _follow_exactly(own: Array, other: Array, label: int, ends: Array) -> None:
    with objmode():
        _follow_in_fractions(own, other, label, ends)


def _follow_in_fractions(own: Array, other: Array, label: int, ends: Array) -> None:
    own, other = fractions(own), fractions(other)
    _follow(own, other, (polytope(other, 0), polytope(own, len(own))), label, 0, ends)
