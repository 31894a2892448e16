import os
import subprocess
import sys

from heaters_report.project import NOTEBOOKS


def printed_by(code, folder):
    (folder / "cells.py").write_text(code, encoding="utf-8")
    environment = os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"}
    command = [sys.executable, "cells.py"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_runs_to_its_end_without_pettingzoo(tmp_path):
    missing = "import sys; sys.modules.update(pettingzoo=None, gymnasium=None)"
    cells = (NOTEBOOKS / "workbench.py").read_text(encoding="utf-8")
    printed = printed_by(f"{missing}\n{cells}\nprint(explorer.status.value)", tmp_path)
    assert printed.count("PettingZoo is not installed") == 2
    assert printed.endswith("10 runs of 1000 episodes of 500 steps.\n")
