"""What an agent that does not see the state can believe about it, while the others keep to their policies.

A *belief* gives a probability to each state that may lie behind an observation. Beliefs lie like the entries
of the agent's `View`. A *node* is a state or a lottery, and a *way* is an observation with an action.
"""

import numpy as np
import scipy

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.bellman import Model, finite
from heaters_lib.exact.markov_chains import reached
from heaters_lib.exact.policies import Profile
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array

SAME = 1e-12  # two beliefs expect the same, to this share of the sizes of the terms
PER_TERM = 1e-15  # and this much more for each term, which rounding may add
UNLIKELY, DOUBLINGS = 1e-17, 60  # a wait is followed until it is so unlikely to last, or has so many steps
FROM_THE_START = -1  # in place of a way


class NeedsMemory(ValueError):
    """An agent's history can tell it more than its observation does."""


class Perspective:
    """The game from one of an agent's observations to its next. Without a horizon, it looks only to move."""

    def __init__(self, game: MarkovGame, model: Model, profile: Profile, agent: int, start: Array) -> None:
        """The model pays this agent alone."""
        self.game, self.agent = game, agent
        self.view, self.count, states = game.views[agent], game.action_counts[agent], game.n_states
        # The rows of a phase are states with the agent's actions. Those of the next two models are nodes.
        self.phases = [(model.under(profile, now, agent, drawn=False), n) for now, n in profile.phases()]
        nodes = np.arange(model.discounted_transitions.width)
        waits = np.zeros(len(nodes), bool)
        waits[:states] = ~game.mask.moves[agent] if game.mask and profile.steps is None else False
        self.waiting = _past(self.phases[0][0].only(nodes % states * self.count), waits)
        drawn = self.waiting.mixed(model.lotteries) if model.lotteries else self.waiting
        self.drawing = _past(drawn, nodes >= states)
        self.opening = self.waiting.mixed(Sparse.even(nodes[:states], start[None], len(nodes)))
        self._seeing = self.drawing._replace(discounted_transitions=self._drawn_as(self.view.numbers))

    def as_seen(self, model: Model) -> Model:
        """A model that leads to nodes, followed up to the agent's next observation."""
        return _followed(_followed(model, self.waiting), self._seeing)

    def weights(self, beliefs: Array) -> Sparse:
        """[way, state and action]."""
        held, actions, view = np.flatnonzero(beliefs), np.arange(self.count)[:, None], self.view
        rows, columns = ((own[held] * self.count + actions).ravel() for own in (view.numbers, view.states))
        starts = np.append(0, np.bincount(rows, minlength=len(view.labels) * self.count).cumsum())
        order, width = np.argsort(rows, kind="stable"), self.game.n_states * self.count
        return Sparse.of(starts, columns[order], np.tile(beliefs[held], self.count)[order], width)

    def certain_beliefs(self, steps: int | None) -> Array:
        """Follow every action for `steps`. The first way to reach an observation sets its belief.

        Every other way must give the same outlook, or the agent needs a memory to tell them apart.
        """
        view, size, outlooks = self.view, len(self.view.labels), self._outlooks()
        to_entries, beliefs = self._drawn_as(np.arange(len(view.numbers))), np.zeros(len(view.numbers))
        (expected, errors), first_ways = np.zeros((2, size, outlooks.shape[1])), np.zeros(size, int)
        arrived, is_known = self.opening.discounted_transitions, np.zeros(size, bool)
        phase_ends = np.cumsum([length for _, length in self.phases])
        for step in range(steps or size + 1):
            starts, entries, masses, _ = _without_repeats(arrived).times(to_entries)
            ways = np.arange(len(starts) - 1).repeat(np.diff(starts).astype(int))
            cases, case = np.unique(ways * size + view.numbers[entries], return_inverse=True)
            ways, seen = np.divmod(cases, size)
            ways, posterior = ways if step else ways + FROM_THE_START, shares(masses, case)
            by_state = posterior, (case, view.states[entries])
            weights = scipy.sparse.csr_array(by_state, (len(cases), self.game.n_states))
            outlook, tolerance = finite(weights @ outlooks), SAME + PER_TERM * np.bincount(case)[:, None]
            slack = tolerance * (weights @ np.abs(outlooks))

            firsts = np.unique(seen, return_index=True)[1]
            firsts = firsts[~is_known[seen[firsts]]]
            new = seen[firsts]
            expected[new], errors[new] = outlook[firsts], slack[firsts]
            first_ways[new], is_known[new] = ways[firsts], True
            differs = np.abs(outlook - expected[seen]) > slack + errors[seen]
            for other in np.flatnonzero(differs.any(axis=1))[:1]:
                raise self._refusal(seen[other], first_ways[seen[other]], ways[other])
            beliefs += np.bincount(entries, posterior * np.isin(case, firsts, kind="table"), len(beliefs))

            # While the others' policy stays the same, nothing new can follow from a known observation.
            followed = new if len(self.phases) == 1 else seen
            if not followed.size:
                break
            phase, _ = self.phases[min(int(phase_ends.searchsorted(step, "right")), len(self.phases) - 1)]
            weights = self.weights(beliefs * np.isin(view.numbers, followed, kind="table"))
            arrived = weights.times(phase.discounted_transitions).times(self.waiting.discounted_transitions)
        return beliefs

    def _outlooks(self) -> Array:
        """For each [state], the reward of each action and a checksum of the states that it leads to.

        Two beliefs may differ in a part of the state that has no effect, and still have one outlook.
        """
        checksums = self.drawing.discounted_transitions @ np.random.default_rng(0).random(self.drawing.n_rows)
        paid = self.waiting.rewards[:, 0] + self.waiting.discounted_transitions @ self.drawing.rewards[:, 0]
        checksums = self.waiting.discounted_transitions @ checksums
        columns = [
            (own + model.discounted_transitions @ later).reshape(-1, self.count)
            for model, _ in self.phases
            for own, later in ((model.rewards[:, 0], paid), (0, checksums))
        ]
        return np.hstack(columns)

    def _drawn_as(self, numbers: Array) -> Sparse:
        """From each node, the probability of each entry of the view, counted under these numbers."""
        view = self.view
        seeing = Sparse.of(view.offsets, numbers, view.probabilities, int(numbers.max()) + 1)
        return self.drawing.discounted_transitions.times(seeing)

    def _refusal(self, seen: int, *ways: int) -> NeedsMemory:
        labels, mask, told = self.view.labels, self.game.policy_mask, []
        for before, action in (divmod(way, self.count) for way in ways):
            is_legal = not mask or mask.legal[self.agent, before, action]
            played = f" and its action {self.game.actions[self.agent][action]!r}" * bool(is_legal)
            told.append("at the start" if before < 0 else f"after {labels[before]!r}{played}")
        both = f"{told[0]}, or {told[1]}" if told[0] != told[1] else f"{told[0]}, at different steps"
        is_waiting = mask and len(self.phases) == 1 and not mask.moves[self.agent, seen]
        return NeedsMemory(
            f"Agent {self.agent} could use a memory in {self.game.name!r}, so it has no exact best response. "
            f"It may see {labels[seen]!r} {both}, and should believe different things about the state"
            + ". It does not move there, so try steps=None, which passes over such steps"
            * bool(is_waiting)
        )


