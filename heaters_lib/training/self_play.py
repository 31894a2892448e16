"""Self-play: each generation trains against frozen policies from earlier ones."""

from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.agents.independent.fixed import Fixed
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS, criterion_of, stamped
from heaters_lib.exact.bellman import model
from heaters_lib.exact.labelled import one, stationary
from heaters_lib.exact.policies import uniform_table
from heaters_lib.learner import Learner, UnsuitableGame
from heaters_lib.support.checks import Array, Count, Index, public
from heaters_lib.support.interruptions import keeping
from heaters_lib.support.memory import require_memory
from heaters_lib.support.progress import progress_bar
from heaters_lib.training.train import train


@public
def self_play(
    game: MarkovGame,
    learner: Learner,
    generations: Count = 30,
    budget: Count = 10_000,
    steps: Count | None = None,
    runs: Count = 20,
    seed: Index = 0,
    workers: Count | None = None,
    *,
    pool: Count | None = None,
    shared: bool = False,
    initial_policy: Any = None,
    progress: bool = True,
) -> xr.Dataset:
    """Train `learner` in both seats of a two-player game, against a pool of the other seat's past policies.

    The opponent draws a member of the pool afresh at every step. It therefore plays their mean in each
    state, an ordinary policy that `exact` can score. A learner keeps its tables and clocks throughout.

    Args:
        generations: after each, the learners' policies are frozen and join the pools.
        budget: steps that each learner trains in a generation.
        pool: how many of the newest policies a pool keeps. 1 is naive self-play, against the current
            policy; None keeps them all.
        shared: train one learner, against its own past policies. The game must be symmetric.
        initial_policy: generation 0, as [agent, state, action]; uniform by default.

    The other arguments are those of `train`. The result's variables are listed in docs/self-play.md.
    """
    first = (
        uniform_table(game)
        if initial_policy is None
        else stationary(game, one(game, initial_policy).as_given)
    )
    _refuse_unsuitable(game, learner, shared, first)
    require_memory(24 * runs * (generations + 1) * first.size, f"self_play: {runs=} with {generations=}")
    latest = np.tile(first, (runs, generations + 1, 1, 1, 1))
    mixture, rewards = latest.copy(), np.full((runs, generations + 1, 2), np.nan)
    results: dict[int, xr.Dataset] = {}
    settings = {"learner": repr(learner), "generations": generations, "seed": seed}
    settings |= {"pool": pool or "all", "shared": int(shared)}
    done = 1

    def so_far() -> xr.Dataset:
        own = ("learner", "continued", "earlier")
        inherited = {name: value for name, value in results[0].attrs.items() if not name.startswith(own)}
        result = _dataset(latest, mixture, rewards).isel(generation=slice(done))
        return stamped(result, game, criterion_of(results[0], game)).assign_attrs(inherited | settings)

    with (
        keeping(so_far, results, Exception),
        progress_bar("self-play", generations, progress, "generations") as bar,
    ):
        for generation in range(1, generations + 1):
            for seat in (0,) if shared else (0, 1):
                opponent = Fixed(
                    xr.DataArray(mixture[:, generation - 1, 1 - seat], dims=("run", *POLICY_DIMS[1:]))
                )
                results[seat] = result = train(
                    game,
                    (opponent, learner) if seat else (learner, opponent),
                    steps=steps,
                    runs=runs,
                    seed=int(np.random.SeedSequence(seed, spawn_key=(generation, seat)).generate_state(1)[0]),
                    workers=workers,
                    budget=budget,
                    # Without its lengths it counts as no experience, so each new opponent is explored afresh.
                    start=results[seat].drop_vars("lengths") if seat in results else None,
                    progress=False,
                )
                seats = [0, 1] if shared else [seat]
                latest[:, generation, seats] = result.policy.values[:, [seat]]
                rewards[:, generation, seats] = np.nansum(result.returns.values[..., [seat]], axis=1) / budget
            oldest = 0 if pool is None else max(0, generation + 1 - pool)
            mixture[:, generation] = latest[:, oldest : generation + 1].mean(axis=1)
            done += 1
            bar.update()
    return so_far()


def _dataset(latest: Array, mixture: Array, rewards: Array) -> xr.Dataset:
    dims = ("run", "generation", *POLICY_DIMS)
    result = xr.Dataset({"latest": (dims, latest), "mixture": (dims, mixture), "reward": (dims[:3], rewards)})
    return result.assign_coords({dim: np.arange(size) for dim, size in result.sizes.items()})


def _refuse_unsuitable(game: MarkovGame, learner: Learner, shared: bool, first: Array) -> None:
    if game.n_agents != 2:
        raise UnsuitableGame(f"self_play needs two players, and {game.name!r} has {game.n_agents}")
    if learner.history_dependent:
        raise ValueError(
            f"self_play: {type(learner).__name__}'s play depends on history, so it has no policy to freeze"
        )
    if shared and not _is_symmetric(game):
        raise UnsuitableGame(
            f"self_play: shared=True needs a game that is the same from both seats, and {game.name!r} is not"
        )
    if shared and not np.array_equal(first[0], first[1]):
        raise ValueError("self_play: shared=True needs the same initial_policy in both seats")


def _is_symmetric(game: MarkovGame) -> bool:
    """Whether swapping the two actions swaps the mean rewards, and leads to the same states."""
    if len(set(game.action_counts)) > 1:
        return False
    if not game.has_common_state:
        return False
    first, second = game.expected_rewards
    if np.abs(first - second.swapaxes(1, 2)).max() > 1e-12 * np.abs(first).max():
        return False
    kernel = model(game, None, discount=0.5).kernel  # sparse; any discount would do
    swapped = np.arange(kernel.shape[0]).reshape(-1, *game.action_counts).swapaxes(1, 2).ravel()
    return bool(abs(kernel - kernel[swapped]).max() <= 1e-12)
