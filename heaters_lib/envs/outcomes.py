"""Turn dense arrays, or a Python step function, into a game's lists of outcomes."""

import array
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

StepFunction = Callable[[Any, tuple[Any, ...]], Iterable[tuple[Any, ...]]]
Labels = tuple[tuple[Hashable, ...], ...]  # of each agent's actions
MAX_TABLE = 5_000_000  # states x joint actions that a Python step function is asked to describe
ASKED_TWICE = 2000  # enough to notice a user's function that samples
_UNCHECKED = 10**6  # numbers that a game may hold before its memory is first looked at


def from_arrays(transitions: ArrayLike, rewards: ArrayLike, terminal: ArrayLike) -> dict[str, Any]:
    """The outcomes of a game, and numbers for its labels, from the arguments of `MarkovGame.from_arrays`."""
    moves, paid, ends = (np.asarray(given, dtype=float) for given in (transitions, rewards, terminal))
    if moves.ndim < 3 or moves.shape[0] != moves.shape[-1] or moves.size == 0:
        raise ValueError(f"transitions must be indexed [s, a1, ..., an, s'], but has shape {moves.shape}")
    states, *counts, _ = moves.shape
    agents = len(counts)
    if not np.isin(ends, (0, 1)).all():
        raise ValueError("terminal must hold true or false for each next state, not state numbers")
    axes = [{"s": states}, {f"a{seat + 1}": count for seat, count in enumerate(counts)}, {"s'": states}]
    broken = _broadcast("rewards", ~np.isfinite(paid), [{"agent": agents}, *axes]).any(axis=0)
    paid, ending = np.broadcast_to(paid, (agents, *moves.shape)), _broadcast("terminal", ends != 0, axes)
    if ends.shape == (states,):  # nobody acts in a terminal state, so its rows may be left empty
        empty = np.nonzero((ends != 0).reshape(-1, *[1] * agents) & ~moves.any(axis=-1))
        moves = moves.copy()
        moves[(*empty, empty[0])] = 1
    kept = (moves != 0) | broken  # so that the game can refuse a broken reward, even an impossible one
    return {
        "offsets": np.append(0, kept.sum(axis=-1).cumsum()),
        "probabilities": moves[kept],
        "next_states": kept.nonzero()[-1],
        "rewards": paid[:, kept].T,
        "terminal": ending[kept],
        "states": range(states),
        "actions": [range(count) for count in counts],
    }


def from_step(
    step: StepFunction, start: Any, labels: Labels, states: Iterable[Hashable], max_states: float
) -> dict[str, Any]:
    """The outcomes, start and labels of a game, from the arguments of `MarkovGame.from_step`."""
    if not isinstance(start, Mapping | Hashable):
        raise ValueError(f"start should be a tuple or other state, or {{state: probability}} (got {start!r})")
    joint_count = math.prod(map(len, labels))
    starts = dict(start) if isinstance(start, Mapping) else {start: 1.0}
    found = list(dict.fromkeys([*states, *starts]))
    known = {state: number for number, state in enumerate(found)}
    offsets, flat, checked = [0], array.array("d"), _UNCHECKED
    for state in found:  # grows as new states are reached
        if len(found) > max_states or len(found) * joint_count > MAX_TABLE:
            raise ValueError(
                f"The game has reached {len(found):,} states with {joint_count:,} joint actions. "
                f"The limits are max_states={max_states:,.0f}, and {MAX_TABLE:,} states x joint actions"
            )
        for joint in itertools.product(*labels):
            listed = _outcomes(step, state, joint)
            if len(offsets) <= ASKED_TWICE and not _alike(listed, _outcomes(step, state, joint)):
                raise ValueError(
                    f"{place(state, joint)}, step gave two different answers. It should draw nothing at "
                    "random, and yield every outcome with its probability"
                )
            for probability, target, paid, ends in listed:
                if probability != 0 and not ends and target not in known:
                    known[target] = len(found)
                    found.append(target)
                flat.extend((probability, known.get(target, known[state]), ends, *paid))
            offsets.append(offsets[-1] + len(listed))
        if len(flat) > checked:
            checked = 2 * len(flat)
            require_memory(32 * checked, f"A game that has {offsets[-1]:,} outcomes so far")
    table = np.reshape(flat, (-1, 3 + len(labels)))
    return {
        "offsets": offsets,
        "probabilities": table[:, 0],
        "next_states": table[:, 1],
        "terminal": table[:, 2],
        "rewards": table[:, 3:],
        "start": [starts.get(state, 0) for state in found],
        "states": tuple(found),
        "actions": labels,
    }


