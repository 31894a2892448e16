"""Policy-dynamics WoLF (Banerjee and Peng, 2003)."""

import numpy as np

from heaters_lib.agents.independent.hill_climbing import HillClimber
from heaters_lib.agents.rows import expectation
from heaters_lib.learner import About, Seat
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import Positive


class PDWoLF(HillClimber):
    """Hill-climbing that counts itself winning while it slows down: velocity . acceleration < 0.

    On an orbit of gradient ascent that is WoLF-IGA's test, without knowing the equilibrium. Reconstructed
    without the paper. `literal` takes both as differences of the policy, the rule as usually stated. But
    hill-climbing has one speed however steep the hill, so those differences say nothing, and it circles like
    PHC. Our default takes the velocity that gradient ascent would have, Q minus its mean, and smooths it and
    its change over the time that the policy needs to move by `reach`.
    """

    about = About(
        title="PD-WoLF",
        task="mixed",
        dynamic=True,
        guarantee="Best response to stationary opponents; convergence in self-play is seen, not proved.",
        authors="Banerjee and Peng (2003)",
        citation="banerjee2003",
        departures="The test uses smoothed differences of the gradient, summed over actions. With those "
        "of the policy, which remain an option, it circled like PHC in our runs. The constants are ours.",
        checked="reconstructed",
    )

    delta_win: Rate = 0.05
    delta_lose: Rate = 0.2
    reach: Positive = 0.01
    literal: bool = False

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.velocity, self.acceleration = np.zeros((2, seat.states, seat.actions))
        self.previous = self.pi.copy()

    def step_size(self, state: int) -> float:
        pi, q = self.pi[state], self.q[state]
        velocity, acceleration = self.velocity[state], self.acceleration[state]
        weight = 1.0 if self.literal else min(1.0, self.delta_win / self.reach)
        mean = q.sum() / len(q)
        for action in range(len(q)):
            latest = pi[action] - self.previous[state, action] if self.literal else q[action] - mean
            change = weight * (latest - velocity[action])
            velocity[action] += change
            acceleration[action] += weight * (change - acceleration[action])
            self.previous[state, action] = pi[action]
        return self.delta_win if expectation(velocity, acceleration) < 0 else self.delta_lose
