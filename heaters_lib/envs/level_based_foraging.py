"""Level-based foraging, as in section 5.3.3 of Albrecht, Christianos and Schäfer (2024)."""

import itertools
import math
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from heaters_lib.envs.board import MOVES, Board, Cell
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.tables import refuse_oversize
from heaters_lib.support.checks import Array, Count, Index, Probability, public

ACTIONS = ("up", "down", "left", "right", "collect", "wait")
Cells = Annotated[tuple[tuple[Index, Index], ...], Field(min_length=1)]
Levels = tuple[Annotated[Count, Field(le=10**6)], ...]


class Scene(NamedTuple):
    """A state, or what one agent sees of it."""

    agents: tuple[Any, ...]  # each one's cell, or None if it is out of sight
    items: tuple[Cell, ...]  # the cells of those that are left


@public
def foraging(
    size: Count | tuple[Count, Count] = 11,
    *,
    agents: Cells | None = None,
    agent_levels: Levels | None = None,
    items: Cells = ((4, 4), (6, 6)),
    item_levels: Levels = (1, 2),
    sight: Index | None = None,
    discount: Probability = 0.99,
) -> MarkovGame:
    """Make level-based foraging, in which agents collect items on a grid, some too heavy for one alone.

    Each agent may go up, down, left or right, collect, or wait. Those who collect from beside an item get it
    if their levels add up to its own. An item is worth its share of all items' levels, so that all items sum
    to 1, and its collectors split that by their levels. The last item ends the episode.

    A state is `Scene(agents, items)`: each agent's cell, and the cells of the items that are left. Cells are
    (row, column) from the top left. The defaults are the textbook's task. The book also stops after 50 steps,
    which is `steps=50` in `train`.

    Parameters
    ----------
    size : int or (int, int)
        The side of a square board, or its rows and columns.
    agents : list of cells, optional
        Where each agent starts. By default there are two, in the top corners.
    agent_levels : list of int, optional
        Each agent's level. By default it is 1.
    items : list of cells
        Where each item lies.
    item_levels : list of int
        Each item's level.
    sight : int, optional
        An agent then knows its own cell, and sees only what lies within so many rows and columns of it. By
        default it sees everything.
    discount : float
        The discount factor, from 0 to 1.

    Returns
    -------
    MarkovGame
        A general-sum game, by default with 42,602 states. More than two million are refused.

    Notes
    -----
    We found no rule for collisions in the book, and follow the lb-foraging package. A move off the board or
    into an item fails. So do all moves to one cell, or to that of an agent who stays. Two agents may swap
    cells. One who stands beside two items collects at both.

    References
    ----------
    Albrecht, Christianos and Schäfer (2024). Multi-Agent Reinforcement Learning: Foundations and Modern
    Approaches, section 5.3.3. MIT Press.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game = envs.foraging(3, items=[(1, 1)], item_levels=[2])  # it takes both agents to lift it
    >>> game.n_states, game.states[game.start.argmax()]
    (56, Scene(agents=((0, 0), (0, 2)), items=((1, 1),)))
    """
    rows, columns = (size, size) if isinstance(size, int) else size
    agents = agents or ((0, 0), (0, columns - 1))
    agent_levels = (1,) * len(agents) if agent_levels is None else agent_levels
    board = Board(rows, columns, goals=((),) * len(agents))
    _check_pieces(board, "agent", agents, agent_levels, taken=())
    _check_pieces(board, "item", items, item_levels, taken=agents)
    if max(item_levels) > sum(agent_levels):
        raise ValueError(f"foraging: item_levels {item_levels} ask more than all agents' {sum(agent_levels)}")
    item_counts = range(len(items), 0, -1)
    total = sum(math.comb(len(items), k) * math.perm(rows * columns - k, len(agents)) for k in item_counts)
    name = f"foraging on {rows} x {columns} cells"
    refuse_oversize(name, total, total * len(ACTIONS) ** len(agents), len(agents), "size, agents or items")

    states = [
        Scene(cells, left)
        for count in item_counts
        for left in itertools.combinations(items, count)
        for cells in itertools.permutations([cell for cell in board.cells if cell not in left], len(agents))
    ]
    # As arrays, a cell is its place in `board.cells`.
    here = np.array([state.agents for state in states]) @ (columns, 1)  # [state, agent]
    present = np.array([[item in state.items for item in items] for state in states])  # [state, item]
    offsets = np.array(board.cells)[:, None] - items
    on_item, beside = (abs(offsets).sum(axis=2) == distance for distance in (0, 1))  # [cell, item]
    shape = (rows * columns,) * len(agents) + (2,) * len(items)
    numbers = np.zeros(shape, int)  # by agents' cells and items' presence; an ending leads to state 0
    numbers[*here.T, *present.T.astype(int)] = range(len(states))
    worths = np.divide(item_levels, sum(item_levels))

    def step(actions: tuple[str, ...]) -> tuple[Array, Array, Array]:
        """From every state at once: the next state, the rewards, and whether the episode ends."""
        efforts = np.multiply(agent_levels, [action == "collect" for action in actions])
        lifts = efforts[:, None] * beside[here]  # [state, agent, item]
        collected = present & (lifts.sum(axis=1) >= item_levels)
        rewards = np.einsum("sai,si->sa", lifts, collected * worths / lifts.sum(axis=1).clip(1))
        aims = _aims(board, here, actions)
        aims = np.where((on_item[aims] & present[:, None]).any(axis=2), here, aims)
        for _ in actions:  # an agent that is sent back may block another
            aims = np.where(sum(aims == aims[:, [other]] for other in range(len(agents))) > 1, here, aims)
        left = present & ~collected
        return numbers[*aims.T, *left.T.astype(int)], rewards, ~left.any(axis=1)

    outcomes = zip(*map(step, itertools.product(ACTIONS, repeat=len(agents))), strict=True)
    next_states, rewards, terminal = (np.stack(tables, axis=1) for tables in outcomes)
    settings = {"agents": agents, "agent_levels": agent_levels, "items": items, "item_levels": item_levels}
    game = MarkovGame(
        offsets=np.arange(terminal.size + 1),
        probabilities=np.ones(terminal.size),
        next_states=next_states.ravel(),
        rewards=rewards.reshape(-1, len(agents)),
        terminal=terminal.ravel(),
        start=np.arange(len(states)) == states.index(Scene(agents, items)),
        states=tuple(states),
        actions=(ACTIONS,) * len(agents),
        discount=discount,
        name="foraging",
        settings={**board._asdict(), **settings, "sight": sight},
    )
    return game if sight is None else game.observed(partial(_seen, sight))


