"""Q-learning in tic-tac-toe with legal moves, against the same game in which an illegal move forfeits."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heaters_lib import envs

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from games_with_turns import LINES, tic_tac_toe


def games() -> tuple[envs.MarkovGame, envs.MarkovGame]:
    return tic_tac_toe(), envs.MarkovGame.from_step(_with_forfeits, "." * 9, [range(9)] * 2, discount=1)


def _with_forfeits(board: str, cells: tuple[int, int]) -> Iterator[tuple[Any, ...]]:
    mover = 1 - board.count(".") % 2
    cell, mark = cells[mover], "xo"[mover]
    after = board[:cell] + mark + board[cell + 1 :]
    won = -1 if board[cell] != "." else any(all(after[cell] == mark for cell in line) for line in LINES)
    paid = won * (1 - 2 * mover)
    yield 1.0, after, (paid, -paid), won != 0 or "." not in after
