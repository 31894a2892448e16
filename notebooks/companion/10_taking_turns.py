# %% [markdown]
# # Taking turns
#
# Two selfish heaters in one room want different temperatures. Can they learn to take turns, without talking,
# in such a way that mistakes are forgiven and neither gains by cheating?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# The room's temperature is a whole number from 0 to 19. At each step, each heater sees it and switches off or
# on. Heater 1 is paid 1 for each step that ends at 11 degrees, and heater 2 for each that ends at 14. An
# *episode* is 500 steps from 9 degrees, and a heater's *return*, or *payoff*, is its total reward in one.
#
# The *optimum* is the most that the two can earn between them. At [the equilibrium](07_dilemma.ipynb),
# neither gains by changing its policy alone. It is a *tug of war*, which keeps the room mostly between the
# targets, where nobody is paid. A *run* is one training from scratch, and brackets hold a 95% interval over
# runs. An *exact* value is computed from the rules, without sampling.
#
# The heaters meet again every episode, and that changes the game. By the *folk theorem*, patient players who
# will meet again can sustain any outcome that both prefer to being punished, if each stands ready to punish
# the other for straying. [Littman and Stone (2005)](../references.md#littman2005) turned the theorem into an
# algorithm for *matrix games*, which have a single state, and [Munoz de Cote and Littman
# (2008)](../references.md#munozdecote2008) for games with many. Both are given the game. Our heaters have to
# learn it.
#
# The *Bargainer* is our design in their spirit. It has to live with *slips*, which are actions taken at
# random, and for that it borrows two ideas. One is *contrition*: whoever slipped accepts the consequence, and
# does not answer it ([Wu and Axelrod, 1995](../references.md#wu1995)). The other is to judge a long record,
# not one step ([Radner, 1985](../references.md#radner1985)). We read only the abstracts of these four papers,
# and an excerpt of the second. A Bargainer sees both actions, both rewards and the clock, and knows nothing
# about heaters.

# %% tags=["parameters"]
pair_runs: int = 10  # Independent trainings of each pair of learners; effort multiplies it
careful_alpha = 0.02  # Learning rate of a careful Q-learner, to compare with the report’s 0.9
other_targets = ((11, 13), (12, 14), (10, 13), (11, 15))  # Heaters’ targets to try, beside (11, 14)
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, stats, train
from heaters_lib.agents.negotiating.bargainer import COOPERATING, EXPLORING
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)
room = envs.heaters("mixed", "hard")
runs = nb.scaled(20, effort)
size = {"runs": runs, "seed": seed, "workers": workers}
few = size | {"runs": nb.scaled(pair_runs, effort)}

