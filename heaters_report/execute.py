"""Run notebooks side by side through papermill, and stop them all when one fails or the user interrupts."""

import contextlib
import dataclasses
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import papermill
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.session import Session
from nbformat import NotebookNode
from papermill.translators import Translator, papermill_translators

from heaters_lib.notebook.figures import FIGURES_VARIABLE
from heaters_lib.notebook.outputs import NOTE
from heaters_report import inputs, pairs
from heaters_report.cells import put_vector_aside
from heaters_report.paper import BuildError, Chapter
from heaters_report.stored import Executed


class _Literals(Translator):
    """Papermill's own translator turns a tuple into text, and its layout depends on having Black."""

    translate = staticmethod(repr)
    comment = staticmethod("# {}".format)


class _Messages(Session):
    """An exception may render its own traceback as anything, and nbclient crashes unless that is lines."""

    def deserialize(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        message = super().deserialize(*arguments, **options)
        if message["msg_type"] in ("error", "execute_reply") and "traceback" in message["content"]:
            lines = message["content"]["traceback"] or []
            message["content"]["traceback"] = [*map(str, lines if isinstance(lines, list) else [lines])]
        return message


papermill_translators.register(pairs.KERNEL["name"], _Literals)
logging.getLogger("papermill").setLevel(logging.CRITICAL)  # names are checked, and failures told, by us


def execute(
    chapters: Sequence[Chapter],
    *,
    jobs: int,
    strict: bool,
    on_failure: Callable[[BuildError], None] | None = None,
    earlier: Sequence[Executed] = (),
) -> list[Executed]:
    """The chapters with their outputs and figures. `strict` makes a warning fatal.

    A chapter that fails stops them all, unless `on_failure` takes its error. Then it alone is left out.
    Each finds the `earlier` notebooks in the folder that the variable HEATERS_EXECUTED names.
    """
    stopping = threading.Event()
    runs = [_Run(chapter, stopping, strict, earlier) for chapter in chapters]
    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = [pool.submit(run) for run in runs]
            for future in as_completed(futures):
                if on_failure and isinstance(error := future.exception(), BuildError):
                    on_failure(error)
                else:
                    future.result()
        except KeyboardInterrupt:
            places = " and ".join(run.place for run in runs if run.kernel and run.kernel.is_running())
            raise KeyboardInterrupt(places and f" in {places}") from None
        finally:
            stopping.set()
            for run in runs:
                run.kill()
    return [future.result() for future in futures if not future.exception()]


def _environment(scratch: Path, earlier: Sequence[Executed]) -> dict[str, str]:
    """The user's environment, without the personal settings that would show in the outputs."""
    (scratch / "figures").mkdir()
    (scratch / "empty").touch()
    (scratch / "executed").mkdir()
    for chapter, _ in earlier:
        (scratch / "executed" / f"{chapter.source.stem}.ipynb").write_bytes(pairs.to_bytes(chapter.notebook))
    return os.environ | {
        FIGURES_VARIABLE: str(scratch / "figures"),
        "HEATERS_EXECUTED": str(scratch / "executed"),
        "HEATERS_PROGRESS": "0",
        "IPYTHONDIR": str(scratch / "ipython"),
        "MATPLOTLIBRC": str(scratch / "empty"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OPENBLAS_NUM_THREADS": "1",  # the matrices are small, and idle threads would spin
        "PYTHONHASHSEED": "0",
        "PYTHONSTARTUP": "",
        "SOURCE_DATE_EPOCH": "0",  # which Matplotlib writes into a plot's PDF
    }


class _Run:
    """One chapter in one kernel."""

    def __init__(
        self, chapter: Chapter, stopping: threading.Event, strict: bool, earlier: Sequence[Executed]
    ):
        self.chapter, self.stopping, self.strict, self.earlier = chapter, stopping, strict, earlier
        self.place = chapter.source.name
        self.kernel: psutil.Process | None = None

    def __call__(self) -> Executed:
        self._refuse_if_stopping()
        started, parameters = time.monotonic(), self.chapter.parameters
        with tempfile.TemporaryDirectory() as scratch:
            watch = inputs.Watch(self.chapter.source, Path(scratch), Path(scratch, "ipython"))
            try:
                notebook = papermill.execute_notebook(
                    self.chapter.notebook,
                    None,
                    # An injected cell in a paired .ipynb would make JupyterLab find the pair out of step.
                    {name: it.value for name, it in parameters.items() if it.value != it.default},
                    progress_bar=False,
                    kernel_manager_class=self._manager(_environment(Path(scratch), self.earlier)),
                    extra_arguments=[f"--InlineBackend.figure_formats={form}" for form in ("png", "pdf")],
                    coalesce_streams=True,
                    store_widget_state=False,
                    on_notebook_start=self._before_notebook,
                    on_cell_execute=self._before_cell,
                    on_cell_executed=self._after_cell,
                )
            except RuntimeError as error:
                raise BuildError(f"{self.place} failed: {error}, perhaps for lack of memory") from None
            self.kernel = None
            figures = {path.name: path.read_bytes() for path in Path(scratch).glob("figures/*")}
            # One that runs last is never spared, and reads notebooks that the build is about to replace.
            read = None if self.earlier else watch.record()
        # Papermill's record loses its times and paths, and gains the values that needed no injection.
        values = {name: it.value for name, it in parameters.items()}
        record = {
            "version": notebook.metadata.papermill.version,
            "parameters": json.loads(json.dumps(values)),
        }
        pairs.tidy(notebook).metadata["papermill"] = record
        notebook.metadata[NOTE]["inputs"] = read
        print(f"Ran {self.chapter.source.name} in {time.monotonic() - started:.0f} s", file=sys.stderr)
        return Executed(dataclasses.replace(self.chapter, notebook=notebook), figures)

    def kill(self) -> None:
        """End the kernel, and what it started, without waiting for compiled code to return."""
        if kernel := self.kernel:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [kernel, *kernel.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()

    def _manager(self, environment: dict[str, str]) -> type[AsyncKernelManager]:
        """Papermill's `cwd` would move every thread, so the folder is set where the kernel starts."""
        run = self

        class Manager(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # With no folders to search, the only kernel is this interpreter's.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                self.session = _Messages(parent=self)
                options |= {
                    "env": environment,
                    "cwd": run.chapter.source.parent,
                    "stderr": subprocess.DEVNULL,
                }
                await super().start_kernel(**options)
                run.kernel = psutil.Process(self.provisioner.pid)  # type: ignore[union-attr]

        return Manager

    def _refuse_if_stopping(self) -> None:
        if self.stopping.is_set():
            raise BuildError(f"{self.place} was stopped")

    def _before_notebook(self, notebook: NotebookNode) -> None:
        self.chapter = dataclasses.replace(self.chapter, notebook=notebook)  # now with the injected cell

    def _before_cell(self, cell: NotebookNode, cell_index: int) -> None:
        self.place = self.chapter.place(cell_index)
        self._refuse_if_stopping()

    def _after_cell(self, cell: NotebookNode, cell_index: int, execute_reply: dict[str, Any]) -> None:
        warning = "".join(output.text for output in cell.outputs if output.get("name") == "stderr").strip()
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        errors = [output for output in cell.outputs if output.output_type == "error"]
        for output in cell.outputs:
            put_vector_aside(output)
        if warning and self.strict and not errors:
            raise BuildError(f"{self.place} warned, which a build in place does not allow:\n{warning}")
        if warning:
            print(f"Warning from {self.place}:\n{warning}", file=sys.stderr)
        # Papermill itself would take sys.exit() for success, and leave the later cells empty.
        for error in errors or [execute_reply["content"]] * (execute_reply["content"]["status"] == "error"):
            traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error["traceback"])).strip()
            failure = f"{self.place} failed: {error['ename']}: {error['evalue']}"
            raise BuildError(f"{traceback}\n\n{failure}".lstrip())
