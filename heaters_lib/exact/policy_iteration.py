"""The best choices of one decision maker without a horizon, by policy iteration (Howard, 1960).

The columns of the model's rewards are objectives in order of importance. Without a discount, a policy has a
value only if it surely stops, or comes to *rest*: it goes on for ever with no more rewards. The search starts
from such a policy, and a strict improvement leads to another unless some cycle pays for ever. A *trap* is a
state from which no policy surely stops or rests.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import scipy

from heaters_lib.exact.backward_induction import Best, q_over
from heaters_lib.exact.bellman import ROUNDING, Endless, Model, finite
from heaters_lib.exact.evaluation import values_without_horizon
from heaters_lib.exact.markov_chains import IdentityMinus, drift, edges, levels
from heaters_lib.support.checks import Array

ITERATIVE_ERROR = 1e-24  # that an iterative solve leaves in every state, as a share of the largest value
RARE_STOP = 1e-12  # a discount so near 1 that the sign of a value is that of its endless part
SURE = 1e-10  # a gain that sweeps, which lose digits, cannot have made up
SHALLOW = 200  # steps, through which backward induction is the quicker way
LAST_RESORT = 1e9  # the length of a path that rests, against one that stops


class _Found(NamedTuple):
    rows: Array  # [state]: the row that each plays
    values: Array  # [state]
    is_zero: Array  # [state]: whether the value is zero, but for rounding
    tied: Array  # [row]: whether it is as good


def policy_iteration(model: Model) -> Best:
    """Of equally good choices it takes the one whose rewards come soonest. A trap is worth minus infinity."""
    playable, allowed, traps = _without_traps(model)
    may_rest = np.ones(model.states, bool)
    for objective, rewards in enumerate(playable.rewards.T):
        found = _optimise(playable, rewards, allowed, may_rest)
        allowed, may_rest = found.tied, may_rest & found.is_zero
        if objective == 0:  # a step's delay costs in proportion to what is still to come
            waiting = -found.values[model.row_states]
    if np.count_nonzero(allowed) > model.states:
        with suppress(Endless):  # a loss that could be put off for ever
            found = _iterate(playable, waiting, allowed, found.rows)
    values = values_without_horizon(playable.only(found.rows))
    values[traps] = -np.inf
    return Best(values, model.look_ahead(values)[..., 0], (found.rows % model.choices)[None])


def q_without_horizon(model: Model) -> Array:
    """`Best.q` alone, which needs no ties broken."""
    if groups := levels(model, SHALLOW):  # no state can come twice, so play is over after so many steps
        return q_over([(model, len(groups))])
    playable, allowed, traps = _without_traps(model)
    found = _optimise(playable, playable.rewards[:, 0], allowed, np.ones(model.states, bool))
    return model.look_ahead(np.where(traps, -np.inf, found.values)[:, None])[..., 0]


def _iterate(model: Model, rewards: Array, allowed: Array, rows: Array) -> _Found:
    """Evaluate the policy `rows`, switch each state to its best allowed row, and repeat until none gains."""
    model, seen = model._replace(rewards=rewards[:, None]), set()
    before = np.full(model.states, np.nan)
    while True:
        seen.add(hash(rows.tobytes()))
        matrix, r = IdentityMinus(model.only(rows)), rewards[rows]
        values = finite(matrix.solve(r))
        sizes = matrix.solve(np.abs(r)) if r.min() < 0 < r.max() else np.abs(values)
        sizes += matrix.system.iterative * ITERATIVE_ERROR / ROUNDING * sizes.max()
        gains, slack = rewards + drift(model, values), ROUNDING * (np.abs(rewards) + drift(model, sizes, 1.0))
        gains[rows] = 0
        improved, gained = _switched(model, rows, gains, allowed & (gains > slack))
        rise, before = (values - before) / np.where(sizes > 0, sizes, 1), values.copy()
        # No true improvement lowers a value, so one that lowers as much as it raises was made of rounding.
        if hash(improved.tobytes()) in seen or 0 < rise.max() <= -rise.min():
            return _Found(rows, values, np.abs(values) <= ROUNDING * sizes, allowed & (gains >= -slack))
        for _ in range(len(seen) ** 2 // 8):  # in a long search, cheap sweeps carry a gain down a corridor
            values += gained
            gains = rewards + drift(model, values)
            slack = SURE * (np.abs(rewards) + drift(model, np.maximum(sizes, np.abs(values)), 1.0))
            improved, gained = _switched(model, improved, gains, allowed & (gains > slack))
        rows = improved


def _optimise(model: Model, rewards: Array, allowed: Array, may_rest: Array) -> _Found:
    """Iterate from a first policy that has a value."""
    if model.stop_probability.all():  # random play feels even a distant reward, which spares many iterations
        uniform = allowed.reshape(model.states, -1) / np.bincount(model.row_states, allowed)[:, None]
        chain = model._replace(rewards=rewards[:, None]).averaged(model.rows, uniform)
        gains = rewards + drift(model, values_without_horizon(chain)[:, 0])
        return _iterate(model, rewards, allowed, _best_rows(model, gains, allowed))
    rests = _rests(model, allowed & (rewards == 0) & may_rest[model.row_states])
    rows = _ways_out(model, edges(model), allowed, rests)
    if (rows < 0).any():
        raise Endless
    found = _iterate(model, rewards, allowed, rows)
    # Resting ties with any loss that it puts off for one step, so no improvement would ever find it.
    resting = _best_rows(model, np.zeros(len(rests)), rests)
    better = rests[resting] & (found.values < 0) & ~found.is_zero
    return _iterate(model, rewards, allowed, np.where(better, resting, found.rows)) if better.any() else found


def _switched(model: Model, rows: Array, gains: Array, better: Array) -> tuple[Array, Array]:
    """Each state's best row if it is a better one, and else its present one; and what that gains."""
    best = _best_rows(model, gains, better)
    return np.where(better[best], best, rows), np.where(better[best], gains[best], 0)


