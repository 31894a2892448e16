"""Solvers for matrix games. docs/equilibria.md lists the kernels that compiled code can call."""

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
