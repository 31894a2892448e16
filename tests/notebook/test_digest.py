import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure
from nbclient import NotebookClient

from heaters_lib.notebook.digest import digest
from heaters_lib.notebook.figures import FIGURES_VARIABLE, frames_of

VALUES = np.array([0.0, 0.125, 1.0, 12.5])
DRAWINGS = {
    "line": lambda axes, y: axes.plot(y),
    "bars": lambda axes, y: axes.bar(list("abcd"), y),
    "points": lambda axes, y: axes.scatter(range(4), range(4), c=y),
    "band": lambda axes, y: axes.fill_between(range(4), y),
    "image": lambda axes, y: axes.figure.colorbar(axes.imshow([y])),
    "mesh": lambda axes, y: axes.pcolormesh([y]),
    "arrows": lambda axes, y: axes.quiver(y, y),
    "note": lambda axes, y: axes.annotate("a", (0, y[1]), (1, 1), arrowprops={}),
    "limits": lambda axes, y: axes.set_xlim(y[1], 20),
    "legend": lambda axes, y: axes.legend(axes.plot([0]), [f"{y[1]:.4f}"]),
    "ticks": lambda axes, y: axes.set_xticks([0], [f"{y[1]:.4f}"]),
}


@pytest.mark.parametrize("draw", DRAWINGS.values(), ids=DRAWINGS)
def test_it_follows_what_is_drawn_and_not_noise_or_fonts(draw):
    def of(values, font_size=10):
        with plt.rc_context({"font.size": font_size}):
            figure = Figure(layout="constrained")
            draw(figure.subplots(), values)
            figure.draw_without_rendering()
            return digest(figure, [])

    assert of(VALUES) == of(VALUES * (1 + 4e-16) - 1e-16, font_size=14) != of(VALUES * [1, 1.01, 1, 1])


def test_it_follows_the_data_given():
    def of(name, value):
        return digest(Figure(), [pd.DataFrame({"who": [name, None], "x": [value, np.nan]})])

    assert of("Q", 0.3) == of("Q", 0.1 + 0.2)
    assert len({of("Q", 0.3), of("Q", 0.31), of("PHC", 0.3)}) == 3


def test_nbval_passes_a_built_figure_and_fails_a_changed_one(tmp_path, monkeypatch):
    code = (
        "from heaters_lib import notebook as nb, plots\n"
        "figure, axes = plots.figure()\n"
        "axes.plot([1, 2])\n"
        "nb.figure(figure, 'fig-a', 'A line.', data=None)"
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    with monkeypatch.context() as build:
        build.setenv(FIGURES_VARIABLE, str(tmp_path))
        NotebookClient(notebook).execute()
    nbformat.write(notebook, tmp_path / "same.ipynb")
    notebook.cells[0].source = code.replace("[1, 2]", "[1, 3]")
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "FAILED changed.ipynb" in report and "digest" in report and "1 failed, 1 passed" in report


def test_a_dataset_is_one_table():
    data = xr.Dataset({"estimate": ("x", [1.0, 2]), "low": ("x", [0.0, 1])})
    assert [list(frame)[-2:] for frame in frames_of(data).values()] == [["estimate", "low"]]
