"""Games with legal moves, and with next states that are drawn afresh."""

import pickle

import numpy as np
import pytest
from games_with_turns import auction, klein, kuhn, random_game, tic_tac_toe

from heaters_lib import agents, dynamics, envs, exact, train
from heaters_lib.envs import MarkovGame


def passing(state, actions):
    yield 1.0, 1 - state, (0, 0)


def game_with(legal, step=passing, actions=(("a", "b"),) * 2):
    return MarkovGame.from_step(step, 0, actions, legal=legal)


def test_step_is_asked_only_about_legal_moves_and_gets_none_for_a_seat_that_waits():
    asked = set()

    def step(state, actions):
        asked.add((state, actions))
        yield 1.0, 1 - state, (0, 0)

    game = game_with(lambda state, seat: [[["a", "b"], []], [["b"], ("a", "b")]][state][seat], step)
    assert asked == {(0, ("a", None)), (0, ("b", None)), (1, ("b", "a")), (1, ("b", "b"))}
    assert game.legal.tolist() == [[[True, True], [False, True]], [[False, False], [True, True]]]
    assert len(game.probabilities) == 4


def test_tic_tac_toe_stores_only_its_legal_moves():
    game = tic_tac_toe()
    assert (game.n_states, len(game.probabilities)) == (4520, game.legal.sum())
    assert game.is_zero_sum and "16,167 of 366,120" in game._repr_html_()


def test_a_mask_that_allows_everything_is_no_mask():
    plain = MarkovGame.from_step(passing, 0, [["a", "b"]] * 2)
    assert game_with(lambda state, seat: ["a", "b"]).digest == plain.digest
    assert plain.legal.all() and envs.matrix_game([[1, 2]], [[1, 2]]).legal.sum() == 3


def test_arrays_give_the_same_game_whatever_they_hold_for_illegal_moves():
    game = klein(2)
    moves, paid = game.transitions.copy(), game.expected_rewards[..., None].copy()
    unused = ~game.mask.joint.reshape(moves.shape[:-1])
    moves[unused], paid[:, unused] = np.nan, np.inf
    again = MarkovGame.from_arrays(moves, paid, game.start, discount=0.95, legal=game.legal)
    assert again.digest == game.digest == pickle.loads(pickle.dumps(game)).digest


def test_a_terminal_state_needs_no_move():
    moves = np.zeros((2, 2, 1, 2))
    moves[0, ..., 1] = 1
    legal = [[[1, 1], [0, 0]], [[0], [0]]]
    paid = np.array([1.0, 3.0]).reshape(1, 1, 2, 1, 1)
    game = MarkovGame.from_arrays(moves, paid, [1, 0], [False, True], legal=legal)
    assert exact.team_optimum(game) == 6
    for learner in (agents.QLearning(), agents.SynchronousQ()):
        result = train(game, [learner, agents.Fixed()], 500, runs=1, compiled=False)
        assert result.q.values[0, 0, 0] == pytest.approx([1, 3], abs=1e-3)


@pytest.mark.parametrize(
    ("legal", "message"),
    [
        (lambda state, seat: ["a"] * (state == 0), "In state 1, no seat has a legal action"),
        (
            lambda state, seat: ["c"] * seat or ["a"],
            "seat 1 in state 0, legal gave 'c', and .* are \\('a', 'b'\\)",
        ),
        (lambda state, seat: "a", "seat 0 in state 0, legal gave 'a'. It should return a list"),
        (lambda state, seat: seat == state, "seat 0 in state 0, legal gave True. It should return a list"),
        (lambda state, seat: [True, False], "It should return a list of actions' labels"),
    ],
)
def test_a_broken_legal_is_refused_with_the_state_and_the_seat(legal, message):
    with pytest.raises(ValueError, match=message):
        game_with(legal)


@pytest.mark.parametrize(
    ("legal", "message"),
    [
        (np.ones((2, 2)), "legal should be \\[agent, state, action\\]"),
        (np.full((2, 1, 2), 2), "true or false"),
    ],
)
def test_a_broken_array_of_legal_moves_is_refused(legal, message):
    with pytest.raises(ValueError, match=message):
        MarkovGame.from_arrays(np.ones((1, 2, 2, 1)), 0, [1], legal=legal)


