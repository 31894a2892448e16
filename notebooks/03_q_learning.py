# %% [markdown]
# # Results: Q-learning

# %% tags=["notebook-only"]
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown] tags=["notebook-only"]
# Can two heaters learn to hold a room at a temperature, if neither knows how the room works or what the other
# does? We write Q-learning in NumPy, work an update by hand, watch its table fill, and then run it at scale.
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

# %% [markdown]
# ## The algorithm
#
# Each heater runs Q-learning on its own, as if the other were part of the room. It keeps a table $Q(s, a)$
# of the discounted rewards that it expects after setting its own switch to $a$ at temperature $s$. The table
# starts at zero, and the chance $\varepsilon_t$ of exploring falls from one episode $t$ to the next. At every
# step:
#
# 1. With probability $\varepsilon_t$, it picks off or on at random. Otherwise it picks the action with the
#    larger $Q(s, a)$, and breaks a tie at random.
# 2. It sees its reward $r$ and the new temperature $s'$, but not what the other heater did.
# 3. It moves $Q(s, a)$ towards $r$ plus the discounted best value at $s'$, which is
#    [the Q-learning update](01_theory.ipynb#eq-q-update). The last step of an episode is treated like any
#    other, since the room does not end there.
#
# Each run has a random stream of its own, derived from the seed and the run's number, so no result depends
# on the number of threads.

# %% tags=["parameters"]
episodes = 5000  # Episodes in a run; the heaters keep what they learn from one to the next
steps = 500  # Steps in an episode; at each, both heaters choose off or on
runs = 20  # Independent repeats of an experiment, each from empty tables
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
alpha = 0.9  # Learning rate: the share of the way that a value moves towards each new estimate
gamma = 0.9  # Discount: what a reward is worth if it comes one step later
exploration = 200  # Episodes k of purely random play; after them, the chance of a random action falls
decay = 0.95  # Share c of its temperature that the room keeps from one step to the next
noise_sd = 0.25  # Standard deviation of the random change in temperature at each step, in degrees
targets = (11, 14)  # Targets of the two heaters in the mixed game: the temperature at which each is paid
cooperative_target = 13  # Temperature at which both heaters are paid in the cooperative game
start = 9  # Temperature at the start of every episode

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, exact, plots, replication, schedules, stats, train
from heaters_lib import notebook as nb
from heaters_lib.plots import room
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %% [markdown] tags=["teaching"]
# #### The rule
#
# A reward often comes several steps after the action that earned it. So a heater ranks its actions by their
# *value*: $Q(s, a)$ estimates all the reward that follows action $a$ at temperature $s$, if the heater does
# its best from then on. A reward $n$ steps later counts $\gamma^n$ times as much, where $\gamma < 1$ is the
# *discount*.
#
# One step, from $s$ to $s'$ with reward $r$, gives a fresh estimate of that value: the reward, plus the
# discounted value of the best action at $s'$. The heater moves one entry of its table a share $\alpha$, the
# *learning rate*, of the way there:
#
# $$Q(s, a) \leftarrow Q(s, a)
# + \alpha \Big[ \underbrace{r + \gamma \max_{a'} Q(s', a')}_{\text{fresh estimate}} - Q(s, a) \Big].$$
#
# The action with the largest value is called *greedy*. A heater that took no other might never find a better
# one, so with probability $\varepsilon$ it explores instead. In episode $t = 0, 1, \dots$ that is
# $\varepsilon_t = \min(1, k / (t + 1))$: the first $k$ episodes are wholly random.


# %% tags=["teaching", "show"]
class QLearner:
    def __init__(self, n_states, n_actions, alpha, gamma):
        self.q = np.zeros((n_states, n_actions))
        self.alpha, self.gamma = alpha, gamma

    def act(self, s, epsilon, rng):
        values = self.q[s]
        if rng.random() < epsilon:
            return rng.integers(len(values))  # any action, the greedy one included
        best = np.flatnonzero(values == values.max())
        return best[rng.integers(len(best))]  # a tie is broken at random

    def learn(self, s, a, r, s_next, over=False):
        future = 0 if over else self.q[s_next].max()  # nothing follows the end of a game
        self.q[s, a] += self.alpha * (r + self.gamma * future - self.q[s, a])


