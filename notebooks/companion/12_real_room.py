# %% [markdown]
# # A room like a real one
#
# Real heaters pay for their energy, have more settings than off and on, and misread their thermometers. Do
# two selfish heaters in one room still earn far less than they could, and what do learners make of such a
# room?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# In the plain game, two heaters share a room, whose temperature is a whole number from 0 to 19. At each step,
# each sees the temperature and switches off or on. Heater 1 is paid 1 for each step that ends at 11 degrees,
# and heater 2 for each that ends at 14. An *episode* is 500 steps from 9 degrees, and a heater's *return*, or
# *payoff*, is its total reward in one. We change one thing at a time, and then all three.
#
# The *optimum* is the most that the two can earn between them. At [the equilibrium](07_dilemma.ipynb),
# neither gains by changing its policy alone. In the plain game it is a *tug of war*, which keeps the room
# mostly between the targets, where nobody is paid. A *run* is one training from scratch, and its *plateau* is
# its mean return over the last tenth of the episodes. Brackets hold a 95% interval over runs. An *exact*
# value is computed from the room's probabilities, without sampling.
#
# The learners of [our report](../01_theory.ipynb) are Q-learning and WoLF-PHC. *WoLF-PHC* learns values as
# Q-learning does, but shifts its policy towards the best action gradually: slowly while it is winning, and
# fast while it is losing. Both have a learning rate of 0.9, and weigh a reward $t$ steps ahead by $\gamma^t$,
# with a *discount* $\gamma$ of 0.9. [*Bargainers*](10_taking_turns.ipynb) learn a model of the room, and
# agree to hold each target in turn. Here they sometimes act at random.

# %% tags=["parameters"]
room_runs: int = 5  # Independent trainings of each pair of learners in each room; effort multiplies it
room_tremor = 0.02  # Probability that a Bargainer acts at random in a step
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, sweep, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
AGAINST = "more than", "less than", "about as much as"

# %% [markdown]
# In each room, a learner plays beside a copy of itself. We report the sum of their two plateaus.

