# %% [markdown]
# # Solutions: theory
#
# These answer [the exercises](../01_theory.ipynb#Exercises). Each cell runs by itself, in a fresh kernel. It
# prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Further.** With a step of $1/n$ the earliest targets, which were made from an empty table, count as much
# as the latest ones. The theorem promises convergence, and says nothing of its speed.

# %%
import numpy as np

from heaters_lib import envs, exact

room = envs.heaters("cooperative")
optimal = exact.value_iteration(room, steps=None).q.reshape(20, 4)
time_spent = exact.occupancy(room, exact.uniform_policy(room), steps=250) / 250


def error(power):
    """Of the notebook's `q_learning`, with a step of 1 / n ** power."""
    env, rng = room.env(1), np.random.default_rng(0)
    q, visits = np.zeros((20, 4)), np.zeros((20, 4))
    for _ in range(400):
        s = env.reset()
        for _ in range(250):
            a = rng.integers(4)
            s_next, rewards, _ = env.step(divmod(a, 2))
            visits[s, a] += 1
            q[s, a] += (rewards.sum() + 0.9 * q[s_next].max() - q[s, a]) / visits[s, a] ** power
            s = s_next
    return time_spent @ abs(q - optimal).mean(axis=1)


errors = np.array([error(1), error(0.6)])
print(f"The mean error is {errors[0]:.2f} with a step of 1/n, and {errors[1]:.2f} with n^-0.6.")
assert errors[0] > 5 * errors[1]

# %% [markdown]
# ## Exercise 2
#
# **At about 0.34.** ε-greedy takes the better action with probability $0.9 + 0.1 / 2 = 0.95$. Boltzmann's
# rule does so if the odds $e^{1/\tau}$ are 19 to 1, so $\tau = 1 / \ln 19$.

# %%
import numpy as np

from heaters_lib import agents

temperature = 1 / np.log(19)
better, worse = agents.softmax(np.array([1.0, 0.0]), temperature)
print(f"At a temperature of {temperature:.2f}, the probabilities are {better:.2f} and {worse:.2f}.")
assert np.isclose(better, 0.95)

# %% [markdown]
# ## Exercise 3
#
# **Each takes its first action with probability 2/3.** Against that, both of the other's actions earn 14/3,
# so no change gains anything. At any other probability, one of the two actions is better than the mixture.

# %%
import numpy as np
import pandas as pd

from heaters_lib import envs, exact

probabilities = np.linspace(0, 1, 13)
gains = [exact.best_response_gain(envs.chicken(), [[[p, 1 - p]]] * 2, steps=1).max() for p in probabilities]
table = pd.DataFrame({"Probability of the first action": probabilities, "Gain from deviating": gains})
print(table.round(2).to_string(index=False))
assert np.allclose(probabilities[np.array(gains) < 1e-9], [2 / 3]) and min(gains) < 1e-9

# %% [markdown]
# ## Exercise 4
#
# **Replace `max` by `mean`.** The next action is then a random one, and not the best, so the backups do
# *policy evaluation*. The starting temperature is worth about 1.03, the mean of its row.

# %%
import numpy as np

from heaters_lib import envs, exact

room = envs.heaters("cooperative")
P, R = room.transitions.reshape(20, 4, 20), 2.0 * (np.arange(20) == 13)
q = np.zeros((20, 4))
for _ in range(300):
    q = P @ (R + 0.9 * q.mean(axis=1))
by_backups, by_library = q[9].mean(), exact.evaluate(room, exact.uniform_policy(room), steps=None).sum()
print(f"The backups give {by_backups:.4f}, and exact.evaluate gives {by_library:.4f}.")
assert np.isclose(by_backups, by_library) and round(by_backups, 2) == 1.03
