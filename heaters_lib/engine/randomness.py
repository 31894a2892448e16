"""Random streams, and the tables that turn one draw into an outcome."""

from typing import Any

import numpy as np
from numba import njit

from heaters_lib.support.checks import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_SMALL_TABLE = 250_000  # columns


def streams(seed: int, run: int, count: int) -> Array:
    """Starting points that depend on (seed, run) alone, so runs can be trained in any order."""
    return np.random.SeedSequence(seed, spawn_key=(run,)).generate_state(count, np.uint64)


def next_bits(owner: Any) -> np.uint64:
    """64 bits from `owner._stream`, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    owner._stream += _GOLDEN
    bits = owner._stream
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


def uniform(bits: np.uint64) -> float:
    """A number in [0, 1) from the top 53 bits."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


def alias_draw(thresholds: Array, spans: Array | None, row: np.uint64, bits: np.uint64) -> np.uint64:
    """An index into the choices of `alias_table`, without a branch."""
    if spans is None:  # settled when this is compiled
        width = np.uint64(thresholds.shape[1])
        first = row * width
    else:
        first, width = spans[row], spans[row + np.uint64(1)] - spans[row]
    column = first + (((bits & _LOW_HALF) * width) >> np.uint64(32))
    return np.uint64(2) * column + np.uint64(bits >> np.uint64(11) >= thresholds.flat[column])


def alias_table(probabilities: Array, offsets: Array) -> tuple[Array, Array | None, Array]:
    """Walker's alias method for rows that lie end to end: thresholds, spans, and two choices for each column.

    Where that costs little, all rows get one width and `spans` is None, which saves a look-up in each draw.
    """
    counts = np.diff(offsets)
    even = len(counts) * counts.max() <= max(4 * len(probabilities), _SMALL_TABLE)
    widths = np.full_like(counts, counts.max()) if even else counts
    spans = np.append(0, widths.cumsum())
    columns = np.arange(len(probabilities)) + np.repeat(spans[:-1] - offsets[:-1], counts)
    kept, own = np.zeros(spans[-1]), np.zeros(spans[-1], np.int64)
    kept[columns], own[columns] = probabilities * np.repeat(widths, counts), np.arange(len(columns))
    alias = np.arange(spans[-1])
    _pair_columns(kept, alias, np.lexsort((kept >= 1, np.repeat(spans[:-1], widths))), spans)
    thresholds = (np.clip(kept, 0, 1) * 2.0**53).astype(np.uint64).reshape(len(counts) if even else 1, -1)
    return thresholds, None if even else spans.astype(np.uint64), np.stack([own, own[alias]], axis=-1).ravel()


@njit(nogil=True)
def _pair_columns(kept: Array, alias: Array, order: Array, spans: Array) -> None:
    """Top up each light column from a heavy one; `order` lists each row's light columns first."""
    for row in range(len(spans) - 1):
        first, end = spans[row], spans[row + 1]
        heaviest = donor = first
        for column in range(first, end):
            heaviest = column if kept[column] > kept[heaviest] else heaviest
            donor += kept[column] < 1
        for column in range(first, end):
            alias[column] = heaviest  # for those that rounding leaves without a donor
        for light in range(first, end):
            if light >= donor or donor == end:
                break
            column, heavy = order[light], order[donor]
            alias[column] = heavy
            kept[heavy] -= 1 - kept[column]
            if kept[heavy] < 1:
                donor += 1
