"""Grid soccer: Littman's (1994), and the smaller game of Greenwald and Hall (2003)."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from heaters_lib.envs.board import Board, Cell, moved
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_seat_policy
from heaters_lib.support.checks import Probability, public

COMPASS = ("north", "south", "east", "west")
PITCH = Board(4, 5, goals=(((1, -1), (2, -1)), ((1, 5), (2, 5))))
SMALL_PITCH = Board(2, 4, goals=(((0, 0), (1, 0)), ((0, 3), (1, 3))))


class Position(NamedTuple):
    """Where players A and B stand, as (row, column) from the top left, and who has the ball (0 is A)."""

    a: Cell
    b: Cell
    ball: int


@public
def soccer(own_goals: bool = False, discount: Probability = 0.9) -> MarkovGame:
    """Littman's soccer: 4 x 5 cells, 760 states. A scores on the left, B on the right; a goal pays 1.

    The two moves are made in random order. A move into the other player fails, and gives it the ball.
    A goal ends the episode: Littman trained on `soccer().restarting()`. A move into a wall does nothing.
    The paper mentions scoring only in the right goal, so one's own is a wall too, unless `own_goals`.
    """
    kick_off = {Position((1, 3), (2, 1), ball): 0.5 for ball in (0, 1)}
    return _soccer("soccer", PITCH, kick_off, "stand", 1, own_goals, discount)


@public
def small_soccer(discount: Probability = 0.9) -> MarkovGame:
    """Greenwald and Hall's soccer: 2 x 4 cells, whose end columns are the goals; a goal pays 100.

    Play starts in the state that their figures follow: B has the ball, and A stands in its way.
    Own goals count.
    """
    start = {Position((0, 2), (0, 1), 1): 1.0}
    return _soccer("small soccer", SMALL_PITCH, start, "stick", 100, True, discount)


def _soccer(
    name: str,
    board: Board,
    start: dict[Position, float],
    rest: str,
    prize: int,
    own_goals: bool,
    discount: float,
) -> MarkovGame:
    def step(position: Position, actions: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        for order in ((0, 1), (1, 0)):
            after, scorer = _play(board, position, actions, order, own_goals)
            reward = 0 if scorer is None else prize * (1 - 2 * scorer)
            yield 0.5, after, (reward, -reward), scorer is not None

    positions = [Position(a, b, ball) for a, b in itertools.permutations(board.cells, 2) for ball in (0, 1)]
    states = [place for place in positions if board.owner(place.b if place.ball else place.a) is None]
    actions = [(*COMPASS, rest)] * 2
    return MarkovGame.from_step(
        step,
        start,
        actions,
        discount,
        states=states,
        name=name,
        settings={**board.settings, "own_goals": own_goals},
    )


def _play(
    board: Board, position: Position, actions: tuple[str, ...], order: tuple[int, int], own_goals: bool
) -> tuple[Position, int | None]:
    """The position after both moves, and who scored."""
    cells, ball = [position.a, position.b], position.ball
    for mover in order:
        target = moved(cells[mover], actions[mover])
        open_goals = (0, 1) if own_goals else (mover,)
        if target == cells[1 - mover]:
            ball = 1 - mover
        elif target in board.cells or (ball == mover and board.owner(target) in open_goals):
            cells[mover] = target
        if (scorer := board.owner(cells[ball])) is not None:
            return position, scorer
    return Position(cells[0], cells[1], ball), None


def hand_built_soccer_policy(seat: int) -> xr.DataArray:
    """Our own fixed rules for one seat of `soccer()`, as [state, action]; Littman's were never published.

    With the ball, move into a goal row and run at the goal, changing row if the opponent is just ahead.
    Without it, head for the cell between the opponent and the goal that it attacks, and wait there.
    """
    if seat not in (0, 1):
        raise ValueError(f"hand_built_soccer_policy: seat should be 0 or 1 (got {seat!r})")
    game = soccer()
    chosen = [game.actions[seat].index(_by_the_rules(position, seat)) for position in game.states]
    return as_seat_policy(game, np.eye(game.action_counts[seat])[chosen], seat)


def _by_the_rules(position: Any, seat: int) -> str:
    me, opponent = position[seat], position[1 - seat]
    forward, backward = ("east", "west") if seat else ("west", "east")
    if position.ball == seat:
        if me[0] in (1, 2) and moved(me, forward) != opponent:
            return forward
        sidestep = "south" if me[0] <= 1 else "north"
        return sidestep if moved(me, sidestep) != opponent else forward
    row, column = moved(opponent, backward)
    column = min(max(column, 0), PITCH.columns - 1)
    wishes = {"west": column < me[1], "east": column > me[1], "north": row < me[0], "south": row > me[0]}
    return next((move for move, wish in wishes.items() if wish and moved(me, move) != opponent), "stand")
