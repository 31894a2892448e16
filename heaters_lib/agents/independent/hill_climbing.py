"""Policy hill-climbing, plain and "win or learn fast" (Bowling and Veloso, 2002)."""

import numpy as np

from heaters_lib.agents.bases import PolicyAndQLearner
from heaters_lib.agents.independent.q_learning import update_q
from heaters_lib.agents.initial_values import own_values
from heaters_lib.agents.rows import choices, count_equal, first_largest, may_play
from heaters_lib.agents.strategies import Strategy, strategy_table
from heaters_lib.learner import About, Seat, Step
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import Array


def climb(policy: Array, values: Array, delta: float, n_legal: int) -> None:
    """Move up to delta of probability to the best of `n_legal` actions. Equally good ones share it."""
    most, best, moved = delta / max(1, n_legal - 1), first_largest(values), 0.0
    for action in range(len(values)):  # the best gives too, and gets it back: that needs no branch
        loss = min(policy[action], most)
        policy[action] -= loss
        moved += loss
    ties = count_equal(values, values[best])
    if ties == 1:
        policy[best] += moved
    else:
        for action in range(len(values)):
            policy[action] += moved / ties * (values[action] == values[best])


class HillClimber(PolicyAndQLearner):
    """Q-learning beside a mixed policy that climbs towards the greedy one, by `step_size`."""

    initial_policy: Strategy = None

    def start(self, seat: Seat) -> None:
        self.q = own_values(self.initial_q, seat)
        self.pi = strategy_table(self.initial_policy, seat)

    def learn(self, step: Step) -> None:
        update_q(self.q, step, self.alpha)
        n_legal = choices(self._playable, step.state, self.q.shape[1])
        climb(self.pi[step.state], self.q[step.state], self.step_size(step.state), n_legal)

    def step_size(self, state: int) -> float:
        """How much probability may move to the best action in this step: the delta of the update."""
        raise NotImplementedError


class PHC(HillClimber):
    """Policy hill-climbing: moves a random policy in small steps towards the greedy one.

    It sees only the state and its own action and reward, and plays any game.

    Parameters
    ----------
    delta : float or Schedule
        The most probability that moves to the best action in one step.

    See Also
    --------
    WoLFPHC : The same with two speeds, which helps it to converge.

    Notes
    -----
    It updates Q as `QLearning` does. Then, in the state s just left, with n actions::

        each action a gives up  min(pi[s, a], delta / (n - 1))
        the action with the highest Q[s, a] gets all that was given up

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.PHC(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="PHC",
        guarantee="Best response to stationary opponents; it may circle in self-play.",
        authors="Bowling and Veloso (2002)",
        citation="bowling2002",
        departures="Equally good actions share the step. The default deltas are the 2018 report's.",
        checked="secondary source",
    )

    delta: Rate = 0.05

    def step_size(self, state: int) -> float:
        return self.delta


class WoLFPHC(HillClimber):
    """Win or learn fast: hill-climbing that is cautious when ahead, and quick when behind.

    It sees only the state and its own action and reward, and plays any game. Two of them can settle on a
    mixed equilibrium, around which `PHC` would circle, if the deltas stay much smaller than alpha.

    Parameters
    ----------
    delta_win : float or Schedule
        The most probability that moves to the best action in one step, while it is winning.
    delta_lose : float or Schedule
        The same while it is losing. It should be the larger.
    as_printed : bool
        Use the 2018 report's update of the average policy, which has = in place of +=. The average then fades
        to zero, so with rewards that are never negative the learner almost always counts as winning.

    Notes
    -----
    It updates Q as `QLearning` does. Then, in the state s just left::

        average[s] += (pi[s] - average[s]) / visits[s]
        winning = sum(pi[s] * Q[s]) > sum(average[s] * Q[s])
        delta = delta_win if winning else delta_lose

    Last, it moves up to delta of probability to the action with the highest Q, as `PHC` does.

    Examples
    --------
    In matching pennies, both players go from mostly heads to the equilibrium.

    >>> from heaters_lib import agents, envs, train
    >>> learner = agents.WoLFPHC(alpha=0.01, delta_win=1e-5, delta_lose=4e-5, initial_policy=[0.9, 0.1])
    >>> result = train(envs.matching_pennies(), learner, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values.round(1)
    array([0.5, 0.5])
    """

    about = About(
        title="WoLF-PHC",
        guarantee="Best response to stationary opponents; convergence in self-play is seen, not proved.",
        authors="Bowling and Veloso (2002)",
        citation="bowling2002",
        departures="Equally good actions share the step. The default deltas are the 2018 report's.",
        checked="secondary source",
    )

    delta_win: Rate = 0.05
    delta_lose: Rate = 0.2
    as_printed: bool = False

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.average = np.zeros((seat.states, seat.actions))
        self.visits = np.zeros(seat.states)

    def step_size(self, state: int) -> float:
        self.visits[state] += 1
        weight = 1 / self.visits[state]
        pi, average, lead = self.pi[state], self.average[state], 0.0
        for action in range(len(pi)):
            change = weight * (pi[action] - average[action])
            average[action] = change if self.as_printed else average[action] + change
            if may_play(self._playable, state, action):
                lead += (pi[action] - average[action]) * self.q[state, action]
        return self.delta_win if lead > 0 else self.delta_lose