# %% [markdown] tags=["teaching"]
# #### One update by hand
#
# Suppose that the target is 13 degrees, and a new heater is on for three separate steps. The first goes from
# 12 degrees to 13, and pays 1. The second goes from 11 to 12, and the third stays at 12; they pay nothing.

# %% tags=["teaching", "show"]
ON = 1
novice = QLearner(20, 2, alpha, gamma)
novice.learn(s=12, a=ON, r=1, s_next=13)
novice.learn(s=11, a=ON, r=0, s_next=12)

old, best_next = novice.q[12, ON], novice.q[12].max()  # the third update, by hand
fresh = 0 + gamma * best_next
new = old + alpha * (fresh - old)

novice.learn(s=12, a=ON, r=0, s_next=12)  # and by the code

# %% tags=["teaching"]
nb.say(rf"""With $\alpha = {alpha:g}$ and $\gamma = {gamma:g}$, and every entry zero at first:

    $$\begin{{aligned}}
    Q(12, \text{{on}}) &\leftarrow 0 + {alpha:g} \, [1 + {gamma:g} \times 0 - 0] = {old:.3g} \\
    Q(11, \text{{on}}) &\leftarrow 0 + {alpha:g} \, [0 + {gamma:g} \times {old:.3g} - 0]
    = {novice.q[11, ON]:.3g} \\
    Q(12, \text{{on}}) &\leftarrow {old:.3g} + {alpha:g} \, [0 + {gamma:g} \times {best_next:.3g} - {old:.3g}]
    = {new:.3g}
    \end{{aligned}}$$

    The first step records a reward. The second is paid nothing, and takes its value from the state that it
    reaches: this is how credit travels back. The third falls short of what the table promised, so the entry
    goes down. `learn` leaves {novice.q[12, ON]:.3g} there too.""")

# %% [markdown] tags=["teaching"]
# #### Two learners in the room
#
# Each heater is a `QLearner` with a table of its own. They meet only in the room. Here is a small run of the
# cooperative hard game: 200 episodes of 50 steps, with $k = 10$.


# %% tags=["teaching", "show"]
def room_step(s, actions, rng):
    """The next temperature, each heater's reward, and whether the game is over."""
    noisy = decay * s + 0.65 * sum(actions) - 0.02 + noise_sd * rng.standard_normal()
    s_next = min(max(round(noisy), 0), 19)
    return s_next, [float(s_next == cooperative_target)] * 2, False


def episode(learners, step, s, length, epsilon, rng):
    """Play and learn for `length` steps from state s. Gives the sum of all rewards."""
    total = 0
    for _ in range(length):
        actions = [learner.act(s, epsilon, rng) for learner in learners]  # all choose first
        s_next, rewards, over = step(s, actions, rng)
        for learner, a, r in zip(learners, actions, rewards, strict=True):
            learner.learn(s, a, r, s_next, over)
        s, total = s_next, total + sum(rewards)
        if over:
            break
    return total


rng = np.random.default_rng(seed)
pair = [QLearner(20, 2, alpha, gamma) for _ in range(2)]
returns, tables = [], {0: np.zeros((2, 20, 2))}
for t in range(200):
    returns.append(episode(pair, room_step, start, 50, epsilon=min(1, 10 / (t + 1)), rng=rng))
    tables[t + 1] = np.array([heater.q for heater in pair])  # a copy: [heater, temperature, action]

# %% [markdown] tags=["teaching"]
# Drag [the figure](#fig-q-table) to watch the two tables fill.


