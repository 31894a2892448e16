# %% [markdown]
# # Solutions: how robust are the 2018 conclusions?
#
# These answer [the exercises](../../companion/08_robustness.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Heater 2 wins the long one.** Heater 1 collects its head start early. After that the room has forgotten
# where it began, and the balance point of 12.6 gives heater 2 a little more in every step, which in the end
# outweighs any fixed prize.

# %%
from heaters_lib import envs, exact

room = envs.heaters("mixed", "hard")
equilibrium, leads = exact.find_equilibria(room).policy[0], {}
for steps in (100, 500, 5000):
    first, second = exact.evaluate(room, equilibrium, steps=steps).values
    leads[steps] = first - second
    print(f"Over {steps} steps, heater 1's return less heater 2's is {leads[steps]:.1f}.")
assert leads[100] > leads[500] > 0 > leads[5000]

# %% [markdown]
# ## Exercise 2
#
# **No.** Exploration helps up to a rate of about 0.3, but even then the equilibrium earns less than
# Q-learning does at $\alpha = 0.9$. Exploration is as frequent at a target as between the targets, and is
# drawn anew at each step.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, stats, train

room = envs.heaters("mixed", "hard")
equilibrium, rates = exact.find_equilibria(room).policy[0], np.linspace(0, 1, 21)
sums = [float(exact.evaluate(room, exact.with_exploration(room, equilibrium, rate)).sum()) for rate in rates]
best = rates[np.argmax(sums)]
plateau = stats.interval(
    stats.plateau(train(room, agents.QLearning(**agents.BERKA_2018), runs=10)).sum("agent")
)
print(f"The equilibrium earns {sums[0]:.0f} without exploration.")
print(f"It earns most, {max(sums):.0f}, at a rate of {best:.2f}. Q-learning earns {plateau:.0f}.")
assert 0.2 <= best <= 0.4 and sums[0] < max(sums) < plateau.low

# %% [markdown]
# ## Exercise 3
#
# **Near 13.** A balance point of 12.5 would be fair with a fair start. The room has to lean towards heater 2
# by a few tenths of a degree more, to make up for starting on heater 1's side.

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, schedules, sweep


def room_with(balance):
    return envs.heaters(offset=balance * (1 - 0.95) - 0.65)


points = np.linspace(11.5, 13.5, 5)
learner = agents.QLearning(alpha=0.9, epsilon=schedules.Hyperbolic(scale=40))  # it ends at 0.04
plateau = sweep(room_with, learner, {"balance": points}, episodes=1000, runs=10).plateau
lead = (plateau.sel(agent=0) - plateau.sel(agent=1)).mean("run").values
crossing = np.interp(0, -lead, points)
print(pd.DataFrame({"Balance point": points, "Heater 1's lead": lead.round()}).to_string(index=False))
print(f"The lead changes hands at {crossing:.1f}.")
assert (np.diff(lead) < 0).all() and 12.6 < crossing < 13.3
