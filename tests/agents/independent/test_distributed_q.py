import numpy as np
import pytest

from heaters_lib import agents, envs, schedules, train

FADING = schedules.Linear(duration=1500, clock="step")


def team_game(payoffs):
    return envs.matrix_game(payoffs, payoffs)


def detour():
    """The climbing game's 11 pays nothing at once, but leads to a penalty game; all else stays at home."""
    transitions, rewards = np.zeros((2, 2, 3, 3, 2))
    transitions[..., 0] = 1
    transitions[0, 0, 0] = [0, 1]
    rewards[0] = envs.climbing().expected_rewards[0, 0, ..., None]
    rewards[0, 0, 0] = 0
    rewards[1] = 3 * envs.penalty().expected_rewards[0, 0, ..., None]
    return envs.MarkovGame.from_arrays(transitions, rewards, [1, 0])


def test_distributed_q_by_hand(coached):
    learner, show = coached(team_game([[4, -9], [2, 5]]), agents.DistributedQ(gamma=0.5))
    show(0, 0)
    show(0, 1)  # bad news is ignored
    show(1, 0)  # 2 + 4 / 2 only equals the best, so the policy stays
    assert (learner.q[0].tolist(), learner.policy(0).tolist()) == ([4, 4], [1, 0])
    show(1, 1)
    assert (learner.q[0].tolist(), learner.policy(0).tolist()) == ([4, 7], [0, 1])


@pytest.mark.parametrize(
    "game", [envs.climbing(), envs.penalty(), detour()], ids=["climbing", "penalty", "detour"]
)
def test_distributed_q_solves_deterministic_games_where_q_learning_does_not(game, share_optimal):
    assert share_optimal(game, agents.DistributedQ(), runs=40) == 1
    assert share_optimal(game, agents.QLearning(alpha=0.1, epsilon=FADING), runs=40) < 0.7


def test_distributed_q_is_fooled_by_a_lucky_reward():
    result = train(envs.climbing("partial"), agents.DistributedQ(), 1, 2000, 40)
    assert (result.policy.sel(action=1) == 1).all()


def test_distributed_q_must_start_under_negative_rewards(share_optimal):
    game = team_game([[-5, -9], [-9, -2]])
    with pytest.raises(agents.UnsuitableGame, match="initial_q must be under -2"):
        train(game, agents.DistributedQ())
    assert share_optimal(game, agents.DistributedQ(initial_q=-3), runs=10) == 1
