# %% [markdown]
# # The course of learning
#
# An equilibrium tells us where learners might end. Can we also compute how they get there, and so say why two
# rival heaters that learn more accurately [earn less](07_dilemma.ipynb)?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# A *policy* gives each action a probability in each state. A Q-learner keeps a value $Q$ for each action.
# After a step it moves that value a share $\alpha$, its *step size*, of the way to the reward plus $\gamma$,
# the *discount*, times the best value in the next state. A *run* is one training from scratch, and brackets
# hold a 95% interval over runs. An *exact* value is computed from the rules, without sampling.

# %% tags=["parameters"]
basin_points: int = 100  # Starting policies along each side of a map of basins
curve_runs: int = 200  # Sampled trainings behind each curve that is predicted; effort multiplies it
step_sizes = (0.01, 0.03, 0.1, 0.3, 0.9)  # Learning rates at which prediction and sampling are compared
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, dynamics, envs, exact, plots, schedules, stats, train
from heaters_study import ranges
from heaters_study.verdicts import record

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(curve_runs, effort, minimum=10)

# %% [markdown]
# ## Learning without luck
#
# Let the agents keep their policies $X$ for a *batch* of steps, and only then learn. The longer the batch,
# the less luck is left in what they learn from. In the limit each agent $i$ knows $Q_i(s, a)$, the exact
# discounted value of its action $a$ in state $s$ when all follow $X$ afterwards. An *actor-critic*, a learner
# that keeps a policy as well as values, then shifts its probabilities towards the better actions,
#
# <a id="eq-batch"></a>
# $$X_i(s, a) \leftarrow \frac{X_i(s, a) \, e^{\alpha \beta Q_i(s, a)}}
#   {\sum_b X_i(s, b) \, e^{\alpha \beta Q_i(s, b)}},$$
#
# where $\beta$ says how sharply values become probabilities. In a game with one state, this is a form of the
# *replicator dynamics* of evolutionary game theory. The limit is due to [Barfuss, Donges and Kurths
# (2019)](../references.md#barfuss2019). We saw only the opening of that paper, and take the equation from
# [Barfuss et al. (2025)](../references.md#barfuss2025).
#
# In the *stag hunt*, two hunters each choose their prey. A hare pays 3 for certain. A stag pays 4 to each
# hunter, but nothing to one who goes alone. A policy is one number, the probability of going for the stag, so
# we can follow learning from every pair. The starts that lead to one end are its *basin*.

# %% tags=["show"]
hunt = envs.stag_hunt()
starts = dynamics.grid(hunt, basin_points)
first_moves = dynamics.batch(hunt, starts, "actor-critic", alpha=0.1, beta=1, updates=1)
hunts = dynamics.batch(hunt, starts, "actor-critic", alpha=0.1, beta=1, updates=1000, every=1000)

# %% [markdown]
# Real batches are finite. To see what that changes, we write a learner that follows
# [the update](#eq-batch) with the mean rewards of its last 50 plays, and start it from a few pairs.

# %%
PAIRS = np.array([[0.25, 0.9], [0.9, 0.3], [0.55, 0.95], [0.95, 0.6], [0.75, 0.75]])
BATCH, UPDATES = 50, 300


class BatchActor(agents.Learner):
    def start(self, seat):
        stag = PAIRS[seat.run % len(PAIRS), seat.index]
        self.logs, self.paid, self.tried = np.log([stag, 1 - stag]), np.zeros(2), np.zeros(2)

    def act(self, now):
        return agents.sample(self.policy(now.state), self.random())

    def learn(self, step):
        self.paid[step.action] += step.reward
        self.tried[step.action] += 1
        if self.tried[0] + self.tried[1] == BATCH:
            is_informed = self.tried[0] * self.tried[1] > 0  # an action that was not tried has no mean
            for action in range(2):
                if is_informed:
                    self.logs[action] += 0.1 * self.paid[action] / self.tried[action]
                self.paid[action] = self.tried[action] = 0.0

    def policy(self, state):
        return agents.softmax(self.logs, 1.0)


copies = 20  # runs from each pair
hunters = train(
    hunt, BatchActor(), UPDATES, BATCH, copies * len(PAIRS), seed, workers, every=BATCH
).policy_history
limits = dynamics.batch(hunt, hunters.isel(time=0), alpha=0.1, beta=1, updates=UPDATES)
on_stag, limit_on_stag = (
    (course.isel(time=-1, state=0, action=0).mean("agent") > 0.5).values.reshape(copies, -1)
    for course in (hunters, limits)
)
agreeing, split = (on_stag == limit_on_stag)[:, :-1], on_stag[:, -1]

