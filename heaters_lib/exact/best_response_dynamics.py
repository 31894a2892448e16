"""Where selfish play comes to rest, and what that costs."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import DEFAULT_STEPS, Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS, with_labels
from heaters_lib.equilibria.solvers import all_nash, oversize
from heaters_lib.exact.bellman import ROUNDING, Model
from heaters_lib.exact.best_responses import InducedMDP, best_response_gain
from heaters_lib.exact.evaluation import evaluate, occupancy
from heaters_lib.exact.labelled import Table, seen_by_solver
from heaters_lib.exact.optimum import team_optimum
from heaters_lib.exact.policies import Profile
from heaters_lib.exact.stationary.search import PATHS, stationary_equilibrium
from heaters_lib.policies import policy_shape
from heaters_lib.support.checks import Array, Count, Index, Probability, public

MAX_ROUNDS = 100  # of best responses from one start, after which it counts as cycling
FEW_VALUES, FEW_PATHS = 200, 2  # with more states times agents, the search for a mixed one is kept short
SAME = 1e-6  # equilibria are listed once if their payoffs, and their play, differ by less than this share
_DIMS = {"policy": POLICY_DIMS, "share": ()} | dict.fromkeys(("payoff", "gain", "horizon_gain"), ("agent",))


def _rest_points(game: MarkovGame, model: Model, starts: int, seed: int) -> list[tuple[Array, float]]:
    """Let the agents best-respond in turn. Gives the policies reached, with their shares of the starts."""
    generator, counts = np.random.default_rng(seed), np.array(game.action_counts)[:, None]
    responses: dict[tuple[int, bytes], Array] = {}
    reached: Counter[bytes] = Counter()
    for start in range(starts):
        policy = np.eye(counts.max())[generator.integers(counts, size=(game.n_agents, game.n_states))]
        seen: list[bytes] = []
        while policy.tobytes() not in seen and len(seen) < MAX_ROUNDS:
            seen.append(policy.tobytes())
            for agent in np.roll(range(game.n_agents), -start):
                key = agent, np.delete(policy, agent, axis=0).tobytes()
                if key not in responses:
                    profile = Profile.of(game, policy[None], None)
                    responses[key] = InducedMDP(game, model, profile, agent).policy()[0]
                policy = responses[key]
        if policy.tobytes() == seen[-1]:
            reached[seen[-1]] += 1
    legal = game.mask.folded if game.mask else np.asarray
    return [(legal(np.frombuffer(key).reshape(policy.shape)), n / starts) for key, n in reached.most_common()]


def _mixed_equilibrium(game: MarkovGame, discount: float | None) -> Array:
    paths = PATHS if game.n_states * game.n_agents <= FEW_VALUES else FEW_PATHS
    # A team's optimum would say nothing about how badly it can do.
    found = stationary_equilibrium(game, discount=discount, paths=paths, homotopy=game.is_cooperative)
    return found.policy.values


def _distinct(game: MarkovGame, found: list[tuple[Array, float]], steps: int | None) -> list[dict[str, Any]]:
    """Policies that differ only where play hardly ever goes count as one. The lowest sum comes first."""
    kept: list[dict[str, Any]] = []
    for policy, share in found:
        payoff, visits = evaluate(game, policy, steps), occupancy(game, policy, steps or DEFAULT_STEPS)
        for entry in kept:
            apart = visits @ np.abs(policy - entry["policy"]).max(axis=(0, 2))
            if np.allclose(entry["payoff"], payoff, rtol=SAME, atol=0) and apart <= SAME * visits.sum():
                entry["share"] += share
                break
        else:
            kept.append({"policy": policy, "share": share, "payoff": payoff})
    return sorted(kept, key=lambda entry: entry["payoff"].sum())


@public
def find_equilibria(
    game: MarkovGame,
    steps: Horizon = "own",
    starts: Count = 20,
    seed: Index = 0,
    search_discount: Probability | None = None,
    *,
    informed: bool = False,
) -> xr.Dataset:
    """List the Nash equilibria that best-response dynamics reach from random policies, lowest sum first.

    The agents, of which there may be any number, take turns to play a best response until none changes. They
    respond as learners do: without a horizon, and at a discount. The list may be incomplete.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    steps : int, None or "own"
        The number of steps over which `payoff` and `horizon_gain` are counted, without a discount, or None
        for no horizon. "own" is the game's number, or else 500. It has no effect on the search.
    starts : int
        The number of random deterministic policies from which to start.
    seed : int
        The seed for drawing them.
    search_discount : float, optional
        The discount of the best responses. By default it is the game's.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    Dataset
        These variables, each with `equilibrium` as its first dimension:

        - `policy` [agent, state, action]: the probabilities.
        - `share`: the share of the starts that reach it.
        - `payoff` [agent]: the return over `steps`.
        - `gain` [agent]: what a best response gains by the search's own criterion, which is zero.
        - `horizon_gain` [agent]: what a best response gains over `steps`.

    See Also
    --------
    best_response_gain : Test whether a policy or a result is an equilibrium.
    pure_equilibria : All the deterministic equilibria of a small game.
    stationary_equilibrium : One equilibrium, which may be mixed.
    price_of_anarchy : The optimum over the worst equilibrium.

    Notes
    -----
    Best responses come to rest only at deterministic equilibria. Two are listed as one if they earn the same
    and differ only where play hardly ever goes.

    If every start cycles, the list holds the answer of `stationary_equilibrium`, with a share of 0. That
    search is kept to two paths where states times agents exceed 200. If it fails too, the list is empty, and
    its attribute `unsolved` says why.

    Examples
    --------
    In the stag hunt, both hunt the hare or both hunt the stag:

    >>> from heaters_lib import envs, exact
    >>> exact.find_equilibria(envs.stag_hunt(), steps=1).payoff.values
    array([[3., 3.],
           [4., 4.]])
    """
    game = seen_by_solver(game, informed, "find_equilibria")
    criterion = Criterion.of(game).for_returns(steps)
    steps, notes = criterion.steps, {}
    found = _rest_points(game, Model.of(game, None, search_discount), starts, seed)
    try:
        found = found or [(_mixed_equilibrium(game, search_discount), 0.0)]
    except ValueError as error:
        notes["unsolved"] = str(error)
    entries = _distinct(game, found, steps)
    for entry in entries:
        entry["gain"] = best_response_gain(game, entry["policy"], None, search_discount)
        entry["horizon_gain"] = best_response_gain(game, entry["policy"], steps)
    sizes = dict(zip((*POLICY_DIMS, "equilibrium"), (*policy_shape(game), len(entries)), strict=True))
    variables = {}
    for name, own in _DIMS.items():
        dims = ("equilibrium", *own)
        variables[name] = dims, np.reshape([entry[name] for entry in entries], [sizes[dim] for dim in dims])
    listed = xr.Dataset(variables, {dim: np.arange(size) for dim, size in sizes.items()}, notes)
    if search_discount is not None and not (steps and criterion.chosen):
        criterion = Criterion(steps, search_discount, "window")  # which counts for equilibrium alone
    return with_labels(listed, game, criterion)


class AtLeast(float):
    """A float that prints as the lower bound that it is. `price_of_anarchy` may return one.

    Examples
    --------
    >>> from heaters_lib import exact
    >>> bound = exact.AtLeast(3.0214)
    >>> f"{bound:.2f}", bound > 3
    ('at least 3.02', True)
    """

    def __repr__(self) -> str:
        return f"at least {float(self)}"

    def __format__(self, spec: str) -> str:
        return f"at least {float(self):{spec}}"


@public
def price_of_anarchy(
    game: MarkovGame,
    steps: Horizon = "own",
    starts: Count = 20,
    seed: Index = 0,
    search_discount: Probability | None = None,
    *,
    informed: bool = False,
) -> float:
    """Compute the team optimum divided by the lowest sum of returns at a stationary Nash equilibrium.

    This measure of what selfish play costs is due to Koutsoupias and Papadimitriou (1999). The
    equilibria are those of agents that discount without a horizon, as learners do, and what they earn is then
    counted over `steps`. So the ratio includes the cost of their impatience; `steps=None` leaves that out.

    Parameters
    ----------
    game : MarkovGame
        The game, with any number of agents. No equilibrium may earn a negative sum.
    steps : int, None or "own"
        The number of steps to count, or None for no horizon. "own" is the game's number, or else 500.
    starts : int
        The number of random policies from which `find_equilibria` starts.
    seed : int
        The seed for drawing them.
    search_discount : float, optional
        The discount at which equilibria are sought. By default it is the game's.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    float or AtLeast
        The ratio, which is infinite if an equilibrium earns nothing and the optimum earns more. It is exact
        in a matrix game of two players with up to about 10 actions each, where every equilibrium counts,
        mixed or pure. Elsewhere only those of `find_equilibria` and `stationary_equilibrium` count. A worse
        one may exist, so the answer is then a float that prints as "at least 3.02".

    See Also
    --------
    team_optimum : The numerator.
    find_equilibria : The equilibria and their returns.

    Examples
    --------
    Two prisoners could earn 3 each, and earn 1 each at the equilibrium:

    >>> from heaters_lib import envs, exact
    >>> exact.price_of_anarchy(envs.prisoners_dilemma())
    3.0
    """
    game = seen_by_solver(game, informed, "price_of_anarchy")
    steps = Criterion.of(game).for_returns(steps).steps
    is_matrix = (game.n_agents, game.n_states) == (2, 1) and not game.terminal.any() and not game.mask
    if is_exact := is_matrix and not oversize("highest-sum", *game.action_counts):
        # The sum is linear in each player's strategy, so it is lowest at an extreme equilibrium.
        policies: list[Table] = [[own[None] for own in all_nash(*game.expected_rewards[:, 0])[-1]]]
    else:
        found = find_equilibria(game, steps, starts, seed, search_discount)
        if not found.sizes["equilibrium"]:
            raise ValueError(f"No equilibrium found: best responses cycle from every start. {found.unsolved}")
        policies = [found.policy.values[0]]
        with suppress(ValueError):  # the bound holds without it
            policies += [_mixed_equilibrium(game, search_discount)] if found.share.any() else []
    worst = min(policies, key=lambda policy: evaluate(game, policy, steps).sum())
    lowest, best = evaluate(game, worst, steps).sum(), team_optimum(game, steps)
    if abs(lowest) <= 100 * ROUNDING * evaluate(game.replace(rewards=abs(game.rewards)), worst, steps).sum():
        lowest = 0
    if lowest < 0:
        raise ValueError("price_of_anarchy is a ratio, and an equilibrium here earns a negative sum")
    price = float(best / lowest) if lowest else np.inf if best else 1.0
    return price if is_exact else AtLeast(price)
