# %% [markdown]
# # A workbench for your own questions
#
# Here you build a game, write a learner, break it, test it, and hand the game to code from outside the
# library. Every cell is meant to be edited and run again. The notebook ends with a playground for the
# heaters.

# %%
import numpy as np

# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import agents, envs, exact, overview, plots, schedules, stats, sweep, train
from heaters_lib import notebook as nb

# %% [markdown]
# ## A game from arrays
#
# Two boats share a lake whose stock of fish is low or high. Each day, each boat fishes lightly or hard.
# Fishing hard adds half to a boat's catch, and makes it less likely that the stock is high tomorrow.
#
# `transitions[s, a1, a2, s']` is the probability of the next state, and `rewards[agent, s, a1, a2, s']` what
# an agent is paid. An axis of length 1 in the rewards stands for "whatever it is".

# %%
stock, first, second = np.indices((2, 2, 2))
high_tomorrow = 0.5 + 0.4 * stock - 0.25 * (first + second)
transitions = np.stack([1 - high_tomorrow, high_tomorrow], axis=-1)
catches = np.stack([2 + first, 2 + second]) * np.where(stock, 1.0, 0.25)

labels = {"name": "lake", "states": ("low", "high"), "actions": (("light", "hard"),) * 2}
lake = envs.MarkovGame.from_arrays(transitions, catches[..., None], start=[0, 1], **labels)
lake

# %% [markdown]
# The exact solvers read the same object that training samples, so some answers need no learning at all.

# %%
rest = exact.find_equilibria(lake, steps=100)
print(f"The most that two boats can catch in 100 days: {exact.team_optimum(lake, steps=100):.1f}")
print("What each catches, at each equilibrium found:", rest.payoff.values.round(1).tolist())

# %% [markdown]
# A game that does not add up is refused, with the place to look.

# %%
leaky = transitions.copy()
leaky[1, 0, 1] = [0.4, 0.5]
try:
    envs.MarkovGame.from_arrays(leaky, catches[..., None], start=[0, 1], **labels)
except ValueError as error:
    print(error)

# %% [markdown]
# ## A game from a step function
#
# Most games are easier to tell than to tabulate. A step function lists what can happen, as
# `(probability, next_state, rewards)`, with a fourth item if the episode ends. It draws no random numbers
# itself. States can be any hashable values, and the library finds those that can be reached.
#
# Two movers carry a sofa up three stairs. If both lift, they climb one, and at the top they are paid. If one
# lifts alone, it is hurt, and the sofa may slide down a stair. If both rest, nothing happens.


# %%
def carry(stair, actions):
    if actions == ("lift", "lift"):
        done = stair == 2
        yield 1, stair + 1, (10, 10) if done else (0, 0), done
    elif "lift" in actions:
        strain = [-8 if action == "lift" else 0 for action in actions]
        yield 0.5, stair, strain
        yield 0.5, max(0, stair - 1), strain
    else:
        yield 1, stair, (0, 0)


sofa = envs.MarkovGame.from_step(carry, start=0, actions=[["rest", "lift"]] * 2, name="sofa")
sofa

# %% [markdown]
# ## A learner in a cell
#
# While a partner is still exploring, lifting mostly hurts, so Q-learners may settle on resting. A
# *hysteretic* learner ([Matignon et al., 2007](references.md#matignon2007)) forgives: it learns more slowly
# from bad news than from good.
#
# The annotated attributes are its settings. `start` makes its tables, `act` chooses, `learn` updates, and
# `policy` says how it would play without exploring. It is plain Python, which `train` compiles.


# %%
class Hysteretic(agents.Learner):
    """Learns more slowly from bad news than from good."""

    alpha: schedules.Rate = 0.1
    beta: schedules.Rate = 0.01
    epsilon: schedules.Chance = schedules.Hyperbolic(scale=20)

    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))

    def act(self, now):
        return agents.epsilon_greedy(self.q[now.state], self.random(), self.epsilon)

    def learn(self, step):
        target = step.reward + step.discount * self.q[step.next_state].max()
        error = target - self.q[step.state, step.action]
        rate = self.alpha if error > 0 else self.beta
        self.q[step.state, step.action] += rate * error

    def policy(self, state):
        return agents.greedy(self.q[state])


Hysteretic()

