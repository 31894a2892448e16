"""`train`: check an experiment, share its runs among batches, and gather them again."""

import re
from collections.abc import Mapping

import xarray as xr

from heaters_lib.compiler.functions import with_fresh_helpers
from heaters_lib.compiler.kernels import DISABLED
from heaters_lib.compiler.sampling import Sampler
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import criterion_of
from heaters_lib.support.checks import Count, Index, public
from heaters_lib.support.interruptions import keeping
from heaters_lib.support.memory import available_cores, require_memory
from heaters_lib.support.progress import reporting
from heaters_lib.training import diagnosis, results
from heaters_lib.training.batch import Batch, split
from heaters_lib.training.protocol import Protocol, default_episodes
from heaters_lib.training.rehearsal import rehearse
from heaters_lib.training.results import Probe, Recorder
from heaters_lib.training.seating import Learners, Seating, seated
from heaters_lib.training.threads import play_out

_NOTHING = xr.Dataset()
_RESERVED = re.compile(
    r"returns|lengths|earlier_steps|q|settled_at|final_state|(joint_)?policy(_history)?|policy_by_step\d+"
    r"|trace_(state|action|reward)|agent\d+_.*|axis\d+_of_\d+|(action|step)\d*"
    r"|run|episode|time|agent|state|state_label|horizon(_kind)?|complete"
)


