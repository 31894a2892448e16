# %% [markdown]
# # The experiment

# %% tags=["notebook-only"]
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown] tags=["notebook-only"]
# Two heaters share a room, and each is paid when the room is at its *target* temperature. This notebook
# builds the room, says how learning in it is measured, and computes the most that any learner could earn. A
# *policy* is a heater's rule for when to be on. A number is *exact* if it is computed from the room's
# probabilities, with no sampling. *The 2018 report* is the study that we repeat.

# %% [markdown]
# ## The room
#
# The state is the temperature $s$, a whole number from 0 to 19. At each step heater $i$ is off ($a^i = 0$) or
# on ($a^i = 1$). The room keeps a share $c$ of its temperature, gains from each heater that is on, and is
# disturbed by noise with standard deviation $\sigma$:
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-room</h6>
#
# $$s' = c \, s + 0.65 \, (a^1 + a^2) - 0.02 + \sigma z, \qquad z \sim \mathcal{N}(0, 1),$$
#
# rounded, and kept within range. The model is that of [Berka (2018)](references.md#berka2018).

# %% tags=["parameters"]
episodes = 5000  # Episodes in a run; the heaters keep what they learn from one to the next
steps = 500  # Steps in an episode; at each, both heaters choose off or on
runs = 20  # Independent repeats of an experiment, each from empty tables
seed = 0  # Root of every random stream
exploration = 200  # Episodes k of purely random play; after them, the chance of a random action falls
decay = 0.95  # Share c of its temperature that the room keeps from one step to the next
noise_sd = 0.25  # Standard deviation of the random change in temperature at each step, in degrees
targets = (11, 14)  # Targets of the two heaters in the mixed game: the temperature at which each is paid
cooperative_target = 13  # Temperature at which both heaters are paid in the cooperative game
start = 9  # Temperature at the start of every episode

# %%
import itertools
import math

import numpy as np
import pandas as pd

from heaters_lib import agents, envs, exact, plots, replication, stats, train
from heaters_lib import notebook as nb
from heaters_study import ranges

nb.check_parameters(globals(), ranges.check)

# %% [markdown] tags=["teaching"]
# #### One step in NumPy
#
# [The equation](#eq-room) is the whole simulator. In the code, $c$ is `decay` and $\sigma$ is `noise_sd`.


# %% tags=["teaching", "show"]
def mean_next(s, on):
    """The next temperature before noise and rounding, with `on` heaters on."""
    return decay * s + 0.65 * on - 0.02


def step(s, on, z):
    """The next temperature, given a standard normal draw z."""
    return int(np.clip(np.rint(mean_next(s, on) + noise_sd * z), 0, 19))


z = np.random.default_rng(seed).standard_normal()
mean = mean_next(cooperative_target, on=1)
noisy = mean + noise_sd * z
arrived = step(cooperative_target, on=1, z=z)

# %% tags=["teaching"]
nb.say(rf"""By hand: the room is at {cooperative_target} degrees, one heater is on, and we draw $z = {z:.2f}$.

    $${decay:g} \times {cooperative_target} + 0.65 \times 1 - 0.02 = {mean:.2f}, \qquad
    {mean:.2f} + {noise_sd:g} \times ({z:.2f}) = {noisy:.2f}.$$

    The nearest temperature from 0 to 19 is {arrived}, and that is the new state. The fraction is forgotten:
    the next step starts from exactly {arrived}.""")

# %% [markdown] tags=["teaching"]
# #### From the noise to a probability
#
# The room goes to $s'$ whenever the noisy temperature falls within half a degree of it. If $m$ is the mean
# before noise, and $\Phi(x)$ the chance that a standard normal draw is under $x$, then
#
# $$P(s' \mid s, a^1, a^2) = \Phi \left( \frac{s' + 0.5 - m}{\sigma} \right)
# - \Phi \left( \frac{s' - 0.5 - m}{\sigma} \right).$$
#
# The two ends, 0 and 19, also take everything beyond them.


