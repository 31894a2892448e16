"""A seat that does not learn."""

from dataclasses import field

from heaters_lib.agents.bases import draw_action
from heaters_lib.agents.strategies import Strategy, is_time_dependent, strategy_table, tables_by_step
from heaters_lib.learner import About, Learner, Now, Seat
from heaters_lib.schedules import Chance
from heaters_lib.support.checks import Array


class Fixed(Learner):
    """A fixed policy: plays what it is given, and does not learn.

    Use it as an opponent or a baseline, in any game. `Fixed()` plays its legal actions uniformly at random.

    Parameters
    ----------
    strategy : array, DataArray or Dataset, optional
        This seat's probabilities, as [action] or [state, action]; or any policy that `exact` takes, such as a
        result of `train`, of which it plays its own seat's part. If the policy has the dimension `run`, each
        run plays its own. None is uniform.
    epsilon : float or Schedule
        The probability of a uniformly random action instead.

    Notes
    -----
    A time-dependent policy, with the dimension `step`, is played step by step, and must cover the whole
    episode. A result then holds it as `policy_by_step0`, for seat 0, and that seat's `policy` is NaN.

    Examples
    --------
    In ten rounds of the prisoner's dilemma, a defector takes everything from a cooperator.

    >>> from heaters_lib import agents, envs, train
    >>> pair = [agents.Fixed([0, 1]), agents.Fixed([1, 0])]
    >>> train(envs.prisoners_dilemma(), pair, episodes=1, steps=10, runs=1).returns.values.ravel()
    array([50.,  0.])
    """

    about = About(title="Fixed policy", guarantee="It does not learn.")

    strategy: Strategy = field(default=None, kw_only=False)
    epsilon: Chance = 0.0

    @property
    def history_dependent(self) -> bool:  # type: ignore[override]
        return is_time_dependent(self.strategy) or getattr(self, "by_step", False)

    @property
    def sees(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("clock",) * self.history_dependent

    def start(self, seat: Seat) -> None:
        self.by_step = self.history_dependent
        self.table_now = _time_dependent if self.by_step else _stationary
        self.strategy = (tables_by_step if self.by_step else strategy_table)(self.strategy, seat)

    def act(self, now: Now) -> int:
        table = self.table_now(self.strategy, now)
        return draw_action(table, now.state, self.random(), self.epsilon, self._playable)

    def policy(self, state: int) -> Array:
        return self.strategy[state]

    def policy_by_step(self) -> Array:
        """The table [step, state, action], which a result holds for a time-dependent policy."""
        return self.strategy


def _stationary(strategy: Array, now: Now) -> Array:
    return strategy


def _time_dependent(strategy: Array, now: Now) -> Array:
    if len(strategy) <= now.step < now.horizon:
        raise ValueError("This policy is time-dependent, and the episode has more steps than it")
    return strategy[min(now.step, len(strategy) - 1)]  # with turns, play may go on past the cut
