"""Explore together, agree on a fair plan, and keep to it for as long as the partner does."""

import math

import numpy as np

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.negotiating.counting import estimate, fits_the_model
from heaters_lib.agents.negotiating.planning import NO_DEAL, find_deal, find_threats
from heaters_lib.agents.negotiating.surveying import Surveyor
from heaters_lib.agents.requirements import two_players
from heaters_lib.learner import About, Now, Seat, Step
from heaters_lib.support.checks import Count

EXPLORING, STANDOFF, COOPERATING, PUNISHING, UNAGREED = range(5)
DEPTH = 1000  # steps of a longer episode over which plans are compared
SLACK = 0.02  # of the frontier's extent, given up for simpler plans when episodes are cut into turns


class Bargainer(Surveyor):
    """Learns a model, then follows its Nash bargaining plan, with the model's equilibrium as the threat.

    All that it remembers is public, its own lapses included, so two Bargainers with equal settings always
    agree on the plan, on whose turn it is, and on who has broken it. See docs/negotiating.md.
    """

    about = About(
        title="Bargainer",
        task="mixed",
        dynamic=True,
        guarantee="None proved. Two of them reach their model's bargaining solution, and a partner that "
        "breaks the plan is not forgiven until it has earned no more than the plan would have paid.",
        authors="after Littman and Stone (2005), and Munoz de Cote and Littman (2008)",
        citation="munozdecote2008",
        departures="Our own design, from the abstracts and an excerpt of those papers. It learns the model, "
        "threatens with an equilibrium instead of minimax, and forgives.",
        checked="ours",
    )
    sees = ("actions", "rewards", "clock")
    requires = (two_players, fits_the_model)
    history_dependent = True

    turn: Count = 1000  # the most steps in a turn; a longer episode is cut into equal turns

    def start(self, seat: Seat) -> None:
        self.start_survey(seat)
        self.rows = seat.action_counts[0]
        self.seat, self.parts = seat.index, np.indices(seat.action_counts).reshape(2, -1)
        self.starts = np.zeros(seat.states)
        self.threats = np.zeros((2, seat.states, seat.joint_actions))
        self.plans = np.zeros((2, seat.states, seat.joint_actions))
        self.fallback, self.promise, self.share = np.zeros(2), np.zeros(2), NO_DEAL
        self.phase, self.time, self.review = EXPLORING, 0, 0
        self.depth, self.length, self.cut = 0, 0, False  # steps of a plan and of a turn; any episode split?
        self.elapsed, self.returns = 0, np.zeros(2)  # of this turn
        self.owner, self.credit = 0, 0.5  # whose plan this turn follows, and seat 1's claim to the next
        self.guilty, self.profit = np.zeros(2, np.bool_), np.zeros(2)
        self.sentence, self.remaining = 0, 0  # turns: the last punishment's, and those still to serve

    def act(self, now: Now) -> int:
        return self.intended(now.state)

    def intended(self, state: int) -> int:
        """Its part of the joint action that the phase calls for."""
        if self.phase == EXPLORING:
            return self.parts[self.seat, self.proposal(state)]
        if self.phase == COOPERATING:
            return self.parts[self.seat, self.planned(state)]
        return self.insist(state)

    def insist(self, state: int) -> int:
        """Its part of the equilibrium."""
        return self.parts[self.seat, sample(self.threats[self.threatened(), state], self.random())]

    def planned(self, state: int) -> int:
        return sample(self.plans[self.owner, state], 0.5)

    def threatened(self) -> int:
        """The seat whose worse equilibrium is played."""
        if self.phase == PUNISHING:
            return 1 - self.seat if self.guilty[1 - self.seat] else self.seat
        if self.refused:
            return 1 - self.seat
        return self.owner if self.phase == STANDOFF else 0

    def learn(self, step: Step) -> None:
        self.count(step, step.joint, step.rewards)
        if step.step == 0:
            self.starts[step.state] += 1
            self.length = math.ceil(step.horizon / math.ceil(step.horizon / self.turn))
            self.depth = max(self.length, min(step.horizon, DEPTH))
        self.time, self.elapsed = self.time + 1, self.elapsed + 1
        self.returns[0] += step.rewards[0]
        self.returns[1] += step.rewards[1]
        if self.phase == EXPLORING:
            self.survey(step)
        elif self.phase == COOPERATING and step.joint != self.planned(step.state):
            self.accuse(step.joint, self.planned(step.state))
        over = step.terminal or step.step + 1 == step.horizon
        if over or self.elapsed >= self.length:
            self.cut |= not over
            self.end_turn(1.0 if over and self.elapsed > step.step else self.elapsed / self.depth)

    def accuse(self, played: int, planned: int) -> None:
        """Fall back for the rest of this turn, and for a sentence of twice as many turns as the last."""
        for seat in range(2):
            self.guilty[seat] = self.parts[seat, played] != self.parts[seat, planned]
            self.profit[seat] = 0.0
        self.phase, self.sentence = PUNISHING, max(1, 2 * self.sentence)
        self.remaining = 1 + self.sentence
        if self.guilty[self.owner]:  # whoever breaks its own turn loses it; the victim's is played again
            self.pass_turn()

    def end_turn(self, portion: float) -> None:
        """`portion` is how much of the promise this turn should have paid: all, if it was a whole episode."""
        if self.phase == COOPERATING:
            self.sentence //= 2
            self.pass_turn()
        elif self.phase == PUNISHING:
            self.serve(portion)
        elif self.phase == STANDOFF:
            self.owner = 1 - self.owner
        if self.surveyed() and self.time >= self.review:
            self.replan()
        self.elapsed, self.returns[0], self.returns[1] = 0, 0.0, 0.0

    def pass_turn(self) -> None:
        self.credit += self.share
        self.owner = int(self.credit >= 1)
        self.credit -= self.owner

    def serve(self, portion: float) -> None:
        """Forgive once the sentence is over, and no offender has earned more than the deal promised."""
        self.remaining -= 1
        repaid = True
        for seat in range(2):
            self.profit[seat] += self.returns[seat] - portion * self.promise[seat]
            repaid &= not self.guilty[seat] or self.profit[seat] <= 0
        if self.remaining <= 0 and repaid:
            self.phase = COOPERATING if self.share != NO_DEAL else UNAGREED

    def replan(self) -> None:
        """Plan afresh whenever the data have doubled. The first plan only starts the standoff.

        Exploring spreads its samples evenly, but the split depends on what the equilibria pay. So these are
        played, and measured, for as long again.
        """
        model = estimate(self.successors, self.counts, self.earned, False)
        find_threats(model, self.starts, self.depth, self.rows, self.gamma, self.threats, self.fallback)
        generous = not self.refused  # a partner that would not explore may have hidden what a favour costs
        # A turn that begins where the last one ended needs plans that go somewhere, not ones that stay put.
        slack = SLACK if self.cut else 0.0
        self.share = find_deal(
            model, self.starts, self.depth, self.fallback, generous, slack, self.plans, self.promise
        )
        self.review = 2 * self.time
        if self.phase == EXPLORING:
            self.phase = STANDOFF
        elif self.phase != PUNISHING:
            opening = self.phase != COOPERATING
            self.phase = COOPERATING if self.share != NO_DEAL else UNAGREED
            if opening and self.phase == COOPERATING:
                self.pass_turn()
