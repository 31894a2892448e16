# %% [markdown]
# # Solutions: many heaters
#
# These answer [the exercises](../../companion/03_many_heaters.ipynb#Exercises). Each cell runs by itself, in
# a fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **The share is $1/n$.** The sum has variance $n/4$, of which one agent supplies $1/4$.
#
# The gradient of $\log \pi$ is $\pm(1/2, -1/2)$, with squared length $1/2$, and the mean gradient has squared
# length $1/8$. If $A$ is the value less its baseline, the variance is therefore $E[A^2]/2 - 1/8$. With no
# baseline $E[A^2] = (n^2 + n)/4$. With the state's value it is $n/4$. With COMA's it is $1/4$ whatever $n$
# is: the others cancel, and the variance is zero.

# %%
import numpy as np
import pandas as pd

from heaters_lib import envs, exact

baselines, rows = ("none", "state", "counterfactual"), {}
for n in (2, 3, 8):
    total = np.indices((2,) * n).sum(axis=0)[None, ..., None]
    game = envs.MarkovGame.from_arrays(np.ones(total.shape), total[None], [1], discount=0)
    policy = exact.uniform_policy(game)
    variances = [exact.policy_gradient(game, policy, baseline).variance[0] for baseline in baselines]
    rows[f"{n} agents"] = row = [exact.credit(game, policy)[0], *variances]
    assert np.allclose(row, [1 / n, (n**2 + n - 1) / 8, (n - 1) / 8, 0])
print(pd.DataFrame(rows, ["Share", *(f"Variance, baseline {name}" for name in baselines)]).round(3))

# %% [markdown]
# ## Exercise 2
#
# **Only the one without a baseline.** Every value rises by the same amount, which either baseline subtracts
# again. Without one, the constant is multiplied by $\nabla \log \pi$, whose sign is random, and swamps the
# gradient.

# %%
import numpy as np

from heaters_lib import envs, exact

room = envs.heaters("cooperative", "hard")
richer, policy = room.replace(rewards=room.rewards + 100), exact.uniform_policy(room)
ratios = []
for baseline in ("none", "state", "counterfactual"):
    before, after = (exact.policy_gradient(game, policy, baseline).variance[0] for game in (room, richer))
    ratios.append(after / before)
    print(f"Baseline {baseline}: the variance is multiplied by {ratios[-1]:,.0f}.")
assert ratios[0] > 10_000 and np.allclose(ratios[1:], 1)

# %% [markdown]
# ## Exercise 3
#
# **It comes within 1% of the optimum, by neglecting one heater.** It holds the room at one heater's target,
# and gives the other almost nothing. The neglected heater would gain by disobeying, so the plan is no
# equilibrium: it needs the controller to stay.

# %%
from heaters_lib import agents, envs, exact, schedules, train

mixed = envs.heaters("mixed", "hard")
settling = schedules.Hyperbolic(clock="visit", power=0.6)
controller = agents.CentralisedQ(alpha=settling, epsilon=agents.BERKA_2018["epsilon"])
policy = train(mixed, controller, episodes=1000, steps=500, runs=16).policy
earned, gain = exact.evaluate(mixed, policy), exact.best_response_gain(mixed, policy)
share, temptation = earned.sum("agent") / exact.team_optimum(mixed), gain.isel(agent=earned.argmin("agent"))
print(f"In 16 runs, the sum is at least {share.min():.1%} of the optimum.")
print(f"The poorer heater earns at most {earned.min('agent').max():.1f}.")
print(f"By disobeying it would gain at least {temptation.min():.0f}.")
assert share.min() > 0.99 and temptation.min() > 1
assert (earned.min("agent") < 0.05 * earned.max("agent")).all()
