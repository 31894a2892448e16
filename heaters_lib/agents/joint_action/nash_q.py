"""Nash Q-learning (Hu and Wellman, 2003)."""

from heaters_lib.agents.joint_action.joint_q import EveryonesQ
from heaters_lib.agents.requirements import solvable, two_players
from heaters_lib.equilibria.solvers import NashRule, nash_kernel
from heaters_lib.equilibria.tables import expected
from heaters_lib.learner import About, Seat


class NashQ(EveryonesQ):
    """Plays its part of the Nash equilibrium that `rule` selects; see `equilibria.nash`."""

    about = About(
        title="Nash-Q",
        task="mixed",
        dynamic=True,
        guarantee="Converges if every stage game met has a global optimum, or every one a saddle point.",
        authors="Hu and Wellman (2003)",
        citation="hu2003",
        departures="The default rule and rates are ours; `HU_WELLMAN_2003` holds the paper's rates.",
        checked="paper",
    )
    requires = (two_players, solvable)

    rule: NashRule = "highest-sum"

    def start(self, seat: Seat) -> None:
        super().start(seat)
        self.solver, self.selection = nash_kernel(self.rule, seat.index)

    def solve(self, state: int) -> None:
        q = self.joint_q[state]
        row, column = self.solver(q[0], q[1], self.selection)
        for agent in range(2):
            self.values[state, agent] = expected(q[agent], row, column)
        self.adopt(state, column if self.seat else row)
