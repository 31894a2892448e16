"""Where selfish play comes to rest."""

import itertools
from collections import Counter
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import DEFAULT_STEPS, Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS, stamped
from heaters_lib.exact.bellman import model
from heaters_lib.exact.best_responses import Deviation, best_response_gain
from heaters_lib.exact.evaluation import evaluate, occupancy
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.policies import play
from heaters_lib.exact.stationary.search import PATHS, stationary_equilibrium
from heaters_lib.support.checks import Array, Count, Index, Probability, public

MAX_ROUNDS = 100  # of replies from one start, after which it counts as cycling
FEW_VALUES, FEW_PATHS = 200, 2  # with more states times agents, the search for a mixed one is kept short
SAME = 1e-6  # equilibria are listed once if their payoffs, and their play, differ by less than this share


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
    """The equilibria at which best replies come to rest, from random policies; worst sum first.

    Replies are to the criterion that learners use: no horizon, and the game's discount or `search_discount`.
    For each equilibrium the result holds `policy`, the `share` of starts that reach it, each agent's `gain`
    from deviating by that criterion, and its `payoff` and `horizon_gain` over `steps`. The list may be
    incomplete. If every start cycles it holds `stationary_equilibrium`'s, with a share of 0; if that cannot
    be had it is empty, and the attribute `unsolved` says why.
    """
    game = seen_by_solver(game, informed, "find_equilibria")
    criterion = Criterion.of(game).for_returns(steps)
    steps = criterion.steps
    generator = np.random.default_rng(seed)
    actions, rules = np.eye(max(game.action_counts)), model(game, None, search_discount)
    replies: dict[tuple[int, bytes], Array] = {}

    def reply(policy: Array, agent: int) -> Array:
        key = agent, np.delete(policy, agent, axis=0).tobytes()
        if key not in replies:
            replies[key] = Deviation(game, rules, play(game, policy[None], None), agent).policy()[0]
        return replies[key]

    def settle(policy: Array, first: int) -> bytes | None:
        seen = set()
        for _ in range(MAX_ROUNDS):
            before = policy.tobytes()
            seen.add(before)
            for agent in np.roll(range(game.n_agents), -first):
                policy = reply(policy, agent)
            if policy.tobytes() in seen:
                return before if policy.tobytes() == before else None
        return None

    counts = np.array(game.action_counts)[:, None]
    reached = Counter(
        settle(actions[generator.integers(counts, size=(game.n_agents, game.n_states))], first)
        for first in itertools.islice(itertools.cycle(range(game.n_agents)), starts)
    )
    shape = (game.n_agents, game.n_states, len(actions))
    found: list[dict[str, Any]] = []
    for key, count in reached.most_common():
        if key is not None:
            _add(found, game, np.frombuffer(key).reshape(shape), count / starts, steps)
    notes = {}
    if not found:
        try:
            mixed = mixed_equilibrium(game, search_discount)
        except ValueError as error:
            notes["unsolved"] = str(error)
        else:
            _add(found, game, mixed, 0.0, steps)
    found.sort(key=lambda entry: entry["payoff"].sum())
    for entry in found:
        entry["gain"] = best_response_gain(game, entry["policy"], None, search_discount)
        entry["horizon_gain"] = best_response_gain(game, entry["policy"], steps)
    if search_discount is not None and not (steps and criterion.chosen):
        criterion = Criterion(steps, search_discount, "window")  # which counts for equilibrium alone
    listed = _dataset(found, dict(zip(POLICY_DIMS, shape, strict=True)))
    return stamped(listed, game, criterion).assign_attrs(notes)


def mixed_equilibrium(game: MarkovGame, discount: float | None) -> Array:
    paths = PATHS if game.n_states * game.n_agents <= FEW_VALUES else FEW_PATHS
    return stationary_equilibrium(game, discount=discount, paths=paths).policy.values


def _add(found: list[dict[str, Any]], game: MarkovGame, policy: Array, share: float, steps: Any) -> None:
    """Policies that differ only where play hardly ever goes are one equilibrium."""
    payoff, visits = evaluate(game, policy, steps), occupancy(game, policy, steps or DEFAULT_STEPS)
    for entry in found:
        apart = visits @ np.abs(policy - entry["policy"]).max(axis=(0, 2))
        if np.allclose(entry["payoff"], payoff, rtol=SAME, atol=0) and apart <= SAME * visits.sum():
            entry["share"] += share
            return
    found.append({"policy": policy, "payoff": payoff, "share": share})


def _dataset(found: list[dict[str, Any]], sizes: dict[str, int]) -> xr.Dataset:
    dims = {"policy": POLICY_DIMS, "share": ()} | dict.fromkeys(
        ("payoff", "gain", "horizon_gain"), ("agent",)
    )
    variables = {}
    for name, own in dims.items():
        shape = (len(found), *(sizes[dim] for dim in own))
        variables[name] = (("equilibrium", *own), np.reshape([entry[name] for entry in found], shape))
    coords = {dim: np.arange(size) for dim, size in (sizes | {"equilibrium": len(found)}).items()}
    return xr.Dataset(variables, coords)
