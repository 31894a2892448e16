import numpy as np
import pytest

from heaters_lib import envs, exact

SOCCER = envs.soccer()
OVER = "over"


def outcomes(game, state, *actions):
    """{(next state or OVER, rewards): probability}."""
    numbers = [labels.index(action) for labels, action in zip(game.actions, actions, strict=True)]
    listed = game.outcomes(game.states.index(state), np.ravel_multi_index(numbers, game.action_counts))
    found = {}
    for k in range(listed.start, listed.stop):
        after = OVER if game.terminal[k] else game.states[game.next_states[k]]
        key = after, tuple(game.rewards[k])
        found[key] = found.get(key, 0) + game.probabilities[k]
    return found


def test_the_games_have_their_published_numbers_of_states():
    games = SOCCER, envs.grid_game(1), envs.grid_game(2)
    assert [game.n_states for game in games] == [760, 57, 56]
    assert SOCCER.is_zero_sum and envs.small_soccer().is_zero_sum


def test_whoever_runs_into_the_other_leaves_it_with_the_ball():
    a, b = (1, 2), (1, 1)
    for ball in (0, 1):
        assert outcomes(SOCCER, (a, b, ball), "west", "stand") == {((a, b, 1), (0, 0)): 1}


def test_the_first_to_move_takes_a_contested_cell_and_the_ball():
    assert outcomes(SOCCER, ((1, 3), (1, 1), 0), "west", "east") == {
        (((1, 2), (1, 1), 0), (0, 0)): 0.5,
        (((1, 3), (1, 2), 1), (0, 0)): 0.5,
    }


def test_only_the_ball_scores_and_only_in_the_middle_rows():
    far = (3, 3)
    assert outcomes(SOCCER, ((1, 0), far, 0), "west", "stand") == {(OVER, (1, -1)): 1}
    assert outcomes(SOCCER, (far, (2, 4), 1), "stand", "east") == {(OVER, (-1, 1)): 1}
    for state in (((0, 0), far, 0), ((1, 0), far, 1)):
        assert outcomes(SOCCER, state, "west", "stand") == {(state, (0, 0)): 1}


def test_own_goals_count_only_when_asked_for_and_in_small_soccer():
    state = ((1, 4), (3, 3), 0)
    assert outcomes(SOCCER, state, "east", "stand") == {(state, (0, 0)): 1}
    assert outcomes(envs.soccer(own_goals=True), state, "east", "stand") == {(OVER, (-1, 1)): 1}
    assert outcomes(envs.small_soccer(), ((0, 2), (0, 1), 1), "stick", "west") == {(OVER, (100, -100)): 1}


@pytest.mark.parametrize("seat", [0, 1])
def test_the_hand_built_player_beats_a_random_one(seat):
    policy = exact.uniform_policy(SOCCER)
    policy[seat] = envs.hand_built_soccer_policy(seat)
    wins = exact.match_record(SOCCER, policy)
    assert wins[seat] / wins.sum() > 0.99


def test_grid_agents_bounce_off_each_other_and_the_edge_but_share_a_goal():
    corners, game = ((2, 0), (2, 2)), envs.grid_game(2)
    assert outcomes(game, corners, "right", "left") == {(corners, (-1, -1)): 1}
    assert outcomes(game, corners, "left", "down") == {(corners, (0, 0)): 1}
    assert outcomes(game, ((0, 0), (0, 2)), "right", "left") == {(OVER, (100, 100)): 1}
    assert outcomes(game, ((0, 0), (0, 2)), "right", "down") == {(OVER, (100, 0)): 1}


def test_only_game_2_has_barriers():
    chances = [list(outcomes(envs.grid_game(n), ((2, 0), (2, 2)), "up", "up").values()) for n in (1, 2)]
    assert chances == [[1], [0.25] * 4]


def test_grid_games_start_in_the_corners_or_anywhere():
    assert envs.grid_game(1).start[0] == 1
    assert envs.grid_game(1, "anywhere").start == pytest.approx(np.full(57, 1 / 57))
    with pytest.raises(ValueError, match="grid_game: number should be 1 or 2"):
        envs.grid_game(3)
