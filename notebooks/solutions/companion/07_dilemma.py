# %% [markdown]
# # Solutions: why the heaters clash
#
# These answer [the exercises](../../companion/07_dilemma.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Yes.** The tug of war stays, but the temperatures between the targets now pay something. The optimum
# hardly visits them, so it gains little.

# %%
from heaters_lib import envs, exact

prices, optima = {}, {}
for reward in ("hard", "soft"):
    room = envs.heaters("mixed", reward)
    prices[reward], optima[reward] = exact.price_of_anarchy(room), exact.team_optimum(room)
    print(f"With {reward} rewards the optimum is {optima[reward]:.0f}, and the price {prices[reward]:.2f}.")
assert 1 < prices["soft"] < 0.7 * prices["hard"] and optima["soft"] < 1.03 * optima["hard"]

# %% [markdown]
# ## Exercise 2
#
# **The optimum changes more, so the price falls.** The optimum lives by holding one temperature, which noise
# spoils. At the equilibrium the temperature wanders anyway, and the sum even rises.

# %%
import pandas as pd

from heaters_lib import envs, exact

rows = {}
for noise in (0.25, 0.5):
    room = envs.heaters("mixed", "hard", noise_sd=noise)
    equilibrium = exact.find_equilibria(room).payoff[0].sum().item()
    rows[f"Noise {noise}"] = [exact.team_optimum(room), equilibrium, exact.price_of_anarchy(room)]
table = pd.DataFrame(rows, ["Optimum", "Equilibrium", "Price"]).T
print(table.round(2))
change = table.diff().iloc[-1]
assert -change.Optimum > change.Equilibrium > 0 and change.Price < 0

# %% [markdown]
# ## Exercise 3
#
# **Half.** The frontier has a slope of about $-1$, and on such a line Nash's solution splits equally whatever
# the two fallbacks leave over.

# %%
from heaters_lib import envs, exact

room = envs.heaters("mixed", "hard")
frontier, fallback = exact.pareto_frontier(room), exact.find_equilibria(room).payoff.values[0]
before, after = (exact.bargaining_solution(frontier, point) for point in (fallback, (200, fallback[1])))
kept = (after[0] - before[0]) / (200 - fallback[0])
print(f"Its fallback rises from {fallback[0]:.0f} to 200.")
print(f"Its share rises from {before[0]:.0f} to {after[0]:.0f}, so it keeps {kept:.0%} of the rise.")
assert abs(kept - 0.5) < 0.01
