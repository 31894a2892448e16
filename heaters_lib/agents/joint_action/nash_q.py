"""Nash Q-learning (Hu and Wellman, 2003)."""

import numpy as np

from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import common_state, solvable, two_players
from heaters_lib.agents.rows import count_equal
from heaters_lib.equilibria.nash_rules import best_nash_into, lemke_howson_into
from heaters_lib.equilibria.pure import write_pure
from heaters_lib.equilibria.solvers import NashRule, nash_option
from heaters_lib.equilibria.tables import expected
from heaters_lib.learner import About, Seat, spare
from heaters_lib.support.checks import Array


class NashQ(EveryonesQ):
    """Nash-Q: plays its part of a Nash equilibrium of each state's Q-values.

    It sees both actions and both rewards, and needs two players that see the same state.

    Parameters
    ----------
    rule : {"highest-sum", "selfish", "first", "second"}
        Which equilibrium to select, as in `equilibria.nash`. Two "selfish" learners may select different
        ones. "first" is much the fastest with many actions.

    Notes
    -----
    It keeps a table for each agent i. After the joint action a in state s has led to the state s'::

        Q[i][s, a] += alpha * (r[i] + gamma * V[i][s'] - Q[i][s, a])
        V[i][s] = what i expects in the selected equilibrium of the game Q[0][s], Q[1][s]

    A result holds Q as `agent0_joint_q` and V as `agent0_values`.

    Examples
    --------
    Two of them learn to hunt the stag, the better of two pure equilibria.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.stag_hunt(), agents.NashQ(), episodes=10, runs=1)
    >>> result.agent0_values.values.ravel().round(2)
    array([4., 4.])
    """

    about = About(
        title="Nash-Q",
        guarantee="Converges if every stage game met has a global optimum, or every one a saddle point.",
        authors="Hu and Wellman (2003)",
        citation="hu2003",
        departures="The default rule and rates are ours; `HU_WELLMAN_2003` holds the paper's rates.",
        checked="paper",
    )
    requires = (two_players, common_state, solvable)

    rule: NashRule = "highest-sum"

    def start(self, seat: Seat) -> None:
        super().start(seat)
        follows_path, self.selection = nash_option(self.rule, seat.index)
        self.solver = lemke_howson_into if follows_path else best_nash_into
        self.basis = np.zeros((seat.states, sum(seat.action_counts)), bool)
        self.row, self.column = map(spare, seat.action_counts)
        self._both_playable = seat._mask.playable if seat._mask else None
        self._stage = spare((2, seat.joint_actions))

    def solve(self, state: int) -> None:
        q = self.joint_q[state]
        joint = self._sole_equilibrium(state)
        if joint >= 0:
            write_pure(self.row, joint // len(self.column))
            write_pure(self.column, joint % len(self.column))
        else:
            self._solve_stage(state, self._both_playable)
        for agent in range(2):
            self.values[state, agent] = expected(q[agent], self.row, self.column)
        self.adopt(state, self.column if self.seat else self.row)

    def _solve_stage(self, state: int, playable: Array | None) -> None:
        """Copies of an action would change which equilibrium comes first, so they are left out."""
        q = self.joint_q[state]
        if playable is None:
            self.solver(q[0], q[1], self.selection, self.basis[state], self.row, self.column)
            return
        rows, columns, cells = playable[0, state, : len(self.row)], playable[1, state, : len(self.column)], 0
        for i in range(len(rows)):
            for j in range(len(columns)):
                if rows[i] and columns[j]:
                    self._stage[0, cells], self._stage[1, cells] = q[0, i, j], q[1, i, j]
                    cells += 1
        m, n = count_equal(rows, True), count_equal(columns, True)
        first, second = self._stage[0, :cells].reshape(m, n), self._stage[1, :cells].reshape(m, n)
        self.solver(first, second, self.selection, self.basis[state, : m + n], self.row[:m], self.column[:n])
        _spread(self.row, rows, m)
        _spread(self.column, columns, n)


def _spread(strategy: Array, playable: Array, count: int) -> None:
    """Move the first `count` probabilities to the playable actions."""
    for action in range(len(strategy) - 1, -1, -1):
        count -= playable[action]
        strategy[action] = strategy[count] if playable[action] else 0.0
