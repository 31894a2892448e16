"""Adapt when everybody is stationary, otherwise move to equilibrium (Conitzer and Sandholm, 2003)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from heaters_lib.agents.exploration import epsilon_greedy
from heaters_lib.agents.repeated.matrix_player import MatrixPlayer
from heaters_lib.agents.rows import expectation, largest, largest_gap
from heaters_lib.agents.strategies import Strategy
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria import nash
from heaters_lib.equilibria.pure import write_pure
from heaters_lib.equilibria.solvers import oversize
from heaters_lib.equilibria.tables import copy_into
from heaters_lib.exact import best_response_gain
from heaters_lib.learner import About, Lineup, Seat, Step
from heaters_lib.support.checks import TOLERANCE, Array, Positive


def has_equilibrium(game: MarkovGame, learners: Lineup) -> str | None:
    shape = (game.n_agents, max(game.action_counts))
    for given in (learner.equilibrium for learner in learners if isinstance(learner, AWESOME)):
        if given is None:
            if game.n_agents != 2:
                return "it finds an equilibrium only for two players, so give it one as equilibrium="
            if limit := oversize("highest-sum", *game.action_counts):
                return f"{limit}, so give it one as equilibrium="
        elif given.shape != shape:
            return f"equilibrium has shape {given.shape}, but needs [agent, action]: {shape}"
        elif game.n_states == 1:
            gain = best_response_gain(game, given[:, None], steps=1).max()
            if gain > TOLERANCE * np.abs(game.expected_rewards).max():
                return f"equilibrium is not one, since a player gains {gain:.3g} by leaving it"
    return None


class AWESOME(MatrixPlayer):
    """Adapts when everybody is stationary, and otherwise moves to an equilibrium.

    It needs a matrix game, knows all payoff tables, and sees all actions.

    Parameters
    ----------
    tolerance : float
        How far a frequency may stray in the first epoch. A smaller one makes every epoch longer.
    equilibrium : array, optional
        The Nash equilibrium that all copies share, as [agent, action]. None takes the one with the highest
        sum, which needs two players.
    initial_policy : array, optional
        Its strategy in the very first epoch. None is its part of the equilibrium.

    Notes
    -----
    It judges every agent's frequencies of play, its own included, over ever longer epochs, so that all copies
    reach the same verdicts. Epoch t allows a deviation of tolerance / sqrt(t).

    1. It plays the equilibrium, for as long as everybody seems to.
    2. It then plays a pure action, and changes it when a best response to the last epoch is clearly better.
    3. If anybody's frequencies move between two epochs, it forgets everything and starts again.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.stag_hunt(), agents.AWESOME(initial_policy=[0, 1]), episodes=100, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values  # from the hare to the stag
    array([1., 1.])
    """

    about = About(
        title="AWESOME",
        dynamic=False,
        guarantee="Nash equilibrium in self-play; best response to opponents that become stationary.",
        authors="Conitzer and Sandholm (2003)",
        citation="conitzer2003",
        departures="The tolerances, and so the lengths of the epochs, are ours. With more than two players "
        "it must be given the equilibrium.",
        checked="reconstructed",
    )
    sees = ("all_payoffs", "actions")
    requires = (has_equilibrium,)

    tolerance: Annotated[Positive, Field(ge=1e-6, lt=1)] = 0.05
    equilibrium: Strategy = None

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.agreed = np.zeros((seat.agents, max(seat.action_counts)))
        shared = nash(*seat.all_payoffs) if self.equilibrium is None else self.equilibrium
        for agent, strategy in enumerate(shared):
            self.agreed[agent, : len(strategy)] = strategy
        self.own_part = self.agreed[seat.index, : seat.actions] / self.agreed[seat.index].sum()
        if self.initial_policy is None:
            self.pi = self.own_part.copy()
        # For each column of the payoffs, every other player's action; -1 in one's own place.
        others = np.ndindex(*(1 if agent == seat.index else n for agent, n in enumerate(seat.action_counts)))
        self.profiles = np.array(list(others)) - (np.arange(seat.agents) == seat.index)
        self.all_actions = sum(seat.action_counts)
        self.doubt = seat.agents * max(seat.action_counts) * np.ptp(self.payoffs)
        self.counts, self.frequencies, self.previous = np.zeros((3, *self.agreed.shape))
        self.epoch, self.rounds, self.restarts = 1, 0, 0
        self.left_in_epoch = 0  # the one in which the equilibrium was rejected, if any
        self.length = self.epoch_length()

    def learn(self, step: Step) -> None:
        for agent in range(len(step.actions)):
            self.counts[agent, step.actions[agent]] += 1
        self.rounds += 1
        if self.rounds >= self.length:
            counts, frequencies = self.counts.ravel(), self.frequencies.ravel()
            copy_into(self.previous.ravel(), frequencies)
            for index in range(len(counts)):
                frequencies[index], counts[index] = counts[index] / self.rounds, 0.0
            self.judge(self.frequencies)
            self.epoch, self.rounds = self.epoch + 1, 0
            self.length = self.epoch_length()

    def judge(self, frequencies: Array) -> None:
        """After an epoch, test whether all play the equilibrium or else are stationary, and act on it."""
        if not self.left_in_epoch:
            copy_into(self.pi, self.own_part)
            if largest_gap(frequencies.ravel(), self.agreed.ravel()) > self.allowed(self.epoch):
                self.left_in_epoch = self.epoch
                write_pure(self.pi, int(self.random() * len(self.pi)))
            return
        moved = largest_gap(frequencies.ravel(), self.previous.ravel()) > self.allowed(self.epoch - 1)
        if moved and self.epoch > self.left_in_epoch + 1:  # leaving the equilibrium is itself a move
            copy_into(self.pi, self.own_part)
            self.epoch, self.left_in_epoch, self.restarts = 0, 0, self.restarts + 1
            return
        values = self.against(self.others_together(frequencies))
        if largest(values) > expectation(self.pi, values) + self.doubt * self.allowed(self.epoch):
            write_pure(self.pi, epsilon_greedy(values, self.random(), 0.0))

    def others_together(self, frequencies: Array) -> Array:
        """The others' joint action, if each plays its frequencies independently."""
        joint = np.empty(len(self.profiles))
        for column in range(len(joint)):
            joint[column] = 1.0
            for agent in range(len(frequencies)):
                if self.profiles[column, agent] >= 0:
                    joint[column] *= frequencies[agent, self.profiles[column, agent]]
        return joint

    def allowed(self, epoch: int) -> float:
        """How far a frequency may stray in this epoch."""
        return self.tolerance / math.sqrt(epoch)

    def epoch_length(self) -> float:
        """Long enough, by Chebyshev's inequality, that true hypotheses may survive every epoch."""
        return self.all_actions / ((1 - 2 ** (-1 / self.epoch**2)) * self.allowed(self.epoch) ** 2)
