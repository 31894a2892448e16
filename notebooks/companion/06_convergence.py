# %% [markdown]
# # Do they converge?
#
# When two learners each adapt to the other, does their play ever settle?
#
# A learner that improves against its opponent changes the problem that the opponent is solving. If the only
# equilibrium needs both to act at random, the two can chase each other round it for ever. This section
# follows that chase in games small enough to draw.

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# These games have one state, so a policy, or *strategy*, is one probability for each action. It is *pure* if
# it always takes one action, and *mixed* otherwise. A *best response* is the strategy that earns most against
# the opponent's, and in a *Nash equilibrium* each player's is a best response to the other's. In *self-play*
# both use the same learning rule.
#
# In *matching pennies* each player shows heads or tails. The first, or *row* player, wins 1 from the other if
# they match, and loses 1 if not. In *rock-paper-scissors* each move beats one other, for the same stake. Both
# games are *zero-sum*, as one player wins what the other loses, and their equilibrium gives all actions the
# same probability.
#
# Every chase starts away from the equilibrium. *Distance* is the Euclidean distance from it of both players'
# probabilities together. Brackets hold a 95% interval over *runs*, which are trainings from scratch. A drawn
# path is the first run: it starts at a ring, gains colour with time and ends at a dot, and a cross marks the
# equilibrium.

# %% tags=["parameters"]
losing_speed = 2  # How many times as fast the WoLF-IGA learner changes its strategy while it is losing
rock_bias = 0.6  # Share of rock in the opening strategy of the opponents that learners try to exploit
chase_steps: int = 300_000  # Rounds of self-play for the learners fictitious play and AWESOME
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, catalogue, envs, equilibria, plots, schedules, stats, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %%
# The three games, and how a chase is started and measured.
pennies, rps, shapley = envs.matching_pennies(), envs.rock_paper_scissors(), envs.shapley_game()
repeats = nb.scaled(12, effort, minimum=4)


