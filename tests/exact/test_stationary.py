from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib.figure import Figure

from heaters_lib import envs, equilibria, exact, plots
from heaters_lib.exact.stationary import equations, path, search


def passing(discount=0.75, paid=lambda reward: reward):
    """Zinkevich, Greenwald and Littman's game, in which only the state's owner acts."""

    def step(state, actions):
        rewards = {"keep": [(1, 0), (3, 1)], "send": [(0, 3), (0, 0)]}[actions[state]][state]
        yield 1, state if actions[state] == "keep" else 1 - state, paid(np.array(rewards))

    return envs.MarkovGame.from_step(step, 0, [["keep", "send"]] * 2, discount=discount)


def random_game(seed, states=None):
    """Two to four players with unequal actions. Odd seeds tie their payoffs; some end, or move surely."""
    generator = np.random.default_rng(seed)
    states, counts = states or generator.integers(1, 7), generator.integers(2, 5, 2 + seed % 3)
    moves = generator.dirichlet(np.ones(states), (states, *counts))
    moves = np.eye(states)[moves.argmax(axis=-1)] if seed % 4 < 2 else moves
    shape = (len(counts), states, *counts, 1)
    rewards = generator.integers(-1, 2, shape) if seed % 2 else generator.normal(size=shape)
    ends = generator.random(moves.shape) < 0.1 * (seed % 5 == 0)
    discount = generator.choice([0.5, 0.95, 0.99])
    return envs.MarkovGame.from_arrays(moves, rewards, np.eye(states)[0], ends, discount)


def values_and_losses(game, policy):
    """By dense algebra alone: values [agent, state], and the most that one other action adds to any."""
    tables = [own[:, :count] for own, count in zip(policy, game.action_counts, strict=True)]
    axes = list(range(game.n_agents + 1))

    def averaged(table, but=None):
        parts = [part for i, own in enumerate(tables) if i != but for part in (own, [0, i + 1])]
        return np.einsum(table, [*axes, ...], *parts, [0, ...] if but is None else [0, but + 1])

    onward = game.discount * game.transitions
    paid = np.transpose([averaged(own) for own in game.expected_rewards])
    values = np.linalg.solve(np.eye(game.n_states) - averaged(onward), paid).T
    best = [averaged(game.expected_rewards[i] + onward @ own, i).max(axis=1) for i, own in enumerate(values)]
    return values, (best - values).max()


@pytest.mark.parametrize("seed", range(60))
def test_random_games_have_an_equilibrium_in_every_state(seed):
    game = random_game(seed)
    solution = exact.stationary_equilibrium(game)
    values, gain = values_and_losses(game, solution.policy)
    assert gain < 1e-7 * np.abs(game.rewards).max() and solution.policy.min() >= 0
    assert solution.values == pytest.approx(values) and solution.value == pytest.approx(values[:, 0])
    assert exact.evaluate(game, solution.policy, steps=None) == pytest.approx(solution.value)


@pytest.mark.parametrize(
    "paid", [lambda r: r, lambda r: r * (1e-12, 1e12), lambda r: r + 1e9, lambda r: r - 1e9]
)
def test_the_only_equilibrium_is_found_at_any_scale(paid):
    sending = exact.stationary_equilibrium(passing(paid=paid)).policy.values[[0, 1], [0, 1], 1]
    assert sending == pytest.approx([2 / 3, 5 / 12], abs=1e-12)


def test_the_values_of_that_game_are_the_published_ones():
    assert exact.stationary_equilibrium(passing()).values == pytest.approx(np.array([[12, 16], [16, 12]]) / 3)


@pytest.mark.parametrize("discount", [0.99, 0.999999])
def test_a_discount_near_one(discount):
    for seed in (2, 3, 6, 9):
        game = random_game(seed)
        policy = exact.stationary_equilibrium(game, discount=discount).policy
        assert exact.best_response_gain(game, policy, None, discount).max() < 1e-6


def test_the_room():
    room = envs.heaters("mixed", "hard")
    policy = exact.stationary_equilibrium(room).policy
    assert exact.evaluate(room, policy, 500) == pytest.approx([82.15, 70.95], abs=0.005)


