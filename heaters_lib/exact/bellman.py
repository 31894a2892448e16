"""A game as the two tables of the Bellman equation: the rewards r, and the discounted transitions gamma P."""

from typing import Any, NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.policies import Profile
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

ROUNDING = 1e-14  # a sum this small, as a share of its terms' sizes, counts as zero


class Model(NamedTuple):
    """A row for each state and choice. In a game, the choices are the joint actions.

    A *chain* is a model with one row for each state: what is left once a policy has made the choices.
    A discount counts as a probability of stopping, as a terminal outcome does.
    """

    discounted_transitions: Sparse  # [row, next state]: gamma P, without terminal outcomes
    stop_probability: Array  # [row]: 1 minus a row's sum, found without subtracting, so a tiny one is exact
    rewards: Array  # [row, agent]
    blocks: Array | None = None  # [state], if states share rows as a game's do; see `unshared`
    lotteries: Sparse | None = None  # [next state or lottery, state], if the transitions lead to those

    @classmethod
    def of(cls, game: MarkovGame, steps: int | None, discount: float | None) -> "Model":
        """With `steps` the default is no discount; without a horizon, it is the game's."""
        if discount is None:
            discount = game.discount if steps is None else 1.0
        count, gamma = len(game.terminal), np.where(game.terminal, 0.0, discount)
        drawn, mask = game.lotteries, game.mask
        transitions = Sparse.even(
            game.next_states, gamma[:, None], len(drawn.offsets) - 1 if drawn else game.n_states
        )
        outcomes = cls(transitions, 1 - gamma, game.rewards.copy())
        rows = outcomes.mixed(Sparse.of(game.playable_offsets, np.arange(count), game.probabilities, count))
        if mask:  # an illegal action repeats a legal one
            require_memory(100 * len(game.offsets), f"A place for every joint action of {game.name!r}")
            rows = rows.only(mask.summed(game.row_terms)[game._block_states].ravel())
        lotteries = (
            Sparse.of(drawn.offsets, drawn.numbers, drawn.probabilities, game.n_states) if drawn else None
        )
        return rows._replace(blocks=game.blocks if game.shares_blocks else None, lotteries=lotteries)

    def look_ahead(self, values: Array) -> Array:
        """Q = r + gamma P V as [state, choice, agent], from the next state's values [state, agent]."""
        q = self.q_by_row(values).reshape(-1, self.choices, values.shape[1])
        return q if self.blocks is None else q[self.blocks]

    def q_by_row(self, values: Array) -> Array:
        """The same as [row, agent]."""
        arriving = [self.lotteries @ own for own in values.T] if self.lotteries else values.T
        return self.rewards + np.column_stack([self.discounted_transitions @ own for own in arriving])

    def under(self, profile: Profile, step: int = 0, free: int = -1, drawn: bool = True) -> "Model":
        """The chain under a policy at this step. An independent agent left `free` keeps its choices."""
        if profile.is_joint:
            return self.mixed(Sparse.even(self.rows, profile.tables[step], self.n_rows), drawn)
        return self.mixed(profile.sparse_joint(step, free, self.first_rows, self.n_rows), drawn)

    def chain(self, profile: Profile) -> "Model":
        """The chain under a stationary policy, in which each lottery is one more state, to keep it small.

        A step from a lottery is the step from the state that it draws.
        """
        chain = self.under(profile, drawn=False)
        return chain.mixed(self.lotteries) if self.lotteries else chain

    def by_state(self, weights: Array) -> Array:
        """Weights on the states of `chain`, with those of its lotteries passed on to the states they draw."""
        return self.lotteries.transposed() @ weights if self.lotteries else weights

    def mixed(self, weights: Sparse, drawn: bool = True) -> "Model":
        """A model whose rows are weighted sums of these, by `weights[new row, row]`.

        Unless lotteries are `drawn`, it takes them for states.
        """
        count = len(weights.starts) - 1
        stops, rewards = np.empty(count), np.empty((count, self.rewards.shape[1]))
        _average(weights, self.stop_probability, np.ascontiguousarray(self.rewards), stops, rewards)
        moves = weights.times(self.discounted_transitions)
        return Model(moves.times(self.lotteries) if drawn and self.lotteries else moves, stops, rewards)

    def averaged(self, rows: Array, probabilities: Array) -> "Model":
        """Like `mixed`, from two tables [..., term] with a line for each new row."""
        return self.mixed(Sparse.even(rows, probabilities, self.n_rows))

    def only(self, rows: Array) -> "Model":
        return self.averaged(rows, np.ones((len(rows), 1)))

    def weighted(self, weights: Any) -> "Model":
        """The same, paying one weighted sum of the agents' rewards for each row of `weights`."""
        terms = self.rewards[:, None] * np.array(weights, dtype=float)
        sums = terms.sum(axis=2)
        return self._replace(rewards=np.where(_is_rounding(sums, np.abs(terms).sum(axis=2)), 0.0, sums))

    def stopping(self, probability: float) -> "Model":
        """The same, if each step may also stop play with this probability."""
        gamma_p, kept = self.discounted_transitions, 1 - probability
        stops = probability + kept * self.stop_probability
        return Model(gamma_p._replace(entries=kept * gamma_p.entries), stops, self.rewards)

    def unshared(self) -> "Model":
        """With rows of its own for every state, as a solver that compares all choices needs."""
        if self.blocks is None and self.lotteries is None:
            return self
        per_row = 80 + 8 * self.rewards.shape[1] + 12 * len(self.discounted_transitions.entries) / self.n_rows
        what = f"Comparing {self.choices:,} joint actions in each of {self.states:,} states"
        require_memory(per_row * self.states * self.choices, what)
        return self.only(self.rows.ravel())

    @property
    def states(self) -> int:
        return (self.lotteries or self.discounted_transitions).width

    @property
    def n_rows(self) -> int:
        return len(self.stop_probability)

    @property
    def choices(self) -> int:
        return self.n_rows // (self.states if self.blocks is None else int(self.blocks.max()) + 1)

    @property
    def first_rows(self) -> Array:
        """[state]."""
        blocks = np.arange(self.states) if self.blocks is None else self.blocks
        return blocks.astype(np.uint32) * self.choices

    @property
    def rows(self) -> Array:
        """[state, choice]."""
        return self.first_rows[:, None] + np.arange(self.choices, dtype=np.uint32)

    @property
    def row_states(self) -> Array:
        """The state of each row."""
        return np.arange(self.states).repeat(self.choices)


