"""Exploring a game together, without a word: both players head for what has been tried least."""

import math

import numpy as np

from heaters_lib.agents.negotiating.counting import CountingLearner
from heaters_lib.agents.rows import first_largest, largest
from heaters_lib.compiler.kernels import seldom
from heaters_lib.learner import Seat, Step
from heaters_lib.support.checks import Array, Count

FORESIGHT = 0.98  # the discount on novelty that lies some steps away
ENOUGH_NEWS = 0.2  # in a stretch, for exploring to go on; the nth proposal of a pair counts 1 / n
LONGEST_ROUND = 8  # steps for each proposal of the quota, since some states may be out of reach
THREAT_PLAYS, OTHER_PLAYS = 4, 1 / 8  # that a deal wants of a pair, times the square root of the time
ENOUGH_TIME = 2**18  # steps, after which it wants no more: each play may cost a good deal
USUAL_SAMPLES = 200
NO_GAP = -1


class Surveyor(CountingLearner):
    """Proposes joint actions as R-max would (Brafman and Tennenholtz, 2002), in rounds of a doubling quota.

    The proposals come from public data alone: the settings decide only when it has had enough.
    It counts proposals rather than visits, and values each by what came of it. So a joint action that the
    partner always refuses stops being new, and the way to other states is found with the partner as it is.

    Parameters
    ----------
    samples : int
        How often it proposes each joint action in each state before it stops exploring. Once its partner has
        stopped, it takes no more than 200. Lower it for large games.
    patience : int
        The steps in a stretch of exploring. A stretch that teaches next to nothing is the last.
    """

    samples: Count = USUAL_SAMPLES
    patience: Count = 10_000

    def start_survey(self, seat: Seat) -> None:
        """Make the model, and the tables that guide exploration."""
        self.start_counting(seat, seat.joint_actions, seat.agents)
        self.proposals = np.zeros((seat.states, seat.joint_actions), np.int64)
        self.novelty = np.full((seat.states, seat.joint_actions), 2.0)
        self.seen, self.pairs = np.zeros(seat.states, np.bool_), 0  # of a state seen and a joint action
        self.quota, self.filled, self.round = 1, 0, 0  # pairs that have met the quota; steps of this round
        self.stretch, self.news, self.stalled = 0, 0.0, False
        self.gaps, self.wanted = np.zeros_like(self.proposals), np.full(seat.states, NO_GAP)
        self.refusals = 0  # to play what was wanted, less the times that it was played
        self.ending = 1  # the plays that one counts for if it ends an episode

    def proposal(self, state: int) -> int:
        """The most novel joint action, the first of equals."""
        return first_largest(self.novelty[state])

    def survey(self, step: Step) -> None:
        """Update the novelty of this step's proposal, and see whether exploring still pays."""
        pair = step.state, self.proposal(step.state)
        self.proposals[pair] += 1
        for state in (step.state, step.state if step.terminal else step.next_state):
            self.pairs += 0 if self.seen[state] else self.proposals.shape[1]
            self.seen[state] = True
        if self.proposals[pair] < self.quota:
            self.novelty[pair] = 1 + 1 / (1 + self.proposals[pair])
        else:
            self.novelty[pair] = min(1.0, self.novelty[pair])
            self.novelty[pair] += (FORESIGHT * self.novelty_after(step) - self.novelty[pair]) / 2
        self.filled, self.round = self.filled + (self.proposals[pair] == self.quota), self.round + 1
        if self.filled == self.pairs or self.round > LONGEST_ROUND * self.quota * self.pairs:
            self.double_quota()
        self.news += (self.proposals[pair] <= self.samples) / self.proposals[pair]
        self.stretch += 1
        if self.stretch >= self.patience:
            self.stalled |= self.news < ENOUGH_NEWS
            self.stretch, self.news = 0, 0.0

    @seldom
    def double_quota(self) -> None:
        """Begin a round of exploring, in which each joint action is due twice as many proposals."""
        self.quota, self.pairs, self.filled, self.round = 2 * self.quota, 0, 0, 0
        for state in range(len(self.seen)):
            for joint in range(self.proposals.shape[1]):
                self.pairs += self.seen[state]
                self.filled += self.proposals[state, joint] >= self.quota
                if self.proposals[state, joint] < self.quota:
                    self.novelty[state, joint] = 1 + 1 / (1 + self.proposals[state, joint])

    def surveyed(self, hurried: bool) -> bool:
        """Whether it knows every state that it has seen, or has stopped getting to those that it does not."""
        known, wanted = 0, min(self.samples, USUAL_SAMPLES) if hurried else self.samples
        for proposals in self.proposals.flat:
            known += int(proposals >= wanted)
        return known == self.pairs or self.stalled

    def list_gaps(self, time: int, episodes: float, threats: Array) -> bool:
        """Note the plays that each pair lacks. Returns whether all were played, in states where any was.

        A play that ends an episode costs the rest of it, so those go by the count of episodes, not of steps.
        """
        thorough, time = True, min(time, ENOUGH_TIME)
        self.ending = math.ceil(math.sqrt(time / episodes))
        for state in range(len(self.seen)):
            for joint in range(self.gaps.shape[1]):
                in_threat = max(threats[0, state, joint], threats[1, state, joint])  # these decide the split
                self.gaps[state, joint] = int(math.sqrt(time) * max(THREAT_PLAYS * in_threat, OTHER_PLAYS))
                for slot in range(self.counts.shape[2]):
                    weight = self.ending if self.successors[state, joint, slot] == len(self.seen) else 1
                    self.gaps[state, joint] -= weight * int(self.counts[state, joint, slot])
                thorough &= (self.counts[state, joint, 0] > 0) == (self.counts[state, 0, 0] > 0)
            self.pick_gap(state)
        return thorough

    def pick_gap(self, state: int) -> None:
        """Ask for the joint action that lacks the most plays in this state, if any lacks some."""
        widest = first_largest(self.gaps[state])
        self.wanted[state] = widest if self.gaps[state, widest] > 0 else NO_GAP

    def fill_gap(self, step: Step) -> None:
        """Note whether the joint action that was asked for has been played or refused."""
        played = step.joint == self.wanted[step.state]
        self.gaps[step.state, step.joint] -= played * (self.ending if step.terminal else 1)
        self.refusals = max(0, self.refusals + (-1 if played else 1))
        self.pick_gap(step.state)

    def novelty_after(self, step: Step) -> float:
        """The mean, over the known successors of what was played, of the most that is novel there."""
        successors, counts = self.successors[step.state, step.joint], self.counts[step.state, step.joint]
        total, visits = 0.0, 0.0
        for slot in range(len(counts)):
            if counts[slot] > 0 and successors[slot] < len(self.novelty):
                total += counts[slot] * min(1.0, largest(self.novelty[successors[slot]]))
            visits += counts[slot]
        return total / visits