# %% tags=["teaching", "show"]
def chances(s, on):
    """The probability of each next temperature, from 0 to 19."""
    if noise_sd == 0:
        return np.eye(20)[step(s, on, z=0)]
    edges = (np.arange(19) + 0.5 - mean_next(s, on)) / noise_sd
    under = [(1 + math.erf(edge / math.sqrt(2))) / 2 for edge in edges]  # Phi
    return np.diff([0, *under, 1])


P = np.array([[chances(s, on) for on in range(3)] for s in range(20)])  # P[s, heaters on, s_next]
row = P[cooperative_target, 1]
no_warmer, colder = row[: cooperative_target + 1].sum(), row[:cooperative_target].sum()

# %% [markdown] tags=["notebook-only"]
# The library holds the same table, in a *game*. It makes one for each way of paying the heaters, which
# [the rewards](#Rewards) explain; the room moves alike in all four.

# %%
games = replication.rooms(targets, cooperative_target, decay=decay, noise_sd=noise_sd, start=start)
room = games["cooperative hard"]
room

# %% tags=["teaching"]
library = room.transitions[:, [0, 1, 1], [0, 0, 1]]  # no heater on, the first, and both
same_table = np.allclose(P, library, rtol=0, atol=1e-12)

# %% tags=["teaching"]
nb.say(f"""In the step above, $m = {mean:.2f}$. The room ends no warmer than {cooperative_target} degrees with
    probability {no_warmer:.3f}, and colder with probability {colder:.3f}. It stays put with the difference,
    {row[cooperative_target]:.3f}. Our {P.size} probabilities {"equal" if same_table else "differ from"} the
    library's, to twelve decimals.""")

# %% [markdown] tags=["notebook-only"]
# Now test that table against two samplers: the equation taken literally, and the library's training loop.

