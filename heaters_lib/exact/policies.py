"""One policy of all agents, as the exact solvers take it: over states, and over joint actions."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from heaters_lib.compiler.kernels import kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.policies import independent
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory


@dataclasses.dataclass(frozen=True, eq=False)
class Profile:
    """A policy profile over a horizon. A stationary one has one table, and any other has one a step."""

    tables: Array  # [step, agent, state, action], or a joint policy [step, state, joint action]
    steps: int | None
    counts: tuple[int, ...] = ()  # of each agent's actions, unless it is joint
    observing: "Profile | None" = None  # in an observed game, the same with a row for each observation

    @classmethod
    def of(cls, game: MarkovGame, tables: Array, steps: int | None, is_joint: bool = False) -> "Profile":
        """From checked [step, agent, state, action] or [step, state, a1, ..., an]."""
        if len(tables) > 1 and (steps is None or steps > len(tables)):
            raise ValueError(
                f"This policy depends on the step and lasts {len(tables)} steps, so it cannot be played "
                f"{'without a horizon' if steps is None else f'for {steps}'}. "
                f"Solve with steps={steps} for one that can"
            )
        tables = tables[:steps].reshape(*tables[:steps].shape[:2], -1) if is_joint else tables[:steps]
        totals = tables.sum(axis=-1, keepdims=True)  # rows that only pad may be empty
        given = cls(tables / np.where(totals > 0, totals, 1), steps, () if is_joint else game.action_counts)
        if not game.views:
            return given
        # Each seat's noise is its own, so a policy over observations is a policy over states.
        if is_joint:
            return cls(given.tables[:, game.views[0].numbers], steps, observing=given)
        by_state = [
            [view.matrix @ own[: len(view.labels)] for view, own in zip(game.views, table, strict=True)]
            for table in given.tables
        ]
        return cls(np.array(by_state), steps, given.counts, given)

    @property
    def as_given(self) -> "Profile":
        return self.observing or self

    @property
    def is_joint(self) -> bool:
        return not self.counts

    @cached_property
    def joint(self) -> Array:
        """[step, state, joint action]."""
        if self.is_joint:
            return self.tables
        size = 16 * self.tables[:, 0, :, 0].size * math.prod(self.counts)
        require_memory(size, "This policy, over joint actions,")
        return independent(self.counts, self.tables)

    def sparse_joint(self, step: int, free: int, first_rows: Array, n_rows: int) -> Sparse:
        """The probability of each of a model's rows, so listed that a pure policy costs one entry a state.

        It has a line for each state or, if `free` is an agent and not -1, for each state and action of it.
        """
        table, counts = np.ascontiguousarray(self.tables[step]), np.array(self.counts)
        supports = np.count_nonzero(table, axis=2)[np.arange(len(counts)) != free]
        lengths = supports.prod(axis=0).repeat(counts[free] if free >= 0 else 1)
        require_memory(24 * int(lengths.sum()), "This policy, over joint actions,")
        matrix = Sparse.blank(len(lengths), n_rows, int(lengths.sum()))
        _multiply_out(table, counts, free, first_rows, matrix)
        return matrix

    def phases(self) -> list[tuple[int, int]]:
        """The first step and the length of each stretch in which the table stays the same."""
        if len(self.tables) == 1:
            return [(0, self.steps or 1)]
        flat = self.tables.reshape(len(self.tables), -1)
        firsts = [0, *(1 + np.flatnonzero((flat[1:] != flat[:-1]).any(axis=1))).tolist()]
        return [(first, end - first) for first, end in itertools.pairwise([*firsts, len(flat)])]


def uniform_table(game: MarkovGame) -> Array:
    if mask := game.policy_mask:
        return mask.playable / mask.playable.sum(axis=2, keepdims=True)
    counts = np.array(game.action_counts)[:, None, None]
    return np.repeat((np.arange(counts.max()) < counts) / counts, max(game.observation_counts), axis=1)


def trembling(game: MarkovGame, joint: Array, epsilons: Sequence[float]) -> Array:
    """A joint policy [step, state, a1, ..., an], if each agent acts at random with its own probability."""
    for axis, (epsilon, uniform) in enumerate(zip(epsilons, uniform_table(game), strict=True), start=2):
        others = [other for other in range(2, joint.ndim) if other != axis]
        random = np.expand_dims(uniform[None, :, : joint.shape[axis]], others)
        joint = (1 - epsilon) * joint + epsilon * joint.sum(axis=axis, keepdims=True) * random
    return joint


@kernel
def _multiply_out(policy: Array, counts: Array, free: int, first_rows: Array, matrix: Sparse) -> None:
    """Each line grows in place, by one agent at a time."""
    starts, rows, weights, _ = matrix
    choices, first = counts[free] if free >= 0 else 1, np.int64(0)
    for state in range(len(first_rows)):
        for choice in range(choices):
            rows[first], weights[first], filled = 0, 1.0, np.int64(1)
            for agent in range(len(counts)):
                count, used = counts[agent], np.int64(0)
                for action in range(count):
                    used += action == choice if agent == free else policy[agent, state, action] != 0
                place = first + filled * used
                for earlier in range(first + filled - 1, first - 1, -1):  # so nothing is overwritten unread
                    joint, weight = rows[earlier], weights[earlier]
                    for action in range(count - 1, -1, -1):
                        factor = 1.0 * (action == choice) if agent == free else policy[agent, state, action]
                        if factor != 0:
                            place -= 1
                            rows[place], weights[place] = joint * count + action, weight * factor
                filled *= used
            for entry in range(first, first + filled):
                rows[entry] += first_rows[state]
            first += filled
            starts[state * choices + choice + 1] = first
