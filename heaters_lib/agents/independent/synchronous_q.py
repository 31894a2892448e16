"""Synchronous Q-learning (Asker, Fershtman and Pakes, 2022)."""

from heaters_lib.agents.independent.q_learning import QLearning
from heaters_lib.agents.rates import SETTLING_ALPHA
from heaters_lib.agents.rows import largest, may_play
from heaters_lib.learner import About, Seat, Step, spare
from heaters_lib.schedules import Rate


class SynchronousQ(QLearning):
    """Synchronous Q-learning: updates every action, with what it would have earned.

    It sees what each of its actions would have paid it, and where it would have led, against what the others
    did. It plays any game in which it moves at every step.

    Parameters
    ----------
    alpha : float or Schedule
        The step size, from 0 to 1, for all actions alike. The default is that of `QLearning`, but shrinks
        with the visits to the state, since each of them updates every action.

    Notes
    -----
    After a step in state s, in which each legal action a would have paid r[a] and led to the state s'[a]::

        Q[s, a] += alpha * (r[a] + gamma * max(Q[s'[a]]) - Q[s, a]),  for every a

    All the targets are worked out before any value changes.

    Examples
    --------
    It never explores, and still learns what both actions pay against a partner that always cooperates.

    >>> from heaters_lib import agents, envs, train
    >>> pair = [agents.SynchronousQ(epsilon=0), agents.Fixed([1, 0])]
    >>> result = train(envs.prisoners_dilemma(), pair, episodes=1, runs=1)
    >>> result.q.sel(run=0, agent=0, state=0).values.round(2)
    array([3., 5.])
    """

    about = About(
        title="Synchronous Q-learning",
        guarantee="Optimal against stationary opponents, given shrinking steps, if it visits every state.",
        authors="Asker, Fershtman and Pakes (2022)",
        citation="asker2022",
        departures="Where outcomes are random, all actions meet the same luck. The default rates are ours.",
        checked="secondary source",
    )
    sees = ("counterfactuals",)

    alpha: Rate = SETTLING_ALPHA.replace(clock="state")

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.targets = spare(seat.actions)

    def learn(self, step: Step) -> None:
        q, valued, future = self.q[step.state], -1, 0.0
        for action in range(len(q)):
            if step.next_state_if[action] != valued:  # many actions often lead to one state
                valued, future = step.next_state_if[action], largest(self.q[step.next_state_if[action]])
            self.targets[action] = step.reward_if[action] + step.discount_if[action] * future
        for action in range(len(q)):
            if may_play(self._playable, step.state, action):
                q[action] += self.alpha * (self.targets[action] - q[action])
