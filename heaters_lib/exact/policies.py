"""One policy as the exact solvers take it: checked, and as a distribution over joint actions."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array, fault, not_distributions
from heaters_lib.support.memory import require_memory

UNCHECKED = 10**7  # bytes; asking what is free takes longer than scoring a small policy


class Play(NamedTuple):
    """A policy over a horizon. It has one rule, or one for each step."""

    joint: Array  # [rule, state, joint action]
    separate: Array | None  # [rule, agent, state, action], unless it was given as a joint policy
    steps: int | None

    def spells(self) -> list[tuple[int, int]]:
        """The number of each rule that differs from the one before, and the steps that it lasts."""
        if len(self.joint) == 1:
            return [(0, self.steps or 1)]
        firsts = [0, *(1 + np.flatnonzero((self.joint[1:] != self.joint[:-1]).any(axis=(1, 2)))).tolist()]
        return [(first, end - first) for first, end in itertools.pairwise([*firsts, len(self.joint)])]


def uniform_policy(game: MarkovGame) -> Array:
    """Everyone plays at random: [agent, state, action]."""
    counts = np.array(game.action_counts)[:, None, None]
    return np.repeat((np.arange(counts.max()) < counts) / counts, game.n_states, axis=1)


def pure(game: MarkovGame, joint_actions: Array) -> Array:
    """[rule, agent, state, action], from the numbers of joint actions [rule, state]."""
    widest = max(game.action_counts)
    require_memory(8 * joint_actions.size * game.n_agents * widest, "A policy with a rule for each step")
    return np.eye(widest)[np.stack(np.unravel_index(joint_actions, game.action_counts), axis=1)]


def marginals(game: MarkovGame, joint: Array) -> Array:
    """[rule, agent, state, action], from [rule, state, joint action]."""
    parts = np.indices(game.action_counts).reshape(game.n_agents, -1)
    return np.einsum("rsj,nja->rnsa", joint, np.eye(max(game.action_counts))[parts])


def independent(tables: Sequence[Array]) -> Array:
    """[..., joint action], from a table [..., action] for each agent."""
    joint = tables[0]
    for table in tables[1:]:
        joint = (joint[..., None] * table[..., None, :]).reshape(*joint.shape[:-1], -1)
    return joint


def play(game: MarkovGame, rules: Array, steps: int | None) -> Play:
    """From [rule, agent, state, action] or [rule, state, a1, ..., an]."""
    shape = (game.n_agents, game.n_states, max(game.action_counts))
    joint_shape = (game.n_states, *game.action_counts)
    if len(rules) > 1 and (steps is None or steps > len(rules)):
        raise ValueError(
            f"This policy depends on the step and lasts {len(rules)} steps, so it cannot be played "
            f"{'without a horizon' if steps is None else f'for {steps}'}. "
            f"Solve with steps={steps} for one that can"
        )
    rules = rules[:steps]
    if rules.shape[1:] == joint_shape:
        flat = rules.reshape(len(rules), game.n_states, -1)
        wrong = np.argwhere(not_distributions(flat))
        if not len(wrong):
            return Play(flat / flat.sum(axis=2, keepdims=True), None, steps)
        if joint_shape != shape:  # if both readings have one shape their totals differ, so one at most fits
            raise ValueError(f"In state {game.states[wrong[0, 1]]!r}, {_fault(flat[tuple(wrong[0])])}")
    if rules.shape[1:] != shape:
        raise ValueError(
            f"The policy has shape {rules.shape[1:]}, but this game needs [agent, state, action] = {shape}, "
            f"or a joint policy [state, a1, ..., an] = {joint_shape}"
        )
    if (wrong := not_distributions(rules)).any():
        rule, agent, state = np.argwhere(wrong)[0]
        reason = _fault(rules[rule, agent, state])
        raise ValueError(f"For agent {agent} in state {game.states[state]!r}, {reason}")
    separate = rules / rules.sum(axis=-1, keepdims=True)
    if (size := 16 * len(rules) * (len(game.offsets) - 1)) > UNCHECKED:
        require_memory(size, "This policy, over joint actions,")
    tables = []
    for agent, count in enumerate(game.action_counts):
        if count < shape[2] and separate[:, agent, :, count:].any():
            raise ValueError(f"Agent {agent} has {count} actions, but its policy gives weight to more")
        tables.append(separate[:, agent, :, :count])
    return Play(independent(tables), separate, steps)


def _fault(row: Array) -> str:
    reason = (
        " (play that depends on history has no exact value; for a rule for each step, pass the whole result)"
        * bool(np.isnan(row).all())
    )
    return f"the policy's probabilities {fault(row)}{reason}"
