"""Solvers for matrix games (normal-form games), which are given as a table of payoffs for each player.

Find an equilibrium:

- `minimax`: the value and the optimal strategies of a zero-sum game.
- `nash`, `all_nash`: one Nash equilibrium of two players, or all of them.
- `correlated`, `coarse_correlated`: a distribution over the joint actions of any number of players.
- `stackelberg`: the best action for a leader to commit to, and the follower's reply.

Judge some play:

- `distance`: how much probability separates it from the correlated equilibria.
- `regret`: what each player would have gained by deviating.

Call a solver from compiled code, such as a learner's methods or a `numba.njit` function. These take NumPy
arrays, by position, and each compiles once on a machine:

- `solve_minimax`, `solve_correlated`, `solve_stackelberg`: the counterparts of the functions above.
- `best_nash`, `lemke_howson`: the two methods behind `nash`.
- `maximise`: any small linear program.

No player can gain more than 1e-9 of the range of its payoffs by deviating from a Nash or correlated
equilibrium that is returned. For games with several states, see `heaters_lib.exact`. The manual's page
"Equilibria" explains the concepts and the methods.
"""

from heaters_lib.equilibria.commitment import solve_stackelberg
from heaters_lib.equilibria.correlated_equilibrium import solve_correlated
from heaters_lib.equilibria.distances import distance, regret
from heaters_lib.equilibria.nash_rules import best_nash, lemke_howson
from heaters_lib.equilibria.simplex import maximise
from heaters_lib.equilibria.solvers import all_nash, coarse_correlated, correlated, minimax, nash, stackelberg
from heaters_lib.equilibria.zero_sum import solve_minimax

__all__ = [
    "all_nash",
    "best_nash",
    "coarse_correlated",
    "correlated",
    "distance",
    "lemke_howson",
    "maximise",
    "minimax",
    "nash",
    "regret",
    "solve_correlated",
    "solve_minimax",
    "solve_stackelberg",
    "stackelberg",
]
