# %% [markdown]
# # Solutions: cooperative against mixed

# %%
import numpy as np

from heaters_lib import agents, envs, exact, replication, stats, train

game = envs.heaters("mixed", "hard")
q = agents.QLearning(**agents.BERKA_2018)

# %% [markdown]
# ## Exercise 1
#
# The learner: against Q-learning, WoLF-PHC wins from either seat.

# %%
pair = [q, agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **agents.BERKA_2018)]
q_first, wolf_second = stats.plateau(train(game, pair, runs=5)).mean("run").values
wolf_first, q_second = stats.plateau(train(game, pair[::-1], runs=5)).mean("run").values
seat = (q_first + wolf_first - q_second - wolf_second) / 2
learner = (wolf_first + wolf_second - q_first - q_second) / 2
print(f"The first seat is worth {seat:.0f}, and WoLF-PHC {learner:.0f}")
assert learner > seat > 0

# %% [markdown]
# ## Exercise 2
#
# They earn less. More careful learners come nearer to the equilibrium, which is poor for both.

# %%
sums = [replication.level(train(game, q.replace(alpha=a), runs=5)).median() for a in (0.9, 0.1, 0.02)]
assert sums[0] > sums[1] > sums[2]

# %% [markdown]
# ## Exercise 3
#
# About 230 each, far above what either learns to earn.

# %%
first = exact.value_iteration(game, 250, weights=(1, 0)).value
second = exact.value_iteration(game.replace(start=np.eye(20)[11]), 250, weights=(0, 1)).value
assert np.allclose([first, second], 230, atol=3)
