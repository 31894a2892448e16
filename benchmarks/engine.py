"""Every learner and every path through the library, each beside a baseline, in one table."""

import itertools
import statistics
import time
from collections.abc import Iterator
from typing import Any

import _baselines
import _exact
import _starting
import _turns
import numpy as np
import xarray as xr
from _table import ROUNDS, Rate, Row, per_second, race

from heaters_lib import agents, envs, schedules, train

ROOM, MARKET = envs.heaters("mixed", "hard"), envs.pricing()
_payoffs = np.random.default_rng(0).random((2, 8, 8))
# A learner plays the first game of each list that suits it.
SMALL = {
    "room": ROOM,
    "cooperative room": envs.heaters("cooperative", "hard"),
    "chicken": envs.chicken(),
    "climbing": envs.climbing(),
}
LARGE = {
    "soccer": envs.soccer(),
    "8 x 8 matrix": envs.matrix_game(*_payoffs),
    "8 x 8 team matrix": envs.matrix_game(_payoffs[0], _payoffs[0]),
}


class Plain(agents.Learner):
    """Q-learning as a user would write it."""

    alpha: schedules.Rate = 0.9
    epsilon: schedules.Chance = 0.1

    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))

    def act(self, now):
        return agents.epsilon_greedy(self.q[now.state], self.random(), self.epsilon)

    def learn(self, step):
        target = step.reward + step.discount * self.q[step.next_state].max()
        self.q[step.state, step.action] += self.alpha * (target - self.q[step.state, step.action])

    def policy(self, state):
        return agents.greedy(self.q[state])


def training(
    game: envs.MarkovGame, learner: Any, *size: int, clock=time.process_time, **options: Any
) -> Rate:
    options = {"workers": 1, "progress": False} | options
    return per_second(lambda: train(game, learner, *size, **options).lengths.values.sum() / 1e6, clock)


def paths() -> Iterator[Row]:
    by_hand = per_second(_baselines.room(ROOM, climbing=False))
    q, wolf, plain = (kind(**agents.BERKA_2018) for kind in (agents.QLearning, agents.WoLFPHC, Plain))
    size = 5000, 500, 10
    built_in = training(ROOM, q, *size)
    yield race("QLearning, 2018 rates", "room", built_in, "Q-learning by hand", by_hand)
    yield race("QLearning, 2018 rates", "room", built_in, "the NumPy core", per_second(_baselines.numpy_core))
    climbing = per_second(_baselines.room(ROOM, climbing=True))
    yield race("WoLFPHC, 2018 rates", "room", training(ROOM, wolf, *size), "WoLF-PHC by hand", climbing)
    one, two = (training(ROOM, q, *size, clock=time.perf_counter, workers=count) for count in (1, 2))
    yield race("Two threads, in wall time", "room", two, "one thread", one)
    yield race("A user's Q-learner", "room", training(ROOM, plain, *size), "QLearning", built_in)

    decay, steps = np.exp(-4e-6), 2_000_000
    rates = {"alpha": 0.15, "epsilon": schedules.Exponential(clock="step", decay=decay)}
    wide, users = (training(MARKET, kind(**rates), 1, steps, 5) for kind in (agents.QLearning, Plain))
    firms = per_second(_baselines.market(MARKET, steps, decay))
    yield race("QLearning, exponential schedule", "pricing", wide, "Q-learning by hand, in pricing", firms)
    yield race("A user's Q-learner", "pricing", users, "QLearning", wide)
    for name, kind, unwatched in (("QLearning", agents.QLearning, wide), ("A user's", Plain, users)):
        watched = training(MARKET, kind(**rates), 1, steps, 5, until_stable=steps)
        yield race(f"{name}, until_stable", "pricing", watched, "without", unwatched)
    blurred = training(envs.heaters(thermometer_sd=0.5), q, *size)
    yield race("QLearning, noisy thermometers", "room", blurred, "true readings", built_in)
    steady = agents.QLearning(alpha=0.1, epsilon=0.1)
    legal, forfeits = (training(game, steady, budget=steps, runs=5) for game in _turns.games())
    yield race("QLearning, with turns", "tic-tac-toe", legal, "dummy actions and forfeits", forfeits)
    for name, learner in (("", q), (" (a user's)", plain)):
        many, few = training(ROOM, learner, 2, 500, 10_000), training(ROOM, learner, 2000, 500, 10)
        yield race(f"10,000 runs of 1,000 steps{name}", "room", many, "10 runs of a million", few)
    yield tiny_call()


def tiny_call() -> Row:
    """Beside the one part that it cannot do without."""
    learner, repeats = agents.QLearning(), range(500)
    parts = train(ROOM, learner, 1, 1, 1).to_dict(data="array")
    ours = per_second(lambda: len([train(ROOM, learner, 1, 1, 1) for _ in repeats]))
    theirs = per_second(lambda: len([xr.Dataset.from_dict(parts) for _ in repeats]))
    return race("A tiny call of train", "room", ours, "making its Dataset from a dict", theirs, "calls/s")


def learners(games: dict[str, envs.MarkovGame], budget: int) -> Iterator[Row]:
    """A game of many states gets a longer run, since an unlearned table of zeros is quick to solve."""
    ratios, baseline = [], "QLearning in that game"
    for name, kind in agents.CATALOGUE.items():
        for place, game in games.items():
            if game.n_states > 1 and not kind.about.dynamic:
                continue
            steps = 200_000 if kind is agents.FPD else 2_000_000 if game.n_states > 100 else budget
            ours, theirs = (training(game, each(), budget=steps, runs=5) for each in (kind, agents.QLearning))
            try:
                ratios.append(race(name, place, ours, baseline, theirs))
            except agents.UnsuitableGame:
                continue
            yield ratios[-1]
            break
    rate, ratio = (statistics.median(getattr(row, field) for row in ratios) for field in ("rate", "ratio"))
    yield Row("The median learner", "as above", rate, "M steps/s", baseline, ratio)


if __name__ == "__main__":
    print(f"CPU time on one core; medians of {ROUNDS} rounds, in turns with the baseline")
    print(f"{'Path':38}{'Game':20}{'Ours':>9}{'Times as fast':>24}  As")
    small, large = learners(SMALL, 500_000), learners(LARGE, 200_000)
    for row in itertools.chain(paths(), small, large, _exact.rows(), _starting.rows()):
        print(row, flush=True)
