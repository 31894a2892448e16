# %% [markdown]
# # Cooperative against mixed

# %% tags=["notebook-only"]
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown] tags=["notebook-only"]
# What does it cost two learning heaters to want different temperatures? And which claims of the study that we
# repeat survive? We compare the learners, move the targets apart, judge one claim by hand, and then the rest.
#
# **The room.** Two heaters share a room, whose temperature $s$ is a whole number from 0 to 19. At each *step*
# heater $i$ is off ($a^i = 0$) or on ($a^i = 1$). The room keeps a share $c$ of its temperature, and is
# disturbed by normal noise with standard deviation $\sigma$:
#
# $$s' = c \, s + 0.65 \, (a^1 + a^2) - 0.02 + \sigma z, \qquad z \sim \mathcal{N}(0, 1),$$
#
# rounded, and kept within range. A heater's *reward* depends on how near $s'$ is to its *target*. A *hard*
# reward is 1 at the target and 0 elsewhere; a *soft* one also pays 0.2 a degree away and 0.05 two away. In
# the *cooperative* game the heaters share a target, and in the *mixed* game each has its own. That makes four
# *modes*. The experiment is that of [Berka (2018)](references.md#berka2018), *the 2018 report*.
#
# **The measures.**
#
# | Term | Meaning |
# |:--|:--|
# | Agent, state | Whoever learns, and what it sees: here a heater, and the temperature |
# | Policy | A heater's rule: its probability of each action at each temperature |
# | Exploring | Acting at random, to find out what an action is worth |
# | Episode | A fixed number of steps, from a fixed starting temperature |
# | Return | The plain sum of a heater's rewards in an episode; we add both heaters' unless we name one |
# | Run | Many episodes in a row, through which the heaters learn, starting from nothing |
# | Plateau | A run's mean return over its last tenth, while the heaters still explore and learn |
# | Frozen | The policies at the end of a run, with learning and exploring switched off |
# | Exact | Computed from the room's probabilities, with no sampling |
# | Optimum | The exact return of the best pair of policies |
#
# **The brackets.** Runs differ by chance. A result such as 500 [498, 503] is an estimate from all the runs,
# then its 95% confidence interval. If the runs agree closely, rounding can leave 903 [903, 903]. A difference
# is *measurable* if its interval excludes zero.
#
# **The learners.** Each heater learns alone, from its own rewards. [Q-learning](03_q_learning.ipynb)
# estimates what each action is worth, and takes the best. [WoLF-PHC](04_wolf_phc.ipynb) moves a random policy
# towards that action, slowly when it is doing well and fast when it is not. *As printed* is the 2018 report's
# version, in which a misprint all but removes the fast speed. In episode $t = 0, 1, \dots$ each explores with
# probability $\varepsilon_t = \min(1, k / (t + 1))$.

# %% [markdown]
# ## The learners side by side
#
# We now put the results together. Each mode has its own optimum, so
# [the figure](#fig-comparison) shows each plateau against its own.

# %% tags=["parameters"]
episodes = 5000  # Episodes in a run; the heaters keep what they learn from one to the next
steps = 500  # Steps in an episode; at each, both heaters choose off or on
runs = 20  # Independent repeats of an experiment, each from empty tables
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
alpha = 0.9  # Learning rate: the share of the way that a value moves towards each new estimate
gamma = 0.9  # Discount: what a reward is worth if it comes one step later
delta_win = 0.05  # How much probability WoLF-PHC shifts to its best action in a step, when winning
delta_lose = 0.2  # How much probability WoLF-PHC shifts to its best action in a step, when losing
exploration = 200  # Episodes k of purely random play; after them, the chance of a random action falls
decay = 0.95  # Share c of its temperature that the room keeps from one step to the next
noise_sd = 0.25  # Standard deviation of the random change in temperature at each step, in degrees
targets = (11, 14)  # Targets of the two heaters in the mixed game: the temperature at which each is paid
cooperative_target = 13  # Temperature at which both heaters are paid in the cooperative game
start = 9  # Temperature at the start of every episode

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, core, envs, exact, plots, replication, schedules, stats, train
from heaters_lib import notebook as nb
from heaters_lib.replication import Finding, exceeds, level, near, spread
from heaters_study import ranges
from heaters_study.verdicts import record

nb.check_parameters(globals(), ranges.check)

