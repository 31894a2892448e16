# %% [markdown]
# # Why the heaters clash
#
# [Berka (2018)](../references.md#berka2018) found that two heaters with different targets level off at about
# 270 an episode between them, and stopped there. Is that good? The room is small enough to answer exactly.
# We compute the most that the heaters could earn, and the point at which selfish play comes to rest. Then
# we place the learners between the two.
#
# The room is the report's mixed game with hard rewards: heater 1 is paid 1 for each step that ends at 11
# degrees, and heater 2 for each that ends at 14. An episode has 500 steps.

# %% tags=["parameters"]
pair_runs: int = 10  # Runs of each pair of learners, at an effort of 1
careful_alpha = 0.02  # Step size of the careful Q-learner
search_starts: int = 200  # Random policies from which equilibria are sought, at an effort of 1
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of the companion’s runs

# %%
import numpy as np
import pandas as pd
from scipy.special import softmax

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_lib import notebook as nb
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
room = envs.heaters("mixed", "hard")
degrees, goals = np.array(room.states), room.settings["targets"]
heaters = ["Heater 1", "Heater 2"]

# %% [markdown]
# ## The best they could do, and where they end up
#
# A pair of payoffs is on the *Pareto frontier* if neither heater can get more without the other getting less.
# We find its corners by maximising weighted sums of the two returns. A pair of policies is an *equilibrium*
# if neither heater gains by changing its own. We look for equilibria by letting the heaters take turns to
# play an exact best reply, from random policies, with the discount of 0.9 that the learners use.

# %% tags=["show"]
frontier = exact.pareto_frontier(room)
starts = nb.scaled(search_starts, effort, minimum=20)
found = exact.find_equilibria(room, starts=starts, seed=seed)
equilibrium = found.isel(equilibrium=0)  # the one with the lowest sum
bargain = exact.bargaining_solution(frontier, equilibrium.payoff)

# %%
optimum, stalemate = exact.team_optimum(room), equilibrium.payoff.values
on = equilibrium.policy.values[:, :, 1] == 1
thermostats = bool((on == (degrees < on.sum(axis=1, keepdims=True))).all())
rule = f"heater 1 is on below {on[0].sum()} degrees, and heater 2 below {on[1].sum()}"
gain = max(equilibrium.gain.max(), equilibrium.horizon_gain.max())
count = found.sizes["equilibrium"]
nb.say(f"""The heaters could earn {optimum:.0f} between them, and at the equilibrium they earn
    {stalemate.sum():.0f}: {stalemate[0]:.1f} and {stalemate[1]:.1f}. Of {starts} starts,
    {equilibrium.share.item():.0%} end there{"" if count == 1 else f", and {count} equilibria appear in all"}.
    {f"It is a pair of thermostats: {rule}." if thermostats else ""} An exact best reply gains
    {"less than 0.001" if gain < 1e-3 else f"up to {gain:.3f}"} for either heater, both with the discount and
    over an undiscounted episode. The search cannot find mixed equilibria, so there may be others.""")

# %%
plans = [exact.value_iteration(room, weights=weights).policy for weights in ((1, 0), (0, 1))]
occupied = pd.DataFrame(
    {
        "Equilibrium": exact.occupancy(room, equilibrium.policy.values) / 500,
        "Taking turns": np.mean([exact.occupancy(room, plan) for plan in plans], axis=0) / 500,
    },
    index=pd.Index(degrees, name="temperature"),
)
between = occupied.Equilibrium.loc[goals[0] + 1 : goals[1] - 1].sum()
colours = [plots.agent_colour(goals.index(degree)) if degree in goals else "#bbbbbb" for degree in degrees]
figure, panels = plots.figure(1, 2, height=2.1, sharey=True)
for axes, name in zip(panels, occupied, strict=True):
    axes.bar(degrees, 100 * occupied[name], color=colours, width=0.85)
    axes.set(title=name, xlabel="Temperature", xlim=(8.4, 16.6), xticks=range(9, 17), ylim=(0, 62))
    for seat, goal in enumerate(goals):
        label = {"ha": "center", "va": "bottom", "size": 8, "color": plots.agent_colour(seat)}
        axes.text(goal, 100 * occupied[name][goal] + 1, f"pays\nheater {seat + 1}", linespacing=1, **label)
