"""What a labelled policy carries with it: its criterion, and the labels of its game's states and actions.

They are coordinates along `state`, so that they outlive selection, arithmetic, joining and storage.
A time-dependent policy has `step` as its last dimension, so that `policy[agent]` means the same in any.
"""

import dataclasses
import functools
import hashlib
import itertools
import json
import numbers
import re
import zlib
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import DEFAULT_STEPS, LOST, Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array

Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)
POLICY_DIMS = ("agent", "state", "action")
NEEDS_STATIONARY = "This needs a stationary policy, not a time-dependent one: choose a step with .sel(step=0)"
_AT = ", discount "
_BY_NUMBER = "If the numbers mean the same in both, pass it with .drop_vars('state_label')"


def joint_policy_dims(game: MarkovGame) -> tuple[str, ...]:
    """The dimensions of a joint policy."""
    return ("state", *(f"action{agent}" for agent in range(game.n_agents)))


def with_labels(
    labelled: Labelled, game: MarkovGame, criterion: Criterion | None, seat: int | None = None
) -> Labelled:
    return labelled.assign_coords(label_coords(game, criterion, seat))


def label_coords(game: MarkovGame, criterion: Criterion | None, seat: int | None = None) -> dict[str, Any]:
    """The labels of the game, or of one seat's view of it, and any criterion."""
    states, actions = _labels(game, seat)
    about = {"actions": json.dumps(actions), "order": _checksum(states)}
    along = functools.partial(xr.Variable, "state", fastpath=True)  # which takes text as it is
    coords = {"state_label": along(np.array(states, object), about)}
    if criterion:
        steps, discount, kind = criterion
        kind += "" if discount is None else f"{_AT}{discount!r}"
        coords["horizon"] = along(np.full(len(states), steps or np.inf), {"kind": "horizon_kind"})
        coords["horizon_kind"] = along(np.full(len(states), kind, object))
    return coords


def as_policy(
    game: MarkovGame,
    table: Array,
    criterion: Criterion | None,
    joint: bool = False,
    around: xr.DataArray | None = None,
) -> xr.DataArray:
    """From [..., step, agent, state, action] or a joint [..., step, state, a1, ..., an].

    The leading dimensions are those of `around`. With one step, the policy is stationary. A solver may have
    played the copies of an action that a mask adds.
    """
    if mask := game.policy_mask:
        table = mask.folded_joint(table) if joint else mask.folded(table)
    outer, own = () if around is None else around.dims, joint_policy_dims(game) if joint else POLICY_DIMS
    table = np.moveaxis(table, len(outer), -1)
    table, dims = (table[..., 0], (*outer, *own)) if table.shape[-1] == 1 else (table, (*outer, *own, "step"))
    # Without an index, xarray's arithmetic goes by position, as that of a table does.
    coords = {dim: np.arange(size) for dim, size in zip(dims, table.shape, strict=True) if around is not None}
    coords |= {} if around is None else dict(around.coords)
    attrs = ({} if criterion else {"any_horizon": 1}) | ({"plain_answers": 1} if around is None else {})
    return with_labels(xr.DataArray(table, coords, dims, "policy", attrs), game, criterion)


def as_seat_policy(game: MarkovGame, table: Array, seat: int) -> xr.DataArray:
    """From one seat's [state, action]. It brings no criterion."""
    policy = xr.DataArray(table, None, POLICY_DIMS[1:], "policy", {"any_horizon": 1, "plain_answers": 1})
    return with_labels(policy, game, None, seat)