# %% [markdown] tags=["notebook-only"]
# Train each learner in each mode. `experiment` will serve again when we vary $k$ and $c$.

# %%
Q, PRINTED, WOLF = "Q-learning", "WoLF-PHC as printed", "WoLF-PHC"
COOP_HARD, COOP_SOFT, MIXED_HARD = "cooperative hard", "cooperative soft", "mixed hard"


def learners(k=exploration):
    """The three learners, by name."""
    shared = {"alpha": alpha, "gamma": gamma, "epsilon": schedules.Hyperbolic(scale=k)}
    wolf = agents.WoLFPHC(delta_win=delta_win, delta_lose=delta_lose, **shared)
    return {Q: agents.QLearning(**shared), PRINTED: wolf.replace(as_printed=True), WOLF: wolf}


def experiment(names, modes, k=exploration, coefficient=decay):
    """The rooms by mode, and a result for each (learner, mode)."""
    rooms = replication.rooms(targets, cooperative_target, decay=coefficient, noise_sd=noise_sd, start=start)
    size = episodes, steps, runs, seed, workers
    trace = episodes * 4 // 5 - 1  # the episode to record; the 2018 report shows number 4000 of 5000
    return rooms, {(n, m): train(rooms[m], learners(k)[n], *size, trace=trace) for n in names for m in modes}


games, results = experiment([Q, PRINTED, WOLF], [COOP_HARD, COOP_SOFT, MIXED_HARD, "mixed soft"])

# %%
# Each run's plateau, summed over the heaters, and the exact returns to measure it by.
levels = {key: level(result) for key, result in results.items()}
medians = {key: stats.interval(plateaus, np.median) for key, plateaus in levels.items()}
optimum = {mode: exact.team_optimum(game, steps) for mode, game in games.items()}
random = {mode: exact.evaluate(game, exact.uniform_policy(game), steps).sum() for mode, game in games.items()}

# %%
colours = {
    Q: plots.colour("QLearning"),
    PRINTED: plots.colour("WoLFPHC as printed"),
    WOLF: plots.colour("WoLFPHC"),
}
figure, panels = plots.figure(1, 4, height=2.7, sharey=True)
for axes, mode in zip(panels, games, strict=True):
    for x, (name, colour) in enumerate(colours.items()):
        axes.plot(
            x + np.linspace(-0.3, 0.3, runs), levels[name, mode], ".", color=colour, markersize=3, label=name
        )
        median = medians[name, mode]
        offset = 4 if median.high < 0.8 * optimum[mode] else -12  # clear of the optimum's line
        axes.annotate(
            f"{median.estimate:.0f}", (x, median.high), (0, offset), textcoords="offset points", ha="center"
        )
    plots.reference(axes, optimum[mode], "Exact optimum")
    plots.reference(axes, random[mode], "Random play", color=plots.GREY, linestyle=":")
    axes.set(xticks=[], xlim=(-0.6, 2.6), xlabel=mode.capitalize())
panels[0].set(ylabel="Plateau, both heaters", ylim=(0, 1.05 * max(optimum.values()) + 1))
figure.legend(
    *panels[0].get_legend_handles_labels(),
    loc="outside upper center",
    ncols=5,
    markerscale=3,
    columnspacing=1,
)
nb.figure(
    figure,
    "fig-comparison",
    "The plateau of every run, beside its group's median. Compare each with its optimum.",
    data=pd.concat({key: value.to_series() for key, value in levels.items()}, names=["learner", "mode"]),
)

# %%
comparison = pd.DataFrame(
    {
        "Mode": mode.capitalize(),
        "Learner": name,
        "Gain over Q-learning": f"{stats.difference(levels[name, mode], levels[Q, mode], np.median):.1f}",
        "Probability of improvement": format(
            stats.probability_of_improvement(levels[name, mode], levels[Q, mode]), ".2f"
        ),
    }
    for mode in games
    for name in (PRINTED, WOLF)
)
nb.table(
    comparison,
    "tab-comparison",
    """WoLF-PHC against Q-learning: the difference of median plateaus, and the probability that a run of the
    one beats a run of the other ([Agarwal et al., 2021](references.md#agarwal2021)).""",
)

