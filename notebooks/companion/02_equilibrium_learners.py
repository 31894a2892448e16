# %% [markdown]
# # Equilibrium learners
#
# If two players are neither enemies nor a team, can they learn an equilibrium, and is it worth having?
#
# An *equilibrium* is a way of playing that no player can improve on by changing alone.
# [*Minimax-Q*](01_soccer.ipynb#Soccer) learns one in *zero-sum* games, where one player wins what the other
# loses, by planning for the worst. When interests overlap, a learner can instead keep a table
# $Q_i(s, \mathbf{a})$ for each player $i$, over the *joint action* $\mathbf{a} = (a_1, a_2)$. It reads the
# two tables of a state as the payoffs of a game with one round, the *stage game*, and solves that game. The
# solution is a distribution $\sigma_s$ over joint actions, which gives both the policy and the target:
#
# <a id="eq-equilibrium-q"></a>
# $$Q_i(s, \mathbf{a}) \leftarrow (1 - \alpha) \, Q_i(s, \mathbf{a})
#   + \alpha \, [r_i + \gamma \sum_{\mathbf{b}} \sigma_{s'}(\mathbf{b}) \, Q_i(s', \mathbf{b})].$$
#
# This is Q-learning with the solution's payoff in place of the maximum. The learners of this section differ
# only in what they call a solution.

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# A *policy* gives each action a probability in each state, and a *best response* is the policy that earns
# most against a given one. As in [Q-learning](../03_q_learning.ipynb), $\alpha$ is the learning rate or step
# size, $\gamma$ the discount, and $\varepsilon$ the probability of exploring. A *run* is one training from
# scratch, and brackets hold a 95% interval over runs. An *exact* value is computed from the rules, without
# sampling.

# %% tags=["parameters"]
grid_training: int = 5000  # Training episodes in each of Hu and Wellman’s grid games, at an effort of 1
room_training: int = 200  # Training episodes of the equilibrium learners in the room, at an effort of 1
room_epsilon = 0.5  # Probability that one of those learners acts at random in the room
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, equilibria, exact, plots, schedules, stats, train
from heaters_study import ranges
from heaters_study.verdicts import record

nb.check_parameters(globals(), ranges.check)

common = {"seed": seed, "workers": workers}
settling = schedules.Hyperbolic(clock="visit", power=0.6)  # a step size of 1 / visits ** 0.6

# %% [markdown]
# ## Three kinds of solution
#
# In a *Nash equilibrium* ([Nash, 1951](../references.md#nash1951)) the players choose independently, and
# neither gains by changing alone. In a *correlated equilibrium* ([Aumann, 1974](../references.md#aumann1974))
# a referee draws the joint action and tells each player only its own part, which it then has no reason to
# ignore. In a *Stackelberg solution* one player moves first, and the other sees the move and answers it. The
# learners that use them are, in that order, *Nash-Q* ([Hu and Wellman, 2003](../references.md#hu2003)),
# *CE-Q* ([Greenwald and Hall, 2003](../references.md#greenwald2003)) and *Asymmetric-Q* ([Könönen,
# 2003](../references.md#kononen2003)). We built the last without sight of its paper.
#
# The game of chicken tells them apart. Two drivers get 6 each if both swerve, and nothing if both dare. One
# who dares alone gets 7, and the other 2.

# %% tags=["show"]
chicken = envs.chicken()
payoffs = chicken.expected_rewards[:, 0]
solutions = {
    "Nash, highest sum": np.outer(*equilibria.nash(*payoffs)),
    "Correlated, highest sum": equilibria.correlated(*payoffs, "utilitarian"),
    "Stackelberg, first leads": np.outer(*equilibria.stackelberg(*payoffs)),
}

# %%
cells = ["Both swerve", "Second dares", "First dares", "Both dare", "First earns", "Second earns"]
solved = pd.DataFrame(
    [[*joint.ravel(), *(payoffs * joint).sum(axis=(1, 2))] for joint in solutions.values()],
    pd.Index(solutions, name="Solution"),
    cells,
)
nb.table(
    solved,
    "tab-chicken",
    "Three solutions of chicken: each outcome's probability, and the payoffs.",
    digits=2,
)

