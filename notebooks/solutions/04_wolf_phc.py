# %% [markdown]
# # Solutions: WoLF-PHC

# %%
from heaters_lib import agents, envs, replication, train

game = envs.heaters("cooperative", "hard")
rates = agents.BERKA_2018
wolf = agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **rates)

# %% [markdown]
# **1.** At the target temperature, the correct average sums to 1 and the printed one to almost 0.

# %%
for as_printed, total in ((False, 1), (True, 0)):
    result = train(game, wolf.replace(as_printed=as_printed), episodes=100, runs=1)
    assert abs(result.agent0_average.values[0, 13].sum() - total) < 1e-3

# %% [markdown]
# **2.** The test of winning draws no random number, so with equal steps it changes nothing.

# %%
level = train(game, wolf.replace(delta_lose=0.05), episodes=500, runs=3)
assert level.returns.equals(train(game, agents.PHC(delta=0.05, **rates), episodes=500, runs=3).returns)

# %% [markdown]
# **3.** Almost nothing. Hill-climbing made up for the noise of a large step, which a small step does not
# have.

# %%
jumping, climbing = (
    replication.level(train(game, learner.replace(alpha=0.1), runs=10)).median()
    for learner in (agents.QLearning(**rates), wolf)
)
assert abs(jumping - climbing) < 3 and jumping > 890
