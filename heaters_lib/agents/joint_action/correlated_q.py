"""Correlated Q-learning (Greenwald and Hall, 2003)."""

import numpy as np

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, solvable
from heaters_lib.agents.rows import expectation
from heaters_lib.equilibria.correlated_equilibrium import correlated_into
from heaters_lib.equilibria.incentives import bases_shape
from heaters_lib.equilibria.solvers import CorrelatedRule, rule_number
from heaters_lib.learner import About, Now, Seat
from heaters_lib.support.checks import Array


class CorrelatedQ(EveryonesQ):
    """Plays its part of the correlated equilibrium that `rule` selects; see `equilibria.correlated`.

    A random draw that all seats see stands in for the referee. Libertarians each follow a plan of their own.
    """

    about = About(
        title="CE-Q",
        task="mixed",
        dynamic=True,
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
        self.bases = np.zeros((seat.states, *bases_shape(seat.action_counts, False)), bool)

    def solve(self, state: int) -> None:
        q, plan = self.joint_q[state], self.plan[state]
        correlated_into(q, self.selection, False, self.bases[state], plan)
        for agent in range(len(q)):
            self.values[state, agent] = expectation(plan, q[agent].ravel())

    def act(self, now: Now) -> int:
        return self.or_explore(self.part[sample(self.plan[now.state], now.signal)])

    def policy(self, state: int) -> Array:
        marginal = np.zeros(self.pi.shape[1])
        for joint in range(len(self.part)):
            marginal[self.part[joint]] += self.plan[state, joint]
        return marginal

    def joint_policy(self, state: int) -> Array:
        return self.plan[state]
