"""`grid_game(off_board="barred")`, against the counts and values of Hu and Wellman (2003)."""

import numpy as np
import pytest

from heaters_lib import envs, exact

LEFT, RIGHT, UP, DOWN = range(4)


def barred(number, start="corners"):
    return envs.grid_game(number, start, off_board="barred")


def both_legal(game):
    first, second = game.legal
    return first[:, :, None] & second[:, None, :]


def test_game_1_has_the_papers_424_tuples_and_no_fine():
    game = barred(1)
    row, column = np.array(game.states).T
    assert np.array_equal(game.legal, np.stack([column > 0, column < 2, row > 0, row < 2], axis=-1))
    assert both_legal(game).sum() == len(game.rewards) == 424
    assert game.rewards.min() == -1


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
def test_the_equilibrium_stays_on_the_board_and_its_openings_keep_their_values(number):
    game = barred(number)
    solution = exact.equilibrium_iteration(game, steps=None)
    plain = exact.equilibrium_iteration(envs.grid_game(number), steps=None)
    openings = both_legal(game)[0]
    assert solution.joint_policy.values[~both_legal(game)].max() == 0
    assert solution.q[:, 0, openings] == pytest.approx(plain.q[:, 0, openings])


def test_by_default_a_move_off_the_board_is_free_and_stays_put():
    game = envs.grid_game(1)
    assert game.transitions[0, LEFT, DOWN, 0] == 1
    assert not game.expected_rewards[:, 0, LEFT, DOWN].any()
    assert "off_board" not in game.settings
    assert barred(1).settings["off_board"] == "barred"


def test_an_unknown_rule_is_refused():
    with pytest.raises(ValueError, match="off_board should be 'stay' or 'barred'"):
        envs.grid_game(1, off_board="wrap")
