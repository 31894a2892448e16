# %% [markdown]
# # Solutions: the course of learning
#
# These answer [the exercises](../../companion/15_dynamics.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **At 3/5.** The stag is the better response to a partner that hunts it with a probability over 3/5, so the
# border crosses the diagonal there. The stag's basin grows from about a sixth of the starts to over a third.

# %%
import numpy as np

from heaters_lib import dynamics, envs

richer, basins = np.array([[5, 0], [3, 3]]), []
for game in (envs.stag_hunt(), envs.matrix_game(richer, richer.T)):
    course = dynamics.batch(game, dynamics.grid(game, 100), alpha=0.1, beta=1, updates=1000, every=1000)
    basins.append((course.isel(time=-1, state=0, action=0) > 0.9).all("agent"))  # by start (y, x)
before, after = basins
print(f"On the diagonal, the first start that reaches the stag is {after.x[np.diag(after)].min():.3f}.")
print(f"The stag's basin grows from {before.mean():.0%} of the starts to {after.mean():.0%}.")
assert (np.diag(after) == (after.x > 3 / 5)).all()
assert abs(before.mean() - 1 / 6) < 0.02 and 1 / 3 < after.mean() < 0.4

# %% [markdown]
# ## Exercise 2
#
# **Yes.** Defecting gains at once, and its cost comes later. At a discount of 0.6 hardly any start leads to
# cooperation, and at 0.9 nearly all do. The tipping point matters only in between.

# %%
import numpy as np

from heaters_lib import dynamics, envs

willing, prosperous, shares = np.tile([0.95, 0.05], (2, 2, 1)), 1, []
for discount in (0.6, 0.75, 0.9):
    game = envs.ecological_public_good(discount=discount)
    starts = dynamics.grid(game, 100, prosperous, rest=willing)
    course = dynamics.batch(game, starts, alpha=0.1, beta=1, updates=1000, every=1000)
    shares.append((course.isel(time=-1, state=prosperous, action=0) > 0.9).all("agent").mean().item())
    print(f"At a discount of {discount}, {shares[-1]:.0%} of the starts lead to cooperation.")
assert shares[0] < 0.02 and 0.2 < shares[1] < 0.8 and shares[2] > 0.98

# %% [markdown]
# ## Exercise 3
#
# **It now predicts about what the runs earn.** The equal heaters were balanced on a border between two
# basins, one for each way to share the work. Any difference tips them into one, as luck does in a run.

# %%
from heaters_lib import agents, dynamics, envs, stats, train

room, heater = envs.heaters("cooperative"), agents.QLearning(alpha=0.002, temperature=0.3)
equal, unequal = (
    stats.plateau(dynamics.expected(room, [heater, other], 600, noise=False)).mean().item()
    for other in (heater, heater.replace(initial_q=[0, 0.01]))
)
sampled = stats.plateau(train(room, heater, 600, runs=40)).mean().item()
print(f"The drift alone gives each heater {equal:.0f} if they start equal, and {unequal:.0f} if not.")
print(f"Sampled runs earn {sampled:.0f}.")
assert equal < sampled - 100 and abs(unequal - sampled) < 5
