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
    """Infinitesimal gradient ascent: climbs the gradient of its payoff in a 2 x 2 game.

    It knows its own payoff table, and sees the opponent's mixed strategy.

    Parameters
    ----------
    eta : float or Schedule, optional
        The step size. None gives 0.001, divided by the range of its payoffs if that is under 1.

    See Also
    --------
    WoLFIGA : Converges where this one circles.
    GIGA : For any number of actions and players.

    Notes
    -----
    With p for the probability of its first action, and V for its mean payoff against the opponent's
    strategy::

        p = clip(p + eta * dV/dp, 0, 1)

    The rule is the one that Bowling and Veloso (2002) restate.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.IGA(), episodes=2, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="IGA",
        dynamic=False,
        guarantee="In 2 × 2 self-play, the strategies or else the average payoffs reach an equilibrium's.",
        authors="Singh, Kearns and Mansour (2000)",
        citation="singh2000",
        departures="The step is finite, so orbits that should close drift slowly outward.",
        checked="secondary source",
    )
    sees = ("payoffs", "strategies")
    requires = (two_players, two_actions)

    eta: OptionalScale = None

    def start(self, seat: Seat) -> None:
        super().start(seat)
        if self.eta is None:
            self.eta = 0.001 / reward_unit(np.ptp(self.payoffs))

    def learn(self, step: Step) -> None:
        values = self.against(step.other_strategy)
        # dV/dp is the difference of the two values, and the projection passes half of that on to p.
        ascend(self.pi, values, 2 * self.eta * self.speed(values))

    def speed(self, values: Array) -> float:
        """The factor on the step size, given each action's mean payoff."""
        return 1.0


class WoLFIGA(IGA):
    """Win or learn fast: gradient ascent that is slow when ahead, and quick when behind.

    It needs a 2 x 2 game. It knows both payoff tables, from which it finds a Nash equilibrium, and sees the
    opponent's mixed strategy.

    Parameters
    ----------
    speed_win : float
        The factor on the step size while it is winning.
    speed_lose : float
        The factor while it is losing, which must be at least as large.

    Notes
    -----
    It is winning while its strategy earns more against the opponent's than its equilibrium strategy would.
    With p for the probability of its first action, and V for its mean payoff::

        p = clip(p + eta * (speed_win if winning else speed_lose) * dV/dp, 0, 1)

    Examples
    --------
    In matching pennies, two of them spiral in to the equilibrium.

    >>> from heaters_lib import agents, envs, train
    >>> learner = agents.WoLFIGA(initial_policy=[0.9, 0.1])
    >>> result = train(envs.matching_pennies(), learner, episodes=20, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values.round(2)
    array([0.5, 0.5])
    """

    about = About(
        title="WoLF-IGA",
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
