"""Draw a grid game, with a policy [agent, state, action] on it."""

import string
from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrow, Rectangle, RegularPolygon

from heaters_lib.envs.board import MOVES, Board, Cell
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.level_based_foraging import Scene
from heaters_lib.exact.labelled import one, stationary
from heaters_lib.plots.style import GREY, INK, ORANGE, agent_colour
from heaters_lib.support.checks import Array

NAMES = string.ascii_uppercase
UNLIKELY = 0.02  # a rarer move gets no arrow
SMALL_BOARD = 6  # rows; a larger board has smaller cells, and a player needs more of one for its name


def board(axes: Axes, game: MarkovGame, state: Hashable | None = None, policy: Any = None) -> None:
    """The players in a state, by default the first start state, and each one's moves under a policy.

    An arrow's width shows its probability, and a ring stands for staying put. Goals have the scorer's colour.
    Items are diamonds that show their levels, and an open diamond stands for collecting.
    """
    number = _number(game, state)
    _draw_empty(axes, game)
    _draw_items(axes, game, game.states[number])
    for agent in range(game.n_agents):
        _draw_player(axes, game, game.states[number], agent)
        if policy is not None:
            strategy = stationary(game, one(game, policy))[agent, number]
            _draw_moves(axes, game, agent, _cell(game, number, agent), strategy, _radius(game) + 0.05)


def policy_field(
    axes: Axes, game: MarkovGame, policy: Any, agent: int, state: Hashable | None = None
) -> None:
    """What one agent would do from every cell, with the others, the ball and the items as in `state`."""
    if agent not in range(game.n_agents):
        seats = " or ".join(map(str, range(game.n_agents)))
        raise ValueError(f"policy_field: agent should be {seats} (got {agent!r})")
    fixed: Any = game.states[_number(game, state)]
    _draw_empty(axes, game)
    _draw_items(axes, game, fixed)
    for other in range(game.n_agents):
        if other != agent:
            _draw_player(axes, game, fixed, other)
    for label, strategy in zip(game.states, stationary(game, one(game, policy))[agent], strict=True):
        if _without(label, agent) == _without(fixed, agent):
            _draw_moves(axes, game, agent, _parts(label)[agent], strategy, clearance=0)


def route(axes: Axes, game: MarkovGame, policy: Any, state: Hashable | None = None) -> None:
    """The likeliest moves from a state, until the game ends or a state repeats. `policy` may be joint."""
    number = _number(game, state)
    visited: set[int] = set()
    board(axes, game, state)
    rules = one(game, policy).joint
    while number not in visited:
        played = int(rules[min(len(visited), len(rules) - 1), number].argmax())
        visited.add(number)
        for agent, action in enumerate(np.unravel_index(played, game.action_counts)):
            aside = 0.1 * (2 * agent + 1 - game.n_agents)  # so that paths lie side by side
            row, column = np.add(_cell(game, number, agent), aside)
            if game.actions[agent][action] == "collect":
                _draw_collecting(axes, agent, _cell(game, number, agent), 0.3, 0.5)
                continue
            down, right = MOVES[str(game.actions[agent][action])]
            _draw_arrow(
                axes, agent, (column + 0.15 * right, row + 0.15 * down), (0.75 * right, 0.75 * down), 0.6
            )
        listed = game.outcomes(number, played)
        outcome = listed.start + game.probabilities[listed].argmax()
        if not game.terminal[outcome]:
            number = int(game.next_states[outcome])


def _number(game: MarkovGame, state: Hashable | None) -> int:
    if not set(Board._fields) <= set(game.settings):
        raise ValueError(f"{game.name!r} is not played on a grid")
    if state is not None and state not in game.states:
        raise ValueError(f"{state!r} is not a state of {game.name!r}; they look like {game.states[0]!r}")
    return int(game.start.argmax()) if state is None else game.states.index(state)


def _cell(game: MarkovGame, number: int, agent: int) -> Cell:
    return _parts(game.states[number])[agent]


