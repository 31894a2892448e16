import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

from heaters_report import build
from heaters_report.cli import main
from heaters_report.files import replace_together

PATIENCE = 180  # seconds, which only a failing test waits out


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def typed(advice):
    """What a command prints in the system's own shell, which on Windows is cmd.exe."""
    command = f"{build.quoted(sys.executable)} -m {advice}"
    as_in_a_terminal = os.environ | {"PYTHONIOENCODING": "utf-8"}
    return subprocess.check_output(command, shell=True, env=as_in_a_terminal, encoding="utf-8")


def edit(paired):
    notebook = nbformat.read(paired, 4)
    notebook.cells[0].source += " My own words."
    nbformat.write(notebook, paired)


def test_the_pdf_holds_the_paper_and_not_the_notebook(refreshed, text_of):
    text = text_of(refreshed / "report/report.pdf")
    in_order = [
        "Opening words. An unheated room falls to 0.4 degrees in 59 steps.",
        "Equation (1) is all that is left",
        "np.arange",
        "The room ends at 0.4 degrees, under half of where it starts in Table 1.",
        "Recall the cooling law (1) and the curve (Figure 1).",
        "Berka, Milan",
        "def scaled(",
        "with Python",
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
    refreshed, checkout, refresh, contents
):
    for built in [
        *checkout.rglob("*.ipynb"),
        checkout / "report/report.pdf",
        checkout / "report/report.html",
    ]:
        built.unlink()
    (checkout / "report/report-figures/fig-renamed.svg").touch()
    assert refresh("--jobs=1")[0] == 0
    assert contents(checkout) == contents(refreshed)


def test_other_parameters_are_announced_and_touch_no_notebook(checkout, contents, tmp_path, capsys, text_of):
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
    executed = nbformat.read(output / "executed/01_cooling.ipynb", 4)
    assert executed.cells[2].metadata.tags == ["injected-parameters"]
    assert executed.cells[2].source == "# Parameters\ndecay = 1.0\neffort = 0.5\n"
    assert executed.metadata.papermill.parameters == {"decay": 1, "start": 9, "effort": 0.5}
    assert contents(checkout) == before


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("1 / 0", r"02_later.py, cell 2 \('1 / 0'\) failed: ZeroDivisionError"),
        ("import os; os._exit(1)", "02_later.py, cell 2 .* Kernel died"),
        ("raise SystemExit", "02_later.py, cell 2 .* failed: SystemExit"),
        ("import warnings; warnings.warn('odd')", "(?s)02_later.py, cell 2 .* warned.*odd"),
    ],
)
def test_a_failure_names_the_cell_and_leaves_the_report_whole(
    checkout, refresh, contents, tmp_path, code, reason
):
    began, survived = str(tmp_path / "began"), str(tmp_path / "survived")
    slow = f"import os, time\nos.mkdir({began!a}); time.sleep({PATIENCE}); os.mkdir({survived!a})"
    waiting = f"import os, time\nwhile not os.path.exists({began!a}): time.sleep(0.05)"
    (checkout / "notebooks/01_cooling.py").write_text(f"# %%\n{slow}")
    (checkout / "notebooks/02_later.py").write_text(f"# %%\n{waiting}\n\n# %%\n{code}")
    before = contents(checkout)
    status, said = refresh("--jobs=2")
    assert status == 1 and re.search(reason, said)
    assert contents(checkout) == before and not os.path.exists(survived)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_names_the_cell_and_ends_the_kernel(checkout, contents, tmp_path, stop):
    child = "subprocess.Popen([sys.executable, '-c', 'import threading; threading.Event().wait()'])"
    code = f"import os, subprocess, sys\n{child}\nos.mkdir('began'); sum(range(10**15))"  # no signal ends it
    (tmp_path / "01_slow.py").write_text(f"# %%\n{code}")
    before = contents(checkout)
    command = [Path(sys.executable).with_name("heaters-report"), "01_slow.py", f"--output={checkout}/report"]
    builder, started = psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True), []
    try:
        wait_until(lambda: (tmp_path / "began").exists() or builder.poll() is not None)
        assert builder.poll() is None, builder.stderr.read()
        started = builder.children(recursive=True)
        builder.send_signal(stop)
        assert "interrupted in 01_slow.py, cell 1" in builder.communicate(timeout=PATIENCE)[1]
        assert builder.returncode == 130 and len(started) == 2
        wait_until(lambda: all(map(has_ended, started)))
    finally:  # or a failure would leave the kernel counting for days
        with contextlib.suppress(psutil.NoSuchProcess):
            started += builder.children(recursive=True)
        for process in [builder, *started]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    assert contents(checkout) == before


def test_unsynced_edits_are_never_overwritten(checkout, refresh, contents):
    edit(checkout / "notebooks/02_later.ipynb")
    before = contents(checkout)
    status, said = refresh()
    assert status == 1 and re.search(r"02_later.ipynb has edits.*jupytext --to py:percent", said)
    assert contents(checkout) == before


