"""The memory and cores that this process may use, and the guard against work that cannot fit."""

import functools
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

_UNCHECKED = 10**7  # bytes; asking what is free takes longer than work of this size
_PROCESS = Path("/proc/self")
# For cgroup v2 and v1: the files of the limit and the usage, and the statistics of cache that can be dropped.
_MEMORY_ACCOUNTS = (
    ("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
)

Room = tuple[int, str]  # free bytes, and words for what bounds them


def require_memory(size: float, what: str, reduce: str = "") -> None:
    """Raise if `size` bytes exceed the memory that is available now, and say what to `reduce`."""
    if size > _UNCHECKED:
        _require(size, what, min([*_shared_room(), *_own_room()]), reduce)


def require_shared_memory(size: float, what: str) -> None:
    """The same for the sum over several processes, which the limits of one process do not bound."""
    _require(size, what, min(_shared_room()))


def available_cores() -> int:
    """The cores that this process may run on, and no more than its container's quota keeps busy."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for group in _control_groups("cpu", _PROCESS):
        match _read(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us").split():
            case [quota, period] if quota.isdigit():  # no quota reads "max" or "-1"
                cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def _require(size: float, what: str, room: Room, reduce: str = "") -> None:
    available, bound = max(0, room[0]), room[1]
    if size > available:
        raise ValueError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:.1f} GB is available {bound}{': reduce ' * bool(reduce)}{reduce}"
        )


def _own_room() -> Iterator[Room]:
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken, flag in ((psutil.RLIMIT_AS, used.vms, "-v"), (psutil.RLIMIT_DATA, used.data, "-d")):
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                yield limit - taken, f"under this process's limit (ulimit {flag})"


def _shared_room() -> Iterator[Room]:
    yield psutil.virtual_memory().available, "on this machine"
    for group in _control_groups("memory", _PROCESS):
        for limit_file, usage_file, caches in _MEMORY_ACCOUNTS:
            if (limit := _read(group / limit_file).strip()).isdigit():
                lines = map(str.split, _read(group / "memory.stat").splitlines())
                statistics = {name: int(value) for name, value in lines}
                used = int(_read(group / usage_file) or 0) - sum(statistics.get(name, 0) for name in caches)
                # In v1 this tells of a tighter limit on a group above those that a container can see.
                ceiling = min(int(limit), statistics.get("hierarchical_memory_limit", int(limit)))
                yield ceiling - used, "under the container's limit (cgroup)"


@functools.cache
def _control_groups(controller: str, process: Path) -> list[Path]:
    """The folders of a process's cgroup and of those around it, since the limits of all of them apply."""
    folders: list[Path] = []
    memberships: dict[str, PurePosixPath] = {}
    for line in _read(process / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        memberships |= dict.fromkeys(controllers.split(","), PurePosixPath(path))  # v2 names no controller
    for line in _read(process / "mountinfo").splitlines():
        if " - cgroup" in line:
            fields = line.split()
            root, mount, options = fields[3], fields[4], fields[-1].split(",")
            if " - cgroup2 " in line or controller in options:
                own = memberships.get("" if " - cgroup2 " in line else controller)
                if own and own.is_relative_to(root):  # a container mounts only its own part of the tree
                    inner = own.relative_to(root)
                    folders += [Path(mount, folder) for folder in (inner, *inner.parents)]
    return folders


def _read(*paths: Path) -> str:
    """The text of those of the kernel's files that this system has, and lets us read."""
    return "".join(os.fsdecode(path.read_bytes()) for path in paths if os.access(path, os.R_OK))
