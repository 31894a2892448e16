# %% [markdown]
# # Why the heaters clash
#
# Two heaters share a room, and each is paid when it has the temperature that it wants. They learn to earn
# about 270 an episode between them, and get no further ([Berka, 2018](../references.md#berka2018)). Is that
# good, and what holds them there?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# The room is small enough to answer exactly. We compute the most that the heaters could earn, and the point
# at which selfish play comes to rest. Then we place the learners between the two.
#
# The temperature is a whole number from 0 to 19. At each step, each heater sees it and switches off or on.
# Heater 1 is paid 1 for each step that ends at 11 degrees, and heater 2 for each that ends at 14. An
# *episode* is 500 steps from 9 degrees, and a heater's *return*, or *payoff*, is its total reward in one.
# [Our report](../02_environment.ipynb) calls this the *mixed* game, as the targets differ, with *hard*
# rewards, as a near miss pays nothing.
#
# A *run* is one training from scratch, and its *plateau* is its mean return over the last tenth of the
# episodes. Brackets hold a 95% interval over runs. An *exact* value is computed from the room's
# probabilities, without sampling.

# %% tags=["parameters"]
pair_runs: int = 10  # Independent trainings of each pair of learners; effort multiplies it
careful_alpha = 0.02  # Learning rate of a careful Q-learner, to compare with the report’s 0.9
search_starts: int = 200  # Random policies from which to search for equilibria; effort multiplies it
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
from scipy.special import softmax

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
room = envs.heaters("mixed", "hard")
degrees, goals = np.array(room.states), room.settings["targets"]
heaters = ["Heater 1", "Heater 2"]

# %% [markdown]
# ## The best they could do, and where they end up
#
# The *optimum* is the greatest sum of the two payoffs. A pair of payoffs is on the *Pareto frontier* if
# neither heater can get more without the other getting less. We find its corners by maximising weighted sums
# of the two.
#
# A *policy* gives each action a probability at each temperature. A heater's *best response* is the policy
# that earns it most, given the other's. A pair of policies is an *equilibrium* if each is a best response to
# the other. We ask that of every temperature, which makes it *Markov perfect*. We look for equilibria by
# letting the heaters switch in turn to an exact best response, from random policies, with the discount of 0.9
# that the learners use.

# %% tags=["show"]
frontier = exact.pareto_frontier(room)
starts = nb.scaled(search_starts, effort, minimum=20)
found = exact.find_equilibria(room, starts=starts, seed=seed)
equilibrium = found.isel(equilibrium=0)  # the one with the lowest sum
optimum, stalemate = exact.team_optimum(room), equilibrium.payoff.values

# %%
# A thermostat is on below some temperature, and off from there up. Is each heater one?
on = equilibrium.policy.values[:, :, 1] == 1
thresholds = on.sum(axis=1)
thermostats = (on == (degrees < thresholds[:, None])).all()
gain_from_straying = max(equilibrium.gain.max(), equilibrium.horizon_gain.max())
count = found.sizes["equilibrium"]

# %%
rule = f"heater 1 is on below {thresholds[0]} degrees, and heater 2 below {thresholds[1]}"
nb.say(f"""The heaters could earn {optimum:.0f} between them, and at the equilibrium they earn
    {stalemate.sum():.0f}: {stalemate[0]:.1f} and {stalemate[1]:.1f}. Of {starts} searches,
    {equilibrium.share.item():.0%} end there{"" if count == 1 else f", and {count} equilibria appear in all"}.
    {f"It is a pair of *thermostats*: {rule}." if thermostats else ""} An exact best response gains
    {"less than 0.001" if gain_from_straying < 1e-3 else f"up to {gain_from_straying:.3f}"} for either heater,
    both with the discount and over an undiscounted episode. The search cannot find equilibria in which a
    heater acts at random, so there may be others.""")

# %% [markdown]
# To see where the rest goes, compare the equilibrium with *taking turns*: both heaters hold the room at
# heater 1's target in one episode, and at heater 2's in the next.


# %%
def turns(game):
    """The joint policy that is best for heater 1, and the one that is best for heater 2."""
    return [exact.value_iteration(game, weights=weights).policy for weights in ((1, 0), (0, 1))]


