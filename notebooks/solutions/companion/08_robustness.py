# %% [markdown]
# # Solutions: how robust are the 2018 conclusions?

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, stats, sweep, train

game = envs.heaters("mixed", "hard")
equilibrium = exact.find_equilibria(game).policy[0]
learner = agents.QLearning(alpha=0.9, epsilon=schedules.Hyperbolic(scale=40))

# %% [markdown]
# ## Exercise 1
#
# Heater 1 collects its head start early. After that the room has forgotten where it began, and the balance
# point of 12.6 gives heater 2 a little more in every step, which in the end outweighs any fixed prize.

# %%
leads = {steps: -np.diff(exact.evaluate(game, equilibrium, steps=steps)).item() for steps in (100, 500, 5000)}
print({steps: round(lead, 1) for steps, lead in leads.items()})
assert leads[100] > leads[500] > 0 > leads[5000]

# %% [markdown]
# ## Exercise 2
#
# Exploration helps up to a rate of about 0.3, but even then it earns less than Q-learning does at
# $\alpha = 0.9$. Exploration is as frequent at a target as between the targets, and is drawn anew at each
# step.

# %%
rates = np.linspace(0, 1, 21)
sums = [float(exact.evaluate(game, exact.with_exploration(game, equilibrium, rate)).sum()) for rate in rates]
best = rates[np.argmax(sums)]
plateau = stats.interval(stats.plateau(train(game, learner, episodes=1000, runs=10)).sum("agent"))
print(f"epsilon {best:.2f} earns {max(sums):.0f}; Q-learning earns {plateau:.0f}")
assert 0.2 <= best <= 0.4 and sums[0] < max(sums) < plateau.low

# %% [markdown]
# ## Exercise 3
#
# A balance point of 12.5 would be fair with a fair start. The room has to lean towards heater 2 by a few
# tenths of a degree more to make up for starting on heater 1's side.

# %%
points = np.linspace(11.5, 13.5, 5)
swept = sweep(
    lambda balance: envs.heaters(offset=balance * (1 - 0.95) - 0.65),
    learner,
    {"balance": points},
    episodes=1000,
    runs=10,
)
lead = (swept.plateau.sel(agent=0) - swept.plateau.sel(agent=1)).mean("run").values
crossing = np.interp(0, -lead, points)
print(f"the lead changes hands at {crossing:.1f}")
assert (np.diff(lead) < 0).all() and 12.6 < crossing < 13.3
