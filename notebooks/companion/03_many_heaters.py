# %% [markdown]
# # Many heaters
#
# What gets harder as a team of learners grows, and how should the team be organised?
#
# Three things make learning in a team harder than learning alone ([Hanna](../references.md#hanna)). A shared
# reward does not say whose action earned it: *credit assignment*. Each learner changes the problem that the
# others are solving: *non-stationarity*. And the number of *joint actions*, which hold one action for each
# member, grows exponentially with the team. This section measures each of the three, and then compares three
# ways to organise a team.
#
# The team is a number of heaters in [one room](../02_environment.ipynb). At each step, each sees the
# temperature $s$ and switches off or on, and all are paid 1 if the step ends at 13 degrees, the *target*. The
# total heating power is fixed and is split among them, so a larger team faces the same task with less power
# for each member.

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# A *policy* $\pi(a \mid s)$ is the probability of action $a$ at temperature $s$, and the *uniform* one tosses
# a coin. $Q(s, \mathbf{a})$ is the discounted reward to be expected after the joint action $\mathbf{a}$, and
# $V(s)$ its mean under the team's policy. A *return* is the total reward of an episode, and the *optimum* is
# the largest that a team can expect. A *run* is one training from scratch, and brackets hold a 95% interval
# over runs. An *exact* value is computed from the rules, without sampling.

# %% tags=["parameters"]
team_sizes = (2, 4, 6, 8)  # Numbers of heaters in the teams that are compared
random_spell: int = 1000  # Steps of random play from which a heater learns, before its mistakes are counted
actor_step = 0.05  # Learning rate of each heater’s policy in COMA, the team that trains with a shared critic
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import functools

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %%
# A room for each size of team, and what is known exactly when every heater acts at random.
SIZES, LENGTH = list(team_sizes), 100  # LENGTH is the number of steps in an episode
CHANGE = ("higher", "lower", "not measurably different")  # words for the sign of a difference
few, many = SIZES[0], SIZES[-1]
repeats = nb.scaled(16, effort, minimum=4)
run = functools.partial(train, steps=LENGTH, runs=repeats, seed=seed, workers=workers)
rooms = {n: envs.heaters("cooperative", "hard", n_heaters=n) for n in range(few, many + 1)}
target = rooms[few].settings["targets"][0]
uniform = {n: exact.uniform_policy(room) for n, room in rooms.items()}
visits = {n: exact.occupancy(rooms[n], uniform[n], steps=LENGTH) / LENGTH for n in rooms}  # by state
replies = {n: exact.reply_values(rooms[n], uniform[n], 0, steps=None) for n in SIZES}  # heater 1's true Q


def stacked(dim, labels, measure):
    """One measurement for each label, along a new dimension."""
    return xr.concat([measure(label) for label in labels], pd.Index(labels, name=dim))


def steady(epsilon):
    """A constant as a schedule, so that every experiment shares one compiled loop."""
    return schedules.Linear(start=epsilon, end=epsilon, duration=1)


# %% [markdown]
# ## Three ways to organise a team
#
# *Independent* learners ([Tan, 1993](../references.md#tan1993)) each run Q-learning on their own action, and
# take the others for part of the room. A *centralised* learner runs the same rule once, with the joint action
# $\mathbf{a} = (a_1, \dots, a_n)$ as its action, and has to command every heater for ever after.
#
# *COMA*, for counterfactual multi-agent policy gradients ([Foerster et al.,
# 2018](../references.md#foerster2018)), centralises only the training. One *critic* learns the value
# $Q(s, \mathbf{a})$ of the team's present policy. Each heater $i$ is an *actor*: it keeps a number
# $\theta_i(s, a)$ for each action, its *logit*, and acts with probability
# $\pi_i(a \mid s) \propto e^{\theta_i(s, a)}$. With $\mathbf{a}_{-i}$ for the others' actions, it moves its
# logits along the *policy gradient*
#
# <a id="eq-coma"></a>
# $$g_i = \Big( Q(s, \mathbf{a}) - \sum_b \pi_i(b \mid s) \, Q(s, b, \mathbf{a}_{-i}) \Big)
# \, \nabla_{\theta_i} \log \pi_i(a_i \mid s).$$
#
# The sum is the *counterfactual baseline*: what the team could expect if heater $i$ drew its action again and
# the others kept theirs. After training, the critic is thrown away and each heater acts alone. The original
# uses neural networks. Ours uses tables, so its critic cannot generalise between joint actions.

