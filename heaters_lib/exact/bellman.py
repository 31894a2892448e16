"""A game under a criterion, and the one-step look-ahead from which every exact number is made."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from heaters_lib.envs.game import MarkovGame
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

    kernel: sparse.csr_array  # [row, next state], times the discount, without terminal outcomes
    leak: Array  # [row]: 1 minus the kernel's sum, found without subtracting, so that a tiny one is exact
    rewards: Array  # [row, agent]

    @property
    def states(self) -> int:
        return int(self.kernel.shape[1])

    def look_ahead(self, values: Array) -> Array:
        """[state, choice, agent], from the next state's values [state, agent]."""
        return (self.rewards + self.kernel @ values).reshape(self.states, -1, values.shape[1])

    def only(self, rows: Array) -> "Model":
        return Model(self.kernel[rows], self.leak[rows], self.rewards[rows])

    def mixed(self, rows: Array, chances: Array) -> "Model":
        """A model whose rows are lotteries over these, by `rows` and `chances`, both [new row, ticket]."""
        starts = np.arange(0, chances.size + 1, chances.shape[1])
        shape = len(chances), len(self.leak)
        lottery = sparse.csr_array((chances.ravel(), rows.ravel(), starts), shape=shape, copy=True)
        lottery.eliminate_zeros()
        rewards = cleaned(lottery @ self.rewards, lottery @ np.abs(self.rewards))
        return Model(lottery @ self.kernel, lottery @ self.leak, rewards)

    def under(self, chances: Array) -> "Model":
        """The chain, with one row for each state, when choices are made by `chances[state, choice]`."""
        return self.mixed(np.arange(chances.size), chances)

    def weighted(self, weights: Any) -> "Model":
        """The same, paying one weighted sum of the agents' rewards for each row of `weights`."""
        terms = self.rewards[:, None] * np.array(weights, dtype=float)
        return self._replace(rewards=cleaned(terms.sum(axis=2), np.abs(terms).sum(axis=2)))


def model(game: MarkovGame, steps: int | None, discount: float | None) -> Model:
    """With `steps` the default is no discount; without a horizon, it is the game's."""
    if discount is None:
        discount = game.discount if steps is None else 1.0
    kernel = sparse.csr_array(
        (discount * game.probabilities * ~game.terminal, game.next_states.copy(), game.offsets.copy()),
        shape=(len(game.offsets) - 1, game.n_states),
    )
    kernel.sum_duplicates()
    kernel.eliminate_zeros()
    rewards = cleaned(game.expected(game.rewards), game.expected(np.abs(game.rewards)))
    return Model(kernel, game.expected(np.where(game.terminal, 1, 1 - discount)), rewards)


def cleaned(sums: Array, sizes: Array) -> Array:
    """Without a discount, a reward that rounding left beside zero would add up for ever."""
    return np.where(np.abs(sums) <= ROUNDING * sizes, 0.0, sums)


def from_start(game: MarkovGame, values: Array) -> Any:
    """The mean of `values[state, ...]` at the start. Other states need have no finite value."""
    starts = game.start > 0
    return finite(game.start[starts] @ values[starts])


def finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise Endless
    return values
