"""Equilibria of games with two actions each, in closed form, as each player's chance of its first action."""

import numpy as np

from heaters_lib.compiler.kernels import in_place
from heaters_lib.equilibria.tables import CLEAR
from heaters_lib.support.checks import Array

# Players who are indifferent somewhere are left to the general methods. Otherwise a game has one equilibrium,
# which is its only correlated one too, or a pure one in each row and a mixed one.
TIED, ONE, THREE = range(3)


@in_place
def classify(
    row_payoffs: Array, column_payoffs: Array, spreads: tuple[float, float]
) -> tuple[int, float, float]:
    """The kind of game, and its equilibrium: of three, the pure one in the first row."""
    if row_payoffs.shape != (2, 2):
        return TIED, 0.0, 0.0
    # Each player's preference for its first action, against each action of the other.
    left = _sign(row_payoffs[0, 0] - row_payoffs[1, 0], spreads[0])
    right = _sign(row_payoffs[0, 1] - row_payoffs[1, 1], spreads[0])
    top = _sign(column_payoffs[0, 0] - column_payoffs[0, 1], spreads[1])
    bottom = _sign(column_payoffs[1, 0] - column_payoffs[1, 1], spreads[1])
    # A dominant action, or the reply to one; 0 if there is neither.
    row = left if left == right else (left if top > 0 else right) * ((top == bottom) & (top != 0))
    column = top if row > 0 else bottom
    if row * column != 0:
        return ONE, 1.0 * (row > 0), 1.0 * (column > 0)
    if left * right * top * bottom == 0:
        return TIED, 0.0, 0.0
    if left == top:
        return THREE, 1.0, 1.0 * (top > 0)
    first_row, first_column = mixed_equilibrium(row_payoffs, column_payoffs)
    return ONE, first_row, first_column


@in_place
def _sign(gain: float, spread: float) -> int:
    return int(gain > CLEAR * spread) - int(gain < -CLEAR * spread)


@in_place
def mixed_equilibrium(row_payoffs: Array, column_payoffs: Array) -> tuple[float, float]:
    """The chances that leave the other indifferent, where neither has a dominant action."""
    top, bottom = column_payoffs[0, 0] - column_payoffs[0, 1], column_payoffs[1, 0] - column_payoffs[1, 1]
    left, right = row_payoffs[0, 0] - row_payoffs[1, 0], row_payoffs[0, 1] - row_payoffs[1, 1]
    return np.float64(bottom) / (bottom - top), np.float64(right) / (right - left)


@in_place
def mean(payoffs: Array, chances: tuple[float, float], low: float) -> float:
    """How far the mean payoff lies above `low`."""
    row, column = chances
    top = column * (payoffs[0, 0] - low) + (1 - column) * (payoffs[0, 1] - low)
    return row * top + (1 - row) * (column * (payoffs[1, 0] - low) + (1 - column) * (payoffs[1, 1] - low))


@in_place
def write_chances(row: Array, column: Array, first_row: float, first_column: float) -> None:
    row[0], row[-1], column[0], column[-1] = first_row, 1 - first_row, first_column, 1 - first_column
