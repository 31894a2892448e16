# %% [markdown]
# # Solutions: Q-learning

# %%
import numpy as np

from heaters_lib import agents, envs, exact, train

# %% [markdown]
# ## Exercise 1
#
# They still find it. While a heater's two values are both zero they tie, so it acts at random until a reward
# has told them apart. But `argmax` settles every tie on action 0, which is off. The room then cools, no
# reward ever comes, and the tables stay at zero for good.


# %%
def earned(choose):
    """The rewards of one heater in the small run, with no exploration."""
    rng, q, total = np.random.default_rng(0), np.zeros((2, 20, 2)), 0
    for _ in range(200):
        s = 9
        for _ in range(50):
            actions = [choose(table[s], rng) for table in q]
            s_next = min(max(round(0.95 * s + 0.65 * sum(actions) - 0.02 + rng.normal(0, 0.25)), 0), 19)
            r = float(s_next == 13)
            for table, a in zip(q, actions, strict=True):
                table[s, a] += 0.9 * (r + 0.9 * table[s_next].max() - table[s, a])
            s, total = s_next, total + r
    return total


assert earned(lambda values, rng: rng.choice(np.flatnonzero(values == values.max()))) > 1000
assert earned(lambda values, rng: values.argmax()) == 0

# %% [markdown]
# ## Exercise 2
#
# With $\gamma = 0$ a value is an average of rewards. Against a random partner, cooperating earns
# $(3 + 0) / 2 = 1.5$ and defecting $(5 + 1) / 2 = 3$. So both players' greedy action is to defect, which pays
# them 1 each where they could have had 3. In the notebook, pass this `step` to `episode`, with two
# `QLearner(1, 2, 0.01, 0)`, the state 0 and `epsilon=1`. The loop here does the same.


# %%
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
assert np.allclose(q, [1.5, 3], atol=0.5)

# %% [markdown]
# ## Exercise 3
#
# A fixed partner makes the room an ordinary decision process, and with a small step the learner solves
# it.

# %%
game = envs.heaters("cooperative", "hard")
learner = agents.QLearning(**agents.BERKA_2018).replace(alpha=0.05)
result = train(game, [learner, agents.Fixed([0, 1])], episodes=500, runs=10)
assert exact.best_response_gain(game, result.policy).sel(agent=0).median() < 1
