"""A mixed stationary Nash equilibrium of any discounted game, verified by best responses."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from heaters_lib.envs.criterion import Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria import solve_minimax
from heaters_lib.exact.bellman import ROUNDING, Endless, Model
from heaters_lib.exact.best_responses import gains_under
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.labelled import SinglePolicy, seen_by_solver, solved
from heaters_lib.exact.markov_chains import levels
from heaters_lib.exact.optimum import best_together
from heaters_lib.exact.policies import Profile, uniform_table
from heaters_lib.exact.scales import ordinary_size
from heaters_lib.exact.stationary.equations import Equations, Point
from heaters_lib.exact.stationary.path import follow, polished
from heaters_lib.support.checks import Array, Count, Probability, public
from heaters_lib.support.progress import Task, reporting

GAIN = 1e-7  # the most that a best response may gain, as a share of the agent's scale
MOST_VALUES, MOST_ROWS, MOST_MOVES = 4000, 2_000_000, 1000
FIRST_HEIGHT, FIRST_POLISH, LOWEST = 10.0, 1e-3, 1e-100  # with each agent's rewards scaled to 1
PATHS, FIRST_STEPS, GROWTH = 30, 200, 1.15  # each path has so many times the steps of the last
NEWTON_STEPS = 30
NOISE, FLOOR = 0.3, 1e-5  # of a later path's prior


class StationaryEquilibrium(NamedTuple):
    """The answer of `stationary_equilibrium`: a policy, its values, and the check that it is an equilibrium.

    Attributes
    ----------
    value : ndarray
        The discounted returns from the game's start, [agent].
    values : ndarray
        The discounted returns from each state, [agent, state].
    policy : DataArray
        Probabilities [agent, state, action]. `evaluate` scores them without a horizon too, so to compare
        them with a result of `train`, pass it `steps=result.steps`.
    gain : ndarray
        The most that an exact best response adds to the return, from any state, [agent].

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> found = exact.stationary_equilibrium(envs.prisoners_dilemma())
    >>> found.value.round(6), found.gain.round(6)
    (array([1., 1.]), array([0., 0.]))
    """

    value: Array
    values: Array
    policy: SinglePolicy
    gain: Array


class Candidate(NamedTuple):
    profile: Profile
    gain: Array  # [agent]
    share: float  # the largest gain, over its scale
    is_exact: bool  # to rounding; one that only passes may be far off where much is paid and little decided


@public
def stationary_equilibrium(
    game: MarkovGame,
    *,
    discount: Probability | None = None,
    paths: Count = PATHS,
    homotopy: bool = False,
    informed: bool = False,
    progress: bool = True,
) -> StationaryEquilibrium:
    """Find a stationary Nash equilibrium (a Markov perfect equilibrium) of a discounted stochastic game.

    No agent gains by deviating from it in any state, reachable or not. It is mixed where it must be. Every
    discounted game has one, by Fink's theorem. There is no horizon.

    Parameters
    ----------
    game : MarkovGame
        The game, with any number of agents. States times joint actions may be 2 million, and all agents'
        actions together 1,000. A search, which a common reward or a zero sum seldom needs, also limits
        states times agents to 4,000. It is erratic: it may take minutes for 150 states, and hours near that.
    discount : float, optional
        The discount factor: by default the game's. It may be 1 if no state can come twice.
    paths : int
        The most homotopy paths to follow. Each begins where the last one came nearest to an equilibrium.
    homotopy : bool
        True follows the path from uniform play even with a common reward or a zero sum. In a team game, that
        can lead to an equilibrium that is worse than the optimum.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.
    progress : bool
        Whether a long search shows its progress.

    Returns
    -------
    StationaryEquilibrium
        The `policy`, its `value` from the start and its `values` in every state, and the `gain` that an
        exact best response still has.

    Raises
    ------
    ValueError
        If the game is too large, or if best responses confirm no answer within so many `paths`.

    See Also
    --------
    best_response_gain : Test whether a policy or a result is an equilibrium.
    find_equilibria : A list of deterministic equilibria.

    Notes
    -----
    With one agent or a common reward it finds the optimum, and with a zero sum the minimax policy. Otherwise
    it finds one of the equilibria, the same at every call, which need be neither the best nor the worst.
    The method is then a homotopy with a logarithmic barrier, an idea due to Harsanyi and, for stochastic
    games, to Dang, Herings and Li. It was built without sight of their papers. The manual's page "Exact
    values" describes the method, its check and its speed.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> exact.stationary_equilibrium(envs.rock_paper_scissors()).policy.values[:, 0].round(3)
    array([[0.333, 0.333, 0.333],
           [0.333, 0.333, 0.333]])
    """
    game = seen_by_solver(game, informed, "stationary_equilibrium")
    is_simple = not homotopy and (game.is_cooperative or game.is_zero_sum)
    _refuse_oversize(game, for_a_path=not is_simple)
    model = Model.of(game._spelled_out(), None, discount)
    stop = model.stop_probability.min()  # 1 over the length of play
    if not stop and (groups := levels(model.unshared())):
        stop = 1 / len(groups)
    if not stop:
        raise ValueError("A stationary equilibrium needs a discount under 1, since a state can come twice")
    # A constant reward changes nothing in play that never ends, and would only cost digits.
    offset = np.clip(0, model.rewards.min(axis=0), model.rewards.max(axis=0)) * (not game.terminal.any())
    scale = np.abs(model.rewards - offset).max(axis=0)
    scaled = model._replace(rewards=(model.rewards - offset) / np.where(scale > 0, scale, 1))
    with reporting("", progress) as task, np.errstate(all="ignore"):
        found = _short_way(game, scaled) if is_simple else None
        profile, gain, *_ = found or _search(game, scaled, stop, paths, task)
    values = values_under(model, profile)
    policy = solved(game, profile.tables, Criterion(None, discount))
    return StationaryEquilibrium(game.start @ values, values.T, policy, scale * gain)


def _refuse_oversize(game: MarkovGame, for_a_path: bool) -> None:
    for size, most, what in (
        (game.n_states * game.n_agents * for_a_path, MOST_VALUES, "states times agents if it must search"),
        (game.n_states * math.prod(game.action_counts), MOST_ROWS, "states times joint actions"),
        (sum(game.action_counts), MOST_MOVES, "actions of all agents together"),
    ):
        if size > most:
            raise ValueError(f"stationary_equilibrium takes up to {most:,} {what}; this game has {size:,}")


def _short_way(game: MarkovGame, model: Model) -> Candidate | None:
    """The optimum of a common reward, or the minimax policy, if best responses confirm it."""
    with suppress(Endless):
        found = _checked(game, model, (_optimal if game.is_cooperative else _minimax)(game, model))
        if found.is_exact:
            return found
    _refuse_oversize(game, for_a_path=True)
    return None


def _optimal(game: MarkovGame, model: Model) -> Profile:
    chosen = best_together(model._replace(rewards=model.rewards[:, :1]), None).choices
    actions = np.stack(np.unravel_index(chosen, game.action_counts), axis=1)
    return Profile(np.eye(max(game.action_counts))[actions], None, game.action_counts)


def _minimax(game: MarkovGame, model: Model) -> Profile:
    """Newton's method for Shapley's equation (Pollatschek and Avi-Itzhak, 1969), which may cycle."""
    values = values_under(model, Profile(uniform_table(game)[None], None, game.action_counts))
    for _ in range(NEWTON_STEPS):
        stages = model.look_ahead(values)[..., 0].copy().reshape(-1, *game.action_counts)
        profile = _as_profile(np.array([np.concatenate(solve_minimax(q)[1:]) for q in stages]), game)
        before, values = values, values_under(model, profile)
        if np.abs(values - before).max() <= ROUNDING * np.abs(values).max(initial=1):
            break
    return profile


def _search(game: MarkovGame, model: Model, stop: float, paths: int, task: Task) -> Candidate:
    """Follow the path from uniform play, and polish at each threefold fall of the barrier.

    Where many states turn back at once, the path winds for very long. The search then begins anew, with the
    lowest point so far as its prior, which holds the states that have settled. Noise breaks any symmetry.
    """
    equations, generator = Equations(model, game.action_counts), np.random.default_rng(0)
    prior, best = equations.normalised(np.ones((game.n_states, len(equations.owners)))), None
    task.enter("seeking an equilibrium")
    for path in range(paths):
        values = values_under(model, _as_profile(prior, game))
        lowest, due = Point(prior, values, FIRST_HEIGHT / stop), FIRST_POLISH
        for step, point in enumerate(follow(equations, prior, lowest, int(FIRST_STEPS * GROWTH**path))):
            lowest = point if point.height < lowest.height else lowest
            task.label = f"path {path + 1} of {paths}, step {step + 1}, barrier {lowest.height:.0e}"
            if point.height < due:
                due = point.height / 3
                found = _checked(game, model, _as_profile(polished(equations, point), game))
                if found.is_exact:
                    return found
                best = found if best is None or found.share < best.share else best
            if point.height < LOWEST:
                break
        if best and best.share < GAIN:
            return best
        prior = equations.normalised((lowest.policy + FLOOR) * generator.lognormal(0, NOISE, prior.shape))
    outcome = f"the best left a gain of {best.share:.0e} of the payoffs' scale" if best else "none ended"
    raise ValueError(
        f"stationary_equilibrium failed on {game.name!r}: it followed {paths} paths, and {outcome}. "
        "Call it with more paths=, or a lower discount"
    )


def _checked(game: MarkovGame, model: Model, profile: Profile) -> Candidate:
    """A gain is measured against 1 or, if less, what is at stake from its state: no penalty hides it."""
    sizes = np.abs(model.rewards)
    gains = np.maximum(0, gains_under(game, model, profile))
    stakes = values_under(model._replace(rewards=sizes), profile)
    usual = np.maximum(stakes.max(axis=0), [ordinary_size(own) or 1 for own in sizes.T])
    share = (gains / np.clip(stakes, ROUNDING / GAIN * np.minimum(usual, 1), 1)).max()
    return Candidate(profile, gains.max(axis=0), share, share < GAIN and (gains <= ROUNDING * usual).all())


def _as_profile(by_move: Array, game: MarkovGame) -> Profile:
    counts = np.array(game.action_counts)
    policy = np.zeros((game.n_states, game.n_agents, counts.max()))
    policy[:, np.arange(counts.max()) < counts[:, None]] = by_move
    return Profile(np.ascontiguousarray(policy.swapaxes(0, 1))[None], None, game.action_counts)
