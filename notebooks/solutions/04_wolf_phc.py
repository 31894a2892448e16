# %% [markdown]
# # Solutions: WoLF-PHC
#
# These answer [the exercises](../04_wolf_phc.ipynb#Exercises). Each cell runs by itself, in a fresh kernel.
# It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **To $(0, 0.35, 0.375, 0.275)$.** Each action gives up $0.3 / 3 = 0.1$, but the first has only 0.05. That
# leaves $(0, 0.35, 0.2, 0.1)$, and 0.35 to hand out. The last two actions tie, and get 0.175 each. The cell
# follows the notebook's `climb`.

# %%
import numpy as np
import pandas as pd

policy, values, delta = np.array([0.05, 0.45, 0.3, 0.2]), np.array([0, 1, 2, 2]), 0.3
given = np.minimum(policy, delta / (len(policy) - 1))
greedy = values == values.max()
after = policy - given + greedy * given.sum() / greedy.sum()
print(pd.DataFrame({"Before": policy, "Gives up": given, "After": after}).rename_axis("Action").round(3))
assert np.allclose(after, [0, 0.35, 0.375, 0.275])

# %% [markdown]
# ## Exercise 2
#
# **Paper.** It wins half the time and loses a quarter, so it earns 0.25 a play, where rock earns 0 and
# scissors −0.25. A fixed opponent never punishes a bias, so there is no reason to mix. With $\alpha = 0.1$
# the values are noisy and sometimes change places, so the policy hovers near pure paper without always
# staying there.

# %%
from heaters_lib import agents, envs, train

learner = agents.WoLFPHC(alpha=0.1, gamma=0, epsilon=0.1, delta_win=0.002, delta_lose=0.008)
players = [learner, agents.Fixed([0.5, 0.25, 0.25])]
result = train(envs.rock_paper_scissors(), players, episodes=1, steps=4000, runs=40)
policies = result.policy.sel(agent=0, state=0).values
rock, paper, scissors = policies.mean(axis=0)
print(f"The mean of 40 final policies: rock {rock:.2f}, paper {paper:.2f}, scissors {scissors:.2f}.")
print(f"Paper's probability ranges from {policies[:, 1].min():.2f} to {policies[:, 1].max():.2f}.")
assert paper > 0.9

# %% [markdown]
# ## Exercise 3
#
# **Only the correct average is a policy.** A policy's probabilities sum to 1. At the target temperature the
# correct average does, and the printed one sums to almost 0.

# %%
from heaters_lib import agents, envs, train

wolf = agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **agents.BERKA_2018)
for name, as_printed, total in (("Correct", False, 1), ("As printed", True, 0)):
    result = train(envs.heaters("cooperative"), wolf.replace(as_printed=as_printed), runs=1)
    off, on = result.agent0_average.values[0, 13]
    print(f"{name}, at 13 degrees: off {off:z.4f}, on {on:z.4f}, sum {off + on:z.4f}")
    assert abs(off + on - total) < 1e-3