def test_flags_of_zeros_and_ones_are_not_taken_for_labels():
    with pytest.raises(
        ValueError, match=r"legal gave \[0, 1, 1\]. It should return a list of actions' labels"
    ):
        game_with(lambda state, seat: [0, 1, 1], actions=[range(3)] * 2)


def test_only_legal_joint_actions_count_against_the_limit():
    def step(state, actions):
        yield 1.0, (state + 1) % 600, (0, 0)

    assert game_with(lambda state, seat: [7] * seat, step, [range(100)] * 2).n_states == 600


def test_a_large_game_that_draws_no_new_start_keeps_its_outcomes_in_order():
    def step(state, actions):
        yield from ((0.5 / 101 + 0.5 * (new == 0), new, [new % 2]) for new in range(101))

    game = MarkovGame.from_step(step, dict.fromkeys(range(101), 1 / 101), [range(99)])
    assert game.next_states[:101].tolist() == list(range(101))


def test_a_mask_may_not_give_a_hidden_card_away():
    def legal(cards, seat):  # seat 0 may bet only against the low card
        return ["a", "b"][: 2 - cards[1]] if seat == 0 else []

    def step(cards, actions):
        yield 1.0, cards, (0, 0), True

    game = MarkovGame.from_step(step, {(0, 0): 0.5, (0, 1): 0.5}, [["a", "b"]] * 2, legal=legal)
    with pytest.raises(ValueError, match=r"Seat 0 sees 0 in both state \(0, 0\) and state \(0, 1\)"):
        game.observed(lambda cards, seat: cards[seat])


@pytest.mark.parametrize("past", ["empty", "random"])
def test_a_memory_tells_who_moved_and_keeps_what_is_legal(past):
    game = klein(1)
    remembering = game.with_memory(2, past)
    assert {joint for _, own in remembering.states for joint in own} == {
        (0, None),
        (1, None),
        (None, 0),
        (None, 1),
    }
    now = [game.states.index(state) for state, _ in remembering.states]
    assert np.array_equal(remembering.legal, game.legal[:, now])


@pytest.mark.parametrize("seed", range(3))
def test_a_memory_changes_no_value(seed):
    game = random_game(seed)
    remembering = game.with_memory(2)
    values = [exact.evaluate(own, exact.uniform_policy(own), None) for own in (game, remembering)]
    assert values[0] == pytest.approx(values[1])
    assert exact.team_optimum(remembering, 5) == pytest.approx(exact.team_optimum(game, 5))


def test_a_stepper_ignores_a_seat_that_waits_and_refuses_an_illegal_move():
    env = tic_tac_toe().env(seed=0)
    env.reset()
    assert env.game.states[env.step([4, None])[0]] == "....x...."
    with pytest.raises(ValueError, match=r"Agent 1 may not play action 4 in state '\.\.\.\.x"):
        env.step([None, 4])


def test_a_policy_may_hold_anything_for_a_seat_that_waits_but_no_illegal_move():
    game = kuhn()
    uniform = exact.uniform_policy(game)
    assert set(uniform.sum("action").values.flat) == {0, 1}
    assert exact.evaluate(game, np.full(uniform.shape, 0.5)) == pytest.approx(exact.evaluate(game, uniform))
    grid = envs.grid_game(off_board="barred")
    careless = np.full((2, grid.n_states, 4), 0.25)
    for use in (
        lambda: exact.evaluate(grid, careless),
        lambda: exact.evaluate(grid, np.full((grid.n_states, 4, 4), 1 / 16)),
        lambda: train(grid, agents.Fixed(careless[0]), 1),
        lambda: dynamics.batch(grid, careless),
    ):
        with pytest.raises(
            ValueError, match=r"agent 0 in state \(\(2, 0\), \(2, 2\)\).* 'left', which is not legal"
        ):
            use()
    with pytest.raises(ValueError, match="'left', which is not legal"):
        exact.strategy(grid, lambda cells: "left", 0)