# %% [markdown] tags=["teaching"]
# #### One step by hand
#
# Heater 1 is on, and its policy was to toss a coin. The critic values what the team did at 5. With heater 1
# off and the others unchanged, it would say 4. The baseline is then 4.5, and the bracket in
# [the gradient](#eq-coma) is 0.5. For a fair coin, $\nabla \log \pi_1(\text{on})$ is $(-1/2, 1/2)$ over off
# and on, so $g_1 = (-1/4, 1/4)$: on becomes likelier.
#
# Had the heater been off, the bracket would be $-0.5$, and $g_1$ the same. Without the baseline, $g_1$ would
# be $(-2.5, 2.5)$ after on and $(2, -2)$ after off. That has the same mean, and far more noise.

# %% tags=["show"]
settling = schedules.Hyperbolic(clock="visit", power=0.6)
central = agents.CentralisedQ(alpha=settling)
independent = agents.QLearning(alpha=settling)
critic_step = schedules.Hyperbolic(clock="visit", power=0.5, floor=0.1)
coma = agents.COMA(alpha=critic_step, eta=actor_step, trace_decay=0.8, batch=20)

# %%
nb.say(f"""Training episodes last {LENGTH} steps, and values are discounted by {rooms[few].discount:g}.
    Each experiment sets its own exploration and has {repeats} runs.""")

# %% [markdown]
# ## Credit assignment
#
# Let every heater act at random. The value $Q(s, \mathbf{a})$ then varies from draw to draw, and we can
# compute exactly what share of that variance one heater's own action explains. The rest is noise to an
# independent learner. To see what the noise costs, we let independent learners watch a short spell of random
# play, and count how often they prefer the action that is really worse.

# %%
credit = pd.Series({n: exact.credit(rooms[n], uniform[n], visits[n])[0] for n in rooms}, name="credit")


def mistakes(n):
    """The share of its visits on which a learner prefers the action that is really worse."""
    policy = run(rooms[n], independent.replace(epsilon=steady(1)), budget=random_spell).policy
    worse = xr.DataArray(np.eye(2)[replies[n].argmin(axis=1)] * visits[n][:, None], dims=("state", "action"))
    return (policy * worse).sum(["state", "action"]).mean("agent")


wrong = stacked("heaters", SIZES, mistakes)
wrong_percent = {n: stats.interval(100 * wrong.sel(heaters=n)) for n in (few, many)}
more_wrong = stats.difference(wrong.sel(heaters=many), wrong.sel(heaters=few))

# %%
nb.say(f"""A heater's own action explains {credit[few]:.0%} of the variance in a team of {few}, and
    {credit[many]:.0%} in a team of {many} ([the figure](#fig-credit)). After {random_spell:,} steps, a
    learner in the small team prefers the worse action in {wrong_percent[few]:.0f}% of the states, weighted by
    how often they are visited. In the large team that share is {more_wrong.in_words(*CHANGE)}, at
    {wrong_percent[many]:.0f}%.""")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.3)
left.plot(100 * credit, "o--", color=plots.INK, markersize=3.5, linewidth=0.8)
left.set(xlabel="Heaters", ylabel="Variance explained (%)", ylim=(0, None), title="Exact credit")
drawn = plots.band(right, 100 * wrong, color=plots.colour(independent), marker="o", markersize=3.5)
right.set(xlabel="Heaters", ylabel="Worse action preferred (%)", ylim=(0, None), title="Learned mistakes")
right.set_xticks(list(rooms))
nb.figure(
    figure,
    "fig-credit",
    f"""Credit under random play. Left: the share of the variance of the team's action value that one heater's
    action explains. Right: independent Q-learners' mistakes after {random_spell:,} steps. States are
    weighted by how often they are visited.""",
    data={"exact": credit.rename_axis("heaters"), "learned": drawn},
)

# %% [markdown]
# ## Non-stationarity
#
# If the others froze, a heater's Q-learning would converge to a table that we can compute exactly. We stop
# training at intervals and compute that table, to see how far the learner's *goal* moves. Exploration is held
# constant, so all the movement comes from the others' learning. The centralised learner has no such trouble:
# its goal is the team's optimal table, which depends on the room alone.
#
# We follow the *advantage* of switching on, $Q(s, \text{on}) - Q(s, \text{off})$. When its sign changes, the
# better action has *reversed*.

