"""One policy as the exact solvers take it: over states, and as a distribution over joint actions."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_policy
from heaters_lib.policies import independent
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory


@dataclasses.dataclass(frozen=True, eq=False)
class Play:
    """A policy over a horizon. It has one rule, or one for each step."""

    rules: Array  # [rule, agent, state, action], or a joint policy [rule, state, joint action]
    steps: int | None
    counts: tuple[int, ...] = ()  # of each agent's actions, unless it is joint
    observing: "Play | None" = None  # in an observed game, the same with a row for each observation

    @property
    def as_given(self) -> "Play":
        return self.observing or self

    @property
    def separate(self) -> Array | None:
        return self.rules if self.counts else None

    @cached_property
    def joint(self) -> Array:
        """[rule, state, joint action]."""
        if not self.counts:
            return self.rules
        require_memory(
            16 * self.rules[:, 0, :, 0].size * math.prod(self.counts), "This policy, over joint actions,"
        )
        return independent(self.counts, self.rules)

    def spells(self) -> list[tuple[int, int]]:
        """The number of each rule that differs from the one before, and the steps that it lasts."""
        if len(self.rules) == 1:
            return [(0, self.steps or 1)]
        flat = self.rules.reshape(len(self.rules), -1)
        firsts = [0, *(1 + np.flatnonzero((flat[1:] != flat[:-1]).any(axis=1))).tolist()]
        return [(first, end - first) for first, end in itertools.pairwise([*firsts, len(flat)])]


def uniform_table(game: MarkovGame) -> Array:
    counts = np.array(game.action_counts)[:, None, None]
    return np.repeat((np.arange(counts.max()) < counts) / counts, max(game.observation_counts), axis=1)


def uniform_policy(game: MarkovGame) -> xr.DataArray:
    """Everyone plays at random: (agent, state, action)."""
    return as_policy(game, uniform_table(game)[None], None)


def pure(game: MarkovGame, joint_actions: Array) -> Array:
    """[rule, agent, state, action], from the numbers of joint actions [rule, state]."""
    widest = max(game.action_counts)
    require_memory(8 * joint_actions.size * game.n_agents * widest, "A policy with a rule for each step")
    return np.eye(widest)[np.stack(np.unravel_index(joint_actions, game.action_counts), axis=1)]


def trembling(joint: Array, epsilons: Sequence[float]) -> Array:
    """A joint policy [rule, state, a1, ..., an], if each agent acts at random with a chance of its own."""
    for axis, epsilon in enumerate(epsilons, start=2):
        joint = (1 - epsilon) * joint + epsilon * joint.mean(axis=axis, keepdims=True)
    return joint


def play(game: MarkovGame, rules: Array, steps: int | None, is_joint: bool = False) -> Play:
    """From checked [rule, agent, state, action] or [rule, state, a1, ..., an]."""
    if len(rules) > 1 and (steps is None or steps > len(rules)):
        raise ValueError(
            f"This policy depends on the step and lasts {len(rules)} steps, so it cannot be played "
            f"{'without a horizon' if steps is None else f'for {steps}'}. "
            f"Solve with steps={steps} for one that can"
        )
    rules = rules[:steps].reshape(*rules[:steps].shape[:2], -1) if is_joint else rules[:steps]
    totals = rules.sum(axis=-1, keepdims=True)  # rows that only pad may be empty
    given = Play(rules / np.where(totals > 0, totals, 1), steps, () if is_joint else game.action_counts)
    if not game.views:
        return given
    # Each seat's noise is its own, so a policy over observations is a policy over states.
    if given.separate is None:
        return Play(given.rules[:, game.views[0].numbers], steps, observing=given)
    folded = [
        [view.matrix @ own[: len(view.labels)] for view, own in zip(game.views, rule, strict=True)]
        for rule in given.rules
    ]
    return Play(np.array(folded), steps, given.counts, given)
