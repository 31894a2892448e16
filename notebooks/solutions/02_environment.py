# %% [markdown]
# # Solutions: the experiment

# %%
import numpy as np

from heaters_lib import envs, exact

# %% [markdown]
# ## Exercise 1
#
# A standard deviation of 0.28: the published plateau leaves very little room for more noise.

# %%
levels = np.arange(20, 35) / 100
largest = max(sd for sd in levels if exact.team_optimum(envs.heaters("cooperative", noise_sd=sd)) >= 900)
assert largest == 0.28

# %% [markdown]
# ## Exercise 2
#
# At 18 degrees, and then at 7, no number of heaters brings the drift near zero: the room's loss of
# $0.05 s + 0.02$ falls between two multiples of 0.65, so the temperature keeps slipping a degree either way.

# %%
optima = {
    target: exact.team_optimum(envs.heaters("cooperative", targets=(target, target)))
    for target in range(5, 19)
}
assert set(sorted(optima, key=optima.get)[:2]) == {7, 18}

# %% [markdown]
# ## Exercise 3
#
# About 462 and 461: nearly the whole joint optimum, with almost nothing for the other heater.

# %%
served = [exact.value_iteration(envs.heaters("mixed"), weights=weights).value for weights in ((1, 0), (0, 1))]
assert np.allclose(served, [462, 461], atol=0.5)
