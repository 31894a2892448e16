"""Infinitesimal gradient ascent in 2 x 2 games, plain and "win or learn fast"."""

import numpy as np

from heaters_lib.agents.rates import reward_unit
from heaters_lib.agents.repeated.matrix_player import MatrixPlayer, ascend
from heaters_lib.agents.requirements import two_actions, two_players
from heaters_lib.agents.rows import expectation
from heaters_lib.equilibria import nash
from heaters_lib.learner import About, Seat, Step
from heaters_lib.schedules import OptionalScale
from heaters_lib.support.checks import Array, Positive


class IGA(MatrixPlayer):
    """p += eta dV/dp, clipped to [0, 1], where p is the chance of the first action and V the mean payoff.

    The rule is the one that Bowling and Veloso (2002) restate. The size of the step is ours.
    """

    about = About(
        title="IGA",
        task="mixed",
        dynamic=False,
        guarantee="In 2 × 2 self-play, the strategies or else the average payoffs reach an equilibrium's.",
        authors="Singh, Kearns and Mansour (2000)",
        citation="singh2000",
        departures="The step is finite, so orbits that should close drift slowly outward.",
        checked="secondary source",
    )
    sees = ("payoffs", "strategies")
    requires = (two_players, two_actions)

    eta: OptionalScale = None  # 0.001, and more in proportion if the payoffs span less than 1

    def start(self, seat: Seat) -> None:
        super().start(seat)
        if self.eta is None:
            self.eta = 0.001 / reward_unit(np.ptp(self.payoffs))

    def learn(self, step: Step) -> None:
        values = self.against(step.other_strategy)
        # dV/dp is the difference of the two values, and the projection passes half of that on to p.
        ascend(self.pi, values, 2 * self.eta * self.speed(values))

    def speed(self, values: Array) -> float:
        return 1.0


class WoLFIGA(IGA):
    """IGA that is slow while it earns more than its equilibrium strategy would, and fast otherwise."""

    about = About(
        title="WoLF-IGA",
        task="mixed",
        dynamic=False,
        guarantee="In 2 × 2 self-play, the strategies converge to a Nash equilibrium.",
        authors="Bowling and Veloso (2002)",
        citation="bowling2002",
        departures="The step is finite, and the speeds are ours. It takes the highest-sum equilibrium.",
        checked="paper",
    )
    sees = ("all_payoffs", "strategies")

    speed_win: Positive = 1.0
    speed_lose: Positive = 2.0

    def check(self) -> None:
        if self.speed_lose < self.speed_win:
            raise ValueError(
                f"WoLFIGA: speed_lose ({self.speed_lose}) should be at least speed_win ({self.speed_win})"
            )

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.equilibrium = nash(*seat.all_payoffs)[seat.index]

    def speed(self, values: Array) -> float:
        winning = expectation(self.pi, values) > expectation(self.equilibrium, values)
        return self.speed_win if winning else self.speed_lose
