import numpy as np
import pytest

from heaters_lib.agents import exploration

DRAWS = (np.arange(6000) + 0.5) / 6000


def frequencies(choose):
    return np.bincount([choose(draw) for draw in DRAWS], minlength=3) / len(DRAWS)


def test_epsilon_greedy_shares_ties_and_explores_uniformly():
    found = frequencies(lambda draw: exploration.epsilon_greedy(np.array([2.0, 1, 2]), draw, 0.3))
    assert found == pytest.approx([0.45, 0.1, 0.45], abs=1e-3)


def test_sampling_mixes_the_policy_with_exploration():
    policy = np.array([0, 0.25, 0.75])
    assert frequencies(lambda draw: exploration.sample(policy, draw)) == pytest.approx(policy, abs=1e-3)
    assert frequencies(lambda draw: exploration.sample(policy, draw, 0.6)) == pytest.approx(
        [0.2, 0.3, 0.5], abs=1e-3
    )


def test_softmax_by_hand_and_at_its_limits():
    assert exploration.softmax(np.log([1, 9]), 2) == pytest.approx([0.25, 0.75])
    assert exploration.softmax(np.array([1e6, 0, 1e6]), 1e-3).tolist() == [0.5, 0, 0.5]
    assert exploration.softmax(np.array([1.0, 2]), 0).tolist() == [0, 1]
