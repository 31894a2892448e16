# %% [markdown]
# # Noise and cooperation
#
# A learner's estimates jitter, because it learns from samples.
# [Barfuss and Meylahn (2023)](../references.md#barfuss2023) found that this noise helps two learners to
# cooperate in the prisoner's dilemma, in up to 80% of runs. Does that hold, and do they learn to cooperate
# wherever it is an equilibrium?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
dilemma_runs: int = 100  # Trainings of two prisoners at the published settings; effort multiplies it
longest_run: int = 10_000_000  # Rounds in the longest of those; effort multiplies it
noise_runs: int = 400  # Trainings of two prisoners with each amount of noise; effort multiplies it
map_runs: int = 10  # Trainings of two prisoners in each cell of the map; effort multiplies it
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import itertools

import numpy as np
import xarray as xr

from heaters_lib import agents, envs, exact, plots, stats, sweep
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs, few = nb.scaled(dilemma_runs, effort, minimum=10), nb.scaled(map_runs, effort, minimum=2)
many = nb.scaled(noise_runs, effort, minimum=10)
longest = nb.scaled(longest_run, effort, minimum=1000)

# %% [markdown]
# ## The model
#
# In each round, two players cooperate or defect. Both get 1 if both cooperate, and 0 if both defect. A lone
# defector gets $T = 1.5$, and its victim $S = -0.2$. Each remembers the last round, and values every later
# round at a *discount* times the one before. It learns by *Expected SARSA*: it estimates what each action is
# worth after each last round, allowing for its own *exploration*, which is a random action with probability
# $\varepsilon$. After each round, one estimate moves a share $\alpha$, the *step size*, towards what was
# seen. A *run* is one training from random estimates.
#
# Three strategies matter. One *always defects*. The *grim trigger* cooperates only if both just did.
# *Win-stay-lose-shift* (WSLS) cooperates if both just played alike, so it recovers from a slip. A pair of
# strategies is an *equilibrium* if neither player gains by changing its own.

# %% tags=["show"]
NAMES = ["always defect", "grim trigger", "win-stay-lose-shift"]
T, S = 1.5, -0.2


def dilemma(discount=0.99):
    payoffs = np.array([[1, S], [T, 0]])
    return envs.matrix_game(payoffs, payoffs.T).with_memory(past="random").replace(discount=discount)


def prisoner(epsilon=0.01, alpha=0.1):
    return agents.ExpectedSARSA(alpha=alpha, epsilon=epsilon, initial_q=agents.Uniform(0, 1))


def ends(game, policy):
    names = exact.recognise(game, policy)
    return {name: (names == name).all("agent") for name in NAMES}


