# %% [markdown]
# # Motivation
#
# Two heaters share a room. Each can only switch itself on or off, and each has a temperature that it would
# like the room to have. If the two temperatures agree, the heaters have a problem of coordination. If they
# differ, one heats while the other waits for the room to cool, and neither gets what it wants.
#
# [Kárný and Alizadeh (2019)](references.md#karny2019) posed this example to show how agents can cooperate by
# sharing their aims. [Berka (2018)](references.md#berka2018), which we call *the 2018 report*, asked what
# happens when they share nothing, and simply learn from their own rewards. It ran two learners, Q-learning
# and WoLF-PHC, and described the results in a few figures.
#
# We repeat that study, and add one thing throughout. The room is small enough to solve, so every learned
# number can stand beside an exact one: what a learned policy really earns, and what the best policy would.
# We first review the theory, then [check the room](02_environment.ipynb), run
# [Q-learning](03_q_learning.ipynb) and [WoLF-PHC](04_wolf_phc.ipynb), and
# [judge each claim](05_cooperative_vs_mixed.ipynb#What-replicates) of the original. Captions say which of its
# figures and tables they mirror.

# %% tags=["notebook-only"]
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
seed = 0  # Root of every random stream
gamma = 0.9  # Discount: what a reward is worth if it comes one step later
decay = 0.95  # Share c of its temperature that the room keeps from one step to the next
noise_sd = 0.25  # Standard deviation of the random change in temperature at each step, in degrees
cooperative_target = 13  # Temperature at which both heaters are paid in the cooperative game
start = 9  # Temperature at the start of every episode

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, catalogue, envs, exact, plots
from heaters_lib import notebook as nb
from heaters_lib.plots import diagrams
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %% [markdown]
# # Introduction
#
# A reinforcement learner is never told the right action. It sees a state, acts, and receives a reward and a
# new state, again and again, as in [the figure](#fig-loop) ([Sutton and Barto,
# 2018](references.md#sutton2018)). That leaves it two problems. A reward may be the late effect of an action
# taken long before, so it must work out which actions deserve the *credit*. And it learns only about the
# actions that it takes, so it must *explore* some that look worse than the best it knows.

# %%
nb.figure(
    diagrams.interaction_loop(),
    "fig-loop",
    """The loop between agents and their environment (mirrors Figure 1 of the 2018 report). The left half is
    ordinary reinforcement learning. An agent that ignores the right half sees an environment that changes as
    the other agent learns.""",
    data=None,
)

# %% [markdown]
# ## One agent
#
# A *Markov decision process* has states $s$, actions $a$, probabilities $P(s' \mid s, a)$ of the next state,
# and rewards $R(s, a, s')$. A *policy* $\pi(a \mid s)$ says how the agent acts. It is judged by its rewards
# $r_1, r_2, \dots$, where a discount $0 \le \gamma < 1$ makes the distant ones count for less. The *value* of
# a state, and of an action taken in it, are
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-values</h6>
#
# $$\begin{aligned}
# V^\pi(s) &= \mathrm{E}_\pi \Big[ \sum_{t \ge 0} \gamma^t r_{t+1} \;\Big\vert\; s_0 = s \Big], \\
# Q^\pi(s, a) &= \mathrm{E}_\pi \Big[ \sum_{t \ge 0} \gamma^t r_{t+1} \;\Big\vert\; s_0 = s, a_0 = a \Big].
# \end{aligned}$$
#
# Splitting off the first step ties each value to those of the next states:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-expectation</h6>
#
# $$V^\pi(s) = \sum_a \pi(a \mid s) \sum_{s'} P(s' \mid s, a) [R(s, a, s') + \gamma V^\pi(s')].$$
#
# Some policy is best in every state at once. Its values $Q^*$ solve the optimality equation of
# [Bellman (1952)](references.md#bellman1952), and it takes the action with the largest of them:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-bellman</h6>
#
# $$Q^*(s, a) = \sum_{s'} P(s' \mid s, a) \Big[ R(s, a, s') + \gamma \max_{a'} Q^*(s', a') \Big].$$
#
# With $P$ and $R$ known, either equation is solved by applying its right-hand side until nothing changes, or
# once for each step of a finite episode. For [the equation](#eq-bellman) this is *value iteration*. Every
# number that we call *exact* is a solution of these equations, with no sampling.

# %% [markdown] tags=["teaching"]
# #### Value iteration in NumPy
#
# Take the room, and let one agent hold both switches. The state is the temperature, a whole number from 0 to
# 19. At each step the room loses a little heat, gains some from each heater that is on, and is disturbed by
# noise. There are four actions: 0 is both off, 1 and 2 are one heater on, and 3 is both on. In the
# *cooperative* game the heaters share a target temperature, and each is paid 1 for a step that ends there.
# The agent collects both rewards.

