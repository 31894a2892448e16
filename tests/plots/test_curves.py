import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import to_rgb

from heaters_lib import agents, envs, plots, train
from heaters_lib.plots import room
from heaters_lib.plots.dashboard import dashboard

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


def test_a_band_is_dashed_only_if_it_would_hide_another_and_has_no_style_of_its_own():
    figure, axes = plots.figure()
    plots.reference(axes, 0.5)
    for values, style in [(VALUES, {}), (VALUES + 30, {}), (VALUES + 0.1, {}), (VALUES, {"ls": "-"})]:
        plots.band(axes, values, **style)
    plt.close(figure)
    assert [line.is_dashed() for line in axes.lines[1:]] == [False, False, True, False]


def test_bands_that_are_apart_on_a_log_scale_stay_solid():
    figure, axes = plots.figure()
    axes.set_yscale("log")
    for values in (VALUES - 1, 100 * VALUES):  # the first one's interval reaches below 0
        plots.band(axes, values)
    plt.close(figure)
    assert not axes.lines[1].is_dashed()


def pixels_of(drawing, axes, colour):
    """How many of them lie in the axes, the legend aside."""
    if axes.get_legend():
        axes.get_legend().remove()
    drawing.set_dpi(200)
    drawing.canvas.draw()
    left, bottom, right, top = axes.bbox.extents.astype(int)
    image = np.asarray(drawing.canvas.buffer_rgba())[::-1][bottom:top, left:right, :3]
    return (np.abs(image / 255 - to_rgb(colour)).max(axis=2) < 0.05).sum()


def test_two_heaters_that_agree_are_both_visible():
    game = envs.heaters("cooperative")
    result = train(game, agents.Fixed([0.25, 0.75]), episodes=20, runs=2, trace=0)
    games, results = dict.fromkeys("ab", game), dict.fromkeys("ab", result)
    own, axes = plots.figure()
    for seat in (0, 1):
        plots.band(axes, result.returns.sel(agent=seat), color=plots.agent_colour(seat))
    board = dashboard(game, result, "ab", [[400, 400]], [])
    drawings = [own, room.heater_curves(games, results)[0], room.learned_policies(games, results)[0]]
    for drawing, panel in [*((each, 0) for each in drawings), (board, 0), (board, 1)]:
        counts = [pixels_of(drawing, drawing.axes[panel], plots.agent_colour(seat)) for seat in (0, 1)]
        assert min(counts) > max(counts) / 3
    plt.close("all")


def test_a_learner_has_one_colour_however_it_is_named():
    assert plots.colour(agents.WoLFPHC()) == plots.colour(agents.WoLFPHC) == plots.colour("WoLFPHC")
    assert plots.colour(agents.WoLFPHC(as_printed=True)) != plots.colour("WoLFPHC")


def test_a_band_runs_along_states_whose_labels_are_text():
    values = VALUES.rename(episode="state").assign_coords(state_label=("state", list("abcdefgh")))
    figure, axes = plots.figure()
    assert plots.band(axes, values, points=4).estimate.tolist() == [7, 27, 47, 67]
    plt.close(figure)
