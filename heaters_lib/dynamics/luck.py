"""Tell where single steps decide the course of learning, so that leaps would go wrong.

A leap gives each path its expected visits. But a run whose episode happens to last learns more, and then
lasts longer still.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from heaters_lib.dynamics.averaging import Rules, chain
from heaters_lib.dynamics.predictable import first_value
from heaters_lib.dynamics.seats import COARSE, FixedSeat, LearningSeat
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.policies import uniform_table

LONGEST_SETBACK = 6  # steps that it may take to undo one, or to leave a state, before that counts as a trap
FAR = 1.5  # ranges of the rewards, between a first value and its target


def luck_decides(game: MarkovGame, rules: Rules, seats: Sequence[FixedSeat]) -> bool:
    learning = [seat for seat in seats if isinstance(seat, LearningSeat)]
    if any(_starts_far_off(game, seat) for seat in learning):
        return True
    luck_lasts = bool(learning) or any(seat.epsilon.clock in ("step", "state", "visit") for seat in seats)
    return luck_lasts and _can_end_or_trap(game, rules)


def _can_end_or_trap(game: MarkovGame, rules: Rules) -> bool:
    """Whether one step can end the episode, or take play to where it cannot soon come back from."""
    if game.terminal.any() or game.n_states == 1:
        return bool(game.terminal.any())
    random_play = uniform_table(game)[:, :1, :, None].repeat(game.n_states, axis=1)  # takes every link
    moves, _ = chain(rules, random_play)
    links = scipy.sparse.csr_array((moves[:, 0], rules.link_ends, rules.first_links), (game.n_states,) * 2)
    origins, ends = links.nonzero()
    region = scipy.sparse.csgraph.connected_components(links, connection="strong")[1]
    origins, ends = (states[region[origins] == region[ends]] for states in (origins, ends))  # in circles
    if len(set(region[origins])) > 1 or links.diagonal().max() > 1 - 1 / LONGEST_SETBACK:
        return True
    # The way back over a link is at least as long as the change in distance from any one state, or to it.
    distances = (
        scipy.sparse.csgraph.dijkstra(way, indices=origins[0], unweighted=True) for way in (links, links.T)
    )
    return any(np.abs(own[origins] - own[ends]).max() > LONGEST_SETBACK for own in distances)


def _starts_far_off(game: MarkovGame, seat: LearningSeat) -> bool:
    """Whether the first tries decide its course, as they do if all rewards are far above its first values."""
    rewards, q = game.rewards[:, seat.index], seat.table
    error = max(
        rewards.max() + seat.gamma * q.max() - q.min(), q.max() - seat.gamma * q.min() - rewards.min()
    )
    alpha, temperature = first_value(seat.alpha.setting), first_value(seat.temperature.setting)
    # A value that is tried rises to error / (1 - gamma), and leaves the untried ones that far behind.
    is_coarse = temperature > 0 and alpha * error > COARSE * temperature * (1 - seat.gamma)
    return bool(is_coarse and error > FAR * seat.reward_range)
