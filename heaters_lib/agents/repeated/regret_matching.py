"""Regret matching (Hart and Mas-Colell, 2000)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from heaters_lib.agents.repeated.matrix_player import MatrixPlayer
from heaters_lib.learner import About, Seat, Step
from heaters_lib.support.checks import Array, Number


class RegretMatching(MatrixPlayer):
    """Regret matching: switches to actions in proportion to its regret for not playing them.

    It plays matrix games of any size and any number of players. It knows its own payoff table, and sees all
    actions.

    Parameters
    ----------
    conditional : bool
        True uses conditional (internal) regret, and joint play approaches the correlated equilibria. False
        uses unconditional (external) regret, and it approaches the coarse correlated equilibria.
    inertia : float
        Above 1. The higher it is, the less often the conditional rule leaves its last action.

    See Also
    --------
    heaters_lib.equilibria.distance : How far the joint play is from those equilibria.
    heaters_lib.equilibria.regret : What each agent could have gained.

    Notes
    -----
    R[j, k] is what action k would have added in the steps in which it played j, divided by the number of all
    steps. After playing j, it plays another action k with this probability, and otherwise repeats j::

        max(0, R[j, k]) / mu,  where  mu = inertia * (actions - 1) * the most that a switch can gain

    So play is the same at any scale of payoffs, but one huge penalty slows it in proportion. The
    unconditional rule draws k in proportion to the positive part of the sum of R[j, k] over j.

    What converges is the joint play so far. A result holds it as `agent0_counts`, [run, a1, ..., an], and
    `train(start=...)` goes on counting. The strategy need never settle, and each player's own frequencies
    lack the correlation. So `result.policy` is NaN, and `exact.evaluate`, `until_stable` and `self_play`
    refuse it.

    Examples
    --------
    In matching pennies, the joint play approaches the only equilibrium: a quarter in each cell.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.matching_pennies(), agents.RegretMatching(), episodes=1000, runs=1)
    >>> (result.agent0_counts.values[0] / 500_000).round(2)
    array([[0.25, 0.26],
           [0.25, 0.24]])
    """

    about = About(
        title="Regret matching",
        dynamic=False,
        guarantee="If all use it, the frequencies of joint play approach the correlated equilibria; with "
        "unconditional regrets, the coarse ones.",
        authors="Hart and Mas-Colell (2000)",
        citation="hart2000",
        departures="Built from its abstract and others' accounts. The default "
        "inertia is ours, and without any regret the unconditional rule repeats its action.",
        checked="reconstructed",
    )
    sees = ("payoffs", "actions")
    history_dependent = True

    conditional: bool = True
    inertia: Annotated[Number, Field(gt=1)] = 1.1

    def start(self, seat: Seat) -> None:
        super().start(seat)
        most = (seat.actions - 1) * np.ptp(self.payoffs, axis=0).max()
        self.worth = (self.payoffs - self.payoffs.min(axis=0)).T.copy() / (most or 1)  # [others, own action]
        self.regrets = np.zeros((seat.actions, seat.actions))  # [action played, action in its place]
        self.overall = np.zeros(seat.actions)  # their sum over the actions played
        self.counts, self.time = np.zeros(seat.action_counts, np.int64), 0

    def learn(self, step: Step) -> None:
        self.counts[step.actions] += 1
        self.time += 1
        worth, regrets = self.worth[step.others], self.regrets[step.action]
        for action in range(len(worth)):
            gain = worth[action] - worth[step.action]
            regrets[action] += gain
            self.overall[action] += gain
        if self.conditional:
            self.match(regrets, self.inertia * self.time, step.action)
        else:
            self.match(self.overall, 0.0, step.action)

    def match(self, regrets: Array, unit: float, last: int) -> None:
        """Play each action with its positive regret over the unit, or over their sum if that is more."""
        total = 0.0
        for action in range(len(regrets)):
            total += max(regrets[action], 0.0)
        unit = max(unit, total) if total else 1.0
        for action in range(len(regrets)):
            self.pi[action] = max(regrets[action], 0.0) / unit + (action == last) * (1 - total / unit)
