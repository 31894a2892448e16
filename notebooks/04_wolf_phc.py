# %% [markdown]
# # Results: WoLF-PHC

# %% tags=["notebook-only"]
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown] tags=["notebook-only"]
# Does a learner do better if it changes its mind gradually, and faster when it is losing? We write WoLF-PHC
# in NumPy, work a winning and a losing update by hand, see what its two speeds are for, and run it at scale.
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
#
# **Q-learning**, on which WoLF-PHC builds, keeps a table of *values*. $Q(s, a)$ estimates all the reward that
# follows action $a$ in state $s$, where a reward $n$ steps later counts $\gamma^n$ times as much. Each step
# moves one value a share $\alpha$, the *learning rate*, towards a fresh estimate. The action with the largest
# value is called *greedy*, and a Q-learner takes it unless it explores.

# %% [markdown]
# ## The algorithm
#
# A Q-learner's policy jumps whenever two values change places. *Policy hill-climbing* (PHC) keeps, beside
# $Q$, a probability $\pi(a \mid s)$ for each action, and moves it towards the greedy action in small steps.
# *Win or learn fast* (WoLF) makes the step small when the agent is doing well and large when it is not, which
# gives the other agent time to adapt ([Bowling and Veloso, 2002](references.md#bowling2002)). The agent sees
# no more than a Q-learner does.
#
# The policy starts uniform. At every step the agent explores with probability $\varepsilon_t$ and otherwise
# draws its action from $\pi(\cdot \mid s)$. It applies [the Q-learning update](01_theory.ipynb#eq-q-update),
# adds one to its count $C(s)$ of visits, and updates the average $\bar\pi$ of its past policies:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-average</h6>
#
# $$\bar\pi(a \mid s) \leftarrow \bar\pi(a \mid s) + \frac{\pi(a \mid s) - \bar\pi(a \mid s)}{C(s)}.$$
#
# It is *winning* if its policy is now worth more than that average:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-winning</h6>
#
# $$\sum_a \pi(a \mid s) \, Q(s, a) > \sum_a \bar\pi(a \mid s) \, Q(s, a).$$
#
# It then moves probability from the worse action to the better one, as far as there is any to move:
# the small step $\delta_w$ if it is winning, and the large step $\delta_l$ otherwise.
#
# The 2018 report, in both its text and its code, leaves out the first term on the right of
# [the equation](#eq-average). Its "average" then fades to zero. Since no reward here is negative, the agent
# almost always counts as winning once its values are above zero, and the method is close to plain PHC with
# the step $\delta_w$. We run both versions, and call the report's *as printed*.

# %% tags=["parameters"]
episodes = 5000  # Episodes in a run; the heaters keep what they learn from one to the next
steps = 500  # Steps in an episode; at each, both heaters choose off or on
runs = 20  # Independent repeats of an experiment, each from empty tables
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
alpha = 0.9  # Learning rate: the share of the way that a value moves towards each new estimate
gamma = 0.9  # Discount: what a reward is worth if it comes one step later
delta_win = 0.05  # How much probability WoLF-PHC shifts to its best action in a step, when winning
delta_lose = 0.2  # How much probability WoLF-PHC shifts to its best action in a step, when losing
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
# #### The rule in full
#
# Each agent has four tables. $Q$, $\bar\pi$ and $C$ start at zero, and $\pi$ at $1/m$ for each of its $m$
# actions. In episode $t = 0, 1, \dots$ it explores with probability $\varepsilon_t = \min(1, k / (t + 1))$.
# After a step from $s$ to $s'$, with action $a$ and reward $r$, it changes the rows of $s$ in this order:
#
# 1. **Value.** $Q(s, a) \leftarrow Q(s, a) + \alpha [r + \gamma \max_{a'} Q(s', a') - Q(s, a)]$.
# 2. **Average.** Add one to $C(s)$, and apply [the equation](#eq-average) to every action. The first visit
#    sets $\bar\pi$ to $\pi$.
# 3. **Speed.** Test [the inequality](#eq-winning), with the new $Q$ and $\bar\pi$. Take $\delta = \delta_w$
#    if it holds, and $\delta = \delta_l$ if not. A draw counts as losing.
# 4. **Climb.** Every action gives up $\delta / (m - 1)$ of probability, or all that it has if that is less.
#    The greedy action receives the whole sum, its own part included. If several tie, they share it equally.
#
# The climb is towards the greedy action, whichever action was taken, and it follows exploring steps too.


