"""Read the policies that learners have reached, and refuse any that is not one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import LearnerError
from heaters_lib.support.checks import Array, not_distributions


def policies(game: MarkovGame, learners: list[Any]) -> Array:
    """[agent, state, action]: zero for actions that an agent lacks, NaN where play depends on history."""
    table = np.zeros((game.n_agents, game.n_states, max(game.action_counts)))
    for agent, (learner, count) in enumerate(zip(learners, game.action_counts, strict=True)):
        own = np.nan if learner.history_dependent else _distributions(learner, "policy", game.n_states, count)
        table[agent, :, :count] = own
    return table


def share_a_draw(learners: Sequence[Any]) -> bool:
    return any(map(_has_plan, learners))


def joint_policy(game: MarkovGame, learners: list[Any]) -> Array:
    """[state, a1, ..., an], where each correlated seat plays its part of `sample(joint_policy, signal)`.

    The seats need not agree on a plan, so the signal's range is cut wherever any of their plans changes.
    """
    counts, separate = game.action_counts, policies(game, learners)
    plans = {
        agent: _distributions(learner, "joint_policy", game.n_states, int(np.prod(counts))).cumsum(axis=1)
        for agent, learner in enumerate(learners)
        if _has_plan(learner)
    }
    joint = np.zeros((game.n_states, *counts))
    for state in range(game.n_states):
        cuts = np.unique(np.concatenate([[0, 1], *(plan[state, :-1].clip(0, 1) for plan in plans.values())]))
        chances = np.diff(cuts)
        for agent, count in enumerate(counts):
            if agent in plans:
                chosen = plans[agent][state, :-1].searchsorted(cuts[:-1], side="right")
                own = np.eye(count)[np.unravel_index(chosen, counts)[agent]]
            else:
                own = separate[agent, state, None, :count]
            chances = chances[..., None] * own.reshape(len(own), *[1] * agent, count)
        joint[state] = chances.sum(axis=0)
    return joint


def is_correlated(joint: Array, agents: int) -> bool:
    """Whether any of [..., a1, ..., an] differs from the product of its marginals."""
    seats = set(range(joint.ndim - agents, joint.ndim))
    product = math.prod(joint.sum(axis=tuple(seats - {seat}), keepdims=True) for seat in seats)
    return bool((np.abs(joint - product) > 1e-9).any())


def action_values(game: MarkovGame, learners: list[Any]) -> Array | None:
    """[agent, state, action] from each table `q` of that shape, NaN elsewhere; None if there is none."""
    table = np.full((game.n_agents, game.n_states, max(game.action_counts)), np.nan)
    for agent, (learner, count) in enumerate(zip(learners, game.action_counts, strict=True)):
        values = np.asarray(getattr(learner, "q", 0.0))
        for index in np.argwhere(~(values < np.inf))[:1]:  # minus infinity may mark a forbidden action
            found = "NaN" if np.isnan(values[tuple(index)]) else "infinity"
            raise LearnerError.at(
                learner._the_learn, f"{type(learner).__name__} has {found} in self.q{index.tolist()}"
            )
        if values.shape == (game.n_states, count):
            table[agent, :, :count] = values
    return None if np.isnan(table).all() else table


def _has_plan(learner: Any) -> bool:
    return callable(getattr(type(learner), "joint_policy", None))


def _distributions(learner: Any, method: str, states: int, size: int) -> Array:
    function = getattr(learner, f"_the_{method}")
    with np.errstate(all="ignore"):
        rows = [np.array(function(state), dtype=float) for state in range(states)]
    wrong = [state for state, row in enumerate(rows) if row.shape != (size,)]
    for state in wrong or np.flatnonzero(not_distributions(np.array(rows))):
        fault = (
            "which holds NaN" if np.isnan(rows[state]).any() else f"not {size} probabilities that sum to 1"
        )
        raise LearnerError.at(
            function, f"{type(learner).__name__}.{method}({state}) returned {rows[state]}, {fault}"
        )
    return np.array(rows)
