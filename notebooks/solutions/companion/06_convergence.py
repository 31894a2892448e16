# %% [markdown]
# # Solutions: do they converge?

# %%
import numpy as np

from heaters_lib import agents, envs, schedules, train

pennies = envs.matching_pennies()

# %% [markdown]
# ## Exercise 1
#
# **A tighter spiral.**
#
# Each quarter multiplies the distance by $\sqrt{1/3}$, so a full turn multiplies it by $1/9$. A turn that
# starts on an axis ends on the same one, at the next peak of the row player's chance of heads.

# %%
wolf = agents.WoLFIGA(eta=2e-5, speed_win=1, speed_lose=3)
result = train(pennies, [wolf.replace(initial_policy=[0.8, 0.2]), wolf], 1, 60_000, 1, every=100)
offset = result.policy_history.values[0, :, 0, 0, 0] - 0.5
factor = offset[offset.argmin() :].max() / offset[0]
print(f"One turn multiplies the distance by {factor:.4f}")
assert abs(factor - 1 / 9) < 0.002

# %% [markdown]
# ## Exercise 2
#
# **An opponent that alternates.**
#
# Fictitious play is undecided before every other step, and earns 0 there. In the steps between, it copies
# the side that has come up once more, just as the opponent switches: it loses $1/2$ a step. GIGA makes the
# same mistake, but leans only by its step size, so its loss fades with that.


# %%
class Alternating(agents.Learner):
    history_dependent = True

    def start(self, seat):
        self.side = 0

    def act(self, now):
        self.side = 1 - self.side
        return self.side


fictitious, giga = (
    train(pennies, [learner, Alternating()], 1, 50_000, 10).returns.values[:, 0, 0].mean() / 50_000
    for learner in (agents.FictitiousPlay(), agents.GIGA(eta=schedules.Hyperbolic(clock="step", power=0.5)))
)
print(f"Fictitious play earns {fictitious:.3f} a step, and GIGA {giga:.3f}")
assert abs(fictitious + 0.5) < 0.01
assert abs(giga) < 0.02

# %% [markdown]
# ## Exercise 3
#
# **When EXORL exploits.**
#
# Always playing heads earns $g = 2q - 1$, and offers the opponent a gain of $1 + g$. The equilibrium earns
# and offers nothing. Heads is better if $g > \beta (1 + g)$, which for $\beta = 0.2$ means $g > 1/4$, or
# $q > 0.625$. A slow average keeps the estimate of $q$ on the right side of that.

# %%
settling = schedules.Hyperbolic(clock="visit", power=0.6)
exorl = agents.EXORL(alpha=settling, beta=0.2, mu=0.0005, epsilon=0.1)
for q, expected in ((0.59, 0.5), (0.66, 1.0)):
    result = train(pennies, [exorl, agents.Fixed([q, 1 - q])], 1, 20_000, 5)
    assert np.allclose(result.policy.values[:, 0, 0, 0], expected)