# %%
room = envs.heaters(
    "cooperative",
    targets=(cooperative_target,) * 2,
    decay=decay,
    noise_sd=noise_sd,
    start=start,
    discount=gamma,
)

# %% [markdown] tags=["teaching"]
# The right-hand side of [the equation](#eq-bellman) makes a better table $Q$ from any table. That is a
# *backup*, and it is one line. We take $P$ from the library; [the next notebook](02_environment.ipynb)
# derives it.

# %% tags=["teaching", "show"]
P = room.transitions.reshape(20, 4, 20)  # P[s, a, s_next]
R = 2.0 * (np.arange(20) == cooperative_target)  # R[s_next]: here the reward depends on nothing else


def backup(q):
    """The right-hand side of Bellman's equation, for every state and action at once."""
    return P @ (R + gamma * q.max(axis=1))


# %% [markdown] tags=["teaching"]
# #### One backup by hand
#
# Start from a table of zeros. The first backup gives each action's expected reward. Here is one entry of the
# second, with a term for each temperature that may come next.

# %% tags=["teaching", "show"]
first = backup(np.zeros((20, 4)))
here, both_on = max(cooperative_target - 1, 0), 3

chance = P[here, both_on]
best_next = first.max(axis=1)
terms = chance * (R + gamma * best_next)
by_hand, by_backup = terms.sum(), backup(first)[here, both_on]
likeliest = chance.argmax()

# %% tags=["teaching"]
working = {"Probability": chance, "Reward": R, "Best value there": best_next, "Term": terms}
nb.table(
    pd.DataFrame(working).rename_axis("Next temperature")[chance >= 0.0005],
    "tab-backup",
    f"The second backup of both heaters on at {here} degrees. Terms too unlikely to show are left out.",
    digits=3,
)

# %% tags=["teaching"]
nb.say(rf"""From {here} degrees with both heaters on, the room most likely goes to {likeliest}
    ([the table](#tab-backup)). That outcome contributes its probability, times its reward plus the discounted
    value of the best action there:

    $${chance[likeliest]:.3f} \times ({R[likeliest]:g} + {gamma:g} \times {best_next[likeliest]:.3f})
    = {terms[likeliest]:.3f}.$$

    All the terms add up to {by_hand:.3f}, and `backup` gives {by_backup:.3f}. Each backup looks one step
    further ahead, and shrinks the largest error to at most $\gamma$ times what it was. So we repeat it.""")

# %% tags=["teaching", "show"]
table, backups, change = np.zeros((20, 4)), 0, np.inf
while change > 1e-9 and backups < 10_000:
    better = backup(table)
    table, backups, change = better, backups + 1, abs(better - table).max()

heaters_on = np.array([0, 1, 1, 2])[table.argmax(axis=1)]  # the best policy, by temperature
distance = abs(table - exact.value_iteration(room, steps=None).q.reshape(20, 4)).max()

# %% tags=["teaching"]
nb.say(f"""After {backups} backups, the table is
    {"within a millionth of" if distance < 1e-6 else "still short of"} the $Q^*$ of the library's
    `exact.value_iteration`. The largest entry of each row marks the action to take: the number of heaters on
    is {heaters_on[here]} at {here} degrees, and {heaters_on[here + 1]} at
    {here + 1}.""")

# %% [markdown]
# ## Q-learning
#
# Without $P$ and $R$, the agent can still use each step $(s, a, r, s')$ as one sample of the bracket in
# [the equation](#eq-bellman), and move its estimate a share $\alpha$ of the way there:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-q-update</h6>
#
# $$Q(s, a) \leftarrow Q(s, a) + \alpha \Big[ r + \gamma \max_{a'} Q(s', a') - Q(s, a) \Big].$$
#
# [Watkins and Dayan (1992)](references.md#watkins1992) proved that $Q$ tends to $Q^*$ if every action keeps
# being tried in every state, and the step sizes there shrink, but not too fast: $\sum \alpha = \infty$ and
# $\sum \alpha^2 < \infty$. Here is the whole method, for one agent that holds the switches of both heaters of
# [the room](02_environment.ipynb). It acts at random, and still aims at the values of the best policy. Its
# steps come in *episodes*, each from the same starting temperature, and a *run* is a series of episodes.


# %% tags=["show"]
def q_learning(env, step_size, episodes=400, steps=250):
    """One learner for both heaters. Yields its table after each episode."""
    rng = np.random.default_rng(seed)
    q, visits = np.zeros((20, 4)), np.zeros((20, 4))  # [temperature, setting of both switches]
    for _ in range(episodes):
        s = env.reset()
        for _ in range(steps):
            a = rng.integers(4)
            s_next, rewards, _ = env.step(divmod(a, 2))  # a, as two switches
            visits[s, a] += 1
            target = rewards.sum() + gamma * q[s_next].max()
            q[s, a] += step_size(visits[s, a]) * (target - q[s, a])
            s = s_next
        yield q.copy()


