"""Dynamic programming that solves a matrix game in every state."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from heaters_lib import equilibria
from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_policy
from heaters_lib.equilibria.tables import GAP
from heaters_lib.exact import policies
from heaters_lib.exact.bellman import ROUNDING, Endless, Model, finite, model
from heaters_lib.exact.best_responses import Deviation, gains_under
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.optimum import Optimum
from heaters_lib.exact.policies import Play
from heaters_lib.exact.stage_games import Stages, without_dust
from heaters_lib.policies import marginals
from heaters_lib.support.checks import Array, Probability, public

ROUNDS = 30  # of sweeps and then linear solves, before the values count as cycling
SWEEPS = 100
SOLVES = 30
IMPROVEMENTS = 60
GAPS = (GAP, 1e-12, 0.0)  # within which a rule counts as the solver's, tried in turn
IMPATIENCE = 10.0 ** -np.arange(2, 8)  # chances of an added ending, to approach a long game in steps
SLACK = 1e-6  # the most that a deviation may gain, as a share of the value and an ordinary reward


class Equilibrium(NamedTuple):
    value: Array  # [agent], from the start
    values: Array  # [agent, state]
    q: Array  # [agent, state, a1, a2], at the first step
    joint_policy: Any  # [state, a1, a2], and then by step if no one rule will do


@public
def minimax_iteration(
    game: MarkovGame,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> Optimum:
    """The first agent's values in a zero-sum game, and both minimax policies (Shapley, 1953)."""
    game = seen_by_solver(game, informed, "minimax_iteration")
    if not game.is_zero_sum:
        raise ValueError(f"minimax_iteration needs two agents whose rewards cancel, unlike {game.name!r}")
    criterion = Criterion.of(game).for_equilibrium(steps, discount)
    rules = model(game, criterion.steps, discount).spelled_out()
    joint, values, q = _solve(
        Stages(game, lambda own, _: equilibria.solve_minimax(own)[1:]), rules, criterion.steps
    )
    policy = as_policy(game, marginals(game, joint), criterion)
    return Optimum(float(game.start @ values[:, 0]), values[:, 0], q[0], policy)


@public
def equilibrium_iteration(
    game: MarkovGame,
    solver: Callable[..., Any] = equilibria.nash,
    steps: Horizon = "own",
    discount: Probability | None = None,
    *,
    informed: bool = False,
) -> Equilibrium:
    """The same for any two-player game: what Nash-Q or CE-Q would compute if they knew the model.

    `solver` takes both payoff tables, and returns two strategies or a joint distribution. Without a horizon
    the values may cycle for ever (Zinkevich, Greenwald and Littman, 2005), which is an error.
    """
    game = seen_by_solver(game, informed, "equilibrium_iteration")
    if game.n_agents != 2:
        raise ValueError(f"equilibrium_iteration needs two agents, and {game.name!r} has {game.n_agents}")
    criterion = Criterion.of(game).for_equilibrium(steps, discount)
    rules = model(game, criterion.steps, discount).spelled_out()
    joint, values, q = _solve(Stages(game, solver), rules, criterion.steps)
    policy = as_policy(game, joint.reshape(len(joint), -1, *game.action_counts), criterion, joint=True)
    return Equilibrium(game.start @ values, values.T, q, policy)


def _solve(stages: Stages, rules: Model, steps: int | None) -> tuple[Array, Array, Array]:
    """Rules [rule, state, joint action], the values [state, agent] that they earn, and the stage games."""
    if steps is None:
        rule = _without_horizon(stages, rules)
        values = values_under(rules, Play(rule[None], None))
        return rule[None], values, stages.games(rules, values)
    values = np.zeros((rules.states, 2))
    found: list[Array] = []
    for _ in range(steps):
        q = stages.games(rules, values)
        rule, values = stages.solve(q, found[-1] if found else None)
        found.append(rule)
    steady = Play(found[-1][None], steps)
    earned = values_under(rules, steady)
    if all(rule is found[0] for rule in found) or (
        _negligible(earned - values, values, stages.units(found[-1])) and _is_stable(stages, rules, steady)
    ):
        return steady.joint, earned, q
    return np.array(found[::-1]), values, q


