# %% [markdown]
# # Solutions: opponents and self-play
#
# These answer [the exercises](../../companion/04_opponents_and_self_play.ipynb#Exercises). Each cell runs by
# itself, in a fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **About 250 rounds.** JAL never forgets. After $t$ rounds of scissors its counts are about
# $(1000, 500, 500 + t)$. Paper is worth rock's count less scissors', $500 - t$, and rock is worth scissors'
# less paper's, $t$. So it prefers paper, which now loses, until $t = 250$.

# %%
from heaters_lib import agents, envs, schedules, stats, train

rps, jal = envs.rock_paper_scissors(), agents.JAL(alpha=schedules.Hyperbolic(clock="visit"), epsilon=1)
before = train(rps, [jal, agents.Fixed([0.5, 0.25, 0.25])], budget=2000, runs=200)
after = train(rps, [jal, agents.Fixed([0, 0, 1])], budget=500, runs=200, every=5, start=before, seed=1)
paper = after.policy_history.sel(agent=0, state=0, action=1)
delay = stats.interval(paper.time.where(paper < 1).min("time"))
print(f"It gives up paper after {delay:.0f} rounds.")
assert abs(delay.estimate - 250) < 20

# %% [markdown]
# ## Exercise 2
#
# **It ends at defection.** That is the best response to everything, itself included, so the first generation
# finds it and the rest keep it. A policy that naive self-play leaves unchanged is a best response to itself:
# an equilibrium.

# %%
from heaters_lib import agents, envs, exact, self_play

dilemma, student = envs.prisoners_dilemma(), agents.QLearning(alpha=0.02, epsilon=1)
result = self_play(dilemma, student, 5, 1000, pool=1, shared=True, initial_policy=[[[1, 0]]] * 2)
defecting = result.latest.sel(agent=0, state=0, action=1).mean("run").values
gain = exact.best_response_gain(dilemma, result.latest[:, -1], steps=1).max()
print(f"The probability of defecting, by generation: {defecting}")
print(f"At the end, a best response would gain {gain:.2f}.")
assert defecting.tolist() == [0, 1, 1, 1, 1, 1] and gain == 0

# %% [markdown]
# ## Exercise 3
#
# **It is safe from the uniform start, and fully exploitable from rock.** Minimax-Q learns the payoff of each
# pair of moves and solves the game, so its policy does not depend on how often the opponent plays what. It
# needs no pool, only an opponent who tries everything, as the uniform policy does. The frozen opponent does
# not explore, so from rock the learner never sees some of the moves. Their payoffs keep their first value of
# 0, and it solves the wrong game.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, self_play

rps, learner = envs.rock_paper_scissors(), agents.MinimaxQ(alpha=0.02, epsilon=1)
for start, first, expected in (("uniform play", None, 0), ("rock", [[[1, 0, 0]]] * 2, 1)):
    for name, pool in (("a full pool", None), ("a pool of one", 1)):
        result = self_play(rps, learner, 20, 1000, runs=5, pool=pool, shared=True, initial_policy=first)
        risk = exact.best_response_gain(rps, result.latest[:, -1], steps=1).mean("agent")
        print(f"From {start}, with {name}, the newest policy's exploitability is {risk.mean():z.2f}.")
        assert np.allclose(risk, expected, atol=1e-6)
