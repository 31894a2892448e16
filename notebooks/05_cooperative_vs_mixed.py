# %% [markdown]
# # Cooperative against mixed
#
# We now put the learners side by side. Each mode has its own optimum, so
# [the figure](#fig-comparison) shows each plateau against its own.

# %% tags=["parameters"]
episodes = 5000  # Episodes in a run
steps = 500  # Steps in an episode
runs = 20  # Independent runs of an experiment
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
alpha = 0.9  # Learning rate of the action values
gamma = 0.9  # Discount factor
delta_win = 0.05  # Policy step of WoLF-PHC when winning
delta_lose = 0.2  # Policy step of WoLF-PHC when losing
exploration = 200  # Episodes of purely random play, before epsilon starts to fall
decay = 0.95  # Share of its temperature the room keeps
noise_sd = 0.25  # Standard deviation of the room’s noise, in degrees
targets = (11, 14)  # Targets of the two heaters in the mixed game
cooperative_target = 13  # Target of both heaters in the cooperative game
start = 9  # Temperature at the start of an episode

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, exact, plots, replication, schedules, stats, train
from heaters_lib import notebook as nb
from heaters_lib.agents.independent import hill_climbing, q_learning
from heaters_lib.replication import Finding, exceeds, level, near, spread
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %%
Q, PRINTED, WOLF = "Q-learning", "WoLF-PHC as printed", "WoLF-PHC"
CH, CS, MH, MS = "cooperative hard", "cooperative soft", "mixed hard", "mixed soft"


def experiment(names, modes, k=exploration, coefficient=decay):
    """The rooms, and a result for each learner and mode, under one reading of the 2018 report."""
    rooms = replication.rooms(targets, cooperative_target, decay=coefficient, noise_sd=noise_sd, start=start)
    shared = {"alpha": alpha, "gamma": gamma, "epsilon": schedules.Hyperbolic(scale=k)}
    wolf = agents.WoLFPHC(delta_win=delta_win, delta_lose=delta_lose, **shared)
    learners = {Q: agents.QLearning(**shared), PRINTED: wolf.replace(as_printed=True), WOLF: wolf}
    size = episodes, steps, runs, seed, workers
    trace = episodes * 4 // 5 - 1
    return rooms, {(n, m): train(rooms[m], learners[n], *size, trace=trace) for n in names for m in modes}


games, results = experiment([Q, PRINTED, WOLF], [CH, CS, MH, MS])
levels = {key: level(result) for key, result in results.items()}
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
        median = stats.interval(levels[name, mode], np.median)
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
def attained(modes):
    shares = [np.median(levels[name, mode]) / max(optimum[mode], 1e-9) for name in colours for mode in modes]
    return f"{min(shares):.0%} to {max(shares):.0%}"


ahead = sum(exceeds(levels[WOLF, mode], levels[Q, mode]).holds for mode in games)
nb.say(f"""The learners reach {attained([CH, CS])} of the optimum in the cooperative modes, and
    {attained([MH, MS])} in the mixed ones. WoLF-PHC is measurably ahead of Q-learning in {ahead} of the
    {len(games)} modes ([the table](#tab-comparison)).""")

# %% [markdown]
# # What replicates
#
# ## Where the text and the code disagree
#
# The 2018 report describes its experiment twice, in its text and in an appendix of code, and the two differ
# ([the table](#tab-disagreements)). Our copy has the captions of its figures but not the figures, and some
# differences may be errors of transcription. So we judge the claims of its text, under several readings.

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


def lead(result):
    return stats.plateau(result) @ replication.FIRST_MINUS_SECOND


def claims(rooms, trained, wolf):
    """Each claim, with the published statement, judged under one reading."""
    found = {}
    pair = {Q: Q, WOLF: wolf}
    at = {(name, mode): trained[pair[name], mode] for name in pair for mode in (CH, CS, MH)}
    median = {key: float(level(result).median()) for key, result in at.items()}
    published = {(Q, CH): 900, (Q, CS): 900, (WOLF, CH): 900, (WOLF, CS): 900, (Q, MH): 230, (WOLF, MH): 270}
    for (name, mode), number in published.items():
        found[f"Plateau of {name}, {mode}", f"about {number}"] = near(median[name, mode], number, TOLERANCE)
    untrained = exact.evaluate(rooms[CH], exact.uniform_policy(rooms[CH]), steps).sum()
    for name in pair:
        length = replication.start_up(at[name, CH], untrained)
        found[f"Start-up of {name}, in episodes", "about 300"] = near(length, 300, ROUGH)
    for name in pair:
        alike = near(median[name, CH], median[name, CS], TOLERANCE).holds
        found[f"Hard against soft, {name}", "alike"] = Finding(
            f"{median[name, CH]:.0f} against {median[name, CS]:.0f}", alike
        )
    mean = float(at[Q, CH].trace_state.mean())
    found["Cooperative temperature, Q-learning", "around 13"] = near(mean, 13, 0.5 / 13, digits=1)
    for mode in (CH, MH):
        found[f"WoLF-PHC against Q-learning, {mode}", "higher"] = exceeds(
            level(at[WOLF, mode]), level(at[Q, mode])
        )
    found["Cooperative spread, Q-learning against WoLF-PHC", "higher"] = exceeds(
        spread(at[Q, CH]), spread(at[WOLF, CH])
    )
    for name in pair:
        mixed, cooperative = at[name, MH], at[name, CH]
        found[f"Spread, mixed against cooperative, {name}", "much higher"] = exceeds(
            spread(mixed), spread(cooperative), MUCH
        )
        relative = (100 * spread(result) / level(result).clip(1e-9) for result in (mixed, cooperative))
        found[f"The same in percent of the plateau, {name}", "much higher"] = exceeds(*relative, MUCH)
    for name in pair:
        rise = level(at[name, MH]) - at[name, MH].returns.sum("agent").head(episode=episodes // 50).mean(
            "episode"
        )
        found[f"Rise of the mixed return, {name}", "positive"] = exceeds(rise)
    for name in pair:
        found[f"Lead of heater 1 over heater 2, {name}", "positive"] = exceeds(lead(at[name, MH]))
    return found


