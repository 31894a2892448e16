"""Draw a grid game, with a policy [agent, state, action] on it."""

import string
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrow, Rectangle, RegularPolygon

from heaters_lib.envs.board import MOVES, Board, Cell
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.level_based_foraging import Scene
from heaters_lib.exact.labelled import one, stationary
from heaters_lib.plots.style import GREY, INK, ORANGE, agent_colour
from heaters_lib.policies import Policy
from heaters_lib.support.checks import Array, Index, public

XY = tuple[float, float]
NAMES = string.ascii_uppercase
UNLIKELY = 0.02  # a rarer move gets no arrow
SMALL_BOARD = 6  # rows; a larger board has smaller cells, and a player needs more of one for its name


@public
def board(axes: Axes, game: MarkovGame, state: Hashable = None, policy: Policy | None = None) -> pd.DataFrame:
    """Draw one state of a game on a grid and, given a policy, what each player does there.

    Players are lettered discs, and a goal has the colour of the player who scores in it. Items are diamonds
    that show their levels. An arrow's width shows the probability of its move, a ring stands for staying put,
    and an open diamond for collecting. Moves rarer than 2% are left out.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    game : MarkovGame
        A game on a grid: `envs.soccer`, `envs.small_soccer`, `envs.grid_game` or `envs.foraging`.
    state : tuple, optional
        The label of a state, as in `game.states`. By default it is the likeliest start.
    policy : array, DataArray or Dataset, optional
        One stationary policy [agent, state, action], or a result with one run.

    Returns
    -------
    DataFrame
        Each "player", its "row" from the top and its "column", and given a policy, a column with the
        probability of each action.

    Examples
    --------
    >>> from heaters_lib import envs, exact, plots
    >>> game = envs.grid_game(1)
    >>> figure, axes = plots.figure()
    >>> drawn = plots.board(axes, game, policy=exact.uniform_policy(game))
    >>> [(text.get_text(), text.get_position()) for text in axes.texts]
    [('A', (0, 2)), ('B', (2, 2))]
    """
    number = _draw_state(axes, game, state)
    cells = _parts(game.states[number])[: game.n_agents]
    if policy is None:
        return pd.DataFrame([_standing(agent, cell) for agent, cell in enumerate(cells)])
    strategies, clearance = stationary(game, one(game, policy))[:, number], _radius(game) + 0.05
    return pd.DataFrame(
        [
            _draw_moves(axes, game, agent, cell, strategies[agent], clearance)
            for agent, cell in enumerate(cells)
        ]
    )


@public
def policy_field(
    axes: Axes, game: MarkovGame, policy: Policy, agent: Index, state: Hashable = None
) -> pd.DataFrame:
    """Draw what one agent would do from every cell of a grid, while everything else stays where it is.

    The marks are those of `board`.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    game : MarkovGame
        A game on a grid: `envs.soccer`, `envs.small_soccer`, `envs.grid_game` or `envs.foraging`.
    policy : array, DataArray or Dataset
        One stationary policy [agent, state, action], or a result with one run.
    agent : int
        The number of the agent whose moves are drawn, from 0.
    state : tuple, optional
        The label of the state that places the other players, the ball and the items. By default it is the
        likeliest start.

    Returns
    -------
    DataFrame
        The columns of `board`, with a row for each cell.

    Examples
    --------
    >>> from heaters_lib import envs, exact, plots
    >>> game = envs.grid_game(1)
    >>> figure, axes = plots.figure()
    >>> drawn = plots.policy_field(axes, game, exact.uniform_policy(game), agent=0)
    >>> [text.get_text() for text in axes.texts]  # only the other player stands on the board
    ['B']
    """
    if agent >= game.n_agents:
        raise ValueError(f"policy_field: agent should be under {game.n_agents} (got {agent})")
    fixed = _parts(game.states[_draw_state(axes, game, state, hidden=agent)])
    rows = []
    for label, strategy in zip(game.states, stationary(game, one(game, policy))[agent], strict=True):
        parts = _parts(label)
        if parts[:agent] == fixed[:agent] and parts[agent + 1 :] == fixed[agent + 1 :]:
            rows.append(_draw_moves(axes, game, agent, parts[agent], strategy, clearance=0))
    return pd.DataFrame(rows)


@public
def route(axes: Axes, game: MarkovGame, policy: Policy, state: Hashable = None) -> pd.DataFrame:
    """Draw the likeliest path of all players on a grid, until the episode ends or a state repeats.

    Parameters
    ----------
    axes : Axes
        Where to draw, as from `figure`.
    game : MarkovGame
        A game on a grid: `envs.soccer`, `envs.small_soccer`, `envs.grid_game` or `envs.foraging`.
    policy : array, DataArray or Dataset
        One policy [agent, state, action], or a joint one, as from `exact.equilibrium_iteration`. It may be
        time-dependent.
    state : tuple, optional
        The label of the state in which the path begins. By default it is the likeliest start.

    Returns
    -------
    DataFrame
        For each "step" and "player", its "row" from the top, its "column" and its "action".

    Examples
    --------
    >>> from heaters_lib import envs, exact, plots
    >>> game = envs.grid_game(1)
    >>> figure, axes = plots.figure()
    >>> drawn = plots.route(axes, game, exact.value_iteration(game, steps=None).policy)
    >>> [text.get_text() for text in axes.texts]
    ['A', 'B']
    """
    game = game._spelled_out()
    number, by_step = _draw_state(axes, game, state), one(game, policy).joint
    visited: set[int] = set()
    rows = []
    while number not in visited:
        played = int(by_step[min(len(visited), len(by_step) - 1), number].argmax())
        visited.add(number)
        for agent, action in enumerate(np.unravel_index(played, game.action_counts)):
            cell, move = _parts(game.states[number])[agent], str(game.actions[agent][action])
            rows.append({"step": len(visited), **_standing(agent, cell), "action": move})
            aside = 0.1 * (2 * agent + 1 - game.n_agents)  # so that paths lie side by side
            (row, column), (down, right) = np.add(cell, aside), MOVES[move]
            if move == "collect":
                _draw_collecting(axes, agent, cell, 0.3, 0.5)
            else:
                tail = (column + 0.15 * right, row + 0.15 * down)
                _draw_arrow(axes, agent, tail, (0.75 * right, 0.75 * down), 0.6)
        listed = game.outcomes(number, played)
        outcome = listed.start + game.probabilities[listed].argmax()
        if not game.terminal[outcome]:
            number = int(game.next_states[outcome])
    return pd.DataFrame(rows)


