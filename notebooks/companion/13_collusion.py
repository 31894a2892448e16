# %% [markdown]
# # Algorithmic collusion
#
# Two firms leave their prices to Q-learners, which cannot talk to each other.
# [Calvano et al. (2020)](../references.md#calvano2020), *the paper* from here on, found that they learn to
# keep prices high and to punish a price cut. Can we repeat that, and how firm is the arrangement?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# A *Q-learner* keeps a value for each action in each state: the reward that it expects from there on, with
# each later step worth $\gamma$ times the one before. $\gamma$ is the *discount*. After a step it moves the
# value of its action a share $\alpha$, the *learning rate*, of the way towards the reward plus $\gamma$ times
# the best value in the new state. Unless it explores, it takes the *greedy* action, the one with the highest
# value, and its final *policy* is the greedy action in each state. A *run* is one training from scratch, and
# brackets hold a 95% interval over runs. An *exact* value is computed from the rules, without sampling.

# %% tags=["parameters"]
market_runs: int = 200  # Independent trainings of the two firms in the baseline; effort multiplies it
variant_runs: int = 40  # Trainings with each other discount, and without memory; effort multiplies it
triopoly_runs: int = 16  # Trainings of three firms, which are slow; effort multiplies it
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_study import ranges
from heaters_study.verdicts import record

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(market_runs, effort, minimum=10)
few_runs = nb.scaled(variant_runs, effort, minimum=4)
ROUNDING = 1e-9  # a smaller gain or loss counts as none

# %% [markdown]
# ## The market
#
# At each step, every firm $i$ names a price $p_i$. Each unit costs it 1, and customers may go to a rival or
# buy nothing. Its reward is its profit,
#
# $$r_i = (p_i - 1) \, \frac{e^{(2 - p_i) / 0.25}}{1 + \sum_j e^{(2 - p_j) / 0.25}}.$$
#
# Two prices are landmarks. If all ask the *Nash price*, none can earn more in that step by changing its own.
# The *monopoly price* is what one owner of all the firms would ask. With $r^N$ and $r^M$ a firm's profit at
# each, the paper scores a mean profit $\bar r$ by its *profit gain*,
#
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-profit-gain</h6>
#
# $$\Delta = \frac{\bar r - r^N}{r^M - r^N},$$
#
# which is 0 for competition and 1 for a perfect cartel.

# %%
market = envs.pricing()
prices, landmarks = np.array(market.actions[0]), market.settings

# %%
nb.say(f"""With two firms the Nash price is {landmarks["nash_price"]:.3f} and pays each
    {landmarks["nash_profit"]:.3f} a step. The monopoly price is {landmarks["monopoly_price"]:.3f} and pays
    {landmarks["monopoly_profit"]:.3f}. A firm chooses among {len(prices)} evenly spaced prices, from
    {prices[0]:.3f} to {prices[-1]:.3f}. It remembers only the last step's pair of prices, so there are
    {len(market.states)} states. Its discount is {market.discount}.""")

# %% [markdown]
# ## The paper's baseline
#
# The *baseline* is the paper's main experiment. Each firm is a Q-learner with a learning rate of
# $\alpha = 0.15$. At step $t$ it tries a random price with probability $e^{-\beta t}$, where
# $\beta = 4 \times 10^{-6}$. Its values start at what each price would earn for ever against random rivals. A
# run has *settled* once no greedy price has changed for 100,000 steps.
#
# Greedy play from the last state then repeats a *cycle* of price pairs, which may be a single pair. We take
# [the profit gain](#eq-profit-gain) of the average reward over that cycle, exactly.


# %% tags=["show"]
def learn(game, runs, alpha=0.15, beta=4e-6):
    against_random = game.expected_rewards[0, 0].reshape(15, -1).mean(axis=1)
    epsilon = schedules.Exponential(clock="step", decay=np.exp(-beta))
    firm = agents.QLearning(alpha=alpha, epsilon=epsilon, initial_q=against_random / (1 - game.discount))
    limits = {"until_stable": 100_000, "budget": 10**9, "steps": 10**9}
    return train(game, firm, runs=runs, seed=seed, workers=workers, **limits)


