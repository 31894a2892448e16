"""One agent's decision process over its own observations, in a game whose state it does not see.

If every way of reaching an observation leads to the same belief, then history tells the agent nothing more,
and the optimum of that process is its best response.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import Phase, backward_induction, q_over
from heaters_lib.exact.beliefs import NeedsMemory, Perspective, shares
from heaters_lib.exact.bellman import Endless, Model, finite, mean_at
from heaters_lib.exact.evaluation import values_under, visits_under
from heaters_lib.exact.markov_chains import levels
from heaters_lib.exact.policies import Profile, uniform_table
from heaters_lib.exact.policy_iteration import policy_iteration, q_without_horizon
from heaters_lib.support.checks import Array

GUESSES, EXPLORED = 10, 0.01  # beliefs that a search tries, each from play with so much random action


class ObservedMDP:
    """Like `InducedMDP`. `value`, `q` and `policy` raise `NeedsMemory` unless they are exact."""

    def __init__(self, game: MarkovGame, model: Model, profile: Profile, agent: int, start: Array) -> None:
        if profile.is_joint:
            raise ValueError(
                f"Agent {agent} sees less than the state of {game.name!r}, so it has no exact best response "
                "to a joint policy. Give informed=True for the answer if it saw it all"
            )
        if game.mask and profile.steps and len(profile.as_given.phases()) == 1:
            random_play = model.chain(Profile.of(game, uniform_table(game)[None], None))
            if levels(random_play, profile.steps):  # the game is always over before its horizon
                profile = Profile.of(game, profile.as_given.tables[:1], None)
        self.game, self.profile, self.agent, self.start = game, profile, agent, start
        self.model = model._replace(rewards=model.rewards[:, agent, None].copy())
        self.seen = Perspective(game, self.model, profile, agent, start)

    def value(self) -> float:
        """The return of a best response, from the start."""
        values = self._q(self.seen.certain_beliefs(self.profile.steps)).max(axis=1)
        return finite(self.seen.as_seen(self.seen.opening).q_by_row(values[:, None])).item()

    def q(self) -> Array:
        """The optimal Q [observation, action] at the first step; NaN where the agent cannot get."""
        beliefs = shown = self.seen.certain_beliefs(self.profile.steps)
        if self.profile.steps:  # only an observation that can be the first surely has all its steps believed
            shown = self.seen.certain_beliefs(1)
            with suppress(NeedsMemory):
                if len(self.seen.phases) == 1:
                    beliefs = shown = self.seen.certain_beliefs(None)
        return np.where(self._is_held(shown)[:, None], self._q(beliefs), np.nan)

    def policy(self) -> Array:
        """The profile's tables over observations, with the agent's part replaced by a best response."""
        return self._responding(self.seen.certain_beliefs(self.profile.steps))

    def good_response(self) -> tuple[float, Array]:
        """The return and the tables of the best that a local search finds, whatever history could tell."""
        tables, view = self.profile.as_given.tables, self.seen.view
        found = {tables.tobytes(): (self._return(tables), tables)}
        with suppress(Endless):  # a guess that never ends
            for _ in range(GUESSES):
                exploring = tables.copy()
                exploring[:, self.agent] += EXPLORED * (uniform_table(self.game) - tables)[:, self.agent]
                visits = visits_under(self.model, self._playing(exploring), self.start)
                tables = self._responding(shares(visits[view.states] * view.probabilities, view.numbers))
                if tables.tobytes() in found:
                    break
                found[tables.tobytes()] = self._return(tables), tables
        return max(found.values(), key=lambda each: each[0])

    def _q(self, beliefs: Array) -> Array:
        phases = self._believing(beliefs)
        return q_without_horizon(next(phases)[0]) if self.profile.steps is None else q_over(phases)

    def _return(self, tables: Array) -> float:
        return mean_at(self.start, values_under(self.model, self._playing(tables))).item()

    def _playing(self, tables: Array) -> Profile:
        return Profile.of(self.game, tables, self.profile.steps)

    def _responding(self, beliefs: Array) -> Array:
        """Where the agent cannot get, it keeps its policy."""
        phases, given = self._believing(beliefs), self.profile.as_given.tables
        best = policy_iteration(next(phases)[0]) if self.profile.steps is None else backward_induction(phases)
        tables = np.repeat(given, max(1, len(best.choices) // len(given)), axis=0)
        held = np.flatnonzero(self._is_held(beliefs))
        tables[:, self.agent, held] = np.eye(given.shape[-1])[best.choices[:, held]]
        return tables

    def _is_held(self, beliefs: Array) -> Array:
        return np.bincount(self.seen.view.numbers, beliefs) > 0

    def _believing(self, beliefs: Array) -> Iterator[Phase]:
        """The decision process at each step, the last first. It stops where there is no belief."""
        weights, is_void = self.seen.weights(beliefs), ~self._is_held(beliefs).repeat(self.seen.count)
        for model, steps in reversed(self.seen.phases):
            seen = self.seen.as_seen(model.mixed(weights))
            finite(seen.rewards)
            yield seen._replace(stop_probability=seen.stop_probability + is_void), steps
