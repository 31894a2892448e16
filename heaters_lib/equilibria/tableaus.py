"""Pivoting on a tableau, which the simplex method and both Nash solvers share.

A tableau gives each basic variable in terms of the nonbasic ones, which are zero::

    basic[i] = table[i, -1] + sum over j of table[i, j] * nonbasic[j]

Its entries are floats, or exact fractions where rounding has spoilt an answer.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from heaters_lib.compiler.kernels import in_place
from heaters_lib.support.checks import Array

Tableau = tuple[Array, Array, Array]  # the table, and the labels of its basic and of its nonbasic variables

fractions: Any = np.frompyfunc(Fraction, 1, 1)


@in_place
def pivot(table: Array, basic: Array, nonbasic: Array, row: int, column: int) -> None:
    """Swap a basic variable with a nonbasic one."""
    inverse = 1 / table[row, column]
    table[row, column] = -1
    for j in range(table.shape[1]):
        table[row, j] *= -inverse
    for i in range(table.shape[0]):
        factor = table[i, column]
        if i != row and factor != 0:
            table[i, column] = 0
            for j in range(table.shape[1]):
                table[i, j] += factor * table[row, j]
    basic[row], nonbasic[column] = nonbasic[column], basic[row]


@in_place
def change_basis(table: Array, basic: Array, nonbasic: Array, wanted: Array) -> None:
    """Make the `wanted` variables basic, as far as they are independent, by the largest pivots first."""
    while True:
        row, column, largest = -1, -1, 0.0
        for i in range(len(basic)):
            for j in range(0 if wanted[basic[i]] else len(nonbasic)):
                size = abs(table[i, j]) if wanted[nonbasic[j]] else 0
                row, column, largest = (i, j, size) if size > largest else (row, column, largest)
        if row < 0:
            return
        pivot(table, basic, nonbasic, row, column)


@in_place
def first_basis(basic: Array, nonbasic: Array, first: int) -> None:
    """Number the variables of a new tableau. The nonbasic ones start at `first`: 0 or `len(basic)`."""
    for j in range(len(nonbasic)):
        nonbasic[j] = first + j
    for i in range(len(basic)):
        basic[i] = i if first else len(nonbasic) + i
