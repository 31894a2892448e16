# %% [markdown]
# # Solutions: why the heaters clash

# %%
from heaters_lib import envs, exact

room = envs.heaters("mixed", "hard")
price = exact.price_of_anarchy(room)

# %% [markdown]
# ## Exercise 1
#
# Yes. The tug of war stays, but the temperatures between the targets now pay something. The optimum hardly
# visits them, so it gains little.

# %%
soft = envs.heaters("mixed", "soft")
print(f"A price of {price:.2f} falls to {exact.price_of_anarchy(soft):.2f}")
assert 1 < exact.price_of_anarchy(soft) < 0.7 * price
assert exact.team_optimum(soft) < 1.03 * exact.team_optimum(room)

# %% [markdown]
# ## Exercise 2
#
# The optimum changes more. It lives by holding one temperature, which noise spoils. At the equilibrium the
# temperature wanders anyway.

# %%
noisy = envs.heaters("mixed", "hard", noise_sd=0.5)
optima = [exact.team_optimum(game) for game in (room, noisy)]
sums = [exact.find_equilibria(game).payoff[0].sum().item() for game in (room, noisy)]
print(f"Optimum {optima[0]:.0f} to {optima[1]:.0f}, equilibrium {sums[0]:.0f} to {sums[1]:.0f}")
assert abs(optima[1] - optima[0]) > abs(sums[1] - sums[0])
assert exact.price_of_anarchy(noisy) < price

# %% [markdown]
# ## Exercise 3
#
# Half. On a frontier of slope $-1$, Nash's solution splits equally whatever the fallbacks leave over.

# %%
frontier, fallback = exact.pareto_frontier(room), exact.find_equilibria(room).payoff.values[0]
before, after = (exact.bargaining_solution(frontier, point) for point in (fallback, (200, fallback[1])))
assert abs((after[0] - before[0]) / (200 - fallback[0]) - 0.5) < 0.01
