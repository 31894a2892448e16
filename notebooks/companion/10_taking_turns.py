# %% [markdown]
# # Taking turns
#
# The heaters meet again every episode, and that changes the game. By the *folk theorem*, players who will
# meet again can sustain any outcome that both prefer to being punished, if each stands ready to punish the
# other for straying. [Littman and Stone (2005)](../references.md#littman2005) turned the theorem into an
# algorithm for matrix games, and [Munoz de Cote and Littman (2008)](../references.md#munozdecote2008) for
# games with state. Both are given the game. Our heaters have to learn it, and cannot talk.
#
# The *Bargainer* is our design in their spirit; we read only the abstracts of those papers and an excerpt of
# the second. It sees both actions, both rewards and the clock, and knows nothing about heaters.

# %% tags=["parameters"]
pair_runs: int = 10  # Runs of each pair of learners, at an effort of 1
careful_alpha = 0.02  # Step size of the careful Q-learner
other_targets = ((11, 13), (12, 14), (10, 13), (11, 15))  # Rooms to bargain in, beside the report’s
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of the companion’s runs

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, stats, train
from heaters_lib import notebook as nb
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
# 1. **Explore.** Both head for the joint action that has been tried least, and count what follows. They stop
#    when each has been tried 200 times in every state that they have seen, or when they no longer get
#    anywhere new.
# 2. **Stand off.** They play the equilibrium of the learned model for as long again. This measures what each
#    would get without a deal, on which the split depends.
# 3. **Deal.** They find the model's [bargaining solution](07_dilemma.ipynb#eq-nash-bargain). It is a mixture
#    of two joint policies, so they alternate between these, an episode at a time, in the right proportion.
# 4. **Punish, then forgive.** The plan is deterministic, so one wrong action proves a breach. Both then play
#    the equilibrium for a sentence that doubles with each breach and halves with each turn that is kept. It
#    goes on until the offender has earned no more than the deal would have paid. A victim's turn is then
#    played again.

# %% tags=["show"]
result = train(room, agents.Bargainer(), **size)

