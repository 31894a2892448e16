"""Grid soccer: Littman's (1994), and the smaller game of Greenwald and Hall (2003)."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
import xarray as xr
from pydantic import Field

from heaters_lib.envs.board import Board, Cell, moved
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_seat_policy
from heaters_lib.support.checks import Index, Probability, public

COMPASS = ("north", "south", "east", "west")
PITCH = Board(4, 5, goals=(((1, -1), (2, -1)), ((1, 5), (2, 5))))
SMALL_PITCH = Board(2, 4, goals=(((0, 0), (1, 0)), ((0, 3), (1, 3))))


class Position(NamedTuple):
    """Where players A and B stand, as (row, column) from the top left, and who has the ball (0 is A)."""

    a: Cell
    b: Cell
    ball: int


Start = Position | dict[Position, float]


@public
def soccer(own_goals: bool = False, discount: Probability = 0.9) -> MarkovGame:
    """Make Littman's soccer, a zero-sum game on a pitch of 4 x 5 cells.

    Both players choose north, south, east, west or stand, and the two moves are made in random order. A move
    into the other player fails, and leaves that player with the ball. A move into a wall does nothing.

    The goals lie beside the two middle rows. A (seat 0) scores on the left, and B on the right. A goal pays
    the scorer 1 and the other -1, and ends the episode. Littman trained on `soccer().restarting()`, which
    goes back to the kick-off.

    A state is `(A's cell, B's cell, who has the ball)`, with cells as (row, column) from the top left. At the
    kick-off A is at (1, 3), B at (2, 1), and either has the ball.

    Parameters
    ----------
    own_goals : bool
        Whether a player can carry the ball into its own goal, which is otherwise a wall. The paper speaks
        only of scoring in the right goal. Own goals change no minimax value, but a random player then loses
        sooner, and the numbers of games no longer fit the paper's table.
    discount : float
        The discount factor, from 0 to 1.

    Returns
    -------
    MarkovGame
        A game with 760 states.

    See Also
    --------
    small_soccer : A version with 56 states.
    hand_built_soccer_policy : A fixed opponent.

    References
    ----------
    Littman (1994). Markov games as a framework for multi-agent reinforcement learning. ICML.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game = envs.soccer()
    >>> game.kind, game.states[game.start.argmax()]
    ('zero-sum', Position(a=(1, 3), b=(2, 1), ball=0))
    """
    kick_off = {Position((1, 3), (2, 1), ball): 0.5 for ball in (0, 1)}
    return _soccer("soccer", PITCH, kick_off, "stand", 1, own_goals, discount)


@public
def small_soccer(discount: Probability = 0.9) -> MarkovGame:
    """Make Greenwald and Hall's soccer, a zero-sum game on 2 x 4 cells whose end columns are the goals.

    The rules are those of `soccer`, but a goal pays 100, own goals count, and staying put is called "stick".
    Play starts in the state that the paper's figures follow: B has the ball at (0, 1), and A stands in its
    way at (0, 2).

    Parameters
    ----------
    discount : float
        The discount factor, from 0 to 1.

    Returns
    -------
    MarkovGame
        A game with 56 states.

    References
    ----------
    Greenwald and Hall (2003). Correlated-Q learning. ICML.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game = envs.small_soccer()
    >>> game.n_states, game.states[game.start.argmax()]
    (56, Position(a=(0, 2), b=(0, 1), ball=1))
    """
    return _soccer("small soccer", SMALL_PITCH, Position((0, 2), (0, 1), 1), "stick", 100, True, discount)


def _soccer(
    name: str, board: Board, start: Start, rest: str, prize: int, own_goals: bool, discount: float
) -> MarkovGame:
    def step(position: Position, actions: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        for order in ((0, 1), (1, 0)):
            after, scorer = _play(board, position, actions, order, own_goals)
            reward = 0 if scorer is None else prize * (1 - 2 * scorer)
            yield 0.5, after, (reward, -reward), scorer is not None

    positions = [Position(a, b, ball) for a, b in itertools.permutations(board.cells, 2) for ball in (0, 1)]
    states = [place for place in positions if board.owner(place.b if place.ball else place.a) is None]
    actions, settings = [(*COMPASS, rest)] * 2, {**board._asdict(), "own_goals": own_goals}
    return MarkovGame.from_step(step, start, actions, discount, states=states, name=name, settings=settings)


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


@public
def hand_built_soccer_policy(seat: Annotated[Index, Field(le=1)]) -> xr.DataArray:
    """Make a fixed opponent for `soccer`, with rules of our own, since Littman's were never published.

    With the ball, it moves into a goal row and runs at the goal, changing row if the other player is just
    ahead. Without the ball, it heads for the cell between the other player and the goal that this player
    attacks, and waits there.

    Parameters
    ----------
    seat : 0 or 1
        Whether it plays as A or as B.

    Returns
    -------
    DataArray
        Deterministic probabilities [state, action], for `agents.Fixed` or as one seat's part of a policy.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game, policy = envs.soccer(), envs.hand_built_soccer_policy(seat=1)
    >>> game.actions[1][policy.values[game.states.index(((0, 0), (2, 1), 1))].argmax()]  # B has the ball
    'east'
    """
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
