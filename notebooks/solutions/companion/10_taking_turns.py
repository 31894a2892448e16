# %% [markdown]
# # Solutions: taking turns

# %%
from heaters_lib import agents, envs, exact, stats, train

room = envs.heaters("mixed", "hard")


def earned(learners):
    return stats.plateau(train(room, learners, episodes=1500, runs=7), last=300).median("run").values


# %% [markdown]
# ## Exercise 1
#
# Each change of turn wastes about three steps on the way between the targets. That is a few per cent of a
# turn of 50 steps, and about a quarter of a turn of 10.

# %%
whole, fifty, ten = (earned(agents.Bargainer(turn=turn)).sum() for turn in (500, 50, 10))
print(f"{whole:.0f}, {fifty:.0f}, {ten:.0f}")
assert 0.93 < fifty / whole < 0.98
assert 0.65 < ten / whole < 0.85

# %% [markdown]
# ## Exercise 2
#
# Most pairs get only the equilibrium. One of them stops exploring first, so they plan at different times and
# from different counts. Unless their plans and turns happen to coincide, each sees the other break the deal,
# and punishes it.

# %%
mismatched = earned([agents.Bargainer(samples=100), agents.Bargainer()])
print(mismatched.round())
assert abs(mismatched.sum() / exact.find_equilibria(room).payoff[0].sum() - 1) < 0.15

# %% [markdown]
# ## Exercise 3
#
# One. The breach pays 5, which is 2 more than the deal's 3, and each play of the equilibrium pays 1, which is
# 2 less. So a rare cheat only breaks even. One that cheats again soon is given a doubled sentence, and loses.

# %%
game = envs.prisoners_dilemma()
payoffs = game.expected_rewards[0, 0]
deal = agents.deal_value(game, train(game, agents.Bargainer(), episodes=2000, steps=1, runs=1)).values[0, 0]
assert (payoffs[1, 0] - deal) / (deal - payoffs[1, 1]) == 1
