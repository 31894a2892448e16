"""Minimax-Q and Friend-Q keep only their own table, and expect the worst or the best of the others."""

import math

import numpy as np

from heaters_lib.agents.joint_action.joint_q import JointActionLearner
from heaters_lib.agents.requirements import two_players
from heaters_lib.agents.rows import first_largest, may_play
from heaters_lib.equilibria.zero_sum import minimax_into
from heaters_lib.learner import About, Seat, spare
from heaters_lib.support.checks import Array


class MinimaxQ(JointActionLearner):
    """Minimax-Q: plays the mixed strategy that guarantees it the most.

    It is made for two-player zero-sum games, and sees both actions. In a general-sum game it treats the other
    player as an enemy, and is then known as Foe-Q.

    See Also
    --------
    heaters_lib.exact.minimax_iteration : The exact values that it approaches.

    Notes
    -----
    After its action a and the other's action b in state s have paid it r and led to the state s'::

        Q[s, a, b] += alpha * (r + gamma * V[s'] - Q[s, a, b])
        V[s] = max over pi of min over b of sum over a of pi[a] * Q[s, a, b]

    It plays the pi that gives this maximum. A result holds Q as `agent0_joint_q` and V as `agent0_values`.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.matching_pennies(), agents.MinimaxQ(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)
    array([0.5, 0.5])
    """

    about = About(
        title="Minimax-Q",
        task="competitive",
        guarantee="Reaches the minimax values against anyone, if all joint actions keep being tried.",
        authors="Littman (1994)",
        citation="littman1994",
        departures="The default rates are ours; `LITTMAN_1994` holds the paper's.",
        checked="paper",
    )
    requires = (two_players,)

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.stage, self.reply = spare((seat.actions, seat.other_actions)), spare(seat.other_actions)
        self.basis = np.zeros((seat.states, sum(seat.action_counts)), bool)

    def solve(self, state: int) -> None:
        self._orient(self.joint_q[state, 0], self.stage)
        self.values[state, 0] = minimax_into(self.stage, self.basis[state], self.pi[state], self.reply)


class FriendQ(JointActionLearner):
    """Friend-Q: plays its part of the joint action that is best for itself.

    It assumes that all the others will help it. It sees all actions, and plays with any number of agents.

    Notes
    -----
    After the joint action a in state s has paid it r and led to the state s'::

        Q[s, a] += alpha * (r + gamma * max(Q[s']) - Q[s, a])

    Of equally good joint actions it takes the first, so agents that share a reward agree on one.

    Examples
    --------
    In chicken each expects the other to swerve, so both dare.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.chicken(), agents.FriendQ(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, state=0, action=1).values
    array([1., 1.])
    """

    about = About(
        title="Friend-Q",
        task="cooperative",
        guarantee="Reaches the values that it would earn if everyone helped it, which they may not.",
        authors="Littman (2001)",
        citation="littman2001friend",
        departures="Ties go to the first joint action. The default rates are ours.",
        checked="secondary source",
    )

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.stride = math.prod(seat.action_counts[seat.index + 1 :])
        self._playable_joints = seat._mask.joint if seat._mask else None

    def _ties(self, state: int) -> int:
        """How many playable joint actions are worth as much as the state."""
        q, ties = self.joint_q[state, 0].ravel(), 0
        for joint in range(len(q)):
            ties += self._is_best(q, state, joint)
        return ties

    def _is_best(self, q: Array, state: int, joint: int) -> bool:
        return (q[joint] == self.values[state, 0]) & may_play(self._playable_joints, state, joint)

    def solve(self, state: int) -> None:
        q = self.joint_q[state, 0].ravel()
        best = first_largest(q)
        self.values[state, 0] = q[best]
        self.commit(state, best // self.stride % self.pi.shape[1])
