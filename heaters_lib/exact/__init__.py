"""Exact values by dynamic programming, on the same game that training samples.

Each function takes `steps` (undiscounted) or `steps=None` (no horizon, with the game's discount); `discount=`
overrides either. A policy is [agent, state, action], a joint one [state, a1, ..., an], or a whole result.
Without `steps`, a policy brings its own criterion, or else the game does. Where nobody chose a horizon,
returns are counted over 500 steps, and equilibrium is judged without one. See docs/exact.md.
"""

from heaters_lib.exact.anarchy import price_of_anarchy as price_of_anarchy
from heaters_lib.exact.best_response_dynamics import find_equilibria as find_equilibria
from heaters_lib.exact.best_responses import best_response as best_response
from heaters_lib.exact.best_responses import best_response_gain as best_response_gain
from heaters_lib.exact.best_responses import reply_values as reply_values
from heaters_lib.exact.credit import credit as credit
from heaters_lib.exact.credit import policy_gradient as policy_gradient
from heaters_lib.exact.evaluation import action_values as action_values
from heaters_lib.exact.evaluation import evaluate as evaluate
from heaters_lib.exact.evaluation import occupancy as occupancy
from heaters_lib.exact.evaluation import state_values as state_values
from heaters_lib.exact.evaluation import with_exploration as with_exploration
from heaters_lib.exact.frontier import bargaining_solution as bargaining_solution
from heaters_lib.exact.frontier import pareto_frontier as pareto_frontier
from heaters_lib.exact.impulse_response import impulse_response as impulse_response
from heaters_lib.exact.long_run import long_run as long_run
from heaters_lib.exact.long_run import long_run_shares as long_run_shares
from heaters_lib.exact.matches import match_record as match_record
from heaters_lib.exact.named_strategies import recognise as recognise
from heaters_lib.exact.named_strategies import strategy as strategy
from heaters_lib.exact.optimum import team_optimum as team_optimum
from heaters_lib.exact.optimum import value_iteration as value_iteration
from heaters_lib.exact.policies import uniform_policy as uniform_policy
from heaters_lib.exact.shapley import equilibrium_iteration as equilibrium_iteration
from heaters_lib.exact.shapley import minimax_iteration as minimax_iteration
from heaters_lib.exact.stationary.search import stationary_equilibrium as stationary_equilibrium