# %%
EXPLORATION, SPAN, EVERY = 0.3, 3000, 150
restless = independent.replace(epsilon=steady(EXPLORATION))


def true_advantage(n):
    """Of switching heater 1 on at the target, against the others as they are at each snapshot."""
    history = run(rooms[n], restless, budget=SPAN, every=EVERY).policy_history
    q = exact.reply_values(rooms[n], exact.with_exploration(rooms[n], history, EXPLORATION), 0, steps=None)
    return q.sel(state=target).diff("action").squeeze("action", drop=True)


goal = stacked("heaters", SIZES, true_advantage)
reversals = (np.sign(goal).diff("time") != 0).sum("time")
shown = reversals.sel(heaters=many).to_series().sort_values(kind="stable").index[repeats // 2]
mean_reversals = {n: stats.interval(reversals.sel(heaters=n)) for n in (few, many)}
more_reversals = stats.difference(reversals.sel(heaters=many), reversals.sel(heaters=few))

# %%
nb.say(f"""In the first {SPAN:,} steps, the better action for heater 1 at the target temperature reverses
    {mean_reversals[few]:.1f} times in a team of {few}. In a team of {many} the count is
    {more_reversals.in_words(*CHANGE)}, at {mean_reversals[many]:.1f} ([the figure](#fig-moving-goal)). These
    are lower bounds, since we look only every {EVERY} steps. A reversal turns what the heater had got right
    there into bad advice.""")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.3, width_ratios=(3, 2))
example = goal.sel(heaters=many, run=shown)
plots.reference(left, 0, color=plots.GREY, linestyle="-")
left.plot(example.time, example, "o--", color=plots.INK, markersize=2.5, linewidth=0.8)
left.set(xlabel="Step", ylabel="$Q$(on) − $Q$(off), exact", title=f"One run with {many} heaters")
drawn = plots.band(
    right, reversals, color=plots.colour(independent), marker="o", markersize=3.5, label="Independent"
)
plots.reference(right, 0, "Centralised", color=plots.colour(central))
right.set(xlabel="Heaters", ylabel="Reversals", xticks=SIZES, title="All runs")
right.legend(loc="upper left")
nb.figure(
    figure,
    "fig-moving-goal",
    f"""The goal of heater 1 moves as its partners learn. Left: the true advantage of switching on at {target}
    degrees, in the run with the median number of reversals; each crossing of zero is one. Right: their mean
    number.""",
    data={"one run": example, "reversals": drawn},
)

# %% [markdown]
# ## The curse of many agents
#
# A centralised learner escapes both problems, and pays with a table of $2^n$ entries for each temperature.
# To isolate that cost, both kinds of learner watch the same random play, so that neither goal moves, and we
# compare each table with its own exact limit. Only the differences between actions decide what a learner
# does, so an error that all the actions of a state share is left out.

# %%
LITTLE, MUCH = 4000, 64_000
RIVALS = {"Centralised": central, "Independent": independent}


def table_error(learner, n):
    """Every LITTLE steps: the root of the errors' variance within states, weighted by visits."""
    joint = learner is central
    limit = exact.value_iteration(rooms[n], steps=None).q / n if joint else replies[n]

    def error(seats):
        table = seats[0].joint_q[:, 0] / n if joint else seats[0].q  # both in one heater's reward
        return np.sqrt(visits[n] @ (table - limit).reshape(len(limit), -1).var(axis=1))

    result = run(
        rooms[n], learner.replace(epsilon=steady(1)), budget=MUCH, every=LITTLE, probes={"error": error}
    )
    return result.error


errors = {name: stacked("heaters", SIZES, functools.partial(table_error, x)) for name, x in RIVALS.items()}
central_few, central_many, alone_few, alone_many = (
    stats.interval(errors[name].sel(time=MUCH, heaters=n)) for name in RIVALS for n in (few, many)
)
growth = float(central_many.estimate / central_few.estimate)
lag = stats.difference(
    errors["Centralised"].sel(time=MUCH, heaters=many), errors["Centralised"].sel(time=LITTLE, heaters=few)
)

