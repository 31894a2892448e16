"""The accounts of a deal: what departures from the plan have cost, and whose turn will make it good."""

import numpy as np

from heaters_lib.agents.negotiating.planning import PLANS
from heaters_lib.learner import Learner, Seat, Step

LEEWAY = 6  # a debt is past settling at this many times what one ordinary turn moves


class Bookkeeper(Learner):
    """Whoever departs from the plan, by a slip or by design, owes its partner the harm, and pays in turns.

    The deal maximises the sum of the two gains in `units`, so a departure gains no more than it harms.
    """

    def start_ledger(self, seat: Seat) -> None:
        """Make the tables for the plans and for the accounts."""
        self.moves, self.payoffs = np.zeros((PLANS, seat.states), np.int64), np.zeros((PLANS, 2))
        self.outlook = np.zeros((PLANS, 2, seat.states + 1, 2))  # [plan, before or after a step, state, seat]
        self.fallback, self.promise, self.units = np.zeros(2), np.zeros(2), np.ones(2)
        self.plan, self.debt = 0, 0.0  # the debt is seat 1's if it is positive
        self.income, self.credited, self.kept = np.zeros(2), np.zeros(2), True  # of this turn, without luck
        self.profit, self.benefit = np.zeros(2), np.zeros(2)  # over promise and fallback, since the write-off

    def book(self, step: Step, departed: tuple[bool, bool]) -> None:
        """A reward beyond what the plan's values make due is luck, unless somebody departed."""
        after = self.outlook.shape[2] - 1 if step.terminal else step.next_state
        self.kept &= not (departed[0] or departed[1])
        for seat in range(2):
            due = self.outlook[self.plan, 0, step.state, seat] - self.outlook[self.plan, 1, after, seat]
            self.income[seat] += step.rewards[seat] if departed[0] or departed[1] else due
            # Harm counts twice, because a repayment moves the debt by what one gets and the other gives.
            self.credited[seat] += due - 2 * (due - step.rewards[seat]) * departed[1 - seat]

    def close_turn(self, portion: float, dealing: bool) -> None:
        """`portion` is how much of the promise this turn should have paid: all, if it was a short episode."""
        for seat in range(2):
            promised = portion * self.promise[seat]
            if dealing and self.kept:
                self.income[seat] = self.credited[seat] = portion * self.payoffs[self.plan, seat]
            self.profit[seat] += (self.income[seat] - promised) / self.units[seat]
            self.benefit[seat] += (self.income[seat] - portion * self.fallback[seat]) / self.units[seat]
            self.debt += dealing * (2 * seat - 1) * (self.credited[seat] - promised) / self.units[seat]
            self.income[seat] = self.credited[seat] = 0.0

    def drift(self, plan: int) -> float:
        """What an episode of a plan adds to the debt."""
        first = (self.payoffs[plan, 0] - self.promise[0]) / self.units[0]
        return (self.payoffs[plan, 1] - self.promise[1]) / self.units[1] - first

    def swing(self) -> float:
        """The most that an episode of either plan of the deal moves the debt, and at least 1."""
        return max(abs(self.drift(0)), abs(self.drift(1)), 1.0)

    def choose_plan(self, portion: float) -> None:
        """The plan that leaves the least debt. Favourites may be wasteful, so they wait for a large one."""
        least = np.inf
        for plan in range(PLANS if abs(self.debt) > 2 * portion * self.swing() else 2):
            left = abs(self.debt + portion * self.drift(plan))
            if left < least:
                least, self.plan = left, plan

    def unsettled(self) -> bool:
        """Whether the debt, or a seat's loss from the deal, is too large for turns to make good."""
        return max(abs(self.debt), -self.benefit[0], -self.benefit[1]) > LEEWAY * self.swing()

    def write_off(self) -> None:
        """Clear the accounts."""
        self.debt = self.profit[0] = self.profit[1] = self.benefit[0] = self.benefit[1] = 0.0
