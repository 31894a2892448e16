"""The best that one agent can do while the others keep their policies."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import Phase, backward_induction, q_over
from heaters_lib.exact.beliefs import NeedsMemory
from heaters_lib.exact.bellman import Model, finite, mean_at
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.labelled import Answer, Profiles, Start, public_scorer, seen_by_responder
from heaters_lib.exact.observed_mdp import ObservedMDP
from heaters_lib.exact.policies import Profile
from heaters_lib.exact.policy_iteration import policy_iteration, q_without_horizon
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.policies import Policy, legal_for, padded
from heaters_lib.support.checks import Array, Index, Probability, public

# For an agent that sees less than the state: the bound to give, or how many a refusal is to state.
Bound = Literal["lower", "upper", "both", "none"]


class InducedMDP:
    """One agent's Markov decision process, in which the others' policies are part of the environment.

    A joint policy draws a joint action, and the agent sees its own part, its *signal*, before it acts. Its
    state is then a state with a signal. Among independent agents there is only one signal.
    """

    def __init__(self, game: MarkovGame, model: Model, profile: Profile, agent: int) -> None:
        self.profile, self.agent, self.start, self.counts = profile, agent, game.start, game.action_counts
        self.model = model._replace(rewards=model.rewards[:, agent, None].copy())

    def q(self) -> Array:
        """The optimal Q [state, signal, action] at the first step, times the signal's probability."""
        phases = self._phases()
        q = q_without_horizon(next(phases)[0]) if self.profile.steps is None else q_over(phases)
        if not self.profile.is_joint:
            return q[:, None]
        signals = self._joint(0).sum(axis=2, keepdims=True)
        return signals * np.where(signals > 0, q.reshape(*signals.shape[:2], -1), 0)

    def values(self, later: Array | None = None) -> Array:
        """The optimal V [state], or that of the best first action if the next state is worth `later`."""
        if later is None:
            return self.q().max(axis=2).sum(axis=1)
        model, profile, agent = self.model, self.profile, self.agent
        first = self._against(self._joint(0)) if profile.is_joint else model.under(profile, 0, agent)
        q = first.look_ahead(later[:, None]).reshape(len(later), -1, self.counts[agent])
        return q.max(axis=2).sum(axis=1)

    def policy(self) -> Array:
        """The profile's tables, with the agent's part replaced by a best response."""
        phases, given = self._phases(), self.profile.tables
        best = policy_iteration(next(phases)[0]) if self.profile.steps is None else backward_induction(phases)
        states, actions = self.model.states, self.counts[self.agent]
        responses = np.eye(actions)[best.choices.reshape(len(best.choices), states, -1)]
        finite(best.values.reshape(states, -1)[self.start > 0])
        tables = np.repeat(given, max(1, len(responses) // len(given)), axis=0)
        if self.profile.is_joint:
            tables[..., self._places] = np.einsum("...da,...do->...ao", responses, given[..., self._places])
        else:
            tables[:, self.agent, :, :actions] = responses[:, :, 0]
        return tables

    def _phases(self) -> Iterator[Phase]:
        """The decision process at each step, the last first."""
        later = None
        for now, steps in reversed(self.profile.phases()):
            if not self.profile.is_joint:
                yield self.model.under(self.profile, now, self.agent), steps
                continue
            if later is not None:  # a phase's last step leads to a signal from the next table
                yield self._with_signals(now, later), 1
                steps -= 1
            if steps:
                yield self._with_signals(now, now), steps
            later = now

    @cached_property
    def _places(self) -> Array:
        """The number of each joint action, as [own action, the others' joint action]."""
        numbers = np.arange(math.prod(self.counts), dtype=np.uint32).reshape(self.counts)
        return np.moveaxis(numbers, self.agent, 0).reshape(self.counts[self.agent], -1)

    def _joint(self, step: int) -> Array:
        """Probabilities [state, signal, the others' joint action]."""
        return self.profile.joint[step][:, self._places]

    def _against(self, others: Array) -> Model:
        """A row for each state, signal and action, from weights [state, signal, the others' joint action]."""
        rows = self.model.rows[:, None, self._places].repeat(others.shape[1], axis=1)
        return self.model.averaged(rows, others[:, :, None].repeat(len(self._places), axis=2))

    def _with_signals(self, now: int, later: int) -> Model:
        joint = self._joint(now)
        signals, marginal = joint.sum(axis=2, keepdims=True), joint.sum(axis=1, keepdims=True)
        model = self._against(np.where(signals > 0, joint / np.where(signals > 0, signals, 1), marginal))
        next_signals = Sparse.even(np.arange(signals.size), self._joint(later).sum(axis=2), signals.size)
        return model._replace(discounted_transitions=model.discounted_transitions.times(next_signals))


def gains_under(game: MarkovGame, model: Model, profile: Profile) -> Array:
    """What a best response that sees the state adds to the policy's values, as [state, agent]."""
    best = [InducedMDP(game, model, profile, agent).values() for agent in range(game.n_agents)]
    return np.transpose(best) - values_under(model, profile)


def gains(given: Profiles, start: Start = None, one_shot: bool = False, bound: Bound = "both") -> Answer:
    """`best_response_gain`."""
    game, found = given.game, []
    for first, each in zip(given.starts(start), given.modelled(for_equilibrium=True), strict=True):
        kept = values_under(*each)
        later = finite(kept if each[1].steps is None else values_under(*each, first=1)) if one_shot else None
        best = [_best_value(game, *each, agent, first, later, bound) for agent in range(game.n_agents)]
        found.append(np.maximum(0, best - mean_at(first, kept)))
    return given.answer(found, "agent")


def _best_value(
    game: MarkovGame, model: Model, profile: Profile, agent: int, start: Array, later: Any, bound: Bound
) -> float:
    """An agent's best return or, given the next states' values `later`, that of its best first action."""
    if bound == "upper" or game.sees_state(agent):
        own = None if later is None else later[:, agent]
        return mean_at(start, InducedMDP(game, model, profile, agent).values(own))
    if later is not None and not profile.is_joint:  # one step has no history
        first = model.under(profile, 0, agent, drawn=False)._replace(lotteries=model.lotteries)
        q = first.q_by_row(later)[:, agent].reshape(len(start), -1)
        return (game.views[agent].matrix.T @ (start[:, None] * q)).max(axis=1).sum()
    mdp = ObservedMDP(game, model, profile, agent, start)
    try:
        return mdp.value()
    except NeedsMemory as refusal:
        return _bounded(mdp, model, refusal, bound)[0]


def _bounded(mdp: ObservedMDP, model: Model, refusal: NeedsMemory, bound: Bound) -> tuple[float, Array]:
    """A good response, if the lower bound was asked for or is the upper one too. Otherwise, a refusal."""
    if bound == "none":
        raise refusal
    least, tables = mdp.good_response()
    if bound == "both":
        most = mean_at(mdp.start, InducedMDP(mdp.game, model, mdp.profile, mdp.agent).values())
        kept = mean_at(mdp.start, values_under(mdp.model, mdp.profile)).item()
        if most - least > 1e-12 * (abs(most) + abs(kept)):
            raise NeedsMemory(
                f"{refusal}. Its gain is at least {least - kept:z.4g} (memoryless=True) and at most "
                f"{most - kept:z.4g} (informed=True)"
            ) from None
    return least, tables


def _bound(informed: bool, memoryless: bool) -> Bound:
    if informed and memoryless:
        raise ValueError("informed=True gives the upper bound, and memoryless=True the lower: give just one")
    return "upper" if informed else "lower" if memoryless else "both"


@public_scorer
def best_response_gain(
    game: MarkovGame,
    policy: Policy,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    start: Start = None,
    one_shot: bool = False,
    informed: bool = False,
    memoryless: bool = False,
) -> Answer:
    """Test a policy or a result for Nash equilibrium: compute what each agent could gain by deviating alone.

    All gains are zero at a Nash equilibrium. Their sum over the agents is NashConv, and their mean is the
    exploitability, as that is defined for two-player zero-sum games. If no gain is above epsilon, the policy
    is an epsilon-Nash equilibrium.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the horizon that you chose when you
        trained or solved the policy, or else the game's, or else none.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.
    start : int or array, optional
        Where play begins, in place of the game's start: a state's number or a probability for each state. It
        may differ by run, as `result.final_state` does.
    one_shot : bool
        Whether an agent may change only its action in the first step, and must then follow its policy again.
        One that does not move in that step gains nothing.
    informed : bool
        True lets an agent that sees less than the state see all of it. Its gain is then an upper bound.
    memoryless : bool
        True seeks a good response that uses the observation alone, by a local search, in a game where the
        agent's history could tell it more. Its gain is then a lower bound.

    Returns
    -------
    ndarray or DataArray
        The return of a best response minus that of the policy, in units of reward and never negative,
        [agent]. For a result it is a DataArray [run, agent], so `.sum("agent")` is each run's NashConv.
        Rounding can leave a tiny gain, so compare with a tolerance such as 1e-9.

    Raises
    ------
    ValueError
        If an agent sees less than the state, and its history could tell it more than its observation does.
        The message gives both bounds. A joint policy is refused whenever an agent sees less than the state.

    See Also
    --------
    best_response : The deviation that earns the gain.
    stationary_equilibrium : Find an equilibrium.

    Notes
    -----
    In an observed game the gain is exact wherever each agent's observation holds all that its history could
    tell it, as with perfect recall or with private values that are drawn afresh. This is checked. Its history
    is what it has done, and what it has observed on its turns: a reward tells it nothing, unless its
    observations show that reward.

    Under a joint policy, an agent sees its own part of each drawn joint action before it deviates. All gains
    are then zero at a correlated equilibrium.

    A matrix game has a discount of 0, so without a horizon its gains are those of one play.

    With `one_shot=True` and `start=exact.long_run_shares(game, policy)`, a gain is zero only if no single
    deviation pays in any state that play keeps visiting.

    Examples
    --------
    Random play is no equilibrium of the prisoner's dilemma, since each agent gains by defecting:

    >>> from heaters_lib import agents, envs, exact, train
    >>> game = envs.prisoners_dilemma()
    >>> exact.best_response_gain(game, exact.uniform_policy(game))
    array([0.75, 0.75])

    Q-learners reach the equilibrium in every run:

    >>> result = train(game, agents.QLearning(), episodes=20, runs=3)
    >>> nash_conv = exact.best_response_gain(game, result).sum("agent")
    >>> (nash_conv < 1e-9).values
    array([ True,  True,  True])
    """
    return gains(Profiles(game, policy, steps, discount), start, one_shot, _bound(informed, memoryless))


@public
def best_response(
    game: MarkovGame,
    policy: Policy,
    agent: Index,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
    memoryless: bool = False,
) -> xr.DataArray:
    """Replace one agent's part of a policy by a best response to the others.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    agent : int
        The number of the agent that responds, from 0.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the horizon that you chose when you
        trained or solved the policy, or else the game's, or else none.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.
    informed : bool
        True lets an agent that sees less than the state see all of it. The answer is then a policy of
        `game.fully_observed()`.
    memoryless : bool
        True seeks a good response that uses the observation alone, by a local search, in a game where the
        agent's history could tell it more. Such a game is otherwise refused, as by `best_response_gain`.

    Returns
    -------
    DataArray
        The policy of all agents, [agent, state, action], with `run` in front for a result. A joint policy
        stays joint. If no stationary response is best, `step` is a last dimension. Given neither `steps` nor
        `discount`, it keeps the horizon and discount of `policy`.

    See Also
    --------
    best_response_gain : What the response gains, which tests for equilibrium.
    reply_values : The Q-values of the response.

    Notes
    -----
    Of equally good actions it takes the one whose rewards come soonest, and then the first. At an
    observation that the others' play never leads to, the agent keeps its policy.

    Examples
    --------
    Agent 0 answers random play by defecting, which is its second action:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> exact.best_response(game, exact.uniform_policy(game), agent=0).values.tolist()
    [[[0.0, 1.0]], [[0.5, 0.5]]]
    """
    seen, bound = seen_by_responder(game, informed, agent), _bound(informed, memoryless)
    given, responses = Profiles(game, policy, steps, discount), []
    if not seen.sees_state(agent):
        for model, profile in given.modelled(for_equilibrium=True):
            mdp = ObservedMDP(game, model, profile, agent, game.start)
            try:
                responses.append(mdp.policy())
            except NeedsMemory as refusal:
                responses.append(_bounded(mdp, model, refusal, bound)[1])
        return given.policies(responses, game)
    for model, profile in given.modelled(for_equilibrium=True):
        tables = InducedMDP(game, model, profile, agent).policy()
        if profile.is_joint:
            tables = tables.reshape(len(tables), -1, *game.action_counts)
        elif seen.views:  # the others keep their rows for observations
            own = padded(game, agent, tables[:, agent])
            tables = np.repeat(profile.as_given.tables, len(own) // len(profile.tables), axis=0)
            tables[:, agent] = own
        responses.append(tables)
    return given.policies(responses, seen)


@public_scorer
def reply_values(
    game: MarkovGame,
    policy: Policy,
    agent: Index,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> Answer:
    """Compute one agent's optimal Q-values while the others keep to their policies.

    Without a horizon, this is the table to which its independent Q-learning would converge.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    agent : int
        The number of the agent that responds, from 0.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the horizon that you chose when you
        trained or solved the policy, or else the game's, or else none.
    discount : float, optional
        The discount factor. By default it is 1 with a horizon and `game.discount` without, unless the policy
        was solved for another.
    informed : bool
        True lets an agent that sees less than the state see all of it. Otherwise it has a row for each
        observation, and is refused if its history could tell it more, as by `best_response_gain`.

    Returns
    -------
    ndarray or DataArray
        The agent's return from each first action of its own, if it plays a best response afterwards,
        [state, action]. An illegal action has minus infinity, and an observation that the others' play never
        leads to, or that a discount of 0 never looks ahead to, has NaN. With a horizon, so may any
        observation that cannot be the first. For a result it is a DataArray [run, state, action].

    See Also
    --------
    best_response : The policy that takes the best of these actions.
    action_values : The Q-values of joint actions, if all keep to the policy.

    Examples
    --------
    What cooperating and defecting earn against random play:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma()
    >>> exact.reply_values(game, exact.uniform_policy(game), agent=0)
    array([[1.5, 3. ]])
    """
    seen = seen_by_responder(game, informed, agent)
    given, found = Profiles(game, policy, steps, discount), []
    for model, profile in given.modelled(for_equilibrium=True):
        if seen.sees_state(agent):
            q = InducedMDP(game, model, profile, agent).q().sum(axis=1)
        else:
            try:
                q = ObservedMDP(game, model, profile, agent, game.start).q()
            except NeedsMemory as refusal:
                raise NeedsMemory(
                    f"{refusal}. Give informed=True for the values if it saw the state"
                ) from None
        found.append(np.where(legal_for(seen, agent), q, -np.inf))
    return given.answer(found, "state", "action")
