"""The lines of the training loop that let a seat learn from one of its moves to the next.

training/players.py does the same in plain Python.
"""

import numpy as np
import scipy

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array

WAITS, MOVES, RETIRED = range(3)  # a retired seat can never move again
ILLEGAL = -(2**27)  # in place of an action's share of a row's number, so that the sum is negative

_HOLD = """\
if turns[state, {i}] == {MOVES}:
    run.moved_in[{i}], run.weight[{i}], run.is_waiting[{i}] = seen{i}, 1.0, True
    {remember}
{add_up}
run.weight[{i}] *= seat{i}.gamma"""

# Once every seat has held the step, the loop's names are free to describe this seat's last move.
_RELEASE = """\
goes_on = not terminal and turns[next_state, {i}] == {MOVES}
is_due = goes_on or terminal or (is_cut and (turns[next_state, {i}] == {RETIRED} or not run.has_learned[{i}]))
if is_due and run.is_waiting[{i}]:
    seen{i}, weight = np.int64(run.moved_in[{i}]), run.weight[{i}] * goes_on
    next_seen{i} = next_seen{i} if turns[next_state, {i}] == {MOVES} else seen{i}
    {recall}
    {learn}
    run.is_waiting[{i}], run.has_learned[{i}] = False, True
if terminal or is_cut:
    run.is_waiting[{i}] = run.has_learned[{i}] = False"""


def holding(i: int, sees: tuple[str, ...], agents: int) -> str:
    """Statements that note a seat's move, and add up what it has earned since."""
    acted, paid = _known(i, sees, agents)
    remember = [f"run.moves[{i}, {k}] = action{k}" for k in acted] + [
        f"run.earned[{i}, {k}] = 0" for k in paid
    ]
    add_up = [f"run.earned[{i}, {k}] += run.weight[{i}] * reward{k}" for k in paid]
    return _HOLD.format(i=i, MOVES=MOVES, remember="; ".join(remember), add_up="; ".join(add_up))


def releasing(i: int, sees: tuple[str, ...], agents: int, learn: list[str]) -> str:
    """Statements that run `learn` on that move, once what it led to is known."""
    acted, paid = _known(i, sees, agents)
    recall = [f"action{k} = np.int64(run.moves[{i}, {k}])" for k in acted]
    recall += [f"reward{k} = run.earned[{i}, {k}]" for k in paid]
    return _RELEASE.format(
        i=i, MOVES=MOVES, RETIRED=RETIRED, recall="; ".join(recall), learn="\n    ".join(learn)
    )


def _known(i: int, sees: tuple[str, ...], agents: int) -> list[range]:
    """The seats whose actions, and those whose rewards, this one is told."""
    return [range(agents) if sight in sees else range(i, i + 1) for sight in ("actions", "rewards")]


def tables(game: MarkovGame) -> tuple[Array | None, Array | None]:
    """Whose turn it is [state, seat], and the game's `row_terms` as [state, seat, action]."""
    if not (mask := game.mask):
        return None, None
    turns = np.where(
        mask.moves, MOVES, np.where([_may_reach(game, own) for own in mask.moves], WAITS, RETIRED)
    )
    terms = np.where(mask.playable, game.row_terms, ILLEGAL).swapaxes(0, 1)
    return np.ascontiguousarray(turns.T, np.uint8), np.ascontiguousarray(terms, np.int32)


def _may_reach(game: MarkovGame, wanted: Array) -> Array:
    """[state]: whether play can go on from there to a `wanted` state."""
    if wanted.all() or not wanted.any():
        return wanted
    drawn, goes_on = game.lotteries, ~game.terminal
    first_block = len(drawn.offsets) if drawn else game.n_states  # the nodes: states, lotteries and blocks
    blocks = first_block + game.rows[goes_on] // np.prod(game.action_counts)
    links = [(np.arange(game.n_states), first_block + game.blocks), (blocks, game.next_states[goes_on])]
    tails, heads = np.hstack(links + ([(drawn.states, drawn.numbers)] if drawn else []))
    backwards = scipy.sparse.csr_array(
        (np.ones(len(tails)), (heads, tails)), (first_block + game.n_states,) * 2
    )
    lengths = scipy.sparse.csgraph.dijkstra(backwards, indices=np.flatnonzero(wanted), min_only=True)
    return np.isfinite(lengths[: game.n_states])
