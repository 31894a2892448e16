"""A sparse matrix that compiled code can read. SciPy's takes longer to build than a small game to solve."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from heaters_lib.compiler.kernels import kernel
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory


class Sparse(NamedTuple):
    """The entries of all rows lie end to end. Unsigned places spare the loops a test for negative ones."""

    starts: Array  # [row + 1]
    columns: Array  # [entry]
    entries: Array  # [entry]
    width: int

    @classmethod
    def of(cls, starts: Array, columns: Array, entries: Array, width: int) -> "Sparse":
        return cls(starts.astype(np.uint64), columns.astype(np.uint32), entries.astype(float), width)

    @classmethod
    def from_scipy(cls, rows: Any) -> "Sparse":
        return cls.of(rows.indptr, rows.indices, rows.data, rows.shape[1])

    @classmethod
    def even(cls, columns: Array, entries: Array, width: int) -> "Sparse":
        """From two tables [..., entry], when every row has as many entries."""
        starts = np.arange(0, entries.size + 1, entries.shape[-1], dtype=np.uint64)
        return cls(starts, columns.ravel().astype(np.uint32, copy=False), entries.ravel(), width)

    @classmethod
    def blank(cls, height: int, width: int, room: int) -> "Sparse":
        """For a kernel to fill with at most `room` entries."""
        return cls(np.zeros(height + 1, np.uint64), np.empty(room, np.uint32), np.empty(room), width)

    def trimmed(self) -> "Sparse":
        """Without the room that was left unfilled."""
        used = self.starts[-1]
        return Sparse(self.starts, self.columns[:used], self.entries[:used], self.width)

    def transposed(self) -> "Sparse":
        return Sparse.from_scipy(self.for_scipy().tocsc().T)

    def for_scipy(self) -> Any:
        index = np.int32 if len(self.entries) < 2**31 else np.int64
        parts = self.entries.copy(), self.columns.astype(index), self.starts.astype(index)
        return scipy.sparse.csr_array(parts, shape=(len(self.starts) - 1, self.width))

    def times(self, other: "Sparse") -> "Sparse":
        """The product, with at most one entry in each place, and none made of zeros."""
        if (room := _most_entries(self, other)) > 10**7:
            require_memory(24 * room, f"A table of {room:,} transitions")
        product = Sparse.blank(len(self.starts) - 1, other.width, room)
        _multiply(self, other, product, np.zeros(other.width, np.uint64))
        return product.trimmed()

    def work_of_squaring(self) -> int:
        return int(np.diff(self.starts)[self.columns].sum())

    def __matmul__(self, vector: Array) -> Array:
        sums = np.zeros(len(self.starts) - 1)
        add_product(self, np.array(vector, float), sums, sums)
        return sums


@kernel
def add_product(matrix: Sparse, vector: Array, base: Array, sums: Array) -> None:
    """Write `base + matrix @ vector` into `sums`."""
    starts, columns, entries, _ = matrix
    for row in range(len(sums)):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += entries[entry] * vector[columns[entry]]
        sums[row] = base[row] + total


@kernel
def _most_entries(left: Sparse, right: Sparse) -> Any:
    starts, columns, entries, _ = left
    right_starts, room = right.starts, np.int64(0)
    for row in range(len(starts) - 1):
        terms = np.int64(0)
        for entry in range(starts[row], starts[row + 1]):
            if entries[entry] != 0:
                terms += np.int64(right_starts[columns[entry] + 1] - right_starts[columns[entry]])
        room += min(terms, np.int64(right.width))
    return room


@kernel
def _multiply(left: Sparse, right: Sparse, product: Sparse, ends: Array) -> None:
    """Row by row (Gustavson, 1978). `ends[column]` is one past that column's latest entry in the product."""
    left_starts, left_columns, left_entries, _ = left
    right_starts, right_columns, right_entries, _ = right
    starts, columns, entries, _ = product
    used, one = starts[0], np.uint64(1)
    for row in range(len(starts) - 1):
        first = used
        for outer in range(left_starts[row], left_starts[row + 1]):
            middle, weight = left_columns[outer], left_entries[outer]
            if weight == 0:
                continue
            for inner in range(right_starts[middle], right_starts[middle + 1]):
                column, term = right_columns[inner], weight * right_entries[inner]
                if ends[column] > first:
                    entries[ends[column] - one] += term
                elif term != 0:
                    columns[used], entries[used] = column, term
                    used += one
                    ends[column] = used
        starts[row + 1] = used
