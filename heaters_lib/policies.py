"""`read`: the one way in for a policy, in any form from a nested list to a whole result of `train`."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from pydantic import PlainValidator

from heaters_lib.envs.criterion import LOST, Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import POLICY_DIMS, criteria_of, in_order, joint_policy_dims, with_horizon
from heaters_lib.support.checks import Array, fault, not_distributions


def _a_policy(given: Any, opening: str = "") -> Any:
    """Refuse what could be no game's policy. The rest is handed on as it came, with its labels."""
    for field in {"policy", "joint_policy"}.intersection(getattr(given, "_fields", ())):
        raise TypeError(f"This is a solver's whole answer: pass its .{field}")
    if isinstance(given, xr.Dataset | xr.DataArray):
        return given
    for part in given if isinstance(given, list | tuple) else [given]:
        if hasattr(part, "learn"):
            advice = "a result, not a learner: train it first, and pass what train(game, learners) returns"
        elif isinstance(part, str) or callable(part):
            advice = "a table, which exact.strategy(game, rule, seat) makes from a name or a function"
        elif not _is_numeric(part):
            advice = "probabilities [agent, state, action], or a result of train"
        else:
            continue
        raise ValueError(f"{opening}should be {advice}")
    return given


# Probabilities, with labels or without; a table for each agent; or a result of `train`.
Policy = Annotated[ArrayLike | Sequence[ArrayLike] | xr.DataArray | xr.Dataset, PlainValidator(_a_policy)]


class Policies(NamedTuple):
    """Checked policies of one game. A stationary one has one step, and a time-dependent one has more.

    Whatever was given for a seat that does not move, it plays its action 0 here.
    """

    tables: Array  # [..., step], then [agent, state, action], [state, a1, ..., an] or one [state, action]
    is_joint: bool
    around: xr.DataArray  # the axes of that `...`, such as runs, with their coordinates
    criteria: list[Criterion | None]  # for each policy; None if it brings none
    is_labelled: bool  # whether answers about it are to be


def read(game: MarkovGame, policy: Policy, seat: int | None = None) -> Policies:
    """The policies of all agents or, for a `seat`, its own part of them or a table for it alone."""
    given = policy_in(policy, "The policy ")
    if has_a_table_each(given):
        if len(given) != game.n_agents:
            raise ValueError(f"A list needs one table for each of {game.n_agents} agents, not {len(given)}")
        if all("marginals_of" in getattr(part, "attrs", ()) for part in given):
            _refuse_marginals(given[0])
        return _together(game, given, given is not policy) if seat is None else read(game, given[seat], seat)
    found = _by_name(game, given, seat) if isinstance(given, xr.DataArray) else _by_shape(game, given, seat)
    if found.is_joint:
        found = found._replace(tables=_checked_joint(game, found.tables))
        if seat is None:
            return found
        own = independent_parts(game, found.tables)[..., seat, :, :]
        return found._replace(tables=_of_seat(game, own, seat), is_joint=False)
    if seat is not None:
        return found._replace(tables=_of_seat(game, found.tables, seat))
    _require_shape(game, found.tables.shape[-3:], policy_shape(game))
    parts = [_of_seat(game, found.tables[..., agent, :, :], agent) for agent in range(game.n_agents)]
    if game.mask:
        return found._replace(tables=np.stack([padded(game, *each) for each in enumerate(parts)], axis=-3))
    return found


def policy_in(given: Any, opening: str = "") -> Any:
    """What a result holds: one labelled array, or one for each seat. Anything else is itself."""
    if not isinstance(_a_policy(given, opening), xr.Dataset):
        return given
    result = with_horizon(given)
    if "joint_policy" in result:
        return result.joint_policy
    if result.sizes.get("path", 1) > 1:  # of a prediction, whose mean policy may be one that no path plays
        return result.path_policy
    if "policy" not in result:
        held = [f"result.{name}" for name, table in result.data_vars.items() if "action" in table.dims]
        raise ValueError(f"This result has no one policy: pass {' or '.join(held) or 'a result of train'}")
    seats = np.ravel(result.policy.coords.get("agent", ()))
    by_step = {seat: result.get(f"policy_by_step{seat}") for seat in seats}
    if all(table is None for table in by_step.values()):
        return result.policy
    return [
        result.policy.sel(agent=seat)
        if table is None
        else table.rename({f"step{seat}": "step"}).isel(step=slice(int(table.horizon.max())))
        for seat, table in by_step.items()
    ]


