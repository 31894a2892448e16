"""Iterated removal of strictly dominated actions, which no equilibrium plays."""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place
from heaters_lib.equilibria.tables import CLEAR
from heaters_lib.support.checks import Array


@generic
def undominated(own: Array, other: Array) -> tuple[Array, Array]:
    """The rows and the columns that survive; each table is rescaled, and has its player's actions as rows."""
    m, n = own.shape
    rows, columns = np.arange(m), np.arange(n)
    while True:
        m, before = _drop_dominated(own, rows, m, columns, n), n
        n = _drop_dominated(other, columns, n, rows, m)
        if n == before:
            return rows[:m], columns[:n]


@in_place
def _drop_dominated(payoffs: Array, actions: Array, count: int, replies: Array, reply_count: int) -> int:
    """Move the survivors among the first `count` actions to the front, in order, and count them."""
    kept = 0
    for k in range(count):
        action, dominated = actions[k], False
        for rival in range(count):
            better = True
            for reply in range(reply_count):
                better &= payoffs[actions[rival], replies[reply]] > payoffs[action, replies[reply]] + CLEAR
            dominated |= better
        actions[kept] = action
        kept += not dominated
    return kept


@generic
def restricted(payoffs: Array, rows: Array, columns: Array) -> Array:
    """`payoffs[np.ix_(rows, columns)]`."""
    part = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        for j in range(len(columns)):
            part[i, j] = payoffs[rows[i], columns[j]]
    return part
