"""Minimax-Q and Friend-Q keep only their own table, and expect the worst or the best of the others."""

import math

import numpy as np

from heaters_lib.agents.joint_action.joint_q import JointActionLearner
from heaters_lib.agents.requirements import two_players
from heaters_lib.agents.rows import first_largest
from heaters_lib.equilibria.zero_sum import minimax_into
from heaters_lib.learner import About, Seat, spare


class MinimaxQ(JointActionLearner):
    """Plays the mixed strategy that guarantees it the most. In a general-sum game this is Foe-Q."""

    about = About(
        title="Minimax-Q",
        task="competitive",
        dynamic=True,
        guarantee="Reaches the minimax values against anyone, if all joint actions keep being tried.",
        authors="Littman (1994)",
        citation="littman1994",
        departures="The default rates are ours; `LITTMAN_1994` holds the paper's.",
        checked="paper",
    )
    requires = (two_players,)

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.stage, self.threat = spare((seat.actions, seat.other_actions)), spare(seat.other_actions)
        self.basis = np.zeros((seat.states, sum(seat.action_counts)), bool)

    def solve(self, state: int) -> None:
        self.orient(self.joint_q[state, 0], self.stage)
        self.values[state, 0] = minimax_into(self.stage, self.basis[state], self.pi[state], self.threat)


class FriendQ(JointActionLearner):
    """Plays its part of the joint action that is best for itself, the first of equals."""

    about = About(
        title="Friend-Q",
        task="cooperative",
        dynamic=True,
        guarantee="Reaches the values that it would earn if everyone helped it, which they may not.",
        authors="Littman (2001)",
        citation="littman2001friend",
        departures="Ties go to the first joint action. The default rates are ours.",
        checked="secondary source",
    )

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.stride = math.prod(seat.action_counts[seat.index + 1 :])

    def solve(self, state: int) -> None:
        q = self.joint_q[state, 0].ravel()
        best = first_largest(q)
        self.values[state, 0] = q[best]
        self.commit(state, best // self.stride % self.pi.shape[1])