def has_policy(result: xr.Dataset) -> bool:
    """Whether a result can be scored: no seat's play depends on more than the state and the step."""
    policy = policy_in(result)
    return all(part.notnull().all() for part in (policy if isinstance(policy, list) else [policy]))


def policy_shape(game: MarkovGame) -> tuple[int, int, int]:
    return game.n_agents, max(game.observation_counts), max(game.action_counts)


def legal_for(game: MarkovGame, seat: int) -> Array:
    """Whether the seat may play each action, as [state or observation, action]."""
    rows, count = game.observation_counts[seat], game.action_counts[seat]
    return np.broadcast_to(
        game.policy_mask.legal[seat, :rows, :count] if game.policy_mask else True, (rows, count)
    )


def moves_of(game: MarkovGame, seat: int) -> Array:
    """Whether it is the seat's turn, as [state or observation]."""
    return np.asarray(legal_for(game, seat).any(axis=1))


def padded(game: MarkovGame, seat: int, table: Array) -> Array:
    """A seat's [..., state, action] in the shape of all seats': zero for actions that it lacks, and uniform
    for observations that it lacks."""
    (*outer, rows, actions), (_, most_rows, most_actions) = table.shape, policy_shape(game)
    rows_wanted = most_rows if rows == game.observation_counts[seat] else rows
    if rows == rows_wanted and actions >= most_actions:
        return table
    whole = np.zeros((*outer, rows_wanted, max(actions, most_actions)))
    whole[..., :rows, :actions] = table
    whole[..., rows:, : game.action_counts[seat]] = 1 / game.action_counts[seat]
    return whole


def independent(counts: Sequence[int], tables: Array) -> Array:
    """[..., state, joint action], from [..., agent, state, action]."""
    joint = tables[..., 0, :, : counts[0]]
    for agent, count in enumerate(counts[1:], start=1):
        joint = (joint[..., None] * tables[..., agent, :, None, :count]).reshape(*joint.shape[:-1], -1)
    return joint


def marginals(game: MarkovGame, joint: Array) -> Array:
    """[..., agent, state, action], from [..., state, joint action]."""
    parts = np.indices(game.action_counts).reshape(game.n_agents, -1)
    return np.einsum("...sj,nja->...nsa", joint, np.eye(max(game.action_counts))[parts])


def independent_parts(game: MarkovGame, joint: Array) -> Array:
    """The marginals of [..., state, a1, ..., an], which must be their product."""
    flat = joint.reshape(*joint.shape[: -game.n_agents], -1)
    parts = marginals(game, flat)
    if not np.allclose(independent(game.action_counts, parts), flat, rtol=0, atol=1e-9):
        raise ValueError("This needs agents that draw independently, and these act on a shared draw")
    return parts


def has_a_table_each(given: Any) -> bool:
    """Whether it is a list of the agents' tables that one array cannot hold: labelled, or unlike ones."""
    if not isinstance(given, list | tuple):
        return False
    is_labelled = any(isinstance(part, xr.DataArray) and "state" in part.dims for part in given)
    return is_labelled or len({np.shape(part) for part in given if np.ndim(part) == 2}) > 1


def _is_numeric(part: Any) -> bool:
    with suppress(TypeError, ValueError):
        return part is not None and np.asarray(part, float).dtype == float
    return False


@functools.cache
def _no_axes() -> xr.DataArray:
    return xr.DataArray()  # not on import, since xarray would then import Dask


