"""A game's numbers, checked and read-only: what both sampling and the exact solvers read."""

import dataclasses
import hashlib
import math
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from heaters_lib.envs import outcomes
from heaters_lib.envs.lotteries import spans
from heaters_lib.envs.masks import Mask
from heaters_lib.envs.views import View
from heaters_lib.support import checks
from heaters_lib.support.checks import TOLERANCE, Array, fault, not_distributions
from heaters_lib.support.memory import require_memory

MOST_STATES = 2_000_000  # each has a label, and so takes Python's time


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GameTables:
    """For each state and joint action, a short list of outcomes.

    A row is a block with a joint action, numbered like `numpy.ravel_multi_index((block, *actions), ...)`.
    Each state has a block of its own, unless `blocks` lets those with the same outcomes share one.
    The outcomes of all rows lie end to end, and `offsets` says where each row's begin. All are possible.
    A row has none if the `mask` rules its joint action out.
    """

    offsets: Array  # [row + 1]
    probabilities: Array  # [outcome]
    next_states: Array  # [outcome]
    rewards: Array  # [outcome, agent]
    terminal: Array  # [outcome]
    start: Array  # [state]
    states: tuple[Hashable, ...]  # a label for each state
    actions: tuple[tuple[Hashable, ...], ...]  # a label for each action of each agent
    discount: float = 0.9
    name: str = "game"
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # what built it, as plain data
    blocks: Array = None  # type: ignore[assignment]  # [state]
    views: tuple[View, ...] = ()  # one for each seat, or none if all see the state
    steps: int | None = None  # of an episode, if the game has a length of its own
    mask: Mask | None = None  # unless every action is legal in every state
    lotteries: View | None = None  # from which the next states with numbers from `n_states` on are drawn

    @property
    def n_agents(self) -> int:
        """The number of agents, or players."""
        return len(self.actions)

    @property
    def n_states(self) -> int:
        """The number of states."""
        return len(self.states)

    @cached_property
    def action_counts(self) -> tuple[int, ...]:
        """The number of actions of each agent."""
        return tuple(map(len, self.actions))

    @property
    def legal(self) -> Array:
        """Whether each action may be played, [agent, state, action]. None may, out of its agent's turn."""
        return self.mask.legal if self.mask else self._all_actions(self.n_states)

    def _all_actions(self, rows: int) -> Array:
        has = np.arange(max(self.action_counts)) < np.array(self.action_counts)[:, None, None]
        return np.broadcast_to(has, (len(has), rows, has.shape[2]))

    @cached_property
    def policy_mask(self) -> Mask | None:
        """The `mask` with the rows of a policy, which in an observed game stand for observations."""
        if not self.mask or not self.views:
            return self.mask
        legal = self._all_actions(max(self.observation_counts)).copy()
        goes_on = np.asarray(self.mask.moves.any(axis=0))
        for seat, (view, own) in enumerate(zip(self.views, self.mask.legal, strict=True)):
            states, seen = view.states[goes_on[view.states]], view.numbers[goes_on[view.states]]
            legal[seat, : len(view.labels)], legal[seat, seen] = False, own[states]
            for entry in np.flatnonzero((legal[seat, seen] != own[states]).any(axis=1))[:1]:
                one, other = self.states[states[entry]], self.states[states[seen == seen[entry]][-1]]
                raise ValueError(
                    f"Seat {seat} sees {view.labels[seen[entry]]!r} in both state {one!r} and state "
                    f"{other!r}, but its legal actions differ there, which would tell it more than it sees. "
                    "An observation must show whether the seat moves, and what it may do"
                )
        return Mask(legal, self.action_counts)

    @cached_property
    def expected_rewards(self) -> Array:
        """The expected immediate rewards [agent, state, a1, ..., an].

        In a matrix game, `expected_rewards[:, 0]` holds each player's table of payoffs. An illegal joint
        action has 0, and a seat that does not move counts as playing its action 0.
        """
        mean = np.moveaxis(self._by_state(self._row_means(self.rewards), "A table"), 2, 0)
        mean = mean if self.shares_blocks else np.ascontiguousarray(mean)
        mean.flags.writeable = False
        return mean.reshape(self.n_agents, self.n_states, *self.action_counts)

    @property
    def transitions(self) -> Array:
        """The transition probabilities [state, a1, ..., an, next state], as a dense array.

        Outcomes that end the episode are left out, so a row sums to the probability that play goes on.
        """
        require_memory(8 * len(self.offsets) * self.n_states, f"The dense kernel of {self.name!r}")
        dense, game = np.zeros((len(self.offsets) - 1, self.n_states)), self._spelled_out()
        np.add.at(dense, (game.rows, game.next_states), game.probabilities * ~game.terminal)
        return self._by_state(dense, "The dense kernel").reshape(self.n_states, *self.action_counts, -1)

    @property
    def is_cooperative(self) -> bool:
        """Whether every outcome pays all agents the same, as in a team game with a common reward."""
        gaps = np.abs(self.rewards - self.rewards[:, :1])
        return bool((gaps <= 1e-12 * self._reward_sizes()[self.rows, None]).all())

    @property
    def is_zero_sum(self) -> bool:
        """Whether there are two agents, and their expected rewards always cancel."""
        totals = np.abs(self._row_means(self.rewards).sum(axis=1))
        return self.n_agents == 2 and bool((totals <= 1e-12 * self._reward_sizes()).all())

    @property
    def kind(self) -> str:
        """The first of "cooperative", "zero-sum" and "general-sum" that describes the game."""
        return "cooperative" if self.is_cooperative else "zero-sum" if self.is_zero_sum else "general-sum"

    @property
    def observations(self) -> tuple[tuple[Hashable, ...], ...]:
        """For each seat, the labels of what it may see: the states, unless the game is `observed`.

        Observations keep the order of the states if they are states' labels, or if each state has one of its
        own. Otherwise numbers come first, ascending, and then the rest as they are met.
        """
        return tuple(view.labels for view in self.views) or (self.states,) * self.n_agents

    @property
    def observation_counts(self) -> tuple[int, ...]:
        """For each seat, the number of its observations, and so of the rows of its policy."""
        return tuple(map(len, self.observations))

    @property
    def is_fully_observed(self) -> bool:
        """Whether every seat always knows the state."""
        return all(view.shows_state for view in self.views)

    @property
    def has_common_state(self) -> bool:
        """Whether all seats always see the same, without noise, though it may be less than the state."""
        views = self.views
        return all(not view.is_noisy and np.array_equal(view.numbers, views[0].numbers) for view in views)

    @cached_property
    def shares_blocks(self) -> bool:
        """Whether states with the same outcomes store them only once, as in a game `with_memory`."""
        return not np.array_equal(self.blocks, np.arange(self.n_states))

    @property
    def rows(self) -> Array:
        """For each [outcome], the number of the pair of a state and a joint action that it follows.

        That is `blocks[state] * (number of joint actions) + joint action`.
        """
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @property
    def playable_offsets(self) -> Array:
        """The `offsets` of only those rows that have outcomes."""
        return self.offsets[np.append(True, np.diff(self.offsets) > 0)] if self.mask else self.offsets

    @cached_property
    def row_terms(self) -> Array:
        """Terms [agent, state, action] that add up to a joint action's place among those rows."""
        assert self.mask
        terms, sizes = self.mask.places.copy(), np.zeros(self.blocks.max() + 1, int)
        sizes[self.blocks] = self.mask.playable.sum(axis=2).prod(axis=0)
        terms[0] += (sizes.cumsum() - sizes)[self.blocks, None]
        return terms

    @cached_property
    def digest(self) -> str:
        """A hash of the game's numbers, whatever its labels, by which a result recognises its game."""
        content = hashlib.sha256(repr((self.rewards.shape, self.action_counts, self.discount)).encode())
        tables = [getattr(self, field) for field in _ARRAYS if field != "blocks" or self.shares_blocks]
        for view in filter(None, [*self.views, self.lotteries]):
            tables += view.offsets, view.numbers, view.probabilities
        tables += [self.mask.legal] if self.mask else []
        for table in tables:
            content.update(table.tobytes())
        return content.hexdigest()

    @cached_property
    def _block_states(self) -> Array:
        """For each [block], the first state that has it."""
        return np.unique(self.blocks, return_index=True)[1]

    def _row_means(self, values: Array) -> Array:
        return self._by_row(np.add, (self.probabilities * values.T).T)

    def _by_row(self, operation: np.ufunc, values: Array) -> Array:
        """[row, ...], from [outcome, ...]. A row without outcomes has 0."""
        if not self.mask:
            return operation.reduceat(values, self.offsets[:-1])
        table = np.zeros((len(self.offsets) - 1, *values.shape[1:]))
        rows = np.flatnonzero(np.diff(self.offsets))
        table[rows] = operation.reduceat(values, self.offsets[rows])
        return table

    def _spelled_out(self) -> Self:
        """The same game without lotteries: it has an outcome for each state that one may draw."""
        if not (view := self.lotteries):
            return self
        copies = np.diff(view.offsets)[self.next_states]
        refuse_oversize(
            repr(self.name), self.n_states, copies.sum(), self.n_agents, "the states drawn afresh"
        )
        fields: Any = {field: np.repeat(getattr(self, field), copies, axis=0) for field in OUTCOME_FIELDS}
        entries = spans(view.offsets[self.next_states], copies)
        fields["probabilities"] *= view.probabilities[entries]
        fields["next_states"] = view.numbers[entries]
        fields["offsets"] = np.append(0, copies.cumsum())[self.offsets]
        return dataclasses.replace(self, **fields, lotteries=None)

    def _by_state(self, table: Array, what: str) -> Array:
        """[state, joint action, ...], from [row, ...]."""
        table = table.reshape(-1, math.prod(self.action_counts), *table.shape[1:])
        if not self.shares_blocks:
            return table
        if len(table) == 1:
            return np.broadcast_to(table, (self.n_states, *table.shape[1:]))
        require_memory(table[0].nbytes * self.n_states, f"{what} of {self.name!r}, over all its states,")
        return table[self.blocks]

    def _reward_sizes(self) -> Array:
        """[row]: what rounding is measured against, so that one huge reward hides no difference elsewhere."""
        sizes = self._by_row(np.maximum, np.abs(self.rewards).max(axis=1))
        return np.maximum(sizes, min(1.0, sizes.max()))

    def __post_init__(self) -> None:
        """Copy and check what was given, drop the impossible outcomes, and lock the arrays."""
        fields = vars(self)  # a frozen dataclass refuses plain assignment
        for field, checker in _SCALARS.items():
            with checks.naming(self.name, field):
                fields[field] = checker.validate_python(fields[field])
        fields.update(actions=outcomes.action_labels(self.actions), states=tuple(self.states))
        fields["blocks"] = np.arange(self.n_states) if self.blocks is None else self.blocks
        fields |= {field: np.array(fields[field], dtype=kind, order="C") for field, kind in _ARRAYS.items()}
        self._check_shapes()
        self._check_numbers()
        possible = self.probabilities > 0
        fields["offsets"] = np.append(0, possible.cumsum())[self.offsets]
        fields |= {field: fields[field][possible] for field in OUTCOME_FIELDS}
        np.maximum(self.start, 0, out=self.start)
        totals = self._by_row(np.add, self.probabilities)[self.rows]
        for distribution, total in ((self.probabilities, totals), (self.start, self.start.sum())):
            distribution /= np.where(np.abs(total - 1) > 1e-12, total, 1)
        for field in _ARRAYS:
            fields[field].flags.writeable = False
        if self.mask and self.mask.legal.sum() == self.n_states * sum(self.action_counts):
            fields["mask"] = None
        self._check_turns()

    def _check_turns(self) -> None:
        if self.mask and self.policy_mask:  # making the latter checks it
            entered = np.append(np.flatnonzero(self.start), self.next_states[~self.terminal])
            if self.lotteries:
                entered = np.append(entered, self.lotteries.numbers[self.n_states :])
            for state in np.intersect1d(entered, np.flatnonzero(~self.mask.moves.any(axis=0)))[:1]:
                raise ValueError(
                    f"In state {self.states[state]!r}, no seat has a legal action, and play can get there. "
                    "If the game is over, mark the outcomes that lead there as terminal. If chance moves, "
                    "make its draw part of those outcomes, or of the start"
                )

    def _check_shapes(self) -> None:
        if not self.states:
            raise ValueError("A game needs a state")
        count = self.offsets.max(initial=0)
        if self.views and [len(view.offsets) - 1 for view in self.views] != [self.n_states] * self.n_agents:
            raise ValueError("views must hold one view of these states for each seat: use observed")
        if self.mask and (self.mask.counts, self.mask.legal.shape[1]) != (self.action_counts, self.n_states):
            raise ValueError("legal must be for these states and actions")
        if self.blocks.min(initial=0) < 0:
            raise ValueError("blocks must hold numbers from 0")
        expected = dict.fromkeys(OUTCOME_FIELDS, (count,)) | {
            "offsets": ((self.blocks.max(initial=0) + 1) * math.prod(self.action_counts) + 1,),
            "rewards": (count, self.n_agents),
            "start": (self.n_states,),
            "blocks": (self.n_states,),
        }
        for field, shape in expected.items():
            if (given := getattr(self, field).shape) != shape:
                sizes = f"{self.n_states} states and {self.action_counts} actions"
                raise ValueError(f"{field} has shape {given}, but {sizes} need {shape}")

    def _check_numbers(self) -> None:
        if not_distributions(self.start):
            raise ValueError(f"The start probabilities {fault(self.start)}")
        rows = self.rows
        totals = np.bincount(rows, self.probabilities, len(self.offsets) - 1)
        wanted = self.mask.joint[self._block_states].ravel() if self.mask else 1
        unsummed = np.flatnonzero(abs(totals - wanted) > TOLERANCE)
        for row in [*rows[~(self.probabilities >= -1e-12)][:1], *unsummed[:1]]:
            listed = self.probabilities[rows == row]
            raise ValueError(f"{self._place(row)}, the probabilities {fault(listed)}")
        for outcome, agent in np.argwhere(~np.isfinite(self.rewards))[:1]:
            reward = self.rewards[outcome, agent]
            raise ValueError(f"{self._place(rows[outcome])}, the reward of agent {agent} is {reward}")
        targets = len(self.lotteries.offsets) - 1 if self.lotteries else self.n_states
        for row in rows[(self.next_states < 0) | (self.next_states >= targets)][:1]:
            raise ValueError(f"{self._place(row)}, a next state is not one of the game's")

    def _place(self, row: int) -> str:
        block, *indices = np.unravel_index(row, (self.n_states, *self.action_counts))
        state = np.argmax(self.blocks == block)
        parts = zip(self.actions, indices, self.legal[:, state], strict=True)
        return outcomes.place(
            self.states[state], tuple(own[k] if any(may) else None for own, k, may in parts)
        )


def refuse_oversize(name: str, states: int, listed: int, agents: int, reduce: str) -> None:
    """Before any table is made, for so many states and outcomes. `reduce` names the settings to lower."""
    if states > MOST_STATES:
        size = f"{states:,}" if states < 10**15 else f"10^{math.log10(states):.0f}"
        raise ValueError(f"{name} has about {size} states, and the limit is {MOST_STATES:,}: reduce {reduce}")
    needed = 4 * listed * (25 + 8 * agents) + 400 * states
    require_memory(needed, f"{name}, with {states:,} states and {listed:,} outcomes,", reduce)


_SCALARS = {"discount": checks.adapter(checks.Probability), "steps": checks.adapter(checks.Count | None)}
OUTCOME_FIELDS = {"probabilities": float, "next_states": np.int64, "rewards": float, "terminal": bool}
_ARRAYS = {"offsets": np.int64, **OUTCOME_FIELDS, "start": float, "blocks": np.int64}
