# %% [markdown]
# # Can they coordinate?
#
# Agents that share one reward have nothing to fight over. Why do they still miss their best outcome, and
# which learners find it?
#
# A good action may look bad because the partner was exploring. Two optima may be equally good, and each agent
# may aim at another. A lucky reward may pass for a good choice. Four small games separate these three
# troubles, and the cooperative learners of [Buşoniu et al. (2008)](../references.md#busoniu2008) each answer
# some of them.

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# A *policy* gives each action a probability, and the *greedy* one takes the action whose value $Q$ is
# highest. An $\varepsilon$-greedy learner acts at random with probability $\varepsilon$. [A Boltzmann
# learner](../01_theory.ipynb#Exploration) instead picks an action with probability proportional to $e^{Q/T}$.
# Its *temperature* $T$ has nothing to do with a room: a high one gives nearly random play, and *cooling* it
# makes the learner greedy. A *run* is one training from scratch, and brackets hold a 95% interval over runs.
# An *exact* value is computed from the rules, without sampling.

# %% tags=["parameters"]
plays: int = 2000  # Times that a pair of learners plays each coordination game
fmq_weight = 10  # Optimism of the FMQ learner: the weight c of an action’s best reward in its ranking
long_plays: int = 250_000  # Times that joint-action learners play the climbing game, in the long experiment
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import math

import numpy as np
import pandas as pd

from heaters_lib import agents, catalogue, envs, exact, plots, schedules, stats, train
from heaters_study import ranges
from heaters_study.verdicts import record

nb.check_parameters(globals(), ranges.check)


def title(learner):
    return learner.about.title


def listing(names, none="none"):
    *rest, last = list(names) or [none]
    return f"{', '.join(rest)} and {last}" if rest else last


# %% [markdown]
# ## Four traps
#
# In one *play*, the first agent picks a row and the second a column, and both receive the entry in that
# *cell* ([Claus and Boutilier, 1998](../references.md#claus1998)):
#
# <a id="eq-climbing"></a>
# $$\text{climbing: } \begin{pmatrix} 11 & -30 & 0 \\ -30 & 7 & 6 \\ 0 & 0 & 5 \end{pmatrix}, \qquad
# \text{penalty: } \begin{pmatrix} 10 & 0 & -100 \\ 0 & 2 & 0 \\ -100 & 0 & 10 \end{pmatrix}.$$
#
# In the *partly noisy* climbing game the 7 is 14 or 0, with equal probabilities. In the *fully noisy* one
# every cell pays one of two amounts ([Kapetanakis and Kudenko, 2002](../references.md#kapetanakis2002)). The
# means stay the same, and so does the *optimum*, the cell with the highest mean.
#
# An independent Q-learner judges an action by its mean over whatever the partner did. The *joint-action
# learner*, [*JAL*](04_opponents_and_self_play.ipynb), learns every cell, but still averages over its
# partner's habits, which it counts. The other four do not:
#
# - **FMQ**, for *frequency maximum Q* ([Kapetanakis and Kudenko, 2002](../references.md#kapetanakis2002)),
#   ranks an action by $Q(a) + c \, f(a) \, r_{\max}(a)$. Here $r_{\max}$ is its best reward so far, $f$ is
#   how often it paid that, and $c$ is the weight of this *bonus*.
# - **Distributed-Q** ([Lauer and Riedmiller, 2000](../references.md#lauer2000)) never lowers a value:
#   $Q(s, a) \leftarrow \max \{ Q(s, a), \, r + \gamma \max_b Q(s', b) \}$. Its policy changes only with a new
#   *record*, a value above all its others. It is guaranteed to find an optimum if the game has no noise.
# - **Team-Q** ([Littman, 2001](../references.md#littman2001)) learns every cell, and plays its part of the
#   best.
# - **OAL**, for *optimal adaptive learning* ([Wang and Sandholm, 2002](../references.md#wang2002)), learns a
#   model of the game and marks the cells that are nearly the best. It plays a best response to a sample of
#   recent play, until the team keeps to one of them.

