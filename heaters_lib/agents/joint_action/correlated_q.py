"""Correlated Q-learning (Greenwald and Hall, 2003)."""

import numpy as np

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, solvable
from heaters_lib.agents.rows import expectation
from heaters_lib.equilibria.correlated_equilibrium import correlated_into
from heaters_lib.equilibria.incentives import bases_shape
from heaters_lib.equilibria.pure import write_pure
from heaters_lib.equilibria.solvers import CorrelatedRule, rule_number
from heaters_lib.learner import About, Now, Seat
from heaters_lib.support.checks import Array


def _fold(plan: Array, stand_ins: Array | None, state: int) -> None:
    if stand_ins is not None:
        for joint in range(len(plan)):
            probability, plan[joint] = plan[joint], 0.0
            plan[stand_ins[state, joint]] += probability


class CorrelatedQ(EveryonesQ):
    """Correlated Q-learning: plays its part of a correlated equilibrium in each state.

    It sees all actions and all rewards. A random draw that all seats share stands in for the referee who
    recommends the actions. Any number of agents may play, if they see the same state.

    Parameters
    ----------
    rule : {"utilitarian", "egalitarian", "republican", "libertarian"}
        Which equilibrium to select, as in `equilibria.correlated`. Libertarians each select their own
        favourite, and so may follow different plans.

    Notes
    -----
    It keeps a table for each agent i. After the joint action a in state s has led to the state s'::

        Q[i][s, a] += alpha * (r[i] + gamma * V[i][s'] - Q[i][s, a])
        V[i][s] = sum over a of plan[s, a] * Q[i][s, a]

    The plan is the selected correlated equilibrium of the state's Q-values. A result holds it as
    `joint_policy`, and its marginals as `policy`.

    Examples
    --------
    In chicken they never both dare, and each expects 5.25.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.chicken(), agents.CorrelatedQ(), episodes=10, runs=1)
    >>> result.joint_policy.sel(run=0, state=0).values.round(2)
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """

    about = About(
        title="CE-Q",
        guarantee="None in general; it converges in the games of its paper.",
        authors="Greenwald and Hall (2003)",
        citation="greenwald2003",
        departures="Rewards are not scaled by one minus the discount. The schedule of the step size is ours.",
        checked="paper",
    )
    sees = ("actions", "rewards", "signal")
    requires = (common_state, solvable)

    rule: CorrelatedRule = "utilitarian"

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.selection = rule_number(self.rule, seat.index)
        self.part = np.indices(seat.action_counts)[seat.index].ravel()
        self.plan = np.full((seat.states, seat.joint_actions), 1 / seat.joint_actions)
        if seat._mask:
            self.plan = seat._mask.joint / seat._mask.joint.sum(axis=1, keepdims=True)
        self.bases = np.zeros((seat.states, *bases_shape(seat.action_counts, False)), bool)

    def solve(self, state: int) -> None:
        q, plan = self.joint_q[state], self.plan[state]
        joint = self._sole_equilibrium(state)
        if joint >= 0:
            write_pure(plan, joint)
        else:
            correlated_into(q, self.selection, False, self.bases[state], plan)
            _fold(plan, self._stand_ins, state)
        for agent in range(len(q)):
            self.values[state, agent] = expectation(plan, q[agent].ravel())

    def act(self, now: Now) -> int:
        return self._or_explore(now.state, self.part[sample(self.plan[now.state], now.signal)])

    def policy(self, state: int) -> Array:
        marginal = np.zeros(self.pi.shape[1])
        for joint in range(len(self.part)):
            marginal[self.part[joint]] += self.plan[state, joint]
        return marginal

    def joint_policy(self, state: int) -> Array:
        """The plan in a state: the probability of each joint action."""
        return self.plan[state]
