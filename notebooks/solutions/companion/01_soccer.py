# %% [markdown]
# # Solutions: soccer

# %%
import numpy as np

from heaters_lib import envs, exact

game = envs.soccer()
solution = exact.minimax_iteration(game, steps=None)

# %% [markdown]
# ## Exercise 1
#
# **The minimax policy without chance.**
#
# It wins nothing. Wherever it had to mix, the defender now knows what is coming.

# %%
predictable = np.eye(5)[solution.policy.argmax(axis=-1)]
wins, losses = exact.match_record(game, exact.best_response(game, predictable, agent=1, steps=None))
print(f"won {wins / (wins + losses):.1%}")
assert wins == 0 and losses > 0

# %% [markdown]
# ## Exercise 2
#
# **Own goals.**
#
# A good player never scores one, so the values stay. A random player often does, so games end sooner.
# Littman's Minimax-Q champions completed 6500 and 7200 games, which fits the version without own goals.

# %%
careless = envs.soccer(own_goals=True)
other = exact.minimax_iteration(careless, steps=None)
random_player = exact.uniform_policy(game)[1]
without, with_them = (
    100_000 * exact.match_record(version, [solved.policy[0], random_player]).sum()
    for version, solved in ((game, solution), (careless, other))
)
print(f"{without:.0f} games without own goals, {with_them:.0f} with them")
assert np.allclose(other.values, solution.values)
assert 6500 < without < 7200 and with_them > 1.2 * without

# %% [markdown]
# ## Exercise 3
#
# **The hand-built player.**
#
# The minimax policy gains from its mistakes, but a best response gains more.

# %%
pair = [solution.policy[0], envs.hand_built_soccer_policy(seat=1)]
safe = exact.evaluate(game, pair, steps=None)[0]
most = safe + exact.best_response_gain(game, pair, steps=None)[0]
print(f"the minimax policy earns {safe:.3f} of a possible {most:.3f}")
assert 0 < safe < most
