"""Gradient ascent without regret in any matrix game, plain and "win or learn fast"."""

import math

import numpy as np

from heaters_lib.agents.rates import reward_unit
from heaters_lib.agents.repeated.matrix_player import MatrixPlayer, action_played, ascend, strategy_played
from heaters_lib.agents.rows import approach
from heaters_lib.equilibria.tables import copy_into
from heaters_lib.learner import About, Seat, Step, spare
from heaters_lib.schedules import OptionalScale
from heaters_lib.support.checks import Array


class GIGA(MatrixPlayer):
    """x = Proj(x + eta r), where r holds what each action would have earned against the others' last play.

    With `expected`, r is the mean against the opponent's mixed strategy: IGA for any number of actions.
    """

    about = About(
        title="GIGA",
        task="mixed",
        dynamic=False,
        guarantee="Regret grows at most as the square root of time, against any opponents.",
        authors="Zinkevich (2003)",
        citation="zinkevich2003",
        departures="None by default. It can be given expected payoffs in place of sampled ones.",
        checked="paper",
    )

    eta: OptionalScale = None  # 1 / sqrt(step), and more in proportion if the payoffs span less than 1
    expected: bool = False

    @property
    def sees(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("payoffs", "strategies" if self.expected else "actions")

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.played = strategy_played if self.expected else action_played
        self.last_play = spare(seat.other_actions)
        self.shrinking, self.eta, self.time = self.eta is None, self.eta or 0.0, 0
        self.unit = reward_unit(np.ptp(self.payoffs))

    def learn(self, step: Step) -> None:
        if self.shrinking:
            self.time += 1
            self.eta = 1 / (self.unit * math.sqrt(self.time))
        self.climb(self.against(self.played(step, self.last_play)))

    def climb(self, rewards: Array) -> None:
        ascend(self.pi, rewards, self.eta)


class GIGAWoLF(GIGA):
    """GIGA that is also pulled towards a baseline strategy, which climbs at a third of the speed.

    The rule is taken from secondary sources; we have not seen the paper.
    """

    about = About(
        title="GIGA-WoLF",
        task="mixed",
        dynamic=False,
        guarantee="No regret; with expected payoffs in 2 × 2 games, it converges against GIGA.",
        authors="Bowling (2004)",
        citation="bowling2004",
        departures="The default step is GIGA's, and the baseline starts at the first strategy.",
        checked="secondary source",
    )

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.baseline, self.before = self.pi.copy(), spare(seat.actions)

    def climb(self, rewards: Array) -> None:
        copy_into(self.before, self.baseline)
        ascend(self.pi, rewards, self.eta)
        ascend(self.baseline, rewards, self.eta / 3)
        moved, apart = _distance(self.baseline, self.before), _distance(self.baseline, self.pi)
        approach(self.pi, self.baseline, 1.0 if moved >= apart else moved / apart)


def _distance(first: Array, second: Array) -> float:
    total = 0.0
    for action in range(len(first)):
        total += (first[action] - second[action]) ** 2
    return math.sqrt(total)
