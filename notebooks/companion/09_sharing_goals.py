# %% [markdown]
# # Sharing goals
#
# Two heaters in one room want different temperatures. Would they stop fighting if each told the other what it
# wants, and gave the other's wish some weight?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# This pair of heaters comes from [Kárný and Alizadeh (2019)](../references.md#karny2019), whose agents
# cooperate in that way. That paper inspired the study of [Berka (2018)](../references.md#berka2018), which
# never ran its method. We run a version of it here. We had only the paper's abstract, so this section is
# *inspired by* it and reproduces nothing: the goals, the ways of combining them and every constant are ours.

# %% [markdown]
# The room's temperature is a whole number from 0 to 19. At each step, each heater sees it and switches off or
# on. Heater 1 is paid 1 for each step that ends at 11 degrees, and heater 2 for each that ends at 14. An
# *episode* is 500 steps from 9 degrees, and a heater's *return*, or *payoff*, is its total reward in one.
#
# The *optimum* is the most that the two can earn between them. At [the equilibrium](07_dilemma.ipynb),
# neither gains by changing its policy alone. It is a *tug of war*, which keeps the room mostly between the
# targets, where nobody is paid. A *run* is one training from scratch, and brackets hold a 95% interval over
# runs. An *exact* value is computed from the rules, without sampling.

# %% tags=["parameters"]
pair_runs: int = 10  # Independent trainings of each pair of learners; effort multiplies it
ideal_width = 0.5  # Standard deviation, in degrees, of the temperatures that a heater wishes for
weight_count: int = 11  # How many weights to try on the other heater’s goal, evenly from 0 to one half
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import softmax

from heaters_lib import agents, envs, exact, plots, stats, train
from heaters_lib.agents.negotiating.fpd import pool
from heaters_lib.plots.style import layered
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
room = envs.heaters("mixed", "hard")
degrees, goals = np.array(room.states), np.array(room.settings["targets"])

# %% [markdown]
# ## A goal as a distribution
#
# Fully probabilistic design (*FPD*; [Kárný, 1996](../references.md#karny1996)) has no reward. An agent states
# an *ideal*: a probability distribution over what should happen. It then picks the policy under which what
# does happen is closest to that. The distance from a distribution $p$ to an ideal $p^I$ is the
# *Kullback–Leibler divergence*, $\sum_x p(x) \ln (p(x) / p^I(x))$, which is zero only if the two agree.
#
# The agent has a model $m(s' \mid s, a)$ of the next state, an ideal next state $m^I(s')$, and an ideal
# policy $\pi^I$, which we take to be a toss of a coin. Its best policy $\pi_t$ for each of $T$ steps comes
# from a backward recursion, which starts at $g_{T+1} = 1$:
#
# <a id="eq-fpd"></a>
# $$\begin{aligned}
# \omega_t(s, a) &= \sum_{s'} m(s' \mid s, a) \ln \frac{m(s' \mid s, a)}{m^I(s') \, g_{t+1}(s')}, \\
# g_t(s) &= \sum_a \pi^I(a \mid s) \, e^{-\omega_t(s, a)}, \\
# \pi_t(a \mid s) &= \pi^I(a \mid s) \, e^{-\omega_t(s, a)} / g_t(s).
# \end{aligned}$$
#
# Read $\omega_t(s, a)$ as a Q-value that counts cost: the divergence still to come after action $a$. Then
# $-\ln g_t(s)$ is the cost of the state, and the policy prefers the cheaper action without ruling out the
# other.
#
# Each heater estimates $m$ by counting what follows its own actions, so its neighbour is just part of the
# room. Every few episodes it solves [the recursion](#eq-fpd) for 50 steps, and plays $\pi_1$. Its own
# ideal is a bell curve around its target.
#
# Goals in this form can be combined, or *pooled*. A heater gives its neighbour's ideal a weight $w$, from 0
# (selfish) to one half (both have the same goal), in one of two ways:
#
# <a id="eq-pooling"></a>
# $$m^I_{\text{linear}} = (1 - w) \, m^I_{\text{own}} + w \, m^I_{\text{other}}, \qquad
# m^I_{\text{geometric}} \propto (m^I_{\text{own}})^{1 - w} \, (m^I_{\text{other}})^{w}.$$
#
# The linear pool says "my target *or* yours". The geometric pool says "near mine *and* near yours".