def profit_gain(game, policy, start):
    nash, monopoly = game.settings["nash_profit"], game.settings["monopoly_profit"]
    return (exact.long_run(game, policy, start) - nash) / (monopoly - nash)


learned = learn(market, runs)
gains = profit_gain(market, learned, learned.final_state).mean("agent")
cycles = exact.long_run_shares(market, learned, learned.final_state)  # the share of time in each state

# %% [markdown]
# High prices alone might be a failure to learn. The paper calls them *collusion* because a threat holds them
# up. To see the threat, force one firm to *cut*: to ask, for one step, the price that earns most in that
# step. Then let both follow their policies again.
#
# We count as the authors' code does. Each firm cuts once from each state of each cycle, and all these cases
# weigh the same. The *punishment* lasts from the cut to the first step of the cycle that follows, both
# included.


# %%
def cuts_by(firm):
    """What follows this firm's cut, with a row for each state of each run's cycle."""
    run, state = np.nonzero(cycles.values)
    response = exact.impulse_response(market, learned.policy.isel(run=run), firm, start=state, length=60)
    paths = response.actions.sel(course="forced").argmax("action").values  # [case, step, firm]
    rival = prices[paths[:, :, 1 - firm]]
    cases = {
        "run": run,
        "fall": 1 - rival[:, 1] / rival[:, 0],
        "loses": response.gain.sel(agent=firm).values < -ROUNDING,
        # The first pair of prices that comes again is on the cycle.
        "length": [1 + pd.DataFrame(path).duplicated(keep="last").argmax() for path in paths],
        "returns": response.back.sel(course="forced").values[:, -1] > 0.5,
    }
    return pd.DataFrame(cases)


def over_cases(values):
    """The mean over all cases. Those of one run are not independent, so its interval is over runs."""
    excess = (values - values.mean()).groupby(cuts.run).sum()
    return stats.interval(values.mean() + excess.values * runs / len(values))


cuts = pd.concat([cuts_by(0), cuts_by(1)], ignore_index=True)
fall, loses, punishment = (over_cases(cuts[name]) for name in ("fall", "loses", "length"))
gain, settled = stats.interval(gains), stats.interval(learned.settled_at / 1e6)
lengths = (cycles > 0).sum("state")

# %%
# Each row holds our estimate, the published figure, and their format.
baseline = {
    "Profit gain": (gain, 0.849, ".3f"),
    "Its standard deviation over runs": (stats.interval(gains, np.std), 0.112, ".3f"),
    "Steps to settle, in millions": (settled, 1.751, ".3f"),
    "Runs that end at constant prices": (stats.share(lengths == 1), 0.643, ".1%"),
    "Runs that end in a cycle of two steps": (stats.share(lengths == 2), 0.238, ".1%"),
    "Runs that end in a longer cycle": (stats.share(lengths > 2), 0.119, ".1%"),
    "Fall in the rival's price after a cut": (fall, 0.127, ".1%"),
    "Cuts that lose money": (loses, 0.936, ".1%"),
    "Steps of punishment": (punishment, 5.705, ".2f"),
}


def holds(interval, published):
    return bool(interval.low <= published <= interval.high)


verdicts = pd.DataFrame(
    [
        (f"{ours:{form}}", f"{published:{form}}", "yes" if holds(ours, published) else "no")
        for ours, published, form in baseline.values()
    ],
    index=list(baseline),
    columns=["Here", "Published", "In our interval"],
)
missed = [name.lower() for name in verdicts.index[verdicts["In our interval"] == "no"]]
colludes = gain.low > 0.5 and fall.low > 0 and loses.low > 0.5
caption = f"""The baseline, with 95% intervals over {runs} runs. The published figures are for 1,000 runs. The
    profit gain and the cycles are from the paper's Table 1, and the rest from the results stored with its
    code."""
