# %% [markdown]
# # Solutions: a workbench for your own questions

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train
from heaters_lib.testing import check_learner

# %% [markdown]
# ## Exercise 1
#
# The smallest fine is 0.75. Fishing hard adds 1 to the catch when the stock is high. The fine need not be
# that large, because a boat also bears its own share of the harm to tomorrow's stock.

# %%
stock, *hard = np.indices((2, 2, 2))
high_tomorrow = 0.5 + 0.4 * stock - 0.25 * sum(hard)
transitions = np.stack([1 - high_tomorrow, high_tomorrow], axis=-1)


def spares_the_lake(fine):
    catches = (2 + np.array(hard)) * np.where(stock, 1.0, 0.25) - fine * np.array(hard)
    found = exact.find_equilibria(envs.MarkovGame.from_arrays(transitions, catches[..., None], [0, 1]))
    return found.sizes["equilibrium"] > 0 and not found.policy.sel(action=1).any()


smallest = next(fine for fine in np.arange(0, 3, 0.25) if spares_the_lake(fine))
print("The smallest fine is", smallest)
assert smallest == 0.75

# %% [markdown]
# ## Exercise 2
#
# A step of one over the number of tries keeps each value at the mean of its rewards so far. Against an
# opponent that mostly plays rock, paper has the highest mean, and no other policy would earn more.


# %%
class Averager(agents.Learner):
    epsilon: schedules.Chance = 0.2

    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))
        self.tries = np.zeros((seat.states, seat.actions))

    def act(self, now):
        return agents.epsilon_greedy(self.q[now.state], self.random(), self.epsilon)

    def learn(self, step):
        place = step.state, step.action
        self.tries[place] += 1
        self.q[place] += (step.reward - self.q[place]) / self.tries[place]

    def policy(self, state):
        return agents.greedy(self.q[state])


check_learner(Averager())
game = envs.rock_paper_scissors()
result = train(game, [Averager(), agents.Fixed([0.6, 0.2, 0.2])], episodes=10, runs=5)
assert (exact.best_response_gain(game, result.policy).sel(agent=0) < 1e-9).all()

# %% [markdown]
# ## Exercise 3
#
# The learner cannot tell a partner's mistake from bad luck, and forgives both. Its value for the gamble
# settles where $\alpha (10 - Q) = \beta (Q + 10)$, at $10 (\alpha - \beta) / (\alpha + \beta)$, or about 8.
# So it gambles, and earns 0 a step where it could have 1.


# %%
class Hysteretic(agents.QLearning):
    beta: schedules.Rate = 0.01

    def learn(self, step):
        error = step.reward - self.q[step.state, step.action]  # the game's discount is 0
        self.q[step.state, step.action] += (self.alpha if error > 0 else self.beta) * error


def bet(state, actions):
    for prize in (1, 1) if actions == ("safe",) else (10, -10):
        yield 0.5, state, [prize]


casino = envs.MarkovGame.from_step(bet, "table", [["safe", "gamble"]], discount=0)
result = train(casino, Hysteretic(alpha=0.1, epsilon=0.2), episodes=10, runs=20)
assert abs(result.q.sel(action=1).mean() - 10 * 0.09 / 0.11) < 0.5
assert (exact.evaluate(casino, result.policy, steps=1) == 0).all() and exact.team_optimum(
    casino, steps=1
) == 1
