"""Next states that are drawn afresh, from a distribution that is stored once however many outcomes use it.

An outcome whose next state has the number `n_states + k` leads to the lottery k. The lotteries are kept as a
`View` of those numbers, in which a real state gives itself.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from heaters_lib.envs.views import View
from heaters_lib.support.checks import Array

MANY_OUTCOMES = 10**6  # up to here, the draws that lead back to the start are listed one by one


def with_lotteries(view: View | None, states: Sequence[Hashable], added: Sequence[tuple[Any, Any]]) -> View:
    """The view with more lotteries, each given as the numbers of its states and their probabilities."""
    view = view or View(
        tuple(states), np.arange(len(states) + 1), np.arange(len(states)), np.ones(len(states))
    )
    numbers, probabilities = zip(*added, strict=True)
    return View(
        view.labels,
        np.append(view.offsets, view.offsets[-1] + np.cumsum(list(map(len, numbers)))),
        np.concatenate([view.numbers, *numbers]),
        np.concatenate([view.probabilities, *probabilities]),
    )


def spans(firsts: Array, counts: Array) -> Array:
    """The ranges that begin at `firsts` and have these lengths, end to end."""
    return np.arange(counts.sum()) + np.repeat(firsts - (counts.cumsum() - counts), counts)


def gathered(listed: list[tuple[Any, ...]], start: Mapping[Any, float]) -> list[tuple[Any, ...]]:
    """The outcomes of one step, with any that pay alike and together draw a new start made into one."""
    if len(listed) < len(start) or any(isinstance(target, dict) for _, target, _, _ in listed):
        return listed
    groups: dict[Any, dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
    for probability, target, rewards, ends in listed:
        if not probability >= 0:  # for the game to refuse
            return listed
        groups[tuple(rewards), ends][target] += probability
    kept: list[tuple[Any, ...]] = []
    for (rewards, ends), group in groups.items():
        total = sum(group.values())
        if not ends and all(
            math.isclose(group.get(s, 0), p * total, rel_tol=1e-12) for s, p in start.items()
        ):
            kept.append((total, start, rewards, ends))
        else:
            kept += [(probability, target, rewards, ends) for target, probability in group.items()]
    return kept if any(target is start for _, target, _, _ in kept) else listed