# %%
# The best stable sums; then what each learner's policy earns after a spell of random play.
nash_sum, correlated_sum, _ = solved[cells[-2:]].sum(axis=1)
kinds = agents.NashQ, agents.CorrelatedQ, agents.AsymmetricQ
explorers = [kind(alpha=settling, epsilon=1) for kind in kinds]
found = [train(chicken, learner, 1, 500, runs=nb.scaled(10, effort), **common) for learner in explorers]
earned = [exact.evaluate(chicken, each, 1).mean("run").values for each in found]

# %%
nb.say(f"""The referee is worth something ([the table](#tab-chicken)). It raises the highest sum of payoffs at
    an equilibrium from {nash_sum:.2f} to {correlated_sum:.2f}, because it never tells both to dare.""")
nb.say(f"""The learners are not told the payoffs. After 500 random rounds, the policies of two Nash-Q learners
    are worth {earned[0][0]:.2f} and {earned[0][1]:.2f}, those of CE-Q {earned[1][0]:.2f} and
    {earned[1][1]:.2f}, and those of Asymmetric-Q, whose leader can commit itself, {earned[2][0]:.2f} and
    {earned[2][1]:.2f}.""")

# %% [markdown] tags=["teaching"]
# #### Why the referee is obeyed
#
# Let the referee draw “both swerve” half the time, and each outcome with one darer a quarter of the time. A
# driver who is told to dare knows that the other will swerve, and 7 is better than 6.
#
# A driver who is told to swerve knows less: the other swerves with probability $2/3$. Obeying then earns
# $\frac{2}{3} \cdot 6 + \frac{1}{3} \cdot 2 = \frac{14}{3}$, and daring earns
# $\frac{2}{3} \cdot 7 = \frac{14}{3}$. Neither order is worth disobeying, so this is a correlated
# equilibrium.

# %% [markdown]
# ## Nash-Q on the grid games
#
# In Hu and Wellman's games two agents, A and B, cross a board from its bottom corners ([the
# figure](#fig-grid-games)). The first to reach its goal gets 100, or both do if they arrive together. Aiming
# at the same cell costs each 1, and moves neither. In game 1 their paths must cross. In game 2 they share one
# goal. A barrier stops half of the moves up from either corner, and the safe way, through the middle, has
# room for only one. The paper has no rule for a move off the board. At first we let the agent *stay* where it
# was.
#
# With the rules known, repeating [the update](#eq-equilibrium-q) in all states at once gives exact Nash
# Q-values. We select the equilibrium with the highest sum.

# %% tags=["show"]
grids = {number: envs.grid_game(number) for number in (1, 2)}
nash = {n: exact.equilibrium_iteration(grids[n], steps=None) for n in grids}

# %%
figure, panels = plots.figure(1, 2, height=1.8, width=4.2)
routes = {}
for axes, number in zip(panels, grids, strict=True):
    routes[f"game {number}"] = plots.route(axes, grids[number], nash[number].joint_policy)
    axes.set_title(f"Game {number}")
nb.figure(
    figure,
    "fig-grid-games",
    """An exact equilibrium of each grid game, drawn as if every move succeeds. Goals are shaded, and the
    dotted barriers stop half of the moves across them.""",
    data=routes,
)

# %% [markdown]
# We then train as the paper does: random play from random positions, with $\alpha$ one over the number of
# visits. A state may have several equilibria, so the paper's learners take the *first* or the *second* that
# the method of [Lemke and Howson (1964)](../references.md#lemke1964) finds. We say that a run *reaches Nash*
# if, from the corners, neither agent could gain anything by leaving its final policy.

# %% tags=["show"]
lineups = {
    "Nash-Q, first": agents.NashQ(rule="first", **agents.HU_WELLMAN_2003),
    "Nash-Q, second": agents.NashQ(rule="second", **agents.HU_WELLMAN_2003),
    "Q-learning": agents.QLearning(**agents.HU_WELLMAN_2003),
}

