# %% [markdown]
# # Taking turns
#
# Can two selfish heaters learn to take turns, without talking, in such a way that neither gains by cheating?

# %%
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# The heaters meet again every episode, and that changes the game. By the *folk theorem*, patient players who
# will meet again can sustain any outcome that both prefer to being punished, if each stands ready to punish
# the other for straying. [Littman and Stone (2005)](../references.md#littman2005) turned the theorem into an
# algorithm for *matrix games*, which have a single state, and [Munoz de Cote and Littman
# (2008)](../references.md#munozdecote2008) for games with many. Both are given the game. Our heaters have to
# learn it.
#
# The *Bargainer* is our design in their spirit; we read only the abstracts of those papers and an excerpt of
# the second. It sees both actions, both rewards and the clock, and knows nothing about heaters.

# %% [markdown] tags=["notebook-only"]
# **If you start here.** *The report* is [Two Heaters in One Room](../01_theory.ipynb), which repeats a study
# of 2018.
#
# - **The room.** Its temperature is a whole number from 0 to 19. At each step, each of two heaters is off or
#   on. The room keeps 95% of its temperature, gains 0.65 degrees for each heater that is on, and is disturbed
#   by noise. An *episode* is 500 steps, starting at 9 degrees.
# - **The rewards.** In the *mixed* game with *hard* rewards, heater 1 is paid 1 for each step that ends at 11
#   degrees, and heater 2 for each that ends at 14. A heater's *return*, or *payoff*, is its reward in an
#   episode.
# - **The numbers.** A *run* is one training from scratch, and its *plateau* is its mean return over the last
#   tenth of the episodes. "903 [901, 905]" is a mean over runs, with its 95% confidence interval. An *exact*
#   value is computed from the room's probabilities, with no sampling.
# - **The benchmarks.** The *optimum* is the most that the two heaters can earn between them. At an
#   *equilibrium*, neither gains by changing its own policy. [The room's equilibrium](07_dilemma.ipynb) is a
#   tug of war, which keeps the temperature mostly between the targets, where nobody is paid.
# - **WoLF-PHC** is [the report's second learner](../04_wolf_phc.ipynb). It learns values as Q-learning does,
#   but moves its chances of acting only gradually towards the better action: slowly when it is winning, and
#   fast when it is losing.

# %% tags=["parameters"]
pair_runs: int = 10  # Independent trainings of each pair of learners; effort multiplies it
careful_alpha = 0.02  # Learning rate of a careful Q-learner, to compare with the report’s 0.9
other_targets = ((11, 13), (12, 14), (10, 13), (11, 15))  # Heaters’ targets to try, beside (11, 14)
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of the companion’s runs

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, stats, train
from heaters_lib.agents.negotiating.bargainer import COOPERATING, STANDOFF
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
room = envs.heaters("mixed", "hard")
runs = nb.scaled(20, effort)
size = {"runs": runs, "seed": seed, "workers": workers}
few = size | {"runs": nb.scaled(pair_runs, effort)}

# %% [markdown]
# ## Agreeing without a word
#
# Two Bargainers see the same data, so whatever one computes from them, the other computes too. That is all
# the communication they need.
#
# 1. **Explore.** Both head for the *joint action*, or pair of actions, that has been tried least. Counts of
#    what follows are their *model* of the room. They stop when each has been tried 200 times in every state
#    that they have seen, or when they no longer get anywhere new.
# 2. **Stand off.** They play the equilibrium of the learned model for as long again. This measures what each
#    would get without a deal, on which the split depends.
# 3. **Deal.** They find the model's [bargaining solution](07_dilemma.ipynb#eq-nash-bargain), the pair of
#    payoffs with the greatest product of the two gains over the stand-off. It is a mixture of two policies
#    for the pair, so they alternate between these, an episode at a time, in the right proportion.
# 4. **Punish, then forgive.** The plan is deterministic, so one wrong action proves a breach. Both then play
#    the equilibrium for a sentence that doubles with each breach and halves with each turn that is kept. It
#    goes on until the offender has earned no more than the deal would have paid. A victim's turn is then
#    played again.

# %% tags=["show"]
result = train(room, agents.Bargainer(), **size)

# %%
# The exact benchmarks, and what each heater earns in the end.
optimum = exact.team_optimum(room)
stalemate = exact.find_equilibria(room).isel(equilibrium=0)
bargain = exact.bargaining_solution(exact.pareto_frontier(room), stalemate.payoff)
plateau = stats.plateau(result)
earned = [stats.interval(plateau.sel(agent=seat)) for seat in range(2)]
share_of_optimum = plateau.sum("agent").mean().item() / optimum

