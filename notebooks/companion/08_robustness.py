# %% [markdown]
# # How robust are the 2018 conclusions?
#
# [Berka (2018)](../references.md#berka2018) let two heaters learn to control one room, and drew two
# conclusions from one setting: the learner WoLF-PHC earns more than Q-learning, and heater 1, which wants the
# room cooler, earns more than heater 2. Do they hold at other settings, and what causes them?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# The room's temperature is a whole number from 0 to 19. At each step, each heater sees it and switches off or
# on. Heater 1 is paid 1 for each step that ends at 11 degrees, and heater 2 for each that ends at 14. An
# *episode* is 500 steps from 9 degrees, and a heater's *return*, or *payoff*, is its total reward in one. In
# this *mixed* game the targets differ, and in the *cooperative* game both are 13. In a step the room keeps a
# share $c$ of its temperature, the *coefficient*, gains 0.65 degrees for each heater that is on, and is
# disturbed by noise. [Our report](../01_theory.ipynb) repeats the study with $c = 0.95$.
#
# *WoLF-PHC* learns values as Q-learning does, but shifts its policy towards the best action gradually: slowly
# while it is winning, and fast while it is losing. The *optimum* is the most that the two heaters can earn
# between them. At [the mixed game's equilibrium](07_dilemma.ipynb), neither gains by changing its policy
# alone. It is a *tug of war*, which keeps the room mostly between the targets, where nobody is paid.
#
# For heater 1's lead, Berka suspected the room's asymmetry, in which a heater can add heat but must wait for
# the room to lose it. We map where each conclusion holds, test the suspicion by changing the room, and ask
# whether careful learners end up poorer, and why.
#
# A *map* varies two settings, and each of its *cells* is one experiment. Some maps vary the learners'
# learning rate $\alpha$ and exploration rate $\epsilon$. Others vary the room's noise and its coefficient. A
# *run* is one training from scratch, and an *exact* value is computed from the room's probabilities, without
# sampling.

# %% tags=["parameters"]
cell_runs: int = 10  # Independent trainings at each setting on the maps; effort multiplies it
other_noises = (0.15, 0.35, 0.5)  # Standard deviations of the room’s noise to try, beside the report’s 0.25
other_epsilons = (0.01, 0.02, 0.08)  # Exploration rates as training ends, beside the report’s 0.04
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, sweep, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

length, repeats = nb.scaled(5000, effort, minimum=100), nb.scaled(cell_runs, effort, minimum=4)
size = {"runs": repeats, "workers": workers}
KINDS = {"Q-learning": agents.QLearning(), "WoLF-PHC": agents.WoLFPHC(delta_win=0.05, delta_lose=0.2)}
MODES = ["cooperative", "mixed"]
LABELS = {"alpha": r"Learning rate $\alpha$", "final_epsilon": r"Final exploration rate $\epsilon$"}
LABELS |= {"decay": "Coefficient", "noise_sd": "Noise, standard deviation"}
published = envs.heaters("mixed", "hard")
EPSILON = 0.04  # where the report's schedule ends


def lead(values):
    """Heater 1's return less heater 2's."""
    return values.sel(agent=0) - values.sel(agent=1)


def advantage(values):
    """WoLF-PHC's summed return less Q-learning's, for each pair of runs with the same seed."""
    return (values.sel(kind="WoLF-PHC") - values.sel(kind="Q-learning")).sum("agent")


def tally(signs):
    """How many cells of a map lie measurably above zero, how many below, and how many there are."""
    return int((signs == 1).sum()), int((signs == -1).sum()), signs.size


# %%
nb.say(rf"""Every cell of the maps is {repeats} runs of {length} episodes of 500 steps; the report used 20
    runs of 5000. A run's score is its *plateau*, the mean return over its last tenth. As in the report, the
    exploration rate, the probability of a random action, is $\min(1, k/(t+1))$ in episode $t$. We choose $k$
    to give each cell its final exploration rate, which is {EPSILON} in the report. Differences are taken
    between runs with the same seed, and brackets hold 95% intervals. They are not corrected for the number of
    cells, so trust a region of a map rather than a single cell.""")


# %% tags=["show"]
def learner(kind, alpha=0.9, final_epsilon=EPSILON):
    return kind.replace(alpha=alpha, epsilon=schedules.Hyperbolic(scale=final_epsilon * length))