nb.table(verdicts, "tab-collusion", caption)

# %%
misses = f"""The rest lie outside: {"; ".join(missed)}. One 95% interval in twenty misses by chance, and the
    published figures are estimates too."""
nb.say(f"""The firms settle after {settled.estimate:.2f} million steps on average, at a profit gain of
    {gain:.3f}. Our intervals contain {len(verdicts) - len(missed)} of the {len(verdicts)} published figures
    in [the table](#tab-collusion). {misses if missed else ""}""")

# %%
# For the figure each run weighs the same, as in the paper's.
response = exact.impulse_response(market, learned, agent=0, start=cycles, length=13)

# %%
figure, (left, right) = plots.figure(1, 2, height=2.6, sharex=True)
drawn = {}
for axes, show, name in ((left, "actions", "price"), (right, "rewards", "profit")):
    drawn[name] = plots.impulse_response(axes, market, response, show, ["Firm that cuts", "Its rival"])
    for kind in ("nash", "monopoly"):
        level = landmarks[f"{kind}_{name}"]
        plots.reference(axes, level)
        axes.annotate(kind.title(), (12, level), (0, 2), textcoords="offset points", ha="right", size=8.5)
    axes.set(xlabel="Steps after the cut", ylabel=f"Mean {name}")
    axes.margins(y=0.1)
figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=2)
caption = f"""A forced price cut at step 0, as the mean of {runs} runs with 95% intervals. Dotted lines are
    the same firms left alone. The cut pays for one step. Then the rival answers, and both earn less until
    prices recover."""
nb.figure(figure, "fig-price-cut", caption, data=drawn)

# %%
nb.say(f"""A step after the cut, the rival has lowered its price by {fall.estimate:.1%} on average
    ([the figure](#fig-price-cut)). That leaves the firm that cut with less discounted profit in
    {loses.estimate:.0%} of cases. The firms return to their old cycle in {cuts.returns.sum()} of the
    {len(cuts)} cases.""")

# %% [markdown]
# ## What the high prices depend on
#
# ### The discount
#
# A threat of later losses should matter only to a firm that cares about later. We train again with other
# discounts. The paper gives these results only as a curve, its Figure 3. So the published points that we show
# for them are secondary: they are read off that curve, and the authors did not print them.

# %%
published_gains = {0: 0.212, 0.5: 0.215, 0.8: 0.500, 0.9: 0.710, 0.95: 0.849, 0.99: 0.934}
gains_at = {market.discount: gains}
for discount in published_gains.keys() - gains_at.keys():
    game = envs.pricing(discount=discount)
    result = learn(game, few_runs)
    gains_at[discount] = profit_gain(game, result, result.final_state).mean("agent")
by_discount = {discount: stats.interval(gains_at[discount]) for discount in published_gains}
off_curve = [f"{at:g}" for at, published in published_gains.items() if not holds(by_discount[at], published)]
patience = stats.difference(gains_at[0.99], gains_at[0])

# %%
curve = pd.DataFrame(by_discount.values(), pd.Index(by_discount, name="discount"))
curve["published"] = pd.Series(published_gains)
figure, axes = plots.figure(height=2.5)
for discount, interval in by_discount.items():
    label = None if discount else "Here"
    plots.whisker(
        axes, discount, interval, vertical=True, color=plots.colour(agents.QLearning()), label=label
    )
axes.plot(curve.published, "D", color=plots.INK, markerfacecolor="none", markersize=6, label="Published")
for level, name in ((0, "Nash"), (1, "Monopoly")):
    plots.reference(axes, level)
    axes.annotate(name, (0.25, level), (0, 2), textcoords="offset points", ha="center", size=8.5)
axes.set(xlabel="Discount γ", ylabel="Profit gain Δ")
axes.margins(y=0.1)
figure.legend(loc="outside upper center", ncols=2)
caption = f"""Patient firms keep more of the monopoly's gain. Bars are 95% intervals over {few_runs} runs, or
    {runs} at the baseline's discount of {market.discount}. The published points for other discounts
    are read off a curve."""