# %%
nb.say(f"""From {few} heaters to {many}, the centralised table grows {2 ** (many - few)}-fold. Its error after
    {MUCH:,} steps goes from {central_few:.3f} to {central_many:.2f}, a factor of {growth:.0f}
    ([the figure](#fig-curse)). An independent learner's goes from {alone_few:.3f} to {alone_many:.3f}. With
    all those steps, the centralised learner's error in the large team is
    {lag.in_words("higher than", "lower than")} its error in the small team after only {LITTLE:,}.""")


# %%
def draw_errors(later):
    figure, panels = plots.figure(1, 2, height=2.3, sharey=True)
    drawn = {}
    for axes, side, budget in zip(panels, ("left", "right"), (LITTLE, later), strict=True):
        for name, learner in RIVALS.items():
            style = {"color": plots.colour(learner), "marker": "o", "markersize": 3.5, "label": name}
            drawn[name, side] = plots.band(axes, errors[name].sel(time=budget), **style)
        axes.set(xlabel="Heaters", yscale="log", xticks=SIZES, title=f"After {budget:,} steps")
    panels[0].set_ylabel("Error of the table")
    panels[0].legend(loc="upper left")
    return figure, pd.concat(drawn, names=["learner", "panel"])


nb.slider(
    draw_errors,
    "fig-curse",
    """Root-mean-square error in the differences between action values, against the exact table, in units of
    one heater's reward. On this scale a straight, rising line is exponential growth. Compare the panels to
    see how much of it more experience removes.""",
    {"Training steps on the right": [LITTLE, 2 * LITTLE, 4 * LITTLE, 8 * LITTLE, MUCH]},
    default=MUCH,
)

# %% [markdown]
# ## What the counterfactual baseline does
#
# The baseline in [the gradient](#eq-coma) does not depend on the heater's own action, so it leaves the mean
# of $g_i$ unchanged and affects only its variance. At the uniform policy we compute that variance exactly,
# with no baseline, with the usual baseline $V(s)$, and with COMA's. We also sample it from the learner
# itself, with its actors frozen: once with the exact critic, and once with the critic that it has learned.

# %%
# The exact variance under each baseline, and the variance that a frozen learner samples.
SAMPLES = 40_000
BASELINES = {"none": "None", "state": "State value", "counterfactual": "Counterfactual"}
gradients = {
    (baseline, n): exact.policy_gradient(rooms[n], uniform[n], baseline, visits[n])
    for baseline in BASELINES
    for n in rooms
}
variance = pd.Series({key: gradient.variance[0] for key, gradient in gradients.items()}).unstack(0)
signal = pd.Series({n: (gradients["none", n].mean[0] ** 2).sum() for n in rooms})
frozen = coma.replace(eta=0, epsilon=steady(0))
warm = {n: run(rooms[n], frozen, budget=SAMPLES) for n in SIZES}


def sampled_variance(baseline, critic, n):
    """Of heater 1's gradient, from the running sums that COMA keeps of it and of its square."""
    learner, start = frozen.replace(baseline=baseline == "counterfactual"), warm[n].copy(deep=True)
    if critic == "exact":
        start.agent0_critic[:] = exact.action_values(rooms[n], uniform[n], steps=None)[0].reshape(-1, 2**n)
        learner = learner.replace(alpha=schedules.Hyperbolic(clock="visit", scale=1e-12))
    end = run(rooms[n], learner, budget=SAMPLES, start=start, seed=seed + 1)
    mean, squares = (
        (end[x] - start[x]) / SAMPLES for x in ("agent0_gradient_sum", "agent0_gradient_squares")
    )
    return squares - (mean**2).sum(mean.dims[1:])


sampled = {
    (baseline, critic): stacked("heaters", SIZES, functools.partial(sampled_variance, baseline, critic))
    for baseline in ("none", "counterfactual")
    for critic in ("exact", "learned")
}

# %%
# By what factor does COMA's baseline cut the variance, and do the samples agree?
cut = variance.div(variance["counterfactual"], axis=0)
mismatch = max(
    np.abs(sampled[baseline, "exact"].mean("run").values / variance[baseline][SIZES].values - 1).max()
    for baseline in ("none", "counterfactual")
)
learned_cut = sampled["none", "learned"].mean("run") / sampled["counterfactual", "learned"].mean("run")
samples_needed = variance.div(signal, axis=0)  # for an error as large as the gradient itself

