import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, plots, train
from heaters_lib.plots import room

plt.switch_backend("agg")
VALUES = xr.DataArray(np.arange(5)[:, None] + 10.0 * np.arange(8), dims=("run", "episode"))


def test_a_band_draws_block_means_inside_their_interval():
    figure, axes = plots.figure()
    data = plots.band(axes, VALUES, points=4)
    plt.close(figure)
    assert axes.lines[0].get_xydata().tolist() == [[0.5, 7], [2.5, 27], [4.5, 47], [6.5, 67]]
    assert ((data.low < data.estimate) & (data.estimate < data.high)).all()


def test_boxes_summarise_runs_at_single_episodes():
    figure, axes = plots.figure()
    data = plots.boxes(axes, VALUES, color="red", count=2)
    plt.close(figure)
    assert data.index.tolist() == [4, 8] and data.loc[8].tolist() == [70, 71, 72, 73, 74]


def test_curves_end_at_the_last_episode_that_all_runs_completed():
    complete = VALUES.episode < xr.DataArray([8, 6, 7, 8, 0], dims="run")
    summed = VALUES.where(complete, 0).assign_coords(complete=complete).T
    figure, axes = plots.figure()
    assert plots.band(axes, summed, points=3).estimate.tolist() == [6.5, 26.5, 46.5]
    assert plots.boxes(axes, summed, color="red", count=2)["median"].to_dict() == {3: 21.5, 6: 51.5}
    with pytest.raises(ValueError, match="no episode"):
        plots.band(axes, summed.isel(run=[4]))
    plt.close(figure)


def test_the_rooms_figures_leave_out_a_cut_episode_even_if_unmarked():
    game = envs.heaters("cooperative", targets=(9, 9), decay=1, power=0, noise_sd=0)  # pays at every step
    result = train(game, agents.Fixed([1, 0]), steps=10, budget=33, runs=2, trace=3).drop_vars("complete")
    games, results = dict.fromkeys("ab", game), dict.fromkeys("ab", result)
    shown = room.training_boxes(games, results, "red", results)[1]
    assert (shown[["median", "median as printed"]] == 20).all(axis=None)
    assert (room.heater_curves(games, results)[1] == 10).all(axis=None)
    assert room.temperatures(games, results, dict.fromkeys("ab", 10))[1].loc["a"].size == 4
    plt.close("all")


def test_a_learner_has_one_colour_however_it_is_named():
    assert plots.colour(agents.WoLFPHC()) == plots.colour(agents.WoLFPHC) == plots.colour("WoLFPHC")
    assert plots.colour(agents.WoLFPHC(as_printed=True)) != plots.colour("WoLFPHC")
