import pytest
from pytest import approx

from heaters_lib import agents, envs, exact, schedules, train

FADING = schedules.Linear(duration=1500, clock="step")


def team_game(payoffs):
    return envs.matrix_game(payoffs, payoffs)


@pytest.mark.parametrize(("index", "policy"), [(0, [1, 0]), (1, [0, 0.5, 0.5])])
def test_team_q_by_hand(coached, index, policy):
    learner = agents.TeamQ(alpha=0.5, gamma=0.5)
    team_q, show = coached(team_game([[0, 8, 6], [2, 0, 0]]), learner, index)
    show(0, 1)  # half of 8
    show(1, 0)  # half of 2 + 4 / 2, although the partner did not play its part of the 4
    show(0, 2)  # half of 6 + 4 / 2: a tie
    assert team_q.joint_q[0, 0].tolist() == [[0, 4, 4], [2, 0, 0]]
    assert team_q.policy(0) == approx(policy)


def test_team_q_solves_even_the_noisy_climbing_game_where_jal_settles_low(share_optimal):
    assert share_optimal(envs.climbing("full"), agents.TeamQ(epsilon=FADING)) > 0.9
    assert share_optimal(envs.climbing("full"), agents.JAL(epsilon=FADING)) < 0.2


def test_team_q_miscoordinates_half_the_time_between_equal_optima():
    result = train(envs.penalty(), agents.TeamQ(epsilon=FADING), 1, 2000, 20)
    assert exact.evaluate(envs.penalty(), result.policy, steps=1).values == approx((10 - 100) / 2)
