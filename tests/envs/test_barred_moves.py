"""`grid_game(off_board="barred")`, against the counts and values of Hu and Wellman (2003)."""

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, train

LEFT, RIGHT, UP, DOWN = range(4)


def barred(number, start="corners"):
    return envs.grid_game(number, start, off_board="barred")


def legal(game):
    """[agent, state, action]: whether the move stays on the board."""
    row, column = np.array(game.states).T
    return np.stack([column > 0, column < 2, row > 0, row < 2], axis=-1)


def both_legal(game):
    first, second = legal(game)
    return first[:, :, None] & second[:, None, :]


def test_game_1_has_the_papers_424_tuples_without_a_fine():
    game = barred(1)
    unfined = (game.expected_rewards >= -1).all(axis=0)
    assert unfined.sum() == 424
    assert np.array_equal(unfined, both_legal(game))


def test_random_play_takes_about_eight_steps_an_episode():
    game = barred(1, "anywhere")
    assert exact.occupancy(game, exact.uniform_policy(game)).sum() == pytest.approx(8, abs=0.2)


@pytest.mark.parametrize("number", [1, 2])
def test_legal_moves_are_those_of_the_plain_game(number):
    game, plain = barred(number), envs.grid_game(number)
    kept = both_legal(game)
    assert game.states == plain.states
    assert np.array_equal(game.transitions[kept], plain.transitions[kept])
    assert np.array_equal(game.expected_rewards[:, kept], plain.expected_rewards[:, kept])


@pytest.mark.parametrize("number", [1, 2])
def test_random_play_moves_like_random_legal_play(number):
    game, plain = barred(number, "anywhere"), envs.grid_game(number, "anywhere")
    careful = legal(game) / legal(game).sum(axis=-1, keepdims=True)
    assert exact.occupancy(game, exact.uniform_policy(game)) == pytest.approx(exact.occupancy(plain, careful))


def test_only_the_offender_is_fined_and_it_may_still_collide_or_score():
    game = barred(1)
    assert game.expected_rewards[:, 0, DOWN, UP] == pytest.approx([-200, 0])
    assert game.expected_rewards[:, 0, DOWN, LEFT] == pytest.approx([-200 - 1 / 2, -1 / 2])
    beside_goal = game.states.index(((0, 1), (2, 2)))
    assert game.expected_rewards[:, beside_goal, UP, UP] == pytest.approx([-200 + 100 / 3, 0])


@pytest.mark.parametrize("number", [1, 2])
def test_the_equilibrium_stays_on_the_board_and_its_openings_keep_their_values(number):
    game = barred(number)
    solution = exact.equilibrium_iteration(game, steps=None)
    plain = exact.equilibrium_iteration(envs.grid_game(number), steps=None)
    openings = both_legal(game)[0]
    assert solution.joint_policy.values[~both_legal(game)].max() == 0
    assert solution.q[:, 0, openings] == pytest.approx(plain.q[:, 0, openings])


def test_learners_give_up_the_barred_moves():
    game = barred(2, "anywhere")
    policy = train(game, agents.QLearning(**agents.HU_WELLMAN_2003), 2000, runs=3).policy.values
    assert policy[:, ~legal(game)].max() == 0


def test_by_default_a_move_off_the_board_is_free_and_stays_put():
    game = envs.grid_game(1)
    assert game.transitions[0, LEFT, DOWN, 0] == 1
    assert not game.expected_rewards[:, 0, LEFT, DOWN].any()
    assert "off_board" not in game.settings
    assert barred(1).settings["off_board"] == "barred"


def test_an_unknown_rule_is_refused():
    with pytest.raises(ValueError, match="off_board should be 'stay' or 'barred'"):
        envs.grid_game(1, off_board="wrap")