def _parts(label: Any) -> tuple[Any, ...]:
    """A state as each agent's cell, and then whatever else it holds."""
    return (*label.agents, label.items) if isinstance(label, Scene) else label


def _without(label: Any, agent: int) -> tuple[Any, ...]:
    parts = _parts(label)
    return parts[:agent] + parts[agent + 1 :]


def _radius(game: MarkovGame) -> float:
    return 0.22 if game.settings["rows"] <= SMALL_BOARD else 0.4


def _draw_empty(axes: Axes, game: MarkovGame) -> None:
    layout = Board(*(game.settings[field] for field in Board._fields))
    for row, column in layout.cells:
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, edgecolor=GREY, linewidth=0.6))
    for agent, goal in enumerate(layout.goals):
        for row, column in goal:
            shade = (agent_colour(agent), 0.22)
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=shade, linewidth=0))
    for row, column in layout.barriers:
        axes.plot(
            [column - 0.42, column + 0.42], [row - 0.5] * 2, color=INK, linewidth=2.5, linestyle=(0, (1, 0.6))
        )
    columns = [column for cells in (layout.cells, *layout.goals) for _, column in cells]
    axes.set(
        xlim=(min(columns) - 0.55, max(columns) + 0.55), ylim=(layout.rows - 0.45, -0.55), aspect="equal"
    )
    axes.set_axis_off()


def _draw_items(axes: Axes, game: MarkovGame, label: Any) -> None:
    for row, column in label.items if isinstance(label, Scene) else ():
        level = game.settings["item_levels"][game.settings["items"].index((row, column))]
        axes.add_patch(RegularPolygon((column, row), 4, radius=0.46, facecolor=ORANGE, linewidth=0, zorder=4))
        axes.text(column, row, str(level), color=INK, ha="center", va="center_baseline", size=8, zorder=5)


def _draw_player(axes: Axes, game: MarkovGame, label: Any, agent: int) -> None:
    row, column = _parts(label)[agent]
    name = NAMES[agent] + (str(game.settings["agent_levels"][agent]) if isinstance(label, Scene) else "")
    axes.add_patch(Circle((column, row), _radius(game), facecolor=agent_colour(agent), linewidth=0, zorder=4))
    axes.text(column, row, name, color="white", ha="center", va="center_baseline", size=8, zorder=5)
    if getattr(label, "ball", None) == agent:
        axes.add_patch(Circle((column + 0.22, row + 0.22), 0.1, facecolor="white", edgecolor=INK, zorder=6))


def _draw_moves(
    axes: Axes, game: MarkovGame, agent: int, cell: Cell, strategy: Array, clearance: float
) -> None:
    row, column = cell
    for action, chance in zip(game.actions[agent], strategy, strict=True):
        down, right = MOVES[str(action)]
        if chance >= UNLIKELY and (down or right):
            tail = (column + clearance * right, row + clearance * down)
            _draw_arrow(axes, agent, tail, (0.44 * right, 0.44 * down), chance)
        elif chance >= UNLIKELY and action == "collect":
            _draw_collecting(axes, agent, cell, 0.3 + 0.7 * clearance, chance)
        elif chance >= UNLIKELY:
            ring = {"fill": False, "edgecolor": agent_colour(agent), "linewidth": 0.3 + 2.2 * chance}
            axes.add_patch(Circle((column, row), 0.13 + 0.7 * clearance, **ring))


def _draw_collecting(axes: Axes, agent: int, cell: Cell, radius: float, weight: float) -> None:
    outline: Any = {"fill": False, "edgecolor": agent_colour(agent), "linewidth": 0.3 + 1.6 * weight}
    axes.add_patch(RegularPolygon(cell[::-1], 4, radius=radius, **outline))


def _draw_arrow(
    axes: Axes, agent: int, tail: tuple[float, float], span: tuple[float, float], weight: float
) -> None:
    shape: Any = {"width": 0.01 + 0.09 * weight, "head_width": 0.09 + 0.17 * weight, "head_length": 0.17}
    axes.add_patch(
        FancyArrow(*tail, *span, length_includes_head=True, color=agent_colour(agent), linewidth=0, **shape)
    )