# %% [markdown] tags=["teaching"]
# #### The first trap by hand
#
# Against a partner who plays at random, the rows of the climbing game are worth $-19/3$, $-17/3$ and $5/3$.
# The row that holds the optimum looks the worst, and a learner that averages is drawn to the third. An
# optimist ranks the rows by their best entries, 11, 7 and 5, and is right. But if the 7 is sometimes 14, the
# same optimist prefers the second row.

# %% tags=["show"]
games = {
    "Climbing": envs.climbing(),
    "Penalty": envs.penalty(-100),
    "Partly noisy": envs.climbing("partial"),
    "Fully noisy": envs.climbing("full"),
}
repeats = nb.scaled(200, effort, minimum=20)
cooling = schedules.Exponential(start=500, end=1, decay=math.exp(-0.006), clock="step")
fading = schedules.Linear(duration=1500, clock="step")
settling = schedules.Hyperbolic(clock="visit", power=0.6)
learners = q_learning, jal, fmq, distributed_q, team_q, oal = [
    agents.QLearning(alpha=0.9, temperature=cooling),  # FMQ with c = 0
    agents.JAL(alpha=settling, temperature=cooling),
    agents.FMQ(alpha=0.9, temperature=cooling, weight=fmq_weight),
    agents.DistributedQ(epsilon=fading),
    agents.TeamQ(alpha=settling, epsilon=fading),
    agents.OAL(epsilon=fading, memory=25, samples=5, tolerance=1),
]
payoff = {}  # of each run's final policy, exactly
for name, game in games.items():
    for learner in learners:
        result = train(game, learner, 1, plays, repeats, seed, workers)
        exactly = exact.evaluate(game, result.policy, steps=1)
        payoff[name, title(learner)] = exactly.values[:, 0]

# %%
# The share of runs that end at an optimum, and who solves what.
best = {name: game.expected_rewards.max() for name, game in games.items()}
shares = {key: stats.share(values > best[key[0]] - 1e-9) for key, values in payoff.items()}
titles = [title(learner) for learner in learners]
solves = {who: [name for name in games if shares[name, who].estimate >= 0.9] for who in titles}
everywhere = [who for who in titles if len(solves[who]) == len(games)]
nowhere = [who for who in titles if not solves[who]]
unsolved = {who: [name.lower() for name in games if name not in solves[who]] for who in titles}
partly = {who: listing(unsolved[who]) for who in titles if who not in everywhere + nowhere}
all_rounders = listing(everywhere, "no learner")

# %%
missed = "; ".join(
    f"{who} misses the {them} game" + "s" * (len(unsolved[who]) > 1) for who, them in partly.items()
)
nb.say(f"""Say that a learner solves a game if at least 90% of its runs end at an optimum. All four games are
    solved by {all_rounders}{f", and none by {' or '.join(nowhere)}" if nowhere else ""}.
    {missed}{"." * bool(missed)} [The figure](#fig-coordination) gives the shares, and
    [the table](#tab-coordination) what the final policies earn.""")

# %%
figure, panels = plots.figure(1, 4, height=2.2, sharex=True, sharey=True)
for axes, name in zip(panels, games, strict=True):
    for place, learner in enumerate(learners):
        percent = stats.Interval(*(100 * part for part in shares[name, title(learner)]))
        axes.barh(place, percent.estimate, height=0.6, color=plots.colour(learner), alpha=0.35)
        plots.whisker(axes, place, percent, color=plots.colour(learner))
    axes.set(title=name, xlim=(-5, 105), xticks=[0, 50, 100])
panels[0].set(yticks=range(len(titles)), yticklabels=titles, ylim=(len(titles) - 0.5, -0.5))
figure.supxlabel("Runs that end at an optimum (%)", fontsize="medium")
nb.figure(
    figure,
    "fig-coordination",
    f"""Who finds the optimum in {plays} plays: read along a row to see which trap catches a learner. Lines
    are 95% intervals over {repeats} runs. The first three learners cool a Boltzmann temperature from
    {cooling.start:g} to {cooling.end:g}; for the others, epsilon falls from 1 to 0 in {fading.duration:g}
    plays.""",
    data=pd.DataFrame(shares, index=stats.Interval._fields).T.rename_axis(["game", "learner"]),
)
cells = {
    name: [
        f"{shares[name, who].estimate:.0%} ({payoff[name, who].mean():.1f})".replace("-", "−")
        for who in titles
    ]
    + [f"({best[name]:.1f})"]
    for name in games
}
nb.table(
    pd.DataFrame(cells, index=pd.Index([*titles, "Optimum"], name="Learner")),
    "tab-coordination",
    "Runs that end at an optimum, and in brackets the mean exact payoff of the final policies.",
)

