"""Opponent modelling with a best response: JAL, and its variant NSCP."""

import numpy as np

from heaters_lib.agents.bases import ValueLearner
from heaters_lib.agents.exploration import greedy
from heaters_lib.agents.independent.q_learning import temporal_difference
from heaters_lib.agents.initial_values import InitialValues, own_values
from heaters_lib.agents.rates import SETTLING_ALPHA
from heaters_lib.agents.rows import approach_action, expectation, largest, may_play
from heaters_lib.learner import About, Now, Seat, Step, spare
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import Array, Probability


class JAL(ValueLearner):
    """Joint-action learner: counts what the others do, and best-responds to that.

    It learns the value of each joint action, and a model of each other agent (opponent modelling). It
    sees all actions, and plays any game.

    Notes
    -----
    After its action a and the others' actions b in state s have paid it r and led to the state s'::

        joint_q[s, a, b] += alpha * (r + gamma * max(Q[s']) - joint_q[s, a, b])
        Q[s, a] = sum over b of P(b | s) * joint_q[s, a, b],  for every a

    P multiplies the frequencies with which each other agent has played its actions in s. It acts on Q as
    `QLearning` does. A result holds the frequencies as `agent0_model`, [run, state, agent, action].

    With turns, b holds the actions of those who move at the same time as it does. What the others do until
    its next move is part of its environment.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.JAL(), episodes=10, runs=1)
    >>> result.agent0_joint_q.values[0, 0].round(2)  # it has learned its payoff table
    array([[3., 0.],
           [5., 1.]])
    """

    about = About(
        title="JAL",
        task="cooperative",
        guarantee="Best response to stationary opponents. In a team's matrix game, an equilibrium, "
        "but not always the best.",
        authors="Claus and Boutilier (1998)",
        citation="claus1998",
        departures="The original has one state and a shared reward; this keeps a model for each state, and "
        "plays any game. It explores epsilon-greedily unless given a temperature.",
        checked="secondary source",
    )
    sees = ("actions",)

    alpha: Rate = SETTLING_ALPHA
    initial_q: InitialValues = 0.0

    def start(self, seat: Seat) -> None:
        self.seat, self.action_counts = seat.index, np.array(seat.action_counts)
        counts = self.action_counts[:, None]
        self.model = np.tile((np.arange(counts.max()) < counts) / counts, (seat.states, 1, 1))
        self.visits = np.zeros(seat.states)
        self.q = own_values(self.initial_q, seat)
        self.joint_q = self.q[..., None].repeat(seat.other_actions, axis=2)
        self.forecast = spare(seat.other_actions)

    def act(self, now: Now) -> int:
        return self.choose(self.q[now.state])

    def learn(self, step: Step) -> None:
        row, future = self.joint_q[step.state, step.action], largest(self.q[step.next_state])
        row[step.others] = temporal_difference(row[step.others], step.reward, future, step, self.alpha)
        self.observe(step)
        self.predict(step.state)
        for action in range(self.q.shape[1]):
            if may_play(self._playable, step.state, action):
                self.q[step.state, action] = expectation(self.forecast, self.joint_q[step.state, action])

    def observe(self, step: Step) -> None:
        """Move the model of each agent towards what it has just done."""
        self.visits[step.state] += 1
        weight = self.newest_weight(step.state)
        for agent in range(len(step.actions)):
            approach_action(self.model[step.state, agent], step.actions[agent], weight)

    def newest_weight(self, state: int) -> float:
        """The newest observation's share of the model. This one makes the model a plain frequency."""
        return 1 / self.visits[state]

    def predict(self, state: int) -> None:
        """Set `forecast` to the product of the others' models, numbered like `step.others`."""
        self.forecast[0], filled = 1.0, 1
        for agent in range(len(self.action_counts)):
            if agent != self.seat:
                count = self.action_counts[agent]
                for earlier in range(filled - 1, -1, -1):  # backwards, so nothing is overwritten unread
                    so_far = self.forecast[earlier]
                    for action in range(count):
                        self.forecast[earlier * count + action] = so_far * self.model[state, agent, action]
                filled *= count

    def policy(self, state: int) -> Array:
        return greedy(self.q[state])

    def greedy_values(self, state: int) -> Array:
        """The values of its own actions against its models, in which the policy is greedy."""
        return self.q[state]


class NSCP(JAL):
    """Non-stationary converging policies: best-responds to others who may still be learning.

    It sees all actions, and plays any game.

    Parameters
    ----------
    recency : float
        The least weight of the newest action in a model. Above 0, the models forget, and so can follow
        opponents that have not yet settled.

    Notes
    -----
    It is `JAL`, except that on the nth visit to a state s each agent's model moves by::

        model[s] += max(recency, 1 / n) * (the action just played - model[s])

    The action counts as a row with a single 1. With the default `recency` it is exactly `JAL`: we do not know
    the paper's estimator.

    Examples
    --------
    Its model of the other agent forgets the early exploration.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.NSCP(recency=0.01), episodes=10, runs=1)
    >>> result.agent0_model.values[0, 0, 1].round(1)  # cooperate, defect
    array([0., 1.])
    """

    about = About(
        title="NSCP",
        guarantee="Best response to opponents whose policies have a limit.",
        authors="Weinberg and Rosenschein (2004)",
        citation="weinberg2004",
        departures="Its models are plain frequencies, which makes it JAL with state; it shares that code. "
        "An option to forget is ours.",
        checked="reconstructed",
    )

    recency: Probability = 0.0

    def newest_weight(self, state: int) -> float:
        return max(self.recency, 1 / self.visits[state])