def _without_horizon(stages: Stages, rules: Model) -> Array:
    """A rule that the solver would choose again at the rule's own values."""
    if (rule := _search(stages, rules)) is not None:
        return rule
    for chance in [chance for chance in IMPATIENCE if chance > rules.stop_probability.min()]:
        hurried = Model(
            rules.discounted_transitions.scaled(1 - chance),
            chance + (1 - chance) * rules.stop_probability,
            rules.rewards,
        )
        rule = _search(stages, hurried) if rule is None else _finish(stages, hurried, rule)
        if rule is None:
            break
        if (polished := _polish(stages, rules, rule)) is not None:
            return polished
    if rule is not None and (rule := _finish(stages, rules, rule)) is not None:
        return rule
    if not rules.stop_probability.all():
        raise ValueError(
            "No equilibrium was found for play that may never end: give steps=, or a discount under 1"
        )
    if stages.game.is_zero_sum:
        raise ValueError("The discount is too near 1 for this game's matrices to be solved: give steps=")
    raise ValueError(
        f"The equilibrium values still cycle after {ROUNDS * SWEEPS:,} sweeps: "
        "give steps=, or use stationary_equilibrium"
    )


def _search(stages: Stages, rules: Model) -> Array | None:
    """Sweeps from zero select the equilibrium, and linear solves finish it."""
    values, rule = np.zeros((rules.states, 2)), None
    for _ in range(ROUNDS):
        for _ in range(SWEEPS):
            before, (rule, values) = values, stages.solve(stages.games(rules, values), rule)
            if settled := (np.abs(values - before) <= GAP * stages.units(rule)).all():
                break
        assert rule is not None
        if (finished := _finish(stages, rules, rule)) is not None or settled or stages.game.is_zero_sum:
            return finished
    return None


def _finish(stages: Stages, rules: Model, rule: Array) -> Array | None:
    polished = _polish(stages, rules, rule)
    if polished is not None or not stages.game.is_zero_sum:
        return polished
    q = stages.games(rules, np.nan_to_num(values_under(rules, Play(rule[None], None))))
    return _secure(stages, rules, rule) if stages.is_equilibrium(q, stages.solve(q, None)[0]) else None


def _secure(stages: Stages, rules: Model, rule: Array) -> Array | None:
    """In a zero-sum game, raise each player's guarantee until the two meet (Hoffman and Karp, 1966)."""
    game = stages.game
    pair = marginals(game, rule[None])
    with suppress(Endless):
        for _ in range(IMPROVEMENTS):
            both, moved = policies.play(game, pair, None), False
            if _is_stable(stages, rules, both):
                return both.joint[0]
            for seat, count in enumerate(game.action_counts):
                floor = -finite(Deviation(game, rules, both, 1 - seat).values())
                q = stages.games(rules, np.column_stack([floor, floor]))[seat]
                q = np.ascontiguousarray(np.moveaxis(q, 1 + seat, 1))
                offered = without_dust(np.array([equilibria.solve_minimax(table)[1] for table in q]))
                old, new = (
                    np.einsum("sa,sab->sb", own, q).min(axis=1) for own in (pair[0, seat, :, :count], offered)
                )
                better = new > old + ROUNDING * (np.abs(floor) + stages.units(both.joint[0])[seat])
                pair[0, seat, better, :count], moved = offered[better], moved or better.any()
            if not moved:
                break
    return None


def _polish(stages: Stages, rules: Model, rule: Array) -> Array | None:
    """Solve the stage games at the rule's exact values until it stays (Pollatschek and Avi-Itzhak, 1969)."""
    with suppress(Endless):
        for gap in GAPS:
            for _ in range(SOLVES):
                play = Play(rule[None], None)
                q = stages.games(rules, finite(values_under(rules, play)))
                before, rule = rule, stages.solve(q, rule, gap)[0]
                if rule is before:
                    break
            else:
                if gap == GAP:
                    return None
            # Small errors add up in a long game, and waiting for ever may pay though no one step does.
            if not stages.is_equilibrium(q, rule) or _is_stable(stages, rules, Play(rule[None], None)):
                return rule
    return None


def _is_stable(stages: Stages, rules: Model, play: Play) -> bool:
    return _negligible(
        gains_under(stages.game, rules, play), values_under(rules, play), stages.units(play.joint[0])
    )


def _negligible(errors: Array, values: Array, units: Array) -> bool:
    return bool((np.abs(errors) <= SLACK * (np.abs(values) + units)).all())
