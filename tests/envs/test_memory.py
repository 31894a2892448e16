import itertools

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, train
from heaters_lib.envs import MarkovGame
from heaters_lib.testing import contract_games

C, D = "cooperate", "defect"
IPD = envs.prisoners_dilemma().with_memory().replace(discount=0.9)


def by_hand(game, steps):
    """The same game with memory, through a step function."""

    def step(label, actions):
        state, past = label
        numbers = [own.index(action) for own, action in zip(game.actions, actions, strict=True)]
        listed = game.outcomes(game.states.index(state), np.ravel_multi_index(numbers, game.action_counts))
        for outcome in range(listed.start, listed.stop):
            reached = game.states[game.next_states[outcome]], (*past, actions)[-steps:]
            yield game.probabilities[outcome], reached, game.rewards[outcome], game.terminal[outcome]

    start = {(state, ()): chance for state, chance in zip(game.states, game.start, strict=True) if chance}
    return MarkovGame.from_step(step, start, game.actions, game.discount)


def test_a_matrix_games_memory_is_numbered_like_its_joint_actions_with_the_opening_last():
    assert IPD.states == (((C, C),), ((C, D),), ((D, C),), ((D, D),), ())
    assert IPD.start.tolist() == [0, 0, 0, 0, 1]
    assert IPD.expected_rewards[0, 2].tolist() == [[3, 0], [5, 1]]
    assert (IPD.transitions.reshape(5, 4, 5) == np.eye(4, 5)).all()
    longer = envs.prisoners_dilemma().with_memory(2, past="random")
    assert longer.states[1] == ((C, C), (C, D)) and (longer.start == 1 / 16).all()
    assert envs.chicken().with_memory(0).n_states == 1


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("game", [contract_games()[-1], envs.heaters(noise_sd=0.1)], ids=["ending", "room"])
def test_it_is_the_game_that_a_step_function_describes(game, steps):
    ours, theirs = game.with_memory(steps), by_hand(game, steps)
    order = [ours.states.index(state) for state in theirs.states]
    assert np.allclose(ours.expected_rewards[:, order], theirs.expected_rewards)
    assert np.allclose(ours.transitions[order][..., order], theirs.transitions)
    assert np.allclose(ours.start[order], theirs.start)
    policy = exact.uniform_policy(ours).values * np.random.default_rng(0).random(
        exact.uniform_policy(ours).shape
    )
    policy /= policy.sum(axis=2, keepdims=True)
    for horizon in (6, None):
        for score in (exact.evaluate, exact.best_response_gain):
            assert score(ours, policy, horizon) == pytest.approx(score(theirs, policy[:, order], horizon))
        assert exact.team_optimum(ours, horizon) == pytest.approx(exact.team_optimum(game, horizon))


def test_solvers_of_stage_games_find_that_memory_is_worthless_against_an_enemy():
    game = envs.matrix_game([[3, -1], [-2, 1]], [[-3, 1], [2, -1]]).replace(discount=0.5)
    assert exact.minimax_iteration(game.with_memory(2), None).value == pytest.approx(2 / 7)


def test_a_seat_remembers_all_actions_beside_its_own_view():
    game = envs.heaters().observed(lambda degree, seat: degree > 12 if seat else degree).with_memory()
    assert game.sees_state(0) and not game.sees_state(1)
    pasts = [(), *((joint,) for joint in itertools.product(["off", "on"], repeat=2))]
    assert set(game.observations[1]) == set(itertools.product([False, True], pasts)) - {(True, ())}


def test_states_share_their_outcomes():
    market = envs.pricing(3)
    assert (market.n_states, len(market.probabilities)) == (3375, 3375)
    assert market.expected_rewards.shape == (3, 3375, 15, 15, 15)
    result = train(market, agents.QLearning(), 1, 300, runs=2, trace=0)
    played = result.trace_action.values[0, :-1].astype(int)
    assert (result.trace_state.values[0, 1:] == played @ [225, 15, 1]).all()
    assert np.allclose(result.trace_reward[0, :-1], market.expected_rewards[:, 0, *played.T].T)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: envs.prisoners_dilemma().with_memory(15), "1,073,741,824 states.*reduce the memory"),
        (lambda: envs.pricing(firms=8), "2,562,890,625 states.*reduce firms, prices or memory"),
        (lambda: envs.pricing(firms=12, memory=0), "outcomes, needs about .* reduce firms"),
        (lambda: envs.pricing(firms=20, prices=10_000, memory=20), r"10\^1600 states"),
        (lambda: envs.soccer().with_memory(4), "states.*reduce the memory"),
        (lambda: envs.heaters().with_memory(10), r"has about \d\d,\d{3},\d{3} states"),
        (lambda: envs.chicken().with_memory(-1), "with_memory: steps"),
        (lambda: envs.chicken().with_memory(1.5), "with_memory: steps"),
    ],
)
def test_a_game_that_is_too_large_is_refused_with_its_size(make, message):
    with pytest.raises(ValueError, match=message):
        make()