panels[0].set_ylabel("Share of steps (%)")
caption = f"""Where the room spends its time, exactly. At the equilibrium it spends {between:.0%} of it
    between the two targets, where nobody is paid. Heaters that give each other alternate episodes avoid
    that."""
nb.figure(figure, "fig-tug-of-war", caption, data=occupied)

# %%
drift = room.settings["power"] / 2 + (room.settings["decay"] - 1) * degrees + room.settings["offset"]
nb.say(f"""[The figure](#fig-tug-of-war) shows where the rest goes. Between the targets one heater is off and
    the other on, and one heater nearly balances the room's cooling: the mean change in a step is at most
    {np.abs(drift[goals[0] : goals[1] + 1]).max():.2f} degrees. Each heater cancels the other, so the
    temperature is left to the noise. Either could end the tug of war in a few steps, but only by handing the
    room to the other.""")

# %% [markdown]
# ## A prisoner's dilemma in disguise
#
# Give each heater just two options. It can *take turns*: help to hold the room at heater 1's target in one
# episode, and at heater 2's in the next. Or it can *insist*, and play its equilibrium policy throughout.


# %%
def payoffs(insists):
    """Mean payoffs over both turns, when the heaters that insist play the equilibrium instead."""
    mask = np.reshape(insists, (2, 1, 1))
    return np.mean([exact.evaluate(room, np.where(mask, equilibrium.policy, plan)) for plan in plans], axis=0)


options = {"takes turns": False, "insists": True}
cells = np.array([[payoffs([first, second]) for second in options.values()] for first in options.values()])
matrix = pd.DataFrame(
    [[f"{first:.0f}, {second:.0f}" for first, second in row] for row in cells],
    index=[f"Heater 1 {option}" for option in options],
    columns=[f"Heater 2 {option}" for option in options],
)
nb.table(matrix, "tab-dilemma", "Exact mean rewards per episode of heater 1 and heater 2.")
dominates = (cells[1, :, 0] > cells[0, :, 0]).all() and (cells[:, 1, 1] > cells[:, 0, 1]).all()
dilemma = dominates and (cells[0, 0] > cells[1, 1]).all()
nb.say(f"""[The table](#tab-dilemma) {"is" if dilemma else "is not"} a prisoner's dilemma. Insisting
    {"pays more" if dominates else "does not always pay more"} whatever the other does, and if both insist
    they keep {cells[1, 1].sum() / cells[0, 0].sum():.0%} of what taking turns would pay.""")

# %% [markdown]
# Of all the payoffs that both prefer to the equilibrium $d$, which is fair? The answer of
# [Nash (1950)](../references.md#nash1950) is the feasible pair $v$ with the greatest product of gains,
#
# <a id="eq-nash-bargain"></a>
# $$v^* = \arg\max_{v \ge d} \, (v_1 - d_1)(v_2 - d_2).$$
#
# ## Where the learners land
#
# Each pair of learners trains at the report's size, 5000 episodes, and is scored over the last 500. FPD and
# the Bargainer are the subjects of [sharing goals](09_sharing_goals.ipynb) and [taking
# turns](10_taking_turns.ipynb).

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
points = pd.DataFrame({name: plateau.mean("run").values for name, plateau in plateaus.items()}, heaters).T
caption = f"""The payoff plane of the mixed room. The frontier, the equilibrium and the bargaining solution
    are exact. Each marker is a pair of learners, as the mean of {runs} runs over their last 500 episodes;
    specks are single runs, and bars, where they reach past a marker, are 95% intervals. The right panel is
    the key, and gives each pair's sum."""
