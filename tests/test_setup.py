"""`make setup` copes with the wrong Python, and the project declares what it imports."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]

# Stands in for a Python of any version, so that nothing is really installed.
PYTHON = """#!/bin/sh
case "$1 $2 $3" in
  -V*) echo Python 3.{minor};;
  -c*) exec "{real}" -c "import platform, sys; sys.version_info = (3, {minor}, 1); {system}; $2";;
  "-m venv "*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python";;
  "-m pip install") echo "$@" > pip.log; exit {status};;
esac
"""


@pytest.fixture
def make(tmp_path):
    if os.name == "nt" or not shutil.which("make"):
        pytest.skip("needs make and a POSIX shell")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)

    def run(minor=None, **traits):
        named = [f"PYTHON={python(tmp_path / 'python', minor, **traits)}"] if minor else []
        path = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
        return subprocess.run(
            ["make", "setup", *named], cwd=tmp_path, env=path, capture_output=True, text=True
        )

    return run


def python(path, minor, installs=True, platform="linux", machine="x86_64"):
    system = f"sys.platform, platform.machine = {platform!r}, lambda: {machine!r}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PYTHON.format(minor=minor, real=sys.executable, system=system, status=int(not installs)))
    path.chmod(0o755)
    return path


def version_in(folder):
    assert (folder / ".venv/installed").exists()
    return subprocess.check_output([folder / ".venv/bin/python", "-V"], text=True).split()[1]


@pytest.mark.parametrize(("minor", "platform"), [(10, "linux"), (15, "linux"), (14, "darwin")])
def test_a_python_without_wheels_is_named_and_leaves_nothing(make, tmp_path, minor, platform):
    done = make(minor, platform=platform)
    assert done.returncode and f"but found: Python 3.{minor}\nGet Python 3.13" in done.stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(
    ("default", "machine", "taken"), [(12, "arm64", "3.12"), (15, "arm64", "3.14"), (15, "x86_64", "3.13")]
)
def test_the_default_python_is_taken_or_else_the_newest_that_suits(make, tmp_path, default, machine, taken):
    for name, minor in {"python3": default, "python3.14": 14, "python3.13": 13}.items():
        python(tmp_path / "bin" / name, minor, platform="darwin", machine=machine)
    make()
    assert version_in(tmp_path) == taken


@pytest.mark.parametrize("minor", range(10, 17))
def test_make_admits_the_same_pythons_as_pip(make, minor):
    assert (make(minor).returncode == 0) == (f"3.{minor}" in SpecifierSet(PROJECT["requires-python"]))


def test_nothing_is_built_from_source(make, tmp_path):
    make(11)
    assert "--only-binary :all:" in (tmp_path / "pip.log").read_text()


def test_a_failed_install_leaves_nothing(make, tmp_path):
    assert make(11, installs=False).returncode and not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("minor", [9, 12, 99])
def test_what_another_python_left_is_replaced(make, tmp_path, minor):
    python(tmp_path / ".venv/bin/python", minor, installs=False)
    make(11)
    assert version_in(tmp_path) == "3.11"


def test_an_environment_whose_python_is_gone_is_replaced(make, tmp_path):
    make(11)
    (tmp_path / ".venv/bin/python").unlink()
    make(12)
    assert version_in(tmp_path) == "3.12"


def test_a_working_environment_survives_a_failed_update(make, tmp_path):
    make(11)
    python(tmp_path / ".venv/bin/python", 11, installs=False)
    os.utime(tmp_path / ".venv/installed", (0, 0))
    assert make(12).returncode and version_in(tmp_path) == "3.11"


def test_every_dependency_has_a_floor_that_its_pinned_version_meets():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [line.split()[0].split("==") for line in lines if not line.startswith("#")]
    for text in [*PROJECT["dependencies"], *(text for extra in EXTRAS.values() for text in extra)]:
        wanted = Requirement(text)
        if wanted.name != PROJECT["name"]:
            fits = {version in wanted.specifier for name, version in pins if name == wanted.name}
            assert ">=" in text and fits == {True}, text


def test_every_package_that_the_library_imports_is_declared():
    declared = {
        Requirement(text).name for text in PROJECT["dependencies"] + EXTRAS["dask"] + EXTRAS["pettingzoo"]
    }
    imported = set()
    for path in ROOT.glob("heaters_lib/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    outside = imported - sys.stdlib_module_names - {"heaters_lib"}
    assert {name for name in outside if declared.isdisjoint(map(canonicalize_name, providers[name]))} == set()
