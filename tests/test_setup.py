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
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]

# Stands in for a Python of any version, so that nothing is really installed.
PYTHON = """#!/bin/sh
case "$1 $2 $3" in
  -V*) echo Python 3.{minor};;
  -c*) exec "{real}" -c "import sys; sys.version_info = (3, {minor}); $2";;
  "-m venv "*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python";;
  "-m pip install") exit {status};;
esac
"""


@pytest.fixture
def make(tmp_path):
    if not shutil.which("make"):
        pytest.skip("needs make")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)

    def run(minor, installs=True):
        command = ["make", "setup", f"PYTHON={python(tmp_path / 'python', minor, installs)}"]
        return subprocess.run(
            command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
        )

    return run


def python(path, minor, installs=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PYTHON.format(minor=minor, real=sys.executable, status=int(not installs)))
    path.chmod(0o755)
    return path


def version_in(folder):
    assert (folder / ".venv/installed").exists()
    return subprocess.check_output([folder / ".venv/bin/python", "-V"], text=True).split()[1]


def test_too_old_a_python_is_named_and_leaves_nothing(make, tmp_path):
    done = make(10)
    assert done.returncode and "needs Python 3.11 or later, but found: Python 3.10" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_a_failed_install_leaves_nothing(make, tmp_path):
    assert make(11, installs=False).returncode and not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("minor", [9, 99])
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
    pins = dict(line.split()[0].split("==") for line in lines if not line.startswith("#"))
    for text in [*PROJECT["dependencies"], *(text for extra in EXTRAS.values() for text in extra)]:
        wanted = Requirement(text)
        if wanted.name != PROJECT["name"]:
            assert ">=" in text and pins[wanted.name] in wanted.specifier, text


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