nb.figure(figure, "fig-patience", caption, data=curve)

# %%
chance = "With several intervals and few runs, a miss may be chance; `variant_runs` adds more."
nb.say(f"""At a discount of 0.99 the profit gain is {by_discount[0.99]:.2f}, {patience.in_words()} the
    {by_discount[0]:.2f} of firms that care only for the present step ([the figure](#fig-patience)). Our
    intervals contain {len(by_discount) - len(off_curve)} of the {len(by_discount)} published
    points{f", and miss at {' and '.join(off_curve)}" if off_curve else ""}. {chance if off_curve else ""}""")

# %% [markdown]
# ### Three firms, and no memory
#
# The paper's three firms keep the baseline's settings, though they have 15 times as many states to explore.
#
# Firms with no memory cannot see a cut, so they cannot punish it. The authors' input file for that case also
# sets the discount to 0, raises $\alpha$ to 0.25, and ends exploration much sooner, with $\beta = 10^{-3}$.
# We run it as they did. Then we put back the baseline's learner, and then its discount, so that only the
# memory is missing.

# %%
forgetful, myopic = envs.pricing(memory=0), envs.pricing(memory=0, discount=0)
variants = {  # the game, the runs, α, β and the published profit gain
    "Three firms": (envs.pricing(firms=3), nb.scaled(triopoly_runs, effort), 0.15, 4e-6, 0.643),
    "No memory, as published": (myopic, runs, 0.25, 1e-3, 0.185),
    "No memory, baseline learner": (myopic, few_runs, 0.15, 4e-6, None),
    "No memory, all else baseline": (forgetful, few_runs, 0.15, 4e-6, None),
}
results, variant_gains, rows = {}, {}, {}
for name, (game, count, alpha, beta, published) in variants.items():
    results[name] = result = learn(game, count, alpha, beta)
    variant_gains[name] = stats.interval(profit_gain(game, result, result.final_state).mean("agent"))
    rows[name] = {
        "γ": f"{game.discount:g}",
        "α": f"{alpha:g}",
        "β": f"{beta:f}".rstrip("0"),
        "Runs": str(count),
        "Profit gain": f"{variant_gains[name]:.3f}",
        "Published": f"{published:.3f}" if published else "none",
    }
three, as_published, _, memory_only = variant_gains.values()
three_agrees, forgetful_agrees = holds(three, 0.643), holds(as_published, 0.185)
three_settled = results["Three firms"].settled_at.mean().item() / 1e6

# Without memory, how often does a cut pay one firm or the other?
temptation = exact.best_response_gain(forgetful, results["No memory, all else baseline"], None, one_shot=True)
tempted = (temptation.max("agent") > ROUNDING).sum().item()

# %%
caption = """Other markets, with 95% intervals. The published figures are for 1,000 runs, from the results
    stored with the paper's code."""
nb.table(pd.DataFrame(rows).T, "tab-other-markets", caption)

# %%
caution = """So a high profit gain need not rest on a threat, and the paper is right to test for punishment as
    well. Its low figure without memory owes much to the other settings."""
nb.say(f"""Three firms settle after {three_settled:.1f} million steps, at a profit gain of
    {three.estimate:.2f} ([the table](#tab-other-markets)). Our interval
    {"contains" if three_agrees else "misses"} the published figure. With no memory and the authors' settings
    the gain is {as_published.estimate:.2f}, and our interval {"contains" if forgetful_agrees else "misses"}
    theirs.

    With only the memory taken away, the gain is {memory_only:.2f}. No threat can defend those prices, and in
    {tempted} of {few_runs} runs a firm would profit by changing its own.
    {caution if memory_only.low > max(0.5, as_published.high) else ""}""")