def _by_shape(game: MarkovGame, given: Any, seat: int | None) -> Policies:
    try:
        table, shape = np.asarray(given, dtype=float), policy_shape(game)
    except ValueError:
        raise ValueError("The policy should be a table [state, action] for each agent") from None
    is_joint = table.shape == (shape[1], *game.action_counts) and (seat is None or table.ndim > 2)
    if is_joint and table.shape == shape:  # the two readings have other totals, unless seats take turns
        is_joint = not not_distributions(table.reshape(shape[1], -1)).any()
        if is_joint and (mask := game.policy_mask) and not not_distributions(table[mask.moves]).any():
            if not table.reshape(mask.joint.shape)[~mask.joint].any():
                raise ValueError(
                    "This plain array may be a table for each agent, or a joint policy. Pass it with its "
                    f"labels, as a DataArray with the dimensions {POLICY_DIMS} or {joint_policy_dims(game)}"
                )
            is_joint = False
    if seat is not None and not is_joint:
        table = table[seat] if table.ndim == 3 and len(table) == game.n_agents else table
        table = np.tile(table, (game.observation_counts[seat], 1)) if table.ndim == 1 else table
    if not is_joint and (seat is None or table.ndim != 2):
        _require_shape(game, table.shape, shape)
    return Policies(table[None], is_joint, _no_axes(), [None], False)


def _by_name(game: MarkovGame, given: xr.DataArray, seat: int | None) -> Policies:
    is_joint = "action0" in given.dims
    if "agent" in given.dims:
        _refuse_marginals(given)
    own = joint_policy_dims(game) if is_joint else POLICY_DIMS[seat is not None :]
    if seat is not None and not is_joint:
        if given.sizes.get("agent", game.n_agents) <= seat:
            raise ValueError(f"The policy has no table for agent {seat}")
        given = given.isel(agent=seat, missing_dims="ignore")
        if "state" not in given.dims:  # the same in every state
            given = given.drop_vars(["state", "state_label"], errors="ignore")
            given = given.expand_dims(state=game.observation_counts[seat])
    if not set(own) <= set(given.dims):
        raise ValueError(
            f"A policy needs the dimensions {POLICY_DIMS} or {joint_policy_dims(game)}, not {given.dims}"
        )
    given, inner = in_order(given, game, seat), {"step", *own}
    outer = {dim: size for dim, size in given.sizes.items() if dim not in inner}
    tables = given.variable.set_dims([*outer, "step", *own]).values.astype(float, copy=False)
    kept = {
        name: axis.variable
        for name, axis in given.coords.items()
        if not inner & {name, *axis.dims} and name not in ("horizon", "horizon_kind")
    }
    around = xr.DataArray(np.empty(tuple(outer.values())), kept, tuple(outer))
    # A solver's policy is labelled for its criterion's sake, and answers about it are as plain as a table's.
    is_plain = not (outer or kept) and ("plain_answers" in given.attrs or "step" in given.dims)
    return Policies(tables, is_joint, around, criteria_of(given, game, outer), not is_plain)


def _together(game: MarkovGame, given: Any, is_labelled: bool) -> Policies:
    """From one table for each agent. They may differ in having runs, or steps."""
    for part in given:
        is_named = isinstance(part, xr.DataArray)
        if set(part.dims) & set(POLICY_DIMS) != {"state", "action"} if is_named else np.ndim(part) != 2:
            raise ValueError("A list needs one table [state, action] for each agent")
    parts = [read(game, part, seat) for seat, part in enumerate(given)]
    tables = [padded(game, seat, part.tables) for seat, part in enumerate(parts)]
    around, criteria = _no_axes(), [np.fromiter(part.criteria, object) for part in parts]
    try:
        if any(part.around.dims for part in parts):
            axes = xr.align(*(part.around.reset_coords(drop=True) for part in parts), join="exact")
            around = xr.broadcast(*axes)[0]
            for seat, own in enumerate(axes):
                numbers = xr.Variable(own.dims, np.arange(own.size).reshape(own.shape))
                places = numbers.set_dims(around.sizes).values
                tables[seat] = tables[seat].reshape(-1, *tables[seat].shape[-3:])[places]
                criteria[seat] = criteria[seat][places.ravel()]
        whole = np.stack(np.broadcast_arrays(*tables), axis=-3)
    except ValueError as error:
        raise ValueError(f"The agents' tables should have the same states, runs and steps: {error}") from None
    shared = list(map(_shared, zip(*criteria, strict=True)))
    return Policies(whole, False, around, shared, is_labelled or bool(around.dims))


