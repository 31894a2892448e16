"""What the games on a grid share: cells, moves, and the board."""

import itertools
from typing import NamedTuple

Cell = tuple[int, int]  # (row, column), from the top left
MOVES = {
    **dict.fromkeys(("north", "up"), (-1, 0)),
    **dict.fromkeys(("south", "down"), (1, 0)),
    **dict.fromkeys(("east", "right"), (0, 1)),
    **dict.fromkeys(("west", "left"), (0, -1)),
    **dict.fromkeys(("stand", "stick", "wait", "collect"), (0, 0)),
}


class Board(NamedTuple):
    """A grid, the cells where each agent scores, and the cells with a barrier above them.

    A game keeps these fields in its settings, from which `plots.board` draws it.
    """

    rows: int
    columns: int
    goals: tuple[tuple[Cell, ...], ...]
    barriers: tuple[Cell, ...] = ()

    @property
    def cells(self) -> list[Cell]:
        return list(itertools.product(range(self.rows), range(self.columns)))

    def owner(self, cell: Cell) -> int | None:
        """The first agent that scores in this cell, if any does."""
        return next((agent for agent, goal in enumerate(self.goals) if cell in goal), None)


def moved(cell: Cell, action: str) -> Cell:
    """The cell that an action aims at, whether or not it is on the board."""
    down, right = MOVES[action]
    return cell[0] + down, cell[1] + right