# %% tags=["teaching", "show"]
def climb(policy, values, delta):
    given = np.minimum(policy, delta / (len(policy) - 1))
    greedy = values == values.max()
    return policy - given + greedy * given.sum() / greedy.sum()


class WoLFLearner:
    def __init__(self, n_states, n_actions, alpha, gamma, delta_win, delta_lose):
        self.q = np.zeros((n_states, n_actions))
        self.policy = np.full((n_states, n_actions), 1 / n_actions)
        self.average = np.zeros((n_states, n_actions))
        self.visits = np.zeros(n_states)
        self.alpha, self.gamma, self.delta_win, self.delta_lose = alpha, gamma, delta_win, delta_lose

    def act(self, s, epsilon, rng):
        n_actions = len(self.policy[s])
        if rng.random() < epsilon:
            return rng.integers(n_actions)  # any action, all equally likely
        return rng.choice(n_actions, p=self.policy[s])

    def learn(self, s, a, r, s_next, over=False):
        future = 0 if over else self.q[s_next].max()  # nothing follows the end of a game
        self.q[s, a] += self.alpha * (r + self.gamma * future - self.q[s, a])

        self.visits[s] += 1
        self.average[s] += 1 / self.visits[s] * (self.policy[s] - self.average[s])

        self.winning = ((self.policy[s] - self.average[s]) * self.q[s]).sum() > 0
        delta = self.delta_win if self.winning else self.delta_lose

        self.policy[s] = climb(self.policy[s], self.q[s], delta)


# %% [markdown] tags=["teaching"]
# The climb never leaves a probability under 0 or over 1. Here it is with $\delta = 0.2$, in the cases that
# are easy to get wrong:

# %% tags=["teaching", "show"]
for case, policy, values in [
    ("Two actions", [0.5, 0.5], [1, 2]),
    ("Little left to give", [0.05, 0.95], [1, 2]),
    ("A tie", [0, 1], [2, 2]),
    ("Three actions, one short", [0.04, 0.56, 0.4], [1, 2, 3]),
]:
    print(f"{case}: {policy} with values {values} -> {climb(np.array(policy), np.array(values), 0.2)}")

# %% [markdown] tags=["teaching"]
# #### A winning and a losing update by hand
#
# Suppose that the target is 13 degrees, and a heater has been at 12 nine times. It values off and on alike
# there, at 0.5. On average it has been on half the time, but its policy now has it on with probability 0.7.
# It switches on. We follow two outcomes: the room warms to 13, which pays 1, or it cools to 11.


# %% tags=["teaching", "show"]
def after(r, s_next):
    """That heater, after one more step from 12 degrees. Each row is [off, on]."""
    heater = WoLFLearner(20, 2, alpha, gamma, delta_win, delta_lose)
    heater.q[11:14] = [0.1, 0.3], [0.5, 0.5], [0.6, 0.2]
    heater.policy[12], heater.average[12], heater.visits[12] = [0.3, 0.7], [0.5, 0.5], 9
    heater.learn(s=12, a=1, r=r, s_next=s_next)
    return heater


warmed, cooled = after(r=1, s_next=13), after(r=0, s_next=11)
policy_worth = [np.dot([0.3, 0.7], heater.q[12]) for heater in (warmed, cooled)]
average_worth = [np.dot(heater.average[12], heater.q[12]) for heater in (warmed, cooled)]

