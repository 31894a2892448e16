# %% [markdown]
# # Learning from prices that were not tried
#
# A firm can learn only about the price that it asked, or it can work out what every price would have earned.
# [Asker, Fershtman and Pakes (2022)](../references.md#asker2022) found that this choice alone decides between
# prices near the monopoly's and competitive ones. Does that hold, and are the high prices an equilibrium?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
bertrand_runs: int = 1000  # Trainings of firms that sell identical goods; effort multiplies it
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import scipy
import xarray as xr

from heaters_lib import agents, envs, exact, plots, stats, train
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(bertrand_runs, effort, minimum=20)

# %% [markdown]
# ## The model
#
# Firms sell identical goods, which cost them 2. In each period one unit sells at the lowest of their prices,
# and a tie splits the profit. Each firm keeps an estimate of what each of 100 prices earns in a period, and
# always asks the price that seems best. The estimates start at random between 10 and 20, which is more than
# any price can earn, so every price gets tried.
#
# An *asynchronous* learner moves the estimate of the price that it asked a tenth of the way towards its
# profit. A *synchronous* learner does that for every price, with what it would have earned against the
# others' prices. No firm remembers the last period or cares about the next, so none can threaten another. A
# *run* is one training from scratch.

# %% tags=["show"]
PRICES = np.linspace(0.01, 10, 100)


def market(firms):
    asked = np.array(np.meshgrid(*[PRICES] * firms, indexing="ij"))
    is_lowest = asked == asked.min(axis=0)
    return envs.matrix_game(*((asked - 2) * is_lowest / is_lowest.sum(axis=0)))


def learn(game, kind, periods, runs=runs, **recording):
    firm = kind(alpha=0.1, epsilon=0, initial_q=agents.Uniform(10, 20))
    return train(game, firm, episodes=1, steps=periods, runs=runs, seed=seed, workers=workers, **recording)


def price(policy):
    asked = (policy * xr.DataArray(PRICES, dims="action")).sum("action")
    return asked.min("agent").sel(state=0)  # the one at which the unit sells


duopoly = market(2)
asynchronous = learn(duopoly, agents.QLearning, 40_000)
synchronous = learn(duopoly, agents.SynchronousQ, 500)
three = learn(market(3), agents.QLearning, 40_000)
equilibria = price(exact.pure_equilibria(duopoly).policy)

# %% [markdown]
# ## Published against ours
#
# We saw only the abstract of [the working paper](../references.md#asker2021). The settings and figures come
# at second hand, from [a third party's notes](../references.md#douglas). The figures for asynchronous firms
# are from the working paper's 1,000 runs, and the other from the article's 100. By the notes, a caption
# starts the prices at 0.1 and the text at 0.01. We chose 0.01, since only that grid holds the published
# prices.

# %%
final, highest = price(asynchronous.policy), equilibria.max().item()
claims = {}
for name, share, published in [
    ("lower quartile", 0.25, "7.28"),
    ("median", 0.5, "8.39"),
    ("upper quartile", 0.75, "9.29"),
]:
    bounds = scipy.stats.quantile_test(final.values, p=share).confidence_interval()
    ours = stats.Interval(final.quantile(share).item(), *bounds)
    claims[f"Asynchronous price, {name}"] = verdicts.compare(published, ours, (runs, 1000))
claims["Synchronous price"] = verdicts.compare(
    "2.1291", stats.interval(price(synchronous.policy)), (runs, 100)
)
above = stats.share(price(three.policy) > highest + 1e-9)
claims["Runs of three asynchronous firms that end above equilibrium"] = verdicts.compare(
    "71.5%", above, (runs, 1000)
)
caption = f"""Final prices in {runs:,} runs, with 95% intervals. A figure agrees if it lies in our interval,
    once that is widened by their sampling error. Neighbouring prices are 0.1 apart."""
verdicts.table(claims, "tab-asker", caption)
agreeing = sum(claim.agrees for claim in claims.values())