# %% [markdown]
# ## Agreeing without a word
#
# Two Bargainers see the same data, so whatever one computes from them, the other computes too. Their own
# settings decide only when each is ready, and what terms it asks for.
#
# 1. **Explore.** Both head for the *joint action*, or pair of actions, that has been tried least. Counts of
#    what follows are their *model* of the room. A heater has had enough when each has been tried 200 times
#    in every state that it has seen, or when it no longer gets anywhere new.
# 2. **Stand off.** They play the equilibrium of the learned model for a while. This measures what each
#    would get without a deal, on which the split depends.
# 3. **Greet.** At times that both know, a heater that is ready switches on and off in a pattern that says so,
#    and spells out its length of turn and its discount. It repeats the pattern, so slips are outvoted.
#    Once it has been heard to say the same twice, it only listens.
# 4. **Deal.** They find the model's [bargaining solution](07_dilemma.ipynb#eq-nash-bargain), the pair of
#    payoffs with the greatest product of the two gains over the stand-off. It is a mixture of two policies
#    for the pair, so they alternate between these, an episode at a time, in the right proportion.
# 5. **Repay.** Both keep the same *ledger*. Whoever departs from the plan, by a slip or by design, must make
#    good the harm to the other, and does so by giving up turns. Such a turn is booked twice: the debt falls
#    by what the creditor gains over the deal, and also by what the debtor loses. To match that, a harm is
#    booked as a debt of twice its size.
# 6. **Punish, then forgive.** If a debt grows past settling, they look at the record. Did the departures
#    profit anyone, or make the deal worse than none? Then both play the equilibrium until the profit is gone,
#    and for longer if it keeps happening. Either way, the debt is then written off.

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
standoff = np.median((early.phase == EXPLORING).sum("time"))
deal = np.median(((early.phase == COOPERATING).cumsum("time") == 0).sum("time"))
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
    {share_of_optimum:.1%} of the optimum. The exact bargaining solution is {bargain[0]:.1f} and
    {bargain[1]:.1f}. The least that a heater earns in any of the {runs} runs is
    {plateau.min().item():.1f}.""")

# %% [markdown]
# ## Other targets
#
# The same default settings, in rooms with other targets. Where the equilibrium favours one heater, a fair
# deal is not an equal one: both gain about the same over what they could have had anyway.
#
# Beside these *twins*, which have the same settings, we train an *unlike pair*. They want different amounts
# of exploring and different turns, discount the future differently, and slip: with a probability
# $\varepsilon$ at each step, a heater acts at random. Neither is told anything about the other.


# %%
def both(payoffs):
    return ", ".join(f"{payoff:.0f}" for payoff in np.asarray(payoffs))


unlike = [
    agents.Bargainer(samples=50, epsilon=0.03, gamma=0.95),
    agents.Bargainer(samples=300, epsilon=0.01, turn=250),
]
rows, efficient, better_off, unlike_sums, unlike_gains = {}, [], [], [], []
for pair in ((11, 14), *other_targets):
    game = envs.heaters("mixed", "hard", targets=pair)
    fallback = exact.find_equilibria(game).payoff[0]
    learned = train(game, agents.Bargainer(), **few)
    payoffs = stats.plateau(learned)
    efficient.append(payoffs.sum("agent").values / exact.team_optimum(game))
    better_off.append((payoffs - fallback).min().item())
    mixed = stats.plateau(train(game, unlike, **few))
    unlike_sums.append(mixed.sum("agent").values / exact.team_optimum(game))
    unlike_gains.append((mixed - fallback).min().item())
    rows[both(pair)] = {
        "Equilibrium": both(fallback),
        "Nash's solution": both(exact.bargaining_solution(exact.pareto_frontier(game), fallback)),
        "Bargainers": both(payoffs.mean("run")),
        "Exactly": both(agents.deal_value(game, learned).mean("run")),
        "% of optimum": f"{stats.interval(100 * efficient[-1]):.1f}",
        "Unlike pair": both(mixed.mean("run")),
    }
least_efficient, least_gain = np.min(efficient), min(better_off)
unlike_efficient, unlike_gain = np.min(unlike_sums), min(unlike_gains)

# %%
caption = f"""Rewards of heater 1 and heater 2. The Bargainers' are means over the last 500 of 5000 episodes,
    in {few["runs"]} runs, with a 95% interval for their sum. "Exactly" is the exact value of their plan, and
    Nash's solution is the exact bargaining solution."""
nb.table(pd.DataFrame(rows).T.rename_axis("Targets"), "tab-other-targets", caption)

# %%
nb.say(f"""In every run of [the table](#tab-other-targets) the twins' sum is at least
    {least_efficient:.0%} of the optimum, and the smallest gain of any heater over its equilibrium payoff is
    {least_gain:.0f}. For the unlike pair, these figures are {unlike_efficient:.0%} and {unlike_gain:.0f}.""")

# %% [markdown]
# ## Shaky hands
#
# How often may both heaters slip? Slips cost something even to a single controller of both, so the fair
# benchmark is the optimum of a room in which every action slips. That controller knows $\varepsilon$ and
# plans for it. A Bargainer does neither.


# %%
def with_slips(game, epsilon):
    """The game in which each agent's action is replaced by a uniform one with probability epsilon."""
    transitions, rewards = game.transitions, np.moveaxis(game.expected_rewards, 0, -1)
    for axis in (1, 2):
        transitions, rewards = (
            (1 - epsilon) * table + epsilon * table.mean(axis, keepdims=True)
            for table in (transitions, rewards)
        )
    return envs.MarkovGame.from_arrays(transitions, np.moveaxis(rewards, -1, 0)[..., None], game.start)


