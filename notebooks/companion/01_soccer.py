# %% [markdown]
# # Introduction
#
# What does each classic method of multi-agent reinforcement learning promise, and where does the promise end?
# Our report replicates the study of [Berka (2018)](../references.md#berka2018), in which two heaters learn to
# control one room. That study names many methods and runs two. This volume runs the others, with those of a
# lecture by [Hanna](../references.md#hanna). Every game here is a *stochastic game*, or Markov game: the
# players act at once, and their actions together decide the rewards and the next state. Each is small enough
# to solve, so each learned number stands beside an exact one. The report's [introduction](../01_theory.ipynb)
# has the notation.
#
# The first part asks what each family of methods is for. We begin with [an enemy](#Soccer), go on to
# [interests that overlap](02_equilibrium_learners.ipynb), [large teams](03_many_heaters.ipynb) and
# [opponents of one's own making](04_opponents_and_self_play.ipynb), and then ask which learners
# [coordinate](05_coordination.ipynb) and which [converge](06_convergence.ipynb).
#
# The second part is our own. It explains [why the heaters clash](07_dilemma.ipynb), tests [the 2018
# conclusions](08_robustness.ipynb), tries two remedies, [shared goals](09_sharing_goals.ipynb) and [taking
# turns](10_taking_turns.ipynb), holds [a tournament](11_tournament.ipynb), and moves the heaters to [a room
# like a real one](12_real_room.ipynb).
#
# The third part repeats two studies by others, on [collusion between pricing algorithms](13_collusion.ipynb)
# and on [foraging](14_foraging.ipynb), and puts exact values beside theirs. It ends by computing
# [the course of learning itself](15_dynamics.ipynb).
#
# Each section can be read alone, by a reader who knows Q-learning. Square brackets and shaded bands are 95%
# intervals over runs. Where we built a method without sight of its paper, we say so.
#
# # Soccer
#
# Can a learner become safe against an opponent who will find its every habit? [Littman
# (1994)](../references.md#littman1994) asked this of a small game of soccer, and proposed *Minimax-Q*, a
# learner that prepares for the worst. We repeat his experiment with many seeds. We also add what he lacked:
# the game's exact solution, against which every learned policy can be measured.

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
champion_runs: int = 10  # Times that each soccer player under test is trained afresh, at an effort of 1
champion_steps: int = 1_000_000  # Steps of soccer in one such training, at an effort of 1
champion_epsilon = 0.2  # Probability that a soccer player moves at random while it trains
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)

# %% [markdown]
# ## The game and its solution
#
# Two players, A and B, share a pitch of four by five cells and one ball. At each step each chooses north,
# south, east, west or stand, and the two moves are made in random order. A move into the other player fails,
# and leaves that player with the ball. A scores by carrying the ball into the left goal, and B into the right
# one. A goal pays the scorer 1, and costs the other 1. The paper does not say what walls and one's own goal
# do: here both stop the move.
#
# The game is *zero-sum*: what one player wins the other loses. So each state $s$, the players' cells and who
# has the ball, has a value $V(s)$, which A can guarantee whatever B does. Let $Q(s, a, o)$ be the expected
# reward of A's action $a$ against B's action $o$, plus the discounted value of the next state. A *minimax*
# policy chooses the probabilities $\pi$ whose worst case is best:
#
# <a id="eq-minimax"></a>
# $$V(s) = \max_{\pi} \min_{o} \sum_a \pi(a) \, Q(s, a, o).$$
#
# This is a small linear program. Given the rules, one can solve it in every state, again and again, until the
# values settle. That is value iteration for zero-sum games ([Shapley, 1953](../references.md#shapley1953)).

# %% [markdown] tags=["teaching"]
# #### Why randomness helps
#
# Suppose that A can run north or south, and that B can block one of the two. A run that is not blocked is
# worth 1 in the north and 2 in the south, and a blocked one nothing. If A always runs the same way, B blocks
# it, and A gets 0.
#
# Now let A run north with probability $p$. It gets $p$ if B blocks the south, and $2(1 - p)$ if B blocks the
# north. B will choose the smaller, so A makes the two equal: $p = 2/3$, which guarantees $2/3$. The next cell
# solves such a problem in every state of soccer.

# %% tags=["show"]
game = envs.soccer()
solution = exact.minimax_iteration(game, steps=None)

