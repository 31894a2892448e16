"""Extended optimal response learning (Suematsu and Hayashi, 2002)."""

import numpy as np

from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, two_players
from heaters_lib.agents.rows import against_into, approach_action, expectation
from heaters_lib.equilibria.zero_sum import minimax_into
from heaters_lib.learner import About, Seat, Step, spare
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import NonNegative


class EXORL(EveryonesQ):
    """Extended optimal response: best-responds, but gives the opponent little reason to change.

    It sees both actions and both rewards, and needs two players that see the same state.

    Parameters
    ----------
    beta : float
        The weight of what the opponent could gain. With 0 it plays a best response, and in a zero-sum game 1
        gives the minimax strategy.
    mu : float or Schedule
        The weight of the opponent's newest action in the moving average that models it.

    Notes
    -----
    It learns both agents' Q-values as `NashQ` does, and a moving average m of the opponent's actions in each
    state. With own(x, y) and other(x, y) for the two agents' mean Q-values, it plays the x that maximises::

        own(x, m) - beta * (max over b of other(x, b) - other(x, m))

    The state is then worth own(x, m) to it, and other(x, m) to the opponent.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.EXORL(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="EXORL",
        guarantee="None proved; it aims to exploit fixed opponents, and at an equilibrium in self-play.",
        authors="Suematsu and Hayashi (2002)",
        citation="suematsu2002",
        departures="The objective follows an outline of the method, and every constant is ours.",
        checked="reconstructed",
    )
    requires = (two_players, common_state)

    beta: NonNegative = 0.2
    mu: Rate = 0.01

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.model = np.full((seat.states, seat.other_actions), 1 / seat.other_actions)
        self.stage = spare((3, seat.actions, seat.other_actions))
        self.means = spare((2, seat.actions))
        self.reply = spare(seat.other_actions)
        self.basis = np.zeros((seat.states, sum(seat.action_counts)), bool)

    def learn(self, step: Step) -> None:
        self._update(step)
        approach_action(self.model[step.state], step.others, self.mu)
        self._solve_legally(step.state)

    def solve(self, state: int) -> None:
        me, rival, model, strategy = self.seat, 1 - self.seat, self.model[state], self.pi[state]
        own, other, objective = self.stage[0], self.stage[1], self.stage[2]
        self._orient(self.joint_q[state, me], own)
        self._orient(self.joint_q[state, rival], other)
        own_mean = against_into(self.means[0], own, model)
        other_mean = against_into(self.means[1], other, model)
        # The opponent's gain is a maximum over its replies b, so the best strategy is a minimax solution.
        for a in range(own.shape[0]):
            for b in range(own.shape[1]):
                objective[a, b] = own_mean[a] - self.beta * (other[a, b] - other_mean[a])
        minimax_into(objective, self.basis[state], strategy, self.reply)
        self.values[state, me] = expectation(strategy, own_mean)
        self.values[state, rival] = expectation(strategy, other_mean)
