"""The best choices of one decider over a horizon, by backward induction (Bellman, 1952).

`stages` gives each step's model, the last step's first. The columns of its rewards are aims in order of
importance, so each later one only breaks ties.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from heaters_lib.exact.bellman import Model
from heaters_lib.support.checks import Array

TIE = 1e-13  # as a share of the sizes of the rewards that make up two values
SAME = 1e-10  # likewise, for one rule to count as earning all that a rule for each step does


class Best(NamedTuple):
    values: Array  # [state, aim]
    q: Array  # [state, choice], by the first aim, at the first step
    choices: Array  # [step, state], with one step if that rule is best throughout


def best_q(stages: Iterable[Model]) -> Array:
    """`Best.q` alone, which is quicker to find."""
    q = None
    for stage in stages:
        later = 0 if q is None else stage.kernel @ q.max(axis=1)
        q = (stage.rewards[:, 0] + later).reshape(stage.states, -1)
    assert q is not None
    return q


def induce(stages: Iterable[Model]) -> Best:
    """Of equally good choices it takes the one whose rewards come soonest, and then the first."""
    rules: list[Array] = []
    before, steady = None, True
    for left, stage in enumerate(stages, 1):
        if stage is not before:
            # After the aims comes haste: the first aim's rewards, each times the steps that are left.
            aims = stage.rewards.shape[1] + 1
            paid = np.column_stack([stage.rewards, stage.rewards[:, 0]])
            paid = np.column_stack([paid, np.abs(paid)])
            states, steady = np.arange(stage.states), before is None
            if before is None:
                values = np.zeros((stage.states, 2 * aims))
            before = stage
        q = stage.kernel @ values + paid
        q[:, aims - 1 :: aims] += (left - 1) * paid[:, aims - 1 :: aims]
        q = q.reshape(stage.states, -1, 2 * aims)
        rules.append(_first_best(q[..., :aims], q[..., aims:]))
        values = q[states, rules[-1]]
    choices = np.array(rules[::-1])
    if (choices == choices[0]).all() or (steady and _earns(stage, choices, values[:, 0], values[:, aims])):
        choices = choices[:1]
    return Best(values[:, : aims - 1], q[..., 0], choices)


def _first_best(q: Array, sizes: Array) -> Array:
    """For each state of [state, choice, aim], the first choice that no other beats by more than rounding."""
    low, high = q - TIE * sizes, q + TIE * sizes
    tied = high[..., 0] >= low[..., 0].max(axis=1, keepdims=True)
    for aim in range(1, q.shape[2]):
        if np.count_nonzero(tied) == len(q):
            break
        tied &= high[..., aim] >= np.where(tied, low[..., aim], -np.inf).max(axis=1, keepdims=True)
    return tied.argmax(axis=1)


def _earns(stage: Model, choices: Array, values: Array, sizes: Array) -> bool:
    """Whether the first step's rule, played throughout, earns these values."""
    chain = stage.only(np.arange(0, len(stage.leak), len(stage.leak) // stage.states) + choices[0])
    return bool((best_q([chain] * len(choices))[:, 0] >= values - SAME * sizes).all())
