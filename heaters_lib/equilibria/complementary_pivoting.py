"""One Nash equilibrium by following a path (Lemke and Howson, 1964)."""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place, kernel, objmode
from heaters_lib.equilibria.polytope import Side, is_nash, polytope, return_to_origin, write_strategies
from heaters_lib.equilibria.tables import TIE, copy_into, fractions, pivot, rescaled, transposed
from heaters_lib.support.checks import Array

DISTINCT = 1e-7  # strategies that are closer than this are the same equilibrium


@kernel
def follow_paths(row_payoffs: Array, column_payoffs: Array, second: bool, row: Array, column: Array) -> None:
    """Write the end of label 0's path; or, if `second`, the next other end, if there is one."""
    own, other = rescaled(row_payoffs), rescaled(transposed(column_payoffs))
    m, n = own.shape
    sides, ends = (polytope(other, 0), polytope(own, m)), np.zeros((2, m + n))
    rows, columns = np.empty(m), np.empty(n)
    for label in range(m + n if second else 1):
        _follow(own, other, sides, label, TIE, ends)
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


@in_place
def _follow(
    own: Array, other: Array, sides: tuple[Side, Side], dropped: int, tolerance: float, ends: Array
) -> None:
    """Pivot in each polytope in turn until the dropped label is back; write both vertices to `ends`."""
    m, n = own.shape
    return_to_origin(other, 0, *sides[0])
    return_to_origin(own, m, *sides[1])
    side, entering = int(dropped >= m), dropped
    patience = 10 * (m + n) ** 2  # rounding can make the path loop; in exact arithmetic it always ends
    while patience > 0 or tolerance == 0:
        patience -= 1
        table, basic, free = sides[side]
        column = _position(free, entering)
        row = _leaving_row(table, basic, free, column, (1 - side) * m, tolerance)
        if row < 0:
            break
        pivot(table, basic, free, row, column)
        side, entering = 1 - side, free[column]
        if entering == dropped:
            break
    for side in range(2):
        table, basic, free = sides[side]
        for j in range(len(free)):
            ends[side, free[j]] = 0
        for i in range(len(basic)):
            ends[side, basic[i]] = table[i, -1] if table[i, -1] > tolerance else 0


@in_place
def _leaving_row(table: Array, basic: Array, free: Array, column: int, slacks: int, tolerance: float) -> int:
    """The first variable to reach zero. Ties are broken lexicographically, so the path cannot loop."""
    row = -1
    for i in range(len(basic)):
        if table[i, column] < -tolerance:
            if row < 0:
                row = i
                continue
            lead = table[i, -1] / table[i, column] - table[row, -1] / table[row, column]
            for slack in range(slacks, slacks + len(basic)):
                if abs(lead) > tolerance:
                    break
                j = _position(free, slack)
                if j >= 0:
                    lead = table[row, j] / table[row, column] - table[i, j] / table[i, column]
                elif slack == basic[i] or slack == basic[row]:
                    lead = 1 / table[i, column] if slack == basic[i] else -1 / table[row, column]
            if lead > 0:
                row = i
    return row


@in_place
def _position(variables: Array, label: int) -> int:
    for k in range(len(variables)):
        if variables[k] == label:
            return k
    return -1
