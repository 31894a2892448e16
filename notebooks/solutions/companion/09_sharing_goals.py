# %% [markdown]
# # Solutions: sharing goals

# %%
import numpy as np
from scipy.special import softmax

from heaters_lib import agents, envs, exact, train
from heaters_lib.agents.negotiating.fpd import pool


def bells(*centres):
    return softmax(-((np.arange(20) - np.array(centres)[:, None]) ** 2) / (2 * 0.5**2), axis=1)


# %% [markdown]
# ## Exercise 1
#
# The logarithm of each is a parabola, and the pool's is their weighted mean: a parabola of the same width,
# centred on $(1 - w)$ times one's own target plus $w$ times the other's. Heater 1's centre is $11 + 3w$,
# which is nearest to 12 once $w > 1/6$. By symmetry heater 2's is then nearest to 13.

# %%
ideals = bells(11, 14)
assert np.allclose(np.exp(pool(ideals, 0, 0.2, "geometric")), bells(11 + 3 * 0.2)[0])
for weight, peaks in ((0.16, [11, 14]), (0.17, [12, 13])):
    assert [pool(ideals, seat, weight, "geometric").argmax() for seat in range(2)] == peaks

# %% [markdown]
# ## Exercise 2
#
# With 11 and 13 the pool aims at 12, which pays nobody. With 12 and 13 there is no temperature in between, so
# the pool is content with either target, and one heater or the other is paid at nearly every step.

# %%
sums, epsilon = [], agents.BERKA_2018["epsilon"]
for targets in ((11, 13), (12, 13)):
    room = envs.heaters(targets=targets)
    learner = agents.FPD(ideals=bells(*targets), sharing=0.5, pooling="geometric", gamma=1, epsilon=epsilon)
    sums.append(exact.evaluate(room, train(room, learner, episodes=500, runs=2).policy).sum("agent").mean())
print(f"{sums[0].item():.0f} against {sums[1].item():.0f}")
assert sums[1] > 450 and sums[0] < 200
