# %% [markdown]
# # A tournament
#
# Most learners in this volume meet only their own kind. Which does best when it cannot choose its neighbour,
# and which would last if everyone used it?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# Two heaters share a room, whose temperature is a whole number from 0 to 19. At each step, each sees the
# temperature and switches off or on. Heater 1 is paid 1 for each step that ends at 11 degrees, and heater 2
# for each that ends at 14. An *episode* is 500 steps from 9 degrees, and a heater's *return*, or *payoff*, is
# its total reward in one.
#
# The *optimum* is the most that the two can earn between them. At [the equilibrium](07_dilemma.ipynb),
# neither gains by changing its policy alone. It is a *tug of war*, which keeps the room mostly between the
# targets, where nobody is paid. A *run* is one training from scratch, and brackets hold a 95% interval over
# runs. An *exact* value is computed from the rules, without sampling.
#
# Ten *entrants* meet each other in this room, in both *seats*: as heater 1 and as heater 2. Each also meets
# its *twin*, a second learner of its own kind. They do not play on equal terms, so [the table](#tab-entrants)
# says what each one observes.
#
# - **Q-learning** learns the value of its own two actions, and takes the better.
# - [**WoLF-PHC**](../04_wolf_phc.ipynb) learns the same values, but shifts its policy only gradually. These
#   two are the learners of [our report](../01_theory.ipynb), which repeats [Berka
#   (2018)](../references.md#berka2018).
# - [**JAL**](04_opponents_and_self_play.ipynb), the joint-action learner, learns a value for each pair of
#   actions. It takes the action that is best against the frequencies of the other's.
# - [**Minimax-Q**](01_soccer.ipynb#Soccer) learns such values too, and plans for the worst that the other
#   could do.
# - [**Nash-Q** and **CE-Q**](02_equilibrium_learners.ipynb) learn both heaters' values, and play an
#   equilibrium of them at each temperature. CE-Q's is *correlated*: both may act on one shared random draw.
# - [**EXORL**](06_convergence.ipynb) responds to the other's recent play, while giving it little reason to
#   change.
# - [**FPD**](09_sharing_goals.ipynb), fully probabilistic design, ignores rewards. It *pools* the two goals
#   with equal weights, and so is content at either target.
# - [**The Bargainer**](10_taking_turns.ipynb) learns a model of the room, and offers a deal: to hold each
#   target in turn. It plays the equilibrium against a neighbour that does not take up the offer.
# - **The thermostat** learns nothing. It plays its seat's equilibrium policy, which is to be on below a fixed
#   temperature.

# %% tags=["parameters"]
match_episodes: int = 1000  # Episodes for which each pair of entrants learns together
match_runs: int = 6  # Independent repeats of each match; effort multiplies it
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import softmax

from heaters_lib import agents, catalogue, envs, exact, plots, schedules, stats, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
room = envs.heaters("mixed", "hard")
degrees, goals = np.array(room.states), np.array(room.settings["targets"])
ideals = softmax(-((degrees - goals[:, None]) ** 2) / (2 * 0.5**2), axis=1)
equilibrium = exact.find_equilibria(room).isel(equilibrium=0)

# %%
nb.say(f"""Each of the 100 matches lasts {match_episodes} episodes, where the report's runs have 5000.
    Exploration is scaled to that length, so the probability of a random action ends at the report's 4%. The
    Bargainer explores in its own way, and the thermostat not at all. A match is scored by the mean return
    over its last tenth.""")

# %% tags=["show"]
epsilon = schedules.Hyperbolic(scale=match_episodes / 25)
hasty = {"alpha": 0.9, "epsilon": epsilon}
settling = {"alpha": schedules.Hyperbolic(clock="visit", power=0.6), "epsilon": epsilon}


def entrants(seat):
    return {
        "Q-learning": agents.QLearning(**hasty),
        "WoLF-PHC": agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **hasty),
        "JAL": agents.JAL(**settling),
        "Minimax-Q": agents.MinimaxQ(**settling),
        "Nash-Q": agents.NashQ(**settling),
        "CE-Q": agents.CorrelatedQ(**settling),
        "EXORL": agents.EXORL(beta=0.2, mu=0.01, **settling),
        "FPD": agents.FPD(ideals=ideals, sharing=0.5, gamma=1, epsilon=epsilon),
        "Bargainer": agents.Bargainer(),
        "Thermostat": agents.Fixed(equilibrium.policy.values[seat]),
    }


