import itertools
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from heaters_lib import notebook as nb
from heaters_lib.notebook import figures, outputs


@pytest.fixture
def shown(monkeypatch, tmp_path):
    bundles = []
    monkeypatch.setenv(figures.FIGURES_VARIABLE, str(tmp_path))
    monkeypatch.setattr(outputs, "display", lambda *_, **__: None)
    monkeypatch.setattr(figures, "display", lambda bundle, **_: bundles.append(bundle))
    return bundles


def line(slope, level=0):
    drawing, data = Figure(figsize=(1, 1)), pd.DataFrame({"y": [level, level + slope]})
    drawing.subplots().plot(data)
    return drawing, data


def test_each_setting_has_a_picture_and_its_rows_of_data(shown, tmp_path):
    nb.slider(line, "fig-a", "", {"Slope": np.arange(1, 4) * 0.1, "Level": [0, 5]}, default=(0.3, 0.0))
    drawings = {f"fig-a--{number}.svg" for number in (0, 1, 2, 3, 5)}
    assert {file.name for file in tmp_path.iterdir()} == drawings | {"fig-a.svg", "fig-a.csv"}
    data = pd.read_csv(tmp_path / "fig-a.csv")
    assert data.query("Slope == 0.2 and Level == 5").y.tolist() == [5, 5.2] and len(data) == 12
    assert re.search(r'frame on".*?>(Slope.*?)<', shown[0]["text/html"])[1] == "Slope = 0.3, Level = 0"


def test_axes_that_scale_themselves_hold_still(shown):
    drawn = {slope: line(slope)[0] for slope in (1, 10)}
    for slope, drawing in drawn.items():
        drawing.axes[0].set_xlim(0, slope)
    nb.slider(drawn.get, "fig-a", "", {"Slope": drawn})
    assert drawn[1].axes[0].get_ylim() == drawn[10].axes[0].get_ylim() == (-0.5, 10.5)
    assert drawn[1].axes[0].get_xlim() == (0, 1)


def test_the_digest_notices_a_change_in_any_picture(shown, monkeypatch):
    monkeypatch.delenv(figures.FIGURES_VARIABLE)
    for middle in (2, 2, 2.1):
        nb.slider(lambda n, slopes=(1, middle, 3): line(slopes[n])[0], "fig-a", "", {"n": range(3)})
    first, again, changed = (bundle["text/plain"] for bundle in shown)
    assert first == again != changed


def test_names_and_values_stay_text(shown):
    nb.slider(lambda _: line(1), "fig-a", "", {"<b>": ['"><i>', "&"]})
    assert not re.search("<b>|<i>", shown[0]["text/html"])


@pytest.mark.parametrize(
    ("grid", "default", "message"),
    [
        ([1, 2], None, "map each slider's name"),
        ({"x": [1]}, None, "two or more different"),
        ({"x": [1, 1]}, None, "two or more different"),
        ({"x": [object(), object()]}, None, "cannot name the value"),
        ({"x": "ab"}, None, "two or more different"),
        ({"x": itertools.count()}, None, "at most 100"),
        ({"x": range(11), "y": range(10)}, None, "at most 100"),
        ({"x": [1, 2]}, 3, "one value of each slider, from x: 1, 2"),
        ({"x": [1, 2], "y": [1, 2]}, 1, "one value of each slider, from x: 1, 2; y: 1, 2"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_drawn(grid, default, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nb.slider(pytest.fail, "fig-a", "", grid, default=default)


@pytest.mark.parametrize("result", [None, Figure()])
def test_each_call_must_draw_a_new_figure(result):
    with pytest.raises(TypeError, match="a new figure"):
        nb.slider(lambda _: result, "fig-a", "", {"x": [1, 2]})


def test_the_pictures_share_a_frame_that_cuts_nothing_off(shown, tmp_path):
    def draw(letters):
        drawing, _ = line(1)
        drawing.text(1, 0.5, "m" * letters, family="DejaVu Sans", size=10)  # whatever style is in force
        return drawing

    nb.slider(draw, "fig-a", "", {"Letters": [1, 30]})
    (width,) = {re.search(r'width="([\d.]+)pt', file.read_text())[1] for file in tmp_path.glob("*.svg")}
    assert float(width) > 4 * 72
