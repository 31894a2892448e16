"""Solutions in pure strategies, which take only a few comparisons to find and to prove."""

import numpy as np

from heaters_lib.compiler.kernels import in_place
from heaters_lib.equilibria.tables import Pair
from heaters_lib.support.checks import Array


@in_place
def saddle_point(payoffs: Array) -> tuple[int, int]:
    """The first cell that is the least of its row and the greatest of its column. If none, column -1."""
    rows, columns = payoffs.shape
    row, maximin = 0, -np.inf
    for i in range(rows):
        worst = payoffs[i, 0]
        for j in range(1, columns):
            worst = payoffs[i, j] if payoffs[i, j] < worst else worst
        row, maximin = (i, worst) if worst > maximin else (row, maximin)
    column = -1
    for j in range(columns - 1, -1, -1):
        best = payoffs[0, j]
        for i in range(1, rows):
            best = payoffs[i, j] if payoffs[i, j] > best else best
        column = j if best == maximin else column
    return row, column


@in_place
def best_cell(first: Array, second: Array, lows: Pair, player: int, tie: float) -> tuple[int, int]:
    """The first cell within `tie` of the highest `welfare`. Taking `lows` off keeps a sum accurate."""
    rows, columns = first.shape
    highest = 0.0
    for i in range(rows):
        for j in range(columns):
            here = welfare(first[i, j] - lows[0], second[i, j] - lows[1], player)
            highest = here if here > highest else highest
    cell = 0, 0
    for i in range(rows - 1, -1, -1):
        for j in range(columns - 1, -1, -1):
            here = welfare(first[i, j] - lows[0], second[i, j] - lows[1], player)
            cell = (i, j) if here >= highest - tie else cell
    return cell


@in_place
def welfare(first: float, second: float, player: int) -> float:
    """What a selection rule maximises: the payoff of `player`, or the sum if that is -1."""
    return (first if player != 1 else 0.0) + (second if player != 0 else 0.0)


@in_place
def is_pure_equilibrium(row_payoffs: Array, column_payoffs: Array, row: int, column: int, ties: Pair) -> bool:
    """Whether neither player gains more than its entry of `ties` by leaving the cell."""
    stays = True
    for i in range(row_payoffs.shape[0]):
        stays &= row_payoffs[i, column] - row_payoffs[row, column] <= ties[0]
    for j in range(row_payoffs.shape[1]):
        stays &= column_payoffs[row, j] - column_payoffs[row, column] <= ties[1]
    return stays


@in_place
def write_pure(strategy: Array, chosen: int) -> None:
    for action in range(len(strategy)):
        strategy[action] = action == chosen