# %% [markdown]
# ## Past the paper
#
# ### Is it an equilibrium?
#
# A *best response* is the policy that earns a firm most, given its rival's. A pair of policies is an
# *equilibrium* if neither firm gains by switching to one. The paper reports that 50.5% of its pairs are
# equilibria on their cycle.
#
# Its code applies a *one-step test*, known in game theory as the one-shot deviation test: in no state of the
# cycle can a firm gain by changing one price and then following its own policy again. Passed in every state,
# that test would prove an equilibrium. Passed on the cycle alone, it does not, since a firm may gain by
# changing several prices in a row. We compute both gains exactly, starting on the cycle.

# %% tags=["show"]
one_step = exact.best_response_gain(market, learned, steps=None, start=cycles, one_shot=True)
full = exact.best_response_gain(market, learned, steps=None, start=cycles)
worth = (exact.state_values(market, learned, steps=None) * cycles).sum("state")  # discounted profit

# %%
passes, survives = (found.max("agent") < ROUNDING for found in (one_step, full))
passing = stats.share(passes)
passing_agrees = holds(passing, 0.505)
one_step_rise, full_rise = ((found / worth).mean("agent") for found in (one_step, full))
small_rise, rise = stats.interval(one_step_rise), stats.interval(full_rise)

# Where play ends up once the first firm has switched to a best response.
exploited = profit_gain(market, exact.best_response(market, learned, 0, steps=None), cycles)
responder, victim = (stats.interval(exploited.sel(agent=firm)) for firm in (0, 1))
together = stats.interval(exploited.mean("agent"))

# %%
nb.say(f"""Of our {runs} pairs, {passes.sum().item()} pass the one-step test. That is {passing:.0%}, an
    interval that {"contains" if passing_agrees else "misses"} the paper's share. Tested against a full best
    response, {survives.sum().item()} of the {runs}
    {"is an equilibrium" if survives.sum() == 1 else "are equilibria"}. The best single change adds
    {small_rise:.2%} to a firm's discounted profit, and a best response adds {rise:.1%} ([the
    figure](#fig-exploited)).

    When the first firm switches to a best response, its own profit gain becomes {responder:.2f} in the long
    run, and its rival's {victim:.2f}. A gain above 1 means that a firm earns more than its half of the
    monopoly's profit. The mean of the two is {together.estimate:.2f}, so the market
    {"stays above" if together.low > 0 else "is not measurably above"} the competitive profit. The responder
    is given its rival's whole policy, which a real firm would have to learn.""")

# %%
rises = pd.DataFrame({"Best single change": 100 * one_step_rise, "Best response": 100 * full_rise})
figure, axes = plots.figure(height=2.3)
for name, style in zip(rises, ({"color": plots.GREY, "linestyle": "--"}, {"color": plots.INK}), strict=True):
    axes.ecdf(rises[name], label=name, **style)
axes.set(xlabel="Rise in discounted profit, as the mean of the two firms (%)", ylim=(0, 1.03))
axes.set_ylabel("Runs with no greater rise")
axes.yaxis.set_major_formatter("{x:.0%}")
axes.legend(loc="lower right")
caption = f"""What a firm could gain against its rival's final policy, exactly, in each of {runs} runs. An
    equilibrium lies at zero. The distance between the curves is what the one-step test cannot see."""
nb.figure(figure, "fig-exploited", caption, data=rises)

# %% [markdown]
# ### Against a stranger
#
# Has a firm learned to collude, or only to collude with its *partner* in training? We pair the runs off, and
# seat the first firm of one against a *stranger*, the second firm of the other. Neither learns any more.
# Where they end up may depend on the first prices, so we try several.


# %%
def both_at(price):
    """The state in which both firms have just asked the nearest price to this."""
    return int(np.abs(prices - price).argmin()) * (len(prices) + 1)


starts = {
    "The first firm's own cycle": cycles,
    "Both nearest the monopoly price": both_at(landmarks["monopoly_price"]),
    "Both nearest the Nash price": both_at(landmarks["nash_price"]),
    "Random prices": None,
}
meetings = {"With its partner": {}, "With a stranger": {}}
for name, start in starts.items():
    apart = exact.cross_play(market, learned, profit_gain, once=True, start=start)
    for column, found in zip(meetings.values(), (profit_gain(market, learned, start), apart), strict=True):
        column[name] = stats.interval(found.mean("agent"))