def criteria_of(policy: xr.DataArray, game: MarkovGame, outer: dict[Any, int]) -> list[Criterion | None]:
    """What each of the policies along the `outer` axes brings. A time-dependent one implies a horizon."""
    count, by_step = int(np.prod(list(outer.values()))), "step" in policy.dims
    if "horizon" not in policy.coords:
        # Arithmetic drops a coordinate on which its two sides disagree.
        if "state_label" in policy.coords and "any_horizon" not in policy.attrs:
            return [LOST] * count
        return [Criterion(policy.sizes["step"]) if by_step else None] * count
    if "kind" in policy.horizon.attrs and "horizon_kind" not in policy.coords:
        return [LOST] * count

    def for_each(name: str) -> list[Any]:
        """Each policy's value of this coordinate, or None if its states disagree."""
        coordinate = policy.coords[name].variable if name in policy.coords else xr.Variable((), "")
        rows = coordinate.set_dims(outer | dict(coordinate.sizes)).values.reshape(count, -1)
        return list(np.where((rows == rows[:, :1]).all(axis=1), rows[:, 0], np.array(None)))

    pairs = zip(for_each("horizon"), for_each("horizon_kind"), strict=True)
    return [_criterion(steps, words, game, by_step) for steps, words in pairs]


def criterion_of(result: xr.Dataset, game: MarkovGame) -> Criterion:
    """That with which a result was trained, or the game's if it is empty."""
    if "steps" not in result.attrs:
        return Criterion.of(game)
    kinds = with_horizon(result).coords.get("horizon_kind", "")
    return _criterion(result.attrs["steps"], np.ravel(kinds)[0], game, False)


def with_horizon(result: xr.Dataset) -> xr.Dataset:
    """A result that was stored without these coordinates gets them from its attributes."""
    if "steps" not in result.attrs or "kind" in getattr(result.coords.get("horizon"), "attrs", ()):
        return result
    steps = result.attrs["steps"]
    is_endless = result.attrs.get("episodes") == 1 or result.attrs.get("budget", np.inf) <= steps
    kind = "window" if is_endless else ""
    return result.assign_coords(horizon=result.coords.get("horizon", steps), horizon_kind=kind)


def _criterion(steps: Any, words: Any, game: MarkovGame, by_step: bool) -> Criterion:
    if steps is None or words is None:
        return LOST
    kind, _, discount = str(words).partition(_AT)
    kind = "chosen" if by_step else kind or ("default" if steps == DEFAULT_STEPS else "chosen")
    if kind == "default" and game.steps:
        return Criterion.of(game)
    horizon = DEFAULT_STEPS if kind == "default" else None if steps == np.inf else int(steps)
    return Criterion(horizon, float(discount) if discount else None, kind)


def _checksum(labels: list[str]) -> int:
    return zlib.crc32("\n".join(labels).encode())


def described(game: MarkovGame, learners: Iterable[Any]) -> dict[str, str]:
    """The attributes that say what a result is of."""
    return {
        "game": game.name,
        "game_settings": json.dumps({**game.settings, "discount": game.discount}, default=repr),
        "game_digest": game.digest,
        **legal_digest(game),
    } | {f"learner{index}": repr(learner) for index, learner in enumerate(learners)}


def legal_digest(game: MarkovGame) -> dict[str, str]:
    """The attribute by which a result of a game with a mask knows it."""
    mask = game.policy_mask
    return {"legal_digest": hashlib.sha256(mask.legal.tobytes()).hexdigest()} if mask else {}