# %%
# What FMQ's bonus adds, and how often Distributed-Q and Team-Q fall into their traps.
fmq_gain = stats.difference(*(payoff["Climbing", who] == best["Climbing"] for who in ("FMQ", "Q-learning")))
fmq_points = stats.Interval(*(100 * part for part in fmq_gain))
lured = np.mean(np.isclose(payoff["Partly noisy", "Distributed-Q"], 7))
torn = np.mean(np.isclose(payoff["Penalty", "Team-Q"], (10 - 100) / 2))

# %%
nb.say(f"""**Optimism is a bet that bad rewards are the partner's fault.** FMQ differs from our Q-learner
    only in its bonus, which changes the share of optimal runs in the climbing game by
    {fmq_points:.0f} percentage points. Distributed-Q takes the bet to the limit, so it cannot tell luck from
    merit: in {lured:.0%} of the partly noisy runs it settles on the cell that sometimes pays 14, and earns 7.
    FMQ discounts a record by how rarely it comes, and is optimal in
    {shares["Partly noisy", "FMQ"].estimate:.0%} of them. When every cell is noisy it is optimal in
    {shares["Fully noisy", "FMQ"].estimate:.0%}.

    **Seeing the partner's action is not enough.** JAL learns every cell, but weighs them by all the play that
    it has ever seen. After {plays} plays of the climbing game it earns
    {payoff["Climbing", "JAL"].mean():.1f} on average; [the section](#How-long-JAL-takes-to-climb) gives it
    longer.

    **Aiming at the best cell removes the guesswork, but not the need to agree.** In the penalty game,
    Team-Q ends with both 10s tied in {torn:.0%} of the runs. Each agent then tosses its own coin, and they
    earn the mean of 10 and −100. OAL breaks ties by what the team has been doing, and is optimal in
    {shares["Penalty", "OAL"].estimate:.0%} of the runs. Distributed-Q needs no such device, because a record
    is set for all agents in the same step. It is optimal in
    {shares["Penalty", "Distributed-Q"].estimate:.0%}.""")

# %% [markdown] tags=["teaching"]
# #### How much optimism?
#
# FMQ's weight $c$ sets how far a record counts against a mean. Near zero it is our Q-learner. A large bonus
# also outweighs the temperature sooner, so a learner may stop exploring before it has seen the optimum.
#
# We train it with several weights, and count where the teams end. Drag [the figure](#fig-optimism): is more
# optimism always better, and does any weight solve the fully noisy game?

# %% tags=["teaching", "show"]
weights = sorted({0.1, 1, 3, 30, 100, fmq_weight})
endings = {}  # the percentage of the final policies' play that falls in each cell
for weight in weights:
    for name, game in games.items():
        result = train(game, fmq.replace(weight=weight), 1, plays, repeats, seed, workers)
        rows_played, columns_played = result.policy.values[:, :, 0].swapaxes(0, 1)
        endings[weight, name] = 100 * rows_played.T @ columns_played / repeats