def time_spent(second_target):
    """The exact share of an episode's steps at each temperature."""
    game = envs.heaters("mixed", "hard", targets=(goals[0], second_target))
    selfish = exact.find_equilibria(game, starts=starts, seed=seed).policy.values[0]
    steps_at = {
        "Equilibrium": exact.occupancy(game, selfish),
        "Taking turns": np.mean([exact.occupancy(game, plan) for plan in turns(game)], axis=0),
    }
    return pd.DataFrame(steps_at, index=pd.Index(degrees, name="temperature")) / 500


occupied = {target: time_spent(target) for target in range(12, 17)}
wasted = occupied[goals[1]].loc[goals[0] + 1 : goals[1] - 1].sum()

# The mean change of temperature in a step with one heater on, from one target to the other.
drift = room.settings["power"] / 2 + (room.settings["decay"] - 1) * degrees + room.settings["offset"]
strongest_drift = np.abs(drift[goals[0] : goals[1] + 1]).max()


# %%
def draw_time_spent(second_target):
    shares = occupied[second_target]
    figure, panels = plots.figure(1, 2, height=2.3, sharey=True)
    for axes, name in zip(panels, shares, strict=True):
        percent, paying = 100 * shares[name], [goals[0], second_target]
        for seat, goal in enumerate(paying):
            axes.bar(
                goal, percent[goal], 0.85, color=plots.agent_colour(seat), label=f"Pays heater {seat + 1}"
            )
        unpaid = percent.drop(paying)
        axes.bar(unpaid.index, unpaid, 0.85, color="#bbbbbb", label="Pays nobody")
        axes.set(title=name, xlabel="Temperature", xlim=(8.4, 17.6), xticks=range(9, 18), ylim=(0, 72))
    panels[0].set_ylabel("Share of steps (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure, shares


caption = """Where the room spends its time, exactly. If any temperature lies between the two targets, the
    equilibrium wastes much of the episode there. Heaters that take turns avoid that."""
nb.slider(draw_time_spent, "fig-tug-of-war", caption, {"Heater 2’s target": list(occupied)}, default=goals[1])

# %%
nb.say(f"""With targets of {goals[0]} and {goals[1]}, the equilibrium keeps the room between them for
    {wasted["Equilibrium"]:.0%} of the time, and taking turns for {wasted["Taking turns"]:.0%}
    ([the figure](#fig-tug-of-war)). Between the targets one heater is off and the other on, and one heater
    nearly balances the room's cooling: the mean change in a step is at most {strongest_drift:.2f} degrees.
    Each heater cancels the other, so the temperature is left to the noise. Either could end this *tug of war*
    in a few steps, but only by handing the room to the other.""")

# %% [markdown]
# ## A prisoner's dilemma in disguise
#
# In a *prisoner's dilemma*, each player does better by being selfish whatever the other does, and yet both do
# worse if both are selfish than if neither is. To look for one here, give each heater just two options. It
# can take turns, or it can *insist*, and play its equilibrium policy throughout.

# %%
plans = turns(room)


def payoffs(insists):
    """Mean payoffs over both turns, when the heaters that insist play the equilibrium instead."""
    mask = np.reshape(insists, (2, 1, 1))
    return np.mean([exact.evaluate(room, np.where(mask, equilibrium.policy, plan)) for plan in plans], axis=0)


options = {"takes turns": False, "insists": True}
cells = np.array([[payoffs([first, second]) for second in options.values()] for first in options.values()])
dominates = (cells[1, :, 0] > cells[0, :, 0]).all() and (cells[:, 1, 1] > cells[:, 0, 1]).all()
dilemma = dominates and (cells[0, 0] > cells[1, 1]).all()
share_kept = cells[1, 1].sum() / cells[0, 0].sum()

# %%
matrix = pd.DataFrame(
    [[f"{first:.0f}, {second:.0f}" for first, second in row] for row in cells],
    index=[f"Heater 1 {option}" for option in options],
    columns=[f"Heater 2 {option}" for option in options],
)
nb.table(matrix, "tab-dilemma", "Exact mean rewards per episode of heater 1 and heater 2.")

# %%
nb.say(f"""[The table](#tab-dilemma) {"is" if dilemma else "is not"} a prisoner's dilemma. Insisting
    {"pays more" if dominates else "does not always pay more"} whatever the other does, and if both insist
    they keep {share_kept:.0%} of what taking turns would pay.""")

# %% [markdown]
# Many deals would leave both heaters better off than their payoffs $d = (d_1, d_2)$ at the equilibrium. Which
# is fair? The *bargaining solution* of [Nash (1950)](../references.md#nash1950) is the attainable pair of
# payoffs $v$ with the greatest product of gains,
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-nash-bargain</h6>
#
# $$v^* = \arg\max_{v \ge d} \, (v_1 - d_1)(v_2 - d_2).$$

# %%
bargain = exact.bargaining_solution(frontier, equilibrium.payoff)

# %% [markdown]
# ## Where the learners land
#
# The report has two learners, both with a learning rate of 0.9. In *Q-learning*, each heater learns the value
# of its own two actions, and takes the better. *WoLF-PHC* learns values as Q-learning does, but shifts its
# policy towards the better action gradually: slowly while it is winning, and fast while it is losing. We
# train six other pairs beside them:
#
# - *Careful* Q-learners have a low learning rate $\alpha$, so each value averages over more experience.
# - *Joint-action learners* see each other's actions, and play a best response to how often each is taken.
# - *Minimax-Q* sees them too, but plans for the worst that the other heater could do.
# - *Centralised Q* is one Q-learner that works both switches, and is paid the sum.
# - *FPD*, or fully probabilistic design, ignores rewards. The heaters [share their
#   goals](09_sharing_goals.ipynb), and each aims to have the room at either target.
# - *Bargainers* learn a model of the room, and agree to [take turns](10_taking_turns.ipynb).
#
# Each pair trains at the report's size, 5000 episodes, and is scored by its plateau over the last 500.

# %%
ideals = softmax(-((degrees - np.array(goals)[:, None]) ** 2) / (2 * 0.5**2), axis=1)
q = agents.QLearning(**agents.BERKA_2018)
settling = agents.BERKA_2018 | {"alpha": schedules.Hyperbolic(clock="visit", power=0.6)}
careful_q = f"Q-learning, α = {careful_alpha:g}"
learners = {
    "Minimax-Q": agents.MinimaxQ(**settling),
    "Joint-action learners": agents.JAL(**settling),
    careful_q: q.replace(alpha=careful_alpha),
    "Q-learning": q,
    "WoLF-PHC": agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **agents.BERKA_2018),
    "Centralised Q": agents.CentralisedQ(**settling),
    "FPD, shared goals": agents.FPD(ideals=ideals, sharing=0.5, gamma=1, epsilon=q.epsilon),
    "Bargainers": agents.Bargainer(),
}
runs = nb.scaled(pair_runs, effort)
results = {
    name: train(room, learner, runs=runs, seed=seed, workers=workers) for name, learner in learners.items()
}
plateaus = {name: stats.plateau(result) for name, result in results.items()}
sums = {name: stats.interval(plateau.sum("agent")) for name, plateau in plateaus.items()}
ranked = sorted(learners, key=lambda name: sums[name].estimate)
points = pd.DataFrame({name: plateau.mean("run").values for name, plateau in plateaus.items()}, heaters).T

