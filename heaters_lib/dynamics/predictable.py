"""Which learners `expected` has equations for. It refuses the others by name."""

from typing import Any

import numpy as np

from heaters_lib.agents.independent.fixed import Fixed
from heaters_lib.agents.independent.q_learning import QLearning
from heaters_lib.agents.strategies import strategy_table
from heaters_lib.dynamics.seats import COARSE, LearningSeat
from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import Seat, one_for_each
from heaters_lib.schedules import Schedule

METHODS = ("start", "act", "choose", "learn", "policy", "random")
OR_DRIFT = ", or ask for the drift alone with noise=False"
MOST_COARSE = 0.1  # the share of steps that may be coarse
MOST_ALPHA = 0.1  # with which Boltzmann play may begin, unless one reward is small beside its temperature


def lineup(game: MarkovGame, learners: Any, noise: bool) -> tuple[Any, ...]:
    """A `QLearning` or a `Fixed` for each seat."""
    seated = one_for_each(learners, game.n_agents)
    for index, learner in enumerate(seated):
        if reason := _obstacle(game, learner, Seat(game, index, (), 0, 1, 0), noise):
            raise _refusal(learner, index, reason)
    return seated


def _obstacle(game: MarkovGame, learner: Any, seat: Seat, noise: bool) -> str | None:
    if not isinstance(learner, QLearning | Fixed):
        return "there are equations only for QLearning and Fixed"
    base = QLearning if isinstance(learner, QLearning) else Fixed
    for method in METHODS:
        if getattr(type(learner), method, None) is not getattr(base, method, None):
            return f"it changes {base.__name__}'s {method}"
    if learner.history_dependent:
        return "its play depends on the step"
    if isinstance(learner, Fixed):
        strategy_table(learner.strategy, seat)
        return "it has a strategy for each run, so choose one" if seat.knows_its_run else None
    if not first_value(learner.epsilon if learner.temperature is None else learner.temperature):
        return "it does not explore, so its first steps decide its course. Give it a temperature above 0"
    return _too_hasty(learner, float(np.ptp(game.rewards[:, seat.index]))) if noise else None


def _too_hasty(learner: QLearning, reward_range: float) -> str | None:
    """If single steps decide a learner's course, it cannot be followed in leaps."""
    temperature, alpha = first_value(learner.temperature), first_value(learner.alpha)
    if not temperature and learner.epsilon != 1:
        return f"it is greedy, so single steps decide its course. Give it a temperature above 0{OR_DRIFT}"
    if temperature and alpha > MOST_ALPHA and alpha * reward_range > temperature:
        return (
            "its first steps are large beside its temperature, so single ones decide its course. Start alpha "
            f"at {MOST_ALPHA} or less, or the temperature at {alpha * reward_range:g} or more{OR_DRIFT}"
        )
    return None


def refuse_coarse_steps(learner: Any, seat: LearningSeat) -> None:
    """The same for the rest of the training, whose rates are known only once their clocks have run."""
    if seat.coarse_steps > MOST_COARSE * seat.seen.sum():
        raise _refusal(
            learner,
            seat.index,
            f"in {seat.coarse_steps / seat.seen.sum():.0%} of its steps, alpha times its rewards' range "
            f"is over {COARSE} of its temperature. Lower alpha, or keep the temperature higher{OR_DRIFT}",
        )


def _refusal(learner: Any, seat: int, reason: str) -> ValueError:
    return ValueError(f"expected cannot predict {type(learner).__name__} in seat {seat}: {reason}")


def first_value(rate: Any) -> Any:
    return rate.at(0) if isinstance(rate, Schedule) else rate
