"""Asymmetric Q-learning (Könönen, 2003)."""

from heaters_lib.agents.bases import draw_action
from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, two_players
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.commitment import lead, reply
from heaters_lib.learner import About, Lineup, Now


def follows_its_own_kind(_: MarkovGame, learners: Lineup) -> str | None:
    if isinstance(learners[0], AsymmetricQ):
        return None
    return "as the follower it answers each action, so it has a policy only if seat 0 is AsymmetricQ"


class AsymmetricQ(EveryonesQ):
    """Asymmetric Q-learning: seat 0 leads, and seat 1 answers its action.

    It sees both actions and both rewards, and needs two players that see the same state. It can follow only
    another `AsymmetricQ`.

    See Also
    --------
    heaters_lib.equilibria.stackelberg : The solution that it takes in each state.

    Notes
    -----
    It keeps a table for each agent i. After the joint action a in state s has led to the state s'::

        Q[i][s, a] += alpha * (r[i] + gamma * V[i][s'] - Q[i][s, a])
        V[i][s] = Q[i][s, the Stackelberg solution]

    In that solution the leader takes its best action, given that the follower will best-respond to it.

    Examples
    --------
    In chicken the leader dares, and the follower has to swerve.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.chicken(), agents.AsymmetricQ(), episodes=10, runs=1)
    >>> result.agent0_values.values.ravel().round(2)
    array([7., 2.])
    """

    about = About(
        title="Asymmetric-Q",
        guarantee="None in general.",
        authors="Könönen (2003)",
        citation="kononen2003",
        departures="Built from a survey's account. The rates are ours, as is breaking the follower's ties "
        "in the leader's favour, for which the follower keeps the leader's table too.",
        checked="reconstructed",
    )
    sees = ("actions", "rewards", "leader")
    requires = (two_players, common_state, follows_its_own_kind)

    def solve(self, state: int) -> None:
        q = self.joint_q[state]
        actions = lead(q[0], q[1])
        for agent in range(2):
            self.values[state, agent] = q[agent][actions]
        self.commit(state, actions[self.seat])

    def act(self, now: Now) -> int:
        if self.seat == 0:
            return draw_action(self.pi, now.state, self.random(), self.epsilon, self._playable)
        q = self.joint_q[now.state]
        return self._or_explore(now.state, reply(q[0], q[1], now.leader_action))
