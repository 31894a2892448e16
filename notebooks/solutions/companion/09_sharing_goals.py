# %% [markdown]
# # Solutions: sharing goals
#
# These answer [the exercises](../../companion/09_sharing_goals.ipynb#Exercises). Each cell runs by itself, in
# a fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **From a weight of 1/6.** The logarithm of each bell curve is a parabola, and the pool's is their weighted
# mean: a parabola of the same width, centred on $(1 - w)$ times one's own target plus $w$ times the other's.
# Heater 1's centre is $11 + 3w$, which is nearest to 12 once $w > 1/6$. By symmetry heater 2's is then
# nearest to 13.

# %%
import numpy as np


def bell(centre):
    heights = np.exp(-((np.arange(20) - centre) ** 2) / (2 * 0.5**2))
    return heights / heights.sum()


def geometric_pool(own, other, weight):
    pooled = bell(own) ** (1 - weight) * bell(other) ** weight
    return pooled / pooled.sum()


for weight, expected in ((0.16, [11, 14]), (0.17, [12, 13]), (0.4, [12, 13])):
    first, second = geometric_pool(11, 14, weight), geometric_pool(14, 11, weight)
    print(f"At a weight of {weight}, the ideals peak at {first.argmax()} and {second.argmax()} degrees.")
    assert np.allclose(first, bell(11 + 3 * weight)) and [first.argmax(), second.argmax()] == expected

# %% [markdown]
# ## Exercise 2
#
# **The pair with 12 and 13.** With 11 and 13 the pool aims at 12, which pays nobody. With 12 and 13 there is
# no temperature in between, so the pool is content with either target, and one heater or the other is paid at
# nearly every step.

# %%
import numpy as np
from scipy.special import softmax

from heaters_lib import agents, envs, exact, stats, train

sums, epsilon = [], agents.BERKA_2018["epsilon"]
for targets in ((11, 13), (12, 13)):
    room = envs.heaters(targets=targets)
    ideals = softmax(-((np.arange(20) - np.array(targets)[:, None]) ** 2) / (2 * 0.5**2), axis=1)
    learner = agents.FPD(ideals=ideals, sharing=0.5, pooling="geometric", gamma=1, epsilon=epsilon)
    sums.append(stats.interval(exact.evaluate(room, train(room, learner, runs=10).policy).sum("agent")))
    print(f"With targets {targets}, the final policies earn a sum of {sums[-1]:.0f}.")
assert sums[0].high < 200 and sums[1].low > 450
