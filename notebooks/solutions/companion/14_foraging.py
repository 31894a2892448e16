# %% [markdown]
# # Solutions: level-based foraging
#
# These answer [the exercises](../../companion/14_foraging.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **About 1.2, still in 13 steps.** The light item now pays twice if it is shared, so A waits for B, who needs
# nine moves to get beside it. They collect it at step 10. Each is then two moves from the heavy item, which
# they collect at step 13. The book's rewards sum to 1, so this cannot be its rule.

# %%
import numpy as np

from heaters_lib import envs, exact

game = envs.foraging()
optimum = exact.team_optimum(game.replace(rewards=(game.rewards > 0) / 3), 50, 0.99)
by_hand = 2 / 3 * (0.99**9 + 0.99**12)
print(f"The optimum is {optimum:.4f}, and sharing the items at steps 10 and 13 is worth {by_hand:.4f}.")
assert np.isclose(optimum, by_hand)

# %% [markdown]
# ## Exercise 2
#
# **About 0.92.** Nobody has to wait. A needs seven moves to get beside the light item, and collects it at
# step 8. B needs nine to get beside the heavy one, and collects it alone at step 10.

# %%
import numpy as np

from heaters_lib import envs, exact

optimum = exact.team_optimum(envs.foraging(agent_levels=(1, 2)), 50, 0.99)
by_hand = 0.99**7 / 3 + 2 * 0.99**9 / 3
print(f"The optimum is {optimum:.4f}, and collecting at steps 8 and 10 is worth {by_hand:.4f}.")
assert np.isclose(optimum, by_hand)

# %% [markdown]
# ## Exercise 3
#
# **Only with randomness.** In its first cell the agent must collect and later move on, but it sees the same
# before and after. So a deterministic policy gets one item at most. If it tosses a coin there between
# collecting and moving right, it gets both, though later than an agent that sees. Here the optimum with full
# sight is only a bound.

# %%
import itertools

import numpy as np

from heaters_lib import envs, exact

corridor = envs.foraging((1, 4), agents=[(0, 0)], items=[(0, 1), (0, 3)], item_levels=(1, 1), sight=0)
actions = dict(zip(corridor.actions[0], np.eye(6), strict=True))
columns = [view.agents[0][1] for view in corridor.observations[0]]


def value(by_column):
    return exact.evaluate(corridor, [np.array([by_column[column] for column in columns])], 50, 0.99)[0]


best_pure = max(map(value, itertools.product(actions.values(), repeat=len(columns))))
tossing = value([(actions["collect"] + actions["right"]) / 2, actions["right"], *[actions["collect"]] * 2])
bound = exact.team_optimum(corridor, 50, 0.99, informed=True)
print(f"It earns {best_pure:.3f} at best without a coin, {tossing:.3f} with one, and {bound:.3f} with sight.")
assert np.isclose(best_pure, 1 / 2) and 0.9 < tossing < bound