# %% tags=["teaching"]
nb.say(rf"""**It warms**, to where the best value is 0.6.

    1. The value of on becomes $0.5 + {alpha:g} \, [1 + {gamma:g} \times 0.6 - 0.5] = {warmed.q[12, 1]:.3f}$.
    2. This is the tenth visit, so the average of on becomes
       $0.5 + (0.7 - 0.5) / 10 = {warmed.average[12, 1]:.2f}$.
    3. The policy is worth $0.3 \times 0.5 + 0.7 \times {warmed.q[12, 1]:.3f} = {policy_worth[0]:.3f}$. The
       average is worth ${warmed.average[12, 0]:.2f} \times 0.5 + {warmed.average[12, 1]:.2f} \times
       {warmed.q[12, 1]:.3f} = {average_worth[0]:.3f}$. The heater is
       **{"winning" if warmed.winning else "losing"}**.
    4. On is greedy, and its probability rises to
       $\min(1, 0.7 + {delta_win:g}) = {warmed.policy[12, 1]:.3g}$.

    **It cools**, to where the best value is 0.3.

    1. The value of on becomes $0.5 + {alpha:g} \, [0 + {gamma:g} \times 0.3 - 0.5] = {cooled.q[12, 1]:.3f}$.
    2. The average of on becomes {cooled.average[12, 1]:.2f}, as before.
    3. The policy is worth $0.3 \times 0.5 + 0.7 \times {cooled.q[12, 1]:.3f} = {policy_worth[1]:.3f}$, and
       the average {average_worth[1]:.3f}. The heater is **{"winning" if cooled.winning else "losing"}**.
    4. Off is greedy, and the probability of on falls to
       $\max(0, 0.7 - {delta_lose:g}) = {cooled.policy[12, 1]:.3g}$.

    Winning is thus not a matter of beating the other agent. It means that one's recent change of policy still
    looks right.""")

# %% [markdown] tags=["teaching"]
# #### Two learners in the room
#
# Each heater is a `WoLFLearner` of its own. The room and the loop are those of
# [Q-learning](03_q_learning.ipynb). Here is a small run of the cooperative hard game: 100 episodes of 50
# steps, with $k = 5$.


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
pair = [WoLFLearner(20, 2, alpha, gamma, delta_win, delta_lose) for _ in range(2)]
returns = []
for t in range(100):
    returns.append(episode(pair, room_step, start, 50, epsilon=min(1, 5 / (t + 1)), rng=rng))

# %% [markdown] tags=["teaching"]
# The experiment needs millions of steps, so it uses the library's compiled `agents.WoLFPHC`, through `train`.
# To check that it is the same learner, we record one of its episodes and feed the same steps to our `learn`.
# Then we let it repeat our small run, with random numbers of its own.

# %% tags=["teaching", "show"]
constants = {"decay": decay, "noise_sd": noise_sd, "start": start}
game = envs.heaters("cooperative", "hard", targets=(cooperative_target,) * 2, **constants)
compiled = agents.WoLFPHC(
    alpha=alpha,
    gamma=gamma,
    delta_win=delta_win,
    delta_lose=delta_lose,
    epsilon=schedules.Hyperbolic(scale=5),
)

record = train(game, compiled, episodes=1, steps=1000, runs=1, seed=seed, trace=0).sel(run=0)
s, a, r = record.trace_state.values, record.trace_action.values, record.trace_reward.values
copies = [WoLFLearner(20, 2, alpha, gamma, delta_win, delta_lose) for _ in range(2)]
for t in range(1000):
    for i, copy in enumerate(copies):
        copy.learn(int(s[t]), int(a[t, i]), r[t, i], int(s[t + 1]))
value_gap = abs(np.array([copy.q for copy in copies]) - record.q.values).max()
policy_gap = abs(np.array([copy.policy for copy in copies]) - record.policy.values).max()

our_plateau = np.mean(returns[-10:])
its_plateaus = replication.level(train(game, compiled, episodes=100, steps=50, runs=40, seed=seed)).values

# %% tags=["teaching"]
nb.say(f"""After the same 1000 steps, the two {"agree" if max(value_gap, policy_gap) < 1e-9 else "disagree"}:
    the largest difference is {value_gap:.1g} in a value and {policy_gap:.1g} in a probability. Our small
    run's plateau is {our_plateau:.1f},
    {"inside" if min(its_plateaus) <= our_plateau <= max(its_plateaus) else "outside"} the range of the
    library's {len(its_plateaus)} runs, {min(its_plateaus):.1f} to {max(its_plateaus):.1f}.""")

