"""Policy evaluation: what a given policy earns, without sampling.

A policy turns a game into a Markov chain, with a matrix P of transition probabilities and a vector r of mean
rewards for each agent. The values V of its states obey the Bellman equation, V = r + gamma P V.
"""

import numpy as np

from heaters_lib.envs.criterion import Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import joint_policy_dims
from heaters_lib.envs.masks import blanked
from heaters_lib.exact.backward_induction import bellman_sweeps
from heaters_lib.exact.bellman import Model, finite, mean_at
from heaters_lib.exact.labelled import Answer, Profiles, public_scorer
from heaters_lib.exact.markov_chains import IdentityMinus
from heaters_lib.exact.policies import Profile
from heaters_lib.policies import Policy
from heaters_lib.support.checks import Array, Probability


def values_without_horizon(chain: Model) -> Array:
    """V = (I - gamma P)^-1 r, as [state, agent]. It is NaN where the sum of rewards has no limit."""
    i_minus_gamma_p = IdentityMinus(chain)
    return np.transpose([i_minus_gamma_p.solve(r) for r in chain.rewards.T])


def values_over(steps: int, chain: Model) -> Array:
    """V <- r + gamma P V, so many times from V = 0, as [state, agent]."""
    gamma_p, zero = chain.discounted_transitions, np.zeros(chain.states)
    return np.column_stack([bellman_sweeps(gamma_p, r, zero, steps) for r in chain.rewards.T])


def values_under(model: Model, profile: Profile, first: int = 0) -> Array:
    """V of a policy as [state, agent], from the step `first` on."""
    if profile.steps is None:
        return values_without_horizon(model.chain(profile))[: model.states]
    if len(profile.tables) == 1:
        return values_over(profile.steps - first, model.chain(profile))[: model.states]
    values = np.zeros((model.states, model.rewards.shape[1]))
    for joint in profile.joint[first:][::-1]:  # a time-dependent policy, from its last step back
        values = np.einsum("sj,sjn->sn", joint, model.look_ahead(values))
    return values


def q_under(model: Model, profile: Profile) -> Array:
    """Q = r + gamma P V, as [agent, state, joint action]."""
    return np.moveaxis(model.look_ahead(finite(values_under(model, profile, first=1))), 2, 0)


def visits_under(model: Model, profile: Profile, start: Array) -> Array:
    """The occupancy d = start + d gamma P, as [state]: the same equation, run forwards in time."""
    if len(profile.tables) == 1:
        chain = model.chain(profile)
        start = np.pad(start, (0, chain.states - len(start)))
        if profile.steps is None:
            return model.by_state(IdentityMinus(chain).solve_transposed(start))
        arrivals = chain.discounted_transitions.transposed()
        return model.by_state(bellman_sweeps(arrivals, start, 0 * start, profile.steps))
    here, visits = start, np.zeros(model.states)
    arrivals = model.unshared().discounted_transitions.transposed()
    for joint in profile.joint:
        visits += here
        here = arrivals @ (here[:, None] * joint).ravel()
    return visits


@public_scorer
def evaluate(
    game: MarkovGame, policy: Policy, steps: Horizon = "own", discount: Probability | None = None
) -> Answer:
    """Compute each agent's expected return under a policy, without sampling (policy evaluation).

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the number that the policy was trained
        or solved for, or else the game's, or else 500.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.

    Returns
    -------
    ndarray or DataArray
        The return from the game's start, in units of reward, with the dimension [agent]. For a result it is
        a DataArray [run, agent], whose attribute `criterion` says which horizon and discount were used.

    See Also
    --------
    best_response_gain : Test the policy for equilibrium.
    team_optimum : The highest possible sum of returns.
    state_values : The return from every state.
    long_run : The average reward per step.

    Notes
    -----
    A result's policy is how its agents play when they do not explore; `with_exploration` adds that. To score
    many policies, pass them in one DataArray with a further dimension: the game is then prepared once.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> exact.evaluate(game, exact.uniform_policy(game), steps=10)
    array([22.5, 22.5])

    Agent 0 always cooperates in the game's one state, and agent 1 always defects:

    >>> exact.evaluate(game, [[[1, 0]], [[0, 1]]], steps=10)
    array([ 0., 50.])
    """
    given = Profiles(game, policy, steps, discount)
    return given.answer([mean_at(game.start, values_under(*each)) for each in given.modelled()], "agent")


