"""Q-learning (Watkins and Dayan, 1992)."""

from heaters_lib.agents.bases import ValueLearner
from heaters_lib.agents.exploration import greedy
from heaters_lib.agents.initial_values import InitialValues, own_values
from heaters_lib.agents.rates import SETTLING_ALPHA
from heaters_lib.agents.rows import largest
from heaters_lib.learner import About, Now, Seat, Step
from heaters_lib.schedules import Rate
from heaters_lib.support.checks import Array


def temporal_difference(value: float, reward: float, future: float, step: Step, alpha: float) -> float:
    """`value`, moved a share alpha of the way to the reward plus the discounted value of the next state."""
    return value + alpha * (reward + step.discount * future - value)


def update_q(q: Array, step: Step, alpha: float) -> None:
    """Watkins's update of q[state, action], in place."""
    value, future = q[step.state, step.action], largest(q[step.next_state])
    q[step.state, step.action] = temporal_difference(value, step.reward, future, step, alpha)


class QLearning(ValueLearner):
    """Q-learning: learns the value of its own actions, as if it were alone.

    It sees only the state and its own action and reward, and plays any game. The other agents are just
    part of its environment, so this is also called independent Q-learning.

    See Also
    --------
    WoLFPHC : Can learn a random policy.
    JAL : Also learns what the others do.

    Notes
    -----
    After action a in state s has paid the reward r and led to the state s'::

        Q[s, a] += alpha * (r + gamma * max(Q[s']) - Q[s, a])

    If the game has ended, the term with gamma is 0. The reported policy is greedy in Q, and `result.q`
    holds Q.

    In a run of the default length, the default step sizes carry a value back about 170 steps. In a
    corridor that pays only at its end, the first cell learns over 99% of its value if there are 170
    cells, 68% if there are 200, and next to nothing if there are 250. `episodes=20_000` reaches 250
    cells, and `alpha=0.5` with `steps=1000` reaches 400.

    Examples
    --------
    Against a partner that always cooperates, it learns that cooperating pays 3 and defecting 5.

    >>> from heaters_lib import agents, envs, train
    >>> pair = [agents.QLearning(), agents.Fixed([1, 0])]
    >>> result = train(envs.prisoners_dilemma(), pair, episodes=10, runs=1)
    >>> result.q.sel(run=0, agent=0, state=0).values.round(2)
    array([3., 5.])
    """

    about = About(
        title="Q-learning",
        guarantee="Optimal against stationary opponents, given shrinking steps; none if they learn too.",
        authors="Watkins and Dayan (1992)",
        citation="watkins1992",
        departures="Ties are broken at random. The default rates are ours.",
        checked="secondary source",
    )

    alpha: Rate = SETTLING_ALPHA
    initial_q: InitialValues = 0.0

    def start(self, seat: Seat) -> None:
        self.q = own_values(self.initial_q, seat)

    def act(self, now: Now) -> int:
        return self.choose(self.q[now.state])

    def learn(self, step: Step) -> None:
        update_q(self.q, step, self.alpha)

    def policy(self, state: int) -> Array:
        return greedy(self.q[state])

    def greedy_values(self, state: int) -> Array:
        """The Q-values of a state, in which the policy is greedy."""
        return self.q[state]
