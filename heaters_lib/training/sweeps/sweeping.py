"""`sweep`: `train` for every cell of a grid."""

import inspect
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any

import xarray as xr
from pydantic import SkipValidation

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Count, Index, public, suggestion
from heaters_lib.support.interruptions import keeping
from heaters_lib.support.memory import require_memory
from heaters_lib.support.progress import reporting
from heaters_lib.training.overview import scores
from heaters_lib.training.protocol import default_episodes
from heaters_lib.training.results import Probe
from heaters_lib.training.seating import Learners, seated
from heaters_lib.training.sweeps import writer
from heaters_lib.training.sweeps.cell import Cell, Method, Summary, naming_cell
from heaters_lib.training.sweeps.grid import Grid, Place
from heaters_lib.training.sweeps.store import Folder, Manifest, StoredCell, checksum

BYTES_PER_CELL = 30_000  # for a small summary and its labels, while the cells are being joined


@public
def sweep(
    game: Annotated[MarkovGame | Callable[..., MarkovGame], SkipValidation],
    learners: Annotated[Learners | Callable[..., Learners] | Sequence[Any], SkipValidation],
    grid: Mapping[str, Any],
    *,
    summary: Summary | None = None,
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
    store: Folder | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Train with every combination of some settings (a parameter sweep, or grid search).

    Each combination is a cell. It is trained as by `train`, and only a summary of the result is kept. Every
    cell's game and learners are built and checked before the first one trains.

    Parameters
    ----------
    game : MarkovGame or function
        A game, or a function that makes one, such as `envs.heaters`. It is given the axes that it names.
    learners : Learner, function, or list of them
        What `train` takes, or a function that makes it from the axes that it names. A learner's class, such
        as `agents.QLearning`, is such a function. In a list, each seat may have its own.
    grid : dict
        For each axis, a list of values, or a dict from labels to values. Numbers are their own labels, and
        other values in a list are labelled by their name or their text. The game, a learner or the summary
        must take each axis as an argument.
    summary : function, optional
        `summary(game, result, ...)` returns what to keep of a cell: a dict of numbers and DataArrays, a
        DataArray or a Dataset. It too is given the axes that it names. Attributes, and coordinates that
        label no dimension, are dropped, but `exact` scores a kept policy as it would outside the sweep.
    episodes, steps, runs, seed, budget, until_stable : int, optional
        The length of training and its seed, as for `train`. They are the same in every cell.
    restart : bool
        As for `train`: false plays on without end.
    trace, every : int, optional
        As for `train`: an episode to record, and the steps between snapshots, for the summary to read.
    probes : dict of functions, optional
        As for `train`: what to record at each snapshot.
    workers : int, optional
        Threads for one cell: by default one for each core, or one on a Dask worker.
    client : dask.distributed.Client, optional
        A cluster to run the cells on. The result is the same.
    store : str or Path, optional
        A folder that keeps each finished cell, so that the same call resumes after an interruption.
    progress : bool
        Whether to show a line of progress in a notebook or a terminal.

    Returns
    -------
    xarray.Dataset
        The summaries, with a dimension for each axis before their own. NaN fills the gaps where cells differ
        in their variables or sizes. The coordinate `finished` tells which cells were computed. The default
        summary holds, for each cell:

        - `plateau` [run, agent]: the mean return of an episode at the end of training.
        - `exact` [run, agent]: the exact expected return of the final policy; NaN if play depends on history.
        - `settled_at` [run], with `until_stable`: the steps played when a greedy action last changed.

    Raises
    ------
    StoreError
        If the store is damaged or in use, or holds a cell that this call would compute otherwise.

    See Also
    --------
    read_sweep : Read a store without training.
    interrupted : The finished cells, after Ctrl-C or an error.

    Notes
    -----
    The manual's page "Sweeps" explains stores, clusters and missing values.

    Examples
    --------
    >>> from heaters_lib import agents, envs, sweep
    >>> grid = {"gamma": [0.0, 0.5]}
    >>> swept = sweep(envs.prisoners_dilemma(), agents.QLearning, grid, episodes=200, steps=10, runs=4)
    >>> swept.exact.dims
    ('gamma', 'run', 'agent')
    >>> swept.exact.mean(["run", "agent"]).values  # at both discounts, ten steps of mutual defection
    array([10., 10.])
    """
    axes, summary = Grid(grid), summary or scores
    require_memory(BYTES_PER_CELL * axes.size, f"sweep: a grid of {axes.size:,} cells")
    cell_at = _cell_maker(game, learners, summary, axes)
    episodes = episodes or default_episodes(budget)
    protocol = {"episodes": episodes, "steps": steps, "budget": budget, "trace": trace}
    protocol |= {"until_stable": until_stable, "restart": restart, "runs": runs, "seed": seed, "every": every}
    method = Method({**protocol, "probes": probes}, summary)
    places, names = {axes.key(place): place for place in axes}, ", ".join(axes.labels)
    folder = Path(store).resolve() if store else None  # a summary may change the working directory

    with reporting(f"a sweep of {names}", progress) as task, ExitStack() as stack:
        # Every cell is built now, since a bad value in the last should not wait for the others to train.
        origins = {key: cell_at(place).origin() for key, place in places.items()}
        manifest = Manifest(axes, method.origin(), {key: checksum(own) for key, own in origins.items()})
        if folder:
            stack.enter_context(writer.locked(folder, manifest))
        done = writer.resume(folder, manifest, origins) if folder else {}
        stack.enter_context(keeping(lambda: manifest.assemble(done), done, Exception))
        wanted = map(cell_at, [place for key, place in places.items() if key not in done])
        task.count(f"sweeping {names}", axes.size, "cells", len(done))
        for cell, result in stack.enter_context(closing(_results(wanted, method, workers, client))):
            key = axes.key(cell.place)
            done[key] = result
            if folder:
                writer.save(folder, StoredCell(result, key, cell.place, origins[key], manifest.origin))
            if len(done) == 1:
                size = 3 * result.nbytes * axes.size
                require_memory(size, f"sweep: this summary, for each of {axes.size:,} cells,")
            task.update()
    return manifest.assemble(done)


def _cell_maker(game: Any, learners: Any, summary: Summary, grid: Grid) -> Callable[[Place], Cell]:
    """A function that makes the game and the learners of any cell."""
    by_seat = isinstance(learners, Sequence)
    makers = list(filter(callable, [game, *(learners if by_seat else [learners])]))
    summary_axes = grid.taken_by(summary, after=2)

    def made(thing: Any, place: Place) -> Any:
        return thing(**grid.values(grid.taken_by(thing), place)) if callable(thing) else thing

    def cell_at(place: Place) -> Cell:
        with naming_cell(place):
            own = made(game, place)
            if not isinstance(own, MarkovGame):
                raise TypeError(f"sweep: game should be a MarkovGame, or return one (got {own!r:.60})")
            lineup = [made(seat, place) for seat in learners] if by_seat else made(learners, place)
            return Cell(place, own, seated(own, lineup), grid.values(summary_axes, place))

    for name in sorted(set(grid.labels).difference(summary_axes, *map(grid.taken_by, makers))):
        known = dict.fromkeys(known for maker in makers for known in inspect.signature(maker).parameters)
        raise TypeError(
            f"sweep: neither the game, the learners nor the summary takes the axis {name!r}. "
            f"{suggestion(name, known) if known else ''} Only functions and classes take axes: pass "
            f"a class without its brackets, as agents.QLearning, or a function, as in lambda {name}: ..."
        )
    return cell_at


def _results(
    cells: Iterator[Cell], method: Method, workers: int | None, client: Any
) -> Generator[tuple[Cell, xr.Dataset], None, None]:
    if client is None:
        for cell in cells:
            with naming_cell(cell.place):
                result = cell.run(method, workers)
            yield cell, result
    else:
        from heaters_lib.training.sweeps.cluster import on_cluster

        yield from on_cluster(client, cells, method, workers)
