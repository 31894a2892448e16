# %% [markdown]
# # Steering what the other learns
#
# Two players who each climb the gradient of their own reward learn to defect in the repeated prisoner's
# dilemma. [Foerster et al. (2018)](../references.md#foerster2018lola) let each also steer what the other will
# learn next, and called that *learning with opponent-learning awareness* (LOLA). Two such players cooperate.
# Does that hold, and could a third party exploit them?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
lola_runs: int = 200  # Trainings of each pair of gradient learners; effort multiplies it
lola_updates: int = 200  # Gradient steps in each of those
seed = 0  # Root of every random stream
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import scipy
import xarray as xr

from heaters_lib import envs, exact, plots, stats
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(lola_runs, effort, minimum=10)

# %% [markdown]
# ## The model
#
# Both players get $-1$ if both cooperate, and $-2$ if both defect. A lone defector gets 0, and its victim
# $-3$. Player $i$ has five probabilities of cooperating: one for the first round, and one after each outcome
# of the last. It learns their *logits* $\theta_i$, the logarithms of their odds, which start as standard
# normal numbers. Its *value* $V_i$ is its expected reward, with each round worth 0.96 times the one before.
# We scale it by 0.04, so that it reads as a reward for one round.
#
# Nothing is sampled. A *naive* player adds the exact gradient of its unscaled value to its logits, times a
# step size $\eta$. LOLA foresees that the other will do so, and adds a second term. For player 1 the step is
#
# <a id="eq-lola"></a>
# $$\eta \, \nabla_1 V_1 + \eta^2 \, (\nabla_1 \nabla_2 V_2) \, \nabla_2 V_1,$$
#
# where $\nabla_i$ is the gradient in $\theta_i$. The second term is the rate at which $\nabla_1 V_2$ changes
# as $\theta_2$ moves along $\nabla_2 V_1$, so the difference of two gradients gives it. A *run* is one
# training from scratch. Some runs of LOLA magnify rounding errors, so the last digits of our results may
# differ on another computer.

# %% tags=["show"]
game = envs.matrix_game([[-1, -3], [0, -2]], [[-1, 0], [-3, -2]]).with_memory().replace(discount=0.96)


def mixes(logits):  # from [..., agent, state] to [..., agent, state, action]
    return scipy.special.expit(np.multiply.outer(logits, [1, -1]))


def gradients(logits):  # [run, whose value, whose logits, state], by the policy gradient theorem
    x, y = mixes(logits).swapaxes(0, 1)
    rewards, onward = game.expected_rewards, game.discount * game.transitions
    power, visits = np.einsum("rsa,rsb,sabt->rst", x, y, onward), np.eye(5)[None]
    for _ in range(10):  # 1,024 powers, enough at this discount; a solver's rounding varies more by processor
        visits = visits + np.einsum("rst,rtu->rsu", visits, power)
        power = np.einsum("rst,rtu->rsu", power, power)
    values = np.einsum("rst,rta,rtb,itab->ris", visits, x, y, rewards)
    q = rewards + np.einsum("sabt,rit->risab", onward, values)
    moved = [own.prod(axis=2, keepdims=True) * [1, -1] for own in (x, y)]  # each mix's derivative
    slopes = [np.einsum("risab,rsa,rsb->ris", q, *pair) for pair in ((moved[0], y), (x, moved[1]))]
    return np.stack(slopes, axis=2) * visits[:, None, None, game.start.argmax()]


def step(logits, me, is_lola, rate):
    own = gradients(logits)[:, me]
    if not is_lola:
        return rate * own[:, me]
    along = 1e-6 * own * np.eye(2)[1 - me, :, None]
    ahead, behind = (gradients(logits + sign * along)[:, 1 - me, me] for sign in (1, -1))
    return rate * (own[:, me] + rate * (ahead - behind) / 2e-6)


def learn(*are_lola, rate=1):
    history = [np.random.default_rng(seed).normal(size=(runs, 2, 5))]
    for _ in range(lola_updates):
        steps = [step(history[-1], me, is_lola, rate) for me, is_lola in enumerate(are_lola)]
        history.append(history[-1] + np.stack(steps, axis=1))
    return xr.DataArray(mixes(np.array(history)), dims=("update", "run", "agent", "state", "action"))


learned = {"Naive": learn(False, False), "LOLA": learn(True, True)}
unequal = learn(True, False, rate=0.5).isel(update=-1)

# %% [markdown]
# ## Published against ours
#
# We saw the paper's abstract and the authors' code. Its figures come at second hand, from two accounts that
# agree. For like pairs the paper is said to give no step size, so $\eta = 1$ and the 200 updates are the
# code's defaults. For LOLA against a naive player, one account gives $\eta = 0.5$. The paper also counts how
# often players learn to copy each other's last move, but we could not find its test, and leave that out.

# %%
SCALE = 1 - game.discount
final = {name: history.isel(update=-1) for name, history in learned.items()}
reward = {name: SCALE * exact.evaluate(game, own, steps=None) for name, own in final.items()}

# The gradients are those of the library's exact values.
opening, nudge = np.random.default_rng(seed).normal(size=(2, 2, 5))
ahead, behind = (exact.evaluate(game, mixes(opening + size * nudge), steps=None) for size in (1e-6, -1e-6))
assert np.allclose((ahead - behind) / 2e-6, (gradients(opening[None])[0] * nudge).sum(axis=(1, 2)))

