"""Advance batches in turns, on threads, so that all runs are about as far along whenever they stop."""

import threading
import time
from collections import deque
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait

from heaters_lib.training import diagnosis, policies
from heaters_lib.training.results import Recorder

TURN_SECONDS = 0.05  # between looks at Ctrl-C
PATIENCE = 1.0  # seconds to wait for a thread to stop, which an endless loop in a learner never does
CHECKED_AT = (0, 50, 5000)  # steps after which run 0's policies are read, to find a broken one early


def play_out(recorders: list[Recorder], threads: int, compiled: bool) -> None:
    """Play every batch to its end. The first error, or Ctrl-C, stops all threads."""
    waiting, stop = deque(recorders), threading.Event()

    def work() -> None:
        while not stop.is_set():
            try:
                recorder = waiting.popleft()
            except IndexError:
                return
            _take_turn(recorder, compiled)
            if not recorder.finished:
                waiting.append(recorder)

    if not compiled:  # in the caller's thread, where a debugger can stop
        return work()
    pool = ThreadPoolExecutor(threads)
    pending: set[Future[None]] = set()
    try:
        pending.update(pool.submit(work) for _ in range(threads))
        while pending:
            done, pending = wait(pending, 0.2, FIRST_EXCEPTION)  # Windows sees Ctrl-C only between waits
            for future in done:
                future.result()
    finally:
        stop.set()
        wait(pending, PATIENCE)
        pool.shutdown(wait=False)


def _take_turn(recorder: Recorder, compiled: bool) -> None:
    batch, every, deadline = recorder.batch, recorder.every, time.perf_counter() + TURN_SECONDS / 2
    limit = batch.protocol.most_steps
    while batch.progress < 1:
        if time.perf_counter() > deadline:
            return
        to_snapshot = every - batch.time % every if every else limit
        due = [step - batch.time for step in CHECKED_AT if step >= batch.time and 0 in batch.numbers]
        if 0 in due:
            policies.check_policies(batch)
        count = min(batch.stride, batch.longest_stride, limit - batch.time, to_snapshot, *filter(None, due))
        began = time.perf_counter()
        if compiled:
            diagnosis.advance_compiled(batch, count)
        else:
            batch.advance(count, compiled=False)
        steps_in_a_turn = int(count * TURN_SECONDS / (time.perf_counter() - began + 1e-9))
        batch.stride = max(1, min(8 * batch.stride, steps_in_a_turn))
        if every and (batch.time % every == 0 or batch.progress >= 1):
            recorder.snapshot()
    recorder.finish()
