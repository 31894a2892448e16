"""How soon a new process trains, and how soon Ctrl-C stops it."""

import _thread
import functools
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from _table import Row, race

from heaters_lib import agents, envs, train

_TIMED = "import time; {}; began = time.process_time(); {}; print(time.process_time() - began)"
_COLD = """
import time, _baselines
from heaters_lib import agents, envs, train
for levels in (20, 30, 100, 150):
    room, began = envs.heaters(levels=levels), time.process_time()
    for learner in (agents.WoLFPHC(), agents.NashQ(), agents.Bargainer()):
        train(room, learner, 300, runs=5, workers=1, progress=False)
    print(time.process_time() - began)
began = time.process_time()
_baselines.room(envs.heaters(), climbing=True, episodes=1)()
print(time.process_time() - began)
"""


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


def _first_use() -> Iterator[Row]:
    """With nothing in the cache, and beside the time that Numba takes for WoLF-PHC written by hand."""
    command, settings = [sys.executable, "-c", _COLD], os.environ | {"HEATERS_CACHE": "0"}
    outputs = [subprocess.check_output(command, env=settings, cwd=Path(__file__).parent) for _ in range(3)]
    first, small, large, larger, by_hand = np.median(
        [list(map(float, text.split())) for text in outputs], axis=0
    )
    yield Row("First use of three learners", "room", first, "s", "compiling one by hand", by_hand / first)
    for place, seconds in (("30 states", small), ("then 100 states", large), ("then 150 states", larger)):
        yield Row("The same in another game", place, seconds, "s", "their first use", first / seconds)


def _second_process(name: str, folder: str) -> Row:
    steps = "from heaters_lib import *; room = envs.heaters()", f"train(room, agents.{name}(), 1, 1, 1)"
    cold = _per_second(*steps, folder)
    path = f"A second process starts {name}"
    return race(path, "room", lambda: _per_second(*steps, folder), "the first", lambda: cold).in_seconds()


def rows() -> Iterator[Row]:
    yield from _first_use()
    for name in ("QLearning", "NashQ"):
        with tempfile.TemporaryDirectory() as folder:
            yield _second_process(name, folder)
    ours, theirs = "import heaters_lib", "import numba, pydantic.main, xarray"
    own, other = (functools.partial(_per_second, "pass", line, "0") for line in (ours, theirs))
    yield race(ours, "", own, "importing Numba, pydantic and xarray", other).in_seconds()
    stopping = _stopping_time()
    yield Row("Stopping every thread after Ctrl-C", "room", stopping, "s", "one second", 1 / stopping)
