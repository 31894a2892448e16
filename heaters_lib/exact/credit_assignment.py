"""What one agent's action contributes, and how much noise the others add to its view of that."""

from typing import Literal, NamedTuple

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.evaluation import q_under, visits_under
from heaters_lib.exact.labelled import Answer, Profiles, public_scorer, seen_by_solver, stationary
from heaters_lib.exact.policies import Profile
from heaters_lib.policies import Policy
from heaters_lib.support.checks import Array, Numbers, public


class Gradient(NamedTuple):
    """The answer of `policy_gradient`: the moments of one step's estimate of the gradient.

    For a result, both are DataArrays with `run` in front.

    Attributes
    ----------
    mean : ndarray or DataArray
        The estimate's mean for each logit, [agent, state, action].
    variance : ndarray or DataArray
        Its variance, summed over each agent's logits, [agent].

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> exact.policy_gradient(game, exact.uniform_policy(game)).mean[0]  # towards defecting
    array([[-0.375,  0.375]])
    """

    mean: Answer
    variance: Answer


def _one_step(game: MarkovGame, model: Model, profile: Profile, visits: Numbers | None) -> tuple[Array, ...]:
    """The distribution [state, a1, ..., an] of one step, and each agent's Q and V in that shape."""
    weights = visits_under(model, profile, game.start) if visits is None else np.asarray(visits, dtype=float)
    if weights.shape != (game.n_states,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise ValueError(f"visits should be {game.n_states} finite weights, none negative and not all zero")
    joint, q, shape = profile.joint[0], q_under(model, profile), game.expected_rewards.shape
    values = (joint * q).sum(axis=2).reshape(*shape[:2], *[1] * game.n_agents)
    return (weights[:, None] / weights.sum() * joint).reshape(shape[1:]), q.reshape(shape), values


def _own_first(table: Array, agent: int) -> Array:
    """[state, own action, the others' joint action], from [state, a1, ..., an]."""
    return np.moveaxis(table, 1 + agent, 1).reshape(len(table), table.shape[1 + agent], -1)


@public_scorer
def credit(game: MarkovGame, policy: Policy, visits: Numbers | None = None) -> Answer:
    """Compute the share of the variance of Q, over joint actions, that each agent's own action explains.

    The smaller its share, the more of what an independent learner sees is noise from the other agents. Q is
    the return at the game's discount, without a horizon, and its variance is taken within each state.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        A stationary policy: probabilities [agent, state, action], a list with a table for each agent, a joint
        policy [state, action0, action1, ...], or a result of `train`, of which every run is used.
    visits : array, optional
        The weight of each state. By default it is the discounted occupancy; `occupancy(game, policy, steps)`
        gives the weights that training meets.

    Returns
    -------
    ndarray or DataArray
        Shares from 0 to 1, [agent], or NaN where Q does not vary. For a result it is a DataArray
        [run, agent].

    See Also
    --------
    policy_gradient : What that noise does to a gradient estimate.

    Examples
    --------
    A prisoner's payoff depends far more on the other's action than on its own:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> exact.credit(game, exact.uniform_policy(game)).round(2)
    array([0.15, 0.15])
    """
    given = Profiles(game, policy, None)
    return given.answer([_shares(*_one_step(game, *each, visits)) for each in given.modelled()], "agent")


def _shares(joint: Array, q: Array, values: Array) -> Array:
    shares = []
    for agent in range(len(q)):
        weights, advantage = _own_first(joint, agent), _own_first(q[agent] - values[agent], agent)
        own, weighted = weights.sum(axis=2), (weights * advantage).sum(axis=2)
        explained, total = (weighted[own > 0] ** 2 / own[own > 0]).sum(), (weights * advantage**2).sum()
        shares.append(explained / total if total > 1e-24 * (joint * q[agent] ** 2).sum() else np.nan)
    return np.array(shares)


@public
def policy_gradient(
    game: MarkovGame,
    policy: Policy,
    baseline: Literal["counterfactual", "state", "none"] = "counterfactual",
    visits: Numbers | None = None,
    *,
    informed: bool = False,
) -> Gradient:
    """Compute the mean and variance of one step's policy-gradient estimate, for softmax policies.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        A stationary policy: probabilities [agent, state, action], a list with a table for each agent, a joint
        policy [state, action0, action1, ...], or a result of `train`, of which every run is used.
        The agents must draw their actions independently.
    baseline : {"counterfactual", "state", "none"}
        What is subtracted from Q: its mean over the agent's own action, as in COMA (Foerster et al., 2018);
        the state's value; or nothing. It changes the variance, and not the mean.
    visits : array, optional
        The weight of each state. By default it is the discounted occupancy; `occupancy(game, policy, steps)`
        gives the weights that training meets.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    Gradient
        The estimate's `mean` [agent, state, action], and its `variance` [agent].

    See Also
    --------
    credit : How much of Q each agent's own action explains.

    Notes
    -----
    A state is drawn by `visits`, and a joint action by the policy. Each agent's estimate is then::

        (Q(state, joint action) - baseline) * grad log pi(own action | state)

    The critic Q is exact, at the game's discount and without a horizon. With the default `visits`, the mean
    times the sum of the discounted occupancy is the gradient of the agent's return with respect to its
    logits.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> for baseline in ("none", "state", "counterfactual"):
    ...     gradient = exact.policy_gradient(game, exact.uniform_policy(game), baseline)
    ...     print(baseline, gradient.variance[0].round(2))
    none 4.09
    state 1.56
    counterfactual 0.03
    """
    seen_by_solver(game, informed, "policy_gradient")
    given, means, variances = Profiles(game, policy, None), [], []
    for model, profile in given.modelled():
        table, (joint, q, values) = stationary(game, profile), _one_step(game, model, profile, visits)
        mean, variance = np.zeros_like(table), np.zeros(game.n_agents)
        for agent, count in enumerate(game.action_counts):
            pi, weights = table[agent, :, :count], _own_first(joint, agent)
            advantage = _own_first(q[agent] - values[agent] * (baseline == "state"), agent)
            if baseline == "counterfactual":
                advantage = advantage - np.einsum("sa,sao->so", pi, advantage)[:, None]
            score = np.eye(count) - pi[:, None]  # [state, action played, logit]
            mean[agent, :, :count] = np.einsum("sao,sab->sb", weights * advantage, score)
            squares = np.einsum("sao,sab->", weights * advantage**2, score**2)
            variance[agent] = max(0.0, squares - (mean[agent] ** 2).sum())
        means.append(mean)
        variances.append(variance)
    return Gradient(given.answer(means, *POLICY_DIMS), given.answer(variances, "agent"))
