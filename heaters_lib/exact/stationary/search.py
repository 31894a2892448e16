"""A mixed stationary Nash equilibrium of any discounted game, verified by best responses."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_policy
from heaters_lib.exact.bellman import ROUNDING, Model, model
from heaters_lib.exact.best_responses import gains_under
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.policies import Play
from heaters_lib.exact.scales import ordinary_size
from heaters_lib.exact.stationary.equations import Equations, Point
from heaters_lib.exact.stationary.path import follow, polished
from heaters_lib.support.checks import Array, Count, Probability, public
from heaters_lib.support.progress import Task, reporting

GAIN = 1e-7  # the most that a best response may gain, as a share of the agent's scale
MOST_VALUES, MOST_ROWS, MOST_MOVES = 4000, 2_000_000, 1000
FIRST_HEIGHT, FIRST_POLISH, LOWEST = 10.0, 1e-3, 1e-100  # with each agent's rewards scaled to 1
PATHS, FIRST_STEPS, GROWTH = 30, 200, 1.15  # each path has so many times the steps of the last
NOISE, FLOOR = 0.3, 1e-5  # of a later path's prior


class StationaryEquilibrium(NamedTuple):
    value: Array  # [agent], from the start
    values: Array  # [agent, state]
    policy: xr.DataArray  # (agent, state, action)
    gain: Array  # [agent]: the most that a best response adds, from any state


class Candidate(NamedTuple):
    play: Play
    gain: Array  # [agent]
    share: float  # the largest gain, over its scale
    is_exact: bool  # to rounding; one that only passes may be far off where much is paid and little decided


@public
def stationary_equilibrium(
    game: MarkovGame,
    *,
    discount: Probability | None = None,
    paths: Count = PATHS,
    informed: bool = False,
    progress: bool = True,
) -> StationaryEquilibrium:
    """Policies, mixed where they must be, that no agent gains by leaving, from any state.

    There is no horizon, and the discount is the game's unless given. Of several equilibria it finds one.
    Exact best responses check the answer; if none passes within so many `paths`, that is an error.
    """
    game = seen_by_solver(game, informed, "stationary_equilibrium")
    _refuse_oversize(game)
    rules = model(game, None, discount)
    if not rules.stop_probability.all():
        raise ValueError("A stationary equilibrium needs a discount under 1, and this one is 1")
    # A constant reward changes nothing in play that never ends, and would only cost digits.
    offset = np.clip(0, rules.rewards.min(axis=0), rules.rewards.max(axis=0)) * (not game.terminal.any())
    scale = np.abs(rules.rewards - offset).max(axis=0)
    scaled = rules._replace(rewards=(rules.rewards - offset) / np.where(scale > 0, scale, 1))
    with reporting("", progress) as task, np.errstate(all="ignore"):
        play, gain, *_ = _search(game, scaled, paths, task)
    values = values_under(rules, play)
    policy = as_policy(game, play.rules, Criterion(None, discount))
    return StationaryEquilibrium(game.start @ values, values.T, policy, scale * gain)


def _refuse_oversize(game: MarkovGame) -> None:
    for size, most, what in (
        (game.n_states * game.n_agents, MOST_VALUES, "states times agents"),
        (game.n_states * math.prod(game.action_counts), MOST_ROWS, "states times joint actions"),
        (sum(game.action_counts), MOST_MOVES, "actions of all agents together"),
    ):
        if size > most:
            raise ValueError(
                f"stationary_equilibrium takes up to {most:,} {what}; {game.name!r} has {size:,}"
            )


def _search(game: MarkovGame, rules: Model, paths: int, task: Task) -> Candidate:
    """Follow the path from uniform play, and polish at each threefold fall of the barrier.

    Where many states turn back at once, the path winds for very long. The search then begins anew, with the
    lowest point so far as its prior, which holds the states that have settled. Noise breaks any symmetry.
    """
    equations, generator = Equations(rules, game.action_counts), np.random.default_rng(0)
    prior, best = equations.normalised(np.ones((game.n_states, len(equations.owners)))), None
    task.enter("seeking an equilibrium")
    for path in range(paths):
        values = values_under(rules, _as_play(prior, game))
        lowest, due = Point(prior, values, FIRST_HEIGHT / rules.stop_probability.min()), FIRST_POLISH
        for step, point in enumerate(follow(equations, prior, lowest, int(FIRST_STEPS * GROWTH**path))):
            lowest = point if point.height < lowest.height else lowest
            task.label = f"path {path + 1} of {paths}, step {step + 1}, barrier {lowest.height:.0e}"
            if point.height < due:
                due, found = point.height / 3, _checked(game, rules, polished(equations, point))
                if found.is_exact:
                    return found
                best = found if best is None or found.share < best.share else best
            if point.height < LOWEST:
                break
        if best and best.share < GAIN:
            return best
        prior = equations.normalised((lowest.chances + FLOOR) * generator.lognormal(0, NOISE, prior.shape))
    outcome = f"the best left a gain of {best.share:.0e} of the payoffs' scale" if best else "none ended"
    raise ValueError(
        f"stationary_equilibrium failed on {game.name!r}: it followed {paths} paths, and {outcome}. "
        "Call it with more paths=, or a lower discount"
    )


def _checked(game: MarkovGame, rules: Model, chances: Array) -> Candidate:
    """A gain is measured against 1 or, if less, what is at stake from its state: no penalty hides it."""
    play, sizes = _as_play(chances, game), np.abs(rules.rewards)
    gains = np.maximum(0, gains_under(game, rules, play))
    stakes = values_under(rules._replace(rewards=sizes), play)
    usual = np.maximum(stakes.max(axis=0), [ordinary_size(own) or 1 for own in sizes.T])
    share = (gains / np.clip(stakes, ROUNDING / GAIN * np.minimum(usual, 1), 1)).max()
    return Candidate(play, gains.max(axis=0), share, share < GAIN and (gains <= ROUNDING * usual).all())


def _as_play(chances: Array, game: MarkovGame) -> Play:
    counts = np.array(game.action_counts)
    policy = np.zeros((game.n_states, game.n_agents, counts.max()))
    policy[:, np.arange(counts.max()) < counts[:, None]] = chances
    return Play(np.ascontiguousarray(policy.swapaxes(0, 1))[None], None, game.action_counts)