# %% [markdown]
# The paper counts 424 pairs of a state and a joint action in game 1, and about eight steps an episode. Both
# suggest that moves off the board were *barred*, so we train under that reading too. Such a move is then not
# legal, and each stage game has only the rows and columns of the moves that are.

# %% tags=["show"]
barred = envs.grid_game(1, "anywhere", off_board="barred")
legal_pairs = barred.legal.sum(axis=2).prod(axis=0).sum()  # legal is [agent, state, action]

# %%
# Train each pair of learners in both games, under both readings of a move off the board.
PUBLISHED_EPISODES = 5000
grid_episodes = nb.scaled(grid_training, effort, minimum=100)
grid_runs = {"stay": nb.scaled(25, effort), "barred": nb.scaled(50, effort)}  # barred games are smaller
trained = {
    (name, n, reading): train(
        envs.grid_game(n, "anywhere", off_board=reading), learner, grid_episodes, runs=runs, **common
    )
    for name, learner in lineups.items()
    for n in grids
    for reading, runs in grid_runs.items()
}
longer = 4 * grid_episodes
second_game = envs.grid_game(2, "anywhere", off_board="barred")
patient = train(second_game, lineups["Q-learning"], longer, runs=grid_runs["barred"], **common)

# %%
# Hu and Wellman (2003): both agents' Q-values at the corners, and the percentage of 50 runs that reach Nash.
OPENINGS = [("right", "left"), ("right", "up"), ("up", "left"), ("up", "up")]
PUBLISHED_Q = {1: ["95.1, 95.1", "97, 97", "97, 97", "97, 97"], 2: ["96, 47", "98, 49", "49, 98", "73, 61"]}
PUBLISHED_LEARNED_Q = ["86, 87", "83, 85", "96, 91", "95, 95"]  # their Table 8
PUBLISHED_NASH = {"Nash-Q, first": (100, 68), "Nash-Q, second": (100, 90), "Q-learning": (20, 50)}
READINGS = ("stay", "barred")
SHORT = {"Nash-Q, first": "first Nash", "Nash-Q, second": "second Nash", "Q-learning": "Q-learning"}

moves = grids[1].actions[0]
first_moves, second_moves = ([moves.index(opening[agent]) for opening in OPENINGS] for agent in (0, 1))
exact_q = {number: nash[number].q[:, 0, first_moves, second_moves] for number in grids}
learned_q = {
    reading: trained["Nash-Q, first", 1, reading].agent0_joint_q.values[:, 0][:, :, first_moves, second_moves]
    for reading in READINGS
}


# %%
def pairs(values):
    return [f"{a:z.1f}, {b:z.1f}".replace("-", "−") for a, b in values.T]


rows = [
    [1, "paper, exact", *PUBLISHED_Q[1]],
    [1, "ours, exact", *pairs(exact_q[1])],
    [1, "paper, learned", *PUBLISHED_LEARNED_Q],
    *([1, f"ours, learned, {reading}", *pairs(learned_q[reading].mean(axis=0))] for reading in READINGS),
    [2, "paper, exact", *PUBLISHED_Q[2]],
    [2, "ours, exact", *pairs(exact_q[2])],
]
nb.table(
    pd.DataFrame(rows, columns=["Game", "Source", *(", ".join(opening) for opening in OPENINGS)]),
    "tab-nash-q-values",
    f"""A's and B's Q-values for their opening moves. Learned values use the first equilibrium. Ours are means
    of {grid_runs["stay"]} runs if a move off the board stays put, and of {grid_runs["barred"]} if it is
    barred, each of {grid_episodes:,} episodes. Game 2 is for the equilibrium in which A takes the
    middle.""",
)


# %%
# The percentage of runs in which neither agent could gain by leaving its final policy.
def reaching_nash(result, number, reading):
    gain = exact.best_response_gain(envs.grid_game(number, off_board=reading), result.policy, None)
    return stats.Interval(*(100 * part for part in stats.share(gain.max("agent") < 1e-6)))


percent = {key: reaching_nash(result, *key[1:]) for key, result in trained.items()}

