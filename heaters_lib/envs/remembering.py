"""The tables of a game whose state also holds the last joint actions."""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from heaters_lib.envs.lotteries import spans
from heaters_lib.envs.masks import Mask
from heaters_lib.envs.tables import OUTCOME_FIELDS, GameTables, refuse_oversize
from heaters_lib.envs.views import View
from heaters_lib.support.checks import Array

REDUCE = "the memory, the players or their actions"


class Histories:
    """A state and the joint actions before it, as one number: a digit for each, with the newest last."""

    def __init__(self, game: GameTables, steps: int) -> None:
        self.game, self.steps, self.width = game, steps, math.prod(game.action_counts)
        self.labels, self.row_digits = _remembered(game)
        self.joints = len(self.labels)
        self.base = self.joints + 1  # the highest digit stands for a step before the first
        self.pasts, self.recent = self.base**steps, self.base ** (steps - 1)
        self.name = f"{game.name!r} with a memory of {steps}"
        refuse_oversize(self.name, self.joints**steps, self.joints**steps, game.n_agents, REDUCE)

    def openings(self, states: Array, random: bool) -> Array:
        """[state, past]."""
        pasts = np.array([self.pasts - 1])
        for _ in range(self.steps * random):
            pasts = (pasts[:, None] % self.recent * self.base + np.arange(self.joints)).ravel()
        return states[:, None] * self.pasts + pasts

    def following(self, codes: Array) -> tuple[Array, Array, Array, Array]:
        """For these histories: the block of each, the blocks' offsets, and each outcome and where it leads.

        Histories that differ only in their oldest joint action have the same outcomes, and share a block.
        """
        game = self.game
        without_oldest = game.blocks[codes // self.pasts] * self.recent + codes % self.recent
        keys, blocks = np.unique(without_oldest, return_inverse=True)
        sizes = np.diff(game.offsets[:: self.width])
        refuse_oversize(self.name, len(codes), sizes[keys // self.recent].sum(), game.n_agents, REDUCE)
        rows = (keys[:, None] // self.recent * self.width + np.arange(self.width)).ravel()
        pasts = (keys % self.recent * self.base).repeat(self.width) + self.row_digits[rows]
        counts = np.diff(game.offsets)[rows]
        offsets, outcomes = np.append(0, counts.cumsum()), spans(game.offsets[rows], counts)
        return blocks, offsets, outcomes, game.next_states[outcomes] * self.pasts + pasts.repeat(counts)

    def possible(self, openings: Array) -> Array:
        """The histories of the opening steps, and every full one that some state can lead to."""
        found, full = [openings.ravel()], self.openings(np.arange(self.game.n_states), False).ravel()
        for left in reversed(range(self.steps)):
            full = pd.unique(self.following(full)[-1])
            refuse_oversize(self.name, len(full) * self.joints**left, 0, 0, REDUCE)
            found.append(pd.unique(self.following(found[-1])[-1]))
        return np.sort(pd.unique(np.concatenate([*found, full])))

    def digits(self, codes: Array) -> Array:
        return codes[:, None] // self.base ** np.arange(self.steps)[::-1] % self.base


def fields(game: GameTables, steps: int, random_past: bool) -> dict[str, Any]:
    """The fields that `with_memory` changes."""
    histories, starts = Histories(game, steps), np.flatnonzero(game.start)
    refuse_oversize(histories.name, len(starts) * histories.joints ** (steps * random_past), 0, 0, REDUCE)
    openings = histories.openings(starts, random_past)
    ascending = histories.possible(openings)
    # Full histories come first, so that a matrix game's are numbered like its joint actions.
    order = np.argsort(histories.digits(ascending)[:, 0] == histories.joints, kind="stable")
    codes, numbers = ascending[order], np.argsort(order)
    blocks, offsets, outcomes, reached = histories.following(codes)
    start = np.zeros(len(codes))
    start[numbers[ascending.searchsorted(openings)]] = game.start[starts, None] / openings.shape[1]

    joints, digits = histories.labels, histories.digits(codes).tolist()
    pasts = [tuple(joints[digit] for digit in past if digit < len(joints)) for past in digits]
    pairs = list(zip((codes // histories.pasts).tolist(), pasts, strict=True))
    states = [_label(game.states[state], past, game.n_states) for state, past in pairs]
    return {field: getattr(game, field)[outcomes] for field in OUTCOME_FIELDS} | {
        "offsets": offsets,
        "blocks": blocks,
        "next_states": numbers[ascending.searchsorted(reached)],
        "start": start,
        "states": states,
        "views": tuple(_with_past(view, pairs, states) for view in game.views),
        "mask": game.mask and Mask(game.legal[:, codes // histories.pasts], game.action_counts),
    }


def _remembered(game: GameTables) -> tuple[list[tuple[Hashable, ...]], Array]:
    """The playable joint actions, with None for a seat that does not move, and which each row is."""
    if not game.mask:
        joints = list(itertools.product(*game.actions))
        return joints, np.arange(len(game.offsets) - 1) % len(joints)
    moves, rows = game.mask.moves[:, game._block_states], np.unique(game.rows)
    blocks, *actions = np.unravel_index(rows, (moves.shape[1], *game.action_counts))
    played = np.where(moves[:, blocks], actions, -1).T
    is_move, digits = played.max(axis=1) >= 0, np.zeros(len(game.offsets) - 1, int)
    kinds, digits[rows[is_move]] = np.unique(played[is_move], axis=0, return_inverse=True)
    labels = [(*own, None) for own in game.actions]
    return [tuple(own[k] for own, k in zip(labels, kind, strict=True)) for kind in kinds], digits


def _label(now: Hashable, past: Hashable, choices: int) -> Hashable:
    return past if choices == 1 else (now, past)


def _with_past(view: View, pairs: list[tuple[int, Any]], states: list[Hashable]) -> View:
    seen = [
        {_label(now, past, len(view.labels)): p for now, p in view.possible(state).items()}
        for state, past in pairs
    ]
    return View.listing(seen, states)