# %% tags=["teaching"]
def draw_tables(played):
    lowest = np.clip(cooperative_target - 5, 0, 11)
    shown = range(lowest, lowest + 9)
    rows = [f"Heater {heater}, {action}" for heater in (1, 2) for action in ("off", "on")]
    values = tables[played][:, shown].transpose(0, 2, 1).reshape(4, -1)
    figure, axes = plots.figure(height=1.9)
    axes.pcolormesh(shown, range(4), values, cmap="Blues", vmin=0, vmax=2 * tables[200].max() + 1)
    for (row, column), value in np.ndenumerate(values):
        greedy = value > values[row + 1 - 2 * (row % 2), column]  # than the heater's other action
        style = {"weight": "bold"} if greedy else {"alpha": 0.7}
        axes.text(shown[column], row, f"{value:.2f}" if value else "0", ha="center", va="center", **style)
    plots.reference(axes, 1.5, linestyle="-")
    ticks = [f"{s} (target)" if s == cooperative_target else str(s) for s in shown]
    axes.set(xlabel="Temperature", xticks=shown, xticklabels=ticks, ylim=(3.5, -0.5))
    axes.set_yticks(range(4), rows)
    return figure, pd.DataFrame(values.T, pd.Index(shown, name="temperature"), rows)


nb.slider(
    draw_tables,
    "fig-q-table",
    """Both heaters' tables near the target, with each greedy action in bold. An entry leaves zero only by a
    step that is paid, or that reaches a state which already has value. See the values spread outwards from
    the target.""",
    {"Episodes played": [0, 1, 2, 10, 50, 200]},
    default=2,
)

# %% tags=["teaching"]
last_values = tables[200][:, cooperative_target]  # [heater, action], at the target
choices = np.select([np.diff(last_values) > 0, np.diff(last_values) < 0], ["on", "off"], "either").ravel()
ceiling = 1 / (1 - gamma)

# %% tags=["teaching"]
nb.say(rf"""To read a policy from a table, take the larger entry of each pair. After 200 episodes, at the
    target, heater 1 chooses {choices[0]} and heater 2 chooses {choices[1]}; neither has ever seen the other's
    switch. Heater 1's larger value there is {max(last_values[0]):.2f}. A heater that was paid at every step
    for ever would have $1 + \gamma + \gamma^2 + \dots = 1 / (1 - \gamma) = {ceiling:g}$.""")

# %% [markdown] tags=["teaching"]
# #### The library's learner is the same one
#
# The experiment needs millions of steps, so it uses the library's compiled `agents.QLearning`, through
# `train`. We check it against ours in two ways. First we record an episode of the library's, and feed the
# same steps to our `learn`. Then we let the library repeat our small run, with random numbers of its own.

# %% tags=["teaching", "show"]
constants = {"decay": decay, "noise_sd": noise_sd, "start": start}
game = envs.heaters("cooperative", "hard", targets=(cooperative_target,) * 2, **constants)
compiled = agents.QLearning(alpha=alpha, gamma=gamma, epsilon=schedules.Hyperbolic(scale=10))

record = train(game, compiled, episodes=1, steps=2000, runs=1, seed=seed, trace=0).sel(run=0)
s, a, r = record.trace_state.values, record.trace_action.values, record.trace_reward.values
copies = [QLearner(20, 2, alpha, gamma) for _ in range(2)]
for t in range(2000):
    for i, copy in enumerate(copies):
        copy.learn(int(s[t]), int(a[t, i]), r[t, i], int(s[t + 1]))
table_gap = abs(np.array([copy.q for copy in copies]) - record.q.values).max()

our_plateau = np.mean(returns[-20:])
its_plateaus = replication.level(train(game, compiled, episodes=200, steps=50, runs=40, seed=seed)).values
random_return = exact.evaluate(game, exact.uniform_policy(game), 50).sum()
best_return = exact.team_optimum(game, 50)

# %% tags=["teaching"]
nb.say(f"""After the same 2000 steps, the tables {"agree" if table_gap < 1e-9 else "differ"}: the largest
    difference is {table_gap:.1g}. Our small run's plateau is {our_plateau:.1f},
    {"inside" if min(its_plateaus) <= our_plateau <= max(its_plateaus) else "outside"} the range of the
    library's {len(its_plateaus)} runs, {min(its_plateaus):.1f} to {max(its_plateaus):.1f}. In episodes of
    that length, random play earns {random_return:.1f} and the optimum is {best_return:.1f}.""")