# %%
nb.say(f"""We agree with {agreeing} of the {len(claims)} figures in [the table](#tab-asker). An *equilibrium*
    is a pair of prices from which neither firm gains by moving. Two firms have exactly {len(equilibria)}, in
    which both ask {" or ".join(f"{each:.4f}" for each in equilibria.values)}, and a monopoly would ask
    10.""")

# %% [markdown]
# ## Past the paper: how far from equilibrium?
#
# A firm's *gain* is what it would add to its profit in a period by asking its best price against the other's.
# At an equilibrium it is zero for both. We compute it exactly for the final prices, and for those along the
# way.

# %%
kinds = {"Asynchronous": agents.QLearning, "Synchronous": agents.SynchronousQ}
results = dict(zip(kinds, [asynchronous, synchronous], strict=True))
gain = {name: exact.best_response_gain(duopoly, result) for name, result in results.items()}
at_rest = {name: int((own.max("agent") < 1e-9).sum()) for name, own in gain.items()}
profit = exact.evaluate(duopoly, asynchronous, steps=1).mean().item()
synchronous_price = price(synchronous.policy).median()
left_over = stats.interval(gain["Asynchronous"].mean("agent"))

# What does a firm believe that its best price would earn, and what would it?
truth = exact.reply_values(duopoly, asynchronous, agent=0).sel(state=0)
best = truth.argmax("action")
believed, real = (
    own.isel(action=best).mean().item() for own in (asynchronous.q.sel(agent=0, state=0), truth)
)

# %%
few = min(runs, 50)
figure, (left, right) = plots.figure(1, 2, height=2.3, sharex=True)
drawn = {}
for name, kind in kinds.items():
    history = learn(duopoly, kind, 6000, few, every=100).policy_history
    style = {"color": plots.colour(kind)}
    drawn[f"{name} price"] = plots.band(left, price(history), label=name, **style)
    drawn[f"{name} gain"] = plots.band(
        right, exact.best_response_gain(duopoly, history).mean("agent"), **style
    )
plots.reference(left, highest, label="Equilibrium")
plots.reference(right, 0)
left.set(xlabel="Period", ylabel="Price of the unit", ylim=(0, 10))
right.set(xlabel="Period", ylabel="A firm’s exact gain")
figure.legend(loc="outside upper center", ncols=3)
caption = f"The mean course of {few} runs, with 95% intervals. A gain of zero marks an equilibrium."
nb.figure(figure, "fig-asker", caption, data=drawn)

# %%
mistake = """The high prices rest on a mistake: the estimate of the better price dates from a time when the
    rival asked other prices, and a firm that never explores does not correct it."""
nb.say(f"""Synchronous firms end at an equilibrium in {at_rest["Synchronous"]:,} of {runs:,} runs, and
    asynchronous ones in {at_rest["Asynchronous"] or "none"} ([the figure](#fig-asker)). An asynchronous firm
    earns {profit:.2f} a period, and could gain {left_over:.2f} more. It believes that its best price would
    earn {believed:.2f}, where it would earn {real:.2f}. {mistake if believed < profit < real else ""}""")
nb.finding(f"""We match {agreeing} of {len(claims)} published figures. Firms that learn only from their own
    price end at a median of {final.median():.2f}, and firms that learn from every price at
    {synchronous_price:.2f}. Of the first kind, {at_rest["Asynchronous"] or "none"} of {runs:,} pairs are at
    an equilibrium: a firm could raise its profit by {left_over.estimate / profit:.0%}.""")
nb.abstract(f"""Firms that learn only from their own prices could earn {left_over.estimate / profit:.0%} more
    by undercutting.""")

# %%
outcome = f"""Asynchronous firms ask {final.median():.2f} and synchronous ones
    {synchronous_price:.2f}. The first could gain {left_over.estimate / profit:.0%} by
    deviating."""
verdicts.record("Asker, Fershtman and Pakes (2021, 2022)", "asker2022", claims.values(), outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. If the high prices rest on old estimates, exploration should lower them. Let asynchronous firms ask a
#    random price in one period out of ten. What happens to the price and to the exact gain?
#    [Solution](../solutions/studies/03_synchronous_learning.ipynb#Exercise-1)
