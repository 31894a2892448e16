import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from heaters_lib.support import memory
from heaters_study import ranges

GB = 10**9
V2 = "30 20 0:26 {root} {mount} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = "40 36 0:36 {root} {mount} rw,relatime - cgroup cgroup rw,cpu,memory"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these limits")


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Lays out the kernel's files for a process in a cgroup, on a machine with 100 GB free and 64 cores."""
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)

    def lay_out(mount, membership, files, root="/"):
        if sys.platform != "linux":
            pytest.skip("only Linux has cgroups")
        (tmp_path / "mountinfo").write_text(mount.format(root=root, mount=tmp_path / "groups") + "\n")
        (tmp_path / "cgroup").write_text(membership + "\n")
        for name, content in files.items():
            path = tmp_path / "groups" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{content}\n")

    return lay_out


def assert_room(gigabytes, bound):
    memory.require_memory(gigabytes * GB, "This")
    with pytest.raises(ValueError, match=f"This needs .* {gigabytes}.0 GB is available .*{bound}"):
        memory.require_memory(gigabytes * GB + 1, "This")


def test_without_cgroups_the_machine_is_the_limit(container):
    assert_room(100, "machine")
    assert memory.available_cores() == 64


def test_cache_counts_as_free_but_shared_memory_does_not(container):
    statistics = f"file {4 * GB}\nshmem {GB}\nactive_file {GB}\ninactive_file {2 * GB}"
    container(V2, "0::/", {"memory.max": 8 * GB, "memory.current": 7 * GB, "memory.stat": statistics})
    assert_room(4, "container")


@pytest.mark.parametrize(("own", "room"), [("max", 3), (6 * GB, 3), (2 * GB, 1)])
def test_the_tightest_of_nested_groups_counts(container, own, room):
    files = {"job/memory.max": 8 * GB, "job/memory.current": 5 * GB}
    files |= {"job/step/memory.max": own, "job/step/memory.current": GB}
    container(V2, "0::/job/step", files | {"other/memory.max": 0})
    assert_room(room, "container")


@pytest.mark.parametrize(("own", "inherited", "room"), [(4 * GB, 4 * GB, 2), (2**63 - 4096, 5 * GB, 3)])
def test_a_v1_container_that_sees_only_its_own_group(container, own, inherited, room):
    statistics = f"inactive_file 0\ntotal_inactive_file {GB}\nhierarchical_memory_limit {inherited}"
    files = {"memory.limit_in_bytes": own, "memory.usage_in_bytes": 3 * GB, "memory.stat": statistics}
    container(V1, "4:cpu,memory:/docker/abc\n0::/", files, root="/docker/abc")
    assert_room(room, "container")


def test_a_group_without_a_limit_leaves_the_machines(container):
    container(V1, "4:cpu,memory:/", {"memory.limit_in_bytes": 2**63 - 4096, "memory.usage_in_bytes": GB})
    assert_room(100, "machine")


@pytest.mark.parametrize(
    ("mount", "membership", "files", "cores"),
    [
        (V2, "0::/a", {"cpu.max": "250000 100000", "a/cpu.max": "max 100000"}, 3),
        (V1, "1:cpu:/", {"cpu.cfs_quota_us": 50_000, "cpu.cfs_period_us": 100_000}, 1),
        (V1, "1:cpu:/", {"cpu.cfs_quota_us": -1, "cpu.cfs_period_us": 100_000}, 64),
    ],
)
def test_a_quota_bounds_the_cores(container, mount, membership, files, cores):
    container(mount, membership, files)
    assert memory.available_cores() == cores


@linux_only
@pytest.mark.parametrize(("kind", "field"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_processs_limit_counts_but_is_not_shared_among_notebooks(container, kind, field):
    process, kind = psutil.Process(), getattr(psutil, kind)
    limits = process.rlimit(kind)
    process.rlimit(kind, (getattr(process.memory_info(), field) + 2 * GB, limits[1]))
    try:
        ranges.check({"runs": 100, "episodes": 10_000}, at_once=4)  # 1.4 GB each
        with pytest.raises(ValueError, match="under this process's limit"):
            ranges.check({"runs": 200, "episodes": 10_000})
    finally:
        process.rlimit(kind, limits)


def test_notebooks_share_the_containers_limit(container):
    container(V2, "0::/", {"memory.max": 4 * GB, "memory.current": 0})
    with pytest.raises(ValueError, match=r"4 notebooks at once.*container"):
        ranges.check({"runs": 100, "episodes": 10_000}, at_once=4)


def test_the_guard_works_on_systems_without_these_limits():
    code = f"""
import pathlib, runpy, sys, psutil
sys.platform, sys.modules["resource"] = "win32", None
vars(psutil).pop("RLIMIT_AS", None)
guard = runpy.run_path({memory.__file__!r})
guard["require_memory"](1, "A byte")
print(guard["available_cores"]() > 0)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
