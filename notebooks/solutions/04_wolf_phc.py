# %% [markdown]
# # Solutions: WoLF-PHC

# %%
import numpy as np

from heaters_lib import agents, envs, train
from heaters_lib.agents.independent import hill_climbing

# %% [markdown]
# ## Exercise 1
#
# Each action gives up $0.3 / 3 = 0.1$, but the first has only 0.05. That leaves $(0, 0.35, 0.2, 0.1)$, and
# 0.35 to hand out. The last two actions tie, and get 0.175 each: $(0, 0.35, 0.375, 0.275)$.

# %%
policy = np.array([0.05, 0.45, 0.3, 0.2])
hill_climbing.climb(policy, np.array([0, 1, 2, 2]), 0.3)  # the library's climb works in place
assert np.allclose(policy, [0, 0.35, 0.375, 0.275])

# %% [markdown]
# ## Exercise 2
#
# Paper, which wins half the time and loses a quarter: it earns 0.25 a play, rock 0 and scissors −0.25. A
# fixed opponent never punishes a bias, so there is no reason to mix. With $\alpha = 0.1$ the values are noisy
# and sometimes change places, so the policy hovers near pure paper without staying there.

# %%
learner = agents.WoLFPHC(alpha=0.1, gamma=0, epsilon=0.1, delta_win=0.002, delta_lose=0.008)
players = [learner, agents.Fixed([0.5, 0.25, 0.25])]
result = train(envs.rock_paper_scissors(), players, episodes=1, steps=4000, runs=40)
rock, paper, scissors = result.policy.sel(agent=0, state=0).mean("run").values
assert paper > 0.8

# %% [markdown]
# ## Exercise 3
#
# At the target temperature, the correct average sums to 1 and the printed one to almost 0.

# %%
wolf = agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **agents.BERKA_2018)
for as_printed, total in ((False, 1), (True, 0)):
    result = train(envs.heaters("cooperative"), wolf.replace(as_printed=as_printed), episodes=100, runs=1)
    assert abs(result.agent0_average.values[0, 13].sum() - total) < 1e-3
