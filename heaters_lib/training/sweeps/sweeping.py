"""`sweep`: `train` for every cell of a grid."""

import inspect
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Count, Index, public, suggestion
from heaters_lib.support.interruptions import keeping
from heaters_lib.support.memory import require_memory
from heaters_lib.support.progress import reporting
from heaters_lib.training.overview import scores
from heaters_lib.training.protocol import default_episodes
from heaters_lib.training.results import Probe
from heaters_lib.training.seating import seated
from heaters_lib.training.sweeps.cell import Cell, Method, Summary, blaming
from heaters_lib.training.sweeps.grid import Grid, Place
from heaters_lib.training.sweeps.layout import Manifest, checksum
from heaters_lib.training.sweeps.writer import writing

BYTES_PER_CELL = 30_000  # for a small summary and its labels, while the cells are being joined


@public
def sweep(
    game: Any,
    learners: Any,
    grid: Mapping[str, Any],
    *,
    summary: Summary = scores,
    episodes: Count | None = None,
    steps: Count | None = None,
    runs: Count = 20,
    seed: Index = 0,
    budget: Count | None = None,
    until_stable: Count | None = None,
    restart: bool = True,
    trace: Index | None = None,
    every: Count | None = None,
    probes: Mapping[str, Probe] | None = None,
    workers: Count | None = None,
    client: Any = None,
    store: Any = None,
    progress: bool = True,
) -> xr.Dataset:
    """Train in every cell of a grid, and return the cells' summaries with a dimension for each axis.

    Args:
        game: a game, or a function that makes one from the axes that it names, such as `envs.heaters`.
        learners: what `train` takes, or such a function. A learner's class is one, and so may each seat be.
        grid: for each axis a list of values, or a dict from labels to values.
        summary: from a cell's game, its result and the axes that it names, to what is kept: a dict of
            numbers and DataArrays.
        workers: threads for one cell; by default one per core, or one on a Dask worker.
        client: a `dask.distributed.Client` to run the cells on. The result is the same.
        store: a folder that keeps each finished cell, so that the same call resumes.

    The other arguments are those of `train`, the same for every cell.
    """
    if not isinstance(store, str | os.PathLike | None) or store == "":
        raise TypeError(f"sweep: store should be the path of a folder (got {store!r})")
    plan = _Plan(game, learners, summary, Grid(grid))
    protocol = {
        "episodes": episodes or default_episodes(budget),
        "steps": steps,
        "budget": budget,
        "trace": trace,
    }
    protocol |= {"until_stable": until_stable, "restart": restart, "runs": runs, "seed": seed, "every": every}
    method = Method({**protocol, "probes": probes}, summary)
    shared = method.origin()
    places = {plan.grid.key(place): place for place in plan.grid}
    axes = ", ".join(plan.grid.axes)

    with ExitStack() as stack:
        task = stack.enter_context(reporting(f"a sweep of {axes}", progress))
        # Every cell is built now, since a bad value in the last should not wait for the others to train.
        origins = {key: plan.cell(place).origin() for key, place in places.items()}
        manifest = Manifest(plan.grid, shared, {key: checksum(origin) for key, origin in origins.items()})
        writer = None if store is None else stack.enter_context(writing(store, manifest))
        done = writer.resume(origins) if writer else {}
        stack.enter_context(keeping(lambda: manifest.assemble(done), done, Exception))
        wanted = [place for key, place in places.items() if key not in done]
        task.count(f"sweeping {axes}", len(places), "cells", len(done))
        results = stack.enter_context(closing(_results(map(plan.cell, wanted), method, workers, client)))
        for cell, result in results:
            key = plan.grid.key(cell.place)
            is_first, done[key] = not done, result
            if writer:
                writer.write(cell.place, result, origins[key])
            if is_first:
                size = 3 * result.nbytes * plan.grid.size
                require_memory(size, f"sweep: this summary, for each of {plan.grid.size:,} cells,")
            task.update()
    return manifest.assemble(done)


class _Plan:
    """Makes the game and the learners of any cell."""

    def __init__(self, game: Any, learners: Any, summary: Summary, grid: Grid) -> None:
        self.game, self.learners, self.grid = game, learners, grid
        require_memory(BYTES_PER_CELL * grid.size, f"sweep: a grid of {grid.size:,} cells")
        seats = learners if isinstance(learners, Sequence) else [learners]
        makers = [maker for maker in (game, *seats) if callable(maker)]
        self.summary_axes = grid.taken_by(summary, after=2)
        taken = {name for maker in makers for name in grid.taken_by(maker)}.union(self.summary_axes)
        for name in [name for name in grid.axes if name not in taken][:1]:
            known = dict.fromkeys(known for maker in makers for known in inspect.signature(maker).parameters)
            raise TypeError(
                f"sweep: neither the game, a learner nor the summary takes the axis {name!r}. "
                f"{suggestion(name, known)} Only functions and classes take axes, as in `lambda {name}: ...`"
            )

    def cell(self, place: Place) -> Cell:
        def made(thing: Callable[..., Any] | Any) -> Any:
            return self.grid.call(thing, place) if callable(thing) else thing

        with blaming(place):
            game, learners = made(self.game), made(self.learners)
            if not isinstance(game, MarkovGame):
                raise TypeError(f"sweep: game should be a MarkovGame, or return one (got {game!r:.60})")
            lineup = list(map(made, learners)) if isinstance(self.learners, Sequence) else learners
            return Cell(place, game, seated(game, lineup), self.grid.values(self.summary_axes, place))


def _results(
    cells: Iterator[Cell], method: Method, workers: int | None, client: Any
) -> Generator[tuple[Cell, xr.Dataset], None, None]:
    if client is None:
        for cell in cells:
            with blaming(cell.place):
                result = cell.run(method, workers)
            yield cell, result
    else:
        from heaters_lib.training.sweeps.cluster import on_cluster

        yield from on_cluster(client, cells, method, workers)
