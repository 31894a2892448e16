"""What a learner is: settings, four methods, and a declaration of what it sees. See docs/learners.md.

`act` and `learn` are handed a tuple with the fields that the learner declared, and no others.
"""

import dataclasses
import functools
import inspect
import linecache
import math
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import in_order
from heaters_lib.policies import read
from heaters_lib.support.checks import Array, Probability, suggestion
from heaters_lib.support.randomness import next_bits, uniform
from heaters_lib.support.settings import Configurable
from heaters_lib.support.tracebacks import with_short_tracebacks

if TYPE_CHECKING:
    Discount = Any
else:
    Discount = Probability | None

# Returns why the learners, one per seat, cannot play the game, or None if they can.
Requirement = Callable[[MarkovGame, "tuple[Learner, ...]"], str | None]


class Sight(NamedTuple):
    words: str
    acting: tuple[str, ...] = ()
    learning: tuple[str, ...] = ()


_CLOCK = ("step", "episode", "horizon")
OWN = Sight(
    "own action and reward", ("state",), ("state", "action", "reward", "next_state", "terminal", "discount")
)
SIGHTS = {
    "actions": Sight("all actions", learning=("actions", "joint", "others")),
    "rewards": Sight("all rewards", learning=("rewards",)),
    "strategies": Sight("the other's mixed strategy", learning=("other_strategy",)),
    "payoffs": Sight("own payoff table"),
    "all_payoffs": Sight("all payoff tables"),
    "clock": Sight("the clock", _CLOCK, _CLOCK),
    "leader": Sight("the leader's action", acting=("leader_action",)),
    "signal": Sight("a shared random draw", acting=("signal",)),
}


class Now(Protocol):
    """The argument of `act`."""

    state: int
    step: int  # "clock": within the episode, from 0
    episode: int  # "clock": from 0
    horizon: int  # "clock": the step limit of an episode
    leader_action: int  # "leader": what seat 0 has just chosen; -1 in seat 0 itself
    signal: float  # "signal": a uniform draw, the same in every seat


class Step(Protocol):
    """The argument of `learn`."""

    state: int
    action: int
    reward: float
    next_state: int
    terminal: bool
    discount: float  # gamma, or 0 after a terminal outcome
    actions: tuple[int, ...]  # "actions": in seat order
    joint: int  # "actions": all of them as one number
    others: int  # "actions": all but one's own as one number
    rewards: tuple[float, ...]  # "rewards": in seat order
    other_strategy: Array  # "strategies": the other's policy in this state, before either learns
    step: int  # "clock", as in `Now`
    episode: int
    horizon: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class About:
    """A learner's entry in the catalogue."""

    title: str  # as the literature writes it
    task: Literal["cooperative", "competitive", "mixed"]
    dynamic: bool  # made for games with state
    guarantee: str
    authors: str  # "Watkins and Dayan (1992)"
    citation: str  # its key in the bibliography, or "" for none
    departures: str
    checked: Literal["paper", "secondary source", "reconstructed", "ours"]


class Seat:
    """What a learner is told before a run."""

    def __init__(self, game: MarkovGame, index: int, sees: tuple[str, ...], run: int, runs: int, seed: int):
        self.index = index
        self.agents, self.discount = game.n_agents, game.discount
        self.states = game.observation_counts[index]
        self.action_counts = game.action_counts
        self.actions = game.action_counts[index]
        self.joint_actions = math.prod(game.action_counts)
        self.other_actions = self.joint_actions // self.actions
        self.runs, self._run, self._seed = runs, run, seed
        self.knows_its_run = False  # if it never asks, one start serves for all runs
        self.draws = False  # whether it has asked for a generator
        self.in_order = functools.partial(in_order, game=game, seat=index)  # renumbers a labelled table
        self.read = functools.partial(read, game, seat=index)  # its own part of a policy
        self._payoffs = game.expected_rewards[:, 0] if "all_payoffs" in sees else None
        self._own = game.expected_rewards[index, 0] if {"payoffs", "all_payoffs"} & set(sees) else None

    @property
    def run(self) -> int:
        self.knows_its_run = True
        return self._run

    def generator(self) -> np.random.Generator:
        """A NumPy generator for random starting tables, seeded for this run and seat."""
        self.draws = True
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(self.run, self.index)))

    @property
    def payoffs(self) -> Array:
        """One's own mean payoffs [own action, the others' joint action]."""
        if self._own is None:
            raise AttributeError("seat.payoffs needs sees = ('payoffs',)")
        return np.moveaxis(self._own, self.index, 0).reshape(self.actions, -1).copy()

    @property
    def all_payoffs(self) -> Array:
        """Everyone's mean payoffs [agent, a1, ..., an], the same in every seat."""
        if self._payoffs is None:
            raise AttributeError("seat.all_payoffs needs sees = ('all_payoffs',)")
        return self._payoffs.copy()


