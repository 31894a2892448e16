"""The average reward and the stationary distribution: where play spends its time in the long run."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import NEEDS_STATIONARY
from heaters_lib.exact.bellman import Endless, Model
from heaters_lib.exact.labelled import Answer, Profiles, Start, public_scorer
from heaters_lib.exact.markov_chains import IdentityMinus, reached, recurrent_classes
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.exact.state_reduction import reduced
from heaters_lib.policies import Policy
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

MOST_DENSE, MOST_ELIMINATED = 2000, 12_000  # states that play can reach
WARM_UP, WARM_UP_WORK = 500, 10**8  # the most steps, and transitions, to find a much-visited state


@public_scorer
def long_run(game: MarkovGame, policy: Policy, start: Start = None) -> Answer:
    """Compute each agent's average reward per step, over play without end.

    This is the limit of the mean over more and more steps, so it is also right for cycles, and for play that
    may end up in one of several places. A terminal outcome starts the game again.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        A stationary policy: probabilities [agent, state, action], a list with a table for each agent, a joint
        policy [state, action0, action1, ...], or a result of `train`, of which every run is used.
    start : int or array, optional
        Where play begins, in place of the game's start: a state's number or a probability for each state. It
        may differ by run, as `result.final_state` does.

    Returns
    -------
    ndarray or DataArray
        Reward per step, [agent]. For a result it is a DataArray [run, agent].

    See Also
    --------
    long_run_shares : The share of those steps in each state.
    evaluate : The return over a horizon, or at a discount.

    Examples
    --------
    Two tit-for-tat players cooperate for ever, unless they start from state 3, where both have defected:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma().with_memory()
    >>> twins = [exact.strategy(game, "tit-for-tat", seat) for seat in range(2)]
    >>> exact.long_run(game, twins), exact.long_run(game, twins, start=3)
    (array([3., 3.]), array([1., 1.]))
    """
    given = Profiles(game, policy)
    return given.answer([shares @ rewards for rewards, shares in limits(given, start)], "agent")


@public_scorer
def long_run_shares(game: MarkovGame, policy: Policy, start: Start = None) -> Answer:
    """Compute the stationary distribution that play reaches: the long-run share of steps in each state.

    A terminal outcome starts the game again. On a cycle, each state's share is one over the cycle's length.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        A stationary policy: probabilities [agent, state, action], a list with a table for each agent, a joint
        policy [state, action0, action1, ...], or a result of `train`, of which every run is used.
    start : int or array, optional
        Where play begins, in place of the game's start: a state's number or a probability for each state. It
        may differ by run, as `result.final_state` does.

    Returns
    -------
    ndarray or DataArray
        Shares that sum to 1, [state]. For a result it is a DataArray [run, state].

    See Also
    --------
    long_run : The average reward under this distribution.
    occupancy : The expected number of steps in each state, in one episode.

    Examples
    --------
    After one defection, two tit-for-tat players take turns to defect:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma().with_memory()
    >>> twins = [exact.strategy(game, "tit-for-tat", seat) for seat in range(2)]
    >>> exact.long_run_shares(game, twins, start=game.states.index((("cooperate", "defect"),)))
    array([0. , 0.5, 0.5, 0. , 0. ])
    """
    given = Profiles(game, policy)
    return given.answer([shares for _, shares in limits(given, start)], "state")


def without_end(game: MarkovGame) -> Model:
    return Model.of(game.restarting() if game.terminal.any() else game, None, 1.0)


def limits(given: Profiles, start: Start) -> Iterator[tuple[Array, Array]]:
    """For each policy, the mean rewards [state, agent] and the long-run share of each state."""
    model = without_end(given.game)
    for first, profile in zip(given.starts(start), given, strict=True):
        if len(profile.tables) > 1:
            raise ValueError(NEEDS_STATIONARY)
        chain = model.chain(profile)
        p, first = chain.discounted_transitions.for_scipy(), np.pad(first, (0, chain.states - len(first)))
        kept, shares = reached(p, first > 0), np.zeros(len(first))
        shares[kept] = _shares(p if kept.all() else p[kept][:, kept], first[kept])
        yield chain.rewards[: model.states], model.by_state(shares)


def _shares(p: Any, start: Array) -> Array:
    is_full = 10 * p.nnz > len(start) ** 2
    if len(start) > (MOST_ELIMINATED if is_full else MOST_DENSE):
        with suppress(Endless):  # some states are left too rarely for a linear solve
            return _by_returns(p, start)
    if len(start) > MOST_ELIMINATED:
        raise ValueError(
            f"This play reaches {len(start):,} states, and leaves some of them too rarely. The long run "
            f"of such play is found for up to {MOST_ELIMINATED:,}. Give evaluate a number of steps instead"
        )
    require_memory(12 * len(start) ** 2, f"The long run of {len(start):,} states")
    return _by_elimination(p, start)


def _by_elimination(p: Any, start: Array) -> Array:
    arrivals, logs, classes = reduced(p, start)
    peaks = np.zeros(len(start))
    np.maximum.at(peaks, classes, logs)
    return _spread(arrivals, np.exp(logs - peaks[classes]), classes)


def _spread(arrivals: Array, weights: Array, classes: Array) -> Array:
    """Divide the probability of ending up in each class among its states, by their weights."""
    totals = np.bincount(classes, weights)[classes]
    shares = arrivals[classes] * weights / np.where(totals > 0, totals, 1)
    return shares / shares.sum()


def _by_returns(p: Any, start: Array) -> Array:
    """Count the visits between two returns to an anchor: one state of each recurrent class."""
    classes, recurrent = recurrent_classes(p, np.zeros(len(start), bool))
    weights = 1.0 * recurrent
    for _ in range(min(WARM_UP, 1 + WARM_UP_WORK // p.nnz)):
        weights = (weights + weights @ p) / 2
    by_weight = np.flatnonzero(recurrent)[np.argsort(-weights[recurrent], kind="stable")]
    anchors = np.zeros(len(start))
    anchors[by_weight[np.unique(classes[by_weight], return_index=True)[1]]] = 1
    until_anchor = Sparse.of(p.indptr, p.indices, p.data * (anchors == 0)[p.indices], len(start))
    matrix = IdentityMinus(Model(until_anchor, p @ anchors, np.zeros((len(start), 1))), surely_stops=True)
    arrivals = matrix.solve_transposed(start) @ p * anchors if anchors.sum() > 1 else anchors
    return _spread(np.bincount(classes, arrivals), matrix.solve_transposed(anchors) * recurrent, classes)