nb.figure(figure, "fig-payoff-plane", caption, data={"exact": drawn, "learners": points})

# %%
final = {
    name: agents.deal_value(room, result) if name == "Bargainers" else exact.evaluate(room, result)
    for name, result in results.items()
}
landings = points.loc[ranked].assign(
    **{"Sum in training": [f"{sums[name]:.0f}" for name in ranked]},
    **{"Exact sum of the final play": [f"{stats.interval(final[name].sum('agent')):.0f}" for name in ranked]},
)
caption = f"""Rewards per episode, with 95% intervals over {runs} runs. Training includes about 4% exploration
    for all but the Bargainers, who have stopped; the last column has none. With a step size of 0.9 a policy
    never settles, so its last snapshot says little about the run."""
nb.table(landings, "tab-landings", caption, digits=0)

# %%
rough, careful, wolf = (sums[name].estimate for name in ("Q-learning", careful_q, "WoLF-PHC"))
restless = exact.evaluate(room, exact.with_exploration(room, equilibrium.policy.values, 200 / 4750)).sum()
moral = "So the plateau is no failure to learn: better selfish learning leads down to the equilibrium."
change = stats.difference(*(plateaus[name].sum("agent") for name in (careful_q, "Q-learning")))
moral *= bool(change.high < 0 and abs(careful - restless) < (rough - restless) / 2)
cautious = sums["Minimax-Q"].estimate
central, deal = points.loc["Centralised Q"].values, points.loc["Bargainers"].values
nb.say(f"""[The plane](#fig-payoff-plane) and [the table](#tab-landings) put the report's plateau in its
    place. WoLF-PHC earns {wolf:.0f} and Q-learning {rough:.0f}: {wolf / optimum:.0%} and
    {rough / optimum:.0%} of what is possible, yet
    {"more" if min(wolf, rough) > restless else "not both more"} than the {restless:.0f} that the equilibrium
    pays with the same exploration. Cut Q-learning's step size from 0.9 to {careful_alpha:g}, so that it
    estimates its values more accurately, and its sum is {careful:.0f}, {change.in_words()} before.
    Learners that watch each other's actions and best-respond earn
    {sums["Joint-action learners"].estimate:.0f}. {moral} [The section](08_robustness.ipynb) looks at that
    more closely.

    {"Caution is no cure: " if cautious < rough else ""}Minimax-Q, which expects the worst of the other
    heater, earns {cautious:.0f}. One controller for both heaters earns {central.sum():.0f}, but it cares
    only for the sum, which it splits {central[0]:.0f} to {central[1]:.0f} on average. The Bargainers earn
    {deal[0]:.0f} and {deal[1]:.0f}, where [Nash's solution](#eq-nash-bargain) is {bargain[0]:.0f} and
    {bargain[1]:.0f}.""")

# %% [markdown]
# ## The price of anarchy
#
# The team optimum divided by the sum at the worst equilibrium is the *price of anarchy*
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

figure, (left, right) = plots.figure(1, 2, height=2.4, sharex=True)
left.fill_between(
    anarchy.index, anarchy.equilibrium, anarchy.optimum, color=plots.GREY, alpha=0.15, linewidth=0
)
left.plot(anarchy.optimum, "o--", color=plots.INK, markersize=3, linewidth=0.9, label="Team optimum")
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
nb.abstract(f"""The mixed room is {"a prisoner's dilemma" if dilemma else "a conflict"} whose equilibrium pays
    {stalemate.sum():.0f} of a possible {optimum:.0f}.""")

# %% [markdown]
# ## Exercises
#
# 1. Soft rewards pay a little near each target. Do they lower the price of anarchy?
# 2. Find the price of anarchy with `noise_sd=0.5`. Does the noise change the optimum more, or the
#    equilibrium?
# 3. Suppose that heater 1 could guarantee itself 200 without a deal, while heater 2 still had its equilibrium
#    payoff. How much of that advantage would heater 1 keep in the bargaining solution?