# %%
# The least and the most of the optimum that a learner reaches in each game, and how often WoLF-PHC is ahead.
attained = {}
for kind in ("cooperative", "mixed"):
    shares = [median.estimate / max(optimum[m], 1e-9) for (_, m), median in medians.items() if kind in m]
    attained[kind] = f"{min(shares):.0%} to {max(shares):.0%}"
ahead = sum(exceeds(levels[WOLF, mode], levels[Q, mode]).holds for mode in games)

# %%
nb.say(f"""The learners reach {attained["cooperative"]} of the optimum in the cooperative modes, and
    {attained["mixed"]} in the mixed ones. WoLF-PHC is measurably ahead of Q-learning in {ahead} of the
    {len(games)} modes ([the table](#tab-comparison)).""")

# %% [markdown]
# ## Moving the targets apart
#
# The cooperative game is the mixed one with no distance between the targets. To see what distance costs, we
# keep heater 1's target and move heater 2's, with hard rewards. Beside the optimum we set an *equilibrium*: a
# pair of policies from which neither heater gains by changing alone. We find one exactly, by
# *best-response iteration*: the heaters take turns to adopt the best policy against the other's, with the
# learners' discount, until neither changes. If that finds several, we take the one with the lowest sum.

# %%
few = min(runs, 4)  # runs at each target
away = np.sign(targets[1] - targets[0]) or (1 if targets[0] < 10 else -1)
seconds = sorted({*np.clip(targets[0] + away * np.arange(5), 0, 19).tolist(), targets[1]})

earned, best_sum, equilibrium = {}, {}, {}
for second in seconds:
    game = envs.heaters(targets=(targets[0], second), decay=decay, noise_sd=noise_sd, start=start)
    best_sum[second] = exact.team_optimum(game, steps)
    payoffs = exact.find_equilibria(game, steps, search_discount=gamma).payoff.values  # lowest sum first
    equilibrium[second] = payoffs[0] if len(payoffs) else np.full(2, np.nan)
    for name in (Q, WOLF):
        if second == targets[1]:
            result = results[name, MIXED_HARD].head(run=few)
        else:
            result = train(game, learners()[name], episodes, steps, few, seed, workers)
        earned[name, second] = stats.plateau(result)  # [run, heater]

sums = {key: stats.interval(plateaus.sum("agent")) for key, plateaus in earned.items()}
resting_sum = {second: payoffs.sum() for second, payoffs in equilibrium.items()}
by_distance = sorted(seconds, key=lambda second: abs(second - targets[0]))
same, nearest, farthest = by_distance[0], by_distance[1], by_distance[-1]
solved = np.isfinite([resting_sum[nearest], resting_sum[farthest]]).all()
over = [s for s in seconds if all(sums[name, s].low > resting_sum[s] for name in (Q, WOLF))]
under = [s for s in seconds if all(sums[name, s].high < resting_sum[s] for name in (Q, WOLF))]


# %%
def draw_targets(second):
    figure, (left, right) = plots.figure(1, 2, height=2.8, width_ratios=[2, 3])
    exact_line = {"color": plots.INK, "linestyle": "--", "linewidth": 0.8}
    cross = {"color": plots.INK, "marker": "x", "markersize": 5, "linestyle": ""}
    means = {}
    for name, marker in ((Q, "o"), (WOLF, "s")):
        style = {"color": colours[name], "marker": marker, "markersize": 3}
        left.plot(*earned[name, second].values.T, linestyle="", **style)
        means[name] = mean = pd.DataFrame([sums[name, each] for each in seconds], seconds, dtype=float)
        right.plot(mean.estimate, label=name, **style)
        right.fill_between(seconds, mean.low, mean.high, color=colours[name], alpha=0.22, linewidth=0)
    left.plot([0, best_sum[second]], [best_sum[second], 0], **exact_line)
    left.plot(*equilibrium[second], **cross)
    right.plot(pd.Series(best_sum), label="Exact optimum", **exact_line)
    right.plot(pd.Series(resting_sum), label="Exact equilibrium", **cross)
    right.axvline(second, color=plots.GREY, linewidth=5, alpha=0.3, zorder=0)
    limits = -0.03 * steps, 1.03 * steps
    left.set(xlabel="Return of heater 1", ylabel="Return of heater 2", xlim=limits, ylim=limits)
    left.set_title(f"(a) Targets {targets[0]} and {second}", loc="left")
    right.set(xlabel="Target of heater 2", ylabel="Sum of both heaters' returns", xticks=seconds)
    right.set_ylim(bottom=limits[0])
    right.set_title("(b) The sum at each target", loc="left")
    figure.legend(loc="outside upper center", ncols=4)
    each_run = pd.concat({name: earned[name, second].to_series() for name in means}, names=["learner"])
    summed = pd.concat(means, names=["learner", "target"])
    solutions = pd.DataFrame(equilibrium, ["equilibrium, heater 1", "equilibrium, heater 2"]).T
    solutions = solutions.assign(optimum=pd.Series(best_sum)).rename_axis("target")
    return figure, {"runs": each_run, "sums": summed, "exact": solutions}


