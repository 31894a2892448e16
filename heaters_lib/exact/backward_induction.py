"""The best choices of one decider over a horizon, by backward induction (Bellman, 1952).

`stages` gives each model with the number of steps that it lasts, the last first. The columns of its rewards
are aims in order of importance, so each later one only breaks ties.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import kernel
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.sparse_rows import Sparse, add_product
from heaters_lib.support.checks import Array

TIE = 1e-13  # as a share of the sizes of the rewards that make up two values
SAME = 1e-10  # likewise, for one rule to count as earning all that a rule for each step does
BURST = 10**8  # entries that one compiled call works through, since Ctrl-C waits for it
LONG, LONGEST = 10**4, 10**10  # steps for which squaring pays; beyond, rounding adds up to a millionth
MOST_STEPS, MOST_WORK = 10**6, 10**10  # a horizon is refused if it passes both, the second in entries
Stage = tuple[Model, int]


class Overlong(ValueError):
    """A horizon has too many steps to work through."""


class Best(NamedTuple):
    values: Array  # [state, aim]
    q: Array  # [state, choice], by the first aim, at the first step
    choices: Array  # [step, state], with one step if that rule is best throughout


def bellman_sweeps(discounted_transitions: Sparse, rewards: Array, values: Array, steps: int) -> Array:
    """Each row's worth with `steps` to go, the best choices after it, and `values[state]` at the end."""
    q = np.zeros(len(rewards))  # which is the answer for no steps
    asked, is_chain = steps, len(q) == len(values)
    while (
        is_chain
        and LONG < steps <= LONGEST
        and discounted_transitions.work_of_squaring() < min(BURST, steps * _work(discounted_transitions) / 4)
    ):
        # With no choice to make, two steps are one step of another chain.
        values = rewards + discounted_transitions @ values if steps % 2 else values
        discounted_transitions, rewards, steps = (
            discounted_transitions.times(discounted_transitions),
            rewards + discounted_transitions @ rewards,
            steps // 2,
        )
    _refuse_overlong(discounted_transitions, steps, asked)
    rewards, values, burst = rewards.copy(), values.copy(), 1 + BURST // _work(discounted_transitions)
    for done in range(0, steps, burst):
        _sweep(discounted_transitions, rewards, values, min(burst, steps - done), q)
    return q


def best_q(stages: Iterable[Stage]) -> Array:
    """`Best.q` alone, which is quicker to find."""
    q = None
    for stage, steps in stages:
        later = np.zeros(stage.states) if q is None else q.max(axis=1)
        q = bellman_sweeps(stage.discounted_transitions, stage.rewards[:, 0], later, steps).reshape(
            stage.states, -1
        )
    assert q is not None
    return q


def backward_induction(stages: Iterable[Stage]) -> Best:
    """Of equally good choices it takes the one whose rewards come soonest, and then the first."""
    rules: list[Array] = []
    done = 0
    for stage, steps in stages:
        _refuse_overlong(stage.discounted_transitions, steps, steps)
        # After the aims comes haste: the first aim's rewards, each times the steps that are left.
        rewards = [*stage.rewards.T, stage.rewards[:, 0]]
        aims, paid = len(rewards), np.array([*rewards, *np.abs(rewards)])
        if not done:
            values = np.zeros((2 * aims, stage.states))
        rules.append(np.empty((steps, stage.states), np.intp))
        q, tied = np.empty_like(paid), np.empty(len(stage.stop_probability) // stage.states, bool)
        _choose(stage.discounted_transitions, paid, done, values, q, rules[-1], tied)
        done += steps
    choices = np.concatenate(rules)[::-1]
    if (choices == choices[0]).all() or (len(rules) == 1 and _earns(stage, choices, values[0], values[aims])):
        choices = choices[:1]
    return Best(values[: aims - 1].T, q[0].reshape(stage.states, -1), choices)


def _work(discounted_transitions: Sparse) -> int:
    return len(discounted_transitions.entries) + len(discounted_transitions.starts)


def _refuse_overlong(discounted_transitions: Sparse, steps: int, asked: int) -> None:
    if asked > MOST_STEPS and steps * _work(discounted_transitions) > MOST_WORK:
        raise Overlong(
            f"A horizon of {asked:,} steps is too long to work through in this game. Give fewer steps=, "
            "or steps=None for the game's discount; exact.long_run gives the mean reward a step"
        )


def _earns(stage: Model, choices: Array, values: Array, sizes: Array) -> bool:
    """Whether the first step's rule, played throughout, earns these values."""
    chain = stage.only(
        np.arange(0, len(stage.stop_probability), len(stage.stop_probability) // stage.states) + choices[0]
    )
    return bool((best_q([(chain, len(choices))])[:, 0] >= values - SAME * sizes).all())


@kernel
def _sweep(discounted_transitions: Sparse, rewards: Array, values: Array, steps: int, q: Array) -> None:
    choices = len(q) // len(values)
    for _ in range(steps):
        add_product(discounted_transitions, values, rewards, q)
        for state in range(len(values)):
            best = q[np.uint64(state * choices)]
            for row in range(np.uint64(state * choices + 1), np.uint64((state + 1) * choices)):
                best = q[row] if q[row] > best else best
            values[state] = best


@kernel
def _choose(
    discounted_transitions: Sparse, paid: Array, done: int, values: Array, q: Array, rules: Array, tied: Array
) -> None:
    """Fill `rules[step, state]`, the last step first, with the first choice that no other clearly beats.

    `paid`, `values` and `q` hold a line for each aim, and then one for the size of each aim's terms.
    """
    aims, choices = len(paid) // 2, len(tied)
    for step in range(len(rules)):
        for line in range(len(paid)):
            add_product(discounted_transitions, values[line], paid[line], q[line])
        for line in range(aims - 1, len(paid), aims):
            for row in range(q.shape[1]):
                q[line, row] += (done + step) * paid[line, row]
        for state in range(values.shape[1]):
            first, chosen = state * choices, 0
            for choice in range(choices):
                tied[choice] = True
            for aim in range(aims):
                floor, rivals = -np.inf, 0
                for choice in range(choices):
                    low = q[aim, first + choice] - TIE * q[aims + aim, first + choice]
                    floor = low if tied[choice] and low > floor else floor
                for choice in range(choices - 1, -1, -1):
                    tied[choice] &= q[aim, first + choice] + TIE * q[aims + aim, first + choice] >= floor
                    chosen = choice if tied[choice] else chosen
                    rivals += tied[choice]
                if rivals == 1:
                    break
            rules[step, state] = chosen
            for line in range(len(paid)):
                values[line, state] = q[line, first + chosen]
