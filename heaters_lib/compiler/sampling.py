"""A game as the training loops sample it: tables that turn one draw into an outcome."""

import functools
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from heaters_lib.compiler.kernels import kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array

_LOW_HALF = np.uint64(0xFFFFFFFF)
_ILLEGAL = -(2**30)  # the term of an illegal action, which makes the number of its row negative
_SMALL_TABLE = 250_000  # columns
_FITS_THE_CACHE = 250_000  # bytes, beside the learners' tables in a processor's second level


class Sampler(NamedTuple):
    """Alias tables for the outcomes of each state and joint action, for the start, and for observations."""

    blocks: Array | None  # for each state, the block of rows here that has its outcomes
    thresholds: Array
    spans: Array | None
    outcomes: Array  # records of each agent's reward, the next state, and whether it is terminal
    start_thresholds: Array
    starts: Array
    sights: tuple[tuple[Any, ...], ...]  # for each seat of an observed game
    lotteries: tuple[Any, ...] | None  # like a sight, for next states that are drawn afresh
    turns: Array | None  # [state, seat]: whether it moves
    terms: Array | None  # [state, seat, action]: the game's `row_terms`

    @classmethod
    @functools.lru_cache(1)  # a sweep or a tournament trains in one game many times
    def of(cls, game: MarkovGame) -> Self:
        thresholds, spans, choices = alias_table(game.probabilities, game.playable_offsets)
        columns = {f"reward{agent}": game.rewards[:, agent] for agent in range(game.n_agents)}
        columns |= {"next_state": game.next_states.astype(np.uint32), "terminal": game.terminal}
        outcomes = np.zeros(
            choices.size, np.dtype([(name, c.dtype) for name, c in columns.items()], align=True)
        )
        for name, column in columns.items():
            outcomes[name] = column[choices]
        start_thresholds, _, starts = alias_table(game.start, np.array([0, game.n_states]))
        blocks = game.blocks.astype(np.uint32) if game.shares_blocks else None
        if blocks is None and not game.mask and spans is None and outcomes.nbytes > _FITS_THE_CACHE:
            blocks, thresholds, outcomes = _without_repeats(thresholds, outcomes, game.n_states)
        sights = tuple(map(_sight, game.views))
        lotteries = _noisy_sight(game.lotteries) if game.lotteries else None
        start = start_thresholds, starts.astype(np.uint32)
        return cls(blocks, thresholds, spans, outcomes, *start, sights, lotteries, *_turns(game))

    def first_state(self, bits: np.uint64) -> Any:
        return self.starts[alias_draw(self.start_thresholds, None, np.uint64(0), bits)]

    def outcome(self, row: int, bits: np.uint64) -> tuple[tuple[Any, ...], Any, Any]:
        """The rewards, the next state, and whether it is terminal."""
        *rewards, next_state, terminal = self.outcomes[
            alias_draw(self.thresholds, self.spans, np.uint64(row), bits)
        ]
        return tuple(rewards), np.int64(next_state), terminal


def block_of(blocks: Array | None, state: int) -> np.int64:
    if blocks is None:  # settled when this is compiled
        return np.int64(state)
    return np.int64(blocks[np.uint64(state)])


def observation(sight: tuple[Any, ...], state: int) -> np.int64:
    return np.int64(sight[2][np.uint64(state)])


def noisy_observation(sight: tuple[Any, ...], state: int, bits: np.uint64) -> np.int64:
    thresholds, spans, seen = sight
    return np.int64(seen[alias_draw(thresholds, spans, np.uint64(state), bits)])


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


def _turns(game: MarkovGame) -> tuple[Array | None, Array | None]:
    if not game.mask:
        return None, None
    terms = np.where(game.mask.playable, game.row_terms, _ILLEGAL).swapaxes(0, 1)
    return np.ascontiguousarray(game.mask.moves.T), np.ascontiguousarray(terms, np.int32)


def _sight(view: Any) -> tuple[Any, ...]:
    """What `observation` reads or, if there is noise, `noisy_observation`."""
    return _noisy_sight(view) if view.is_noisy else (None, None, view.numbers.astype(np.uint32))


def _noisy_sight(view: Any) -> tuple[Any, ...]:
    thresholds, spans, choices = alias_table(view.probabilities, view.offsets)
    return thresholds, spans, view.numbers[choices].astype(np.uint32)


def _without_repeats(thresholds: Array, outcomes: Array, states: int) -> tuple[Array | None, Array, Array]:
    """Let equal states share a block, if most are repeats, as in a game with a memory written by hand."""
    tables = thresholds.reshape(states, -1), outcomes.reshape(states, -1)
    content = np.hstack([table.view(np.uint8) for table in tables])
    blocks, kept = pd.factorize(content.view(f"V{content.shape[1]}").ravel().astype(object))
    if 2 * len(kept) > states:
        return None, thresholds, outcomes
    firsts = np.unique(blocks, return_index=True)[1]
    kept_thresholds = tables[0][firsts].reshape(-1, thresholds.shape[1])
    return blocks.astype(np.uint32), kept_thresholds, tables[1][firsts].ravel()


@kernel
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
