# %% [markdown]
# # Level-based foraging
#
# Two agents must find two items on a grid, and one item is too heavy for either alone. The textbook of
# [Albrecht, Christianos and Schäfer (2024)](../references.md#albrecht2024) compares three kinds of Q-learning
# on this task, and reports that they converge to the best plan. Do they?

# %%
# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb

nb.finding()

# %% [markdown]
# A *policy* says what an agent does in each state. *Q-learning* keeps a table of what each action is worth in
# each state. After every step it moves one entry a share $\alpha$ of the way to the reward plus the
# discounted best entry of the next state. It takes the action with the best entry, except that with
# probability $\varepsilon$ it *explores*, and acts at random. A *run* is one training from scratch, and
# brackets hold a 95% interval over runs. An *exact* value is computed from the rules, without sampling.

# %% tags=["parameters"]
forage_runs: int = 24  # Independent trainings of each learner with full sight; effort multiplies it
sight_runs: int = 8  # The same, for each kind of limited sight; effort multiplies it
sights = (2, 5, 7)  # How many cells far an agent sees; a low effort drops the longer ones
seed = 0  # Root of every random stream
workers = None  # Threads, or none for every core; results do not depend on it
effort = 1  # Factor on the number and length of runs, outside the report

# %%
import itertools
import math
from functools import partial

import numba
import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import agents, envs, exact, plots, schedules, stats, train
from heaters_study import ranges
from heaters_study.verdicts import record

nb.check_parameters(globals(), ranges.check)

# %% [markdown]
# ## The rules, and the best plan
#
# We read the book's text (its sections 5.3.3, 6.3.2 and 11.3.1) in a third party's transcription, and saw
# its figures in [the authors' slides](../references.md#albrecht2024slides). The text gives these rules:
#
# - Two agents of level 1 start in the top corners of an 11 × 11 grid. At each step each one moves up, down,
#   left or right, tries to collect, or waits.
# - Agents who collect from beside an item get it if their levels add up to its own. One item has level 1,
#   and the other level 2.
# - An item is worth its share of all items' levels, here 1/3 and 2/3. Its collectors split that by their
#   levels.
# - An *episode* ends with the last item, or after 50 steps.
#
# We read the items' cells off the book's picture. The rest we had to guess, and we follow the
# [lb-foraging package](../references.md#lbforaging): a diagonal cell is not "beside"; a move into a wall or
# an item fails; two agents that would end in one cell both stay put; and two agents may swap cells.
#
# The *value* of a pair of policies is the expected sum of both agents' rewards in an episode, where a reward
# at step $t$ counts $0.99^{t-1}$ times. The *optimum* is the greatest value of any. In the book's plan, agent
# A takes the light item on its way to the heavy one, where B waits. We write that plan down, and score it.

# %% tags=["show"]
game, episode_steps = envs.foraging(), 50


def planned_action(view, seat):
    """Collect beside any item in view. Otherwise A walks down, right and down, and B down and left."""
    row, column = view.agents[seat]
    if any(math.dist((row, column), item) == 1 for item in view.items):
        return "collect"
    if seat == 0:
        return "right" if row == 3 and column < 6 else "down"
    return "left" if row == 6 else "down"


def plan_in(game):
    """The plan as a policy, with a row for everything that an agent may see."""
    return [exact.strategy(game, partial(planned_action, seat=seat), seat) for seat in range(2)]


plan = plan_in(game)
optimum = exact.team_optimum(game, episode_steps, game.discount)
plan_value = exact.evaluate(game, plan, episode_steps, game.discount).sum()
plan_steps = round(exact.occupancy(game, plan, episode_steps).sum())
plan_is_best = np.isclose(plan_value, optimum)
light_only = exact.evaluate(game, plan, plan_steps - 1, game.discount).sum()

# %%
figure, (left, right) = plots.figure(1, 2, height=3.0)
drawn = {"start": plots.board(left, game), "plan": plots.route(right, game, plan)}
left.set_title("The start")
right.set_title("The book’s plan")
caption = """The task. Discs are agents and filled diamonds are items, each with its level. Arrows are moves,
    and an open diamond marks a cell from which an agent collects."""
nb.figure(figure, "fig-foraging-board", caption, data=drawn)

# %%
nb.say(f"""The game has {game.n_states:,} states, and its optimum is {optimum:.4f}. The plan
    ([the figure](#fig-foraging-board)) takes {plan_steps} steps and is worth {plan_value:.4f}, so it
    {"is" if plan_is_best else "is not"} optimal. The light item accounts for {light_only:.3f} of that.""")

