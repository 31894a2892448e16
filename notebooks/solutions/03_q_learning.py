# %% [markdown]
# # Solutions: Q-learning
#
# These answer [the exercises](../03_q_learning.ipynb#Exercises). Each cell runs by itself, in a fresh kernel.
# It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **They still find it, unless ties go to `argmax`.** While a heater's two values are both zero they tie, so
# it acts at random until a reward has told them apart. But `argmax` settles every tie on action 0, which is
# off. The room then cools, no reward ever comes, and the tables stay at zero for good. We repeat the small
# run with ten seeds, and count its steps at the target.

# %%
import numpy as np


def steps_at_target(choose, seed):
    """Of the 10,000 in the small run, with no exploration."""
    rng, q, total = np.random.default_rng(seed), np.zeros((2, 20, 2)), 0
    for _ in range(200):
        s = 9
        for _ in range(50):
            actions = [choose(table[s], rng) for table in q]
            s_next = min(max(round(0.95 * s + 0.65 * sum(actions) - 0.02 + rng.normal(0, 0.25)), 0), 19)
            r = int(s_next == 13)
            for table, a in zip(q, actions, strict=True):
                table[s, a] += 0.9 * (r + 0.9 * table[s_next].max() - table[s, a])
            s, total = s_next, total + r
    return total


def at_random(values, rng):
    best = np.flatnonzero(values == values.max())
    return best[rng.integers(len(best))]


fair = np.array([steps_at_target(at_random, seed) for seed in range(10)])
biased = np.array([steps_at_target(lambda values, rng: values.argmax(), seed) for seed in range(10)])
print(f"Ties broken at random: {fair}\nTies broken by argmax: {biased}")
assert min(fair) > 1000 and max(biased) == 0

# %% [markdown]
# ## Exercise 2
#
# **About 1.5 for cooperating, and 3 for defecting.** With $\gamma = 0$ a value is an average of rewards.
# Against a random partner, cooperating earns $(3 + 0) / 2$ and defecting $(5 + 1) / 2$. So both players'
# greedy action is to defect, which pays them 1 each where they could have had 3. In the notebook, pass this
# `step` to `episode`, with two `QLearner(1, 2, 0.01, 0)`, the state 0 and `epsilon=1`. The loop here does the
# same.

# %%
import numpy as np
import pandas as pd


def step(s, actions, rng):
    payoff = [[3, 0], [5, 1]]  # [own action][the other's]; 0 cooperates
    first, second = actions
    return 0, [payoff[first][second], payoff[second][first]], False


rng, q = np.random.default_rng(0), np.zeros((2, 2))  # [player, action]
for _ in range(5000):
    actions = rng.integers(2, size=2)
    _, rewards, _ = step(0, actions, rng)
    for table, a, r in zip(q, actions, rewards, strict=True):
        table[a] += 0.01 * (r - table[a])
print(pd.DataFrame(q, ["Player 1", "Player 2"], ["Cooperate", "Defect"]).round(2))
assert np.allclose(q, [1.5, 3], atol=0.5)

# %% [markdown]
# ## Exercise 3
#
# **Only the small step is reliable.** A fixed partner makes the room an ordinary Markov decision process,
# which Q-learning can solve. But at $\alpha = 0.9$ each value is little more than its latest sample, so the
# greedy action keeps changing, and most runs stop at a moment when it is wrong somewhere. At $\alpha = 0.05$
# a value averages many samples, and nearly every run ends with a best response.

# %%
from heaters_lib import agents, envs, exact, train

room, solved = envs.heaters("cooperative", "hard"), {}
for alpha in (0.9, 0.05):
    learner = agents.QLearning(**agents.BERKA_2018).replace(alpha=alpha)
    result = train(room, [learner, agents.Fixed([0, 1])], episodes=5000, runs=20)
    gains = exact.best_response_gain(room, result.policy).sel(agent=0).values
    solved[alpha] = (gains < 1).sum()
    print(f"At α = {alpha}, {solved[alpha]} of 20 runs are within 1. The worst could gain {gains.max():.1f}.")
assert solved[0.9] < 10 and solved[0.05] >= 18