# %%
nb.say(f"""COMA's baseline divides the variance by {cut["none"][few]:.0f} with {few} heaters, and by
    {cut["none"][many]:.0f} with {many} ([the figure](#fig-gradient-variance)). Any baseline near $V(s)$
    removes the value that all joint actions have in common. The counterfactual one also removes the others'
    luck, which is worth a further factor of {cut["state"][few]:.1f} in the small team and
    {cut["state"][many]:.1f} in the large one.

    With the exact critic, the sampled variances are within {mismatch:.1%} of the exact ones
    ([the table](#tab-gradient-variance)). A learned critic adds its own errors, and with {many} heaters
    COMA's baseline then divides the variance by {float(learned_cut.sel(heaters=many)):.0f}. What matters is
    the noise beside the signal. Given the exact critic, to estimate the gradient with an error no larger than
    itself takes {samples_needed["counterfactual"][many]:.0f} independent samples with {many} heaters and
    {samples_needed["counterfactual"][few]:.0f} with {few}. Without a baseline it takes
    {samples_needed["none"][many]:,.0f} and {samples_needed["none"][few]:,.0f}.""")

# %%
figure, axes = plots.figure(height=2.7, width=5.2)
for baseline, line in zip(BASELINES, ("--", ":", "-"), strict=True):
    axes.plot(variance[baseline], line, color=plots.INK, linewidth=0.8)
    axes.text(many + 0.2, variance[baseline][many], BASELINES[baseline], va="center")
for (baseline, critic), values in sampled.items():
    style = (
        {"fmt": "o", "markersize": 4} if critic == "exact" else {"fmt": "s", "markersize": 6, "mfc": "none"}
    )
    for n in SIZES:
        label = f"Sampled, {critic} critic" if (baseline, n) == ("none", few) else None
        spread = stats.interval(values.sel(heaters=n))
        plots.whisker(axes, n, spread, vertical=True, color=plots.colour(coma), label=label, **style)
axes.set(xlabel="Heaters", ylabel="Variance of the gradient", yscale="log", xticks=list(rooms))
axes.set_xlim(few - 0.3, many + 1.7)
axes.legend(loc=(0.4, 0.52))
summary = {" ".join(key): stats.interval(values).to_dataset() for key, values in sampled.items()}
nb.figure(
    figure,
    "fig-gradient-variance",
    """Variance of one heater's gradient estimate at the uniform policy, summed over its logits. Lines are
    exact, one for each baseline. Marks are sampled from COMA, and may hide their 95% intervals.""",
    data={"exact": variance.rename_axis("heaters"), **summary},
)

# %%
rows = [
    {
        "Baseline": BASELINES[baseline],
        "Heaters": n,
        "Exact": variance[baseline][n],
        "Sampled, exact critic": f"{stats.interval(sampled[baseline, 'exact'].sel(heaters=n)):.4f}",
        "Sampled, learned critic": f"{stats.interval(sampled[baseline, 'learned'].sel(heaters=n)):.4f}",
    }
    for baseline in ("none", "counterfactual")
    for n in (few, many)
]
caption = f"Gradient variance, from {SAMPLES:,} steps a run. The learned critic had as many steps beforehand."
nb.table(pd.DataFrame(rows), "tab-gradient-variance", caption, digits=4)

# %% [markdown]
# ## Which organisation learns fastest?
#
# Each team now learns in earnest, with four *budgets*, or numbers of training steps. For all of them,
# exploration falls from 1 to 0.02 over the first half of the budget. The policy that results is scored
# exactly, without exploration.

# %%
BUDGETS = [1000, 3000, 10_000, 30_000]
TEAMS = {
    "Independent": independent,
    "Centralised": central,
    "COMA": coma,
    "COMA, no baseline": coma.replace(baseline=False),
}
optimum = {n: exact.team_optimum(rooms[n]) for n in SIZES}


def share_of_optimum(learner, n, budget):
    falling = schedules.Linear(start=1, end=0.02, duration=budget / LENGTH / 2)
    policy = run(rooms[n], learner.replace(epsilon=falling), budget=budget).policy
    return 100 * exact.evaluate(rooms[n], policy, steps=500).sum("agent") / optimum[n]


scores = {
    (name, n): stacked("budget", BUDGETS, functools.partial(share_of_optimum, learner, n))
    for name, learner in TEAMS.items()
    for n in SIZES
}

