"""MetaStrategy (Powers and Shoham, 2004)."""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.requirements import two_players
from heaters_lib.agents.rows import against_into, largest, largest_gap
from heaters_lib.equilibria import minimax
from heaters_lib.equilibria.pure import write_pure
from heaters_lib.equilibria.tables import copy_into
from heaters_lib.learner import About, Learner, Now, Seat, Step, spare
from heaters_lib.support.checks import TOLERANCE, Array, Count, Probability

BULLY, ANSWER_ALL, ANSWER_RECENT = range(3)


def bully(own: Array, other: Array, margin: float) -> tuple[float, Array]:
    """The best mixed strategy to commit to if the opponent best-responds, and what it then earns.

    Both tables are [own action, other's action]. If that leaves the opponent indifferent, a
    share `margin` goes to the strategy that favours the wanted reply most.
    """
    offers = []
    for reply in range(own.shape[1]):
        lead = np.delete(other[:, [reply]] - other, reply, axis=1)
        best = scipy.optimize.linprog(
            -own[:, reply], -lead.T, np.zeros(lead.shape[1]), np.ones((1, len(own))), [1]
        )
        if best.success:  # otherwise nothing draws this reply
            strategy = best.x.clip(0) / best.x.clip(0).sum()
            if (strategy[:, None] * lead).sum(axis=0).min(initial=1) < TOLERANCE:
                strategy += margin * (minimax(lead)[1] - strategy)
            offers.append((float((strategy * own[:, reply]).sum()), strategy))
    return max(offers, key=lambda offer: offer[0])


def _unit_range(table: Array) -> Array:
    return (table - table.min()) / (np.ptp(table) or 1)


class MetaStrategy(Learner):
    """Tries to bully its opponent, and falls back on a best response or on safety.

    To bully is to commit to the mixed strategy that earns most if the opponent best-responds. It needs a
    two-player matrix game, knows both payoff tables, and sees both actions. The settings that concern payoffs
    are shares of their range.

    Parameters
    ----------
    window : int
        The steps for which it bullies at first, and over which it averages recent play.
    trial : int
        The further steps before it picks its strategy for good.
    concession : float
        The probability of giving in, at each step of the trial in which bullying fails.
    shortfall : float
        Bullying fails if it earns this much less than it should.
    drift : float
        The opponent counts as stationary if none of its frequencies has moved this far.
    slack : float
        How much it will give up below its security level, and below a best response for a kinder reply.
    margin : float
        The share of the bully's strategy that goes to giving the opponent a strict preference.

    Notes
    -----
    It bullies for `window` steps. During the trial it may give in, and best-respond to all past play. Then it
    picks the first of these that applies:

    1. If the opponent looks stationary, a best response to all past play.
    2. If it is still bullying, and that pays, bullying.
    3. A best response to recent play.

    From then on, whenever its average payoff is under its security level, it plays maximin for `window`
    steps.

    Examples
    --------
    In chicken both begin by daring. One gives in, and the other earns 7 a step to its 2.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.chicken(), agents.MetaStrategy(), episodes=100, runs=1)
    >>> sorted((result.returns.values[0, -1] / 500).round().tolist())
    [2.0, 7.0]
    """

    about = About(
        title="MetaStrategy",
        dynamic=False,
        guarantee="Near the best response to stationary opponents, near optimal in self-play, and near the "
        "security level against anyone.",
        authors="Powers and Shoham (2004)",
        citation="powers2004",
        departures="Every constant is ours, one window serves for all recent averages, and the bully leaves "
        "its opponent a strict preference.",
        checked="reconstructed",
    )
    sees = ("all_payoffs", "actions")
    requires = (two_players,)

    window: Annotated[Count, Field(le=1_000_000)] = 500
    trial: Count = 30_000
    concession: Probability = 1e-4
    shortfall: Probability = 0.05
    drift: Probability = 0.1
    slack: Probability = 0.01
    margin: Probability = 0.02

    def start(self, seat: Seat) -> None:
        other = seat.all_payoffs[1] if seat.index == 0 else seat.all_payoffs[0].T
        self.own, self.other = _unit_range(seat.payoffs), _unit_range(other)
        self.bully_value, self.bully = bully(self.own, self.other, self.margin)
        self.security, self.maximin, _ = minimax(self.own)
        self.pi, self.mode, self.defending = self.bully.copy(), BULLY, False
        self.time, self.earned, self.earned_recently = 0, 0.0, 0.0
        self.seen, self.seen_first, self.seen_recently = np.zeros((3, seat.other_actions))
        self.means = spare((2, seat.actions))
        self.last_actions, self.last_payoffs = np.zeros(self.window, np.int64), np.zeros(self.window)

    def act(self, now: Now) -> int:
        return sample(self.pi, self.random())

    def learn(self, step: Step) -> None:
        self.remember(step.others, self.own[step.action, step.others])
        paying = self.earned_recently / self.window >= self.bully_value - self.shortfall
        past_trial = self.time - self.window - self.trial
        if self.time == self.window:
            copy_into(self.seen_first, self.seen)
        if self.time >= self.window and past_trial < 0 and not paying and self.random() < self.concession:
            self.mode = ANSWER_ALL
        if past_trial == 0:
            if largest_gap(self.seen_first, self.seen_recently) < self.drift * self.window:
                self.mode = ANSWER_ALL
            elif not (self.mode == BULLY and paying):
                self.mode = ANSWER_RECENT
        if past_trial >= 0 and past_trial % self.window == 0:
            self.defending = self.earned / self.time < self.security - self.slack

        if self.defending:
            copy_into(self.pi, self.maximin)
        elif self.mode == BULLY:
            copy_into(self.pi, self.bully)
        else:
            write_pure(self.pi, self.kind_reply(self.seen if self.mode == ANSWER_ALL else self.seen_recently))

    def remember(self, action: int, payoff: float) -> None:
        """Add the opponent's action and its own payoff to the totals, and to the window of recent play."""
        slot = self.time % self.window
        if self.time >= self.window:
            self.seen_recently[self.last_actions[slot]] -= 1
        self.seen[action] += 1
        self.seen_recently[action] += 1
        self.earned += payoff
        self.earned_recently += payoff - self.last_payoffs[slot]
        self.last_actions[slot], self.last_payoffs[slot] = action, payoff
        self.time += 1

    def kind_reply(self, counts: Array) -> int:
        """Of the replies within `slack` of the best, the one that is best for the opponent."""
        own = against_into(self.means[0], self.own, counts)
        other = against_into(self.means[1], self.other, counts)
        enough = largest(own) - self.slack * counts.sum()
        reply = -1
        for action in range(len(own)):
            if own[action] >= enough and (reply < 0 or other[action] > other[reply]):
                reply = action
        return reply

    def policy(self, state: int) -> Array:
        return self.pi
