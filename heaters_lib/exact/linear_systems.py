"""Solve a Markov chain's equations, by the method that suits their size and shape."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from heaters_lib.compiler.kernels import kernel
from heaters_lib.exact.bellman import Endless
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

MOST_DENSE = 400  # states; up to here, factoring a full table is about as quick as reordering a sparse one
MOST_FULL = 6000  # likewise, if a tenth of the table is filled anyway
MOST_WORK = 3e9  # estimated for factoring; beyond it, an iterative method is tried first
MOST_ENTRIES = 3e6  # likewise, since even the estimate would take as long as iterating
MAIN = 0.5  # of the probability of leaving a state, which only one move can exceed
MOST_STEPS = 500  # of BiCGSTAB
PRECISION = 1e-9  # of one iterative solve; refinement gives the other digits


def system(matrix: Sparse) -> "SmallSystem | LargeSystem":
    """Neither kind pivots: the diagonal dominates, and so one state's huge value cannot spill into others.

    A pivot of zero means that the probability of stopping is lost in rounding.
    """
    is_full = 10 * len(matrix.entries) > matrix.width**2
    return (SmallSystem if matrix.width <= (MOST_FULL if is_full else MOST_DENSE) else LargeSystem)(matrix)


class SmallSystem:
    iterative = False

    def __init__(self, matrix: Sparse) -> None:
        self._factors = np.zeros((matrix.width, matrix.width))
        if not _factor(matrix, self._factors, np.empty(matrix.width, np.uint64)):
            raise Endless

    def solve(self, known: Array, transposed: bool = False) -> Array:
        answer = np.array(known, float)
        _substitute(self._factors.T.copy() if transposed else self._factors, answer)
        return answer


class LargeSystem:
    def __init__(self, matrix: Sparse) -> None:
        self._matrix = matrix
        self.iterative = len(matrix.entries) > MOST_ENTRIES or (
            matrix.width**3 > MOST_WORK and _work(matrix.for_scipy()) > MOST_WORK
        )

    def solve(self, known: Array, transposed: bool = False) -> Array:
        if self.iterative and self._diagonal.all():
            answer = _fixed_point(functools.partial(self._swept, transposed), known)
            if answer is not None:
                return answer
        self.iterative = False
        return self._factors.solve(known, "T" if transposed else "N")

    def _swept(self, transposed: bool, values: Array, known: Array) -> Array:
        """A better guess: from a Gauss-Seidel sweep, and then from following any main moves to their end."""
        values = np.array(values, float)
        _sweep(self._transposed if transposed else self._matrix, self._diagonal, values, known, transposed)
        if not self._main_moves:
            return values
        factors, rest = self._main_moves
        return factors.solve(known - (rest.T if transposed else rest) @ values, "T" if transposed else "N")

    @functools.cached_property
    def _main_moves(self) -> Any:
        """Their factors, and the rest of the matrix, if most states leave by one move most of the time.

        Play that seldom explores goes round a cycle for long, and a sweep would follow it one lap at a time.
        """
        rest = self._matrix.for_scipy()
        is_main = np.abs(rest.data) > MAIN * self._diagonal.repeat(np.diff(rest.indptr))
        if np.count_nonzero(is_main) < 1.5 * len(self._diagonal):  # which counts the diagonal
            return None
        ends = np.searchsorted(np.flatnonzero(is_main), rest.indptr)
        main = scipy.sparse.csr_array((rest.data[is_main], rest.indices[is_main], ends), rest.shape)
        rest.data[is_main] = 0
        return _factored(main), rest

    @functools.cached_property
    def _transposed(self) -> Sparse:
        return self._matrix.transposed()

    @functools.cached_property
    def _diagonal(self) -> Array:
        return self._matrix.for_scipy().diagonal()

    @functools.cached_property
    def _factors(self) -> Any:
        return _factored(self._matrix.for_scipy())


def _factored(matrix: Any) -> Any:
    try:
        return scipy.sparse.linalg.splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    except RuntimeError:
        raise Endless from None


@kernel
def _factor(matrix: Sparse, factors: Array, ends: Array) -> bool:
    """Gaussian elimination of the transpose, into (D + L) / D * (D + U), with D, L and U in one table.

    It skips a factor of zero, and the zeros after `ends[row]`, so a sparse chain costs little.
    """
    starts, columns, entries, size = matrix
    for row in range(size):
        for entry in range(starts[row], starts[row + 1]):
            factors[columns[entry], row] = entries[entry]
            ends[columns[entry]] = row + 1
    for row in range(size):
        for pivot in range(row):
            if factors[row, pivot] != 0:
                share = factors[row, pivot] / factors[pivot, pivot]
                for column in range(np.uint64(pivot + 1), ends[pivot]):
                    factors[row, column] -= share * factors[pivot, column]
                if ends[pivot] > ends[row]:
                    ends[row] = ends[pivot]
        if factors[row, row] == 0:
            return False
    return True


@kernel
def _substitute(factors: Array, answer: Array) -> None:
    """With the transpose factored, each pass runs along rows and holds no sum, so it is vectorised."""
    size = len(answer)
    for pivot in range(size):
        share = answer[pivot] / factors[pivot, pivot]
        for column in range(np.uint64(pivot + 1), np.uint64(size)):
            answer[column] -= share * factors[pivot, column]
    for pivot in range(size - 1, -1, -1):
        share = answer[pivot] = answer[pivot] / factors[pivot, pivot]
        for column in range(np.uint64(pivot)):
            answer[column] -= share * factors[pivot, column]


def _fixed_point(swept: Callable[[Array, Array], Array], known: Array) -> Array | None:
    """Of `swept(values, known)`, by BiCGSTAB or else by GMRES, whose steps cost more."""
    known = np.array(known, float)
    zero, solvers = np.zeros(len(known)), scipy.sparse.linalg
    first = swept(zero, known)
    if not 0 < (size := np.abs(first).max()) < np.inf:
        return first if size == 0 else None
    change = solvers.LinearOperator(
        (len(known),) * 2, lambda values: values - swept(values, zero), dtype=float
    )
    for method, steps in ((solvers.bicgstab, MOST_STEPS), (solvers.lgmres, 20)):
        with np.errstate(all="ignore"):
            answer, unfinished = method(change, first / size, rtol=PRECISION, maxiter=steps)
        if not unfinished and np.isfinite(answer).all():
            return swept(size * answer, known)
    return None


@kernel
def _sweep(matrix: Sparse, diagonal: Array, values: Array, known: Array, upwards: bool) -> None:
    """Solve each equation in turn. States are mostly numbered as play reaches them, and values flow back."""
    starts, columns, entries, size = matrix
    for turn in range(size):
        row, total = np.uint64(turn if upwards else size - 1 - turn), 0.0
        values[row] = 0.0
        for entry in range(starts[row], starts[row + np.uint64(1)]):
            total += entries[entry] * values[columns[entry]]
        values[row] = (known[row] - total) / diagonal[row]


def _work(matrix: Any) -> float:
    """Of factoring it as a band. A chain that mixes well has a wide one, and is quick to iterate."""
    places, entries = np.argsort(scipy.sparse.csgraph.reverse_cuthill_mckee(matrix)), matrix.tocoo()
    return len(places) * float(np.abs(places[entries.row] - places[entries.col]).max()) ** 2
