"""Asymmetric Q-learning (Könönen, 2003)."""

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, two_players
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.commitment import lead, reply
from heaters_lib.learner import About, Learner, Now


def follows_its_own_kind(_: MarkovGame, learners: tuple[Learner, ...]) -> str | None:
    if isinstance(learners[0], AsymmetricQ):
        return None
    return "as the follower it answers each action, so it has a policy only if seat 0 is AsymmetricQ"


class AsymmetricQ(EveryonesQ):
    """Seat 0 leads, and seat 1 sees its action before answering; see `equilibria.stackelberg`.

    Reconstructed without sight of the paper.
    """

    about = About(
        title="Asymmetric-Q",
        task="mixed",
        dynamic=True,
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
            return sample(self.pi[now.state], self.random(), self.epsilon)
        q = self.joint_q[now.state]
        return self.or_explore(reply(q[0], q[1], now.leader_action))
