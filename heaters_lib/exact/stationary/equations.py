"""The equations of an equilibrium with a logarithmic barrier, and Newton's step towards their solution.

An action's *loss* is its state's value less its own. At an equilibrium no loss is negative, and each is zero
if its action is played. A barrier, of some `height`, keeps every probability above zero:

    probability * (loss + height) = height * prior

A *move* is one action of one agent, and a *link* is a state, its *tail*, with one that may follow it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from heaters_lib.compiler.kernels import kernel
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.sparse_rows import Sparse
from heaters_lib.support.checks import Array
from heaters_lib.support.memory import require_memory

MOST_DENSE, MOST_FILLED = 300, 0.1  # with more values, and a smaller share of links, a sparse solve wins


class Point(NamedTuple):
    """Also a change of one. That gives the probabilities and the height as shares of themselves."""

    policy: Array  # [state, move]
    values: Array  # [state, agent]
    height: float

    def moved(self, change: "Point", length: float = 1.0) -> "Point":
        return Point(
            self.policy * (1 + length * change.policy),
            self.values + length * change.values,
            self.height * (1 + length * change.height),
        )


class Linearised(NamedTuple):
    correction: Point  # Newton's, at this height
    slope: Point  # the solution's change as the height rises
    sign: float  # of the determinant, which changes where the path of solutions turns back


class Equations:
    def __init__(self, model: Model, counts: tuple[int, ...]) -> None:
        self.owners = np.repeat(np.arange(len(counts)), counts)  # [move]
        self.firsts = np.cumsum([0, *counts[:-1]])  # [agent]: its first move
        self._links = links = model.averaged(model.rows, np.ones(model.rows.shape)).discounted_transitions
        self._tails = np.arange(model.states).repeat(np.diff(links.starts).astype(int))  # [link]
        self._moves = np.ascontiguousarray(np.indices(counts).reshape(len(counts), -1).T + self.firsts)
        self._tables = model.discounted_transitions, model.stop_probability, model.rewards, model.first_rows
        size = sum(counts) + len(counts)
        require_memory(8 * size * (3 * size * model.states + len(self._tails)), "A stationary equilibrium")

    def normalised(self, weights: Array) -> Array:
        return weights / np.add.reduceat(weights, self.firsts, axis=1)[:, self.owners]

    def linearised(self, point: Point, pull: Array | float) -> Linearised:
        """`pull` is the prior over the policy. It raises `LinAlgError` where the equations are singular.

        Each state's own equations are solved first, which leaves a much smaller system in the values.
        """
        (states, moves), agents = point.policy.shape, len(self.firsts)
        stages = np.zeros((states, moves + agents, moves + agents))
        known, reach = np.zeros((2, states, moves)), np.zeros((len(self._tails), moves))
        filled = stages, known[0], reach
        _differentiate(self._tables, self._moves, self._links, point.policy, point.values, filled)
        stages[:, range(moves), range(moves)] = point.height - known[0]
        known += point.height * (pull - 1)
        inverses = np.linalg.inv(stages)[..., :moves]
        to_policy, to_values = inverses[:, :moves], np.ascontiguousarray(inverses[:, moves:])

        coupling = np.zeros((len(reach), agents, agents))
        _couple(self._tails, to_values, reach, self.owners, coupling)
        solve, flips = self._factored(coupling)
        values = solve(np.einsum("snm,csm->snc", to_values, known).reshape(-1, 2))
        values = np.ascontiguousarray(values.T).reshape(2, states, agents)
        _carry_back(self._tails, self._links.columns, reach, self.owners, values, known)
        policy = np.einsum("skm,csm->csk", to_policy, known)
        sign = (-1) ** flips * np.linalg.slogdet(stages).sign.prod()
        return Linearised(Point(policy[0], values[0], 0.0), Point(policy[1], values[1], 1.0), sign)

    def _factored(self, coupling: Array) -> tuple[Callable[[Array], Array], Any]:
        """A solver for the identity less `coupling[link, agent, agent]`, and the changes of sign in it."""
        starts, columns, _, states = self._links
        size = states * coupling.shape[1]
        if size <= MOST_DENSE or coupling.size > MOST_FILLED * size**2:
            table, lapack = np.eye(size), scipy.linalg.lapack
            table.reshape(states, -1, states, coupling.shape[1])[self._tails, :, columns] -= coupling
            factors, swaps, _ = lapack.dgetrf(table.T, overwrite_a=True)
            flips = np.count_nonzero(swaps != np.arange(size)) + np.count_nonzero(factors.diagonal() < 0)
            return lambda known: lapack.dgetrs(factors, swaps, known, trans=1)[0], flips
        blocks = scipy.sparse.bsr_array((coupling, columns.astype(int), starts.astype(int)), (size, size))
        matrix = (scipy.sparse.eye_array(size) - blocks).tocsc()
        try:
            lu = scipy.sparse.linalg.splu(matrix, "MMD_AT_PLUS_A", 0.01, options={"SymmetricMode": True})
        except RuntimeError as error:
            raise np.linalg.LinAlgError from error
        return lu.solve, _swaps(lu.perm_r[lu.perm_c]) + np.count_nonzero(lu.U.diagonal() < 0)


def _swaps(order: Array) -> int:
    """How many exchanges make this permutation: its length, less its cycles."""
    graph = scipy.sparse.csr_array((np.ones(len(order)), order, np.arange(len(order) + 1)))
    return len(order) - scipy.sparse.csgraph.connected_components(graph)[0]


@kernel
def _differentiate(model: Any, moves: Array, links: Sparse, policy: Array, values: Array, out: Any) -> None:
    """Fill in each state's matrix but for its diagonal, the negative losses, and `reach[link, move]`."""
    (starts, columns, entries, states), stop_probability, rewards, first_rows = model
    stages, gains, reach = out
    (joints, agents), count = moves.shape, policy.shape[1]
    link_to = np.zeros(states, np.uint64)
    for state in range(states):
        for link in range(links.starts[state], links.starts[state + 1]):
            link_to[links.columns[link]] = link
        for joint in range(joints):
            row = first_rows[state] + joint
            for agent in range(agents):
                move, others = moves[joint, agent], 1.0
                stages[state, move, count + agent] = 1
                stages[state, count + agent, move] = policy[state, move]
                for other in range(agents):
                    others *= policy[state, moves[joint, other]] if other != agent else 1.0
                here = values[state, agent]  # differences from it keep their digits in a long game
                gain = rewards[row, agent] - stop_probability[row] * here
                for entry in range(starts[row], starts[row + 1]):
                    gain += entries[entry] * (values[columns[entry], agent] - here)
                    reach[link_to[columns[entry]], move] += others * entries[entry]
                gains[state, move] += others * gain
                for other in range(agents):
                    stages[state, move, moves[joint, other]] -= others * gain


@kernel
def _couple(tails: Array, to_values: Array, reach: Array, owners: Array, coupling: Array) -> None:
    """How each agent's value follows each one's in a next state, once all have changed their play."""
    for link in range(len(tails)):
        for move in range(len(owners)):
            for agent in range(coupling.shape[1]):
                coupling[link, agent, owners[move]] += to_values[tails[link], agent, move] * reach[link, move]


@kernel
def _carry_back(tails: Array, heads: Array, reach: Array, owners: Array, values: Array, known: Array) -> None:
    """Add to each move what changes in the values of the next states add to it."""
    for change in range(len(values)):
        for link in range(len(tails)):
            for move in range(len(owners)):
                later = values[change, heads[link], owners[move]]
                known[change, tails[link], move] += reach[link, move] * later