# %% [markdown]
# ## Three ways to learn it
#
# - *Independent* learners each run Q-learning on their own 6 actions and their own reward.
# - *Joint-action* learners each value all 36 pairs of actions. They count how often the other takes each
#   action in each state, and play a best response to those counts.
# - A *central* learner chooses among the 36 pairs for both agents, and is paid the sum.
#
# The settings are the book's: values start at 0, the learning rate $\alpha$ is 0.01, and the probability of
# exploring $\varepsilon$ falls from 1 to 0.05 over the first 80,000 of a million steps.
#
# The book's algorithms leave open how to choose among equal values, and we guess that it is at random.

# %% tags=["show"]
budget = 1_000_000
settings = {"alpha": 0.01, "epsilon": schedules.Linear(start=1, end=0.05, duration=80_000, clock="step")}
learners = {
    "Independent": agents.QLearning(**settings),
    "Joint-action": agents.JAL(**settings),
    "Central": agents.CentralisedQ(**settings),
}

# %% [markdown]
# During training we score the *greedy* policies, which never explore and split ties evenly. The score is
# exact: it follows the probability of being in each state through the 50 steps.


# %%
@numba.njit(nogil=True)
def play_out(tables, rows, start, next_states, rewards, ends, steps, discount):
    """The value and mean length of greedy play. Unlike exact.evaluate, it skips states that play misses."""
    chances, value, length = start.copy(), 0.0, 0.0
    ties, going_on = np.zeros(len(start), np.int32), np.zeros(len(start), np.int32)
    paid, onward = np.zeros(len(start)), np.empty(next_states.shape, np.int32)
    for step in range(steps):
        later, weight = np.zeros_like(chances), discount**step
        for state in np.flatnonzero(chances):
            if not ties[state]:  # on the first visit, list where the greedy pairs of actions lead
                first, second = tables[0][rows[0, state]], tables[1][rows[1, state]]
                replies = np.flatnonzero(second == second.max())
                for action in np.flatnonzero(first == first.max()):
                    for reply in replies:
                        joint = action * len(second) + reply
                        ties[state] += 1
                        paid[state] += rewards[state, joint]
                        onward[state, going_on[state]] = next_states[state, joint]
                        going_on[state] += not ends[state, joint]
            share = chances[state] / ties[state]
            value += weight * share * paid[state]
            length += chances[state]
            for place in range(going_on[state]):
                later[onward[state, place]] += share
        chances = later
    return value, length


def scorer(game):
    """A function from two tables of action values to their value and mean length."""
    outcomes = (game.next_states, game.rewards.sum(axis=1), game.terminal)
    rules = [table.reshape(game.n_states, -1) for table in outcomes]
    rows = np.array([view.numbers for view in game.views] or [np.arange(game.n_states)] * 2)
    return lambda *tables: play_out(tables, rows, game.start, *rules, episode_steps, game.discount)


def trained(game, learner, runs, every):
    """Value and length (run, time). A run's tables are large, so only a few runs are held at once."""
    score, group, parts = scorer(game), 4, []

    def probe(seats):
        if isinstance(learner, agents.CentralisedQ):  # it makes both moves, beside a partner with no choice
            tables = [seats[0].joint_q.reshape(game.n_states, -1), np.zeros((game.n_states, 1))]
        else:
            tables = [seat.q for seat in seats]
        is_untrained = all(table.min() == table.max() for table in tables)
        return random_play if is_untrained else score(*tables)  # random play is the slowest to follow

    probes = {"score": probe}
    options = {"steps": episode_steps, "budget": budget, "every": every, "probes": probes, "workers": workers}
    for first in range(0, runs, group):
        size, stream = min(group, runs - first), seed * 10**6 + first
        parts.append(train(game, learner, runs=size, seed=stream, progress=False, **options).score.values)
    scores = np.concatenate(parts)
    coords = {"run": np.arange(runs), "time": every * np.arange(scores.shape[1])}
    return xr.Dataset(
        {"value": (list(coords), scores[..., 0]), "length": (list(coords), scores[..., 1])}, coords
    )


# The shortcut agrees with the library, on the plan and on random play.
uniform = exact.uniform_policy(game)
random_play = scorer(game)(*uniform.values)
assert np.isclose(random_play[0], exact.evaluate(game, uniform, episode_steps, game.discount).sum())
assert np.allclose(scorer(game)(*(own.values for own in plan)), (plan_value, plan_steps))

runs, every = nb.scaled(forage_runs, effort), 50_000 if effort >= 1 else 200_000
curves = {name: trained(game, learner, runs, every) for name, learner in learners.items()}
final = {name: curve.isel(time=-1) for name, curve in curves.items()}

