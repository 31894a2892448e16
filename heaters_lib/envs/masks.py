"""Which actions are legal where, and so whose turn it is.

Two conventions let tables keep one shape in every state, so that no solver needs to know of a mask.
A seat that does not move counts as playing its action 0: that and the legal actions are *playable*.
And where a table needs an entry for any other action, it repeats that of its *stand-in*, the first playable
one. A copy of an action changes no value and no equilibrium, and `folded` gives its probability back.
"""

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from heaters_lib.support.checks import Array

Legal = Callable[[Any, int], Iterable[Any] | None]


@dataclasses.dataclass(frozen=True, eq=False)
class Mask:
    """The legal actions in each state or, for the policies of an observed game, at each observation."""

    legal: Array  # [agent, state, action]
    counts: tuple[int, ...]  # of each agent's actions

    def __post_init__(self) -> None:
        self.legal.flags.writeable = False

    @cached_property
    def moves(self) -> Array:
        """[agent, state]: whether it is this agent's turn."""
        return np.asarray(self.legal.any(axis=2))

    @cached_property
    def playable(self) -> Array:
        """[agent, state, action]."""
        playable = self.legal.copy()
        playable[..., 0] |= ~self.moves
        return playable

    @cached_property
    def deciders(self) -> Array:
        """[state]: the one agent that has a choice there, or -1 if several have."""
        has_choice = self.playable.sum(axis=2) > 1
        return np.where(has_choice.sum(axis=0) > 1, -1, has_choice.argmax(axis=0))

    @cached_property
    def joint(self) -> Array:
        """[state, joint action]: whether all its parts are playable."""
        return self.summed(~self.playable) == 0

    @cached_property
    def stand_ins(self) -> Array:
        """[state, joint action]: the joint action that it repeats, which is itself if it is playable."""
        own = np.where(self.playable, np.arange(max(self.counts)), self.playable.argmax(axis=2)[..., None])
        return self.summed(own * strides(np.array(self.counts))[:, None, None])

    @cached_property
    def places(self) -> Array:
        """[agent, state, action]. A joint action's add up to its stand-in's rank among the playable ones."""
        ranks = np.where(self.playable, self.playable.cumsum(axis=2) - 1, 0)
        return ranks * strides(self.playable.sum(axis=2))[..., None]

    def summed(self, terms: Array) -> Array:
        """[state, joint action], from a term [agent, state, action] for each of its parts."""
        sums = np.zeros((terms.shape[1], 1), np.result_type(terms, np.int8))
        for own, count in zip(terms, self.counts, strict=True):
            sums = (sums[..., None] + own[:, None, :count]).reshape(len(own), -1)
        return sums

    def folded(self, tables: Array) -> Array:
        """Policies [..., agent, state, action] with weight on legal actions alone."""
        is_first = np.arange(max(self.counts)) == self.playable.argmax(axis=2)[..., None]
        return (tables + is_first * (tables * ~self.playable).sum(axis=-1, keepdims=True)) * self.legal

    def folded_joint(self, tables: Array) -> Array:
        """Joint policies of any shape that ends in states and joint actions, on playable ones alone."""
        cells = (self.stand_ins + np.arange(0, self.joint.size, self.joint.shape[1])[:, None]).ravel()
        folded = [np.bincount(cells, own, cells.size) for own in tables.reshape(-1, cells.size)]
        return np.reshape(folded, tables.shape)


def strides(counts: Array) -> Array:
    """For each agent along the first axis, the product of the later agents' counts."""
    return counts[::-1].cumprod(axis=0)[::-1] // counts


def blanked(mask: Mask | None, table: Array) -> Array:
    """Values [..., state, a1, ..., an], with NaN for the joint actions that cannot be played."""
    return np.where(mask.joint.reshape(-1, *mask.counts), table, np.nan) if mask else table


def from_array(legal: Any, states: int, counts: Sequence[int]) -> Mask:
    """From [agent, state, action], or from a table [state, action] for each agent."""
    if not np.iterable(legal):
        raise ValueError(
            f"legal should be an array [agent, state, action] of true and false (got {legal!r:.60})"
        )
    tables = [np.asarray(own) for own in legal]
    fitting = [[(states, count), (states, max(counts))] for count in counts]
    if len(tables) != len(counts) or any(
        own.shape not in fits for own, fits in zip(tables, fitting, strict=True)
    ):
        shapes = " and ".join(str(own.shape) for own in tables[:4])
        wanted = f"[agent, state, action] = {(len(counts), states, max(counts))}"
        raise ValueError(
            f"legal should be {wanted}, a table for each agent, but its tables' shapes are {shapes}"
        )
    whole = np.zeros((len(counts), states, max(counts)), bool)
    for seat, (own, count) in enumerate(zip(tables, counts, strict=True)):
        if not np.isin(own, (0, 1)).all():
            raise ValueError(
                f"legal must hold true or false for each action, unlike its table for seat {seat}"
            )
        whole[seat, :, :count] = own[:, :count]
    return Mask(whole, tuple(counts))


def asked(legal: Legal, state: Hashable, seat: int, labels: Sequence[Hashable]) -> list[bool]:
    """For each of a seat's actions, whether a user's function allows it."""
    place = f"For seat {seat} in state {state!r}, legal"
    try:
        answer = legal(state, seat)
        is_list = answer is None or (np.iterable(answer) and not isinstance(answer, str))
        listed = list(answer) if is_list and answer is not None else []
    except Exception as error:
        error.add_note(f"{place} failed")
        raise
    # True equals 1, so a row of flags would pass for the actions 0 and 1.
    are_flags = any(isinstance(label, bool | np.bool_) for label in listed)
    are_flags &= not any(isinstance(label, bool | np.bool_) for label in labels)
    are_flags |= len(listed) == len(labels) > 2 and all(
        np.isscalar(each) and each in (0, 1) for each in listed
    )
    if not is_list or are_flags:
        wanted = "a list of actions' labels, and not of flags, which is empty if it is not this seat's turn"
        raise ValueError(f"{place} gave {answer!r:.80}. It should return {wanted}")
    for label in listed:
        if not isinstance(label, Hashable) or label not in labels:
            raise ValueError(f"{place} gave {label!r:.80}, and that seat's actions are {labels!r:.200}")
    return [label in listed for label in labels]
