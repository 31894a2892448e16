# %% [markdown]
# # Solutions: a tournament
#
# These answer [the exercises](../../companion/11_tournament.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Yes, in both seats.** With a small step it remembers that its target can be reached, and keeps pulling
# towards it.

# %%
import pandas as pd

from heaters_lib import agents, envs, exact, schedules, stats, train

room = envs.heaters("mixed", "hard")
first, second = (agents.Fixed(policy) for policy in exact.find_equilibria(room).policy.values[0])
rows = {}
for alpha in (0.9, 0.02):
    learner = agents.QLearning(alpha=alpha, epsilon=schedules.Hyperbolic(scale=40))
    rows[f"α = {alpha}"] = [
        stats.plateau(train(room, pair, episodes=1000, runs=6)).sel(agent=seat).mean().item()
        for seat, pair in enumerate(([learner, second], [first, learner]))
    ]
print(pd.DataFrame(rows, ["Earns as heater 1", "Earns as heater 2"]).round())
assert all(careful > hasty + 15 for hasty, careful in zip(*rows.values(), strict=True))

# %% [markdown]
# ## Exercise 2
#
# **Between a fifth and a quarter.** Write $u(x, y)$ for what $x$ earns beside $y$, averaged over the seats,
# with $B$ for a Bargainer and $T$ for a thermostat. A Bargainer does better when
# $p \, u(B, B) + (1 - p) \, u(B, T) > p \, u(T, B) + (1 - p) \, u(T, T)$. Exploring beside a thermostat costs
# it something and rewards the thermostat, so a lone Bargainer loses.

# %%
from heaters_lib import agents, envs, exact, train

room, bargainer = envs.heaters("mixed", "hard"), agents.Bargainer()
thermostats = [agents.Fixed(policy) for policy in exact.find_equilibria(room).policy.values[0]]


def mean_rewards(first, second):
    return train(room, [first, second], episodes=1000, runs=6).returns.mean(["run", "episode"]).values


bt, tb = (mean_rewards(bargainer, thermostats[1]) + mean_rewards(thermostats[0], bargainer)[::-1]) / 2
bb, tt = mean_rewards(bargainer, bargainer).mean(), mean_rewards(*thermostats).mean()
threshold = (tt - bt) / (tt - bt + bb - tb)
print(f"u(B, B) = {bb:.0f}, u(B, T) = {bt:.0f}, u(T, B) = {tb:.0f} and u(T, T) = {tt:.0f}.")
print(f"A Bargainer earns more once p exceeds {threshold:.2f}.")
assert bt < tt and bb > tb and 0.2 < threshold < 0.25
