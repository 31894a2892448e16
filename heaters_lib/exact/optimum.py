"""The best that the agents can do together."""

from typing import Any, NamedTuple

from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_policy
from heaters_lib.exact.backward_induction import Best, backward_induction, best_q
from heaters_lib.exact.bellman import Model, from_start, model
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.policies import pure
from heaters_lib.exact.policy_iteration import endless_q, policy_iteration
from heaters_lib.support.checks import Array, Number, Probability, public


class Optimum(NamedTuple):
    value: float  # from the start
    values: Array  # [state]
    q: Array  # [state, a1, ..., an], at the first step
    policy: Any  # [agent, state, action], and then by step if no one rule earns the values


def best_together(rules: Model, steps: int | None) -> Best:
    rules = rules.spelled_out()
    return policy_iteration(rules) if steps is None else backward_induction([(rules, steps)])


@public
def value_iteration(
    game: MarkovGame,
    steps: Horizon = "own",
    discount: Probability | None = None,
    weights: tuple[Number, ...] | None = None,
    *,
    informed: bool = False,
) -> Optimum:
    """Maximise the sum of returns, or a weighted sum, over joint actions. Ties go to the soonest reward."""
    game = seen_by_solver(game, informed, "value_iteration")
    if weights is not None and len(weights) != game.n_agents:
        raise ValueError(f"The game has {game.n_agents} agents, but there are {len(weights)} weights")
    criterion = Criterion.of(game).for_returns(steps, discount)
    steps = criterion.steps
    best = best_together(model(game, steps, discount).weighted([weights or [1] * game.n_agents]), steps)
    values, q = best.values[:, 0], best.q.reshape(-1, *game.action_counts)
    return Optimum(
        float(from_start(game, values)), values, q, as_policy(game, pure(game, best.choices), criterion)
    )


@public
def team_optimum(
    game: MarkovGame,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> float:
    """The best possible expected sum of returns, over all ways to play."""
    seen_by_solver(game, informed, "team_optimum")
    steps = Criterion.of(game).for_returns(steps).steps
    rules = model(game, steps, discount).weighted([[1] * game.n_agents]).spelled_out()
    q = endless_q(rules) if steps is None else best_q([(rules, steps)])
    return float(from_start(game, q.max(axis=1)))