# %% tags=["teaching"]
def draw_endings(weight):
    figure, panels = plots.figure(1, 4, height=2, sharey=True)
    for axes, (name, game) in zip(panels, games.items(), strict=True):
        percent, places = endings[weight, name], [1, 2, 3]
        axes.pcolormesh(places, places, percent, cmap="Blues", vmin=0, vmax=200)  # pale enough for text
        for (row, column), share in np.ndenumerate(percent):
            axes.text(column + 1, row + 1, f"{share:.0f}", ha="center", va="center")
        for row, column in np.argwhere(np.isclose(game.expected_rewards[0, 0], best[name])):
            axes.plot(column + 1, row + 1, "o", markersize=21, markerfacecolor="none", color=plots.INK)
        axes.set(title=name, xticks=places, yticks=places, ylim=(3.5, 0.5), aspect="equal", xlabel="Column")
    panels[0].set_ylabel("Row")
    rows, columns = pd.Index(places, name="row"), [f"column {place}" for place in places]
    return figure, {name: pd.DataFrame(endings[weight, name], rows, columns) for name in games}


nb.slider(
    draw_endings,
    "fig-optimism",
    f"""Where two FMQ learners end, as a percentage of {repeats} runs. The cells are those of
    [the payoff tables](#eq-climbing), and rings mark the optima: a number outside a ring is a failure.""",
    {"Weight c of the bonus": weights},
    default=fmq_weight,
)

# %% [markdown]
# ## How long JAL takes to climb
#
# In the climbing game, JAL is usually described as climbing from the cell that pays 5, through the 6, to
# the 7. Each move must wait until its counts have outweighed the random play at the start, in which the
# better action met the −30. So we let it play for much longer, with our temperature and with one that starts
# hotter and falls to zero. To test that explanation, we also let its counts *fade*, so that recent play
# weighs more.

# %% tags=["show"]
hotter = schedules.Exponential(start=10_000, decay=0.995, clock="step")
climbers = {
    "JAL": jal,
    "JAL, hotter start": jal.replace(temperature=hotter),
    "Fading counts": agents.NSCP(alpha=jal.alpha, temperature=cooling, recency=0.01),
}

# %%
# The exact payoff of the greedy policies, every thousand plays.
climb_runs = nb.scaled(20, effort)
climbs = {}
for name, learner in climbers.items():
    result = train(games["Climbing"], learner, 1, long_plays, climb_runs, seed, workers, every=1000)
    first, second = result.policy_history.isel(state=0, time=slice(1, None)).transpose("agent", ...)
    climbs[name] = (first.values @ games["Climbing"].expected_rewards[0, 0] * second).sum("action")


def arrival(name, level):
    """The play from which every run earns this much for good, or None."""
    short = (climbs[name] < level - 1e-9).any("run")
    return None if short[-1] else int(short.time[short[::-1].cumsum()[::-1] == 0][0])


arrivals = {name: {level: arrival(name, level) for level in (6, 7)} for name in climbers}
climbed = all(climbs[name][:, -1].min() > 7 - 1e-9 for name in ("JAL", "JAL, hotter start"))
head_start = stats.difference(*(climbs[name].mean("time") for name in ("Fading counts", "JAL")))

# %%
REACH = "all reach {0} by {1:,} plays"
MISS = "do not all reach {0} in " + f"{long_plays:,} plays"
ordinary = ", and ".join((REACH if at else MISS).format(level, at) for level, at in arrivals["JAL"].items())
hot = ", and ".join(
    (REACH if at else MISS).format(level, at) for level, at in arrivals["JAL, hotter start"].items()
)
faded = f"{REACH if arrivals['Fading counts'][7] else MISS}".format(7, arrivals["Fading counts"][7])
nb.say(f"""With our temperature, the {climb_runs} runs {ordinary}
    ([the figure](#fig-jal-climb)). With the hotter start they {hot}.
    {"So the climb is there, and needs only time" if climbed else "So not every run completes the climb"}.
    With fading counts they {faded}, which
    {"supports" if head_start.low > 0 else "does not clearly support"} the explanation.

    We chose the default length and the hotter start because they show the climb. We have not seen the
    paper, so we cannot say whether its learners took as long.""")