def over(game, **axes):
    return sweep(game, learner, {"kind": KINDS, **axes}, episodes=length, seed=seed, **size)


epsilons, noises = sorted({EPSILON, *other_epsilons}), sorted({0.25, *other_noises})
rates = {"alpha": [0.02, 0.1, 0.5, 0.9], "final_epsilon": epsilons}
physics = {"decay": [0.94, 0.95, 0.955, 0.96], "noise_sd": noises}
by_rates = over(envs.heaters, mode=MODES, **rates)
by_room = over(envs.heaters, mode=MODES, **physics)

# %% [markdown]
# ## Where WoLF-PHC beats Q-learning
#
# In each cell we take the *gap*: the summed plateau of two WoLF-PHC heaters, less that of two Q-learners.

# %%
gap_maps = [
    (f"{mode.capitalize()} game", stats.interval(advantage(swept.plateau.sel(mode=mode))))
    for swept in (by_rates, by_room)
    for mode in MODES
]


# %%
def draw(panels, label, caption, *, below, above, scale):
    """Four maps, with the report's setting outlined."""
    figure, grid = plots.figure(2, 2, height=4.5)
    data = {}
    for axes, (title, gap) in zip(grid.flat, panels, strict=True):
        rows, columns = gap.estimate.dims
        data[f"{title} {rows}".lower()] = plots.difference_map(
            axes, gap, below=below, above=above, scale=scale
        )
        y, x = (gap.estimate.indexes[dim].get_loc(REPORT[dim]) for dim in (rows, columns))
        frame = x + np.array([-1, 1, 1, -1]) / 2, y + np.array([-1, -1, 1, 1]) / 2
        axes.fill(*frame, fill=False, edgecolor=plots.INK, linewidth=1.1, clip_on=False)
        axes.set(title=title, xlabel=LABELS[columns], ylabel=LABELS[rows])
    nb.figure(figure, label, caption, data=data)


REPORT = {"alpha": 0.9, "final_epsilon": EPSILON, "decay": 0.95, "noise_sd": 0.25}
draw(
    gap_maps,
    "fig-robust-learners",
    """WoLF-PHC's summed plateau less Q-learning's, as the learners' rates change (top) and as the room does
    (bottom). Orange cells favour WoLF-PHC and blue ones Q-learning; in uncoloured ones the interval holds
    zero. The report's setting is outlined.""",
    below=plots.colour("QLearning"),
    above=plots.colour("WoLFPHC"),
    scale=60,
)

# %%
# Where is the gap measurably positive, and does that depend on the learning rate?
wins = stats.interval(advantage(by_rates.plateau)).sign
wins_by_room = stats.interval(advantage(by_room.plateau)).sign
hasty, careful = wins.sel(alpha=0.9), wins.sel(alpha=[0.02, 0.1])
at_report = by_rates.sel(final_epsilon=EPSILON)
gaps = advantage(at_report.plateau.sel(mode="cooperative"))
fast_gap, slow_gap = (stats.interval(gaps.sel(alpha=alpha)) for alpha in (0.9, 0.1))
frozen = stats.interval(advantage(at_report.exact.sel(mode="cooperative", alpha=0.9)))
needs_haste = stats.interval(gaps.sel(alpha=0.9) - gaps.sel(alpha=0.1)).low > 0 and (
    (hasty == 1).mean() > 0.5 > (careful == 1).mean()
)
hasty_cells, careful_cells, room_cells = tally(hasty), tally(careful), tally(wins_by_room)

# %%
ahead = "ahead in {0} of {2} cells and behind in {1}"
if frozen.sign == 1:
    frozen_verdict = "WoLF-PHC also ends with the better policy"
elif frozen.sign == -1:
    frozen_verdict = "Q-learning ends with the better policy"
else:
    frozen_verdict = "WoLF-PHC cannot be said to end with a better policy"
