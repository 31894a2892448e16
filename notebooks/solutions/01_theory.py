# %% [markdown]
# # Solutions: theory

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train

# %% [markdown]
# ## Exercise 1
#
# Further. With a step of $1/n$ the earliest targets, made from an empty table, keep their weight for
# good. The theorem promises convergence, and says nothing of its speed. `CentralisedQ` is the same learner,
# compiled.

# %%
room = envs.heaters("cooperative")
optimal = exact.value_iteration(room, steps=None).values[9]


def error(power):
    learner = agents.CentralisedQ(alpha=schedules.Hyperbolic(power=power, clock="visit"), epsilon=1)
    return abs(train(room, learner, 400, 250, runs=5).agent0_values.values[:, 9, 0] - optimal).mean()


assert error(1) > 5 * error(0.6)

# %% [markdown]
# ## Exercise 2
#
# ε-greedy takes it with probability 0.95, so $e^{1/\tau} = 19$ and $\tau = 1 / \ln 19 \approx 0.34$.

# %%
assert np.isclose(agents.softmax(np.array([1.0, 0.0]), 1 / np.log(19))[0], 0.95)

# %% [markdown]
# ## Exercise 3
#
# Each takes its first action with probability 2/3, which leaves the other indifferent.

# %%
chances = np.linspace(0, 1, 31)
gains = [exact.best_response_gain(envs.chicken(), [[[p, 1 - p]]] * 2, steps=1).max() for p in chances]
assert np.isclose(chances[np.argmin(gains)], 2 / 3) and min(gains) < 1e-9

# %% [markdown]
# ## Exercise 4
#
# Replace `max` by `mean`: the next action is then a random one, and not the best. The starting temperature is
# worth about 1.03, the mean of its row.

# %%
room = envs.heaters("cooperative")
P, R = room.transitions.reshape(20, 4, 20), 2.0 * (np.arange(20) == 13)
q = np.zeros((20, 4))
for _ in range(300):
    q = P @ (R + 0.9 * q.mean(axis=1))
assert np.isclose(q[9].mean(), exact.evaluate(room, exact.uniform_policy(room), steps=None).sum())
assert round(q[9].mean(), 2) == 1.03
