from types import SimpleNamespace

import numpy as np
import pytest

from heaters_lib import exact, train
from heaters_lib.envs import MarkovGame
from heaters_lib.learner import Seat
from heaters_lib.training.seating import Seating, seated


@pytest.fixture
def coached():
    """Seat a learner in a game; returns it, and a function that shows it one joint action."""

    def seat(game, learner, index=0, seed=0):
        seating = Seating(game, seated(game, learner), 1, seed, None)
        records = np.zeros(1, seating.dtype)
        seating.fill(records, range(1))
        working = getattr(seating.layout.view(records[0, ...]), f"seat{index}")

        def show(*actions, state=0, next_state=0, **changes):
            counts, rewards = game.action_counts, game.expected_rewards[:, state, *actions]
            step = SimpleNamespace(state=state, next_state=next_state, discount=working.gamma)
            step.actions, step.action = actions, actions[index]
            step.rewards, step.reward = tuple(rewards), rewards[index]
            step.joint = np.ravel_multi_index(actions, counts)
            step.others = np.ravel_multi_index(np.delete(actions, index), np.delete(counts, index))
            vars(step).update(changes)
            working.learn(step)

        return working, show

    with np.errstate(over="ignore"):  # the random stream wraps around by design
        yield seat


@pytest.fixture
def late_distance():
    """Play from random strategies near the corners; the distance from uniform play late in each run."""

    def measure(game, learner, steps, runs=10, opponent=None):
        count = game.action_counts[0]
        rng = np.random.default_rng(0)
        corners = np.eye(count)[rng.integers(count, size=(2, runs, 1))]
        starts = 0.6 * corners + 0.4 * rng.dirichlet(np.ones(count), (2, runs, 1))
        pair = zip((learner, opponent or learner), starts, strict=True)
        lineup = [member.replace(initial_policy=start) for member, start in pair]
        history = train(game, lineup, 1, steps, runs, every=steps // 50).policy_history.values[:, -10:]
        return np.sqrt(((history - 1 / count) ** 2).sum(axis=(2, 3, 4))).mean(axis=1)

    return measure


@pytest.fixture
def late_reward():
    """Seat 0's mean reward per step, in the second half of each run."""

    def measure(game, learners, steps, runs=10):
        return train(game, learners, 2, steps // 2, runs).returns.values[:, 1, 0] / (steps // 2)

    return measure


@pytest.fixture
def share_optimal():
    """The share of runs whose final policies earn the team's optimum."""

    def measure(game, learner, steps=2000, runs=100):
        policy = train(game, learner, 1, steps, runs).policy.values
        values = np.array([exact.evaluate(game, run, steps=20).sum() for run in policy])
        return np.mean(values >= exact.team_optimum(game, steps=20) - 1e-6)

    return measure


@pytest.fixture
def by_hand():
    """Seat a learner in a blank game with two states; returns it, and a function that shows it one step."""

    def seat(learner, counts, index=0):
        game = MarkovGame.from_arrays(np.full((2, *counts, 2), 0.5), 0.0, [1, 0])
        working = object.__new__(type(learner))
        vars(working).update(learner.settings)
        working.start(Seat(game, index, learner.sees, run=0, runs=1, seed=0))

        def show(state, actions, reward, next_state, **changes):
            rest = [agent for agent in range(len(counts)) if agent != index]
            step = {
                "state": state,
                "actions": actions,
                "action": actions[index],
                "joint": np.ravel_multi_index(actions, counts),
                "others": np.ravel_multi_index([actions[i] for i in rest], [counts[i] for i in rest]),
                "reward": reward,
                "next_state": next_state,
                "discount": 0.5,
                "terminal": False,
                "step": 1,
                "horizon": 100,
            }
            working.learn(SimpleNamespace(**step | changes))

        return working, show

    return seat
