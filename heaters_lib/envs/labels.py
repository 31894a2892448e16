"""What a labelled policy carries with it: its criterion, and the labels of its game's states and actions.

They are coordinates along `state`, so that they outlive selection, arithmetic, joining and storage.
A rule for each step lies along a last dimension, so that `policy[agent]` means the same in any policy.
"""

import dataclasses
import functools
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
NEEDS_ONE_RULE = "This needs one rule, and the policy has one for each step: choose it with .sel(step=0)"
_AT = ", discount "
_BY_NUMBER = "If the numbers mean the same in both, pass it with .drop_vars('state_label')"


def together(game: MarkovGame) -> tuple[str, ...]:
    """The dimensions of a joint policy."""
    return ("state", *(f"action{agent}" for agent in range(game.n_agents)))


def stamped(
    labelled: Labelled, game: MarkovGame, criterion: Criterion | None, seat: int | None = None
) -> Labelled:
    """With the labels of the game, or of one seat's view of it, and with any criterion."""
    states, actions = _labels(game, seat)
    about = {"actions": json.dumps(actions), "order": _checksum(states)}
    coords: dict[str, Any] = {"state_label": ("state", np.array(states, object), about)}
    if criterion:
        steps, discount, kind = criterion
        kind += "" if discount is None else f"{_AT}{discount!r}"
        coords["horizon"] = "state", np.full(len(states), steps or np.inf), {"kind": "horizon_kind"}
        coords["horizon_kind"] = "state", np.full(len(states), kind, object)
    return labelled.assign_coords(coords)


def as_policy(
    game: MarkovGame,
    rules: Array,
    criterion: Criterion | None,
    joint: bool = False,
    around: xr.DataArray | None = None,
) -> xr.DataArray:
    """From [..., rule, agent, state, action] or a joint [..., rule, state, a1, ..., an]."""
    outer, own = () if around is None else around.dims, together(game) if joint else POLICY_DIMS
    rules = np.moveaxis(rules, len(outer), -1)
    rules, dims = (rules[..., 0], (*outer, *own)) if rules.shape[-1] == 1 else (rules, (*outer, *own, "step"))
    # Without an index, xarray's arithmetic goes by position, as that of a table does.
    coords = {dim: np.arange(size) for dim, size in zip(dims, rules.shape, strict=True) if around is not None}
    coords |= {} if around is None else dict(around.coords)
    attrs = ({} if criterion else {"any_horizon": 1}) | ({"plain_answers": 1} if around is None else {})
    return stamped(xr.DataArray(rules, coords, dims, "policy", attrs), game, criterion)


def as_seat_policy(game: MarkovGame, table: Array, seat: int) -> xr.DataArray:
    """From one seat's [state, action]. It brings no criterion."""
    policy = xr.DataArray(table, None, POLICY_DIMS[1:], "policy", {"any_horizon": 1, "plain_answers": 1})
    return stamped(policy, game, None, seat)


def criteria_of(policy: xr.DataArray, game: MarkovGame, outer: dict[Any, int]) -> list[Criterion | None]:
    """What each of the policies along the `outer` axes brings. A rule for each step implies a horizon."""
    count = int(np.prod(list(outer.values())))
    if "horizon" not in policy.coords:
        # Arithmetic drops a coordinate on which its two sides disagree.
        if "state_label" in policy.coords and "any_horizon" not in policy.attrs:
            return [LOST] * count
        return [Criterion(policy.sizes["step"]) if "step" in policy.dims else None] * count
    if "kind" in policy.horizon.attrs and "horizon_kind" not in policy.coords:
        return [LOST] * count

    def for_each(name: str) -> list[Any]:
        stamp = policy.coords[name].variable if name in policy.coords else xr.Variable((), "")
        rows = stamp.set_dims(outer | dict(stamp.sizes)).values.reshape(count, -1)
        return [
            row[0] if same else None
            for row, same in zip(rows, (rows == rows[:, :1]).all(axis=1), strict=True)
        ]

    kinds = for_each("horizon_kind")
    return [
        _criterion(*each, game, "step" in policy.dims)
        for each in zip(for_each("horizon"), kinds, strict=True)
    ]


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
    return result.assign_coords(
        horizon=result.coords.get("horizon", steps), horizon_kind="window" if is_endless else ""
    )


