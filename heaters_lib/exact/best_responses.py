"""The best that one agent can do while the others keep their policies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import best_q, induce
from heaters_lib.exact.bellman import Model, finite, from_start
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.labelled import Horizon, Plays, for_each
from heaters_lib.exact.policies import Play
from heaters_lib.exact.policy_iteration import improve
from heaters_lib.support.checks import Array, Index, Probability, validated


class Deviation:
    """One agent's own decision problem, with the others' play folded in.

    Under a joint policy it sees its part of each draw before it acts, so its state is a state and a draw.
    """

    def __init__(self, game: MarkovGame, rules: Model, play: Play, agent: int) -> None:
        if agent >= game.n_agents:
            raise ValueError(f"agent should be under {game.n_agents} (got {agent})")
        self.play, self.agent, self.start = play, agent, game.start
        self.rules = rules._replace(rewards=rules.rewards[:, [agent]])
        numbers = np.arange(len(rules.leak)).reshape(-1, *game.action_counts)
        # Row numbers, as [state, own action, the others' joint action].
        self.rows = np.moveaxis(numbers, 1 + agent, 1).reshape(game.n_states, game.action_counts[agent], -1)

    def q(self) -> Array:
        """[state, draw, action] at the first step, times the draw's chance."""
        q = improve(next(self._stages())).q if self.play.steps is None else best_q(self._stages())
        draws = self._chances(self.play.joint[0]).sum(axis=2, keepdims=True)
        return draws * np.where(draws > 0, q.reshape(*draws.shape[:2], -1), 0)

    def values(self) -> Array:
        return self.q().max(axis=2).sum(axis=1)

    def policy(self) -> Array:
        """The play's rules, with the agent's part replaced by its best."""
        best = improve(next(self._stages())) if self.play.steps is None else induce(self._stages())
        states, actions, _ = self.rows.shape
        replies = np.eye(actions)[best.choices.reshape(len(best.choices), states, -1)]
        finite(best.values.reshape(states, -1)[self.start > 0])
        count = max(len(replies), len(self.play.joint))
        if self.play.separate is not None:
            rules = np.repeat(self.play.separate, count // len(self.play.joint), axis=0)
            rules[:, self.agent, :, :actions] = replies[:, :, 0]
            return rules
        drawn = self.play.joint.reshape(len(self.play.joint), -1)[:, self.rows]
        joint = np.empty((count, self.rows.size))
        joint[:, self.rows] = np.einsum("...da,...do->...ao", replies, drawn)
        return joint

    def _chances(self, joint: Array) -> Array:
        """[state, draw, the others' joint action]. A separate policy's draw says nothing, so there is one."""
        chances = joint.ravel()[self.rows]
        return chances if self.play.separate is None else chances.sum(axis=1, keepdims=True)

    def _stages(self) -> Iterator[Model]:
        """The problem at each step, the last first."""
        now = later = None
        for rule in self.play.backwards():
            if rule is not now or now is not later:
                later, now = rule if now is None else now, rule
                stage = self._stage(now, later)
            yield stage

    def _stage(self, now: Array, later: Array) -> Model:
        chances = self._chances(now)
        draws = chances.sum(axis=2, keepdims=True)
        others = np.where(
            draws > 0, chances / np.where(draws > 0, draws, 1), chances.sum(axis=1, keepdims=True)
        )
        rows, others = np.broadcast_arrays(self.rows[:, None], others[:, :, None])
        stage = self.rules.mixed(rows.ravel(), others.reshape(-1, others.shape[-1]))
        if draws.shape[1] == 1:
            return stage
        next_draws = self._chances(later).sum(axis=2)
        state, draw = next_draws.nonzero()
        places, shape = (state, state * draws.shape[1] + draw), (len(draws), draws.size)
        return stage._replace(
            kernel=stage.kernel @ sparse.csr_array((next_draws[state, draw], places), shape)
        )


def gains_under(game: MarkovGame, rules: Model, play: Play) -> Array:
    """[state, agent]."""
    best = [Deviation(game, rules, play, agent).values() for agent in range(game.n_agents)]
    return np.transpose(best) - values_under(rules, play)


@validated
def best_response(
    game: MarkovGame, policy: Any, agent: Index, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """`policy`, with this agent's part replaced by a best reply. Ties go to the soonest reward.

    It is labelled, with a rule for each step, if no one rule is best throughout.
    """
    plays, replies = Plays(game, policy, steps), []
    for rules, play in plays.modelled(discount):
        reply = Deviation(game, rules, play, agent).policy()
        replies.append(reply.reshape(len(reply), -1, *game.action_counts) if play.separate is None else reply)
    return plays.policies(replies, joint=play.separate is None)


@validated
def best_response_gain(
    game: MarkovGame, policy: Any, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """What each agent could gain by changing its play alone: all zero at a Nash equilibrium.

    Under a joint policy an agent may look at its own part of each draw before it deviates, so the gains
    are all zero at a correlated equilibrium.
    """

    def solve(rules: Model, play: Play) -> Array:
        return np.maximum(0, from_start(game, gains_under(game, rules, play)))

    return for_each(game, policy, steps, discount, solve, ("agent",))


@validated
def reply_values(
    game: MarkovGame, policy: Any, agent: Index, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """The agent's optimal Q [state, action] if the others keep to `policy`.

    With `steps=None`, this is the table that its independent Q-learning would converge to.
    """

    def solve(rules: Model, play: Play) -> Array:
        return Deviation(game, rules, play, agent).q().sum(axis=1)

    return for_each(game, policy, steps, discount, solve, ("state", "action"))