others = {"C": {"k": exploration / 2}, "D": {"k": exploration / 4}, "E": {"coefficient": other_decay}}
findings = {"A": claims(games, results, PRINTED), "B": claims(games, results, WOLF)}
q_leads = {"A": lead(results[Q, MH])}
for letter, reading in others.items():
    rooms, trained = experiment([Q, PRINTED], [CH, CS, MH], **reading)
    findings[letter], q_leads[letter] = claims(rooms, trained, PRINTED), lead(trained[Q, MH])
    del trained

# %% [markdown]
# ## The verdicts

# %%
verdicts = pd.DataFrame(
    {
        "Claim": claim,
        "2018": statement,
        "Ours (A)": findings["A"][claim, statement].ours,
        "Passes": " ".join(letter for letter, found in findings.items() if found[claim, statement].holds)
        or "none",
        "Verdict": replication.verdict([found[claim, statement] for found in findings.values()]),
    }
    for claim, statement in findings["A"]
)
tally = verdicts.Verdict.value_counts().reindex(
    ["holds", "depends on the reading", "does not hold"], fill_value=0
)
ours = (
    episodes,
    steps,
    runs,
    alpha,
    gamma,
    delta_win,
    delta_lose,
    exploration,
    decay,
    noise_sd,
    *targets,
    cooperative_target,
    start,
)
as_in_2018 = ours == (5000, 500, 20, 0.9, 0.9, 0.05, 0.2, 200, 0.95, 0.25, 11, 14, 13, 9)
caveat = "" if as_in_2018 else """These parameters are not the 2018 report's, so the verdicts say whether its
    statements carry over to them, and not whether it was right."""  # fmt: skip
idle = ", ".join(letter for letter in "BCDE" if findings[letter] == findings["A"])
repeats = f"Here the numbers under {idle} are those under A, and add no evidence." if idle else ""
nb.say(f"""Reading A is the experiment as we have run it, with $k = {exploration:g}$, $c = {decay:g}$, and
    WoLF-PHC as printed, since that is what the 2018 report ran. Each other reading changes one thing. B
    corrects WoLF-PHC; C has $k = {exploration / 2:g}$; D has $k = {exploration / 4:g}$; and E has
    $c = {other_decay:g}$. {repeats}
    Of the {len(verdicts)} claims in [the table](#tab-claims), {tally.iloc[0]} hold, {tally.iloc[1]} depend on
    the reading and {tally.iloc[2] or "none"} fail throughout;
    {sum(found.holds for found in findings["A"].values())} pass under reading A. [The table](#tab-by-reading)
    has the main numbers under each reading. {caveat}""")
nb.table(
    verdicts,
    "tab-claims",
    """The claims of [Berka (2018)](references.md#berka2018): our number under reading A, the readings under
    which the claim passes, and the verdict. Rewards are hard unless it says otherwise.""",
)
by_reading = pd.DataFrame(
    {letter: {claim: f.ours for (claim, _), f in found.items()} for letter, found in findings.items()}
)
by_reading = by_reading[by_reading.index.str.match("Plateau|Start-up|Lead")].map(lambda text: text.split()[0])
by_reading.insert(0, "2018", verdicts.set_index("Claim")["2018"])
nb.table(by_reading.rename_axis("Claim"), "tab-by-reading", "Our numbers under each reading.")

# %% [markdown]
# # Discussion