nb.say(rf"""WoLF-PHC's lead {"belongs to" if needs_haste else "cannot be pinned on"} the report's high
    learning rate ([the figure](#fig-robust-learners)). At $\alpha = 0.9$ it is
    {ahead.format(*hasty_cells)}. At $\alpha \le 0.1$ it is {ahead.format(*careful_cells)}. In the
    cooperative game, with the report's exploration, the gap is {fast_gap:.1f} at $\alpha = 0.9$ and
    {slow_gap:.1f} at $\alpha = 0.1$. With $\alpha = 0.9$ kept and the room changed, it is
    {ahead.format(*room_cells)}.

    {"The likely reason is that" if needs_haste else "The rate could matter because"} a learning rate of 0.9
    makes each action value little more than its latest sample. Q-learning acts on every such swing at once,
    while WoLF-PHC moves its policy by at most {KINDS["WoLF-PHC"].delta_lose:g} a
    step, which smooths them. [The table](#tab-robust-exact) sets the plateaus beside the exact value of the
    final policies, frozen and without exploration. By that measure the gap in the cooperative game at the
    report's setting is {frozen:.0f}, so {frozen_verdict}.""")

# %%
summed = at_report.sum("agent")
rows = {
    (mode, str(alpha), kind): {
        "Plateau": f"{stats.interval(summed.plateau.sel(mode=mode, alpha=alpha, kind=kind)):.0f}",
        "Final policy, exact": f"{stats.interval(summed.exact.sel(mode=mode, alpha=alpha, kind=kind)):.0f}",
        "Optimum": exact.team_optimum(envs.heaters(mode)),
    }
    for mode in MODES
    for alpha in (0.9, 0.1)
    for kind in KINDS
}
nb.table(
    pd.DataFrame(rows).T.rename_axis(["Game", r"$\alpha$", "Learner"]),
    "tab-robust-exact",
    "Summed return per episode at the report's learning rate and at a lower one.",
    digits=0,
)

# %% [markdown]
# ## Where heater 2 wins
#
# The same runs give heater 1's *lead* in the mixed game: its plateau less heater 2's.

# %%
lead_maps = [
    (kind, stats.interval(lead(swept.plateau.sel(mode="mixed", kind=kind))))
    for swept in (by_rates, by_room)
    for kind in KINDS
]

# %%
draw(
    lead_maps,
    "fig-robust-heaters",
    """Heater 1's plateau less heater 2's in the mixed game. Green cells favour heater 1 and purple ones
    heater 2; in uncoloured ones the interval holds zero. The report's setting is outlined.""",
    below=plots.agent_colour(1),
    above=plots.agent_colour(0),
    scale=150,
)

# %%
leaders = [stats.interval(lead(swept.plateau.sel(mode="mixed"))).sign for swept in (by_rates, by_room)]
by_rates_cells, by_room_cells = map(tally, leaders)
printed = stats.interval(
    lead(by_room.plateau.sel(mode="mixed", kind="Q-learning", decay=0.96, noise_sd=0.25))
)

# Where does the room settle with one heater on, and does the heater on that side win?
power, offset = (published.settings[name] for name in ("power", "offset"))
cold, warm = published.settings["targets"]
middle = (cold + warm) / 2
balance = (power / 2 + offset) / (1 - by_room.decay)
tilted = abs(balance - middle) > 1
foretold = (leaders[1] == np.sign(middle - balance)).sel(decay=tilted)
missed = (~foretold).any(["kind", "decay"])
noises_missed = missed.noise_sd[missed].values.tolist()
balance_sorts = foretold.mean() > 0.75

# %%
winners = "heater 1 wins in {0} of {2} cells and heater 2 in {1}"
noisiest_miss = (
    f", and the exceptions have a noise of at most {max(noises_missed):g}" if noises_missed else ""
)
nb.say(rf"""As the learning and exploration rates vary, {winners.format(*by_rates_cells)}. As the room varies,
    {winners.format(*by_room_cells)} ([the figure](#fig-robust-heaters)). The 2018 code has the coefficient
    0.95 and the 2018 text 0.96, and with the text's, heater 1's lead under Q-learning is {printed:.0f}.

    One number {"predicts" if balance_sorts else "might be expected to predict"} the winner in most rooms.
    Between their targets, {cold} and {warm}, heater 1 wants to be off and heater 2 on. With one heater on and
    a coefficient $c$, the mean temperature drifts towards the *balance point*

    <a id="eq-robust-balance"></a>
    $$s^* = \frac{{{power / 2:g} - {-offset:g}}}{{1 - c}},$$

    which for the four coefficients is {", ".join(f"{point:.2f}" for point in balance.values)}. Where it lies
    more than a degree from the middle of the targets, the heater on its side wins {int(foretold.sum())} of
    {foretold.size} cells{noisiest_miss}. But the report's own balance point,
    {float(balance.sel(decay=0.95)):.1f}, is just on heater 2's side of {middle}, so it offers no reason for
    heater 1 to lead there.""")

