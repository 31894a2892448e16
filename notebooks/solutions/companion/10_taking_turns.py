# %% [markdown]
# # Solutions: taking turns
#
# These answer [the exercises](../../companion/10_taking_turns.ipynb#Exercises). Each cell runs by itself, in
# a fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **About a twentieth of the sum, and about a fifth.** Each change of turn wastes a few steps on the way
# between the targets. That is little in a turn of 50 steps, and much in a turn of 10.

# %%
from heaters_lib import agents, envs, stats, train

room, sums = envs.heaters("mixed", "hard"), {}
for turn in (500, 50, 10):
    plateaus = stats.plateau(train(room, agents.Bargainer(turn=turn), runs=10)).sum("agent")
    sums[turn] = plateaus.mean().item()
    print(f"Turns of {turn} steps earn a sum of {stats.interval(plateaus):.0f}.")
assert 0.94 < sums[50] / sums[500] < 0.97 and 0.76 < sums[10] / sums[500] < 0.83

# %% [markdown]
# ## Exercise 2
#
# **The one who slips.** The ledger charges it for the harm to its partner, and nobody makes good the harm to
# itself. So the steady heater keeps its share, within the error of their model.

# %%
from heaters_lib import agents, envs, stats, train

room = envs.heaters("mixed", "hard")
before = stats.plateau(train(room, agents.Bargainer(), runs=10))
after = stats.plateau(train(room, [agents.Bargainer(), agents.Bargainer(epsilon=0.05)], runs=10))
steady, shaky = (stats.difference(after.sel(agent=seat), before.sel(agent=seat)) for seat in range(2))
print(f"The steady heater's reward changes by {steady:.0f}, and the shaky one's by {shaky:.0f}.")
assert abs(steady.estimate) < 5 and shaky.estimate < -6

# %% [markdown]
# ## Exercise 3
#
# **1.2 on average.** The breach harms the partner by 3, which the ledger books as a debt of 6. In one play of
# repayment the partner gains 2 over the deal, and the cheat loses 3, so it settles 5. A breach therefore
# costs $6/5$ plays, in which the cheat loses 3.6, for a gain of 2. The cell lets a cheat defect in one play
# of 50.

# %%
from heaters_lib import agents, envs, train


class Cheat(agents.Bargainer):
    def act(self, now):
        return 1 if now.episode >= 5000 and now.episode % 50 == 0 else self.intended(now.state)


result = train(envs.prisoners_dilemma(), [Cheat(), agents.Bargainer()], episodes=10_000, steps=1, runs=1)
rewards = result.returns.values[0, 5000:, 0]
breaches, repayments = (rewards == 5).sum(), (rewards == 0).sum()
print(f"{breaches} breaches are repaid in {repayments} plays, which is {repayments / breaches:.2f} each.")
assert abs(repayments / breaches - 1.2) < 0.05