nb.slider(
    draw_targets,
    "fig-targets",
    f"""Hard rewards, with heater 1's target at {targets[0]} degrees. (a) Each heater's plateau in {few} runs
    of each learner. On the dashed line the two would add up to the optimum. (b) The mean sum, with an upright
    bar at the target of (a). Compare the learners' sum with the optimum's and the equilibrium's.""",
    {"Target of heater 2": seconds},
    default=targets[1],
)

# %%
beyond = f"""With heater 2's target at {farthest} the optimum is {best_sum[farthest]:.0f}, and they earn
    {sums[Q, farthest].estimate:.0f} and {sums[WOLF, farthest].estimate:.0f}."""
resting = f"""The equilibrium pays {resting_sum[nearest]:.0f} at a target of {nearest}, and
    {resting_sum[farthest]:.0f} at {farthest}."""
nb.say(f"""When both heaters want {same} degrees, the optimum is {best_sum[same]:.0f}; over {few} runs,
    Q-learning earns {sums[Q, same].estimate:.0f} on average and WoLF-PHC {sums[WOLF, same].estimate:.0f}
    ([the figure](#fig-targets)). One degree apart, a step can pay only one heater. The optimum is then
    {best_sum[nearest]:.0f}, and the learners earn {sums[Q, nearest].estimate:.0f} and
    {sums[WOLF, nearest].estimate:.0f}. {beyond if farthest != nearest else ""}

    The learners are not bound to the equilibrium, since they never stop exploring or changing their policies.
    Of the targets tried, both earn measurably less than it at
    {" and ".join(str(it) for it in under) or "none"}, and
    measurably more at {" and ".join(str(it) for it in over) or "none"}.
    {resting if solved and farthest != nearest else ""}""")

# %% [markdown]
# # What replicates
#
# ## Where the text and the code disagree
#
# The 2018 report describes its experiment twice, in its text and in an appendix of code, and the two differ
# ([the table](#tab-disagreements)). Our copy has the captions of its figures but not the figures, and some
# differences may be errors of transcription. So we judge the claims of its text under several *readings*,
# each of which is one way to settle the differences.

# %%
other_decay = 0.95 if decay == 0.96 else 0.96
disagreements = [
    ("Coefficient $c$", "0.96", "0.95", f"{decay:g}; we also try {other_decay:g}"),
    (
        "Noise",
        "0.25, written as a variance",
        "0.25 as a standard deviation",
        f"{noise_sd:g} as a standard deviation",
    ),
    ("Temperatures", "1 to 20", "0 to 19", "the code's"),
    ("Start", "9, but 10 in its Algorithm 3", "9", f"{start}"),
    (
        "Exploration $k$",
        "200, but 50 in its Algorithms 1 and 2",
        "100 for Q-learning, 50 for WoLF-PHC",
        f"{exploration:g}; we also try {exploration / 2:g} and {exploration / 4:g}",
    ),
    (
        r"Meaning of $\varepsilon$",
        "the greedy probability, in one place",
        "the exploring probability",
        "the code's",
    ),
    (
        "Episodes and steps",
        "5000 of 500",
        "1000 of 500 for Q-learning, 5000 of 100 for WoLF-PHC",
        f"{episodes} of {steps}",
    ),
    ("Q-learning's maximum", "over the old state", "over the new state", "the code's"),
    ("Policy step", "not kept within 0 and 1", "clipped", "the code's"),
    ("Average policy", "no increment", "no increment", "both with and without"),
    (
        "Soft rewards 0.05 and 0.2",
        "at 14 in a caption, at 13 in its table",
        "at 13",
        f"at {cooperative_target}",
    ),
]
nb.table(
    pd.DataFrame(disagreements, columns=["Point", "Text", "Code", "Ours"]),
    "tab-disagreements",
    "The two descriptions of the experiment in [Berka (2018)](references.md#berka2018).",
)