# %% [markdown]
# ## A tipping point
#
# The *ecological public good* adds a state. While the world is prosperous, each of two players may cooperate,
# which costs it 5 and gives both 3. Each who defects adds 0.1 to the probability of a collapse. From then on
# every step pays $-5$, until the world recovers, with a probability of 0.01 a step. The discount is 0.75.
#
# [Barfuss et al. (2025)](../references.md#barfuss2025) start every probability of cooperating at 0.95, except
# player 1's in the prosperous state. They ask how high that one must be for both to end up cooperating. That
# value is the *tipping point*, and we find it by halving the interval in which it lies.

# %% tags=["show"]
commons, PROSPEROUS = envs.ecological_public_good(), 1
willing = np.tile([0.95, 0.05], (2, 2, 1))  # [agent, state, action]


def course_from(chances):
    policies = np.tile(willing, (len(chances), 1, 1, 1))
    policies[:, 0, PROSPEROUS] = np.column_stack([chances, 1 - np.array(chances)])
    return dynamics.batch(commons, policies, "actor-critic", alpha=0.1, beta=1, updates=2000)


low, high = 0.01, 0.99
while high - low > 1e-10:
    middle = (low + high) / 2
    cooperates = course_from([middle])[0, -1, 0, PROSPEROUS, 0] > 0.5
    low, high = (low, middle) if cooperates else (middle, high)


# %%
def updates_to_rest(course):
    """The first update that moves the policy by less than 1e-5, as the authors measure it."""
    moves = np.sqrt((course.diff("time") ** 2).sum(["agent", "state", "action"]))
    return (moves < 1e-5).idxmax("time").values


PUBLISHED_TIP, PUBLISHED_UPDATES = 0.16475855, {0.15: 296, 0.175: 298, 0.2: 253}
examples = course_from(list(PUBLISHED_UPDATES))
rests, slowest = updates_to_rest(examples), updates_to_rest(course_from([high + 1e-6]))[0]
worst_count = np.abs(rests - list(PUBLISHED_UPDATES.values())).max()
tips_as_published = abs(high - PUBLISHED_TIP) < 1e-6

starts = dynamics.grid(commons, basin_points, PROSPEROUS, rest=willing)
commons_moves = dynamics.batch(commons, starts, alpha=0.1, beta=1, updates=1)
commons_ends = dynamics.batch(commons, starts, alpha=0.1, beta=1, updates=1000, every=1000)

# %%
figure, (left, right) = plots.figure(1, 2, height=3.2)
stag_basins, commons_basins = plots.basins(left, hunts), plots.basins(right, commons_ends)
shown = hunters.isel(run=slice(3 * len(PAIRS)))
drawn = {
    "hunt": plots.flow(left, first_moves, shown, color=plots.INK, action="stag"),
    "commons": plots.flow(right, commons_moves, examples, color=plots.INK, action="cooperate"),
    "hunt basins": stag_basins.drop(columns="color"),
    "commons basins": commons_basins.drop(columns="color"),
}
for name, ends in (("hunt", hunts), ("commons", commons_ends)):
    last = ends.isel(time=-1, state=ends.grid_state, action=0).reset_coords(drop=True).round(4)
    drawn[f"{name} ends"] = last.to_dataset("agent").rename({0: "end x", 1: "end y"})
left.set_title("Stag hunt, with sampled runs")
right.set_title("Ecological public good, when prosperous")
caption = f"""Where learning leads from {basin_points**2:,} pairs of policies. Arrows show the first update,
    and each basin has the colour of the dot at which it ends. Lines start at rings. On the left they are
    sampled, three from each ring; on the right they start from the three published probabilities, and part at
    the tipping point."""
nb.figure(figure, "fig-basins", caption, data=drawn)
stag_share, saved_share = (found.share[found.x > 0.9].sum() for found in (stag_basins, commons_basins))

# %%
nb.say(f"""[The figure](#fig-basins) maps both games. The stag pays more, yet only {stag_share:.0%} of starts
    lead to it. Of {agreeing.size} sampled runs that start within a basin, {agreeing.sum()} end where the
    limit does. The pair (0.75, 0.75) lies on the border, where both actions pay the same: from there
    {split.sum()} of {split.size} runs reach the stag. On a border, luck decides.

    In the public good, {saved_share:.0%} of starts lead to cooperation. We find the tipping point at
    {high:.6f}, which {"agrees with" if tips_as_published else "differs from"} the published
    {PUBLISHED_TIP:.6f}. From probabilities of 0.15, 0.175 and 0.2, learning comes to rest after {rests[0]},
    {rests[1]} and {rests[2]} updates, at most {worst_count} from the published counts. A millionth above the
    tipping point it takes {slowest}: learning lingers where it might go either way.""")

