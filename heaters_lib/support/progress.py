"""One line that says what is running and how far it has come, and is wiped when the work ends.

tqdm draws the line. It does so from a thread, since the caller cannot report while it waits for the compiler.
"""

import contextvars
import functools
import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

DELAY = 0.3  # seconds before a line shows, so that quick calls show none
TICK = 0.1  # seconds between redraws
MOST_OUTPUTS = 8  # for one cell's lines: a wiped output still counts towards the 50 that JupyterLab shows

Screen = dict[str, Any]  # the arguments that tell tqdm where to draw

# What the lines so far leave to the next. As a dict, it stays out of the hash of code that calls `train`.
_history: dict[str, Any] = {"process": os.getpid(), "cell": None, "calls": 0, "outputs": [], "slow_until": 0}
_running: contextvars.ContextVar["Task | None"] = contextvars.ContextVar("task", default=None)


class Task:
    """Work in progress. It only notes where it stands; another thread reads that, and draws."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.inner: Task | None = None  # the latest that began within this one
        self.enter("preparing")

    def enter(self, phase: str, share: Callable[[], float] | None = None) -> None:
        """Begin a phase. `share` tells how much of it is done, from 0 to 1, if that can be known."""
        self.stage = phase, share

    def count(self, phase: str, total: int, unit: str = "", done: int = 0) -> None:
        """Begin a phase of so many parts. If they have a name, their count becomes the label."""
        self._done, self._total, self._unit = done, total, unit
        self.update(0)
        self.enter(phase, lambda: self._done / max(1, total))

    def update(self, parts: int = 1) -> None:
        """Note that more of those parts are done."""
        self._done += parts
        self.label = f"{self._done}/{self._total} {self._unit}" if self._unit else ""

    def description(self) -> str:
        """The label, and what any inner task is doing, on one line."""
        within = f"{self.inner.stage[0]} {self.inner.label}" if self.inner else ""
        return " ".join(": ".join(filter(None, [self.label, within])).split())


@contextmanager
def reporting(label: str, wanted: bool, *, in_terminal: bool = True) -> Iterator[Task]:
    """Show a task to a person, if one is watching. A task within another shares the outer one's line."""
    task, outer = Task(label), _running.get()
    if outer:
        outer.inner = task
    # A fork cannot write to a kernel's cell, and may have copied a lock that was held.
    hidden = outer or os.getpid() != _history["process"] or os.environ.get("HEATERS_PROGRESS") == "0"
    if hidden or not wanted or not (screen := _notebook() or (in_terminal and _terminal())):
        yield task
        return

    began, ended, token = time.monotonic(), threading.Event(), _running.set(task)
    delay = 0 if began < _history["slow_until"] else DELAY  # or the line would blink between slow calls
    context = contextvars.copy_context()  # tells a kernel which cell the thread writes to
    drawer = threading.Thread(target=context.run, args=(_draw, task, screen, delay, ended), daemon=True)
    try:
        drawer.start()
        yield task
    finally:
        ended.set()
        _running.reset(token)
        now = time.monotonic()
        _history["slow_until"] = now + DELAY if now - began > DELAY else 0
        if now - began >= delay and drawer.is_alive():  # it has a line to wipe
            drawer.join()


@contextmanager
def progress_bar(phase: str, total: int, wanted: bool, unit: str = "") -> Iterator[Task]:
    """A task that is one count from start to end."""
    with reporting("", wanted) as task:
        task.count(phase, total, unit)
        yield task


def _draw(task: Task, screen: Screen, delay: float, ended: threading.Event) -> None:
    """Show a bar for each phase in turn. The description comes last, since a narrow terminal cuts the end."""
    ended.wait(delay)
    with suppress(OSError, ValueError):  # the terminal has closed
        while not ended.is_set():
            stage = phase, share = task.stage
            meter = "{percentage:3.0f}% |{bar:10}| {elapsed}<{remaining}" if share else "{elapsed}{bar:0}"
            style = {"bar_format": "{unit} " + meter + "  {desc}", "unit": phase, "leave": False, **screen}
            with _bar()(desc=task.description(), total=1, initial=share() if share else 0, **style) as bar:
                while not ended.wait(TICK) and task.stage is stage:
                    bar.n = share() if share else 0
                    bar.set_description_str(task.description())


@functools.cache
def _bar() -> type:
    """tqdm's own class would leave a thread behind, and its lock would fix how processes are started."""
    from tqdm import tqdm

    return type("Bar", (tqdm,), {"monitor_interval": 0, "_lock": threading.RLock()})


def _notebook() -> Screen | None:
    """Plain text in an output that is updated. A widget would leave an error in the saved notebook."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is None or not hasattr(shell, "kernel"):
        return None
    cell = shell.get_parent().get("header", {}).get("msg_id")
    if cell != _history["cell"]:
        _history.update(cell=cell, calls=0, outputs=[])
    _history["calls"] += 1
    number = f" (call {_history['calls']})" * (_history["calls"] > 1)
    outputs, output, shown = _history["outputs"], "", ""

    def write(text: str) -> None:
        nonlocal output, shown
        if text.strip() == shown:
            return
        shown = text.strip()
        if not output and len(outputs) < MOST_OUTPUTS:
            outputs.append(uuid.uuid4().hex)
            # It begins empty, since an Output widget ignores updates and would keep the first text for ever.
            shell.display_pub.publish({}, metadata={}, transient={"display_id": outputs[-1]}, update=False)
        output = output or outputs[-1]
        data = {"text/plain": shown + number} if shown else {}
        shell.display_pub.publish(data, metadata={}, transient={"display_id": output}, update=True)

    return {"file": SimpleNamespace(write=write), "ascii": False, "position": 0}


def _terminal() -> Screen | None:
    try:
        columns, rows = os.get_terminal_size(sys.stderr.fileno())
    except (AttributeError, OSError, ValueError):  # a file or a pipe, or no stream at all
        return None
    return {"file": sys.stderr, "dynamic_ncols": bool(columns and rows), "ncols": 79, "nrows": 23}
