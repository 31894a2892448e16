"""The best choices of one decider without a horizon, by policy iteration (Howard, 1960).

The columns of the model's rewards are aims in order of importance. Without a discount, a policy has a value
only if it surely ends, or comes to rest where nothing more is paid. The search starts from such a policy,
and a strict improvement leads to another unless some cycle pays for ever.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import scipy

from heaters_lib.exact.backward_induction import Best
from heaters_lib.exact.bellman import ROUNDING, Endless, Model, finite
from heaters_lib.exact.markov_chains import Chain, Moves, drift, totals, traffic
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

ITERATIVE_ERROR = 1e-24  # that an iterative solve leaves in every state, as a share of the largest value
SLOW_LEAK = 1e-12  # a discount so near 1 that the sign of a value is that of its endless part
SURE = 1e-10  # a gain that sweeps, which lose digits, cannot have made up
LAST_RESORT = 1e9  # the length of a path that rests, against one that ends


class _Found(NamedTuple):
    rows: Array  # [state]: the row that each plays
    values: Array  # [state]
    worthless: Array  # [state]: whether that is zero
    tied: Array  # [row]: whether it is as good


def policy_iteration(rules: Model) -> Best:
    """Of equally good choices it takes the one whose rewards come soonest.

    A state from which every policy may lose for ever is worth minus infinity.
    """
    playable, allowed, doomed = _without_traps(rules)
    restful = np.ones(rules.states, bool)
    for aim, rewards in enumerate(playable.rewards.T):
        found = _optimise(playable, rewards, allowed, restful)
        allowed, restful = found.tied, restful & found.worthless
        if aim == 0:  # a step's delay costs in proportion to what is still to come
            waiting = -found.values[rules.row_states]
    if np.count_nonzero(allowed) > rules.states:
        with suppress(Endless):  # a loss that could be put off for ever
            found = _iterate(playable, waiting, allowed, found.rows)
    values = totals(playable.only(found.rows))
    values[doomed] = -np.inf
    return Best(values, rules.look_ahead(values)[..., 0], (found.rows % (len(allowed) // rules.states))[None])


def endless_q(rules: Model) -> Array:
    """`Best.q` alone, which needs no ties broken."""
    playable, allowed, doomed = _without_traps(rules)
    found = _optimise(playable, playable.rewards[:, 0], allowed, np.ones(rules.states, bool))
    return rules.look_ahead(np.where(doomed, -np.inf, found.values)[:, None])[..., 0]


def _optimise(rules: Model, rewards: Array, allowed: Array, restful: Array) -> _Found:
    if (
        rules.stop_probability.all()
    ):  # random play feels even a distant reward, which spares an iteration for each step
        share = allowed.reshape(rules.states, -1) / np.bincount(rules.row_states, allowed)[:, None]
        guess = totals(rules._replace(rewards=rewards[:, None]).under(share))[:, 0]
        return _iterate(rules, rewards, allowed, _best_rows(rewards + drift(rules, guess), allowed, rules))
    rests = _rests(rules, allowed & (rewards == 0) & restful[rules.row_states])
    rows = _ways_out(rules, Moves(rules), allowed, rests)
    if (rows < 0).any():
        raise Endless
    found = _iterate(rules, rewards, allowed, rows)
    # Resting ties with any loss that it puts off for one step, so no improvement would ever find it.
    resting = _best_rows(np.zeros(len(rests)), rests, rules)
    better = rests[resting] & (found.values < 0) & ~found.worthless
    return _iterate(rules, rewards, allowed, np.where(better, resting, found.rows)) if better.any() else found


def _iterate(rules: Model, rewards: Array, allowed: Array, rows: Array) -> _Found:
    rules, seen = rules._replace(rewards=rewards[:, None]), set()
    before = np.full(rules.states, np.nan)
    while True:
        seen.add(hash(rows.tobytes()))
        chain, paid = Chain(rules.only(rows)), rewards[rows]
        values = finite(chain.total(paid))
        sizes = chain.total(np.abs(paid)) if paid.min() < 0 < paid.max() else np.abs(values)
        sizes += chain.system.iterative * ITERATIVE_ERROR / ROUNDING * sizes.max()
        gains, slack = rewards + drift(rules, values), ROUNDING * (np.abs(rewards) + traffic(rules, sizes))
        gains[rows] = 0
        improved, gained = _switched(rules, rows, gains, allowed & (gains > slack))
        rise, before = (values - before) / np.where(sizes > 0, sizes, 1), values.copy()
        # No true improvement lowers a value, so one that lowers as much as it raises was made of rounding.
        if hash(improved.tobytes()) in seen or 0 < rise.max() <= -rise.min():
            return _Found(rows, values, np.abs(values) <= ROUNDING * sizes, allowed & (gains >= -slack))
        for _ in range(len(seen) ** 2 // 8):  # in a long search, cheap sweeps carry the news down a corridor
            values += gained
            gains = rewards + drift(rules, values)
            slack = SURE * (np.abs(rewards) + traffic(rules, np.maximum(sizes, np.abs(values))))
            improved, gained = _switched(rules, improved, gains, allowed & (gains > slack))
        rows = improved


def _switched(rules: Model, rows: Array, gains: Array, better: Array) -> tuple[Array, Array]:
    """Each state's best row if it is a better one, and else its present one; and what that gains."""
    best = _best_rows(gains, better, rules)
    return np.where(better[best], best, rows), np.where(better[best], gains[best], 0)


