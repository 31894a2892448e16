"""Centralised learning: the team as one agent, whose actions are the joint ones."""

from heaters_lib.agents.joint_action.friend_or_foe import FriendQ
from heaters_lib.agents.requirements import common_state, identical_partners
from heaters_lib.agents.rows import nth_choice
from heaters_lib.learner import About, Now, Step


class CentralisedQ(FriendQ):
    """Centralised Q-learning: one learner controls every seat, for the sum of the rewards.

    Each seat holds a copy of it. The copies see all actions, all rewards and the same random draw, so they
    agree. Every seat needs this learner with the same settings, and all must see the same state.

    See Also
    --------
    heaters_lib.exact.team_optimum : The best sum of returns.

    Notes
    -----
    After the joint action a in state s has led to the state s'::

        Q[s, a] += alpha * (sum of all rewards + gamma * max(Q[s']) - Q[s, a])

    If all share one reward, this table is that of `TeamQ` times the number of agents. Unlike there, the whole
    team explores at once or not at all.

    Examples
    --------
    In the prisoner's dilemma it makes both cooperate.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.CentralisedQ(), episodes=10, runs=1)
    >>> result.policy.sel(run=0, state=0, action=0).values
    array([1., 1.])
    """

    about = About(
        title="Centralised Q-learning",
        task="cooperative",
        guarantee="The best sum of returns, given shrinking steps, if all joint actions keep being tried.",
        authors="Watkins and Dayan (1992)",
        citation="watkins1992",
        departures="It is Q-learning over joint actions, on the sum of rewards. In play ties are broken at "
        "random; its reported policy takes the first.",
        checked="secondary source",
    )
    sees = ("actions", "rewards", "signal")
    requires = (identical_partners, common_state)

    def _tracked_rewards(self, step: Step) -> tuple[float, ...]:
        return (sum(step.rewards),)

    def act(self, now: Now) -> int:
        q, joint = self.joint_q[now.state, 0].ravel(), 0
        if now.signal < self.epsilon:  # then signal / epsilon is uniform, and picks the joint action
            joint = nth_choice(self._playable_joints, now.state, now.signal / self.epsilon, len(q))
        else:  # and likewise the rest of its range, among the best
            skipped, ties = int((now.signal - self.epsilon) / (1 - self.epsilon) * self._ties(now.state)), 0
            for earlier in range(len(q) - 1):  # counting, since a branch here would be mispredicted
                ties += self._is_best(q, now.state, earlier)
                joint += ties <= skipped
        return self._legal(now.state, joint // self.stride % self.pi.shape[1])
