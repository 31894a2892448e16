"""The least change of a distribution that leaves no deviation that pays, as a linear program.

SciPy's HiGHS would be shorter, but it takes ten times as long at 3 x 3, and near ties make it fail in a few
games of a hundred.
"""

import numpy as np

from heaters_lib.compiler.kernels import kernel
from heaters_lib.equilibria.simplex import maximise, simplex
from heaters_lib.equilibria.tables import GAP, TIE
from heaters_lib.support.checks import Array

ROUNDING = TIE / 100  # of the margins: without this allowance, a set that is a single point could be empty
# What a deviation may gain, and what the simplex method takes for zero. Near ties defeat the first pair
# in a few games of a hundred, where exact fractions could take hours. All stay within the accuracy.
ALLOWANCES = (ROUNDING, TIE), (GAP / 3, GAP / 3), (GAP / 2, GAP / 10), (ROUNDING, 0.9 * GAP), (GAP / 2, TIE)

_simplex = kernel(simplex)


class EquilibriumSet:
    """The distributions under which each row of `losses[deviation, cell]` has a mean of at least zero."""

    def __init__(self, losses: Array) -> None:
        self.losses, cells = losses, losses.shape[1]
        # The variables are what each cell gains, and what it gives up. The rows keep each deviation from
        # paying, each probability from going below zero, and the total from changing.
        rows = np.vstack([losses, np.eye(cells), np.ones(cells), -np.ones(cells)])
        self.program = np.block([[rows, -rows, np.zeros((len(rows), 1))], [np.full(2 * cells, -0.5), 0]])

    def distance(self, joint: Array) -> float:
        """In total variation. A distribution that misses by no more than `GAP` is inside."""
        margins, program = self._margins(joint), self.program
        if (margins >= -GAP).all():
            return 0.0
        x, duals = np.empty(program.shape[1] - 1), np.empty(len(program) - 1)
        for allowed, tolerance in ALLOWANCES:
            program[:-1, -1] = np.concatenate([margins + allowed, joint, [0, 0]])
            basis = np.zeros(len(x) + len(duals), bool)
            for _ in range(2):  # the second time from the first one's basis, which clears rounding errors
                _simplex(program, tolerance, basis, x, duals)
                moved, is_inside = self._change(joint, x)
                if is_inside and moved <= self._lower_bound(joint, duals[: len(margins)]) + GAP:
                    return moved
        return self._change(joint, maximise(program[-1, :-1], -program[:-1, :-1], program[:-1, -1])[0])[0]

    def _margins(self, joint: Array) -> Array:
        return np.einsum("dc,c->d", self.losses, joint)

    def _change(self, joint: Array, x: Array) -> tuple[float, bool]:
        """How much probability an answer moves, and whether it ends inside."""
        reached = np.maximum(joint + x[: len(joint)] - x[len(joint) :], 0)
        reached /= reached.sum() or np.nan
        return min(np.abs(reached - joint).sum() / 2, 1.0), self._margins(reached).min() >= -GAP

    def _lower_bound(self, joint: Array, duals: Array) -> float:
        """A lower bound, by duality: with gains priced by the duals, a cell stays, or pays 1 to move."""
        costs = -np.einsum("d,dc->c", duals, self.losses)
        return (joint * np.minimum(costs, costs.min() + 1)).sum()
