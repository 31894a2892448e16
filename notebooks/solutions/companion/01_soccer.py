# %% [markdown]
# # Solutions: soccer
#
# These answer [the exercises](../../companion/01_soccer.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **It wins nothing.** Wherever it had to mix, the defender now knows what is coming. The minimax policy
# itself wins half of the decided games against a best response.

# %%
import numpy as np

from heaters_lib import envs, exact

game = envs.soccer()
minimax = exact.minimax_iteration(game, steps=None).policy
won = {}
for name, policy in {"minimax": minimax, "deterministic": np.eye(5)[minimax.argmax(axis=-1)]}.items():
    wins, losses = exact.match_record(game, exact.best_response(game, policy, agent=1, steps=None))
    won[name] = wins / (wins + losses)
    print(f"The {name} policy wins {won[name]:.1%} of the decided games.")
assert won["deterministic"] == 0 and abs(won["minimax"] - 0.5) < 0.01

# %% [markdown]
# ## Exercise 2
#
# **The value stays, and the number of games rises.** A good player never scores an own goal, so the values do
# not change. A random player often does, so games end sooner. Littman's Minimax-Q champions completed 6500
# and 7200 games, which fits the version without own goals.

# %%
import numpy as np

from heaters_lib import envs, exact

values, games = [], []
for own_goals in (False, True):
    game = envs.soccer(own_goals=own_goals)
    solution = exact.minimax_iteration(game, steps=None)
    values.append(solution.values)
    kick_off = solution.values[game.states.index(((1, 3), (2, 1), 0))]
    games.append(
        100_000 * exact.match_record(game, [solution.policy[0], exact.uniform_policy(game)[1]]).sum()
    )
    print(f"With {own_goals=}, the value is {kick_off:.5f}, and {games[-1]:.0f} games are decided.")
assert np.allclose(*values)
assert 6500 < games[0] < 7200 and games[1] > 1.2 * games[0]

# %% [markdown]
# ## Exercise 3
#
# **About 0.37 goals, of which the minimax policy collects 0.26.** The hand-built player's exploitability is
# what a best response earns against it. The minimax policy gains from its mistakes, but does not go looking
# for them.

# %%
from heaters_lib import envs, exact

game = envs.soccer()
pair = [exact.minimax_iteration(game, steps=None).policy[0], envs.hand_built_soccer_policy(seat=1)]
collected = exact.evaluate(game, pair, steps=None)[0]
exploitability = collected + exact.best_response_gain(game, pair, steps=None)[0]
print(f"The exploitability is {exploitability:.3f} goals, and the minimax policy collects {collected:.3f}.")
assert abs(exploitability - 0.37) < 0.01 and abs(collected - 0.26) < 0.01
