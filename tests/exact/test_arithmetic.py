"""The compiled pieces, against NumPy on dense tables."""

import numpy as np
import pytest

from heaters_lib import envs, exact
from heaters_lib.exact import backward_induction
from heaters_lib.exact.bellman import Endless
from heaters_lib.exact.linear_systems import LargeSystem, SmallSystem
from heaters_lib.exact.sparse_rows import Sparse

SEEDS = range(20)


def ragged(rng, height, width):
    """With empty rows, stored zeros, and columns that repeat and are out of order."""
    starts = np.append(0, rng.integers(6, size=height).cumsum())
    return Sparse.of(starts, rng.integers(width, size=starts[-1]), rng.integers(4, size=starts[-1]), width)


def dense(matrix):
    return matrix.for_scipy().toarray()


def stored(table):
    rows, columns = table.nonzero()
    return Sparse.of(np.searchsorted(rows, range(len(table) + 1)), columns, table[rows, columns], len(table))


def test_sparse_products_are_the_dense_ones_and_store_nothing_needless():
    for rng in map(np.random.default_rng, SEEDS):
        height, middle, width = rng.integers(1, 9, 3).tolist()
        left, right, vector = ragged(rng, height, middle), ragged(rng, middle, width), rng.random(middle)
        product = left.times(right)
        assert (dense(product) == dense(left) @ dense(right)).all()
        assert len(product.entries) == np.count_nonzero(dense(product))
        assert left @ vector == pytest.approx(dense(left) @ vector)
        assert (dense(left.transposed()) == dense(left).T).all()


@pytest.mark.parametrize("kind", [SmallSystem, LargeSystem])
def test_a_chains_equations_are_solved_both_ways_or_refused(kind):
    for rng in map(np.random.default_rng, SEEDS):
        size = int(rng.integers(1, 40))
        moves, known = dense(ragged(rng, size, size)), rng.normal(size=size)
        table = np.diag(moves.sum(axis=1) + 0.1) - moves
        system = kind(stored(table))
        assert system.solve(known) == pytest.approx(np.linalg.solve(table, known))
        assert system.solve(known, transposed=True) == pytest.approx(np.linalg.solve(table.T, known))
    with pytest.raises(Endless):
        kind(stored(np.array([[1.0, -1], [-1, 1]]))).solve(np.ones(2))


def test_sweeping_in_bursts_changes_no_digit(monkeypatch):
    room = envs.heaters()
    whole = exact.best_response_gain(room, exact.uniform_policy(room), 50)
    monkeypatch.setattr(backward_induction, "BURST", 1000)
    assert (exact.best_response_gain(room, exact.uniform_policy(room), 50) == whole).all()
