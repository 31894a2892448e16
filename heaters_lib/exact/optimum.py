"""The best that the agents can do together, if one planner chooses their joint action."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import GetPydanticSchema

from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.masks import blanked
from heaters_lib.exact.backward_induction import Best, backward_induction, q_over
from heaters_lib.exact.bellman import Model, mean_at
from heaters_lib.exact.labelled import SinglePolicy, seen_by_solver, solved
from heaters_lib.exact.policy_iteration import policy_iteration, q_without_horizon
from heaters_lib.support.checks import Array, Number, Probability, public
from heaters_lib.support.memory import require_memory

Weights = Annotated[ArrayLike, GetPydanticSchema(lambda _, schema_of: schema_of(tuple[Number, ...]))]


class Optimum(NamedTuple):
    """The answer of `value_iteration` or `minimax_iteration`: optimal values, and a policy that earns them.

    The values are those of the weighted sum of returns or, in a minimax solution, of agent 0's return.

    Attributes
    ----------
    value : float
        The optimal value from the game's start.
    values : ndarray
        The optimal value from each state, [state].
    q : ndarray
        The value of each joint action at the first step, [state, action0, action1, ...]. It is NaN for an
        illegal one, and an agent that does not move counts as playing its action 0.
    policy : DataArray
        Probabilities [agent, state, action]. If no stationary policy earns the values, it is time-dependent,
        and has `step` as a last dimension.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> best = exact.value_iteration(envs.prisoners_dilemma(), steps=1)
    >>> best.value, best.q.tolist()
    (6.0, [[[6.0, 5.0], [5.0, 2.0]]])
    """

    value: float
    values: Array
    q: Array
    policy: SinglePolicy


def best_together(model: Model, steps: int | None) -> Best:
    model = model.unshared()
    return policy_iteration(model) if steps is None else backward_induction([(model, steps)])


@public
def value_iteration(
    game: MarkovGame,
    steps: Horizon = "own",
    discount: Probability | None = None,
    weights: Weights | None = None,
    *,
    informed: bool = False,
) -> Optimum:
    """Find the policy that maximises the sum of the agents' returns, or a weighted sum.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the game's number, or else 500.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without.
    weights : sequence of float, optional
        The weight of each agent's return. By default each is 1.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    Optimum
        The optimal `value` from the start, the `values` and `q` of every state, and a deterministic
        `policy` that earns them, which `evaluate` can score and `agents.Fixed` can play.

    See Also
    --------
    team_optimum : The value alone, which is quicker to find.
    pareto_frontier : The optima for all weights, for two agents.

    Notes
    -----
    The game is solved as a Markov decision process over joint actions: by backward induction if there is a
    horizon, and otherwise by policy iteration (Howard, 1960). Of equally good actions it takes the one whose
    rewards come soonest, and then the first.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> best = exact.value_iteration(game, steps=10, weights=(1, 0))  # for agent 0 alone
    >>> exact.evaluate(game, best.policy)
    array([50.,  0.])
    """
    game = seen_by_solver(game, informed, "value_iteration")
    weights = [1] * game.n_agents if weights is None else weights
    if np.size(weights) != game.n_agents:
        raise ValueError(f"The game has {game.n_agents} agents, but there are {np.size(weights)} weights")
    criterion = Criterion.of(game).for_returns(steps, discount)
    best = best_together(Model.of(game, criterion.steps, discount).weighted([weights]), criterion.steps)
    counts, values = game.action_counts, best.values[:, 0]
    value = float(mean_at(game.start, values))
    require_memory(8 * best.choices.size * game.n_agents * max(counts), "A time-dependent policy")
    tables = np.eye(max(counts))[np.stack(np.unravel_index(best.choices, counts), axis=1)]
    return Optimum(
        value, values, blanked(game.mask, best.q.reshape(-1, *counts)), solved(game, tables, criterion)
    )


@public
def team_optimum(
    game: MarkovGame, steps: Horizon = "own", discount: Probability | None = None, *, informed: bool = False
) -> float:
    """Compute the highest possible expected sum of the agents' returns (the social optimum).

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the game's number, or else 500.
        To compare with a result of `train`, pass `result.steps`.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    float
        The sum over agents of the return from the start, in units of reward. No way to play earns more.

    See Also
    --------
    value_iteration : The same, with a policy that earns it.
    evaluate : What a given policy earns.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> exact.team_optimum(envs.prisoners_dilemma(), steps=10)
    60.0
    """
    seen_by_solver(game, informed, "team_optimum")
    steps = Criterion.of(game).for_returns(steps).steps
    model = Model.of(game, steps, discount).weighted([[1] * game.n_agents]).unshared()
    q = q_without_horizon(model) if steps is None else q_over([(model, steps)])
    return float(mean_at(game.start, q.max(axis=1)))