@public_scorer
def state_values(
    game: MarkovGame, policy: Policy, steps: Horizon = "own", discount: Probability | None = None
) -> Answer:
    """Compute the state-value function V: each agent's expected return from every state.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the number that the policy was trained
        or solved for, or else the game's, or else 500.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.

    Returns
    -------
    ndarray or DataArray
        Returns in units of reward, [agent, state]. For a result it is a DataArray [run, agent, state].

    See Also
    --------
    evaluate : The return from the game's start.
    action_values : The return after each first joint action.

    Notes
    -----
    With the policy's transition matrix P and an agent's mean rewards r, the values without a horizon are::

        V = (I - gamma P)^-1 r

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import envs, exact
    >>> game = envs.heaters()
    >>> values = exact.state_values(game, exact.uniform_policy(game), steps=None)

    NumPy's solution of the Bellman equation agrees. Uniform play averages over both agents' actions:

    >>> P, r = game.transitions.mean(axis=(1, 2)), game.expected_rewards[0].mean(axis=(1, 2))
    >>> np.allclose(values[0], np.linalg.solve(np.eye(game.n_states) - game.discount * P, r))
    True
    """
    given = Profiles(game, policy, steps, discount)
    return given.answer([finite(values_under(*each)).T for each in given.modelled()], "agent", "state")


@public_scorer
def action_values(
    game: MarkovGame, policy: Policy, steps: Horizon = "own", discount: Probability | None = None
) -> Answer:
    """Compute the action-value function Q: the return of each first joint action, if the policy follows.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the number that the policy was trained
        or solved for, or else the game's, or else 500.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.

    Returns
    -------
    ndarray or DataArray
        Returns in units of reward, [agent, state, action0, action1, ...], with an axis for each agent's
        action. An illegal joint action has NaN, and an agent that does not move counts as playing its action
        0. For a result it is a DataArray with `run` in front.

    See Also
    --------
    reply_values : One agent's optimal Q-values, over its own actions.

    Examples
    --------
    Agent 0's payoff table, plus 2.25 for a second step of random play:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> exact.action_values(game, exact.uniform_policy(game), steps=2)[0, 0]
    array([[5.25, 2.25],
           [7.25, 3.25]])
    """
    given, shape = Profiles(game, policy, steps, discount), game.expected_rewards.shape
    q = [blanked(game.mask, q_under(*each).reshape(shape)) for each in given.modelled()]
    return given.answer(q, "agent", *joint_policy_dims(game))


@public_scorer
def occupancy(
    game: MarkovGame, policy: Policy, steps: Horizon = "own", discount: Probability | None = None
) -> Answer:
    """Compute the expected number of steps that begin in each state (the occupancy measure).

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the number that the policy was trained
        or solved for, or else the game's, or else 500.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.

    Returns
    -------
    ndarray or DataArray
        Numbers of steps, [state], which are discounted if the return is. Without a discount, their sum is the
        expected length of an episode. For a result it is a DataArray [run, state].

    See Also
    --------
    long_run_shares : The share of time in each state, over play without end.

    Examples
    --------
    The states are the four joint actions that may have been played last, and the opening:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma().with_memory()
    >>> exact.occupancy(game, exact.uniform_policy(game), steps=9)
    array([2., 2., 2., 2., 1.])
    """
    given = Profiles(game, policy, steps, discount)
    return given.answer([visits_under(*each, game.start) for each in given.modelled()], "state")


@public_scorer
def match_record(game: MarkovGame, policy: Policy, draw: Probability = 0.1) -> Answer:
    """Compute each agent's wins per step in a long match, in which one game follows another.

    An agent wins a game when a terminal outcome pays it more than zero. This is the test that Littman (1994)
    used for soccer, without its sampling error.

    Parameters
    ----------
    game : MarkovGame
        A game with terminal outcomes, such as `envs.soccer()`.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    draw : float
        The probability, above 0, that a step ends the game as a draw.

    Returns
    -------
    ndarray or DataArray
        Wins per step, [agent]. For a result it is a DataArray [run, agent].

    See Also
    --------
    minimax_iteration : The policies that no opponent can exploit.

    Examples
    --------
    A random player against a fixed opponent, over 100,000 steps:

    >>> from heaters_lib import envs, exact
    >>> game = envs.soccer()
    >>> policy = [exact.uniform_policy(game)[0], envs.hand_built_soccer_policy(seat=1)]
    >>> (100_000 * exact.match_record(game, policy)).round()
    array([  30., 9378.])
    """
    if draw == 0 or not game.terminal.any():
        raise ValueError("match_record needs a game with terminal outcomes, and a draw probability above 0")
    wins = game.expected(game.terminal[:, None] & (game.rewards > 0))
    given, records = Profiles(game, policy, None, 1 - draw), []
    for model, profile in given.modelled():
        visits = visits_under(model, profile, game.start)
        records.append(np.einsum("s,sj,sjn->n", visits, profile.joint[0], wins) / visits.sum())
    return given.answer(records, "agent")
