# %% [markdown]
# # Self-play in tic-tac-toe and poker
#
# In *self-play*, learners improve by playing only each other. That often works in board games, but
# [Heinrich and Silver (2016)](../references.md#heinrich2016) found that ordinary learners fail in poker,
# where [a method that averages its past play](../references.md#heinrich2015) nears an equilibrium. Does the
# same happen in the smallest such games, and why?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% tags=["parameters"]
play_runs: int = 10  # Trainings by self-play at each length; effort multiplies it
generations: int = 100  # Rounds of training against the mean of past policies
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import itertools
from fractions import Fraction

import numpy as np
import xarray as xr

from heaters_lib import agents, envs, exact, plots, self_play, stats, sweep
from heaters_study import ranges, verdicts

nb.check_parameters(globals(), ranges.check)
runs = nb.scaled(play_runs, effort, minimum=4)

# %% [markdown]
# ## The model
#
# In tic-tac-toe, both players see everything, and a win pays 1. In the poker of
# [Kuhn (1950)](../references.md#kuhn1950), each stakes 1 and sees one of three cards. They then pass or bet 1
# in turn. Whoever passes after a bet gives up, and otherwise the higher card wins.
#
# A *Q-learner* estimates what each move is worth, and explores less and less. Its final *policy* is the move
# that seems best. A pair's *exploitability* is what a player would gain by answering the other's policy
# perfectly, as the mean of the two. It is zero only at an equilibrium, and we compute it exactly. A *run* is
# one training from scratch.

# %% tags=["show"]
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def mark(board, cells):
    mover = 1 - board.count(".") % 2
    after = board[: cells[mover]] + "xo"[mover] + board[cells[mover] + 1 :]
    won = (1, -1)[mover] * any(all(after[cell] == "xo"[mover] for cell in line) for line in LINES)
    yield 1.0, after, (won, -won), won != 0 or "." not in after


def free_cells(board, seat):
    return [cell for cell in range(9) if board[cell] == "." and seat != board.count(".") % 2]


def bet(state, moves):
    cards, bets = state[0], state[1] + moves[len(state[1]) % 2]
    higher = 1 if cards[0] > cards[1] else -1
    won = {"pp": higher, "bp": 1, "pbp": -1, "bb": 2 * higher, "pbb": 2 * higher}.get(bets, 0)
    yield 1.0, (cards, bets), (won, -won), won != 0


def may_bet(state, seat):
    return ["p", "b"] if len(state[1]) % 2 == seat else []


deals = {(cards, ""): 1 / 6 for cards in itertools.permutations(range(3), 2)}
poker = envs.MarkovGame.from_step(bet, deals, [["p", "b"]] * 2, discount=1, legal=may_bet)
poker = poker.observed(lambda state, seat: (state[0][seat], state[1]))  # its own card, and the bets
board = envs.MarkovGame.from_step(mark, "." * 9, [range(9)] * 2, discount=1, legal=free_cells)


def exploitability(game, policy):
    return exact.best_response_gain(game, policy).mean("agent")


size = {"runs": runs, "seed": seed, "workers": workers}
moves = {"budget": [1000, 10_000, 100_000, 300_000, 1_000_000, 2_000_000]}
on_board = sweep(board, agents.QLearning(), moves, summary=exploitability, **size).value
in_poker = sweep(poker, agents.QLearning(), moves, summary=exploitability, **size).value
pooled = self_play(poker, agents.QLearning(), generations, budget=10_000, **size)

# %% [markdown]
# The last line trains in *generations*. In each, a learner meets the mean of the other's past policies, and
# its new policy then joins its own mean. This is a plain mean in each situation. The published method weighs
# each policy by how often it leads there, which ours does not.
#
# ## Published against ours
#
# We saw only the abstracts of the two papers on self-play, whose claims are in words. They use other
# learners, and the later one larger games. So the last two rows of [the table](#tab-self-play) are only
# analogues of their claims, and the games, the learner's default settings and the tests are our choice. The
# test of ordinary self-play could hardly fail, as the next section shows. The rows before them check our game
# and its solver, against Kuhn's solution at second hand and against [OpenSpiel](../references.md#lanctot2019)
# 2.0.2.


# %%
def kuhns_rule(seen):
    """One of his equilibria: the probability of a bet, by a player's card and the bets so far."""
    chance = {(2, ""): 0, (1, "pb"): 1 / 3, (0, "p"): 1 / 3, (1, "b"): 1 / 3}.get(seen, seen[0] == 2)
    return {"b": chance, "p": 1 - chance}


