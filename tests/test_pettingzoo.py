import inspect
import pickle

import numpy as np
import pytest
from games_with_turns import auction, kuhn, random_cards, random_game, tic_tac_toe
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.utils import parallel_to_aec

from heaters_lib import envs, exact, pettingzoo
from heaters_lib.pettingzoo import parallel_env

GAMES = {
    name: maker
    for name, maker in inspect.getmembers(envs, inspect.isfunction)
    if name not in ("matrix_game", "hand_built_soccer_policy", "grid_game")
} | {
    "grid_game 1": lambda: envs.grid_game(1),
    "grid_game 2": lambda: envs.grid_game(2),
    "three heaters": lambda: envs.heaters(n_heaters=3),
    "observed": lambda: envs.heaters().observed(lambda degree, seat: degree // 5 if seat else degree),
    "a real room": lambda: envs.heaters(power_levels=3, energy_cost=0.1, thermometer_sd=0.5),
    "unequal seats": lambda: envs.matrix_game([[1, 2, 3]], [[3, 2, 1]]),
    "barred moves": lambda: envs.grid_game(off_board="barred"),
    "tic-tac-toe": tic_tac_toe,
    "Kuhn poker": kuhn,
    "three who take turns": lambda: random_game(0, (2, 2, 3)),
    "an auction": auction,
}


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # which may be of an earlier test's garbage
@pytest.mark.parametrize("name", GAMES)
def test_every_game_passes_pettingzoos_own_tests(name):
    game = GAMES[name]()
    for observation in ("one_hot", "index"):
        parallel_api_test(parallel_env(game, 50, observation), num_cycles=100)
        parallel_seed_test(lambda kind=observation: parallel_env(game, 50, kind))
        env = parallel_env(game, observation=observation)
        assert all(env.observation_space(agent).contains(seen) for agent, seen in env.reset()[0].items())
        assert env.state_space.contains(env.state())


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice, such as that an observation should be an array
@pytest.mark.parametrize(
    "name", ["heaters", "barred moves", "tic-tac-toe", "Kuhn poker", "three who take turns"]
)
def test_the_turn_based_environment_passes_pettingzoos_own_tests(name):
    game = GAMES[name]()
    for observation in ("one_hot", "index"):
        api_test(pettingzoo.env(game, 20, observation, "ansi"), num_cycles=100)
        seed_test(lambda kind=observation: pettingzoo.env(game, 20, kind))


def test_the_turn_based_environment_asks_only_those_who_move_and_pays_the_exact_return():
    env, totals = pettingzoo.env(random_cards(3), observation="index"), np.zeros((2000, 2))

    def first_legal(seen):
        return seen["action_mask"].argmax()

    for episode, total in enumerate(totals):
        env.reset(seed=episode)
        for agent in env.agent_iter():
            seen, reward, over, _, _ = env.last()
            total[env.possible_agents.index(agent)] += reward
            assert over or seen["action_mask"].any()
            env.step(None if over else first_legal(seen))
    assert totals.mean(axis=0) == pytest.approx(list(env.evaluate(first_legal).values()), abs=0.1)


def test_an_illegal_move_is_refused_and_a_seat_that_waits_may_be_left_out():
    env = parallel_env(tic_tac_toe())
    env.reset()
    seen = env.step({"agent_0": 4})[0]
    assert [seen[agent]["action_mask"].sum() for agent in env.agents] == [0, 8]
    with pytest.raises(ValueError, match="Agent 1 may not play action 4"):
        env.step({"agent_1": 4})
    with pytest.raises(ValueError, match="action_mask rules out"):
        env.evaluate(lambda seen: 4)
    for agent, cell in [(1, 0), (0, 3), (1, 1), (0, 5)]:
        seen = env.step({f"agent_{agent}": cell})[0]
    assert not env.agents and not any(own["action_mask"].any() for own in seen.values())


def test_it_converts_to_the_turn_based_interface():
    api_test(parallel_to_aec(parallel_env(envs.heaters(), 20, render_mode="ansi")), num_cycles=50)


def test_a_cut_off_is_a_truncation_and_a_terminal_outcome_is_not():
    def step(state, actions):
        yield 1, state, (1, 2), actions[0] == "stop"

    env = parallel_env(envs.MarkovGame.from_step(step, "here", [["go", "stop"], ["wait"]]), steps=2)
    for last, expected in ((0, (False, True)), (1, (True, False))):
        env.reset()
        assert not env.step({"agent_0": 0, "agent_1": 0})[3]["agent_0"]
        _, rewards, terminated, truncated, _ = env.step({"agent_1": 0, "agent_0": np.array(last)})
        assert rewards == {"agent_0": 1, "agent_1": 2}
        assert (terminated["agent_1"], truncated["agent_1"]) == expected
        with pytest.raises(RuntimeError, match="reset"):
            env.step({"agent_0": 0, "agent_1": 0})


def test_the_exact_score_is_what_playing_earns():
    env = pickle.loads(pickle.dumps(parallel_env(envs.heaters(), steps=30)))
    policies = {"agent_0": lambda seen: seen.argmax() < 11, "agent_1": lambda seen: seen.argmax() < 15}
    returns = np.zeros((300, 2))
    for seed, total in enumerate(returns):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            seen, rewards, *_ = env.step({agent: policies[agent](seen[agent]) for agent in env.agents})
            total += list(rewards.values())
    error = returns.mean(axis=0) - list(env.evaluate(policies).values())
    assert (np.abs(error) < 4 * returns.std(axis=0) / np.sqrt(len(returns))).all()
    full = parallel_env(envs.heaters()).evaluate(policies)
    assert list(full.values()) == pytest.approx([82.15, 70.95], abs=0.01)


def test_probabilities_and_actions_may_be_mixed_and_are_padded():
    game = envs.matrix_game([[1, 2, 3], [4, 5, 6]], np.zeros((2, 3)))
    env = parallel_env(game, steps=1, observation="index")
    table = env.tabulate(
        {"agent_0": lambda _: np.array([1]), "agent_1": lambda _: np.float32([[0.1, 0.2, 0.7]])}
    )
    np.testing.assert_allclose(table[:, 0], [[0, 1, 0], [0.1, 0.2, 0.7]], atol=1e-7)
    assert exact.evaluate(game, table, steps=1)[0] == pytest.approx(5.6)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda _: 2, r"action from 0 to 1[\s\S]*agent_0, in state 0"),
        (lambda _: -1, "action from 0 to 1"),
        (lambda _: 0.5, "or 2 probabilities"),
        (lambda _: None, "or 2 probabilities"),
        (lambda _: (np.array([1]), None), "or 2 probabilities"),
        (lambda _: [2.0, 1.0], "logits need a softmax"),
        (lambda _: [np.nan, 1], "NaN"),
        (lambda _, rng=np.random.default_rng(0): rng.integers(2), "two answers"),  # noqa: B008
        ({"agent_0": lambda _: 0}, "keys"),
    ],
)
def test_a_policy_that_cannot_be_scored_is_refused(policy, message):
    with pytest.raises(ValueError, match=message):
        parallel_env(envs.matching_pennies()).evaluate(policy)


@pytest.mark.parametrize("actions", [{"agent_0": 0}, [0, 0], {"agent_0": 0, "agent_1": 2}])
def test_bad_actions_are_refused(actions):
    env = parallel_env(envs.heaters())
    env.reset()
    with pytest.raises(ValueError, match="actions"):
        env.step(actions)
