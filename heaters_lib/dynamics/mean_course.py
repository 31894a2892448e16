"""`expected`: the mean course of online Q-learners, from as many paths as it takes to pin it down."""

from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import Field

from heaters_lib.agents.independent.q_learning import QLearning
from heaters_lib.dynamics.averaging import Rules, bytes_per_lane
from heaters_lib.dynamics.luck import luck_decides
from heaters_lib.dynamics.paths import follow
from heaters_lib.dynamics.predictable import lineup, refuse_coarse_steps
from heaters_lib.dynamics.scatter import streams
from heaters_lib.dynamics.seats import FixedSeat, LearningSeat
from heaters_lib.envs.criterion import Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS, described, stamped
from heaters_lib.policies import padded, policy_shape
from heaters_lib.support.checks import Array, Count, Index, Integer, public
from heaters_lib.support.memory import require_memory
from heaters_lib.support.progress import reporting
from heaters_lib.training.train import train

FEWEST_PATHS, MANY_PATHS = 32, 1024
# Standard errors, as shares of the range of what an episode can pay. About 5,000 paths always reach 1%.
PRECISION, LEAST_PRECISION = 0.004, 0.01  # the aim up to MANY_PATHS, and beyond them
STRETCHES = 20  # of the training, in each of which these hold
CHEAP_STEPS = 20_000_000  # that are sampled in any case, since few runs would miss a rare course


@public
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
    Where one step can decide an episode, as a terminal outcome does, the paths are runs of `train` instead.

    Args:
        noise: false leaves only the drift, the limit of ever smaller steps, also for epsilon-greedy play.
        paths: by default 32 or more, by how much they differ. They come in pairs with opposite scatter.
        seed: of the scatter.

    The result is like train's, without the dimension run. docs/dynamics.md has its variables and accuracy.
    """
    criterion = Criterion.of(game).for_training(steps, is_endless=episodes == 1)
    steps = criterion.steps or 0
    learners, random = lineup(game, learners, noise), np.random.default_rng(seed)
    kinds = [LearningSeat if isinstance(learner, QLearning) else FixedSeat for learner in learners]

    def seated(count: int) -> list[FixedSeat]:
        return [
            kind(game, index, learners[index], count, episodes * steps) for index, kind in enumerate(kinds)
        ]

    rules = Rules.of(game)
    is_sampled = noise and luck_decides(game, rules, seated(1))
    noise = is_sampled or (noise and LearningSeat in kinds)
    cheap = is_sampled * min(MANY_PATHS, CHEAP_STEPS // (episodes * steps * FEWEST_PATHS) * FEWEST_PATHS)
    paths = paths if noise else 1
    count, followed = paths or max(FEWEST_PATHS, cheap), 0
    groups: list[dict[str, Array]] = []
    with reporting("", progress) as task:
        while count > 0:
            _refuse_oversize(game, episodes, paths or max(MANY_PATHS, followed + count))
            if is_sampled:
                task.enter("sampling")
                runs = train(
                    game, learners, episodes, steps, count, int(random.integers(2**62)), progress=False
                )
                runs = runs.assign(q=runs.get("q", runs.policy * np.nan)).transpose(..., "run")
                groups.append({name: runs[name].values for name in ("returns", "lengths", "policy", "q")})
            else:
                task.count("predicting", episodes * steps)
                seats = seated(count)
                record = follow(game, rules, seats, episodes, steps, streams(random, count), task)
                for seat in seats if noise else ():
                    if isinstance(seat, LearningSeat):
                        refuse_coarse_steps(learners[seat.index], seat)
                groups.append(record._asdict() | _tables(game, seats))
            found = {name: np.concatenate([group[name] for group in groups], axis=-1) for name in groups[0]}
            followed += count
            count = (paths or _paths_needed(game, found["returns"], found["lengths"])) - followed

    variables = {
        "returns": (("episode", "agent"), found["returns"].mean(axis=-1)),
        "standard_error": (("episode", "agent"), _standard_error(found["returns"])),
        "lengths": ("episode", found["lengths"].mean(axis=-1)),
        "policy": (POLICY_DIMS, found["policy"].mean(axis=-1)),
        "q": (POLICY_DIMS, found["q"].mean(axis=-1)),
        "path_policy": (("path", *POLICY_DIMS), np.moveaxis(found["policy"], -1, 0)),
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


def _refuse_oversize(game: MarkovGame, episodes: int, paths: int) -> None:
    size = paths * (bytes_per_lane(game) + 16 * episodes * (game.n_agents + 1))
    require_memory(
        size, f"expected: {paths} paths of {episodes:,} episodes in {game.name!r}", "paths or episodes"
    )


def _standard_error(values: Array) -> Array:
    """Of the mean over the last axis. Only the pairs of paths are independent."""
    if values.shape[-1] == 1:
        return np.zeros(values.shape[:-1])
    pairs = (values[..., ::2] + values[..., 1::2]) / 2
    return pairs.std(axis=-1, ddof=1) / np.sqrt(pairs.shape[-1])


def _paths_needed(game: MarkovGame, returns: Array, lengths: Array) -> int:
    means = np.array([part.mean(axis=0) for part in np.array_split(returns, min(STRETCHES, len(returns)))])
    rounding = 1e-9 * np.abs(means).max() + 1e-300
    scale = np.maximum(_range_of_returns(game, lengths.max()), rounding)
    variance = returns.shape[-1] * (_standard_error(means) / scale).max() ** 2
    needed = max(min(variance / PRECISION**2, MANY_PATHS), variance / LEAST_PRECISION**2)
    return FEWEST_PATHS * int(np.ceil(needed / FEWEST_PATHS))


def _range_of_returns(game: MarkovGame, steps: float) -> Array:
    """[agent]. A constant bonus leaves it as it is, unless an episode can end and so forgo the bonus."""
    if not game.terminal.any():
        return steps * np.ptp(game.rewards, axis=0)
    extremes = game.rewards * np.where(game.terminal, 1, steps)[:, None]
    return extremes.max(axis=0, initial=0) - extremes.min(axis=0, initial=0)


def _tables(game: MarkovGame, seats: list[FixedSeat]) -> dict[str, Array]:
    """[agent, state, action, path], padded as in a result of `train`."""
    policy = np.array([padded(game, seat.index, np.moveaxis(seat.policy(), -1, 0)) for seat in seats])
    q = np.full((*policy_shape(game), policy.shape[1]), np.nan)
    for seat in seats:
        if isinstance(seat, LearningSeat):
            q[seat.index, : len(seat.table), : seat.table.shape[1]] = seat.table
    return {"policy": np.moveaxis(policy, 1, -1), "q": q}
