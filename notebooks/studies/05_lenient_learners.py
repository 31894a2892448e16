# %% [markdown]
# # Lenient learners over replicator fields
#
# A *lenient* learner forgives its partner's slips: it tries an action $\kappa$ times, and learns only from
# the best try. Evolutionary game theory predicts how such learners move
# ([Bloembergen et al., 2015](../references.md#bloembergen2015)). Do real learners follow the prediction, and
# how much leniency does a team need to find its best outcome?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
leniency: int = 5  # Tries of an action from which a lenient learner keeps the best
path_runs: int = 20  # Trainings from each start of a learner's path; effort multiplies it
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd
import scipy
import xarray as xr

from heaters_lib import agents, dynamics, envs, plots, train
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(path_runs, effort, minimum=4)

# %% [markdown]
# ## The model
#
# Two players repeat a game, and each keeps an estimate $Q_i$ of what its action $i$ pays. An
# *$\varepsilon$-greedy* learner plays the action that seems best, or with probability $\varepsilon$ a random
# one. A *Boltzmann* learner plays action $i$ with a probability $x_i$ in proportion to $e^{Q_i / \tau}$,
# where $\tau$ is its *temperature*. If its steps are small, it is predicted to follow
#
# <a id="eq-replicator"></a>
# $$\frac{dx_i}{dt} = x_i \, (u_i - x \cdot u) - \tau \, x_i \, (\ln x_i - x \cdot \ln x),$$
#
# where $u_i$ is the expected best of $\kappa$ rewards from action $i$. The first term favours actions that
# beat the average, and with $\kappa = 1$ it is the *replicator dynamics*
# ([Taylor and Jonker, 1978](../references.md#taylor1978)). The second pulls play towards an even mix. The
# equation lets all actions learn equally fast, but a real learner seldom updates an action that it seldom
# plays. *Frequency adjustment* makes up for that by scaling each step with $\beta / x_i$, up to 1
# ([Kaisers and Tuyls, 2010](../references.md#kaisers2010)).

# %% tags=["show"]
PAYOFFS = {  # the row player's; the column player's are the same from its side
    "Stag hunt": ([[1, 0], [2 / 3, 2 / 3]], ["stag", "hare"]),
    "Subsidy game": ([[12, 0], [11, 10]], ["subsidy 1", "subsidy 2"]),
    "Prisoner’s dilemma": ([[-1, -4], [0, -3]], ["cooperate", "defect"]),
    "Biased RPS": ([[0, -0.05, 0.25], [0.05, 0, -0.5], [-0.25, 0.5, 0]], ["rock", "paper", "scissors"]),
}
games = {
    name: envs.matrix_game(rows, np.transpose(rows), actions=[names] * 2)
    for name, (rows, names) in PAYOFFS.items()
}


def boltzmann(game, kappa, beta=0.01):
    return agents.LenientQ(kappa=kappa, beta=beta, alpha=0.01, temperature=np.ptp(game.rewards) / 20)