# %% [markdown]
# The book gives the steps to converge in its text. We read its final values off its Figure 6.7, and the final
# lengths of episodes off a plot among the slides' source files. All are means of 50 runs.

# %%
book = pd.DataFrame(
    {"value": [0.887, 0.885, 0.841], "length": [15.5, 15.7, 20.4], "steps": [500_000, 600_000, np.nan]},
    index=["Joint-action", "Independent", "Central"],
)
book_plan_steps, book_first_value = 13, 0.2


def converged_at(values):
    """The step from which the mean curve stays within 0.01 of its end."""
    mean = values.mean("run")
    return int(mean.time.where(abs(mean - mean[-1]) > 0.01).fillna(-every).max()) + every


def verdict(holds):
    return "agrees" if holds else "differs"


claims = {
    "Steps of the best plan": (f"{book_plan_steps}", f"{plan_steps}", verdict(plan_steps == book_plan_steps))
}
for measure, digits in (("value", 3), ("length", 1)):
    for name, cited in book[measure].items():
        ours = stats.interval(final[name][measure])
        row = (f"{cited:.{digits}f}", f"{ours:.{digits}f}", verdict(ours.low <= cited <= ours.high))
        claims[f"{name}: final {measure}"] = row
for name, cited in book.steps.dropna().items():
    ours = converged_at(curves[name].value)
    claims[f"{name}: steps to converge"] = (
        f"{cited:,.0f}",
        f"{ours:,}",
        verdict(abs(ours / cited - 1) <= 0.25),
    )

# A faster learner has a higher mean value over the whole of training.
leads = {}
for faster, slower in itertools.pairwise(book.index):
    lead = leads[faster] = stats.difference(*(curves[name].value.mean("time") for name in (faster, slower)))
    row = ("above 0", f"{lead:.3f}", lead.in_words("agrees", "differs", "undecided"))
    claims[f"{faster}: lead over {slower.lower()}"] = row
verdicts = pd.DataFrame.from_dict(claims, orient="index", columns=["The book", "Ours", "Verdict"])

means = {name: stats.interval(scores.value) for name, scores in final.items()}
speed = {
    name: lead.in_words("faster than", "slower than", "not measurably faster than")
    for name, lead in leads.items()
}
optimal_runs = {name: int(np.isclose(final[name].value, optimum).sum()) for name in book.index}
optimal_total, run_total = sum(optimal_runs.values()), runs * len(book)
matched = sum(claims[f"{name}: final value"][2] == "agrees" for name in book.index)
widest_gap = max(abs(means[name].estimate - cited) for name, cited in book.value.items())
cost_of_a_step = optimum * (1 - game.discount)
all_paid_at_the_end = game.discount ** (plan_steps - 1)

# %%
styles = {name: {"color": plots.colour(learner), "linestyle": "-"} for name, learner in learners.items()}

figure, (left, right) = plots.figure(1, 2, height=3.0, width_ratios=(1.6, 1))
drawn = {}
for name in book.index:
    in_thousands = curves[name].value.assign_coords(time=curves[name].time / 1000)
    drawn[name] = plots.band(left, in_thousands, label=name, **styles[name])
plots.reference(left, optimum, "Optimum")
left.set(xlabel="Steps of training (thousands)", ylabel="Exact value of greedy play", ylim=(0, 1))
plots.reference(right, optimum)
finished = {name: final[name].value[final[name].value >= 0.5] for name in book.index}
for place, (name, values) in enumerate(finished.items()):
    spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
    right.plot(place + spread, values, "o", color=styles[name]["color"], markersize=2.5)
right.plot(range(3), book.value, "_", color=plots.INK, markersize=30, markeredgewidth=1.2)
right.set(ylabel="Final value", xlim=(-0.5, 2.5))
right.set_xticks(range(3), book.index)
figure.legend(loc="outside upper center", ncols=5, columnspacing=1.2)
caption = f"""Learning with full sight. Left: means of {runs} runs, with 95% intervals. Right: a dot for each
    run that ends above 0.5, and a bar for the book's mean over all its runs. A dot under the dashed line has
    settled on a plan that is not the best."""
data = {
    "curves": pd.concat(drawn, names=["learner"]),
    "final": pd.DataFrame({name: final[name].value for name in final}),
}
nb.figure(figure, "fig-foraging-curves", caption, data=data)

caption = f"""The book's figures beside ours, from {runs} runs. A length is the mean number of steps in an
    episode. A value or length agrees if our 95% interval contains the book's. Ours have converged once the
    mean curve stays within 0.01 of its end, and that agrees if it is within a quarter of the book's. A lead
    is a difference in mean value over all of training."""
