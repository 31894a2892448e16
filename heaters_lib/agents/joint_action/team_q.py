"""Team Q-learning (Littman, 2001)."""

from heaters_lib.agents.joint_action.friend_or_foe import FriendQ
from heaters_lib.agents.requirements import common_reward, common_state
from heaters_lib.agents.rows import largest
from heaters_lib.learner import About


class TeamQ(FriendQ):
    """Team-Q: plays its part of the team's best joint action, which it takes to be unique.

    It sees all actions. All agents must share one reward and see the same state.

    See Also
    --------
    FriendQ : The same update, with a convention for ties.

    Notes
    -----
    After the joint action a in state s has paid the team r and led to the state s'::

        Q[s, a] += alpha * (r + gamma * max(Q[s']) - Q[s, a])

    Among exactly equal joint actions each agent picks by itself, so the team can miscoordinate. Errors of
    estimation often prevent that, since all agents make the same ones.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> payoffs = [[11, -30], [-30, 7]]
    >>> result = train(envs.matrix_game(payoffs, payoffs), agents.TeamQ(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values
    array([1., 1.])
    """

    about = About(
        title="Team-Q",
        task="cooperative",
        guarantee="The values converge; play is optimal if the best joint action is unique.",
        authors="Littman (2001)",
        citation="littman2001",
        departures="Each agent breaks ties at random. The default rates are ours.",
        checked="secondary source",
    )
    requires = (common_reward, common_state)

    def solve(self, state: int) -> None:
        q, pi = self.joint_q[state, 0].ravel(), self.pi[state]
        self.values[state, 0] = largest(q)
        share = 1 / self._ties(state)
        pi[:] = 0.0
        for joint in range(len(q)):
            pi[joint // self.stride % len(pi)] += share * self._is_best(q, state, joint)