# The first 600 episodes again, to see when each phase begins, and the last six of them step by step.
probes = {"phase": lambda learners: learners[0].phase}
early = train(room, agents.Bargainer(), episodes=600, every=500, probes=probes, **size)
standoff, deal = (np.median((early.phase < phase).sum("time")) for phase in (STANDOFF, COOPERATING))
first_run = {"runs": 1, "seed": seed}
traces = [train(room, agents.Bargainer(), episodes=600, trace=594 + k, **first_run) for k in range(6)]
temperature = pd.Series(
    np.concatenate([trace.trace_state.values[0, :500] for trace in traces]), name="temperature"
)

# %%
figure, (top, bottom) = plots.figure(2, 1, height=4.1, height_ratios=(1.7, 1))
curves = {}
for seat in range(2):
    colour, name = plots.agent_colour(seat), f"Heater {seat + 1}"
    curves[name] = plots.band(top, early.returns.sel(agent=seat), points=30, color=colour, label=name)
    plots.reference(top, bargain[seat], color=colour)
    plots.reference(top, stalemate.payoff[seat].item(), color=colour, linestyle=":")
    bottom.axhspan(*(room.settings["targets"][seat] + np.array([-0.5, 0.5])), color=colour, alpha=0.25, lw=0)
top.axvspan(standoff, deal, color=plots.GREY, alpha=0.12, linewidth=0)
for name, middle in (
    ("Explore", standoff / 2),
    ("Stand off", (standoff + deal) / 2),
    ("Deal", (deal + 600) / 2),
):
    top.text(middle, 272, name, ha="center")
top.text(4, bargain.min() - 8, "bargaining solution", va="top", size=8.5)
top.text(596, stalemate.payoff.max() + 6, "equilibrium", ha="right", size=8.5)
top.set(xlabel="Episode", ylabel="Reward per episode", xlim=(0, 600), ylim=(0, 295))
top.legend(loc="center right")
bottom.plot(
    594 + temperature.index / 500, temperature, color=plots.INK, linewidth=0.5, drawstyle="steps-post"
)
bottom.set(xlabel="Episode", ylabel="Temperature", xlim=(594, 600), yticks=[9, *room.settings["targets"]])
caption = f"""Two Bargainers come to terms. Top: means over blocks of 20 episodes, with 95% intervals over
    {runs} runs; the phases are the median run's. Bottom: six episodes of the first run, step by step. The
    bands are the two targets."""
nb.figure(figure, "fig-coming-to-terms", caption, data=curves | {"temperature": temperature.reset_index()})

# %%
nb.say(f"""The deal is struck after about {deal:.0f} episodes ([the figure](#fig-coming-to-terms)). Over the
    last 500 of 5000, heater 1 earns {earned[0]:.1f} and heater 2 earns {earned[1]:.1f}, together
    {share_of_optimum:.1%} of the optimum. The exact bargaining solution is
    {bargain[0]:.1f} and {bargain[1]:.1f}. The least that a heater earns in any of the {runs} runs is
    {plateau.min().item():.1f}.""")

# %% [markdown]
# ## Other targets
#
# The same default settings, in rooms with other targets. Where the equilibrium favours one heater, a fair
# deal is not an equal one: both gain about the same over what they could have had anyway.


# %%
def both(payoffs):
    return ", ".join(f"{payoff:.0f}" for payoff in np.asarray(payoffs))


rows, efficient, better_off = {}, [], []
for pair in ((11, 14), *other_targets):
    game = envs.heaters("mixed", "hard", targets=pair)
    fallback = exact.find_equilibria(game).payoff[0]
    learned = train(game, agents.Bargainer(), **few)
    payoffs = stats.plateau(learned)
    efficient.append(payoffs.sum("agent").values / exact.team_optimum(game))
    better_off.append((payoffs - fallback).min().item())
    rows[both(pair)] = {
        "Equilibrium": both(fallback),
        "Nash's solution": both(exact.bargaining_solution(exact.pareto_frontier(game), fallback)),
        "Bargainers": both(payoffs.mean("run")),
        "Their plan, exactly": both(agents.deal_value(game, learned).mean("run")),
        "% of optimum": f"{stats.interval(100 * efficient[-1]):.1f}",
    }
least_efficient, least_gain = np.min(efficient), min(better_off)

# %%
caption = f"""Rewards of heater 1 and heater 2. The Bargainers' are means over the last 500 of 5000 episodes,
    in {few["runs"]} runs, with a 95% interval for their sum."""
nb.table(pd.DataFrame(rows).T.rename_axis("Targets"), "tab-other-targets", caption)

