import inspect

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

from heaters_lib import notebook as nb
from heaters_lib.notebook import figures, outputs


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr(outputs, "display", lambda bundle, **_: bundles.append(bundle))
    return bundles


def test_a_computed_one_at_the_start_of_a_line_is_no_list(shown):
    nb.say("""The best is heater
        1. It does this:
        1. Waits.""")
    assert shown[0]["text/markdown"] == "The best is heater 1. It does this:\n1. Waits."


def test_a_listing_holds_a_whole_module_or_a_public_functions_own_lines(shown):
    nb.source(figures)
    nb.source(nb.scaled)
    module, function = (bundle["text/markdown"] for bundle in shown)
    assert module == f"````python\n{inspect.getsource(figures)}````"
    assert "def scaled(" in function and function.endswith("round(size * effort))\n````")
    with pytest.raises(TypeError, match="should be functions, classes or modules"):
        nb.source("heaters_lib.core")


def test_a_table_rounds_aligns_and_escapes(shown):
    columns = {"n": [1, -2], "x": [-0.001, np.nan], "holds": [True, False], "why": ["a | b", "two\nlines"]}
    frame = pd.DataFrame(columns, index=pd.Index(["Q", "PHC"], name="learner"))
    nb.table(frame, "tab-a", "Words.", digits={"x": 2})
    assert shown[-1]["text/markdown"].splitlines()[2:] == [
        "| learner | n | x | holds | why |",
        "| :-- | --: | --: | :-- | :-- |",
        r"| Q | 1 | 0.00 | yes | a \| b |",
        "| PHC | −2 | – | no | two lines |",
    ]


@pytest.mark.parametrize(
    ("column", "digits", "cells"),
    [
        ([0.95, 0.9], None, ["0.95", "0.90"]),
        (np.float32([0.95, 0.9]), None, ["0.95", "0.90"]),
        (pd.array([0.95, None], "Float64"), None, ["0.95", "–"]),
        ([100.91, 100.94], None, ["100.91", "100.94"]),
        ([937.2345, 12.345], None, ["937.2", "12.3"]),
        ([1 / 3, 2.0], None, ["0.333", "2.000"]),
        ([0.1 + 0.2, 0.3], None, ["0.3", "0.3"]),
        ([500.0, 0.004], None, ["500.000", "0.004"]),
        ([0.00012, 0.034], None, ["0.00012", "0.03400"]),
        (np.float32([-0.00012, np.nan]), {"other": 3}, ["−0.00012", "–"]),
        ([0.00999, np.inf], None, ["0.00999", "inf"]),
        ([0.002, "none"], None, ["0.002", "none"]),
        ([1.602e-19, 0.0], None, ["1.6e−19", "0.0"]),
        ([-2.5e-7, 40.0], None, ["−2.5e−07", "40.0"]),
        ([2.5e-7, 0.034], 2, ["0.00", "0.03"]),
        ([0.00012, 0.034], 1, ["0.0", "0.0"]),
    ],
)
def test_numbers_look_alike_or_like_zero_only_by_choice(shown, column, digits, cells):
    nb.table(pd.DataFrame({"x": column}, index=[0.01, 0.02]), "tab-a", "Words.", digits=digits)
    assert shown[-1]["text/markdown"].splitlines()[4:] == [f"| 0.01 | {cells[0]} |", f"| 0.02 | {cells[1]} |"]


@pytest.mark.parametrize(
    ("index", "kept"),
    [
        ([1987, 1993, 2001], True),
        (range(1990, 1993), True),
        ([1, 2, 3], True),
        ([2, 0, 1], True),
        ([0, 10, 20], True),
        (pd.RangeIndex(3, name="state"), True),
        (range(3), False),
        ([0, 1, 2], False),
        ([0, 1, 0], False),
    ],
)
def test_an_index_is_kept_unless_it_counts_the_rows(shown, index, kept):
    frame = pd.DataFrame({"x": list("abc")}, index)
    nb.table(frame, "tab-a", "Words.")
    rows = [f"| {label} " * kept + f"| {x} |" for label, x in zip(index, "abc", strict=True)]
    assert shown[-1]["text/markdown"].splitlines()[4:] == rows
    assert figures.frames_of(frame)[""].shape == (3, 1 + kept)


def test_a_build_gets_one_csv_for_each_part_of_the_data(shown, monkeypatch, tmp_path):
    monkeypatch.setenv(figures.FIGURES_VARIABLE, str(tmp_path))
    curve = xr.DataArray([0.5, 1.5], coords={"episode": [0, 10]}, name="returns")
    nb.figure(Figure(), "fig-a", "Words.", data={"mixed, hard": curve, "exact": pd.Series({"team": 463.0})})
    assert (tmp_path / "fig-a-mixed-hard.csv").read_text() == "episode,returns\n0,0.5\n10,1.5\n"
    assert (tmp_path / "fig-a-exact.csv").read_text() == ",value\nteam,463\n"
    assert (tmp_path / "fig-a.svg").exists()


@pytest.mark.parametrize(
    ("label", "keys", "file"),
    [("fig-a", [], "fig-a.svg"), ("fig-a-b", [""], "fig-a-b.csv"), ("fig-c", [1, -1], "fig-c-1.csv")],
)
def test_no_figure_or_data_replaces_another(shown, monkeypatch, tmp_path, label, keys, file):
    monkeypatch.setenv(figures.FIGURES_VARIABLE, str(tmp_path))
    nb.figure(Figure(), "fig-a", "Words.", data={"b": pd.Series([1])})
    with pytest.raises(ValueError, match=f"{file} would be written twice"):
        nb.figure(Figure(), label, "Words.", data=dict.fromkeys(keys, pd.Series([2])))


@pytest.mark.parametrize("label", ["a", "tab-a", "fig-../a", 'fig-a"'])
def test_a_label_is_safe_as_a_file_name_and_an_anchor(label):
    with pytest.raises(ValueError, match="label should be fig-"):
        nb.figure(Figure(), label, "Words.", data=None)


def test_a_table_rounds_no_label(shown):
    rows = pd.MultiIndex.from_arrays([[0.05, 0.1 + 0.2], np.float32([1e-7, 0.15])], names=["a", "b"])
    columns = pd.MultiIndex.from_tuples([("x", 0.001 * 9)])
    nb.table(pd.DataFrame([0.26, 1.0], rows, columns), "tab-a", "Words.")
    assert shown[-1]["text/markdown"].splitlines()[2:] == [
        "| a | b | x, 0.009 |",
        "| --: | --: | --: |",
        "| 0.05 | 1e−07 | 0.26 |",
        "| 0.3 | 0.15 | 1.00 |",
    ]