def test_two_tables_of_a_game_with_two_turns_are_not_taken_for_a_joint_policy():
    def step(state, actions):
        yield 1.0, 1 - state, [action == "b" for action in actions]

    game = game_with(lambda state, seat: ["a", "b"] * (state == seat), step)
    assert exact.evaluate(game, [[[0.1, 0.9], [0, 0]], [[0, 0], [0.7, 0.3]]], 2) == pytest.approx([0.9, 0.3])
    assert exact.evaluate(game, [[[0.1, 0], [0.9, 0]], [[0.7, 0.3], [0, 0]]], 2) == pytest.approx([0.9, 0.3])


@pytest.mark.parametrize("how", ["dict", "listed"])
def test_values_drawn_afresh_take_one_outcome_for_each_state_and_joint_action(how):
    game = auction(7, 21, how)
    assert len(game.probabilities) == 49 * 21**2


def test_a_plain_array_with_two_readings_is_refused():
    game = MarkovGame.from_arrays(np.ones((2, 2, 2, 2)) / 2, 0, [1, 0], [0, 1], legal=[[[1, 1], [0, 0]]] * 2)
    with pytest.raises(ValueError, match="may be a table for each agent, or a joint policy"):
        exact.evaluate(game, [[[0, 1], [0, 0]], [[1, 0], [0, 0]]])


def test_a_large_game_restarts_without_listing_every_start():
    once = auction(10, 19, "once")
    assert len(once.restarting().probabilities) == len(once.probabilities)
    uniform = exact.uniform_policy(once)
    assert exact.long_run(once, uniform) == pytest.approx(exact.evaluate(once, uniform))


ANSWERS = {
    "evaluate": lambda game, policy: [exact.evaluate(game, policy, steps) for steps in (3, None)],
    "occupancy": lambda game, policy: [exact.occupancy(game, policy, steps) for steps in (3, None)],
    "long run": lambda game, policy: exact.long_run_shares(game, policy, start=1),
    "q": lambda game, policy: exact.action_values(game, policy, 3),
    "gain": lambda game, policy: [exact.best_response_gain(game, policy, steps) for steps in (3, None)],
    "informed": lambda game, policy: exact.best_response_gain(game, policy, informed=True),
    "optimum": lambda game, policy: exact.team_optimum(game, informed=True),
    "stationary": lambda game, policy: exact.stationary_equilibrium(game, informed=True).value,
    "impulse": lambda game, policy: exact.impulse_response(game, policy, action=1).rewards,
    "memory": lambda game, policy: exact.team_optimum(game.with_memory(), informed=True),
    "kernel": lambda game, policy: game.transitions,
    "batch": lambda game, policy: dynamics.batch(
        game.fully_observed(), exact.uniform_policy(game.fully_observed()), updates=3
    ),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_lottery_gives_the_answers_of_its_outcomes(name):
    policy = np.random.default_rng(0).dirichlet(np.ones(3), (2, 3))
    drawn, listed = (ANSWERS[name](auction(how=how), policy) for how in ("dict", "listed"))
    assert np.allclose(drawn, listed)


def test_a_lottery_is_sampled_rightly():
    game, truthful = auction(), np.array([np.eye(3), np.eye(3)[[0, 0, 1]]])
    pair = [agents.Fixed(own) for own in truthful]
    sampled = train(game, pair, 200, 500, 2).returns.mean(["run", "episode"])
    assert sampled.values == pytest.approx(exact.evaluate(game, truthful), abs=1.5)
    assert train(game, pair, 2, 9, 2).identical(train(game, pair, 2, 9, 2, compiled=False))
    env = game.env(seed=0)
    env.reset()
    assert len({env.step([0, 0])[0] for _ in range(100)}) == 9


def test_a_broken_lottery_is_refused_with_its_place():
    def step(state, actions):
        yield 1.0, {0: 0.5, 1: 0.4}, [0]

    with pytest.raises(
        ValueError, match=r"In state 0 under actions \('a',\), the next state's .* sum to 0.9"
    ):
        MarkovGame.from_step(step, 0, [["a"]])
