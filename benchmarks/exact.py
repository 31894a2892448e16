"""`best_response_gain` over many policies, beside code written for one game. Times are CPU time a policy."""

import functools
import statistics
import time
from collections.abc import Callable, Iterator

import numba
import numpy as np
import xarray as xr
from _games import pricing
from scipy import sparse
from scipy.sparse.linalg import splu

from heaters_lib import envs, exact
from heaters_lib.support.checks import Array

ROUNDS = 5
Row = tuple[str, str, float, str, float]  # path, size, our seconds, the baseline's name, its seconds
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


def _room_baseline(game: envs.MarkovGame, steps: int) -> Callable[[Array], list[float]]:
    """Only the number of heaters that are on moves the room, so both seats share its transitions."""
    moves, rewards = game.transitions, _from_each_seat(game)

    def gain(paid: Array, own: Array, other: Array) -> float:
        folded = np.einsum("sabt,sb->sat", moves, other), np.einsum("sab,sb->sa", paid, other)
        return _backward_gain(*folded, own, game.start, steps)

    return lambda policy: [gain(rewards[0], *policy), gain(rewards[1], *policy[::-1])]


def _deterministic_baseline(game: envs.MarkovGame, solve: Solver) -> Callable[[Array], list[float]]:
    """Howard's iteration from the policy itself, for pure policies and one outcome of each joint action."""
    states, rewards = np.arange(game.n_states), _from_each_seat(game)
    targets = game.next_states.reshape(rewards[0].shape)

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


def _maze(states: int, actions: int = 4) -> envs.MarkovGame:
    """A ring on which each joint action jumps a few places, with random rewards."""
    generator, rows = np.random.default_rng(0), states * actions**2
    return envs.MarkovGame(
        offsets=np.arange(rows + 1),
        probabilities=np.ones(rows),
        next_states=(np.arange(rows) // actions**2 + generator.integers(-20, 21, rows)) % states,
        rewards=generator.random((rows, 2)),
        terminal=np.zeros(rows, bool),
        start=np.full(states, 1 / states),
        states=tuple(range(states)),
        actions=(tuple(range(actions)),) * 2,
        discount=0.95,
    )


def _policies(game: envs.MarkovGame, count: int, pure: bool) -> xr.DataArray:
    generator, actions = np.random.default_rng(1), game.action_counts[0]
    tables = generator.dirichlet(np.ones(actions), (count, 2, game.n_states))
    tables = np.eye(actions)[tables.argmax(axis=3)] if pure else tables
    return xr.DataArray(tables, dims=("run", "agent", "state", "action"))


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _race(
    game: envs.MarkovGame, policies: xr.DataArray, steps: int | None, baseline: Callable[[Array], list[float]]
) -> tuple[float, float]:
    ours = functools.partial(exact.best_response_gain, game, policies, steps)

    def theirs() -> list[list[float]]:
        return [baseline(policy) for policy in policies.values]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-8)  # which also compiles both
    rounds = [(_seconds(ours), _seconds(theirs)) for _ in range(ROUNDS)]
    our_times, their_times = zip(*rounds, strict=True)
    return statistics.median(our_times) / len(policies), statistics.median(their_times) / len(policies)


def rows() -> Iterator[Row]:
    """Set OPENBLAS_NUM_THREADS=1 first, or the dense baseline pays for idle threads."""
    room, market, maze = envs.heaters(), pricing(), _maze(3000)
    dense, thin = (
        _deterministic_baseline(market, _dense_values),
        _deterministic_baseline(maze, _sparse_values),
    )
    for place, game, policies, steps, name, baseline in (
        (
            "the room",
            room,
            _policies(room, 200, False),
            500,
            "dense sweeps in Numba",
            _room_baseline(room, 500),
        ),
        ("pricing", market, _policies(market, 30, True), None, "policy iteration, LAPACK", dense),
        ("a maze", maze, _policies(maze, 3, True), None, "policy iteration, SuperLU", thin),
    ):
        ours, theirs = _race(game, policies, steps, baseline)
        size = f"{game.n_states:,} states, {game.action_counts[0]} actions"
        yield f"best_response_gain in {place}", size, ours, name, theirs


if __name__ == "__main__":
    for path, size, ours, name, theirs in rows():
        print(f"{path} ({size}): {ours * 1e3:.2f} ms; {name}: {theirs * 1e3:.2f} ms ({theirs / ours:.2f} x)")
