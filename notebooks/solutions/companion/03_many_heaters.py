# %% [markdown]
# # Solutions: many heaters

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train

BASELINES = ("none", "state", "counterfactual")


def variances(game):
    policy = exact.uniform_policy(game)
    return np.array([exact.policy_gradient(game, policy, baseline).variance[0] for baseline in BASELINES])


# %% [markdown]
# ## Exercise 1
#
# **Paid the sum.**
#
# The sum has variance $n/4$, of which one agent supplies $1/4$, so its share is $1/n$.
#
# The gradient of $\log \pi$ is $\pm(1/2, -1/2)$, with squared length $1/2$, and the mean gradient has squared
# length $1/8$. If $A$ is the value less its baseline, the variance is therefore $E[A^2]/2 - 1/8$. With no
# baseline $E[A^2] = (n^2 + n)/4$. With the state's value it is $n/4$. With COMA's it is $1/4$ whatever $n$
# is: the others cancel, and the variance is zero.

# %%
for n in (2, 3, 8):
    total = np.indices((2,) * n).sum(axis=0)[None, ..., None]
    game = envs.MarkovGame.from_arrays(np.ones(total.shape), total[None], [1], discount=0)
    assert np.allclose(exact.credit(game, exact.uniform_policy(game)), 1 / n)
    assert np.allclose(variances(game), [(n**2 + n - 1) / 8, (n - 1) / 8, 0])

# %% [markdown]
# ## Exercise 2
#
# **A constant added to the reward.**
#
# Every value rises by the same amount, which either baseline subtracts again. Without one, the constant is
# multiplied by a score of random sign, and swamps the gradient.

# %%
room = envs.heaters("cooperative", "hard")
ratios = variances(room.replace(rewards=room.rewards + 100)) / variances(room)
print(dict(zip(BASELINES, ratios.round(2).tolist(), strict=True)))
assert ratios[0] > 10_000
assert np.allclose(ratios[1:], 1)

# %% [markdown]
# ## Exercise 3
#
# **A controller in the mixed room.**
#
# It comes close to the optimum, by holding the room at one heater's target and giving the other almost
# nothing. The neglected heater would gain by disobeying, so the plan is no equilibrium: it needs the
# controller to stay.

# %%
mixed = envs.heaters("mixed", "hard")
settling = schedules.Hyperbolic(clock="visit", power=0.6)
controller = agents.CentralisedQ(alpha=settling, epsilon=agents.BERKA_2018["epsilon"])
policy = train(mixed, controller, episodes=1000, runs=8).policy
earned, gain = exact.evaluate(mixed, policy), exact.best_response_gain(mixed, policy)
print("earned", earned.mean("run").values.round(), "could gain", gain.mean("run").values.round())
assert (earned.sum("agent") > 0.95 * exact.team_optimum(mixed)).all()
assert (earned.min("agent") < 0.05 * earned.max("agent")).all()
assert (gain.isel(agent=earned.argmin("agent")) > 1).all()