# %%
nb.say(f"""In every run of [the table](#tab-other-targets) the sum is at least {least_efficient:.0%} of the
    optimum, and the smallest gain of any heater over its equilibrium payoff is {least_gain:.0f}.""")

# %% [markdown]
# ## Does defecting pay?
#
# A deal is worth little if a neighbour can do better by *defecting*, that is, by not keeping it. We seat
# three such neighbours beside a Bargainer, as heater 1 and as heater 2. A second Bargainer shows what keeping
# the deal would pay.

# %%
q = agents.QLearning(**agents.BERKA_2018)
rows, temptations, kept, beside = [], [], [], {}
for seat in range(2):
    rivals = {
        "Equilibrium policy": agents.Fixed(stalemate.policy.values[seat]),
        "Q-learning": q,
        "WoLF-PHC": agents.WoLFPHC(delta_win=0.05, delta_lose=0.2, **agents.BERKA_2018),
        "Second Bargainer": agents.Bargainer(),
    }
    for name, rival in rivals.items():
        lineup = [rival, agents.Bargainer()][:: 1 - 2 * seat]
        payoffs = beside[name, seat] = stats.plateau(train(room, lineup, **few))
        own, other = (stats.interval(payoffs.sel(agent=agent)) for agent in (seat, 1 - seat))
        kept.append(other.estimate / stalemate.payoff[1 - seat].item())
        if name != "Second Bargainer":
            temptations.append(own.estimate / earned[seat].estimate)
        row = {"Neighbour": name, "As heater": seat + 1, "It earns": f"{own:.0f}"}
        rows.append(row | {"Bargainer earns": f"{other:.0f}", "% of its equilibrium": 100 * kept[-1]})

# %%
caption = f"Rewards over the last 500 of 5000 episodes, with 95% intervals over {few['runs']} runs."
nb.table(pd.DataFrame(rows), "tab-defectors", caption, digits=0)

# %%
# Two controls for the Q-learner: the equilibrium policy as its neighbour, and a lower learning rate.
stubborn = train(room, [agents.Fixed(stalemate.policy.values[0]), q], **few)
hasty, control = beside["Q-learning", 1], stats.plateau(stubborn).mean("run").values
careful = stats.plateau(train(room, [agents.Bargainer(), q.replace(alpha=careful_alpha)], **few))
windfall, patient = hasty.mean("run").values, careful.mean("run").values
blamed = stats.difference(careful.sel(agent=1), hasty.sel(agent=1)).low > 0
shortfall = stats.difference(careful.sel(agent=1), beside["Second Bargainer", 1].sel(agent=1))

# What each defector gains over a second Bargainer in its seat.
gains = [
    stats.difference(payoffs.sel(agent=seat), beside["Second Bargainer", seat].sel(agent=seat))
    for (name, seat), payoffs in beside.items()
    if name != "Second Bargainer"
]


def pays(gains):
    """Whether any of several ways of straying gains, by their intervals."""
    if any(gain.low > 0 for gain in gains):
        return "can pay"
    return "does not pay" if all(gain.high < 0 for gain in gains) else "does not measurably pay"


defecting = pays(gains)

# %%
nb.say(f"""Defecting {defecting} ([the table](#tab-defectors)). The best of the
    three gets {max(temptations):.0%} of what a second Bargainer earns in its seat. The Bargainer keeps at
    least {min(kept):.0%} of its own equilibrium payoff.

    Beside a Q-learner, a Bargainer in the first seat earns {windfall[0]:.0f}, and leaves it {windfall[1]:.0f}
    an episode. {"That takes no cunning: the" if control[0] > 0.95 * windfall[0] else "The"} plain equilibrium
    policy gets {control[0]:.0f} there. {"The Q-learner's own learning rate is to blame." if blamed else ""}
    With {careful_alpha:g} instead of 0.9 it remembers the rare occasions on which it reached its target,
    and earns {patient[1]:.0f} against the Bargainer's {patient[0]:.0f}, which is
    {shortfall.in_words()} what a second Bargainer would.""")

# %% [markdown]
# Those neighbours do not understand the deal. A sharper test is one that does: it explores and plans like a
# Bargainer and takes its own turns, but spoils a share of its partner's. Its *temptation* is the chance that
# it spoils a turn, by playing the equilibrium. As a control we also remove the threat of punishment.


# %% tags=["show"]
class Cheat(agents.Bargainer):
    temptation: float = 0.0
    tempted = False

    def act(self, now):
        if now.step == 0:
            self.tempted = self.random() < self.temptation
        if self.tempted and self.phase == COOPERATING and self.owner != self.seat:
            return self.insist(now.state)
        return self.intended(now.state)


