# %% [markdown]
# # First and second price
#
# In a *first-price* auction the winner pays its own bid, and in a *second-price* auction it pays the loser's.
# In theory both bring the seller about the same. [Banchio and Skrzypacz (2022)](../references.md#banchio2022)
# found that learning bidders pay far less in the first, unless they are told what every other bid would have
# earned. Does that hold, and what does it depend on?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
auction_runs: int = 50  # Trainings in each kind of auction; effort multiplies it
private_values: int = 5  # How many values a bidder may have, where they are private
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import itertools

import numpy as np
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, sweep, train
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(auction_runs, effort, minimum=8)

# %% [markdown]
# ## The model
#
# Two bidders each value an item at 1, and bid 0.05, 0.10, …, 0.95 for a million periods. Each is a
# *Q-learner*: it keeps an estimate of what each bid is worth, with every later period worth 0.99 times the
# one before. It moves the estimate of the bid that it made towards what followed, and bids what seems best,
# or rarely at random. With *feedback* it updates every bid, with what that would have earned. A *run* is one
# such training, and its *revenue* is the price that the final bids give the seller.

# %% tags=["show"]
BIDS = [i / 20 for i in range(1, 20)]


def auction(price=max, ties="draw", values=(1,)):
    deal = dict.fromkeys(itertools.product(values, repeat=2), 1 / len(values) ** 2)

    def step(worth, bids):
        winners = [seat for seat in (0, 1) if bids[seat] == max(bids)]
        paid = [[(worth[seat] - price(bids)) * (seat == winner) for seat in (0, 1)] for winner in winners]
        for rewards in paid if ties == "draw" else [np.mean(paid, axis=0)] * len(paid):
            yield 1 / len(paid), deal, rewards

    game = envs.MarkovGame.from_step(step, deal, [BIDS] * 2, discount=0.99)
    return game.observed(lambda worth, seat: worth[seat])  # each knows only its own value


def bidder(kind=agents.QLearning, initial_q=100):
    epsilon = schedules.Exponential(clock="step", start=0.025, decay=np.exp(-0.0002))
    return kind(alpha=0.05, epsilon=epsilon, initial_q=initial_q)


def revenue(game, result):
    return 1 - exact.evaluate(game, result, steps=1).sum("agent")  # of a value of 1, what they do not keep


size = {"episodes": 1, "steps": 1_000_000, "runs": runs, "seed": seed, "workers": workers}
cases = {"first": (max, bidder()), "second": (min, bidder()), "feedback": (max, bidder(agents.SynchronousQ))}
revenues = {name: revenue(auction(p), train(auction(p), who, **size)) for name, (p, who) in cases.items()}

# %% [markdown]
# ## Published against ours
#
# We saw only the paper's abstract. Its settings and figures come at second hand, from
# [a third party's notes](../references.md#douglas). By those, the paper calls its starting estimates
# optimistic but gives no number, and says neither how it pays a tie nor how a bidder chooses between equal
# estimates. We chose 100, which is more than any bid can be worth, a fair draw of the winner, and a random
# choice. Its text gives a first-price revenue of 0.24, and the counts in its figure give 0.2265. It drops
# runs whose bids still change at the end, and we keep all.

# %%
first, second, feedback = (stats.interval(values) for values in revenues.values())
claims = {
    "Revenue, first price": verdicts.compare("0.24", first, (runs, 1000)),
    "Revenue, second price": verdicts.compare("0.95", second, (runs, 1000)),
    "Revenue, first price with feedback": verdicts.compare("0.90", feedback, (runs, 500)),
}
caption = f"""Ours are from {runs} runs with 95% intervals, and theirs from 1,000, or 500 with feedback. A
    figure agrees if it lies in our interval, once that is widened by their sampling error."""
verdicts.table(claims, "tab-auctions", caption)
at_the_top = np.isclose(revenues["feedback"], 0.95).sum()
stable = [
    BIDS[bid] for bid in exact.pure_equilibria(auction()).policy.argmax("action").max("agent").values.ravel()
]

# %%
tied = """The lower one is weak: outbidding the other pays just as much as sharing the wins. So whether
    bidders stay there may turn on how they choose between equal estimates and how tied bids are paid, which
    we do not know for the paper."""
nb.say(f"""We agree with {sum(claim.agrees for claim in claims.values())} of the {len(claims)} figures in [the
    table](#tab-auctions). With feedback, {at_the_top} of our {runs} runs end at 0.95, and all of theirs at
    0.90. An *equilibrium* is a pair of bids from which neither gains by moving. The first-price auction has
    exactly {len(stable)}, in which both bid {" or ".join(f"{bid:.2f}" for bid in sorted(stable))}.
    {tied if 0.9 in stable else ""}""")

# %% [markdown]
# ## Past the paper: ties, first estimates and private values
#
# Our choices might matter, so we vary the first two. We count first estimates of 50 and 100 as optimistic,
# since they exceed the worth of sharing the wins at the lowest bid for ever. A tie may also *split* the
# winner's surplus in halves. That pays the same on average as a draw, and changes no equilibrium.