slips = pd.Index([0, 0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8], name="epsilon")
trials = [train(room, agents.Bargainer(epsilon=rate), every=12_500, probes=probes, **few) for rate in slips]
shaky = xr.concat([stats.plateau(trial) for trial in trials], slips)
dealing = xr.concat([(trial.phase[:, -20:] == COOPERATING).mean("time") for trial in trials], slips)
limits = pd.DataFrame(index=slips)
limits["optimum"] = [exact.team_optimum(with_slips(room, rate)) for rate in slips]
limits["equilibrium"] = [
    exact.evaluate(with_slips(room, rate), stalemate.policy.values).sum() for rate in slips
]

# The deal is broken at the first rate at which it is in force for less than half of the time.
shaky_sum, in_force = shaky.sum("agent").mean("run").to_series(), dealing.mean("run").to_series()
of_optimum, broken = shaky_sum / limits.optimum, list(slips[in_force < 0.5])
smaller_share = (shaky.min("agent") / shaky.sum("agent")).sel(epsilon=[0.02, 0.04]).min().item()
near_optimum = of_optimum[(of_optimum >= 0.95).cummin()].index.max()

# %%
figure, (left, right) = plots.figure(1, 2, height=2.6, sharex=True, width_ratios=(1.5, 1))
dots = {"color": plots.colour("Bargainer"), "marker": "o", "markersize": 2.5}
curves = {"sum": plots.band(left, shaky.sum("agent"), label="Two Bargainers", **dots)}
left.plot(
    limits.optimum, color=plots.INK, linestyle="--", linewidth=0.8, label="Optimum under the same slips"
)
left.plot(
    limits.equilibrium, color=plots.INK, linestyle=":", linewidth=0.8, label="Equilibrium policy, slipping"
)
left.set(xlabel="Probability of a slip, ε", ylabel="Sum of rewards per episode", ylim=(0, 490))
left.legend(loc="lower left")
curves["in force"] = plots.band(right, 100 * dealing, **dots)
right.set(xlabel="Probability of a slip, ε", ylabel="Deal in force, % of the time", ylim=(-3, 103))
caption = f"""Both heaters slip with the same probability. Means over the last 500 of 5000 episodes, with 95%
    intervals over {few["runs"]} runs. The pair keeps close to the dashed line until the deal gives way."""
nb.figure(figure, "fig-slips", caption, data=curves | {"exact": limits})

# %%
if broken:
    breaking = f"""The deal first gives way at $\\varepsilon = {broken[0]:g}$. There it is in force for only
        {in_force[broken[0]]:.0%} of the time, and the pair earns {shaky_sum[broken[0]]:.0f} of a possible
        {limits.optimum[broken[0]]:.0f}."""
else:
    breaking = "At every $\\varepsilon$ that we tried, the deal is in force for at least half of the time."
nb.say(f"""At $\\varepsilon = 0.02$ the pair earns {shaky_sum[0.02]:.0f} of a possible
    {limits.optimum[0.02]:.0f}, and at 0.04, which is how often the report's learners explore in the end,
    {shaky_sum[0.04]:.0f} of {limits.optimum[0.04]:.0f} ([the figure](#fig-slips)). In these two cases no
    heater in any run gets under {smaller_share:.0%} of the sum. They stay within 5% of the optimum up to
    $\\varepsilon = {near_optimum:g}$.

    {breaking} A deal lapses when debts grow faster than turns can settle them, when slips pass for refusals
    to try an action, or when they garble the greeting.""")

# %% [markdown]
# ## Does defecting pay?
#
# A deal is worth little if a neighbour can do better by *defecting*, that is, by not keeping it. We put three
# such neighbours beside a Bargainer, in each *seat*: as heater 1 and as heater 2. One plays its equilibrium
# policy throughout. The others are the learners of [our report](../01_theory.ipynb), Q-learning and WoLF-PHC,
# with a learning rate of 0.9. *WoLF-PHC* learns values as Q-learning does, but shifts its policy towards the
# best action gradually: slowly while it is winning, and fast while it is losing. A second Bargainer shows
# what keeping the deal would pay.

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
caption = f"""Rewards per episode over the last 500 of 5000, with 95% intervals over {few["runs"]} runs. The
    last column is the Bargainer's reward as a percentage of its payoff at the equilibrium."""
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
    three gets {max(temptations):.0%} of what a second Bargainer earns in its seat. Beside any of them, the
    Bargainer earns at least {min(kept):.0%} of its own equilibrium payoff.

    Beside a Q-learner, a Bargainer in the first seat earns {windfall[0]:.0f} an episode, and the Q-learner
    {windfall[1]:.0f}. {"That takes no cunning: the" if control[0] > 0.95 * windfall[0] else "The"} plain
    equilibrium policy gets {control[0]:.0f} there.
    {"The Q-learner's own learning rate is to blame." if blamed else ""} With a learning rate of
    {careful_alpha:g} instead of 0.9 it remembers the rare occasions on which it reached its target, and earns
    {patient[1]:.0f} against the Bargainer's {patient[0]:.0f}. The Q-learner's reward is then
    {shortfall.in_words()} a second Bargainer's in its seat.""")

