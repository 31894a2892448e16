"""Best-response polytopes, which both Nash solvers walk (von Stengel, 2007).

A player's polytope has a variable for each action of either player: the weight of an own action, or how
far an action of the other falls short of a best response. Variables are numbered by label, the row
player's actions first. Two vertices are an equilibrium when every label is zero in one of them.
"""

import numpy as np

from heaters_lib.compiler.kernels import generic
from heaters_lib.equilibria.tables import first_basis, is_best_response, normalise
from heaters_lib.support.checks import Array


@generic
def polytope(payoffs: Array, first_label: int) -> tuple[Array, Array, Array]:
    """The table of a player's polytope at the origin, from the other player's `payoffs[its action, own]`."""
    others, own = payoffs.shape
    table = np.empty((others, own + 1), payoffs.dtype)
    for i in range(others):
        table[i, own] = payoffs[i, 0] / payoffs[i, 0]  # 1, as a float or as a fraction
        for j in range(own):
            table[i, j] = -payoffs[i, j]
    basic, free = first_basis(others, own, first_label)
    return table, basic, free


@generic
def strategies(first: Array, second: Array, rows: int) -> tuple[Array, Array]:
    """The mixed strategies at a vertex of each polytope."""
    row, column = np.empty(rows), np.empty(len(second) - rows)
    for i in range(len(row)):
        row[i] = first[i]
    for j in range(len(column)):
        column[j] = second[rows + j]
    normalise(row)
    normalise(column)
    return row, column


@generic
def is_nash(own: Array, other: Array, row: Array, column: Array) -> bool:
    """Whether neither gains by deviating; each table is rescaled, and has its player's actions as rows."""
    return is_best_response(own, row, column) and is_best_response(other, column, row)
