"""Hyper-Q (Tesauro, 2003): Q-learning whose states and actions are mixed strategies."""

import itertools
import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from heaters_lib.agents.exploration import epsilon_greedy, greedy, greedy_into, sample, softmax_into
from heaters_lib.agents.independent.q_learning import temporal_difference
from heaters_lib.agents.rates import FADING_EPSILON
from heaters_lib.agents.repeated.matrix_player import action_played, strategy_played
from heaters_lib.agents.requirements import every_action_legal, two_players
from heaters_lib.agents.rows import against_into, approach, largest
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.tables import copy_into
from heaters_lib.learner import About, Learner, Lineup, Now, Seat, Step, spare
from heaters_lib.schedules import Chance, Rate
from heaters_lib.support.checks import Array, Count, Number

MAX_ENTRIES = 5_000_000


def simplex_grid(actions: int, points: int) -> Array:
    """[strategy, action]: the evenly spaced mixed strategies, with `points` of them along each edge."""
    choices = itertools.combinations_with_replacement(range(actions), points - 1)
    return np.array([np.bincount(choice, minlength=actions) for choice in choices]) / (points - 1)


def table_fits(game: MarkovGame, learners: Lineup) -> str | None:
    points = max(learner.points for learner in learners if isinstance(learner, HyperQ))
    grid_sizes = [math.comb(points + n - 2, n - 1) for n in game.action_counts]
    entries = max(game.observation_counts) * math.prod(grid_sizes)
    too_many = f"points={points} makes a table of {entries:,} entries, and the limit is {MAX_ENTRIES:,}"
    return too_many if entries > MAX_ENTRIES else None


class HyperQ(Learner):
    """Hyper-Q: learns the value of each mixed strategy against an estimate of the opponent's.

    It needs two players, and sees both actions. Both players' mixed strategies lie on a grid. The paper's
    settings, `TESAURO_2003`, have a fine grid and a discount of 0.9, by which a strategy is also worth
    what it makes the opponent do next. They need far longer runs than the defaults.

    Parameters
    ----------
    alpha : float or Schedule, optional
        The step size. None gives 1 / n ** 0.9 at the nth update of an entry of the table.
    epsilon : float or Schedule
        The probability of playing a random strategy from the grid.
    mu : float
        How fast the estimate forgets: it remembers about 1 / mu steps.
    points : int
        The number of grid points along each edge of the simplex of strategies. 2 gives only pure ones.
    estimator : {"average", "bayes", "omniscient"}
        The estimate of the opponent's strategy: a moving average of its actions, a Bayesian posterior
        over the grid, or its true strategy, which the learner then sees in place of its actions.

    Notes
    -----
    With x for its own strategy, and y and y' for the estimate before and after the step::

        Q[s, y, x] += alpha * (r + gamma * max(Q[s', y']) - Q[s, y, x])

    With "bayes", every y is updated in proportion to its posterior probability, and Q is averaged over y'.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.HyperQ(), episodes=20, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="Hyper-Q",
        dynamic=False,
        guarantee="None proved; it exploited gradient and hill-climbing learners in rock-paper-scissors.",
        authors="Tesauro (2003)",
        citation="tesauro2003",
        departures="It explores by random strategies, where the paper resets both players every 1000 steps. "
        "The omniscient estimate is one step old. The defaults are ours; `TESAURO_2003` holds the paper's.",
        checked="paper",
    )
    requires = (two_players, every_action_legal, table_fits)

    alpha: Rate | None = None
    epsilon: Chance = FADING_EPSILON
    mu: Annotated[Number, Field(ge=1e-5, le=1)] = 0.05
    points: Annotated[Count, Field(ge=2, le=1000)] = 3
    estimator: Literal["average", "bayes", "omniscient"] = "average"

    @property
    def sees(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("strategies",) if self.estimator == "omniscient" else ("actions",)

    def start(self, seat: Seat) -> None:
        self.own_grid = simplex_grid(seat.actions, self.points)
        self.other_grid = simplex_grid(seat.other_actions, self.points)
        self.log_grid = np.log(np.maximum(self.other_grid, 1e-300))
        self.half_squares = (self.other_grid**2).sum(axis=1) / 2
        self.q = np.zeros((seat.states, len(self.other_grid), len(self.own_grid)))
        self.averaging, self.alpha = self.alpha is None, self.alpha or 0.0
        self.updates = np.zeros(self.q.shape)
        self.bayesian = self.estimator == "bayes"
        omniscient = "strategies" in self.sees
        self.played, self.rate = (strategy_played, 1.0) if omniscient else (action_played, self.mu)
        self.average = np.full((seat.states, seat.other_actions), 1 / seat.other_actions)
        remembered = math.ceil(1 / self.mu) if self.bayesian else 1
        self.history = np.zeros((seat.states, remembered, seat.other_actions))
        self.visits = np.zeros(seat.states, np.int64)
        self.belief = np.zeros((seat.states, len(self.other_grid)))
        self.earlier, self.fit = spare((2, len(self.other_grid)))
        self.last_play, self.evidence = spare((2, seat.other_actions))
        self.means, self.chosen = spare(len(self.own_grid)), 0
        for state in range(seat.states):
            self.estimate(state)

    def act(self, now: Now) -> int:
        self.chosen = epsilon_greedy(self.values(now.state), self.random(), self.epsilon)
        return sample(self.own_grid[self.chosen], self.random())

    def learn(self, step: Step) -> None:
        copy_into(self.earlier, self.belief[step.state])
        self.watch(step.state, self.played(step, self.last_play))
        future = largest(self.values(step.next_state))
        weights = self.belief[step.state] if self.bayesian else self.earlier  # the paper's equations 6 and 1
        q, x = self.q[step.state], self.chosen
        for y in range(len(weights)):
            if weights[y] > 0:
                alpha = self.alpha * weights[y]
                self.updates[step.state, y, x] += weights[y]
                if self.averaging:
                    alpha = weights[y] / self.updates[step.state, y, x] ** 0.9
                q[y, x] = temporal_difference(q[y, x], step.reward, future, step, alpha)

    def watch(self, state: int, play: Array) -> None:
        """Add the opponent's latest play to the record, and estimate its strategy anew."""
        approach(self.average[state], play, self.rate)
        copy_into(self.history[state, self.visits[state] % self.history.shape[1]], play)
        self.visits[state] += 1
        self.estimate(state)

    def estimate(self, state: int) -> None:
        """Set the belief, a distribution over the opponent's grid."""
        if not self.bayesian:
            nearness = against_into(self.fit, self.other_grid, self.average[state])
            for y in range(len(nearness)):
                nearness[y] -= self.half_squares[y]
            greedy_into(self.belief[state], nearness)
            return
        history, evidence = self.history[state], self.evidence
        evidence[:] = 0.0
        for age in range(len(history)):
            slot = (self.visits[state] - 1 - age) % len(history)
            for action in range(len(evidence)):
                evidence[action] += (1 - self.mu * age) * history[slot, action]
        softmax_into(self.belief[state], against_into(self.fit, self.log_grid, evidence), 1.0)

    def values(self, state: int) -> Array:
        """The value of each own strategy, averaged over the belief, in a row that the next call reuses."""
        values = self.means
        values[:] = 0.0
        for y in range(len(self.other_grid)):
            weight = self.belief[state, y]
            if weight > 0:
                for x in range(len(values)):
                    values[x] += weight * self.q[state, y, x]
        return values

    def policy(self, state: int) -> Array:
        return against_into(np.empty(self.own_grid.shape[1]), self.own_grid.T, greedy(self.values(state)))
