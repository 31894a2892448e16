import numpy as np
import pytest

from heaters_lib import envs, equilibria, exact

SOCCER = envs.soccer()


@pytest.fixture(scope="module")
def solved():
    return exact.minimax_iteration(SOCCER, steps=None)


def test_the_ball_is_worth_0_21848_at_kick_off(solved):
    assert solved.values[SOCCER.start > 0] == pytest.approx([0.21848, -0.21848], abs=5e-6)
    assert np.count_nonzero(solved.values - solved.q.min(axis=2).max(axis=1) > 1e-7) == 56


def test_the_minimax_policy_cannot_be_exploited_from_any_state(solved):
    anywhere = SOCCER.replace(start=np.full(760, 1 / 760))
    assert exact.best_response_gain(anywhere, solved.policy, steps=None).max() < 1e-7


def test_a_horizon_counts_steps_without_a_discount():
    payoffs = np.array([[3, -1, 5], [-2, 1, 5]])
    answer = exact.minimax_iteration(envs.matrix_game(payoffs, -payoffs), steps=14)
    assert answer.value == pytest.approx(14 / 7)
    assert answer.policy.values[:, 0] == pytest.approx(np.array([[3, 4, 0], [2, 5, 0]]) / 7)


@pytest.mark.parametrize(
    ("number", "values"),
    [
        (1, [[[95.06, 97.03], [97.03, 97.03]]] * 2),
        (2, [[[96.03, 98.01], [49.01, 73.26]], [[47.51, 49.01], [98.01, 61.13]]]),
    ],
)
def test_the_grid_games_have_hu_and_wellmans_nash_q_values(number, values):
    game = envs.grid_game(number)
    answer = exact.equilibrium_iteration(game, steps=None)
    left, right, up = range(3)
    assert answer.q[:, 0, [right, up]][..., [left, up]] == pytest.approx(np.array(values), abs=0.01)
    assert exact.best_response_gain(game, answer.joint_policy, steps=None).max() < 1e-6


def test_the_solver_may_be_correlated():
    answer = exact.equilibrium_iteration(envs.chicken(), equilibria.correlated, steps=4)
    assert answer.value == pytest.approx([21, 21])


def test_values_that_cycle_are_an_error():
    # Zinkevich, Greenwald and Littman's game, in which only the state's owner acts.
    def step(state, actions):
        paid = {"keep": [(1, 0), (3, 1)], "send": [(0, 3), (0, 0)]}[actions[state]][state]
        yield 1, state if actions[state] == "keep" else 1 - state, paid

    game = envs.MarkovGame.from_step(step, 0, [["keep", "send"]] * 2, discount=0.75)
    with pytest.raises(ValueError, match="still cycle"):
        exact.equilibrium_iteration(game, steps=None)


def test_unsuitable_games_are_refused():
    with pytest.raises(ValueError, match="rewards cancel"):
        exact.minimax_iteration(envs.chicken())
    with pytest.raises(ValueError, match="needs two agents"):
        exact.equilibrium_iteration(envs.heaters(n_heaters=3))
    with pytest.raises(ValueError, match="terminal outcomes"):
        exact.match_record(envs.chicken(), exact.uniform_policy(envs.chicken()))


def test_a_match_record_agrees_with_playing_littmans_test(solved):
    policy = [solved.policy[0], envs.hand_built_soccer_policy(1)]
    env, rng, wins, steps = SOCCER.env(0), np.random.default_rng(1), np.zeros(2), 30_000
    state = env.reset()
    for _ in range(steps):
        state, rewards, over = env.step([rng.choice(5, p=own[state]) for own in policy])
        wins += rewards > 0
        if over or rng.random() < 0.1:
            state = env.reset()
    assert wins / steps == pytest.approx(exact.match_record(SOCCER, policy), abs=0.004)


@pytest.mark.parametrize("steps", [None, 5])
def test_two_huge_penalties_of_one_size_do_not_blur_the_other_payoffs(steps):
    payoffs = np.array([[3, -1], [-2, 1], [-1e12, -1e12], [-3e12, -3e12]])
    game = envs.matrix_game(payoffs, -payoffs)
    assert exact.minimax_iteration(game, steps).value == pytest.approx((steps or 1) / 7)
