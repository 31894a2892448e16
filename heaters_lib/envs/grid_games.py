"""The grid games of Hu and Wellman (2003), in which two agents cross a 3 x 3 board."""

import itertools
from collections.abc import Iterator
from typing import Any, Literal

from heaters_lib.envs.board import Board, Cell, moved
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Probability, public

CORNERS = ((2, 0), (2, 2))
BOARDS = {
    1: Board(3, 3, goals=(((0, 2),), ((0, 0),))),
    2: Board(3, 3, goals=(((0, 1),), ((0, 1),)), barriers=CORNERS),
}
ACTIONS = ("left", "right", "up", "down")
PRIZE, COLLISION = 100, -1


@public
def grid_game(
    number: Literal[1, 2] = 1,
    start: Literal["corners", "anywhere"] = "corners",
    discount: Probability = 0.99,
    *,
    off_board: Literal["stay", "barred"] = "stay",
) -> MarkovGame:
    """Make one of Hu and Wellman's grid games, in which two agents cross a 3 x 3 board to their goals.

    Both move left, right, up or down at the same time. The first to reach its goal gets 100, or both do, and
    the episode ends. Aiming at the same cell, unless it is a goal, costs each 1 and moves neither.

    A state is the pair of their cells, each as (row, column) from the top left. State 0 has them in the
    bottom corners.

    Parameters
    ----------
    number : 1 or 2
        In game 1, each goal is in the opposite corner. In game 2, both aim for the top middle, and a move up
        from a bottom corner fails half the time.
    start : "corners" or "anywhere"
        With "anywhere", each episode begins in a random state, as in the paper's training.
    discount : float
        The discount factor, from 0 to 1.
    off_board : "stay" or "barred"
        What a move off the board does. With "stay", the agent stays put at no cost. With "barred", the
        move is not legal, as in the paper. The manual's page "Games" compares the two.

    Returns
    -------
    MarkovGame
        A general-sum game, with 57 states in game 1 and 56 in game 2.

    References
    ----------
    Hu and Wellman (2003). Nash Q-learning for general-sum stochastic games. Journal of Machine Learning
    Research 4.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game = envs.grid_game(1)
    >>> game.states[0], game.actions[0]
    (((2, 0), (2, 2)), ('left', 'right', 'up', 'down'))
    """
    board, barred = BOARDS[number], off_board == "barred"

    def step(cells: tuple[Cell, Cell], actions: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        aims = [_aims(board, cell, action) for cell, action in zip(cells, actions, strict=True)]
        for (first, p), (second, q) in itertools.product(*aims):
            arrived = (first in board.goals[0], second in board.goals[1])
            if any(arrived):
                yield p * q, cells, [PRIZE * there for there in arrived], True
            elif first == second:
                yield p * q, cells, (COLLISION, COLLISION)
            else:
                yield p * q, (first, second), (0, 0)

    def on_board(cells: tuple[Cell, Cell], seat: int) -> list[str]:
        return [action for action in ACTIONS if moved(cells[seat], action) in board.cells]

    pairs = itertools.permutations(board.cells, 2)
    states = [(a, b) for a, b in pairs if a not in board.goals[0] and b not in board.goals[1]]
    states.sort(key=lambda cells: cells != CORNERS)
    first = dict.fromkeys(states, 1 / len(states)) if start == "anywhere" else CORNERS
    settings = {**board._asdict(), "start": start} | ({"off_board": off_board} if barred else {})
    actions, name = [ACTIONS] * 2, f"grid game {number}"
    about: Any = {"states": states, "name": name, "settings": settings}
    return MarkovGame.from_step(step, first, actions, discount, legal=on_board if barred else None, **about)


def _aims(board: Board, cell: Cell, action: str) -> list[tuple[Cell, float]]:
    """Where an agent would end up if it were alone, with the probability of each."""
    target = moved(cell, action)
    if target not in board.cells:
        return [(cell, 1.0)]
    return [(target, 0.5), (cell, 0.5)] if action == "up" and cell in board.barriers else [(target, 1.0)]