# %% [markdown] tags=["teaching"]
# #### A game of your own
#
# Number its states and each player's actions from 0, and write a function like `room_step`. `QLearner` and
# `episode` stay as they are. Return `True` for `over` only if the game itself has ended, as at a goal; an
# episode that merely runs out of steps is not over. A game of one move, played again and again, has the
# single state 0 and needs no future, so give it $\gamma = 0$. If rewards are noisy, take a small $\alpha$,
# such as 0.1, so that each value averages many steps.
#
# #### The experiment
#
# Now at full size, in all four modes. `Hyperbolic` is the schedule $\varepsilon_t$, and `trace` records one
# episode step by step.

# %%
games = replication.rooms(targets, cooperative_target, decay=decay, noise_sd=noise_sd, start=start)
traced = episodes * 4 // 5  # the 2018 report shows episode 4000 of 5000

# %% tags=["show"]
epsilon = schedules.Hyperbolic(scale=exploration)
learner = agents.QLearning(alpha=alpha, gamma=gamma, epsilon=epsilon)
results = {
    mode: train(game, learner, episodes, steps, runs, seed, workers, trace=traced - 1)
    for mode, game in games.items()
}

# %% [markdown]
# ## Returns during training

# %%
# For each mode: the median plateau ("training") and frozen value ("exact"), with random play and the optimum.
scores = replication.scores(games, results)
shared, mixed = scores.loc["cooperative hard"], scores.loc["mixed hard"]

hard = {mode: results[mode] for mode in ("cooperative hard", "mixed hard")}
plateaus = stats.plateau(hard["mixed hard"])  # [run, heater]
heaters = plateaus.mean("run").values
lead = stats.interval(plateaus @ replication.FIRST_MINUS_SECOND)

# %%
nb.say(rf"""With $\alpha = {alpha:g}$, $\gamma = {gamma:g}$ and hard rewards, the median plateau is
    {shared.training:.0f} in the cooperative game, where the optimum is {shared.optimum:.0f}. In the mixed
    game it is {mixed.training:.0f}, where the optimum is {mixed.optimum:.0f} and random play earns
    {mixed.random:.0f} ([the figure](#fig-q-boxes)). There heater 1 earns {heaters[0]:.0f} on average, which
    is {lead.in_words()} the {heaters[1]:.0f} of heater 2 ([the figure](#fig-q-heaters)).""")

# %%
figure, data = room.training_boxes(games, results, plots.colour(learner))
nb.figure(
    figure,
    "fig-q-boxes",
    f"""Q-learning: the sum of both heaters' returns in single episodes. A box spans the middle half of the
    {runs} runs, and its whiskers reach up to 1.5 box heights further. Compare each level with the dashed
    optimum. Panels (a), (b) and (c) mirror Figures 2, 3 and 9 of the 2018 report, which does not show
    (d).""",
    data=data,
)
figure, data = room.heater_curves(games, hard)
nb.figure(
    figure,
    "fig-q-heaters",
    """Q-learning: each heater's mean return, with its 95% interval (mirrors Figures 7 and 11 of the 2018
    report). In the cooperative game the two lines coincide, since the heaters are always paid together. A
    curve may still be rising at its plateau, as exploration is still falling.""",
    data=data,
)

# %% [markdown]
# ## What was learned
#
# Returns during training mix three things: the policy, the exploration around it, and its changes from step
# to step. To see the first alone, we freeze each run's final greedy policies and compute their value exactly.

# %%
nb.table(
    replication.presented(scores),
    "tab-q-scores",
    """Q-learning: sums of returns. The plateau is measured while training; the frozen value is exact, and has
    no exploration. Both are medians over runs.""",
    digits=0,
)
figure, data = room.learned_policies(games, results)
nb.figure(
    figure,
    "fig-q-policies",
    """Q-learning: the final policies, as means over runs with 95% intervals, and where they keep the room. A
    value between 0 and 1 means that runs disagree, or that a heater's two values are equal, as where it has
    never been.""",
    data=data,
)