# %% [markdown] tags=["teaching"]
# #### Why two speeds
#
# For a game of your own, number its states and actions from 0 and write a function like `room_step`. It
# returns `True` for `over` only if the game itself has ended, and not when an episode runs out of steps.
#
# Take *matching pennies*. Two players each show heads or tails. The first wins 1 from the second if the coins
# match, and loses 1 if they differ. Any bias can be exploited, so the only *equilibrium*, where neither gains
# by changing, is for both to show heads half the time. There is one state and no future, so $\gamma = 0$.
#
# A value here is an average of wins and losses, and must have time to form before the policy moves far. So we
# take $\alpha = 0.1$ and much smaller policy steps. PHC is the same learner with both steps equal.


# %% tags=["teaching", "show"]
def pennies_step(s, actions, rng):
    won = 1 if actions[0] == actions[1] else -1
    return 0, [won, -won], False


def pennies(slow, fast, plays=4000):
    """After each play: both players' probabilities of heads, and whether the first was winning."""
    rng = np.random.default_rng(seed)
    players = [WoLFLearner(1, 2, alpha=0.1, gamma=0, delta_win=slow, delta_lose=fast) for _ in range(2)]
    for player in players:
        player.policy[0] = 0.9, 0.1  # start away from the equilibrium
    history = []
    for _ in range(plays):
        episode(players, pennies_step, s=0, length=1, epsilon=0.1, rng=rng)
        history.append([players[0].policy[0, 0], players[1].policy[0, 0], players[0].winning])
    return pd.DataFrame(history, columns=["first", "second", "winning"]).rename_axis("play")


paths = {"PHC": pennies(slow=0.002, fast=0.002), "WoLF-PHC": pennies(slow=0.002, fast=0.008)}
stray = {name: abs(path["first"].tail(2000) - 0.5).mean() for name, path in paths.items()}
losing_share = 1 - paths["WoLF-PHC"].winning.mean()

# %% tags=["teaching"]
figure, panels = plots.figure(2, 1, height=3.6, sharex=True)
titles = "(a) PHC: one speed", "(b) WoLF-PHC: four times as fast when losing"
for axes, title, path in zip(panels, titles, paths.values(), strict=True):
    axes.plot(path["second"], color=plots.GREY, linewidth=0.6, label="Second player")
    for winning, word, colour in ((True, "winning", "PHC"), (False, "losing", "WoLFPHC")):
        ends = path.winning == winning
        stretches = path["first"].where(ends | ends.shift(-1, fill_value=False))  # each step, from its start
        axes.plot(stretches, color=plots.colour(colour), label=f"First player, {word}")
    plots.reference(axes, 0.5, "Equilibrium")
    axes.set(ylabel="Probability of heads", xlim=(0, len(path)), ylim=(-0.03, 1.03))
    axes.set_title(title, loc="left")
panels[1].set_xlabel("Play")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
nb.figure(
    figure,
    "fig-two-speeds",
    """One run of matching pennies for each learner. The first player's steps are coloured by its test of
    winning, which PHC ignores. Compare the slopes of the two colours, and the size of the swings.""",
    data=paths,
)

# %% tags=["teaching"]
nb.say(f"""Each player chases the other, and by the time that its values change places it has overshot. With
    one speed, it comes back no faster than it left. WoLF-PHC drifts away from its average slowly, as it is
    then winning, and returns fast, as it is then losing ([the figure](#fig-two-speeds)). The first player
    takes the fast step in {losing_share:.0%} of its plays. In the second half of the run, its mean distance
    from the equilibrium is {stray["WoLF-PHC"]:.2f}, against {stray["PHC"]:.2f} under PHC.

    Two speeds help only if the values keep up with the policies. If your own learners still circle, as they
    may in rock-paper-scissors, divide both steps by ten, and play several times as long.""")

# %% [markdown] tags=["teaching"]
# #### The experiment
#
# Now the room at full size, in all four modes and both versions. `Hyperbolic` is the schedule
# $\varepsilon_t$, and `trace` records one episode step by step.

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
# For each mode: the median plateau ("training") and frozen value ("exact"), with random play and the optimum.
scores, printed_scores = replication.scores(games, results), replication.scores(games, printed)