# %% [markdown]
# ## Predicting the heaters
#
# Two heaters share [a room](../02_environment.ipynb), and at each step each sees the temperature and switches
# off or on. In the *mixed* room, heater 1 is paid 1 for each step that ends at 11 degrees, and heater 2 for
# each that ends at 14. In the *cooperative* room both want 13. An *episode* is 500 steps. Each heater is a
# *Boltzmann* Q-learner, which picks its actions with probabilities proportional to $e^{Q / \tau}$. The
# constant $\tau$ is called its *temperature*, and has nothing to do with the room's.
#
# These learners use no batches. They learn at every step, and only about the action that they took, so a
# value moves in proportion to how often it is tried. Over a stretch with $n(s, a)$ expected tries,
#
# <a id="eq-drift"></a>
# $$\Delta Q(s, a) = \alpha \, n(s, a) \left( \mathbb{E}\left[ r + \gamma \max_b Q(s', b) \right] - Q(s, a)
#   \right) + \text{noise}.$$
#
# We call the first term the *drift*. It follows exactly from the room's probabilities and both policies. The
# *sampling noise* is the luck in how often each outcome occurs. Over a given length of drift it shrinks like
# $\sqrt{\alpha}$, but as in the stag hunt, a little is enough to choose a side. So `dynamics.expected` adds
# noise of the right size to several paths, and averages them: that is our *prediction*. It works from the
# probabilities, and advances many steps at a time.

# %% tags=["show"]
rooms = {"Mixed": envs.heaters("mixed"), "Cooperative": envs.heaters("cooperative")}
boltzmann = agents.QLearning(alpha=0.002, temperature=0.3)
curves = {
    name: {
        "sampled": train(room, boltzmann, 600, runs=runs, seed=seed, workers=workers).returns,
        "predicted": dynamics.expected(room, boltzmann, 600, seed=seed).returns,
        "drift alone": dynamics.expected(room, boltzmann, 600, noise=False).returns,
    }
    for name, room in rooms.items()
}


# %%
def largest_gap(name, kind):
    """For either heater, in any stretch of 50 episodes, and rounded up."""
    gaps = curves[name]["sampled"].mean("run") - curves[name][kind]
    return np.ceil(abs(gaps.coarsen(episode=50).mean()).max().item())


gaps = {kind: {name: largest_gap(name, kind) for name in rooms} for kind in ("predicted", "drift alone")}
LINES = {
    "predicted": {"color": plots.INK, "linestyle": "--", "linewidth": 0.9},
    "drift alone": {"color": plots.GREY, "linestyle": ":", "linewidth": 1.2},
}
figure, panels = plots.figure(1, 2, height=2.6)
drawn = {}
for axes, (name, own) in zip(panels, curves.items(), strict=True):
    for seat in range(2 if name == "Mixed" else 1):
        sampled = {"color": plots.agent_colour(seat), "label": f"Heater {seat + 1}, sampled"}
        drawn[f"{name} {seat} sampled"] = plots.band(axes, own["sampled"].sel(agent=seat), **sampled)
    for kind, line in LINES.items():
        for seat in range(2 if name == "Mixed" else 1):
            label = None if seat else kind.capitalize()
            drawn[f"{name} {seat} {kind}"] = plots.band(axes, own[kind].sel(agent=seat), label=label, **line)
    axes.set(title=f"{name} room", xlabel="Episode", ylim=(0, None))
panels[0].set_ylabel("Reward per episode")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
caption = f"""Boltzmann Q-learners with small steps: the mean of {runs} runs with its 95% interval, and its
    prediction. In the cooperative room both heaters are paid the same."""
nb.figure(figure, "fig-predicted", caption, data=drawn)
noise_matters = gaps["drift alone"]["Cooperative"] > 3 * gaps["predicted"]["Cooperative"]

# %%
fork = """Two equal heaters drift alike for ever. Sampled ones part by luck, and then one can stay on while
    the other adjusts, which holds the room more steadily."""
nb.say(f"""In every stretch of 50 episodes, the prediction lies within {gaps["predicted"]["Mixed"]:.0f} of
    each heater's sampled mean in the mixed room, and within {gaps["predicted"]["Cooperative"]:.0f} in the
    cooperative one ([the figure](#fig-predicted)). The drift alone misses by up to
    {gaps["drift alone"]["Mixed"]:.0f} and {gaps["drift alone"]["Cooperative"]:.0f}.
    {fork if noise_matters else ""}""")

