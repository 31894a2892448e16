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
    """Bullies for `window` steps, may give in during `trial` more, and then picks its strategy for good.

    That is a best response to all past play if the opponent looks stationary, bullying if it pays, and else
    a best response to recent play. Whenever its average is under the security level, it plays maximin for
    `window` steps.

    Reconstructed without the paper, and every constant is ours. Those on payoffs are shares of their range.
    """

    about = About(
        title="MetaStrategy",
        task="mixed",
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
    concession: Probability = 1e-4  # the chance of giving in, at each step of the trial when bullying fails
    shortfall: Probability = 0.05  # bullying fails if it earns this much less than it should
    drift: Probability = 0.1  # the opponent is stationary if no frequency has moved this far
    slack: Probability = 0.01  # allowed under the security level, and under the best reply for a kinder one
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
        own, other = (
            against_into(self.means[0], self.own, counts),
            against_into(self.means[1], self.other, counts),
        )
        enough = largest(own) - self.slack * counts.sum()
        reply = -1
        for action in range(len(own)):
            if own[action] >= enough and (reply < 0 or other[action] > other[reply]):
                reply = action
        return reply

    def policy(self, state: int) -> Array:
        return self.pi
