"""The best that one agent can do while the others keep their policies."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import Stage, best_q, induce
from heaters_lib.exact.bellman import Model, finite, from_start
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.labelled import Horizon, Plays, for_each
from heaters_lib.exact.policies import Play, independent
from heaters_lib.exact.policy_iteration import endless_q, improve
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array, Index, Probability, validated


class Deviation:
    """One agent's own decision problem, with the others' play folded in.

    Under a joint policy it sees its part of each draw before it acts, so its state is a state and a draw.
    """

    def __init__(self, game: MarkovGame, rules: Model, play: Play, agent: int) -> None:
        if agent >= game.n_agents:
            raise ValueError(f"agent should be under {game.n_agents} (got {agent})")
        self.play, self.agent, self.start, self.counts = play, agent, game.start, game.action_counts
        self.rules = Model(rules.onward, rules.leak, rules.rewards[:, agent, None].copy())
        states, actions = game.n_states, self.counts[agent]
        numbers = np.arange(len(rules.leak), dtype=np.uint32)
        by_seat = numbers.reshape(states, math.prod(self.counts[:agent]), actions, -1)
        # Row numbers, as [state, own action, the others' joint action].
        self.rows = by_seat.swapaxes(1, 2).reshape(states, actions, -1)

    def q(self) -> Array:
        """[state, draw, action] at the first step, times the draw's chance."""
        q = endless_q(next(self._stages())[0]) if self.play.steps is None else best_q(self._stages())
        if self.play.separate is not None:
            return q[:, None]
        draws = self._drawn(0).sum(axis=2, keepdims=True)
        return draws * np.where(draws > 0, q.reshape(*draws.shape[:2], -1), 0)

    def values(self) -> Array:
        return self.q().max(axis=2).sum(axis=1)

    def policy(self) -> Array:
        """The play's rules, with the agent's part replaced by its best."""
        best = improve(next(self._stages())[0]) if self.play.steps is None else induce(self._stages())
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

    def _stages(self) -> Iterator[Stage]:
        """The problem at each step, the last first."""
        later = None
        for now, steps in reversed(self.play.spells()):
            if self.play.separate is not None:
                yield self._against(self._others(self.play.separate[now])), steps
                continue
            if later is not None:  # a spell's last step leads to a draw from the next rule
                yield self._after_draws(now, later), 1
                steps -= 1
            if steps:
                yield self._after_draws(now, now), steps
            later = now

    def _against(self, others: Array) -> Model:
        """A row for each state, draw and action, from chances [state, draw, the others' joint action]."""
        rows = self.rows[:, None].repeat(others.shape[1], axis=1)
        chances = others[:, :, None].repeat(self.rows.shape[1], axis=2)
        return self.rules.mixed(Sparse.even(rows, chances, self.rows.size))

    def _others(self, rule: Array) -> Array:
        """A separate policy's draw says nothing, so there is one."""
        tables = [rule[seat, :, None, :count] for seat, count in enumerate(self.counts) if seat != self.agent]
        return independent(tables) if tables else np.ones((len(self.rows), 1, 1))

    def _drawn(self, rule: int) -> Array:
        """[state, draw, the others' joint action]."""
        return self.play.joint[rule].ravel()[self.rows]

    def _after_draws(self, now: int, later: int) -> Model:
        chances = self._drawn(now)
        draws = chances.sum(axis=2, keepdims=True)
        stage = self._against(
            np.where(draws > 0, chances / np.where(draws > 0, draws, 1), chances.sum(axis=1, keepdims=True))
        )
        next_draws = Sparse.even(np.arange(draws.size), self._drawn(later).sum(axis=2), draws.size)
        return stage._replace(onward=stage.onward.times(next_draws))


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
