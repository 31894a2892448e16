import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from heaters_lib import agents, envs, exact, stats, train
from heaters_lib.agents.negotiating.counting import Model
from heaters_lib.agents.negotiating.fpd import compare, design, pool

ROOM = envs.heaters("mixed", "hard")
IDEALS = softmax(-((np.arange(20) - np.array([[11], [14]])) ** 2) / (2 * 0.5**2), axis=1)


def designed(transitions, ideal, steps):
    """The first rule [state, action], and the least divergence from each state."""
    states, actions, _ = transitions.shape
    successors = np.tile(np.arange(states, dtype=np.int32), (states, actions, 1))
    model, policy = (
        Model(successors, transitions, np.zeros((states, actions, 1))),
        np.zeros((states, actions)),
    )
    compare(model, np.log(ideal))
    return policy, -design(model, 1.0, steps, policy)


def divergence(rules, transitions, ideal, start):
    """By its definition: a sum over every trajectory, under rules [time, state, action]."""
    steps, states, actions = rules.shape
    total = 0.0
    for path in itertools.product(itertools.product(range(actions), range(states)), repeat=steps):
        chance, wanted, state = 1.0, 1.0, start
        for rule, (action, following) in zip(rules, path, strict=True):
            chance *= rule[state, action] * transitions[state, action, following]
            wanted *= ideal[following] / actions
            state = following
        total += chance * np.log(chance / wanted)
    return total


@pytest.mark.parametrize(("states", "actions", "steps"), [(2, 2, 3), (3, 2, 2), (2, 3, 2)])
def test_the_recursion_agrees_with_brute_force_minimisation_of_the_divergence(states, actions, steps):
    rng = np.random.default_rng(states * actions)
    transitions, ideal = rng.dirichlet(np.ones(states), (states, actions)), rng.dirichlet(np.ones(states))
    policy, least = designed(transitions, ideal, steps)

    def rules(logits):
        return softmax(logits.reshape(steps, states, actions), axis=2)

    for start in range(states):
        search = minimize(
            lambda logits, start=start: divergence(rules(logits), transitions, ideal, start),
            np.zeros(steps * states * actions),
        )
        assert least[start] == pytest.approx(search.fun, abs=1e-6)
        assert policy[start] == pytest.approx(rules(search.x)[0, start], abs=1e-3)
    assert np.abs(policy - 1 / actions).max() > 0.02


def test_a_model_that_is_already_ideal_needs_no_steering():
    ideal = np.array([0.2, 0.3, 0.5])
    policy, least = designed(np.tile(ideal, (3, 2, 1)), ideal, 5)
    assert policy == pytest.approx(0.5) and least == pytest.approx(0, abs=1e-12)


def test_pooling_by_hand():
    ideals = np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
    assert np.exp(pool(ideals[:2], 0, 0.25, "linear")) == pytest.approx([0.8, 0.2])
    assert np.exp(pool(ideals[:2], 1, 0.5, "geometric")) == pytest.approx([0.75, 0.25])
    assert np.exp(pool(ideals, 0, 0.5, "linear")) == pytest.approx([0.6, 0.4])
    assert np.exp(pool(ideals, 2, 0, "geometric")) == pytest.approx(ideals[2])


@pytest.mark.parametrize(
    ("sharing", "pooling", "known"),
    [(0, "linear", (78, 65)), (0.5, "linear", (178, 128)), (0.5, "geometric", (15, 14))],
)
def test_learned_models_earn_about_what_known_ones_do(sharing, pooling, known):
    learner = agents.FPD(ideals=IDEALS, sharing=sharing, pooling=pooling, gamma=1)
    values = exact.evaluate(ROOM, train(ROOM, learner, episodes=3000, runs=6).policy).mean("run").values
    assert values.sum() == pytest.approx(sum(known), abs=2)
    assert values == pytest.approx(known, rel=0.2)


def test_without_ideals_it_seeks_its_rewards_whatever_their_units():
    room = envs.heaters("cooperative", "hard")
    for unit in (1, 1e-6):
        result = train(room.replace(rewards=unit * room.rewards), agents.FPD(), episodes=1000, runs=2)
        assert (exact.evaluate(room, result.policy).sum("agent") > 0.9 * exact.team_optimum(room)).all()


def test_without_ideals_it_plays_matrix_games_and_games_that_end():
    biased = [agents.FPD(epsilon=0.1), agents.Fixed([0.6, 0.2, 0.2])]
    assert (train(envs.rock_paper_scissors(), biased, 20, runs=2).policy[:, 0, 0, 1] > 0.99).all()
    result = train(
        envs.soccer(), [agents.FPD(epsilon=0.3), agents.Fixed()], steps=100, budget=200_000, runs=1
    )
    assert stats.plateau(result)[0, 0] > 0.7


def test_it_designs_less_often_in_a_large_game_unless_told():
    def next_design(game, **settings):
        return train(game, agents.FPD(**settings), budget=40_000, runs=1).agent0_review.item()

    assert next_design(envs.heaters()) == next_design(envs.soccer(), period=2000) == 2048 + 19 * 2000
    assert next_design(envs.soccer()) == 2**14 + 2 * 4 * 760 * 5


def test_it_forgets_a_neighbours_old_ways():
    game, answers = envs.matching_pennies(), {}
    for memory in (100, 10**9):
        learner = agents.FPD(memory=memory, epsilon=0.2)
        earlier = train(game, [learner, agents.Fixed([1, 0])], 100, runs=1)
        later = train(game, [learner, agents.Fixed([0, 1])], 10, runs=1, start=earlier)
        answers[memory] = later.policy.values[0, 0, 0].argmax()
    assert answers == {100: 1, 10**9: 0}


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        (ROOM, {"sharing": 0.5}, "sharing needs ideals"),
        (ROOM, {"ideals": np.eye(20)[[11, 14]]}, "above zero"),
        (ROOM, {"ideals": IDEALS[0]}, r"\[agent, state\]"),
        (ROOM, {"ideals": 2 * IDEALS}, "sum to 1"),
        (ROOM, {"ideals": IDEALS, "pooling": "mean"}, "linear"),
        (ROOM, {"capacity": 10}, "give capacity="),
        (envs.heaters(n_heaters=3), {"ideals": IDEALS}, r"\(3, 20\)"),
        (envs.grid_game(2), {"ideals": "uniform"}, "how an episode should end"),
    ],
)
def test_settings_that_cannot_work_are_refused(game, settings, message):
    if isinstance(settings.get("ideals"), str):
        settings = {"ideals": np.full((2, game.n_states), 1 / game.n_states)}
    with pytest.raises(ValueError, match=message):
        train(game, agents.FPD(**settings))
