# %% [markdown]
# # Solutions: a room like a real one
#
# These answer [the exercises](../../companion/12_real_room.ipynb#Exercises). Each cell runs by itself, in a
# fresh kernel. It prints its result, and fails if the answer above it is false.

# %% [markdown]
# ## Exercise 1
#
# **Team-Q needs one reward for all, and the bills differ.** Both heaters are paid for the same steps, so
# their returns differ by their bills alone, which come to at most 50. The gap can be nearly all of that: one
# can leave most of the heating to the other, which does better to go along with that than to let the room
# cool.

# %%
from heaters_lib import envs, exact

room = envs.heaters("cooperative", energy_cost=0.1)
first, second = exact.find_equilibria(room, search_discount=0.99).payoff.values.T
widest = abs(first - second).max()
print(f"Do both heaters always get the same reward? {room.is_cooperative}.")
print(f"At the {len(first)} equilibria found, the returns differ by up to {widest:.0f}.")
assert not room.is_cooperative and 40 < widest < 50

# %% [markdown]
# ## Exercise 2
#
# **Hardly any with the line at 14, and all of it at 15.** Heater 1 is off at 14 degrees, so heater 2 must
# stay on there to hold it. Whether the room is under 15 is all that its equilibrium thermostat reads.

# %%
from heaters_lib import envs, exact

room = envs.heaters()
equilibrium, kept = exact.find_equilibria(room).policy.values[0], {}
for line in (14, 15):
    half_blind = room.observed(lambda degree, seat, line=line: degree < line if seat else degree)
    own = exact.strategy(half_blind, lambda is_cold: "on" if is_cold else "off", seat=1)
    kept[line] = exact.evaluate(half_blind, [equilibrium[0], own])[1] / exact.evaluate(room, equilibrium)[1]
    print(f"With the line at {line}, heater 2 keeps {kept[line]:.0%} of its equilibrium payoff.")
assert kept[14] < 0.1 and kept[15] > 0.999

# %% [markdown]
# ## Exercise 3
#
# **Yes.** Thermostats set to 13 hold the room between the two targets, where nobody is paid. One heater alone
# lets it wander, and it sometimes wanders over a target.

# %%
from heaters_lib import envs, exact

room = envs.heaters(thermometer_sd=1)
heeding = [exact.strategy(room, lambda reading: "on" if reading < 13 else "off", seat) for seat in range(2)]
ignoring = [exact.strategy(room, lambda reading: "on", 0), exact.strategy(room, lambda reading: "off", 1)]
sums = [exact.evaluate(room, policy).sum() for policy in (heeding, ignoring)]
print(f"They earn a sum of {sums[0]:.0f} by heeding their thermometers, and {sums[1]:.0f} by ignoring them.")
assert sums[0] < sums[1]
