# %% [markdown]
# # Solutions: opponents and self-play

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, self_play, train

rps = envs.rock_paper_scissors()

# %% [markdown]
# ## Exercise 1
#
# **An opponent who changes.**
#
# JAL never forgets. After $t$ rounds of scissors its counts are about $(1000, 500, 500 + t)$. Paper is worth
# rock's count less scissors', $500 - t$, and rock is worth scissors' less paper's, $t$. So it keeps playing
# paper, and losing, for about 250 rounds.

# %%
jal = agents.JAL(alpha=schedules.Hyperbolic(clock="visit", power=0.6), epsilon=1)
before = train(rps, [jal, agents.Fixed([0.5, 0.25, 0.25])], budget=2000, runs=40)
after = train(rps, [jal, agents.Fixed([0, 0, 1])], budget=500, runs=40, every=5, start=before, seed=1)
paper = after.policy_history.sel(agent=0, state=0, action=1)
delay = float(paper.time.where(paper < 1).min("time").mean())
print(f"It gives up paper after {delay:.0f} rounds")
assert abs(delay - 250) < 20

# %% [markdown]
# ## Exercise 2
#
# **Where naive self-play works.**
#
# Defection is the best reply to everything, itself included, so the first generation finds it and the rest
# keep it. A policy that naive self-play leaves unchanged is a best reply to itself: an equilibrium.

# %%
dilemma, student = envs.prisoners_dilemma(), agents.QLearning(alpha=0.02, epsilon=1)
result = self_play(dilemma, student, 5, 1000, pool=1, shared=True, initial_policy=[[[1, 0]]] * 2)
assert (result.latest.sel(action=1)[:, 1:] == 1).all()
assert (exact.best_response_gain(dilemma, result.latest[:, -1], steps=1) == 0).all()

# %% [markdown]
# ## Exercise 3
#
# **A learner that needs no pool.**
#
# Minimax-Q learns the payoff of each pair of moves and solves the game, so its policy does not depend on how
# often the opponent plays what. It needs only an opponent who tries everything, as generation 0 does.

# %%
for pool in (None, 1):
    result = self_play(rps, agents.MinimaxQ(alpha=1, epsilon=1), 3, 1000, pool=pool, shared=True)
    assert np.allclose(exact.best_response_gain(rps, result.latest[:, -1], steps=1), 0)
