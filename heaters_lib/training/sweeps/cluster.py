"""Run cells on a `dask.distributed` client. Only this module imports the optional extra."""

import itertools
import pickle
import threading
import uuid
from collections.abc import Generator, Iterator

import cloudpickle
import xarray as xr
from distributed import Client, Future, as_completed

from heaters_lib.training.sweeps.cell import Cell, Method, difference, naming_cell

SPARE_CELLS = 16  # submitted beyond two for each thread, so that workers who join later find work

# Unpickling a class from a notebook overwrites the methods of the same class in that process. So a worker in
# the client's own process takes the originals, and elsewhere one thread unpickles at a time.
_submitted: dict[str, tuple[Cell, Method]] = {}
_unpickling = threading.Lock()


def on_cluster(
    client: Client, cells: Iterator[Cell], method: Method, workers: int | None
) -> Generator[tuple[Cell, xr.Dataset], None, None]:
    """Each cell with its summary, as it finishes. Only a few are held at a time, whatever the grid's size."""
    if not isinstance(client, Client):
        raise TypeError(f"sweep: client should be a dask.distributed.Client (got {client!r})")
    shared = method.origin()
    running: dict[str, Future[xr.Dataset]] = {}
    finished = as_completed(loop=client.loop)

    def refill() -> None:
        room = 2 * sum(client.nthreads().values()) + SPARE_CELLS - len(running)
        for cell in itertools.islice(cells, max(0, room)):
            # As bytes, so that Dask neither takes the cell apart nor needs a user's code on the scheduler.
            with naming_cell(cell.place):
                job = cloudpickle.dumps((cell, method, shared | cell.origin()))
            key = f"cell-{uuid.uuid4().hex}"
            _submitted[key] = cell, method
            running[key] = client.submit(_run, key.encode(), job, workers or 1, key=key)
            finished.add(running[key])

    try:
        refill()
        for future in finished:
            cell, _ = _submitted.pop(future.key)
            with naming_cell(cell.place):
                summary = running.pop(future.key).result()
            future.release()
            yield cell, summary
            refill()
    finally:
        for key in running:
            _submitted.pop(key, None)
        client.cancel(list(running.values()))


def _run(key: bytes, job: bytes, workers: int) -> xr.Dataset:
    if originals := _submitted.get(key.decode()):
        cell, method = originals
    else:
        with _unpickling:
            cell, method, expected = pickle.loads(job)
            if reason := difference(method.origin() | cell.origin(), expected):
                advice = "Install the same code as on the client, and restart the workers"
                raise RuntimeError(f"A Dask worker has {reason}. {advice}")
    return cell.run(method, workers)