hard = {mode: results[mode] for mode in ("cooperative hard", "mixed hard")}
plateaus = stats.plateau(hard["mixed hard"])  # [run, heater]
heaters = plateaus.mean("run").values
lead = stats.interval(plateaus @ replication.FIRST_MINUS_SECOND)

# %%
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
    "WoLF-PHC: each heater's mean return and its 95% interval (mirrors Figures 6 and 12 of the 2018 report).",
    data=data,
)
figure, data = room.temperatures(games, hard, {"cooperative hard": steps, "mixed hard": 100})
nb.figure(
    figure,
    "fig-wolf-trace",
    f"""WoLF-PHC: the temperature in episode {traced} of the first run. Panel (b), which shows at most 100
    steps, mirrors Figure 13 of the 2018 report.""",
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
    "WoLF-PHC: the final policies, as means over runs with 95% intervals, and where they keep the room.",
    data=data,
)

# %%
nb.say(f"""Frozen, and without exploration, the median pair of policies is worth
    {scores.exact["cooperative hard"].estimate:.0f} of a possible {scores.optimum["cooperative hard"]:.0f} in
    the cooperative game with hard rewards, and {scores.exact["mixed hard"].estimate:.0f} of
    {scores.optimum["mixed hard"]:.0f} in the mixed one ([the table](#tab-wolf-scores),
    [the figure](#fig-wolf-policies)).""")

# %% [markdown]
# ## Does the misprint matter?

# %%
# Compare the two versions run by run, and train plain PHC with the winning step.
level = replication.level  # each run's plateau, summed over the heaters
gaps = {mode: stats.difference(level(results[mode]), level(printed[mode]), np.median) for mode in hard}
phc = agents.PHC(delta=delta_win, **shared)
plain = {mode: np.median(level(train(games[mode], phc, *size))) for mode in hard}
alike = all(replication.near(plain[m], printed_scores.training[m].estimate, 0.01).holds for m in hard)

