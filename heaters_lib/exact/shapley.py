"""Shapley's value iteration for stochastic games: solve a matrix game in every state, at every sweep."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from heaters_lib import equilibria
from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.masks import blanked
from heaters_lib.equilibria.tables import GAP
from heaters_lib.exact.bellman import ROUNDING, Endless, Model, finite
from heaters_lib.exact.best_responses import InducedMDP, gains_under
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.labelled import SinglePolicy, seen_by_solver, solved
from heaters_lib.exact.markov_chains import levels
from heaters_lib.exact.optimum import Optimum
from heaters_lib.exact.policies import Profile
from heaters_lib.exact.stage_games import StageGames, pruned
from heaters_lib.policies import marginals
from heaters_lib.support.checks import Array, Probability, public

ROUNDS = 30  # of sweeps and then linear solves, before the values count as cycling
SWEEPS = 100
MOST_LEVELS = 1000  # steps in a game that is solved in one pass; finding each takes a sweep
SOLVES = 30
IMPROVEMENTS = 60
GAPS = (GAP, 1e-12, 0.0)  # within which a policy counts as the solver's, tried in turn
STOPS = 10.0 ** -np.arange(2, 8)  # added stop probabilities, to approach a long game in steps
SLACK = 1e-6  # the most that a deviation may gain, as a share of the value and an ordinary reward


class Equilibrium(NamedTuple):
    """The answer of `equilibrium_iteration`: both agents' values, and the joint policy that earns them.

    Attributes
    ----------
    value : ndarray
        The returns from the game's start, [agent].
    values : ndarray
        The returns from each state, [agent, state].
    q : ndarray
        The payoff tables of each state's matrix game at the first step, [agent, state, action0, action1].
        An illegal joint action has NaN, and an agent that does not move counts as playing its action 0.
    joint_policy : DataArray
        Probabilities [state, action0, action1]. If no stationary policy will do, it is time-dependent, and
        has `step` as a last dimension.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> found = exact.equilibrium_iteration(envs.prisoners_dilemma())
    >>> found.value.tolist(), found.joint_policy.values.tolist()
    ([1.0, 1.0], [[[0.0, 0.0], [0.0, 1.0]]])
    """

    value: Array
    values: Array
    q: Array
    joint_policy: SinglePolicy


@public
def minimax_iteration(
    game: MarkovGame, steps: Horizon = "own", discount: Probability | None = None, *, informed: bool = False
) -> Optimum:
    """Solve a two-player zero-sum stochastic game, by the value iteration of Shapley (1953).

    Parameters
    ----------
    game : MarkovGame
        A game of two agents whose expected rewards always cancel.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the game's number, or else none.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    Optimum
        Agent 0's minimax `value` from the start, its `values` and `q` in every state, and the minimax
        `policy` of both agents, which earns them.

    Raises
    ------
    ValueError
        If no solution is found without a horizon. At a discount of 1 there may be none, and very near 1 it
        may be beyond the accuracy of the matrix solver.

    See Also
    --------
    equilibrium_iteration : The same for general-sum games.
    best_response_gain : How far a policy is from minimax: the mean of its gains is the exploitability.

    Notes
    -----
    The method is that of `equilibrium_iteration`, with a minimax solver. Soccer is solved at a discount of
    0.999999, but its restarting version is then refused.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> solution = exact.minimax_iteration(envs.matrix_game([[3, -1], [-2, 1]], [[-3, 1], [2, -1]]))
    >>> round(solution.value, 3), solution.policy.values[0].round(3)
    (0.143, array([[0.429, 0.571]]))
    """
    game = seen_by_solver(game, informed, "minimax_iteration")
    if not game.is_zero_sum:
        raise ValueError(f"minimax_iteration needs two agents whose rewards cancel, unlike {game.name!r}")
    criterion = Criterion.of(game).for_equilibrium(steps, discount)
    joint, values, q = _solve(game, lambda own, _: equilibria.solve_minimax(own)[1:], criterion, is_nash=True)
    policy = solved(game, marginals(game, joint), criterion)
    return Optimum(float(game.start @ values[:, 0]), values[:, 0], blanked(game.mask, q[0]), policy)


@public
def equilibrium_iteration(
    game: MarkovGame,
    solver: Callable[..., Any] | None = None,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> Equilibrium:
    """Solve a two-player stochastic game by value iteration, with a matrix game's solver in every state.

    This is what Nash-Q or CE-Q would compute if it knew the game's model.

    Parameters
    ----------
    game : MarkovGame
        A game of two agents.
    solver : callable, optional
        A function of both agents' payoff tables that returns a tuple of two strategies, as `equilibria.nash`
        does, or a joint distribution, as `equilibria.correlated` does. By default it is `equilibria.nash`.
        Its tables hold only the legal actions, and have one row or column for an agent that does not move.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the game's number, or else none.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    Equilibrium
        Both agents' `value` from the start, their `values` and `q` in every state, and the `joint_policy`
        that earns them.

    Raises
    ------
    ValueError
        If there is no horizon and the values cycle for ever, as they can in a general-sum game (Zinkevich,
        Greenwald and Littman, 2005), or if play may never end and no solution is found.

    See Also
    --------
    stationary_equilibrium : An equilibrium where the values cycle, and for more than two agents.
    minimax_iteration : The zero-sum case.
    best_response_gain : Test whether a policy or a result is an equilibrium.

    Notes
    -----
    A game in which no state can come twice, such as tic-tac-toe, is solved in one pass from its end. In any
    other without a horizon, sweeps from zero select the equilibrium and linear solves finish it. Best
    responses then confirm that nobody gains a millionth of the value by deviating.

    A state keeps the solution that first reached its value, so nobody waits in place of finishing. If a
    payoff lies so far from the others that the solver fails, it is moved nearer, and the solver tries again.

    Examples
    --------
    The correlated equilibrium of chicken with the highest sum:

    >>> from heaters_lib import envs, equilibria, exact
    >>> exact.equilibrium_iteration(envs.chicken(), equilibria.correlated).value.round(2)
    array([5.25, 5.25])
    """
    game = seen_by_solver(game, informed, "equilibrium_iteration")
    if game.n_agents != 2:
        raise ValueError(f"equilibrium_iteration needs two agents, and {game.name!r} has {game.n_agents}")
    criterion = Criterion.of(game).for_equilibrium(steps, discount)
    joint, values, q = _solve(game, solver or equilibria.nash, criterion, solver in (None, equilibria.nash))
    policy = solved(game, joint.reshape(len(joint), -1, *game.action_counts), criterion, joint=True)
    return Equilibrium(game.start @ values, values.T, blanked(game.mask, q), policy)


def _solve(
    game: MarkovGame, solver: Callable[..., Any], criterion: Criterion, is_nash: bool
) -> tuple[Array, Array, Array]:
    """A policy [step, state, joint action], the values [state, agent] that it earns, and the stage games."""
    stages, steps = StageGames(game, solver, is_nash), criterion.steps
    model = Model.of(game, steps, criterion.discount).unshared()
    if groups := levels(model, min(steps or MOST_LEVELS, MOST_LEVELS)):
        return _backwards(stages, model, groups)
    if steps is None:
        joint = _without_horizon(stages, model)
        values = values_under(model, Profile(joint[None], None))
        return joint[None], values, stages.q(model, values)
    values = np.zeros((model.states, 2))
    found: list[Array] = []
    for _ in range(steps):
        q = stages.q(model, values)
        joint, values = stages.solve(q, found[-1] if found else None)
        found.append(joint)
    steady = Profile(joint[None], steps)
    earned = values_under(model, steady)
    if all(each is joint for each in found) or (
        _negligible(earned - values, values, stages.units(joint)) and _is_stable(stages, model, steady)
    ):
        return steady.joint, earned, q
    return np.array(found[::-1]), values, q


def _backwards(stages: StageGames, model: Model, groups: list[Array]) -> tuple[Array, Array, Array]:
    """If no state can come twice, each is solved once, after all those that it leads to."""
    joint, values = np.zeros((model.states, model.choices)), np.zeros((model.states, 2))
    q, rows = np.zeros((2, model.states, *stages.game.action_counts)), model.rows
    for states in groups:
        q[:, states] = own = stages.q(model.only(rows[states].ravel()), values)
        joint[states], values[states] = stages.among(states).solve(own, None)
    return joint[None], values, q


def _without_horizon(stages: StageGames, model: Model) -> Array:
    """A joint policy that the solver would choose again at that policy's own values."""
    if (joint := _search(stages, model)) is not None:
        return joint
    for stop in STOPS[model.stop_probability.min() < STOPS]:
        shorter = model.stopping(stop)
        joint = _search(stages, shorter) if joint is None else _finish(stages, shorter, joint)
        if joint is None:
            break
        if (polished := _polish(stages, model, joint)) is not None:
            return polished
    if joint is not None and (joint := _finish(stages, model, joint)) is not None:
        return joint
    if not model.stop_probability.all():
        raise ValueError("No equilibrium found for play that may never end: give steps=, or a lower discount")
    if stages.game.is_zero_sum:
        raise ValueError("The discount is too near 1 for this game's matrices to be solved: give steps=")
    raise ValueError(
        f"The equilibrium values still cycle after {ROUNDS * SWEEPS:,} sweeps: "
        "give steps=, or use stationary_equilibrium"
    )


