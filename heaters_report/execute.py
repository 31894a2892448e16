"""Run notebooks side by side, and stop them all when one fails or the user interrupts."""

import contextlib
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from heaters_lib.notebook.outputs import FIGURES_VARIABLE
from heaters_report import pairs
from heaters_report.paper import BuildError, Chapter


def execute(chapters: Sequence[Chapter], scratch: Path, *, jobs: int, strict: bool) -> None:
    """Fill in the chapters' outputs; figures go to `scratch`/figures. `strict` makes a warning fatal."""
    (scratch / "figures").mkdir()
    environment = os.environ | {
        FIGURES_VARIABLE: str(scratch / "figures"),
        "HEATERS_PROGRESS": "0",
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",  # the matrices are small, and idle threads would spin
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    stopping = threading.Event()
    runs = [
        # A profile of its own keeps the user's IPython start-up files out of each run.
        _Run(chapter, environment | {"IPYTHONDIR": str(scratch / f"ipython-{number}")}, stopping, strict)
        for number, chapter in enumerate(chapters)
    ]
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for future in as_completed([pool.submit(run) for run in runs]):
                print(future.result(), file=sys.stderr)
        except KeyboardInterrupt:
            places = " and ".join(run.place for run in runs if run.running)
            raise KeyboardInterrupt(places and f" in {places}") from None
        finally:
            stopping.set()
            for run in runs:
                run.kill()


class _Run:
    """One chapter in one kernel."""

    def __init__(
        self, chapter: Chapter, environment: dict[str, str], stopping: threading.Event, strict: bool
    ) -> None:
        self.chapter, self.environment, self.stopping, self.strict = chapter, environment, stopping, strict
        self.place = chapter.source.name
        self.running = False
        self.kernel: psutil.Process | None = None

    def __call__(self) -> str:
        self._refuse_if_stopping()
        started, self.running = time.monotonic(), True
        # With no folders to search, the only kernel is this interpreter's, whatever else is installed.
        self.manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        client = NotebookClient(
            self.chapter.notebook,
            km=self.manager,
            record_timing=False,
            store_widget_state=False,
            coalesce_streams=True,
            on_cell_execute=self._before_cell,
            on_cell_executed=self._after_cell,
        )
        folder = str(self.chapter.source.parent)
        try:
            client.execute(cleanup_kc=True, env=self.environment, cwd=folder, stderr=subprocess.DEVNULL)
        except CellExecutionError as error:
            traceback = re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip()
            raise BuildError(f"{traceback}\n\n{self.place} failed: {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            raise BuildError(f"{self.place} failed: its kernel died, perhaps for lack of memory") from None
        self.running = False
        pairs.tidy(self.chapter.notebook)
        return f"Ran {self.chapter.source.name} in {time.monotonic() - started:.0f} s"

    def kill(self) -> None:
        """End the kernel, and what it started, without waiting for compiled code to return."""
        if self.kernel and self.running:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [self.kernel, *self.kernel.children(recursive=True)]:
                    process.kill()

    def _refuse_if_stopping(self) -> None:
        if self.stopping.is_set():
            raise BuildError(f"{self.place} was stopped")

    def _before_cell(self, cell: NotebookNode, cell_index: int) -> None:
        self.place = self.chapter.place(cell_index)
        self.kernel = self.kernel or psutil.Process(self.manager.provisioner.pid)  # type: ignore[union-attr]
        self._refuse_if_stopping()

    def _after_cell(self, cell: NotebookNode, cell_index: int, execute_reply: dict[str, Any]) -> None:
        warning = "".join(output.text for output in cell.outputs if output.get("name") == "stderr").strip()
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        if warning and self.strict and execute_reply["content"]["status"] == "ok":
            raise BuildError(f"{self.place} warned, which a committed notebook must not:\n{warning}")
        if warning:
            print(f"Warning from {self.place}:\n{warning}", file=sys.stderr)