# %%
grid = {"ties": ["draw", "split"], "initial_q": [0, 10, 30, 50, 100]}
swept = sweep(auction, bidder, grid, summary=revenue, **size).value
level = swept.mean("run").to_pandas()
optimistic = level.loc[:, 50:]
by_ties = stats.difference(swept.sel(ties="split", initial_q=100), swept.sel(ties="draw", initial_q=100))

# Each bidder now draws its value afresh in every period.
values = [(i + 1) / private_values for i in range(private_values)]
bids, private_revenue, gains, profits = {}, {}, {}, {}
for name, price in {"First price": max, "Second price": min}.items():
    game = auction(price, values=values)
    result = train(game, bidder(), **size)
    bid = (result.policy * xr.DataArray(BIDS, dims="action")).sum("action")
    bids[name] = bid.assign_coords(state=list(game.observations[0])).mean("agent")
    one, other = bid.sel(agent=0, drop=True), bid.sel(agent=1).values[:, None]
    paid = (np.maximum if price is max else np.minimum)(one.values[..., None], other)
    private_revenue[name] = paid.mean(axis=(1, 2))
    gains[name] = stats.interval(exact.best_response_gain(game, result, steps=1).mean("agent"))
    profits[name] = exact.evaluate(game, result, steps=1).mean().item()
truthful = np.minimum.outer(values, values).clip(max=BIDS[-1]).mean()
sold = {name: stats.interval(paid) for name, paid in private_revenue.items()}

# %%
figure, (left, right) = plots.figure(1, 2, height=2.4)
drawn = {}
for ties, label, colour in zip(
    grid["ties"], ["A tie is drawn", "A tie is split"], plots.PALETTE[2:], strict=False
):
    drawn[label] = plots.band(left, swept.sel(ties=ties), color=colour, marker="o", markersize=3, label=label)
plots.reference(left, 0.24, label="Published")
left.set(xlabel="First estimate of every bid", ylabel="Revenue, first price", ylim=(0, 1))
for (name, own), colour in zip(bids.items(), plots.PALETTE, strict=False):
    drawn[name] = plots.band(right, own, color=colour, marker="o", markersize=3, label=name)
right.plot([0, 1], [0, 1], color=plots.GREY, linestyle=":", label="The value itself")
right.set(xlabel="A bidder’s private value", ylabel="Its mean bid", xlim=(0, 1.02), ylim=(0, 1))
left.legend()
right.legend()
caption = f"""Left, the first-price revenue where both value the item at 1. Right, the bids where values are
    private. Bands are 95% intervals over {runs} runs."""
nb.figure(figure, "fig-auctions", caption, data=drawn)
gap = second.estimate - first.estimate
private_gap = stats.difference(private_revenue["Second price"], private_revenue["First price"])

# %%
rests = "So the low revenue needs high first estimates."
nb.say(f"""From estimates of 0, the first-price revenue is {level.loc["draw", 0]:.2f}, and from 100 it is
    {level.loc["draw", 100]:.2f} ([the figure](#fig-auctions)).
    {rests if level.loc["draw", 0] > 2 * level.loc["draw", 100] else ""} From 100, a split gives
    {level.loc["split", 100]:.2f}, which is {by_ties.in_words()} a draw gives.

    In real auctions, bidders seldom know each other's values. So we let each draw one of {private_values}
    evenly spaced values up to 1, afresh and in private. The revenue is then {sold["First price"]:.2f} at the
    first price and {sold["Second price"]:.2f} at the second, where bidding one's value would give
    {truthful:.2f}. A bidder that knew the other's rule, but not its value, could add exactly
    {gains["First price"]:.3f} to its profit of {profits["First price"]:.3f} an auction at the first price,
    and {gains["Second price"]:.3f} to {profits["Second price"]:.3f} at the second.""")
nb.finding(f"""Learners pay {first.estimate:.2f} at the first price, {second.estimate:.2f} at the second, and
    {feedback.estimate:.2f} at the first with feedback. The first of these figures runs from
    {optimistic.min(axis=None):.2f} to {optimistic.max(axis=None):.2f} with details that the paper leaves
    open, and is {level.loc["draw", 0]:.2f} from first estimates of 0. With {private_values} private values,
    the gap between the two auctions goes from {gap:.2f} to {private_gap.estimate:z.2f}.""")
nb.abstract(f"""A first-price auction raises {first.estimate:.2f} from optimistic learners, and
    {level.loc["draw", 0]:.2f} from those whose estimates start at 0.""")

# %%
outcome = f"""First-price auctions raise {first.estimate:.2f} and second-price ones {second.estimate:.2f}. If
    the estimates start at 0, the first raise {level.loc["draw", 0]:.2f}."""
verdicts.record("Banchio and Skrzypacz (2022)", "banchio2022", claims.values(), outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. In a second-price auction, it is best to bid one's value, whatever the other does. With private values,
#    do bidders find that out if they get feedback? Measure their exact gain from deviating.
#    [Solution](../solutions/studies/02_auctions.ipynb#Exercise-1)