def _best_rows(scores: Array, allowed: Array, rules: Model) -> Array:
    table = np.where(allowed, scores, -np.inf).reshape(rules.states, -1)
    return np.arange(0, table.size, table.shape[1]) + table.argmax(axis=1)


def _without_traps(rules: Model) -> tuple[Model, Array, Array]:
    """A model in which play stops at doomed states, the rows that keep clear of those, and those states."""
    allowed, doomed = np.ones(len(rules.stop_probability), bool), np.zeros(rules.states, bool)
    if rules.stop_probability.all():
        return rules, allowed, doomed
    moves = Moves(rules)
    rests = _rests(rules, rules.rewards[:, 0] == 0)
    while ((trapped := _ways_out(rules, moves, allowed, rests) < 0) != doomed).any():
        doomed, allowed = trapped, rules.discounted_transitions @ trapped == 0
    if not doomed.any():
        return rules, allowed, doomed
    discounted = Model(
        rules.discounted_transitions.scaled(1 - SLOW_LEAK),
        rules.stop_probability + SLOW_LEAK,
        rules.rewards[:, :1],
    )
    if (policy_iteration(discounted).values[doomed] > 0).any():
        raise Endless
    lost = doomed[rules.row_states]
    cut = rules.mixed(Sparse.even(np.arange(len(lost)), np.where(lost, 0.0, 1.0)[:, None], len(lost)))
    return cut._replace(stop_probability=np.where(lost, 1, rules.stop_probability)), allowed | lost, doomed


def _rests(rules: Model, unpaid: Array) -> Array:
    """The unpaid rows after which play can go on unpaid."""
    while True:
        kept = unpaid & (rules.discounted_transitions @ (np.bincount(rules.row_states, unpaid) == 0) == 0)
        if (kept == unpaid).all():
            return kept
        unpaid = kept


def _ways_out(rules: Model, moves: Moves, allowed: Array, rests: Array) -> Array:
    """Each state's first row on its likeliest path to an ending, or else to a rest; negative for none."""
    states, rows = rules.states, np.arange(len(allowed))
    outside, final, discounted_transitions = (
        states + len(rows),
        allowed & ((rules.stop_probability > 0) | rests),
        allowed[moves.rows],
    )
    with np.errstate(divide="ignore"):
        endings = np.minimum(-np.log(rules.stop_probability[final]), LAST_RESORT)
    # The graph runs backwards, from the outside to a row, to its state, to a row that may lead there.
    tails = np.concatenate(
        [np.full(final.sum(), outside), states + rows, moves.targets[discounted_transitions]]
    )
    heads = np.concatenate(
        [states + rows[final], rules.row_states, states + moves.rows[discounted_transitions]]
    )
    lengths = 0.01 + np.concatenate(
        [endings, np.zeros(len(rows)), -np.log(moves.chances[discounted_transitions])]
    )
    graph = scipy.sparse.csr_array((lengths, (tails, heads)), shape=(outside + 1,) * 2)
    _, previous = scipy.sparse.csgraph.dijkstra(graph, indices=outside, return_predecessors=True)
    return previous[:states] - states