def test_a_zero_sum_game_has_its_minimax_values():
    values = exact.minimax_iteration(envs.small_soccer(), steps=None).values
    assert exact.stationary_equilibrium(envs.small_soccer()).values == pytest.approx(
        np.array([values, -values])
    )


def test_of_several_it_takes_the_one_that_uniform_play_leads_to():
    assert exact.stationary_equilibrium(envs.stag_hunt()).policy.values[:, 0].tolist() == [[0, 1], [0, 1]]
    assert exact.stationary_equilibrium(envs.chicken()).value == pytest.approx([14 / 3] * 2)


@pytest.mark.parametrize(("bonus", "penalty"), [(0, -1e9), (0, -1e30), (1e8, 0)])
def test_a_huge_number_hides_no_gain(bonus, penalty):
    row = np.array([[2 + bonus, bonus], [bonus, 1 + bonus], [penalty, penalty]])
    column = np.array([[0, 1], [3, 0], [0, 0]])
    policy = exact.stationary_equilibrium(envs.matrix_game(row, column)).policy.values[:, 0]
    assert policy == pytest.approx(np.array([[3 / 4, 1 / 4, 0], [1 / 3, 2 / 3, 0]]), abs=1e-7)


def test_nor_do_penalties_in_most_cells():
    game = envs.matrix_game([[2, 0], [0, 1], *[[-1e14] * 2] * 4], [[0, 1], [3, 0], *[[0, 0]] * 4])
    assert exact.stationary_equilibrium(game).value == pytest.approx([2 / 3, 3 / 4])


def test_a_rounding_error_among_the_payoffs_sets_no_scale():
    row = np.array([[0, 0, 0], [-2, 0.1 + 0.2 - 0.3, 2], [2, 0, 1]])
    assert exact.stationary_equilibrium(envs.matrix_game(row, -row)).value == pytest.approx([0, 0])


def test_where_play_can_end_a_constant_reward_is_a_reason_to_go_on():
    def step(state, actions):
        yield 1, state, (2,) if actions == ("quit",) else (1,), actions == ("quit",)

    assert exact.stationary_equilibrium(
        envs.MarkovGame.from_step(step, 0, [["quit", "stay"]])
    ).value == pytest.approx(10)


def test_an_answer_short_of_exact_is_taken_last_and_says_what_it_leaves(monkeypatch):
    game = envs.matrix_game([[4, -4], [-4, 4]], [[-1, 1], [1, -1]])
    monkeypatch.setattr(search, "polished", lambda *_: np.array([[0.5, 0.5, 0.5 + 1e-9, 0.5 - 1e-9]]))
    assert exact.stationary_equilibrium(game).gain == pytest.approx([8e-9, 0], abs=1e-14)


def test_games_with_nothing_to_choose_or_gain():
    assert exact.stationary_equilibrium(envs.matrix_game([[1]], [[2]])).value.tolist() == [1, 2]
    assert exact.stationary_equilibrium(envs.matrix_game([0, 5, 1])).policy.values.tolist() == [[[0, 1, 0]]]
    assert (
        exact.stationary_equilibrium(envs.matrix_game(*np.zeros((2, 2, 2)))).policy.sum("action") == 1
    ).all()


@pytest.mark.parametrize(
    ("game", "solver"),
    [
        (envs.climbing, exact.value_iteration),
        (lambda: envs.heaters("cooperative"), exact.value_iteration),
        (lambda: envs.matrix_game([0, 5, 1]).with_memory(8), exact.value_iteration),
        (envs.soccer, exact.minimax_iteration),
    ],
)
def test_a_common_reward_or_a_zero_sum_needs_no_path(game, solver, monkeypatch):
    monkeypatch.delattr(search, "follow")
    game = game()
    found, players = exact.stationary_equilibrium(game), game.n_agents if game.is_cooperative else 1
    assert players * found.values[0] == pytest.approx(solver(game, None).values, abs=1e-7)
    assert found.gain.max() < 1e-12


def test_a_team_also_has_the_equilibrium_that_uniform_play_leads_to_and_it_counts_as_anarchy():
    game = envs.heaters("mixed", "hard", targets=(12, 12))
    best, mixed = (exact.stationary_equilibrium(game, homotopy=way) for way in (False, True))
    assert 0 < mixed.policy[0, 12, 1] < 1 and mixed.value[0] < best.value[0]
    loss = exact.team_optimum(game) / exact.evaluate(game, mixed.policy, 500).sum()
    assert exact.price_of_anarchy(game) >= loss - 1e-9 > 1.2


