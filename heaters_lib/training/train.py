"""`train`: check an experiment, share its runs among batches, and gather them again."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

import xarray as xr

from heaters_lib.compiler.functions import with_fresh_helpers
from heaters_lib.compiler.kernels import DISABLED
from heaters_lib.compiler.loop import LANES
from heaters_lib.compiler.sampling import Sampler
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import criterion_of
from heaters_lib.support.checks import Count, Index, public
from heaters_lib.support.interruptions import keeping
from heaters_lib.support.memory import available_cores, require_memory
from heaters_lib.support.progress import reporting
from heaters_lib.training import diagnosis, results
from heaters_lib.training.batch import Batch, room_for
from heaters_lib.training.hints import hinting
from heaters_lib.training.protocol import Protocol, default_episodes
from heaters_lib.training.rehearsal import rehearse
from heaters_lib.training.results import Probe, Recorder
from heaters_lib.training.seating import Seating, described, seated
from heaters_lib.training.threads import play_out

_PIECES = 8  # batches for each thread, if the runs are many: enough to even out their speeds
_LARGEST_BATCH = 200  # runs, all of which take a step between two looks at Ctrl-C
_RESERVED = re.compile(
    r"returns|lengths|earlier_steps|q|settled_at|final_state|(joint_)?policy(_history)?|policy_by_step\d+"
    r"|trace_(state|action|reward)|agent\d+_.*|axis\d+_of_\d+|(action|step)\d*"
    r"|run|episode|time|agent|state|state_label|horizon(_kind)?|complete"
)


@public
def train(
    game: MarkovGame,
    learners: Any,
    episodes: Count | None = None,
    steps: Count | None = None,
    runs: Count | None = None,
    seed: Index = 0,
    workers: Count | None = None,
    *,
    budget: Count | None = None,
    until_stable: Count | None = None,
    restart: bool | None = None,
    start: xr.Dataset | None = None,
    trace: Index | None = None,
    every: Count | None = None,
    probes: Mapping[str, Probe] | None = None,
    compiled: bool = True,
    progress: bool = True,
) -> xr.Dataset:
    """Train one learner per seat (or one learner's copies in all seats), in independent runs.

    Args:
        episodes: per run; 5000 unless there is a `budget`.
        steps: after which an episode is cut off, unless it has ended; as in `start` or the game, or 500.
        runs: 20, or those of `start`.
        seed: with a run's number, it fixes that run, whatever `runs` and `workers` are.
        workers: threads; by default one per core.
        budget: stop each run after this many steps in all.
        until_stable: stop each run sooner, once no greedy action has changed for this many steps.
        restart: false plays on without end, and an episode is only a window of `steps` steps in the returns.
            True by default, or as in `start`.
        start: an earlier result. Seats that keep their kind of learner go on from its tables and clocks,
            with new random numbers.
        trace: an episode, counted from 0, whose states, actions and rewards to record.
        every: steps between snapshots. They hold the policies, or the `probes` if there are any.
        probes: by name, functions from a run's learners, tables included, to a number or an array.
        compiled: false runs the learners as plain Python, for a debugger.

    The result's variables are in docs/training.md. After Ctrl-C, `interrupted()` returns it unfinished.
    """
    earlier = xr.Dataset() if start is None else start
    usual, runs = criterion_of(earlier, game), runs or earlier.sizes.get("run", 20)
    restart = bool(earlier.attrs.get("restart", True)) if restart is None else restart
    episodes = episodes or default_episodes(budget)
    protocol = Protocol(episodes, steps or usual.steps or 0, budget, trace, until_stable, restart)
    goes_on_alike = start is not None and restart and not steps  # however briefly
    criterion = usual.for_training(steps, protocol.is_endless and not goes_on_alike)
    compiled = compiled and not DISABLED
    recorders: list[Recorder] = []
    lineup = seated(game, learners)
    with (
        hinting(),
        with_fresh_helpers(map(type, lineup)),
        keeping(lambda: results.dataset(recorders, criterion), recorders),
        # In a terminal, the line would overwrite what a plain learner prints, and a debugger's prompt.
        reporting(described(game, lineup), progress, in_terminal=compiled) as task,
    ):
        seating = Seating(game, lineup, runs, seed, start, bool(until_stable))
        probes = _probes(every, probes)
        first = Batch(seating, range(1), protocol._replace(trace=None, episodes=1), Sampler.of(game))
        _refuse_oversize(first, protocol, every, probes)
        if compiled:
            task.enter("compiling")
            if rejection := _compile(first):
                diagnosis.explain_rejection(first, rejection)
            task.enter("preparing")
            rehearse(first)

        threads = min(runs, workers or available_cores()) if compiled else 1
        size = min(_LARGEST_BATCH, max(LANES, runs // (threads * _PIECES)))
        pieces = min(runs, threads * -(-runs // (threads * size)))
        edges = [runs * piece // pieces for piece in range(pieces + 1)]
        sampler, room = first.game, room_for(seating, runs)
        del first  # a run's tables may be large
        batches = [
            Batch(seating, range(*ends), protocol, sampler, room) for ends in itertools.pairwise(edges)
        ]
        recorders += [Recorder(batch, probes, every, compiled) for batch in batches]
        task.enter("training", lambda: sum(batch.progress for batch in batches) / len(batches))
        play_out(recorders, threads, compiled)
        task.enter("gathering")
        return results.dataset(recorders, criterion)


def _compile(batch: Batch) -> Exception | None:
    """The compiler's error is returned, so that its long text is not printed above the explanation."""
    try:
        batch.advance(0, compiled=True)
    except Exception as error:
        return error
    return None


def _probes(every: int | None, probes: Mapping[str, Probe] | None) -> Mapping[str, Probe]:
    if probes and not every:
        raise ValueError("train: probes need every=, the number of steps between readings")
    for name in probes or ():
        if _RESERVED.fullmatch(name):
            raise ValueError(f"train: a probe cannot be called {name!r}, which the result already uses")
    return probes or {}


def _refuse_oversize(
    sample: Batch, protocol: Protocol, every: int | None, probes: Mapping[str, Probe]
) -> None:
    seating = sample.seating
    game, runs = seating.game, seating.runs
    if protocol.trace is not None and protocol.trace >= (protocol.episodes or protocol.most_steps):
        raise ValueError(f"train: trace={protocol.trace} is past the last episode; they count from 0")
    recorder = Recorder(sample, probes, every, compiled=False)
    per_snapshot = sum(taken[0].nbytes + 100 for taken in recorder.history.values())
    # Runs that may settle are given room as they go.
    least_steps = min(protocol.most_steps, protocol.until_stable or protocol.most_steps)
    sizes = {
        f"episodes={protocol.episodes}" if protocol.episodes else f"budget={protocol.budget}": (
            8 * (game.n_agents + 1) * least_steps / protocol.steps
        ),
        f"a trace of steps={protocol.steps}": 8 * (1 + 2 * game.n_agents) * protocol.trace_length,
        f"every={every}": per_snapshot * protocol.most_steps / every if every else 0,
        "these learners' tables": 1.5 * seating.layout.dtype.itemsize + 4000,
    }
    largest = max(sizes, key=sizes.__getitem__)
    require_memory(2 * runs * sum(sizes.values()), f"train: runs={runs} with {largest}")
