"""Fully probabilistic design (Kárný, 1996), with shared ideals inspired by Kárný and Alizadeh (2019)."""

import math
from typing import Annotated, Literal

import numpy as np
import scipy
from pydantic import Field

from heaters_lib.agents.bases import PolicyLearner
from heaters_lib.agents.negotiating.counting import (
    CountingLearner,
    Model,
    advance,
    estimate,
    fits_the_model,
    look_ahead,
    reward_size,
)
from heaters_lib.agents.rates import FADING_EPSILON
from heaters_lib.agents.requirements import every_action_legal
from heaters_lib.agents.strategies import Strategy
from heaters_lib.compiler.kernels import kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.tables import normalise
from heaters_lib.learner import About, Lineup, Seat, Step
from heaters_lib.schedules import Chance
from heaters_lib.support.checks import Array, Count, Positive, Probability

Pooling = Literal["linear", "geometric"]


def pool(ideals: Array, seat: int, sharing: float, pooling: Pooling) -> Array:
    """The log of a seat's pooled ideal [state]: the others' together weigh `sharing`."""
    weights = np.full((len(ideals), 1), sharing / max(1, len(ideals) - 1))
    weights[seat] = 1 - sharing if len(ideals) > 1 else 1
    if pooling == "linear":
        return np.log((weights * ideals).sum(axis=0))
    logs = (weights * np.log(ideals)).sum(axis=0)
    return logs - scipy.special.logsumexp(logs)


@kernel
def design(model: Model, discount: float, steps: int, policy: Array) -> Array:
    """Write the optimal policy with `steps` steps to go. Returns ln g: minus the least divergence.

    `model.rewards[state, action, 0]` holds minus one step's divergence, and the ideal policy is uniform.
    """
    states, actions = policy.shape
    log_g, updated = np.zeros((states + 1, 1)), np.zeros((states, 1))
    for _ in range(steps):
        for state in range(states):
            best, total = -np.inf, 0.0  # a softmax in place: calling the shared one made FPD a quarter slower
            for action in range(actions):
                policy[state, action] = look_ahead(model, state, action, log_g, discount)[0]  # minus omega
                best = max(best, policy[state, action])
            for action in range(actions):
                policy[state, action] = math.exp(policy[state, action] - best)
                total += policy[state, action]
            updated[state, 0] = best + math.log(total / actions)
        if not advance(log_g, updated):
            break
    for state in range(states):
        normalise(policy[state])
    return log_g[:states, 0]


@kernel
def compare(model: Model, log_ideal: Array) -> None:
    """Replace the rewards by minus the divergence of each row of the model from the ideal next state."""
    states, actions, slots = model.probabilities.shape
    for state in range(states):
        for action in range(actions):
            divergence = 0.0
            for slot in range(slots):
                p = model.probabilities[state, action, slot]
                if p > 0:
                    divergence += p * (math.log(p) - log_ideal[model.successors[state, action, slot]])
            model.rewards[state, action, 0] = -divergence


@kernel
def tilt(model: Model, softness: float) -> None:
    """The same, for an ideal that is the model tilted by exp(reward / softness / `reward_size`)."""
    unit = softness * reward_size(model, 0)
    for state in range(len(model.rewards)):
        for action in range(model.rewards.shape[1]):
            model.rewards[state, action, 0] /= unit


def ideals_suit(game: MarkovGame, learners: Lineup) -> str | None:
    for learner in learners:
        if isinstance(learner, FPD) and learner.ideals is not None:
            if len(set(game.observations)) > 1:
                return "its ideals are over one list of states, and here the seats see different things"
            if learner.ideals.shape != (shape := (game.n_agents, game.observation_counts[0])):
                return f"its ideals have shape {learner.ideals.shape}, and need [agent, state] = {shape}"
            if game.terminal.any():
                return "an ideal over states cannot say how an episode should end: leave ideals out"
    return None


