"""The best that one agent can do while the others keep their policies."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from heaters_lib.envs.criterion import Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.backward_induction import Stage, backward_induction, best_q
from heaters_lib.exact.bellman import Model, finite, from_start
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.labelled import EQUILIBRIUM, Plays, for_each
from heaters_lib.exact.policies import Play
from heaters_lib.exact.policy_iteration import endless_q, policy_iteration
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.exact.starts import starts
from heaters_lib.policies import padded
from heaters_lib.support.checks import Array, Index, Probability, public


class Deviation:
    """One agent's own decision problem, with the others' play folded in.

    Under a joint policy it sees its part of each draw before it acts, so its state is a state and a draw.
    """

    def __init__(self, game: MarkovGame, rules: Model, play: Play, agent: int) -> None:
        self.play, self.agent, self.start, self.counts = play, agent, game.start, game.action_counts
        self.rules = rules._replace(rewards=rules.rewards[:, agent, None].copy())

    @cached_property
    def places(self) -> Array:
        """The number of each joint action, as [own action, the others' joint action]."""
        numbers = np.arange(math.prod(self.counts), dtype=np.uint32).reshape(self.counts)
        return np.moveaxis(numbers, self.agent, 0).reshape(self.counts[self.agent], -1)

    def first_q(self, later: Array) -> Array:
        """Like `q`, if the next state is worth `later[state]`."""
        if self.play.separate is not None:
            stage = self.rules.played(self.play, 0, self.agent)
        else:
            stage = self._against(self._drawn(0))
        return stage.look_ahead(later[:, None]).reshape(len(later), -1, self.counts[self.agent])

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
        best = (
            policy_iteration(next(self._stages())[0])
            if self.play.steps is None
            else backward_induction(self._stages())
        )
        states, actions = self.rules.states, self.counts[self.agent]
        replies = np.eye(actions)[best.choices.reshape(len(best.choices), states, -1)]
        finite(best.values.reshape(states, -1)[self.start > 0])
        count, given = max(len(replies), len(self.play.rules)), self.play.rules
        if self.play.separate is not None:
            rules = np.repeat(given, count // len(given), axis=0)
            rules[:, self.agent, :, :actions] = replies[:, :, 0]
            return rules
        joint = np.empty((count, *given.shape[1:]))
        joint[..., self.places] = np.einsum("...da,...do->...ao", replies, given[..., self.places])
        return joint

    def _stages(self) -> Iterator[Stage]:
        """The problem at each step, the last first."""
        later = None
        for now, steps in reversed(self.play.spells()):
            if self.play.separate is not None:
                yield self.rules.played(self.play, now, self.agent), steps
                continue
            if later is not None:  # a spell's last step leads to a draw from the next rule
                yield self._after_draws(now, later), 1
                steps -= 1
            if steps:
                yield self._after_draws(now, now), steps
            later = now

    def _against(self, others: Array) -> Model:
        """A row for each state, draw and action, from chances [state, draw, the others' joint action]."""
        rows = self.rules.rows[:, None, self.places].repeat(others.shape[1], axis=1)
        chances = others[:, :, None].repeat(len(self.places), axis=2)
        return self.rules.mixed(Sparse.even(rows, chances, len(self.rules.stop_probability)))

    def _drawn(self, rule: int) -> Array:
        """[state, draw, the others' joint action]."""
        return self.play.joint[rule][:, self.places]

    def _after_draws(self, now: int, later: int) -> Model:
        chances = self._drawn(now)
        draws = chances.sum(axis=2, keepdims=True)
        stage = self._against(
            np.where(draws > 0, chances / np.where(draws > 0, draws, 1), chances.sum(axis=1, keepdims=True))
        )
        next_draws = Sparse.even(np.arange(draws.size), self._drawn(later).sum(axis=2), draws.size)
        return stage._replace(discounted_transitions=stage.discounted_transitions.times(next_draws))


def gains_under(game: MarkovGame, rules: Model, play: Play) -> Array:
    """[state, agent]."""
    best = [Deviation(game, rules, play, agent).values() for agent in range(game.n_agents)]
    return np.transpose(best) - values_under(rules, play)


def one_shot_gains(game: MarkovGame, rules: Model, play: Play) -> Array:
    """[state, agent], from changing the first action alone."""
    later = finite(values_under(rules, play, first=1))
    q = [Deviation(game, rules, play, agent).first_q(own) for agent, own in enumerate(later.T)]
    values = later if play.steps is None else values_under(rules, play)
    return np.transpose([own.max(axis=2).sum(axis=1) for own in q]) - values


def seen_by_agent(game: MarkovGame, agent: int, informed: bool, solver: str) -> MarkovGame:
    if agent >= game.n_agents:
        raise ValueError(f"agent should be under {game.n_agents} (got {agent})")
    return seen_by_solver(game, informed, solver, [agent])


@public
def best_response(
    game: MarkovGame,
    policy: Any,
    agent: Index,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> Any:
    """`policy`, with this agent's part replaced by a best reply. Ties go to the soonest reward.

    It has a rule for each step if no one rule is best throughout. If the agent has to be
    `informed`, the answer is a policy of `game.fully_observed()`.
    """
    seen = seen_by_agent(game, agent, informed, "best_response")
    plays, replies = Plays(game, policy, steps, discount), []
    for rules, play in plays.modelled(EQUILIBRIUM):
        reply = Deviation(game, rules, play, agent).policy()
        if play.separate is None:
            reply = reply.reshape(len(reply), -1, *game.action_counts)
        elif seen.views:  # the others keep their rows for observations
            own, reply = (
                reply[:, agent],
                np.repeat(play.as_given.rules, len(reply) // len(play.rules), axis=0),
            )
            reply[:, agent] = padded(game, agent, own)
        replies.append(reply)
    return plays.policies(replies, seen)


@public
def best_response_gain(
    game: MarkovGame,
    policy: Any,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    start: Any = None,
    one_shot: bool = False,
    informed: bool = False,
) -> Any:
    """What each agent could gain by changing its play alone: all zero at a Nash equilibrium.

    With `one_shot` it may change only its first action, and then follows its policy again. `start` is a
    state's number or a chance for each state, in place of the game's own; it may differ by run.
    Under a joint policy an agent may look at its own part of each draw before it deviates, so the gains
    are all zero at a correlated equilibrium.
    """
    seen_by_solver(game, informed, "best_response_gain")
    plays, gains = Plays(game, policy, steps, discount), one_shot_gains if one_shot else gains_under
    each = zip(starts(plays, start), plays.modelled(EQUILIBRIUM), strict=True)
    found = [np.maximum(0, from_start(game, gains(game, *play), first)) for first, play in each]
    return plays.answer(found, ("agent",))


@public
def reply_values(
    game: MarkovGame,
    policy: Any,
    agent: Index,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> Any:
    """The agent's optimal Q [state, action] if the others keep to `policy`.

    Without a horizon, this is the table that its independent Q-learning would converge to.
    """
    seen_by_agent(game, agent, informed, "reply_values")

    def solve(rules: Model, play: Play) -> Array:
        return Deviation(game, rules, play, agent).q().sum(axis=1)

    return for_each(game, policy, steps, discount, solve, ("state", "action"), EQUILIBRIUM)
