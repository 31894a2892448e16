"""The Nash bargaining plan of a learned model: two joint policies, and the share of turns that each gets.

Nothing here is random or depends on the seat, so players with the same counts reach the same plan.
Every policy is joint: [state, joint action].
"""

import numpy as np

from heaters_lib.agents.negotiating.counting import Model, advance, look_ahead, reward_size
from heaters_lib.agents.negotiating.standoff import find_equilibrium
from heaters_lib.compiler.kernels import generic, helper, kernel
from heaters_lib.equilibria.tables import copy_into
from heaters_lib.exact.frontier import fair_share
from heaters_lib.support.checks import Array

MAX_CORNERS = 30  # of the frontier that the search may visit
NEGLIGIBLE = 1e-6  # a gain, as a share of the player's `reward_size`
SLIGHT = 1e-6  # the other player's weight at an end of the frontier, where it only breaks ties
NO_DEAL = -1.0
PLANS = 4  # the two that the deal mixes, then each seat's favourite; the even ones favour seat 0
_fair_share = helper(fair_share)


@kernel
def find_threats(
    model: Model, starts: Array, steps: int, rows: int, discount: float, threats: Array, fallback: Array
) -> None:
    """Of the equilibria that favour either player, write the worse for each into `threats[agent]`.

    `fallback[agent]` gets what it pays that agent over `steps` steps, from the states that `starts` counts.
    """
    play, payoffs = np.zeros(threats.shape[1:]), np.zeros(2)
    for favoured in range(2):
        find_equilibrium(model, rows, favoured, discount, play)
        _evaluate(model, play, starts, steps, payoffs)
        for agent in range(2):
            if favoured == 0 or payoffs[agent] < fallback[agent]:
                fallback[agent] = payoffs[agent]
                copy_into(threats[agent].ravel(), play.ravel())


@kernel
def find_deal(
    model: Model, starts: Array, steps: int, fallback: Array, generous: bool, slack: float, promise: Array
) -> tuple[float, Array]:
    """The share of turns that follow `plans[1]`, the better one for agent 1, or `NO_DEAL`; and the plans.

    Each agent's favourite follows those two. Fills in what the deal promises each on average, which must be
    better than `fallback` for both or, if `generous`, better for one and no worse for the other.
    """
    plans, gains = np.zeros((PLANS, *model.rewards.shape[:2])), np.zeros((2, 2))
    _narrow(model, starts, steps, fallback, slack, plans, gains)
    share, winners, losers = _fair_share(gains[0], gains[1]), 0, 0
    for agent in range(2):
        gain = (1 - share) * gains[0, agent] + share * gains[1, agent]
        promise[agent] = fallback[agent] + gain
        winners += gain > NEGLIGIBLE * reward_size(model, agent)
        losers += gain < -NEGLIGIBLE * reward_size(model, agent)
    return share if winners == 2 or (generous and winners > losers) else NO_DEAL, plans


@kernel
def value_plans(
    model: Model, starts: Array, steps: int, plans: Array, moves: Array, payoffs: Array, outlook: Array
) -> None:
    """Write each plan's joint actions, its payoffs, and its values before and after a step."""
    for plan in range(len(plans)):
        for state in range(plans.shape[1]):
            for joint in range(plans.shape[2]):
                if plans[plan, state, joint] > 0:
                    moves[plan, state] = joint
        before, after = _evaluate(model, plans[plan], starts, steps, payoffs[plan])
        copy_into(outlook[plan, 0].ravel(), before.ravel())
        copy_into(outlook[plan, 1].ravel(), after.ravel())


@generic
def _narrow(
    model: Model, starts: Array, steps: int, fallback: Array, slack: float, plans: Array, gains: Array
) -> None:
    """Close in on the frontier's edge that holds the bargaining solution, from the two ends.

    A corner is ignored unless it lies beyond the present edge by `slack` times the edge's extent.
    Munoz de Cote and Littman (2008) search the frontier too, for its egalitarian point.
    """
    plan, gain = np.zeros(plans.shape[1:]), np.zeros(2)
    sizes = reward_size(model, 0), reward_size(model, 1)
    for corner in range(MAX_CORNERS):
        if corner < 2:
            weights = (SLIGHT if corner else 1.0) / sizes[0], (1.0 if corner else SLIGHT) / sizes[1]
        else:  # the weighted sum that is level along the present edge
            weights = gains[1, 1] - gains[0, 1], gains[0, 0] - gains[1, 0]
            if min(weights) <= 0:
                return
        _maximise(model, weights, steps, plan)
        _evaluate(model, plan, starts, steps, gain)
        for agent in range(2):
            gain[agent] -= fallback[agent]
        end = corner
        if corner >= 2:
            beyond = weights[0] * (gain[0] - gains[0, 0]) + weights[1] * (gain[1] - gains[0, 1])
            if beyond <= max(slack, NEGLIGIBLE) * weights[0] * weights[1]:
                return
            # At Nash's point the weighted gains are equal, so it lies towards whoever gains less here.
            end = 1 if weights[0] * gain[0] < weights[1] * gain[1] else 0
        gains[end, 0], gains[end, 1] = gain[0], gain[1]
        copy_into(plans[end].ravel(), plan.ravel())
        if corner < 2:
            copy_into(plans[2 + corner].ravel(), plan.ravel())


@generic
def _maximise(model: Model, weights: tuple[float, float], steps: int, plan: Array) -> None:
    """Write into `plan` the deterministic joint policy with the best weighted sum of returns."""
    states, joints = plan.shape
    values, updated = np.zeros((states + 1, 2)), np.zeros((states, 2))
    discount = 1 - 1 / steps  # without one, a policy could put off its goal for ever
    for _ in range(steps):
        for state in range(states):
            best, chosen = -np.inf, 0
            for joint in range(joints):
                first, second = look_ahead(model, state, joint, values, discount)
                plan[state, joint] = 0.0
                if weights[0] * first + weights[1] * second > best:
                    best, chosen = weights[0] * first + weights[1] * second, joint
                    updated[state, 0], updated[state, 1] = first, second
            plan[state, chosen] = 1.0
        if not advance(values, updated):
            break


@generic
def _evaluate(model: Model, play: Array, starts: Array, steps: int, returns: Array) -> tuple[Array, Array]:
    """Write each agent's undiscounted return over `steps` steps into `returns`.

    Gives the values [state, agent] with that many steps to go, and with one fewer.
    """
    states, joints = play.shape
    values, updated = np.zeros((states + 1, 2)), np.zeros((states + 1, 2))
    for sweep in range(steps):
        for state in range(states):
            first, second = 0.0, 0.0
            for joint in range(joints):
                if play[state, joint] > 0:
                    both = look_ahead(model, state, joint, values, 1.0)
                    first += play[state, joint] * both[0]
                    second += play[state, joint] * both[1]
            updated[state, 0], updated[state, 1] = first, second
        if sweep == steps - 1 or not advance(values, updated):
            break
    for agent in range(2):
        total, episodes = 0.0, 0.0
        for state in range(states):
            total, episodes = total + starts[state] * updated[state, agent], episodes + starts[state]
        returns[agent] = total / episodes
    return updated, values
