"""What two players fall back on: an equilibrium of the learned model."""

import numpy as np

from heaters_lib.agents.negotiating.counting import Model, advance, look_ahead
from heaters_lib.compiler.kernels import generic, kernel, register_jitable
from heaters_lib.equilibria import lemke_howson
from heaters_lib.equilibria.tables import expected
from heaters_lib.support.checks import Array


@kernel
def find_equilibrium(
    model: Model, rows: int, favoured: int, discount: float, steps: int, play: Array
) -> None:
    """Write an equilibrium [state, joint action] into `play`, by solving each state's game in sweeps.

    In a general-sum game the sweeps may cycle. The last of `steps` then stands, and is no true equilibrium.
    """
    states, joints, _ = model.rewards.shape
    columns = joints // rows
    values, updated, q = np.zeros((states + 1, 2)), np.zeros((states, 2)), np.zeros((2, rows, columns))
    discount = min(discount, 1 - 1 / max(steps, 1000))  # without one, waiting would tie with finishing
    for _ in range(steps):
        for state in range(states):
            for agent in range(2):
                for joint in range(joints):
                    value = look_ahead(model, state, joint, agent, values, discount)
                    q[agent, joint // columns, joint % columns] = value
            row, column = _stage_equilibrium(q, favoured)
            for agent in range(2):
                updated[state, agent] = expected(q[agent], row, column)
            for joint in range(joints):
                play[state, joint] = row[joint // columns] * column[joint % columns]
        if not advance(values, updated):
            break


@generic
def _stage_equilibrium(q: Array, favoured: int) -> tuple[Array, Array]:
    """The pure equilibrium that is best for `favoured`, then worst for the other; or else a mixed one."""
    _, rows, columns = q.shape
    best, chosen = (-np.inf, -np.inf), (-1, -1)
    for i in range(rows):
        for j in range(columns):
            payoffs = q[favoured, i, j], -q[1 - favoured, i, j]
            if payoffs > best and _is_stable(q, i, j):
                best, chosen = payoffs, (i, j)
    if chosen[0] < 0:
        return lemke_howson(q[0], q[1], False)
    row, column = np.zeros(rows), np.zeros(columns)
    row[chosen[0]] = column[chosen[1]] = 1.0
    return row, column


@register_jitable
def _is_stable(q: Array, i: int, j: int) -> bool:
    stable = True
    for other in range(q.shape[1]):
        stable &= q[0, other, j] <= q[0, i, j]
    for other in range(q.shape[2]):
        stable &= q[1, i, other] <= q[1, i, j]
    return stable