# %% tags=["show"]
ideals = softmax(-((degrees - goals[:, None]) ** 2) / (2 * ideal_width**2), axis=1)
weights, runs = np.linspace(0, 0.5, weight_count).round(2), nb.scaled(pair_runs, effort)
fpd = agents.FPD(ideals=ideals, gamma=1, epsilon=agents.BERKA_2018["epsilon"])


def share_goals(weight, pooling):
    learner = fpd.replace(sharing=weight, pooling=pooling)
    return train(room, learner, runs=runs, seed=seed, workers=workers)


# %% [markdown]
# We train at each weight with each pool. FPD does not aim at the rewards, but we score its final policies by
# them: by their sum, and by what the poorer heater gets. We also measure the *error*, the root mean square
# distance of the temperature from the two targets.

# %%
squared_errors = xr.DataArray(((degrees - goals[:, None]) ** 2).mean(axis=0), dims="state")


def scores(result):
    reward = exact.evaluate(room, result.policy)
    time = exact.occupancy(room, result.policy) / 500
    return xr.Dataset(
        {
            "training": stats.plateau(result).sum("agent"),
            "reward": reward.sum("agent"),
            "loser": reward.min("agent"),
            "error": np.sqrt((time * squared_errors).sum("state")),
            "time": time,
        }
    )


def labelled(parts, name, labels):
    return xr.concat(parts, pd.Index(labels, name=name))


poolings = ["linear", "geometric"]
sweeps = [labelled([scores(share_goals(w, way)) for w in weights], "weight", weights) for way in poolings]
scored = labelled(sweeps, "pooling", poolings)
cases = {"Selfish": ("linear", 0), "Linear pool": ("linear", 0.5), "Geometric pool": ("geometric", 0.5)}
chosen = {name: scored.sel(pooling=way, weight=weight) for name, (way, weight) in cases.items()}
means = {name: case.mean("run") for name, case in chosen.items()}

# %% [markdown]
# ## Two kinds of compromise


# %%
def draw_pools(sharing):
    figure, panels = plots.figure(1, 3, height=2.4, sharey=True)
    shown = {}
    for axes, (name, (way, _)) in zip(panels, cases.items(), strict=True):
        weight = 0 if name == "Selfish" else sharing
        time = stats.interval(100 * scored.time.sel(pooling=way, weight=weight))
        errors = np.abs([time.estimate - time.low, time.high - time.estimate])
        axes.bar(
            degrees,
            time.estimate,
            0.85,
            yerr=errors,
            color="#cccccc",
            error_kw={"lw": 0.7},
            label="Time spent",
        )
        shown |= {
            name: time.estimate.values,
            f"{name}, low": time.low.values,
            f"{name}, high": time.high.values,
        }
        for seat in range(2):
            ideal = shown[f"{name}, ideal {seat + 1}"] = 100 * np.exp(pool(ideals, seat, weight, way))
            style = {"color": plots.agent_colour(seat), "marker": "o", **layered(seat, markersize=3)}
            axes.plot(degrees, ideal, label=f"Ideal of heater {seat + 1}", **style)
        axes.set(title=name, xlabel="Temperature", xlim=(8.5, 16.5), xticks=range(9, 17))
    panels[0].set(ylabel="Probability (%)", ylim=(0, 42 / min(ideal_width, 0.5)))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure, pd.DataFrame(shown, pd.Index(degrees, name="temperature"))


caption = f"""What the heaters ask for, and where their final policies hold the room (mean and 95% interval of
    {runs} runs). As the weight grows from zero, a linear pool raises a second peak at the other's target, and
    a geometric pool moves its one peak towards the middle. A heater's own ideal has a standard deviation of
    {ideal_width:g} degrees."""
stops = weights[sorted({1, *np.linspace(0, weight_count - 1, 6).round().astype(int)})].tolist()
nb.slider(draw_pools, "fig-pooled-ideals", caption, {"Weight w of the other’s ideal": stops}, default=0.5)

# %%
# The exact benchmarks. The least error is that of the best policy in a room that charges for squared error.
error_game = envs.heaters("mixed", "soft", soft_rewards=tuple(-(np.arange(20.0) ** 2)))
calmest = exact.occupancy(room, exact.value_iteration(error_game).policy) / 500
least_error, optimum = np.sqrt(calmest @ squared_errors.values), exact.team_optimum(room)
stalemate = exact.find_equilibria(room).payoff.values[0]
bargain = exact.bargaining_solution(exact.pareto_frontier(room), stalemate)

