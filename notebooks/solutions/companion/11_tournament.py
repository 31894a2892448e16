# %% [markdown]
# # Solutions: a tournament

# %%
from heaters_lib import agents, envs, exact, schedules, stats, train

room = envs.heaters("mixed", "hard")
thermostats = [agents.Fixed(policy) for policy in exact.find_equilibria(room).policy.values[0]]

# %% [markdown]
# ## Exercise 1
#
# Yes. With a small step it remembers that its target can be reached, and keeps pulling towards it.

# %%
rewards = {}
for alpha in (0.9, 0.02):
    learner = agents.QLearning(alpha=alpha, epsilon=schedules.Hyperbolic(scale=40))
    result = train(room, [thermostats[0], learner], episodes=1000, runs=6)
    rewards[alpha] = stats.plateau(result).sel(agent=1).mean().item()
print({alpha: round(reward) for alpha, reward in rewards.items()})
assert rewards[0.02] > 20 > 5 > rewards[0.9]

# %% [markdown]
# ## Exercise 2
#
# Write $u(x, y)$ for what $x$ earns beside $y$, averaged over the seats. A Bargainer does better when
# $p \, u(B, B) + (1 - p) \, u(B, T) > p \, u(T, B) + (1 - p) \, u(T, T)$. Exploring beside a thermostat costs
# it something and rewards the thermostat, so a lone Bargainer loses, and it takes about one in five.


# %%
def mean_rewards(first, second):
    return train(room, [first, second], episodes=1000, runs=6).returns.mean(["run", "episode"]).values


bargainer = agents.Bargainer()
leading, following = mean_rewards(bargainer, thermostats[1]), mean_rewards(thermostats[0], bargainer)
beside_bargainer = mean_rewards(bargainer, bargainer).mean() - (leading[1] + following[0]) / 2
beside_thermostat = (leading[0] + following[1]) / 2 - mean_rewards(*thermostats).mean()
threshold = beside_thermostat / (beside_thermostat - beside_bargainer)
print(f"A Bargainer earns more once p exceeds {threshold:.2f}")
assert beside_thermostat < 0 < beside_bargainer and 0.1 < threshold < 0.3