def test_nor_are_edits_saved_during_the_build(checkout, refresh, monkeypatch):
    paired = checkout / "notebooks/02_later.ipynb"
    monkeypatch.setattr(build, "_typeset", lambda *_: edit(paired) or (b"", b""))
    status, said = refresh("--only=2")
    assert status == 1 and re.search("has edits", said)
    assert "My own words." in paired.read_text()


def test_the_advised_command_lets_the_edits_into_the_report(checkout, refresh, text_of):
    notebooks = checkout / "notebooks"
    (notebooks / "01_cooling.py").write_text("# %% [markdown]\n# Changed in the .py file alone.")
    (notebooks / "02_later.py").write_text("# %% [markdown]\n# Short.")
    assert refresh()[0] == 0
    edit(notebooks / "02_later.ipynb")
    advice = re.search("`(.*)`", refresh()[1])[1]
    typed(advice)
    assert refresh()[0] == 0
    assert "Changed in the .py file alone. Short. My own words." in text_of(checkout / "report/report.pdf")


@pytest.mark.parametrize("during_the_build", [False, True])
def test_the_advice_loses_nothing_when_both_halves_were_edited(
    checkout, refresh, contents, monkeypatch, during_the_build
):
    source = checkout / "notebooks/02_later.py"

    def edit_both(*_):
        edit(source.with_suffix(".ipynb"))
        source.write_text(source.read_text() + "# Words in the script.\n")
        return b"", b""

    if during_the_build:
        monkeypatch.setattr(build, "_typeset", edit_both)
    else:
        edit_both()
    status, said = refresh("--only=2")
    assert status == 1 and "Both files" in said
    before, advice = contents(checkout), re.search("`(.*)`", said)[1]
    shown = typed(advice)
    assert "My own words." in shown and "Words in the script." in shown and contents(checkout) == before


def test_a_write_that_fails_replaces_nothing(tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"old")
    (tmp_path / "blocked").touch()
    with pytest.raises(OSError):
        replace_together({tmp_path / "report.pdf": b"new", tmp_path / "blocked/figure.svg": b"new"})
    assert (tmp_path / "report.pdf").read_bytes() == b"old"
    assert sorted(os.listdir(tmp_path)) == ["blocked", "report.pdf"]


def test_personal_settings_and_other_kernels_change_nothing(
    refreshed, checkout, refresh, contents, tmp_path, monkeypatch
):
    files = {
        "mpl/matplotlibrc": "axes.facecolor: black",
        "ipython/profile_default/startup/mine.py": "import matplotlib; matplotlib.rc('lines', lw=9)",
        "startup.py": "import matplotlib; matplotlib.rc('lines', ls=':')",
        "jupyter/kernels/python3/kernel.json": json.dumps({"argv": ["false"], "language": "python"}),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    variables = {"MATPLOTLIBRC": "mpl", "IPYTHONDIR": "ipython", "PYTHONSTARTUP": "startup.py"}
    for variable, name in (variables | {"JUPYTER_PATH": "jupyter"}).items():
        monkeypatch.setenv(variable, str(tmp_path / name))
    assert refresh("--only=1")[0] == 0
    assert contents(checkout) == contents(refreshed)


def test_one_notebook_is_refreshed_to_the_bytes_of_a_whole_refresh(checkout, refresh, contents, text_of):
    with (checkout / "notebooks/02_later.py").open("a") as source:
        source.write("# One more sentence.\n")
    status, said = refresh("--only=later")
    assert status == 0 and "02_later" in said and "01_cooling" not in said
    assert "One more sentence." in text_of(checkout / "report/report.pdf")
    partial = contents(checkout)
    assert refresh()[0] == 0
    assert contents(checkout) == partial


def test_a_left_out_cell_cannot_replace_another_notebooks_figure(checkout, refresh, contents):
    code = "from heaters_lib import notebook as nb, plots\n"
    code += "nb.figure(plots.figure()[0], 'fig-cooling', 'A trial.', data=None)"
    (checkout / "notebooks/02_later.py").write_text(f'# %% tags=["notebook-only"]\n{code}')
    before = contents(checkout)
    status, said = refresh("--only=2")
    assert status == 1 and "Both 01_cooling.py and 02_later.py write fig-cooling.svg" in said
    assert contents(checkout) == before


def test_a_notebook_whose_figures_are_lost_runs_too(refreshed, checkout, refresh, contents):
    (checkout / "report/report-figures/fig-cooling.csv").unlink()
    status, said = refresh("--only=2")
    assert status == 0 and "Also running 01_cooling.py" in said
    assert contents(checkout) == contents(refreshed)


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("01_cooling.py", "for a while", "for long", "01_cooling.py was edited since it last ran"),
        (
            "01_cooling.ipynb",
            "at 0.4 degrees",
            "at 7 degrees",
            "01_cooling.ipynb was saved with other outputs",
        ),
        ("01_cooling.ipynb", '"outputs": "', '"lost": "', "has no record of the build"),
    ],
)
def test_stale_outputs_are_never_set(checkout, refresh, contents, file, old, new, reason):
    path = checkout / "notebooks" / file
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    before = contents(checkout)
    status, said = refresh("--only=2")
    assert status == 1 and reason in said and "--only 02_later,01_cooling" in said
    assert contents(checkout) == before