# %% [markdown]
# ## Is the asymmetry the cause?
#
# A heater can add heat, but cannot remove it. If that is the cause, heater 1's lead should vanish in a room
# without this asymmetry, and pass to heater 2 in a room that has it the other way round. We build both. The
# *mirrored* room is the published one reflected about 12.5 degrees, with the targets left in place: it warms
# by itself, and the two devices are coolers. The *symmetric* room is its own reflection, with its balance
# point and the middle of its range at 12.5.
#
# One more thing tells the heaters apart: every episode starts at 9 degrees, on heater 1's side. So each room
# is also started from the mirror image of that, 16 degrees, and from either at random.

# %% tags=["show"]
ROOMS = {
    "Published": {},
    "Mirrored": {"power": -1.3, "offset": 25 * (1 - 0.95) + 0.02, "lowest": 6},
    "Symmetric": {"offset": 12.5 * (1 - 0.95) - 0.65, "lowest": 3},
}
STARTS = {"9": [9], "9 or 16": [9, 16], "16": [16]}


def altered(room, starts):
    game = envs.heaters("mixed", "hard", **room)
    return game.replace(start=np.isin(game.states, starts) / len(starts))


interventions = lead(over(altered, room=ROOMS, starts=STARTS).plateau)

# %%
# The same lead with no learning at all: exactly, at each room's equilibrium.
exact_leads = {
    (name, begin): float(lead(exact.find_equilibria(altered(ROOMS[name], STARTS[begin]), starts=3).payoff[0]))
    for name in ROOMS
    for begin in STARTS
}

# %%
figure, grid = plots.figure(1, 3, height=2.2, sharex=True, sharey=True)
rows = []
for axes, begin in zip(grid, STARTS, strict=True):
    axes.axvline(0, color=plots.GREY, linewidth=0.6)
    for y, name in enumerate(ROOMS):
        for shift, kind in zip((-0.24, 0), KINDS, strict=True):
            gap = stats.interval(interventions.sel(room=name, starts=begin, kind=kind))
            plots.whisker(axes, y + shift, gap, color=plots.colour(KINDS[kind]), label=kind)
            rows.append((name, begin, kind, *gap))
        rest = exact_leads[name, begin]
        axes.plot(rest, y + 0.24, "X", color=plots.INK, markeredgewidth=0, label="Equilibrium, exact")
        rows.append((name, begin, "Equilibrium", rest, rest, rest))
    axes.set(title=f"Starting at {begin}")
grid[0].set_yticks(range(len(ROOMS)), ROOMS)
grid[0].invert_yaxis()
grid[1].set_xlabel("Heater 1's return less heater 2's")
marks = dict(zip(*grid[0].get_legend_handles_labels()[::-1], strict=True))
figure.legend(marks.values(), marks, loc="outside upper center", ncols=3)
changed = pd.DataFrame(rows, columns=["room", "start", "player", "estimate", "low", "high"])
nb.figure(
    figure,
    "fig-robust-interventions",
    """Heater 1's lead in three rooms and from three starts, with 95% intervals. Compare the rows for the
    effect of the room's asymmetry, and the three panels for that of the start.""",
    data=changed,
)

# %%
# Does the lead survive a change of room? Does it change sides with the start?
leads = interventions.mean("kind")
lead_in = {name: stats.interval(leads.sel(room=name, starts="9")) for name in ROOMS}
lead_from = {begin: stats.interval(leads.sel(room="Published", starts=begin)) for begin in STARTS}
survives = lead_in["Symmetric"].sign == 1 and lead_in["Mirrored"].sign == 1
start_decides = lead_from["9"].sign == 1 and lead_from["16"].sign == -1

# One more room: the coefficient 0.96, with the balance point put back in the middle.
balanced = envs.heaters(decay=0.96, offset=middle * (1 - 0.96) - power / 2)
rebalanced = stats.interval(lead(over(balanced).plateau).mean("kind"))
leaning = by_room.plateau.sel(mode="mixed", decay=0.96, noise_sd=0.25)
leaning = stats.interval(lead(leaning).mean("kind"))
restored = leaning.sign == -1 and rebalanced.sign == 1

