# %% [markdown]
# # Prices set in turns
#
# Two firms take turns to change their prices, and leave the choice to learning algorithms.
# [Klein (2021)](../references.md#klein2021) found that they keep prices high, and that with few prices to
# choose from they mostly reach an equilibrium. Does that hold, and what do they reach when there are more
# prices?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
turn_runs: int = 200  # Trainings on each grid of prices set in turns; effort multiplies it
price_grids: tuple[int, ...] = (4, 8, 16)  # Values of k, besides the published 6, 12 and 24
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(turn_runs, effort, minimum=10)
grids = pd.Index(sorted({6, 12, 24, *price_grids}), name="k")

# %% [markdown]
# ## The model
#
# The prices are $0, 1/k, \dots, 1$. In each period one firm may change its price, and then both are paid. The
# cheaper earns $p(1 - p)$ at its price $p$, the dearer earns nothing, and a tie halves the profit. A cartel
# would ask $1/2$, and earn each firm $1/8$.
#
# Each firm is a *Q-learner*. For each price of its rival, it estimates what each of its own prices is worth,
# with every later period worth 0.95 times the one before. It asks the price that seems best, or with a fading
# probability a random one. A *run* is one training of 500,000 periods, and ends in a *cycle* of prices. The
# run is *at Nash* if, starting on that cycle, neither firm could gain by any other way of pricing.


# %% tags=["show"]
def market(k):
    prices = [i / k for i in range(k + 1)]

    def step(state, chosen):
        mover, rival = state  # whose turn it is, and the other's price
        own = chosen[mover]
        profits = [p * (1 - p) * ((p < q) + (p == q) / 2) for p, q in ((own, rival), (rival, own))]
        yield 1.0, (1 - mover, own), profits[::-1] if mover else profits

    def legal(state, seat):
        return prices if seat == state[0] else []

    start = {(0, price): 1 / len(prices) for price in prices}
    return envs.MarkovGame.from_step(step, start, [prices] * 2, discount=0.95, legal=legal)


def study(game):
    fading = schedules.Exponential(clock="step", decay=10 ** (-6 / 500_000))
    firm = agents.QLearning(alpha=0.3, epsilon=fading)
    result = train(game, firm, episodes=500, steps=1000, restart=False, runs=runs, seed=seed, workers=workers)
    cycle = exact.long_run_shares(game, result, start=result.final_state)
    profit = result.returns.isel(episode=-1).mean("agent") / 1000  # in the last 1,000 periods
    at_nash = exact.best_response_gain(game, result, start=cycle).max("agent") < 1e-9
    strangers = exact.cross_play(game, result, exact.long_run, once=True).mean("agent")
    return profit, at_nash, strangers


found = [study(market(k)) for k in grids]
profits, at_nash, strangers = (xr.concat(each, grids) for each in zip(*found, strict=True))

# %% [markdown]
# ## Published against ours
#
# We saw only the paper's abstract. Its settings and figures come at second hand, from
# [a third party's notes](../references.md#douglas). The two shares for $k = 6$ are in the paper's text, and
# the notes read all the rest off a figure, so a last digit may be wrong. Klein tests for Nash by comparing
# learned values with a best response's. We use the exact gain, which needs no learned value.

# %%
both = runs, 1000
is_cartel = at_nash & (profits > 0.125 - 1e-9)
claims = {}
for k, (profit, share) in {6: ("0.108", "66.7%"), 12: ("0.101", "20%"), 24: ("0.104", "1%")}.items():
    claims[f"Profit a period, $k = {k}$"] = verdicts.compare(profit, stats.interval(profits.sel(k=k)), both)
    claims[f"Runs at Nash, $k = {k}$"] = verdicts.compare(share, stats.share(at_nash.sel(k=k)), both)
claims["Runs at Nash with a cartel's profit, $k = 6$"] = verdicts.compare(
    "24.1%", stats.share(is_cartel.sel(k=6)), both
)
caption = f"""Ours are from {runs} runs with 95% intervals, and Klein's from 1,000. A figure agrees if it lies
    in our interval, once that is widened by his sampling error. For $k = 24$ the notes give a share of 0 to
    1%."""
