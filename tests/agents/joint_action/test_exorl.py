import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

from heaters_lib import agents, envs, schedules, train

RPS, PENNIES = envs.rock_paper_scissors(), envs.matching_pennies()
FADING = schedules.Hyperbolic(scale=200, clock="step")


@pytest.mark.parametrize(
    ("beta", "policy", "value"), [(0, [1, 0], 0.2), (0.1, [1, 0], 0.2), (0.2, [0.5, 0.5], 0)]
)
def test_exorl_by_hand(coached, beta, policy, value):
    """Against 60% heads, pure heads earns 0.2 and offers the opponent 1.2, so it pays while beta < 1/6."""
    exorl, show = coached(PENNIES, agents.EXORL(alpha=1, beta=beta, mu=0.2))
    for joint in np.ndindex(2, 2):
        show(*joint)
    exorl.model[0] = 0.5
    show(0, 0)
    assert exorl.model[0] == approx([0.6, 0.4])
    assert exorl.policy(0) == approx(policy)
    assert exorl.values[0] == approx([value, -value])


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("seed", range(5))
def test_exorl_maximises_its_objective_in_either_seat(coached, index, seed):
    rng = np.random.default_rng(seed)
    tables = rng.normal(size=(2, 3, 4))
    exorl, _ = coached(envs.matrix_game(*tables), agents.EXORL(beta=0.7), index)
    own, other = tables if index == 0 else tables[::-1].transpose(0, 2, 1)
    exorl.joint_q[0], exorl.model[0] = tables, rng.dirichlet(np.ones(own.shape[1]))
    exorl.solve(0)
    pi, gains = exorl.policy(0), (own + 0.7 * other) @ exorl.model[0]
    replies, total = np.c_[other.T, -np.ones(own.shape[1])], [[1] * len(pi) + [0]]
    bounds = [(0, 1)] * len(pi) + [(None, None)]
    best = linprog([*-gains, 0.7], replies, np.zeros(len(replies)), total, [1], bounds)
    assert pi @ gains - 0.7 * (pi @ other).max() == approx(-best.fun)


def test_exorl_reaches_the_mixed_equilibrium_that_a_plain_best_response_cannot():
    """The equilibrium is (0.4, 0.6) for both, so not the uniform play with which they start."""
    payoffs = np.array([[2, -1], [-1, 1]])
    game = envs.matrix_game(payoffs, -payoffs)
    mixed, plain = (train(game, agents.EXORL(beta=beta, epsilon=FADING), 1, 20_000, 20) for beta in (0.2, 0))
    assert np.mean(np.abs(mixed.policy.values[:, :, 0, 0] - 0.4) < 0.01) > 0.9
    assert np.abs(plain.policy.values[:, :, 0, 0] - 0.4).min() > 0.3


def test_exorl_exploits_a_clear_bias_unless_beta_makes_it_minimax(late_reward):
    biased = agents.Fixed([0.8, 0.1, 0.1])
    bold, safe = (
        late_reward(RPS, [agents.EXORL(beta=beta, epsilon=FADING), biased], 20_000) for beta in (0.2, 1)
    )
    assert bold.min() > 0.65 and np.abs(safe).max() < 0.04