# %% [markdown]
# One learner fills every seat, each with tables of its own; a list seats different ones. The result is an
# `xarray.Dataset`, and `overview` sets its plateau beside the exact value of the final policies.

# %%
size = {"episodes": 400, "steps": 20, "runs": 20}
results = {
    "Hysteretic": train(sofa, Hysteretic(), **size),
    "QLearning": train(sofa, agents.QLearning(alpha=0.1, epsilon=Hysteretic().epsilon), **size),
}
overview(sofa, results["Hysteretic"])

# %%
figure, axes = plots.figure()
curves = {
    name: plots.band(axes, result.returns.mean("agent"), color=plots.colour(name), label=name)
    for name, result in results.items()
}
plots.reference(axes, exact.team_optimum(sofa, steps=20) / 2, "Optimum")
axes.set(xlabel="Episode", ylabel="Return per mover")
axes.legend()
plateaus = {name: stats.interval(stats.plateau(result).mean("agent")) for name, result in results.items()}
caption = """Carrying the sofa, with 95% intervals. Hysteretic movers end at {Hysteretic:.1f}, and Q-learners
    at {QLearning:.1f}."""
nb.figure(figure, "fig-workbench-sofa", caption.format(**plateaus), data=curves)

# %% [markdown]
# How much forgiveness does it take? A [sweep](../docs/sweeps.md) trains at each value. With `beta` equal to
# `alpha`, the learner is Q-learning again.

# %%
swept = sweep(sofa, Hysteretic, {"beta": [0.0, 0.01, 0.03, 0.05, 0.1]}, **size)
for beta in swept.beta.values:
    final = stats.interval(swept.exact.sel(beta=beta).mean("agent"))
    print(f"beta = {beta:<4}  exact return of the final policies: {final:.1f}")

# %% [markdown]
# ## When it goes wrong
#
# Compiled code usually fails without a word. Here every index is checked, and a step that fails is replayed
# as plain Python to find the line. These four learners each have one mistake.


# %%
class CountsFromOne(Hysteretic):
    def act(self, now):
        return 1 + self.q[now.state].argmax()


class SwapsIndices(Hysteretic):
    def learn(self, step):
        self.q[step.action, step.state] += step.reward


class Peeks(Hysteretic):
    def learn(self, step):
        self.q[step.state, step.action] += sum(step.rewards)


class IgnoresTheSeed(Hysteretic):
    def act(self, now):
        return np.random.randint(2)


def explain(error):
    """Print an error without the name of the cell's temporary file, which changes with every kernel."""
    print(*(line for line in str(error).splitlines() if "File" not in line), "", sep="\n")


for broken in (CountsFromOne(), SwapsIndices(), Peeks(), IgnoresTheSeed()):
    try:
        train(sofa, broken, episodes=50, steps=20, runs=1)
    except agents.LearnerError as error:
        explain(error)

# %% [markdown]
# To watch a learner at work, pass `compiled=False`. The results are the same, and `print`, `breakpoint()` and
# `%debug` all work.


# %%
class Talkative(Hysteretic):
    def learn(self, step):
        print(f"stair {step.state}, action {step.action}, reward {step.reward:+.0f}")


_ = train(sofa, [Talkative(), agents.Fixed([0, 1])], episodes=1, steps=5, runs=1, compiled=False)

# %% [markdown]
# ## The contract
#
# A learner that runs may still be wrong. `check_learner` is the test that every built-in learner passes:
# valid policies in games of several shapes, the same result for the same seed, and no use of what it has not
# declared. It does not test that the learner learns. For that, compare it with an exact value, as we did on
# the stairs. Our learner does not read `seat.legal`, so it cannot play the two games that have illegal moves.

# %%
from heaters_lib.testing import check_learner

check_learner(Hysteretic())


# %%
class AssumesTwoActions(Hysteretic):
    def policy(self, state):
        return np.array([0.5, 0.5])


try:
    check_learner(AssumesTwoActions())
except AssertionError as error:
    explain(error)

# %% [markdown]
# ## Learners from elsewhere
#
# Any game is also a [PettingZoo environment](../docs/pettingzoo.md), which deep reinforcement learning
# libraries can play. This needs an extra: `pip install ".[pettingzoo]"`. Without it, the two cells of this
# section only say so.

# %%
try:
    from heaters_lib.pettingzoo import parallel_env