# %%
# Every entrant as heater 1 meets every entrant as heater 2.
runs, names = nb.scaled(match_runs, effort), list(entrants(0))


def match(first, second):
    """Each run's payoffs in training and, for twins, the exact ones of their final play."""
    result = train(room, [first, second], episodes=match_episodes, runs=runs, seed=seed, workers=workers)
    plateau = stats.plateau(result).values
    if type(first) is not type(second):
        return plateau, None
    if not first.history_dependent:
        return plateau, exact.evaluate(room, result).values
    return plateau, agents.deal_value(room, result).values


played = [[match(first, second) for second in entrants(1).values()] for first in entrants(0).values()]
payoffs = xr.DataArray(
    [[plateau for plateau, _ in row] for row in played],
    {"first": names, "second": names},
    ("first", "second", "run", "agent"),
)
# What each entrant earns against each opponent, in each seat.
seats = [
    payoffs.sel(agent=0).rename(first="entrant", second="opponent"),
    payoffs.sel(agent=1).rename(second="entrant", first="opponent"),
]
earned = xr.concat(seats, pd.Index([1, 2], name="heater")).transpose("heater", "entrant", "opponent", "run")
overall = stats.interval(earned.mean(["heater", "opponent"]))
ranked = list(overall.estimate.to_series().sort_values(ascending=False).index)
earned = earned.sel(entrant=ranked, opponent=ranked)
means = earned.mean("run")

# %%
told = {"FPD": "; is told both goals"}
rows = {}
for name in ranked:
    plateau, final = played[names.index(name)][names.index(name)]
    observes = catalogue.observes(entrants(0)[name]) + told.get(name, "")
    rows[name] = {
        "Observes, besides the temperature": "nothing; is given the equilibrium"
        if name == "Thermostat"
        else observes,
        "Mean reward": f"{stats.Interval(*(part.sel(entrant=name) for part in overall)):.0f}",
        "Sum with a twin": f"{stats.interval(plateau.sum(axis=1)):.0f}",
        "Exactly": f"{stats.interval(final.sum(axis=1)):.0f}",
    }
caption = f"""The entrants, by mean reward per episode over all opponents and both seats, with 95% intervals
    over {runs} runs. The last column is the exact value of the twins' final play, without exploration."""
nb.table(pd.DataFrame(rows).T, "tab-entrants", caption)

# %%
figure, panels = plots.figure(1, 2, height=3.9, sharey=True)
for axes, heater in zip(panels, (1, 2), strict=True):
    grid = means.sel(heater=heater).values
    axes.imshow(grid, cmap="YlGnBu", vmin=0, vmax=exact.team_optimum(room))
    for (row, column), value in np.ndenumerate(grid):
        best = round(value) == round(grid[:, column].max())
        style = {"color": "white" if value > 250 else plots.INK, "weight": "bold" if best else "normal"}
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=7.5, **style)
        if best:
            frame = column + 0.47 * np.array([-1, 1, 1, -1]), row + 0.47 * np.array([-1, -1, 1, 1])
            axes.fill(*frame, fill=False, edgecolor=plots.INK, linewidth=0.8)
    axes.set(title=f"As heater {heater}", xlabel=f"Opponent, as heater {3 - heater}")
    axes.set_xticks(range(len(ranked)), ranked, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(ranked)), ranked)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
panels[0].set_ylabel("Entrant")
spread = stats.interval(earned)
widths = (spread.high - spread.low).values
caption = f"""Mean reward per episode of the entrant in each row against the opponent in each column. A frame
    marks the entrant that earns most against each opponent. Half the 95% intervals have a width of
    {np.median(widths):.0f} or less, and the widest has {widths.max():.0f}."""
nb.figure(figure, "fig-tournament", caption, data=spread.to_dataset().drop_vars("agent", errors="ignore"))