def _aims(board: Board, here: Array, actions: tuple[str, ...]) -> Array:
    """Where each agent would end up on an empty board."""
    down, right = np.transpose([MOVES[action] for action in actions])
    row, column = np.divmod(here, board.columns)
    return (row + down).clip(0, board.rows - 1) * board.columns + (column + right).clip(0, board.columns - 1)


def _seen(sight: int, state: Scene, seat: int) -> Scene:
    row, column = state.agents[seat]
    near = [(r, c) for r, c in state.agents + state.items if max(abs(r - row), abs(c - column)) <= sight]
    agents = tuple(cell if cell in near else None for cell in state.agents)
    return Scene(agents, tuple(cell for cell in state.items if cell in near))


def _check_pieces(board: Board, kind: str, cells: Cells, levels: Levels, taken: tuple[Cell, ...]) -> None:
    if len(levels) != len(cells):
        raise ValueError(f"foraging: {kind}_levels should have one level for each of {cells} (got {levels})")
    if any(row >= board.rows or column >= board.columns for row, column in cells):
        size = f"{board.rows} x {board.columns}"
        raise ValueError(f"foraging: {kind}s should lie on the {size} board (got {cells})")
    if len({*cells, *taken}) < len(cells) + len(taken):
        raise ValueError(f"foraging: {kind}s should each have a cell of their own (got {cells})")
