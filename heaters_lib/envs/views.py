"""What one seat sees of the state: a function of it, perhaps with noise."""

import dataclasses
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from heaters_lib.support.checks import TOLERANCE, Array, fault

Observe = Callable[[Any, int], Any]
ASKED_TWICE = 2000  # enough to notice a user's function that samples


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """For each state, the observations that it may give. They lie end to end, like a game's outcomes."""

    labels: tuple[Hashable, ...]
    offsets: Array  # [state + 1]
    numbers: Array  # [entry]
    probabilities: Array  # [entry]

    @classmethod
    def listing(cls, seen: Sequence[Mapping[Hashable, float]], states: Sequence[Hashable]) -> Self:
        """From the probability of each observation in each state."""
        labels = _in_order(list(dict.fromkeys(label for own in seen for label in own)), seen, states)
        places = {label: number for number, label in enumerate(labels)}
        return cls(
            tuple(labels),
            np.cumsum([0, *map(len, seen)]),
            np.array([places[label] for own in seen for label in own]),
            np.array([p for own in seen for p in own.values()]),
        )

    @classmethod
    def of(cls, observe: Observe, states: Sequence[Hashable], seat: int) -> Self:
        seen = [_asked(observe, state, seat) for state in states]
        for state, first in zip(states[:ASKED_TWICE], seen, strict=False):
            if _asked(observe, state, seat) != first:
                advice = "It should draw nothing at random, and return noise as {observation: probability}"
                raise ValueError(f"{_place(state, seat)} gave two different answers. {advice}")
        return cls.listing(seen, states)

    @property
    def is_noisy(self) -> bool:
        return len(self.numbers) >= len(self.offsets)

    @property
    def shows_state(self) -> bool:
        """Whether each state has an observation of its own, which then has the state's number."""
        return len(self.labels) == len(self.numbers) == len(self.offsets) - 1

    @cached_property
    def states(self) -> Array:
        """The state of each [entry]."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @cached_property
    def matrix(self) -> Any:
        """The probabilities [state, observation], as SciPy's sparse array."""
        return scipy.sparse.csr_array((self.probabilities, self.numbers, self.offsets), copy=True)

    def possible(self, state: int) -> dict[Hashable, float]:
        own = slice(*self.offsets[state : state + 2])
        return dict(
            zip(map(self.labels.__getitem__, self.numbers[own]), self.probabilities[own], strict=True)
        )


def _in_order(met: list[Any], seen: Sequence[Mapping[Any, float]], states: Sequence[Hashable]) -> list[Any]:
    """As a table written by hand would have them: like the states, or ascending, or else as they were met."""
    if len(met) == len(states) == sum(map(len, seen)):
        return met
    places = {state: number for number, state in enumerate(states)}
    if all(label in places for label in met):
        return sorted(met, key=places.__getitem__)
    return sorted(met, key=lambda label: (0, label) if isinstance(label, numbers.Real) else (1, 0))


def _asked(observe: Observe, state: Hashable, seat: int) -> dict[Hashable, float]:
    try:
        answer = observe(state, seat)
    except Exception as error:
        error.add_note(f"{_place(state, seat)} failed")
        raise
    try:
        listed = answer.items() if isinstance(answer, Mapping) else [(answer, 1)]
        seen = {label: float(p) for label, p in listed if p != 0}
        if any(label != label for label in seen):  # NaN, which would be a new observation every time
            raise ValueError
    except (TypeError, ValueError):
        wanted = "a hashable value, such as a tuple, or {observation: probability}"
        raise ValueError(f"{_place(state, seat)} gave {answer!r:.80}. It should return {wanted}") from None
    total = sum(seen.values())
    if not (abs(total - 1) <= TOLERANCE and min(seen.values()) > 0):
        raise ValueError(f"{_place(state, seat)} gave probabilities that {fault(np.array([*seen.values()]))}")
    return {label: p / total for label, p in seen.items()}


def _place(state: Hashable, seat: int) -> str:
    return f"For seat {seat} in state {state!r}, the function of observed"