# %%
nb.say(
    f"""{"The asymmetry is not the cause" if survives else "These runs do not rule the asymmetry out"}
    ([the figure](#fig-robust-interventions)). Averaged over the two learners, heater 1 leads by
    {lead_in["Published"]:.0f} in the published room, by {lead_in["Symmetric"]:.0f} in the symmetric one and
    by {lead_in["Mirrored"]:.0f} in the mirrored one. There was little asymmetry to remove: against a
    background of one heater on, switching off pulls the temperature down exactly as hard as switching on
    pushes it up.

    {"The start is the cause" if start_decides and survives else "The start is the other candidate"}. In the
    published room, starting at 16 makes the lead {lead_from["16"]:.0f}. From either side at random
    it is {lead_from["9 or 16"]:.0f}, so with a fair start
    {lead_from["9 or 16"].in_words("heater 1 wins", "heater 2 wins", "neither clearly wins")}.
    The start matters without any learning: the equilibrium's exact lead
    is {exact_leads["Published", "9"]:z.0f} from 9 and {exact_leads["Published", "16"]:z.0f} from 16.
    Coming from below, the room reaches {cold} first, and rounding to whole degrees holds it there for many
    steps, in every episode.

    The balance point can be tested in the same way. With the text's coefficient, 0.96, the lead is
    {leaning:.0f}. If the constant term is then changed to bring the balance point back to {middle}, it is
    {rebalanced:.0f}. {"So" if restored else "That does not establish that"} the coefficient hands the game to
    heater 2 by way of [the balance point](#eq-robust-balance).""".replace(" -", " −")
)

# %% [markdown]
# ## Does accuracy earn less?
#
# A lower learning rate averages over more samples, so the action values should come closer to the true ones.
# We measure that error against the exact values of a best response to the other heater's final policy, in the
# four states from one target to the other.
#
# We also record what the heaters do, by letting each pair learn on for ten more episodes. At the
# [equilibrium](07_dilemma.ipynb) they are in a *stand-off* in those states, with heater 1 off and heater 2
# on. We call any other joint action there a *lapse*. The recorded frequencies of the joint actions form a
# policy, whose return can be computed exactly. So can that of the equilibrium with the recorded play put into
# some states only, which separates the effects of lapses in different places.

# %%
ALPHAS, CONTESTED = [0.02, 0.05, 0.1, 0.2, 0.5, 0.9], list(range(cold, warm + 1))
BETWEEN = CONTESTED[1:-1]
equilibrium = exact.with_exploration(published, exact.find_equilibria(published).policy[0], EPSILON)
stand_off = xr.DataArray(np.einsum("sa,sb->sab", *equilibrium.values), dims=("state", "action0", "action1"))
resting_sum = float(exact.evaluate(published, stand_off).sum())


def recorded(pair, result):
    """How often each run takes each joint action in each state, as it goes on learning."""
    counts = xr.zeros_like(stand_off).expand_dims(run=repeats).copy()
    for episode in range(10):
        result = train(published, pair, 1, start=result, trace=0, seed=seed + 1 + episode, **size)
        seen = result[["trace_state", "trace_action"]].isel(step=slice(-1)).astype(int)
        actions = seen.trace_action.transpose("agent", ...).values
        np.add.at(counts.values, (np.arange(repeats)[:, None], seen.trace_state.values, *actions), 1)
    return counts


def measured(kind, alpha):
    """Train a pair, then score its values against the true ones and its play against the stand-off."""
    pair = learner(KINDS[kind], alpha)
    result = train(published, pair, length, seed=seed, **size)
    played = exact.with_exploration(published, result.policy, EPSILON)
    true = xr.concat([exact.reply_values(published, played, seat, steps=None) for seat in (0, 1)], "agent")
    counts = recorded(pair, result)
    visits = counts.sum(["action0", "action1"])
    habits = (counts / visits).fillna(stand_off)

    def with_lapses(states):
        policy = habits.where(habits.state.isin(states), stand_off)
        return exact.evaluate(published, policy).sum("agent")

    stalled = visits.isel(state=BETWEEN).sum("state")
    return xr.Dataset(
        {
            "error": abs(result.q - true).isel(state=CONTESTED).mean(["agent", "state", "action"]),
            "lapses": 100 * (1 - counts.isel(state=BETWEEN, action0=0, action1=1).sum("state") / stalled),
            "stalled": 100 * stalled / visits.sum("state"),
            "plateau": stats.plateau(result).sum("agent"),
            "between": with_lapses(BETWEEN),
            "targets": with_lapses([cold, warm]),
            "everywhere": with_lapses(published.states),
            "play": 100 * counts / visits.sum("state"),  # % of the steps, by state and joint action
        }
    )