except ImportError:
    env = None
    print("PettingZoo is not installed, so this section is skipped.")
else:
    env = parallel_env(lake, steps=100)
    observations, _ = env.reset(seed=0)
    print(observations)
    observations, rewards, terminated, truncated, _ = env.step({"agent_0": 0, "agent_1": 1})
    print(rewards)

# %% [markdown]
# Whatever comes back from such a library is a function from an observation to an action, or to probabilities.
# The environment asks it about every state, and so can score it exactly, with no test episodes. Here a
# one-layer network with chosen weights stands in for a trained one. It mostly spares a low stock.

# %%
weights = np.array([[2.0, 0.0], [0.0, 1.0]])


def network(observation):
    return agents.softmax(observation @ weights, 1.0)


if env is None:
    print("PettingZoo is not installed, so the network is not scored.")
else:
    print("Exact returns:", {agent: round(value, 1) for agent, value in env.evaluate(network).items()})
    gains = exact.best_response_gain(lake, env.tabulate(network), steps=100)
    print("A best response would add:", gains.round(1))

# %% [markdown]
# ## The explorer
#
# Two heaters share a room. At each step, each chooses whether to heat, and it is paid when the room is at its
# own target temperature. The explorer trains both, and trains them again whenever you drag a slider, choose
# from a menu, or type a number into a box and press Enter.
#
# The first column of controls sets the room.
#
# | Control | What it sets |
# |---|---|
# | Target 1, Target 2 | The temperature that each heater wants. If they differ, the two are in conflict. |
# | Coefficient | The share of its temperature that the room keeps from one step to the next. |
# | Noise | The standard deviation of the random change in temperature at each step. |
# | Power levels | How many settings a heater has, from off to full power. Two means off and on. |
# | Energy cost | What a heater pays for one step at full power. |
# | Misreading | The standard deviation of the error in each heater's thermometer. At 0, both see the truth. |
# | Reward | `hard` pays 1 at the target and nothing elsewhere. `soft` also pays something near the target. |
#
# The other two columns each choose a heater's learner, from some of [the catalogue's](../docs/catalogue.md)
# and your own. Under the menu is a slider for each of that learner's rates, such as these.
#
# | Slider | What it sets |
# |---|---|
# | `alpha` | The learning rate: how far one step moves an action's value. |
# | `beta` | The rate at which `Hysteretic` learns from bad news. |
# | `epsilon scale` | For how many episodes it acts wholly at random. It then explores ever less. |
# | `delta_win`, `delta_lose` | How far one step moves WoLF-PHC's policy, when winning and when losing. |
#
# The picture has four panels: each heater's reward per episode as it learns; its final policy, as the
# probability of heating at each temperature; the temperature during one last episode; and the *payoff plane*.
# There, a point is a pair of rewards. The line is the Pareto frontier, where neither heater can earn more
# unless the other earns less, and the crosses are equilibria, where neither gains by changing alone.
#
# Some things to try: bring the targets together; raise the coefficient to 0.96; set both `alpha`s to 0.02;
# seat two Bargainers, which learn a model of the room and then take turns. Afterwards, `explorer.result`
# holds the experiment that is shown.
#
# The controls need a running kernel. If you see only a still picture, run the next cell. It works by itself,
# and puts `Hysteretic` on the menus if you have run that learner's cell too.

# %%
from heaters_lib.explorer import Explorer

explorer = Explorer([Hysteretic()] if "Hysteretic" in globals() else [])
explorer

# %% [markdown]
# ## Exercises
#
# 1. A fine makes fishing hard less attractive. Charge one to a boat that fishes hard, raise it in steps
#    of 0.25, and find the smallest fine at which every equilibrium found has both boats fishing lightly.
#    [Solution](solutions/workbench.ipynb#Exercise-1)
# 2. Write `Averager`, which learns each action's mean reward with the step 1/(times it was tried). Pass
#    `check_learner`, and show that against a fixed opponent in rock, paper, scissors it finds the best
#    response.
#    [Solution](solutions/workbench.ipynb#Exercise-2)
# 3. Optimism can be misplaced. Make a one-state game in which an action pays 1 for sure, and another pays 10
#    or −10 with equal probability. Which does `Hysteretic` choose, and what does that cost?
#    [Solution](solutions/workbench.ipynb#Exercise-3)
