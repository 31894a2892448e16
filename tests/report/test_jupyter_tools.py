"""The executed notebooks, under the tools that users and `make test` run on them."""

import subprocess
import sys

import nbformat
import papermill
import pytest

from heaters_report import pairs
from heaters_report.project import NOTEBOOKS


def test_plain_papermill_takes_parameters_as_text(refreshed, tmp_path):
    command = [sys.executable, "-m", "papermill", refreshed / "notebooks/01_cooling.ipynb", "out.ipynb"]
    subprocess.run([*command, "-r", "decay", "1e0", "-p", "start", "1.2e1"], cwd=tmp_path, check=True)
    assert "ends at 12.0 degrees, at least half" in (tmp_path / "out.ipynb").read_text()


def test_plain_papermill_refuses_a_misspelt_parameter(refreshed, tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean 'decay'"):
        papermill.execute_notebook(refreshed / "notebooks/01_cooling.ipynb", None, {"deacy": 0.5})


def test_plain_papermill_keeps_the_report_to_its_ranges():
    notebook = pairs.read(NOTEBOOKS / "03_q_learning.py")
    with pytest.raises(papermill.PapermillExecutionError, match="alpha should be less than or equal to 1"):
        papermill.execute_notebook(notebook, None, {"alpha": "2e0", "targets": "[10,12]"})


def test_papermills_record_has_no_times_and_stays_out_of_the_source(refreshed, checkout):
    paired = checkout / "notebooks/01_cooling.ipynb"
    record = nbformat.read(paired, 4).metadata.papermill
    assert record == {
        "version": papermill.__version__,
        "parameters": {"decay": 0.95, "start": 9, "effort": 1},
    }
    subprocess.run([sys.executable, "-m", "jupytext", "--to", "py:percent", paired], check=True)
    assert paired.with_suffix(".py").read_bytes() == (refreshed / "notebooks/01_cooling.py").read_bytes()


def test_nbval_fails_on_exactly_the_cells_with_a_changed_number(checkout):
    paired = checkout / "notebooks/01_cooling.ipynb"
    text = paired.read_text(encoding="utf-8")
    changed = text.replace("| 8.55 |", "| 8.56 |").replace("ends at 0.4 degrees", "ends at 0.5 degrees")
    paired.write_text(changed, encoding="utf-8")
    cells = sum(cell.cell_type == "code" for cell in nbformat.read(paired, 4).cells)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", paired]
    done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"2 failed, {cells - 2} passed" in done.stdout


def test_nbval_compares_a_finding_once_and_a_slider_by_its_digest(interactive, tmp_path):
    text = (interactive / "cooling.ipynb").read_text(encoding="utf-8")
    changed = text.replace("base64,iVBOR", "base64,other").replace("ends at 0.4", "ends at 0.5")
    (tmp_path / "a.ipynb").write_text(changed, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "a.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 4 passed" in done.stdout and "a.ipynb::Cell 4" in done.stdout