# %%
columns = {
    "training": ("Sum in training", ".0f"),
    "reward": ("Exact sum", ".0f"),
    "loser": ("Poorer heater", ".0f"),
    "error": ("Error (degrees)", ".2f"),
}
summary = {
    name: {title: format(stats.interval(case[key]), digits) for key, (title, digits) in columns.items()}
    for name, case in chosen.items()
}
caption = f"""Rewards per episode, and the root mean square distance of the room from the two targets, with
    95% intervals over {runs} runs of 5000 episodes. The first column includes exploration; the others are
    exact values of the final policies. The best possible sum is {optimum:.0f}, and the policy that minimises
    the error has {least_error:.2f}."""
nb.table(pd.DataFrame(summary).T, "tab-pooling", caption)

# %%
selfish, linear, geometric = ({key: case[key].item() for key in columns} for case in means.values())
richest = max(means, key=lambda name: means[name].reward.item())
closest = min(means, key=lambda name: means[name].error.item())
weight_on_targets = np.exp(pool(ideals, 0, 0.5, "linear"))[goals].sum()
phrases = dict(zip(cases, ("selfishness", "the linear pool", "the geometric pool"), strict=True))

# %%
verdict = "Which compromise is best depends on the measure." if richest != closest else "The measures agree."
nb.say(f"""{verdict} At a weight of one half, the most reward comes from {phrases[richest]}, and the least
    error from {phrases[closest]}
    ([the table](#tab-pooling)). Selfish FPD earns {selfish["reward"]:.0f}, beside
    {stalemate.sum():.0f} at [the equilibrium](07_dilemma.ipynb#fig-tug-of-war).

    With the linear pool, each heater is content at either target, and the pair earns {linear["reward"]:.0f}.
    That is {linear["reward"] / selfish["reward"]:.1f} times as much, but only
    {linear["reward"] / optimum:.0%} of the optimum. FPD tries to *match* its ideal, not to reach its peak,
    and this ideal gives the two targets only {weight_on_targets:.0%} of its
    weight. Nor does the pool say *which* target to hold, so the room wanders between them, with an error of
    {linear["error"]:.2f} degrees.

    With the geometric pool, both heaters aim at the middle ([the figure](#fig-pooled-ideals)). The error is
    {geometric["error"]:.2f} degrees, and the pair earns {geometric["reward"]:.0f}, since the middle pays
    nobody. People who share an office might well prefer this. Heaters that are paid only at their targets
    would not.""")

# %% [markdown]
# ## How much sharing is enough?
#
# We set every weight beside three exact values: the optimum, the least possible error, and the poorer
# heater's share of a fair deal. That deal is [Nash's *bargaining
# solution*](07_dilemma.ipynb#eq-nash-bargain): the pair of payoffs with the greatest product of the two gains
# over the equilibrium.

# %%
figure, panels = plots.figure(1, 3, height=2.5, sharex=True)
titles = {"reward": "Sum of rewards", "loser": "Reward of the poorer heater", "error": "Error (degrees)"}
styles = {"linear": {"color": plots.colour("FPD")}, "geometric": {"color": plots.INK, "linewidth": 1}}
curves = {}
for axes, (key, title) in zip(panels, titles.items(), strict=True):
    for way, style in styles.items():
        values = scored[key].sel(pooling=way, drop=True)
        curves[f"{key} {way}"] = plots.band(axes, values, marker="o", markersize=2.5, label=way, **style)
    axes.set(xlabel="Weight of the other's ideal", ylabel=title)
references = {"optimum": optimum, "bargaining solution": bargain.min(), "least error": least_error}
for axes, (name, value) in zip(panels, references.items(), strict=True):
    plots.reference(axes, value)
    axes.annotate(name, (0, value), (0, 3), textcoords="offset points", size=8.5)
panels[0].set_ylim(0, 1.12 * optimum)
panels[1].set_ylim(0, 1.12 * bargain.min())
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
caption = f"""Exact values of the final policies as the heaters share more, with 95% intervals over {runs}
    runs. A high sum can hide a heater that gets almost nothing: compare the first two panels."""
nb.figure(figure, "fig-sharing", caption, data=curves)

