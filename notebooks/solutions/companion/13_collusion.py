# %% [markdown]
# # Solutions: algorithmic collusion
#
# These answer [the exercises](../../companion/13_collusion.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Yes, down to a discount of about 0.4.** The low price is a best response to itself, so a firm that cuts
# can do no better afterwards. The cut earns $r^C$ once in place of the high profit $r^H$, and then the low
# profit $r^L$ for ever. That pays only if the discount is below $(r^C - r^H) / (r^C - r^L)$. So the game has
# collusive equilibria, even though the learners seldom find one.

# %%
import numpy as np

from heaters_lib import envs, exact

market = envs.pricing()
prices, profits = np.array(market.actions[0]), market.expected_rewards[0, 0]  # [own price, rival's]
low, high = (np.abs(prices - market.settings[name]).argmin() for name in ("nash_price", "monopoly_price"))
peace = high * len(prices) + high
choices = np.where(np.arange(len(market.states)) == peace, high, low)
grim = np.eye(len(prices))[[choices, choices]]
cut = profits[:, high].max()
threshold = (cut - profits[high, high]) / (cut - profits[low, low])
print(f"The formula gives a discount of {threshold:.3f}.")
assert profits[:, low].argmax() == low and 0.35 < threshold < 0.45
for discount in (threshold - 0.01, threshold + 0.01, market.discount):
    gain = exact.best_response_gain(market, grim, steps=None, discount=discount, start=peace).max()
    print(f"At a discount of {discount:.3f}, a best response gains {gain:.4f}.")
    assert (gain < 1e-9) == (discount > threshold)

# %% [markdown]
# ## Exercise 2
#
# **Only loosely.** The lowest price is about twice as deep a cut, but the rival's answer does not grow in
# step. Single runs vary widely, so we compare the two cuts within each run. To save time, the cell trains 40
# pairs.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, stats, train

market = envs.pricing()
against_random = market.expected_rewards[0, 0].mean(axis=1) / (1 - market.discount)
epsilon = schedules.Exponential(clock="step", decay=np.exp(-4e-6))
firm = agents.QLearning(alpha=0.15, epsilon=epsilon, initial_q=against_random)
learned = train(market, firm, runs=40, until_stable=100_000, budget=10**9, steps=10**9)

cycles = exact.long_run_shares(market, learned, learned.final_state)
depths, answers = [], []
for name, action in (("The cut that earns most", None), ("The lowest price", 0)):
    response = exact.impulse_response(market, learned, 0, action, start=cycles, length=2)
    change = response.actions.sel(course="undisturbed") - response.actions.sel(course="forced")
    falls = change.values @ np.array(market.actions[0])  # [run, step, firm]
    depths.append(falls[:, 0, 0])
    answers.append(falls[:, 1, 1])
    print(f"{name} is {depths[-1].mean():.2f} down, and the rival cuts by {stats.interval(answers[-1]):.2f}.")
assert 1.7 < depths[1].mean() / depths[0].mean() < 2.3
assert stats.interval((depths[1] - depths[0]) - (answers[1] - answers[0])).low > 0

# %% [markdown]
# ## Exercise 3
#
# **They settle in under half the time, and their profits stay high.** But they have tried fewer of the
# alternatives, so fewer pairs pass even the one-step test than the paper's 50.5%.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, stats, train

market = envs.pricing()
against_random = market.expected_rewards[0, 0].mean(axis=1) / (1 - market.discount)
epsilon = schedules.Exponential(clock="step", decay=np.exp(-2e-5))
firm = agents.QLearning(alpha=0.15, epsilon=epsilon, initial_q=against_random)
hasty = train(market, firm, runs=200, until_stable=100_000, budget=10**9, steps=10**9)

nash, monopoly = market.settings["nash_profit"], market.settings["monopoly_profit"]
gain = (exact.long_run(market, hasty, hasty.final_state).mean().item() - nash) / (monopoly - nash)
cycles = exact.long_run_shares(market, hasty, hasty.final_state)
one_step = exact.best_response_gain(market, hasty, steps=None, start=cycles, one_shot=True)
passing = stats.share(one_step.max("agent") < 1e-9)
print(f"They settle after {hasty.settled_at.mean():,.0f} steps, at a profit gain of {gain:.2f}.")
print(f"{passing:.0%} of the pairs pass the one-step test.")
assert hasty.settled_at.mean() < 1.751e6 / 2 and gain > 0.7 and passing.high < 0.505
