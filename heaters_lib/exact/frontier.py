"""The payoffs that two agents can reach together, and the fair point among them."""

import itertools
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.bellman import Model, mean_at
from heaters_lib.exact.labelled import seen_by_solver
from heaters_lib.exact.optimum import best_together
from heaters_lib.support.checks import Array, Number, Numbers, Probability, public


@public
def pareto_frontier(
    game: MarkovGame,
    steps: Horizon = "own",
    discount: Probability | None = None,
    tolerance: Annotated[Number, Field(ge=1e-9, le=1)] = 1e-4,
    *,
    informed: bool = False,
) -> Array:
    """Find the Pareto frontier of two agents: the returns at which one can gain only if the other loses.

    Parameters
    ----------
    game : MarkovGame
        A game of two agents.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the game's number, or else 500.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without.
    tolerance : float
        How far the true frontier may lie outside the answer, as a share of the largest returns.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    ndarray
        The returns at the frontier's corners, [corner, agent], from agent 0's best to agent 1's. Taking
        turns reaches the points between two corners.

    See Also
    --------
    bargaining_solution : The fair point on the frontier.
    heaters_lib.plots.payoff_plane : Draw the frontier.

    Notes
    -----
    Each edge is pushed outwards by maximising the weighted sum of returns that is constant along it, until
    none moves by more than the tolerance.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> exact.pareto_frontier(envs.prisoners_dilemma(), steps=1).tolist()
    [[5.0, 0.0], [3.0, 3.0], [0.0, 5.0]]
    """
    if game.n_agents != 2:
        raise ValueError(f"pareto_frontier needs two agents, and {game.name!r} has {game.n_agents}")
    seen_by_solver(game, informed, "pareto_frontier")
    steps = Criterion.of(game).for_returns(steps).steps
    model = Model.of(game, steps, discount)

    def best(*objectives: Any) -> Array:
        """The last two objectives' returns, when each objective only breaks the ties of those before it."""
        return mean_at(game.start, best_together(model.weighted(objectives), steps).values)[-2:]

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


@public
def bargaining_solution(frontier: Numbers, disagreement: Numbers) -> Array:
    """Find Nash's (1950) bargaining solution: the point with the greatest product of the two agents' gains.

    Parameters
    ----------
    frontier : array
        The corners of a Pareto frontier, [corner, agent], in the order that `pareto_frontier` gives.
    disagreement : array
        What each of the two agents earns without a deal, from which the gains are counted.

    Returns
    -------
    ndarray
        The returns at that point of the frontier, [agent]. It is `disagreement` itself if no point is at
        least as good for both.

    See Also
    --------
    pareto_frontier : The frontier of a game.
    find_equilibria : Returns that may serve as the disagreement point.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> frontier = exact.pareto_frontier(envs.prisoners_dilemma(), steps=1)
    >>> exact.bargaining_solution(frontier, disagreement=(1, 1))
    array([3., 3.])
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
