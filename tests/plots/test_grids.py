import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrow, RegularPolygon

from heaters_lib import envs, exact, plots

GRID = envs.grid_game(1)
ORCHARD = envs.foraging((3, 4), items=[(1, 1), (2, 3)], agent_levels=(1, 2), item_levels=(1, 3))


def arrows(axes):
    """Each arrow's direction, as (right, down)."""
    drawn = [patch.get_xy() for patch in axes.patches if isinstance(patch, FancyArrow)]
    return [tuple(np.sign((outline[0] - (outline[3] + outline[4]) / 2).round(9))) for outline in drawn]


def always(game, *moves):
    chosen = [labels.index(move) for labels, move in zip(game.actions, moves, strict=True)]
    return np.repeat(np.eye(game.action_counts[0])[chosen][:, None], game.n_states, axis=1)


def test_the_board_shows_the_players_and_their_moves():
    axes, game = Figure().subplots(), envs.soccer()
    plots.board(axes, game, ((0, 4), (3, 2), 1), always(game, "west", "south"))
    assert [(text.get_text(), text.get_position()) for text in axes.texts] == [("A", (4, 0)), ("B", (2, 3))]
    assert arrows(axes) == [(-1, 0), (0, 1)]
    assert axes.yaxis_inverted()


def test_a_field_has_an_arrow_in_each_cell_where_the_agent_can_stand():
    axes = Figure().subplots()
    plots.policy_field(axes, GRID, always(GRID, "up", "left"), agent=0)
    assert arrows(axes) == [(0, -1)] * 7


def test_a_route_ends_at_the_goal_or_when_it_repeats():
    arriving, stuck = Figure().subplots(2)
    plots.route(arriving, GRID, exact.equilibrium_iteration(GRID, steps=None).joint_policy)
    plots.route(stuck, GRID, always(GRID, "right", "left"))
    assert (len(arrows(arriving)), len(arrows(stuck))) == (8, 2)


def test_other_games_and_unknown_states_are_refused():
    with pytest.raises(ValueError, match="not played on a grid"):
        plots.board(Figure().subplots(), envs.chicken())
    with pytest.raises(ValueError, match="not a state"):
        plots.board(Figure().subplots(), GRID, ((9, 9), (0, 0)))


def diamonds(axes, filled):
    """The (column, row) of each item or, if not filled, of each act of collecting."""
    return [patch.xy for patch in axes.patches if isinstance(patch, RegularPolygon) and patch.fill == filled]


def test_a_foraging_board_shows_levels_and_only_the_items_that_are_left():
    axes = Figure().subplots()
    plots.board(axes, ORCHARD, (((2, 2), (0, 3)), ((2, 3),)), always(ORCHARD, "collect", "down"))
    assert {text.get_text(): text.get_position() for text in axes.texts} == {
        "3": (3, 2),
        "A1": (2, 2),
        "B2": (3, 0),
    }
    assert (diamonds(axes, True), diamonds(axes, False), arrows(axes)) == ([(3, 2)], [(2, 2)], [(0, 1)])


@pytest.mark.parametrize("sight", [None, 1])
@pytest.mark.parametrize("agents", [1, 2, 3])
def test_a_foraging_field_leaves_out_the_cells_of_items_and_of_the_others(agents, sight):
    cells = [(0, column) for column in range(agents)]
    game = envs.foraging(3, agents=cells, items=[(1, 1), (2, 2)], item_levels=(1, 1), sight=sight)
    axes, policy = Figure().subplots(), np.zeros_like(exact.uniform_policy(game))
    for own, seen in zip(policy, game.observation_counts, strict=True):
        own[:seen, game.actions[0].index("left")], own[seen:] = 1, 1 / 6
    plots.policy_field(axes, game, policy, agent=agents - 1)
    assert arrows(axes) == [(-1, 0)] * (8 - agents)
    assert diamonds(axes, True) == [(1, 1), (2, 2)]


def test_a_foraging_route_collects_beside_every_item():
    axes = Figure().subplots()
    plots.route(axes, ORCHARD, exact.value_iteration(ORCHARD, steps=None).policy)
    gaps = np.abs(np.array(diamonds(axes, True))[:, None] - diamonds(axes, False)).sum(axis=2)
    assert (gaps == 1).any(axis=1).tolist() == [True, True]


def test_each_drawing_returns_what_it_drew():
    axes, policy = Figure().subplots(), always(GRID, "up", "left")
    assert plots.board(axes, GRID).values.tolist() == [["A", 2, 0], ["B", 2, 2]]
    assert plots.board(axes, GRID, policy=policy)[["up", "left"]].values.tolist() == [[1, 0], [0, 1]]
    field = plots.policy_field(axes, GRID, policy, agent=0)
    assert len(field.drop_duplicates(["row", "column"])) == field.up.sum() == 7
    steps = plots.route(axes, GRID, always(GRID, "right", "left"))
    assert steps.values.tolist() == [[1, "A", 2, 0, "right"], [1, "B", 2, 2, "left"]]