# %%
stalemate = exact.find_equilibria(room).isel(equilibrium=0)
bargain = exact.bargaining_solution(exact.pareto_frontier(room), stalemate.payoff)
probes = {"phase": lambda learners: learners[0].phase}
early = train(room, agents.Bargainer(), episodes=600, every=500, probes=probes, **size)
standoff, deal = (np.median((early.phase < phase).sum("time")) for phase in (STANDOFF, COOPERATING))
first_run = {"runs": 1, "seed": seed}
traces = [train(room, agents.Bargainer(), episodes=600, trace=594 + k, **first_run) for k in range(6)]
temperature = pd.Series(
    np.concatenate([trace.trace_state.values[0, :500] for trace in traces]), name="temperature"
)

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
plateau = stats.plateau(result)
earned = [stats.interval(plateau.sel(agent=seat)) for seat in range(2)]
optimum = exact.team_optimum(room)
nb.say(f"""The deal is struck after about {deal:.0f} episodes ([the figure](#fig-coming-to-terms)). Over the
    last 500 of 5000, heater 1 earns {earned[0]:.1f} and heater 2 earns {earned[1]:.1f}, together
    {plateau.sum("agent").mean().item() / optimum:.1%} of the optimum. The exact bargaining solution is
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
caption = f"""Rewards of heater 1 and heater 2. The Bargainers' are means over the last 500 of 5000 episodes,
    in {few["runs"]} runs, with a 95% interval for their sum."""
nb.table(pd.DataFrame(rows).T.rename_axis("Targets"), "tab-other-targets", caption)
nb.say(f"""In every run of [the table](#tab-other-targets) the sum is at least {np.min(efficient):.0%} of the
    optimum, and the smallest gain of any heater over its equilibrium payoff is {min(better_off):.0f}.""")

# %% [markdown]
# ## Does defecting pay?
#
# A deal is worth little if a neighbour can do better by ignoring it. We seat three such neighbours beside a
# Bargainer, on either side.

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
caption = f"Rewards over the last 500 of 5000 episodes, with 95% intervals over {few['runs']} runs."
nb.table(pd.DataFrame(rows), "tab-defectors", caption, digits=0)

# %%
stubborn = train(room, [agents.Fixed(stalemate.policy.values[0]), q], **few)
hasty, control = beside["Q-learning", 1], stats.plateau(stubborn).mean("run").values
careful = stats.plateau(train(room, [agents.Bargainer(), q.replace(alpha=careful_alpha)], **few))
windfall, patient = hasty.mean("run").values, careful.mean("run").values
blamed = stats.difference(careful.sel(agent=1), hasty.sel(agent=1)).low > 0
shortfall = stats.difference(careful.sel(agent=1), beside["Second Bargainer", 1].sel(agent=1))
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
nb.say(f"""Defecting {defecting} ([the table](#tab-defectors)). The best of the
    three gets {max(temptations):.0%} of what a second Bargainer earns in its seat. The Bargainer keeps at
    least {min(kept):.0%} of its own equilibrium payoff.

    Beside a Q-learner, a Bargainer in the first seat earns {windfall[0]:.0f}, and leaves it {windfall[1]:.0f}
    an episode. {"That takes no cunning: the" if control[0] > 0.95 * windfall[0] else "The"} plain equilibrium
    policy gets {control[0]:.0f} there. {"The Q-learner's own step size is to blame." if blamed else ""} With
    a step of {careful_alpha:g} instead of 0.9 it remembers the rare occasions on which it reached its target,
    and earns {patient[1]:.0f} against the Bargainer's {patient[0]:.0f}, which is
    {shortfall.in_words()} what a second Bargainer would.""")

# %% [markdown]
# Those neighbours do not understand the deal. A sharper test is one that does: it explores and plans like a
# Bargainer and takes its own turns, but spoils a share of its partner's. As a control we also remove the
# threat.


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
figure, panels = plots.figure(1, 2, height=2.4, sharey=True)
cheating, curves = {}, {}
for axes, (title, (partner, cheat)) in zip(panels, matches.items(), strict=True):
    trials = [train(room, [partner, cheat(temptation=rate)], episodes=1500, **few) for rate in rates]
    cheating[title] = xr.concat([stats.plateau(trial, last=1000) for trial in trials], rates)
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
punished, unpunished = (payoffs.mean("run").values for payoffs in cheating.values())
honest, *tempted = cheating["With the threat"].sel(agent=1)
spoiling = pays([stats.difference(payoffs, honest) for payoffs in tempted])
nb.say(f"""Without the threat, the cheat raises its reward from {unpunished[0, 1]:.0f} to
    {unpunished[-1, 1]:.0f}, and cuts its partner's to {unpunished[-1, 0]:.0f} ([the figure](#fig-cheating)).
    With it, cheating {spoiling}: spoiling one turn in ten
    earns {punished[2, 1]:.0f}, and spoiling them all {punished[-1, 1]:.0f}. Forgiveness matters too. A pair
    that lapses in one turn of twenty keeps {punished[1].sum() / punished[0].sum():.0%} of its sum, where a
    grudge held for ever would leave {stalemate.payoff.sum().item() / punished[0].sum():.0%}.""")

# %% [markdown]
# ## Nothing about heaters
#
# The same Bargainers, with the same settings, in other games. Where a game has several equilibria, each
# player is threatened with the one that is worse for it.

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
caption = """Rewards per episode of the two players, over the last tenth of training. An episode of a matrix
    game is a single play. In a zero-sum game there is nothing to gain, so no deal is the right answer."""
nb.table(pd.DataFrame(rows).T.rename_axis("Game"), "tab-other-games", caption)
reached = [name for name, row in rows.items() if totals[name] >= 0.99 * row["Best possible sum"] - 1e-9]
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
nb.abstract(f"""Two of our Bargainers learn to take turns, earn {earned[0].estimate:.0f} and
    {earned[1].estimate:.0f}, and {"leave no measurable gain to" if deters else "do not deter all of"}
    the defectors that we tried.""")

# %% [markdown]
# ## Exercises
#
# 1. A whole episode at the wrong temperature is a long wait. What do `Bargainer(turn=50)` and
#    `Bargainer(turn=10)` cost?
# 2. Seat a `Bargainer(samples=100)` beside a default one. What do they earn, and why?
# 3. In the prisoner's dilemma with one play an episode, a cheat gains 2 from a breach. How many plays of
#    punishment does the rule about repayment demand, at the least?
