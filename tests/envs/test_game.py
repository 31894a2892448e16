import copy
import tracemalloc

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, train
from heaters_lib.envs import MarkovGame

MOVES = np.full((3, 2, 2, 3), 1 / 3)
START = [1, 0, 0]
DRAWS = iter(range(100))


def altered(array, index, value):
    array = np.array(array, float)
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((altered(MOVES, (2, 0, 1, 0), 0.5), 0, START), r"state 2 under actions \(0, 1\).*sum to 1.16"),
        ((altered(MOVES, (1, 1, 0, 2), np.nan), 0, START), r"state 1 under actions \(1, 0\).*NaN"),
        ((altered(MOVES, (0, 0, 0), [-1, 1, 1]), 0, START), "negative"),
        (
            (MOVES, altered(np.zeros((2, *MOVES.shape)), (1, 2, 1, 1, 0), np.inf), START),
            "state 2.*agent 1 is inf",
        ),
        ((MOVES[..., :2], 0, START), "transitions must be indexed"),
        ((MOVES, np.zeros(5), START), r"rewards has shape \(5,\)"),
        ((MOVES, np.zeros((2, 3, 2, 2)), START), "lacks an axis"),
        ((np.full((2, 2, 2, 2), 0.5), np.ones((2, 2, 2)), [1, 0]), "lacks an axis"),
        ((MOVES, np.ones((2, 3)), START), "lacks an axis"),
        ((np.full((3, 3, 3, 3), 1 / 3), np.eye(3), START), r"if yours are \[s, s'\]"),
        ((np.full((2, 2, 2, 2), 0.5), np.ones((2, 2, 2, 1)), [1, 0]), "lacks an axis"),
        ((np.full((3, 3, 3), 1 / 3), 0, START, np.eye(3)), r"terminal.*pass terminal\[:, :, None\]"),
        ((np.full((2, 2, 2, 2), 0.5), 0, [1, 0], np.eye(2)), "terminal.*lacks an axis"),
        ((MOVES, 0, START, np.zeros((3, 2, 2))), "terminal.*lacks an axis"),
        ((MOVES, 0, [1, 0]), "start has shape"),
        ((MOVES, 0, [1, 1, 0]), "start probabilities sum to 2"),
        ((MOVES, 0, START, [2]), "not state numbers"),
        ((MOVES, 0, START, None, 1.5), "discount"),
        (([[1], [1, 2]], 0, START), "transitions should be an array.*equal length"),
    ],
)
def test_bad_arrays_are_refused_with_the_place(arguments, message):
    with pytest.raises(ValueError, match=message):
        MarkovGame.from_arrays(*arguments)


def test_arrays_come_back_and_are_private():
    moves = np.random.default_rng(0).dirichlet(np.ones(3), (3, 2, 2))
    game = MarkovGame.from_arrays(moves, [0, 1, 2], START)
    np.testing.assert_allclose(game.transitions, moves)
    np.testing.assert_allclose(game.expected_rewards[1], moves @ [0, 1, 2])
    with pytest.raises(ValueError, match="read-only"):
        game.rewards[0] = 1


def test_a_terminal_state_needs_no_transitions():
    game = MarkovGame.from_arrays(altered(MOVES, 2, 0), 1, START, terminal=[False, False, True])
    assert exact.evaluate(game, exact.uniform_policy(game), None, 1) == pytest.approx([3, 3])


def walk(state, actions):
    if actions == ("go", "go"):
        yield 0.5, state + 1, (1, 2), state == 2
        yield 0.5, state, (0, 0)
    else:
        yield 1, state, (0, 0)


def test_a_step_function_is_explored_from_the_start():
    game = MarkovGame.from_step(walk, 0, [["wait", "go"]] * 2)
    assert game.states == (0, 1, 2) and exact.team_optimum(game) == pytest.approx(9)
    assert not game.restarting().terminal.any()
    assert exact.team_optimum(game.restarting(), steps=100) == pytest.approx(150)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            lambda s, a: [(0.9 if a == ("y", "x") else 1, s, (0, 0))],
            r"'home' under actions \('y', 'x'\).*0.9",
        ),
        (lambda s, a: [], "sum to 0"),
        (lambda s, a: None, "sum to 0"),
        (lambda s, a: [(1, s, (next(DRAWS), 0))], "two different answers"),
        (lambda s, a: [(1, s, (0,))], "for 2 agents"),
        (lambda s, a: [(1, s, (0, np.nan))], "agent 1 is nan"),
        (lambda s, a: (1, s, (0, 0)), "should yield"),
        (lambda s, a: [(1, [s], (0, 0))], "hashable"),
        (lambda s, a: [(1, s + "!", (0, 0))], "max_states=50"),
    ],
)
def test_a_bad_step_function_is_refused(step, message):
    with pytest.raises(ValueError, match=message):
        MarkovGame.from_step(step, "home", [["x", "y"]] * 2, max_states=50)


