"""Fictitious play (Brown, 1951)."""

import numpy as np

from heaters_lib.agents.exploration import greedy_into
from heaters_lib.agents.repeated.matrix_player import MatrixPlayer
from heaters_lib.learner import About, Seat, Step


class FictitiousPlay(MatrixPlayer):
    """Opens with `initial_policy`, then best-responds to everything that the others have played so far.

    The rule is the one that Bowling and Veloso (2002) describe; we have not seen Brown's paper.
    """

    about = About(
        title="Fictitious play",
        task="mixed",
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
