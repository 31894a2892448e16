"""Self-play: each generation trains against frozen policies from earlier ones."""

import numpy as np
import xarray as xr

from heaters_lib.agents.independent.fixed import Fixed
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS, criterion_of, with_labels
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.labelled import one, stationary
from heaters_lib.exact.policies import uniform_table
from heaters_lib.learner import Learner, UnsuitableGame
from heaters_lib.policies import Policy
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
    initial_policy: Policy | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Train a learner by self-play, against frozen copies of past policies, in a two-player game.

    In each generation, each seat's learner trains against the other seat's pool of past policies. Then both
    policies are frozen and join their pools. The opponent draws a member of its pool afresh at every step,
    so it plays their mean in each state. In a matrix game, that is close to fictitious play.

    Parameters
    ----------
    game : MarkovGame
        A game of two players.
    learner : Learner
        Any learner that can play beside a fixed policy, and whose play depends on the state alone. It keeps
        its tables from one generation to the next.
    generations : int
        How many times the policies are frozen.
    budget : int
        Steps that each learner trains in a generation.
    steps : int, optional
        The steps after which an episode is cut off: by default `game.steps`, or 500.
    runs : int
        Independent repetitions of the experiment.
    seed : int
        Together with a run's number, it fixes all that run's random numbers.
    workers : int, optional
        Threads: by default one for each core.
    pool : int, optional
        How many of the newest policies a pool keeps: by default all. 1 is naive self-play, against the
        current policy.
    shared : bool
        True trains one learner against its own past, instead of one for each seat. The game must be the same
        from both seats, state for state: rock-paper-scissors is, and soccer, a mirror image, is not.
    initial_policy : array or DataArray, optional
        Generation 0, as probabilities [agent, state, action]: by default uniform. It is the pool's first
        member; the learner itself starts afresh.
    progress : bool
        Whether to show a line of progress in a notebook or a terminal.

    Returns
    -------
    xarray.Dataset
        Its attributes record the game, the learner, the settings, the seed and the versions.

        - `latest` [run, generation, agent, state, action]: the policy that was frozen after each generation,
          as probabilities without exploration.
        - `mixture`, with the same dimensions: the mean of the pool, and so the next generation's opponent.
          This is usually the policy to keep. With `pool=1` it equals `latest`.
        - `reward` [run, generation, agent]: the mean reward per step while training; NaN for generation 0.

    See Also
    --------
    train : Learners that all change at every step.
    heaters_lib.exact.best_response_gain : The exploitability of a mixture.

    Examples
    --------
    >>> from heaters_lib import agents, envs, self_play
    >>> result = self_play(envs.rock_paper_scissors(), agents.QLearning(), generations=30, runs=2)
    >>> result.mixture.isel(generation=-1).mean(["run", "agent"]).values.round(1)  # near a third each
    array([[0.3, 0.3, 0.3]])
    """
    first = uniform_table(game)
    if initial_policy is not None:
        first = stationary(game, one(game, initial_policy).as_given)
    first = game.policy_mask.folded(first) if game.policy_mask else first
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
        dims = ("run", "generation", *POLICY_DIMS)
        variables = {"latest": (dims, latest), "mixture": (dims, mixture), "reward": (dims[:3], rewards)}
        coords = dict(zip(dims, map(np.arange, latest.shape), strict=True))
        result = xr.Dataset(variables, coords).isel(generation=slice(done))
        return with_labels(result, game, criterion_of(results[0], game)).assign_attrs(inherited | settings)

    with (
        keeping(so_far, results, Exception),
        progress_bar("self-play", generations, progress, "generations") as bar,
    ):
        for generation in range(1, generations + 1):
            for seat in (0,) if shared else (0, 1):
                mean = xr.DataArray(mixture[:, generation - 1, 1 - seat], dims=("run", "state", "action"))
                results[seat] = result = train(
                    game,
                    (Fixed(mean), learner) if seat else (learner, Fixed(mean)),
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
    if len(set(game.action_counts)) > 1 or not game.has_common_state or not np.array_equal(*game.legal):
        return False
    first, second = game.expected_rewards
    if np.abs(first - second.swapaxes(1, 2)).max() > 1e-12 * np.abs(first).max():
        return False
    moves = Model.of(game, None, discount=0.5).discounted_transitions.for_scipy()  # any discount would do
    swapped = np.arange(moves.shape[0]).reshape(-1, *game.action_counts).swapaxes(1, 2).ravel()
    return bool(abs(moves - moves[swapped]).max() <= 1e-12)