class Endless(ValueError):
    """A total has no finite value."""

    def __init__(self) -> None:
        super().__init__(
            "This play never ends, or too rarely for its total to be found: give steps=, or a lower discount"
        )


def finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise Endless
    return values


def mean_at(start: Array, values: Array) -> Any:
    """The mean of `values[state, ...]` over a start distribution. Other states need have no finite value."""
    return finite(start[start > 0] @ values[start > 0])


@generic
def _is_rounding(sums: Any, sizes: Any) -> Any:
    """Without a discount, a reward that rounding left beside zero would add up for ever."""
    return abs(sums) <= ROUNDING * sizes


@kernel
def _average(matrix: Sparse, stops: Array, rewards: Array, mean_stops: Array, mean_rewards: Array) -> None:
    starts, rows, weights, _ = matrix
    for new in range(len(mean_stops)):
        for agent in range(rewards.shape[1]):
            stop = reward = size = 0.0
            for entry in range(starts[new], starts[new + 1]):
                if weights[entry] != 0:
                    term = weights[entry] * rewards[rows[entry], agent]
                    stop += weights[entry] * stops[rows[entry]]
                    reward += term
                    size += abs(term)
            mean_stops[new], mean_rewards[new, agent] = stop, 0.0 if _is_rounding(reward, size) else reward