def from_apart(game, learner, length, snapshots, lean=0.7, **options):
    """Self-play in which each player starts by leaning towards a different action."""
    count = game.action_counts[0]
    starts = lean * np.eye(count) + (1 - lean) / count
    pair = [learner.replace(initial_policy=starts[seat]) for seat in (0, 1)]
    options = {"runs": repeats, "seed": seed, "workers": workers, "every": length // snapshots} | options
    return train(game, pair, 1, length, **options).squeeze("state")


def distance(strategies):
    return np.sqrt(((strategies - 1 / strategies.sizes["action"]) ** 2).sum(["agent", "action"]))


def late(values):
    """The mean over the last fifth of each run."""
    return values.where(values.time > 0.8 * values.time.max()).mean("time")


def in_thousands(values):
    return values.assign_coords(time=values.time / 1000)


# %% [markdown]
# ## Gradient ascent orbits
#
# In matching pennies let $p$ and $q$ be the two players' probabilities of heads. *IGA*, or infinitesimal
# gradient ascent ([Singh et al., 2000](../references.md#singh2000)), is told the opponent's strategy. It
# climbs its own expected payoff $V$, with a small step $\eta$ and a speed $\ell$:
#
# <a id="eq-iga"></a>
# $$p \leftarrow p + \eta \, \ell \, \frac{\partial V(p, q)}{\partial p}.$$
#
# With $\ell = 1$ each player's velocity is proportional to the other's offset from the equilibrium, which
# makes a circle. *WoLF-IGA* ([Bowling and Veloso, 2002](../references.md#bowling2002)) *wins or learns fast*:
# it raises $\ell$ while it is *losing*, that is, while its equilibrium strategy would do at least as well
# against $q$. Each quarter of the circle becomes a quarter of an ellipse that ends closer in, by the square
# root of the ratio of the speeds.

# %% [markdown] tags=["teaching"]
# #### Why a circle
#
# The row player's expected payoff is $V = (2p - 1)(2q - 1)$, and the column player's is $-V$. Write
# $x = p - 1/2$ and $y = q - 1/2$, so that $V = 4xy$. The row player then moves $x$ in proportion to $y$, and
# the column player moves $y$ in proportion to $-x$. The step $(y, -x)$ is at right angles to the position
# $(x, y)$, so it goes round the equilibrium and never towards it.
#
# Whoever is losing is the one who is moving towards $1/2$. To speed that player up is to bend the path
# inwards. Drag [the figure](#fig-orbits) to see by how much.

# %% tags=["show"]
wolf_iga = agents.WoLFIGA(eta=0.0002, speed_win=1, speed_lose=losing_speed)
gradient = [agents.IGA(eta=0.0002), wolf_iga]
orbits = [from_apart(pennies, each, 24_000, 1200, lean=0.5, runs=1) for each in gradient]

# %%
# By how much does each quarter turn shrink the orbit? Then the same chase at other speeds.
radii = [distance(orbit.policy_history).isel(run=0) for orbit in orbits]
offsets = orbits[1].policy_history.isel(run=0, action=0) - 0.5
crossings = np.flatnonzero(np.diff(np.sign(offsets.prod("agent"))))
shrinkage = (radii[1][crossings[4]] / radii[1][crossings[0]]).item() ** (1 / 4)
predicted = (gradient[1].speed_win / gradient[1].speed_lose) ** 0.5
spirals = {
    speed: from_apart(pennies, wolf_iga.replace(speed_lose=speed), 24_000, 1200, lean=0.5, runs=1)
    for speed in sorted({1, 1.25, 1.5, 2, 3, losing_speed})
}

# %%
nb.say(f"""Both start {radii[0][0]:.2f} from the equilibrium. IGA ends {radii[0][-1]:.2f} from it, and
    WoLF-IGA {radii[1][-1]:.3f} ([the figure](#fig-orbits)). WoLF-IGA's first four quarters multiply the
    distance by {shrinkage:.3f} each, where the theory says {predicted:.3f}. IGA's orbit would close if its
    steps were infinitesimal; finite ones leave along the tangent. Neither learner samples anything, so one
    run tells all.""")


# %%
def draw_orbits(speed):
    figure, panels = plots.figure(1, 3, height=2.3, width_ratios=[1, 1, 1.15])
    paths = {}
    for axes, learner, orbit in zip(panels, gradient, (orbits[0], spirals[speed]), strict=False):
        name, colour = learner.about.title, plots.colour(learner)
        history = orbit.policy_history.thin(time=4)
        paths[name] = plots.square(axes, history, color=colour, action="heads", equilibrium=(0.5, 0.5))
        axes.set_title(name)
        line = "--" if learner is wolf_iga else "-"  # at one speed the two lines coincide
        panels[2].semilogy(history.time / 1000, distance(history)[0], line, color=colour, label=name)
    panels[2].set(xlabel="Thousand steps", ylabel="Distance")
    panels[2].legend(loc="lower left")
    return figure, paths


nb.slider(
    draw_orbits,
    "fig-orbits",
    """Matching pennies. One speed gives a circle. A higher speed while losing gives a spiral, whose distance
    falls geometrically.""",
    {"Speed while losing": list(spirals)},
    default=losing_speed,
)

# %% [markdown]
# ## The same without being told
#
# *PHC*, or policy hill-climbing, sees only its own rewards. It learns action values, and moves its policy a
# step $\delta$ towards the best action. [*WoLF-PHC*](../04_wolf_phc.ipynb) takes a larger step while it is
# losing. It does not know the equilibrium, so it counts as winning while its policy beats its own long-run
# average. *PD-WoLF*, where PD is for policy dynamics ([Banerjee and Peng,
# 2003](../references.md#banerjee2003)), needs neither the equilibrium nor the average. On the circle, a
# player is winning exactly while it slows down, so it tests
#
# <a id="eq-pd-wolf"></a>
# $$\Delta \cdot \Delta^2 < 0,$$
#
# where $\Delta$ is the velocity of its policy and $\Delta^2$ the change in that velocity.
#
# We reconstructed PD-WoLF without the paper, and met a difficulty. A hill-climber moves by $\delta$ however
# steep the hill, so its *literal* velocity does not fall as it nears a turn. Our version therefore takes the
# velocity that gradient ascent would have, the action values less their mean, and smooths it. We run both.


# %% tags=["show"]
def shrinking(scale, offset):
    return schedules.Hyperbolic(scale=scale, offset=offset, clock="step")


common = {"alpha": shrinking(1e4, 1e6), "epsilon": 0.05}
speeds = {"delta_win": shrinking(1, 20_000), "delta_lose": shrinking(2, 20_000)}
climbers = {
    "PHC": agents.PHC(delta=speeds["delta_win"], **common),
    "WoLF-PHC": agents.WoLFPHC(**speeds, **common),
    "PD-WoLF": agents.PDWoLF(**speeds, **common, reach=0.01),
    "PD-WoLF, literal": agents.PDWoLF(**speeds, **common, reach=0.01, literal=True),
}
climb = nb.scaled(800_000, effort, minimum=300_000)
climbs = {name: from_apart(rps, each, climb, 200) for name, each in climbers.items()}

# %%
# Each climber's distance, at the end and over the whole run.
away = {name: distance(result.policy_history) for name, result in climbs.items()}
ends = {name: late(values) for name, values in away.items()}
overall = {name: away[name].mean("time") for name in ("PD-WoLF", "WoLF-PHC")}
climber_end, climber_overall = ({name: stats.interval(x[name]) for name in x} for x in (ends, overall))
versus_phc = {name: stats.difference(ends[name], ends["PHC"]) for name in climbers}
finish, pace = stats.difference(ends["PD-WoLF"], ends["WoLF-PHC"]), stats.difference(*overall.values())
SIDES = ("further out than", "closer than")  # words for the sign of a difference

# %%
nb.say(f"""Over the last fifth of {climb:,} steps of rock-paper-scissors, PHC's mean distance is
    {climber_end["PHC"]:.2f} ([the figure](#fig-climbers)). WoLF-PHC, at {climber_end["WoLF-PHC"]:.2f}, is
    {versus_phc["WoLF-PHC"].in_words(*SIDES)} PHC. Our PD-WoLF, at {climber_end["PD-WoLF"]:.2f}, is
    {versus_phc["PD-WoLF"].in_words(*SIDES)} PHC, and the literal one, at
    {climber_end["PD-WoLF, literal"]:.2f}, is {versus_phc["PD-WoLF, literal"].in_words(*SIDES)} it.

    PD-WoLF is known for converging faster than WoLF-PHC. That advantage
    {pace.in_words("is reversed here", "appears here", "is not clear here")}: averaged over the whole run,
    PD-WoLF's distance is {climber_overall["PD-WoLF"]:.3f} and WoLF-PHC's {climber_overall["WoLF-PHC"]:.3f}.
    In the last fifth PD-WoLF is {finish.in_words(*SIDES)} WoLF-PHC. These are verdicts on our reconstruction,
    whose smoothing we chose by trying a few values in this game and in matching pennies.""")

# %%
figure, panels = plots.figure(2, 4, height=3.7, height_ratios=[1, 1.15])
for axes in panels[1]:
    axes.remove()
curves = figure.add_subplot(panels[0, 0].get_gridspec()[1, :])
drawn = {}
for axes, (name, learner) in zip(panels[0], climbers.items(), strict=True):
    colour = plots.GREY if "literal" in name else plots.colour(learner)
    path = climbs[name].policy_history.sel(run=0, agent=0)
    drawn[f"{name} path"] = plots.simplex(
        axes, path, color=colour, actions=rps.actions[0], equilibrium=[1 / 3] * 3
    )
    axes.set_title(name)
    thousands = in_thousands(away[name])
    drawn[name] = plots.band(
        curves, thousands, color=colour, label=name, linestyle="--" if "literal" in name else "-"
    )
curves.set(xlabel="Thousand steps", ylabel="Distance", ylim=(0, None), xlim=(0, climb / 1000))
curves.legend(ncols=4, loc="upper right")
nb.figure(
    figure,
    "fig-climbers",
    f"""Rock-paper-scissors. The triangles follow the first player's policy: a corner is a pure strategy. Look
    for a path that closes in on the cross. The curves are means over {repeats} runs, with 95%
    intervals.""",
    data=drawn,
)

# %% [markdown]
# ## No regret is not convergence
#
# *Regret* is what a player would have gained by playing its best single action throughout, and a learner has
# *no regret* if its regret per step tends to zero. *GIGA*, a generalised IGA ([Zinkevich,
# 2003](../references.md#zinkevich2003)), moves its strategy $x$ along the vector $r$ of what each action
# would have earned against the opponent's last one. It then *projects* the result, by taking the nearest
# valid probabilities:
#
# <a id="eq-giga"></a>
# $$x \leftarrow \operatorname{Proj}(x + \eta_t r), \qquad \eta_t = 1 / \sqrt{t}.$$
#
# In matching pennies its expected regret after $T$ steps is under $3 \sqrt{T}$, whatever sequence the
# opponent plays. That says nothing of where its strategy goes, only of [the frequencies of
# play](#Converging-to-a-set). *GIGA-WoLF* ([Bowling, 2004](../references.md#bowling2004)) also keeps a second
# strategy, its *baseline*, that climbs at a third of the speed. After each step it moves towards the baseline
# by as much as that moved. We run both learners in matching pennies with these *sampled* payoffs. We then
# give them the *expected* payoffs against the opponent's strategy, as IGA has.

# %% tags=["show"]
rounds = nb.scaled(50_000, effort, minimum=10_000)
eta = schedules.Hyperbolic(clock="step", power=0.5)
gigas = {
    (kind.about.title, feedback): from_apart(
        pennies, kind(eta=eta, expected=feedback == "expected"), rounds, 120, trace=0
    )
    for feedback in ("sampled", "expected")
    for kind in (agents.GIGA, agents.GIGAWoLF)
}


# %%
def regret_per_step(result):
    """The first player's, from the actions and rewards that really occurred."""
    replies = result.trace_action.values[:, :-1, 1].astype(int)
    instead = pennies.expected_rewards[0, 0][:, replies].cumsum(axis=2).max(axis=0)
    regret = instead - result.trace_reward.values[:, :-1, 0].cumsum(axis=1)
    times = np.unique(np.geomspace(100, rounds, 40).round().astype(int))
    return xr.DataArray(regret[:, times - 1] / times, {"time": times}, ("run", "time"))


# %%
# Play converges if its distance in the last fifth is under 0.01 in every run.
away = {key: distance(result.policy_history) for key, result in gigas.items()}
regrets = {key: regret_per_step(result) for key, result in gigas.items()}
del gigas  # the traces are large
ends = {key: late(values) for key, values in away.items()}
worst = max(values.isel(time=-1).mean().item() for values in regrets.values())
bound = 3 / np.sqrt(regrets["GIGA", "sampled"].time)
converges = {key: bool(values.max() < 0.01) for key, values in ends.items()}
giga_end = {key: stats.interval(values) for key, values in ends.items()}
wolf_gap = stats.difference(ends["GIGA-WoLF", "sampled"], ends["GIGA", "sampled"])

# %%
nb.say(f"""After {rounds:,} steps the largest of the four mean regrets is {worst:.4f} a step,
    {"under" if worst < bound[-1] else "over"} GIGA's bound of {bound[-1]:.4f} ([the figure](#fig-regret)).
    Say that play converges if its distance in the last fifth is under 0.01 in every run. With expected
    payoffs GIGA {"converges" if converges["GIGA", "expected"] else "does not converge"}
    (its distance is {giga_end["GIGA", "expected"].estimate:.3f}) and GIGA-WoLF
    {"converges" if converges["GIGA-WoLF", "expected"] else "does not converge"}
    ({giga_end["GIGA-WoLF", "expected"].estimate:.3f}). With sampled payoffs GIGA-WoLF
    {"converges" if converges["GIGA-WoLF", "sampled"] else "does not converge"}, and is
    {wolf_gap.in_words("further", "closer", "not clearly closer")}: {giga_end["GIGA-WoLF", "sampled"]:.2f}
    against GIGA's {giga_end["GIGA", "sampled"]:.2f}.""")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.7)
