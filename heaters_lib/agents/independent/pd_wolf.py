"""Policy-dynamics WoLF (Banerjee and Peng, 2003)."""

import numpy as np

from heaters_lib.agents.independent.hill_climbing import HillClimber
from heaters_lib.agents.rows import choices, expectation, may_play
from heaters_lib.learner import About, Seat
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import Positive


class PDWoLF(HillClimber):
    """Policy-dynamics WoLF: hill-climbing that counts as winning while it slows down.

    On an orbit of gradient ascent that is the test of `WoLFIGA`, but it needs no knowledge of the
    equilibrium. It sees only the state and its own action and reward, and plays any game.

    Parameters
    ----------
    delta_win : float or Schedule
        The most probability that moves to the best action in one step, while it is winning.
    delta_lose : float or Schedule
        The same while it is losing. It should be the larger.
    reach : float
        Velocity and acceleration are smoothed over the time that the policy needs to move this far.
    literal : bool
        Take them as plain differences of the policy, as the rule is usually stated. Hill-climbing has one
        speed however steep the hill, so those differences say nothing, and it then circles like `PHC`.

    Notes
    -----
    It is `PHC`, with delta chosen in each state as follows. The velocity is the one that gradient ascent
    would have, and w = min(1, delta_win / reach)::

        change = w * (Q[s] - mean(Q[s]) - velocity[s])
        velocity[s] += change
        acceleration[s] += w * (change - acceleration[s])
        delta = delta_win if sum(velocity[s] * acceleration[s]) < 0 else delta_lose

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.PDWoLF(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="PD-WoLF",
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
        total = 0.0
        for action in range(len(q)):
            total += q[action] if may_play(self._playable, state, action) else 0.0
        mean = total / choices(self._playable, state, len(q))
        for action in range(len(q)):
            if not may_play(self._playable, state, action):
                continue
            latest = pi[action] - self.previous[state, action] if self.literal else q[action] - mean
            change = weight * (latest - velocity[action])
            velocity[action] += change
            acceleration[action] += weight * (change - acceleration[action])
            self.previous[state, action] = pi[action]
        return self.delta_win if expectation(velocity, acceleration) < 0 else self.delta_lose
