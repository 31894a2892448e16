# %% [markdown]
# # Solutions: equilibrium learners
#
# These answer [the exercises](../../companion/02_equilibrium_learners.ipynb#Exercises). Each cell runs by
# itself, in a fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Under the libertarian rule.** Each libertarian plays its part of the equilibrium that is best for itself,
# and those are two different equilibria. Both therefore dare, and crash. Under each other rule the two choose
# the same equilibrium, so neither could gain by deviating.

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, exact, schedules, train

chicken, rows = envs.chicken(), {}
rates = {"alpha": schedules.Hyperbolic(clock="visit", power=0.6), "epsilon": 1}
for rule in ("utilitarian", "egalitarian", "republican", "libertarian"):
    learner = agents.CorrelatedQ(rule=rule, **rates)
    joint = train(chicken, learner, 1, 500, runs=1, compiled=False).joint_policy[0]  # too short to compile
    gain = float(exact.best_response_gain(chicken, joint, steps=1).max())
    rows[rule] = [*exact.evaluate(chicken, joint, steps=1).values, gain]
table = pd.DataFrame(rows, ["First earns", "Second earns", "Gain from deviating"]).T
print(table.round(2))
assert np.allclose(table, [[5.25, 5.25, 0], [5.25, 5.25, 0], [7, 2, 0], [0, 0, 2]], atol=1e-6)

# %% [markdown]
# ## Exercise 2
#
# **There is only one.** A moves right, into the middle, and B goes up. The Q-values assume that A takes the
# middle whenever the two are back in the corners, so a collision costs A little, and B must give way. The
# mirror image is an equilibrium with Q-values of its own.

# %%
from heaters_lib import envs, equilibria, exact

grid = envs.grid_game(2)
opening = exact.equilibrium_iteration(grid, steps=None).q[:, 0]
listed = [[grid.actions[0][own.argmax()] for own in pair] for pair in equilibria.all_nash(*opening)]
for first, second in listed:
    print(f"An equilibrium: A moves {first}, and B moves {second}.")
assert listed == [["right", "up"]]

# %% [markdown]
# ## Exercise 3
#
# **2 with Nash-Q, and 3 as the leader.** The top row is always better for the row player, so the only Nash
# equilibrium pays it 2. A leader can commit to the bottom row, which the follower answers with the right
# column.

# %%
from heaters_lib import agents, envs, exact, schedules, train

game = envs.matrix_game([[2, 4], [1, 3]], [[1, 0], [0, 1]])
rates = {"alpha": schedules.Hyperbolic(clock="visit", power=0.6), "epsilon": 1}
for learner, expected in ((agents.NashQ(**rates), 2), (agents.AsymmetricQ(**rates), 3)):
    policy = train(game, learner, 1, 500, runs=1, compiled=False).policy[0]  # too short to compile
    earned = float(exact.evaluate(game, policy, steps=1)[0])
    print(f"With {learner.about.title}, the row player earns {earned:g}.")
    assert earned == expected