def state_order(
    labelled: xr.DataArray | xr.Dataset, game: MarkovGame, what: str, seat: int | None = None
) -> Array | None:
    """For each of the game's states, its number in `labelled`; None if the numbers agree, or are unknown.

    One `seat`'s table may come from any game whose seats all see what that one sees here.
    """
    if "state_label" not in labelled.coords:
        return None
    states, actions = _labels(game)
    carried = labelled.state_label
    if carried.ndim > 1:
        raise ValueError(f"{what} joins games with different states: pass one at a time")
    seats = np.atleast_1d(labelled.coords.get("agent", range(game.n_agents)))
    for agent, (then, now) in enumerate(zip(actions_of(labelled), actions, strict=False)):
        if agent in seats and any(label in now and now.index(label) != then.index(label) for label in then):
            both = f"agent {agent}'s actions are {', '.join(then)}, and here they are {', '.join(now)}"
            raise ValueError(f"{what} is from a game in which {both}. {_BY_NUMBER}")
    given = np.atleast_1d(carried.values).tolist()
    if given == states or carried.ndim == 0 or len(given) == len(states) == 1:
        return None
    is_whole_table = "plain_answers" in labelled.attrs and len(given) == len(states)
    if is_whole_table and _checksum(given) != carried.attrs.get("order"):
        advice = "To play its rows in their new places, pass its .values"
        raise ValueError(f"{what} has had its states rearranged, and their labels with them. {advice}")
    places = {label: number for number, label in enumerate(given) if label}  # a sweep pads with ""
    if seat is not None and game.views and not places.keys() >= set(states):
        states = _labels(game, seat)[0]
    is_blind = not (game.is_fully_observed if seat is None else game.sees_state(seat))
    if is_blind and len(places) > len(states):  # a degree is no band of degrees, though both may be called 3
        sizes = f"{len(places)} states, and {game.name!r} has {len(states)} observations"
        raise ValueError(f"{what} has {sizes}. {_BY_NUMBER}")
    if len(places) > len(states) and _nesting(places) > _nesting(states):  # its short pasts are only openings
        raise ValueError(f"{what} is from another game, whose states hold more, such as a longer memory")
    has_repeats = len(places) < np.count_nonzero(given)
    for label in states:
        if has_repeats or label not in places:
            raise ValueError(f"{what} is from another game, and has no one state {label}. {_BY_NUMBER}")
    return np.array([places[label] for label in states])


def _nesting(labels: Iterable[str]) -> int:
    return max(len(re.findall("[(,]", label)) for label in labels)


def in_order(policy: xr.DataArray, game: MarkovGame, seat: int | None = None) -> xr.DataArray:
    """With its states numbered as in this game."""
    then, now = _named(actions_of(policy)), _named(_labels(game)[1])
    if then and now and set(then).isdisjoint(now):
        theirs = f"which has the action {then[0]} and no {now[0]}"
        raise ValueError(f"The policy is from another game, {theirs}. {_BY_NUMBER}")
    order = state_order(policy, game, "The policy", seat)
    return policy if order is None else policy.isel(state=order).assign_coords(state=np.arange(len(order)))


def actions_of(labelled: xr.DataArray | xr.Dataset) -> list[list[str]]:
    return json.loads(getattr(labelled.coords.get("state_label"), "attrs", {}).get("actions", "[]"))


def _named(actions: list[list[str]]) -> list[str]:
    """All agents' labels, but for actions that are only numbered, which may stand for any."""
    return [label for own in actions if own != list(map(str, range(len(own)))) for label in own]


@functools.lru_cache(maxsize=8)
def _labels(game: MarkovGame, seat: int | None = None) -> tuple[list[str], list[list[str]]]:
    """If the seats see different things, a row of their policies is named by what it stands for in each."""
    seen = game.observations if seat is None else game.observations[seat : seat + 1]
    rows = seen[0] if all(own == seen[0] for own in seen) else itertools.zip_longest(*seen)
    return list(map(_text, rows)), [list(map(_text, own)) for own in game.actions]


def _text(label: Any) -> str:
    """The same for equal labels, in every process."""
    match label:
        case np.generic():
            return _text(label.item())
        case numbers.Real() if label % 1 == 0:
            return str(int(label))  # type: ignore[call-overload]
        case tuple():
            return f"({', '.join(map(_text, label))}{',' * (len(label) == 1)})"
        case frozenset():
            return f"{{{', '.join(sorted(map(_text, label)))}}}"
    if dataclasses.is_dataclass(label):
        compared = tuple(getattr(label, field.name) for field in dataclasses.fields(label) if field.compare)
        return type(label).__name__ + _text(compared)
    if type(label).__repr__ is object.__repr__:  # which would show an address
        return type(label).__name__ + _text(tuple(getattr(label, "__dict__", {}).values()))
    return repr(label)