# %% [markdown]
# ## Why accuracy costs
#
# Now give the mixed room *$\varepsilon$-greedy* learners, which act at random with probability $\varepsilon$,
# and otherwise take the action with the best value. As in [our report](../03_q_learning.ipynb), $\varepsilon$
# falls to 0.04, but over fewer episodes. A run's *plateau* is its mean reward an episode over the last tenth.
# We compare it with [the equilibrium](07_dilemma.ipynb), where neither heater gains by changing its policy
# alone. That is a *tug of war*: between the targets heater 1 stays off and heater 2 on, and nobody is paid.
#
# One lucky step can change a greedy learner's mind, so its noise cannot be followed many steps at a time, and
# our prediction is [the drift](#eq-drift) alone. There $\alpha$ sets only the pace. Once learning has had
# time to settle, whatever a step size changes, it changes through the noise.

# %% tags=["show"]
room, episodes = rooms["Mixed"], nb.scaled(1000, effort, minimum=200)
epsilon = schedules.Hyperbolic(scale=episodes / 25)
learners = {alpha: agents.QLearning(alpha=alpha, epsilon=epsilon) for alpha in step_sizes}
drift = dynamics.expected(room, learners[step_sizes[0]], episodes, noise=False)
sampled = {a: train(room, own, episodes, 500, runs, seed, workers) for a, own in learners.items()}

# %%
equilibrium = exact.find_equilibria(room, seed=seed).policy.values[0]
calm = exact.evaluate(room, equilibrium).sum()
restless = exact.evaluate(room, exact.with_exploration(room, equilibrium, epsilon.at(0.95 * episodes))).sum()
drift_sum = stats.plateau(drift).sum().item()

# Between the targets, heater 1 wants the room cooler and heater 2 warmer.
first, second = room.settings["targets"]
disputed = [room.states.index(degree) for degree in range(first + 1, second)]
drifts_there = (drift.policy.values[:, disputed] == equilibrium[:, disputed]).all()
drifts_there &= abs(drift_sum - restless) < 0.1 * restless


def margin(result):
    """By how much a heater values pulling its own way over giving way, at each disputed temperature."""
    on_over_off = result.q.sel(state=disputed, action=1) - result.q.sel(state=disputed, action=0)
    return on_over_off * xr.DataArray([-1, 1], dims="agent")


thinnest = margin(drift).isel(margin(drift).argmin(...))
place = {"agent": thinnest.agent.item(), "state": thinnest.state.item()}
sums = {alpha: stats.interval(stats.plateau(result).sum("agent")) for alpha, result in sampled.items()}
ladder = pd.DataFrame(
    {
        "Sampled": {alpha: float(total.estimate) for alpha, total in sums.items()},
        "Noise in the margin": {a: margin(own).sel(place).std().item() for a, own in sampled.items()},
        "Giving way (%)": {a: 100 * (margin(own) < 0).mean().item() for a, own in sampled.items()},
    }
).rename_axis("α")
is_near = (drift_sum - ladder.Sampled).abs() < 0.05 * ladder.Sampled
held, left_at = ladder.index[is_near.cummin()], ladder.index[~is_near.cummin()]
careful, rough = ladder.iloc[0], ladder.iloc[-1]
change = stats.difference(*(stats.plateau(sampled[a]).sum("agent") for a in (step_sizes[0], step_sizes[-1])))
is_explained = drifts_there and change.high < 0 and rough["Giving way (%)"] > careful["Giving way (%)"]

# %%
figure, (left, right) = plots.figure(1, 2, height=2.6)
blue = plots.colour(boltzmann)
for alpha, total in sums.items():
    label = "Sampled" if alpha == step_sizes[0] else None
    plots.whisker(left, alpha, total, vertical=True, color=blue, label=label)
plots.reference(left, drift_sum, "Drift alone", **LINES["drift alone"])
left.set(ylabel="Sum of the plateaus", ylim=(0.7 * min(drift_sum, ladder.Sampled.min()), None))
right.plot(ladder["Noise in the margin"], "o-", color=blue, markersize=3.5, label="Noise in the margin")
plots.reference(right, thinnest.item(), "The drift’s thinnest margin", **LINES["drift alone"])
right.set(ylabel="Difference of two values", yscale="log")
right.yaxis.set_major_formatter("{x:g}")
for axes in (left, right):
    axes.set(xscale="log", xlabel="Step size α")
    axes.set_xticks(step_sizes, [f"{alpha:g}" for alpha in step_sizes])
    axes.minorticks_off()
    axes.legend(loc="lower right", frameon=True, framealpha=1)
