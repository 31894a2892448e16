"""Best-response polytopes, which both Nash solvers walk (von Stengel, 2007).

A player's polytope has a variable for each action of either player: the weight of an own action, or how
far an action of the other falls short of a best response. Variables are numbered by label, the row
player's actions first. Two vertices are an equilibrium when every label is zero in one of them.
"""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place
from heaters_lib.equilibria.tableaus import Tableau, first_basis
from heaters_lib.equilibria.tables import GAP, copy_into, expected, normalise
from heaters_lib.support.checks import Array


@generic
def polytope(payoffs: Array, first_label: int) -> Tableau:
    """The tableau of a player's polytope at the origin, from the other's `payoffs[its action, own]`."""
    others, own = payoffs.shape
    table = np.empty((others, own + 1), payoffs.dtype)
    basic, nonbasic = np.empty(others, np.int64), np.empty(own, np.int64)
    return_to_origin(payoffs, first_label, table, basic, nonbasic)
    return table, basic, nonbasic


@in_place
def return_to_origin(payoffs: Array, first_label: int, table: Array, basic: Array, nonbasic: Array) -> None:
    others, own = payoffs.shape
    one = payoffs[0, 0] / payoffs[0, 0]  # as a float or as a fraction
    for i in range(others):
        table[i, own] = one
        for j in range(own):
            table[i, j] = -payoffs[i, j]
    first_basis(basic, nonbasic, first_label)


@in_place
def write_strategies(first: Array, second: Array, row: Array, column: Array) -> None:
    """The mixed strategies at a vertex of each polytope."""
    copy_into(row, first)
    copy_into(column, second[len(row) :])
    normalise(row)
    normalise(column)


@in_place
def is_nash(own: Array, other: Array, row: Array, column: Array) -> bool:
    """Whether neither gains by deviating; each table is rescaled, and has its player's actions as rows."""
    return _is_best_response(own, row, column) and _is_best_response(other, column, row)


@in_place
def _is_best_response(payoffs: Array, own: Array, other: Array) -> bool:
    """Whether no action beats the strategy `own` by more than `GAP`; `payoffs[own action, other's]`."""
    earned = expected(payoffs, own, other)
    for i in range(len(own)):
        alternative = 0.0
        for j in range(len(other)):
            alternative += payoffs[i, j] * other[j]
        if not alternative - earned <= GAP:
            return False
    return True
