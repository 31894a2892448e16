"""What `train(start=...)` takes from an earlier result."""

import hashlib
import json
import re
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import legal_digest, state_order
from heaters_lib.learner import Learner
from heaters_lib.schedules import Schedule
from heaters_lib.support.checks import Array
from heaters_lib.support.settings import shown
from heaters_lib.training import format_1


class Continuation:
    """The tables and experience of each seat that keeps its kind of learner, and the seeds used so far."""

    def __init__(
        self, earlier: xr.Dataset | None, game: MarkovGame, learners: tuple[Learner, ...], runs: int
    ) -> None:
        self.tables: dict[int, dict[str, Any]] = {}
        self.steps = np.broadcast_to(0, (runs, len(learners)))
        self.episode_length = np.broadcast_to(np.inf, runs)  # the mean, in the earlier result
        self.states: Array | None = None  # in which each run stopped, if play can go on from there
        self.seeds: list[int] = []
        self.attrs: dict[str, str] = {}
        if earlier is None:
            return
        if earlier.sizes.get("run", 0) < runs:
            raise ValueError(f"start holds {earlier.sizes.get('run', 0)} runs, and runs={runs} need one each")
        earlier = earlier.isel(run=slice(runs)).transpose("run", ...)
        for seat, learner in enumerate(learners):
            if earlier.attrs.get(f"learner{seat}", "").startswith(f"{type(learner).__name__}("):
                self.tables[seat] = _tables(earlier, seat, learner)
        if len(self.tables) < len(learners) and not any(self.tables.values()):
            raise ValueError("start holds no tables for these learners: a seat must keep its kind of learner")
        if earlier.attrs.get("format") == 1:
            earlier = format_1.upgraded(earlier, game)
        # Which axes of a table are states is not known. Another number of states shows in the tables' shapes.
        same_size = earlier.sizes.get("state") == max(game.observation_counts)
        if same_size and state_order(earlier, game, "start") is not None:
            raise ValueError(
                f"start is from a game that numbers its states otherwise than {game.name!r}. "
                "Give both the same order, with from_step(..., states=first_game.states)"
            )
        if earlier.attrs.get("legal_digest") != legal_digest(game).get("legal_digest"):
            raise ValueError(
                f"start is from a game with other legal moves than {game.name!r}. "
                "To carry values over, give them as initial_q, with a number for each legal action"
            )
        if "lengths" in earlier:
            played = earlier.lengths.sum("episode")
            total = (played + earlier.get("earlier_steps", 0 * earlier.agent)).values
            self.steps = self.steps.copy()
            self.steps[:, list(self.tables)] = total[:, list(self.tables)]
            if game.terminal.any():
                episodes = (earlier.lengths > 0).sum("episode")
                self.episode_length = (played / episodes.clip(1)).clip(1).values
        may_have_ended = earlier.attrs.get("restart", 1) and game.terminal.any()
        if "final_state" in earlier and not may_have_ended and earlier.final_state.max() < game.n_states:
            self.states = earlier.final_state.values
        self.seeds = [*json.loads(earlier.attrs.get("earlier_seeds", "[]")), int(earlier.attrs["seed"])]
        self.attrs = {"continued_from": _origin(earlier), "earlier_seeds": json.dumps(self.seeds)}

    def restore(self, seat: int, records: Array, numbers: range, spare: tuple[str, ...]) -> None:
        """Write the seat's earlier tables over the fresh ones of these runs."""
        for name, table in self.tables.get(seat, {}).items():
            if name in (records.dtype.names or ()) and name not in spare:
                if records[name].shape[1:] != table.shape[1:]:
                    raise ValueError(
                        f"start: agent {seat}'s table {name!r} had shape {table.shape[1:]}, "
                        f"and now needs {records[name].shape[1:]}"
                    )
                records[name] = table[numbers]

    def entropy(self, seed: int) -> int:
        """The seed itself the first time that it is used, and a number that no seed can be after that."""
        return seed + (self.seeds.count(seed) << 64)


def _tables(earlier: xr.Dataset, seat: int, learner: Learner) -> dict[str, Any]:
    """What the seat's learner takes over, by name."""
    prefix, then = f"agent{seat}_", earlier.attrs[f"learner{seat}"]
    stored = [name for name in map(str, earlier.data_vars) if name.startswith(prefix)]
    tables = {name.removeprefix(prefix): earlier[name].values for name in stored}
    for name, clock in re.findall(r"(\w+)=\w+\(clock='(\w+)'", then):
        rate = learner.settings.get(name)
        if isinstance(rate, Schedule) and rate.clock != clock:  # a count of episodes is no count of steps
            tables.pop(f"{name}_clock", None)
    # A setting that learning changed goes on, unless it is given a new value.
    for name in tables.keys() & learner.settings.keys():
        now = re.escape(shown(learner.settings[name]))
        if not re.search(rf"[( ]{name}={now}[,)]", then):
            del tables[name]
    return tables


def _origin(earlier: xr.Dataset) -> str:
    """Names an earlier result without quoting it."""
    attrs = earlier.attrs
    digest = hashlib.sha256(str(sorted(f"{name}={value}" for name, value in attrs.items())).encode())
    return f"{attrs.get('game')}, seed {attrs.get('seed')}, attributes {digest.hexdigest()[:16]}"
