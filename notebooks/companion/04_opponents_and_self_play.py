# %% [markdown]
# # Opponents and self-play
#
# What does a learner risk by exploiting its opponent, and can it become safe by playing against itself?
#
# In a *zero-sum* game one player wins what the other loses. [*Minimax-Q*](01_soccer.ipynb#Soccer) prepares
# there for the worst opponent: it learns the *minimax* policy, whose worst case is best. What that guarantees
# is the game's *value*. This section takes up two other ideas ([Hanna](../references.md#hanna)): to model the
# opponent that one really has, and to make one's own opponents out of one's past selves, which is
# *self-play*.
#
# The yardstick is *exploitability*: how far below the game's value a policy falls against a *best response*,
# the opponent's policy that earns most against it. It is zero for a minimax policy. Where both players are
# trained we give their mean, which is half of what is known as NashConv.

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# We play two games, both of value 0. In *rock-paper-scissors* each move beats one other: a win pays 1, a loss
# −1 and a draw 0. The only safe policy is the *uniform* one, which plays each move a third of the time. In
# [*soccer*](01_soccer.ipynb#Soccer), two players on a small grid each try to carry the ball into a goal,
# which pays 1. A *run* is one training from scratch, and brackets hold a 95% interval over runs. An *exact*
# value is computed from the rules, without sampling.

# %% tags=["parameters"]
rock_share = 0.5  # Share of the rounds in which the biased opponent plays rock
short_pool: int = 5  # Recent policies that self-play keeps as opponents, in the smaller of its pools
generation_steps: int = 200_000  # Steps of soccer that self-play trains for, before it renews its opponent
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, self_play, stats, train
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

rps, soccer = envs.rock_paper_scissors(), envs.soccer()
moves = rps.actions[0]
common = {"seed": seed, "workers": workers}


def exploitability(game, policy):
    """In a zero-sum game, the mean of the two players' gains is the mean of their exploitabilities."""
    return exact.best_response_gain(game, policy, steps=None).mean("agent")


# %% [markdown]
# ## Exploiting a biased opponent
#
# The joint-action learner, *JAL* ([Claus and Boutilier, 1998](../references.md#claus1998)), learns the value
# $Q(s, a, o)$ of its action $a$ against each action $o$ of the opponent. It also counts how often the
# opponent plays each, and chooses by
#
# <a id="eq-jal"></a>
# $$\bar{Q}(s, a) = \sum_o \hat{\pi}(o \mid s) \, Q(s, a, o),$$
#
# where $\hat{\pi}$ is the observed frequency. We took this rule from later accounts, without sight of the
# paper. Plain Q-learning estimates the same $\bar{Q}$ directly, but learns about an action only when it plays
# it. For JAL, every round improves the estimate of all its actions.
#
# JAL, Q-learning and Minimax-Q each play rock-paper-scissors at random against an opponent who likes rock,
# and learn from what they see. Each averages its samples. At intervals we score its policy exactly: against
# that opponent, and against the worst one.

# %% [markdown] tags=["teaching"]
# #### The rule by hand
#
# Suppose that JAL has seen rock in half of the rounds, and paper and scissors in a quarter each. Paper beats
# rock and loses to scissors, so $\bar{Q}(\text{paper}) = 1/2 - 1/4 = 1/4$. In the same way rock is worth 0
# and scissors $-1/4$. So JAL always plays paper, and wins $1/4$ a round. An opponent who noticed would switch
# to scissors, and win every round.

# %% tags=["show"]
bias = np.array([rock_share, (1 - rock_share) / 2, (1 - rock_share) / 2])
watching = {"alpha": schedules.Hyperbolic(clock="visit"), "epsilon": 1}
learners = {
    "JAL": agents.JAL(**watching),
    "Q-learning": agents.QLearning(**watching),
    "Minimax-Q": agents.MinimaxQ(**watching),
}

# %%
# What each policy wins from the biased opponent, and what it would lose to the worst one.
ROUNDS, EVERY, EARLY = 400, 20, 100
matches = nb.scaled(200, effort, minimum=20)
payoffs = rps.expected_rewards[0, 0]
best = (payoffs @ bias).max()
won, risked = {}, {}
for name, learner in learners.items():
    result = train(rps, [learner, agents.Fixed(bias)], budget=ROUNDS, every=EVERY, runs=matches, **common)
    policy = result.policy_history.sel(agent=0, state=0, drop=True)
    against = policy.dot(xr.DataArray(payoffs, dims=("action", "reply")))
    won[name], risked[name] = (against * bias).sum("reply"), -against.min("reply")

