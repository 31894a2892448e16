"""One line that says what is running and how far it has come, and is wiped when the work ends."""

import contextvars
import dataclasses
import os
import re
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

DELAY = 0.3  # seconds before a line shows, so that quick calls show none
TICK = 0.1  # seconds between redraws
MOST_OUTPUTS = 8  # for one cell's lines: a wiped output still counts towards the 50 that JupyterLab shows

Draw = Callable[[str], None]  # empty text wipes the line


class Task:
    """Work in progress. It only notes where it stands; another thread reads that, and draws."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.inner: Task | None = None  # the latest that began within this one
        self.enter("preparing")

    def enter(self, phase: str, share: Callable[[], float] | None = None) -> None:
        """Begin a phase. `share` tells how much of it is done, from 0 to 1, if that can be known."""
        self._stage = phase, share, share() if share else 0.0, time.monotonic()

    def count(self, phase: str, total: int, unit: str = "", done: int = 0) -> None:
        """Begin a phase of so many parts. If they have a name, their count becomes the label."""
        self._done, self._total, self._unit = done, total, unit
        self.enter(phase, lambda: self._done / max(1, total))
        self.update(0)

    def update(self, parts: int = 1) -> None:
        """Note that more of those parts are done."""
        self._done += parts
        self.label = f"{self._done}/{self._total} {self._unit}" if self._unit else ""

    def line(self) -> str:
        """The label comes last, since a narrow terminal cuts the end."""
        from tqdm import tqdm

        phase, share, first, began = self._stage
        style = "{percentage:3.0f}% |{bar:10}| {elapsed}<{remaining}" if share else "{elapsed}"
        done, seconds = share() if share else 0, time.monotonic() - began
        meter = tqdm.format_meter(done, 1, seconds, bar_format=style, initial=first)
        inner = self.inner
        within = f"{inner._stage[0]} {inner.label}" if inner else ""
        words = ": ".join(filter(None, [self.label, within]))
        return f"{phase} {meter}  {' '.join(words.split())}"


@dataclasses.dataclass(eq=False)
class _Line:
    task: Task
    draw: Draw
    due: float
    text: str = ""  # as last drawn
    # This tells a kernel which cell the drawing thread writes to.
    context: contextvars.Context = dataclasses.field(default_factory=contextvars.copy_context)


@dataclasses.dataclass
class _History:
    """What the lines so far leave to the next."""

    cell: Any = None  # the request that the kernel is running
    calls: int = 0  # in that cell
    outputs: list[str] = dataclasses.field(default_factory=list)  # likewise
    prompt_until: float = 0.0  # slow calls in a row show at once, or the line would blink between them
    drawer: threading.Thread | None = None
    process: int = os.getpid()  # not a global, which would enter the fingerprint of code that calls `train`


_history = _History()
_lines: set[_Line] = set()
_drawing = threading.Lock()
_running: contextvars.ContextVar[Task | None] = contextvars.ContextVar("task", default=None)


@contextmanager
def reporting(label: str, wanted: bool, *, in_terminal: bool = True) -> Iterator[Task]:
    """Show a task to a person, if one is watching. A task within another shares the outer one's line."""
    task, outer = Task(label), _running.get()
    if outer:
        outer.inner = task
        yield task
        return
    # A fork cannot write to a kernel's cell, and may have copied a lock that was held.
    is_fork = os.getpid() != _history.process
    hidden = not wanted or is_fork or os.environ.get("HEATERS_PROGRESS") == "0"
    draw = None if hidden else _in_notebook() or (_in_terminal() if in_terminal else None)
    if draw is None:
        yield task
        return

    began = time.monotonic()
    line = _Line(task, draw, due=began if began < _history.prompt_until else began + DELAY)
    token = _running.set(task)
    try:
        with _drawing:
            _lines.add(line)
            if not (_history.drawer and _history.drawer.is_alive()):
                _history.drawer = threading.Thread(target=_keep_drawing, daemon=True)
                _history.drawer.start()
        yield task
    finally:
        _lines.discard(line)
        _running.reset(token)
        with _drawing:
            if line.text:
                draw("")
        now = time.monotonic()
        _history.prompt_until = now + DELAY if now - began > DELAY else 0.0


@contextmanager
def progress_bar(phase: str, total: int, wanted: bool, unit: str = "") -> Iterator[Task]:
    """A task that is one count from start to end."""
    with reporting("", wanted) as task:
        task.count(phase, total, unit)
        yield task


def _keep_drawing() -> None:
    """One thread serves all the calls that follow closely, since starting one would slow a tiny call."""
    while True:
        time.sleep(TICK)
        with _drawing:
            if not _lines:
                _history.drawer = None
                return
            for line in list(_lines):
                if time.monotonic() >= line.due and (text := line.task.line()) != line.text:
                    line.text = text
                    line.context.run(line.draw, text)


def _in_notebook() -> Draw | None:
    """Plain text in an output that is updated. A widget would leave an error in the saved notebook."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is None or not hasattr(shell, "kernel"):
        return None
    cell = shell.get_parent().get("header", {}).get("msg_id")
    if cell != _history.cell:
        _history.cell, _history.calls, _history.outputs = cell, 0, []
    _history.calls += 1
    number = f" (call {_history.calls})" * (_history.calls > 1)
    outputs, output = _history.outputs, ""

    def draw(text: str) -> None:
        nonlocal output
        if not output and len(outputs) < MOST_OUTPUTS:
            outputs.append(uuid.uuid4().hex)
            # It begins empty, since an Output widget ignores updates and would keep the first text for ever.
            shell.display_pub.publish({}, metadata={}, transient={"display_id": outputs[-1]}, update=False)
        output = output or outputs[-1]
        data = {"text/plain": text + number} if text else {}
        shell.display_pub.publish(data, metadata={}, transient={"display_id": output}, update=True)

    return draw


def _in_terminal() -> Draw | None:
    stream, drawn = sys.stderr, 0
    try:
        os.get_terminal_size(stream.fileno())
    except (AttributeError, OSError, ValueError):  # a file or a pipe, or no stream at all
        return None

    def draw(text: str) -> None:
        nonlocal drawn
        with suppress(OSError, ValueError):  # a terminal that has closed must not cost the result
            width = (os.get_terminal_size(stream.fileno()).columns or 80) - 1
            text = text[:width] if "utf" in stream.encoding.lower() else re.sub(r"[^ -~]", "#", text[:width])
            print("\r" + text.ljust(min(drawn, width)), end="" if text else "\r", file=stream, flush=True)
            drawn = len(text)

    return draw
