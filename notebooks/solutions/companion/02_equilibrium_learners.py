# %% [markdown]
# # Solutions: equilibrium learners

# %%
import numpy as np

from heaters_lib import agents, envs, equilibria, exact, schedules, train

size = {"episodes": 2, "runs": 1, "compiled": False}  # too short to be worth compiling
rates = {"alpha": schedules.Hyperbolic(clock="visit", power=0.6), "epsilon": 1}

# %% [markdown]
# ## Exercise 1
#
# **Four rules in chicken.**
#
# Each libertarian plays its part of the equilibrium that is best for itself. Both therefore dare, and crash.

# %%
chicken, paid, gains = envs.chicken(), {}, {}
for rule in ("utilitarian", "egalitarian", "republican", "libertarian"):
    joint = train(chicken, agents.CorrelatedQ(rule=rule, **rates), **size).joint_policy[0]
    paid[rule] = exact.evaluate(chicken, joint, steps=1).values
    gains[rule] = float(exact.best_response_gain(chicken, joint, steps=1).max())
print(paid)
assert np.allclose(list(paid.values()), [[5.25, 5.25], [5.25, 5.25], [7, 2], [0, 0]])
assert [rule for rule, gain in gains.items() if gain > 1e-6] == ["libertarian"]

# %% [markdown]
# ## Exercise 2
#
# **The opening of grid game 2.**
#
# There is only one. The Q-values assume that A takes the middle whenever the two are back in the corners, so
# a collision costs A little, and B must give way. The mirror image is an equilibrium with Q-values of its
# own.

# %%
grid = envs.grid_game(2)
opening = exact.equilibrium_iteration(grid, steps=None).q[:, 0]
listed = [[grid.actions[0][own.argmax()] for own in pair] for pair in equilibria.all_nash(*opening)]
print(listed)
assert listed == [["right", "up"]]

# %% [markdown]
# ## Exercise 3
#
# **The value of moving first.**
#
# The top row is always better for the row player, so the only Nash equilibrium pays it 2. A leader can commit
# to the bottom row, which the follower answers with the right column.

# %%
game = envs.matrix_game([[2, 4], [1, 3]], [[1, 0], [0, 1]])
earned = [
    float(exact.evaluate(game, train(game, learner, **size).policy[0], steps=1)[0])
    for learner in (agents.NashQ(**rates), agents.AsymmetricQ(**rates))
]
print(earned)
assert earned == [2, 3]
