# %% [markdown]
# # Solutions: Q-learning

# %%
import numpy as np

from heaters_lib import agents, envs, exact, replication, train

game = envs.heaters("cooperative", "hard")
learner = agents.QLearning(**agents.BERKA_2018)

# %% [markdown]
# **1.** About three quarters of the gap closes. Nearly all the rest is exploration: the optimal policy itself
# earns no more when it explores as often.

# %%
hasty, careful = (
    replication.level(train(game, learner.replace(alpha=a), runs=10)).median() for a in (0.9, 0.1)
)
optimum = exact.value_iteration(game)
exploring = exact.with_exploration(game, optimum.policy, np.mean(200 / np.arange(4501, 5001)))
assert 0.65 < (careful - hasty) / (optimum.value - hasty) < 0.8
assert abs(exact.evaluate(game, exploring).sum() - careful) < 3

# %% [markdown]
# **2.** A fixed partner makes the room an ordinary decision process, and with a small step the learner solves
# it.

# %%
result = train(game, [learner.replace(alpha=0.05), agents.Fixed([0, 1])], episodes=500, runs=10)
assert exact.best_response_gain(game, result.policy).sel(agent=0).median() < 1