# %% [markdown] tags=["notebook-only"]
# Run it with a constant step and with a shrinking one, and measure each table's distance from $Q^*$.

# %%
optimal = exact.value_iteration(room, steps=None).q.reshape(20, 4)
time_spent = exact.occupancy(room, exact.uniform_policy(room), steps=250) / 250
rules = {r"$\alpha = 0.9$": lambda n: 0.9, r"$\alpha = n^{-0.6}$ at the $n$th visit": lambda n: n**-0.6}
errors = pd.DataFrame(
    {
        name: [time_spent @ abs(q - optimal).mean(axis=1) for q in q_learning(room.env(seed + 1), rule)]
        for name, rule in rules.items()
    }
).rename_axis("episode")
constant, shrinking = errors.tail(40).mean()
typical_value = time_spent @ optimal.mean(axis=1)

# %% [markdown] tags=["notebook-only"]
# The figure's second panel is for [the rules of exploration](#Exploration), which come next.

# %%
values, temperature = np.array([1.0, 0.9, 0.0]), 0.2
chances = pd.DataFrame(
    {
        "ε-greedy, ε = 0.3": 0.7 * agents.greedy(values) + 0.1,
        f"Boltzmann, τ = {temperature}": agents.softmax(values, temperature),
    },
    index=pd.Index(values, name="value"),
)

# %%
figure, (left, right) = plots.figure(1, 2, height=2.3, width_ratios=[3, 2])
for name, colour in zip(errors, (plots.GREY, plots.colour("QLearning")), strict=True):
    left.plot(errors[name], color=colour, label=name)
left.set(xlabel="Episode", ylabel="Mean distance from $Q^*$", ylim=(0, None))
chances.plot.bar(ax=right, rot=0, color=[plots.GREY, plots.INK], width=0.7)
right.set(xlabel="Value of the action", ylabel="Probability", ylim=(0, 1.1))
for axes, title in ((left, "(a) Step sizes"), (right, "(b) Exploration")):
    axes.set_title(title, loc="left")
    axes.legend()
nb.figure(
    figure,
    "fig-theory",
    """(a) The error of that Q-learner's table in one run, with each state weighted by the time spent in it.
    (b) How two rules of exploration treat a best action, a close second and a poor one.""",
    data={"error": errors, "exploration": chances},
)

# %%
nb.say(rf"""With shrinking steps the table ends {shrinking:.2f} from the exact values, which average
    {typical_value:.1f} ([the figure](#fig-theory)a). With the constant step of the 2018
    report, $\alpha = 0.9$, it ends {constant:.2f} from them. Such a learner keeps little but its latest
    sample, and the theorem does not cover it.""")

# %% tags=["notebook-only"]
nb.finding(f"""The room is small enough to solve exactly, so we can measure a learner's error. With shrinking
    steps, Q-learning's values end {shrinking:.2f} from the exact ones, which average {typical_value:.1f}.
    With the 2018 report's constant step they end {constant:.2f} from them.""")

# %% [markdown]
# ## Exploration
#
# A learner that wants rewards while it learns cannot act wholly at random. The *ε-greedy* rule takes a
# uniformly random action with probability $\varepsilon$, and otherwise the one with the highest value.
# *Boltzmann's* rule prefers better actions smoothly, with a temperature $\tau$ that runs from greedy (near
# zero) to uniform (large):
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-boltzmann</h6>
#
# $$\pi(a \mid s) = \frac{\exp (Q(s, a) / \tau)}{\sum_b \exp (Q(s, b) / \tau)}.$$
#
# The first explores a near miss and a blunder equally often; the second does not ([the
# figure](#fig-theory)b).
#
# ## Several agents
#
# In a *Markov game* ([Shapley, 1953](references.md#shapley1953); [Littman, 1994](references.md#littman1994)),
# $n$ agents act at once. The next state follows $P(s' \mid s, a^1, \dots, a^n)$, and agent $i$ has a reward
# $R^i$ of its own. The game is *cooperative* if all rewards are equal, *competitive* if two agents' rewards
# cancel, and *mixed* otherwise. It is *static* if it has a single state, and *dynamic* if it has more.
#
# What is best for one agent now depends on the others. Policies form a *Nash equilibrium* if no agent gains
# by changing its own, that is, if every agent's *best-response gain* is zero:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-gain</h6>
#
# $$g^i(\pi) = \max_{\sigma} V^{i, (\sigma, \pi^{-i})}(s_0) - V^{i, \pi}(s_0).$$
#
# Here $\pi^{-i}$ are the others' policies. While those are fixed, agent $i$ faces an ordinary decision
# process, so the gain can be computed exactly. An equilibrium need not be good, as the prisoner's dilemma
# shows:

