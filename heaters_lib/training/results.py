"""Gather finished runs into one labelled dataset that says what made it."""

import functools
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib.envs.criterion import Criterion
from heaters_lib.envs.labels import POLICY_DIMS, described, joint_policy_dims, label_coords
from heaters_lib.policies import legal_for, padded
from heaters_lib.support.checks import Array
from heaters_lib.training import policies
from heaters_lib.training.batch import Batch

Probe = Callable[[list[Any]], Any]
FORMAT = 2  # of the variables and attributes that a stored result holds


class Recorder:
    """Collects what one batch reports: probes while it trains, and policies at the end."""

    def __init__(self, batch: Batch, probes: Mapping[str, Probe], every: int | None, compiled: bool) -> None:
        self.batch, self.probes, self.every, self.finished = batch, probes, every, False
        seating, game = batch.seating, batch.seating.game
        self._calls = compiled * seating.runs * max(game.observation_counts)
        self._calls *= 1 + batch.protocol.most_steps // every if every and not probes else 1
        self.history: dict[str, list[Array]] = defaultdict(list)
        self._finishing = threading.Lock()
        self._baselines = [seating.baseline(seat, batch.records) for seat in range(game.n_agents)]
        self.snapshot()

    def snapshot(self) -> None:
        for name, probe in self.probes.items():
            readings = [np.array(probe(learners), float) for learners in self.batch.learners()]
            self.history[name].append(np.array(readings))
        if self.every and not self.probes:
            for name, table in self._policies().items():
                self.history[f"{name}_history"].append(table)

    def finish(self) -> None:
        """Read the learners. After Ctrl-C, the caller's thread may ask while a worker is still at it."""
        with self._finishing:
            if not self.finished:
                self._read()
                self.finished = True
                del self._baselines

    def _policies(self) -> dict[str, Array]:
        tables = {"policy": policies.policies(self.batch, self._calls)}
        if any(map(policies.has_joint_policy, self.batch.seating.learners)):
            tables["joint_policy"] = policies.joint_policy(self.batch, self._calls)
        return tables

    def _read(self) -> None:
        batch, seating = self.batch, self.batch.seating
        batch.finish()
        policies.refuse_nan(batch)
        values = policies.action_values(batch)
        self.tables = self._policies() | ({} if values is None else {"q": values})
        # Only what learning changed, or what was drawn at random, is kept: the rest follows from settings.
        self.learned = {
            (seat, name)
            for seat, baseline in enumerate(self._baselines)
            for name in seating.tables(seat)
            if name in seating.earlier.tables.get(seat, ())
            or _differs(batch.records[f"seat{seat}"][name], baseline[name])
        }


def _differs(tables: Array, first: Array) -> bool:
    """The first run nearly always settles it."""
    first = np.broadcast_to(first, tables.shape)
    return tables[0].tobytes() != first[0].tobytes() or tables.tobytes() != first.tobytes()


