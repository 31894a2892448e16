"""Best response to non-stationary converging policies (Weinberg and Rosenschein, 2004)."""

from heaters_lib.agents.joint_action.jal import JAL
from heaters_lib.learner import About
from heaters_lib.support.checks import Probability


class NSCP(JAL):
    """Values each state by a best response to its models of the others, who may still be learning.

    Reconstructed without the paper, so we do not know its estimator. With plain frequencies, the default,
    it is exactly `JAL` with a model for each state, and it runs that code. `recency` is ours: the least
    weight of the newest observation, which lets the models follow opponents that have not yet settled.
    """

    about = About(
        title="NSCP",
        task="mixed",
        dynamic=True,
        guarantee="Best response to opponents whose policies have a limit.",
        authors="Weinberg and Rosenschein (2004)",
        citation="weinberg2004",
        departures="Its models are plain frequencies, which makes it JAL with state; it shares that code. "
        "An option to forget is ours.",
        checked="reconstructed",
    )

    recency: Probability = 0.0

    def newest_weight(self, state: int) -> float:
        return max(self.recency, 1 / self.visits[state])