nb.table(verdicts.rename_axis("Claim"), "tab-foraging-verdicts", caption)

# %%
nb.say(f"""Our intervals contain {matched} of the book's three final values ([the
    table](#tab-foraging-verdicts)). The widest gap is {widest_gap:.3f}, where one wasted step costs up to
    {cost_of_a_step:.3f}. Judged by their mean value over all of training, joint-action learners are
    {speed["Joint-action"]} independent ones. Independent learners are {speed["Independent"]} the central
    learner ([the figure](#fig-foraging-curves)). Where we differ, the cause may be a guessed rule, or chance:
    the book's means are samples too, and the slowest run or two decide the steps to converge.

    **Converged need not mean optimal.** Joint-action learners reach the optimum in
    {optimal_runs["Joint-action"]} of their {runs} runs, independent ones in {optimal_runs["Independent"]},
    and the central one in {optimal_runs["Central"]}. Values start at 0, so the first route that pays looks
    better than any that is untried, and with little exploration a detour can stay.

    The book's final value of {book.value["Joint-action"]} also lies under the optimum of {optimum:.3f}. It is
    close to $0.99^{{{plan_steps - 1}}} = {all_paid_at_the_end:.3f}$, which the best plan would score if all
    its reward came at the last step. But detours are enough to explain it: the authors' own joint-action
    episodes end up {book.length["Joint-action"]} steps long on average, and not {plan_steps}.

    One difference we cannot explain: the book's curves begin near {book_first_value}, where random play is
    worth {random_play[0]:.3f}. Its first point may come after some training.""")

# %% [markdown]
# ## With limited sight
#
# This goes beyond the book's comparison. An agent now knows its own cell, but sees the other agent and the
# items only within so many rows and columns of it: its *sight*. It remembers nothing, so the game is
# *partially observable*. Joint-action learners are still told each other's actions.
#
# The optimum is now only a bound, since it is for agents that see everything. To show that it can be reached
# we need a policy over observations that earns it, so we score the plan again.
#
# An agent that sees no item cannot tell whether it is gone or merely far away. To learn whether that matters,
# we add agents with the shortest sight who are told which items are left.

# %% tags=["show"]
radii = sorted(set(sights))[: nb.scaled(len(sights), effort, minimum=1)]


def told_what_is_left(state, seat):
    row, column = state.agents[seat]
    in_sight = [max(abs(cell[0] - row), abs(cell[1] - column)) <= radii[0] for cell in state.agents]
    cells = tuple(cell if near else None for cell, near in zip(state.agents, in_sight, strict=True))
    return state._replace(agents=cells)


def limited_games():
    """One at a time, since each is large."""
    for radius in radii:
        yield f"{radius}", envs.foraging(sight=radius)
    yield told, game.observed(told_what_is_left)


told, few_runs = f"{radii[0]}, told what is left", nb.scaled(sight_runs, effort)
seen, limited = {}, {}
for sight, limited_game in limited_games():
    earned = exact.evaluate(limited_game, plan_in(limited_game), episode_steps, game.discount).sum()
    seen[sight] = {"Observations": limited_game.observation_counts[0], "The plan": earned}
    for name in ("Independent", "Joint-action"):
        limited[sight, name] = trained(limited_game, learners[name], few_runs, max(every, 100_000)).value

# %%
bound = exact.team_optimum(limited_game, episode_steps, game.discount, informed=True)
bound_is_reached = all(np.isclose(row["The plan"], bound) for row in seen.values())
try:
    train(limited_game, agents.CentralisedQ(**settings), progress=False)
    refusal = ""
except agents.UnsuitableGame as error:
    refusal = str(error).partition(": ")[2]

pairs = ("Independent", "Joint-action")
seen["Full"] = {"Observations": game.n_states, "The plan": plan_value}
limited |= {("Full", name): curves[name].value for name in pairs}
ends = {key: values.isel(time=-1) for key, values in limited.items()}
ends_of = {sight: np.concatenate([ends[sight, name] for name in pairs]) for sight in seen}
good_runs = {sight: int((values >= 0.5).sum()) for sight, values in ends_of.items()}
shortest, short_runs = f"{radii[0]}", 2 * few_runs
short_mean, told_mean = ends_of[shortest].mean(), ends_of[told].mean()
telling_helps = all(stats.difference(ends[told, name], ends[shortest, name]).sign > 0 for name in pairs)