def test_stepping_samples_the_kernel_and_repeats_with_the_seed():
    game = envs.heaters()

    def second_states(seed):
        env = game.env(seed)
        return [env.step([1, 0])[0] for _ in range(4000) if env.reset() == 9]

    sampled = second_states(0)
    assert sampled == second_states(0) != second_states(1)
    np.testing.assert_allclose(
        np.bincount(sampled, minlength=20) / 4000, game.transitions[9, 1, 0], atol=0.02
    )


def test_stepping_refuses_misuse():
    env = MarkovGame.from_arrays(MOVES, 1, START, terminal=True).env()
    env.reset()
    with pytest.raises(ValueError, match="Agent 1 has actions 0 to 1"):
        env.step([0, 2])
    assert env.step([0, 0])[2]
    with pytest.raises(RuntimeError, match="reset"):
        env.step([0, 0])


def test_axes_with_one_reading_may_be_left_out():
    shared = np.arange(12.0).reshape(3, 2, 2)
    for given in (shared, shared[0]):
        assert np.allclose(MarkovGame.from_arrays(MOVES, given[..., None], START).expected_rewards, given)


def test_one_huge_reward_does_not_hide_what_kind_of_game_it_is():
    first = np.array([[1e15, 1], [2, 3]])
    assert not envs.matrix_game(first, [[1e15, 2], [1, 3]]).is_cooperative
    assert not envs.matrix_game(first, [[-1e15, 2], [1, 3]]).is_zero_sum
    assert envs.matrix_game([[0.1 + 0.2 - 0.3, 1]], [[0, -1]]).is_zero_sum


def test_a_wide_row_costs_only_its_own_outcomes_and_is_sampled_right():
    def spread(state, actions):
        if state == 0:
            yield from ((2 * k / 1200 / 1201, k, [k]) for k in range(1, 1201))
        else:
            yield from [(0.25, 0, [4]), (0.75, state, [0], True)]

    tracemalloc.start()
    game = MarkovGame.from_step(spread, 0, [["go"]])
    value = exact.evaluate(game, exact.uniform_policy(game), 6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6 and len(game.restarting().probabilities) == 3600
    assert train(game, agents.Fixed(), 50_000, 6, runs=2).returns.mean() == pytest.approx(value[0], rel=0.01)


def test_copies_of_an_environment_repeat_each_other_only_if_it_was_seeded():
    def path(env):
        return tuple(env.step([0, 0])[0] for _ in range(60))

    for seed, distinct in ((None, 3), (5, 1)):
        env = MarkovGame.from_arrays(MOVES, 0, START).env(seed)
        env.reset()
        assert len({path(copy.deepcopy(env)) for _ in range(3)}) == distinct


def test_labels_may_be_any_iterable_and_are_kept_as_they_came():
    positions = envs.small_soccer().states[:3]
    labels = {"actions": np.array([["a", "b"]] * 2), "name": "mine", "settings": {"size": 3}}
    game = MarkovGame.from_arrays(MOVES, 0, START, states=iter(positions), steps=np.int64(5), **labels)
    assert repr(game.states) == repr(positions) and game.actions == (("a", "b"),) * 2
    assert (game.name, game.settings, game.steps) == ("mine", {"size": 3}, 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MarkovGame.from_step(walk, 0, ["wait", "go"]), "one list of labels for each agent"),
        (lambda: MarkovGame.from_step(walk, 0, [[], ["go"]]), "one list of labels for each agent"),
        (lambda: MarkovGame.from_step(walk, [0, 0], [["go"]] * 2), "start should be a tuple"),
        (lambda: MarkovGame.from_step(walk, 0, [["go"]] * 2, nam="x"), "Did you mean 'name'"),
        (lambda: envs.matrix_game([[1]], [[1]], [[1], [1, 2]]), "further_payoffs should be an array"),
        (lambda: envs.chicken().replace(discont=0.5), "Did you mean 'discount'"),
        (lambda: envs.chicken().outcomes(0, 4), "joint under 4"),
        (lambda: envs.chicken().sees_state(2), "seat should be under 2"),
        (lambda: envs.chicken().expected([1, 2]), "values should hold 4"),
    ],
)
def test_a_likely_slip_is_told_what_to_write(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("seed", [np.int64(2**62 + 1), np.array([1, 2])])
def test_a_seed_reaches_numpy_unchanged(seed):
    def temperatures(env):
        return [env.reset(), *(env.step([1, 0])[0] for _ in range(200))]

    room = envs.heaters(noise_sd=2)
    assert temperatures(room.env(seed)) == temperatures(room.env(np.random.default_rng(seed)))
