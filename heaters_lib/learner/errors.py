"""What can go wrong with a learner."""

import inspect
import linecache
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from heaters_lib.support.checks import Array, public


class UnsuitableGame(ValueError):
    """A learner was seated in a game that it cannot play. `train` raises this before any training.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> try:
    ...     train(envs.chicken(), agents.TeamQ())
    ... except agents.UnsuitableGame as error:
    ...     print(error)
    TeamQ cannot play 'chicken': it needs all agents to share one reward, and here they differ
    """


class LearnerError(RuntimeError):
    """A learner's code failed, or cannot be compiled. The message quotes the line.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> class Careless(agents.QLearning):
    ...     def learn(self, step):
    ...         self.q[step.state, step.action + 1] += step.reward
    >>> try:
    ...     train(envs.chicken(), Careless(), episodes=1)
    ... except agents.LearnerError as error:
    ...     print(error)
    Careless.learn failed in run 0, episode 0, step ...: IndexError: index 2 is out of bounds ...
        self.q[step.state, step.action + 1] += step.reward
    """

    @classmethod
    @public
    def at(cls, method: Callable[..., Any], message: str) -> Self:
        """Make an error that points to a method.

        Parameters
        ----------
        method : function
            The method that is at fault.
        message : str
            What is wrong with it.

        Returns
        -------
        LearnerError
            Its message ends with the method's file and first line.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> print(agents.LearnerError.at(agents.QLearning.learn, "Look here"))
        Look here
          File "...q_learning.py", line ...
            def learn(self, step: Step) -> None:
        """
        code = inspect.unwrap(method).__code__
        return cls(message + quote(code.co_filename, code.co_firstlineno))


class NotANumber(LearnerError, ArithmeticError):
    """A learner's arithmetic has led to NaN."""


class IllegalMove(LearnerError, ValueError):
    """A learner has chosen an action that the game's mask rules out."""


def illegal_move(what: str, seat: int, state: Any, legal: Array) -> str:
    return (
        f"{what}, but the legal actions of seat {seat} in state {state!r} are "
        f"{np.flatnonzero(legal).tolist()}. In start, seat.legal says which they are, as in "
        "self.q = np.where(seat.legal, 0.0, -np.inf)"
    )


def quote(file: str, line: int) -> str:
    """A line of source, as a traceback shows it."""
    return f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'


def checked_action(action: Any, count: int) -> int:
    """The action, if it is one of the seat's."""
    if not isinstance(action, int | np.integer | np.bool_) or not 0 <= action < count:
        raise ValueError(f"act returned {action}, but the actions are the integers 0 to {count - 1}")
    return int(action)