kuhns = [exact.strategy(poker, kuhns_rule, seat) for seat in (0, 1)]
shown = np.unique(np.geomspace(1, generations, 10).round().astype(int))
averaged = exploitability(poker, pooled.mixture.sel(generation=shown))
board_end, poker_end, mean_end = (
    stats.interval(own)
    for own in (on_board.isel(budget=-1), in_poker.isel(budget=-1), averaged.isel(generation=-1))
)
nash_conv = exact.best_response_gain(poker, exact.uniform_policy(poker)).sum()
closest = in_poker.isel(budget=-1).min().item()
lead = stats.difference(in_poker.isel(budget=-1).values, averaged.isel(generation=-1).values)
claims = {
    "First player's value at Kuhn's equilibrium": verdicts.compare(
        "−0.0556", exact.evaluate(poker, kuhns)[0]
    ),
    "Exploitability of that equilibrium": verdicts.compare(
        "0.0000", exact.best_response_gain(poker, kuhns).mean()
    ),
    "Both players' gains against random play, by OpenSpiel": verdicts.compare("0.916667", nash_conv),
    "Least exploitability of ordinary self-play": verdicts.Claim("above 0", f"{closest:.3f}", closest > 1e-9),
    "Fall in exploitability with averaging": verdicts.above_zero("above 0", lead, ".3f"),
}
caption = f"""Kuhn poker, whose value is −1/18. The last two rows are from the final policies of {runs} runs,
    and the last has a 95% interval."""
verdicts.table(claims, "tab-self-play", caption)

# %% [markdown]
# ## Past the papers: why one reaches zero
#
# A Q-learner's final policy is *pure*: in each situation it always makes the same move, unless two estimates
# are equal. So it can reach an equilibrium only if the game has a pure one. Where both see everything,
# working back from the last move finds one. In poker, the second player must bluff some of the time, and can
# be exploited if it does so always or never. Each player has few pure policies there, so we try them all.

# %%
perfect = exact.minimax_iteration(board)
is_pure = bool(np.isin(perfect.policy, (0, 1)).all())
assert exact.best_response_gain(board, perfect.policy).max() < 1e-9

# In a zero-sum game, a pair's exploitability is the mean of what a best response earns against each.
least, count = [], 1
for seat in (0, 1):
    turns = [seen for seen in poker.observations[seat] if len(seen[1]) % 2 == seat]
    rules = [dict(zip(turns, own, strict=True)) for own in itertools.product("pb", repeat=len(turns))]
    pure = xr.concat([exact.strategy(poker, rule.get, seat) for rule in rules], "rule")
    pair = [pure if each == seat else kuhns[each] for each in (0, 1)]
    earned = exact.evaluate(poker, pair) + exact.best_response_gain(poker, pair)
    least.append(earned.sel(agent=1 - seat).min().item())
    count *= len(rules)
floor = Fraction(np.mean(least)).limit_denominator(1000)
unbeaten = int((on_board.isel(budget=-1) < 1e-9).sum())

# %%
figure, (left, right) = plots.figure(1, 2, height=2.3, sharex=True)
style = {"color": plots.colour(agents.QLearning), "marker": "o", "markersize": 3}
drawn = {"tic-tac-toe": plots.band(left, on_board, label="Two Q-learners", **style)}
drawn["poker"] = plots.band(right, in_poker, **style)
by_moves = averaged.assign_coords(generation=2 * 10_000 * shown)
drawn["poker, averaged"] = plots.band(
    right, by_moves, color=plots.PALETTE[1], label="The mean of past policies"
)
plots.reference(right, float(floor), label="The best pure policies")
for axes, title in ((left, "Tic-tac-toe"), (right, "Kuhn poker")):
    axes.set(
        title=title,
        xlabel="Moves of training",
        ylabel="Exploitability",
        xscale="log",
        ylim=(-0.02 * axes.get_ylim()[1], None),
    )
figure.legend(loc="outside upper center", ncols=3)
caption = f"""Exact exploitability, with 95% intervals over {runs} runs. Each dot is a training of its own,
    whose exploration fades over its length."""
nb.figure(figure, "fig-self-play", caption, data=drawn)

# %%
below = (
    "The mean of past policies is not pure, and so can go lower"
    if mean_end.high < floor
    else "The mean of past policies is not pure"
)
nb.say(f"""Tic-tac-toe has {board.n_states:,} unfinished positions, and perfect play is
    {"pure, and " * is_pure}worth {perfect.value:z.0f} to the first player. After {moves["budget"][-1]:,}
    moves, {unbeaten} of {runs} pairs of learners cannot be beaten ([the figure](#fig-self-play)). In poker,
    none of the {count:,} pairs of pure policies has an exploitability under {floor}, so no amount of training
    takes a pure policy below that. {below}: it ends at {mean_end.estimate:.3f}.""")
nb.finding(f"""In tic-tac-toe, {unbeaten} of {runs} pairs of Q-learners become unbeatable. In Kuhn poker they
    end with an exploitability of {poker_end.estimate:.2f}, and no policy without chance can go under {floor}.
    The mean of past policies uses chance, and reaches {mean_end.estimate:.2f}.""")
nb.abstract(f"""Self-play ends with an exploitability of {board_end.estimate:z.2f} in tic-tac-toe, and in
    poker cannot go under {floor} without chance.""")

# %%
outcome = f"""In a smaller poker, and with simpler learners, self-play ends with an exploitability of
    {poker_end.estimate:.2f}, and the mean of past policies with {mean_end.estimate:.2f}."""
verdicts.record("Heinrich and Silver (2016)", "heinrich2016", list(claims.values())[-2:], outcome)

# %% [markdown] tags=["show"]
# ## Exercises
#
# 1. Is it the hidden card that makes chance necessary? Play Kuhn poker with open cards, by leaving out
#    `observed`. Do two Q-learners now reach an equilibrium, and what is the game worth?
#    [Solution](../solutions/studies/07_self_play.ipynb#Exercise-1)