def shares(weights: Array, groups: Array) -> Array:
    """Each weight as a share of its group's."""
    totals = np.bincount(groups, weights)[groups]
    return weights / np.where(totals > 0, totals, 1)


def _followed(first: Model, then: Model) -> Model:
    """A step of one model, and then of another that has a row for each node."""
    moves, stops, rewards, *_ = then.mixed(first.discounted_transitions)
    return Model(moves, first.stop_probability + stops, first.rewards + rewards)


def _past(chain: Model, passes: Array) -> Model:
    """From each node of a chain, on to the first that is not one of those that it `passes`."""
    nodes = np.arange(len(passes))
    staying = Sparse.even(nodes, 1.0 - passes[:, None], len(nodes))
    moves, stops, rewards, *_ = chain.averaged(nodes, 1.0 * passes[:, None])
    moves = Sparse.from_scipy(moves.for_scipy() + staying.for_scipy()) if passes.any() else staying
    reach = single = Model(moves, stops, rewards)
    for _ in range(DOUBLINGS):
        if (reach.discounted_transitions @ passes).max() <= UNLIKELY:
            break
        rewards, reach = reach.rewards, _normalised(_followed(reach, reach))
    else:  # a wait that never ends has no value, unless it stops paying
        is_settled = np.isclose([rewards, _followed(reach, single).rewards], reach.rewards, 1e-9, 0).all(
            axis=0
        )
        reach.rewards[reached(single.discounted_transitions.for_scipy().T, ~np.ravel(is_settled))] = np.nan
    moves = reach.discounted_transitions
    kept = moves._replace(entries=moves.entries * ~passes[moves.columns])
    return Model(kept, reach.stop_probability + moves @ passes, reach.rewards)


def _normalised(chain: Model) -> Model:
    """So many doublings would blow up a rounding error in the sum of a row."""
    moves = chain.discounted_transitions
    totals = moves @ np.ones(moves.width) + chain.stop_probability
    moves = moves._replace(entries=moves.entries / totals.repeat(np.diff(moves.starts).astype(int)))
    return Model(moves, chain.stop_probability / totals, chain.rewards)


def _without_repeats(arrived: Sparse) -> Sparse:
    """Of the rows that lead to one node alone, as to a fresh draw, the first for each node says it all."""
    lone = arrived.starts[:-1][np.diff(arrived.starts) == 1]
    entries = arrived.entries.copy()
    entries[np.delete(lone, np.unique(arrived.columns[lone], return_index=True)[1])] = 0
    return arrived._replace(entries=entries)
