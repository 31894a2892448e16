"""The best choices of one decision maker over a horizon, by backward induction (Bellman, 1952).

`phases` gives each model with the number of steps that it lasts, the last first. The columns of its rewards
are objectives in order of importance, so each later one only breaks ties.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from heaters_lib.compiler.kernels import kernel
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.sparse_rows import Sparse, add_product
from heaters_lib.support.checks import Array

TIE = 1e-13  # as a share of the sizes of the rewards that make up two values
SAME = 1e-10  # likewise, for a stationary policy to count as earning all that a time-dependent one does
BURST = 10**8  # entries that one compiled call works through, since Ctrl-C waits for it
LONG, LONGEST = 10**4, 10**10  # steps for which squaring pays; beyond, rounding adds up to a millionth
MOST_STEPS, MOST_WORK = 10**6, 10**10  # a horizon is refused if it passes both, the second in entries
Phase = tuple[Model, int]


class Best(NamedTuple):
    values: Array  # [state, objective]
    q: Array  # [state, choice], by the first objective, at the first step
    choices: Array  # [step, state], with one step if the same choices are best throughout


def bellman_sweeps(gamma_p: Sparse, rewards: Array, values: Array, steps: int) -> Array:
    """Repeat Q <- r + gamma P V and V <- max Q, from `values[state]`, and return the last Q of each row."""
    q, asked = np.zeros(len(rewards)), steps  # zero is the answer for no steps
    may_square = len(q) == len(values) and steps <= LONGEST
    while may_square and steps > LONG and gamma_p.work_of_squaring() < min(BURST, steps * _work(gamma_p) / 4):
        # With no choice to make, two steps are one step of another chain.
        values = rewards + gamma_p @ values if steps % 2 else values
        gamma_p, rewards, steps = gamma_p.times(gamma_p), rewards + gamma_p @ rewards, steps // 2
    _refuse_overlong(gamma_p, steps, asked)
    rewards, values, burst = rewards.copy(), values.copy(), 1 + BURST // _work(gamma_p)
    for done in range(0, steps, burst):
        _sweep(gamma_p, rewards, values, min(burst, steps - done), q)
    return q


def q_over(phases: Iterable[Phase]) -> Array:
    """`Best.q` alone, which is quicker to find."""
    q = np.zeros(0)
    for model, steps in phases:
        later = q.reshape(model.states, -1).max(axis=1) if q.size else np.zeros(model.states)
        q = bellman_sweeps(model.discounted_transitions, model.rewards[:, 0], later, steps)
    return q.reshape(model.states, -1)


def backward_induction(phases: Iterable[Phase]) -> Best:
    """Of equally good choices it takes the one whose rewards come soonest, and then the first."""
    chosen: list[Array] = []
    done = 0
    for model, steps in phases:
        _refuse_overlong(model.discounted_transitions, steps, steps)
        # A last objective favours early rewards: it is the first one's, each times the steps that are left.
        objectives = [*model.rewards.T, model.rewards[:, 0]]
        count, rewards = len(objectives), np.array([*objectives, *np.abs(objectives)])
        if not done:
            values = np.zeros((2 * count, model.states))
        chosen.append(np.empty((steps, model.states), np.intp))
        q, tied = np.empty_like(rewards), np.empty(model.choices, bool)
        _choose(model.discounted_transitions, rewards, done, values, q, chosen[-1], tied)
        done += steps
    choices = np.concatenate(chosen)[::-1]
    is_stationary = (choices == choices[0]).all()
    if not is_stationary and len(chosen) == 1:  # the first step's choices may earn as much, if kept up
        earned = q_over([(model.only(model.first_rows + choices[0]), done)])[:, 0]
        is_stationary = (earned >= values[0] - SAME * values[count]).all()
    choices = choices[:1] if is_stationary else choices
    return Best(values[: count - 1].T, q[0].reshape(model.states, -1), choices)


class Overlong(ValueError):
    """A horizon has too many steps to work through."""


def _work(gamma_p: Sparse) -> int:
    return len(gamma_p.entries) + len(gamma_p.starts)


def _refuse_overlong(gamma_p: Sparse, steps: int, asked: int) -> None:
    if asked > MOST_STEPS and steps * _work(gamma_p) > MOST_WORK:
        raise Overlong(
            f"A horizon of {asked:,} steps is too long to work through in this game. Give fewer steps=, "
            "or steps=None for the game's discount; exact.long_run gives the mean reward a step"
        )


@kernel
def _sweep(gamma_p: Sparse, rewards: Array, values: Array, steps: int, q: Array) -> None:
    choices = len(q) // len(values)
    for _ in range(steps):
        add_product(gamma_p, values, rewards, q)
        for state in range(len(values)):
            best = q[np.uint64(state * choices)]
            for row in range(np.uint64(state * choices + 1), np.uint64((state + 1) * choices)):
                best = q[row] if q[row] > best else best
            values[state] = best


@kernel
def _choose(gamma_p: Sparse, r: Array, done: int, values: Array, q: Array, best: Array, tied: Array) -> None:
    """Fill `best[step, state]`, the last step first, with the first choice that no other clearly beats.

    `r`, `values` and `q` hold a line for each objective, and then one for the size of each one's terms.
    """
    objectives, choices = len(r) // 2, len(tied)
    for step in range(len(best)):
        for line in range(len(r)):
            add_product(gamma_p, values[line], r[line], q[line])
        for line in range(objectives - 1, len(r), objectives):
            for row in range(q.shape[1]):
                q[line, row] += (done + step) * r[line, row]
        for state in range(values.shape[1]):
            first, chosen = state * choices, 0
            for choice in range(choices):
                tied[choice] = True
            for line in range(objectives):
                floor, rivals, size = -np.inf, 0, objectives + line
                for choice in range(choices):
                    low = q[line, first + choice] - TIE * q[size, first + choice]
                    floor = low if tied[choice] and low > floor else floor
                for choice in range(choices - 1, -1, -1):
                    tied[choice] &= q[line, first + choice] + TIE * q[size, first + choice] >= floor
                    chosen = choice if tied[choice] else chosen
                    rivals += tied[choice]
                if rivals == 1:
                    break
            best[step, state] = chosen
            for line in range(len(r)):
                values[line, state] = q[line, first + chosen]