# %%
rows = [
    {"Game": n, "Both agents": name, "Paper": published[n - 1]}
    | {f"Ours, {each}": f"{percent[name, n, each]:.0f}" for each in READINGS}
    for n in grids
    for name, published in PUBLISHED_NASH.items()
]
nb.table(
    pd.DataFrame(rows),
    "tab-nash-reached",
    f"""The percentage of runs that reach Nash, with 95% intervals. The paper has 50 runs. We have
    {grid_runs["stay"]} if a move off the board stays put, and {grid_runs["barred"]} if it is barred.""",
)


# %%
# Where do we differ from the paper?
def numbers(printed):
    return np.array([pair.split(",") for pair in printed], dtype=float)


tested, missed = dict.fromkeys(READINGS, 0), {reading: [] for reading in READINGS}
for (name, n, reading), ours in percent.items():
    tested[reading] += 1
    if not ours.low - 1e-9 <= PUBLISHED_NASH[name][n - 1] <= ours.high + 1e-9:
        missed[reading].append((name, n))

misfit = max(np.abs(numbers(PUBLISHED_Q[n]) - exact_q[n].T).max() for n in grids)
length = {reading: float(trained["Q-learning", 1, reading].lengths.mean()) for reading in READINGS}
level = {reading: values.mean(axis=(1, 2)) for reading, values in learned_q.items()}
median_level = {reading: np.median(values) for reading, values in level.items()}
their_level = numbers(PUBLISHED_LEARNED_Q).mean()
as_high = int((level["barred"] >= their_level).sum())
first, second, alone = (
    {reading: percent[name, 2, reading].estimate for reading in READINGS} for name in PUBLISHED_NASH
)
patient_percent = reaching_nash(patient, 2, "barred")

# %%
unexplained = (
    "We have no explanation for what remains."
    if grid_episodes >= PUBLISHED_EPISODES
    else f"But the paper trains for {PUBLISHED_EPISODES:,} episodes, and we for {grid_episodes:,}."
)
one_run = (
    f"Read as a single run, it is within our range: {as_high} of {grid_runs['barred']} reach it."
    if as_high
    else f"Even as a single run it is above our best, {level['barred'].max():.0f}. {unexplained}"
)
nb.say(f"""With barred moves, game 1 has {legal_pairs} legal pairs, and an episode takes
    {length["barred"]:.1f} steps rather than {length["stay"]:.1f}. We added this reading after the first
    had missed some of the paper's results. It was chosen because it fits, which is no proof.

    The exact values are within {misfit:.1f} of the published ones ([the table](#tab-nash-q-values)), and in
    game 1 they average {exact_q[1].mean():.0f}. The learned values of our median run average
    {median_level["stay"]:.0f} if moves off the board stay put, and {median_level["barred"]:.0f} if they are
    barred. A step of one over the visits gives the early targets, which were near zero, as much weight as the
    late ones. The paper's table of learned values averages {their_level:.0f}, and does not say of how many
    runs. {one_run}""")

stay_cases = ", ".join(f"{SHORT[name]} in game {n}" for name, n in missed["stay"])
barred_cases = ", ".join(f"{SHORT[name]} in game {n}" for name, n in missed["barred"])
stay_misses = f"{len(missed['stay'])} of {tested['stay']} ({stay_cases})" if stay_cases else "none"
barred_misses = f"{len(missed['barred'])} of {tested['barred']} ({barred_cases})" if barred_cases else "none"
remainder = f" {unexplained}" * bool(missed["barred"])
nb.say(f"""A policy can be right while its values are loose. In game 1, with moves that stay put, Nash-Q with
    the first equilibrium reaches Nash in {percent["Nash-Q, first", 1, "stay"].estimate:.0f}% of runs, and
    Q-learning in {percent["Q-learning", 1, "stay"].estimate:.0f}% ([the table](#tab-nash-reached)). Our test
    is strict: any gain at all, however small, fails it.

    In game 2 the reading changes what Q-learners are taught, since they learn a best response to a random
    partner. One with two legal moves contests the middle half the time, so the middle is about as risky as
    the barrier, and two learners may happen to choose differently. That is the paper's account of its
    {PUBLISHED_NASH["Q-learning"][1]}%. A partner with four moves contests it half as often, which draws both
    to the middle. Our Q-learners reach Nash in {alone["stay"]:.0f}% of runs if moves stay put, and in
    {alone["barred"]:.0f}% if they are barred. The paper's account is about settled values, and with barred
    moves and {longer:,} episodes rather than {grid_episodes:,}, {patient_percent:.0f}% of runs reach Nash.
    For Nash-Q, barring takes that share from {first["stay"]:.0f}% to {first["barred"]:.0f}% with the first
    equilibrium, and from {second["stay"]:.0f}% to {second["barred"]:.0f}% with the second.

    Of the published shares, our intervals miss {stay_misses} if moves stay put, and {barred_misses} if they
    are barred.{remainder} The paper's shares have a sampling error of their own. And which equilibrium comes
    first depends on the order of the actions, and ours may not be the paper's.""")

