# %% [markdown]
# # Solutions: can they coordinate?

# %%
import math

from heaters_lib import agents, envs, exact, schedules, train

COOLING = schedules.Exponential(start=500, end=1, decay=math.exp(-0.006), clock="step")
SETTLING = schedules.Hyperbolic(clock="visit", power=0.6)
FADING = schedules.Linear(duration=1500, clock="step")


def final_payoffs(game, learner, runs=20):
    return exact.evaluate(game, train(game, learner, 1, 2000, runs).policy, steps=1).values[:, 0]


# %% [markdown]
# ## Exercise 1
#
# **The size of the penalty.**
#
# Against a partner who explores at random, the outer actions are worth $(10 + k)/3$ and the middle one $2/3$.
# Under $k = -8$ the safe action therefore looks best at first, and many teams never leave it.

# %%
learner = agents.QLearning(alpha=0.9, temperature=COOLING)
harmless, harsh = ((final_payoffs(envs.penalty(k), learner, 200) == 10).mean() for k in (0, -100))
print(f"Optimal runs: {harmless:.0%} without the penalty, {harsh:.0%} with it")
assert harmless > harsh + 0.25

# %% [markdown]
# ## Exercise 2
#
# **How much luck fools Distributed-Q.**
#
# It ranks cells by their best reward, so it prefers the middle one as soon as $7 + d$ exceeds 11: at $d > 4$.


# %%
def noisy_climbing(d):
    means = envs.climbing().expected_rewards[0, 0]

    def step(state, actions):
        for luck in (-d, d):
            yield 0.5, state, [means[actions] + luck * (actions == (1, 1))] * 2

    return envs.MarkovGame.from_step(step, 0, [range(3)] * 2, discount=0)


learner = agents.DistributedQ(epsilon=FADING)
assert (final_payoffs(noisy_climbing(3.9), learner).round(6) == 11).all()
assert (final_payoffs(noisy_climbing(4.1), learner).round(6) == 7).all()

# %% [markdown]
# ## Exercise 3
#
# **Rescuing Team-Q.**
#
# Team-Q assumes that the best cell is unique, and any difference makes it so. A shared rule for ties does the
# same without touching the game, but someone must have agreed on it beforehand.

# %%
payoffs = envs.penalty().expected_rewards[0, 0].copy()
payoffs[2, 2] += 0.01
team_q = agents.TeamQ(alpha=SETTLING, epsilon=FADING)
assert (final_payoffs(envs.penalty(), team_q) == -45).all()
assert (final_payoffs(envs.matrix_game(payoffs, payoffs), team_q) > 10).all()
assert (final_payoffs(envs.penalty(), agents.FriendQ(alpha=SETTLING, epsilon=FADING)) == 10).all()
