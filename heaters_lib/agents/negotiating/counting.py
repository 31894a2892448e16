"""A sparse model of a game, learned by counting what follows each choice in each state."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from heaters_lib.compiler.kernels import helper, inlined, kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import Learner, Lineup, Seat, Step
from heaters_lib.support.checks import Array, Count


class Model(NamedTuple):
    """Successors fill each row from the left. The end of an episode is the state after the last."""

    successors: Array  # [state, choice, slot]
    probabilities: Array  # [state, choice, slot]
    rewards: Array  # [state, choice, agent]


def fits_the_model(game: MarkovGame, learners: Lineup) -> str | None:
    """A learner's `capacity` must hold every transition that it could meet."""
    for seat, learner in enumerate(learners):
        if isinstance(learner, CountingLearner):
            needed = _entries_needed(game, seat, "actions" in learner.sees)
            if needed > learner.capacity:
                return f"its model has room for {learner.capacity:,} transitions: give capacity={needed}"
    return None


def _entries_needed(game: MarkovGame, seat: int, joint: bool) -> int:
    """Rows times the most successors of any. A row is an observation, with a joint action or one's own."""
    game = game._spelled_out()
    sparse, rows = scipy.sparse, game.rows
    choices = math.prod(game.action_counts) if joint else game.action_counts[seat]
    if not joint:
        block, *actions = np.unravel_index(rows, (game.n_states, *game.action_counts))
        rows = block * choices + actions[seat]
    reached = np.where(game.terminal, game.n_states, game.next_states)
    follows = sparse.csr_array((np.ones(len(rows)), (rows, reached)), (rows[-1] + 1, game.n_states + 1))
    if not game.sees_state(seat):
        seen = game.views[seat].matrix
        blocks = sparse.csr_array((np.ones(game.n_states), (game.blocks, np.arange(game.n_states))))
        follows = sparse.kron((blocks @ seen).T, sparse.eye_array(choices), "csr") @ follows
        follows = follows @ sparse.block_diag([seen, [[1]]], "csr")
    return game.observation_counts[seat] * choices * int(np.diff(follows.indptr).max())


class CountingLearner(Learner):
    """Counts the successors and sums the rewards of each choice: its own action, or the joint one.

    Parameters
    ----------
    capacity : int
        The most transitions that its model can hold, at 12 bytes each. A game that needs more is refused,
        with the number to give.
    """

    capacity: Count = 250_000

    def start_counting(self, seat: Seat, choices: int, agents: int) -> None:
        """Make an empty model, with so many choices in a state and so many agents' rewards."""
        slots = min(seat.states + 1, self.capacity // (seat.states * choices))
        self.successors = np.zeros((seat.states, choices, slots), np.int32)
        self.counts = np.zeros((seat.states, choices, slots))
        self.earned = np.zeros((seat.states, choices, agents))

    def count(self, step: Step, choice: int, rewards: tuple[float, ...]) -> float:
        """Record one step. Returns how often its outcome has now followed this choice."""
        successors, counts = self.successors[step.state, choice], self.counts[step.state, choice]
        successor, slot = len(self.counts) if step.terminal else step.next_state, 0
        while counts[slot] > 0 and successors[slot] != successor:
            slot += 1
            if slot == len(counts):  # only if the counts were carried over from another game
                raise ValueError("The learned model has no room for this transition: raise capacity")
        successors[slot] = successor
        counts[slot] += 1
        for agent in range(len(rewards)):
            self.earned[step.state, choice, agent] += rewards[agent]
        return counts[slot]


@kernel
def estimate(successors: Array, counts: Array, earned: Array, hopeful: bool) -> Model:
    """The counts as frequencies.

    An untried choice stays put, and pays the least of zero and all that was seen or, if `hopeful`, the most.
    """
    states, choices, agents = earned.shape
    slots = 1  # that any row has filled, since the rest would only spread the model over more memory
    for state in range(states):
        for choice in range(choices):
            while slots < counts.shape[2] and counts[state, choice, slots] > 0:
                slots += 1
    shape = states, choices, slots
    model = Model(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(earned.shape))
    guess = np.zeros(agents)
    for state in range(states):
        for choice in range(choices):
            visits = 0.0
            for slot in range(slots):
                model.successors[state, choice, slot] = successors[state, choice, slot]
                visits += counts[state, choice, slot]
            if visits > 0:
                for slot in range(slots):
                    model.probabilities[state, choice, slot] = counts[state, choice, slot] / visits
                for agent in range(agents):
                    mean = model.rewards[state, choice, agent] = earned[state, choice, agent] / visits
                    guess[agent] = max(guess[agent], mean) if hopeful else min(guess[agent], mean)
    for state in range(states):
        for choice in range(choices):
            if counts[state, choice, 0] == 0:
                model.successors[state, choice, 0], model.probabilities[state, choice, 0] = state, 1.0
                for agent in range(agents):
                    model.rewards[state, choice, agent] = guess[agent]
    return model


@inlined
def look_ahead(model: Model, state: int, choice: int, values: Array, discount: float) -> tuple[float, float]:
    """The Bellman backup, reward + discount * mean of `values[next state]`, for the first and last agent."""
    first, last = 0.0, 0.0
    for slot in range(model.probabilities.shape[2]):
        weight = model.probabilities[state, choice, slot]
        if weight == 0:
            break
        successor = np.uint32(model.successors[state, choice, slot])
        first, last = first + weight * values[successor, 0], last + weight * values[successor, -1]
    now = model.rewards
    return now[state, choice, 0] + discount * first, now[state, choice, -1] + discount * last


@helper
def advance(values: Array, updated: Array) -> bool:
    """Copy a sweep's result into `values[state, agent]`. Returns whether anything still changed."""
    moving = False
    for state in range(len(updated)):
        for agent in range(values.shape[1]):
            moving |= abs(updated[state, agent] - values[state, agent]) > 1e-9 * abs(values[state, agent])
            values[state, agent] = updated[state, agent]
    return moving


@helper
def reward_size(model: Model, agent: int) -> float:
    """The scale of an agent's mean rewards, which neither a constant bonus nor one huge penalty inflates.

    It is how far the best lies above zero or the worst; or, if none is a gain, above the next best.
    """
    best, worst, next_best = -np.inf, np.inf, -np.inf
    for reward in model.rewards[:, :, agent].flat:
        if reward != best:
            next_best = max(next_best, min(best, reward))
        best, worst = max(best, reward), min(worst, reward)
    if best == worst:
        return 1.0
    return best - max(worst, 0.0) if best > 0 else best - next_best
