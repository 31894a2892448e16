"""What a learner is: settings, four methods, and a declaration of what it sees."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from heaters_lib.description import Description
from heaters_lib.engine.observations import SIGHTS, Now, Step
from heaters_lib.engine.randomness import next_bits, uniform
from heaters_lib.envs.game import MarkovGame
from heaters_lib.labels import in_order
from heaters_lib.support.checks import Array, Probability, suggestion

if TYPE_CHECKING:
    Discount = Any
else:
    Discount = Probability | None

# Returns why the learners, one per seat, cannot play the game, or None if they can.
Requirement = Callable[[MarkovGame, "tuple[Learner, ...]"], str | None]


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
        self.agents = game.n_agents
        self.states = game.n_states
        self.action_counts = game.action_counts
        self.actions = game.action_counts[index]
        self.joint_actions = math.prod(game.action_counts)
        self.other_actions = self.joint_actions // self.actions
        self.run, self.runs = run, runs
        self._seed = seed
        self.in_order = functools.partial(
            in_order, game=game
        )  # a labelled policy, by this game's state numbers
        self._payoffs = game.expected_rewards[:, 0] if "all_payoffs" in sees else None
        self._own = game.expected_rewards[index, 0] if {"payoffs", "all_payoffs"} & set(sees) else None

    def generator(self) -> np.random.Generator:
        """A NumPy generator for random starting tables, seeded for this run and seat."""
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


class Learner(Description):
    """An immutable description of a way to learn. See docs/learners.md.

    In its methods, `self` is a working copy for one run: schedules have become today's numbers, `gamma=None`
    has become the game's discount, and whatever `start` assigned is there to change.
    """

    sees: ClassVar[tuple[str, ...]] = ()
    requires: ClassVar[tuple[Requirement, ...]] = ()
    history_dependent: ClassVar[bool] = False  # if so, it has no policy over states to report
    about: ClassVar[About | None] = None

    gamma: Discount = None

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
