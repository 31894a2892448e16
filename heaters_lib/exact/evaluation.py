"""What a given policy earns."""

from typing import Any

import numpy as np

from heaters_lib.envs.criterion import Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import together
from heaters_lib.exact.backward_induction import bellman_sweeps
from heaters_lib.exact.bellman import Model, finite, from_start
from heaters_lib.exact.labelled import Plays, for_each
from heaters_lib.exact.markov_chains import Chain, totals
from heaters_lib.exact.policies import Play, trembling, uniform_table
from heaters_lib.support.checks import Array, Probability, public


def values_under(rules: Model, play: Play, first: int = 0) -> Array:
    """[state, agent], from the step `first` on; NaN where the total has no limit."""
    if play.steps is None:
        return totals(rules.played(play))
    values = np.zeros((rules.states, rules.rewards.shape[1]))
    if len(play.rules) > 1:
        for rule in play.joint[first:][::-1]:
            values = np.einsum("sj,sjn->sn", rule, rules.look_ahead(values))
        return values
    chain = rules.played(play)
    for own, rewards in zip(values.T, chain.rewards.T, strict=True):
        own[:] = bellman_sweeps(chain.discounted_transitions, rewards, own, play.steps - first)
    return values


def q_under(rules: Model, play: Play) -> Array:
    """[agent, state, joint action]."""
    return np.moveaxis(rules.look_ahead(finite(values_under(rules, play, first=1))), 2, 0)


def visits_under(game: MarkovGame, rules: Model, play: Play) -> Array:
    """[state]."""
    if play.steps is None:
        return Chain(rules.played(play)).visits(game.start)
    here, visits = game.start, np.zeros(game.n_states)
    if len(play.rules) == 1:  # the visits are the start, and those of a shorter episode moved on by a step
        return bellman_sweeps(
            rules.played(play).discounted_transitions.transposed(), here, visits, play.steps
        )
    arrivals = rules.spelled_out().discounted_transitions.transposed()
    for rule in play.joint:
        visits += here
        here = arrivals @ (here[:, None] * rule).ravel()
    return visits


@public
def evaluate(
    game: MarkovGame, policy: Any, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """Each agent's expected return from the start."""
    return for_each(
        game, policy, steps, discount, lambda *each: from_start(game, values_under(*each)), ("agent",)
    )


@public
def state_values(
    game: MarkovGame, policy: Any, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """Expected returns [agent, state]."""
    return for_each(
        game, policy, steps, discount, lambda *each: finite(values_under(*each)).T, ("agent", "state")
    )


@public
def action_values(
    game: MarkovGame, policy: Any, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """Expected returns [agent, state, a1, ..., an] of a first joint action, with the policy after it."""
    shape, dims = game.expected_rewards.shape, ("agent", *together(game))
    return for_each(game, policy, steps, discount, lambda *each: q_under(*each).reshape(shape), dims)


@public
def occupancy(
    game: MarkovGame, policy: Any, steps: Horizon = "own", discount: Probability | None = None
) -> Any:
    """The expected number of steps begun in each state; their sum is the expected length of an episode."""
    return for_each(game, policy, steps, discount, lambda *each: visits_under(game, *each), ("state",))


@public
def with_exploration(game: MarkovGame, policy: Any, epsilon: Probability) -> Any:
    """What is played when each agent, on its own, acts at random with probability epsilon."""
    plays, tables = Plays(game, policy), []
    for play in [each.as_given for each in plays.whole()]:
        if play.separate is None:
            table = play.joint.reshape(*play.joint.shape[:2], *game.action_counts)
            table = trembling(table, [epsilon] * game.n_agents)
        else:
            table = (1 - epsilon) * play.separate + epsilon * uniform_table(game)
        tables.append(table)
    return plays.policies(tables)
