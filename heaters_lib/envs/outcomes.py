"""Turn dense arrays, or a Python step function, into a game's lists of outcomes."""

import array
import itertools
import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from heaters_lib.envs import masks
from heaters_lib.envs.lotteries import MANY_OUTCOMES, gathered, with_lotteries
from heaters_lib.envs.views import ASKED_TWICE
from heaters_lib.support.checks import Array, fault, not_distributions
from heaters_lib.support.memory import require_memory

StepFunction = Callable[[Any, tuple[Any, ...]], Iterable[tuple[Any, ...]]]
Labels = tuple[tuple[Hashable, ...], ...]  # of each agent's actions
MAX_TABLE = 5_000_000  # states x legal joint actions that a Python step function is asked to describe
PER_PLACE = 50  # bytes for a state and a joint action, legal or not
_UNCHECKED = 10**6  # numbers that a game may hold before its memory is first looked at


def from_arrays(
    transitions: ArrayLike, rewards: ArrayLike, terminal: ArrayLike, legal: Any = None
) -> dict[str, Any]:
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
    if mask := None if legal is None else masks.from_array(legal, states, counts):
        is_over = ~mask.moves.any(axis=0).reshape(-1, *[1] * (agents + 1))
        stays = np.eye(states, dtype=bool).reshape(states, *[1] * agents, states)
        kept = np.where(is_over, stays, kept) & mask.joint.reshape(states, *counts, 1)
        if is_over.any():
            moves, paid = np.where(is_over, 1.0, moves), np.where(is_over, 0.0, paid)
            ending = ending | is_over
    return {
        "mask": mask,
        "offsets": np.append(0, kept.sum(axis=-1).cumsum()),
        "probabilities": moves[kept],
        "next_states": kept.nonzero()[-1],
        "rewards": paid[:, kept].T,
        "terminal": ending[kept],
        "states": range(states),
        "actions": [range(count) for count in counts],
    }


def from_step(
    step: StepFunction,
    start: Any,
    labels: Labels,
    states: Iterable[Hashable],
    max_states: float,
    legal: masks.Legal | None,
) -> dict[str, Any]:
    """The outcomes, start and labels of a game, from the arguments of `MarkovGame.from_step`."""
    if not isinstance(start, Mapping | Hashable):
        raise ValueError(f"start should be a tuple or other state, or {{state: probability}} (got {start!r})")
    joint_count = math.prod(map(len, labels))
    starts = dict(start) if isinstance(start, Mapping) else {start: 1.0}
    found = _Found([*states, *starts])
    is_large = len(starts) > 1 and len(starts) ** 2 * joint_count > MANY_OUTCOMES
    sizes, flat, checked, allowed = [0], array.array("d"), _UNCHECKED, []
    room: float = MAX_TABLE
    if legal and any(None in own for own in labels):
        raise ValueError(
            "With legal, no action may be called None, which stands for a seat that does not move"
        )
    for here, state in enumerate(found.states):  # grows as new states are reached
        pairs = len(sizes) if legal else len(found.states) * joint_count
        if len(found.states) > max_states or pairs > MAX_TABLE:
            raise ValueError(
                f"The game has reached {len(found.states):,} states with {joint_count:,} joint actions. "
                f"The limits are max_states={max_states:,.0f}, and {MAX_TABLE:,} states x legal joint actions"
            )
        if len(found.states) * joint_count > room:
            room = 1.2 * len(found.states) * joint_count
            require_memory(
                PER_PLACE * room,
                f"A game of {len(found.states):,} states so far, with {joint_count:,} joint actions,",
            )
        options: Any = labels
        if legal:
            allowed.append([masks.asked(legal, state, seat, own) for seat, own in enumerate(labels)])
            options = [
                list(itertools.compress(*each)) or [None] for each in zip(labels, allowed[-1], strict=True)
            ]
            if not any(map(any, allowed[-1])):  # the game refuses this if play can get here
                flat.extend((1, here, True, *[0] * len(labels)))
                sizes.append(1)
                continue
        for joint in itertools.product(*options):
            listed = _outcomes(step, state, joint)
            if len(sizes) <= ASKED_TWICE and not _alike(listed, _outcomes(step, state, joint)):
                raise ValueError(
                    f"{place(state, joint)}, step gave two different answers. It should draw nothing at "
                    "random, and yield every outcome with its probability"
                )
            listed = gathered(listed, starts) if is_large else listed
            for probability, target, paid, ends in listed:
                is_reached = probability != 0 and not ends
                if isinstance(target, dict):
                    number = -1 - found.lottery(target, state, joint) if is_reached else here
                else:
                    number = found.number(target) if is_reached else found.numbers.get(target, here)
                flat.extend((probability, number, ends, *paid))
            sizes.append(len(listed))
        if len(flat) > checked:
            checked = 2 * len(flat)
            require_memory(32 * checked, f"A game that has {sum(sizes):,} outcomes so far")
    table, count = np.reshape(flat, (-1, 3 + len(labels))), len(found.states)
    mask = (
        masks.from_array(list(zip(*allowed, strict=True)), count, list(map(len, labels))) if legal else None
    )
    return {
        "offsets": np.cumsum(sizes)[np.append(0, mask.joint.cumsum()) if mask else slice(None)],
        "probabilities": table[:, 0],
        "next_states": np.where(table[:, 1] < 0, count - 1 - table[:, 1], table[:, 1]),
        "terminal": table[:, 2],
        "rewards": table[:, 3:],
        "start": [starts.get(state, 0) for state in found.states],
        "states": tuple(found.states),
        "actions": labels,
        "mask": mask,
        "lotteries": with_lotteries(None, found.states, found.lotteries) if found.lotteries else None,
    }


