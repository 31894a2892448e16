"""Check that learners can play a game, and make the first state of each run."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.compiler.fingerprint import Version, version
from heaters_lib.compiler.inspection import class_attributes, is_built_in, is_own_function
from heaters_lib.compiler.layout import Draft, class_values, is_checked, layout_of
from heaters_lib.compiler.rates import BY_VISITS, TABULATED, SeatPlan
from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import Learner, LearnerError, Seat, UnsuitableGame, one_for_each
from heaters_lib.schedules import Schedule
from heaters_lib.support.checks import Array
from heaters_lib.support.randomness import streams
from heaters_lib.support.settings import Configurable
from heaters_lib.training import vetting
from heaters_lib.training.continuation import Continuation


class Run(Configurable):
    """Where one run stands: the game's state, the counters, and the learner in each seat."""


def seated(game: MarkovGame, learners: Learner | Sequence[Learner]) -> tuple[Learner, ...]:
    """One learner per seat, each able to play there."""
    lineup = one_for_each(learners, game.n_agents)
    for learner in lineup:
        vetting.vet_methods(type(learner))
    for index, learner in enumerate(lineup):
        reasons = [requirement(game, lineup) for requirement in learner.requires]
        for reason in filter(None, [*reasons, _unseeable(game, lineup, index)]):
            raise UnsuitableGame(f"{type(learner).__name__} cannot play {game.name!r}: {reason}")
    return lineup


def described(game: MarkovGame, lineup: Sequence[Learner]) -> str:
    """Who plays what, in a few words."""
    names = [type(learner).__name__ for learner in lineup]
    return f"{' + '.join(names if len(set(names)) > 1 else names[:1])} in {game.name}"


def _unseeable(game: MarkovGame, lineup: tuple[Learner, ...], index: int) -> str | None:
    sees = set(lineup[index].sees)
    if sees & {"payoffs", "all_payoffs"} and game.n_states > 1:
        return f"it reads the payoff table of a game with one state, and this has {game.n_states}"
    if hasattr(lineup[index], "joint_policy") and not game.has_common_state:
        return "its joint policy needs a state that all agents see alike, and here each has its own view"
    if "strategies" in sees and game.n_agents != 2:
        return f"it watches the strategy of one opponent, and this game has {game.n_agents} players"
    if "strategies" in sees and lineup[1 - index].history_dependent:
        return f"it needs its opponent's mixed strategy, and {type(lineup[1 - index]).__name__} has none"
    return None


def _sight(game: MarkovGame, seat: int) -> Any:
    if game.sees_state(seat):
        return "state"
    return "noisy_observation" if game.views[seat].is_noisy else "observation"


def _watched(learner: Learner) -> str | None:
    """The method that `until_stable` reads. A subclass that changes `policy` outdates `greedy_values`."""
    kind = type(learner)
    if kind.learn is Learner.learn and is_built_in(kind):
        return None
    if learner.history_dependent:
        raise ValueError(f"until_stable needs greedy actions, and {kind.__name__}'s play depends on history")
    return next(name for base in kind.__mro__ for name in ("greedy_values", "policy") if name in vars(base))


