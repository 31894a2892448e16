"""The solvers of matrix games, and the learners that use them, in CPU time on one thread."""

import statistics
import time

import numba
import numpy as np
from scipy.optimize import linprog

from heaters_lib import agents, envs, equilibria, train
from heaters_lib.equilibria import solve_minimax

ROUNDS = 5
TOO_SLOW = "Nash-Q", "random 8 x 8"  # it would take minutes
LEARNERS = {
    "Q-learning": agents.QLearning(),
    "Asymmetric-Q": agents.AsymmetricQ(),
    "Minimax-Q": agents.MinimaxQ(),
    "EXORL": agents.EXORL(),
    "CE-Q": agents.CorrelatedQ(),
    "Nash-Q": agents.NashQ(),
    'Nash-Q, "first"': agents.NashQ(rule="first"),
}


@numba.njit
def in_the_loop(tables):
    total = 0.0
    for table in tables:
        total += solve_minimax(table)[0]
    return total


def with_linprog(tables):
    total, bounds = 0.0, [(0, None)] * 5 + [(None, None)]
    for table in tables:
        guarantees = np.c_[-table.T, np.ones(5)]
        total -= linprog([0] * 5 + [-1], guarantees, np.zeros(5), [[1] * 5 + [0]], [1], bounds).fun
    return total


def random_game(actions: int, states: int = 10):
    rng = np.random.default_rng(actions)
    transitions = rng.dirichlet(np.ones(states), (states, actions, actions))
    rewards = rng.normal(size=(2, states, actions, actions, 1)) + rng.normal(0, 0.3, (2, *transitions.shape))
    return envs.MarkovGame.from_arrays(transitions, rewards, np.full(states, 1 / states), discount=0.9)


def nanoseconds_a_step(game, learner, steps: int) -> float:
    """Without the cost of starting and of reading the result."""

    def taken(budget: int) -> float:
        return seconds(train, game, learner, budget=budget, runs=5, workers=1, progress=False)

    taken(1)
    return 1e9 * statistics.median(taken(steps) - taken(1) for _ in range(3)) / (5 * steps)


def correlated_milliseconds(shape: tuple[int, ...]) -> list[float]:
    """Both solvers, and the distance of random play from both sets: medians over random games."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(15):
        game, play = (
            rng.normal(size=(len(shape), *shape)),
            rng.dirichlet(np.ones(np.prod(shape))).reshape(shape),
        )
        solving = [seconds(solve, *game) for solve in (equilibria.correlated, equilibria.coarse_correlated)]
        rows.append(
            solving + [seconds(equilibria.distance, game, play, coarse=kind) for kind in (False, True)]
        )
    return 1e3 * np.median(rows, axis=0)


def seconds(work, *arguments, **settings) -> float:
    began = time.process_time()
    work(*arguments, **settings)
    return time.process_time() - began


if __name__ == "__main__":
    tables = np.random.default_rng(0).normal(size=(50_000, 5, 5))
    tables = tables[tables.min(axis=2).max(axis=1) < tables.max(axis=1).min(axis=1)]
    few = tables[:200]
    compiling = seconds(in_the_loop, few)
    assert abs(in_the_loop(few) - with_linprog(few)) < 1e-6
    rounds = [
        (seconds(in_the_loop, tables) / len(tables), seconds(with_linprog, few) / len(few))
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"5 x 5 minimax without a saddle point: {ours * 1e6:.1f} us in the loop, {theirs * 1e6:,.0f} us with "
        f"linprog ({theirs / ours:,.0f} x); compiled in {compiling:.1f} s"
    )

    print(f"{'ms':16}", *(f"{name:>13}" for name in ("correlated", "coarse", "distance", "to coarse")))
    for shape in ((3, 3), (5, 5, 5), (15, 15), (10, 10, 10)):
        print(f"{shape!s:16}", *(f"{taken:13.2f}" for taken in correlated_milliseconds(shape)), flush=True)

    games = {  # with the steps in each run
        "room": (envs.heaters(), 200_000),
        "grid game 2": (envs.grid_game(2), 50_000),
        "random 3 x 3": (random_game(3), 50_000),
        "random 5 x 5": (random_game(5), 20_000),
        "random 8 x 8": (random_game(8), 20_000),
    }
    print(f"{'ns a step':16}", *(f"{name:>13}" for name in games))
    for title, learner in LEARNERS.items():
        cells = [
            "too slow" if (title, name) == TOO_SLOW else f"{nanoseconds_a_step(game, learner, steps):,.0f}"
            for name, (game, steps) in games.items()
        ]
        print(f"{title:16}", *(f"{cell:>13}" for cell in cells), flush=True)
