import numpy as np
from pytest import approx

from heaters_lib import agents, envs, exact, schedules, train

AVERAGING = schedules.Hyperbolic(clock="visit")


def test_update_weights_joint_values_by_the_opponents_frequencies(by_hand):
    jal, show = by_hand(agents.JAL(alpha=0.5), (2, 2))
    show(1, (0, 0), 8, 0)
    show(1, (0, 1), 2, 0)
    show(1, (1, 1), 6, 0)
    assert jal.joint_q[1].tolist() == [[4, 1], [0, 3]]
    assert jal.model[1, 1] == approx([1 / 3, 2 / 3])
    assert jal.q[1] == approx([2, 2])

    show(0, (1, 0), 1, 1)  # bootstraps from the expected 2, not from the best cell, 4
    assert jal.joint_q[0, 1, 0] == approx(0.5 * (1 + 0.5 * 2))
    assert jal.model[0, 1].tolist() == [1, 0]
    assert jal.policy(0).tolist() == [0, 1]


def test_several_others_are_modelled_one_by_one(by_hand):
    jal, show = by_hand(agents.JAL(alpha=1), (2, 2, 3), index=1)
    for actions in [(0, 0, 2), (0, 0, 2), (0, 0, 2), (1, 1, 0)]:
        show(0, actions, 16, 1)
    assert jal.forecast == approx(np.outer([3 / 4, 1 / 4], [1 / 4, 0, 3 / 4]).ravel())
    assert jal.q[0] == approx([9, 1])


def test_sees_its_own_effect_through_the_opponents_noise_where_q_learning_cannot():
    payoffs = [[0, 100], [1, 101]]
    game = envs.matrix_game(payoffs, payoffs)

    def share_right(kind):
        result = train(game, [kind(alpha=AVERAGING, epsilon=1), agents.Fixed()], budget=100, runs=100)
        return result.policy.values[:, 0, 0, 1].mean()

    assert share_right(agents.JAL) == 1
    assert share_right(agents.QLearning) < 0.7


def test_exploits_a_bias_that_minimax_q_leaves_alone():
    game, biased = envs.rock_paper_scissors(), agents.Fixed([0.5, 0.25, 0.25])

    def winnings(learner):
        policy = train(game, [learner, biased], budget=2000, runs=30).policy
        return exact.evaluate(game, policy, steps=1).values[:, 0]

    assert winnings(agents.JAL()) == approx(0.25)
    assert winnings(agents.MinimaxQ()) == approx(0, abs=1e-9)


def test_learns_the_best_cell_of_the_climbing_game_and_plays_elsewhere():
    game = envs.climbing()
    cooling = schedules.Exponential(clock="step", start=10_000, decay=0.995, end=0.01)
    result = train(game, agents.JAL(temperature=cooling), budget=500_000, every=5000, runs=20)
    assert result.agent0_joint_q.values[:, 0, 0, 0] == approx(11)
    # It climbs to the lesser equilibrium, slowly: each stair has to outweigh all earlier counts.
    stairs = result.policy_history.sel(time=[5000, 50_000, 500_000])
    assert (exact.evaluate(game, stairs, steps=1).sel(agent=0) == [5, 6, 7]).all()


def test_reaches_the_exact_best_response_values_with_state_and_three_agents():
    game = envs.heaters("mixed", n_heaters=3)
    lineup = [agents.Fixed([0.8, 0.2]), agents.JAL(epsilon=1), agents.Fixed([0.2, 0.8])]
    result = train(game, lineup, episodes=2000, runs=10)
    visited = slice(10, 15)
    expected = exact.reply_values(game, result.policy[0].values, 1, steps=None)[visited]
    assert np.abs(result.q.values[:, 1, visited] - expected).max() < 0.03 * expected.max()
