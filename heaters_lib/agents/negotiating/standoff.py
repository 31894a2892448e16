"""What two players fall back on: a verified equilibrium of the learned model."""

import functools
import pickle

import numpy as np

from heaters_lib.agents.negotiating.counting import Model, advance, look_ahead, reward_size
from heaters_lib.compiler.kernels import generic, inlined, kernel, objmode
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria import lemke_howson
from heaters_lib.equilibria.pure import is_pure_equilibrium
from heaters_lib.equilibria.tables import expected
from heaters_lib.exact.best_responses import best_response_gain
from heaters_lib.exact.stationary.search import GAIN, stationary_equilibrium
from heaters_lib.policies import independent
from heaters_lib.support.checks import Array

SWEEPS, SWEEPS_A_STATE = 500, 10  # a large model gets more, since the exact solver is slow there
MOST_DISCOUNT = 0.999  # without one, waiting would tie with finishing


@kernel
def find_equilibrium(model: Model, rows: int, favoured: int, discount: float, play: Array) -> None:
    """Write an equilibrium [state, joint action] into `play`, by solving each state's game in sweeps.

    Values that come to rest prove it one. In a general-sum game they may cycle instead.
    """
    states, joints, _ = model.rewards.shape
    columns, discount = joints // rows, min(discount, MOST_DISCOUNT)
    values, updated, q = np.zeros((states + 1, 2)), np.zeros((states, 2)), np.zeros((2, rows, columns))
    for _ in range(max(SWEEPS, SWEEPS_A_STATE * states)):
        for state in range(states):
            for i in range(rows):
                for j in range(columns):
                    q[0, i, j], q[1, i, j] = look_ahead(model, state, i * columns + j, values, discount)
                    play[state, i * columns + j] = 0.0
            i, j = _favourite_equilibrium(q, favoured)
            if i >= 0:  # the usual case, which needs no new arrays
                play[state, i * columns + j] = 1.0
                updated[state, 0], updated[state, 1] = q[0, i, j], q[1, i, j]
                continue
            row, column = lemke_howson(q[0], q[1], False)
            for agent in range(2):
                updated[state, agent] = expected(q[agent], row, column)
            for joint in range(joints):
                play[state, joint] = row[joint // columns] * column[joint % columns]
        if not advance(values, updated):
            return
    _leave_to_python(model, rows, discount, play)


@inlined
def _favourite_equilibrium(q: Array, favoured: int) -> tuple[int, int]:
    """The pure one that is best for `favoured`, then worst for the other; or (-1, -1) if there is none."""
    _, rows, columns = q.shape
    best, chosen = (-np.inf, -np.inf), (-1, -1)
    for i in range(rows):
        for j in range(columns):
            payoffs = q[favoured, i, j], -q[1 - favoured, i, j]
            if payoffs > best and is_pure_equilibrium(q[0], q[1], i, j, (0.0, 0.0)):
                best, chosen = payoffs, (i, j)
    return chosen


@generic
def _leave_to_python(model: Model, rows: int, discount: float, play: Array) -> None:
    with objmode():
        _keep_or_solve(model, rows, discount, play)


def _keep_or_solve(model: Model, rows: int, discount: float, play: Array) -> None:
    """Keep `play` if no best response gains against it, and else write the exact solver's over it."""
    game, table = _as_game(model, rows, discount), play.reshape(len(play), rows, -1)
    gains = best_response_gain(game, [table.sum(axis=2), table.sum(axis=1)], None)  # a mean over all states
    if any(game.n_states * gains[agent] > GAIN * reward_size(model, agent) for agent in range(2)):
        play[:] = _solved(pickle.dumps(game))


@functools.lru_cache(maxsize=16)
def _solved(pickled: bytes) -> Array:
    """Keyed by the game's content, since both seats ask in turn, each for both of its threats."""
    game = pickle.loads(pickled)
    try:
        policy = stationary_equilibrium(game, progress=False).policy.values
    except ValueError as error:
        raise ValueError(f"The Bargainer found no threat: give it a lower gamma. {error}") from error
    return independent(game.action_counts, policy)


def _as_game(model: Model, rows: int, discount: float) -> MarkovGame:
    states, joints, slots = model.probabilities.shape
    return MarkovGame(
        offsets=np.arange(states * joints + 1) * slots,
        probabilities=model.probabilities.ravel(),
        next_states=model.successors.ravel() % states,
        rewards=model.rewards.reshape(-1, 2).repeat(slots, axis=0),
        terminal=model.successors.ravel() == states,
        start=np.full(states, 1 / states),
        states=tuple(range(states)),
        actions=(tuple(range(rows)), tuple(range(joints // rows))),
        discount=discount,
        name="the learned model",
    )
