"""Learners that keep both players' tables, and play an equilibrium of the two."""

import numpy as np

from heaters_lib.agents.equilibrium.joint_action import EveryonesQ
from heaters_lib.agents.requirements import two_players
from heaters_lib.agents.steps import expectation, sample
from heaters_lib.engine.learner import About, Learner, Seat
from heaters_lib.engine.observations import Now
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria import solve_correlated, solve_stackelberg
from heaters_lib.equilibria.commitment import reply
from heaters_lib.equilibria.solvers import CorrelatedRule, NashRule, nash_kernel, oversize, rule_number
from heaters_lib.equilibria.tables import expected
from heaters_lib.support.checks import Array


def solvable(game: MarkovGame, learners: tuple[Learner, ...]) -> str | None:
    rules = [learner.rule for learner in learners if isinstance(learner, NashQ | CorrelatedQ)]
    limits = [oversize(rule, *game.action_counts) for rule in rules if game.n_agents == 2]
    return next(filter(None, limits), None)


def follows_its_own_kind(_: MarkovGame, learners: tuple[Learner, ...]) -> str | None:
    if isinstance(learners[0], AsymmetricQ):
        return None
    return "as the follower it answers each action, so it has a policy only if seat 0 is AsymmetricQ"


class NashQ(EveryonesQ):
    """Plays its part of the Nash equilibrium that `rule` selects; see `equilibria.nash`."""

    about = About(
        title="Nash-Q",
        task="mixed",
        dynamic=True,
        guarantee="Converges if every stage game met has a global optimum, or every one a saddle point.",
        authors="Hu and Wellman (2003)",
        citation="hu2003",
        departures="The default rule and rates are ours; `HU_WELLMAN_2003` holds the paper's rates.",
        checked="paper",
    )
    requires = (two_players, solvable)

    rule: NashRule = "highest-sum"

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.solver, self.selection = nash_kernel(self.rule, seat.index)

    def solve(self, state: int) -> None:
        q = self.joint_q[state]
        row, column = self.solver(q[0], q[1], self.selection)
        for agent in range(2):
            self.values[state, agent] = expected(q[agent], row, column)
        self.adopt(state, column if self.seat else row)


class CorrelatedQ(EveryonesQ):
    """Plays its part of the correlated equilibrium that `rule` selects; see `equilibria.correlated`.

    A random draw that both seats see stands in for the referee. Libertarians each follow a plan of their own.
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
    requires = (two_players, solvable)

    rule: CorrelatedRule = "utilitarian"

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.selection = rule_number(self.rule, seat.index)
        self.part = np.indices(seat.action_counts)[seat.index].ravel()
        self.plan = np.full((seat.states, seat.joint_actions), 1 / seat.joint_actions)

    def solve(self, state: int) -> None:
        q = self.joint_q[state]
        plan = solve_correlated(q[0], q[1], self.selection).ravel()
        for agent in range(2):
            self.values[state, agent] = expectation(plan, q[agent].ravel())
        for joint in range(len(plan)):
            self.plan[state, joint] = plan[joint]

    def act(self, now: Now) -> int:
        return self.or_explore(self.part[sample(self.plan[now.state], now.signal)])

    def policy(self, state: int) -> Array:
        marginal = np.zeros(self.pi.shape[1])
        for joint in range(len(self.part)):
            marginal[self.part[joint]] += self.plan[state, joint]
        return marginal

    def joint_policy(self, state: int) -> Array:
        return self.plan[state]


class AsymmetricQ(EveryonesQ):
    """Seat 0 leads, and seat 1 sees its action before answering; see `equilibria.stackelberg`.

    Reconstructed without sight of the paper.
    """

    about = About(
        title="Asymmetric-Q",
        task="mixed",
        dynamic=True,
        guarantee="None in general.",
        authors="Könönen (2003)",
        citation="kononen2003",
        departures="Built from a survey's account. The rates are ours, as is breaking the follower's ties "
        "in the leader's favour, for which the follower keeps the leader's table too.",
        checked="reconstructed",
    )
    sees = ("actions", "rewards", "leader")
    requires = (two_players, follows_its_own_kind)

    def solve(self, state: int) -> None:
        q = self.joint_q[state]
        actions = solve_stackelberg(q[0], q[1])
        for agent in range(2):
            self.values[state, agent] = q[agent][actions]
        self.commit(state, actions[self.seat])

    def act(self, now: Now) -> int:
        if self.seat == 0:
            return sample(self.pi[now.state], self.random(), self.epsilon)
        q = self.joint_q[now.state]
        return self.or_explore(reply(q[0], q[1], now.leader_action))
