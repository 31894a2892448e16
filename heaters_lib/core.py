"""The whole 2018 study (Berka, 2018) on NumPy alone: the room, two learners, training and exact values.

Read this file first. You can copy it anywhere and run it. The rest of the library does the same for any
game and any learner, some hundred times as fast, and a test holds the two to the same numbers.
All runs are played side by side, so a state, an action or a reward is an array with an entry for each run.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

STATES, ACTIONS = 20, 2  # temperatures from 0 to 19; a heater is off (0) or on (1)


@dataclass
class Room:
    """Two heaters share a room, and each is paid for a temperature near its own target."""

    targets: tuple[int, int] = (11, 14)  # the mixed game; (13, 13) is the cooperative one
    pay: tuple[float, ...] = (1.0,)  # by distance from the target; soft rewards are (1, 0.2, 0.05)
    decay: float = 0.95
    noise_sd: float = 0.25
    start: int = 9

    def expected_next(self, state: Array, heaters_on: Array) -> Array:
        """The room keeps a share of its heat, loses 0.02 degrees, and gains 0.65 from each heater."""
        return self.decay * state + 0.65 * heaters_on - 0.02

    def step(self, state: Array, heaters_on: Array, rng: np.random.Generator) -> Array:
        """Draw the next temperature."""
        noisy = self.expected_next(state, heaters_on) + self.noise_sd * rng.standard_normal(len(state))
        return np.clip(np.rint(noisy), 0, STATES - 1).astype(int)

    def transitions(self) -> Array:
        """The probabilities with which `step` draws: P[state, action 1, action 2, next state]."""
        state, first, second, _ = np.indices((STATES, ACTIONS, ACTIONS, 1))
        edges = np.array([-np.inf, *np.arange(0.5, STATES - 1), np.inf])  # between rounded temperatures
        z = (edges - self.expected_next(state, first + second)) / self.noise_sd
        return np.diff(np.vectorize(math.erf)(z / math.sqrt(2)) / 2)

    def rewards(self) -> Array:
        """What reaching each temperature pays: R[next state, heater]."""
        distance = abs(np.arange(STATES)[:, None] - self.targets)
        pay = np.append(self.pay, np.zeros(STATES))  # further from the target, nothing
        return pay[distance]


def greedy(values: Array) -> Array:
    """The policy that takes the action of highest value, and shares a tie equally."""
    is_best = values == values.max(axis=-1, keepdims=True)
    return is_best / is_best.sum(axis=-1, keepdims=True)


class QLearner:
    """Q-learning (Watkins and Dayan, 1992), which treats the other heater as part of the room."""

    def __init__(self, runs: int, alpha: float = 0.9, gamma: float = 0.9) -> None:
        self.run, self.alpha, self.gamma = np.arange(runs), alpha, gamma
        self.q = np.zeros((runs, STATES, ACTIONS))
        self.policy = np.full((runs, STATES, ACTIONS), 1 / ACTIONS)

    def act(self, state: Array, epsilon: float, rng: np.random.Generator) -> Array:
        """Follow the policy or, with probability epsilon, explore at random."""
        probability_on = epsilon / ACTIONS + (1 - epsilon) * self.policy[self.run, state, 1]
        return (rng.random(len(state)) < probability_on).astype(int)

    def learn(self, state: Array, action: Array, reward: Array, next_state: Array) -> None:
        target = reward + self.gamma * self.q[self.run, next_state].max(axis=-1)
        self.q[self.run, state, action] += self.alpha * (target - self.q[self.run, state, action])
        self.policy[self.run, state] = self.improved_policy(state)

    def improved_policy(self, state: Array) -> Array:
        return greedy(self.q[self.run, state])


class WoLFPHC(QLearner):
    """Policy hill-climbing that "wins or learns fast" (Bowling and Veloso, 2002)."""

    delta_win, delta_lose = 0.05, 0.2  # the probability that moves to the best action in one step

    def __init__(self, runs: int, alpha: float = 0.9, gamma: float = 0.9, as_printed: bool = False) -> None:
        super().__init__(runs, alpha, gamma)
        self.as_printed = as_printed  # True repeats a misprint of the 2018 report, below
        self.average = np.zeros((runs, STATES, ACTIONS))  # of all the policies so far
        self.visits = np.zeros((runs, STATES, 1))

    def improved_policy(self, state: Array) -> Array:
        here = self.run, state
        policy, q = self.policy[here], self.q[here]
        self.visits[here] += 1
        change = 1 / self.visits[here] * (policy - self.average[here])
        self.average[here] = change if self.as_printed else self.average[here] + change
        is_winning = ((policy - self.average[here]) * q).sum(axis=-1, keepdims=True) > 0
        given_up = np.minimum(policy, np.where(is_winning, self.delta_win, self.delta_lose))
        return policy - given_up + greedy(q) * given_up.sum(axis=-1, keepdims=True)


def train(
    room: Room, heaters: list[QLearner], episodes: int = 5000, steps: int = 500, k: int = 200, seed: int = 0
) -> Array:
    """Let two heaters learn, and give returns[run, episode, heater]. The first k episodes are random."""
    rng, rewards, runs = np.random.default_rng(seed), room.rewards(), len(heaters[0].run)
    returns = np.zeros((runs, episodes, len(heaters)))
    for episode in range(episodes):
        state, epsilon = np.full(runs, room.start), min(1, k / (episode + 1))
        for _ in range(steps):
            actions = [heater.act(state, epsilon, rng) for heater in heaters]
            next_state = room.step(state, actions[0] + actions[1], rng)
            for heater, action, reward in zip(heaters, actions, rewards[next_state].T, strict=True):
                heater.learn(state, action, reward, next_state)
            returns[:, episode] += rewards[next_state]
            state = next_state
    return returns


def evaluate(room: Room, first: Array, second: Array, steps: int = 500, gamma: float | None = None) -> Array:
    """Each heater's exact return under policies [state, action]: over `steps`, or discounted without end."""
    p = np.einsum("sa,sb,sabt->st", first, second, room.transitions())  # [state, next state]
    r = p @ room.rewards()  # [state, heater]
    if gamma is not None:
        return np.linalg.solve(np.eye(STATES) - gamma * p, r)[room.start]  # V = (I - gamma P)^-1 r
    values = np.zeros_like(r)
    for _ in range(steps):
        values = r + p @ values
    return values[room.start]


def optimum(room: Room, steps: int = 500) -> float:
    """The most that the heaters can earn together, by backward induction."""
    p, team_reward, values = room.transitions(), room.rewards().sum(axis=1), np.zeros(STATES)
    for _ in range(steps):
        values = (p @ (team_reward + values)).max(axis=(1, 2))
    return float(values[room.start])


if __name__ == "__main__":  # a tenth of the study's episodes, with hard rewards; it takes a few minutes
    for room in (Room(targets=(13, 13)), Room(targets=(11, 14))):
        print(f"Targets {room.targets}: the optimum is {optimum(room):.0f}")
        for kind in (QLearner, WoLFPHC):
            one, two = kind(runs=20), kind(runs=20)
            plateaus = train(room, [one, two], episodes=500, k=20)[:, -50:].mean(axis=1).sum(axis=1)
            exact = [evaluate(room, *pair).sum() for pair in zip(one.policy, two.policy, strict=True)]
            print(f"  {kind.__name__}: plateau {np.median(plateaus):.0f}, frozen {np.median(exact):.0f}")
