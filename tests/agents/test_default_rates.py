"""How far the default rates carry a value, as the help of `QLearning` says."""

import numpy as np
import pytest

from heaters_lib import agents, envs, train


def share_learned(cells, learner, discount=0.99, **length):
    """Of each cell's true value, nearest first, in a corridor that pays 1 for walking out at its far end."""

    def step(cell, actions):
        after = cell + (actions[0] == "walk")
        yield (1, cell, (1.0,), True) if after == cells else (1, after, (0.0,))

    corridor = envs.MarkovGame.from_step(step, 0, [("walk", "wait")], discount=discount)
    values = train(corridor, learner, runs=4, workers=1, **length).q.sel(agent=0).max("action").mean("run")
    return values.values[::-1] / discount ** np.arange(cells)


@pytest.mark.parametrize("discount", [0.9, 0.99, 1])
def test_the_default_steps_carry_a_value_170_steps_and_not_250(discount):
    shares = share_learned(170, agents.QLearning(), discount)
    assert shares == pytest.approx(1, abs=0.01)
    assert share_learned(200, agents.QLearning(), discount)[-1] == pytest.approx(0.68, abs=0.03)
    assert share_learned(250, agents.QLearning(), discount)[-1] < 0.001


def test_a_longer_run_carries_it_further():
    assert share_learned(250, agents.QLearning(), episodes=20_000) == pytest.approx(1, abs=0.01)


def test_a_constant_step_carries_it_further_if_an_episode_is_long_enough_to_find_it():
    learner = agents.QLearning(alpha=0.5)
    assert share_learned(400, learner, steps=1000) == pytest.approx(1, abs=0.01)
    assert not share_learned(400, learner).any()
