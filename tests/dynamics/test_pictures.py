import matplotlib.pyplot as plt
import numpy as np
import pytest

from heaters_lib import agents, dynamics, envs, plots, stats
from heaters_lib.plots.dashboard import dashboard


@pytest.fixture
def axes():
    yield plots.figure()[1]
    plt.close("all")


def trajectory(game, points, **options):
    return dynamics.batch(game, dynamics.grid(game, points), **options)


def test_arrows_point_to_each_players_better_reply_and_runs_lie_on_top(axes):
    hunt = envs.stag_hunt()
    runs = dynamics.batch(hunt, [[[[0.9, 0.1]], [[0.2, 0.8]]]], updates=5)
    moves = plots.flow(axes, trajectory(hunt, 40, updates=1), runs)
    assert ((moves.dx > 0) == (moves.y > 0.75)).all() and ((moves.dy > 0) == (moves.x > 0.75)).all()
    assert len(moves) <= 15**2 and (np.sign(axes.collections[0].U) == np.sign(moves.dx)).all()
    assert axes.lines[0].get_xydata() == pytest.approx(runs.values[0, :, :, 0, 0])


def test_basins_have_their_ends_and_shares(axes):
    row = np.array([[1, 0], [0, 1]])  # each side of the antidiagonal leads to its own corner
    found = plots.basins(axes, trajectory(envs.matrix_game(row, row), 20, updates=500, every=500))
    assert found[["x", "y"]].values[[0, -1]] == pytest.approx(np.array([[0, 0], [1, 1]]), abs=1e-6)
    assert found.share.values[[0, -1]] == pytest.approx(190 / 400)
    cells = axes.collections[0].get_array()
    assert cells[0, 0] == cells[5, 12] != cells[12, 12]


@pytest.mark.parametrize(("alpha", "updates"), [(0.1, 50), (0.5, 5000), (1e-4, 1000)])
def test_starts_that_cycle_linger_or_creep_belong_to_no_basin(axes, alpha, updates):
    assert plots.basins(axes, trajectory(envs.matching_pennies(), 6, alpha=alpha, updates=updates)).empty


def test_nor_does_a_penalty_make_a_cycle_rest(axes):
    row, column = [[1, -1, 0], [-1, 1, 0], [-1e5] * 3], [[-1, 1, -1e5], [1, -1, -1e5], [0, 0, -1e5]]
    assert plots.basins(axes, trajectory(envs.matrix_game(row, column), 8)).empty


def test_a_trajectory_may_be_cut_or_continued(axes):
    whole = trajectory(envs.stag_hunt(), 8)
    assert plots.basins(axes, whole.isel(time=slice(4))).empty
    assert len(plots.basins(axes, dynamics.batch(envs.stag_hunt(), whole.isel(time=-1)))) == 2


def test_play_may_come_to_rest_at_a_mixture(axes):
    found = plots.basins(axes, trajectory(envs.matching_pennies(), 6, rule="sarsa"))
    assert found[["x", "y", "share"]].values == pytest.approx(np.array([[0.5, 0.5, 1]]))


def test_a_state_in_which_actions_do_nothing_has_no_basins(axes):
    with pytest.raises(ValueError, match="nobody learns in state 0"):
        plots.basins(axes, trajectory(envs.ecological_public_good(), 4))


def test_a_trajectory_from_no_grid_is_refused(axes):
    with pytest.raises(ValueError, match=r"flow needs dynamics\.batch\(game, dynamics\.grid"):
        plots.flow(axes, dynamics.batch(envs.stag_hunt(), np.full((2, 1, 2), 0.5)))


def test_the_usual_plots_draw_a_prediction(axes):
    room = envs.heaters()
    result = dynamics.expected(room, agents.QLearning(alpha=0.002, temperature=0.3), 20, 50)
    drawn = plots.band(axes, result.returns.sel(agent=0))
    assert drawn.estimate.values == pytest.approx(result.returns.values[:, 0])
    assert plots.landing(axes, stats.plateau(result), color="k").estimate.shape == (2,)
    bars = dashboard(room, result, "ab", [[400, 400]], []).axes[2].patches
    assert sum(bar.get_width() for bar in bars) == pytest.approx(50)
