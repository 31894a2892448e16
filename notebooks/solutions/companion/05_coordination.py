# %% [markdown]
# # Solutions: can they coordinate?
#
# These answer [the exercises](../../companion/05_coordination.ipynb#Exercises). Each cell runs by itself, in
# a fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Practically all of it.** Write $k$ for the penalty. Against a partner who explores at random, the outer
# actions are worth $(10 + k)/3$ and the middle one $2/3$. Once $k$ is below $-8$ the safe action therefore
# looks best at first, and many teams never leave it.

# %%
import math

from heaters_lib import agents, envs, exact, schedules, train

cooling = schedules.Exponential(start=500, end=1, decay=math.exp(-0.006), clock="step")
learner, optimal = agents.QLearning(alpha=0.9, temperature=cooling), {}
for k in (0, -100):
    game = envs.penalty(k)
    payoffs = exact.evaluate(game, train(game, learner, 1, 2000, runs=200).policy, steps=1).values[:, 0]
    optimal[k] = (payoffs == 10).mean()
    print(f"With a penalty of {k}, {optimal[k]:.0%} of the runs end at an optimum.")
assert optimal[0] > 0.97 and optimal[-100] < 0.6

# %% [markdown]
# ## Exercise 2
#
# **Above $d = 4$.** Distributed-Q ranks cells by their best reward, so it prefers the middle one as soon as
# $7 + d$ exceeds 11. It then earns the middle cell's mean, which is 7.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train


def noisy_climbing(d):
    means = envs.climbing().expected_rewards[0, 0]

    def step(state, actions):
        for luck in (-d, d):
            yield 0.5, state, [means[actions] + luck * (actions == (1, 1))] * 2

    return envs.MarkovGame.from_step(step, 0, [range(3)] * 2, discount=0)


learner = agents.DistributedQ(epsilon=schedules.Linear(duration=1500, clock="step"))
for d, expected in ((3.9, 11), (4.1, 7)):
    game = noisy_climbing(d)
    payoffs = exact.evaluate(game, train(game, learner, 1, 2000, runs=200).policy, steps=1).values[:, 0]
    print(f"With d = {d}, the final policies of 200 runs earn {payoffs.mean():.2f} on average.")
    assert np.allclose(payoffs, expected)

# %% [markdown]
# ## Exercise 3
#
# **Both ways take it from −45 to 10.** Team-Q assumes that the best cell is unique, and any difference makes
# it so. A shared rule for ties does the same without touching the game, but someone must have agreed on it
# beforehand.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train

nudged = envs.penalty(-100).expected_rewards[0, 0].copy()
nudged[2, 2] += 0.01
rates = {
    "alpha": schedules.Hyperbolic(clock="visit", power=0.6),
    "epsilon": schedules.Linear(duration=1500, clock="step"),
}
cases = {
    "Team-Q": (envs.penalty(-100), agents.TeamQ(**rates), -45),
    "Team-Q, with one 10 raised": (envs.matrix_game(nudged, nudged), agents.TeamQ(**rates), 10.01),
    "Friend-Q": (envs.penalty(-100), agents.FriendQ(**rates), 10),
}
for name, (game, learner, expected) in cases.items():
    payoffs = exact.evaluate(game, train(game, learner, 1, 2000, runs=200).policy, steps=1).values[:, 0]
    print(f"{name}: the final policies of 200 runs earn {payoffs.mean():.2f} on average.")
    assert np.allclose(payoffs, expected)