# %%
# The largest team, early and late in training.
short, long = BUDGETS[1], BUDGETS[-1]
early, late = ({name: scores[name, many].sel(budget=budget) for name in TEAMS} for budget in (short, long))
optimal = exact.value_iteration(rooms[many], steps=None).q[target]
optimal_actions = np.isclose(optimal, optimal.max()).sum()
early_mean, late_mean = ({name: stats.interval(stage[name]) for name in TEAMS} for stage in (early, late))
lead = {name: stats.difference(early[name], early["Independent"]) for name in ("Centralised", "COMA")}
without_baseline = stats.difference(late["COMA, no baseline"], late["COMA"])

# %%
nb.say(f"""With {many} heaters and {short:,} steps, independent learners reach
    {early_mean["Independent"]:.0f}% of the optimum. The centralised learner's score is
    {lead["Centralised"].in_words(*CHANGE)}, at {early_mean["Centralised"]:.0f}%, and COMA's is
    {lead["COMA"].in_words(*CHANGE)}, at {early_mean["COMA"]:.0f}% ([the figure](#fig-teams)). After {long:,}
    steps COMA reaches {late_mean["COMA"]:.0f}%; without its baseline its score is
    {without_baseline.in_words(*CHANGE)}, at {late_mean["COMA, no baseline"]:.0f}% ([the table](#tab-teams)).

    This room is forgiving, which limits what the comparison shows. Only the number of heaters that are on
    matters, so at the target {optimal_actions} of the {optimal.size} joint actions
    are optimal. So a team can act well long before its tables are accurate.
    [The coordination games](05_coordination.ipynb) punish miscoordination far harder.""")

# %%
figure, panels = plots.figure(1, len(SIZES), height=2.6, sharey=True)
drawn = {}
for axes, n in zip(panels, SIZES, strict=True):
    plots.reference(axes, 100, "Optimum")
    for name, learner in TEAMS.items():
        line = "-" if getattr(learner, "baseline", True) else ":"
        drawn[name, n] = plots.band(axes, scores[name, n], color=plots.colour(learner), ls=line, label=name)
    axes.set(xscale="log", xlabel="Training steps", title=f"{n} heaters")
panels[0].set_ylabel("Exact return (% of optimum)")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
nb.figure(
    figure,
    "fig-teams",
    "What each team's policy earns after training. Compare the panels to see what a larger team costs.",
    data=pd.concat(drawn, names=["team", "heaters"]),
)

# %%
columns = {
    f"{n} heaters": {name: f"{stats.interval(scores[name, n].sel(budget=long)):.1f}" for name in TEAMS}
    for n in SIZES
}
caption = f"Exact return after {long:,} steps of training, as a percentage of the optimum."
nb.table(pd.DataFrame(columns).rename_axis("Team"), "tab-teams", caption)

# %%
nb.finding(f"""As a team grows from {few} heaters to {many}, the share of the variance in its value that one
    heater's action explains goes from {credit[few]:.0%} to {credit[many]:.0%}. One learner that commands them
    all avoids that problem, but the error of its table is multiplied by {growth:.0f}. With {many} heaters and
    {short:,} steps of training that learner earns {early_mean["Centralised"].estimate:.0f}% of the most that
    is possible, and heaters that each learn alone earn {early_mean["Independent"].estimate:.0f}%.""")

# %% [markdown]
# ## Exercises
#
# 1. In a game with one state, $n$ agents each pick 0 or 1 at random, and all are paid the sum. Work out by
#    hand one agent's share of the variance, and the variance of its gradient under each of the three
#    baselines. Check with `exact.credit` and `exact.policy_gradient`.
#    [Solution](../solutions/companion/03_many_heaters.ipynb#Exercise-1)
# 2. Add 100 to every reward of the room with two heaters. Which of the three gradient variances change?
#    [Solution](../solutions/companion/03_many_heaters.ipynb#Exercise-2)
# 3. In `envs.heaters("mixed")` the two heaters have different targets, and `CentralisedQ` maximises the sum
#    of their rewards. Train it there for 1000 episodes of 500 steps, with the `epsilon` of
#    `agents.BERKA_2018`. How close does it come to the optimum, how does it share the reward, and would
#    either heater disobey it if it could?
#    [Solution](../solutions/companion/03_many_heaters.ipynb#Exercise-3)
