# %% [markdown]
# # Solutions: a workbench for your own questions
#
# Each solution is one cell, which runs by itself.

# %% [markdown]
# ## Exercise 1
#
# The smallest fine is 0.75. At 0.5, sparing the lake is already an equilibrium, but so is fishing hard when
# the stock is high. Fishing hard then adds 1 to the catch. The fine need not be that large, because a boat
# also bears its own share of the harm to tomorrow's stock.

# %%
import numpy as np

from heaters_lib import envs, exact

stock, *hard = np.indices((2, 2, 2))
high_tomorrow = 0.5 + 0.4 * stock - 0.25 * sum(hard)
transitions = np.stack([1 - high_tomorrow, high_tomorrow], axis=-1)
catches = (2 + np.array(hard)) * np.where(stock, 1.0, 0.25)

enough = []
for fine in np.arange(0, 1.25, 0.25):
    rewards = catches - fine * np.array(hard)
    lake = envs.MarkovGame.from_arrays(transitions, rewards[..., None], start=[0, 1])
    found = exact.find_equilibria(lake, steps=100)
    fishes_hard = found.policy.sel(action=1).any(["agent", "state"]).values
    print(
        f"Fine {fine:.2f}: a boat fishes hard in {fishes_hard.sum()} of {fishes_hard.size} equilibria found"
    )
    if fishes_hard.size and not fishes_hard.any():
        enough.append(fine)

print("The smallest fine that spares the lake:", min(enough))
assert min(enough) == 0.75

# %% [markdown]
# ## Exercise 2
#
# A step of one over the number of tries keeps each value at the mean of its rewards so far. Against an
# opponent that plays rock 60% of the time and the others 20% each, paper earns $0.6 - 0.2 = 0.4$ on average,
# rock 0 and scissors $-0.4$. The learner finds these values and plays paper, and no policy would earn more.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train
from heaters_lib.testing import check_learner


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
result = train(game, [Averager(), agents.Fixed([0.6, 0.2, 0.2])], episodes=10, steps=500, runs=5)
values = result.agent0_q.mean("run").values[0]
policy = result.policy.sel(agent=0).mean("run").values[0]
for action, value, probability in zip(game.actions[0], values, policy, strict=True):
    print(f"{action:<9} mean reward {value:z4.1f}, played with probability {probability:.0f}")
gain = exact.best_response_gain(game, result.policy).sel(agent=0).max().item()
print(f"The most that a best response would add, in any run: {gain:z.3f}")
assert gain < 1e-9

# %% [markdown]
# ## Exercise 3
#
# The learner cannot tell a partner's mistake from bad luck, and forgives both. With a discount of 0, its
# value for the gamble settles where $\alpha (10 - Q) = \beta (Q + 10)$, at
# $10 (\alpha - \beta) / (\alpha + \beta)$, or about 8.2. So it gambles, and earns 0 a step where it could
# have 1. The usual discount of 0.9 raises both values, and leaves the choice as it is.

# %%
import numpy as np

from heaters_lib import agents, envs, exact, schedules, train


class Hysteretic(agents.Learner):  # as in the workbench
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


def bet(state, actions):
    for prize in (1, 1) if actions == ("safe",) else (10, -10):
        yield 0.5, state, [prize]


for discount in (0, 0.9):
    casino = envs.MarkovGame.from_step(bet, "table", [["safe", "gamble"]], discount=discount)
    result = train(casino, Hysteretic(), episodes=400, steps=20, runs=20)
    safe, gamble = result.q.mean("run").values.flat
    earned = exact.evaluate(casino, result.policy, steps=1).mean().item()
    best = exact.team_optimum(casino, steps=1)
    print(f"Discount {discount}: it values the sure prize at {safe:.1f}, and the gamble at {gamble:.1f}.")
    print(f"  It earns {earned:z.1f} a step, where {best:.1f} is possible.")
    assert (earned, best) == (0, 1)
    assert discount or abs(gamble - 10 * 0.09 / 0.11) < 0.5
