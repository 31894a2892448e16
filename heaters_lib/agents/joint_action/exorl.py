"""Extended optimal response learning (Suematsu and Hayashi, 2002)."""

import numpy as np

from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, two_players
from heaters_lib.agents.rows import against_into, approach, expectation
from heaters_lib.equilibria.pure import write_pure
from heaters_lib.equilibria.zero_sum import minimax_into
from heaters_lib.learner import About, Seat, Step, spare
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import NonNegative


class EXORL(EveryonesQ):
    """Maximises its value against a moving average of the opponent, less beta times what the opponent would
    gain by leaving that average.

    With beta = 0 it is a best response; in a zero-sum game, beta = 1 gives the minimax strategy.
    Reconstructed without the paper, from a survey's outline. `beta`, `mu` and the rates are ours.
    """

    about = About(
        title="EXORL",
        task="mixed",
        dynamic=True,
        guarantee="None proved; it aims to exploit fixed opponents, and at an equilibrium in self-play.",
        authors="Suematsu and Hayashi (2002)",
        citation="suematsu2002",
        departures="The objective follows an outline of the method, and every constant is ours.",
        checked="reconstructed",
    )
    requires = (two_players, common_state)

    beta: NonNegative = 0.2
    mu: Rate = 0.01  # the weight of the opponent's newest action

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.model = np.full((seat.states, seat.other_actions), 1 / seat.other_actions)
        self.stage = spare((3, seat.actions, seat.other_actions))
        self.means = spare((2, seat.actions))
        self.seen, self.threat = spare((2, seat.other_actions))
        self.basis = np.zeros((seat.states, sum(seat.action_counts)), bool)

    def learn(self, step: Step) -> None:
        self.update(step)
        write_pure(self.seen, step.others)
        approach(self.model[step.state], self.seen, self.mu)
        self.solve(step.state)

    def solve(self, state: int) -> None:
        me, rival, model, strategy = self.seat, 1 - self.seat, self.model[state], self.pi[state]
        own, other, objective = self.stage[0], self.stage[1], self.stage[2]
        self.orient(self.joint_q[state, me], own)
        self.orient(self.joint_q[state, rival], other)
        own_mean = against_into(self.means[0], own, model)
        other_mean = against_into(self.means[1], other, model)
        # The opponent's gain is a maximum over its replies b, so the best strategy is a minimax solution.
        for a in range(own.shape[0]):
            for b in range(own.shape[1]):
                objective[a, b] = own_mean[a] - self.beta * (other[a, b] - other_mean[a])
        minimax_into(objective, self.basis[state], strategy, self.threat)
        self.values[state, me] = expectation(strategy, own_mean)
        self.values[state, rival] = expectation(strategy, other_mean)
