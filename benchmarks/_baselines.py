"""Experiments written by hand for one game each. Each returns the millions of steps that it played."""

from collections.abc import Callable

import numba
import numpy as np

from heaters_lib import core
from heaters_lib.envs import MarkovGame

LANES = 4
_BY_HAND = {"fastmath": True, "error_model": "numpy"}
_U = np.uint64


@numba.njit(inline="always")
def _halves(counter: np.uint64) -> tuple[float, float]:
    """Two uniform draws from the SplitMix64 hash of a counter."""
    bits = counter * _U(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> _U(27))) * _U(0x94D049BB133111EB)
    return np.int64(bits >> _U(32)) * 2.0**-32, np.int64((bits ^ (bits >> _U(31))) & _U(2**32 - 1)) * 2.0**-32


def room(game: MarkovGame, climbing: bool, episodes: int = 2000, steps: int = 500) -> Callable[[], float]:
    """Two Q-learners or two WoLF-PHC learners at the 2018 rates. The room moves by at most two degrees."""
    below = game.transitions[:, [0, 0, 1], [0, 1, 1]].cumsum(axis=2)  # [state, heaters on, next state]
    lowest = ((below < 0.5).sum(axis=2) - 2).clip(0, game.n_states - 5).astype(np.uint64)
    cuts = np.take_along_axis(below, lowest[..., None].astype(int) + np.arange(4), axis=2)
    paid, states = np.eye(game.n_states)[:, game.settings["targets"]].copy(), game.n_states
    start = int(game.start.argmax())

    @numba.njit(**_BY_HAND)
    def play() -> float:
        table = np.zeros((LANES, states, 2, 4))  # for each heater: Q off, Q on, the policy and its average
        table[..., 2:] = 0.5
        visits, here, counter, total = np.zeros((LANES, states)), np.zeros(LANES, np.uint64), _U(0), 0.0
        for episode in range(episodes):
            epsilon = min(1.0, 200 / (episode + 1))
            here[:] = start
            for _ in range(steps):
                for lane in range(LANES):
                    state, counter = here[lane], counter + _U(2)
                    draws, (noise, _) = _halves(counter), _halves(counter + _U(1))
                    now = table[lane, state]
                    liking0 = now[0, 2] if climbing else 1.0 * (now[0, 1] > now[0, 0])
                    liking1 = now[1, 2] if climbing else 1.0 * (now[1, 1] > now[1, 0])
                    on = (
                        _U(draws[0] < epsilon / 2 + (1 - epsilon) * liking0),
                        _U(draws[1] < epsilon / 2 + (1 - epsilon) * liking1),
                    )
                    after = lowest[state, on[0] + on[1]]
                    for cut in range(4):
                        after += _U(noise > cuts[state, on[0] + on[1], cut])
                    visits[lane, state] += climbing
                    for heater in range(2):
                        future = max(table[lane, after, heater, 0], table[lane, after, heater, 1])
                        error = paid[after, heater] + 0.9 * future - now[heater, on[heater]]
                        now[heater, on[heater]] += 0.9 * error
                        total += paid[after, heater]
                        if climbing:
                            lead, chance = now[heater, 1] - now[heater, 0], now[heater, 2]
                            now[heater, 3] += (chance - now[heater, 3]) / visits[lane, state]
                            delta = 0.2 - 0.15 * ((chance - now[heater, 3]) * lead > 0)
                            now[heater, 2] = min(1.0, max(0.0, chance + np.copysign(delta, lead)))
                    here[lane] = after
        return total

    return lambda: (play() > 0) * LANES * episodes * steps / 1e6


def market(game: MarkovGame, steps: int, decay: float) -> Callable[[], float]:
    """Two Q-learning firms that remember each row's best price, and search only when that one falls."""
    prices, paid = game.action_counts[0], game.rewards[: game.n_states].copy()

    @numba.njit(**_BY_HAND)
    def play() -> float:
        q, best = np.zeros((LANES, 2, prices**2, prices)), np.zeros((LANES, 2, prices**2), np.uint8)
        here, counter, epsilon = np.zeros(LANES, np.uint64), _U(0), 1.0
        for _ in range(steps):
            epsilon *= decay
            for lane in range(LANES):
                state, counter = here[lane], counter + _U(1)
                first, second = _halves(counter)
                chosen = (
                    _U(first / epsilon * prices) if first < epsilon else _U(best[lane, 0, state]),
                    _U(second / epsilon * prices) if second < epsilon else _U(best[lane, 1, state]),
                )
                after = here[lane] = chosen[0] * _U(prices) + chosen[1]
                for firm in range(2):
                    price, leader = chosen[firm], _U(best[lane, firm, state])
                    future = q[lane, firm, after, best[lane, firm, after]]
                    error = paid[after, firm] + 0.95 * future - q[lane, firm, state, price]
                    q[lane, firm, state, price] += 0.15 * error
                    if price == leader and error < 0:
                        for other in range(prices):
                            if q[lane, firm, state, other] > q[lane, firm, state, leader]:
                                leader = _U(other)
                    elif q[lane, firm, state, price] > q[lane, firm, state, leader]:
                        leader = price
                    best[lane, firm, state] = leader
        return q.sum()

    return lambda: (play() > 0) * LANES * steps / 1e6


def numpy_core(episodes: int = 20, steps: int = 500, runs: int = 10) -> float:
    """Two Q-learners in the room, by the library's one-file core."""
    core.train(core.Room(), [core.QLearner(runs), core.QLearner(runs)], episodes, steps)
    return runs * episodes * steps / 1e6
