"""Saying "I am ready, on these terms" with nothing but actions, so that a shaky hand is still understood."""

import math
from typing import Any

import numpy as np

from heaters_lib.learner import Learner, Seat, Step
from heaters_lib.support.checks import Count

HELLO, HELLO_BITS, GAMMA_BITS = 0b10110001, 8, 10  # other play spells HELLO only by chance
USUAL_TURN, LONGEST_TURN = 1000, 2**30


class Greeter(Learner):
    """Spells a number over and over, with its first two actions for bits. Each bit is read by majority.

    It reads its own number from what it played, as its partner must. So even a misreading is shared.
    Terms that were heard twice running stand, and are not spelt again: a greeting can cost whole episodes.

    Parameters
    ----------
    turn : int
        The most steps for which one plan is followed. A turn is an episode, or an equal part of one that is
        longer than this. Short turns waste reward in changing over.
    """

    turn: Count = USUAL_TURN

    def start_greeting(self, seat: Seat) -> None:
        """Make the tables for speaking and listening."""
        self.usual_gamma, self.mute = seat.discount, np.array(seat.action_counts) == 1
        self.heard, self.standing = np.zeros(2, np.int64), np.zeros(2, np.bool_)  # each seat's terms
        self.votes = np.zeros((2, 63), np.int64)  # [seat, bit]: ones less zeros
        self.message, self.bits, self.spelt, self.to_spell = 0, 0, 0, 0
        self.agreed_turn, self.agreed_gamma = 0, 0.0

    def open_greeting(self, horizon: int, time: int) -> None:
        """Put its terms into a message. A later greeting has more at stake, so it is repeated more often."""
        horizon = min(horizon, LONGEST_TURN)
        terms = (min(self.turn, horizon) << GAMMA_BITS) + round(1000 * self.gamma)
        self.message = (terms << HELLO_BITS) + HELLO
        self.bits = HELLO_BITS + GAMMA_BITS + int(math.log2(horizon)) + 1
        self.spelt, self.to_spell = 0, self.bits * (3 + int(math.sqrt(time)) // 16)
        for bit in range(self.bits):
            self.votes[0, bit] = self.votes[1, bit] = 0

    def spell(self, seat: int) -> int:
        """The action that stands for the next bit of its message."""
        return 0 if self.mute[seat] else (self.message >> self.spelt % self.bits) & 1

    def listen(self, step: Step) -> None:
        """Count each seat's action as a vote on the current bit of its message."""
        for seat in range(2):
            if step.actions[seat] < 2:
                self.votes[seat, self.spelt % self.bits] += 2 * step.actions[seat] - 1
        self.spelt += 1

    def close_greeting(self) -> None:
        """Of two wishes take what lies nearest the usual, so that neither seat can shift the terms alone.

        The turn is 0 unless both said hello.
        """
        for seat in range(2):
            if not self.standing[seat]:
                number = 0
                for bit in range(self.bits):  # a seat with one action is taken to agree
                    number += int(self.votes[1 - seat if self.mute[seat] else seat, bit] > 0) << bit
                terms = number >> HELLO_BITS if number % 2**HELLO_BITS == HELLO else 0
                self.heard[seat], self.standing[seat] = terms, terms > 0 and terms == self.heard[seat]
        first, second = self.heard[0], self.heard[1]
        turn = _middle(first >> GAMMA_BITS, second >> GAMMA_BITS, USUAL_TURN) * (min(first, second) > 0)
        gamma = _middle(first % 2**GAMMA_BITS / 1000, second % 2**GAMMA_BITS / 1000, self.usual_gamma)
        self.agreed_turn, self.agreed_gamma, self.to_spell = turn, min(1.0, gamma), 0


def _middle(first: Any, second: Any, third: Any) -> Any:
    return max(min(first, second), min(max(first, second), third))