def dataset(recorders: list[Recorder], criterion: Criterion) -> xr.Dataset:
    """Runs that were interrupted are taken as they stand."""
    stopped = [recorder for recorder in recorders if recorder.batch.progress < 1]
    for recorder in recorders:
        recorder.finish()
    batches = [recorder.batch for recorder in recorders]
    seating, protocol = batches[0].seating, batches[0].protocol
    every, joint_dims = recorders[0].every, joint_policy_dims(seating.game)
    agents, records = seating.game.n_agents, batches[0].all_records
    episodes = max(batch.lengths.shape[1] for batch in batches)
    for batch in batches:
        batch.resize(episodes)
    variables: dict[str, Any] = {
        "returns": (("run", "episode", "agent"), np.concatenate([batch.returns for batch in batches])),
        "lengths": (("run", "episode"), np.concatenate([batch.lengths for batch in batches])),
        "final_state": (("run",), records["state"].astype(int)),
    }
    if protocol.until_stable:
        is_stable = records["earlier_steps"] + records["step"] - records["changed"] == protocol.until_stable
        variables["settled_at"] = (("run",), np.where(is_stable, records["changed"], np.nan))
    if seating.earlier.attrs:
        variables["earlier_steps"] = (("run", "agent"), np.array(seating.earlier.steps))
    for name, dims in (("policy", POLICY_DIMS), ("q", POLICY_DIMS), ("joint_policy", joint_dims)):
        if name in recorders[0].tables:
            variables[name] = (("run", *dims), _joined(recorders, name))
    for seat, learner in enumerate(seating.learners):
        if learner.history_dependent and hasattr(learner, "policy_by_step"):
            by_step = np.array([own[seat].policy_by_step() for batch in batches for own in batch.learners()])
            by_step = by_step * legal_for(seating.game, seat)
            step_dims = "run", f"step{seat}", *POLICY_DIMS[1:]
            variables[f"policy_by_step{seat}"] = (step_dims, padded(seating.game, seat, by_step))
    if protocol.trace is not None:
        trace = np.concatenate([batch.trace for batch in batches])
        if mask := seating.game.mask:
            trace[..., 1 : 1 + agents][~mask.moves.T[np.nan_to_num(trace[..., 0]).astype(int)]] = np.nan
        variables["trace_state"] = (("run", "step"), trace[..., 0])
        variables["trace_action"] = (("run", "step", "agent"), trace[..., 1 : 1 + agents])
        variables["trace_reward"] = (("run", "step", "agent"), trace[..., 1 + agents :])
    learned = sorted(set().union(*(recorder.learned for recorder in recorders)))
    tables = {f"agent{seat}_{name}": records[f"seat{seat}"][name] for seat, name in learned}
    # Copies would double the memory of large tables, and views of small ones would keep all the rest alive.
    are_small = 2 * sum(table.nbytes for table in tables.values()) < records.nbytes
    for name, table in tables.items():
        variables[name] = (("run", *_axes(table.shape[1:])), table.copy() if are_small else table)
    for name in recorders[0].history:
        history = _history([recorder.history[name] for recorder in recorders])
        reached = min((len(recorder.history[name]) for recorder in stopped), default=None)
        named = {"policy_history": POLICY_DIMS, "joint_policy_history": joint_dims}
        variables[name] = (("run", "time", *named.get(name, _axes(history.shape[2:]))), history[:, :reached])
    for name in ("policy", "policy_history"):
        if f"joint_{name}" in variables and policies.is_correlated(variables[f"joint_{name}"][1], agents):
            variables[name] += ({"marginals_of": f"joint_{name}"},)

    limits = protocol._asdict() | {"every": every}
    attrs = described(seating.game, seating.learners) | {
        **{name: int(limit) for name, limit in limits.items() if limit is not None},
        **seating.earlier.attrs,
        "runs": seating.runs,
        "seed": seating.seed,
        "versions": versions(),
        "format": FORMAT,
    }
    sizes = {
        dim: size
        for dims, table, *_ in variables.values()
        for dim, size in zip(dims, table.shape, strict=True)
    }
    numbers = {dim: np.arange(size) for dim, size in sizes.items() if "axis" not in dim}
    if "time" in numbers:
        numbers["time"] = np.minimum(numbers["time"] * every, variables["lengths"][1].sum(axis=1).max())
    # A coordinate outlives `returns.sum("agent")`, which turns the NaN of an unplayed episode into 0.
    complete = np.arange(episodes) < records["episode"][:, None]
    is_partial = protocol.budget or protocol.until_stable or not complete.all()
    coords = {"complete": (("run", "episode"), complete)} if is_partial else {}
    coords |= label_coords(seating.game, criterion)
    # With the indexes ready, xarray takes half as long, which counts in a short call.
    indexes = {dim: xr.indexes.PandasIndex(pd.Index(own), dim) for dim, own in numbers.items()}
    indexed = {dim: index.create_variables()[dim] for dim, index in indexes.items()}
    return xr.Dataset(variables, xr.Coordinates(indexed | coords, indexes), attrs)


def _joined(recorders: list[Recorder], name: str) -> Array:
    """One table of all runs. The recorders keep views of it, so that their own copies are freed."""
    whole = np.concatenate([each.tables[name] for each in recorders])
    for each in recorders:
        each.tables[name] = whole[each.batch.numbers.start : each.batch.numbers.stop]
    return whole


def _axes(shape: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(f"axis{axis}_of_{size}" for axis, size in enumerate(shape))


def _history(batches: list[list[Array]]) -> Array:
    """[run, time, ...]; a run that has ended keeps its last value."""
    length = max(map(len, batches))
    return np.concatenate([np.stack(taken + taken[-1:] * (length - len(taken)), axis=1) for taken in batches])


@functools.cache
def versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in ("heaters-lib", "numpy", "numba", "scipy"))