def test_a_path_is_followed_where_the_short_way_fails(monkeypatch):
    monkeypatch.setattr(search, "NEWTON_STEPS", 1)
    monkeypatch.setattr(search, "follow", follow := Mock(wraps=search.follow))
    assert exact.stationary_equilibrium(envs.small_soccer()).gain.max() < 1e-9
    assert follow.called


def test_states_may_share_their_outcomes():
    game = passing().with_memory(2)
    assert game.shares_blocks
    assert exact.stationary_equilibrium(game).value == pytest.approx([4, 16 / 3])


@pytest.mark.parametrize("sparse", [False, True])
def test_one_path_is_followed_round_its_turns(sparse, monkeypatch):
    heights = []

    def recorded(*arguments):
        for point in path.follow(*arguments):
            heights.append(point.height)
            yield point

    monkeypatch.setattr(search, "follow", recorded)
    if sparse:
        monkeypatch.setattr(equations, "MOST_DENSE", 0)
        monkeypatch.setattr(equations, "MOST_FILLED", 1)
    for seed in (0, 1, 7, 13):
        heights.clear()
        exact.stationary_equilibrium(random_game(seed, states=12), paths=1)
        assert (np.diff(heights) > 0).sum() > 3


def test_a_path_that_is_cut_short_is_begun_again(monkeypatch):
    monkeypatch.setattr(search, "FIRST_STEPS", 3)
    assert exact.stationary_equilibrium(passing()).value == pytest.approx([4, 16 / 3])


def test_an_answer_that_fails_the_check_is_never_returned(monkeypatch):
    monkeypatch.setattr(search, "polished", lambda _, point: np.full_like(point.policy, 0.5))
    with pytest.raises(ValueError, match="failed on 'game': it followed 2 paths, and the best left a gain"):
        exact.stationary_equilibrium(passing(), paths=2)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (lambda: passing(discount=1), "discount under 1"),
        (lambda: envs.heaters(thermometer_sd=0.5), "informed=True"),
        (lambda: envs.chicken().with_memory(6), "up to 4,000 states times agents.* has 10,922"),
        (lambda: envs.matrix_game(*np.zeros((2, 1000, 1))), "up to 1,000 actions"),
        (lambda: envs.pricing(prices=40), "up to 2,000,000 states times joint actions"),
    ],
)
def test_refusals(game, message):
    with pytest.raises(ValueError, match=message):
        exact.stationary_equilibrium(game())


def test_the_payoff_plane_and_the_price_of_anarchy_use_it_where_replies_cycle():
    game = passing()
    found = exact.find_equilibria(game, steps=None)
    assert found.payoff.values == pytest.approx(np.array([[4, 16 / 3]]))
    assert found.share.values.tolist() == [0] and found.gain.max() < 1e-12
    points = plots.payoff_plane(Figure().subplots(), exact.pareto_frontier(game, None), found.payoff)
    assert (points.point == "equilibrium").sum() == 1
    assert exact.price_of_anarchy(game, None) == pytest.approx(exact.team_optimum(game, None) / (28 / 3))
    assert exact.price_of_anarchy(envs.shapley_game()) == pytest.approx(1.5)


def test_where_neither_search_succeeds_the_reason_is_given(monkeypatch):
    monkeypatch.setattr(search, "MOST_MOVES", 5)
    assert exact.find_equilibria(envs.shapley_game()).payoff.shape == (0, 2)
    with pytest.raises(ValueError, match=r"best responses cycle.* up to 5 actions"):
        exact.price_of_anarchy(envs.shapley_game().with_memory())


def test_a_matrix_game_gets_one_of_its_nash_equilibria():
    for row, column in np.random.default_rng(0).normal(size=(10, 2, 4, 4)):
        policy = exact.stationary_equilibrium(envs.matrix_game(row, column)).policy.values[:, 0]
        assert any(np.allclose(policy, known) for known in equilibria.all_nash(row, column))