def _standing(agent: int, cell: Cell) -> dict[str, Any]:
    return {"player": NAMES[agent], "row": cell[0], "column": cell[1]}


def _parts(label: Any) -> tuple[Any, ...]:
    """A state as each agent's cell, and then whatever else it holds."""
    return (*label.agents, label.items) if isinstance(label, Scene) else label


def _radius(game: MarkovGame) -> float:
    return 0.22 if game.settings["rows"] <= SMALL_BOARD else 0.4


def _draw_state(axes: Axes, game: MarkovGame, state: Hashable, hidden: int | None = None) -> int:
    """The board, the items, and all players but the `hidden` one. Returns the state's number."""
    if not set(Board._fields) <= set(game.settings):
        raise ValueError(f"{game.name!r} is not played on a grid")
    if state is not None and state not in game.states:
        raise ValueError(f"{state!r} is not a state of {game.name!r}; they look like {game.states[0]!r}")
    number = int(game.start.argmax()) if state is None else game.states.index(state)
    label, settings = game.states[number], game.settings
    _draw_board(axes, Board(*(settings[field] for field in Board._fields)))

    for row, column in label.items if isinstance(label, Scene) else ():
        level = settings["item_levels"][settings["items"].index((row, column))]
        axes.add_patch(RegularPolygon((column, row), 4, radius=0.46, facecolor=ORANGE, linewidth=0, zorder=4))
        axes.text(column, row, str(level), color=INK, ha="center", va="center_baseline", size=8, zorder=5)
    for agent in (agent for agent in range(game.n_agents) if agent != hidden):
        (row, column), colour = _parts(label)[agent], agent_colour(agent)
        name = NAMES[agent] + (str(settings["agent_levels"][agent]) if isinstance(label, Scene) else "")
        axes.add_patch(Circle((column, row), _radius(game), facecolor=colour, linewidth=0, zorder=4))
        axes.text(column, row, name, color="white", ha="center", va="center_baseline", size=8, zorder=5)
        if getattr(label, "ball", None) == agent:
            ball = (column + 0.22, row + 0.22)
            axes.add_patch(Circle(ball, 0.1, facecolor="white", edgecolor=INK, zorder=6))
    return number


def _draw_board(axes: Axes, layout: Board) -> None:
    for row, column in layout.cells:
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, edgecolor=GREY, linewidth=0.6))
    for agent, goal in enumerate(layout.goals):
        for row, column in goal:
            shade = (agent_colour(agent), 0.22)
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=shade, linewidth=0))
    for row, column in layout.barriers:
        axes.plot([column - 0.42, column + 0.42], [row - 0.5] * 2, color=INK, lw=2.5, linestyle=(0, (1, 0.6)))
    columns = [column for cells in (layout.cells, *layout.goals) for _, column in cells]
    axes.set(xlim=(min(columns) - 0.55, max(columns) + 0.55), ylim=(layout.rows - 0.45, -0.55), aspect=1)
    axes.set_axis_off()


def _draw_moves(
    axes: Axes, game: MarkovGame, agent: int, cell: Cell, strategy: Array, clearance: float
) -> dict[str, Any]:
    row, column = cell
    for action, p in zip(game.actions[agent], strategy, strict=True):
        down, right = MOVES[str(action)]
        if p >= UNLIKELY and (down or right):
            tail = (column + clearance * right, row + clearance * down)
            _draw_arrow(axes, agent, tail, (0.44 * right, 0.44 * down), p)
        elif p >= UNLIKELY and action == "collect":
            _draw_collecting(axes, agent, cell, 0.3 + 0.7 * clearance, p)
        elif p >= UNLIKELY:
            ring = {"fill": False, "edgecolor": agent_colour(agent), "linewidth": 0.3 + 2.2 * p}
            axes.add_patch(Circle((column, row), 0.13 + 0.7 * clearance, **ring))
    return _standing(agent, cell) | dict(zip(map(str, game.actions[agent]), strategy, strict=True))


def _draw_collecting(axes: Axes, agent: int, cell: Cell, radius: float, weight: float) -> None:
    outline: Any = {"fill": False, "edgecolor": agent_colour(agent), "linewidth": 0.3 + 1.6 * weight}
    axes.add_patch(RegularPolygon(cell[::-1], 4, radius=radius, **outline))


def _draw_arrow(axes: Axes, agent: int, tail: XY, span: XY, weight: float) -> None:
    shape: Any = {"width": 0.01 + 0.09 * weight, "head_width": 0.09 + 0.17 * weight, "head_length": 0.17}
    arrow = FancyArrow(*tail, *span, length_includes_head=True, color=agent_colour(agent), lw=0, **shape)
    axes.add_patch(arrow)