drawn = {}
for name, feedback in away:
    label = f"{name}, {feedback}"
    line = {"color": plots.colour(name.replace("-", "")), "linestyle": "-" if feedback == "sampled" else ":"}
    thousands = in_thousands(away[name, feedback])
    drawn[f"{label} distance"] = plots.band(left, thousands, points=40, label=label, **line)
    drawn[f"{label} regret"] = plots.band(right, regrets[name, feedback], **line)
right.plot(bound.time, bound, "--", color=plots.INK, linewidth=0.8, label="GIGA's bound")
left.set(xlabel="Thousand steps", ylabel="Distance")
right.set(xlabel="Steps", ylabel="Regret per step", xscale="log")
figure.legend(loc="outside upper center", ncols=5, columnspacing=1, handlelength=1.6)
nb.figure(
    figure,
    "fig-regret",
    f"""Matching pennies in self-play. Regret per step (right) can vanish while the strategies stay far from
    the equilibrium (left). Means over {repeats} runs, with 95% intervals.""",
    data=drawn,
)

# %% [markdown]
# ## When even the averages cycle
#
# *Fictitious play* ([Brown, 1951](../references.md#brown1951)) best-responds to the frequencies of all past
# play. In zero-sum games those frequencies converge. Shapley's game is rock-paper-scissors in which a win
# pays 1 and nothing else pays anything, and there each phase of the chase can outlast all earlier ones.
#
# *AWESOME* ([Conitzer and Sandholm, 2003](../references.md#conitzer2003)), for “adapt when everybody is
# stationary, otherwise move to equilibrium”, does not try to learn its way out. It computes an equilibrium
# beforehand, and tests the play in *epochs* of growing length. It best-responds only while everyone looks
# *stationary*, or fixed in strategy, and otherwise goes back to the equilibrium. Left alone it would start
# there, so we make it open with a pure strategy.