class Pushover(agents.Bargainer):
    def accuse(self, played, planned):
        pass


class UncheckedCheat(Cheat, Pushover):
    """Knows that no punishment will come."""


# %%
rates = pd.Index([0, 0.05, 0.1, 0.25, 0.5, 0.75, 1], name="temptation")
matches = {"With the threat": (agents.Bargainer(), Cheat), "Without it": (Pushover(), UncheckedCheat)}
cheating, histories = {}, {}
for title, (partner, cheat) in matches.items():
    trials = [train(room, [partner, cheat(temptation=rate)], episodes=1500, **few) for rate in rates]
    cheating[title] = xr.concat([stats.plateau(trial, last=1000) for trial in trials], rates)
    histories[title] = xr.concat([trial.returns.isel(run=0) for trial in trials], rates)

# %%
figure, panels = plots.figure(1, 2, height=2.4, sharey=True)
curves = {}
for axes, title in zip(panels, matches, strict=True):
    for seat, name in enumerate(("Heater 1, honest", "Heater 2, cheating")):
        line = {"color": plots.agent_colour(seat), "marker": "o", "markersize": 2.5, "label": name}
        curves[f"{title} {name}"] = plots.band(axes, cheating[title].sel(agent=seat, drop=True), **line)
        plots.reference(axes, stalemate.payoff[seat].item(), color=line["color"], linestyle=":")
    plots.reference(axes, bargain[1], color=plots.agent_colour(1))
    axes.set(title=title, xlabel="Chance of spoiling the partner's turn", ylim=(0, 310))
panels[0].set_ylabel("Reward per episode")
panels[0].legend(loc="center right", bbox_to_anchor=(1, 0.55))
caption = f"""What cheating earns, over the last 1000 of 1500 episodes, with 95% intervals over {few["runs"]}
    runs. The dashed line is heater 2's share of the deal, and the dotted lines are the equilibrium."""
nb.figure(figure, "fig-cheating", caption, data=curves)

# %%
# Mean payoffs by [temptation, heater], and whether any temptation beats honesty under the threat.
punished, unpunished = (payoffs.mean("run").values for payoffs in cheating.values())
honest, *tempted = cheating["With the threat"].sel(agent=1)
spoiling = pays([stats.difference(payoffs, honest) for payoffs in tempted])
kept_by_forgiving = punished[1].sum() / punished[0].sum()
kept_by_grudge = stalemate.payoff.sum().item() / punished[0].sum()

# %%
nb.say(f"""Without the threat, the cheat raises its reward from {unpunished[0, 1]:.0f} to
    {unpunished[-1, 1]:.0f}, and cuts its partner's to {unpunished[-1, 0]:.0f} ([the figure](#fig-cheating)).
    With it, cheating {spoiling}: spoiling one turn in ten
    earns {punished[2, 1]:.0f}, and spoiling them all {punished[-1, 1]:.0f}. Forgiveness matters too. A pair
    that lapses in one turn of twenty keeps {kept_by_forgiving:.0%} of its sum, where a
    grudge held for ever would leave {kept_by_grudge:.0%}.""")

# %% [markdown] tags=["teaching"]
# #### Watch the punishment
#
# [The figure](#fig-punishment) shows the episodes behind those means. With no temptation, the heaters are
# paid in turn. Drag it up. Without the threat, a spoiled turn costs the cheat nothing, and its own turn still
# comes. With the threat, a breach is followed by episodes of the equilibrium, which pay both little.


# %% tags=["teaching"]
def draw_episodes(temptation):
    figure, panels = plots.figure(2, 1, height=3.3, sharex=True, sharey=True)
    shown = {}
    for axes, (title, history) in zip(panels, histories.items(), strict=True):
        last = history.sel(temptation=temptation).isel(episode=slice(-60, None))
        honest, cheat = (last.sel(agent=seat).values for seat in range(2))
        axes.bar(last.episode, honest, color=plots.agent_colour(0), label="Heater 1, honest")
        axes.bar(last.episode, cheat, bottom=honest, color=plots.agent_colour(1), label="Heater 2, cheating")
        plots.reference(axes, stalemate.payoff.sum().item(), "Sum at the equilibrium", linestyle=":")
        axes.set(title=title, ylabel="Reward", ylim=(0, 500))
        shown[title] = pd.DataFrame({"honest": honest, "cheat": cheat}, last.indexes["episode"])
    panels[1].set_xlabel("Episode")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure, shown


caption = """The last 60 episodes of the first run, with the two heaters' rewards stacked. A tall bar is a
    turn that was kept. Short ones are spoiled turns and, with the threat, punishments."""