def _shared(criteria: Sequence[Criterion | None]) -> Criterion | None:
    """A stationary policy can be played for any number of steps, so a part with a horizon decides."""
    brought = {each for each in criteria if each}
    deciding = {each for each in brought if each.steps} or brought
    if len({each.steps for each in deciding}) == 1:
        deciding = {each for each in deciding if each.chosen} or {max(deciding, key=lambda each: each.kind)}
    return LOST if len(deciding) > 1 else next(iter(deciding), None)


def _refuse_marginals(policy: xr.DataArray) -> None:
    if whole := policy.attrs.get("marginals_of"):
        raise ValueError(
            f"These agents act on a shared draw, which this table leaves out and result.{whole} holds. "
            "For agents that draw independently, pass it with .drop_attrs(deep=False)"
        )


def _require_shape(game: MarkovGame, given: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if given != wanted:
        row, shape = "observation" if game.views else "state", policy_shape(game)
        raise ValueError(
            f"The policy has shape {given}, but this game needs [agent, {row}, action] = {shape}, "
            f"or a joint policy [{row}, a1, ..., an] = {(shape[1], *game.action_counts)}"
        )


def _checked_joint(game: MarkovGame, tables: Array) -> Array:
    _require_shape(game, tables.shape[-1 - game.n_agents :], (policy_shape(game)[1], *game.action_counts))
    if not game.has_common_state:
        raise ValueError("A joint policy needs a state that all agents see alike, unlike this game's")
    _require_distributions(game, tables.reshape(*tables.shape[: -game.n_agents], -1), 0, "In")
    if not (mask := game.policy_mask):
        return tables
    parts = marginals(game, tables.reshape(*tables.shape[: -game.n_agents], -1))
    for seat in range(game.n_agents):
        _of_seat(game, parts[..., seat, :, :], seat)
    return mask.folded_joint(tables)


def _of_seat(game: MarkovGame, tables: Array, seat: int) -> Array:
    """[..., state, action], checked, and without what `padded` adds."""
    rows, count, shape = game.observation_counts[seat], game.action_counts[seat], tables.shape[-2:]
    if shape[0] not in (rows, policy_shape(game)[1]) or shape[1] < count:
        raise ValueError(f"The policy for seat {seat} has shape {shape}, but needs {(rows, count)}")
    if mask := game.policy_mask:
        waits = np.pad(~mask.moves[seat, :rows], (0, shape[0] - rows))
        tables = np.where(waits[:, None], np.arange(shape[1]) == 0, tables)
        is_barred = ~mask.playable[seat, :rows, :count]
    _require_distributions(game, tables[..., :rows, :], seat, f"For agent {seat} in")
    for *_, row, action in np.argwhere(tables[..., :rows, :count] * is_barred > 0)[:1] if mask else ():
        raise ValueError(
            f"For agent {seat} in {_row(game, seat, row)}, the policy gives weight to "
            f"{game.actions[seat][action]!r}, which is not legal there"
        )
    if tables[..., :rows, count:].any():
        raise ValueError(f"Agent {seat} has {count} actions, but its policy gives weight to more")
    if rows < shape[0] and (np.ptp(tables[..., rows:, :count], axis=-1) > 1e-9).any():
        raise ValueError(f"Agent {seat} has {rows} observations, but its policy has rows for more")
    return tables[..., :rows, :count]


def _row(game: MarkovGame, seat: int, number: int) -> str:
    return f"{'observation' if game.views else 'state'} {game.observations[seat][number]!r}"


def _require_distributions(game: MarkovGame, rows: Array, seat: int, opening: str) -> None:
    if (wrong := not_distributions(rows)).any():
        place = tuple(np.argwhere(wrong)[0])
        is_blank = np.isnan(rows[place][0]) and not np.nan_to_num(rows[place]).any()
        hint = " (play that depends on history has no exact value; if only on the step, pass the result)"
        raise ValueError(
            f"{opening} {_row(game, seat, place[-1])}, "
            f"the policy's probabilities {fault(rows[place])}{hint if is_blank else ''}"
        )
