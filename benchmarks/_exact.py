"""Exact values: of many policies, beside code written for one game, and of single large games."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
import xarray as xr
from _table import Row, per_second, race
from scipy import sparse
from scipy.sparse.linalg import splu

from heaters_lib import envs, exact
from heaters_lib.support.checks import Array

Gains = Callable[[Array], list[float]]
Solver = Callable[[Array, Array, float], Array]


@numba.njit
def _backward_gain(moves: Array, paid: Array, own: Array, start: Array, steps: int) -> float:
    """For two actions, from dense `moves[state, action, next state]` and `paid[state, action]`."""
    later, now = np.zeros((len(start), 2)), np.zeros((len(start), 2))  # [state, best or kept]
    for _ in range(steps):
        for state in range(len(start)):
            best_off = kept_off = paid[state, 0]
            best_on = kept_on = paid[state, 1]
            for target in range(len(start)):
                off, on = moves[state, 0, target], moves[state, 1, target]
                best_off += off * later[target, 0]
                kept_off += off * later[target, 1]
                best_on += on * later[target, 0]
                kept_on += on * later[target, 1]
            now[state, 0] = max(best_off, best_on)
            now[state, 1] = own[state, 0] * kept_off + own[state, 1] * kept_on
        later, now = now, later
    gain = 0.0
    for state in range(len(start)):
        gain += start[state] * (later[state, 0] - later[state, 1])
    return gain


def _room_baseline(game: envs.MarkovGame, steps: int) -> Gains:
    """Only the number of heaters that are on moves the room, so both seats share its transitions."""
    moves, rewards = game.transitions, _from_each_seat(game)

    def gain(paid: Array, own: Array, other: Array) -> float:
        folded = np.einsum("sabt,sb->sat", moves, other), np.einsum("sab,sb->sa", paid, other)
        return _backward_gain(*folded, own, game.start, steps)

    return lambda policy: [gain(rewards[0], *policy), gain(rewards[1], *policy[::-1])]


def _deterministic_baseline(game: envs.MarkovGame, solve: Solver) -> Gains:
    """Howard's iteration from the policy itself, for pure policies and one outcome of each joint action."""
    states, rewards = np.arange(game.n_states), _from_each_seat(game)
    targets = game.expected(game.next_states).astype(int).reshape(rewards[0].shape)

    def gain(paid: Array, leads_to: Array, choice: Array, other: Array) -> float:
        paid, leads_to, worths = paid[states, :, other], leads_to[states, :, other], []
        while True:
            values = solve(leads_to[states, choice], paid[states, choice], game.discount)
            worths.append(game.start @ values)
            advantages = paid + game.discount * values[leads_to] - values[:, None]
            if advantages.max() < 1e-10:
                return worths[-1] - worths[0]
            choice = advantages.argmax(axis=1)

    def gains(policy: Array) -> list[float]:
        first, second = policy.argmax(axis=2)
        return [gain(rewards[0], targets, first, second), gain(rewards[1], targets.mT, second, first)]

    return gains


def _from_each_seat(game: envs.MarkovGame) -> tuple[Array, Array]:
    """Rewards [state, own action, the other's]."""
    return game.expected_rewards[0], game.expected_rewards[1].mT


def _dense_values(targets: Array, paid: Array, discount: float) -> Array:
    equations = np.identity(len(paid))
    equations[np.arange(len(paid)), targets] -= discount
    return np.linalg.solve(equations, paid)


def _sparse_values(targets: Array, paid: Array, discount: float) -> Array:
    size = len(paid)
    arrivals = sparse.csc_array((np.full(size, discount), targets, np.arange(size + 1)), (size, size))
    return splu(sparse.eye_array(size, format="csc") - arrivals).solve(paid, "T")


def _maze(states: int, actions: int = 4, agents: int = 2) -> envs.MarkovGame:
    """A ring on which each joint action jumps a few places, with random rewards."""
    generator, rows = np.random.default_rng(0), states * actions**agents
    return envs.MarkovGame(
        offsets=np.arange(rows + 1),
        probabilities=np.ones(rows),
        next_states=(np.arange(rows) // actions**agents + generator.integers(-20, 21, rows)) % states,
        rewards=generator.random((rows, agents)),
        terminal=np.zeros(rows, bool),
        start=np.full(states, 1 / states),
        states=tuple(range(states)),
        actions=(tuple(range(actions)),) * agents,
        discount=0.95,
    )


def _policies(game: envs.MarkovGame, count: int, pure: bool) -> xr.DataArray:
    generator, actions = np.random.default_rng(1), game.action_counts[0]
    tables = generator.dirichlet(np.ones(actions), (count, game.n_agents, game.n_states))
    tables = np.eye(actions)[tables.argmax(axis=3)] if pure else tables
    return xr.DataArray(tables, dims=("run", "agent", "state", "action"))


def _race(
    place: str, game: envs.MarkovGame, policies: xr.DataArray, steps: int | None, name: str, baseline: Gains
) -> Row:
    ours = functools.partial(exact.best_response_gain, game, policies, steps)

    def theirs() -> list[list[float]]:
        return [baseline(policy) for policy in policies.values]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-8)
    own, other = per_second(lambda: len(ours())), per_second(lambda: len(theirs()))
    return race("best_response_gain", place, own, name, other, "policies/s")


def _exploring(game: envs.MarkovGame) -> xr.DataArray:
    return 0.9 * _policies(game, 1, True).isel(run=0) + 0.1 / game.action_counts[0]


def _once(path: str, place: str, ours: Callable[[], Any], baseline: str, theirs: Callable[[], Any]) -> Row:
    own, other = (per_second(lambda work=work: len([work()])) for work in (ours, theirs))
    return race(path, place, own, baseline, other).in_seconds()


def _at_scale() -> Iterator[Row]:
    firms, recalling, forest = envs.pricing(firms=3), envs.pricing(memory=2), envs.foraging()
    table = np.random.default_rng(0).random((firms.n_states,) * 2)
    lapack = "LAPACK on 3,375 equations", lambda: np.linalg.solve(table, table[0])
    for place, game in (("three firms", firms), ("pricing, memory 2", recalling)):
        yield _once(
            "long_run, exploring", place, functools.partial(exact.long_run, game, _exploring(game)), *lapack
        )
    gain = functools.partial(exact.best_response_gain, forest, exact.uniform_policy(forest), None)
    yield _once("best_response_gain, no horizon", "foraging", gain, *lapack)
    alone, soccer = _maze(121, agents=1), envs.soccer()
    for place, game, solver in (
        ("one player", alone, exact.value_iteration),
        ("soccer", soccer, exact.minimax_iteration),
    ):
        search = functools.partial(exact.stationary_equilibrium, game, progress=False)
        yield _once(
            "stationary_equilibrium", place, search, solver.__name__, functools.partial(solver, game, None)
        )


def rows() -> Iterator[Row]:
    """Set OPENBLAS_NUM_THREADS=1 first, or the dense baseline pays for idle threads."""
    room, market, maze = envs.heaters(), envs.pricing(), _maze(3000)
    yield _race(
        "room", room, _policies(room, 200, False), 500, "dense sweeps by hand", _room_baseline(room, 500)
    )
    dense, thin = (
        _deterministic_baseline(market, _dense_values),
        _deterministic_baseline(maze, _sparse_values),
    )
    yield _race("pricing", market, _policies(market, 30, True), None, "policy iteration with LAPACK", dense)
    yield _race("3,000 states", maze, _policies(maze, 3, True), None, "policy iteration with SuperLU", thin)
    yield from _at_scale()
