"""`--only` keeps no outputs that came from another version of a module or a data file."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import h5py
import nbformat
import numpy as np
import pytest
import xarray as xr

from heaters_lib.notebook.outputs import NOTE
from heaters_report import build, inputs, stored
from heaters_report.chapters import load
from heaters_report.cli import main
from heaters_report.execute import execute
from heaters_report.volume import Volume

READER = """
import os, sqlite3, sys, tempfile
import h5py, matplotlib.pyplot as plt, numpy as np, pandas as pd, xarray as xr
sys.path.append("../common")
import model, tools.rates
from heaters_lib import agents, envs, train
from heaters_study import verdicts

pd.read_csv("../data/příjmy.csv"), np.load("values.npy"), h5py.File("raw.h5").close()
xr.load_dataset("field.nc", engine="h5netcdf"), sqlite3.connect("rows.db").close()
train(envs.prisoners_dilemma(), agents.QLearning(), runs=1, episodes=1)
plt.title("$x$"), plt.savefig("plot.png"), plt.imread("plot.png")
with tempfile.TemporaryDirectory() as folder:
    with open(os.path.join(folder, "passing"), "a+") as file:
        file.write("a")
open(".cache/kept").close(), open("reader.ipynb").close()
with open("log.txt", "a") as file:
    file.write("ran")
os.chdir("..")
open("data/later.txt").close()
"""
READ = {
    "./model.py",
    "./values.npy",
    "./raw.h5",
    "./field.nc",
    "./rows.db",
    "../common/tools/rates.py",
    "../data/příjmy.csv",
    "../data/later.txt",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def run(source):
    """Stores the notebook's outputs. Returns its record, and a function that asks for them back."""
    [chapter] = load(Volume.of([source]), [source], {})
    [executed] = execute([chapter], jobs=1, strict=False)
    paired = source.with_suffix(".ipynb")
    paired.write_bytes(stored.sealed(executed))
    return nbformat.read(paired, 4).metadata[NOTE]["inputs"], lambda: stored.recall(chapter, paired, paired)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("můj účet") / "paper"
    names = ["model.py", "../common/tools/rates.py", "../data/příjmy.csv", "../data/later.txt"]
    write(folder, dict.fromkeys([*names, "unread.py", ".cache/kept", "log.txt", "plot.png"], "1\n"))
    write(folder, {"reader.py": f"# %%{READER}", "reader.ipynb": ""})
    np.save(folder / "values.npy", [1])
    h5py.File(folder / "raw.h5", "w").close()
    xr.Dataset({"a": 1}).to_netcdf(folder / "field.nc", engine="h5netcdf")
    with closing(sqlite3.connect(folder / "rows.db")) as rows:
        rows.execute("create table a (b)")
    return folder, *run(folder / "reader.py")


def test_the_record_holds_what_was_read_and_nothing_else(reader):
    _, record, _ = reader
    study = {name for name in record if name.startswith("heaters_study/")}
    assert "heaters_study/verdicts.py" in study and set(record) - study == READ | {"heaters_lib"}


def test_a_second_run_has_the_same_record_although_it_finds_caches(reader):
    folder, record, _ = reader
    assert run(folder / "reader.py")[0] == record


@pytest.mark.parametrize("name", sorted(READ))
def test_a_change_of_content_is_named_and_one_of_time_is_none(reader, name):
    folder, _, recall = reader
    path = folder / name
    content, before = path.read_bytes(), path.stat()
    path.write_bytes(b"2" + content[1:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(stored.StaleError, match=f"^{name.removeprefix('./')} changed since reader.py"):
        recall()
    path.unlink()
    with pytest.raises(stored.StaleError, match=path.name):
        recall()
    path.write_bytes(content)
    assert recall()


def test_a_changed_library_is_noticed(reader, tmp_path, monkeypatch):
    folder, record, _ = reader
    write(tmp_path, {"heaters_lib/__init__.py": ""})
    monkeypatch.setattr(inputs, "LIBRARY", tmp_path / "heaters_lib")
    assert "heaters_lib" in inputs.changed(record, folder / "reader.py")


def test_a_file_far_from_the_notebook_is_followed_without_its_path(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("HEATERS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SURVEY", str(tmp_path / "private/survey.csv"))
    write(tmp_path, {"private/survey.csv": "1", "paper/a.py": "import os\nopen(os.getenv('SURVEY')).close()"})
    record, recall = run(tmp_path / "paper/a.py")
    assert len(record) == 1 and "private" not in str(record) and recall()
    write(tmp_path, {"private/survey.csv": "2"})
    with pytest.raises(stored.StaleError, match=r"survey\.csv changed"):
        recall()


def test_a_file_that_the_notebook_updates_counts_as_it_was_left(tmp_path):
    code = "from pathlib import Path\nPath('count').write_text(Path('count').read_text() + '1')"
    write(tmp_path, {"a.py": code, "count": "1"})
    _, recall = run(tmp_path / "a.py")
    assert recall()
    write(tmp_path, {"count": "1"})
    with pytest.raises(stored.StaleError, match="count changed"):
        recall()


def test_only_stops_for_a_module_and_for_a_file_that_this_very_build_writes(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(build, "_typeset", lambda *_: (b"", b""))
    files = {"a.py": "", "b.py": "import model\nopen('result').close()", "model.py": "", "result": "1"}
    write(tmp_path, files | {"paper.yaml": "notebooks: [a.py, b.py]"})
    command = [str(tmp_path / "paper.yaml"), f"--output={tmp_path / 'out'}"]
    assert main(command) == 0
    write(tmp_path, {"model.py": "RATE = 2"})
    assert main([*command, "--only=a"]) == 1
    assert "model.py changed since b.py last ran\nRefresh these too" in capsys.readouterr().err
    write(tmp_path, {"model.py": "", "a.py": "import pathlib\npathlib.Path('result').write_text('2')"})
    assert main([*command, "--only=a"]) == 1
    assert "result changed since b.py last ran" in capsys.readouterr().err
