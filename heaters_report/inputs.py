"""The modules and data files that a notebook read, under names that may be committed."""

import hashlib
import json
import os
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

import matplotlib
import platformdirs

from heaters_lib.support import cache
from heaters_report import pairs
from heaters_report.watch import digest

LIBRARY = Path(cache.__file__).resolve().parents[1]
OURS = (LIBRARY, LIBRARY.with_name("heaters_study"))
SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr", "/Library", "/System", "~/Library/Fonts")
ELSEWHERE = ".../"


class Watch:
    """Has a kernel log what it reads. `ipython` is the folder in which that kernel looks for its profile."""

    def __init__(self, source: Path, scratch: Path, ipython: Path):
        self.source, self.log, self.library = source.resolve(), scratch / "read", _library()
        arguments = str(self.log), list(map(str, OURS)), _foreign(self.source.parent, scratch)
        startup = ipython / "profile_default" / "startup"
        startup.mkdir(parents=True)
        # One expression, which leaves no name behind for the notebook to find.
        call = f"__import__('heaters_report.watch').watch.watch{arguments!a}"
        (startup / "watch.py").write_text(call, encoding="ascii")

    def record(self) -> dict[str, str] | None:
        """The digest of each input by its name, or None if the kernel kept no log."""
        if not self.log.exists():
            return None
        record = {}
        for file, content in dict(map(json.loads, self.log.read_bytes().splitlines())).items():
            path = Path(file)
            if path.resolve().is_relative_to(LIBRARY):
                record[LIBRARY.name] = self.library
            # What is gone was temporary. What the notebook changed counts as the notebook left it.
            elif path != self.source.with_suffix(".ipynb") and path.exists():
                content = content or digest(path) or "unreadable"
                record[_name(path, content, self.source)] = content
        return record


def changed(record: Mapping[str, str], source: Path) -> list[str]:
    """The names of those inputs of a notebook that now differ from its record, or cannot be found."""
    return [
        name.rpartition("#")[0] if name.startswith(ELSEWHERE) else name.removeprefix("./")
        for name, content in record.items()
        if _present(name, source.resolve()) != content
    ]


def _name(path: Path, content: str, source: Path) -> str:
    """From the notebook, or from our packages. Any other path is this machine's, so only its cache has it."""
    if any(map(path.resolve().is_relative_to, OURS)):
        return path.resolve().relative_to(LIBRARY.parent).as_posix()
    if path.is_relative_to(source.parent):
        return f"./{path.relative_to(source.parent).as_posix()}"
    shared = [folder for folder in source.parents[:-1] if path.is_relative_to(folder)]
    if shared and not Path.home().resolve().is_relative_to(shared[0]):
        return Path(os.path.relpath(path, source.parent)).as_posix()
    name = f"{ELSEWHERE}{path.name}#{content}"
    cache.write(_key(name, source), os.fsencode(path))
    return name


def _present(name: str, source: Path) -> str | None:
    if name == LIBRARY.name:
        return _library()
    if name.startswith(ELSEWHERE):
        path = cache.read(_key(name, source))
        return digest(Path(os.fsdecode(path))) if path else None
    return digest((source.parent if name.startswith(".") else LIBRARY.parent) / name)


def _key(name: str, source: Path) -> str:
    return hashlib.sha256(os.fsencode(f"{source} read {name}")).hexdigest()


def _library() -> str:
    """One digest for all of it, since a notebook imports hundreds of its files."""
    return pairs.digest({it.relative_to(LIBRARY).as_posix(): digest(it) for it in LIBRARY.rglob("*.py")})


def _foreign(home: Path, scratch: Path) -> list[str]:
    """The folders of Python, of the system and of caches, but for any that holds the notebook."""
    folders = [
        *(scratch, sys.prefix, sys.base_prefix, sysconfig.get_path("stdlib")),
        *(*SYSTEM, os.environ.get("SYSTEMROOT"), platformdirs.user_config_dir()),
        *(platformdirs.user_cache_dir(), cache.folder(), matplotlib.get_cachedir()),
        *(os.environ.get("NUMBA_CACHE_DIR"), sys.pycache_prefix),
    ]
    resolved = [Path(folder).expanduser().resolve() for folder in folders if folder]
    return [str(folder) for folder in resolved if not home.is_relative_to(folder)]