# %%
# A state is A's cell, B's cell, and who has the ball. In which states does every pure move fall short?
kick_off, stand_off = ((1, 3), (2, 1), 0), ((1, 2), (1, 1), 0)
pure_guarantee = solution.q.min(axis=2).max(axis=1)
needs_mixing = solution.values - pure_guarantee > 1e-7
kick_off_value = solution.values[game.states.index(kick_off)]
here = game.states.index(stand_off)
mixes = pd.DataFrame(solution.policy[:, here], index=["A", "B"], columns=game.actions[0])

# %%
figure, (left, middle, right) = plots.figure(1, 3, height=1.5)
drawn = {
    "kick-off": plots.board(left, game, kick_off),
    "stand-off": plots.board(middle, game, stand_off, solution.policy),
    "by cell": plots.policy_field(right, game, solution.policy, agent=0, state=stand_off),
}
for axes, title in zip(
    (left, middle, right), ("Kick-off", "A stand-off", "A's policy, by its cell"), strict=True
):
    axes.set_title(title)
nb.figure(
    figure,
    "fig-soccer-solution",
    """The pitch, and an exact minimax policy. Each goal has the colour of the player who scores there, and
    the small dot is the ball. An arrow's width is the probability of a move, and a ring means standing. On
    the right, A has the ball and B is where it is drawn: A needs to randomise only near B.""",
    data=drawn,
)

# %%
advice = " and ".join(f"{move} with probability {p:.2f}" for move, p in mixes.loc["A"].items() if p > 1e-9)
nb.say(f"""The game has {game.n_states} states. At a discount of {game.discount}, having the ball at kick-off
    is worth {kick_off_value:.5f} goals. In {needs_mixing.sum()} states no
    single move guarantees the value, and [the figure](#fig-soccer-solution) shows one. There A should choose
    {advice}, since B could block any move that it could foresee.""")

# %% [markdown]
# ## Littman's experiment
#
# Minimax-Q learns the same $Q$ without knowing the rules. After each step it moves one entry towards what it
# saw, and solves [the equation](#eq-minimax) again for that state:
#
# <a id="eq-minimax-q"></a>
# $$Q(s, a, o) \leftarrow (1 - \alpha) \, Q(s, a, o) + \alpha \, [r + \gamma V(s')].$$
#
# Q-learning would take $V(s')$ to be the value of its own best action, as if the opponent were part of the
# pitch.
#
# Littman trained four players, his *champions*, and named each by its learner and its opponent. MR and MM use
# Minimax-Q, against a random player and against another Minimax-Q. QR and QQ use Q-learning, against a random
# player and against another Q-learner. In training, a goal restarts play.

# %%
# Littman's settings. The budget is the number of steps in a run.
runs, budget = nb.scaled(champion_runs, effort), nb.scaled(champion_steps, effort, minimum=20_000)
decay = agents.LITTMAN_1994["alpha"].decay ** (1_000_000 / budget)  # to the same last alpha at any length
falling = schedules.Exponential(clock="step", decay=decay)
settings = agents.LITTMAN_1994 | {"alpha": falling, "epsilon": champion_epsilon}
protocol = {"budget": budget, "steps": budget, "runs": runs, "workers": workers}