def paths(game, learner, start, plays, level=0):
    """How the players really play, [run, time, agent, state, action], from the probabilities `start`."""
    tau, epsilon = learner.temperature or 0, 0 if learner.temperature else learner.epsilon
    pair = [learner.replace(initial_q=level + (tau or 0.1) * np.log(own)) for own in start]

    def playing(seats):
        return [[(1 - epsilon) * agents.softmax(seat.q[0], tau) + epsilon / len(seat.q[0])] for seat in seats]

    return train(game, pair, 1, plays, runs, seed, workers, every=plays // 100, probes={"x": playing}).x


def predicted(game, learner, start, **options):
    return dynamics.replicator(game, start, learner.temperature or 0, getattr(learner, "kappa", 1), **options)


# %% [markdown]
# The four games and three learners are those of [a university course](../references.md#marra2026), which we
# saw in a transcription. In the *stag hunt*, the stag pays 1 if both hunt it and otherwise nothing, and the
# hare always pays $2/3$. The course prints only the row player's payoffs for rock-paper-scissors, and we take
# that game to be symmetric. It leaves the settings open, so we chose them: $\varepsilon = 0.2$, a temperature
# of a twentieth of each game's range of payoffs, a step size and a $\beta$ of 0.01, and $50{,}000 \kappa$
# plays, or 3,000 for $\varepsilon$-greedy learners. [The figure](#fig-lenient) draws the learners over their
# predicted fields. The equation does not describe $\varepsilon$-greedy learners, so they lie over the plain
# replicator dynamics. Each of them jumps between the corners, and a line shows only how many runs are at
# each.

# %%
STARTS = {
    2: [
        [[x, 1 - x], [y, 1 - y]] for x, y in [(0.15, 0.2), (0.2, 0.85), (0.55, 0.4), (0.9, 0.3), (0.85, 0.9)]
    ],
    3: [[mix] * 2 for mix in ([0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8])],
}


def plays_of(learner):
    return 50_000 * learner.kappa if learner.temperature else 3000


figure, panels = plots.figure(3, 4, height=4.6)
drawn = {}
for column, (name, game) in zip(panels.T, games.items(), strict=True):
    count = game.action_counts[0]
    starts = dynamics.grid(game, points=9, shape="square" if count == 2 else "triangle")
    learners = {
        "ε-greedy": agents.QLearning(alpha=0.01, epsilon=0.2),
        "Boltzmann": boltzmann(game, 1),
        "Lenient": boltzmann(game, leniency),
    }
    for axes, (kind, learner), colour in zip(column, learners.items(), plots.PALETTE, strict=False):
        level = game.rewards.mean()
        own = [paths(game, learner, start, plays_of(learner), level).mean("run") for start in STARTS[count]]
        sampled = xr.concat(own, "start")
        drawn[f"{name}, {kind}"] = plots.flow(axes, predicted(game, learner, starts), sampled, color=colour)
        if count == 3:  # a triangle has no axes from which the paths could be read
            first = sampled[:, :, 0, 0]  # [start, time, action]
            drawn[f"{name}, {kind}, paths"] = first.rename({first.dims[-1]: "action"}).rename("probability")
        axes.set(title=name if axes is column[0] else "", xlabel=f"P({game.actions[0][0]})", ylabel=kind)
        axes.label_outer()
caption = f"""Arrows show the predicted motion, and each line the mean of {runs} runs, from a ring to a dot. A
    square has player 1's probability of its first action across, and player 2's upwards. A triangle shows
    player 1's mix in rock-paper-scissors (RPS), where both start alike. Lenient learners have $\\kappa =
    {leniency}$."""
nb.figure(figure, "fig-lenient", caption, data=drawn)

# %% [markdown]
# ## Published against ours
#
# We saw only abstracts, and other people's accounts of the equation. The claims in them are in words, so the
# tests are ours. The first two are from [Bloembergen et al. (2011)](../references.md#bloembergen2011), who
# also find that leniency leads to the best outcome. The last is from Kaisers and Tuyls, at second hand. A
# mean path's *gap* is the larger of two distances, in any probability. One is the furthest that it strays
# from the predicted path, at whatever time. The other lies between the two ends. We take the largest gap over
# the starts and the three games with two actions. Unadjusted learners get a step size of 0.0002, which is
# that of an adjusted one at $x_i = 1/2$.


# %%
def gap(game, learner, start, mean):
    """The furthest that a mean path lies from the predicted one, or its end from that one's end."""
    course = predicted(game, learner, np.array(start)[:, None], points=2001).values
    apart = np.abs(mean.values[:, None] - course).max(axis=(2, 3, 4))
    return max(apart.min(axis=1).max(), apart[-1, -1])


def largest_gap(kappa, beta, level):
    """From estimates that start around the lowest, the mean or the highest payoff."""
    found = []
    for game in list(games.values())[:3]:
        learner = boltzmann(game, kappa, beta)
        learner = learner if beta else learner.replace(alpha=0.0002)
        for start in STARTS[2]:
            mean = paths(game, learner, start, plays_of(learner), level(game.rewards)).mean("run")
            found.append(gap(game, learner, start, mean))
    return max(found)


adjusted, plain = (largest_gap(leniency, beta, np.mean) for beta in (0.01, None))
any_level, plain_level = (
    max(largest_gap(1, beta, level) for level in (np.min, np.max)) for beta in (0.01, None)
)
hunt, basins = games["Stag hunt"], {}
for kappa in (1, 25):
    last = dynamics.replicator(hunt, dynamics.grid(hunt, 40), kappa=kappa, points=2).isel(time=-1)
    basins[kappa] = (last.sel(state=0, action=0).min("agent") > 0.99).mean().item()
CLOSE = 0.1
claims = {
    "Adjusted lenient learners follow the equation": verdicts.Claim(
        "yes", f"a gap of {adjusted:.3f}", adjusted < CLOSE
    ),
    "Unadjusted lenient learners do": verdicts.Claim("no", f"a gap of {plain:.2f}", plain >= CLOSE),
    "Starts that lead to the stag grow with $\\kappa$": verdicts.Claim(
        "yes", f"{basins[1]:.0%} at 1, {basins[25]:.0%} at 25", basins[25] > basins[1]
    ),
    "Only adjusted learners follow it from low or high estimates": verdicts.Claim(
        "yes", f"gaps of {any_level:.3f} and {plain_level:.2f}", any_level < CLOSE <= plain_level
    ),
}
caption = f"""Learners count as following [the equation](#eq-replicator) if their gap is under {CLOSE}. The
    shares of starts are from that equation, without a temperature."""
verdicts.table(claims, "tab-lenient", caption)
agreeing = sum(claim.agrees for claim in claims.values())

# %% [markdown]
# ## Past the papers: the tipping points
#
# In the subsidy game, both earn 12 if both choose subsidy 1, and 10 if both choose subsidy 2. Let both start
# with a probability $x$ of subsidy 1. The *tipping point* is the $x$ above which they move towards it. A
# lenient player meets subsidy 1 at least once in $\kappa$ tries with the probability $m = 1 - (1 -
# x)^\kappa$. Its own two actions are then worth $12 m$ and $10 + m$. Without a temperature, these are equal
# at $x = 1 - 11^{-1/\kappa}$. We find the same point from the field, also at a low temperature, and start
# real learners on either side of it, with a step size of 0.001 and for $100{,}000 \kappa$ plays.
# [The figure](#fig-lenient) has a higher temperature, at which a player without leniency has no tipping
# point.

# %%
subsidy, COOL, ASIDE = games["Subsidy game"], 0.1, 0.04


def tipping_point(kappa, temperature):
    def velocity(x):
        course = dynamics.replicator(subsidy, [[[x, 1 - x]]] * 2, temperature, kappa, duration=1e-9, points=2)
        return course.velocity.values[0, 0, 0, 0]

    tried = np.linspace(0.02, 0.98, 25)
    rising = next(x for x in tried if velocity(x) > 0)
    return scipy.optimize.brentq(velocity, rising - 0.04, rising)


rows = {}
for kappa in sorted({1, 2, leniency, 10}):
    point, learner = (
        tipping_point(kappa, COOL),
        boltzmann(subsidy, kappa).replace(temperature=COOL, alpha=0.001),
    )
    row = {"Formula": 1 - 11 ** (-1 / kappa), "Field": tipping_point(kappa, 0), "With a temperature": point}
    for side, x in {"below": point - ASIDE, "above": point + ASIDE}.items():
        last = paths(subsidy, learner, [[x, 1 - x]] * 2, 100_000 * kappa, level=10).isel(time=-1)
        row[f"Runs from {side}"] = f"{(last.values[:, :, 0, 0].min(axis=1) > x).sum()} of {runs}"
    rows[kappa] = row
tipping = pd.DataFrame.from_dict(rows, orient="index").rename_axis("$\\kappa$")
caption = f"""Tipping points in the subsidy game. The temperature is {COOL}. The last two columns count the
    runs of learners at that temperature that move towards subsidy 1, from {ASIDE} below the point and from
    {ASIDE} above it."""
nb.table(tipping, "tab-tipping", caption, digits=3)
enough = int(np.floor(np.log(11) / np.log(2))) + 1  # the least kappa with 1 - 11 ** (-1 / kappa) < 1/2

# %%
nb.say(f"""Without leniency, both must begin with a probability above {tipping.Field[1]:.3f}. With $\\kappa =
    {leniency}$, {tipping.Field[leniency]:.3f} is enough ([the table](#tab-tipping)). Players who begin with
    an even mix need $\\kappa \\ge {enough}$.""")
nb.finding(f"""We agree with {agreeing} of {len(claims)} published claims. On average, lenient learners stay
    within {adjusted:.3f} of their predicted path if their steps are adjusted, and stray or end up to
    {plain:.2f} away if not. In a game whose best outcome is risky, keeping the best of {leniency} tries
    lowers the trust that players need at the start from {tipping.Field[1]:.0%} to
    {tipping.Field[leniency]:.0%}.""")
nb.abstract(f"""Leniency moves a team's tipping point from {tipping.Field[1]:.2f} to
    {tipping.Field[leniency]:.2f}.""")

# %%
outcome = f"""Lenient learners stay within {adjusted:.3f} of their equation if their steps are adjusted, and
    stray or end up to {plain:.2f} away if not."""
verdicts.record("Bloembergen et al. (2011, 2015)", "bloembergen2015", claims.values(), outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. Derive the stag hunt's tipping point as a formula in $\kappa$, and check it with `dynamics.replicator`.
#    [Solution](../solutions/studies/05_lenient_learners.ipynb#Exercise-1)
# 2. Can any amount of leniency make cooperation grow in the prisoner's dilemma? Argue from the best of
#    $\kappa$ rewards, and then look at the field.
#    [Solution](../solutions/studies/05_lenient_learners.ipynb#Exercise-2)
