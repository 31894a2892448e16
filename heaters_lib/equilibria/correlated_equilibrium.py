"""Correlated equilibria, plain or coarse: by a shortcut if two players have one, and else by the program."""

import numpy as np

from heaters_lib.compiler.kernels import in_place, kernel, public_kernel, register_jitable
from heaters_lib.equilibria.incentives import (
    EGALITARIAN,
    LIBERTARIAN,
    REPUBLICAN,
    UTILITARIAN,
    bases_shape,
    select_into,
)
from heaters_lib.equilibria.pure import is_pure_equilibrium, summit, write_pure
from heaters_lib.equilibria.tables import GAP, extents, stacked
from heaters_lib.equilibria.two_by_two import ONE, classify
from heaters_lib.equilibria.zero_sum import is_zero_sum, minimax_into
from heaters_lib.support.checks import Array


@public_kernel
def solve_correlated(row_payoffs: Array, column_payoffs: Array, rule: int) -> Array:
    """The joint distribution [row action, column action] that is best by `rule`."""
    m, n = row_payoffs.shape
    payoffs = stacked(row_payoffs, column_payoffs).reshape(2, m, n)
    return solve_two(payoffs, rule, False).reshape(m, n)


@register_jitable
def solve_any(payoffs: Array, rule: int, coarse: bool) -> Array:
    """The chance of each numbered joint action, from `payoffs[player, a1, ..., an]`."""
    plan = np.empty(payoffs[0].size)
    correlated_into(payoffs, rule, coarse, np.zeros(bases_shape(payoffs.shape[1:], coarse), np.bool_), plan)
    return plan


solve_two = kernel(solve_any)  # more players go straight to the program, so need no compilation each


@register_jitable
def correlated_into(payoffs: Array, rule: int, coarse: bool, bases: Array, plan: Array) -> None:
    """`solve_any` into a given array. `bases` speeds the next call."""
    if payoffs.ndim == 3:  # noqa: SIM102 (Numba drops this branch for more players only if it stands alone)
        if _by_shortcut(payoffs[0], payoffs[1], rule, bases, plan):
            return
    by_cell = payoffs.reshape(len(payoffs), len(plan))
    select_into(by_cell, np.array(payoffs.shape[1:]), rule, coarse, bases, plan)


@register_jitable
def _by_shortcut(row_payoffs: Array, column_payoffs: Array, rule: int, bases: Array, plan: Array) -> bool:
    """Write the answer, if one of these cases proves it. Each holds for the coarse equilibria too."""
    lows, spreads = extents(row_payoffs, column_payoffs)
    kind, row, column = classify(row_payoffs, column_payoffs, spreads)
    if kind == ONE:
        for cell in range(len(plan)):
            plan[cell] = (1 - row if cell // 2 else row) * (1 - column if cell % 2 else column)
        return True
    cell = _unbeatable_cell(row_payoffs, column_payoffs, rule, lows, spreads)
    if cell >= 0:
        write_pure(plan, cell)
        return True
    if is_zero_sum(row_payoffs, column_payoffs):
        _by_minimax(row_payoffs, bases[0], plan)
        return True
    return False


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
        player = rule - LIBERTARIAN
    i, j = summit(row_payoffs, column_payoffs, lows, player, 0.0)
    surplus = (row_payoffs[i, j] - column_payoffs[i, j]) * (1 if player else -1)
    if rule == EGALITARIAN and surplus < 0:  # then the other gets less there
        return -1
    holds = is_pure_equilibrium(row_payoffs, column_payoffs, i, j, (0.0, 0.0))
    return i * row_payoffs.shape[1] + j if holds else -1


@kernel
def _by_minimax(row_payoffs: Array, basis: Array, plan: Array) -> None:
    m, n = row_payoffs.shape
    rows, columns = np.empty(m), np.empty(n)
    minimax_into(row_payoffs, basis, rows, columns)
    for i in range(m):
        for j in range(n):
            plan[i * n + j] = rows[i] * columns[j]
