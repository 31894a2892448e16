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


@pytest.mark.parametrize("epsilon", [0, 1e-9, 0.3, 1])
@pytest.mark.parametrize("count", [1, 2, 3, 15])
def test_epsilon_greedy_is_sampling_from_the_greedy_policy(count, epsilon):
    rng = np.random.default_rng(count)
    for values in rng.integers(count + 1, size=(40, count)) - 2.0:
        for draw in (0.0, 1 - 2**-40, *rng.random(20)):
            expected = exploration.sample(exploration.greedy(values), draw, epsilon)
            assert exploration.epsilon_greedy(values, draw, epsilon) == expected
