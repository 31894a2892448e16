"""The matrix games of all states at one step, solved so that a player never waits in place of finishing."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.tables import GAP
from heaters_lib.exact.bellman import ROUNDING, Model
from heaters_lib.support.checks import Array

NEGLIGIBLE = 1e-13  # a probability that only rounding made
FAR = 1e4  # a payoff this many times the usual distance from the others would blur them for a solver


class StageGames:
    """`solver` takes both tables of legal actions, and returns two strategies or a joint distribution.

    If it `is_nash`, a player that moves alone takes its best action without it, and breaks ties for the
    other.
    """

    def __init__(self, game: MarkovGame, solver: Callable[..., Any], is_nash: bool) -> None:
        self.game, self.solver, self._is_nash, self._states = game, solver, is_nash, np.arange(game.n_states)
        self._sizes = np.abs(game.expected_rewards).reshape(2, game.n_states, -1)
        self._usual = np.array([_lower_quartile(own) for own in self._sizes])

    def among(self, states: Array) -> "StageGames":
        """The games of these states alone."""
        part = copy.copy(self)
        part._states, part._sizes = states, self._sizes[:, states]
        return part

    def units(self, joint: Array) -> Array:
        """Each agent's ordinary reward. A penalty may inflate the usual one, or the largest played."""
        return np.minimum(self._usual, np.einsum("nsj,sj->ns", self._sizes, joint).max(axis=1))

    def q(self, model: Model, values: Array) -> Array:
        """The payoff tables [agent, state, a1, a2], from the next state's values [state, agent]."""
        return model.q_by_row(values).T.copy().reshape(2, -1, *self.game.action_counts)

    def solve(self, q: Array, last: Array | None, gap: float = GAP) -> tuple[Array, Array]:
        """A joint policy [state, joint action] and its values [state, agent], or `last` if all stays.

        A state keeps its last solution while that is as good. Waiting ties with finishing only one sweep
        after finishing has reached the value, so this keeps the way that is soonest.
        """
        joint = self._answers(q, self._states)
        units = self.units(joint)
        values, regrets, slack = _judge(q, joint, units)
        for state in np.flatnonzero((regrets > slack).any(axis=1)):
            own = q[:, [state]]
            if (nearer := _narrowed(own)) is not own:
                retried = self._answers(nearer, self._states[[state]])
                judged = _judge(own, retried, units)
                if (judged[1] <= np.maximum(judged[2], regrets[state])).all():
                    joint[state], values[state], regrets[state] = retried[0], judged[0][0], judged[1][0]
        if last is None:
            return joint, values
        last_values, last_regrets, slack = _judge(q, last, self.units(joint), gap)
        as_good = (np.abs(last_values - values) <= slack) & (last_regrets <= regrets + slack)
        keep = as_good.all(axis=1, keepdims=True)
        return last if keep.all() else np.where(keep, last, joint), np.where(keep, last_values, values)

    def is_equilibrium(self, q: Array, joint: Array) -> bool:
        """Roughly: this tells a solver that seeks one from one that does not, such as Stackelberg's."""
        _, regrets, slack = _judge(q, joint, np.full(2, np.inf), 1000 * GAP)
        return bool((regrets <= slack + GAP * self._usual).all())

    def _answers(self, q: Array, states: Array) -> Array:
        if not (mask := self.game.mask):
            return self._asked(q)
        playable, flat = mask.joint[states], q.reshape(2, len(states), -1)
        choices, joint = mask.playable[:, states].sum(axis=2), np.zeros(playable.shape)
        alone = np.flatnonzero((mask.deciders[states] >= 0) & self._is_nash)
        mover = mask.deciders[states[alone]]
        own = np.where(playable[alone], flat[mover, alone], -np.inf)
        best = own.max(axis=1, keepdims=True)
        is_best = own >= best - ROUNDING * np.abs(best)
        joint[alone, np.where(is_best, flat[1 - mover, alone], -np.inf).argmax(axis=1)] = 1
        for state in np.setdiff1d(np.arange(len(states)), alone, assume_unique=True):
            tables = flat[:, state, playable[state]].reshape(2, 1, *choices[:, state])
            joint[state, playable[state]] = self._asked(np.ascontiguousarray(tables))[0]
        return joint

    def _asked(self, q: Array) -> Array:
        answers = list(map(self.solver, *q))
        if isinstance(answers[0], tuple):
            rows, columns = map(np.array, zip(*answers, strict=True))
            return (pruned(rows)[:, :, None] * pruned(columns)[:, None]).reshape(len(answers), -1)
        return pruned(np.reshape(answers, (len(answers), -1)))


def pruned(probabilities: Array) -> Array:
    """In a game without end, an opponent could wait for a move that only rounding made possible."""
    kept = np.where(probabilities < NEGLIGIBLE, 0.0, probabilities)
    return kept / kept.sum(axis=-1, keepdims=True)


def _judge(q: Array, joint: Array, units: Array, gap: float = GAP) -> tuple[Array, Array, Array]:
    """As [state, agent]: the policy's values, the gains from leaving it, and the error allowed in those."""
    table = joint.reshape(q.shape[1:])
    values, sizes = np.einsum("nsab,sab->sn", q, table), np.einsum("nsab,sab->sn", np.abs(q), table)
    responses = np.einsum("sdb,sab->sda", table, q[0]), np.einsum("sad,sab->sdb", table, q[1])
    best = np.transpose([own.max(axis=2).sum(axis=1) for own in responses])
    spread = np.minimum(np.ptp(q, axis=(2, 3)).T, np.maximum(sizes, units))
    return values, best - values, gap * spread + ROUNDING * sizes


def _lower_quartile(sizes: Array) -> float:
    return float(np.quantile(sizes[sizes > 0], 0.25, method="lower")) if sizes.any() else 0.0


def _narrowed(q: Array) -> Array:
    """The same order of payoffs, with huge gaps between neighbours narrowed; `q` itself if it has none.

    `ordinary_size` cannot tell which gaps are huge, since it takes two penalties of like size for ordinary.
    """
    nearer, changed = np.empty_like(q), False
    for own, table in zip(nearer, q, strict=True):
        levels, places = np.unique(table, return_inverse=True)
        gaps = np.diff(levels)
        ordinary = gaps[gaps < gaps.max(initial=0) / FAR]
        widest = FAR * ordinary.max() if ordinary.size else np.inf
        own[...] = np.append(0, np.minimum(gaps, widest).cumsum())[places]
        changed |= bool(ordinary.size)
    return nearer if changed else q
