# %% [markdown]
# # Solutions: the experiment
#
# These answer [the exercises](../02_environment.ipynb#Exercises). Each cell runs by itself, in a fresh
# kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **A standard deviation of 0.28.** The optimum falls quickly as the noise grows, so the published plateau of
# about 900 leaves very little room for more noise.

# %%
import numpy as np
import pandas as pd

from heaters_lib import envs, exact

noises = pd.Index(np.arange(24, 33) / 100, name="Noise")
optima = pd.Series([exact.team_optimum(envs.heaters("cooperative", noise_sd=sd)) for sd in noises], noises)
print(optima.round().to_frame("Optimum"))
assert optima.is_monotonic_decreasing and noises[optima >= 900].max() == 0.28

# %% [markdown]
# ## Exercise 2
#
# **18 degrees, and then 7.** At these two, no number of heaters brings the drift near zero. The room's loss
# of $0.05 s + 0.02$ falls between two multiples of 0.65, so the temperature keeps slipping a degree either
# way. The table gives the least drift that the heaters can leave at each target. The high optima are where it
# is small, although it does not settle the order alone.

# %%
import numpy as np
import pandas as pd

from heaters_lib import envs, exact

targets = pd.Index(range(5, 19), name="Target")
table = pd.DataFrame(index=targets)
table["Optimum"] = [round(exact.team_optimum(envs.heaters("cooperative", targets=(s, s)))) for s in targets]
table["Least drift"] = [abs(0.65 * np.arange(3) - 0.05 * s - 0.02).min() for s in targets]
print(table.round(2))
assert list(table.Optimum.nsmallest(2).index) == [18, 7]

# %% [markdown]
# ## Exercise 3
#
# **About 462 for heater 1, and 461 for heater 2.** Either is nearly the whole joint optimum of 463, and
# leaves almost nothing for the heater that serves.

# %%
import numpy as np
import pandas as pd

from heaters_lib import envs, exact

room = envs.heaters("mixed")
policies = [exact.value_iteration(room, weights=weights).policy for weights in ((1, 0), (0, 1))]
earned = np.array([exact.evaluate(room, policy) for policy in policies])
print(pd.DataFrame(earned, ["Serving heater 1", "Serving heater 2"], ["Heater 1", "Heater 2"]).round(1))
assert np.allclose(earned.diagonal(), [462, 461], atol=0.5) and earned.min(axis=1).max() < 5