# %%
# Means over both seats, as average[opponent][entrant], and what they say of the leaders and the Bargainer.
average = means.mean("heater").to_pandas()
field = average.mean(axis=1)
lead = stats.interval(
    (earned.sel(entrant=ranked[0]) - earned.sel(entrant=ranked[1])).mean(["heater", "opponent"])
)
against_others = average.drop(columns="Bargainer").mean(axis=1)
answers = average["Bargainer"].sort_values(ascending=False)
fpd_with_strangers = average.loc["FPD"].drop("FPD").max()
called = {name: name for name in names} | {"Bargainer": "The Bargainer", "Thermostat": "The thermostat"}

# %%
nb.say(f"""{called[ranked[0]]} leads, with {field.iloc[0]:.0f} an episode. {called[ranked[1]]} is second,
    behind by {lead:.0f}{"" if lead.low > 0 else ", which these runs cannot tell from a tie"}.
    {called[ranked[-1]]} comes last, with {field.iloc[-1]:.0f}.

    [The figure](#fig-tournament) shows where the Bargainer's score comes from. Against the other nine it
    falls back on the equilibrium, and averages {against_others.Bargainer:.0f} to the thermostat's
    {against_others.Thermostat:.0f}. With its own kind it earns {average.Bargainer.Bargainer:.0f}, where a
    thermostat beside it gets {average.Bargainer.Thermostat:.0f}. The entrant that earns most beside a
    Bargainer is {"another Bargainer" if answers.index[0] == "Bargainer" else answers.index[0]}, and the next
    best earns {answers.iloc[1]:.0f}.

    The Bargainer is fair only to those who keep its deal. FPD earns {average.FPD.FPD:.0f} beside a twin, but
    at most {fpd_with_strangers:.0f} beside anyone else, and a Bargainer beside it earns
    {average.FPD.Bargainer:.0f}. Firmness counts for much here: the thermostat learns nothing, but it never
    explores either, and it averages {field.Thermostat:.0f}.""")

# %% [markdown]
# ## Which conventions would last?
#
# A ranking depends on who enters. A question that depends on it less is whether a *convention*, a learner
# that everyone uses, can be displaced: does any other entrant earn more against it than its twin does? If all
# earn less, it is a strict Nash equilibrium of the game of choosing a learner.

# %%
both_seats, contests, lasting = earned.mean("heater"), {}, []
order = sorted(ranked, key=lambda name: average[name][name])
for name in order:
    rival = average[name].drop(name).idxmax()  # the other entrant that earns most against this one
    own, other = (both_seats.sel(entrant=entrant, opponent=name) for entrant in (name, rival))
    contests[name] = rival, stats.interval(own), stats.interval(other)
    if stats.interval(own - other).low > 0:
        lasting.append(name)

# A convention is good if it pays half as much again as the equilibrium, and safe if it also lasts.
good = [name for name in order if average[name][name] > 1.5 * equilibrium.payoff.mean().item()]
safe = [name for name in good if name in lasting]

# %%
figure, axes = plots.figure(height=3.2)
rows = {}
for row, (name, (rival, twin, invader)) in enumerate(contests.items()):
    colour = plots.colour(entrants(0)[name])
    axes.plot([twin.estimate, invader.estimate], [row, row], color=colour, linewidth=2.5, alpha=0.3)
    plots.whisker(axes, row, invader, color=plots.INK, markerfacecolor="white", markersize=5)
    plots.whisker(axes, row, twin, color=colour, markersize=6)
    right = invader.estimate >= twin.estimate
    place = {
        "xytext": (6 if right else -6, 0),
        "ha": "left" if right else "right",
        "va": "center",
        "size": 8.5,
    }
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
    edge = invader.high if right else invader.low
    axes.annotate(rival, (edge, row), textcoords="offset points", bbox=backing, **place)
    rows[name, "a twin"], rows[name, rival] = twin, invader
half = exact.team_optimum(room) / 2
for value, name in ((equilibrium.payoff.mean().item(), "equilibrium"), (half, "half the optimum")):
    axes.axvline(value, color=plots.INK, linestyle="--", linewidth=0.7, zorder=0)
    axes.text(value, len(order) - 0.35, name, ha="center", size=8.5)
