"""Read the policies that a batch's learners have reached, and refuse any that is not one."""

import itertools
import math
from collections import Counter
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from heaters_lib.compiler.entries import build_reader
from heaters_lib.learner import IllegalMove, LearnerError, illegal_move
from heaters_lib.policies import legal_for, moves_of, padded, policy_shape
from heaters_lib.support.checks import Array, not_distributions
from heaters_lib.training.batch import Batch

FEW_CALLS, MANY_CALLS = 2000, 50_000  # past these, our own methods and a user's are worth compiling
COMPARED = 20  # states of two runs, in which a user's compiled method must agree with Python
_asked: Counter[Any] = Counter()
_left_to_python: set[Any] = set()


def policies(batch: Batch, calls: int) -> Array:
    """[run, agent, state, action], padded for seats with fewer; NaN if play depends on history.

    `calls` is how often all of training asks a seat for a row, or 0 if nothing may be compiled.
    """
    game, tables = batch.seating.game, []
    for agent, (learner, count) in enumerate(zip(batch.seating.learners, game.action_counts, strict=True)):
        if learner.history_dependent:
            own = np.full((len(batch.records), max(game.observation_counts), count), np.nan)
        else:
            own = _distributions(batch, agent, "policy", count, calls)
        tables.append(padded(game, agent, own))
    return np.stack(tables, axis=1)


def joint_policy(batch: Batch, calls: int) -> Array:
    """[run, state, a1, ..., an], where each correlated seat plays its part of `sample(joint_policy, signal)`.

    The seats need not agree on a joint policy, so the signal's range is cut wherever any of their choices
    changes. The other seats draw independently.
    """
    counts, independent = batch.seating.game.action_counts, policies(batch, calls)
    mask = batch.seating.game.policy_mask
    independent[..., 0] += ~mask.moves if mask else 0
    cumulative = {
        agent: _distributions(batch, agent, "joint_policy", math.prod(counts), calls).cumsum(2)[..., :-1]
        for agent, learner in enumerate(batch.seating.learners)
        if has_joint_policy(learner)
    }
    inner = np.sort(np.concatenate(list(cumulative.values()), axis=2).clip(0, 1))
    cuts = np.pad(inner, [(0, 0), (0, 0), (1, 1)], constant_values=(0, 1))
    joint = np.zeros((*cuts.shape[:2], *counts))
    for low, high in itertools.pairwise(np.moveaxis(cuts, 2, 0)):
        where = np.nonzero(high > low)
        probabilities = (high - low)[where]
        for agent, count in enumerate(counts):
            if agent in cumulative:
                chosen = (cumulative[agent][where] <= low[where][:, None]).sum(axis=1)
                own = np.eye(count)[np.unravel_index(chosen, counts)[agent]]
            else:
                own = independent[:, agent, :, :count][where]
            probabilities = probabilities[..., None] * own.reshape(len(own), *[1] * agent, count)
        joint[where] += probabilities
    return mask.folded_joint(joint) if mask else joint


def is_correlated(joint: Array, agents: int) -> bool:
    """Whether any of [..., a1, ..., an] differs from the product of its marginals."""
    seats = set(range(joint.ndim - agents, joint.ndim))
    product = math.prod(joint.sum(axis=tuple(seats - {seat}), keepdims=True) for seat in seats)
    return bool((np.abs(joint - product) > 1e-9).any())


def action_values(batch: Batch) -> Array | None:
    """[run, agent, state, action] from each table `q` of that shape, NaN elsewhere; None if there is none."""
    game = batch.seating.game
    table = np.full((len(batch.records), *policy_shape(game)), np.nan)
    for agent, (learner, count) in enumerate(zip(batch.seating.learners, game.action_counts, strict=True)):
        if "q" in batch.seating.layout.parts[f"seat{agent}"].fields:
            values = batch.records[f"seat{agent}"]["q"]
        elif isinstance(getattr(type(learner), "q", None), property):
            values = np.array([learners[agent].q for learners in batch.learners()])
        else:
            continue
        # Minus infinity may mark a forbidden action.
        _refuse_entry(type(learner), "q", ~(values < np.inf), values)
        if values.shape[1:] == (game.observation_counts[agent], count):
            table[:, agent, : values.shape[1], :count] = values
    return None if np.isnan(table).all() else table


def refuse_nan(batch: Batch) -> None:
    for agent, learner in enumerate(batch.seating.learners):
        for name in batch.seating.tables(agent):
            tables = batch.records[f"seat{agent}"][name]
            if tables.dtype.kind == "f" and np.isnan(tables.min()):
                # A setting may be padded with NaN, as a result's `q` is.
                padding = np.isnan(batch.seating.first[f"seat{agent}"][name]) & (name in learner.settings)
                _refuse_entry(type(learner), name, np.isnan(tables) & ~padding, tables)