def _outcomes(step: StepFunction, state: Hashable, joint: tuple[Hashable, ...]) -> list[tuple[Any, ...]]:
    described: list[tuple[Any, ...]] = []
    try:
        given = step(state, joint)
        listed = [] if given is None else list(given)
    except Exception as error:
        error.add_note(f"{place(state, joint)}, while listing the outcomes of the step function")
        raise
    for outcome in listed:
        try:
            items: Any = outcome if len(outcome) == 4 else (*outcome, False)
            probability, target, rewards, ends = items
            described.append((float(probability), target, [float(reward) for reward in rewards], bool(ends)))
            hash(target)
        except (TypeError, ValueError):
            raise ValueError(
                f"{place(state, joint)}, step gave {outcome!r}. It should yield each outcome as "
                "(probability, next_state, rewards), with a fourth item True if it is terminal. The state "
                "must be hashable, as a tuple is and a list is not, and the rewards a list of each agent's"
            ) from None
        if len(described[-1][2]) != len(joint):
            raise ValueError(f"{place(state, joint)}, step gave rewards {rewards!r} for {len(joint)} agents")
    return described


def _alike(first: list[tuple[Any, ...]], second: list[tuple[Any, ...]]) -> bool:
    return first == second or repr(first) == repr(second)  # NaN equals nothing, and is refused later


def place(state: Hashable, actions: tuple[Hashable, ...]) -> str:
    return f"In state {state!r} under actions {actions!r}"


def action_labels(actions: Any) -> Labels:
    """As tuples. A string in place of an agent's list is the slip of leaving out the outer list."""
    lists = actions if np.iterable(actions) else ()
    labels = tuple(() if isinstance(own, str) or not np.iterable(own) else tuple(own) for own in lists)
    if not labels or not all(labels):
        raise ValueError("actions needs one list of labels for each agent, such as [['off', 'on']] * 2")
    return labels


def _broadcast(name: str, values: Array, groups: list[dict[str, int]]) -> Array:
    """`values` over all the axes, whose sizes come in groups that a user gives or leaves out together.

    NumPy lines missing axes up from the right, and so would read a forgotten action as the next state.
    """
    sizes = {axis: size for group in groups for axis, size in group.items()}

    def reading(axes: list[str]) -> list[str] | None:
        """The axes along which the values vary, if these are their axes."""
        pairs = [(axis, size) for axis, size in zip(axes, values.shape, strict=False) if size != 1]
        fits = len(axes) == values.ndim and all(sizes[axis] == size for axis, size in pairs)
        return [axis for axis, _ in pairs] if fits else None

    shape = tuple(sizes.values())
    numpys, shown = reading(list(sizes)[max(0, len(sizes) - values.ndim) :]), f"[{', '.join(sizes)}]"
    if numpys is not None and values.ndim <= 1:  # one value for each next state
        return np.broadcast_to(values, shape)
    like_transitions = tuple(size for axis, size in sizes.items() if axis != "agent")
    for given in itertools.product((True, False), repeat=len(groups)):
        axes = list(itertools.chain(*itertools.compress(groups, given)))
        # A last axis of length 1 was added for the next state. An array like `transitions` has the state's.
        unlikely = (values.shape[-1:] == (1,) and "s'" not in axes) or (
            values.shape == like_transitions and "s" not in axes
        )
        if reading(axes) not in (None, numpys) and not unlikely:
            index = ", ".join(":" if axis in axes else "None" for axis in sizes)
            raise ValueError(
                f"{name} has shape {values.shape}, which lacks an axis of {shown}. Give each missing axis "
                f"length 1: if yours are [{', '.join(axes)}], pass {name}[{index}]"
            )
    if numpys is None:
        raise ValueError(f"{name} has shape {values.shape}, which does not fit {shown} = {shape}")
    return np.broadcast_to(values, shape)
