"""Some runs that advance together, in either loop."""

import functools
from typing import Any

import numpy as np

from heaters_lib.compiler.loop import build_loop
from heaters_lib.compiler.sampling import Sampler
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory
from heaters_lib.training import plain_loop
from heaters_lib.training.players import Player
from heaters_lib.training.protocol import Protocol
from heaters_lib.training.seating import Seating

_CACHE_LINE = 128  # padding, so that two threads never write to the same line
_READINGS = 1000  # of the clock "run", at least, in a run that has as many steps


def room_for(seating: Seating, runs: int) -> Array:
    """Batches that share this need not be copied to be joined."""
    return np.zeros((runs, seating.layout.dtype.itemsize + _CACHE_LINE), np.uint8)


class Batch:
    """The memory of some runs. `runs` are Python views of the bytes that the compiled loop works on."""

    def __init__(
        self, seating: Seating, numbers: range, protocol: Protocol, game: Sampler, room: Array | None = None
    ) -> None:
        self.seating, self.numbers, self.protocol, self.game = seating, numbers, protocol, game
        lanes, agents = len(numbers), len(seating.learners)
        room = room_for(seating, lanes) if room is None else room
        self.all_records = room[:, :-_CACHE_LINE].view(seating.layout.dtype)[:, 0]
        own = slice(None) if len(room) == lanes else slice(numbers.start, numbers.stop)
        self._bytes, self.records = room[own], self.all_records[own]
        seating.fill(self.records, numbers)
        self.returns = np.empty((lanes, 0, agents))
        self.lengths = np.empty((lanes, 0), np.int64)
        self.trace = np.full((lanes, protocol.trace_length, 1 + 2 * agents), np.nan)
        self.time, self.stride = 0, 1  # steps: those played, and those to play at once
        self._has_terminals = bool(seating.game.terminal.any())
        ends = self._ends = self._has_terminals and protocol.restart  # whether episodes may end early
        self._open_ended = bool(protocol.budget and ends) or bool(protocol.until_stable)
        fewest = (
            min(protocol.most_steps, protocol.episodes) if ends and protocol.episodes else protocol.most_steps
        )
        self._pace = 2 ** (fewest // (2 * _READINGS)).bit_length() - 1  # a mask on the count of steps
        earlier = seating.earlier.steps[numbers]
        lengths = np.minimum(
            protocol.steps, seating.earlier.episode_length[numbers, None] if ends else np.inf
        )
        planned = np.minimum(protocol.most_steps, (protocol.episodes or np.inf) * lengths)
        self.records["begun"] = np.minimum(1, earlier / planned)
        if not protocol.restart and seating.earlier.states is not None:
            self.records["carried"], self.records["state"] = True, seating.earlier.states[numbers]

    @functools.cached_property
    def runs(self) -> list[Any]:
        return [self.seating.layout.view(self.records[lane, ...]) for lane in range(len(self.records))]

    @property
    def progress(self) -> float:
        """From 0 to exactly 1."""
        by_episodes = self.records["episode"] / (self.protocol.episodes or np.inf)
        shares = np.maximum(by_episodes, self.time / self.protocol.most_steps)
        return float(np.maximum(shares, self.records["over"]).mean())

    @property
    def steps_taken(self) -> Array:
        return self.records["earlier_steps"] + self.records["step"]

    @property
    def longest_stride(self) -> int:
        """Room is made for an episode at every step of a stride, if their number is not known beforehand."""
        return 2**15 if self._open_ended and self._ends else self.protocol.most_steps

    def learners(self, lane: int) -> list[Any]:
        return [getattr(self.runs[lane], f"seat{index}") for index in range(len(self.seating.learners))]

    def seat_bytes(self, index: int) -> Array:
        """Rows that each begin with one run's learner."""
        return self._bytes[:, self.records.dtype.fields[f"seat{index}"][1] :]  # type: ignore[index]

    def advance(self, count: int, compiled: bool) -> None:
        """Play `count` more steps in every run that is not over."""
        self._make_room(count)
        if compiled:
            limits = *(-1 if limit is None else int(limit) for limit in self.protocol), self._pace
            loop = build_loop(
                self.seating.layout, self.seating.plans, self._has_terminals, bool(self.protocol.until_stable)
            )
            tables = tuple(self.game), self.seating.rate_tables
            loop(self._bytes, count, limits, *tables, self.returns, self.lengths, self.trace)
        else:
            with np.errstate(over="ignore"):  # the random streams wrap around on purpose
                plain_loop.play(self.game, self._lanes(), count, self.protocol)
        self.time += count

    def finish(self) -> None:
        """Record any episode that the end of its run cut short, and drop unused room."""
        lanes = np.flatnonzero(self.records["step"])
        cut = lanes, self.records["episode"][lanes]
        self.returns[cut], self.lengths[cut] = self.records["returns"][lanes], self.records["step"][lanes]
        self.resize(int(np.count_nonzero(self.lengths, axis=1).max()))

    def resize(self, episodes: int) -> None:
        """Hold this many episodes; those not played have length 0 and return NaN."""
        if episodes != self.lengths.shape[1]:
            lanes, held, agents = self.returns.shape
            returns = np.full((lanes, episodes, agents), np.nan)
            lengths = np.zeros((lanes, episodes), np.int64)
            returns[:, :held], lengths[:, :held] = self.returns[:, :episodes], self.lengths[:, :episodes]
            self.returns, self.lengths = returns, lengths

    def _lanes(self) -> list[plain_loop.Lane]:
        plans, seats = self.seating.plans, range(len(self.seating.plans))
        players = [
            [Player(run, seat, plans, self.protocol, self._pace) for seat in seats] for run in self.runs
        ]
        return list(map(plain_loop.Lane, self.runs, players, self.returns, self.lengths, self.trace))

    def _make_room(self, count: int) -> None:
        episodes, steps, most = self.protocol.episodes, self.protocol.steps, self.protocol.most_steps
        if not self._open_ended:
            self.resize(-(-most // steps))
            return
        limit = (episodes or most) if self._ends else -(-most // steps)
        needed = min(
            int(self.records["episode"].max()) + (count if self._ends else count // steps) + 2, limit
        )
        if needed > self.lengths.shape[1]:
            size = 16 * needed * (self.returns.shape[2] + 1) * len(self.records)
            require_memory(size, f"budget={self.protocol.budget}" if self.protocol.budget else f"{episodes=}")
            self.resize(min(2 * needed, limit))
