"""Q-learning (Watkins and Dayan, 1992)."""

import numpy as np

from heaters_lib.agents.exploration import ValueLearner
from heaters_lib.agents.rates import SETTLING_ALPHA
from heaters_lib.agents.steps import greedy, update_q
from heaters_lib.engine.learner import About, Seat
from heaters_lib.engine.observations import Now, Step
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import Array, Number


class QLearning(ValueLearner):
    """Learns the value of its own actions, and treats everyone else as part of the environment."""

    about = About(
        title="Q-learning",
        task="mixed",
        dynamic=True,
        guarantee="Optimal against stationary opponents, given shrinking steps; none if they learn too.",
        authors="Watkins and Dayan (1992)",
        citation="watkins1992",
        departures="Ties are broken at random. The default rates are ours.",
        checked="secondary source",
    )

    alpha: Rate = SETTLING_ALPHA
    initial_q: Number = 0.0

    def start(self, seat: Seat) -> None:
        self.q = np.full((seat.states, seat.actions), self.initial_q)

    def act(self, now: Now) -> int:
        return self.choose(self.q[now.state])

    def learn(self, step: Step) -> None:
        update_q(self.q, step, self.alpha)

    def policy(self, state: int) -> Array:
        return greedy(self.q[state])