def _search(stages: StageGames, model: Model) -> Array | None:
    """Sweeps from zero select the equilibrium, and linear solves finish it."""
    values, joint = np.zeros((model.states, 2)), None
    for _ in range(ROUNDS):
        for _ in range(SWEEPS):
            before, (joint, values) = values, stages.solve(stages.q(model, values), joint)
            if settled := (np.abs(values - before) <= GAP * stages.units(joint)).all():
                break
        assert joint is not None
        if (finished := _finish(stages, model, joint)) is not None or settled or stages.game.is_zero_sum:
            return finished
    return None


def _finish(stages: StageGames, model: Model, joint: Array) -> Array | None:
    polished = _polish(stages, model, joint)
    if polished is not None or not stages.game.is_zero_sum:
        return polished
    q = stages.q(model, np.nan_to_num(values_under(model, Profile(joint[None], None))))
    return _hoffman_karp(stages, model, joint) if stages.is_equilibrium(q, stages.solve(q, None)[0]) else None


def _hoffman_karp(stages: StageGames, model: Model, joint: Array) -> Array | None:
    """In a zero-sum game, raise each player's guarantee until the two meet (Hoffman and Karp, 1966)."""
    game = stages.game
    pair = marginals(game, joint[None])
    with suppress(Endless):
        for _ in range(IMPROVEMENTS):
            both, moved = Profile.of(game, pair, None), False
            if _is_stable(stages, model, both):
                return both.joint[0]
            for seat, count in enumerate(game.action_counts):
                floor = -finite(InducedMDP(game, model, both, 1 - seat).values())
                q = stages.q(model, np.column_stack([floor, floor]))[seat]
                q = np.ascontiguousarray(np.moveaxis(q, 1 + seat, 1))
                offered = pruned(np.array([equilibria.solve_minimax(table)[1] for table in q]))
                held = pair[0, seat, :, :count]
                old, new = (np.einsum("sa,sab->sb", own, q).min(axis=1) for own in (held, offered))
                better = new > old + ROUNDING * (np.abs(floor) + stages.units(both.joint[0])[seat])
                held[better], moved = offered[better], moved or better.any()
            if not moved:
                break
    return None


def _polish(stages: StageGames, model: Model, joint: Array) -> Array | None:
    """Solve the stage games at the exact values until the policy stays (Pollatschek and Avi-Itzhak, 1969)."""
    with suppress(Endless):
        for gap in GAPS:
            for _ in range(SOLVES):
                profile = Profile(joint[None], None)
                q = stages.q(model, finite(values_under(model, profile)))
                before, joint = joint, stages.solve(q, joint, gap)[0]
                if joint is before:
                    break
            else:
                if gap == GAP:
                    return None
            # Small errors add up in a long game, and waiting for ever may pay though no one step does.
            if not stages.is_equilibrium(q, joint) or _is_stable(stages, model, Profile(joint[None], None)):
                return joint
    return None


def _is_stable(stages: StageGames, model: Model, profile: Profile) -> bool:
    gains = gains_under(stages.game, model, profile)
    return _negligible(gains, values_under(model, profile), stages.units(profile.joint[0]))


def _negligible(errors: Array, values: Array, units: Array) -> bool:
    return bool((np.abs(errors) <= SLACK * (np.abs(values) + units)).all())