# %%
# Fictitious play in both games, and AWESOME in Shapley's.
chase, chase_runs = chase_steps, max(3, repeats // 2)
tally = {"counts": lambda seats: [seats[1].counts, seats[0].counts]}  # each counts the other's actions


def frequencies(game):
    result = from_apart(game, agents.FictitiousPlay(), chase, 600, lean=1, runs=chase_runs, probes=tally)
    counts = xr.DataArray(result["counts"].values, {"time": result.time}, ("run", "time", "agent", "action"))
    return counts[:, 1:] / counts.time[1:]


cycling, settling = frequencies(shapley), frequencies(rps)
awesome = from_apart(shapley, agents.AWESOME(tolerance=0.05), chase, 300, lean=1, runs=chase_runs)

# %%
# How far from the equilibrium does each end?
away = {
    "Fictitious play, frequencies": distance(cycling),
    "The same in rock-paper-scissors": distance(settling),
    "AWESOME, strategies": distance(awesome.policy_history),
}
in_shapley, in_rps, retreat = away.values()
home = late(retreat) < 1e-9
kept_away = int((late(in_shapley) > 0.1).sum())
shapley_end, rps_end = stats.interval(late(in_shapley)), stats.interval(late(in_rps))
runs_home, last_away = int(home.sum()), retreat.time.where(retreat > 1e-9).max().item()

# %%
nb.say(f"""In Shapley's game the frequencies of fictitious play stay away from the equilibrium, by more than
    0.1 on average, in {kept_away} of {chase_runs} runs. Their distance in the last fifth of {chase:,} steps
    is {shapley_end:.2f}, against {rps_end:.3f} in rock-paper-scissors ([the figure](#fig-shapley)). AWESOME
    spends that fifth exactly at the equilibrium in {runs_home} of {chase_runs} runs. Its tests need long
    epochs, and we last see it elsewhere at step {last_away:,.0f}.""")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.4, width_ratios=[1, 1.6])