early = {name: values.sel(time=EARLY) for name, values in won.items()}
late, exposed = ({name: stats.interval(x[name].sel(time=ROUNDS)) for name in learners} for x in (won, risked))
priced = all(x["JAL"].low > x["Minimax-Q"].high for x in (late, exposed))
early_mean = {name: stats.interval(values) for name, values in early.items()}
head_start = stats.difference(early["JAL"], early["Q-learning"])

# %%
nb.say(f"""A best response wins {best:.2f} a round. After {EARLY} rounds JAL's policy wins
    {early_mean["JAL"]:.3f}, which is {head_start.in_words()} Q-learning's
    {early_mean["Q-learning"]:.3f} ([the figure](#fig-biased)). These intervals rest on {matches} runs.

    After {ROUNDS} rounds JAL wins {late["JAL"].estimate:z.2f} a round, and would
    lose {exposed["JAL"].estimate:z.2f} to an opponent who knew its policy. Minimax-Q wins
    {late["Minimax-Q"].estimate:z.2f} and would lose {exposed["Minimax-Q"].estimate:z.2f}.
    {"So the winnings have a price." * bool(priced)}""")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.5)
drawn = {}
for name, learner in learners.items():
    style = {"color": plots.colour(learner), "linewidth": 2.8 if name == "JAL" else 1.1}  # it would be hidden
    drawn["won", name] = plots.band(left, won[name], label=name, **style)
    drawn["risked", name] = plots.band(right, risked[name], **style)
plots.reference(left, best, "Best response")
left.set(xlabel="Rounds seen", ylabel="Won per round", title="Against the biased opponent")
right.set(xlabel="Rounds seen", ylabel="Lost per round", title="Against the worst opponent")
figure.legend(loc="outside lower center", ncols=4)
nb.figure(
    figure,
    "fig-biased",
    f"""Exact scores of the policies learned against an opponent who plays rock {bias[0]:.0%} of the time. To
    win on the left, a learner must leave the uniform policy, which exposes it on the right.""",
    data=pd.concat(drawn, names=["score", "learner"]),
)

# %% [markdown]
# ## Naive self-play goes in circles
#
# Without an opponent to learn from, a learner can play a frozen copy of itself. It trains for a while, the
# copy is replaced by its new policy, and so on, one *generation* after another. The hope is that each
# generation is stronger than the last. But in rock-paper-scissors, to beat one's predecessor is no progress
# at all.
#
# The remedy is to keep a *pool* of past policies. Our opponent draws a member of the pool afresh at every
# step, so in each state it plays their mean. That *mixture* is an ordinary policy, and can be scored exactly.
# With one state, a pool of all past policies and exact best responses, this is *fictitious play* ([Brown,
# 1951](../references.md#brown1951)), whose mixture tends to a minimax policy. *Naive* self-play has a pool of
# one.

# %% tags=["show"]
recent = f"Last {short_pool}"
POOLS = {"Latest only": 1, recent: short_pool, "All": None}
student = agents.QLearning(alpha=0.02, epsilon=1)
rock = [[[1, 0, 0]]] * 2
settings = {"generations": 60, "budget": 1000, "runs": nb.scaled(20, effort), **common}
rps_results = {
    name: self_play(rps, student, pool=pool, shared=True, initial_policy=rock, **settings)
    for name, pool in POOLS.items()
}

# %%
# How often does a naive generation play the move that beats the last, and how safe is each mixture?
played = rps_results["Latest only"].latest.sel(agent=0, state=0).argmax("action")
circling = float((played.diff("generation") % len(moves) == 1).mean())
rps_curves = {name: exploitability(rps, result.mixture) for name, result in rps_results.items()}
rps_start = float(rps_curves["Latest only"][:, 0].mean())
last = {name: stats.interval(curve.isel(generation=-1)) for name, curve in rps_curves.items()}

# %%
nb.say(f"""Starting from rock, {circling:.0%} of naive generations play the move that beats the one before
    ([the figure](#fig-cycle)). The policy's exploitability is {rps_start:.2f} at the start, and
    {last["Latest only"].estimate:.2f} after {settings["generations"]} generations. With a *full* pool, which
    keeps every generation, the mixture ends at {last["All"]:.2f}, over {settings["runs"]} runs.""")