def _best_rows(model: Model, scores: Array, allowed: Array) -> Array:
    table = np.where(allowed, scores, -np.inf).reshape(model.states, -1)
    return np.arange(0, table.size, table.shape[1]) + table.argmax(axis=1)


def _without_traps(model: Model) -> tuple[Model, Array, Array]:
    """A model in which play stops at the traps, the rows that keep clear of them, and the traps."""
    allowed, traps = np.ones(model.n_rows, bool), np.zeros(model.states, bool)
    if model.stop_probability.all():
        return model, allowed, traps
    graph, rests = edges(model), _rests(model, model.rewards[:, 0] == 0)
    while ((trapped := _ways_out(model, graph, allowed, rests) < 0) != traps).any():
        traps, allowed = trapped, model.discounted_transitions @ trapped == 0
    if not traps.any():
        return model, allowed, traps
    discounted = model._replace(rewards=model.rewards[:, :1]).stopping(RARE_STOP)
    if (policy_iteration(discounted).values[traps] > 0).any():  # it gains for ever, and does not lose
        raise Endless
    lost = traps[model.row_states]
    cut = model.averaged(np.arange(len(lost)), np.where(lost, 0.0, 1.0)[:, None])
    return cut._replace(stop_probability=np.where(lost, 1, model.stop_probability)), allowed | lost, traps


def _rests(model: Model, unpaid: Array) -> Array:
    """The rows without a reward after which play can go on without one."""
    while True:
        kept = unpaid & (model.discounted_transitions @ (np.bincount(model.row_states, unpaid) == 0) == 0)
        if (kept == unpaid).all():
            return kept
        unpaid = kept


def _ways_out(model: Model, graph: tuple[Array, Array, Array], allowed: Array, rests: Array) -> Array:
    """Each state's first row on its likeliest path to a stop, or else to a rest; negative for none."""
    usable = allowed[graph[0]]
    sources, targets, probabilities = (part[usable] for part in graph)
    states, rows, outside = model.states, np.arange(model.n_rows), model.states + model.n_rows
    final = allowed & ((model.stop_probability > 0) | rests)
    with np.errstate(divide="ignore"):
        endings = np.minimum(-np.log(model.stop_probability[final]), LAST_RESORT)
    # The search runs backwards, from the outside to a row, to its state, to a row that may lead there.
    tails = np.concatenate([np.full(final.sum(), outside), states + rows, targets])
    heads = np.concatenate([states + rows[final], model.row_states, states + sources])
    lengths = 0.01 + np.concatenate([endings, np.zeros(len(rows)), -np.log(probabilities)])
    backwards = scipy.sparse.csr_array((lengths, (tails, heads)), shape=(outside + 1,) * 2)
    _, previous = scipy.sparse.csgraph.dijkstra(backwards, indices=outside, return_predecessors=True)
    return previous[:states] - states