# %%
passes = verdicts.set_index("Claim").Passes.str.split()
plateaus, start_ups = (passes[passes.index.str.startswith(kind)] for kind in ("Plateau", "Start-up"))
explains_both = [letter for letter in findings if all(letter in passed for passed in [*plateaus, *start_ups])]
q_hard, q_start, q_lead = (
    by_reading.loc[claim]
    for claim in (
        "Plateau of Q-learning, cooperative hard",
        "Start-up of Q-learning, in episodes",
        "Lead of heater 1 over heater 2, Q-learning",
    )
)
nb.say(f"""**Exploration.** Q-learning's cooperative plateau is
    {q_hard.A} with $k = {exploration:g}$ and {q_hard.D} with $k = {exploration / 4:g}$, against the
    published 900. Its start-up, in episodes, is then {q_start.A} and {q_start.D}, against the published 300.
    {f"Reading {explains_both[0]} matches" if explains_both else "No single reading matches"} all the
    published plateaus and start-ups at once. Without the original figures we cannot tell which settings
    produced which.""")

# %%
winners = {stats.interval(q_leads[letter], np.median).in_words("heater 1", "heater 2") for letter in "AE"}
if targets[0] == targets[1]:
    lesson = "With equal targets the heaters are always paid together, so neither can win."
elif winners == {"heater 1", "heater 2"}:
    lesson = "That asymmetry is present in both rooms, so it cannot alone decide the winner."
elif winners in ({"heater 1"}, {"heater 2"}):
    lesson = f"The winner is {winners.pop()} in both rooms."
else:
    lesson = "In at least one of the rooms neither heater is measurably ahead, so this settles nothing."
nb.say(f"""**Which heater wins.** The 2018 report suspects that heater 1 earns more because the room is
    asymmetric: a heater can push the temperature up, but must wait for it to fall. Under Q-learning, heater 1
    leads by {q_lead.A} with $c = {decay:g}$, and by {q_lead.E} with $c = {other_decay:g}$.
    {lesson} The companion volume
    [tests the suspicion](companion/08_robustness.ipynb) by changing the room.""")

# %%
equilibria = exact.find_equilibria(games[MH], steps=steps)
gains = exact.best_response_gain(games[MH], results[WOLF, MH].policy, steps).median("run").values
settled = gains.max() < max(0.01 * optimum[MH], 0.05)
stable = (
    f"""The equilibrium that best-response iteration finds (the worst, if there are several) pays a sum of
    {float(equilibria.payoff[0].sum()):.0f}."""
    if equilibria.sizes["equilibrium"]
    else "Best-response iteration finds no equilibrium here."
)
nb.say(f"""**The mixed plateau, in scale.** With hard rewards, the median plateau of WoLF-PHC is
    {np.median(levels[WOLF, CH]):.0f} in the cooperative game and {np.median(levels[WOLF, MH]):.0f} in the
    mixed one. The optima, which no learner can change, are {optimum[CH]:.0f} and {optimum[MH]:.0f}. What the
    heaters leave unearned in the mixed game is {optimum[MH] - np.median(levels[WOLF, MH]):z.0f}. By changing
    their final policies alone they could gain {gains[0]:z.1f} and {gains[1]:z.1f}, as medians over runs, so
    {"they are close to" if settled else "they have not reached"} an equilibrium.
    {stable}""")

# %% [markdown]
# **Limits.** These results are for one room and one setting of each learner. The intervals describe the
# variation between runs, not between settings. We built both learners from the 2018 report and from published
# descriptions, without checking their formulas against the original papers, and we could not compare our
# figures with the report's own.
#
# # Conclusion

# %%
conclusion = f"""Independent learners reach {attained([CH, CS])} of the optimum when their targets are shared,
    and {attained([MH, MS])} in the mixed game. WoLF-PHC is measurably ahead of Q-learning in {ahead} of the
    {len(games)} reward modes. The study's text and code disagree, so we test {len(verdicts)} of its claims
    under {len(findings)} readings: {tally.iloc[0]} hold under all of them, {tally.iloc[1]} depend on the
    reading, and {tally.iloc[2] or "none"} fail under all. {caveat}""".strip()
nb.say(conclusion)
nb.abstract(conclusion)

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
# 2. Train with `alpha=0.1` and with `alpha=0.02` in the mixed hard game. Do more careful learners earn more?
# 3. Two heaters agree to hold 11 degrees for the first half of each episode, and 14 for the second. Use
#    `exact.value_iteration` and `game.replace(start=...)` to estimate what each would earn.

# %% [markdown] tags=["appendix"]
# # Code
#
# These listings are drawn from the library's source when the report is built. They are plain Python, which
# the training loop compiles; `self.alpha` and `self.epsilon` are always the current values of their
# schedules.
#
# ## The room

# %%
nb.source(envs.heaters, envs.room._rounded_normal)

# %% [markdown]
# ## Q-learning

# %%
nb.source(agents.QLearning, q_learning.update_q, q_learning.temporal_difference, agents.epsilon_greedy)

# %% [markdown]
# ## WoLF-PHC

# %%
nb.source(hill_climbing.HillClimber, agents.WoLFPHC, hill_climbing.climb)
