import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pypdf
import pytest

from heaters_report import build
from heaters_report.cli import main
from heaters_report.files import replace_together
from heaters_report.project import BuildError


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(pdf).pages).split())


def edit(paired):
    notebook = nbformat.read(paired, 4)
    notebook.cells[0].source += " My own words."
    nbformat.write(notebook, paired)


def test_the_pdf_holds_the_paper_and_not_the_notebook(refreshed):
    text = text_of(refreshed / "report/report.pdf")
    in_order = [
        "Opening words. An unheated room falls to 0.4 degrees in 59 steps.",
        "Contents",
        "Equation (1) is all that is left",
        "np.arange",
        "The room ends at 0.4 degrees, under half of where it starts in Table 1.",
        "Recall the cooling law (1) and the curve (Figure 1).",
        "Berka, Milan",
        "def scaled(",
        "Built with Python",
    ]
    places = [text.index(words) for words in in_order]
    assert places == sorted(places)
    assert "The room keeps 95% of its temperature a step." in text
    assert "2 8.12" in text
    for absent in ("plt.subplots", "Exercises", "halved", "other parameters", "choice of notebooks"):
        assert absent not in text


def test_a_figure_is_also_a_vector_file_with_its_data(refreshed):
    folder = refreshed / "report/report-figures"
    assert b"<path" in (folder / "fig-cooling.svg").read_bytes()
    assert pd.read_csv(folder / "fig-cooling.csv").temperature[:2].tolist() == [9, 8.55]


def test_a_build_elsewhere_gives_the_same_bytes_and_drops_stale_figures(
    refreshed, checkout, volume, contents
):
    for built in [*checkout.rglob("*.ipynb"), *checkout.glob("report/report.*")]:
        built.unlink()
    (checkout / "report/report-figures/fig-renamed.svg").touch()
    build.refresh(volume, checkout / "notebooks", checkout / "report", jobs=1)
    assert contents(checkout) == contents(refreshed)


def test_other_parameters_are_announced_and_touch_no_notebook(checkout, contents, tmp_path, capsys):
    before, output = contents(checkout), tmp_path / "out"
    (tmp_path / "my.yaml").write_text("decay: 0.5\neffort: 5e-1\nalpha: 0.1")
    options = ["--preset=quick", f"--params={tmp_path / 'my.yaml'}", "--set=decay=1", f"--output={output}"]
    assert main([f"--notebooks={checkout / 'notebooks'}", "1", *options]) == 0
    text = text_of(output / "report.pdf")
    assert "other parameters than the defaults: decay = 1, effort = 0.5." in text
    assert "choice of notebooks: 01_cooling." in text
    assert "ends at 9.0 degrees, at least half" in text
    assert "1 (default 0.95)" in text
    assert "no notebook of this build uses alpha" in capsys.readouterr().err
    assert "decay = 1.0" in nbformat.read(output / "executed/01_cooling.ipynb", 4).cells[2].source
    assert contents(checkout) == before


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("1 / 0", r"02_later.py, cell 2 \('1 / 0'\) failed: ZeroDivisionError"),
        ("import os; os._exit(1)", "02_later.py, cell 2 .* kernel died"),
        ("import warnings; warnings.warn('odd')", "(?s)02_later.py, cell 2 .* warned.*odd"),
    ],
)
def test_a_failure_names_the_cell_and_leaves_the_report_whole(checkout, volume, contents, code, reason):
    (checkout / "notebooks/01_cooling.py").write_text("# %%\nimport time; time.sleep(600)")
    (checkout / "notebooks/02_later.py").write_text(f"# %%\nfine = 1\n\n# %%\n{code}")
    before = contents(checkout)
    with pytest.raises(BuildError, match=reason):
        build.refresh(volume, checkout / "notebooks", checkout / "report", jobs=2)
    assert contents(checkout) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_names_the_cell_and_ends_the_kernel(checkout, contents, tmp_path, stop):
    marker = tmp_path / "kernel"
    code = f"import os, time\nos.mkdir('kernel'); os.rename('kernel', {str(marker)!r}); time.sleep(600)"
    (tmp_path / "01_slow.py").write_text(f"# %%\n{code}")
    before = contents(checkout)
    command = [
        Path(sys.executable).with_name("heaters-report"),
        "01_slow.py",
        "--output",
        checkout / "report",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as builder:
        while not marker.exists():
            assert builder.poll() is None, builder.stderr.read()
            time.sleep(0.1)
        kernels = psutil.Process(builder.pid).children()
        builder.send_signal(stop)
        assert builder.wait(60) == 130
        assert "interrupted in 01_slow.py, cell 1" in builder.stderr.read()
    assert kernels and not psutil.wait_procs(kernels, timeout=10)[1]
    assert contents(checkout) == before


def test_unsynced_edits_are_never_overwritten(checkout, volume, contents):
    edit(checkout / "notebooks/02_later.ipynb")
    before = contents(checkout)
    with pytest.raises(BuildError, match=r"02_later.ipynb has edits.*jupytext --to py:percent"):
        build.refresh(volume, checkout / "notebooks", checkout / "report", jobs=1)
    assert contents(checkout) == before


def test_nor_are_edits_saved_during_the_build(checkout, volume, monkeypatch):
    paired = checkout / "notebooks/02_later.ipynb"
    monkeypatch.setattr(build, "_run_and_render", lambda *_, **__: edit(paired) or {})
    with pytest.raises(BuildError, match="has edits"):
        build.refresh(volume, checkout / "notebooks", checkout / "report", jobs=1)
    assert "My own words." in paired.read_text()


def test_the_advised_command_lets_the_edits_into_the_report(checkout, volume):
    notebooks = checkout / "notebooks"
    (notebooks / "01_cooling.py").write_text("# %% [markdown]\n# Changed in the .py file alone.")
    (notebooks / "02_later.py").write_text("# %% [markdown]\n# Short.")
    build.refresh(volume, notebooks, checkout / "report", jobs=2)
    edit(notebooks / "02_later.ipynb")
    subprocess.run([sys.executable, "-m", "jupytext", "--to", "py:percent", "02_later.ipynb"], cwd=notebooks)
    build.refresh(volume, notebooks, checkout / "report", jobs=2)
    assert "Changed in the .py file alone. Short. My own words." in text_of(checkout / "report/report.pdf")


def test_a_write_that_fails_replaces_nothing(tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"old")
    (tmp_path / "blocked").touch()
    with pytest.raises(OSError):
        replace_together({tmp_path / "report.pdf": b"new", tmp_path / "blocked/figure.svg": b"new"})
    assert (tmp_path / "report.pdf").read_bytes() == b"old"
    assert sorted(os.listdir(tmp_path)) == ["blocked", "report.pdf"]