# %%
rng, draws = np.random.default_rng(seed), 100_000
here = room.replace(start=np.eye(20)[cooperative_target])
rows = {}
for on in range(3):
    switches = (min(on, 1), on // 2)
    literal = decay * cooperative_target + 0.65 * on - 0.02 + noise_sd * rng.standard_normal(draws)
    counting = here.replace(rewards=np.stack([here.next_states] * 2, axis=-1))  # pays the next temperature
    played = train(counting, [agents.Fixed(np.eye(2)[a]) for a in switches], draws, 1, runs=1, seed=seed + on)
    samples = {"equation": np.clip(np.rint(literal), 0, 19), "engine": played.returns.values[0, :, 0]}
    rows[on] = pd.DataFrame(
        {"exact": room.transitions[cooperative_target][switches]}
        | {name: np.bincount(drawn.astype(int), minlength=20) / draws for name, drawn in samples.items()}
    )
kernel = pd.concat(rows, names=["heaters on", "next temperature"])
worst = kernel[["equation", "engine"]].sub(kernel.exact, axis=0).abs().max(axis=None)
standard_error = 0.5 / draws**0.5  # of a frequency, at its largest
stay = kernel.exact.xs(cooperative_target, level="next temperature")

degrees = np.arange(20)
drift = pd.DataFrame({on: room.transitions[:, min(on, 1), on // 2] @ degrees - degrees for on in range(3)})
drift = drift.rename_axis("temperature").add_suffix(" on")

# %%
figure, (left, right) = plots.figure(1, 2, height=2.5)
for on, colour in enumerate(plots.PALETTE[index] for index in (6, 7, 4)):
    likely = kernel.loc[on].query("exact > 1e-4")
    x = likely.index + 0.27 * (on - 1)
    left.bar(x, likely.exact, width=0.27, color=colour, alpha=0.55, label=f"{on} on")
    left.plot(x, likely.engine, "o", color=plots.INK, markersize=2.5, label="Sampled" if on == 2 else None)
    right.plot(drift[f"{on} on"], "o-", color=colour, markersize=2.5)
left.set(xlabel="Next temperature", ylabel="Probability")
left.locator_params(axis="x", integer=True)
left.set_title(f"(a) One step from {cooperative_target} degrees", loc="left")
plots.reference(right, 0, linestyle="-", linewidth=0.5)
right.set(xlabel="Temperature", ylabel="Expected change", xticks=range(0, 20, 3))
right.set_title("(b) The drift", loc="left")
figure.legend(loc="outside upper center", ncols=4)
nb.figure(
    figure,
    "fig-kernel",
    f"""The room's transitions, by the number of heaters that are on. (a) Exact probabilities, and frequencies
    in {draws:,} steps of the training loop. (b) The exact mean change in one step.""",
    data={"kernel": kernel, "drift": drift},
)

# %%
nb.say(rf"""We use $c = {decay:g}$ and $\sigma = {noise_sd:g}$. Integrating the normal density over each
    degree gives the transition probabilities exactly, and both training and the exact solvers read that one
    table. As a check we sampled [the equation](#eq-room) literally, and ran the training loop: neither
    frequency is further than {worst:.4f} from the table, against a standard error of up to
    {standard_error:.4f} ([the figure](#fig-kernel)). At {cooperative_target} degrees the room stays put
    with probability {stay[0]:.2f} if no heater is on, {stay[1]:.2f} with one, and {stay[2]:.2f} with
    both.""")

# %% [markdown]
# ## Rewards
#
# Each heater is paid according to the temperature at the end of a step ([the table](#tab-rewards)). In the
# *cooperative* game the heaters have the same target, and in the *mixed* game each has its own. A
# *hard* reward pays only at the target, while a *soft* one also pays a little for coming close. That makes
# four modes.

# %%
paid = {
    f"{mode.capitalize()}, heater {agent + 1}": pd.Series(game.rewards[:, agent])
    .groupby(game.next_states)
    .max()
    for mode, game in games.items()
    for agent in range(2)
}
paid = pd.DataFrame(paid).T.rename_axis("Temperature")
nb.table(
    paid.loc[:, paid.any()].map(lambda reward: f"{reward:g}" if reward else "").rename(columns=str),
    "tab-rewards",
    """Rewards, read from the games; at every other temperature that the room can reach they are zero (mirrors
    Table 2 of the 2018 report).""",
)

# %% [markdown]
# ## Protocol
#
# An *episode* starts at a fixed temperature. At every step both heaters choose, the room moves, and each
# heater learns from its own reward. A heater's *return* is the plain sum of its rewards in an episode. A
# *run* is a sequence of episodes in which the heaters keep their tables, and in episode $t = 0, 1, \dots$
# each *explores*, or picks off or on at random, with probability
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-epsilon</h6>
#
# $$\varepsilon_t = \min \left( 1, \frac{k}{t + 1} \right).$$

# %%
final = np.minimum(1, exploration / np.arange(1, episodes + 1))[-(episodes // 10) :].mean()  # epsilon

# %%
nb.say(f"""Each experiment is {runs} independent runs of {episodes} episodes, each of {steps} steps from
    {start} degrees, with $k = {exploration:g}$. A run's *plateau* is its mean return over the last
    {episodes // 10} episodes, in which {final:.1%} of actions are still exploratory. The run is the unit of
    all statistics: square brackets and shaded bands are {stats.CONFIDENCE:.0%} intervals over runs. That of a
    mean is Student's, lengthened to allow for skewness, and that of a median
    {"comes from the sign test" if runs > 5 else "also spans all the runs, as they are so few"}. Runs with the
    same number draw on the same random numbers, so we compare two experiments pair by pair, and bootstrap the
    pairs for a difference of medians ([Efron and Tibshirani, 1993](references.md#efron1993)).

    So 500 [498, 503] is an estimate and its interval, and a difference is *measurable* if its interval
    excludes zero. To *freeze* a run is to take its last policies, and stop all learning and exploring.""")

# %% [markdown]
# ## The best that can be done
#
# Value iteration over the four joint actions gives the most that the two heaters can earn together in an
# episode, which no learner can exceed on average. Uniformly random play, with which every run begins, is the
# baseline. [The table](#tab-optimum) gives both.

# %% [markdown] tags=["teaching"]
# #### An exact return in NumPy
#
# To score a policy we need not play it. We follow the probability $d_t(s)$ of being at each temperature after
# $t$ steps, which starts as 1 at the starting temperature. If the policy takes the actions $a(s)$, then
#
# $$d_{t+1}(s') = \sum_s d_t(s) \, P(s' \mid s, a(s)), \qquad
# \text{expected return} = \sum_{t=1}^{T} \sum_s d_t(s) \, R(s),$$
#
# where $R(s)$ is the reward for arriving at $s$, and $T$ the length of an episode. Try a thermostat in the
# cooperative hard game: both heaters on under the target, one at it, and none over it.

# %% tags=["teaching", "show"]
thermostat = 1 + np.sign(cooperative_target - degrees)  # heaters on, at each temperature
moves = P[degrees, thermostat]  # moves[s, s_next]
reward = 2.0 * (degrees == cooperative_target)  # 1 for each heater

where = [np.eye(20)[start]]  # where[t][s] is d_t(s)
for _ in range(steps):
    where.append(where[-1] @ moves)
expected_rewards = np.array(where) @ reward
expected_return = expected_rewards[1:].sum()

policy = np.eye(2, dtype=int)[[np.minimum(thermostat, 1), thermostat // 2]]  # [heater, s, action]
by_library = exact.evaluate(room, policy, steps).sum()

# %% tags=["teaching"]
spreading = pd.DataFrame({t: where[t] for t in (0, 1, 2, 3, 4, 8, 16)}).T.rename_axis("Step")
spreading = spreading.loc[:, spreading.max() >= 0.005].add_suffix("°")
spreading["Expected reward"] = expected_rewards[spreading.index]
nb.table(
    spreading,
    "tab-spreading",
    "The probability of each temperature under the thermostat. A step multiplies a row by `moves`.",
    digits=2,
)

# %% tags=["teaching"]
nb.say(f"""After 4 steps the room is at the target with probability {where[4][cooperative_target]:.3f}, so
    that step pays the two heaters {expected_rewards[4]:.3f} on average ([the table](#tab-spreading)). The
    {steps} steps add up to {expected_return:.2f}, and the library's `exact.evaluate` gives {by_library:.2f}.

    The *optimum* is the largest such return of any policy.
    [Value iteration](01_theory.ipynb#eq-bellman) finds it without trying them all: it works back from the
    last step, and keeps the best action at each temperature.""")

# %%
best = {mode: exact.value_iteration(game, steps) for mode, game in games.items()}
shares = exact.evaluate(games["mixed hard"], best["mixed hard"].policy, steps)  # of each heater

# %%
shown = [
    s
    for s in range(20)
    if min(*targets, cooperative_target, start) <= s <= max(*targets, cooperative_target) + 1
]
optima = pd.DataFrame(
    {
        mode.capitalize(): {
            "Random": exact.evaluate(game, exact.uniform_policy(game), steps).sum(),
            "Optimum": best[mode].value,
            **{f"{s}°": str(int(np.ravel(best[mode].policy[:, s, 1].sum(axis=0))[0])) for s in shown},
        }
        for mode, game in games.items()
    }
).T.rename_axis("Mode")
nb.table(
    optima,
    "tab-optimum",
    """Exact expected sums of both heaters' returns, and how many heaters the optimal policy has on at each
    temperature at the start of an episode.""",
    digits=2,
)

# %%
nb.say(f"""With hard rewards the optimum is {best["cooperative hard"].value:.0f} in the cooperative game and
    {best["mixed hard"].value:.0f} in the mixed one, where a step can pay
    {"both heaters" if targets[0] == targets[1] else "only one heater"}.
    {"The" if abs(shares[0] - shares[1]) < 1 else "The best sum need not be fair: the"}
    mixed game's optimal policy gives {shares[0]:.0f} to heater 1 and {shares[1]:.0f} to heater 2.""")

# %% [markdown]
# ## Which room did the 2018 report run?
#
# Its equation has the coefficient 0.96 and the noise $\mathcal{N}(\cdot, 0.25)$, which by convention states a
# variance. Its code has 0.95, and uses 0.25 as a standard deviation. It reports a cooperative plateau of
# about 900 in episodes of 500 steps. The exact optimum can tell the readings apart without any learning
# ([the table](#tab-readings)).

# %%
PLATEAU_2018, STEPS_2018, EPSILON_2018 = 900, 500, 200 / 5000
readings = []
for coefficient, sd in itertools.product((0.95, 0.96), (0.25, 0.5)):
    hard, soft = (
        envs.heaters("cooperative", reward, decay=coefficient, noise_sd=sd) for reward in ("hard", "soft")
    )
    optimum = exact.value_iteration(hard, STEPS_2018)
    exploring = exact.with_exploration(hard, optimum.policy, EPSILON_2018)
    readings.append(
        {
            "Coefficient": f"{coefficient}",
            "0.25 is the": "standard deviation" if sd == 0.25 else "variance",
            "Optimum, hard": optimum.value,
            "Optimum, soft": exact.team_optimum(soft, STEPS_2018),
            "Hard, exploring": exact.evaluate(hard, exploring, STEPS_2018).sum(),
        }
    )
readings = pd.DataFrame(readings)
readings["Can reach 900"] = readings["Optimum, hard"] >= PLATEAU_2018
by_noise = readings.groupby("0.25 is the")
ceiling = by_noise[["Optimum, hard", "Optimum, soft"]].max().loc["variance"].max()
coded, printed = (reading for _, reading in by_noise.get_group("standard deviation").iterrows())

# %%
nb.table(
    readings,
    "tab-readings",
    f"""The cooperative optimum under each reading of the 2018 model. "Exploring" is the optimal policy with
    the report's final exploration rate, {EPSILON_2018:.0%}.""",
    digits=1,
)

# %%
nb.say(f"""If 0.25 is a variance, no policy earns more than {ceiling:.0f}, so that reading is
    {"ruled out" if ceiling < PLATEAU_2018 else "possible"}. With a standard deviation and the printed
    coefficient, a perfect policy earns {printed["Optimum, hard"]:.1f} under hard rewards, and
    {printed["Hard, exploring"]:.0f} if it explores as the learners do. With the code's constants these
    figures are {coded["Optimum, hard"]:.0f} and {coded["Hard, exploring"]:.0f}. The code's constants are
    therefore the library's defaults, and [the section](05_cooperative_vs_mixed.ipynb#What-replicates) also
    tries the printed coefficient.""")
nb.abstract(f"""The study's printed model, read literally, allows a return of at most {ceiling:.0f}, against
    the {PLATEAU_2018} that it reports; the model in its code allows {coded["Optimum, hard"]:.0f}.""")

# %% tags=["notebook-only"]
nb.finding(f"""Paid only at their targets, the two heaters can together earn at most
    {best["cooperative hard"].value:.0f} in {steps} steps if they share a target, and
    {best["mixed hard"].value:.0f} if they want {targets[0]} and {targets[1]} degrees. The 2018 report's
    printed model, read literally, allows at most {ceiling:.0f}, against the {PLATEAU_2018} that it
    reports.""")

# %% [markdown]
# ## Exercises
#
# 1. What is the largest noise, to the nearest 0.01, with which the cooperative hard optimum is still 900?
#    [Solution](solutions/02_environment.ipynb#Exercise-1)
# 2. Which cooperative target from 5 to 18 has the lowest optimum? Explain it with [the figure](#fig-kernel)b.
#    [Solution](solutions/02_environment.ipynb#Exercise-2)
# 3. `exact.value_iteration` takes `weights`. What can each heater earn in the mixed game if the other serves
#    it? [Solution](solutions/02_environment.ipynb#Exercise-3)