class Learner(Configurable):
    """An immutable description of a way to learn.

    In its methods, `self` is a working copy for one run: schedules have become today's numbers, `gamma=None`
    has become the game's discount, and whatever `start` assigned is there to change.
    """

    sees: ClassVar[tuple[str, ...]] = ()
    requires: ClassVar[tuple[Requirement, ...]] = ()
    history_dependent: ClassVar[bool] = False  # if so, it has no policy over states to report
    about: ClassVar[About | None] = None

    gamma: Discount = None

    @with_short_tracebacks
    def __init_subclass__(cls, working: bool = False) -> None:
        super().__init_subclass__(working)
        if isinstance(cls.sees, property):  # it depends on a setting
            return
        cls.sees = (cls.sees,) if isinstance(cls.sees, str) else tuple(cls.sees)
        for sight in set(cls.sees) - set(SIGHTS):
            raise ValueError(f"{cls.__name__} cannot see {sight!r}. {suggestion(sight, SIGHTS)}")

    def start(self, seat: Seat) -> None:
        """Assign fresh tables to `self`. Ordinary Python."""

    def act(self, now: Now) -> int:
        """Choose an action, exploration included. Compiled."""
        raise NotImplementedError("A learner must define act(self, now)")

    def learn(self, step: Step) -> None:
        """Update the tables from one step. Compiled."""

    def policy(self, state: int) -> Array:
        """The probability of each action, without exploration."""
        raise NotImplementedError(
            "A learner must define policy(self, state), or set history_dependent = True"
        )

    def random(self) -> float:
        """A uniform draw in [0, 1) from this seat's own stream."""
        return uniform(next_bits(self))

    def _idle_settings(self) -> tuple[str, ...]:
        """Those that the other settings leave without effect."""
        return ()

    def _repr_rows_(self) -> list[tuple[str, str]]:
        about = vars(type(self)).get("about")
        credits = [("by", about.authors), ("guarantee", about.guarantee)] if about else []
        return [*credits, ("sees", ", ".join(["the state", "its own action and reward", *self.sees]))]


class Spare(np.ndarray):
    """An array in which no method expects to find anything, so that no result holds it."""


def spare(shape: int | tuple[int, ...]) -> Array:
    """Room for a learner's working, to assign in `start`: a new array at each step would be slow."""
    return np.zeros(shape).view(Spare)


class UnsuitableGame(ValueError):
    """A learner was seated in a game that it cannot play."""


class LearnerError(RuntimeError):
    """A learner's code failed. The message names the line."""

    @classmethod
    def at(cls, method: Callable[..., Any], message: str) -> Self:
        code = inspect.unwrap(method).__code__
        return cls(message + quote(code.co_filename, code.co_firstlineno))


class NotANumber(LearnerError, ArithmeticError):
    """A learner's arithmetic has led to NaN."""


def quote(file: str, line: int) -> str:
    return f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'


@functools.cache
def observation_type(moment: str, sees: tuple[str, ...]) -> Any:
    """The named tuple for "acting" or "learning"."""
    sights = [OWN, *(sight for name, sight in SIGHTS.items() if name in sees)]
    fields = [field for sight in sights for field in getattr(sight, moment)]
    # Numba tells named tuples apart by name, so the name lists what is seen.
    name = "_".join(["Now" if moment == "acting" else "Step", *sorted(sees)])
    return namedtuple(name, fields)


def checked_action(action: Any, count: int) -> int:
    """The action, if it is one of the seat's."""
    if not isinstance(action, int | np.integer | np.bool_) or not 0 <= action < count:
        raise ValueError(f"act returned {action}, but the actions are the integers 0 to {count - 1}")
    return int(action)


def one_for_each(learners: Any, seats: int) -> tuple[Learner, ...]:
    """From a learner for each seat, or one for all."""
    lineup = tuple(learners) if isinstance(learners, Sequence) else (learners,) * seats
    for learner in lineup:
        if isinstance(learner, type) and issubclass(learner, Learner):
            raise TypeError(f"{learner.__name__} is a class: pass {learner.__name__}()")
        if not isinstance(learner, Learner):
            raise TypeError(f"{learner!r} is not a learner: subclass agents.Learner")
    if len(lineup) != seats:
        raise ValueError(f"The game has {seats} seats, but {len(lineup)} learners were given")
    return lineup
