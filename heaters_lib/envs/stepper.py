"""Play a game one step at a time."""

import random
from collections.abc import Collection, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import InstanceOf, PlainValidator

from heaters_lib.envs.tables import GameTables
from heaters_lib.envs.views import View
from heaters_lib.support.checks import Array, checked_on_failure, public


def _seed(value: Any) -> Any:
    if value is not None:
        try:
            np.random.default_rng(value)
        except (TypeError, ValueError):
            raise ValueError("should be a whole number from 0 up, or a NumPy generator") from None
    return value


Seed = Annotated[int | np.integer | Sequence[int] | np.random.Generator | None, PlainValidator(_seed)]
Seen = int | tuple[int, ...]  # the state, or each seat's observation
_UNSEEDED = random.SystemRandom()  # it has no state, so copies and forks of an environment cannot share one


class Stepper:
    """An environment with `reset` and `step`, as `game.env()` makes it for a training loop of your own.

    States, observations and actions are numbers, counted from 0. An episode ends only at a terminal outcome,
    so count the steps yourself if it should be cut off.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    seed : int, optional
        Makes play repeatable. Without one, the system's randomness is used.

    Attributes
    ----------
    state : int or None
        The true state, even in an observed game. It is None while no episode is under way.
    reached : int or None
        The same, but it outlasts the end of an episode.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> env = envs.Stepper(envs.heaters(noise_sd=0), seed=0)
    >>> env.reset(), [env.step([1, 1])[0] for _ in range(3)]  # both heaters on
    (9, [10, 11, 12])
    """

    @public
    def __init__(self, game: GameTables, seed: Seed = None) -> None:
        self.game = game
        self.state: int | None = None
        self.reached: int | None = None
        self._rng = None if seed is None else np.random.default_rng(seed)

    @checked_on_failure
    def reset(self, seed: Seed = None) -> Seen:
        """Start an episode.

        Parameters
        ----------
        seed : int, optional
            Restarts the random stream. Without one, the stream goes on.

        Returns
        -------
        int or tuple of int
            The first state or, in an observed game, each seat's observation of it.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> envs.heaters().env().reset(0)
        9
        """
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        return self._enter(self._draw(self.game.start, 0, None), over=False)

    @checked_on_failure
    def step(self, actions: InstanceOf[Collection[int | None]]) -> tuple[Seen, Array, bool]:
        """Play one joint action.

        Parameters
        ----------
        actions : list of int
            The number of each agent's action, which `game.legal[agent, env.state]` must allow. What is given
            for an agent that does not move, such as None, is ignored.

        Returns
        -------
        state : int or tuple of int
            The next state or, in an observed game, each seat's observation of it.
        rewards : ndarray
            The reward of each [agent].
        terminal : bool
            Whether the episode is over. If so, call `reset` next.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> env = envs.prisoners_dilemma().env()
        >>> state = env.reset()
        >>> env.step([0, 1])  # the first cooperates, and the second defects
        (0, array([0., 5.]), False)
        """
        if self.state is None:
            raise RuntimeError("No episode is under way: call reset() first")
        game, row = self.game, int(self.game.blocks[self.state])
        if len(actions) != game.n_agents:
            raise ValueError(f"The game has {game.n_agents} agents, but {len(actions)} actions were given")
        for agent, (action, count) in enumerate(zip(actions, game.action_counts, strict=True)):
            row = row * count + self._checked(agent, action)
        outcome = self._draw(game.probabilities, game.offsets.item(row), game.offsets.item(row + 1))
        next_state, over = int(game.next_states[outcome]), bool(game.terminal[outcome])
        next_state = self._observe(game.lotteries, next_state) if game.lotteries else next_state
        return self._enter(next_state, over), game.rewards[outcome].copy(), over

    def _checked(self, agent: int, action: Any) -> int:
        mask, count, state = self.game.mask, self.game.action_counts[agent], self.state or 0
        if mask and not mask.moves[agent, state]:
            return 0
        if action not in range(count):
            raise ValueError(f"Agent {agent} has actions 0 to {count - 1}, but played {action!r}")
        if mask and not mask.legal[agent, state, int(action)]:
            raise ValueError(
                f"Agent {agent} may not play action {action} in state {self.game.states[state]!r}"
            )
        return int(action)

    def _enter(self, state: int, over: bool) -> Seen:
        self.state, self.reached = None if over else state, state
        return tuple(self._observe(view, state) for view in self.game.views) or state

    def _observe(self, view: View, state: int) -> int:
        return int(view.numbers[self._draw(view.probabilities, *view.offsets[state : state + 2].tolist())])

    def _draw(self, probabilities: Array, first: int, end: int | None) -> int:
        """An index from `first` up to `end`, with the probabilities that lie there."""
        cumulative = probabilities[first:end].cumsum()
        point = (self._rng or _UNSEEDED).random() * cumulative[-1]
        return first + int(cumulative.searchsorted(point, side="right"))
