import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

from heaters_lib import plots


def history(values, *dims):
    return xr.DataArray(np.array(values, float), dims=("time", *dims), coords={"time": [0, 10, 20]})


def test_the_square_follows_both_first_actions_and_darkens():
    axes = Figure().subplots()
    probabilities = np.array([[0.9, 0.2], [0.6, 0.7], [0.1, 0.4]])
    path = history(np.stack([probabilities, 1 - probabilities], axis=-1), "agent", "action").expand_dims(
        "state"
    )
    drawn = plots.square(axes, path, color="black", action="heads", equilibrium=(0.5, 0.5))
    assert drawn.loc[10].to_dict() == {"row": 0.6, "column": 0.7}
    (line,) = axes.collections
    assert np.array(line.get_segments()) == pytest.approx(np.array([probabilities[:2], probabilities[1:]]))
    assert line.get_colors()[0, 0] > line.get_colors()[1, 0]
    assert [marker.get_xydata().tolist() for marker in axes.lines] == [
        [[0.9, 0.2]],
        [[0.1, 0.4]],
        [[0.5, 0.5]],
    ]
    assert "heads" in axes.get_xlabel()


def test_the_simplex_puts_each_pure_strategy_at_its_label():
    axes = Figure().subplots()
    drawn = plots.simplex(
        axes, history(np.eye(3), "action"), color="red", actions="rps", equilibrium=[1 / 3] * 3
    )
    assert list(drawn) == [text.get_text() for text in axes.texts] == ["r", "p", "s"]
    first, second = axes.collections[0].get_segments()
    corners = np.array([text.xy for text in axes.texts])
    assert np.array([*first, second[1]]) == pytest.approx(corners)
    assert axes.lines[-1].get_xydata()[0] == pytest.approx(corners.mean(axis=0))


def test_a_history_that_cannot_be_drawn_is_refused():
    axes = Figure().subplots()
    with pytest.raises(ValueError, match="choose the rest"):
        plots.simplex(axes, history(np.ones((3, 2, 3)) / 3, "run", "action"), color="red")
    with pytest.raises(ValueError, match="NaN"):
        plots.simplex(axes, history(np.full((3, 3), np.nan), "action"), color="red")
