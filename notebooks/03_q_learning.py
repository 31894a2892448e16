# %% [markdown]
# # Results: Q-learning
#
# ## The algorithm
#
# Each heater runs Q-learning on its own, as if the other were part of the room. It keeps a table $Q(s, a)$
# over the temperature and its own switch, which starts at zero. At every step:
#
# 1. With probability $\varepsilon_t$, it picks off or on at random. Otherwise it picks the action with the
#    larger $Q(s, a)$, and breaks a tie at random.
# 2. It sees its reward $r$ and the new temperature $s'$, but not what the other heater did.
# 3. It applies [the Q-learning update](01_theory.ipynb#eq-q-update). The last step of an episode is treated
#    like any other, since the room does not end there.
#
# Each run has a random stream of its own, derived from the seed and the run's number, so no result depends
# on the number of threads.

# %% tags=["parameters"]
episodes = 5000  # Episodes in a run
steps = 500  # Steps in an episode
runs = 20  # Independent runs of an experiment
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
alpha = 0.9  # Learning rate of the action values
gamma = 0.9  # Discount factor
exploration = 200  # Episodes of purely random play, before epsilon starts to fall
decay = 0.95  # Share of its temperature the room keeps
noise_sd = 0.25  # Standard deviation of the room’s noise, in degrees
targets = (11, 14)  # Targets of the two heaters in the mixed game
cooperative_target = 13  # Target of both heaters in the cooperative game
start = 9  # Temperature at the start of an episode

# %%
import numpy as np

from heaters_lib import agents, exact, plots, replication, schedules, stats, train
from heaters_lib import notebook as nb
from heaters_lib.plots import room
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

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
scores = replication.scores(games, results)
shared, mixed = scores.loc["cooperative hard"], scores.loc["mixed hard"]
hard = {mode: results[mode] for mode in ("cooperative hard", "mixed hard")}
lead = stats.interval(stats.plateau(hard["mixed hard"]) @ replication.FIRST_MINUS_SECOND)
heaters = stats.plateau(hard["mixed hard"]).mean("run").values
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
    """Q-learning: each heater's mean return (mirrors Figures 7 and 11 of the 2018 report). In the cooperative
    game the two lines coincide, since the heaters are always paid together.""",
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
    """Q-learning: the final policies, averaged over runs, and where they keep the room. A value between 0 and
    1 means that runs disagree, or that a heater's two values are equal, as where it has never been.""",
    data=data,
)

# %%
frozen = {
    mode: exact.evaluate(games[mode], result.policy, steps).sum("agent") for mode, result in hard.items()
}
perfect = int((frozen["cooperative hard"] >= 0.99 * shared.optimum).sum())
change = {mode: stats.interval(frozen[mode] - replication.level(result)) for mode, result in hard.items()}
nb.say(f"""In the cooperative game with hard rewards, {perfect} of {runs} runs end on a pair of policies that
    is within 1% of the optimum, and the worst pair is worth {float(frozen["cooperative hard"].min()):.0f}
    ([the table](#tab-q-scores), [the figure](#fig-q-policies)). On average a frozen pair earns
    {float(frozen["cooperative hard"].mean()):.0f}, {change["cooperative hard"].in_words()} the
    mean plateau. In the mixed game the frozen pairs are worth from {float(frozen["mixed hard"].min()):.0f} to
    {float(frozen["mixed hard"].max()):.0f}, and their mean of {float(frozen["mixed hard"].mean()):.0f} is
    {change["mixed hard"].in_words()} the mean plateau. The last table of a run is only a snapshot:
    the step size never shrinks, and each update replaces {100 * alpha:g}% of an entry.""")

# %%
figure, data = room.temperatures(games, hard, {"cooperative hard": steps, "mixed hard": 100})
nb.figure(
    figure,
    "fig-q-trace",
    f"""Q-learning: the temperature in episode {traced} of the first run. Panel (a) mirrors Figure 8 of the
    2018 report.""",
    data=data,
)
held = np.mean(hard["cooperative hard"].trace_state.values[:, 1:] == cooperative_target)
nb.say(f"""[The figure](#fig-q-trace) follows one episode. Over all runs, the cooperative heaters hold the
    room at {cooperative_target} degrees for {held:.0%} of that episode.""")

# %% [markdown]
# ## Exercises
#
# 1. Train on the cooperative hard game with `alpha=0.1`. How much of the gap between the plateau and the
#    optimum closes? How much of the rest is exploration? (`exact.with_exploration` gives it exactly.)
# 2. Seat `agents.Fixed([0, 1])`, a heater that is always on, beside a Q-learner in the cooperative game.
#    Check with `exact.best_response_gain` that the learner finds a best reply.