nb.slider(draw_episodes, "fig-punishment", caption, {"Chance of spoiling a turn": list(rates)}, default=0.25)

# %% [markdown]
# ## Nothing about heaters
#
# The same Bargainers, with the same settings, in five other games:
#
# - In the *prisoner's dilemma*, defecting always pays more, yet two defectors earn less than two cooperators.
# - In *chicken*, daring pays if the other swerves, and is the worst for both if both dare.
# - In the *battle of the sexes*, the players want to meet, each at a different place.
# - *Matching pennies* is *zero-sum*: what one wins, the other loses.
# - In *grid game 2*, two walkers head for one goal, and the safe way to it has room for only one.
#
# Where a game has several equilibria, each player is threatened with the one that is worse for it.

# %%
games = {
    "Prisoner's dilemma": (envs.prisoners_dilemma(), 1),
    "Chicken": (envs.chicken(), 1),
    "Battle of the sexes": (envs.battle_of_the_sexes(), 1),
    "Matching pennies": (envs.matching_pennies(), 1),
    "Grid game 2": (envs.grid_game(2), 100),
}
rows, totals = {}, {}
for name, (game, limit) in games.items():
    budget = 1_000_000 if game.n_states > 1 else 20_000
    learned = train(game, agents.Bargainer(), steps=limit, budget=budget, **few)
    payoffs = stats.plateau(learned).mean("run").values
    totals[name] = payoffs.sum()
    threat = learned.get("agent0_fallback", 0 * learned.returns[:, 0]).mean("run").values
    rows[name] = {
        "Threat, in their model": ", ".join(f"{payoff:z.1f}" for payoff in threat),
        "Bargainers": ", ".join(f"{payoff:z.1f}" for payoff in payoffs),
        "Best possible sum": exact.team_optimum(game, steps=limit),
        "Runs with a deal": f"{(learned.agent0_phase == COOPERATING).sum().item()} of {few['runs']}",
    }
reached = [name for name, row in rows.items() if totals[name] >= 0.99 * row["Best possible sum"] - 1e-9]

# %%
caption = """Rewards per episode of the two players, over the last tenth of training. An episode of a matrix
    game is a single play. In a zero-sum game there is nothing to gain, so no deal is the right answer."""
nb.table(pd.DataFrame(rows).T.rename_axis("Game"), "tab-other-games", caption)

# %%
nb.say(f"""They come within 1% of the best possible sum in
    {"all" if len(reached) == len(rows) else f"{len(reached)} of the"} {len(rows)} games of [the
    table](#tab-other-games). Where taking turns is no use, as in the prisoner's dilemma, the search for the
    bargaining solution simply ends at one joint policy.""")

# %% [markdown]
# ## What it takes
#
# The Bargainer asks for more than the report's learners do. It must see its neighbour's actions and rewards,
# and see them without error. Two Bargainers need the same settings, or they compute different plans and
# punish each other. A partner that slips once in every few hundred steps spoils most turns, and is
# treated as a defector. And a Bargainer cannot teach: a learner that remembers only the temperature has no
# way to tell whose turn it is.

# %%
deters = "can pay" not in (defecting, spoiling)

# %%
nb.finding(f"""Two of our *Bargainers*, which see each other's actions and rewards and punish a broken deal,
    agree on turns after about {deal:.0f} episodes. They earn {earned[0].estimate:.0f} and
    {earned[1].estimate:.0f}, together {share_of_optimum:.1%} of the most that is possible.
    {"None" if deters else "At least one"} of the ways of cheating that we tried gains measurably.""")
nb.abstract(f"""What helps is to remember whose turn it is, and to punish a breach. Our Bargainers, which see
    each other's actions and rewards, learn to take turns, earn {share_of_optimum:.1%} of what is possible,
    and {"leave no measurable gain to" if deters else "do not deter all of"} the cheats that we tried.""")

# %% [markdown]
# ## Exercises
#
# 1. A whole episode at the wrong temperature is a long wait. What do `Bargainer(turn=50)` and
#    `Bargainer(turn=10)` cost?
#    [Solution](../solutions/companion/10_taking_turns.ipynb#Exercise-1)
# 2. Seat a `Bargainer(samples=100)` beside a default one. What do they earn, and why?
#    [Solution](../solutions/companion/10_taking_turns.ipynb#Exercise-2)
# 3. In the prisoner's dilemma with one play an episode, a cheat gains 2 from a breach. How many plays of
#    punishment does the rule about repayment demand, at the least?
#    [Solution](../solutions/companion/10_taking_turns.ipynb#Exercise-3)
