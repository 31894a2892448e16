"""What one agent's action contributes, and how much noise the others add to its view of that."""

from typing import Any, Literal, NamedTuple

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.evaluation import q_under, visits_under
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.labelled import RETURNS, Plays, for_each, stationary
from heaters_lib.exact.policies import Play
from heaters_lib.support.checks import Array, public


class Gradient(NamedTuple):
    mean: Any  # [agent, state, action]
    variance: Any  # [agent], summed over its logits


class _Draw(NamedTuple):
    """One step under a policy: a state, then a joint action."""

    chances: Array  # [state, a1, ..., an], summing to 1
    q: Array  # [agent, state, a1, ..., an], discounted
    values: Array  # [agent, state, 1, ..., 1]


def _draw(game: MarkovGame, rules: Model, play: Play, visits: Any) -> _Draw:
    visits = visits_under(game, rules, play) if visits is None else np.asarray(visits, dtype=float)
    if visits.shape != (game.n_states,) or not (visits >= 0).all() or not 0 < visits.sum() < np.inf:
        raise ValueError(f"visits should be {game.n_states} finite weights, none negative and not all zero")
    joint, q, shape = play.joint[0], q_under(rules, play), game.expected_rewards.shape
    values = (joint * q).sum(axis=2).reshape(*shape[:2], *[1] * game.n_agents)
    return _Draw((visits[:, None] / visits.sum() * joint).reshape(shape[1:]), q.reshape(shape), values)


def _own_first(table: Array, agent: int) -> Array:
    """[state, own action, the others' joint action], from [state, a1, ..., an]."""
    return np.moveaxis(table, 1 + agent, 1).reshape(len(table), table.shape[1 + agent], -1)


@public
def credit(game: MarkovGame, policy: Any, visits: Any = None) -> Any:
    """The share of the variance of Q(s, joint action), within states, that each agent's own action explains.

    Q is discounted. States are weighted by `visits`, by default the discounted occupancy. The share is NaN
    where Q does not vary.
    """
    return for_each(
        game, policy, None, None, lambda rules, play: _shares(_draw(game, rules, play, visits)), ("agent",)
    )


def _shares(draw: _Draw) -> Array:
    shares = []
    for agent in range(len(draw.q)):
        chances = _own_first(draw.chances, agent)
        advantage = _own_first(draw.q[agent] - draw.values[agent], agent)
        own, weighted = chances.sum(axis=2), (chances * advantage).sum(axis=2)
        explained, total = (weighted[own > 0] ** 2 / own[own > 0]).sum(), (chances * advantage**2).sum()
        shares.append(
            explained / total if total > 1e-24 * (draw.chances * draw.q[agent] ** 2).sum() else np.nan
        )
    return np.array(shares)


@public
def policy_gradient(
    game: MarkovGame,
    policy: Any,
    baseline: Literal["counterfactual", "state", "none"] = "counterfactual",
    visits: Any = None,
    *,
    informed: bool = False,
) -> Gradient:
    """The mean and variance of one step's estimate (Q - baseline) * grad log pi, for softmax actors.

    The critic Q is exact and discounted. The baseline is COMA's, the state's value, or zero. States are
    weighted by `visits`. By default that is the discounted occupancy, and the mean times the occupancy's
    sum is the gradient of the agent's discounted return with respect to its logits.
    """
    seen_by_solver(game, informed, "policy_gradient")
    plays = Plays(game, policy, None)
    found = [
        _gradient(game, stationary(game, play), _draw(game, rules, play, visits), baseline)
        for rules, play in plays.modelled(RETURNS)
    ]
    means, variances = map(list, zip(*found, strict=True))
    return Gradient(plays.answer(means, POLICY_DIMS), plays.answer(variances, ("agent",)))


def _gradient(game: MarkovGame, policy: Array, draw: _Draw, baseline: str) -> Gradient:
    mean, variance = np.zeros_like(policy), np.zeros(game.n_agents)
    for agent, count in enumerate(game.action_counts):
        pi, chances = policy[agent, :, :count], _own_first(draw.chances, agent)
        advantage = _own_first(draw.q[agent] - draw.values[agent] * (baseline == "state"), agent)
        if baseline == "counterfactual":
            advantage = advantage - np.einsum("sa,sao->so", pi, advantage)[:, None]
        score = np.eye(count) - pi[:, None]  # [state, action played, logit]
        mean[agent, :, :count] = np.einsum("sao,sab->sb", chances * advantage, score)
        squares = np.einsum("sao,sab->", chances * advantage**2, score**2)
        variance[agent] = max(0.0, squares - (mean[agent] ** 2).sum())
    return Gradient(mean, variance)