# %%
figure, panels = plots.figure(1, len(seen) - 1, height=2.3, sharey=True)
drawn = {}
for axes, sight in zip(panels, seen, strict=False):
    for name in pairs:
        values = limited[sight, name].assign_coords(time=limited[sight, name].time / 1000)
        drawn[sight, name] = plots.band(axes, values, label=name, color=styles[name]["color"])
    plots.reference(axes, bound, "Optimum with full sight")
    axes.set(title=f"Sight {sight}", ylim=(0, 1))
panels[0].set_ylabel("Exact value of greedy play")
figure.supxlabel("Steps of training (thousands)", size=9.5)
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
caption = f"""Learning with limited sight: means of {few_runs} runs, with 95% intervals. A curve that stays
    at {light_only:.2f} belongs to agents who take only the light item."""
nb.figure(figure, "fig-foraging-sight", caption, data=pd.concat(drawn, names=["sight", "learner"]))

by_sight = pd.DataFrame.from_dict(seen, orient="index").rename_axis("Sight")
by_sight["Observations"] = by_sight["Observations"].map("{:,}".format)
for name in pairs:
    by_sight[name] = [f"{stats.interval(ends[sight, name]):.3f}" for sight in seen]
by_sight["Runs above 0.5"] = [f"{good_runs[sight]} of {len(ends_of[sight])}" for sight in seen]
caption = """What agent A can tell apart, the exact value of the plan, and the learners' final values with 95%
    intervals. The last column counts both kinds of learner; a value above 0.5 needs the heavy item."""
nb.table(by_sight, "tab-foraging-sight", caption, digits=3)

# %%
reached = """The plan earns the bound at every sight ([the table](#tab-foraging-sight)), since it looks no
    further than the next cell. So any shortfall is a failure to learn."""
unreached = "The plan does not always earn the bound ([the table](#tab-foraging-sight))."
cause = """So the harm comes from not knowing what is left. The likely reason is that, once the light item
    is taken, the cells out of sight of it look as they did before. They still promise its reward, and draw
    the agent away from a search for the heavy item."""
no_cause = "These runs do not show that being told helps both kinds of learner."
nb.say(f"""{reached if bound_is_reached else unreached} With a sight of {shortest}, the learners end at
    {short_mean:.3f} on average, and {good_runs[shortest]} of {short_runs} runs pass 0.5, which needs the
    heavy item ([the figure](#fig-foraging-sight)). Told what is left, they end at {told_mean:.3f}, and
    {good_runs[told]} of {short_runs} pass. {cause if telling_helps else no_cause}

    The central learner {f"is refused here: “{refusal}”" if refusal else "is left out"}. One controller must
    choose both actions from one view. Given both agents' views, it would solve an easier problem than
    theirs.""")

# %%
often = "Seldom" if optimal_total < run_total / 4 else "Not always" if optimal_total < run_total else "Yes"
still_open = ", although the best plan is still open to them" if bound_is_reached else ""
nb.finding(f"""{often}: {optimal_total} of {run_total} runs find the best plan, which is worth {optimum:.3f}.
    Joint-action, independent and central Q-learning end with policies worth
    {means["Joint-action"].estimate:.3f}, {means["Independent"].estimate:.3f} and
    {means["Central"].estimate:.3f}, where the book has {book.value["Joint-action"]},
    {book.value["Independent"]} and {book.value["Central"]}. Agents that see no further than {shortest} cells
    end at {short_mean:.3f}{still_open}.""")
nb.abstract(f"""In a textbook's foraging task, independent Q-learners earn {means["Independent"].estimate:.2f}
    of a possible {optimum:.2f}, and learners that see no further than {shortest} cells earn
    {short_mean:.2f}.""")

# %% tags=["notebook-only"]
outcome = f"""In a textbook's foraging task, three learners end within {widest_gap:.3f} of the published
    values, and {optimal_total} of {run_total} runs find the best plan."""
agreements = map({"agrees": True, "differs": False}.get, verdicts.Verdict)
record("Albrecht et al. (2024)", "albrecht2024", agreements, outcome)

# %% [markdown]
# ## Exercises
#
# 1. Suppose that each agent were paid 1/3 for any item that it helps to collect, even the light one. What
#    would the optimum be, and how many steps would it take?
#    [Solution](../solutions/companion/14_foraging.ipynb#Exercise-1)
# 2. Give agent B level 2, with `agent_levels=(1, 2)`. Work out the optimum with pencil and paper, and then
#    check it. [Solution](../solutions/companion/14_foraging.ipynb#Exercise-2)
# 3. With `sight=0` an agent knows only its own cell. Put one such agent at the left end of a corridor of four
#    cells, with light items in the second and the fourth. Can a policy without randomness collect both? Can
#    one with it? [Solution](../solutions/companion/14_foraging.ipynb#Exercise-3)