# %%
figure, axes = plots.figure(height=2.1, width=4.8)
lines = [{"color": plots.colour(jal)}, {"color": plots.colour(jal), "ls": ":"}, {"color": plots.GREY}]
drawn = {
    name: plots.band(axes, values, points=values.sizes["time"], label=name, **line)
    for (name, values), line in zip(climbs.items(), lines, strict=True)
}
axes.set(xscale="log", xlabel="Plays", ylabel="Exact payoff")
figure.legend(loc="outside right center")
nb.figure(
    figure,
    "fig-jal-climb",
    f"""The climbing game, whose optimum is {best["Climbing"]:g}: the payoff of the greedy policies, as means
    over {climb_runs} runs with 95% intervals. With fading counts, the newest play has a weight of at least
    {climbers["Fading counts"].recency:g}.""",
    data=drawn,
)

# %% [markdown]
# ## Against published numbers
#
# [Wei and Luke (2016)](../references.md#wei2016) ran three of these learners, and
# [*WoLF-PHC*](../04_wolf_phc.ipynb), which moves its policy in small steps towards the best action. They used
# the same games, but with a penalty of −10. They tuned each learner to each game, and counted the runs that
# were optimal after 15,000 plays. We take their settings as printed, and tune nothing. Where they are silent,
# values start at zero and FMQ cools as before.

# %%
# Repeat each of their cases, and note where the two 95% intervals do not overlap.
their_games = games | {"Penalty": envs.penalty(-10)}
THEIR_RUNS, THEIR_PLAYS = 10_000, 15_000


def wolf(epsilon, delta_lose):
    return agents.WoLFPHC(alpha=0.1, epsilon=epsilon, delta_win=0.03, delta_lose=delta_lose)


# Wei and Luke (2016): the settings of their Tables 2 and 3, and the optimal runs of Table 5.
WEI_LUKE = [
    ("Climbing", agents.QLearning(alpha=0.1, epsilon=0), 1661),
    ("Penalty", agents.QLearning(alpha=0.05, epsilon=0.35), 9997),
    ("Partly noisy", agents.QLearning(alpha=0.1, epsilon=0.01), 1820),
    ("Fully noisy", agents.QLearning(alpha=0.05, epsilon=0.1), 1763),
    ("Climbing", fmq.replace(alpha=0.1, weight=10), 9956),
    ("Penalty", fmq.replace(alpha=0.1, weight=10), 10_000),
    ("Partly noisy", fmq.replace(alpha=0.1, weight=10), 9857),
    ("Fully noisy", fmq.replace(alpha=0.1, weight=200), 3894),
    ("Climbing", agents.DistributedQ(epsilon=0.1), 10_000),
    ("Penalty", agents.DistributedQ(epsilon=0.1), 10_000),
    ("Partly noisy", agents.DistributedQ(epsilon=0), 2821),
    ("Fully noisy", agents.DistributedQ(epsilon=0.01), 3874),
    ("Climbing", wolf(epsilon=0.01, delta_lose=0.21), 387),
    ("Penalty", wolf(epsilon=0.28, delta_lose=0.06), 9951),
    ("Partly noisy", wolf(epsilon=0.01, delta_lose=0.21), 391),
    ("Fully noisy", wolf(epsilon=0.01, delta_lose=0.18), 676),
]
trials = nb.scaled(400, effort, minimum=20)
rows, differing = {}, {}
for name, learner, count in WEI_LUKE:
    game, who = their_games[name], title(learner)
    first, second = (
        train(game, learner, 1, THEIR_PLAYS, trials, seed, workers).policy.values[:, :, 0].swapaxes(0, 1)
    )
    means = game.expected_rewards[0, 0]
    ours = stats.share((first @ means * second).sum(axis=1) > means.max() - 1e-9)
    theirs = stats.share(np.arange(THEIR_RUNS) < count)
    if ours.high < theirs.low or ours.low > theirs.high:
        differing.setdefault(who, []).append(name.lower())
    rows.setdefault((who, "ours"), {})[name] = f"{stats.Interval(*(100 * part for part in ours)):.1f}"
    rows.setdefault((who, "theirs"), {})[name] = f"{100 * theirs.estimate:.1f}"
agreeing = len(WEI_LUKE) - sum(map(len, differing.values()))
differing_games = {who: listing(names) for who, names in differing.items()}

# %%
nb.table(
    pd.DataFrame.from_dict(rows, orient="index").rename_axis(["Learner", "Source"]),
    "tab-wei-luke",
    f"""The percentage of runs that end at an optimum: ours of {trials} runs with 95% intervals, and Wei and
    Luke's of {THEIR_RUNS:,}.""",
)