# %%
figure, panels = plots.figure(3, 1, height=2.9, sharex=True)
strips = {
    "Naive: the policy": rps_results["Latest only"].latest,
    "Full pool: the newest policy": rps_results["All"].latest,
    "Full pool: the mixture": rps_results["All"].mixture,
}
strips = {title: policy.sel(run=0, agent=0, state=0, drop=True) for title, policy in strips.items()}
for axes, (title, policy) in zip(panels, strips.items(), strict=True):
    image = axes.pcolormesh(policy.generation, policy.action, policy.T, cmap="Blues", vmin=0, vmax=1)
    axes.set(yticks=range(len(moves)), yticklabels=moves)
    axes.set_title(title, loc="left")
panels[-1].set_xlabel("Generation")
figure.colorbar(image, ax=panels, label="Probability", aspect=25, pad=0.02)
nb.figure(
    figure,
    "fig-cycle",
    """The first run of self-play in rock-paper-scissors. A staircase is a cycle. A minimax policy would be
    one even shade.""",
    data=strips,
)

# %% [markdown] tags=["teaching"]
# #### How large must the pool be?
#
# A learner keeps to one move until the mixture has changed enough to make another better. A larger pool
# changes more slowly, so each move is held for longer. We repeat the first run with pools of several sizes:
# drag [the figure](#fig-pool-size), and see whether a longer memory ends the cycle or only slows it.

# %% tags=["teaching", "show"]
one_run = settings | {"runs": 1, "shared": True, "initial_policy": rock}
sizes = {size: size for size in sorted({1, 3, 10, 20, short_pool})} | {"all": None}
by_size = {name: self_play(rps, student, pool=size, **one_run) for name, size in sizes.items()}
risk_by_size = {name: exploitability(rps, result.mixture)[0] for name, result in by_size.items()}


# %% tags=["teaching"]
def draw_pool(size):
    figure, (top, bottom) = plots.figure(2, 1, height=2.7, sharex=True, height_ratios=[1, 1.6])
    newest, risk = by_size[size].latest.sel(run=0, agent=0, state=0, drop=True), risk_by_size[size]
    top.pcolormesh(newest.generation, newest.action, newest.T, cmap="Blues", vmin=0, vmax=1)
    top.set(yticks=range(len(moves)), yticklabels=moves, title="The newest policy’s move")
    bottom.plot(risk.generation, risk, color=plots.colour(student), label="The pool’s mixture")
    plots.reference(bottom, 0, "Minimax policy")
    bottom.set(xlabel="Generation", ylabel="Exploitability", ylim=(-0.05, 1.05))
    figure.legend(loc="outside lower center", ncols=2)
    return figure, {"newest": newest, "exploitability": risk}


nb.slider(
    draw_pool,
    "fig-pool-size",
    """One run of self-play in rock-paper-scissors. Above, a staircase is a cycle. Below, the mixture is safe
    only while the pool holds the three moves in equal shares.""",
    {"Policies in the pool": list(sizes)},
    default=short_pool,
)

# %% [markdown]
# ## What a pool does to exploitability
#
# Soccer is a harder test, and there the pool comes with no guarantee. A mean taken state by state is not the
# same as drawing one past policy for a whole game, which is what the fictitious self-play of
# [Heinrich et al. (2015)](../references.md#heinrich2015) imitates. Each side has its own Q-learner, which
# trains against the other side's pool, starting from random play.

# %% tags=["show"]
player = agents.QLearning(alpha=0.1, epsilon=0.3, initial_q=1)
season = {"generations": 20, "budget": generation_steps, "runs": nb.scaled(6, effort)}
soccer_results = {}
for name, pool in POOLS.items():
    soccer_results[name] = self_play(soccer, player, pool=pool, **season, **common)

# %%
# Score the mixtures at a few generations, and at the end the other policies that one might play.
SCORED = [0, 2, 5, 10, 20]
soccer_curves = {
    name: exploitability(soccer, result.mixture.sel(generation=SCORED))
    for name, result in soccer_results.items()
}
final = {}
for game, results, curves in ((rps, rps_results, rps_curves), (soccer, soccer_results, soccer_curves)):
    final[game.name] = {
        ("Latest only", "Newest policy"): curves["Latest only"][:, -1],
        ("Latest only", "Mean of all generations"): exploitability(
            game, results["Latest only"].latest.mean("generation")
        ),
        (recent, "Mixture"): curves[recent][:, -1],
        ("All", "Newest policy"): exploitability(game, results["All"].latest[:, -1]),
        ("All", "Mixture"): curves["All"][:, -1],
    }
