"""The one-step look-ahead, and its repetition, from which every exact number is made."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from heaters_lib.checks import Array
from heaters_lib.envs.game import MarkovGame

MAX_SWEEPS = 200_000
PRECISION = 1e-14  # relative change in a sweep at which values without a horizon count as settled


class Model(NamedTuple):
    """A game under a criterion. Rows number the pairs of a state and a joint action."""

    kernel: sparse.csr_array  # [row, next state], times the discount, without terminal outcomes
    rewards: Array  # [row, agent]
    steps: int | None

    def look_ahead(self, rewards: Array, values: Array) -> Array:
        """Action values [state, joint action], from rewards [row] and next-state values."""
        return (rewards + self.kernel @ values).reshape(len(values), -1)

    def under(self, joint: Array) -> tuple[sparse.csr_array, Array]:
        """The chain [state, next state] and rewards [state, agent] under a policy [state, joint action]."""
        starts = np.arange(0, joint.size + 1, joint.shape[1])
        weights = sparse.csr_array((joint.ravel(), np.arange(joint.size), starts))
        return weights @ self.kernel, weights @ self.rewards

    def iterate(self, sweep: Callable[[Array], Array], values: Array, spare: int = 0) -> Array:
        """Apply `sweep` once for each step of the horizon but `spare`, or until nothing changes."""
        if self.steps is not None:
            for _ in range(self.steps - spare):
                values = sweep(values)
            return values
        for _ in range(MAX_SWEEPS):
            values, before = sweep(values), values
            if np.abs(values - before).max() <= PRECISION * np.abs(values).max():
                return values
        raise ValueError(
            f"The values did not settle in {MAX_SWEEPS:,} sweeps: give steps=, or a lower discount="
        )


def model(game: MarkovGame, steps: int | None, discount: float | None) -> Model:
    """With `steps` the default is no discount; without a horizon, it is the game's."""
    if discount is None:
        discount = game.discount if steps is None else 1.0
    if steps is None and discount == 1 and not game.terminal.any():
        raise ValueError("This game never ends, so a discount of 1 needs a horizon: give steps=")
    weights = (discount * game.probabilities * ~game.terminal).ravel()
    kernel = sparse.csr_array(
        (weights, game.next_states.copy(), game.offsets.copy()),
        shape=(len(game.offsets) - 1, game.n_states),
    )
    kernel.eliminate_zeros()
    return Model(kernel, game.expected_rewards.reshape(game.n_agents, -1).T, steps)


def first_best(values: Array) -> Array:
    """Argmax along the last axis, where a difference as small as rounding error is a tie."""
    slack = 1e-11 * np.abs(values).max(axis=-1, keepdims=True)
    return (values >= values.max(axis=-1, keepdims=True) - slack).argmax(axis=-1)
