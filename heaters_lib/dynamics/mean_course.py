"""`expected`: the mean course of online Q-learners, from as many paths as it takes to pin it down."""

from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import Field

from heaters_lib.agents.independent.q_learning import QLearning
from heaters_lib.dynamics.averaging import Rules, bytes_per_lane
from heaters_lib.dynamics.paths import follow
from heaters_lib.dynamics.predictable import lineup, refuse_coarse_steps
from heaters_lib.dynamics.scatter import streams
from heaters_lib.dynamics.seats import FixedSeat, LearningSeat
from heaters_lib.envs.criterion import Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import SEPARATE, described, stamped
from heaters_lib.policies import padded, policy_shape
from heaters_lib.support.checks import Array, Count, Index, Integer, validated
from heaters_lib.support.memory import require_memory
from heaters_lib.support.progress import reporting

FEWEST_PATHS, MOST_PATHS = 32, 1024
PRECISION = 0.004  # the standard error to aim for, as a share of what an episode can pay
STRETCHES = 20  # of the training, in each of which that aim holds


@validated
def expected(
    game: MarkovGame,
    learners: Any,
    episodes: Count = 5000,
    steps: Count | None = None,
    *,
    noise: bool = True,
    paths: Annotated[Integer, Field(ge=4, multiple_of=2)] | None = None,
    seed: Index = 0,
    progress: bool = True,
) -> xr.Dataset:
    """What `train` gives on average, for Boltzmann `QLearning` with small steps and for `Fixed`.

    Each value drifts towards its mean target, at alpha times its expected visits, and scatters about that
    drift as sampling would make it. The scatter decides where learning forks, so several paths are averaged.

    Args:
        noise: false leaves only the drift, the limit of ever smaller steps, also for epsilon-greedy play.
        paths: by default from 32 to 1024, by how much they differ. They come in pairs with opposite scatter.
        seed: of the scatter.

    The result is like train's, without the dimension run. docs/dynamics.md has its variables and accuracy.
    """
    criterion = Criterion.of(game).for_training(steps, is_endless=episodes == 1)
    steps = criterion.steps or 0
    learners, random = lineup(game, learners, noise), np.random.default_rng(seed)
    kinds = [LearningSeat if isinstance(learner, QLearning) else FixedSeat for learner in learners]
    noise = noise and LearningSeat in kinds
    count, most = (paths or FEWEST_PATHS, paths or MOST_PATHS) if noise else (1, 1)
    size = most * (bytes_per_lane(game) + 16 * episodes * (game.n_agents + 1))
    require_memory(
        size, f"expected: {most} paths of {episodes:,} episodes in {game.name!r}", "paths or episodes"
    )
    rules = Rules.of(game)
    groups: list[dict[str, Array]] = []
    with reporting("", progress) as task:
        while count > 0:
            task.count("predicting", episodes * steps)
            seats = [
                kind(game, index, learners[index], count, episodes * steps)
                for index, kind in enumerate(kinds)
            ]
            record = follow(game, rules, seats, episodes, steps, streams(random, count), task)
            for seat in seats if noise else ():
                if isinstance(seat, LearningSeat):
                    refuse_coarse_steps(learners[seat.index], seat)
            groups.append(record._asdict() | _tables(game, seats))
            found = {name: np.concatenate([group[name] for group in groups], axis=-1) for name in groups[0]}
            followed = found["lengths"].shape[-1]
            count = min(most, _paths_needed(game, found["returns"], found["lengths"])) - followed

    variables = {
        "returns": (("episode", "agent"), found["returns"].mean(axis=-1)),
        "standard_error": (("episode", "agent"), _standard_error(found["returns"])),
        "lengths": ("episode", found["lengths"].mean(axis=-1)),
        "policy": (SEPARATE, found["policy"].mean(axis=-1)),
        "q": (SEPARATE, found["q"].mean(axis=-1)),
        "path_policy": (("path", *SEPARATE), np.moveaxis(found["policy"], -1, 0)),
    }
    attrs = described(game, learners) | {
        "episodes": episodes,
        "steps": steps,
        "noise": int(noise),
        "seed": seed,
    }
    result = xr.Dataset(variables, attrs=attrs)
    return stamped(
        result.assign_coords({dim: np.arange(n) for dim, n in result.sizes.items()}), game, criterion
    )


def _standard_error(values: Array) -> Array:
    """Of the mean over the last axis. Only the pairs of paths are independent."""
    if values.shape[-1] == 1:
        return np.zeros(values.shape[:-1])
    pairs = (values[..., ::2] + values[..., 1::2]) / 2
    return pairs.std(axis=-1, ddof=1) / np.sqrt(pairs.shape[-1])


def _paths_needed(game: MarkovGame, returns: Array, lengths: Array) -> int:
    means = np.array([part.mean(axis=0) for part in np.array_split(returns, min(STRETCHES, len(returns)))])
    scale = max(np.abs(means).max(), lengths.mean() * np.abs(game.rewards[~game.terminal]).max(initial=0))
    shortfall = _standard_error(means).max() / max(PRECISION * scale, 1e-300)
    return FEWEST_PATHS * int(np.ceil(returns.shape[-1] * shortfall**2 / FEWEST_PATHS))


def _tables(game: MarkovGame, seats: list[FixedSeat]) -> dict[str, Array]:
    """[agent, state, action, path], padded as in a result of `train`."""
    policy = np.array([padded(game, seat.index, np.moveaxis(seat.policy(), -1, 0)) for seat in seats])
    q = np.full((*policy_shape(game), policy.shape[1]), np.nan)
    for seat in seats:
        if isinstance(seat, LearningSeat):
            q[seat.index, : len(seat.table), : seat.table.shape[1]] = seat.table
    return {"policy": np.moveaxis(policy, 1, -1), "q": q}