# %%
# Each run's frozen value, and how far that lies from its plateau.
frozen = {
    mode: exact.evaluate(games[mode], result.policy, steps).sum("agent") for mode, result in hard.items()
}
change = {mode: stats.interval(frozen[mode] - replication.level(result)) for mode, result in hard.items()}
frozen_shared, frozen_mixed = frozen["cooperative hard"].values, frozen["mixed hard"].values
shared_mean, mixed_mean = frozen_shared.mean(), frozen_mixed.mean()
shared_plateau, mixed_plateau = (replication.level(result).mean().item() for result in hard.values())
perfect = (frozen_shared >= 0.99 * shared.optimum).sum()

# %%
nb.say(f"""In the cooperative game with hard rewards, {perfect} of {runs} runs end on a pair of policies that
    is within 1% of the optimum, and the worst pair is worth {min(frozen_shared):.0f}
    ([the table](#tab-q-scores), [the figure](#fig-q-policies)). The frozen pairs' mean of {shared_mean:.0f}
    is {change["cooperative hard"].in_words()} the mean plateau of {shared_plateau:.0f}: the difference is
    {change["cooperative hard"]:.0f}.

    In the mixed game the frozen pairs are worth from {min(frozen_mixed):.0f} to {max(frozen_mixed):.0f}.
    Their mean of {mixed_mean:.0f} is {change["mixed hard"].in_words()} the mean plateau of
    {mixed_plateau:.0f}, and random play earns {mixed.random:.0f}. The last table of a run is only a snapshot:
    the learning rate never falls, and each update replaces {100 * alpha:g}% of an entry.""")

# %%
figure, data = room.temperatures(games, hard, {"cooperative hard": steps, "mixed hard": 100})
nb.figure(
    figure,
    "fig-q-trace",
    f"""Q-learning: the temperature in episode {traced} of the first run, of which (b) shows at most 100
    steps. Panel (a) mirrors Figure 8 of the 2018 report.""",
    data=data,
)

# %%
# The share of the recorded steps that end at the target.
held = np.mean(hard["cooperative hard"].trace_state.values[:, 1:] == cooperative_target)

# %%
nb.say(f"""[The figure](#fig-q-trace) follows one episode. Over all runs, the cooperative heaters hold the
    room at {cooperative_target} degrees for {held:.0%} of that episode.""")

# %% tags=["notebook-only"]
nb.finding(f"""Paid only at a shared target, two Q-learners come to earn {shared.training.estimate:.0f} an
    episode, where random play earns {shared.random:.0f} and the best possible is {shared.optimum:.0f}. With a
    target each, they earn {mixed.training.estimate:.0f} of a possible {mixed.optimum:.0f}.""")

# %% [markdown]
# ## Exercises
#
# 1. Set `epsilon=0` in the small run, so that the heaters never explore. Do they still find the target? Now
#    also break ties with `values.argmax()`. What happens, and why?
#    [Solution](solutions/03_q_learning.ipynb#Exercise-1)
# 2. In the prisoner's dilemma, two players each cooperate or defect. Both get 3 if both cooperate, and 1 if
#    both defect; a lone defector gets 5, and its partner 0. Write its `step`, and let two `QLearner`s play
#    5000 times at random, with $\alpha = 0.01$ and $\gamma = 0$. Predict their tables first.
#    [Solution](solutions/03_q_learning.ipynb#Exercise-2)
# 3. Give `train` a list of two learners: a Q-learner, and `agents.Fixed([0, 1])`, a heater that is always on.
#    In the cooperative hard game, use `exact.best_response_gain` to count the runs that end with a policy
#    within 1 of the best return. Compare this notebook's $\alpha = 0.9$ with $\alpha = 0.05$, and explain the
#    difference.
#    [Solution](solutions/03_q_learning.ipynb#Exercise-3)
