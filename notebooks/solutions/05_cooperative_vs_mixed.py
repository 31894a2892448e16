# %% [markdown]
# # Solutions: cooperative against mixed
#
# These answer [the exercises](../05_cooperative_vs_mixed.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **The learner matters more.** Against Q-learning, WoLF-PHC earns more from either seat. Being heater 1 helps
# too, but less.

# %%
import pandas as pd

from heaters_lib import agents, envs, stats, train

game, q = envs.heaters("mixed", "hard"), agents.QLearning(**agents.BERKA_2018)
pair = [q, agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **agents.BERKA_2018)]
q_first, wolf_second = stats.plateau(train(game, pair)).mean("run").values
wolf_first, q_second = stats.plateau(train(game, pair[::-1])).mean("run").values
plateaus = {"As heater 1": [q_first, wolf_first], "As heater 2": [q_second, wolf_second]}
print(pd.DataFrame(plateaus, ["Q-learning", "WoLF-PHC"]).round())

seat = (q_first + wolf_first - q_second - wolf_second) / 2
learner = (wolf_first + wolf_second - q_first - q_second) / 2
print(f"On average the first seat is worth {seat:.0f}, and being WoLF-PHC is worth {learner:.0f}.")
assert learner > seat > 0 and wolf_second > q_first and wolf_first > q_second

# %% [markdown]
# ## Exercise 2
#
# **They earn less.** The summed plateau falls from about 240 at $\alpha = 0.9$ to about 215 at 0.1, and 180
# at 0.02. More careful learners come nearer to the equilibrium, which is poor for both.

# %%
from heaters_lib import agents, envs, stats, train

game, q = envs.heaters("mixed", "hard"), agents.QLearning(**agents.BERKA_2018)
for alpha, expected in ((0.9, 240), (0.1, 215), (0.02, 180)):
    total = stats.interval(stats.plateau(train(game, q.replace(alpha=alpha))).sum("agent"))
    print(f"At α = {alpha}, the two plateaus sum to {total:.0f}.")
    assert abs(total.estimate - expected) < 6

# %% [markdown]
# ## Exercise 3
#
# **About 230 each.** That is far above what either learns to earn. Heater 1's half starts at 9 degrees, and
# heater 2's at 11, where the first half leaves the room.

# %%
import numpy as np

from heaters_lib import envs, exact

game = envs.heaters("mixed", "hard")
first = exact.value_iteration(game, 250, weights=(1, 0)).value
second = exact.value_iteration(game.replace(start=np.eye(20)[11]), 250, weights=(0, 1)).value
print(f"Heater 1 earns {first:.0f} in its half, and heater 2 earns {second:.0f} in the other.")
assert np.allclose([first, second], 230, atol=3)