caption = f"""Left: what both heaters earn, in {runs} runs and by the drift. Right: the least by which the
    drift makes a heater prefer pulling its own way, and the standard deviation of that margin over runs."""
edges = pd.DataFrame(sums, index=stats.Interval._fields, dtype=float).T[["low", "high"]]
nb.figure(figure, "fig-step-sizes", caption, data=ladder.join(edges.add_prefix("Sampled, ")))

# %%
moral = """That is why accuracy costs. The tug of war is each heater's best response, but by a thin margin,
    and only an inaccurate learner misjudges it. A heater that gives way lets the room reach the other's
    target, where at least one of them is paid."""
if len(held):
    holds = f"The sum without luck is within 5% of the sampled one for step sizes up to {held[-1]:g}."
else:
    holds = "The sum without luck is not within 5% of the sampled one, even at the smallest step size."
leaves = (
    f"""At α = {left_at[0]:g} the runs have left that band, and earn {sums[left_at[0]]:.0f}. The margin's
    standard deviation is then {ladder["Noise in the margin"][left_at[0]]:.2f}."""
    if len(left_at)
    else ""
)
nb.say(f"""The drift {"leads" if drifts_there else "does not lead all the way"} to the selfish equilibrium.
    It ends at a sum of {drift_sum:.0f}, and the equilibrium pays {restless:.0f} with the same exploration
    ({calm:.0f} with none). Between the targets each heater could *give way*, and switch as the other would
    like. By the drift's values, pulling its own way is better, but the *margin* is as little as
    {thinnest.item():.2f}, for heater {place["agent"] + 1} at {room.states[place["state"]]} degrees.

    At α = {step_sizes[0]:g} that margin has a standard deviation of {careful["Noise in the margin"]:.2f} over
    runs, and the final policies give way in {careful["Giving way (%)"]:.0f}% of the cases, counted over runs,
    heaters and temperatures between the targets. At α = {step_sizes[-1]:g} the standard deviation is
    {rough["Noise in the margin"]:.2f}, and they give way in {rough["Giving way (%)"]:.0f}%. The accurate pair
    earns {sums[step_sizes[0]]:.0f}, {change.in_words()} the inaccurate pair's {sums[step_sizes[-1]]:.0f}
    ([the figure](#fig-step-sizes)). {moral if is_explained else ""}

    {holds} {leaves}""")

# %%
reason = ", because only large errors make a heater give way" * bool(is_explained)
nb.finding(f"""Learning with small steps can be predicted without playing it: here a heater's reward per
    episode is predicted to within {max(gaps["predicted"].values()):.0f} of its mean over {runs} runs. In a
    game about a shared resource, a player with a willing partner ends up cooperating if its first probability
    of doing so is above {high:.6f}{", as published" * bool(tips_as_published)}. With all luck taken out of
    their learning, two rival heaters end at a sum of {drift_sum:.0f} an episode. Real learners with small
    steps earn {careful.Sampled:.0f}, {change.in_words()} the {rough.Sampled:.0f} of those with large
    steps{reason}. {holds}""")
nb.abstract(f"""The mean course of learning can itself be computed: it takes rival heaters to a sum of
    {drift_sum:.0f}, where large learning steps give {rough.Sampled:.0f}.""")

# %% tags=["notebook-only"]
outcome = f"""Cooperation over a public good tips at {high:.6f}. The updates until learning rests are within
    {worst_count} of the published counts."""
agreements = [tips_as_published, *(rests == list(PUBLISHED_UPDATES.values()))]
record("Barfuss et al. (2025)", "barfuss2025", agreements, outcome)

# %% [markdown]
# ## Exercises
#
# 1. Let the stag pay 5 and not 4. Where does the border between the basins cross the diagonal, and what share
#    of starts now leads to the stag? [Solution](../solutions/companion/15_dynamics.ipynb#Exercise-1)
# 2. Map the public good's basins as in [the figure](#fig-basins), but with discounts of 0.6 and 0.9. Does
#    foresight help?
#    [Solution](../solutions/companion/15_dynamics.ipynb#Exercise-2)
# 3. In the cooperative room, give one heater `initial_q=[0, 0.01]`. What does the drift alone predict now,
#    and why? [Solution](../solutions/companion/15_dynamics.ipynb#Exercise-3)