# %%
runs, episodes = nb.scaled(room_runs, effort, minimum=4), nb.scaled(5000, min(1, effort), minimum=1000)
rates = agents.BERKA_2018 | {"epsilon": schedules.Hyperbolic(scale=episodes / 25)}  # it ends at 0.04
reported = {"Q-learning": agents.QLearning(**rates), "WoLF-PHC": agents.WoLFPHC(**rates)}
patient = {"Q-learning, γ = 0.99": agents.QLearning(**rates, gamma=0.99)}
bargaining = {"Bargainer": agents.Bargainer(epsilon=room_tremor, samples=episodes // 50)}
size = {"episodes": episodes, "runs": runs, "seed": seed, "workers": workers}


def earnings(learners, **setting):
    """The sum of the plateaus, by the setting's value, learner and run."""
    swept = sweep(envs.heaters, lambda learner: learner, setting | {"learner": learners}, **size)
    return swept.plateau.sum("agent")


def stalemate(game, discount=None):
    """The lowest sum at any equilibrium found."""
    return exact.find_equilibria(game, seed=seed, search_discount=discount).payoff[0].sum().item()


# %%
def draw(axes, learned, references):
    """Learners' sums with their intervals, against exact values that are indexed by the same setting."""
    for (name, values), linestyle in zip(references.items(), ("--", ":", "-."), strict=False):
        axes.plot(values, color=plots.INK, linestyle=linestyle, linewidth=0.9, label=name)
    drawn = {"exact": references}
    for name in learned.learner.values.tolist():
        colour = plots.PALETTE[4] if name in patient else plots.colour((reported | bargaining)[name])
        own = learned.sel(learner=name, drop=True)
        drawn[name] = plots.band(axes, own, color=colour, marker="o", markersize=3, label=name)
    axes.set_ylabel("Sum of rewards per episode")
    axes.figure.legend(loc="outside right center")
    return pd.concat(drawn, axis=1)


# %% [markdown]
# ## Paying for energy
#
# With `energy_cost`, each heater pays that much for each step at full power. A reward that is far away must
# now be paid for in advance, so the discount matters. We add a Q-learner that looks further ahead, and search
# for equilibria with both discounts.

# %%
costs = [0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4]
by_cost = earnings(reported | patient | bargaining, energy_cost=costs)
billed = pd.Series({cost: envs.heaters(energy_cost=cost) for cost in costs})
exact_by_cost = pd.DataFrame(
    {
        "Optimum": billed.map(exact.team_optimum),
        "Equilibrium": billed.map(stalemate),
        "Equilibrium, γ = 0.99": billed.map(lambda game: stalemate(game, 0.99)),
    }
)

# %%
figure, axes = plots.figure(height=2.7)
drawn = draw(axes, by_cost, exact_by_cost)
axes.set_xlabel("Cost of a step at full power")
caption = """What a pair of like heaters earns, less its bills, as energy gets dearer. Where best responses
    cycle, the equilibrium is one in which the heaters act at random."""
nb.figure(figure, "fig-energy", caption, data=drawn)

# %% [markdown]
# To see why the lines move, we ask where the equilibrium for the learners' own discount keeps the room.


# %%
def at_equilibrium(game):
    """The mean temperature of an episode, and each heater's return."""
    found = exact.find_equilibria(game, seed=seed).isel(equilibrium=0)
    return [exact.occupancy(game, found.policy).values @ game.states / 500, *found.payoff.values]


columns = ["Mean temperature", "Heater 1 earns", "Heater 2 earns"]
resting = pd.DataFrame([at_equilibrium(game) for game in billed], billed.index, columns)
is_cold = resting["Mean temperature"] < 5
conceded = resting.index[(resting["Heater 2 earns"].abs() < 1) & ~is_cold].tolist()
cold_from = resting.index[is_cold].min()
mean_by_cost = by_cost.mean("run").to_pandas()
ruined = mean_by_cost.index[mean_by_cost[list(reported)].max(axis=1) < 0.1 * exact_by_cost.Optimum].min()
given_up = train(billed[ruined], reported["Q-learning"], **size)
chilled = exact.occupancy(billed[ruined], given_up).mean("run").values @ np.arange(20) / 500
foresight = stats.difference(
    *(by_cost.sel(energy_cost=0.1, learner=name) for name in [*patient, "Q-learning"])
)
deal_share = mean_by_cost.Bargainer / exact_by_cost.Optimum
caption = "The equilibrium for a discount of 0.9, exactly. Returns are over an episode, less the bills."
nb.table(resting.rename(index="{:g}".format).rename_axis("Cost").round(1) + 0, "tab-resting", caption)

# %%
nb.say(f"""A moderate cost ends the tug of war ([the table](#tab-resting)). At
    {" and ".join(f"{cost:g}" for cost in conceded)}, heater 2 no longer finds the fight worth its bill, and
    heater 1 holds its own target alone. The sum at the equilibrium then rises from
    {exact_by_cost.Equilibrium[0]:.0f} to as much as {exact_by_cost.Equilibrium.max():.0f}, of which heater 2
    gets nothing. From a cost of {cold_from:g}, the equilibrium leaves the room cold. The cause is short
    sight, and not the conflict: with a discount of 0.99 the equilibrium there pays
    {exact_by_cost["Equilibrium, γ = 0.99"][cold_from]:.0f}.

    The report's learners give up{" sooner" if ruined < cold_from else ""}.
    At a cost of {ruined:g}, both earn under a tenth of the optimum
    ([the figure](#fig-energy)). The Q-learners' final policies then keep the room at {chilled:.1f} degrees on
    average. It cools when nobody heats it, and from the cold no reward is near enough to be worth the energy.
    At a cost of 0.1, a Q-learner that looks further ahead earns {foresight.in_words(*AGAINST)} the report's;
    the difference is {foresight:.0f}. Bargainers plan over whole episodes. Acting at random in
    {room_tremor:.0%} of their steps, they earn from {deal_share.min():.0%} to {deal_share.max():.0%} of the
    optimum, depending on the cost.""")

# %% [markdown]
# ## More power levels
#
# With `power_levels`, a heater has that many even steps from off to full power. Finer control might let the
# two settle on a compromise.

# %%
level_counts = [2, 3, 5]
by_levels = earnings(reported | bargaining, power_levels=level_counts)
dimmed = pd.Series({count: envs.heaters(power_levels=count) for count in level_counts})
exact_by_levels = pd.DataFrame(
    {"Optimum": dimmed.map(exact.team_optimum), "Equilibrium": dimmed.map(stalemate)}
)


# %%
def cells(learned):
    """Each learner's mean with its interval, as text, with a row for each value of the setting."""
    (setting,) = set(learned.dims) - {"learner", "run"}
    table = learned.transpose(setting, "learner", "run")
    rows = [[f"{stats.interval(own):.0f}" for own in row] for row in table]
    return pd.DataFrame(rows, table[setting].values, table.learner.values)


three = exact.find_equilibria(dimmed[3], seed=seed).policy.isel(equilibrium=0)
visits = exact.occupancy(dimmed[3], three)
at_half_power = (visits @ three.sel(action=1) / visits.sum()).mean().item()
finer = {
    name: stats.difference(*(by_levels.sel(power_levels=count, learner=name) for count in (3, 2)))
    for name in reported
}
table = exact_by_levels.round().astype(int).join(cells(by_levels)).rename_axis("Levels")
is_unchanged = (table.loc[2] == table.loc[3])[["Optimum", "Equilibrium"]].all()
nb.table(table, "tab-levels", "The sum of rewards per episode, by the number of power levels.")

# %%
if is_unchanged:
    third = f"""A third level leaves the optimum at {table.Optimum[3]}, and the equilibrium's sum at
        {table.Equilibrium[3]}"""
else:
    third = f"""A third level takes the optimum from {table.Optimum[2]} to {table.Optimum[3]}, and the
        equilibrium's sum from {table.Equilibrium[2]} to {table.Equilibrium[3]}"""
nb.say(f"""{third} ([the table](#tab-levels)). At the equilibrium, the heaters use half power in
    {at_half_power:.1%} of the steps: in a tug of war, each pulls as hard as it can. With the third level,
    Q-learning earns {finer["Q-learning"].in_words(*AGAINST)} with two, and WoLF-PHC
    {finer["WoLF-PHC"].in_words(*AGAINST)} with two.""")

# %% [markdown]
# ## Noisy thermometers
#
# With `thermometer_sd`, each heater sees only its own reading: the temperature plus normal noise, rounded.
# The two readings err independently. A policy over readings still has an exact value, but dynamic programming
# no longer finds the best one, since it would use the true temperature. The optimum of the plain room is now
# only an upper bound.
#
# So we search a small class in full. A *thermostat* is on whenever its reading is under a set point. We score
# every pair of set points exactly, which makes a matrix game, and take its best sum and its worst equilibrium
# among pairs of thermostats.


# %% tags=["show"]
def thermostats(levels):
    """A table for each seat, with a dimension of its own for the set point."""
    tables = np.eye(levels)[(levels - 1) * (np.arange(20) < np.arange(21)[:, None])]
    return [xr.DataArray(tables, dims=(seat, "state", "action")) for seat in ("first", "second")]


def among_thermostats(error):
    values = exact.evaluate(envs.heaters(thermometer_sd=error), thermostats(2))
    first, second = values.transpose("agent", "first", "second").values
    # Neither gains a thousandth by moving its set point alone.
    is_stable = (first > first.max(axis=0) - 1e-3) & (second > second.max(axis=1, keepdims=True) - 1e-3)
    sums = first + second
    return {
        "Best thermostats": sums.max(),
        "Equilibrium of thermostats": min(sums[is_stable], default=np.nan),
    }


# %%
errors = [0, 0.25, 0.5, 1, 1.5, 2]
by_error = earnings(reported, thermometer_sd=errors)
exact_by_error = pd.DataFrame([among_thermostats(error) for error in errors], errors)
exact_by_error["Optimum, with true readings"] = exact.team_optimum(
    envs.heaters(thermometer_sd=2), informed=True
)

# %%
figure, axes = plots.figure(height=2.5)
drawn = draw(axes, by_error, exact_by_error)
axes.set(xlabel="Standard deviation of a reading, in degrees", ylim=(0, None))
caption = """What a pair of like heaters earns as their thermometers get worse. The best policies over
    readings earn something between the best thermostats and the optimum with true readings."""
nb.figure(figure, "fig-thermometers", caption, data=drawn)

# %%
best_set, selfish_set = exact_by_error["Best thermostats"], exact_by_error["Equilibrium of thermostats"]
blurred = {name: stats.interval(by_error.sel(thermometer_sd=0.5, learner=name)) for name in reported}
clear = by_error.sel(thermometer_sd=0).mean("run").to_pandas()

# How often two readings of the first heater's target differ, and whether Bargainers will play.
misread = envs.heaters(thermometer_sd=0.5)
disagreement = 1 - sum(chance**2 for chance in misread.views[0].possible(11).values())
refuses = any(condition(misread, (agents.Bargainer(),) * 2) for condition in agents.Bargainer.requires)

# %%
nb.say(f"""With errors whose standard deviation is half a degree, the best thermostats earn
    {best_set[0.5]:.0f} and those at the equilibrium {selfish_set[0.5]:.0f}, against {best_set[0]:.0f} and
    {selfish_set[0]:.0f} with true readings ([the figure](#fig-thermometers)). At two degrees they earn
    {best_set[2]:.0f} and {selfish_set[2]:.0f}. Noise takes more from agreement than from conflict, because
    agreeing means holding one temperature. At half a degree, Q-learning earns {blurred["Q-learning"]:.0f} and
    WoLF-PHC {blurred["WoLF-PHC"]:.0f}, where with true readings they earn {clear["Q-learning"]:.0f} and
    {clear["WoLF-PHC"]:.0f}.

    The Bargainer {"refuses" if refuses else "plays"} this room.
    All that it does rests on a record that both heaters hold: from the same
    counts they reach the same plan, and by the same state they know what the other should have done. With an
    error of half a degree, the two readings differ in {disagreement:.0%} of the steps. The heaters would
    learn different models, and a partner that keeps the plan by its own reading would often seem to break it.
    A cheat could hide among those misreadings, and a punishment would look to its honest victim like an
    unprovoked attack.""")

# %% [markdown]
# This is known as *private monitoring* ([Kandori, 2002](../references.md#kandori2002)). Neither side can
# tell what the other believes about who has kept the deal, so they cannot begin or end a punishment together.
# We saw only that survey's opening, and have no learner for this case.
#
# ## All three at once
#
# Last, a room with a cost of 0.05, three levels and an error of half a degree. The thermostats again give a
# sum that heaters could surely reach.

# %%
real = {"energy_cost": 0.05, "power_levels": 3, "thermometer_sd": 0.5}
in_real_room = earnings(reported | patient, **{name: [value] for name, value in real.items()}).squeeze(
    drop=True
)
real_room = envs.heaters(**real)
reachable = exact.evaluate(real_room, thermostats(3)).sum("agent").max().item()
bound = exact.team_optimum(real_room, informed=True)
real_sums = {name: stats.interval(in_real_room.sel(learner=name)) for name in reported | patient}

# %%
nb.say(f"""The best that heaters can do there by their readings lies between the thermostats' {reachable:.0f}
    and the {bound:.0f} that true readings would allow. Q-learning earns {real_sums["Q-learning"]:.0f} and
    WoLF-PHC {real_sums["WoLF-PHC"]:.0f}. With a discount of 0.99, Q-learning earns
    {real_sums["Q-learning, γ = 0.99"]:.0f}.""")

# %%
nb.finding(f"""With three power levels, selfish heaters at an equilibrium earn
    {exact_by_levels.Equilibrium[3]:.0f} an episode, of a possible {exact_by_levels.Optimum[3]:.0f}. When a
    step at full power costs {ruined:g}, and a step at one's target pays 1, Q-learning and WoLF-PHC earn under
    a tenth of what is possible. Thermometers that err by half a degree cut what the best pair of thermostats
    earns from {best_set[0]:.0f} to {best_set[0.5]:.0f}. Our Bargainers, which take turns,
    {"cannot" if refuses else "can"} work with such thermometers.""")

# %% [markdown]
# ## Exercises
#
# 1. In the cooperative room both heaters want 13 degrees, but with `energy_cost=0.1` each pays its own bill.
#    Why does `agents.TeamQ` refuse that room? How unequal can the two returns be at an equilibrium? Use
#    `exact.find_equilibria`, with `search_discount=0.99`.
#    [Solution](../solutions/companion/12_real_room.ipynb#Exercise-1)
# 2. In the plain game, give heater 1 the true temperature and its equilibrium policy. Let heater 2 see only
#    whether the room is under 14 degrees, with `observed`. It heats when it is. How much of its equilibrium
#    payoff is left? What if the line is at 15?
#    [Solution](../solutions/companion/12_real_room.ipynb#Exercise-2)
# 3. In `envs.heaters(thermometer_sd=1)`, let both heaters be on below a reading of 13. Would they earn more
#    by ignoring their thermometers, with heater 1 always on and heater 2 always off?
#    [Solution](../solutions/companion/12_real_room.ipynb#Exercise-3)