verdicts.table(claims, "tab-klein", caption)
profit_gap = max(
    abs(float(claims[f"Profit a period, $k = {k}$"].published) - profits.sel(k=k).mean().item())
    for k in (6, 12, 24)
)
agreeing = sum(claim.agrees for claim in claims.values())

# %%
unexplained = "Reading a figure may cost that much, and we have no other explanation."
nb.say(f"""We agree with {agreeing} of the {len(claims)} figures in [the table](#tab-klein), and no profit is
    more than {profit_gap:.3f} from Klein's. {unexplained if agreeing < len(claims) else ""}""")

# %% [markdown]
# ## Past the paper: finer grids, and strangers
#
# Has a firm learned to keep prices high, or only to do so with the rival that it trained with? The model also
# pairs the runs off, and seats the first firm of one against a *stranger*, the second firm of the other.
# Nobody learns any more, so their long-run profit from a random price is exact.

# %%
random_play = {k: exact.long_run(market(k), exact.uniform_policy(market(k))).mean() for k in grids}

# %%
figure, (left, right) = plots.figure(1, 2, height=2.3, sharex=True)
colour = plots.colour(agents.QLearning)
drawn = {"at Nash": plots.band(left, at_nash, color=colour, marker="o", markersize=3)}
drawn["partners"] = plots.band(right, profits, color=colour, marker="o", markersize=3, label="Partners")
drawn["strangers"] = plots.band(
    right, strangers, color=plots.PALETTE[1], marker="s", markersize=3, label="Strangers"
)
right.plot(pd.Series(random_play), color=plots.GREY, linestyle=":", label="Random prices")
plots.reference(right, 0.125, label="Cartel")
left.set(xlabel="Steps in the grid of prices, k", ylabel="Runs at Nash", ylim=(-0.03, 1.03), xticks=grids)
left.yaxis.set_major_formatter("{x:.0%}")
right.set(xlabel="Steps in the grid of prices, k", ylabel="Profit a period")
figure.legend(loc="outside upper right", ncols=4)
caption = f"""The exact share of {runs} runs that are at Nash, and what firms earn beside their own partner
    and in {runs // 2} pairs of strangers. Bands are 95% intervals."""
nb.figure(figure, "fig-klein", caption, data=drawn)

coarse, fine = grids[0], grids[-1]
nash, home, away = (values.mean("run").to_series() for values in (at_nash, profits, strangers))
worse_than_random = sum(stats.interval(strangers.sel(k=k)).high < random_play[k] for k in grids)

# %%
no_equilibrium = "So on a fine grid, high prices are not held up by an equilibrium."
nb.say(f"""The share of runs at Nash goes from {nash[coarse]:.1%} at $k = {coarse}$ to {nash[fine]:.1%} at
    $k = {fine}$, where the firms still earn {home[fine] / 0.125:.0%} of a cartel's profit ([the
    figure](#fig-klein)). {no_equilibrium if nash[fine] < 0.1 and home[fine] > random_play[fine] else ""}
    At $k = 6$, partners earn {home[6]:.3f} and strangers {away[6]:.3f}, where random prices earn
    {random_play[6]:.3f}. Strangers earn measurably less than random prices on {worse_than_random} of the
    {len(nash)} grids.""")
nb.finding(f"""We match {agreeing} of Klein's {len(claims)} figures. With 7 prices, {nash[6]:.0%} of runs end
    at an exact equilibrium, and with 25 prices {nash[24]:.1%} do. With 7 prices, a firm earns {home[6]:.3f} a
    period beside its partner, and {away[6]:.3f} beside a stranger.""")
nb.abstract(f"""Firms that set prices in turns reach an equilibrium in {nash[6]:.0%} of runs on a coarse grid,
    and in {nash[24]:.1%} on a fine one.""")

# %%
outcome = f"""Firms that price in turns earn {home[6] / 0.125:.0%} of a cartel's profit, and beside strangers
    {away[6] / 0.125:.0%}."""
verdicts.record("Klein (2021)", "klein2021", claims.values(), outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. High prices should need patience. Lower the discount from 0.95 to 0.2, with $k = 6$. What happens to the
#    profit, and to the share of runs at Nash?
#    [Solution](../solutions/studies/01_prices_in_turns.ipynb#Exercise-1)
