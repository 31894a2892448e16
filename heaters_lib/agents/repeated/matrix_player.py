"""What the learners of repeated matrix games share."""

from heaters_lib.agents.bases import UsualSettings
from heaters_lib.agents.exploration import sample
from heaters_lib.agents.rows import against_into, largest
from heaters_lib.agents.strategies import Strategy, strategy_table
from heaters_lib.equilibria.pure import write_pure
from heaters_lib.learner import Learner, Now, Seat, Step, spare
from heaters_lib.support.checks import Array


class MatrixPlayer(Learner, UsualSettings):
    """Knows its own payoff table, and plays the mixed strategy `pi`."""

    initial_policy: Strategy = None

    def start(self, seat: Seat) -> None:
        self.payoffs = seat.payoffs
        self.pi = strategy_table(self.initial_policy, seat)[0]
        self.means = spare(seat.actions)

    def against(self, mixture: Array) -> Array:
        """Each action's mean payoff against a mixture of the others' joint actions."""
        return against_into(self.means, self.payoffs, mixture)

    def act(self, now: Now) -> int:
        return sample(self.pi, self.random())

    def policy(self, state: int) -> Array:
        return self.pi


def action_played(step: Step, row: Array) -> Array:
    """What the others have just done, as a mixture, for which the row may be used."""
    write_pure(row, step.others)
    return row


def strategy_played(step: Step, row: Array) -> Array:
    """The same for a learner that is told the opponent's strategy."""
    return step.other_strategy


def ascend(strategy: Array, gradient: Array, eta: float) -> None:
    """Step along the gradient and back to the nearest mixed strategy, in place.

    The projection lowers every entry by one level and clips at zero; the level is found by Michelot's method.
    """
    highest = largest(gradient)
    for action in range(len(strategy)):
        # Measured from the best entry, so that large payoffs cannot swallow the probabilities in rounding.
        strategy[action] += eta * (gradient[action] - highest)
    level = -1.0
    for _ in range(len(strategy)):
        total, kept = 0.0, 0
        for action in range(len(strategy)):
            if strategy[action] > level:
                total += strategy[action]
                kept += 1
        level = (total - 1) / kept
    for action in range(len(strategy)):
        strategy[action] = max(0.0, strategy[action] - level)