# %% [markdown]
# ## Do the values converge?
#
# Greenwald and Hall follow one entry of the table in a zero-sum game of soccer, on two rows of four cells,
# where each player tries to carry the ball into a goal. B has the ball and A stands in its way; the entry is
# A's value for moving south while B *sticks*, or stands still. They compare CE-Q with *Foe-Q*, which is
# Minimax-Q; with *Friend-Q* ([Littman, 2001](../references.md#littman2001friend)), which expects the other's
# help; and with Q-learning, which has one value for moving south whatever B does.
#
# The first three learn from random play. The two Q-learners explore less and less. The paper gives only the
# limits of the learning and exploration rates, so their decay is ours.

# %%
# Train each learner once, read the entry at intervals, and compute its exact targets.
pitch = envs.small_soccer()
budget = nb.scaled(1_000_000, effort, minimum=20_000)
decay = agents.GREENWALD_HALL_2003["alpha"].decay ** (1_000_000 / budget)
falling = schedules.Exponential(clock="step", decay=decay, end=0.001)
settings = agents.GREENWALD_HALL_2003 | {"alpha": falling}
here, south, stick = (
    int(pitch.start.argmax()),
    pitch.actions[0].index("south"),
    pitch.actions[1].index("stick"),
)


def watched(learners):
    own = learners[0]
    return own.joint_q[here, 0, south, stick] if hasattr(own, "joint_q") else own.q[here, south]


watchers = {
    "CE-Q": [agents.CorrelatedQ(**settings), agents.Fixed()],
    "Foe-Q": [agents.MinimaxQ(**settings), agents.Fixed()],
    "Friend-Q": [agents.FriendQ(**settings), agents.Fixed()],
    "Q-learning": [agents.QLearning(**settings | {"epsilon": falling})] * 2,
}
EVERY = budget // 1000
followed = {
    name: train(pitch, lineup, budget=budget, runs=1, every=EVERY, probes={"entry": watched}, **common)
    for name, lineup in watchers.items()
}
entries = pd.DataFrame({name: result.entry[0].to_series() for name, result in followed.items()})
minimax_q = exact.minimax_iteration(pitch, steps=None).q
minimax_entry = minimax_q[here, south, stick]
friendly_entry = exact.value_iteration(pitch, steps=None, weights=(1, 0)).q[here, south, stick]
targets = {"CE-Q": minimax_entry, "Foe-Q": minimax_entry, "Friend-Q": friendly_entry}

# %%
figure, (top, bottom) = plots.figure(2, 4, height=3.3, sharex=True, sharey="row")
for upper, lower, (name, lineup) in zip(top, bottom, watchers.items(), strict=True):
    style = {"color": plots.colour(lineup[0]), "linewidth": 0.6}
    upper.plot(entries.index / 1000, entries[name].diff().abs(), **style)
    lower.plot(entries.index / 1000, entries[name], **style)
    if name in targets:
        plots.reference(lower, targets[name])
    upper.set_title(name)
