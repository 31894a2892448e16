"""The only ways in which the builder writes to a user's folders."""

import os
import signal
from collections.abc import Iterable, Mapping
from pathlib import Path

from heaters_lib.support.files import write_together
from heaters_report import pairs, render
from heaters_report.paper import BuildError
from heaters_report.project import NOTEBOOKS, STARTER


def replace_together(files: Mapping[Path, bytes], stale: Iterable[Path] = ()) -> None:
    """Write all the files or none, and remove the stale ones. Ctrl-C cannot stop it halfway."""
    handlers = {stop: signal.signal(stop, signal.SIG_IGN) for stop in (signal.SIGINT, signal.SIGTERM)}
    try:
        write_together(files)
        for path in stale:
            path.unlink()
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


def copy_notebooks(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy out the notebooks that `folder` lacks. Returns the files written, and those left as they were."""
    written: list[Path] = []
    kept: list[Path] = []
    patterns = ("*.py", "companion/*.py", "solutions/*.py", "solutions/companion/*.py", "*.md", "*.toml")
    for source in sorted(path for pattern in patterns for path in NOTEBOOKS.glob(pattern)):
        relative = source.relative_to(NOTEBOOKS)
        files = {folder / relative: source.read_bytes()}
        if source.suffix == ".py" and "solutions" not in relative.parts:
            paired = source.with_suffix(".ipynb")
            content = paired.read_bytes() if paired.exists() else pairs.to_bytes(pairs.read(source))
            files[folder / relative.with_suffix(".ipynb")] = content
        # A fresh half beside an edited one would count as newer, and jupytext would overwrite the edits.
        if existing := [path for path in files if os.path.lexists(path)]:
            kept += existing
        else:
            replace_together(files)
            written += files
    return written, kept


def write_starter(folder: Path) -> None:
    """Write a small paper that builds, or nothing if one of its files exists."""
    files = {folder / source.name: source.read_bytes() for source in STARTER.glob("*.*")}
    files[folder / "references.md"] = render.references([STARTER / "references.bib"])
    files[folder / "study.ipynb"] = pairs.to_bytes(pairs.read(STARTER / "study.py"))
    if existing := sorted(path.name for path in files if os.path.lexists(path)):
        raise BuildError(f"{folder} already has {', '.join(existing)}: choose another folder")
    replace_together(files)