class _Found:
    """The states and the lotteries that a step function has led to, each numbered as it is met."""

    def __init__(self, states: Iterable[Hashable]) -> None:
        self.states = list(dict.fromkeys(states))
        self.numbers = {state: number for number, state in enumerate(self.states)}
        self.lotteries: list[tuple[list[int], Array]] = []
        self._known: dict[Any, int] = {}
        self._latest: tuple[Any, int] = None, 0  # most often it comes again, and comparing is quick

    def number(self, state: Hashable) -> int:
        if (number := self.numbers.setdefault(state, len(self.states))) == len(self.states):
            self.states.append(state)
        return number

    def lottery(self, given: dict[Hashable, Any], *where: Any) -> int:
        if given != self._latest[0]:
            weights = np.array([p if isinstance(p, numbers.Real) else np.nan for p in given.values()], float)
            if not_distributions(weights):
                raise ValueError(f"{place(*where)}, the next state's probabilities {fault(weights)}")
            self._latest = dict(given), self._known.setdefault(tuple(given.items()), len(self.lotteries))
            if self._latest[1] == len(self.lotteries):
                drawn = list(map(self.number, itertools.compress(given, weights > 0)))
                self.lotteries.append((drawn, weights[weights > 0] / weights[weights > 0].sum()))
        return self._latest[1]


def _outcomes(step: StepFunction, state: Hashable, joint: tuple[Hashable, ...]) -> list[tuple[Any, ...]]:
    described: list[tuple[Any, ...]] = []
    try:
        given = step(state, joint)
        listed = [] if given is None else list(given)
    except Exception as error:
        waits = ". A seat that does not move has the action None" * (None in joint)
        error.add_note(f"{place(state, joint)}, while listing the outcomes of the step function{waits}")
        raise
    for outcome in listed:
        try:
            items: Any = outcome if len(outcome) == 4 else (*outcome, False)
            probability, target, rewards, ends = items
            described.append((float(probability), target, [float(reward) for reward in rewards], bool(ends)))
            hash(None if isinstance(target, dict) else target)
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
