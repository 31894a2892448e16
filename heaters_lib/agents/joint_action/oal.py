"""Optimal adaptive learning (Wang and Sandholm, 2002)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from heaters_lib.agents.bases import UsualSettings
from heaters_lib.agents.exploration import epsilon_greedy, greedy
from heaters_lib.agents.rates import FADING_EPSILON, reward_unit
from heaters_lib.agents.requirements import common_reward, common_state
from heaters_lib.agents.rows import expectation, largest, may_play, nth_choice, widen
from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import About, Learner, Lineup, Now, Seat, Step, spare
from heaters_lib.schedules import Chance
from heaters_lib.support.checks import Array, Count, Positive

SHRINKAGE = 0.4  # under 1/2, so that the tolerance falls more slowly than the error of the estimates
MAX_MODEL = 20_000_000


def model_fits(game: MarkovGame, _: Lineup) -> str | None:
    entries = max(game.observation_counts) ** 2 * math.prod(game.action_counts)
    too_many = f"its model would have {entries:,} entries, and the limit is {MAX_MODEL:,}"
    return too_many if entries > MAX_MODEL else None


class OAL(Learner, UsualSettings):
    """Optimal adaptive learning: a team learns a model, and agrees on one of its optima.

    It sees all actions. All agents must share one reward and see the same state.

    Parameters
    ----------
    memory : int
        How many of the latest joint actions it remembers in each state.
    samples : int
        How many of those it draws to choose an action. The guarantee needs memory / samples to be at least 2
        plus the longest path of best responses.
    tolerance : float, optional
        How far below the best a joint action may be and still count as optimal, at first, in units of reward.
        None gives 1, or the range of the rewards seen if that is less.

    Notes
    -----
    It counts rewards and transitions, and backs up the joint action a just played in that model. With n for
    the tries of the state's rarest joint action::

        Q[s, a] = mean reward + gamma * mean over s' of max(Q[s'])
        a is near-optimal if  Q[s, a] >= max(Q[s]) - tolerance / n ** 0.4

    It then plays a virtual game that pays 1 for a near-optimal joint action, by biased adaptive play. It
    draws `samples` of the remembered joint actions. If the others never varied in them, and one was
    near-optimal, it repeats its part of the latest such. Otherwise it best-responds to them.

    Examples
    --------
    Two joint actions are equally good, and the team agrees on one in every run.

    >>> from heaters_lib import agents, envs, exact, train
    >>> game = envs.matrix_game([[1, 0], [0, 1]], [[1, 0], [0, 1]])
    >>> result = train(game, agents.OAL(), episodes=10, runs=4)
    >>> exact.evaluate(game, result, steps=1).sel(agent=0).values
    array([1., 1., 1., 1.])
    """

    about = About(
        title="OAL",
        task="cooperative",
        guarantee="Optimal joint play with probability 1, given exploration that fades but never ends.",
        authors="Wang and Sandholm (2002)",
        citation="wang2002",
        departures="The memory, the sample size and the tolerance are ours. Each state has its own "
        "tolerance, and a step backs up only the joint action just played.",
        checked="reconstructed",
    )
    sees = ("actions",)
    requires = (common_reward, common_state, model_fits)
    learns_every_step = True

    epsilon: Chance = FADING_EPSILON
    memory: Annotated[Count, Field(le=10_000)] = 25
    samples: Count = 5
    tolerance: Positive | None = None

    def check(self) -> None:
        if self.samples > self.memory:
            raise ValueError(f"OAL: samples ({self.samples}) should be at most memory ({self.memory})")

    def start(self, seat: Seat) -> None:
        shape = (seat.states, seat.joint_actions)
        self.q, self.tries, self.reward_sum = np.zeros((3, *shape))
        if seat._mask:  # an illegal joint action is never the best, nor the rarest
            self.q[~seat._mask.joint], self.tries[~seat._mask.joint] = -np.inf, np.inf
        self.arrivals = np.zeros((*shape, seat.states))  # discounted counts, so terminal outcomes add nothing
        self.value, self.threshold = np.zeros((2, seat.states))
        self.history = np.zeros((seat.states, self.memory, 2), np.uint32)  # own and others' action, in a ring
        self.visits = np.zeros(seat.states, np.int64)
        numbers = np.arange(seat.joint_actions, dtype=np.uint32).reshape(seat.action_counts)
        self.joint = np.moveaxis(numbers, seat.index, 0).reshape(seat.actions, -1)  # [own, others]
        self.ranks = np.arange(self.memory, dtype=np.uint32)  # in the history, oldest first; shuffled
        self.scores = spare(seat.actions)
        self.rarest, self.shrinkage = np.ones((2, seat.states))
        self.scaling, self.extremes = self.tolerance is None, np.array([np.inf, -np.inf])
        self.tolerance = self.tolerance or 1.0

    def act(self, now: Now) -> int:
        if self.random() < self.epsilon:  # decided first, since exploring needs no sample
            return nth_choice(self._playable, now.state, self.random(), len(self.scores))
        return epsilon_greedy(self.preferences(now.state, self.samples, self.scores), self.random(), 0.0)

    def learn(self, step: Step) -> None:
        state, joint = step.state, step.joint
        self.tries[state, joint] += 1
        self.reward_sum[state, joint] += step.reward
        self.arrivals[state, joint, step.next_state] += step.discount
        future = expectation(self.arrivals[state, joint], self.value)
        self.q[state, joint] = (self.reward_sum[state, joint] + future) / self.tries[state, joint]
        self.value[state] = largest(self.q[state])
        rarest = max(1.0, self.tries[state].min())
        if rarest != self.rarest[state]:  # powers are slow, and it seldom changes
            self.rarest[state], self.shrinkage[state] = rarest, rarest**SHRINKAGE
        if self.scaling:
            self.tolerance = reward_unit(widen(self.extremes, step.reward))
        self.threshold[state] = self.value[state] - self.tolerance / self.shrinkage[state]
        slot = self.history[state, self.visits[state] % len(self.ranks)]
        slot[0], slot[1] = step.action, step.others
        self.visits[state] += 1

    def preferences(self, state: int, samples: int, scores: Array) -> Array:
        """Score each action on a random sample of the history; all equal until that is full."""
        for action in range(len(scores)):
            scores[action] = 0.0 if may_play(self._playable, state, action) else -1.0
        ranks, memory = self.ranks, len(self.ranks)
        if self.visits[state] < memory:
            return scores
        for drawn in range(samples if samples < memory else 0):  # Fisher and Yates's shuffle, cut short
            pick = drawn + int(self.random() * (memory - drawn))
            ranks[drawn], ranks[pick] = ranks[pick], ranks[drawn]
        oldest, steady, previous = self.visits[state] % memory, True, -1
        latest, repeated = -1, 0  # the rank of the latest near-optimal play, and one's own part in it
        for drawn in range(samples):
            rank = int(ranks[drawn])
            slot = oldest + rank - memory  # if negative, it counts from the end of the ring
            own, others = self.history[state, slot, 0], self.history[state, slot, 1]
            steady, previous = steady & ((previous < 0) | (previous == others)), int(others)
            is_latest = (rank > latest) & self.near_optimal(state, own, others)
            latest, repeated = (rank, int(own)) if is_latest else (latest, repeated)
            for action in range(len(scores)):
                scores[action] += self.near_optimal(state, action, others)
        for action in range(len(scores)):  # `repeated` is a best response already, so this only breaks ties
            scores[action] += steady & (latest >= 0) & (action == repeated)
        return scores

    def near_optimal(self, state: int, own: int, others: int) -> bool:
        """Whether the virtual game pays for this joint action."""
        return self.q[state, self.joint[own, others]] >= self.threshold[state]

    def policy(self, state: int) -> Array:
        return greedy(self.preferences(state, self.memory, np.empty(len(self.scores))))