# %% [markdown]
# ## The rules of judgement
#
# The same rules apply to every claim.
#
# - A plateau is *about* a published number if its median over runs is within 5% of it. Two plateaus are
#   *alike* if they are within 5% of each other.
# - The *start-up* ends when the mean return has made a tenth of its way from random play to the plateau. The
#   published length is a rough reading of a figure, so we allow a third either way. A temperature is *around*
#   a target if its mean is within half a degree.
# - One quantity is *higher* than another if the 95% interval of the difference in medians lies above zero,
#   and *much higher* if that is so with the other taken one and a half times. Runs are compared in pairs.
# - For the *variance* that box plots show, we use each run's *spread*: the mean distance of its return from
#   the median over runs, in the last tenth of the episodes.
#
# A claim *holds* if it passes under every reading, *does not hold* if it passes under none, and otherwise
# *depends on the reading*. A number at the edge of its tolerance may fall on either side with another seed,
# so read the numbers as well as the verdicts.

# %%
TOLERANCE, ROUGH, MUCH = 0.05, 1 / 3, 1.5

# %% [markdown] tags=["teaching"]
# #### One claim by hand
#
# The 2018 report says that Q-learning's plateau in the cooperative hard game is about 900. We judge that from
# the raw returns, under the reading that we have run so far, which we call A.