accuracy = {
    kind: xr.concat([measured(kind, alpha) for alpha in ALPHAS], pd.Index(ALPHAS, name="alpha"))
    for kind in KINDS
}

# %%
figure, grid = plots.figure(1, 3, height=2.4, sharex=True)
shown = {"error": "Mean error of $Q$", "lapses": "Lapses between the targets, %", "plateau": "Summed plateau"}
data = {}
for axes, (name, label) in zip(grid, shown.items(), strict=True):
    for kind, found in accuracy.items():
        line = {"color": plots.colour(KINDS[kind]), "marker": "o", "markersize": 2.5, "label": kind}
        data[f"{name} {kind}".lower()] = plots.band(axes, found[name], **line)
    axes.set(xscale="log", xlabel=LABELS["alpha"], ylabel=label)
    axes.set_xticks([0.02, 0.1, 0.9], ["0.02", "0.1", "0.9"])
plots.reference(grid[1], 100 * (1 - float(stand_off[BETWEEN, 0, 1].mean())))
plots.reference(grid[2], resting_sum, "Equilibrium with the final exploration, exact")
figure.legend(*grid[2].get_legend_handles_labels(), loc="outside upper center", ncols=3)
nb.figure(
    figure,
    "fig-robust-accuracy",
    """The error of the action values, the lapses from the stand-off and the return, with 95% intervals.
    Compare the last two with their values at the equilibrium, which are dashed.""",
    data=data,
)

# %%
found = accuracy["Q-learning"].drop_vars("play")
columns = {
    "plateau": "Plateau",
    "everywhere": "All states",
    "between": "Between",
    "targets": "At the targets",
}
columns = {"lapses": "Lapses, %"} | columns
rows = {
    str(alpha): {
        label: f"{stats.interval(found[name].sel(alpha=alpha)):.0f}" for name, label in columns.items()
    }
    for alpha in ALPHAS
}
nb.table(
    pd.DataFrame(rows).T.rename_axis(r"$\alpha$"),
    "tab-robust-lapses",
    f"""Q-learning's lapses between the targets, and its summed plateau. The last three columns are the exact
    summed return of the equilibrium, {resting_sum:.0f} by itself, with the recorded play put into those
    states.""",
)

# %%
# From the lowest learning rate to the highest: what rises, and which lapses account for it?
low, high = found.sel(alpha=ALPHAS[0]), found.sel(alpha=ALPHAS[-1])
rise = {name: stats.interval(high[name] - low[name]) for name in found}
poorer = rise["error"].sign == 1 and rise["plateau"].sign == 1
gift, slip = (stats.interval(high[name] - resting_sum) for name in ("between", "targets"))
explained = poorer and rise["lapses"].sign == 1 and gift.sign == 1 and slip.sign < 1
misfit = max(float(abs((each.everywhere - each.plateau).mean("run")).max()) for each in accuracy.values())
best_rate = found.plateau.mean("run").idxmax().item()
low, high = low.mean("run"), high.mean("run")

# %%
moral = """Giving way is a mistake for the heater that does it, so an accurate learner stops, and both lose
    what the other's mistakes gave them."""
opening = "Accurate learners earn less because they keep up the stand-off"
nb.say(rf"""{opening if explained else "These runs do not show that " + opening.lower()}
    ([the figure](#fig-robust-accuracy)). As $\alpha$ goes from {ALPHAS[-1]} to {ALPHAS[0]}, Q-learning's
    error goes from {high.error:.2f} to {low.error:.2f}, its lapses from {high.lapses:.0f}% to
    {low.lapses:.0f}% of the steps between the targets, and its plateau from {high.plateau:.0f} to
    {low.plateau:.0f}, where the equilibrium earns {resting_sum:.0f}. The share of time that the room spends
    between the targets, where it pays nobody, goes from {high.stalled:.0f}% to {low.stalled:.0f}%.

    The recorded frequencies alone give the mean plateau to within {misfit:.0f}, for both learners and every
    learning rate. Their effect depends on the place ([the table](#tab-robust-lapses)). At
    $\alpha={ALPHAS[-1]}$, the lapses between the targets change the sum by {gift:.0f}: when one heater gives
    way, the other takes the room to its target and is paid. Those at the targets, where a lapse can throw the
    room off one, change it by {slip:.0f}. Of the learning rates tried, $\alpha = {best_rate:g}$ has the
    highest mean plateau. {moral if explained else ""}""")

