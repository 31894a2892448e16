"""Work through the policies in an argument, each under its criterion, and answer in the same form."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import LOST, Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import NEEDS_ONE_RULE, as_policy
from heaters_lib.exact.bellman import Model, model
from heaters_lib.exact.policies import Play, play
from heaters_lib.policies import independent_parts, read
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

Question = Callable[[Criterion, Horizon, float | None], Criterion]
RETURNS, EQUILIBRIUM = Criterion.for_returns, Criterion.for_equilibrium


class Plays:
    """The policies in one argument: one, or one for each run or other axis."""

    def __init__(
        self, game: MarkovGame, policy: Any, steps: Horizon = "own", discount: float | None = None
    ) -> None:
        self.game, self._given, self._asked = game, read(game, policy), (steps, discount)
        self.around = self._given.around
        self._used: dict[Criterion, Model] = {}

    def modelled(self, question: Question) -> Iterator[tuple[Model, Play]]:
        """Each with the game under its criterion."""
        for index, own in zip(np.ndindex(self.around.shape), self._given.criteria, strict=True):
            criterion = question(own or Criterion.of(self.game), *self._asked)
            if criterion not in self._used:
                self._used[criterion] = model(self.game, criterion.steps, criterion.discount)
            yield (
                self._used[criterion],
                play(self.game, self._given.tables[index], criterion.steps, self._given.is_joint),
            )

    def whole(self) -> Iterator[Play]:
        """Each with all its rules, for what needs no horizon."""
        tables = (self._given.tables[index] for index in np.ndindex(self.around.shape))
        return (play(self.game, table, len(table), self._given.is_joint) for table in tables)

    def answer(self, values: list[Any], dims: tuple[str, ...]) -> Any:
        """One array for each policy, with these dimensions. A labelled answer names its criterion."""
        if not self._given.is_labelled:
            return values[0]
        table = np.reshape(values, self.around.shape + np.shape(values)[1:])
        coords = {dim: np.arange(size) for dim, size in zip(dims, np.shape(values)[1:], strict=True)}
        words = "; ".join(dict.fromkeys(each.in_words(self.game) for each in self._used))
        attrs = {"criterion": words} if words else {}
        answer = xr.DataArray(table, self.around.coords, (*self.around.dims, *dims), "value", attrs)
        return answer.assign_coords(coords)

    def policies(self, rules: list[Array], game: MarkovGame | None = None) -> xr.DataArray:
        """One policy [rule, ...] for each, with the criterion that was asked for, or else their own."""
        length = max(map(len, rules))
        require_memory(rules[0][0].nbytes * length * len(rules), "A rule for each run and step")
        table = np.array([np.broadcast_to(own, (length, *own.shape[1:])) for own in rules])
        criteria = {
            own if self._asked == ("own", None) else (own or Criterion.of(self.game)).given(*self._asked)
            for own in self._given.criteria
        }
        return as_policy(
            game or self.game,
            table.reshape(self.around.shape + table.shape[1:]),
            criteria.pop() if len(criteria) == 1 else LOST,
            self._given.is_joint,
            self.around if self._given.is_labelled else None,
        )


def for_each(
    game: MarkovGame,
    policy: Any,
    steps: Horizon,
    discount: float | None,
    solve: Callable[[Model, Play], Array],
    dims: tuple[str, ...],
    question: Question = RETURNS,
) -> Any:
    """`solve` for every policy. A result gives a labelled answer, over runs or other axes."""
    plays = Plays(game, policy, steps, discount)
    return plays.answer([solve(*each) for each in plays.modelled(question)], dims)


def one(game: MarkovGame, policy: Any) -> Play:
    """For what takes a single policy."""
    plays = Plays(game, policy)
    if plays.around.size != 1:
        dim = max(plays.around.dims, key=plays.around.sizes.__getitem__)
        raise ValueError(f"This needs one policy: choose it first, as with .isel({dim}=0)")
    return next(plays.whole())


def stationary(game: MarkovGame, each: Play) -> Array:
    """[agent, state, action], for what takes independent agents with one rule."""
    if len(each.rules) > 1:
        raise ValueError(NEEDS_ONE_RULE)
    if each.separate is not None:
        return each.separate[0]
    return independent_parts(game, each.joint.reshape(-1, *game.action_counts))
