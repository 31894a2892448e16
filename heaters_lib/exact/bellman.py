"""A game under a criterion, and the one-step look-ahead from which every exact number is made."""

from typing import Any, NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

ROUNDING = 1e-14  # a sum this small, as a share of its terms' sizes, counts as zero


class Endless(ValueError):
    """A total has no finite value."""

    def __init__(self) -> None:
        super().__init__(
            "This play never ends, or too rarely for its total to be found: give steps=, or a lower discount"
        )


class Model(NamedTuple):
    """Each state has the same number of rows, one for each choice: in a game, each joint action."""

    onward: Sparse  # [row, next state], times the discount, without terminal outcomes
    leak: Array  # [row]: 1 minus the sum of `onward`, found without subtracting, so that a tiny one is exact
    rewards: Array  # [row, agent]

    @property
    def states(self) -> int:
        return self.onward.width

    @property
    def kernel(self) -> Any:
        """A copy of `onward` as SciPy's matrix."""
        return self.onward.for_scipy()

    @property
    def homes(self) -> Array:
        """The state of each row."""
        return np.arange(self.states).repeat(len(self.leak) // self.states)

    def look_ahead(self, values: Array) -> Array:
        """[state, choice, agent], from the next state's values [state, agent]."""
        later = np.column_stack([self.onward @ own for own in values.T])
        return (self.rewards + later).reshape(self.states, -1, values.shape[1])

    def mixed(self, lottery: Sparse) -> "Model":
        """A model whose rows are lotteries over these, by `lottery[new row, row]`."""
        rows = len(lottery.starts) - 1
        leak, rewards = np.empty(rows), np.empty((rows, self.rewards.shape[1]))
        _average(lottery, self.leak, np.ascontiguousarray(self.rewards), leak, rewards)
        return Model(lottery.times(self.onward), leak, rewards)

    def only(self, rows: Array) -> "Model":
        return self.mixed(Sparse.even(rows, np.ones((len(rows), 1)), len(self.leak)))

    def under(self, chances: Array) -> "Model":
        """The chain, with one row for each state, when choices are made by `chances[state, choice]`."""
        return self.mixed(Sparse.even(np.arange(chances.size, dtype=np.uint32), chances, chances.size))

    def weighted(self, weights: Any) -> "Model":
        """The same, paying one weighted sum of the agents' rewards for each row of `weights`."""
        terms = self.rewards[:, None] * np.array(weights, dtype=float)
        sums = terms.sum(axis=2)
        return self._replace(rewards=np.where(_is_rounding(sums, np.abs(terms).sum(axis=2)), 0.0, sums))


def model(game: MarkovGame, steps: int | None, discount: float | None) -> Model:
    """With `steps` the default is no discount; without a horizon, it is the game's."""
    if discount is None:
        discount = game.discount if steps is None else 1.0
    count, carried = len(game.terminal), np.where(game.terminal, 0.0, discount)
    onward = Sparse.even(game.next_states, carried[:, None], game.n_states)
    outcomes = Model(onward, 1 - carried, game.rewards.copy())
    return outcomes.mixed(Sparse.of(game.offsets, np.arange(count), game.probabilities, count))


@generic
def _is_rounding(sums: Any, sizes: Any) -> Any:
    """Without a discount, a reward that rounding left beside zero would add up for ever."""
    return abs(sums) <= ROUNDING * sizes


def from_start(game: MarkovGame, values: Array) -> Any:
    """The mean of `values[state, ...]` at the start. Other states need have no finite value."""
    starts = game.start > 0
    return finite(game.start[starts] @ values[starts])


def finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise Endless
    return values


@kernel
def _average(lottery: Sparse, leak: Array, rewards: Array, mean_leak: Array, mean_rewards: Array) -> None:
    starts, rows, chances, _ = lottery
    for new in range(len(mean_leak)):
        for agent in range(rewards.shape[1]):
            lost = paid = size = 0.0
            for ticket in range(starts[new], starts[new + 1]):
                if chances[ticket] != 0:
                    term = chances[ticket] * rewards[rows[ticket], agent]
                    lost += chances[ticket] * leak[rows[ticket]]
                    paid += term
                    size += abs(term)
            mean_leak[new], mean_rewards[new, agent] = lost, 0.0 if _is_rounding(paid, size) else paid
