"""Exact values by dynamic programming, on the same game that training samples.

Each function takes `steps` (undiscounted) or `steps=None` (no horizon, with the game's discount); `discount=`
overrides either. A policy is [agent, state, action], a joint one [state, a1, ..., an], or a whole result.
Without `steps`, a policy brings its own criterion, or else the game does. Where nobody chose a horizon,
returns are counted over 500 steps, and equilibrium is judged without one. See docs/exact.md.
"""

from heaters_lib.exact.anarchy import price_of_anarchy
from heaters_lib.exact.average_reward import long_run, long_run_shares
from heaters_lib.exact.best_response_dynamics import find_equilibria
from heaters_lib.exact.best_responses import best_response, best_response_gain, reply_values
from heaters_lib.exact.credit_assignment import credit, policy_gradient
from heaters_lib.exact.deviations import impulse_response
from heaters_lib.exact.evaluation import action_values, evaluate, occupancy, state_values, with_exploration
from heaters_lib.exact.frontier import bargaining_solution, pareto_frontier
from heaters_lib.exact.matches import match_record
from heaters_lib.exact.named_strategies import recognise, strategy
from heaters_lib.exact.optimum import team_optimum, value_iteration
from heaters_lib.exact.policies import uniform_policy
from heaters_lib.exact.shapley import equilibrium_iteration, minimax_iteration
from heaters_lib.exact.stationary.search import stationary_equilibrium

__all__ = [
    "action_values",
    "bargaining_solution",
    "best_response",
    "best_response_gain",
    "credit",
    "equilibrium_iteration",
    "evaluate",
    "find_equilibria",
    "impulse_response",
    "long_run",
    "long_run_shares",
    "match_record",
    "minimax_iteration",
    "occupancy",
    "pareto_frontier",
    "policy_gradient",
    "price_of_anarchy",
    "recognise",
    "reply_values",
    "state_values",
    "stationary_equilibrium",
    "strategy",
    "team_optimum",
    "uniform_policy",
    "value_iteration",
    "with_exploration",
]