# What the final play is worth exactly, with no more learning or exploring.
final = {
    name: agents.deal_value(room, result) if name == "Bargainers" else exact.evaluate(room, result)
    for name, result in results.items()
}

# %%
figure, (plane, ladder) = plots.figure(1, 2, height=3.75, width_ratios=(2.45, 1))
drawn = plots.payoff_plane(plane, frontier, found.payoff)
plane.set_aspect("equal")
plane.legend(loc="upper right", handlelength=1.4, labelspacing=0.6, borderaxespad=0)
for row, name in enumerate(ranked):
    marker = {careful_q: "s", "Centralised Q": "D"}.get(name, "o")
    colour = plots.colour(learners[name])
    plots.landing(plane, plateaus[name], color=colour, marker=marker, markersize=6 if marker == "o" else 5)
    plots.whisker(ladder, row, sums[name], color=colour, fmt=marker, markersize=4.5, zorder=3)
    ladder.plot([0, sums[name].estimate], [row, row], color=colour, linewidth=0.8)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
    ladder.text(10, row + 0.2, f"{name}: {sums[name].estimate:.0f}", size=8.5, bbox=backing)
arrow = {"arrowstyle": "-", "linewidth": 0.5, "color": plots.GREY, "shrinkA": 1, "shrinkB": 4}
offsets = {
    "Q-learning": (4, -26),
    "WoLF-PHC": (22, 0),
    "FPD, shared goals": (-12, 24),
    "Bargainers": (26, 18),
}
offsets |= {"Minimax-Q": (14, -1), "Centralised Q": (-8, 34)}
for name, offset in offsets.items():
    style = {"color": plots.colour(learners[name]), "size": 9, "va": "center", "textcoords": "offset points"}
    text = name.partition(",")[0]
    plane.annotate(text, plateaus[name].mean("run").values, offset, arrowprops=arrow, **style)