# %% tags=["show"]
minimax_q, q_learning = agents.MinimaxQ(**settings), agents.QLearning(**settings)
lineups = {
    "MR": [minimax_q, agents.Fixed()],
    "MM": [minimax_q, minimax_q],
    "QR": [q_learning, agents.Fixed()],
    "QQ": [q_learning, q_learning],
}
results = {
    name: train(game.restarting(), lineup, seed=seed, every=budget // 8, **protocol)
    for name, lineup in lineups.items()
}

# %%
nb.say(f"""Each champion plays A for {budget:,}
    steps{"" if budget == 1_000_000 else " (Littman's had a million)"}, in {runs} independent runs. It
    explores with probability {settings["epsilon"]}, and $\\alpha$ falls from 1 to
    {settings["alpha"].at(budget):.2f}. It is then frozen and meets four opponents: a random player; a
    *hand-built* one, which follows fixed rules; a *challenger*, which is a Q-learner trained against it for
    as long again; and its exact best response. The paper does not say whether a goal restarts play in the
    challenger's training too, or ends an episode, so we train one of each. As in the paper, each step of a
    test ends the game in a draw with probability 0.1; a game that ends in a goal is *decided*. We compute the
    expected record of such a match instead of sampling it.""")

# %%
# Train the challengers, and compute each champion's record against each opponent.
random_player, hand_built = exact.uniform_policy(game)[1], envs.hand_built_soccer_policy(seat=1)


def record(champion, opponent):
    """The percentage of decided games that the champion wins, and the games decided in 100,000 steps."""
    wins = exact.match_record(game, [champion, opponent])
    return 100 * wins[0] / wins.sum() if wins.any() else 0.0, 100_000 * wins.sum()


def tested(champions):
    """[run, opponent, measure] for one policy of player A in each run."""
    restarting, episodic = (
        train(rules, [agents.Fixed(champions), q_learning], seed=seed + 1, **protocol).policy.values
        for rules in (game.restarting(), game)
    )
    rows = []
    for pair, (_, episodic_challenger) in zip(restarting, episodic, strict=True):
        champion, challenger = pair
        best = exact.best_response(game, pair, agent=1, steps=None)[1]
        opponents = random_player, hand_built, challenger, episodic_challenger, best
        rows.append([record(champion, other) for other in opponents])
    return rows


champions = {name: result.policy.values[:, 0] for name, result in results.items()}
champions["Exact"] = solution.policy[0]
axes_of_records = {
    "champion": list(champions),
    "run": range(runs),
    "opponent": ["random", "hand-built", "restarts", "episodes", "best response"],
    "measure": ["won", "games"],
}
records = xr.DataArray([tested(policies) for policies in champions.values()], axes_of_records)
medians = records.median("run")

# %%
# Littman (1994), Table 3: the percentage won and the games completed, for MR, MM, QR and QQ.
LITTMAN = {
    "random": [(99.3, 6500), (99.3, 7200), (99.4, 11300), (99.5, 8600)],
    "hand-built": [(48.1, 4300), (53.7, 5300), (26.1, 14300), (76.3, 3300)],
    "challenger": [(35.0, 4300), (37.5, 4400), (0.0, 5500), (0.0, 1200)],
}
lines = []
for opponent in (*LITTMAN, "best response"):
    readings = {"ours, restarts": "restarts", "ours, episodes": "episodes"}
    ours = readings if opponent == "challenger" else {"ours": opponent}
    sources = {source: medians.sel(opponent=label).values for source, label in ours.items()}
    for source, cells in (sources | {"Littman": LITTMAN.get(opponent, ())}).items():
        if len(cells):
            texts = (f"{won:.1f} ({round(games, -2):.0f})" for won, games in cells)
            lines.append({"Opponent": opponent, "Source": source} | dict(zip(champions, texts, strict=False)))
nb.table(
    pd.DataFrame(lines),
    "tab-soccer",
    f"""The percentage of decided games won, and in brackets the games decided in 100,000 steps. Ours are
    medians of {runs} runs. MR and MM are Minimax-Q, and QR and QQ Q-learning, trained against a random player
    and against their own kind; Exact is the minimax policy. Littman never published his hand-built rules, so
    those two rows are not comparable. In a challenger's training, a goal either restarts play or ends an
    episode.""",
)

# %%
# Does Minimax-Q survive a best response, while Q-learning does not? And do our games go at Littman's pace?
won = medians.sel(measure="won")
learned = list(lineups)
pace = medians.sel(measure="games", opponent="random", champion=learned) / np.array(LITTMAN["random"])[:, 1]
pace_error, least_won = float(abs(pace - 1).max()), float(won.sel(opponent="random", champion=learned).min())
answered = won.sel(opponent="best response").to_series()
holds = answered[["MR", "MM"]].min() >= 25 and answered[["QR", "QQ"]].max() < 2

# %%
hidden = ", which hides the difference" * bool(holds and least_won > 98.5)
nb.say(f"""Littman's main result {"holds" if holds else "does not fully appear in these runs"}
    ([the table](#tab-soccer)). Against a best response, MR wins {answered.MR:.1f}% of the decided games and
    MM {answered.MM:.1f}%, while QR wins {answered.QR:.1f}% and QQ {answered.QQ:.1f}%. Q-learning mixes
    its moves only where their values tie, and an attack that can be foreseen can be blocked. Against the
    random opponent every champion wins at least {least_won:.1f}% in its median run{hidden}, and the numbers
    of decided games are within {pace_error:.0%} of Littman's.""")

# %%
# Which way of training the challenger fits Littman's table?
restarted = [
    exact.best_response(game.restarting(), pair, 1, steps=None) for pair in results["QR"].policy.values
]
ideal = np.median([record(*pair)[0] for pair in restarted])
with_restarts, in_episodes = (won.sel(opponent=reading).to_series() for reading in ("restarts", "episodes"))
qr_in_episodes = records.sel(champion="QR", opponent="episodes")
shut_out = int((qr_in_episodes.sel(measure="won") < 0.05).sum())  # what the paper would print as 0.0
published = pd.DataFrame(LITTMAN["challenger"], learned, ["won", "games"])
qr_games = qr_in_episodes.sel(measure="games").median()
each_run = records.sel(champion=learned, opponent="episodes", measure="won").round(1).to_pandas()
beyond = list(published.index[~published.won.between(each_run.min(axis=1), each_run.max(axis=1))])
against_hand_built = won.sel(opponent="hand-built").to_series()

# %%
verdict = (
    "In these runs that reading does not reproduce his result"
    if in_episodes.QR >= 2
    else "In these runs both readings fit"
    if with_restarts.QR < 2
    else "So episodes fit his result, and restarts do not"
)
unexplained = f" His percentage for {' and '.join(beyond)} lies outside the range of our runs with episodes."
nb.say(f"""Littman's QR won {published.won.QR:.0f}% of {published.games.QR} games against its challenger. If
    the challenger trains with restarts, ours wins {with_restarts.QR:.1f}%. Such a challenger is paid for all
    the games to come, so it may gamble for the ball rather than block for ever: against the exact best
    response under that aim, QR wins {ideal:.1f}%. If a goal ends the challenger's episode, QR wins
    {in_episodes.QR:.1f}% of {qr_games:.0f} games, and is shut out in
    {shut_out} of {runs} runs. {verdict}. We added the reading with episodes because it fitted, which is no
    proof that it was his.{unexplained * bool(beyond)}""")
nb.say(f"""Our hand-built player runs at the goal when it has the ball, and otherwise makes for the cell in
    front of its opponent. The exact minimax policy wins {against_hand_built.Exact:.0f}% of the decided games
    against it: a policy that is safe against everyone does not aim at anyone's habits.""")

# %% [markdown]
# ## How safe is each champion?
#
# A challenger may miss a weakness, and one run may be lucky. The exact best response misses nothing. A
# policy's *exploitability* is what that response earns against it, in discounted goals from kick-off. The
# game is fair, so it is zero for a minimax policy.


# %% tags=["show"]
def exploitability(policy):
    replies = exact.reply_values(game, policy, agent=1, steps=None)
    return replies.max("action").dot(xr.DataArray(game.start, dims="state"))


curves = {name: exploitability(result.policy_history) for name, result in results.items()}

# %%
figure, (left, right) = plots.figure(1, 2, height=2.6, width_ratios=[3, 2])
drawn = {}
for place, (name, (learner, _)) in enumerate(lineups.items()):
    colour, curve = plots.colour(learner), curves[name]
    style = {"color": colour, "linestyle": ":" if name.endswith("R") else "-", "label": name}
    drawn[name] = plots.band(left, curve.assign_coords(time=curve.time / 1000), **style)
    each = records.sel(champion=name, opponent="best response", measure="won")
    right.scatter(place + np.linspace(-0.25, 0.25, runs), each, s=9, color=colour, clip_on=False)
plots.reference(left, 0, "minimax")
plots.reference(right, answered.Exact)
left.set(xlabel="Training steps (thousands)", ylabel="Exploitability (goals)")
left.legend(ncols=3, loc="upper right", columnspacing=1)
left.margins(y=0.05)
left.set_ylim(top=left.get_ylim()[1] * 1.15)
right.set(xticks=range(4), xticklabels=learned, xlabel="Champion", ylabel="Won against a best response (%)")
against_best = records.sel(opponent="best response", measure="won")
nb.figure(
    figure,
    "fig-soccer-exploitability",
    """Left: exact exploitability during training, as a mean with its 95% interval. Right: each run's final
    policy against its exact best response. Dashed lines mark the minimax policy.""",
    data=drawn | {"won": against_best},
)

# %%
# The last point of each curve, and how far the runs spread.
final = {name: curve.isel(time=-1) for name, curve in curves.items()}
final_mean = {name: stats.interval(values) for name, values in final.items()}
gap = stats.difference(final["MR"], final["MM"])
worst_run, best_run = against_best.min("run").to_series(), against_best.max("run").to_series()

# %%
listed = ", ".join(f"{name} {mean:.3f}" for name, mean in final_mean.items())
nb.say(f"""The final exploitabilities, with 95% intervals, are {listed}
    ([the figure](#fig-soccer-exploitability)). MM is {gap.in_words("safer than", "less safe than")} MR. In
    the limit the training opponent should not matter to Minimax-Q, but until then it decides which states are
    practised, and a best response steers play to the others. Against one, MR's runs win from
    {worst_run.MR:.0f}% to {best_run.MR:.0f}% and MM's from {worst_run.MM:.0f}% to {best_run.MM:.0f}%, where
    the exact policy wins {answered.Exact:.0f}%. Littman's table reports one run of each.""")

# %% [markdown] tags=["teaching"]
# #### Watch a policy form
#
# Drag [the figure](#fig-soccer-learning) through training, and look at the cells next to B. Q-learning
# follows its largest value, so once the ties are broken it has one move in each cell, and B knows which.
# Minimax-Q can keep several.


# %% tags=["teaching"]
def draw_policies(step):
    figure, panels = plots.figure(1, 3, height=1.7)
    shown = {name: results[name].policy_history.sel(run=0, time=step).values for name in ("QQ", "MM")}
    risk = {name: float(curves[name].sel(run=0, time=step)) for name in shown}
    fields = {}
    for axes, (name, policy) in zip(panels, (shown | {"Exact": solution.policy}).items(), strict=True):
        fields[name] = plots.policy_field(axes, game, policy, agent=0, state=stand_off).set_index("player")
        axes.set_title(f"{name}: exploitability {risk[name]:.2f}" if name in risk else name)
    risks = pd.Series(risk, name="exploitability").rename_axis("champion")
    return figure, {"policies": pd.concat(fields, names=["champion"]), "exploitability": risks}


snapshots = curves["MM"].time.values[[0, 1, 2, 4, -1]].tolist()
nb.slider(
    draw_policies,
    "fig-soccer-learning",
    """What A would do with the ball from each cell, with B where it is drawn, in the first run of Q-learning
    (QQ) and of Minimax-Q (MM). Several marks in one cell are a mixed move. Compare each with the exact
    policy.""",
    {"Training steps": snapshots},
    default=snapshots[-1],
)

# %%
nb.finding(f"""Against an opponent who knows its policy and answers it perfectly, Minimax-Q trained against
    itself wins {answered.MM:.0f}% of the games that end in a goal, where {answered.Exact:.0f}% is the most
    possible. Q-learning trained against itself wins {answered.QQ:.0f}%. Littman's main result
    {"holds: a safe player must choose some moves at random" if holds else "does not fully appear here"}.""")
nb.abstract(f"""Methods that keep their promises in the class of games they were made for can fail outside it.
    In zero-sum soccer, Minimax-Q wins {answered.MM:.0f}% of decided games against a best response; perfect
    play wins half.""")

# %% tags=["notebook-only"]
outcome = f"""Against a best response in soccer, Minimax-Q wins {answered.MM:.0f}% of decided games, and
    Q-learning {answered.QQ:.0f}%. We read his challenger's training in the way that fits."""
# His main result, and whether each of his shares against a challenger lies in the range of our runs.
verdicts.record("Littman (1994)", "littman1994", [holds, *(name not in beyond for name in learned)], outcome)

# %% [markdown]
# ## Exercises
#
# 1. Make the exact minimax policy deterministic, by always taking its likeliest move. What share of the
#    decided games does it now win against a best response?
#    [Solution](../solutions/companion/01_soccer.ipynb#Exercise-1)
# 2. Solve `envs.soccer(own_goals=True)`. Does the value at kick-off change? Does the number of games that the
#    minimax policy completes against a random player? Which version fits Littman's table?
#    [Solution](../solutions/companion/01_soccer.ipynb#Exercise-2)
# 3. How exploitable is the hand-built player, and how much of that does the exact minimax policy collect?
#    [Solution](../solutions/companion/01_soccer.ipynb#Exercise-3)
