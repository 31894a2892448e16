"""Runs inside a kernel, and logs each file that the notebook imports or reads, with a digest of what it held.

It imports only the standard library, so that the notebook finds the kernel as it would in Jupyter.
"""

import contextlib
import functools
import hashlib
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

READING, UPDATING, REPLACING = os.O_RDONLY, os.O_RDWR, os.O_WRONLY | os.O_TRUNC
PASSED_OVER = re.compile(r"\..*|(site|dist)-packages|__pycache__|.*\.(dist-info|egg-info|lock)")


def digest(path: Path) -> str | None:
    """A short hash of a file's content, or None if there is no such file."""
    with contextlib.suppress(OSError):
        if path.is_file():  # to read a pipe would empty it
            with path.open("rb") as file:
                if path.suffix == ".py":  # git on Windows changes the ends of its lines
                    return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()[:16]
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return None


def watch(log: str, ours: Sequence[str], foreign: Sequence[str]) -> None:
    """From now on, add a line [path, digest] to `log` when a file is first read.

    A file that the notebook goes on to change gets the line [path, None]. Files in the `foreign` folders,
    hidden files and installed packages are passed over, unless they are in one of the folders `ours`.
    """
    home = Path.cwd()
    read: set[Path] = set()
    known: set[Path] = set()
    Path(log).touch()

    def matters(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if any(map(real.is_relative_to, ours)):
            return "__pycache__" not in path.parts
        beyond = [part.name for part in (path, *path.parents) if not home.is_relative_to(part)]
        return not any(map(PASSED_OVER.fullmatch, beyond)) and not any(map(real.is_relative_to, foreign))

    def write(path: Path, content: str | None) -> None:
        with open(log, "a", encoding="ascii") as lines:
            lines.write(json.dumps([str(path), content]) + "\n")

    def note(name: Any, flags: int) -> None:
        file = os.path.abspath(os.fsdecode(name))
        writes = flags & (os.O_WRONLY | os.O_RDWR)
        path = Path(importlib.util.source_from_cache(file) if file.endswith(".pyc") and not writes else file)
        only_appends = flags & REPLACING == os.O_WRONLY
        if path not in known and not only_appends:
            known.add(path)  # first, since the digest opens it too
            if not flags & os.O_TRUNC and matters(path) and (content := digest(path)):
                read.add(path)
                write(path, content)
        if writes and path in read:
            write(path, None)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in {"open", "os.rename", "sqlite3.connect"}:
            # A descriptor or a buffer has no name, and no slip here may fail the notebook.
            with contextlib.suppress(TypeError, ValueError, OSError):
                if event == "os.rename":
                    note(arguments[1], REPLACING)
                else:
                    note(arguments[0], arguments[2] if event == "open" else UPDATING)

    sys.addaudithook(hook)
    sys.meta_path.insert(0, _AuditedHDF5)


class _AuditedHDF5:
    """h5py opens its files in C, where no audit hook sees it. So once it is imported, it has to tell."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "h5py" else None
        if spec and spec.loader:
            spec.loader.exec_module = functools.partial(_load_audited, spec.loader.exec_module)
        return spec


def _load_audited(load: Any, h5py: Any) -> None:
    load(h5py)
    plain = h5py.File.__init__

    @functools.wraps(plain)
    def audited(self: Any, name: Any, mode: str = "r", *more: Any, **options: Any) -> None:
        sys.audit("open", name, mode, {"r": READING, "r+": UPDATING, "a": UPDATING}.get(mode, REPLACING))
        plain(self, name, mode, *more, **options)

    h5py.File.__init__ = audited