for value, name in ((stalemate.sum(), "equilibrium"), (optimum, "optimum")):
    ladder.axvline(value, color=plots.INK, linestyle="--", linewidth=0.7, zorder=0)
    ladder.text(value, len(ranked) - 0.15, name, ha="center", size=8.5)
ladder.set(xlabel="Sum of both", xlim=(0, 1.08 * optimum), ylim=(-0.4, len(ranked) - 0.25), yticks=[])
caption = f"""What heater 1 and heater 2 earn in an episode. The frontier, the equilibrium and the bargaining
    solution are exact. Each marker is a pair of learners, as the mean of {runs} runs over their last 500
    episodes; specks are single runs, and bars, where they reach past a marker, are 95% intervals. The right
    panel is the key, and gives each pair's sum."""
nb.figure(figure, "fig-payoff-plane", caption, data={"exact": drawn, "learners": points})

# %%
landings = points.loc[ranked].assign(
    **{"Sum in training": [f"{sums[name]:.0f}" for name in ranked]},
    **{"Exact sum of the final play": [f"{stats.interval(final[name].sum('agent')):.0f}" for name in ranked]},
)
caption = f"""Rewards per episode, with 95% intervals over {runs} runs. In training, about 4% of the actions
    are random, except for the Bargainers, who have stopped exploring. The last column has no exploration.
    With a learning rate of 0.9 a policy never settles, so its last snapshot says little about the run."""
nb.table(landings, "tab-landings", caption, digits=0)

# %%
# The learners still explore while they are scored, so compare them with an equilibrium that does too.
late_epsilon = 200 / 4750  # the report's exploration rate, halfway through the last 500 episodes
restless = exact.evaluate(room, exact.with_exploration(room, equilibrium.policy.values, late_epsilon)).sum()
rough, careful, wolf, cautious = (
    sums[name].estimate for name in ("Q-learning", careful_q, "WoLF-PHC", "Minimax-Q")
)
central, deal = points.loc["Centralised Q"].values, points.loc["Bargainers"].values

# Does care lower the sum, and take it at least halfway to the equilibrium?
change = stats.difference(*(plateaus[name].sum("agent") for name in (careful_q, "Q-learning")))
care_leads_down = change.high < 0 and abs(careful - restless) < (rough - restless) / 2

# %%
moral = "So the plateau is no failure to learn: better selfish learning leads down to the equilibrium."
nb.say(f"""[The plane](#fig-payoff-plane) and [the table](#tab-landings) put the report's plateau in its
    place. WoLF-PHC earns {wolf:.0f} and Q-learning {rough:.0f}: {wolf / optimum:.0%} and
    {rough / optimum:.0%} of the optimum, yet {"more" if min(wolf, rough) > restless else "not both more"}
    than the {restless:.0f} that the equilibrium pays with the same exploration. Cut Q-learning's learning
    rate from 0.9 to {careful_alpha:g}, so that it estimates its values more accurately, and its sum is
    {careful:.0f}, {change.in_words()} before. The joint-action learners earn
    {sums["Joint-action learners"].estimate:.0f}. {moral if care_leads_down else ""} [The
    section](08_robustness.ipynb) looks at that more closely.

    {"Caution is no cure: " if cautious < rough else ""}Minimax-Q, which expects the worst of the other
    heater, earns {cautious:.0f}. One controller for both heaters earns {central.sum():.0f}, but it cares
    only for the sum, which it splits {central[0]:.0f} to {central[1]:.0f} on average. The Bargainers earn
    {deal[0]:.0f} and {deal[1]:.0f}, where [Nash's solution](#eq-nash-bargain) is {bargain[0]:.0f} and
    {bargain[1]:.0f}.""")

