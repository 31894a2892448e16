"""The payoffs that two agents can reach together, and the fair point among them."""

import itertools
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.bellman import from_start, model
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.optimum import best_together
from heaters_lib.support.checks import Array, Number, Probability, public


@public
def pareto_frontier(
    game: MarkovGame,
    steps: Horizon = "own",
    discount: Probability | None = None,
    tolerance: Annotated[Number, Field(ge=1e-9, le=1)] = 1e-4,
    *,
    informed: bool = False,
) -> Array:
    """The corners [corner, agent] of the frontier, from the first agent's best to the second's.

    Points between corners are reached by taking turns. Each edge is pushed outwards by maximising the
    weighted sum that it is level for, until none moves by `tolerance` times the largest payoff.
    """
    if game.n_agents != 2:
        raise ValueError(f"pareto_frontier needs two agents, and {game.name!r} has {game.n_agents}")
    seen_by_solver(game, informed, "pareto_frontier")
    steps = Criterion.of(game).for_returns(steps).steps
    rules = model(game, steps, discount)

    def best(*aims: Any) -> Array:
        """The last two aims' returns, when each aim only breaks the ties of those before it."""
        return from_start(game, best_together(rules.weighted(aims), steps).values)[-2:]

    ends = [best((1, 0), (0, 1)), best((0, 1), (1, 0))[::-1]]
    scale = np.abs(ends).max(axis=0)

    def between(first: Array, second: Array) -> list[Array]:
        weights = np.array([second[1] - first[1], first[0] - second[0]])
        if (weights <= tolerance * scale[::-1]).any():
            return []
        corner = best(weights / weights.sum(), (1, 0), (0, 1))
        if weights @ (corner - first) <= tolerance * (weights @ scale):
            return []
        return [*between(first, corner), corner, *between(corner, second)]

    if (np.abs(ends[0] - ends[1]) <= 1e-9 * scale).all():
        return np.array(ends[:1])
    return np.array([ends[0], *between(*ends), ends[1]])


def bargaining_solution(frontier: Any, disagreement: Any) -> Array:
    """The point of the frontier with the greatest product of gains over `disagreement` (Nash, 1950).

    It is `disagreement` itself if no point is at least as good for both.
    """
    corners, fallback = np.array(frontier, dtype=float), np.array(disagreement, dtype=float)
    if corners.ndim != 2 or corners.shape[1] != 2 or not corners.size or fallback.shape != (2,):
        raise ValueError(
            "bargaining_solution needs a frontier [corner, agent] and one disagreement payoff for each of "
            f"two agents, not the shapes {corners.shape} and {fallback.shape}"
        )
    if not (np.isfinite(corners).all() and np.isfinite(fallback).all()):
        raise ValueError("bargaining_solution needs finite payoffs, and these include NaN or infinity")
    gains = [
        first + fair_share(first, second) * (second - first)
        for first, second in itertools.pairwise([*(corners - fallback), corners[-1] - fallback])
    ]
    acceptable = [gain for gain in gains if gain.min() >= 0]
    return fallback + max(acceptable, key=lambda gain: (gain.prod(), gain.sum()), default=0)


def fair_share(first: Array, second: Array) -> float:
    """How far from `first` to `second`, two pairs of gains on a frontier, their product is greatest."""
    given, taken = first[0] - second[0], second[1] - first[1]
    if given <= 0 or taken <= 0:  # nothing to trade: one end is at least as good for both
        return 1.0 if taken > given else 0.0
    return min(1.0, max(0.0, (first[0] / given - first[1] / taken) / 2))
