"""Fictitious play (Brown, 1951)."""

import numpy as np

from heaters_lib.agents.exploration import greedy_into
from heaters_lib.agents.repeated.matrix_player import MatrixPlayer
from heaters_lib.learner import About, Seat, Step


class FictitiousPlay(MatrixPlayer):
    """Fictitious play: best-responds to everything that the others have played so far.

    It needs a matrix game, knows its own payoff table, and sees all actions.

    Notes
    -----
    It opens with `initial_policy`. After the others have played the joint action b::

        counts[b] += 1
        play the a with the highest  sum over b of payoffs[a, b] * counts[b]

    A result's `policy` is the latest best response. What may converge is `agent0_counts`, the others' play so
    far. The rule is the one that Bowling and Veloso (2002) describe.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.matching_pennies(), agents.FictitiousPlay(), episodes=10, runs=1)
    >>> (result.agent0_counts.values[0] / 5000).round(1)
    array([0.5, 0.5])
    """

    about = About(
        title="Fictitious play",
        dynamic=False,
        guarantee="In two-player zero-sum games the frequencies of play converge to an equilibrium.",
        authors="Brown (1951)",
        citation="brown1951",
        departures="All players update at once, and break ties at random. Several opponents count as one.",
        checked="secondary source",
    )
    sees = ("payoffs", "actions")

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.counts = np.zeros(seat.other_actions)

    def learn(self, step: Step) -> None:
        self.counts[step.others] += 1
        greedy_into(self.pi, self.against(self.counts))
