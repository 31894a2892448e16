"""How a learner that ranks actions by value explores."""

from heaters_lib.agents.rates import FADING_EPSILON
from heaters_lib.agents.steps import epsilon_greedy, sample, softmax
from heaters_lib.engine.learner import Learner
from heaters_lib.schedules import Chance, Scale
from heaters_lib.support.checks import Array


class ValueLearner(Learner):
    """Explores epsilon-greedily or, if given a temperature, by Boltzmann's rule instead."""

    epsilon: Chance = FADING_EPSILON
    temperature: Scale | None = None

    def check(self) -> None:
        if self.temperature is not None and self.epsilon not in (0, type(self).epsilon):
            raise ValueError(
                f"{type(self).__name__}: a temperature replaces epsilon, so give only one of them"
            )

    def choose(self, values: Array) -> int:
        """An action, given the value of each. Ties are broken at random."""
        return _explore(values, self.random(), self.epsilon, self.temperature)


def _explore(values: Array, draw: float, epsilon: float, temperature: float | None) -> int:
    # A function of its own, because Numba drops the unused branch only when None is an argument.
    if temperature is None:
        return epsilon_greedy(values, draw, epsilon)
    return sample(softmax(values, temperature), draw)
