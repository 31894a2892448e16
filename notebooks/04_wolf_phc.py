# %% [markdown]
# # Results: WoLF-PHC
#
# ## The algorithm
#
# A Q-learner's policy jumps whenever two values change places. *Policy hill-climbing* (PHC) keeps a mixed
# policy $\pi$ beside $Q$, and moves it towards the greedy action in small steps. *Win or learn fast* (WoLF)
# makes the step small when the agent is doing well and large when it is not, which gives the other agent time
# to adapt ([Bowling and Veloso, 2002](references.md#bowling2002)). The agent sees no more than a Q-learner
# does.
#
# The policy starts uniform. At every step the agent explores with probability $\varepsilon_t$ and otherwise
# draws its action from $\pi(\cdot \mid s)$. It applies [the Q-learning update](01_theory.ipynb#eq-q-update),
# adds one to its count $C(s)$ of visits, and updates the average $\bar\pi$ of its past policies:
#
# <a id="eq-average"></a>
# $$\bar\pi(a \mid s) \leftarrow \bar\pi(a \mid s) + \frac{\pi(a \mid s) - \bar\pi(a \mid s)}{C(s)}.$$
#
# It is *winning* if its policy is now worth more than that average:
#
# <a id="eq-winning"></a>
# $$\sum_a \pi(a \mid s) \, Q(s, a) > \sum_a \bar\pi(a \mid s) \, Q(s, a).$$
#
# It then moves probability from the worse action to the better one, as far as there is any to move:
# $\delta_w$ if it is winning, and $\delta_l$ otherwise.
#
# The 2018 report, in both its text and its code, leaves out the first term on the right of
# [the equation](#eq-average). Its "average" then fades to zero. Since no reward here is negative, the agent
# almost always counts as winning once its values are above zero, and the method is close to plain PHC with
# the step $\delta_w$. We run both versions, and call the report's *as printed*.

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

from heaters_lib import agents, plots, replication, schedules, stats, train
from heaters_lib import notebook as nb
from heaters_lib.plots import room
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %%
games = replication.rooms(targets, cooperative_target, decay=decay, noise_sd=noise_sd, start=start)
traced = episodes * 4 // 5  # the 2018 report shows episode 4000 of 5000
shared = {"alpha": alpha, "gamma": gamma, "epsilon": schedules.Hyperbolic(scale=exploration)}
size = episodes, steps, runs, seed, workers

# %% tags=["show"]
wolf = agents.WoLFPHC(delta_win=delta_win, delta_lose=delta_lose, **shared)
as_printed = wolf.replace(as_printed=True)
results = {mode: train(games[mode], wolf, *size, trace=traced - 1) for mode in games}
printed = {mode: train(games[mode], as_printed, *size) for mode in games}

# %% [markdown]
# ## Returns during training

# %%
scores, printed_scores = replication.scores(games, results), replication.scores(games, printed)
hard = {mode: results[mode] for mode in ("cooperative hard", "mixed hard")}
lead = stats.interval(stats.plateau(hard["mixed hard"]) @ replication.FIRST_MINUS_SECOND)
heaters = stats.plateau(hard["mixed hard"]).mean("run").values
nb.say(rf"""With $\delta_w = {delta_win:g}$, $\delta_l = {delta_lose:g}$ and hard rewards, the median plateau
    is {scores.training["cooperative hard"]:.0f} in the cooperative game and
    {scores.training["mixed hard"]:.0f} in the mixed one ([the figure](#fig-wolf-boxes)). In the mixed game
    heater 1 earns {heaters[0]:.0f} on average, which is {lead.in_words()} the {heaters[1]:.0f} of
    heater 2 ([the figure](#fig-wolf-heaters)). [The figure](#fig-wolf-trace) follows the room through one
    episode.""")

