"""A game under a criterion, and the one-step look-ahead from which every exact number is made."""

from typing import Any, NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.lotteries import independent_lottery
from heaters_lib.exact.policies import Play
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

ROUNDING = 1e-14  # a sum this small, as a share of its terms' sizes, counts as zero


class Endless(ValueError):
    """A total has no finite value."""

    def __init__(self) -> None:
        super().__init__(
            "This play never ends, or too rarely for its total to be found: give steps=, or a lower discount"
        )


class Model(NamedTuple):
    """Each state has the same number of rows, one for each choice: in a game, each joint action."""

    discounted_transitions: Sparse  # [row, next state], times the discount, without terminal outcomes
    stop_probability: Array  # [row]: 1 minus a row's sum, found without subtracting, so a tiny one is exact
    rewards: Array  # [row, agent]
    blocks: Array | None = None  # [state], if states share rows as a game's do; see `spelled_out`

    @property
    def states(self) -> int:
        return self.discounted_transitions.width

    @property
    def kernel(self) -> Any:
        """A copy of `discounted_transitions` as SciPy's matrix."""
        return self.discounted_transitions.for_scipy()

    @property
    def choices(self) -> int:
        return len(self.stop_probability) // (
            self.states if self.blocks is None else int(self.blocks.max()) + 1
        )

    @property
    def first_rows(self) -> Array:
        """[state]."""
        return (np.arange(self.states) if self.blocks is None else self.blocks).astype(
            np.uint32
        ) * self.choices

    @property
    def rows(self) -> Array:
        """[state, choice]."""
        return self.first_rows[:, None] + np.arange(self.choices, dtype=np.uint32)

    def spelled_out(self) -> "Model":
        """With rows of its own for every state, as a solver that compares all choices needs."""
        if self.blocks is None:
            return self
        per_row = (
            80
            + 8 * self.rewards.shape[1]
            + 12 * len(self.discounted_transitions.entries) / len(self.stop_probability)
        )
        what = f"Comparing {self.choices:,} joint actions in each of {self.states:,} states"
        require_memory(per_row * self.states * self.choices, what)
        return self.only(self.rows.ravel())

    @property
    def row_states(self) -> Array:
        """The state of each row."""
        return np.arange(self.states).repeat(len(self.stop_probability) // self.states)

    def look_ahead(self, values: Array) -> Array:
        """[state, choice, agent], from the next state's values [state, agent]."""
        later = np.column_stack([self.discounted_transitions @ own for own in values.T])
        q = (self.rewards + later).reshape(-1, self.choices, values.shape[1])
        return q if self.blocks is None else q[self.blocks]

    def mixed(self, lottery: Sparse) -> "Model":
        """A model whose rows are lotteries over these, by `lottery[new row, row]`."""
        rows = len(lottery.starts) - 1
        stop_probability, rewards = np.empty(rows), np.empty((rows, self.rewards.shape[1]))
        _average(
            lottery, self.stop_probability, np.ascontiguousarray(self.rewards), stop_probability, rewards
        )
        return Model(lottery.times(self.discounted_transitions), stop_probability, rewards)

    def only(self, rows: Array) -> "Model":
        return self.mixed(Sparse.even(rows, np.ones((len(rows), 1)), len(self.stop_probability)))

    def under(self, chances: Array) -> "Model":
        """The chain, with one row for each state, when choices are made by `chances[state, choice]`."""
        return self.mixed(Sparse.even(self.rows, chances, len(self.stop_probability)))

    def played(self, play: Play, rule: int = 0, free: int = -1) -> "Model":
        """The chain under a play's rule. An independent agent that is left `free` keeps its choices."""
        if play.separate is None:
            return self.under(play.rules[rule])
        return self.mixed(
            independent_lottery(
                play.rules[rule], play.counts, free, self.first_rows, len(self.stop_probability)
            )
        )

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
    discounted_transitions = Sparse.even(game.next_states, carried[:, None], game.n_states)
    outcomes = Model(discounted_transitions, 1 - carried, game.rewards.copy())
    rows = outcomes.mixed(Sparse.of(game.offsets, np.arange(count), game.probabilities, count))
    return rows._replace(blocks=game.blocks) if game.shares_blocks else rows


@generic
def _is_rounding(sums: Any, sizes: Any) -> Any:
    """Without a discount, a reward that rounding left beside zero would add up for ever."""
    return abs(sums) <= ROUNDING * sizes


def from_start(game: MarkovGame, values: Array, start: Array | None = None) -> Any:
    """The mean of `values[state, ...]` at the start. Other states need have no finite value."""
    start = game.start if start is None else start
    return finite(start[start > 0] @ values[start > 0])


def finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise Endless
    return values


@kernel
def _average(
    lottery: Sparse, stop_probability: Array, rewards: Array, mean_leak: Array, mean_rewards: Array
) -> None:
    starts, rows, chances, _ = lottery
    for new in range(len(mean_leak)):
        for agent in range(rewards.shape[1]):
            lost = paid = size = 0.0
            for ticket in range(starts[new], starts[new + 1]):
                if chances[ticket] != 0:
                    term = chances[ticket] * rewards[rows[ticket], agent]
                    lost += chances[ticket] * stop_probability[rows[ticket]]
                    paid += term
                    size += abs(term)
            mean_leak[new], mean_rewards[new, agent] = lost, 0.0 if _is_rounding(paid, size) else paid