# %%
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
    {plain["cooperative hard"]:.0f} and {plain["mixed hard"]:.0f} in the two games, and
    the printed version {printed_scores.training["cooperative hard"].estimate:.0f} and
    {printed_scores.training["mixed hard"].estimate:.0f}. {lesson}""")

# %% [markdown]
# ## The learning rate
#
# A high learning rate lets one unlucky step swap a heater's two values. A Q-learner then changes its action
# at once, while a hill-climber's policy moves by one small step. If that is what WoLF-PHC gains here, a lower
# rate should close the gap. We train both learners at several rates, in the cooperative hard game.

# %%
few = min(runs, 4)  # runs at each rate
rates = sorted({0.1, 0.3, 0.5, 0.7, 0.9, alpha})
rivals = {"Q-learning": agents.QLearning(**shared), "WoLF-PHC": wolf}
by_rate = {("WoLF-PHC", alpha): results["cooperative hard"].head(run=few)}
for name, learner in rivals.items():
    for rate in rates:
        if (name, rate) not in by_rate:
            by_rate[name, rate] = train(
                games["cooperative hard"], learner.replace(alpha=rate), episodes, steps, few, seed, workers
            )

rate_levels = {key: level(result) for key, result in by_rate.items()}
rate_means = {key: stats.interval(levels) for key, levels in rate_levels.items()}
wolf_lead = {r: stats.difference(rate_levels["WoLF-PHC", r], rate_levels["Q-learning", r]) for r in rates}
lowest, highest = rates[0], rates[-1]
shrinkage = stats.difference(
    *(rate_levels["WoLF-PHC", r] - rate_levels["Q-learning", r] for r in (highest, lowest))
)

# What the optimal policy would earn if it explored as often as the learners do on their plateau.
best = exact.value_iteration(games["cooperative hard"], steps)
late_epsilon = np.minimum(1, exploration / np.arange(1, episodes + 1))[-(episodes // 10) :].mean()
exploring = exact.with_exploration(games["cooperative hard"], best.policy, late_epsilon)
best_exploring = exact.evaluate(games["cooperative hard"], exploring, steps).sum()


# %%
def draw_rate(rate):
    figure, (left, right) = plots.figure(1, 2, height=2.6)
    curves, means = {}, {}
    for (name, learner), style in zip(rivals.items(), ("-", (0, (4, 2))), strict=True):
        line = {"color": plots.colour(learner), "linestyle": style}
        curves[name] = plots.band(
            left, by_rate[name, rate].returns.sum("agent"), points=50, label=name, **line
        )
        means[name] = mean = pd.DataFrame([rate_means[name, r] for r in rates], pd.Index(rates, name="rate"))
        mean = mean.astype(float)
        right.plot(mean.estimate, marker="o", markersize=3, **line)
        right.fill_between(rates, mean.low, mean.high, color=line["color"], alpha=0.22, linewidth=0)
    for axes in (left, right):
        plots.reference(axes, best.value, "Exact optimum")
        plots.reference(axes, best_exploring, "Optimal policy, exploring", linestyle=":")
    right.axvline(rate, color=plots.GREY, linewidth=5, alpha=0.3, zorder=0)
    left.set(xlabel="Episode", ylabel="Sum of both heaters' returns")
    left.set_title(rf"(a) Learning with $\alpha = {rate:g}$", loc="left")
    right.set(xlabel=r"Learning rate $\alpha$", ylabel="Plateau")
    right.set_title("(b) The plateau at each rate", loc="left")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure, {
        "curves": pd.concat(curves, names=["learner"]),
        "means": pd.concat(means, names=["learner"]),
    }


nb.slider(
    draw_rate,
    "fig-rate",
    f"""Q-learning beside WoLF-PHC in the cooperative hard game: means of {few} runs at each learning rate.
    The upright bar in (b) marks the rate of (a). See how the gap between the learners depends on it.""",
    {"Learning rate α": rates},
    default=alpha,
)

# %%
if wolf_lead[highest].sign > 0 and shrinkage.sign > 0 and wolf_lead[lowest].sign <= 0:
    moral = "With a shared target, WoLF-PHC's lead over Q-learning needs a high learning rate."
elif wolf_lead[highest].sign > 0 and shrinkage.sign > 0:
    moral = "With a shared target, WoLF-PHC's lead over Q-learning is smaller at a low learning rate."
else:
    moral = (
        "These runs do not show that WoLF-PHC has a lead over Q-learning which grows with the learning rate."
    )
nb.say(rf"""{moral} Over {few} runs, its mean plateau less Q-learning's is {wolf_lead[highest]:.0f} at
    $\alpha = {highest:g}$, and {wolf_lead[lowest]:.0f} at $\alpha = {lowest:g}$ ([the figure](#fig-rate)). At
    the lower rate Q-learning earns {rate_means["Q-learning", lowest]:.0f}. The optimal policy itself earns
    {best_exploring:.0f} if it explores as often, against {best.value:.0f} if it never does.""")

# %% tags=["notebook-only"]
nb.finding(f"""Paid only at a shared target, two WoLF-PHC learners come to earn
    {scores.training["cooperative hard"].estimate:.0f} an episode, of a possible
    {scores.optimum["cooperative hard"]:.0f}. With a target each, they earn
    {scores.training["mixed hard"].estimate:.0f} of {scores.optimum["mixed hard"]:.0f}. {moral}""")

# %% [markdown]
# ## Exercises
#
# 1. A policy over four actions is $(0.05, 0.45, 0.3, 0.2)$, and their values are $(0, 1, 2, 2)$. Work out by
#    hand where one climb with $\delta = 0.3$ takes it.
#    [Solution](solutions/04_wolf_phc.ipynb#Exercise-1)
# 2. In rock-paper-scissors, a win pays 1 and a loss costs 1. An opponent plays rock half the time, and the
#    others a quarter each. What policy should WoLF-PHC end on? Try it, with the rates of matching pennies.
#    [Solution](solutions/04_wolf_phc.ipynb#Exercise-2)
# 3. Every table is in the result of `train`. Look at `agent0_average` in a printed and in a correct run, and
#    confirm that only one of them is a policy.
#    [Solution](solutions/04_wolf_phc.ipynb#Exercise-3)
