"""The frequency maximum Q-value heuristic (Kapetanakis and Kudenko, 2002)."""

import math

import numpy as np

from heaters_lib.agents.exploration import greedy
from heaters_lib.agents.independent.q_learning import QLearning, update_q
from heaters_lib.agents.requirements import common_reward, one_state
from heaters_lib.learner import About, Now, Seat, Step, spare
from heaters_lib.schedules import Exponential
from heaters_lib.support.checks import Array, NonNegative


class FMQ(QLearning):
    """Frequency maximum Q-value: favours actions that often pay their best reward.

    It sees only its own action and reward, and needs a matrix game in which all agents share one reward.

    Parameters
    ----------
    weight : float
        How much an action's best reward counts. With 0 this is Q-learning with Boltzmann exploration.
    temperature : float, Schedule or None
        Boltzmann's temperature, in units of reward; it has nothing to do with the room's. The default cools
        from 500 to 1, by the step. None explores by `epsilon` instead.

    Notes
    -----
    It updates Q as `QLearning` does, but chooses and reports its actions by their rank::

        rank[a] = Q[a] + weight * frequency[a] * best[a]

    Here best[a] is the highest reward that a has paid, and frequency[a] the share of its plays that paid it.
    The rule, the weight and the first temperature agree with Wei and Luke (2016).

    Examples
    --------
    Both agents settle on the action that can pay 11.

    >>> from heaters_lib import agents, envs, train
    >>> payoffs = [[11, -30], [0, 7]]
    >>> result = train(envs.matrix_game(payoffs, payoffs), agents.FMQ(), episodes=4, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values
    array([1., 1.])
    """

    about = About(
        title="FMQ",
        task="cooperative",
        dynamic=False,
        guarantee="None; a heuristic for rewards that are deterministic, or nearly so.",
        authors="Kapetanakis and Kudenko (2002)",
        citation="kapetanakis2002",
        departures="The step size is ours, and the cooling is the one commonly quoted.",
        checked="secondary source",
    )
    requires = (one_state, common_reward)

    temperature = Exponential(start=500, end=1, decay=math.exp(-0.006), clock="step")
    weight: NonNegative = 10.0

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.plays, self.best_reward, self.times_best = np.zeros((3, seat.actions))
        self.ranking = spare(seat.actions)

    def act(self, now: Now) -> int:
        return self.choose(self.ranks())

    def learn(self, step: Step) -> None:
        update_q(self.q, step, self.alpha)
        action = step.action
        if self.plays[action] == 0 or step.reward > self.best_reward[action]:
            self.best_reward[action], self.times_best[action] = step.reward, 0
        self.plays[action] += 1
        self.times_best[action] += step.reward == self.best_reward[action]

    def ranks(self) -> Array:
        """Each action's Q-value plus its bonus, in a row that the next call reuses."""
        ranks = self.ranking
        for action in range(len(ranks)):
            frequency = self.times_best[action] / max(1.0, self.plays[action])
            ranks[action] = self.q[0, action] + self.weight * frequency * self.best_reward[action]
        return ranks

    def policy(self, state: int) -> Array:
        return greedy(self.ranks())

    def greedy_values(self, state: int) -> Array:
        return self.ranks()