# %%
exceptions = "; ".join(
    f"{who} in the {differing_games[who]} game" + "s" * (len(names) > 1) for who, names in differing.items()
)
nb.say(
    f"""Our interval overlaps that of their count in {agreeing} of the {len(WEI_LUKE)} cases
    ([the table](#tab-wei-luke))."""
    + f" It does not for {exceptions}. We have no explanation for that." * bool(differing)
)

# %% [markdown]
# ## In the heater room
#
# Two heaters share [a room](../02_environment.ipynb), and at each step each sees the temperature and switches
# off or on. Both are paid 1 for each step that ends at 13 degrees. A *return* is the total reward of an
# episode, here summed over both, and the optimum is the largest that they can expect. FMQ is made for games
# with one state, so we leave it out.
#
# The room has a tie of its own: one heater holds the target, and either will do. We train once with the
# room's noise, and once without it, since Distributed-Q's guarantee needs a deterministic world.

# %% tags=["show"]
rooms = {
    "With noise": envs.heaters("cooperative", "hard"),
    "Without noise": envs.heaters("cooperative", "hard", noise_sd=0),
}
length, room_runs = nb.scaled(1000, effort, minimum=100), nb.scaled(20, effort)
explore = schedules.Hyperbolic(scale=length / 25)  # ends at 4%, as in the report
heaters = [
    *(each.replace(epsilon=explore, temperature=None) for each in (q_learning, jal)),
    *(each.replace(epsilon=explore) for each in (distributed_q, team_q, oal)),
]
value, earned = {}, {}
for name, room in rooms.items():
    for learner in heaters:
        result = train(room, learner, length, 500, room_runs, seed, workers)
        value[name, title(learner)] = exact.evaluate(room, result.policy).sum("agent")
        earned[name, title(learner)] = stats.plateau(result).sum("agent")

# %%
# Who comes within 1% of the optimum in nine runs of ten, and what does noise cost Distributed-Q?
optimum = {name: exact.team_optimum(room) for name, room in rooms.items()}
near = {key: int((values >= 0.99 * optimum[key[0]]).sum()) for key, values in value.items()}
reliable = {
    name: [who for who in map(title, heaters) if near[name, who] >= 0.9 * room_runs] for name in rooms
}
noise_cost = stats.difference(*(100 * value[name, "Distributed-Q"] / optimum[name] for name in rooms))
oal_lead = stats.difference(earned["With noise", "OAL"], earned["With noise", "Team-Q"])
reliable_names = {name: listing(who, "no learner") for name, who in reliable.items()}

# %%
loss = "a clear loss" if noise_cost.high < 0 else "no clear loss"
nb.say(f"""With noise, at least nine runs in ten come within 1% of the optimum for
    {reliable_names["With noise"]}; without it, for
    {reliable_names["Without noise"]} ([the figure](#fig-coordination-room),
    [the table](#tab-coordination-room)). Noise changes Distributed-Q's exact return, as a share of the
    optimum, by {noise_cost:.0f} percentage points, which is {loss}. Its guarantee stops at noise, because it
    values an action by the luckiest thing that ever followed.

    Team-Q comes within 1% in {near["With noise", "Team-Q"]} of {room_runs} noisy runs, tie or no tie. Its
    agents see the same data and so make the same errors of estimation, and those can serve as a convention.
    During training, OAL's return less Team-Q's is {oal_lead:.0f}, so its way of agreeing
    {oal_lead.in_words("helps", "costs", "makes no clear difference")} here.""")

# %%
figure, panels = plots.figure(1, 2, height=2.1, sharex=True, sharey=True)
spread = np.linspace(-0.28, 0.28, room_runs)
for axes, name in zip(panels, rooms, strict=True):
    for place, learner in enumerate(heaters):
        axes.plot(value[name, title(learner)], place + spread, ".", color=plots.colour(learner), markersize=4)
    axes.axvline(optimum[name], color=plots.INK, linestyle="--", linewidth=0.8, zorder=0)
    axes.set(title=name, xlabel="Exact return of the final policies")
