import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from heaters_lib import notebook as nb
from heaters_lib.notebook import figures, outputs
from heaters_lib.notebook.marks import MOST_POINTS, other_marks

GIVEN = pd.DataFrame({"x": [1, 2], "y": [0.1, 0.7]})


def drawing_with(draw, **options):
    drawing = Figure(figsize=(1, 1))
    axes = drawing.subplots(**options)
    axes.plot(GIVEN.x, GIVEN.y.astype(np.float32))
    draw(axes)
    return drawing


@pytest.mark.parametrize(
    ("draw", "points"),
    [
        (lambda axes: axes.axhline(0.7), [["", 0.7]]),
        (lambda axes: axes.axvline(3), [[3, ""]]),
        (lambda axes: axes.axvspan(3, 5), [[3, ""], [5, ""]]),
        (lambda axes: axes.plot([1, 2, 3], [5, np.nan, 6]), [[1, 5], [3, 6]]),
        (lambda axes: axes.scatter([1], [0.7]), [[1, 0.7]]),
        (lambda axes: axes.bar([1], [5], bottom=2), [[1, 5]]),
        (lambda axes: axes.barh([1], [5]), [[5, 1]]),
        (lambda axes: axes.errorbar(2, 1, xerr=3), [[2, 1], [-1, 1], [5, 1]]),
        (lambda axes: axes.fill_between([1, 2], 3, [4, 5]), [[1, 3], [1, 4], [2, 3], [2, 5]]),
        (lambda axes: (axes.plot(1.2, 5, "o"), axes.set_xticks([1, 2], ["Q", "PHC"])), [["Q (1.2)", 5]]),
        (lambda axes: (axes.plot(1, 5, "o"), axes.set_xticks([1, 2], ["Q", "PHC"])), [["Q", 5]]),
        (lambda axes: axes.hexbin([5, 6], [5, 6]), []),
        (lambda axes: (axes.plot(1.2, 5, "o"), axes.set_xticks([1, 2])), [[1.2, 5]]),
        (
            lambda axes: (
                axes.plot([], []),
                axes.fill_between([], []),
                axes.bar([], []),
                axes.hlines([], 0, 1),
            ),
            [],
        ),
        (lambda axes: axes.plot(np.arange(MOST_POINTS + 1)), []),
        (lambda axes: (axes.plot(5, 5), axes.set_axis_off()), []),
    ],
)
def test_only_what_the_data_lacks_is_read_off_the_drawing(draw, points):
    found = other_marks(drawing_with(draw), [GIVEN])[["x", "y"]].astype(object)
    assert found.where(found.notna(), "").values.tolist() == points


@pytest.mark.parametrize("projection", ["polar", "3d"])
def test_other_kinds_of_axes_are_left_alone(projection):
    drawing = drawing_with(lambda axes: axes.plot([5], [5]), subplot_kw={"projection": projection})
    assert other_marks(drawing, [GIVEN]).empty


def test_the_periods_of_pandas_stay_dates():
    drawing = Figure()
    pd.Series([5, 6, 7], pd.date_range("2020", periods=3)).plot(ax=drawing.subplots())
    assert str(other_marks(drawing, [GIVEN]).x[0]) == "2020-01-01"
    pd.Series([5, 6, 7], pd.timedelta_range("0s", periods=3, freq="h")).plot(ax=drawing.add_subplot())
    assert not isinstance(other_marks(drawing, [GIVEN]).x.iloc[-1], pd.Period)


def test_dates_stay_dates():
    drawing, days = Figure(), pd.date_range("2020-01-01", periods=2, tz="UTC")
    drawing.subplots().plot(days, [5, 6])
    assert other_marks(drawing, [GIVEN]).x.tolist() == days.tolist()
    assert other_marks(drawing, [pd.DataFrame({"day": days, "y": [5, 6]})]).empty


def test_a_build_writes_them_beside_the_data_of_a_figure_or_a_slider(monkeypatch, tmp_path):
    monkeypatch.setenv(figures.FIGURES_VARIABLE, str(tmp_path))
    for module in (outputs, figures):
        monkeypatch.setattr(module, "display", lambda *_, **__: None)

    def draw(level):
        return drawing_with(lambda axes: (axes.axhline(level, label="Best"), axes.set_title("Runs"))), GIVEN

    nb.figure(draw(5)[0], "fig-a", "", data=GIVEN)
    nb.figure(draw(5)[0], "fig-diagram", "", data=None)
    nb.slider(draw, "fig-b", "", {"Level": [5, 6]})
    assert (
        tmp_path / "fig-a-other-marks.csv"
    ).read_text() == "panel,mark,label,x,y\n1 Runs,2 level,Best,,5\n"
    assert pd.read_csv(tmp_path / "fig-b-other-marks.csv")[["Level", "y"]].values.tolist() == [[5, 5], [6, 6]]
    assert not list(tmp_path.glob("fig-diagram*.csv"))