# %% [markdown]
# ## The price of anarchy
#
# The optimum divided by the sum at the worst equilibrium is the *price of anarchy*
# ([Koutsoupias and Papadimitriou, 1999](../references.md#koutsoupias1999)). Our search may miss a worse
# equilibrium, so it gives a lower bound. We move the targets apart, one degree at a time.

# %%
rows = []
for gap in range(8):
    pair = (12 - gap // 2, 12 + (gap + 1) // 2)
    game = envs.heaters("mixed", "hard", targets=pair)
    price = exact.price_of_anarchy(game, starts=nb.scaled(50, effort), seed=seed)
    best = exact.team_optimum(game)
    rows.append({"gap": gap, "targets": pair, "optimum": best, "equilibrium": best / price, "price": price})
anarchy = pd.DataFrame(rows).set_index("gap")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.4, sharex=True)
left.fill_between(
    anarchy.index, anarchy.equilibrium, anarchy.optimum, color=plots.GREY, alpha=0.15, linewidth=0
)
left.plot(anarchy.optimum, "o--", color=plots.INK, markersize=3, linewidth=0.9, label="Optimum")
left.plot(anarchy.equilibrium, "X-", color=plots.INK, markersize=5, markeredgewidth=0, label="Equilibrium")
left.set(xlabel="Targets", ylabel="Sum of rewards per episode", ylim=(0, None))
left.set_xticks(anarchy.index, [f"{low}\n{high}" for low, high in anarchy.targets])
left.legend()
right.semilogy(anarchy.price, "o-", color=plots.INK, markersize=3)
for gap, price in anarchy.price.items():
    right.annotate(f"{price:.1f}", (gap, price), (-3, 5), textcoords="offset points", ha="center", size=8.5)
right.set(xlabel="Targets", ylabel="Price of anarchy, at least", ylim=(0.8, 2 * anarchy.price.max()))
right.yaxis.set_major_formatter("{x:g}")
caption = "Exact values as the targets move apart. The shaded gap is what selfish play throws away."
nb.figure(figure, "fig-anarchy", caption, data=anarchy)

# %%
nb.say(f"""With targets one degree apart the price is {anarchy.price[1]:.2f}, since no temperature lies
    between them to be wasted on ([the figure](#fig-anarchy)). At the report's three degrees it is
    {anarchy.price[3]:.1f}, and at seven it is {anarchy.price[7]:.0f}. From two degrees on, the optimum stays
    between {anarchy.optimum[2:].min():.0f} and {anarchy.optimum[2:].max():.0f}: distance costs little to
    heaters that can agree.""")

# %%
alike = exact.stationary_equilibrium(envs.heaters("mixed", "hard", targets=(12, 12)), homotopy=True).policy

# %%
nb.say(f"""Even heaters with the same target can lose, at a price of {anarchy.price[0]:.1f}. Exactly one of
    them should heat at the target. But there is also a mixed equilibrium, in which each heats there with
    probability {alike[0, 12, 1].item():.2f}, so that often both do, or neither.""")

# %%
conflict = "a prisoner's dilemma" if dilemma else "a conflict"
nb.finding(f"""The room is {conflict}. The heaters could earn {optimum:.0f} between them, but where neither
    can do better alone they earn {stalemate.sum():.0f}. The study's two learners, Q-learning and WoLF-PHC,
    earn {rough:.0f} and {wolf:.0f}. Q-learning with a lower learning rate earns
    {change.in_words("more", "less", "about the same")}: {careful:.0f}.""")
nb.abstract(f"""Rival heaters are neither enemies nor a team: their room is {conflict}, whose selfish
    equilibrium pays {stalemate.sum():.0f} of a possible {optimum:.0f}.""")

# %% [markdown]
# ## Exercises
#
# 1. Soft rewards, as in `envs.heaters("mixed", "soft")`, pay a little near each target. Do they lower the
#    price of anarchy? [Solution](../solutions/companion/07_dilemma.ipynb#Exercise-1)
# 2. Find the price of anarchy with `noise_sd=0.5`. Does the noise change the optimum more, or the
#    equilibrium?
#    [Solution](../solutions/companion/07_dilemma.ipynb#Exercise-2)
# 3. Suppose that heater 1 could guarantee itself 200 without a deal, while heater 2 still had its equilibrium
#    payoff. How much of the rise in its fallback would heater 1 keep in the bargaining solution?
#    [Solution](../solutions/companion/07_dilemma.ipynb#Exercise-3)
