"""A seat that does not learn."""

from dataclasses import field

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.strategies import Strategy, has_steps, rule_tables, strategy_table
from heaters_lib.learner import About, Learner, Now, Seat
from heaters_lib.schedules import Chance
from heaters_lib.support.checks import Array


class Fixed(Learner):
    """Plays `strategy`: any policy that `exact` takes, or one seat's [state, action] or [action].

    `Fixed()` is uniformly random. Of a policy with the dimension `run`, each run plays its own.
    """

    about = About(
        title="Fixed policy",
        task="mixed",
        dynamic=True,
        guarantee="It does not learn.",
        authors="",
        citation="",
        departures="",
        checked="ours",
    )

    strategy: Strategy = field(default=None, kw_only=False)
    epsilon: Chance = 0.0

    @property
    def history_dependent(self) -> bool:  # type: ignore[override]
        return has_steps(self.strategy) or getattr(self, "by_step", False)

    @property
    def sees(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("clock",) * self.history_dependent

    def start(self, seat: Seat) -> None:
        self.by_step = self.history_dependent
        self.rule = _rule_of_the_step if self.by_step else _only_rule
        self.strategy = (rule_tables if self.by_step else strategy_table)(self.strategy, seat)

    def act(self, now: Now) -> int:
        return sample(self.rule(self.strategy, now)[now.state], self.random(), self.epsilon)

    def policy(self, state: int) -> Array:
        return self.strategy[state]

    def policy_by_step(self) -> Array:
        """[step, state, action], which a result holds if there is a rule for each step."""
        return self.strategy


def _only_rule(strategy: Array, now: Now) -> Array:
    return strategy


def _rule_of_the_step(strategy: Array, now: Now) -> Array:
    if now.step >= len(strategy):
        raise ValueError("This policy has a rule for each step, and the episode has more steps than it")
    return strategy[now.step]
