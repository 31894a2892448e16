"""What the solvers share: their tolerances, and operations on small payoff tables.

The loops are written out because Numba takes seconds to compile the array expressions that they replace.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from heaters_lib.compiler.kernels import generic, in_place, kernel
from heaters_lib.support.checks import Array

GAP = 1e-9  # the most that a player can gain by deviating from an answer, as a share of its payoff range
TIE = 1e-12  # numbers of order 1 that are closer than this count as equal
CLEAR = 1e-6  # a shortcut needs margins of this size, and leaves closer calls to the general method
LARGEST = 1e300  # sums and differences of payoffs must not overflow

Pair = tuple[float, float]  # a number for each of two players


def _with_axes(count: int) -> PlainValidator:
    def checked(value: Any) -> Array:
        if not isinstance(value, np.ndarray) or value.ndim != count or value.dtype.kind not in "biuf":
            raise ValueError(f"should be a {count}-dimensional NumPy array: write np.array(..., float)")
        return value

    return PlainValidator(checked)


# The arguments of the compiled solvers, which convert nothing.
Vector = Annotated[np.ndarray, _with_axes(1)]
Matrix = Annotated[np.ndarray, _with_axes(2)]


@in_place
def require_finite(payoffs: Array) -> None:
    finite = True
    for i in range(payoffs.shape[0]):
        for j in range(payoffs.shape[1]):
            finite &= abs(payoffs[i, j]) <= LARGEST
    if not finite:
        raise ValueError("A payoff is NaN, infinite or beyond 1e300")


@in_place
def extent(payoffs: Array) -> tuple[float, float]:
    """The lowest payoff, and the distance from it to the highest."""
    low = high = payoffs[0, 0]
    for i in range(payoffs.shape[0]):
        for j in range(payoffs.shape[1]):
            payoff = payoffs[i, j]
            low, high = payoff if payoff < low else low, payoff if payoff > high else high
    return low, high - low


@in_place
def extents(first: Array, second: Array) -> tuple[Pair, Pair]:
    """Both lowest payoffs and both spreads. Raises unless the tables are finite and of one shape."""
    if first.shape != second.shape:
        raise ValueError("The two payoff tables differ in shape")
    require_finite(first)
    require_finite(second)
    (first_low, first_spread), (second_low, second_spread) = extent(first), extent(second)
    return (first_low, second_low), (first_spread, second_spread)


@kernel
def rescaled(payoffs: Array) -> Array:
    """The same preferences, spread over [1, 2], where every difference of two floats is exact."""
    low, spread = extent(payoffs)
    rows, columns = payoffs.shape
    scaled = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            scaled[i, j] = 1 + ((payoffs[i, j] - low) / spread if spread else 0.0)
    return scaled


@generic
def stacked(first: Array, second: Array) -> Array:
    """Two payoff tables as one [player, cell], checked as by `extents`."""
    extents(first, second)
    rows, columns = first.shape
    payoffs = np.empty((2, rows * columns))
    for i in range(rows):
        for j in range(columns):
            payoffs[0, i * columns + j], payoffs[1, i * columns + j] = first[i, j], second[i, j]
    return payoffs


@generic
def summed(payoffs: Array) -> Array:
    """The sum of all players' payoffs [1, cell], within [1, 2]. `rescaled` would magnify a rounded zero."""
    total, spreads = np.zeros((1, payoffs.shape[1])), 0.0
    for player in range(len(payoffs)):
        low, spread = extent(payoffs[player : player + 1])
        spreads += spread
        for cell in range(payoffs.shape[1]):
            total[0, cell] += payoffs[player, cell] - low
    for cell in range(payoffs.shape[1]):
        total[0, cell] = 1 + (total[0, cell] / spreads if spreads else 0.0)
    return total


@in_place
def copy_into(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@in_place
def normalise(weights: Array) -> None:
    """Make a distribution of weights that rounding may have left slightly negative."""
    total = 0.0
    for i in range(len(weights)):
        weights[i] = weights[i] if weights[i] > 0 else 0.0
        total += weights[i]
    for i in range(len(weights)):
        weights[i] = weights[i] / total if total else np.nan


@in_place
def expected(payoffs: Array, row: Array, column: Array) -> float:
    """The expected payoff under two independent mixed strategies."""
    total = 0.0
    for i in range(len(row)):
        for j in range(len(column)):
            total += row[i] * payoffs[i, j] * column[j]
    return total