# %%
figure, data = room.training_boxes(games, results, plots.colour(wolf), printed, plots.colour(as_printed))
nb.figure(
    figure,
    "fig-wolf-boxes",
    """WoLF-PHC: the sum of both heaters' returns in single episodes, drawn as in
    [the box plots of Q-learning](03_q_learning.ipynb#fig-q-boxes). The line is the median of the version as
    printed. Panels (a), (b) and (c) mirror Figures 4, 5 and 10 of the 2018 report.""",
    data=data,
)
figure, data = room.heater_curves(games, hard)
nb.figure(
    figure,
    "fig-wolf-heaters",
    "WoLF-PHC: each heater's mean return (mirrors Figures 6 and 12 of the 2018 report).",
    data=data,
)
figure, data = room.temperatures(games, hard, {"cooperative hard": steps, "mixed hard": 100})
nb.figure(
    figure,
    "fig-wolf-trace",
    f"""WoLF-PHC: the temperature in episode {traced} of the first run. Panel (b) mirrors Figure 13 of the
    2018 report.""",
    data=data,
)

# %% [markdown]
# ## What was learned

# %%
both = {"correct": replication.presented(scores), "as printed": replication.presented(printed_scores)}
both = pd.concat(both, names=["Version"]).swaplevel().loc[[mode.capitalize() for mode in games]]
nb.table(
    both,
    "tab-wolf-scores",
    """WoLF-PHC: sums of returns, as medians over runs. The plateau is measured while training; the frozen
    value is exact, and has no exploration.""",
    digits=0,
)
figure, data = room.learned_policies(games, results)
nb.figure(
    figure,
    "fig-wolf-policies",
    "WoLF-PHC: the final policies, averaged over runs, and where they keep the room.",
    data=data,
)
nb.say(f"""Frozen, and without exploration, the median pair of policies is worth
    {scores.exact["cooperative hard"].estimate:.0f} of a possible {scores.optimum["cooperative hard"]:.0f} in
    the cooperative game with hard rewards, and {scores.exact["mixed hard"].estimate:.0f} of
    {scores.optimum["mixed hard"]:.0f} in the mixed one ([the table](#tab-wolf-scores),
    [the figure](#fig-wolf-policies)).""")

# %% [markdown]
# ## Does the misprint matter?

# %%
level = replication.level
gaps = {mode: stats.difference(level(results[mode]), level(printed[mode]), np.median) for mode in hard}
plain = {mode: level(train(games[mode], agents.PHC(delta=delta_win, **shared), *size)) for mode in hard}
alike = all(
    replication.near(np.median(plain[m]), printed_scores.training[m].estimate, 0.01).holds for m in hard
)
if delta_win == delta_lose:
    lesson = "With equal steps the three are one method, so these runs cannot say what the misprint does."
elif alike:
    lesson = """They agree to 1%, so here the printed version owes next to nothing to the variable step, which
    the 2018 report credits."""
else:
    lesson = "They differ by more than 1% in at least one game."
nb.say(f"""In the cooperative game with hard rewards, the correct version's median plateau is
    {gaps["cooperative hard"].in_words("higher than", "lower than")} that of the printed one: the
    difference is {gaps["cooperative hard"]:.0f}. In the mixed game it is
    {gaps["mixed hard"].in_words("higher than", "lower than")} the printed one's, with a difference
    of {gaps["mixed hard"]:.0f}. Plain PHC, which has no notion of winning, reaches
    {np.median(plain["cooperative hard"]):.0f} and {np.median(plain["mixed hard"]):.0f} in the two games, and
    the printed version {printed_scores.training["cooperative hard"].estimate:.0f} and
    {printed_scores.training["mixed hard"].estimate:.0f}. {lesson}""")

# %% [markdown]
# ## Exercises
#
# 1. Every table is in the result. Look at `agent0_average` in a printed and in a correct run, and confirm
#    that only one of them is a policy.
# 2. Show that WoLF-PHC with `delta_lose` equal to `delta_win` gives the very same returns as `agents.PHC`.
# 3. Train Q-learning and WoLF-PHC on the cooperative hard game with `alpha=0.1`. What is left of the
#    difference?
