"""Equilibria of 2 x 2 games in closed form. A strategy is given as the probability of the first action."""

import numpy as np

from heaters_lib.compiler.kernels import in_place
from heaters_lib.equilibria.pure import welfare
from heaters_lib.equilibria.tables import CLEAR, Pair
from heaters_lib.support.checks import Array

# Players who are indifferent somewhere are left to the general methods. Otherwise a game has one equilibrium,
# which is its only correlated one too, or a pure one in each row and a mixed one.
TIED, ONE, THREE = range(3)


@in_place
def classify(row_payoffs: Array, column_payoffs: Array, spreads: Pair) -> tuple[int, float, float]:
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
def mixed_equilibrium(row_payoffs: Array, column_payoffs: Array) -> Pair:
    """The strategies that leave the other player indifferent, where neither has a dominant action."""
    top, bottom = column_payoffs[0, 0] - column_payoffs[0, 1], column_payoffs[1, 0] - column_payoffs[1, 1]
    left, right = row_payoffs[0, 0] - row_payoffs[1, 0], row_payoffs[0, 1] - row_payoffs[1, 1]
    return indifferent(bottom, top), indifferent(right, left)


@in_place
def indifferent(second: float, first: float) -> float:
    """The weight of the first of two gains at which their mean is zero."""
    return np.float64(second) / (second - first)


@in_place
def best_of_three(
    row_payoffs: Array, column_payoffs: Array, lows: Pair, player: int, tie: float, first_column: float
) -> Pair:
    """The first equilibrium with the highest `welfare`. In the first row, the column plays `first_column`."""
    best, chosen = -np.inf, (1.0, first_column)
    for play in (chosen, (0.0, 1 - first_column), mixed_equilibrium(row_payoffs, column_payoffs)):
        paid = welfare(_above(row_payoffs, lows[0], play), _above(column_payoffs, lows[1], play), player)
        if paid > best + tie:
            best, chosen = paid, play
    return chosen


@in_place
def _above(payoffs: Array, low: float, play: Pair) -> float:
    """How far the expected payoff lies above `low`."""
    row, column = play
    top = column * (payoffs[0, 0] - low) + (1 - column) * (payoffs[0, 1] - low)
    return row * top + (1 - row) * (column * (payoffs[1, 0] - low) + (1 - column) * (payoffs[1, 1] - low))


@in_place
def write_mixed(row: Array, column: Array, first_row: float, first_column: float) -> None:
    row[0], row[-1], column[0], column[-1] = first_row, 1 - first_row, first_column, 1 - first_column
