"""Random streams that are the same compiled and plain, whatever the number of threads."""

from typing import Any

import numpy as np

from heaters_lib.support.checks import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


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