def _criterion(steps: Any, words: Any, game: MarkovGame, by_step: bool) -> Criterion:
    if steps is None or words is None:
        return LOST
    kind, _, discount = str(words).partition(_AT)
    kind = "chosen" if by_step else kind or ("default" if steps == DEFAULT_STEPS else "chosen")
    own = (
        Criterion.of(game)
        if kind == "default"
        else Criterion(None if steps == np.inf else int(steps), kind=kind)
    )
    return (
        own
        if kind == "default" and game.steps
        else own._replace(discount=float(discount) if discount else None)
    )


def _checksum(labels: list[str]) -> int:
    return zlib.crc32("\n".join(labels).encode())


def described(game: MarkovGame, learners: Iterable[Any]) -> dict[str, str]:
    """The attributes that say what a result is of."""
    return {
        "game": game.name,
        "game_settings": json.dumps({**game.settings, "discount": game.discount}, default=repr),
        "game_digest": game.digest,
    } | {f"learner{index}": repr(learner) for index, learner in enumerate(learners)}


def state_order(
    labelled: xr.DataArray | xr.Dataset, game: MarkovGame, what: str, seat: int | None = None
) -> Array | None:
    """For each of the game's states, its number in `labelled`; None if the numbers agree, or are unknown.

    One `seat`'s table may come from any game whose seats all see what that one sees here.
    """
    if "state_label" not in labelled.coords:
        return None
    states, actions = _labels(game)
    stamp = labelled.state_label
    if stamp.ndim > 1:
        raise ValueError(f"{what} joins games with different states: pass one at a time")
    seats = np.atleast_1d(labelled.coords.get("agent", range(game.n_agents)))
    for agent, (then, now) in enumerate(
        zip(json.loads(stamp.attrs.get("actions", "[]")), actions, strict=False)
    ):
        if agent in seats and any(label in now and now.index(label) != then.index(label) for label in then):
            raise ValueError(
                f"{what} is from a game in which agent {agent}'s actions are {', '.join(then)}, and here "
                f"they are {', '.join(now)}. {_BY_NUMBER}"
            )
    given = np.atleast_1d(stamp.values).tolist()
    if given == states or stamp.ndim == 0 or len(given) == len(states) == 1:
        return None
    if (
        "plain_answers" in labelled.attrs
        and len(given) == len(states)
        and _checksum(given) != stamp.attrs.get("order")
    ):
        raise ValueError(
            f"{what} has had its states rearranged, and their labels with them. To play its rules in their "
            "new places, pass its .values"
        )
    places = {label: number for number, label in enumerate(given) if label}  # a sweep pads with ""
    if seat is not None and game.views and not places.keys() >= set(states):
        states = _labels(game, seat)[0]
    is_blind = not (game.is_fully_observed if seat is None else game.sees_state(seat))
    if is_blind and len(places) > len(states):  # a degree is no band of degrees, though both may be called 3
        raise ValueError(
            f"{what} has {len(places)} states, and {game.name!r} has {len(states)} observations. {_BY_NUMBER}"
        )
    if len(places) > len(states) and _nesting(places) > _nesting(states):  # its short pasts are only openings
        raise ValueError(f"{what} is from another game, whose states hold more, such as a longer memory")
    for label in states:
        if label not in places or len(places) < np.count_nonzero(given):
            raise ValueError(f"{what} is from another game, and has no one state {label}. {_BY_NUMBER}")
    return np.array([places[label] for label in states])


def _nesting(labels: Iterable[str]) -> int:
    return max(len(re.findall("[(,]", label)) for label in labels)


def in_order(policy: xr.DataArray, game: MarkovGame, seat: int | None = None) -> xr.DataArray:
    """With its states numbered as in this game."""
    _refuse_other_actions(policy, game)
    order = state_order(policy, game, "The policy", seat)
    return policy if order is None else policy.isel(state=order).assign_coords(state=np.arange(len(order)))


def _refuse_other_actions(policy: xr.DataArray, game: MarkovGame) -> None:
    """Actions that are only numbered may stand for any."""
    stamp = getattr(policy.coords.get("state_label"), "attrs", {})
    then, now = (
        [label for own in seats if own != list(map(str, range(len(own)))) for label in own]
        for seats in (json.loads(stamp.get("actions", "[]")), _labels(game)[1])
    )
    if then and now and set(then).isdisjoint(now):
        raise ValueError(
            f"The policy is from another game, which has the action {then[0]} and no {now[0]}. {_BY_NUMBER}"
        )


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