# %% [markdown]
# Those neighbours do not understand the deal. A sharper test is one that does: it explores and plans like a
# Bargainer and takes its own turns, but spoils a share of its partner's. Its *temptation* is the probability
# that it spoils a turn, by playing the equilibrium. As a control we also remove the ledger.


# %% tags=["show"]
class Cheat(agents.Bargainer):
    temptation: float = 0.0
    tempted = False

    def act(self, now):
        if now.step == 0:
            self.tempted = self.random() < self.temptation
        if self.tempted and self.phase == COOPERATING and self.plan % 2 != self.seat:  # not its own turn
            return self.insist(now.state, 1 - self.seat)
        return self.intended(now.state)


class Pushover(agents.Bargainer):
    def book(self, step, departed):
        pass


class UncheckedCheat(Cheat, Pushover):
    """Knows that nothing will be charged."""


# %%
rates = pd.Index([0, 0.05, 0.1, 0.25, 0.5, 0.75, 1], name="temptation")
matches = {"With the ledger": (agents.Bargainer(), Cheat), "Without it": (Pushover(), UncheckedCheat)}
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
    axes.set(title=title, xlabel="Probability of spoiling a turn", ylim=(0, 310))
panels[0].set_ylabel("Reward per episode")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
caption = f"""What cheating earns, over the last 1000 of 1500 episodes, with 95% intervals over {few["runs"]}
    runs. The dashed line is heater 2's share of the deal, and the dotted lines are the equilibrium."""
nb.figure(figure, "fig-cheating", caption, data=curves)

# %%
# Mean payoffs by [temptation, heater], and whether any temptation beats honesty under the ledger.
punished, unpunished = (payoffs.mean("run").values for payoffs in cheating.values())
honest, *tempted = cheating["With the ledger"].sel(agent=1)
spoiling = pays([stats.difference(payoffs, honest) for payoffs in tempted])
kept_by_forgiving = punished[1].sum() / punished[0].sum()
kept_by_grudge = stalemate.payoff.sum().item() / punished[0].sum()

# %%
nb.say(f"""Without the ledger, the cheat raises its reward from {unpunished[0, 1]:.0f} to
    {unpunished[-1, 1]:.0f}, and cuts its partner's to {unpunished[-1, 0]:.0f} ([the figure](#fig-cheating)).
    With it, cheating {spoiling}: spoiling one turn in ten
    earns {punished[2, 1]:.0f}, and spoiling them all {punished[-1, 1]:.0f}. Forgiveness matters too. If one
    turn in twenty is spoiled, the pair still earns {kept_by_forgiving:.0%} of an honest pair's sum, where
    playing the equilibrium for ever after would earn {kept_by_grudge:.0%}.""")

