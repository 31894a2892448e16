"""Where play spends its time in the long run, and what it earns there."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import scipy

from heaters_lib.compiler.kernels import kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import NEEDS_ONE_RULE
from heaters_lib.exact.bellman import Endless, Model, model
from heaters_lib.exact.labelled import Plays
from heaters_lib.exact.markov_chains import Chain, reached, recurrent_classes
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.exact.starts import starts
from heaters_lib.support.checks import Array, public
from heaters_lib.support.memory import require_memory

MOST_DENSE, MOST_ELIMINATED = 2000, 12_000  # states that play can reach
TINY = 1e-300  # a way out that is rarer than this counts as none
WARM_UP = 500  # steps, to find a state that play often returns to


@public
def long_run(game: MarkovGame, policy: Any, start: Any = None) -> Any:
    """Each agent's mean reward a step, over play without end. A terminal outcome starts the game again.

    `start` is a state's number or a chance for each state, in place of the game's own; it may differ by run.
    """
    plays = Plays(game, policy)
    return plays.answer([shares @ chain.rewards for chain, shares in settled(plays, start)], ("agent",))


@public
def long_run_shares(game: MarkovGame, policy: Any, start: Any = None) -> Any:
    """The share of those steps that begin in each state: on a cycle, one over its length."""
    plays = Plays(game, policy)
    return plays.answer([shares for _, shares in settled(plays, start)], ("state",))


def without_end(game: MarkovGame) -> Model:
    return model(game.restarting() if game.terminal.any() else game, None, 1.0)


def settled(plays: Plays, start: Any) -> Iterator[tuple[Model, Array]]:
    """For each policy its chain, and the long-run share of each state."""
    rules = without_end(plays.game)
    for first, play in zip(starts(plays, start), plays.whole(), strict=True):
        if len(play.rules) > 1:
            raise ValueError(NEEDS_ONE_RULE)
        chain = rules.played(play)
        moves = chain.kernel
        kept, shares = reached(moves, first > 0), np.zeros(len(first))
        shares[kept] = _shares(moves if kept.all() else moves[kept][:, kept], first[kept])
        yield chain, shares


def _shares(moves: Any, start: Array) -> Array:
    is_full = 10 * moves.nnz > len(start) ** 2
    if len(start) > (MOST_ELIMINATED if is_full else MOST_DENSE):
        with suppress(Endless):  # some states are left too rarely for a linear solve
            return _by_returns(moves, start)
    if len(start) > MOST_ELIMINATED:
        raise ValueError(
            f"This play reaches {len(start):,} states, and leaves some of them too rarely for its long "
            f"run to be found among more than {MOST_ELIMINATED:,}. Give evaluate a number of steps instead"
        )
    require_memory(16 * len(start) ** 2, f"The long run of {len(start):,} states")
    return _by_elimination(moves, start)


def _by_elimination(moves: Any, start: Array) -> Array:
    """It never subtracts, so it weighs wells that play leaves once in 10^100 steps."""
    table = np.vstack([moves.toarray(), start])
    exits, logs, classes = np.zeros(len(start)), np.zeros(len(start)), np.arange(len(start))
    _eliminate(table, exits, np.empty(len(start), np.uint64))
    _restore(table, exits, logs, classes)
    peaks = np.zeros(len(start))
    np.maximum.at(peaks, classes, logs)
    return _spread(table[-1], np.exp(logs - peaks[classes]), classes)


def _spread(arrivals: Array, weights: Array, classes: Array) -> Array:
    """Divide the chance of ending up in each class among its states, by their weights."""
    totals = np.bincount(classes, weights)[classes]
    shares = arrivals[classes] * weights / np.where(totals > 0, totals, 1)
    return shares / shares.sum()


def _by_returns(moves: Any, start: Array) -> Array:
    """Count the visits between two returns to one state of each class in which play can stay."""
    classes, recurrent = recurrent_classes(moves, np.zeros(len(start), bool))
    weights = 1.0 * recurrent
    for _ in range(WARM_UP):
        weights = (weights + weights @ moves) / 2
    by_weight = np.flatnonzero(recurrent)[np.argsort(-weights[recurrent], kind="stable")]
    row_states = np.zeros(len(start))
    row_states[by_weight[np.unique(classes[by_weight], return_index=True)[1]]] = 1
    cut = moves @ scipy.sparse.diags_array(1 - row_states)
    discounted_transitions = Sparse.of(cut.indptr, cut.indices, cut.data, len(start))
    chain = Chain(Model(discounted_transitions, moves @ row_states, np.zeros((len(start), 1))))
    arrivals, visits = chain.visits(start) @ moves * row_states, chain.visits(row_states) * recurrent
    return _spread(np.bincount(classes, arrivals), visits, classes)


@kernel
def _eliminate(table: Array, exits: Array, targets: Array) -> None:
    """Take the states out, the last first, and hand the moves into each on to where it leads.

    This is the method of Grassmann, Taksar and Heyman (1985). A state with no `exits` left is the last of a
    class in which play stays, and is kept. The table's extra row is the start, which ends up on those.
    """
    size = len(exits)
    for state in range(size - 1, -1, -1):
        count, leaving = 0, 0.0
        for target in range(size):
            if table[state, target] > 0 and (target < state or (target > state and exits[target] == 0)):
                targets[count] = target
                count, leaving = count + 1, leaving + table[state, target]
        if leaving < TINY:
            continue
        exits[state] = leaving
        for source in range(size + 1):
            if (source < state or source == size) and table[source, state] > 0:
                share = table[source, state] / leaving
                for index in range(count):
                    table[source, targets[index]] += share * table[state, targets[index]]


@kernel
def _restore(table: Array, exits: Array, logs: Array, classes: Array) -> None:
    """Put the states back, each with its class and the weight at which as much flows out of it as in.

    Weights are kept as logarithms, since those of a long slope would leave the range of a float.
    """
    for state in range(len(exits)):
        if exits[state] > 0:
            inflow = -np.inf
            for source in range(state):
                if table[source, state] > 0 and logs[source] > -np.inf:
                    inflow = np.logaddexp(inflow, logs[source] + np.log(table[source, state]))
                    classes[state] = classes[source]
            logs[state] = inflow - np.log(exits[state])