olive, uniform = plots.colour("FictitiousPlay"), [1 / 3] * 3
path = cycling.sel(run=0, agent=0)
drawn = {"path": plots.simplex(left, path, color=olive, actions=shapley.actions[0], equilibrium=uniform)}
left.set_title("Fictitious play, frequencies")
lines = [{"color": olive}, {"color": olive, "linestyle": ":"}, {"color": plots.colour("AWESOME")}]
for (name, values), line in zip(away.items(), lines, strict=True):
    drawn[name] = plots.band(right, in_thousands(values), points=300, label=name, **line)
right.set(xlabel="Thousand steps", ylabel="Distance")
right.legend(loc="upper right", borderaxespad=0, handlelength=1.4)
nb.figure(
    figure,
    "fig-shapley",
    f"""Shapley's game. Left: the first player's frequencies; a ring round the cross is a cycle. Right: a
    run of AWESOME drops to zero when it goes back to the equilibrium. The curves are means over {chase_runs}
    runs, with 95% intervals.""",
    data=drawn,
)

# %% [markdown]
# ## Converging to a set
#
# Something does converge in Shapley's game: not a strategy, but the *joint play*, the share $z(a)$ of all
# steps so far in which the pair of actions was $a$. With $u_i$ the payoff of player $i$, and $a_{-i}$ the
# other's action, the player's *conditional regret* for having played $j$ and not $k$ is
#
# <a id="eq-conditional-regret"></a>
# $$R_i(j, k) = \sum_{a_{-i}} z(j, a_{-i}) \, \bigl[ u_i(k, a_{-i}) - u_i(j, a_{-i}) \bigr].$$
#
# If none is positive, $z$ is a [*correlated equilibrium*](02_equilibrium_learners.ipynb): if a referee draws
# a pair from $z$, and tells each player only its own action, neither gains by disobeying. Summed over $j$,
# the conditional regret is the regret per step that GIGA removes. If none of those sums is positive, $z$ is a
# *coarse* correlated equilibrium ([Moulin and Vial, 1978](../references.md#moulin1978)): a player would agree
# beforehand to follow a referee who draws from $z$, though it might not once it heard the advice. The coarse
# set holds the correlated one, which holds every Nash equilibrium.
#
# *Regret matching* ([Hart and Mas-Colell, 2000](../references.md#hart2000)) leaves its last action $j$ for
# $k$ with a probability in proportion to $R_i(j, k)$, if that is positive, and otherwise repeats $j$. Its
# *unconditional* form draws each action afresh, in proportion to the positive sums. In self-play the first
# approaches the correlated set, and the second the coarse one.
#
# A small regret does not prove that a set is near, so we compute the *distance from a set* itself, by a
# linear program: the least share of the steps that would have to change to put $z$ in it.

