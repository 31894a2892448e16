"""One agent's decision process over its own observations, in a game whose state it does not see.

An observation stands for a *belief*: a probability for each state that may have given it. If every way of
reaching an observation leads to the same belief, then history tells the agent nothing more, and the optimum
of that process is its best response. Beliefs lie like the entries of the agent's `View`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import Phase, backward_induction, q_over
from heaters_lib.exact.bellman import Model, finite, mean_at
from heaters_lib.exact.evaluation import values_under, visits_under
from heaters_lib.exact.policies import Profile, uniform_table
from heaters_lib.exact.policy_iteration import policy_iteration, q_without_horizon
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

SAME = 1e-9  # two beliefs expect the same, to this share of the sizes of the terms
UNLIKELY, DOUBLINGS = 1e-17, 60  # a wait is followed until it is so unlikely to last, or has so many steps
GUESSES, EXPLORED = 10, 0.01  # beliefs that a search tries, each from play with so much random action


class NeedsMemory(ValueError):
    """An agent's history can tell it more than its observation does."""


class ObservedMDP:
    """Like `InducedMDP`. Without a horizon, one of its steps lasts from a move of the agent's to its next."""

    def __init__(self, game: MarkovGame, model: Model, profile: Profile, agent: int, start: Array) -> None:
        if profile.is_joint:
            raise ValueError(
                "Agents that act on a shared draw and see less than the state need informed=True"
            )
        self.game, self.profile, self.agent, self.start = game, profile, agent, start
        self.view, self.count = game.views[agent], game.action_counts[agent]
        self.model = model._replace(rewards=model.rewards[:, agent, None].copy())
        self.phases = [
            (self.model.under(profile, now, agent, drawn=False), steps)
            for now, steps in reversed(profile.phases())
        ]
        self.arrival = self._until_it_looks()
        self.opening = self.arrival.mixed(
            Sparse.even(np.arange(len(start)), start[None], self.arrival.n_rows)
        )

    def value(self) -> float:
        """The return of a best response, from the start."""
        opening, values = self._as_seen(self.opening), self.q().max(axis=1)
        return finite(opening.q_by_row(values[:, None])).item()

    def one_shot_value(self, later: Array) -> float:
        """The return of the best first action, if the next state is worth `later`. This needs no memory."""
        first = self.model.under(self.profile, 0, self.agent, drawn=False)._replace(
            lotteries=self.model.lotteries
        )
        q = first.q_by_row(later[:, None]).reshape(-1, self.count)
        return (self.view.matrix.T @ (self.start[:, None] * q)).max(axis=1).sum()

    def q(self) -> Array:
        """The optimal Q [observation, action] at the first step; NaN where the agent cannot get."""
        beliefs = self._certain_beliefs()
        phases = self._believing(beliefs)
        q = q_without_horizon(next(phases)[0]) if self.profile.steps is None else q_over(phases)
        return np.where(self._is_held(beliefs)[:, None], q, np.nan)

    def policy(self) -> Array:
        """The profile's tables over observations, with the agent's part replaced by a best response."""
        return self._responding(self._certain_beliefs())

    def good_policy(self) -> tuple[float, Array]:
        """The return and tables of a good response, by a local search, where beliefs depend on history."""
        tables, uniform = self.profile.as_given.tables, uniform_table(self.game)[self.agent]
        found: dict[bytes, tuple[float, Array]] = {}
        while tables.tobytes() not in found and len(found) <= GUESSES:
            value = mean_at(self.start, values_under(self.model, self._playing(tables))).item()
            found[tables.tobytes()], exploring = (value, tables), tables.copy()
            exploring[:, self.agent] += EXPLORED * (uniform - tables[:, self.agent])
            visits = visits_under(self.model, self._playing(exploring), self.start)
            tables = self._responding(
                _shares(visits[self.view.states] * self.view.probabilities, self.view.numbers)
            )
        return max(found.values(), key=lambda each: each[0])

    def _playing(self, tables: Array) -> Profile:
        return Profile.of(self.game, tables, self.profile.steps)

    def _responding(self, beliefs: Array) -> Array:
        """Where the agent cannot get, it keeps its policy."""
        phases, given = self._believing(beliefs), self.profile.as_given.tables
        best = policy_iteration(next(phases)[0]) if self.profile.steps is None else backward_induction(phases)
        tables, held = (
            np.repeat(given, max(1, len(best.choices) // len(given)), axis=0),
            self._is_held(beliefs),
        )
        tables[:, self.agent, np.flatnonzero(held)] = np.eye(given.shape[-1])[best.choices[:, held]]
        return tables

    def _is_held(self, beliefs: Array) -> Array:
        return np.bincount(self.view.numbers, beliefs) > 0

    def _believing(self, beliefs: Array) -> Iterator[Phase]:
        """The decision process at each step, the last first. It stops where there is no belief."""
        weights, is_void = self._weights(beliefs), ~self._is_held(beliefs).repeat(self.count)
        for model, steps in self.phases:
            seen = self._as_seen(_followed(model.mixed(weights), self.arrival))
            yield seen._replace(stop_probability=seen.stop_probability + is_void), steps

    def _weights(self, beliefs: Array) -> Sparse:
        """[observation and action, state and action]."""
        held, actions = np.flatnonzero(beliefs), np.arange(self.count)[:, None]
        rows, columns = (
            (own[held] * self.count + actions).ravel() for own in (self.view.numbers, self.view.states)
        )
        starts = np.append(0, np.bincount(rows, minlength=len(self.view.labels) * self.count).cumsum())
        order = np.argsort(rows, kind="stable")
        return Sparse.of(
            starts, columns[order], np.tile(beliefs[held], self.count)[order], len(self.start) * self.count
        )

    def _as_seen(self, model: Model) -> Model:
        view = self.view
        seeing = Sparse.of(view.offsets, view.numbers, view.probabilities, len(view.labels))
        return model._replace(discounted_transitions=model.discounted_transitions.times(seeing))

    def _until_it_looks(self) -> Model:
        """From each state or lottery that a step leads to, on to the state in which the agent next looks."""
        states, mask = len(self.start), self.game.mask
        staying = Sparse.even(np.arange(states), np.ones((states, 1)), states)
        here = Model(staying, np.zeros(states), np.zeros((states, 1)))
        if mask and self.profile.steps is None:
            waits, drawn = ~mask.moves[self.agent], self.model.lotteries or staying
            passing = self.phases[0][0].averaged(np.arange(states) * self.count, 1.0 * waits[:, None])
            moves = passing.discounted_transitions.times(drawn).for_scipy() + scipy.sparse.diags_array(
                1.0 - waits
            )
            here = passing._replace(
                discounted_transitions=Sparse.of(moves.indptr, moves.indices, moves.data, states)
            )
            for _ in range(DOUBLINGS):
                if (here.discounted_transitions @ waits).max() <= UNLIKELY:
                    break
                here = _followed(here, here)
            left = here.discounted_transitions
            kept = left._replace(entries=left.entries * ~waits[left.columns])
            here = Model(kept, here.stop_probability + left @ waits, here.rewards)
        return here.mixed(self.model.lotteries) if self.model.lotteries else here

    def _certain_beliefs(self) -> Array:
        """Follow every action from the start. The first way to reach an observation sets its belief.

        Each other way must expect the same of every action: the same reward, and the same next states. A
        random number for each state sums those up. So a part of the state that has no effect may be
        forgotten.
        """
        view, size, signs = self.view, len(self.view.labels), np.random.default_rng(0).random(len(self.start))
        ahead = self.arrival.rewards[:, 0], self.arrival.discounted_transitions @ signs
        outlooks = np.hstack([
            own.reshape(len(signs), -1)
            for (moves, _, paid, *_), _ in self.phases
            for own in (paid[:, 0] + moves @ ahead[0], moves @ ahead[1])
        ])  # fmt: skip
        outlooks = np.hstack([outlooks, np.abs(outlooks)])
        to_entries = Sparse.of(
            view.offsets, np.arange(len(view.numbers)), view.probabilities, len(view.numbers)
        )
        beliefs, expected = np.zeros(len(view.numbers)), np.zeros((size, outlooks.shape[1]))
        first_ways, waiting = np.full(size, -2), [(self.opening.discounted_transitions, -1)]
        while waiting:
            arrived, first_row = waiting.pop(0)
            starts, entries, masses, _ = arrived.times(to_entries)
            ways = np.arange(len(starts) - 1).repeat(np.diff(starts).astype(int))
            cases, case = np.unique(ways * size + view.numbers[entries], return_inverse=True)
            posterior, (ways, seen) = _shares(masses, case), np.divmod(cases, size)
            outlook = scipy.sparse.csr_array(
                (posterior, (case, view.states[entries])), (len(cases), len(signs))
            )
            outlook = outlook @ outlooks
            firsts = np.unique(seen, return_index=True)[1]
            firsts = firsts[first_ways[seen[firsts]] == -2]
            expected[seen[firsts]], first_ways[seen[firsts]] = outlook[firsts], first_row + ways[firsts]
            gaps, sizes = (
                np.split(outlook - expected[seen], 2, 1)[0],
                np.split(outlook + expected[seen], 2, 1)[1],
            )
            for other in np.flatnonzero((np.abs(gaps) > SAME * sizes).any(axis=1))[:1]:
                raise self._refusal(seen[other], first_ways[seen[other]], first_row + ways[other])
            fresh = np.bincount(entries, posterior * np.isin(case, firsts, kind="table"), len(beliefs))
            beliefs, weights = beliefs + fresh, self._weights(fresh)
            for model, _ in self.phases if len(firsts) else ():
                moves = weights.times(model.discounted_transitions)
                waiting.append((moves.times(self.arrival.discounted_transitions), 0))
        return beliefs

    def _refusal(self, seen: int, *ways: int) -> NeedsMemory:
        labels, actions = self.view.labels, self.game.actions[self.agent]
        one, other = (
            "at the start" if way < 0 else f"after {labels[way // self.count]!r}{self._move(way, actions)}"
            for way in ways
        )
        return NeedsMemory(
            f"Agent {self.agent} could use a memory in {self.game.name!r}, so it has no exact best response. "
            f"It may see {labels[seen]!r} {one}, or {other if one != other else 'at another step'}, "
            "and should believe different things about the state"
        )

    def _move(self, way: int, actions: tuple[Any, ...]) -> str:
        mask = self.game.policy_mask
        is_legal = not mask or mask.legal[self.agent, way // self.count, way % self.count]
        return f" and its action {actions[way % self.count]!r}" * bool(is_legal)


def _followed(first: Model, then: Model) -> Model:
    """A step of one model, and then of another that has a row for each state."""
    moves, stops, rewards, *_ = then.mixed(first.discounted_transitions)
    return Model(moves, first.stop_probability + stops, first.rewards + rewards)


def _shares(weights: Array, groups: Array) -> Array:
    totals = np.bincount(groups, weights)[groups]
    return weights / np.where(totals > 0, totals, 1)
