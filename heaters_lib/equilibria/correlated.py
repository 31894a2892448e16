"""Correlated equilibria (Aumann, 1974), chosen by the rules of Greenwald and Hall (2003)."""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place, kernel, register_jitable
from heaters_lib.equilibria.minimax import is_zero_sum, minimax_into
from heaters_lib.equilibria.pure import is_pure_equilibrium, summit, write_pure
from heaters_lib.equilibria.tables import GAP, copy_into, extents, normalise, rescaled, summed
from heaters_lib.equilibria.two_by_two import ONE, classify
from heaters_lib.equilibria.warm_start import solve_from
from heaters_lib.support.checks import Array

UTILITARIAN, EGALITARIAN, REPUBLICAN, BEST_FOR_ROW, BEST_FOR_COLUMN = range(5)


@kernel
def solve_correlated(row_payoffs: Array, column_payoffs: Array, rule: int) -> Array:
    """The joint distribution [row action, column action] that is best by `rule`."""
    m, n = row_payoffs.shape
    plan = np.empty(m * n)
    correlated_into(row_payoffs, column_payoffs, rule, np.zeros(bases_shape(m, n), np.bool_), plan)
    return plan.reshape(m, n)


@register_jitable
def bases_shape(m: int, n: int) -> tuple[int, int]:
    """A flag for each variable and each constraint, in up to two programs."""
    return 2, m * n + 2 + m * (m - 1) + n * (n - 1)


@register_jitable
def correlated_into(row_payoffs: Array, column_payoffs: Array, rule: int, bases: Array, plan: Array) -> None:
    """`solve_correlated` into a flat array. `bases` speeds the next call."""
    lows, spreads = extents(row_payoffs, column_payoffs)
    kind, row, column = classify(row_payoffs, column_payoffs, spreads)
    if kind == ONE:
        for cell in range(len(plan)):
            plan[cell] = (1 - row if cell // 2 else row) * (1 - column if cell % 2 else column)
        return
    cell = _unbeatable_cell(row_payoffs, column_payoffs, rule, lows, spreads)
    if cell >= 0:
        write_pure(plan, cell)
    else:
        _by_program(row_payoffs, column_payoffs, rule, bases, plan)


@in_place
def _unbeatable_cell(
    row_payoffs: Array,
    column_payoffs: Array,
    rule: int,
    lows: tuple[float, float],
    spreads: tuple[float, float],
) -> int:
    """The first cell that no distribution at all can beat, if it is an equilibrium; or else -1."""
    lead = (lows[1] + spreads[1]) - (lows[0] + spreads[0])  # of the column player's highest payoff
    if rule == UTILITARIAN:
        player = -1
    elif rule == EGALITARIAN:
        player = int(lead < 0)
    elif rule == REPUBLICAN:
        player = int(lead > GAP * (spreads[0] + spreads[1]) / 2)
    else:
        player = rule - BEST_FOR_ROW
    i, j = summit(row_payoffs, column_payoffs, lows, player, 0.0)
    surplus = (row_payoffs[i, j] - column_payoffs[i, j]) * (1 if player else -1)
    if rule == EGALITARIAN and surplus < 0:  # then the other gets less there
        return -1
    holds = is_pure_equilibrium(row_payoffs, column_payoffs, i, j, (0.0, 0.0))
    return i * row_payoffs.shape[1] + j if holds else -1


@kernel
def _by_program(row_payoffs: Array, column_payoffs: Array, rule: int, bases: Array, plan: Array) -> None:
    m, n = row_payoffs.shape
    if is_zero_sum(row_payoffs, column_payoffs):
        rows, columns = np.empty(m), np.empty(n)
        minimax_into(row_payoffs, bases[0], rows, columns)
        for i in range(m):
            for j in range(n):
                plan[i * n + j] = rows[i] * columns[j]
        return
    program, aims = _incentives(row_payoffs, column_payoffs), _aims(row_payoffs, column_payoffs, rule)
    _best(program, aims[0], aims[0 if rule == REPUBLICAN else 1], bases[0], plan)
    if rule == REPUBLICAN:
        for_column, lead = np.empty(m * n), 0.0
        _best(program, aims[1], aims[1], bases[1], for_column)
        for cell in range(m * n):
            lead += for_column[cell] * aims[1, cell] - plan[cell] * aims[0, cell]
        if lead > GAP:
            copy_into(plan, for_column)


@generic
def _aims(row_payoffs: Array, column_payoffs: Array, rule: int) -> Array:
    """The two payoffs [aim, cell] that a rule looks at, within [1, 2]."""
    m, n = row_payoffs.shape
    total, aims = summed(row_payoffs, column_payoffs), np.empty((2, m * n))
    for i in range(m):
        for j in range(n):
            row, column = row_payoffs[i, j], column_payoffs[i, j]
            if rule == UTILITARIAN:
                row = column = total[i, j]
            aims[0, i * n + j] = column if rule == BEST_FOR_COLUMN else row
            aims[1, i * n + j] = row if rule == BEST_FOR_ROW else column
    return aims if rule == UTILITARIAN else rescaled(aims)


@generic
def _incentives(row_payoffs: Array, column_payoffs: Array) -> Array:
    """The program for the x of least sum in which nobody gains by replacing one recommended action.

    Its first two rows are left for the aims, which must each reach 1.
    """
    m, n = row_payoffs.shape
    own, other = rescaled(row_payoffs), rescaled(column_payoffs)
    program = np.zeros((2 + m * (m - 1) + n * (n - 1) + 1, m * n + 1))
    program[0, -1] = program[1, -1] = -1.0
    for i in range(m):
        for j in range(n):
            cell = i * n + j
            program[-1, cell] = -1.0
            for k in range(m - 1):
                program[2 + i * (m - 1) + k, cell] = own[i, j] - own[k + (k >= i), j]
            for k in range(n - 1):
                program[2 + m * (m - 1) + j * (n - 1) + k, cell] = other[i, j] - other[i, k + (k >= j)]
    return program


@generic
def _best(program: Array, first: Array, second: Array, basis: Array, plan: Array) -> None:
    """Write the equilibrium that maximises the lesser of two positive aims."""
    for cell in range(len(plan)):
        program[0, cell], program[1, cell] = first[cell], second[cell]
    solve_from(program, basis, plan, np.empty(len(program) - 1), False)
    normalise(plan)