# %% tags=["show"]
matchers = {"Conditional": agents.RegretMatching(), "Unconditional": agents.RegretMatching(conditional=False)}
matching, sets = nb.scaled(500_000, effort, minimum=200_000), {"Correlated": False, "Coarse": True}
watch = {"every": matching // 5000, "probes": {"play": lambda seats: seats[0].counts}}
readings = np.unique(np.geomspace(1, 5000, 40).round().astype(int))  # evenly spaced on a logarithmic axis
off = {}
for rule, learner in matchers.items():
    play = train(shapley, learner, 1, matching, repeats, seed, workers, **watch).play.isel(time=readings)
    off |= {(rule, name): equilibria.distance(shapley, play, coarse=coarse) for name, coarse in sets.items()}

# %%
# The first and the last distances. A rule approaches a set if it ends at under half of its first reading.
set_start, set_end = ({key: stats.interval(off[key].isel(time=at)) for key in off} for at in (0, -1))
nears = {key: set_end[key].estimate < set_start[key].estimate / 2 for key in off}
rule_gap = stats.difference(*(off[rule, "Correlated"].isel(time=-1) for rule in reversed(matchers)))
most_correlated, most_coarse = (
    (solve(*shapley.expected_rewards[:, 0], "libertarian") * shapley.expected_rewards[0, 0]).sum()
    for solve in (equilibria.correlated, equilibria.coarse_correlated)
)

# %%
nb.say(f"""Between step {watch["every"]:,} and step {play.time[-1].item():,}, the conditional rule's distance
    from the correlated set goes from {set_start["Conditional", "Correlated"].estimate:.2f} to
    {set_end["Conditional", "Correlated"]:.3f} ([the figure](#fig-sets)). The unconditional rule ends
    {set_end["Unconditional", "Coarse"].estimate:.5f} from the coarse set. From the correlated one it ends
    {set_end["Unconditional", "Correlated"]:.2f}, {rule_gap.in_words(*SIDES)} the conditional rule, and
    {"has" if nears["Unconditional", "Correlated"] else "has not"} halved its first reading of
    {set_start["Unconditional", "Correlated"].estimate:.2f}.

    To reach a set is not to reach one outcome. The Nash equilibrium pays each player a third. A correlated
    equilibrium can pay the first player {most_correlated:.2f}, and a coarse one {most_coarse:.2f}.""")

# %%
figure, panels = plots.figure(1, 2, height=2.4)
drawn = {}
for axes, name in zip(panels, sets, strict=True):
    for rule, colour in zip(matchers, plots.PALETTE, strict=False):
        drawn[f"{rule} from {name}"] = plots.band(axes, off[rule, name], color=colour, label=rule, ls="-")
    axes.set(title=f"From the {name.lower()} set", xlabel="Steps", xscale="log", ylim=(0, None))
panels[0].set_ylabel("Distance from the set")
panels[1].legend(title="Regrets")
nb.figure(
    figure,
    "fig-sets",
    f"""Regret matching in Shapley's game: the exact distance of the joint play so far from each set of
    equilibria, in total variation. The scales differ. Means over {repeats} runs, with 95% intervals.""",
    data=drawn,
)

# %% [markdown]
# ## Winning instead of converging
#
# An equilibrium strategy earns 0 in rock-paper-scissors against anyone. Four learners aim higher.
#
# - **NSCP**, for non-stationary converging policies ([Weinberg and Rosenschein,
#   2004](../references.md#weinberg2004)), best-responds to a model of the opponent, and promises to get there
#   if the opponent's policy has a limit. With plain frequencies as its model it is the same as [the
#   joint-action learner, *JAL*](04_opponents_and_self_play.ipynb), and it shares that code.
# - **Hyper-Q** ([Tesauro, 2003](../references.md#tesauro2003)) is Q-learning whose state is an estimate of
#   the opponent's mixed strategy, and whose actions are its own mixed strategies. It can learn to lead an
#   opponent on.
# - **MetaStrategy** ([Powers and Shoham, 2004](../references.md#powers2004)) first *bullies*: it commits to
#   what is best if the opponent adapts. It then best-responds if the opponent looks stationary or will not
#   be bullied. Whenever its average falls under what it could guarantee, it plays the strategy that
#   guarantees it.
# - **EXORL**, for extended optimal response learning ([Suematsu and Hayashi,
#   2002](../references.md#suematsu2002)), best-responds to a moving average $\hat\pi$ of the opponent, but
#   pays a price $\beta$ for whatever the opponent could gain by changing:
#
# <a id="eq-exorl"></a>
# $$\max_\pi \; \pi^\top Q_1 \hat\pi -
# \beta \left( \max_b \, (\pi^\top Q_2)_b - \pi^\top Q_2 \hat\pi \right).$$
#
# Here $Q_1$ and $Q_2$ are its own and the opponent's tables of payoffs. These four, and plain Q-learning,
# each meet three opponents that start with a liking for rock: a fixed one, PHC and GIGA.

# %% tags=["show"]
bias, early = [rock_bias, (1 - rock_bias) / 2, (1 - rock_bias) / 2], shrinking(200, 1)
opponents = {
    "Fixed": agents.Fixed(bias),
    "PHC": agents.PHC(alpha=0.1, delta=0.01, epsilon=0.05, initial_policy=bias),
    "GIGA": agents.GIGA(eta=0.01, initial_policy=bias),
}
modelling = {"alpha": schedules.Hyperbolic(clock="visit", power=0.6), "epsilon": early}
limits = dict(concession=1e-4, shortfall=0.05, drift=0.1, slack=0.01, margin=0.02)
bully = agents.MetaStrategy(window=500, trial=30_000, **limits)
exploiters = [
    agents.QLearning(alpha=0.1, epsilon=0.05),
    agents.NSCP(**modelling, recency=0),
    agents.HyperQ(**agents.TESAURO_2003),
    bully,
    agents.EXORL(**modelling, beta=0.2, mu=0.01),
]
half, duels = nb.scaled(100_000, effort, minimum=35_000), max(3, repeats // 2)


# %%
def second_half(game, pair):
    """The first player's reward per step, in the second half of each run."""
    returns = train(game, pair, 2, half, duels, seed, workers).returns
    return returns.sel(episode=1, agent=0) / half


gains = {
    (name, learner.about.title): second_half(rps, [learner, opponent])
    for name, opponent in opponents.items()
    for learner in exploiters
}

# %%
# The mean gains, and the most that the fixed opponent and GIGA can be made to give.
gained = {key: stats.interval(values) for key, values in gains.items()}
titles = [learner.about.title for learner in exploiters]
ceilings = {"Fixed": (rps.expected_rewards[0, 0] @ bias).max(), "GIGA": opponents["GIGA"].eta}
leader = {name: max(titles, key=lambda who: gained[name, who].estimate) for name in opponents}
beats = [name for name in ("PHC", "GIGA") if gained[name, "Hyper-Q"].low > 0]
hyper_lead = stats.difference(gains["PHC", "Hyper-Q"], gains["PHC", "Q-learning"])

# %%
nb.say(f"""The largest mean gain is {leader["Fixed"]}'s against the fixed opponent, {leader["PHC"]}'s against
    PHC and {leader["GIGA"]}'s against GIGA ([the figure](#fig-gains), [the table](#tab-gains)). GIGA has
    little to give: with a constant step, its regret bound holds any opponent's expected long-run gain to
    {ceilings["GIGA"]:g} a step.

    NSCP earns {gained["Fixed", "NSCP"].estimate:.3f} of a possible {ceilings["Fixed"]:.3f} from the fixed
    opponent, which its guarantee covers. Against PHC, whose policy need not settle, it earns
    {gained["PHC", "NSCP"]:.3f}.

    Tesauro reports that Hyper-Q exploits both a hill-climber and a gradient learner. Here it clearly gains
    against {" and ".join(beats) or "neither"}. Plain Q-learning takes
    {hyper_lead.in_words("less", "more", "no clearly different amount")} from PHC,
    {gained["PHC", "Q-learning"].estimate:.2f} against {gained["PHC", "Hyper-Q"].estimate:.2f}, and earns
    {gained["GIGA", "Q-learning"]:.3f} against GIGA. Our opponents' rates are not his, and he resets both
    players every thousand steps, so the sizes of the gains are not comparable.""")

# %%
figure, panels = plots.figure(1, 3, height=2.1, sharey=True)
for axes, name in zip(panels, opponents, strict=True):
    for place, learner in enumerate(exploiters):
        plots.whisker(axes, place, gained[name, learner.about.title], color=plots.colour(learner))
    axes.axvline(equilibria.minimax(rps.expected_rewards[0, 0])[0], color=plots.GREY, linewidth=0.8, zorder=0)
    if name in ceilings:
        axes.axvline(ceilings[name], color=plots.INK, linestyle="--", linewidth=0.8, zorder=0)
    axes.set(title=f"Against {name}", xlabel="Reward per step")
panels[0].set(yticks=range(len(titles)), yticklabels=titles, ylim=(len(titles) - 0.5, -0.5))
nb.figure(
    figure,
    "fig-gains",
    f"""Rock-paper-scissors, in the second half of {2 * half:,} steps. A dot to the right of the grey line
    beats the equilibrium; a dashed line is the most that anyone can expect in the long run. The scales
    differ. Means over {duels} runs, with 95% intervals.""",
    data=pd.DataFrame(gained, index=stats.Interval._fields).T.rename_axis(["opponent", "learner"]),
)
cells = {f"Against {name}": [f"{gained[name, who]:.3f}" for who in titles] for name in opponents}
nb.table(
    pd.DataFrame(cells, index=pd.Index(titles, name="Learner")),
    "tab-gains",
    f"Reward per step, with exploration. The most that the fixed opponent yields is {ceilings['Fixed']:.3f}.",
)

# %% [markdown]
# Bullying cannot pay in a zero-sum game. It can in
# [chicken](02_equilibrium_learners.ipynb#Three-kinds-of-solution), where two drivers each dare or swerve. Its
# two pure equilibria pay 7 to the one who dares and 2 to the one who swerves.

# %% tags=["show"]
chicken, adapter = envs.chicken(), agents.FictitiousPlay()
bullying = second_half(chicken, [bully, adapter])
adapting = second_half(chicken, [adapter, adapter])
bully_wins, adapter_wins = (int((each > 6.9).sum()) for each in (bullying, adapting))

# %%
nb.say(f"""Against fictitious play, MetaStrategy takes the 7 in {bully_wins} of {duels}
    runs, and earns {bullying.mean():.2f} a step. A second fictitious player in its place takes it in
    {adapter_wins} of them, and earns {adapting.mean():.2f}.""")

# %% [markdown]
# ## What these learners rest on
#
# In [the table](#tab-convergence-sources), *paper* means that the rule was checked against the authors'
# text, and *secondary source* against someone else's account. A *reconstructed* rule was written from a
# description that we could not verify. A failure of a reconstructed learner may be ours, and not its
# authors'.

# %%
by_gradient = ["IGA", "WoLFIGA", "PDWoLF", "GIGA", "GIGAWoLF"]
by_reply = ["FictitiousPlay", "AWESOME", "RegretMatching", "NSCP", "HyperQ", "MetaStrategy", "EXORL"]
sources = catalogue.sources(*by_gradient, *by_reply)
nb.table(sources, "tab-convergence-sources", "What each learner sees, and what we chose.")

# %%
nb.finding(f"""Whether play settles depends on the learner and on the game. In rock-paper-scissors, two
    learners that inch towards their best actions end at a distance of {climber_end["PHC"].estimate:.2f} from
    the equilibrium's probabilities, and at {climber_end["WoLF-PHC"].estimate:.2f} if each learns faster while
    it is losing. If each plays a best response to all of the other's past play, their average play ends at
    {rps_end.estimate:.3f}, but at {shapley_end.estimate:.2f} once a loss costs nothing and the game is no
    longer zero-sum. In that game, two learners that switch to the actions they regret not playing end
    {set_end["Conditional", "Correlated"].estimate:.2f} from the wider set of correlated equilibria.""")
nb.abstract(
    "Fictitious play settles in a zero-sum game, and circles in one that is not."
    if rps_end.high < 0.05 and kept_away > chase_runs / 2
    else f"""Fictitious play ends {rps_end.estimate:.2f} from equilibrium in a zero-sum game, and
    {shapley_end.estimate:.2f} in one that is not."""
)

# %% [markdown]
# ## Exercises
#
# 1. By what factor does one full turn shrink WoLF-IGA's orbit if it is three times as fast when losing?
#    Predict it, then measure it.
#    [Solution](../solutions/companion/06_convergence.ipynb#Exercise-1)
# 2. Write an opponent for matching pennies that alternates heads and tails. What do fictitious play and GIGA
#    earn against it, and why?
#    [Solution](../solutions/companion/06_convergence.ipynb#Exercise-2)
# 3. In matching pennies against a coin that shows heads with probability $q$, how large must $q$ be before
#    EXORL with $\beta = 0.2$ leaves the equilibrium to exploit it? Work it out from [its
#    objective](#eq-exorl). To check it, slow the moving average down with `mu=0.0005`, and play 20,000 steps.
#    [Solution](../solutions/companion/06_convergence.ipynb#Exercise-3)