class Seating:
    """Makes the runs of one experiment."""

    def __init__(
        self,
        game: MarkovGame,
        learners: tuple[Learner, ...],
        runs: int,
        seed: int,
        earlier: xr.Dataset | None,
        settles: bool = False,
    ) -> None:
        self.game, self.learners, self.runs, self.seed = game, learners, runs, seed
        self._schedules = [
            {name: value for name, value in learner.settings.items() if isinstance(value, Schedule)}
            for learner in learners
        ]
        self.plans = tuple(
            SeatPlan(
                game.action_counts[index],
                learner.sees,
                tuple((name, rate.clock) for name, rate in self._schedules[index].items()),
                _sight(game, index),
                _watched(learner) if settles else None,
                tuple(
                    name
                    for name, rate in self._schedules[index].items()
                    if settles and rate.clock == "run" and name not in learner._idle_settings()
                ),
            )
            for index, learner in enumerate(learners)
        )
        self._constants = [class_values(type(learner)) for learner in learners]
        self.earlier = Continuation(earlier, game, learners, runs)
        self._entropy = self.earlier.entropy(seed)
        # A seat that goes on draws in `start` as it first did, also a table that a stored result lacks.
        self._seeds = [
            self.earlier.seeds[0] if index in self.earlier.tables else self._entropy
            for index in range(len(learners))
        ]
        self.varying: set[int] = set()  # the seats that start otherwise in each run
        self.drawing: set[int] = set()  # those of them that do so by chance
        first = self._draft()
        self._parts = {name: part for name, part in first.values.items() if isinstance(part, Draft)}
        users = [index for index in range(len(learners)) if is_checked(self._parts[f"seat{index}"])]
        again = self._draft() if users else first
        other = self._draft(reseeded=True) if self.drawing else first
        for index in users:
            name, given = f"seat{index}", {*learners[index].settings, *self._constants[index]}
            self.varying.add(index)  # a user's start may depend on anything
            vetting.vet_start(first.values[name], again.values[name])
            shared = vetting.shared_tables(first.values[name], again.values[name], given)
            self._parts[name] = self._parts[name]._replace(shared=shared)
        # Only now, since `start` may have chosen functions or set globals. Equal seats share the work.
        code_version = functools.cache(_code_version)
        for name, part in self._parts.items():
            code = code_version(part.cls, *filter(is_own_function, part.values.values()))
            self._parts[name] = part._replace(version=code)
        self.layout = layout_of(Draft(Run, {**first.values, **self._parts}))
        self.first, self.by_another_seed = (np.zeros((), self.layout.dtype) for _ in range(2))
        self.layout.fill(self.first, first)
        for index in self.drawing:
            self._write(index, self.by_another_seed[f"seat{index}"], other.values[f"seat{index}"])
        rates = [rate for own in self._schedules for rate in own.values() if rate.clock in BY_VISITS]
        tables = {id(rate): np.zeros(TABULATED) for rate in rates}  # a page takes memory only once it is used
        self.rate_tables = tuple(tables[id(rate)] for rate in rates)

    def tables(self, index: int) -> list[str]:
        """The names of what a seat's learner may change, and count on later."""
        part = self.layout.parts[f"seat{index}"]
        return [name for name in part.fields if name not in ("_stream", *part.spare, *self._schedules[index])]

    def fill(self, records: Array, numbers: range) -> None:
        """Write the first state of these runs."""
        sources = np.array([streams(self._entropy, run, 1 + len(self.learners)) for run in numbers])
        records[...] = self.first
        records["_stream"] = sources[:, 0]
        for index in range(len(self.learners)):
            seats, layout = records[f"seat{index}"], self.layout.parts[f"seat{index}"]
            seats["_stream"] = sources[:, 1 + index]
            goes_on, seed = index in self.earlier.tables, self._seeds[index]
            for lane, run in enumerate(numbers if index in self.varying else ()):
                stream = None if goes_on else sources[lane, 1 + index]
                self._write(index, seats[lane, ...], self._start(index, run, seed, stream))
            if goes_on:
                seats["_stream"] = sources[:, 1 + index]
            self.earlier.restore(index, seats, numbers, layout.spare)

    def _write(self, index: int, record: Array, draft: Draft) -> None:
        layout = self.layout.parts[f"seat{index}"]
        if layout_of(self._parts[f"seat{index}"]._replace(values=draft.values)) is not layout:
            raise ValueError("start() must make tables of the same shapes and types in every run")
        layout.fill(record, draft)

    def _draft(self, reseeded: bool = False) -> Draft:
        """The first state of run 0."""
        values: dict[str, Any] = {
            "_stream": np.uint64(0),
            "state": np.uint32(0),
            "step": 0,
            "episode": 0,
            "earlier_steps": 0,
        }
        values["outcome"] = np.uint64(0)  # unsigned, like the state, so indexing needs no test for negatives
        values |= {"over": False, "changed": 0}  # the step after which a greedy action last changed
        values["carried"] = False  # whether play goes on from the state in which earlier training stopped
        each = np.zeros(len(self.learners))
        # `begun` is the share of this training that earlier ones stand for.
        values |= {
            "actions": each.astype(np.uint32),
            "seen": each.astype(np.uint32),
            "returns": each,
            "begun": each,
        }
        for index, plan in enumerate(self.plans):
            if "strategies" in plan.sees:
                values[f"watched{index}"] = np.zeros(self.plans[1 - index].actions)
            if plan.watched:
                values[f"greedy{index}"] = np.zeros(self.game.observation_counts[index], np.uint32)
        values |= {
            f"seat{index}": self._start(index, 0, seed + reseeded) for index, seed in enumerate(self._seeds)
        }
        for index, schedules in enumerate(self._schedules):
            for name, rate in schedules.items():
                values[f"schedule{index}_{name}"] = Draft(
                    type(rate), class_values(type(rate)) | rate.settings
                )
        return Draft(Run, values)

    def _start(self, index: int, run: int, seed: int, stream: np.uint64 | None = None) -> Draft:
        """`stream` is the seat's for this seed and run, if it is at hand."""
        learner, stream = (
            self.learners[index],
            stream or streams(seed, run, 1 + len(self.learners))[1 + index],
        )
        seat = Seat(self.game, index, learner.sees, run, self.runs, seed)
        working = object.__new__(type(learner))
        values = vars(working)
        for name, value in (self._constants[index] | learner.settings).items():
            values[name] = value.copy() if isinstance(value, np.ndarray | list) else value
        values.update(gamma=self.game.discount if learner.gamma is None else learner.gamma, _stream=stream)
        visited = seat.joint_actions if "actions" in learner.sees else seat.actions
        clocks = {}
        for name, schedule in self._schedules[index].items():
            shape = {"state": (seat.states,), "visit": (seat.states, visited)}.get(schedule.clock, ())
            values[name] = float(schedule.at(0))
            if schedule.clock != "run":
                values[f"{name}_clock"] = clocks[f"{name}_clock"] = np.zeros(shape, np.int64)
        with np.errstate(over="ignore"):
            type(learner).start(working, seat)
        for name in [name for name in clocks if values[name] is not clocks[name]][:1]:
            raise LearnerError.at(
                learner.start, f"self.{name} is where a schedule keeps its count: rename yours"
            )
        if seat.draws or values["_stream"] != stream:
            self.drawing.add(index)
        if seat.knows_its_run or index in self.drawing:
            self.varying.add(index)
        return Draft(type(learner), values)


def _code_version(cls: type, *functions: Any) -> Version:
    """The members are named too, since a class that claims to be Python's own is not looked into."""
    return version([cls, sorted(class_attributes(cls).items()), functions])
