"""Correlated (Aumann, 1974) and coarse correlated (Moulin and Vial, 1978) equilibria as a linear program.

For any number of players: `payoffs` is [player, cell], where a cell is a numbered joint action, and
`counts` holds each player's number of actions. The rules are those of Greenwald and Hall (2003).
"""

from collections.abc import Sequence

import numpy as np

from heaters_lib.compiler.kernels import generic, helper, kernel
from heaters_lib.equilibria.tables import GAP, copy_into, normalise, require_finite, rescaled, summed
from heaters_lib.equilibria.warm_start import solve_from
from heaters_lib.support.checks import Array

UTILITARIAN, EGALITARIAN, REPUBLICAN, LIBERTARIAN = range(4)  # LIBERTARIAN + k is the best for player k


@helper
def deviations(actions: int, coarse: bool) -> int:
    """How many a player has: one action whatever it is told, or else one in place of one other."""
    return actions if coarse else actions * (actions - 1)


@helper
def bases_shape(counts: Sequence[int] | Array, coarse: bool) -> tuple[int, int]:
    """A flag for each variable and each constraint, in up to one program for each player."""
    cells, constraints = 1, 0
    for actions in counts:
        cells, constraints = cells * actions, constraints + 1 + deviations(actions, coarse)
    return len(counts), cells + constraints


@kernel
def incentives(payoffs: Array, counts: Array, coarse: bool, rescale: bool) -> Array:
    """The linear program for the x of least sum that meets the incentive constraints: no deviation pays.

    A row for each player is left for the objectives, which must each reach 1. Then each deviation has a row
    of what it loses in each cell: with `rescale`, as a share of the player's range. The last row is -sum(x).
    """
    players, cells = payoffs.shape
    program = np.zeros((bases_shape(counts, coarse)[1] - cells + 1, cells + 1))
    first, stride = players, cells
    for player in range(players):
        program[player, cells] = -1.0
        own = rescaled(payoffs[player : player + 1])[0] if rescale else payoffs[player]
        actions = counts[player]
        stride //= actions
        told = since = 0  # counted, since dividing the cell's number is slow
        for cell in range(cells):
            for other in range(actions - 1):
                played = other + (other >= told)
                row = first + (played if coarse else told * (actions - 1) + other)
                program[row, cell] = own[cell] - own[cell + (played - told) * stride]
            since += 1
            if since == stride:
                told, since = told + 1 if told + 1 < actions else 0, 0
        first += deviations(actions, coarse)
    for cell in range(cells):
        program[-1, cell] = -1.0
    return program


@kernel
def select_into(payoffs: Array, counts: Array, rule: int, coarse: bool, bases: Array, joint: Array) -> None:
    """Write the equilibrium that is best by `rule`. `bases` speeds the next call."""
    require_finite(payoffs)
    program, objectives = incentives(payoffs, counts, coarse, True), _objectives(payoffs, rule)
    if rule != REPUBLICAN:
        _best(program, len(payoffs), objectives, bases[0], joint)
        return
    favoured, rival = 0, np.empty(len(joint))
    _best(program, len(payoffs), objectives[:1], bases[0], joint)
    for player in range(1, len(payoffs)):
        _best(program, len(payoffs), objectives[player : player + 1], bases[player], rival)
        lead = 0.0
        for cell in range(len(joint)):
            lead += rival[cell] * objectives[player, cell] - joint[cell] * objectives[favoured, cell]
        if lead > GAP:
            favoured = player
            copy_into(joint, rival)


@generic
def _objectives(payoffs: Array, rule: int) -> Array:
    """The payoffs [objective, cell] that a rule looks at, within [1, 2]."""
    if rule >= LIBERTARIAN:
        return rescaled(payoffs[rule - LIBERTARIAN : rule - LIBERTARIAN + 1])
    return summed(payoffs) if rule == UTILITARIAN else rescaled(payoffs)


@generic
def _best(program: Array, players: int, objectives: Array, basis: Array, joint: Array) -> None:
    """Write the equilibrium that maximises the least of some positive objectives, or a single one."""
    for row in range(players):
        for cell in range(len(joint)):
            program[row, cell] = objectives[min(row, len(objectives) - 1), cell]
    solve_from(program, basis, joint, np.empty(len(program) - 1), False)
    normalise(joint)