top[0].set(ylabel="Size of change", ylim=(0, 200))
top[0].set_yscale("symlog", linthresh=0.01)
top[0].set_yticks([0, 0.01, 1, 100], ["0", "0.01", "1", "100"])
bottom[0].set_ylabel("The entry")
figure.supxlabel("Steps (thousands)", size="medium")
nb.figure(
    figure,
    "fig-convergence-of-values",
    f"""One run of each learner, read every {EVERY} steps. Above, the change in the entry, which is what
    Greenwald and Hall plot. Below, the entry itself, with its exact value dashed. Changes shrink with the
    step size in any case, so only the lower row shows who has found the answer.""",
    data=entries,
)

# %%
# How far is each learner from its target, and how much does its entry still move?
last = entries.iloc[-1]
ce_error, foe_error = (
    np.abs(followed[name].agent0_joint_q.values[0, :, 0] - minimax_q).mean() for name in ("CE-Q", "Foe-Q")
)
wandering = entries.iloc[len(entries) // 2 :].agg(np.ptp)

# %%
nb.say(f"""In a zero-sum game every correlated equilibrium pays the *minimax value*, the most that a player
    can guarantee. So CE-Q and Foe-Q have one target, here {minimax_entry:.1f}. They end at {last["CE-Q"]:.1f}
    and {last["Foe-Q"]:.1f} ([the figure](#fig-convergence-of-values)), and over the whole table their mean
    errors are {ce_error:.1f} and {foe_error:.1f}, where a goal is worth 100. Friend-Q ends at
    {last["Friend-Q"]:.1f}. Its target of {friendly_entry:.1f} supposes that B will score an own goal.
    Q-learning has no fixed target, since its opponent learns too. Over the second half of the run its entry
    spans {wandering["Q-learning"]:.1f}, and CE-Q's {wandering["CE-Q"]:.1f}.""")

# %% [markdown]
# ## Equilibrium learners in the heater room
#
# Two heaters share [a room](../02_environment.ipynb), and at each step each switches off or on. Heater 1 is
# paid 1 for each step that ends at 11 degrees, and heater 2 for each that ends at 14. A heater's *return* is
# its total reward in an episode. Would they do better if each knew the other's rewards, and they played an
# equilibrium? All learners here use the same shrinking step size, and explore with the same fixed
# probability.

# %% tags=["show"]
room = envs.heaters("mixed", "hard")
rates = {"alpha": settling, "epsilon": room_epsilon}
heaters = {
    "Nash-Q": agents.NashQ(**rates),
    "CE-Q": agents.CorrelatedQ(rule="utilitarian", **rates),
    "Asymmetric-Q": agents.AsymmetricQ(**rates),
    "Q-learning": agents.QLearning(**rates),
}

# %%
# Score each learner's policies exactly, beside an exact equilibrium and the best that the pair could do.
room_episodes, room_runs = nb.scaled(room_training, effort, minimum=20), nb.scaled(6, effort)
earned, rows = {}, {}
for name, learner in heaters.items():
    result = train(room, learner, room_episodes, runs=room_runs, **common)
    each = exact.evaluate(room, result)
    earned[name] = each.sum("agent")
    temptation = exact.best_response_gain(room, result, steps=None).max("agent")
    spreads = [f"{stats.interval(values):.0f}" for values in (*each.T, earned[name])]
    rows[name] = [*spreads, f"{temptation.median():.2f}"]
stable = exact.equilibrium_iteration(room, steps=None).joint_policy
stable_payoffs, optimum = exact.evaluate(room, stable, steps=500), exact.team_optimum(room)
stable_gain = exact.best_response_gain(room, stable, steps=None).max()
rows["Exact Nash"] = [
    *(f"{value:.0f}" for value in (*stable_payoffs, stable_payoffs.sum())),
    f"{stable_gain:.2f}",
]
rows["Best joint policy"] = [None, None, f"{optimum:.0f}", None]

# %%
nb.table(
    pd.DataFrame(rows, ["Heater 1", "Heater 2", "Sum", "Gain from deviating"]).T.rename_axis("Both heaters"),
    "tab-equilibrium-heaters",
    f"""The exact return over 500 steps of the policies learned in {room_episodes} episodes, without
    exploration: means of {room_runs} runs, with 95% intervals. The last column is the median of the most that
    either heater could gain alone, in discounted reward. The best joint policy is the one with the highest
    sum.""",
)

# %%
# Do Nash-Q and CE-Q end within 5% of the equilibrium's sum?
sums = {name: float(values.mean()) for name, values in earned.items()}
settled = all(abs(sums[name] / stable_payoffs.sum() - 1) < 0.05 for name in ("Nash-Q", "CE-Q"))

# %%
verdict = "They do not escape the conflict" if settled else "Not all end within 5% of the equilibrium's sum"
nb.say(f"""{verdict}
    ([the table](#tab-equilibrium-heaters)). Nash-Q earns a sum of {sums["Nash-Q"]:.0f} and CE-Q
    {sums["CE-Q"]:.0f}, beside {stable_payoffs.sum():.0f} at the exact equilibrium and {optimum:.0f} under the
    best joint policy. Solving each state's game aims at a stable policy, which is not the same as a good
    one. The referee can only choose among outcomes that neither heater would leave, and no heater remembers
    whether the other kept its side of a bargain. [The dilemma](07_dilemma.ipynb) takes this up.""")

# %%
lesson = " An equilibrium is stable, which does not make it good." * settled
nb.finding(f"""In a game of crossing paths, Nash-Q, which solves a small game at every step, reaches an
    equilibrium in {percent["Nash-Q, first", 1, "stay"].estimate:.0f}% of runs, and Q-learning in
    {percent["Q-learning", 1, "stay"].estimate:.0f}%. Two heaters that want different temperatures, and learn
    by Nash-Q, earn {sums["Nash-Q"] / optimum:.0%} of the most that they could earn together.{lesson}""")

# %% tags=["notebook-only"]
outcome = f"""In their second grid game, Nash-Q reaches an equilibrium in {first["barred"]:.0f}% of runs,
    where they found {PUBLISHED_NASH["Nash-Q, first"][1]}%. We read their rules in the way that fits best."""
shares_agree = [(name, n) not in missed["barred"] for name in PUBLISHED_NASH for n in grids]
record("Hu and Wellman (2003)", "hu2003", shares_agree, outcome)

# They find that three learners settle, and Q-learning does not. The tests are ours: a learner
# settles if it ends within 2 of its target, and does not if it moves twice as much as CE-Q.
outcome = f"""In a small game of soccer, CE-Q ends {abs(last["CE-Q"] - minimax_entry):.1f} from the exact
    value, where a goal is worth 100. Late in the run, its value spans {wandering["CE-Q"]:.1f}, and
    Q-learning's {wandering["Q-learning"]:.1f}."""
settles = [abs(last[name] - target) < 2 for name, target in targets.items()]
record(
    "Greenwald and Hall (2003)",
    "greenwald2003",
    [*settles, wandering["Q-learning"] > 2 * wandering["CE-Q"]],
    outcome,
)

# %% [markdown]
# ## Exercises
#
# 1. `CorrelatedQ` has four rules for choosing among equilibria: `"utilitarian"` maximises the sum of the
#    payoffs, `"egalitarian"` the smaller, `"republican"` the larger, and `"libertarian"` each player's own.
#    Train two such learners on chicken under each, and evaluate `result.joint_policy`. Under which rule is
#    the outcome not an equilibrium, and why?
#    [Solution](../solutions/companion/02_equilibrium_learners.ipynb#Exercise-1)
# 2. Grid game 2 is symmetric, so one might expect either agent to take the middle. List the equilibria of its
#    opening move, from `nash[2].q[:, 0]`, and explain what you find.
#    [Solution](../solutions/companion/02_equilibrium_learners.ipynb#Exercise-2)
# 3. In a game with row payoffs `[[2, 4], [1, 3]]` and column payoffs `[[1, 0], [0, 1]]`, what does the row
#    player earn if both learn by `NashQ`? And if both learn by `AsymmetricQ`, where the row player leads?
#    [Solution](../solutions/companion/02_equilibrium_learners.ipynb#Exercise-3)
