"""Check that learners can play a game, and make the first state of each run."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import SkipValidation

from heaters_lib.compiler.fingerprint import Version, version
from heaters_lib.compiler.inspection import is_built_in, is_own_function
from heaters_lib.compiler.layout import (
    FEW_STATES,
    Attributes,
    class_values,
    compiled_methods,
    is_checked,
    layout_of,
)
from heaters_lib.compiler.rates import BY_VISITS, TABULATED, SeatPlan
from heaters_lib.compiler.settling import NO_MOVE
from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import Learner, LearnerError, Seat, Uniform, UnsuitableGame, one_for_each
from heaters_lib.policies import moves_of
from heaters_lib.schedules import Schedule
from heaters_lib.support.checks import Array
from heaters_lib.support.randomness import streams
from heaters_lib.support.settings import Configurable
from heaters_lib.training import learner_checks
from heaters_lib.training.continuation import Continuation

Learners = Annotated[Learner | Sequence[Learner], SkipValidation]  # `seated` checks them
_LONG = 10**7  # steps in all runs
_TRIED = 20  # runs that must start alike, for one start to serve all


class Run(Configurable):
    """Where one run stands: the game's state, the counters, and the learner in each seat."""


class Watch(Configurable):
    """Under `until_stable`, a seat's `greedy` action in each state."""


def seated(game: MarkovGame, learners: Learners) -> tuple[Learner, ...]:
    """One learner per seat, each able to play there."""
    lineup = one_for_each(learners, game.n_agents)
    for learner in lineup:
        learner_checks.check_methods(type(learner))
    for index, learner in enumerate(lineup):
        reasons = [requirement(game, lineup) for requirement in learner.requires]
        for reason in filter(None, [*reasons, _unseeable(game, lineup, index)]):
            raise UnsuitableGame(f"{type(learner).__name__} cannot play {game.name!r}: {reason}")
    return lineup


def _unseeable(game: MarkovGame, lineup: tuple[Learner, ...], index: int) -> str | None:
    sees = set(lineup[index].sees)
    if sees & {"payoffs", "all_payoffs"} and game.n_states > 1:
        return f"it reads the payoff table of a game with one state, and this has {game.n_states}"
    if sees & {"payoffs", "all_payoffs", "strategies"} and game.mask:
        return "it reads payoffs or strategies over all actions, and here some actions are not always legal"
    if "counterfactuals" in sees and _sits_out(game, index):
        return (
            f"it asks where each action would have led, which depends on the turns that seat {index} sits out"
        )
    if "actions" in sees and lineup[index].learns_every_step and game.mask and not game.has_common_state:
        return "it needs to know what the others may do, and here each has an observation of its own"
    if hasattr(lineup[index], "joint_policy") and not game.has_common_state:
        return "its joint policy needs a state that all agents see alike, and here each has its own view"
    if "strategies" in sees and game.n_agents != 2:
        return f"it watches the strategy of one opponent, and this game has {game.n_agents} players"
    if "strategies" in sees and lineup[1 - index].history_dependent:
        return f"it needs its opponent's mixed strategy, and {type(lineup[1 - index]).__name__} has none"
    return None


def _sits_out(game: MarkovGame, seat: int) -> bool:
    """Whether others ever move while this seat does not."""
    return bool(game.mask and (game.mask.moves.any(axis=0) & ~game.mask.moves[seat]).any())


def _schedules(learner: Learner) -> dict[str, Schedule]:
    return {name: value for name, value in learner.settings.items() if isinstance(value, Schedule)}


def _plan(game: MarkovGame, seat: int, learner: Learner, settles: bool) -> SeatPlan:
    sight: Any = "state"
    if not game.sees_state(seat):
        sight = "noisy_observation" if game.views[seat].is_noisy else "observation"
    clocks = tuple((name, rate.clock) for name, rate in _schedules(learner).items())
    fading = tuple(name for name, clock in clocks if clock == "run" and name not in learner._idle_settings())
    watched, awaited = (_watched(learner), fading) if settles else (None, ())
    # A state in which nobody moves ends the game, and its row of a table may hold nothing to look ahead to.
    learns_by_move = not learner.learns_every_step and type(learner).learn is not Learner.learn
    waits = bool(game.mask and not game.mask.moves[seat].all() and learns_by_move)
    return SeatPlan(game.action_counts[seat], learner.sees, clocks, sight, watched, awaited, waits)


def _watched(learner: Learner) -> str | None:
    """The method that `until_stable` reads. A subclass that changes `policy` outdates `greedy_values`."""
    kind = type(learner)
    if kind.learn is Learner.learn and is_built_in(kind):
        return None
    if learner.history_dependent:
        raise ValueError(f"until_stable needs greedy actions, and {kind.__name__}'s play depends on history")
    return next(name for base in kind.__mro__ for name in ("greedy_values", "policy") if name in vars(base))


