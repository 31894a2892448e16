"""How soon a new process trains, and how soon Ctrl-C stops it."""

import _thread
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator

from _table import Row, race

from heaters_lib import agents, envs, train

_TIMED = "import time; {}; began = time.process_time(); {}; print(time.process_time() - began)"


def _per_second(setup: str, work: str, cache: str) -> float:
    command = [sys.executable, "-c", _TIMED.format(setup, work)]
    return 1 / float(subprocess.check_output(command, env=os.environ | {"HEATERS_CACHE": cache}))


def _stopping_time() -> float:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    pressed = []
    threading.Timer(1, lambda: (pressed.append(time.perf_counter()), _thread.interrupt_main())).start()
    try:
        train(envs.heaters(), agents.QLearning(), episodes=1, steps=10**9, progress=False)
    except KeyboardInterrupt:
        for thread in threading.enumerate():
            if thread.name.startswith("ThreadPool"):
                thread.join()
    return time.perf_counter() - pressed[0]


def _in_seconds(row: Row) -> Row:
    return row._replace(rate=1 / row.rate, unit="s")


def _second_process(name: str, folder: str) -> Row:
    steps = "from heaters_lib import *; room = envs.heaters()", f"train(room, agents.{name}(), 1, 1, 1)"
    cold = _per_second(*steps, folder)
    path = f"A second process starts {name}"
    return _in_seconds(race(path, "room", lambda: _per_second(*steps, folder), "the first", lambda: cold))


def rows() -> Iterator[Row]:
    for name in ("QLearning", "NashQ"):
        with tempfile.TemporaryDirectory() as folder:
            yield _second_process(name, folder)
    ours, theirs = "import heaters_lib", "import numba, pydantic.main, xarray"
    yield _in_seconds(
        race(
            ours,
            "",
            lambda: _per_second("pass", ours, "0"),
            "importing Numba, pydantic and xarray",
            lambda: _per_second("pass", theirs, "0"),
        )
    )
    stopping = _stopping_time()
    yield Row("Stopping every thread after Ctrl-C", "room", stopping, "s", "one second", 1 / stopping)
