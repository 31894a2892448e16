"""A few runs that advance together, and the game in the form that the loop samples."""

from typing import Any, NamedTuple

import numpy as np

from heaters_lib.engine.layout import layout_of
from heaters_lib.engine.loop import build_loop
from heaters_lib.engine.randomness import alias_table
from heaters_lib.engine.seating import Seating
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

_CACHE_LINE = 128  # padding, so that two threads never write to the same line
_READINGS = 1000  # of the clock "run", at least, in a run that has as many steps


class Protocol(NamedTuple):
    episodes: int | None
    steps: int
    budget: int | None
    trace: int | None

    @property
    def most_steps(self) -> int:
        limits = (self.budget, self.episodes and self.episodes * self.steps)
        return min(limit for limit in limits if limit)

    @property
    def trace_length(self) -> int:
        return 0 if self.trace is None else min(self.steps, self.most_steps) + 1


def sampler(game: MarkovGame) -> tuple[Any, ...]:
    """Alias tables for the outcomes of each state and joint action, and for the start."""
    thresholds, spans, choices = alias_table(game.probabilities, game.offsets)
    columns = {f"reward{agent}": game.rewards[:, agent] for agent in range(game.n_agents)}
    columns |= {"next_state": game.next_states.astype(np.uint32), "terminal": game.terminal}
    outcomes = np.zeros(choices.size, np.dtype([(name, c.dtype) for name, c in columns.items()], align=True))
    for name, column in columns.items():
        outcomes[name] = column[choices]
    start_thresholds, _, starts = alias_table(game.start, np.array([0, game.n_states]))
    return thresholds, spans, outcomes, start_thresholds, starts.astype(np.uint32)


class Batch:
    """The memory of some runs. `runs` are Python views of the bytes that the compiled loop works on."""

    def __init__(self, seating: Seating, numbers: range, protocol: Protocol, game: tuple[Any, ...]) -> None:
        self.seating, self.numbers, self.protocol, self.game = seating, numbers, protocol, game
        layout, lanes, agents = seating.layout, len(numbers), len(seating.learners)
        self._bytes = np.zeros((lanes, layout.dtype.itemsize + _CACHE_LINE), np.uint8)
        self.records = self._bytes[:, :-_CACHE_LINE].view(layout.dtype)[:, 0]
        for lane, number in enumerate(numbers):
            draft = seating.draft(number)
            if layout_of(draft) is not layout:
                raise ValueError("start() must make tables of the same shapes and types in every run")
            layout.fill(self.records[lane, ...], draft)
        self.runs = [layout.view(self.records[lane, ...]) for lane in range(lanes)]
        self.returns = np.empty((lanes, 0, agents))
        self.lengths = np.empty((lanes, 0), np.int64)
        self.trace = np.full((lanes, protocol.trace_length, 1 + 2 * agents), np.nan)
        self.time, self.stride = 0, 16  # steps: those played, and those to play at once
        ends = bool(seating.game.terminal.any())
        self._open_ended = protocol.budget is not None and ends
        fewest = (
            min(protocol.most_steps, protocol.episodes) if ends and protocol.episodes else protocol.most_steps
        )
        self._pace = 2 ** (fewest // (2 * _READINGS)).bit_length() - 1  # a mask on the count of steps
        earlier = seating.earlier.steps[numbers]
        lengths = np.minimum(protocol.steps, seating.earlier.episode_length[numbers, None])
        planned = np.minimum(protocol.most_steps, (protocol.episodes or np.inf) * lengths)
        for seat, begun in enumerate(np.minimum(1, earlier / planned).T):
            self.records[f"begun{seat}"] = begun

    @property
    def progress(self) -> float:
        """From 0 to exactly 1."""
        episodes = self.protocol.episodes
        by_episodes = self.records["episode"].sum() / (episodes * len(self.runs)) if episodes else 0.0
        return max(by_episodes, self.time / self.protocol.most_steps)

    @property
    def steps_taken(self) -> Array:
        return self.records["earlier_steps"] + self.records["step"]

    @property
    def longest_stride(self) -> int:
        """Room is made for an episode at every step of a stride, if their number is not known beforehand."""
        return 2**15 if self._open_ended else self.protocol.most_steps

    def learners(self, lane: int) -> list[Any]:
        return [getattr(self.runs[lane], f"seat{index}") for index in range(len(self.seating.learners))]

    def advance(self, count: int, compiled: bool) -> None:
        """Play `count` more steps in every run that has episodes left."""
        episodes, steps, budget, traced = self.protocol
        self._make_room(count)
        loop = build_loop(self.seating.layout, self.seating.plans, compiled)
        limits = episodes or -1, steps, budget or -1, (-1 if traced is None else traced), self._pace
        with np.errstate(over="ignore"):  # the random streams wrap around on purpose
            runs = self._bytes if compiled else self.runs
            loop(runs, count, *limits, self.game, self.returns, self.lengths, self.trace)
        self.time += count

    def finish(self) -> None:
        """Record any episode that the step budget cut short, and drop unused room."""
        for lane, run in enumerate(self.runs):
            if run.step:
                self.returns[lane, run.episode] = [
                    getattr(run, f"return{i}") for i in range(self.returns.shape[2])
                ]
                self.lengths[lane, run.episode] = run.step
        self.resize(int(np.count_nonzero(self.lengths, axis=1).max()))

    def resize(self, episodes: int) -> None:
        """Hold this many episodes; those not played have length 0 and return NaN."""
        if episodes != self.lengths.shape[1]:
            lanes, held, agents = self.returns.shape
            returns, lengths = (
                np.full((lanes, episodes, agents), np.nan),
                np.zeros((lanes, episodes), np.int64),
            )
            returns[:, :held], lengths[:, :held] = self.returns[:, :episodes], self.lengths[:, :episodes]
            self.returns, self.lengths = returns, lengths

    def _make_room(self, count: int) -> None:
        episodes, steps, budget, _ = self.protocol
        if budget is None or not self._open_ended:
            self.resize(-(-self.protocol.most_steps // steps))
            return
        needed = min(int(self.records["episode"].max()) + count + 1, episodes or budget)
        if needed > self.lengths.shape[1]:
            require_memory(16 * needed * (self.returns.shape[2] + 1) * len(self.runs), f"budget={budget}")
            self.resize(min(2 * needed, episodes or budget))