common = {"summary": ends, "episodes": 1, "seed": seed, "workers": workers}
lengths = {"steps": [longest // 100, longest // 10, longest]}
by_length = sweep(dilemma(), prisoner(), lengths, runs=runs, **common)
rates, rounds = {"alpha": [0.1, 0.01]}, lambda alpha: round(longest / 100 / alpha)
by_noise = sweep(dilemma(), prisoner, rates, steps=rounds, runs=many, **common)
grid = {"discount": np.linspace(0.09, 0.99, 10), "epsilon": np.linspace(0.01, 0.37, 10)}
learned = sweep(dilemma, prisoner, grid, steps=longest // 10, runs=few, **common)

# %% [markdown]
# The authors also study a *deterministic model*, without samples. Each estimate there moves a tenth of the
# way to its exact value, given how both players now play. There are only 256 pairs of strategies, so we
# compute those values once.

# %% tags=["show"]
pairs = np.eye(2)[list(itertools.product((0, 1), repeat=8))].reshape(256, 2, 4, 2)
pairs = xr.DataArray(pairs, dims=("run", "agent", "state", "action"))
playing = exact.with_exploration(dilemma(), pairs, 0.01)
joint, x = exact.action_values(dilemma(), playing, steps=None).values, playing.values
first = np.einsum("psab,psb->psa", joint[:, 0], x[:, 1])  # each averages over the other's action
targets = np.stack([first, np.einsum("psab,psa->psb", joint[:, 1], x[:, 0])], axis=1)
q = np.random.default_rng(seed).random((10 * runs, 2, 4, 2))
for _ in range(3000):
    greedy = q.argmax(axis=3).reshape(-1, 8) @ 2 ** np.arange(8)[::-1]  # the number of each run's pair
    q += 0.1 * (targets[greedy] - q)
deterministic = ends(dilemma(), pairs[greedy])

# %% [markdown]
# ## Published against ours
#
# We saw the paper's abstract, and the authors' code and data, but not the rest. The conditions for an
# equilibrium, and the shares in the deterministic model, are from that code and data. We could not find the
# settings behind the 80%. Their noisy learner gathers rounds in batches, and ours updates after each. We
# chose to keep the settings of the deterministic model: $\alpha = 0.1$, a discount of 0.99 and $\varepsilon =
# 0.01$.
#
# Our learner differs from that model in more than noise, since it updates only what it plays, and looks ahead
# to its own estimates. So we test noise alone in another way. A learner with a tenth of the step size, in ten
# times the rounds, learns as much with less noise. We gave this test more runs, after 100 had left it
# undecided.


# %%
def published_equilibria(discount, e):
    """The authors' conditions, for each of the three strategies against itself."""
    lure = 2 * (T - 1) + e * (1 - S - T)
    least = lure / (2 * T - e * (S + 3 * T) + e**2 * (S + T))
    most = (2 * S + e * (1 - S - T)) / (2 * S - e * (3 * S + T) + e**2 * (S + T))
    return [True, least < discount < most, discount > lure / (2 * (1 - e) ** 2)]


def exact_equilibria(discount, epsilon):
    """Whether each of the three is one, and how many there are in all."""
    found = exact.pure_equilibria(dilemma(discount), epsilon)
    return [bool(is_it.any()) for is_it in ends(dilemma(discount), found).values()], found.sizes[
        "equilibrium"
    ]


cells = list(itertools.product(*grid.values()))
holds, counts = (np.array(part) for part in zip(*itertools.starmap(exact_equilibria, cells), strict=True))
matching = int((holds == [published_equilibria(*cell) for cell in cells]).all(axis=1).sum())
others = int((counts - holds.sum(axis=1)).sum())
WSLS = NAMES[2]
noisy, calm = stats.share(by_length[WSLS].isel(steps=-1)), stats.share(deterministic[WSLS])
loud, quiet = by_noise[WSLS]
rise = stats.difference(loud, quiet)
claims = {
    "Other pairs of strategies that are equilibria": verdicts.compare("0", others),
    "Settings at which their conditions are right": verdicts.Claim(
        "all", f"{matching} of {len(cells)}", matching == len(cells)
    ),
    "Deterministic runs that end at WSLS": verdicts.compare("40.4%", calm, (10 * runs, 250)),
    "Deterministic runs that always defect": verdicts.compare(
        "49.6%", stats.share(deterministic[NAMES[0]]), (10 * runs, 250)
    ),
    "Rise in the share at WSLS with more noise": verdicts.above_zero("above 0", rise, ".0%"),
    f"Noisy runs at WSLS after {longest:,} rounds": verdicts.Claim("up to 80%", f"{noisy:.0%}", None),
}
caption = f"""Equilibria are exact, on the {len(cells)} settings of [the figure](#fig-noise). Shares have 95%
    intervals, from {10 * runs:,} deterministic runs and {runs} noisy ones, or {many} for the rise. A share
    agrees if it lies in our interval, once that is widened by the error of their 250 runs. The last row
    cannot be decided without their settings."""
verdicts.table(claims, "tab-noise", caption)
shares = by_length[WSLS].mean("run").to_series()
by_rounds = [f"{share:.0%} after {length:,}" for length, share in shares.items()]
tested = [claim.agrees for claim in claims.values() if claim.agrees is not None]

# %%
nb.say(f"""We agree in {sum(tested)} of the {len(claims)} tests in [the table](#tab-noise), and leave
    {len(claims) - len(tested)} undecided. Of {many} runs, {loud.mean():.0%} are at WSLS after
    {longest // 10:,} rounds with the larger step size, and {quiet.mean():.0%} after {longest:,} with the
    smaller. The share also depends on a length that we had to choose. In {runs} runs with the larger step
    size, it is {by_rounds[0]} rounds, {by_rounds[1]} and {by_rounds[2]}.""")

# %% [markdown]
# ## Past the paper: what is learned where?
#
# An equilibrium that exists need not be found. `exact.pure_equilibria` says where each strategy is one, among
# players who explore, and a sweep says where noisy learners end.

# %%
figure, (left, right) = plots.figure(1, 2, height=2.5, sharey=True)
equilibria = xr.Dataset(
    {name: (tuple(grid), own.reshape(10, 10)) for name, own in zip(NAMES, holds.T, strict=True)}, grid
)
grim, wsls = equilibria[NAMES[1]], equilibria[WSLS]
regions = xr.Dataset(
    {"Neither": ~grim & ~wsls, "Grim trigger": grim & ~wsls, "WSLS": wsls & ~grim, "Both": grim & wsls}
)
drawn = {"exact": plots.phase_diagram(left, regions, label="Equilibria")}
drawn["learned"] = plots.phase_diagram(right, learned[WSLS], label="Share of runs at WSLS")
borders = np.linspace(0, 0.39, 100)
limits = right.get_ylim()
right.plot(
    borders, (2 * (T - 1) + borders * (1 - S - T)) / (2 * (1 - borders) ** 2), color="white", linestyle="--"
)
left.set(xlabel="Exploration ε", ylabel="Discount", ylim=limits)
right.set(xlabel="Exploration ε", ylabel="")
caption = f"""Left, which of the two cooperative strategies are exact equilibria; always defecting is one in
    {holds[:, 0].sum()} of the {len(cells)} cells. Right, the share of {few} runs that are at WSLS after
    {longest // 10:,} rounds. By the authors' condition, WSLS is an equilibrium above the dashed line."""
nb.figure(figure, "fig-noise", caption, data=drawn)
inside, outside = (
    {name: learned[name].where(equilibria[name] == it).mean().item() for name in NAMES}
    for it in (True, False)
)
cause = f"In a shorter test, more noise takes the share from {quiet.mean():.0%} to {loud.mean():.0%}"
cause += rise.in_words(".", ", which contradicts the paper.", ", which leaves its effect undecided.")
little = learned[WSLS].where(wsls & (wsls.epsilon < 0.1)).mean().item()

# %%
nb.say(f"""Where WSLS is an equilibrium, {inside[WSLS]:.0%} of runs end at it, and {little:.0%} if
    $\\varepsilon < 0.1$ ([the figure](#fig-noise)). Where it is none, {outside[WSLS]:.0%} do. The grim
    trigger is an equilibrium in {int(grim.sum())} cells, and {inside[NAMES[1]]:.1%} of the runs there end at
    it. With a fixed step size the estimates never stop moving, so a run may be caught at a strategy that
    cannot last, or between two.""")
nb.finding(f"""The authors' conditions give the exact equilibria at {matching} of {len(cells)} settings. Their
    deterministic model cooperates by win-stay-lose-shift in {calm.estimate:.0%} of runs, and sampled learners
    in {noisy.estimate:.0%} after {longest:,} rounds. {cause} Over all the settings at which that strategy is
    an equilibrium, {inside[WSLS]:.0%} of runs end at it.""")
nb.abstract(f"""Two prisoners learn to cooperate in {noisy.estimate:.0%} of runs of {longest:,} rounds.""")

# %%
outcome = f"""Prisoners cooperate in {calm.estimate:.0%} of deterministic runs, and in {noisy.estimate:.0%} of
    long sampled ones. {cause}"""
verdicts.record("Barfuss and Meylahn (2023)", "barfuss2023", claims.values(), outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. A grim trigger never forgives, and explorers slip. At $\varepsilon = 0.1$, find the lowest and the
#    highest discount at which it is an equilibrium. Why is there a highest?
#    [Solution](../solutions/studies/04_noise_and_cooperation.ipynb#Exercise-1)