# %% tags=["show"]
# Each player's payoffs [row's action, column's action]; action 0 cooperates, and 1 defects.
dilemma = envs.matrix_game([[3, 0], [5, 1]], [[3, 5], [0, 1]])
for name, play in [("both cooperate", [1, 0]), ("both defect", [0, 1])]:
    policy = [[play], [play]]  # [agent, state, action]
    earned = exact.evaluate(dilemma, policy, steps=1)
    gain = exact.best_response_gain(dilemma, policy, steps=1)
    print(f"{name}: each earns {earned[0]:g}, and could gain {gain[0]:g} alone")

# %% [markdown]
# Learning is harder too. The others learn at the same time, so each agent aims at a moving target, and the
# proof for Q-learning no longer applies. One agent's exploration looks like noise to the rest. And the number
# of joint actions grows exponentially with $n$.
#
# No single method answers all this. [The table](#tab-taxonomy) sorts the classic ones by the games that they
# are made for, after [Buşoniu, Babuška and De Schutter (2008)](references.md#busoniu2008). They differ above
# all in what they must observe; [the catalogue](#tab-catalogue) gives that for each, with its guarantee and
# its source. This report runs two that see only the state and their own action and reward. The companion
# volume runs the rest.

# %%
learners = catalogue.table()
in_2018 = """JAL FMQ TeamQ DistributedQ OAL MinimaxQ FictitiousPlay MetaStrategy IGA WoLFIGA GIGA GIGAWoLF
    AWESOME HyperQ QLearning NashQ CorrelatedQ AsymmetricQ NSCP WoLFPHC PDWoLF EXORL""".split()  # noqa: SIM905
listed = learners.loc[in_2018]
marked = listed.title + listed.checked.map({"reconstructed": "†"}).fillna("")
taxonomy = marked.groupby([listed.task, listed.kind], observed=True).agg(", ".join).unstack(fill_value="")
taxonomy = (
    taxonomy[["static", "dynamic"]].rename(columns=str.capitalize, index=str.capitalize).rename_axis("Game")
)
nb.table(
    taxonomy,
    "tab-taxonomy",
    f"""The {len(listed)} methods of Table 1 of the 2018 report, as the library's own catalogue classes them.
    All of them run. Those marked † were reconstructed without sight of their papers. A method for dynamic
    games also plays static ones, which is why JAL, given a model for each state here, has changed column.""",
)

# %% [markdown]
# ## Exercises
#
# 1. Make `q_learning` average all its samples equally, with a step of $1/n$. The theorem covers this. After
#    the same number of episodes, is the table closer to $Q^*$ than with the step $n^{-0.6}$, or further? Why?
#    [Solution](solutions/01_theory.ipynb#Exercise-1)
# 2. At what temperature does Boltzmann's rule take the better of two actions, valued 1 and 0, as often as
#    ε-greedy does with $\varepsilon = 0.1$? [Solution](solutions/01_theory.ipynb#Exercise-2)
# 3. In chicken, the row player's payoffs are `[[6, 2], [7, 0]]` and the column player's are their transpose.
#    Use `exact.best_response_gain` to find a mixed policy that is an equilibrium when both play it.
#    [Solution](solutions/01_theory.ipynb#Exercise-3)
# 4. Change one word of `backup`, so that repeating it gives the values of acting at random. What is the
#    starting temperature then worth? Check with `exact.evaluate`.
#    [Solution](solutions/01_theory.ipynb#Exercise-4)

# %% [markdown] tags=["appendix"]
# # The learners in the library

# %%
cited = [
    f"[{row.authors}](references.md#{row.citation})" if row.citation else row.authors
    for row in learners.itertuples()
]
games = learners.task.astype(str).str.capitalize() + ", " + learners.kind
entries = pd.DataFrame(
    {
        "Method and games": "**"
        + learners.title
        + "**, "
        + pd.Series(cited, learners.index)
        + ". "
        + games
        + ".",
        "Observations and guarantee": "*Sees " + learners.observes + ".* " + learners.guarantee,
        "Source and departures": "*" + learners.source.str.capitalize() + ".* " + learners.departures,
    }
)
counts = learners.drop("Fixed").checked.value_counts()

# %%
nb.say(f"""[The table](#tab-catalogue) is generated from the library. Of its {sum(counts)} learners,
    {counts["paper"]} were checked against their papers, {counts["secondary source"]} follow a survey, a
    textbook or another description, {counts["reconstructed"]} are reconstructions whose constants are ours,
    and the rest are our own. The guarantees are those that the authors state, under conditions that default
    settings need not meet.""")

# %%
nb.table(entries.drop("Fixed").reset_index(drop=True), "tab-catalogue", "Every learner in the library.")