# %%
# With the linear pool: the least weight that is nearly best, and the poorer heater's worst and best weights.
curve = scored.sel(pooling="linear").mean("run")
enough = weights[np.argmax(curve.reward.values >= 0.9 * curve.reward.values.max())]
worst, fairest = (curve.isel(weight=pick(curve.loser.values)) for pick in (np.argmin, np.argmax))
poorer = scored.loser.sel(pooling="linear")
danger = stats.difference(poorer.sel(weight=worst.weight), chosen["Selfish"].loser).high < 0

# %%
nb.say(f"""With linear pooling, a weight of {enough:g} already brings nine tenths of the highest sum that any
    weight brings ([the figure](#fig-sharing)). {"But half-hearted sharing is dangerous." if danger else ""}
    At a weight of {worst.weight.item():g} the pair earns {worst.reward.item():.0f}, of which the poorer
    heater gets {worst.loser.item():.0f}, against {selfish["loser"]:.0f} when both are selfish. A heater that
    can tolerate the other's target may stop contesting it. The poorer heater does best, with
    {fairest.loser.item():.0f}, at a weight of {fairest.weight.item():g}.""")

# %% [markdown]
# ## Is it safe to share?
#
# So far both heaters have shared equally. Nothing in the method makes them.

# %%
generous, stingy = (fpd.replace(sharing=weight) for weight in (0.5, 0))
kinds = {"shares": generous, "is selfish": stingy}
pairs = [[[first, second] for second in kinds.values()] for first in kinds.values()]
outcomes = [[train(room, pair, runs=runs, seed=seed, workers=workers) for pair in row] for row in pairs]
values = np.array([[exact.evaluate(room, result.policy) for result in row] for row in outcomes])

# What does each heater gain by being selfish beside one that shares? The axes are [first, second, run,
# agent].
cells = values.mean(axis=2)
temptations = [values[1, 0, :, 0] - values[0, 0, :, 0], values[0, 1, :, 1] - values[0, 0, :, 1]]
exploited = any(stats.interval(gain).low > 0 for gain in temptations)

# %%
matrix = pd.DataFrame(
    [[" and ".join(f"{stats.interval(own):.0f}" for own in cell.T) for cell in row] for row in values],
    index=[f"Heater 1 {kind}" for kind in kinds],
    columns=[f"Heater 2 {kind}" for kind in kinds],
)
caption = f"""Exact rewards of heater 1 and heater 2 when each pools linearly with a weight of one half, or
    not at all (95% intervals over {runs} runs)."""
nb.table(matrix, "tab-sharing-alone", caption)

# %%
verdict = "Sharing is not safe." if exploited else "These runs do not show that selfishness pays."
nb.say(f"""{verdict} Beside a neighbour that
    shares, a selfish heater 1 earns {cells[1, 0, 0]:.0f} instead of {cells[0, 0, 0]:.0f}, and a selfish
    heater 2 earns {cells[0, 1, 1]:.0f} instead of {cells[0, 0, 1]:.0f}. The neighbour is left with
    {cells[1, 0, 1]:.0f} in the first case and {cells[0, 1, 0]:.0f} in the second ([the
    table](#tab-sharing-alone)). Sharing goals changes what the heaters want, and offers neither anything in
    return. [The section](10_taking_turns.ipynb) leaves their goals alone, and gives them a reason to
    cooperate.""")

# %%
nb.finding(f"""Heaters that both aim at "my target or yours" earn {linear["reward"]:.0f} an episode between
    them, of a possible {optimum:.0f}, where selfish ones earn {selfish["reward"]:.0f}. Aiming between the
    targets earns {geometric["reward"]:.0f}. {"But sharing can be exploited: a" if exploited else "A"} heater
    that shares beside a selfish one is left with at most {max(cells[1, 0, 1], cells[0, 1, 0]):.0f}.""")

# %% [markdown]
# ## Exercises
#
# 1. Show that the geometric pool of two bell curves of equal width is a bell curve, and find its centre. From
#    what weight on do the two heaters' pooled ideals peak at neighbouring temperatures?
#    [Solution](../solutions/companion/09_sharing_goals.ipynb#Exercise-1)
# 2. Pool geometrically, at equal weights, with targets of 11 and 13, and then with 12 and 13. Which pair
#    earns more, and why?
#    [Solution](../solutions/companion/09_sharing_goals.ipynb#Exercise-2)