class FPD(CountingLearner, PolicyLearner):
    """Fully probabilistic design: makes what happens as like an ideal as it can.

    It counts what follows its own actions, and finds the random policy whose trajectories in that model
    have the least Kullback-Leibler divergence from ideal ones. It sees only the state and its own action
    and reward, and plays with any number of agents. Agents can cooperate by sharing their ideals. With
    `gamma=1` the design is the original, undiscounted one.

    Parameters
    ----------
    ideals : array, optional
        [agent, state]: where each agent would like every step to lead, as probabilities that are all above 0.
        They are refused in a game with terminal outcomes. With None it prefers what has paid it.
    sharing : float
        The weight of the others' ideals in its own. With two agents, 0.5 gives both the same goal.
    pooling : {"linear", "geometric"}
        Whether shared ideals are combined by their weighted mean, or by their weighted geometric mean.
    softness : float
        Without `ideals`, the share of the best mean reward that makes an action e times as desirable. That
        reward is counted from zero, or from the worst if that is higher. If no reward is positive, it is
        counted from the next best.
    depth : int
        The number of steps that it looks ahead.
    period : int, optional
        The most steps between two designs of its policy. By default it is 2,000 or, in a large game, 4 for
        each state and action: a design takes long there, and a few more visits hardly change the model.
    memory : int
        The counts of a state and action are halved when one of them reaches this, since the others change.

    Notes
    -----
    With P for the learned model, each design repeats these `depth` times, from v = 0::

        cost[s, a] = sum over s' of P[s, a, s'] * log(P[s, a, s'] / ideal[s'])
        q[s, a] = -cost[s, a] + gamma * sum over s' of P[s, a, s'] * v[s']
        v[s] = log(mean over a of exp(q[s, a]))

    It plays each action in proportion to exp(q[s, a]). Without `ideals`, the cost is minus the mean
    reward over `softness` times the best, which makes this soft value iteration.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.FPD(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, agent=0, state=0).values.round(2)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="FPD",
        guarantee="The least divergence from its ideal in its own model; none when the others learn too.",
        authors="Kárný (1996); inspired by Kárný and Alizadeh (2019)",
        citation="karny1996",
        departures="Built without sight of either paper's text. The pooling, the default ideal, the "
        "forgetting and all constants are ours. It discounts, unless `gamma=1`.",
        checked="reconstructed",
    )
    requires = (every_action_legal, fits_the_model, ideals_suit)

    ideals: Strategy = None
    sharing: Probability = 0.0
    pooling: Pooling = "linear"
    softness: Positive = 0.02
    depth: Count = 50
    period: Count | None = None
    memory: Annotated[Count, Field(ge=2)] = 2000
    epsilon: Chance = FADING_EPSILON

    def check(self) -> None:
        if self.ideals is None and self.sharing:
            raise ValueError("FPD: sharing needs ideals, one for each agent, to pool")
        if self.ideals is not None and (self.ideals.ndim != 2 or self.ideals.min() <= 0):
            raise ValueError(
                "FPD: ideals should be [agent, state] with every probability above zero, or the divergence "
                "may be infinite"
            )

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.start_counting(seat, seat.actions, 1)
        self.has_ideal, self.log_ideal = self.ideals is not None, np.zeros(seat.states)
        if self.ideals is not None:
            self.log_ideal = pool(self.ideals, seat.index, self.sharing, self.pooling)
        self.time, self.review = 0, 1
        self._period = self.period or max(2000, 4 * self.pi.size)

    def learn(self, step: Step) -> None:
        if self.count(step, step.action, (step.reward,)) >= self.memory:  # the others change, so forget
            self.earned[step.state, step.action, 0] /= 2
            for slot in range(self.counts.shape[2]):
                if self.counts[step.state, step.action, slot] > 1e-300:
                    self.counts[step.state, step.action, slot] /= 2
        self.time += 1
        if self.time >= self.review:
            self.review = self.time + min(self.time, self._period)
            model = estimate(self.successors, self.counts, self.earned, True)
            if self.has_ideal:
                compare(model, self.log_ideal)
            else:
                tilt(model, self.softness)
            design(model, self.gamma, self.depth, self.pi)
