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
FINE = -2 * PRIZE  # more than luck can repay, so even a learner's noisy values rule the move out


@public
def grid_game(
    number: Literal[1, 2] = 1,
    start: Literal["corners", "anywhere"] = "corners",
    discount: Probability = 0.99,
    *,
    off_board: Literal["stay", "barred"] = "stay",
) -> MarkovGame:
    """Two agents move at once from the bottom corners. The first to reach its goal gets 100, or both do.

    Aiming at the same cell, unless it is a goal, costs each 1 and moves neither. In game 1 each goal is in
    the opposite corner. In game 2 they share the top middle, and moving up from a corner fails half the time.
    A state is the pair of cells, as (row, column) from the top left; the corners are state 0.

    `start="anywhere"` begins each episode in a random state, as the paper's training does.

    A move off the board stays put, where the paper's count of moves leaves it out. Every state of a game
    has the same actions, so `off_board="barred"` does the next best thing: the agent is fined 200, and makes
    a random legal move instead. Random play then moves as in the paper, and no best reply leaves the board.
    """
    board, barred = BOARDS[number], off_board == "barred"

    def step(cells: tuple[Cell, Cell], actions: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        aims, fines = [], []
        for cell, action in zip(cells, actions, strict=True):
            fined = barred and moved(cell, action) not in board.cells
            aims.append(_random_aims(board, cell) if fined else _aims(board, cell, action))
            fines.append(FINE * fined)
        for (first, p), (second, q) in itertools.product(*aims):
            arrived = (first in board.goals[0], second in board.goals[1])
            if any(arrived):
                paid = [PRIZE * there + fine for there, fine in zip(arrived, fines, strict=True)]
                yield p * q, cells, paid, True
            elif first == second:
                yield p * q, cells, [COLLISION + fine for fine in fines]
            else:
                yield p * q, (first, second), fines

    pairs = itertools.permutations(board.cells, 2)
    states = [CORNERS, *((a, b) for a, b in pairs if a not in board.goals[0] and b not in board.goals[1])]
    first_states = dict.fromkeys(states if start == "anywhere" else [CORNERS])
    return MarkovGame.from_step(
        step,
        dict.fromkeys(first_states, 1 / len(first_states)),
        [ACTIONS] * 2,
        discount,
        states=states,
        name=f"grid game {number}",
        settings={**board.settings, "start": start} | ({"off_board": off_board} if barred else {}),
    )


def _random_aims(board: Board, cell: Cell) -> list[tuple[Cell, float]]:
    """`_aims` for a move drawn evenly from those that stay on the board."""
    legal = [action for action in ACTIONS if moved(cell, action) in board.cells]
    return [(aim, p / len(legal)) for action in legal for aim, p in _aims(board, cell, action)]


def _aims(board: Board, cell: Cell, action: str) -> list[tuple[Cell, float]]:
    """Where an agent would end up if it were alone, with the probability of each."""
    target = moved(cell, action)
    if target not in board.cells:
        return [(cell, 1.0)]
    return [(target, 0.5), (cell, 0.5)] if action == "up" and cell in board.barriers else [(target, 1.0)]