# %% tags=["teaching", "show"]
returns = results[Q, COOP_HARD].returns.values  # [run, episode, heater]
run_plateaus = returns.sum(axis=2)[:, -(episodes // 10) :].mean(axis=1)
our_median = np.median(run_plateaus)

at_least, at_most = 900 * (1 - TOLERANCE), 900 * (1 + TOLERANCE)
passes_by_hand = at_least <= our_median <= at_most

# %% tags=["teaching"]
nb.say(f"""1. **Measure.** Add the two heaters' returns, and average each run's last {episodes // 10}
       episodes. That gives {runs} plateaus, from {min(run_plateaus):.0f} to {max(run_plateaus):.0f}.
    2. **Summarise.** Their median is {our_median:.1f}.
    3. **Compare.** "About 900" allows {at_least:.0f} to {at_most:.0f}, so under reading A the claim
       **{"passes" if passes_by_hand else "fails"}**.

    One reading is not yet a verdict. We first do the same for every claim, under every reading.""")

# %% [markdown] tags=["notebook-only"]
# Each function below takes the results `at[learner, mode]` of one reading, and yields claims: a name, what
# the 2018 report says, and a `Finding`, which holds our number and whether it passes. `near` is the rule for
# *about*, and `exceeds` the rule for *higher*. First come the claims that name a number or a likeness.


# %%
def claims_of_size(at, random_play):
    median = {key: float(level(result).median()) for key, result in at.items()}
    published = {
        (Q, COOP_HARD): 900,
        (Q, COOP_SOFT): 900,
        (WOLF, COOP_HARD): 900,
        (WOLF, COOP_SOFT): 900,
        (Q, MIXED_HARD): 230,
        (WOLF, MIXED_HARD): 270,
    }
    for (name, mode), number in published.items():
        yield f"Plateau of {name}, {mode}", f"about {number}", near(median[name, mode], number, TOLERANCE)

    for name in (Q, WOLF):
        length = replication.start_up(at[name, COOP_HARD], random_play)
        yield f"Start-up of {name}, in episodes", "about 300", near(length, 300, ROUGH)

    for name in (Q, WOLF):
        hard, soft = median[name, COOP_HARD], median[name, COOP_SOFT]
        alike = near(hard, soft, TOLERANCE).holds
        yield f"Hard against soft, {name}", "alike", Finding(f"{hard:.0f} against {soft:.0f}", alike)

    temperature = float(at[Q, COOP_HARD].trace_state.mean())
    yield "Cooperative temperature, Q-learning", "around 13", near(temperature, 13, 0.5 / 13, digits=1)


# %% [markdown] tags=["notebook-only"]
# Then the claims that one thing is higher than another, or than zero. Each measure has a value for each run.


# %%
def relative_spread(result):
    """The spread, in percent of the plateau."""
    return 100 * spread(result) / level(result).clip(1e-9)


def rise(result):
    """The plateau, less the mean return in the first fiftieth of the episodes."""
    return level(result) - result.returns.sum("agent").head(episode=episodes // 50).mean("episode")


def lead(result):
    """Heater 1's plateau, less heater 2's."""
    return stats.plateau(result) @ replication.FIRST_MINUS_SECOND


def claims_of_order(at):
    for mode in (COOP_HARD, MIXED_HARD):
        higher = exceeds(level(at[WOLF, mode]), level(at[Q, mode]))
        yield f"WoLF-PHC against Q-learning, {mode}", "higher", higher

    wider = exceeds(spread(at[Q, COOP_HARD]), spread(at[WOLF, COOP_HARD]))
    yield "Cooperative spread, Q-learning against WoLF-PHC", "higher", wider

    for name in (Q, WOLF):
        mixed, cooperative = at[name, MIXED_HARD], at[name, COOP_HARD]
        wider = exceeds(spread(mixed), spread(cooperative), MUCH)
        yield f"Spread, mixed against cooperative, {name}", "much higher", wider
        wider = exceeds(relative_spread(mixed), relative_spread(cooperative), MUCH)
        yield f"The same in percent of the plateau, {name}", "much higher", wider

    for name in (Q, WOLF):
        yield f"Rise of the mixed return, {name}", "positive", exceeds(rise(at[name, MIXED_HARD]))

    for name in (Q, WOLF):
        yield f"Lead of heater 1 over heater 2, {name}", "positive", exceeds(lead(at[name, MIXED_HARD]))


# %% [markdown] tags=["notebook-only"]
# Readings A and B use the results that we have, with WoLF-PHC as printed and as corrected. C, D and E each
# change one setting, so they need new training.

# %%
CLAIMED_MODES = COOP_HARD, COOP_SOFT, MIXED_HARD


def judge(rooms, trained, wolf):
    """Every claim's finding under one reading, in which the learner `wolf` stands for WoLF-PHC."""
    at = {(Q, mode): trained[Q, mode] for mode in CLAIMED_MODES}
    at |= {(WOLF, mode): trained[wolf, mode] for mode in CLAIMED_MODES}
    random_play = exact.evaluate(rooms[COOP_HARD], exact.uniform_policy(rooms[COOP_HARD]), steps).sum()
    claims = [*claims_of_size(at, random_play), *claims_of_order(at)]
    return {(claim, statement): finding for claim, statement, finding in claims}


findings = {"A": judge(games, results, PRINTED), "B": judge(games, results, WOLF)}
q_leads = {"A": lead(results[Q, MIXED_HARD])}
changes = {"C": {"k": exploration / 2}, "D": {"k": exploration / 4}, "E": {"coefficient": other_decay}}
for letter, change in changes.items():
    rooms, trained = experiment([Q, PRINTED], CLAIMED_MODES, **change)
    findings[letter], q_leads[letter] = judge(rooms, trained, PRINTED), lead(trained[Q, MIXED_HARD])
    del trained  # to free its memory

# %% [markdown]
# ## The verdicts

# %%
# One row for each claim: the readings under which it passes, and the verdict that follows.
rows = []
for claim, statement in findings["A"]:
    under = {letter: found[claim, statement] for letter, found in findings.items()}
    passed = " ".join(letter for letter, finding in under.items() if finding.holds)
    rows.append((claim, statement, under["A"].ours, passed or "none", replication.verdict([*under.values()])))
verdicts = pd.DataFrame(rows, columns=["Claim", "2018", "Ours (A)", "Passes", "Verdict"])

holding, depending, failing = (
    (verdicts.Verdict == verdict).sum() for verdict in ("holds", "depends on the reading", "does not hold")
)
passing_a = sum(finding.holds for finding in findings["A"].values())

# %%
# Are these the 2018 report's parameters, and does any reading merely repeat A?
as_in_2018 = (
    (episodes, steps, runs, exploration) == (5000, 500, 20, 200)
    and (alpha, gamma, delta_win, delta_lose) == (0.9, 0.9, 0.05, 0.2)
    and (decay, noise_sd, *targets, cooperative_target, start) == (0.95, 0.25, 11, 14, 13, 9)
)
idle = ", ".join(letter for letter in "BCDE" if findings[letter] == findings["A"])

# %%
caveat = "" if as_in_2018 else """These parameters are not the 2018 report's, so the verdicts say whether its
    statements carry over to them, and not whether it was right."""  # fmt: skip
repeats = f"Here the numbers under {idle} are those under A, and add no evidence." if idle else ""
nb.say(f"""Reading A is the experiment as we have run it, with $k = {exploration:g}$, $c = {decay:g}$, and
    WoLF-PHC as printed, since that is what the 2018 report ran. Each other reading changes one thing. B
    corrects WoLF-PHC; C has $k = {exploration / 2:g}$; D has $k = {exploration / 4:g}$; and E has
    $c = {other_decay:g}$. {repeats}
    Of the {len(verdicts)} claims in [the table](#tab-claims), {holding} hold, {depending} depend on
    the reading and {failing or "none"} fail throughout;
    {passing_a} pass under reading A. [The table](#tab-by-reading)
    has the main numbers under each reading. {caveat}""")

# %%
nb.table(
    verdicts,
    "tab-claims",
    """The claims of [Berka (2018)](references.md#berka2018): our number under reading A, the readings under
    which the claim passes, and the verdict. Rewards are hard unless it says otherwise.""",
)

# %%
# Our number for each claim under each reading, without its interval.
numbers = {
    letter: {claim: finding.ours.split()[0] for (claim, _), finding in found.items()}
    for letter, found in findings.items()
}
by_reading = pd.DataFrame(numbers).filter(regex="^(Plateau|Start-up|Lead)", axis="index")
by_reading.insert(0, "2018", verdicts.set_index("Claim")["2018"])
nb.table(by_reading.rename_axis("Claim"), "tab-by-reading", "Our numbers under each reading.")

# %% tags=["teaching"]
first_claim, its_numbers = verdicts.iloc[0], by_reading.iloc[0]

# %% tags=["teaching"]
nb.say(f"""The claim that we judged by hand is the first row of both tables. Under readings A to E its median
    is {", ".join(its_numbers[letter] for letter in "ABCD")} and {its_numbers.E}. Of these readings, the range
    from {at_least:.0f} to {at_most:.0f} admits {", ".join(first_claim.Passes.split())}, so the claim
    **{first_claim.Verdict}**.""")

# %% [markdown]
# # Discussion

# %%
# Does one reading pass all the published plateaus and start-ups?
numerical = verdicts[verdicts.Claim.str.match("Plateau|Start-up")]
explains_both = [letter for letter in findings if numerical.Passes.str.contains(letter).all()]
q_hard = by_reading.loc["Plateau of Q-learning, cooperative hard"]
q_start = by_reading.loc["Start-up of Q-learning, in episodes"]

# %%
nb.say(f"""**Exploration.** Q-learning's cooperative plateau is
    {q_hard.A} with $k = {exploration:g}$ and {q_hard.D} with $k = {exploration / 4:g}$, against the
    published 900. Its start-up, in episodes, is then {q_start.A} and {q_start.D}, against the published 300.
    {f"Reading {explains_both[0]} matches" if explains_both else "No single reading matches"} all the
    published plateaus and start-ups at once. Without the original figures we cannot tell which settings
    produced which.""")

# %%
# Which heater is measurably ahead under Q-learning, in the rooms of readings A and E?
winners = {stats.interval(q_leads[letter], np.median).in_words("heater 1", "heater 2") for letter in "AE"}
q_lead = by_reading.loc["Lead of heater 1 over heater 2, Q-learning"]

# %%
if targets[0] == targets[1]:
    lesson = "With equal targets the heaters are always paid together, so neither can win."
elif winners == {"heater 1", "heater 2"}:
    lesson = "That asymmetry is present in both rooms, so it cannot alone decide the winner."
elif winners in ({"heater 1"}, {"heater 2"}):
    lesson = f"The winner is {min(winners)} in both rooms."
else:
    lesson = "In at least one of the rooms neither heater is measurably ahead, so this settles nothing."
nb.say(f"""**Which heater wins.** The 2018 report suspects that heater 1 earns more because the room is
    asymmetric: a heater can push the temperature up, but must wait for it to fall. Under Q-learning, heater 1
    leads by {q_lead.A} with $c = {decay:g}$, and by {q_lead.E} with $c = {other_decay:g}$.
    {lesson} The companion volume
    [tests the suspicion](companion/08_robustness.ipynb) by changing the room.""")

# %%
# What each WoLF-PHC heater could gain by changing its final policy alone, as a median over runs.
final_policies = results[WOLF, MIXED_HARD].policy
gains = exact.best_response_gain(games[MIXED_HARD], final_policies, steps).median("run").values
settled = gains.max() < max(0.01 * optimum[MIXED_HARD], 0.05)
unearned = optimum[MIXED_HARD] - medians[WOLF, MIXED_HARD].estimate

# %%
stable = (
    f"""The equilibrium that best-response iteration finds (the worst, if there are several) pays a sum of
    {resting_sum[targets[1]]:.0f}."""
    if resting_sum[targets[1]] >= 0  # it is NaN if there is none
    else "Best-response iteration finds no equilibrium here."
)
nb.say(f"""**The mixed plateau, in scale.** With hard rewards, the median plateau of WoLF-PHC is
    {medians[WOLF, COOP_HARD].estimate:.0f} in the cooperative game and
    {medians[WOLF, MIXED_HARD].estimate:.0f} in the mixed one. The optima, which no learner can change, are
    {optimum[COOP_HARD]:.0f} and {optimum[MIXED_HARD]:.0f}. What the heaters leave unearned in the mixed game
    is {unearned:z.0f}. By changing their final policies alone they could gain {gains[0]:z.1f} and
    {gains[1]:z.1f}, as medians over runs, so {"they are close to" if settled else "they have not reached"} an
    equilibrium. {stable}""")

# %% [markdown]
# **Limits.** The verdicts are for one room and one setting of each learner. The intervals describe the
# variation between runs, not between settings. We built both learners from the 2018 report and from published
# descriptions, without checking their formulas against the original papers, and we could not compare our
# figures with the report's own.
#
# # Conclusion

# %%
conclusion = f"""Independent learners reach {attained["cooperative"]} of the optimum when their targets are
    shared, and {attained["mixed"]} in the mixed game. WoLF-PHC is measurably ahead of Q-learning in {ahead}
    of the {len(games)} reward modes. The study's text and code disagree, so we test {len(verdicts)} of its
    claims under {len(findings)} readings: {holding} hold under all of them, {depending} depend on the
    reading, and {failing or "none"} fail under all. {caveat}""".strip()
nb.say(conclusion)
nb.abstract(conclusion)

# %% tags=["notebook-only"]
nb.finding(conclusion)

# %% tags=["notebook-only"]
outcome = f"""This study of two heaters has a text and a code that conflict, and the count is for our reading.
    Under all {len(findings)} readings, {holding} claims hold and {failing or "none"} fail."""
record("Berka (2018)", "berka2018", (finding.holds for finding in findings["A"].values()), outcome)

# %% [markdown]
# The open question is the mixed game. The companion volume takes it up: it
# [maps what the heaters could earn](companion/07_dilemma.ipynb), tests
# [how robust these conclusions are](companion/08_robustness.ipynb), runs the
# [sharing of goals](companion/09_sharing_goals.ipynb) that inspired the 2018 report, and builds
# [learners that take turns](companion/10_taking_turns.ipynb).
#
# ## Exercises
#
# 1. Seat Q-learning against WoLF-PHC in the mixed hard game, both ways round. Which matters more for a
#    heater's plateau, its learner or its seat?
#    [Solution](solutions/05_cooperative_vs_mixed.ipynb#Exercise-1)
# 2. Train with `alpha=0.1` and with `alpha=0.02` in the mixed hard game. Do more careful learners earn more?
#    [Solution](solutions/05_cooperative_vs_mixed.ipynb#Exercise-2)
# 3. Two heaters agree to hold 11 degrees for the first half of each episode, and 14 for the second. Use
#    `exact.value_iteration` and `game.replace(start=...)` to estimate what each would earn.
#    [Solution](solutions/05_cooperative_vs_mixed.ipynb#Exercise-3)

# %% [markdown] tags=["appendix"]
# # Code
#
# This one file, `heaters_lib/core.py`, holds the whole study on NumPy alone: the room, both learners, the
# training loop and exact evaluation. The numbers in this report come from the library's compiled engine,
# which is faster. A test holds the two to the same exact values, the same tables after the same steps, and
# the same plateaus.

# %%
nb.source(core)