claims = {}
for name, (mean, spread) in {"Naive": (-1.98, 0.14), "LOLA": (-1.06, 0.19)}.items():
    ours, their_error = stats.interval(reward[name].mean("agent")), 1.96 * spread / np.sqrt(50)
    our_error = ours.high - ours.estimate if mean > ours.estimate else ours.estimate - ours.low
    agrees = bool(abs(mean - ours.estimate) <= np.hypot(our_error, their_error) + 0.005)
    published = f"{mean:.2f} ± {their_error:.2f}".replace("-", "−")
    claims[f"Reward a round, {name if name == 'LOLA' else 'naive'} pair"] = verdicts.Claim(
        published, f"{ours:.2f}", agrees
    )
against = SCALE * exact.evaluate(game, unequal, steps=None)
for seat, (name, published) in enumerate(
    {"LOLA against naive": "−1.28", "naive against LOLA": "−1.54"}.items()
):
    claims[f"Reward a round, {name}"] = verdicts.compare(
        published, stats.interval(against.sel(agent=seat)), (runs, 50)
    )
caption = f"""Ours are from {runs} runs with 95% intervals, and theirs from 50. A figure agrees if it lies in
    our interval, once that is widened by their sampling error. For like pairs, that error follows from the
    published standard deviations. For the others we take it from our own spread."""
verdicts.table(claims, "tab-lola", caption)
agreeing = sum(claim.agrees for claim in claims.values())

# %% [markdown]
# ## Past the paper: how exploitable is the cooperation?
#
# A player's *gain* is what it would add to its value by switching to the best strategy against the other's,
# which stays fixed. A pair is an *equilibrium* if both gains are zero. A lone defector gains 1 in its round,
# so a gain near 1 would mean that the other never retaliates.

# %%
gain = {name: SCALE * exact.best_response_gain(game, own, steps=None) for name, own in final.items()}
mean_gain = {name: stats.interval(own.mean("agent")) for name, own in gain.items()}
worst, NEAR = gain["LOLA"].max("agent"), 0.01
cooperates = reward["LOLA"].mean("agent") > -1.1
safe = stats.share((worst < NEAR).where(cooperates, drop=True) == 1)
answer = SCALE * exact.evaluate(game, exact.best_response(game, final["LOLA"], 0, steps=None), steps=None)
exploiter, victim = answer.mean("run").values

# %%
figure, (left, right) = plots.figure(1, 2, height=2.3)
drawn, shown = {}, np.unique(np.geomspace(1, lola_updates, 25).round().astype(int))
for (name, history), colour in zip(learned.items(), plots.PALETTE, strict=False):
    policies = history.isel(update=shown).assign_coords(update=shown)
    for axes, score in ((left, exact.evaluate), (right, exact.best_response_gain)):
        scores = SCALE * score(game, policies, steps=None).mean("agent")
        drawn[f"{name}, {score.__name__}"] = plots.band(axes, scores, color=colour, label=name)
        axes.set(xlabel="Update", xscale="log")
plots.reference(left, -1)
plots.reference(right, 0)
left.set_ylabel("Reward a round")
right.set_ylabel("Exact gain, a round")
figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=2)
caption = f"""The mean of {runs} runs, with 95% intervals. Dashed lines mark full cooperation on the left, and
    an equilibrium on the right."""
nb.figure(figure, "fig-lola", caption, data=drawn)

# %%
nb.say(f"""In the end a naive player could gain {mean_gain["Naive"]:.3f} a round, and a LOLA player
    {mean_gain["LOLA"]:.3f} ([the figure](#fig-lola)). Of the {runs} LOLA pairs, {int(cooperates.sum())} earn
    more than $-1.1$, and in {safe:.0%} of those neither player could gain {NEAR}. In the most exploitable
    pair, one could gain {worst.max():.2f}. If player 1 switches to its best strategy in every run, it earns
    ${exploiter:.2f}$ on average, and leaves the other ${victim:.2f}$.""")
nb.finding(f"""We match {agreeing} of {len(claims)} published figures: naive pairs earn
    ${reward["Naive"].mean():.2f}$ a round and LOLA pairs ${reward["LOLA"].mean():.2f}$, where full
    cooperation pays $-1$. A player that knew a LOLA player's final strategy could gain
    {mean_gain["LOLA"].estimate:.3f} a round. Of the pairs that cooperate, {safe.estimate:.0%} are within
    {NEAR} of an equilibrium.""")
nb.abstract(f"""Of the pairs that LOLA leads to cooperate, {safe.estimate:.0%} are close to an
    equilibrium.""")

# %%
outcome = f"""LOLA pairs cooperate in {cooperates.mean():.0%} of runs, and {safe.estimate:.0%} of those are
    within {NEAR} of an equilibrium."""
verdicts.record("Foerster et al. (2018)", "foerster2018lola", claims.values(), outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. Does LOLA keep its lead over a naive player with $\eta = 1$? Compare the two players' rewards run by run,
#    with `stats.difference`. [Solution](../solutions/studies/06_lola.ipynb#Exercise-1)