def _refuse_entry(cls: Any, name: str, wrong: Array, tables: Array) -> None:
    for index in np.argwhere(wrong)[:1]:
        found, place = "NaN" if np.isnan(tables[tuple(index)]) else "infinity", index[1:].tolist() or ""
        raise LearnerError.at(cls.learn, f"{cls.__name__} has {found} in self.{name}{place}")


def check_policies(batch: Batch) -> None:
    """Find a user's broken `policy` early. One may yet start as 0 / 0, or as zeros that fill up."""
    seating, record = batch.seating, batch.records[:1].copy()  # a copy, since `policy` may draw or write
    for agent, (learner, count) in enumerate(zip(seating.learners, seating.game.action_counts, strict=True)):
        layout = seating.layout.parts[f"seat{agent}"]
        if layout.checked and not learner.history_dependent:
            table = np.zeros((seating.game.observation_counts[agent], count))
            moves = moves_of(seating.game, agent)
            with suppress(ArithmeticError):
                _ask(layout.view(record[f"seat{agent}"][0, ...]), "policy", table, moves)
            is_filling = (table >= 0).all(axis=1) & (table.sum(axis=1) <= min(1, batch.time))
            is_broken = not_distributions(table) & np.isfinite(table).all(axis=1) & ~is_filling
            for state in np.flatnonzero(is_broken):
                _refuse_row(learner, "policy", state, table[state], count)


def has_joint_policy(learner: Any) -> bool:
    return callable(getattr(type(learner), "joint_policy", None))


def _distributions(batch: Batch, agent: int, method: str, size: int, calls: int) -> Array:
    """[run, state, choice]."""
    layout = batch.seating.layout.parts[f"seat{agent}"]
    game, learner = batch.seating.game, batch.seating.learners[agent]
    legal = legal_for(game, agent)
    moves = moves_of(game, agent) | (method != "policy")  # a plan is for all seats
    table = np.zeros((len(batch.records), len(legal), size))
    _asked[layout] += len(table) * len(legal)  # since short calls of `train` add up
    if calls and not layout.checked and max(calls, _asked[layout]) > FEW_CALLS:
        build_reader(layout, method)(batch.seat_bytes(agent), table, moves)
    elif not (calls > MANY_CALLS and _read_compiled(batch, agent, method, table, moves)):
        for learners, rows in zip(batch.learners(), table, strict=True):
            _ask(learners[agent], method, rows, moves)
    for run, state in np.argwhere(not_distributions(table) & moves):
        _refuse_row(learner, method, state, table[run, state], size)
    if game.mask and method == "policy" and (barred := np.argwhere((table > 0) & ~legal)).size:
        _, state, action = barred[0]
        what = f"{type(learner).__name__}.policy({state}) gives weight to action {action}"
        message = illegal_move(what, agent, game.observations[agent][state], legal[state])
        raise IllegalMove.at(type(learner).policy, message)
    return table


def _read_compiled(batch: Batch, agent: int, method: str, table: Array, asked: Array) -> bool:
    """Whether that worked, and agrees with Python. A user's method may be any Python at all."""
    layout, kind = batch.seating.layout.parts[f"seat{agent}"], batch.records.dtype[f"seat{agent}"]
    if (layout, method) in _left_to_python:
        return False
    states, compared = np.flatnonzero(asked), np.zeros_like(asked)
    compared[states[:: -1 - len(states) // COMPARED]] = True
    copies = batch.seat_bytes(agent)[[0, -1, 0, -1]]  # since the method may draw or write
    wanted, found = np.zeros((2, 2, *table.shape[1:]))
    for copy, rows in zip(copies, wanted, strict=False):
        _ask(layout.view(copy[: kind.itemsize].view(kind)[0, ...]), method, rows, compared)
    with suppress(Exception):  # Python's own attempt will explain any that is a mistake
        build_reader(layout, method)(copies[2:, :-1], found, compared)
        if np.abs(found - wanted).max() < 1e-12:
            build_reader(layout, method)(batch.seat_bytes(agent), table, asked)
            return True
    _left_to_python.add((layout, method))
    return False


def _ask(learner: Any, method: str, rows: Array, asked: Array) -> None:
    function, size = getattr(learner, f"_the_{method}"), rows.shape[1]
    with np.errstate(all="ignore"):
        for state in np.flatnonzero(asked).tolist():
            row = function(state)
            rows[state] = row if np.shape(row) == (size,) else _refuse_row(learner, method, state, row, size)


def _refuse_row(learner: Any, method: str, state: Any, row: Any, size: int) -> NoReturn:
    has_nan = row is not None and np.isnan(row).any()
    fault = "which holds NaN" if has_nan else f"not {size} probabilities that sum to 1"
    message = f"{type(learner).__name__}.{method}({state}) returned {row}, {fault}"
    raise LearnerError.at(getattr(type(learner), method), message)
