"""Counterfactual multi-agent policy gradients (Foerster et al., 2018), with tables for networks."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from heaters_lib.agents.bases import PolicyLearner
from heaters_lib.agents.exploration import softmax_into
from heaters_lib.agents.initial_values import InitialValues, joint_values
from heaters_lib.agents.rates import reward_unit
from heaters_lib.agents.requirements import common_reward, common_state
from heaters_lib.agents.rows import choices, may_play, widen
from heaters_lib.agents.strategies import Strategy, strategy_table
from heaters_lib.learner import About, Seat, Step
from heaters_lib.schedules import Chance, Hyperbolic, Linear, OptionalScale, Rate
from heaters_lib.support.checks import Count, Probability

CRITIC_ALPHA = Hyperbolic(clock="visit", power=0.5, floor=0.1)  # the floor lets it follow the actors
PAPER_EPSILON = Linear(start=0.5, end=0.02, duration=750)


class COMA(PolicyLearner):
    """Counterfactual policy gradients: local actors learn from a central critic.

    This is an actor-critic method with centralised training and decentralised execution. It learns from all
    agents' actions, but acts on the state alone. All agents must share one reward and see the same state.

    Parameters
    ----------
    alpha : float or Schedule
        The critic's step size. The default shrinks with the visits, but only to 0.1, to follow the actors.
    eta : float or Schedule, optional
        The actor's step size. None gives 0.05 while the rewards seen span from 1 to 10, and otherwise scales
        it in inverse proportion.
    epsilon : float or Schedule
        The probability of a uniformly random action. The default is the paper's: 0.5 to 0.02 in 750 episodes.
    trace_decay : float
        The lambda of the critic's TD(lambda).
    batch : int
        The most steps between two updates of the critic. The end of an episode also brings one.
    baseline : bool
        Whether to subtract the counterfactual baseline, which lowers the variance of the gradient.

    See Also
    --------
    heaters_lib.exact.policy_gradient : The exact mean and variance of the gradient estimate.

    Notes
    -----
    Each seat holds a copy of the critic Q[state, joint action], which moves towards the lambda-return. The
    actor is a softmax of logits, and p is that policy with exploration. After its own action a::

        advantage = Q[s, a, others] - sum over b of p[s, b] * Q[s, b, others]
        logits[s] += eta * advantage * gradient of log(p[s, a])

    A result holds `agent0_critic`. `agent0_gradient_sum` and `agent0_gradient_squares` add up the gradient
    estimates and their squared lengths, from which their variance follows.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> payoffs = [[2, 1], [1, 0]]
    >>> result = train(envs.matrix_game(payoffs, payoffs), agents.COMA(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values.round(1)
    array([1., 1.])
    """

    about = About(
        title="COMA",
        task="cooperative",
        guarantee="A local optimum of the team's return, if the critic is accurate.",
        authors="Foerster et al. (2018)",
        citation="foerster2018",
        departures="Tables and plain gradient steps replace networks and RMSProp. Actors see the state, "
        "share no parameters and move at every step. The step sizes and the critic's batches are ours.",
        checked="paper",
    )
    sees = ("actions", "clock")
    requires = (common_reward, common_state)
    learns_every_step = True

    alpha: Rate = CRITIC_ALPHA
    eta: OptionalScale = None
    epsilon: Chance = PAPER_EPSILON
    trace_decay: Probability = 0.8
    batch: Annotated[Count, Field(le=100_000)] = 20
    baseline: bool = True
    initial_q: InitialValues = 0.0
    initial_policy: Strategy = None

    def start(self, seat: Seat) -> None:
        self.stride = math.prod(seat.action_counts[seat.index + 1 :])
        self.pi = strategy_table(self.initial_policy, seat)
        self.logits = np.log(np.maximum(self.pi, 1e-300))
        if seat._playable is not None:
            self.logits[~seat._playable] = -np.inf
        self.critic = joint_values(self.initial_q, seat).reshape(seat.states, -1)
        self.latest_joint = np.zeros(seat.states, np.int64)
        self.held = 0
        self.places = np.zeros((self.batch, 2), np.int64)  # state and joint action of each held step
        self.outcomes = np.zeros((self.batch, 3))  # its reward, discount and alpha
        self.targets = np.zeros(self.batch)
        self.gradient_sum, self.gradient_squares = np.zeros_like(self.pi), 0.0
        self.scaling, self.eta, self.extremes = self.eta is None, self.eta or 0.0, np.array([np.inf, -np.inf])

    def learn(self, step: Step) -> None:
        if self.scaling:
            spread = widen(self.extremes, step.reward)
            self.eta = 0.05 / max(reward_unit(spread), spread / 10)
        self.hold(step)
        if self.held == self.batch or step.terminal or step.step + 1 == step.horizon:
            self.train_critic(step.next_state)
        self.train_actor(step)

    def hold(self, step: Step) -> None:
        """Keep a step for the critic's next batch."""
        row = self.held if step.step else 0  # steps that a budget left over do not join a new episode
        self.places[row, 0], self.places[row, 1] = step.state, step.joint
        self.outcomes[row, 0], self.outcomes[row, 1] = step.reward, step.discount
        self.outcomes[row, 2] = self.alpha
        self.held, self.latest_joint[step.state] = row + 1, step.joint

    def train_critic(self, final_state: int) -> None:
        """Move the value of each held step towards its lambda-return."""
        # The next joint action is not chosen yet, so the one last played in that state stands in for it.
        next_value = target = self.critic[final_state, self.latest_joint[final_state]]
        for row in range(self.held - 1, -1, -1):
            future = (1 - self.trace_decay) * next_value + self.trace_decay * target
            self.targets[row] = target = self.outcomes[row, 0] + self.outcomes[row, 1] * future
            next_value = self.critic[self.places[row, 0], self.places[row, 1]]
        for row in range(self.held):
            state, joint = self.places[row, 0], self.places[row, 1]
            error = self.targets[row] - self.critic[state, joint]
            self.critic[state, joint] += self.outcomes[row, 2] * error
        self.held = 0

    def train_actor(self, step: Step) -> None:
        """Take one step along the estimated policy gradient."""
        pi, logits = self.pi[step.state], self.logits[step.state]
        # The gradient of log(probability) is this share of the softmax's own, since exploration has none.
        share = (1 - self.epsilon) * pi[step.action] / self.probability(step.state, step.action)
        weight = share * self.advantage(step)
        for action in range(len(pi)):
            gradient = weight * ((action == step.action) - pi[action])
            logits[action] += self.eta * gradient
            self.gradient_sum[step.state, action] += gradient
            self.gradient_squares += gradient * gradient
        softmax_into(pi, logits, 1.0)

    def advantage(self, step: Step) -> float:
        """The joint action's value, less its mean had this agent alone drawn again."""
        advantage = self.critic[step.state, step.joint]
        if self.baseline:
            for action in range(self.pi.shape[1]):
                counterfactual = step.joint + (action - step.action) * self.stride
                advantage -= self.probability(step.state, action) * self.critic[step.state, counterfactual]
        return advantage

    def probability(self, state: int, action: int) -> float:
        """The probability of playing an action, exploration included."""
        explored = self.epsilon / choices(self._playable, state, self.pi.shape[1])
        return (1 - self.epsilon) * self.pi[state, action] + explored * may_play(
            self._playable, state, action
        )