# %% [markdown] tags=["teaching"]
# #### Watch the repayment
#
# [The figure](#fig-punishment) shows the episodes behind those means. With no temptation, the heaters are
# paid in turn. Drag it up. Without the ledger, a spoiled turn costs the cheat nothing, and its own turn still
# comes. With it, the honest heater gets extra turns. If those are spoiled too, both play the equilibrium,
# which pays them little.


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
    turn that was kept. Short ones are spoiled turns and, with the ledger, punishments."""
nb.slider(draw_episodes, "fig-punishment", caption, {"Temptation": list(rates)}, default=0.25)

# %% [markdown]
# ## Cheats that hide among the slips
#
# Forgiveness invites subtler cheats. This one knows the Bargainer's model and values, and departs from the
# plan only where that gains it something. It may do so rarely, in bursts, only where it gains most, or only
# at first. It may also feign slips, a *tremor*, while they explore, or hide one of its actions then, to bend
# the model.


# %% tags=["show"]
class Sly(agents.Bargainer):
    rate: float = 1.0  # probability of taking a gain
    least: float = 0.0  # gain that is worth taking
    burst: int = 100  # episodes in each hundred in which it cheats
    until: int = 10**9  # episode from which it behaves
    feint: float = 0.0  # probability of a random action while exploring
    hides: bool = False  # whether it only ever pulls its own way while exploring

    def act(self, now):
        action = self.intended(now.state)
        if self.phase == EXPLORING and self.hides:
            return self.seat  # heater 1 stays off, heater 2 on
        if self.phase == EXPLORING and self.random() < self.feint:
            return int(2 * self.random())
        if self.phase == COOPERATING and now.episode % 100 < self.burst and now.episode < self.until:
            planned = self.planned(now.state)
            departure = planned ^ (2 - self.seat)  # the joint action with its own switch flipped
            gain = self.worth(now.state, departure) - self.worth(now.state, planned)
            if gain > self.least and self.random() < self.rate:
                return 1 - action
        return action

    def worth(self, state, joint):
        total, plays = self.earned[state, joint, self.seat], 1e-9
        for slot in range(self.counts.shape[2]):
            count, after = self.counts[state, joint, slot], self.successors[state, joint, slot]
            total, plays = total + count * self.outlook[self.plan, 1, after, self.seat], plays + count
        return total / plays


tricks = {
    "Takes 1% of the gains": Sly(rate=0.01),
    "Takes 10% of the gains": Sly(rate=0.1),
    "Takes every gain": Sly(),
    "Takes only gains above 0.3": Sly(least=0.3),
    "Bursts of 2 episodes in 100": Sly(burst=2),
    "Bursts of 20 episodes in 100": Sly(burst=20),
    "Cheats until episode 800": Sly(until=800),
    "Feigns a tremor, then takes 10%": Sly(feint=0.2, rate=0.1),
    "Hides an action, then behaves": Sly(hides=True, rate=0),
}


# %%
def seated(cheat, seat, **options):
    """The late rewards [run] of a cheat in a seat beside a Bargainer."""
    trial = train(room, [cheat, agents.Bargainer()][:: 1 - 2 * seat], **options)
    return stats.plateau(trial, last=500).sel(agent=seat, drop=True)


# Each trick's gain over honesty in the same seat, in per cent.
fair = [seated(Sly(rate=0), seat, episodes=1500, **few).mean() for seat in range(2)]
sly_gains = {
    (name, seat): stats.interval(100 * (seated(cheat, seat, episodes=1500, **few) / fair[seat] - 1))
    for name, cheat in tricks.items()
    for seat in range(2)
}

# The best of many noisy figures flatters itself, so it is measured again, at full length and on a new seed.
best_trick, best_seat = max(sly_gains, key=lambda trick: sly_gains[trick].estimate)
again = size | {"seed": seed + 1}
tricked, behaved = (seated(cheat, best_seat, **again) for cheat in (tricks[best_trick], Sly(rate=0)))
best_gain = stats.difference(100 * tricked / behaved.mean(), 100 * behaved / behaved.mean())
trickery = pays([best_gain])

# %%
rows = {
    name: {f"As heater {seat + 1}": f"{sly_gains[name, seat]:.1f}" for seat in range(2)} for name in tricks
}
caption = f"""What each cheat gains over keeping the deal, in per cent, over the last 500 of 1500 episodes,
    with 95% intervals over {few["runs"]} runs."""
nb.table(pd.DataFrame(rows).T.rename_axis("Cheat"), "tab-sly-cheats", caption)

# %%
nb.say(f"""The best cheat in [the table](#tab-sly-cheats) is "{best_trick}", as heater {best_seat + 1}.
    Measured again in {runs} new runs of 5000 episodes, it gains {best_gain:.1f} per cent, so it {trickery}.
    A Bargainer has no tolerated rate of slips for a cheat to hide beneath: it charges for each departure.""")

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
# The *threat* is what each player would earn at the equilibrium, without a deal. Where a game has several
# equilibria, each is threatened with the one that is worse for it.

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
    budget = 1_500_000 if game.n_states > 1 else 20_000
    learned = train(game, agents.Bargainer(), steps=limit, budget=budget, **few)
    payoffs = stats.plateau(learned).mean("run").values
    totals[name] = payoffs.sum()
    slipping = train(game, agents.Bargainer(epsilon=0.04), steps=limit, budget=budget, **few)
    threat = learned.get("agent0_fallback", 0 * learned.returns[:, 0]).mean("run").values
    rows[name] = {
        "Threat": ", ".join(f"{payoff:z.1f}" for payoff in threat),
        "Bargainers": ", ".join(f"{payoff:z.1f}" for payoff in payoffs),
        "With ε = 0.04": ", ".join(f"{payoff:z.1f}" for payoff in stats.plateau(slipping).mean("run").values),
        "Best possible sum": exact.team_optimum(game, steps=limit),
        "Runs with a deal": f"{(learned.agent0_phase == COOPERATING).sum().item()} of {few['runs']}",
    }
reached = [name for name, row in rows.items() if totals[name] >= 0.99 * row["Best possible sum"] - 1e-9]

# %%
caption = """Rewards per episode of the two players, over the last tenth of training. An episode of a matrix
    game is a single play, and the threat is what their model expects. In a zero-sum game there is nothing
    to gain, so no deal is the right answer."""
nb.table(pd.DataFrame(rows).T.rename_axis("Game"), "tab-other-games", caption, digits=1)

# %%
nb.say(f"""Without slips they come within 1% of the best possible sum in
    {"all" if len(reached) == len(rows) else f"{len(reached)} of the"} {len(rows)} games of [the
    table](#tab-other-games). Where taking turns is no use, as in the prisoner's dilemma, the search for the
    bargaining solution simply ends at one joint policy.""")

# %% [markdown]
# ## What it takes
#
# The Bargainer asks for more than the report's learners do. It must see its neighbour's actions and rewards,
# and see them without error: a hand may slip, but an eye may not, or the two ledgers would differ. Both must
# have been there from the start, and know the same greeting. And a Bargainer cannot teach: a learner that
# remembers only the temperature has no way to tell whose turn it is.

# %%
deters = "can pay" not in (defecting, spoiling, trickery)

# %%
if broken:
    fate = f"In our trials the deal first gives way when {broken[0]:.0%} of their actions are random."
else:
    fate = f"The deal still holds when {slips[-1]:.0%} of their actions are random."
nb.finding(f"""Two of our *Bargainers*, which see each other's actions and rewards and repay their mistakes in
    turns, earn {earned[0].estimate:.0f} and {earned[1].estimate:.0f} an episode, together
    {share_of_optimum:.1%} of the most that is possible. If 4% of their actions are random, the most that is
    possible is {limits.optimum[0.04]:.0f}, and they earn {shaky_sum[0.04]:.0f}. {fate}
    {"None" if deters else "At least one"} of the ways of cheating that we tried gains measurably.""")
nb.abstract(f"""What helps is to remember whose turn it is, and who owes what. Our Bargainers, which see each
    other's actions and rewards, learn to take turns and earn {share_of_optimum:.1%} of the optimum. When 4%
    of their actions are random, they earn {shaky_sum[0.04]:.0f} of the {limits.optimum[0.04]:.0f} that is
    then possible. They {"leave no measurable gain to" if deters else "do not deter all of"} the cheats that
    we tried.""")

# %% [markdown]
# ## Exercises
#
# 1. A whole episode at the wrong temperature is a long wait. What do `Bargainer(turn=50)` and
#    `Bargainer(turn=10)` cost?
#    [Solution](../solutions/companion/10_taking_turns.ipynb#Exercise-1)
# 2. Seat a `Bargainer(epsilon=0.05)` beside a default one, whose hand is steady. Who pays for the slips?
#    [Solution](../solutions/companion/10_taking_turns.ipynb#Exercise-2)
# 3. In the prisoner's dilemma, with one play an episode, the deal pays each player 3. A lone defector gets 5,
#    and its partner 0. A cheat defects once, and repays by cooperating while its partner defects. By the
#    ledger's rule, under **Repay**, how many such plays does one breach cost on average?
#    [Solution](../solutions/companion/10_taking_turns.ipynb#Exercise-3)
