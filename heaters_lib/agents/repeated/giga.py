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
    """Generalised gradient ascent: a no-regret learner for any matrix game.

    It is online gradient ascent on its mixed strategy. It knows its own payoff table, and sees all actions.

    Parameters
    ----------
    eta : float or Schedule, optional
        The step size. None gives 1 / sqrt(step), divided by the range of its payoffs if that is under 1.
    expected : bool
        See the mixed strategy of one opponent, in place of its actions. That is `IGA` for any number of
        actions.

    Notes
    -----
    With r for what each of its actions would have earned against the others' last play::

        x = the mixed strategy nearest to  x + eta * r

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.GIGA(), episodes=1, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="GIGA",
        dynamic=False,
        guarantee="Regret grows at most as the square root of time, against any opponents.",
        authors="Zinkevich (2003)",
        citation="zinkevich2003",
        departures="None by default. It can be given expected payoffs in place of sampled ones.",
        checked="paper",
    )

    eta: OptionalScale = None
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
        """Move the strategy, given what each action would have earned."""
        ascend(self.pi, rewards, self.eta)


class GIGAWoLF(GIGA):
    """GIGA-WoLF: no-regret gradient ascent that is pulled towards a slower copy of itself.

    It needs a matrix game, knows its own payoff table, and sees all actions.

    Notes
    -----
    It keeps a baseline strategy z beside its strategy x. With r for what each of its actions would have
    earned against the others' last play, and project for the nearest mixed strategy::

        x = project(x + eta * r)
        new_z = project(z + eta * r / 3)
        x += min(1, distance(new_z, z) / distance(new_z, x)) * (new_z - x)

    Examples
    --------
    In matching pennies, two that see each other's strategy go from mostly heads to the equilibrium.

    >>> from heaters_lib import agents, envs, train
    >>> learner = agents.GIGAWoLF(expected=True, initial_policy=[0.9, 0.1])
    >>> result = train(envs.matching_pennies(), learner, episodes=200, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values.round(2)
    array([0.5, 0.5])
    """

    about = About(
        title="GIGA-WoLF",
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
