"""Some runs that advance together, in either loop."""

import functools
import itertools
from typing import Any

import numpy as np

from heaters_lib.compiler.loop import LANES, GamePlan, build_loop
from heaters_lib.compiler.sampling import Sampler
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory
from heaters_lib.training import plain_loop
from heaters_lib.training.players import Player
from heaters_lib.training.protocol import Protocol
from heaters_lib.training.seating import Seating

_CACHE_LINE = 128  # padding, so that two threads never write to the same line
_READINGS = 1000  # of the clock "run", at least, in a run that has as many steps
_PER_THREAD = 8  # batches, if the runs are many: enough to even out the threads' speeds
_LARGEST = 200  # runs in a batch, all of which take a step between two looks at Ctrl-C


def split(seating: Seating, protocol: Protocol, game: Sampler, threads: int) -> list["Batch"]:
    """All the runs, in equally many batches for each thread. They share one array, so need no joining."""
    runs, memory = seating.runs, _memory(seating, seating.runs)
    size = min(_LARGEST, max(LANES, runs // (threads * _PER_THREAD)))
    count = min(runs, threads * -(-runs // (threads * size)))
    edges = [runs * index // count for index in range(count + 1)]
    return [Batch(seating, range(*ends), protocol, game, memory) for ends in itertools.pairwise(edges)]


def _memory(seating: Seating, runs: int) -> Array:
    return np.zeros((runs, seating.dtype.itemsize + _CACHE_LINE), np.uint8)


class Batch:
    """The memory of some runs. `runs` are Python views of the bytes that the compiled loop works on."""

    def __init__(
        self, seating: Seating, numbers: range, protocol: Protocol, game: Sampler, memory: Array | None = None
    ) -> None:
        self.seating, self.numbers, self.protocol, self.game = seating, numbers, protocol, game
        runs, agents, most = len(numbers), len(seating.learners), protocol.most_steps
        memory = _memory(seating, runs) if memory is None else memory
        self.all_records = memory[:, :-_CACHE_LINE].view(seating.dtype)[:, 0]
        own = slice(None) if len(memory) == runs else slice(numbers.start, numbers.stop)
        self._bytes, self.records = memory[own], self.all_records[own]
        seating.fill(self.records, numbers)
        self.returns, self.lengths = np.empty((runs, 0, agents)), np.empty((runs, 0), np.int64)
        self.trace = np.full((runs, protocol.trace_length, 1 + 2 * agents), np.nan)
        self.time, self.stride = 0, 1  # steps: those played, and those to play at once
        game_has = seating.game.terminal.any(), seating.game.mask, seating.game.lotteries
        self._plan = GamePlan(*map(bool, [*game_has, protocol.until_stable]))
        ends = self._ends_early = self._plan.ends and protocol.restart
        self._open_ended = bool(protocol.budget and ends) or bool(protocol.until_stable)
        # If the number of episodes is not known beforehand, room is made for one at every step of a stride.
        self.longest_stride = 2**15 if self._open_ended and ends else most
        fewest = min(most, protocol.episodes or most) if ends else most
        self._pace = 2 ** (fewest // (2 * _READINGS)).bit_length() - 1  # a mask on the count of steps
        earlier = seating.earlier
        length = np.minimum(protocol.steps, earlier.episode_length[numbers, None] if ends else np.inf)
        planned = np.minimum(most, (protocol.episodes or np.inf) * length)
        self.records["begun"] = np.minimum(1, earlier.steps[numbers] / planned)
        if not protocol.restart and earlier.states is not None:
            self.records["carried"], self.records["state"] = True, earlier.states[numbers]

    @functools.cached_property
    def runs(self) -> list[Any]:
        return [self.seating.layout.view(self.records[index, ...]) for index in range(len(self.records))]

    @property
    def progress(self) -> float:
        """From 0 to exactly 1."""
        by_episodes = self.records["episode"] / (self.protocol.episodes or np.inf)
        shares = np.maximum(by_episodes, self.time / self.protocol.most_steps)
        return float(np.maximum(shares, self.records["over"]).mean())

    @property
    def steps_taken(self) -> Array:
        return self.records["earlier_steps"] + self.records["step"]

    def learners(self) -> list[list[Any]]:
        """Each run's learners, as Python objects."""
        return [[getattr(run, f"seat{seat}") for seat in range(len(self.seating.plans))] for run in self.runs]

    def seat_bytes(self, index: int) -> Array:
        """Rows that each begin with one run's learner."""
        return self._bytes[:, self.records.dtype.fields[f"seat{index}"][1] :]  # type: ignore[index]

    def advance(self, count: int, compiled: bool) -> None:
        """Play `count` more steps in every run that is not over."""
        self.make_room(count)
        seating, protocol = self.seating, self.protocol
        if compiled:
            limits = *(-1 if limit is None else int(limit) for limit in protocol), self._pace
            loop = build_loop(seating.layout, seating.plans, self._plan)
            tables = tuple(self.game), seating.rate_tables
            loop(self._bytes, count, limits, *tables, self.returns, self.lengths, self.trace)
        else:
            runs = list(map(self._plain_run, self.runs, self.returns, self.lengths, self.trace))
            with np.errstate(over="ignore"):  # the random streams wrap around on purpose
                plain_loop.play(runs, count)
        self.time += count

    def finish(self) -> None:
        """Record any episode that the end of its run cut short, and drop unused room."""
        runs = np.flatnonzero(self.records["step"])
        cut = runs, self.records["episode"][runs]
        self.returns[cut], self.lengths[cut] = self.records["returns"][runs], self.records["step"][runs]
        self.resize(int(np.count_nonzero(self.lengths, axis=1).max()))

    def resize(self, episodes: int) -> None:
        """Hold this many episodes; those not played have length 0 and return NaN."""
        if episodes != self.lengths.shape[1]:
            runs, held, agents = self.returns.shape
            returns = np.full((runs, episodes, agents), np.nan)
            lengths = np.zeros((runs, episodes), np.int64)
            returns[:, :held], lengths[:, :held] = self.returns[:, :episodes], self.lengths[:, :episodes]
            self.returns, self.lengths = returns, lengths

    def make_room(self, count: int) -> None:
        """For the episodes of so many more steps."""
        episodes, steps, most = self.protocol.episodes, self.protocol.steps, self.protocol.most_steps
        if not self._open_ended:
            return self.resize(-(-most // steps))
        limit, more = (episodes or most, count) if self._ends_early else (-(-most // steps), count // steps)
        needed = min(int(self.records["episode"].max()) + more + 2, limit)
        if needed > self.lengths.shape[1]:
            size = 16 * needed * (self.returns.shape[2] + 1) * len(self.records)
            require_memory(size, f"budget={self.protocol.budget}" if self.protocol.budget else f"{episodes=}")
            self.resize(min(2 * needed, limit))

    def _plain_run(self, run: Any, *record: Array) -> tuple[plain_loop.Environment, list[Player]]:
        plans = self.seating.plans
        players = [
            Player(run, seat, plan, self.protocol, self._pace, self.seating.game)
            for seat, plan in enumerate(plans)
        ]
        return plain_loop.Environment(self.game, plans, self.protocol, run, *record), players