@public
def train(
    game: MarkovGame,
    learners: Learners,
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
    """Train learners against each other in a game, in several independent runs.

    Parameters
    ----------
    game : MarkovGame
        The game to play, from `envs`.
    learners : Learner or list of Learner
        One for each seat, or a single one such as `agents.QLearning()`, of which each seat gets a copy.
    episodes : int, optional
        Episodes in each run: by default 5000, or no limit if there is a `budget`.
    steps : int, optional
        The steps after which an episode is cut off (truncated): by default as in `start`, or `game.steps`,
        or 500. A step is one move, of one seat or of several at once.
        The last update of a cut episode still bootstraps; that of a terminal outcome does not. For a seat
        that is waiting for its turn then, play goes on unrecorded until it has one.
    runs : int, optional
        Independent repetitions of the experiment: by default as in `start`, or 20.
    seed : int
        Together with a run's number, it fixes all that run's random numbers, whatever `runs` and `workers`.
    workers : int, optional
        Threads: by default one for each core.
    budget : int, optional
        Stop each run after this many steps in all.
    until_stable : int, optional
        Stop a run sooner, once it has converged: no seat's greedy action has changed for this many steps.
        No run stops while a rate on the clock "run" still changes, as the default `epsilon` does.
    restart : bool, optional
        False makes play a continuing task: the state carries on, and an episode is only a window of `steps`
        steps in `returns`. By default as in `start`, or True.
    start : Dataset, optional
        An earlier result to go on from. A seat that keeps its class of learner keeps its tables and its
        schedules' clocks, and the other seats start afresh. Play draws new random numbers.
    trace : int, optional
        An episode, counted from 0, to record step by step.
    every : int, optional
        Steps between snapshots, which hold the policies, or the `probes` if there are any.
    probes : dict of functions, optional
        By name, what to record at each snapshot. Each takes the list of a run's learners, with their tables,
        and returns a number or an array, as in `{"value": lambda learners: learners[0].q[9, 1]}`.
    compiled : bool
        False runs the learners as plain Python, for a debugger. That gives the same result about a thousand
        times more slowly. The environment variable `NUMBA_DISABLE_JIT=1` does the same.
    progress : bool
        Whether to show a line of progress in a notebook or a terminal.

    Returns
    -------
    xarray.Dataset
        Its attributes record the game, the learners, the length of training, the seed and the versions.
        States and actions are numbers, whose labels are in `game.states` and `game.actions`. It always has:

        - `returns` [run, episode, agent]: each episode's undiscounted sum of rewards; NaN if never played.
        - `lengths` [run, episode]: the steps played in each episode.
        - `policy` [run, agent, state, action]: the final probability of each action, without exploration.
          It is 0 for an action that is illegal or that an agent lacks, and so for all where it is not the
          agent's turn. It is NaN for a learner whose play depends on history.
        - `final_state` [run]: the state in which the run stopped.
        - `state_label`, `horizon` and `horizon_kind` [state]: coordinates from which `exact` reads the
          labels of a policy's states, its `steps`, and whether those were "chosen", a "window" on play
          without end, or the "default".

        Depending on the learners, it has:

        - `q` [run, agent, state, action]: the final action values, in units of reward; NaN for a learner
          with no table `q` of that shape, and minus infinity for an illegal action.
        - `agent0_q`, `agent1_pi` and so on [run, ...]: every table or setting that learning changed or that
          was drawn at random, by seat and name. Its axes are named by position and size: `axis0_of_20`.
        - `joint_policy` [run, state, action0, action1, ...]: the probability of each joint action, if
          learners act on a shared signal. `policy` then holds its marginals.
        - `policy_by_step0` and so on [run, step0, state, action]: the time-dependent policy of an
          `agents.Fixed` in that seat, whose `policy` is NaN.

        Depending on the arguments, it has:

        - `complete` [run, episode], with `budget` or `until_stable` or after Ctrl-C: a coordinate that is
          false for episodes that were cut short or never played.
        - `settled_at` [run], with `until_stable`: the steps played when a greedy action last changed; NaN
          if the run never settled.
        - `earlier_steps` [run, agent], with `start`: the steps that each seat had trained before.
        - `trace_state` [run, step], `trace_action` and `trace_reward` [run, step, agent], with `trace`: that
          episode, and then NaN. There is one more state than there are actions. A seat that does not move
          has the action NaN.
        - `policy_history` [run, time, agent, state, action] and any `joint_policy_history`, or else each
          probe [run, time, ...], with `every`. `time` counts steps from 0, and a run that has ended keeps
          its last value.

    Raises
    ------
    UnsuitableGame
        If a learner cannot play this game.
    LearnerError
        If a learner's code fails. The message names the line.
    ValueError
        If the work cannot fit in memory.

    See Also
    --------
    overview : A result's learned returns beside its exact ones.
    heaters_lib.stats.plateau : The mean return at the end of each run.
    heaters_lib.exact.best_response_gain : Test the final policies for Nash equilibrium (exploitability).
    interrupted : The unfinished result, after Ctrl-C.

    Notes
    -----
    The first call with a new line-up of learners, or a new kind of game, compiles for some seconds. The
    manual's page "Training" explains runs, schedules, and how to store a result and go on from it.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.QLearning(), episodes=200, steps=10, runs=4)
    >>> dict(result.returns.sizes)
    {'run': 4, 'episode': 200, 'agent': 2}
    >>> result.policy.sel(run=0, state=0).values  # both have learned to defect
    array([[0., 1.],
           [0., 1.]])
    """
    earlier = _NOTHING if start is None else start
    usual, runs = criterion_of(earlier, game), runs or earlier.sizes.get("run", 20)
    restart = bool(earlier.attrs.get("restart", True)) if restart is None else restart
    episodes = episodes or default_episodes(bool(budget))
    protocol = Protocol(episodes, steps or usual.steps or 0, budget, trace, until_stable, restart)
    keeps_horizon = start is not None and restart and not steps  # even if it goes on for just one episode
    criterion = usual.for_training(steps, protocol.is_endless and not keeps_horizon)
    compiled = compiled and not DISABLED
    lineup, probes = seated(game, learners), probes or {}
    _check_probes(probes, every)
    names = [type(learner).__name__ for learner in lineup]
    title = f"{' + '.join(names if len(set(names)) > 1 else names[:1])} in {game.name}"
    recorders: list[Recorder] = []
    with (
        diagnosis.hinting(),
        with_fresh_helpers(map(type, lineup)),
        keeping(lambda: results.dataset(recorders, criterion), recorders),
        # In a terminal, the line would overwrite what a plain learner prints, and a debugger's prompt.
        reporting(title, progress, in_terminal=compiled) as task,
    ):
        seating = Seating(game, lineup, runs, seed, start, bool(until_stable), protocol.most_steps)
        sampler = Sampler.of(game)
        sample = Batch(seating, range(1), protocol._replace(trace=None, episodes=1), sampler)
        _refuse_oversize(Recorder(sample, probes, every, compiled=False), protocol)
        if compiled:
            task.enter("compiling")
            diagnosis.compile_loop(sample)
            task.enter("preparing")
            rehearse(sample)
        del sample  # a run's tables may be large

        threads = min(runs, workers or available_cores()) if compiled else 1
        batches = split(seating, protocol, sampler, threads)
        recorders += [Recorder(batch, probes, every, compiled) for batch in batches]
        task.enter("training", lambda: sum(batch.progress for batch in batches) / len(batches))
        play_out(recorders, threads, compiled)
        task.enter("gathering")
        return results.dataset(recorders, criterion)


def _check_probes(probes: Mapping[str, Probe], every: int | None) -> None:
    if probes and not every:
        raise ValueError("train: probes need every=, the number of steps between readings")
    for name in filter(_RESERVED.fullmatch, probes):
        raise ValueError(f"train: a probe cannot be called {name!r}, which the result already uses")


def _refuse_oversize(sample: Recorder, protocol: Protocol) -> None:
    """Estimate the memory of all runs from one, and name the argument that costs the most."""
    seating, every, agents = sample.batch.seating, sample.every, sample.batch.seating.game.n_agents
    if protocol.trace is not None and protocol.trace >= (protocol.episodes or protocol.most_steps):
        raise ValueError(f"train: trace={protocol.trace} is past the last episode; they count from 0")
    per_snapshot = sum(taken[0].nbytes + 100 for taken in sample.history.values())
    # Runs that may settle are given memory as they go.
    least_steps = min(protocol.most_steps, protocol.until_stable or protocol.most_steps)
    length = f"episodes={protocol.episodes}" if protocol.episodes else f"budget={protocol.budget}"
    sizes = {
        length: 8 * (agents + 1) * least_steps / protocol.steps,
        f"a trace of steps={protocol.steps}": 8 * (1 + 2 * agents) * protocol.trace_length,
        f"every={every}": per_snapshot * protocol.most_steps / every if every else 0,
        "these learners' tables": 1.5 * seating.dtype.itemsize + 4000,
    }
    largest = max(sizes, key=sizes.__getitem__)
    require_memory(2 * seating.runs * sum(sizes.values()), f"train: runs={seating.runs} with {largest}")