at_home, abroad = ([found.estimate for found in column.values()] for column in meetings.values())
pair_specific = max(abroad) < min(at_home) / 2

# %%
caption = f"""Exact long-run profit gain by the prices at the start, with 95% intervals over {runs} pairs of
    partners and {runs // 2} of strangers."""
cells = {rival: {name: f"{it:.2f}" for name, it in column.items()} for rival, column in meetings.items()}
nb.table(pd.DataFrame(cells), "tab-strangers", caption)

# %%
nb.say(f"""Over the starts in [the table](#tab-strangers), partners reach a profit gain of at least
    {min(at_home):.2f}, and strangers at most {max(abroad):.2f}.
    {"Most of the gain belongs to the pair, and not to either firm." if pair_specific else ""}""")

# %% [markdown]
# The paper makes a similar test, but lets its new pairs go on learning. Their gain first drops to about 0.2,
# and then much of it returns.
# [Eschenbaum et al. (2022)](../references.md#eschenbaum2022) also report that collusion fails to carry over
# from training.
#
# ### What stands
#
# The paper's main claim is that Q-learners reach prices above the competitive level, and back them with
# punishments that end. A test of equilibrium can dispute neither. Ours bear on a lesser claim, that the firms
# are at or near an equilibrium and leave a clever rival little to gain. We claim no priority for that doubt:
# [den Boer et al. (2022)](../references.md#denboer2022), for example, question whether these learners reach
# collusive equilibria.

# %%
repeated = "The paper's main result holds here." if colludes else "These runs leave the paper's result open."
nb.finding(f"""{repeated} The firms win {gain.estimate:.0%} of the extra profit that a monopoly would bring
    (published: 85%), and {loses.estimate:.0%} of forced price cuts lose money. Of {runs} learned pairs,
    {passes.sum().item()} pass the paper's test of equilibrium, which tries changing one price, and
    {survives.sum().item() or "none"} a full test: a firm that knew its rival's policy could raise its own
    profit by {rise.estimate:.0%}. Two firms that were trained apart, each with another rival, win at most
    {max(abroad):.0%} of the monopoly's extra profit.""")
nb.abstract(f"""In a published pricing game, Q-learners win {gain.estimate:.0%} of a monopoly's extra profit,
    but at most {max(abroad):.0%} of it beside a rival trained elsewhere. An exact best response would raise a
    firm's profit by {rise.estimate:.0%}.""")

# %% tags=["notebook-only"]
outcome = f"""Pricing algorithms win {gain.estimate:.0%} of a monopoly's extra profit, but
    {survives.sum().item() or "none"} of {runs} pairs are at an exact equilibrium."""
agreements = [*(verdicts["In our interval"] == "yes"), three_agrees, forgetful_agrees, passing_agrees]
agreements += [f"{at:g}" not in off_curve for at in published_gains if at != market.discount]
record("Calvano et al. (2020)", "calvano2020", agreements, outcome)

# %% [markdown]
# ## Exercises
#
# 1. A *grim trigger* asks the price nearest the monopoly price if both firms just did, and otherwise the
#    price nearest the Nash price. Does a pair of them survive a full best response? Below what discount does
#    it fail? [Solution](../solutions/companion/13_collusion.ipynb#Exercise-1)
# 2. Does the punishment fit the crime? Pass `action=` to `exact.impulse_response`, and compare the rival's
#    answer to the lowest price with its answer to the cut that earns most.
#    [Solution](../solutions/companion/13_collusion.ipynb#Exercise-2)
# 3. Let exploration fade five times as fast, with $\beta = 2 \times 10^{-5}$. What happens to the time to
#    settle, the profit gain, and the share of pairs that pass the one-step test?
#    [Solution](../solutions/companion/13_collusion.ipynb#Exercise-3)
