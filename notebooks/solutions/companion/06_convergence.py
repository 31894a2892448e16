# %% [markdown]
# # Solutions: do they converge?
#
# These answer [the exercises](../../companion/06_convergence.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **To a ninth.** Each quarter multiplies the distance by $\sqrt{1/3}$, so a full turn multiplies it by $1/9$.
# A turn that starts on an axis ends on the same one, at the next peak of the row player's probability of
# heads.

# %%
from heaters_lib import agents, envs, train

wolf = agents.WoLFIGA(eta=0.0002, speed_win=1, speed_lose=3)
result = train(envs.matching_pennies(), [wolf.replace(initial_policy=[0.8, 0.2]), wolf], 1, 6000, 1, every=10)
offset = result.policy_history.values[0, :, 0, 0, 0] - 0.5
factor = offset[offset.argmin() :].max() / offset[0]
print(f"One turn multiplies the distance by {factor:.3f}, and 1/9 is {1 / 9:.3f}.")
assert abs(factor - 1 / 9) < 0.002

# %% [markdown]
# ## Exercise 2
#
# **Fictitious play loses 1/2 a step, and GIGA almost nothing.** We put each in the first seat, which wins by
# matching. Fictitious play is undecided before every other step, and earns 0 there. In the steps between, it
# copies the side that has come up once more, just as the opponent switches, and loses 1. GIGA makes the same
# mistake, but leans only by its step size, so its loss fades with that.

# %%
from heaters_lib import agents, envs, schedules, train


class Alternating(agents.Learner):
    history_dependent = True

    def start(self, seat):
        self.side = 0

    def act(self, now):
        self.side = 1 - self.side
        return self.side


fictitious, giga = (
    train(envs.matching_pennies(), [learner, Alternating()], 1, 50_000, 10).returns.values[:, 0, 0].mean()
    / 50_000
    for learner in (agents.FictitiousPlay(), agents.GIGA(eta=schedules.Hyperbolic(clock="step", power=0.5)))
)
print(f"Fictitious play earns {fictitious:.3f} a step, and GIGA {giga:.3f}.")
assert abs(fictitious + 0.5) < 0.01 and abs(giga) < 0.02

# %% [markdown]
# ## Exercise 3
#
# **Above $q = 0.625$.** Always playing heads earns $g = 2q - 1$, and offers the opponent a gain of $1 + g$.
# The equilibrium earns and offers nothing. Heads is better if $g > \beta (1 + g)$, which for $\beta = 0.2$
# means $g > 1/4$. EXORL acts on its estimate of $q$, so a fast moving average would blur this threshold.

# %%
import numpy as np

from heaters_lib import agents, envs, schedules, train

exorl = agents.EXORL(alpha=schedules.Hyperbolic(clock="visit", power=0.6), beta=0.2, mu=0.0005, epsilon=0.1)
for q, expected in ((0.55, 0.5), (0.59, 0.5), (0.66, 1), (0.7, 1)):
    result = train(envs.matching_pennies(), [exorl, agents.Fixed([q, 1 - q])], 1, 20_000, runs=12)
    heads = result.policy.values[:, 0, 0, 0]
    print(f"Against q = {q}, EXORL ends up playing heads with probability {heads.mean():.2f}.")
    assert np.allclose(heads, expected)