axes.set_yticks(range(len(order)), order)
axes.set(xlabel="Reward per episode, averaged over both seats", ylim=(-0.6, len(order) - 0.5))
axes.set_xlim(0, 1.15 * average.values.max() + 20)
caption = f"""What each learner earns beside a twin (filled), and what the best other entrant earns in the
    twin's place (open, and named), with 95% intervals over {runs} runs. A convention can last only if the
    open marker is not to the right of the filled one."""
drawn = pd.DataFrame(rows, index=stats.Interval._fields, dtype=float).T.rename_axis(
    ["learner", "answered by"]
)
nb.figure(figure, "fig-conventions", caption, data=drawn)

# %%
nb.say(f"""Of the {len(order)} entrants, {len(good)} earn over one and a half times the equilibrium's payoff
    beside a twin: {", ".join(good)}. Of these,
    {"only the Bargainer" if safe == ["Bargainer"] else " and ".join(safe) or "none"}
    {"do" if len(safe) > 1 else "does"} measurably better against a twin than any other entrant does in the
    twin's place ([the figure](#fig-conventions)). This holds for these entrants, and is no proof against all
    others.""")

# %%
if lead.low > 0:
    podium = f"{called[ranked[0]]} earns most, {field.iloc[0]:.0f} an episode over all neighbours."
else:
    podium = f"""{called[ranked[0]]} and {called[ranked[1]].replace("The ", "the ")} earn most,
        {field.iloc[0]:.0f} and {field.iloc[1]:.0f} an episode over all neighbours: too close to rank."""
nb.finding(f"""Ten kinds of heater meet in pairs, among them a *thermostat*, which never gives way, and a
    *Bargainer*, which offers to take turns. {podium} Of the {len(good)} learners that do well beside their
    own kind, {"only the Bargainer" if safe == ["Bargainer"] else " and ".join(safe) or "none"}
    {"are" if len(safe) > 1 else "is"} shown to last, in the sense that a neighbour earns most by being of the
    same kind.""")

# %% [markdown]
# ## What made the heaters cooperate

# %%
optimum, stalemate = exact.team_optimum(room), equilibrium.payoff.sum().item()
twins = {name: 2 * average[name][name] for name in names}
stable = "Bargainer" in lasting

# %%
nb.say(f"""Berka asked whether two heaters with different goals can learn to get along, and found that their
    returns level off. Exact values put that level in its place. From here on, every number is the sum of both
    heaters' returns. The optimum is {optimum:.0f}, and the equilibrium pays {stalemate:.0f}. In this
    tournament two Q-learners earn {twins["Q-learning"]:.0f}, and two WoLF-PHC learners
    {twins["WoLF-PHC"]:.0f}.

    Seeing more {"does not help" if max(twins["JAL"], twins["EXORL"]) < twins["Q-learning"] else "may help"}
    by itself. JAL watches the other's actions and earns {twins["JAL"]:.0f}; EXORL watches its rewards too and
    earns {twins["EXORL"]:.0f}. Both look for a good policy over temperatures, and the only equilibrium that
    we found among such policies is the tug of war. FPD's pooled goals earn {twins["FPD"]:.0f}, as long as
    both heaters are willing to pool them.

    The Bargainers see little more than EXORL does, and earn {twins["Bargainer"]:.0f}, which rounds to
    {twins["Bargainer"] / optimum:.0%} of the optimum. They differ in what they remember: whose turn it is,
    and who owes what. {"No other entrant does as well against one as its twin does." if stable else ""} What
    made these heaters cooperate was neither kindness nor a central controller, but a memory.

    The room is small, both heaters see it perfectly, and there are only two of them. We have not shown that
    any of this survives a third heater. [The next section](12_real_room.ipynb) gives them
    noisy thermometers.""")

# %% [markdown]
# ## Exercises
#
# 1. Enter `agents.QLearning(alpha=0.02, epsilon=epsilon)`. Does it stand up to the thermostat better than the
#    Q-learner with $\alpha = 0.9$?
#    [Solution](../solutions/companion/11_tournament.ipynb#Exercise-1)
# 2. In a building full of thermostats, a share $p$ of the heaters are replaced by Bargainers, and neighbours
#    are paired at random. From the four matches between the two kinds, find the $p$ above which a Bargainer
#    earns more over all 1000 episodes, its exploring included.
#    [Solution](../solutions/companion/11_tournament.ipynb#Exercise-2)