each_run = dict(
    zip(["naive", "averaged", "window", "newest", "pooled"], final[soccer.name].values(), strict=True)
)
naive, averaged, window, newest, pooled = map(stats.interval, each_run.values())
over_naive, over_window = (stats.difference(each_run["pooled"], each_run[k]) for k in ("naive", "window"))
averaged_excess = stats.difference(each_run["averaged"], each_run["pooled"])
newest_excess = stats.difference(each_run["newest"], each_run["pooled"])
soccer_start = float(soccer_curves["All"][:, 0].mean())
rps_averaged = float(final[rps.name]["Latest only", "Mean of all generations"].mean())

# %%
nb.say(f"""Random play in soccer has an exploitability of {soccer_start:.2f}, in discounted goals. After
    {season["generations"]} generations of {season["budget"]:,} steps, the full pool's mixture has
    {pooled:.2f}. That is {over_naive.in_words()} naive self-play's {naive:.2f}, and {over_window.in_words()}
    the {window:.2f} of a pool of {short_pool} ([the figure](#fig-pool)). These intervals rest on
    {season["runs"]} runs.

    A pool does two things: it varies the opponent, and it yields an average to play.
    [The table](#tab-pool) separates them. The newest policy trained against the full pool has an
    exploitability of {newest:.2f}, {newest_excess.in_words()} the mixture's. Averaging the naive generations
    afterwards, with no pool in training, gives {averaged:.2f}, which is {averaged_excess.in_words()} the
    mixture's. In rock-paper-scissors the same average has {rps_averaged:.2f}; there a full turn of the cycle
    averages to the minimax policy.""")

# %%
figure, panels = plots.figure(1, 2, height=2.5)
drawn = {}
for axes, game, curves in zip(panels, (rps, soccer), (rps_curves, soccer_curves), strict=True):
    for (name, curve), line in zip(curves.items(), (":", "-.", "-"), strict=True):
        style = {"color": plots.colour(player), "linestyle": line, "label": f"Pool: {name.lower()}"}
        drawn[game.name, name] = plots.band(axes, curve, marker="o" * (game is soccer), markersize=3, **style)
    plots.reference(axes, 0, "Minimax policy")
    axes.set(xlabel="Generation", ylabel="Exploitability", title=game.name.capitalize())
panels[1].set_xticks(SCORED)
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
nb.figure(
    figure,
    "fig-pool",
    "Exact exploitability of the pool's mixture, for three sizes of pool. Lower is safer.",
    data=pd.concat(drawn, names=["game", "pool"]),
)

# %%
columns = {
    name.capitalize(): {row: f"{stats.interval(values):.2f}" for row, values in rows.items()}
    for name, rows in final.items()
}
table = pd.DataFrame(columns).rename_axis(["Pool in training", "What is scored"])
nb.table(table, "tab-pool", "Exact exploitability after the last generation.")

# %%
nb.finding(f"""A learner that models a biased opponent in rock-paper-scissors wins {late["JAL"].estimate:z.2f}
    a round, and would lose {exposed["JAL"].estimate:z.2f} to one who knew its policy. In a small game of
    soccer, training against one's latest self ends with an exploitability of {naive.estimate:.2f} goals,
    where 0 is safe. Training against the mean of all one's past selves, and playing that mean, ends with
    {pooled.estimate:.2f}.""")

# %% [markdown]
# ## Exercises
#
# 1. Train JAL for 2000 rounds against the opponent who likes rock. Continue, with `start=`, against one who
#    always plays scissors. Predict from [its rule](#eq-jal) how many rounds pass before it gives up paper,
#    and check.
#    [Solution](../solutions/companion/04_opponents_and_self_play.ipynb#Exercise-1)
# 2. Naive self-play does not always circle. In `envs.prisoners_dilemma()`, defecting pays more than
#    cooperating whatever the other does. Run it there, starting from cooperation. Where does it end, and why
#    does it stay there?
#    [Solution](../solutions/companion/04_opponents_and_self_play.ipynb#Exercise-2)
# 3. Run self-play in rock-paper-scissors with `MinimaxQ(alpha=0.02, epsilon=1)` as the learner. Start once
#    from the uniform policy, which is the default, and once from rock. Is its newest policy exploitable? Does
#    a pool matter?
#    [Solution](../solutions/companion/04_opponents_and_self_play.ipynb#Exercise-3)