panels[0].set(yticks=range(len(heaters)), yticklabels=map(title, heaters), ylim=(len(heaters) - 0.5, -0.5))
nb.figure(
    figure,
    "fig-coordination-room",
    f"""The cooperative room after {length} episodes of 500 steps. Each dot is one run, and the dashed line
    is the optimum: a dot to its left is a team whose last policy earns less. Q-learning has a constant step
    size of {q_learning.alpha}; those of JAL and Team-Q shrink with each visit.""",
    data=pd.DataFrame(value).rename_axis(index="run", columns=["room", "learner"]).unstack().rename("return"),
)
rows = [
    {
        "Room": name,
        "Learner": who,
        "Exact return": f"{stats.interval(value[name, who]):.0f}",
        "Training return": f"{stats.interval(earned[name, who]):.0f}",
        "Within 1%": f"{near[name, who]} of {room_runs}",
    }
    for name, who in value
]
nb.table(
    pd.DataFrame(rows),
    "tab-coordination-room",
    f"""Summed returns, as means over runs with 95% intervals. The optimum is {optimum["With noise"]:.0f}
    with noise and {optimum["Without noise"]:.0f} without. Training returns are those of the last tenth,
    exploration included.""",
)

# %% [markdown]
# ## What these learners rest on
#
# We could not obtain the full text of these learners' papers. In [the table](#tab-coordination-sources),
# *secondary source* means that the rule was checked against someone else's account, and *reconstructed* that
# it was written from a description that we could not verify. A failure of a reconstructed learner may be
# ours, and not its authors'.

# %%
sources = catalogue.sources("FMQ", "DistributedQ", "TeamQ", "OAL")
nb.table(sources, "tab-coordination-sources", "What each cooperative learner sees, and what we chose.")

# %%
nb.finding(f"""Where the best outcome lies next to heavy penalties, two Q-learners find it in
    {shares["Climbing", "Q-learning"].estimate:.0%} of runs. Distributed-Q, which remembers only its best
    rewards, finds it in {shares["Climbing", "Distributed-Q"].estimate:.0%} of runs, and in
    {shares["Partly noisy", "Distributed-Q"].estimate:.0%} once one payoff is noisy. Of the {len(learners)}
    learners that this section compares, {all_rounders} {"solve" if len(everywhere) > 1 else "solves"} all
    four games.""")
nb.abstract(f"""In a team game, Distributed-Q finds the optimum in
    {shares["Climbing", "Distributed-Q"].estimate:.0%} of runs, and in
    {shares["Partly noisy", "Distributed-Q"].estimate:.0%} once one payoff is noisy.""")

# %% tags=["notebook-only"]
outcome = f"""Joint-action learners {"climb" if climbed else "do not all climb"} to the second-best
    equilibrium of the climbing game, as others describe the study. We chose settings that show it."""
record("Claus and Boutilier (1998)", "claus1998", [climbed], outcome)

outcome = "The tests are the shares of runs in which four learners find a team's optimum."
outcome += f" Those that differ are of {listing(list(differing))}." if differing else ""
record("Wei and Luke (2016)", "wei2016", np.arange(len(WEI_LUKE)) < agreeing, outcome)

# %% [markdown]
# ## Exercises
#
# 1. How much of Q-learning's trouble in the penalty game is due to the penalty? Compare `envs.penalty(0)`
#    with `envs.penalty(-100)`.
#    [Solution](../solutions/companion/05_coordination.ipynb#Exercise-1)
# 2. Let the middle cell of the climbing game pay $7 + d$ or $7 - d$. Predict the $d$ above which
#    Distributed-Q is fooled, then check it.
#    [Solution](../solutions/companion/05_coordination.ipynb#Exercise-2)
# 3. Rescue Team-Q in the penalty game in two ways: by raising one of the two 10s by 0.01, and by giving both
#    agents the same rule for ties, as `agents.FriendQ` has.
#    [Solution](../solutions/companion/05_coordination.ipynb#Exercise-3)