class Seating:
    """A line-up of learners in a game. It lays out the memory of a run, and fills in how each run starts."""

    def __init__(
        self,
        game: MarkovGame,
        learners: tuple[Learner, ...],
        runs: int,
        seed: int,
        earlier: xr.Dataset | None,
        settles: bool = False,
        steps: int = 0,
    ) -> None:
        self._is_long = runs * steps >= _LONG
        self.game, self.learners, self.runs, self.seed = game, learners, runs, seed
        self._schedules = list(map(_schedules, learners))
        self.plans = tuple(_plan(game, seat, learner, settles) for seat, learner in enumerate(learners))
        self._constants = [class_values(type(learner)) for learner in learners]
        self.earlier = Continuation(earlier, game, learners, runs)
        self._entropy = self.earlier.entropy(seed)
        # A seat that goes on draws in `start` as it first did, also a table that a stored result lacks.
        seats, continued = range(len(learners)), self.earlier.tables
        self._seeds = [self.earlier.seeds[0] if index in continued else self._entropy for index in seats]
        self._varying: set[int] = set()  # the seats that start otherwise in each run
        self._random: set[int] = set()  # those of them that draw random numbers to do so
        first = self._first_run()
        self._parts = {name: part for name, part in first.values.items() if isinstance(part, Attributes)}
        users = [index for index in seats if is_checked(self._parts[f"seat{index}"])]
        again = self._first_run() if users else first
        reseeded = self._first_run(reseeded=True) if self._random else first
        for index in users:
            name, given = f"seat{index}", {*learners[index].settings, *self._constants[index]}
            learner_checks.check_start(first.values[name], again.values[name])
            # A user's start may depend on its run in ways that the seat cannot see.
            others = (self._start(index, run, self._seeds[index]) for run in range(1, min(runs, _TRIED)))
            if index not in self._varying and not all(_are_alike(first.values[name], own) for own in others):
                self._varying.add(index)
                for _ in range(_TRIED):  # or on a coin that ignores the seed, which one more toss could miss
                    learner_checks.check_start(first.values[name], self._start(index, 0, self._seeds[index]))
            shared = learner_checks.shared_tables(first.values[name], again.values[name], given)
            self._parts[name] = self._parts[name]._replace(shared=shared)
        # Only now, since `start` may have chosen functions or set globals. Equal seats share the work.
        code_version = functools.cache(_code_version)
        for name, part in self._parts.items():
            code = code_version(part.cls, *filter(is_own_function, part.values.values()))
            self._parts[name] = part._replace(version=code)
        self.layout = layout_of(Attributes(Run, {**first.values, **self._parts}))
        self.dtype = self.layout.dtype(first)
        self._kinds = [_kinds(first.values[f"seat{index}"]) for index in seats]
        self.first, self._reseeded = (np.zeros((), self.dtype) for _ in range(2))
        self.layout.fill(self.first, first)
        for index in self._random:
            self._write(index, self._reseeded[f"seat{index}"], reseeded.values[f"seat{index}"])
        rates = [rate for own in self._schedules for rate in own.values() if rate.clock in BY_VISITS]
        tables = {id(rate): np.zeros(TABULATED) for rate in rates}  # a page takes memory only once it is used
        self.rate_tables = tuple(tables[id(rate)] for rate in rates)

    def tables(self, index: int) -> list[str]:
        """The names of what a seat's learner may change, and count on later."""
        part = self.layout.parts[f"seat{index}"]
        return [name for name in part.fields if name not in ("_stream", *part.spare, *self._schedules[index])]

    def baseline(self, index: int, records: Array) -> Array:
        """The seat in these fresh runs. What differs from this at the end was learned, or drawn at random."""
        if index in self._random:
            return self._reseeded[f"seat{index}"]
        return records[f"seat{index}"].copy() if index in self._varying else self.first[f"seat{index}"]

    def fill(self, records: Array, numbers: range) -> None:
        """Write the first state of these runs."""
        sources = np.array([streams(self._entropy, run, 1 + len(self.learners)) for run in numbers])
        records[...] = self.first
        records["_stream"] = sources[:, 0]
        for index in range(len(self.learners)):
            seats, layout = records[f"seat{index}"], self.layout.parts[f"seat{index}"]
            seats["_stream"] = sources[:, 1 + index]
            goes_on, seed = index in self.earlier.tables, self._seeds[index]
            for row, run in enumerate(numbers if index in self._varying else ()):
                stream = None if goes_on else sources[row, 1 + index]
                self._write(index, seats[row, ...], self._start(index, run, seed, stream))
            if goes_on:
                seats["_stream"] = sources[:, 1 + index]
            self.earlier.restore(index, seats, numbers, layout.spare)

    def _write(self, index: int, record: Array, started: Attributes) -> None:
        for name, _ in sorted(_kinds(started).items() ^ self._kinds[index].items(), key=str):
            raise ValueError(
                "start() must make tables of the same shapes and types in every run, and use the same text "
                f"and functions, but self.{name} differs"
            )
        self.layout.parts[f"seat{index}"].fill(record, started)

    def _open(self, states: int) -> int:
        """Long training in a large game gets code for just its size, which is up to a third faster."""
        return 0 if self._is_long and states >= FEW_STATES else states

    def _first_run(self, reseeded: bool = False) -> Attributes:
        """How run 0 starts. Indices are unsigned, so that compiled code need not test for negative ones."""
        each = np.zeros(len(self.learners))
        values: dict[str, Any] = {"_stream": np.uint64(0), "state": np.uint32(0)}
        values |= {"step": 0, "episode": 0, "earlier_steps": 0, "outcome": np.uint64(0)}
        values |= {"over": False, "changed": 0}  # the step after which a greedy action last changed
        values["carried"] = False  # whether play goes on from the state in which earlier training stopped
        values |= {"actions": each.astype(np.uint32), "seen": each.astype(np.uint32), "returns": each}
        values["begun"] = each  # where the clock "run" starts, after earlier training
        for index, plan in enumerate(self.plans):
            if "strategies" in plan.sees:
                values[f"watched{index}"] = np.zeros(self.plans[1 - index].actions)
            if plan.watched:
                greedy = np.where(moves_of(self.game, index), 0, NO_MOVE).astype(np.uint32)
                values[f"watch{index}"] = Attributes(
                    Watch, {"greedy": greedy}, states=self._open(len(greedy))
                )
                values["seen_last"] = each.astype(np.uint32)
            if plan.waits:  # of each seat's last move: where, when and what, and what has been earned since
                values |= {"moved_in": each.astype(np.uint32), "moved_at": each.astype(np.int64)}
                values |= {"played": np.diag(each).astype(np.uint32), "earned": np.diag(each)}
                values |= {"weight": each, "is_waiting": each > 0}
            if "counterfactuals" in plan.sees:
                own, values["rewound"] = np.zeros(plan.actions), np.uint64(0)
                values |= {f"reward_if{index}": own, f"discount_if{index}": own}
                values[f"next_state_if{index}"] = own.astype(np.int64)
        for index, seed in enumerate(self._seeds):
            values[f"seat{index}"] = self._start(index, 0, seed + reseeded)
        for index, schedules in enumerate(self._schedules):
            for name, rate in schedules.items():
                kind = type(rate)
                values[f"schedule{index}_{name}"] = Attributes(kind, class_values(kind) | rate.settings)
        return Attributes(Run, values)

    def _start(self, index: int, run: int, seed: int, stream: np.uint64 | None = None) -> Attributes:
        """A learner's attributes after its `start`. `stream` is the seat's in this run, if it is at hand."""
        learner = self.learners[index]
        stream = stream or streams(seed, run, 1 + len(self.learners))[1 + index]
        seat = Seat(self.game, index, learner.sees, run, self.runs, seed)
        working = object.__new__(type(learner))
        values = vars(working)
        for name, value in (self._constants[index] | learner.settings).items():
            values[name] = value.copy() if isinstance(value, np.ndarray | list) else value
        values.update(gamma=self.game.discount if learner.gamma is None else learner.gamma, _stream=stream)
        values.update(_playable=seat._playable)
        visited = seat.joint_actions if "actions" in learner.sees else seat.actions
        clocks = {}
        for name, schedule in self._schedules[index].items():
            shape = {"state": (seat.states,), "visit": (seat.states, visited)}.get(schedule.clock, ())
            values[name] = float(schedule.at(0))
            if schedule.clock != "run":
                values[f"{name}_clock"] = clocks[f"{name}_clock"] = np.zeros(shape, np.int64)
        with np.errstate(over="ignore"):
            type(learner).start(working, seat)
        for name, drawn in learner.settings.items():  # a run holds only numbers, and `start` has drawn these
            if isinstance(drawn, Uniform) and values[name] is drawn:
                values[name] = None
        for name in clocks:
            if values[name] is not clocks[name]:
                message = f"self.{name} is where a schedule keeps its count: rename yours"
                raise LearnerError.at(learner.start, message)
        if seat._draws or values["_stream"] != stream:
            self._random.add(index)
        if seat._knows_its_run or index in self._random:
            self._varying.add(index)
        counts = seat.action_counts
        choices = 1, 2, seat.agents, *counts, sum(counts), seat.other_actions, seat.joint_actions
        return Attributes(type(learner), values, states=self._open(seat.states), choices=choices)


def _kinds(started: Attributes) -> dict[str, Any]:
    """Each constant, and the type and shape of each table."""
    kinds = {}
    for name, value in started.values.items():
        table = np.asarray(value)
        kinds[name] = (
            id(value)
            if table.dtype == object
            else (table.dtype, table.shape, isinstance(value, str) and value)
        )
    return kinds


def _are_alike(first: Attributes, other: Attributes) -> bool:
    return _kinds(first) == _kinds(other) and not learner_checks.differing(first, other)


def _code_version(cls: type, *functions: Any) -> Version:
    return version([sorted(compiled_methods(cls).items()), functions])
