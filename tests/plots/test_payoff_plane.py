import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

from heaters_lib import plots

LINE = [[10, 0], [0, 10]]


@pytest.fixture
def axes():
    return Figure().subplots()


def test_the_plane_marks_the_bargain_and_shades_what_both_prefer(axes):
    drawn = plots.payoff_plane(axes, LINE, [[4, 2]], names=("Row", "Column")).set_index("point")
    assert drawn.loc["bargaining solution"].to_dict() == {"Row": 6, "Column": 4}
    parts = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    assert parts["Bargaining solution"].get_xydata().tolist() == [[6, 4]]
    assert parts["Better for both"].get_xy()[:-1].tolist() == [[4, 2], [8, 2], [4, 6]]


def test_a_plane_needs_no_equilibrium_and_no_conflict(axes):
    assert plots.payoff_plane(axes, LINE).point.tolist() == ["frontier"] * 2
    drawn = plots.payoff_plane(axes, [[0, 0]], [[0, 0]])
    assert len(drawn) == 3 and "Better for both" not in axes.get_legend_handles_labels()[1]


def test_a_landing_finds_its_runs_by_name_and_skips_those_without_a_plateau(axes):
    payoffs = xr.DataArray([[1, 3, np.nan], [10, 30, np.nan]], dims=("agent", "run"))
    assert plots.landing(axes, payoffs, color="red").estimate.tolist() == [2, 20]


def test_a_landing_is_the_mean_of_its_runs(axes):
    mean = plots.landing(axes, [[1, 10], [3, 30], [5, 20]], color="red", label="Q")
    assert axes.get_legend_handles_labels()[0][0].get_xydata().tolist() == [[3, 20]]
    assert (mean.low < mean.estimate).all() and (mean.estimate < mean.high).all()
    assert plots.landing(axes, [[1, 2]], color="red").high.tolist() == [1, 2]
    with pytest.raises(ValueError, match="two agents"):
        plots.landing(axes, np.zeros((4, 3)), color="red")