# %% [markdown] tags=["teaching"]
# #### Watch the stand-off break
#
# [The figure](#fig-robust-play) shows the Q-learners' recorded steps. Heater 1 gives way by switching on,
# which warms the room towards heater 2's target. Heater 2 gives way by switching off. Start from the lowest
# learning rate, drag upwards, and watch the two middle bars.

# %% tags=["teaching"]
play = accuracy["Q-learning"].play.mean("run")
JOINT_ACTIONS = {
    "1 off, 2 on: the stand-off": (0, 1, "#bbbbbb"),
    "Both off": (0, 0, plots.agent_colour(0)),
    "Both on": (1, 1, plots.agent_colour(1)),
    "1 on, 2 off": (1, 0, plots.INK),
}


def draw_play(rate):
    figure, axes = plots.figure(height=2.4)
    shares, below = pd.DataFrame(index=pd.Index(published.states, name="temperature")), 0
    for name, (first, second, colour) in JOINT_ACTIONS.items():
        shares[name] = play.sel(alpha=rate).isel(action0=first, action1=second).values
        axes.bar(shares.index, shares[name], 0.85, bottom=below, color=colour, label=name)
        below = below + shares[name]
    paid = {cold: "\npays heater 1", warm: "\npays heater 2"}
    axes.set_xticks(range(9, 17), [f"{degree}{paid.get(degree, '')}" for degree in range(9, 17)])
    axes.set(xlabel="Temperature", ylabel="Share of steps (%)", xlim=(8.4, 16.6))
    figure.legend(loc="outside upper center", ncols=4)
    return figure, shares


caption = f"""Where two Q-learners keep the room, and what they do there, as a mean over {repeats} runs. The
    grey part of each bar is the stand-off. Between the targets, the rest is lapses."""
nb.slider(draw_play, "fig-robust-play", caption, {"Learning rate α": ALPHAS}, default=ALPHAS[0])

# %%
cause = (
    "Heater 1's lead comes from the starting temperature, and not from the way the room warms and cools."
    if survives and start_decides
    else "The cause of heater 1's lead is left open."
)
nb.finding(f"""WoLF-PHC's lead over Q-learning {"rests" if needs_haste else "is not shown to rest"} on a high
    learning rate. {cause} With different targets, two Q-learners earn {high.plateau:.0f} an episode between
    them at a learning rate of {ALPHAS[-1]} and {low.plateau:.0f} at
    {ALPHAS[0]}{", because accurate learners no longer give way by mistake" if explained else ""}.""")
if explained:
    nb.abstract(f"""Better selfish learning is no cure: as Q-learners grow more accurate they stop giving way
        by mistake, and their summed return falls from {high.plateau:.0f} to {low.plateau:.0f}.""")
else:
    nb.abstract(f"""Selfish Q-learners earn {high.plateau:.0f} with a high learning rate, and
        {low.plateau:.0f} with a low one.""")

# %% [markdown]
# ## Exercises
#
# 1. A head start is a fixed prize, so it should count for less in a longer episode. Compute the equilibrium's
#    exact lead in the published room for episodes of 100, 500 and 5000 steps. Who wins the long one, and why?
#    [Solution](../solutions/companion/08_robustness.ipynb#Exercise-1)
# 2. Would any noise do as well as a high learning rate? Use `exact.with_exploration` to find the exploration
#    rate at which the equilibrium's summed return is highest, and compare that with Q-learning's plateau at
#    $\alpha = 0.9$.
#    [Solution](../solutions/companion/08_robustness.ipynb#Exercise-2)
# 3. Sweep the room's `offset` so that the balance point runs from 11.5 to 13.5, with runs of 1000 episodes of
#    Q-learning. At which balance point does the lead change hands, and why is that above 12.5?
#    [Solution](../solutions/companion/08_robustness.ipynb#Exercise-3)
