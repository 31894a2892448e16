"""Take a chain's states out one by one, and put them back with their weights in the long run.

This is the method of Grassmann, Taksar and Heyman (1985). It never subtracts, so it weighs sets of states
that play leaves once in 10^100 steps. Large tables are reduced in blocks, by products of matrices.
"""

from typing import Any

import numpy as np
import scipy

from heaters_lib.compiler.kernels import kernel
from heaters_lib.support.checks import Array

TINY = 1e-300  # a way out that is rarer than this counts as none
FEW, BLOCK = 48, 512  # states to take out one by one, and at most between two looks at Ctrl-C


def reduced(p: Any, start: Array) -> tuple[Array, Array, Array]:
    """For each state: the probability of ending up there, the logarithm of its weight, and its class.

    A class in which play stays is named after one of its states, which gets all of its probability.
    """
    size = len(start) + 1  # the start is one more state, the first, to which nothing leads
    table = scipy.sparse.csr_array((p.data, p.indices + 1, np.insert(p.indptr, 0, 0)), (size, size)).toarray()
    table[0, 1:] = start
    exits, logs, classes = np.zeros(size), np.zeros(size), np.arange(size)
    _take_out(table, exits, 0, size)
    for first in range(0, size, BLOCK):
        _put_back(table, exits, logs, classes, first, min(size, first + BLOCK))
    return table[0, 1:], logs[1:], classes[1:] - 1


def _take_out(table: Array, exits: Array, first: int, end: int) -> None:
    """The last first. The rows of these states must already be rid of all later ones."""
    while end - first > FEW:
        middle = max(end - BLOCK, (first + end) // 2)
        _take_out(table, exits, middle, end)
        _hand_on(table, exits, first, middle, end)
        end = middle
    _take_out_singly(table, exits, first, end)


def _hand_on(table: Array, exits: Array, first: int, middle: int, end: int) -> None:
    """Rid the rows from `first` to `middle` of the states from `middle` to `end`, which are already out."""
    block = slice(middle, end)
    kept, within = middle + np.flatnonzero(exits[middle:] == 0), -table[block, block]
    to_kept = table[block, kept] * (kept > np.arange(middle, end)[:, None])
    earlier = slice(int(table[block, : middle + 1].any(axis=0).argmax()), middle)
    for rows in np.split(table[first:middle], range(BLOCK, middle - first, BLOCK)):
        if rows[:, block].any():  # to subtract the negatives in `within` is to add
            rows[:, block] = visits = scipy.linalg.solve_triangular(
                within.T, rows[:, block].T, unit_diagonal=True, check_finite=False
            ).T
            rows[:, earlier] += visits @ table[block, earlier]
            rows[:, kept] += visits @ to_kept


@kernel
def _take_out_singly(table: Array, exits: Array, first: int, end: int) -> None:
    """Make each state's row say where play goes next, and hand the transitions into it on to there.

    A state with no `exits` left is the last of a class in which play stays, and is kept.
    """
    for state in range(end - 1, first - 1, -1):
        onward, leaving = table[state], 0.0
        kept = [later for later in range(state + 1, len(exits)) if exits[later] == 0]
        for target in range(np.uint64(state)):
            leaving += onward[target]
        for other in kept:
            leaving += onward[other]
        exits[state] = leaving if leaving >= TINY else 0.0
        scale = leaving if leaving >= TINY else np.inf
        for target in range(np.uint64(state)):
            onward[target] /= scale
        for other in kept:
            onward[other] /= scale
        for source in range(first, state):
            share, row = table[source, state], table[source]
            if share > 0:
                for target in range(np.uint64(state)):
                    row[target] += share * onward[target]
                for other in kept:
                    row[other] += share * onward[other]


@kernel
def _put_back(table: Array, exits: Array, logs: Array, classes: Array, first: int, end: int) -> None:
    """Give each state its class, and the weight at which as much flows out of it as in.

    Weights are kept as logarithms, since those of a long slope would leave the range of a float.
    """
    for state in range(first, end):
        if exits[state] > 0:
            inflow = -np.inf
            for source in range(state):
                if table[source, state] > 0 and logs[source] > -np.inf:
                    inflow = np.logaddexp(inflow, logs[source] + np.log(table[source, state]))
                    classes[state] = classes[source]
            logs[state] = inflow - np.log(exits[state])
