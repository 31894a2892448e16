import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import softmax

from heaters_lib import agents, dynamics, envs, exact, train
from heaters_lib.dynamics import batch_limit

RULES = ("actor-critic", "sarsa", "q-learning")


def random_policies(game, *shape):
    uniform = exact.uniform_policy(game).values
    weights = uniform * np.random.default_rng(1).uniform(0.1, 1, (*shape, *uniform.shape))
    return weights / weights.sum(axis=-1, keepdims=True)


def by_the_equations(game, policy, rule, alphas, beta):
    """One update, from dense tables."""
    after, agents_axes = np.zeros_like(policy), list(range(1, game.n_agents + 1))
    tables = [policy[agent, :, :count] for agent, count in enumerate(game.action_counts)]
    for agent, (own, alpha) in enumerate(zip(tables, alphas, strict=True)):
        others = [x for other, table in enumerate(tables) if other != agent for x in (table, [0, other + 1])]
        rewards = np.einsum(game.expected_rewards[agent], [0, *agents_axes], *others, [0, agent + 1])
        moves = game.discount * np.einsum(game.transitions, [0, *agents_axes, 9], *others, [0, agent + 1, 9])
        system = np.eye(game.n_states) - np.einsum("sa,sat->st", own, moves)
        values = np.linalg.solve(system, (own * rewards).sum(axis=1))
        q = rewards + moves @ values
        error = {
            "actor-critic": q - values[:, None],
            "sarsa": q - np.log(own) / beta,
            "q-learning": rewards + moves @ q.max(axis=1) - np.log(own) / beta,
        }[rule]
        weights = own * np.exp(alpha * beta * error)
        after[agent, :, : own.shape[1]] = weights / weights.sum(axis=1, keepdims=True)
    return after


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", ["uneven", "undiscounted", "memory", "room", "matrix", "large"])
def test_each_update_follows_the_equations(name, rule, uneven):
    game = {
        "uneven": lambda: uneven,
        "undiscounted": lambda: uneven.replace(discount=1),
        "memory": lambda: envs.prisoners_dilemma().with_memory(2).replace(discount=0.9),
        "room": envs.heaters,
        "matrix": envs.public_goods,
        "large": lambda: envs.pricing(prices=11),
    }[name]()
    starts, alphas = random_policies(game, 3), (0.1, 0.3, 0.2)[: game.n_agents]
    trajectory = dynamics.batch(game, starts, rule, alpha=alphas, beta=2, updates=2).values
    assert (trajectory[:, 0] == starts).all()
    for own in trajectory:
        for time in range(2):
            assert own[time + 1] == pytest.approx(
                by_the_equations(game, own[time], rule, alphas, 2), abs=1e-10
            )


def payoffs_of_actions(game, strategies):
    row, column = game.expected_rewards[:, 0]
    return np.array([row @ strategies[1], strategies[0] @ column])


@pytest.mark.parametrize("rule", RULES)
def test_small_steps_in_a_matrix_game_follow_the_replicator_equation(rule):
    game, beta = envs.rock_paper_scissors(), 2

    def slope(_, flat):
        strategies = flat.reshape(2, 3)
        fitness = beta * payoffs_of_actions(game, strategies) - (rule != "actor-critic") * np.log(strategies)
        return (strategies * (fitness - (strategies * fitness).sum(axis=1, keepdims=True))).ravel()

    start = random_policies(game)
    end = dynamics.batch(game, start, rule, alpha=1e-4, beta=beta, updates=20_000, every=20_000)[-1]
    assert end.values.ravel() == pytest.approx(
        solve_ivp(slope, (0, 2), start.ravel(), rtol=1e-8).y[:, -1], abs=1e-4
    )


@pytest.mark.parametrize("rule", ["sarsa", "q-learning"])
def test_value_learners_in_a_matrix_game_rest_at_a_logit_equilibrium(rule):
    game = envs.chicken()
    end = dynamics.batch(game, random_policies(game), rule, beta=0.5).values[-1, :, 0]
    assert end == pytest.approx(softmax(0.5 * payoffs_of_actions(game, end), axis=1))


def test_the_ecological_public_good_tips_and_settles_as_published():
    probabilities = np.array([0.1647585, 0.1647595, 0.15, 0.175, 0.2])
    starts = np.tile([0.95, 0.05], (5, 2, 2, 1))
    starts[:, 0, 1] = np.column_stack([probabilities, 1 - probabilities])
    trajectory = dynamics.batch(envs.ecological_public_good(), starts, alpha=0.1, beta=1, updates=1500)
    assert trajectory[:, -1, :, 1, 0].round(6).values.tolist() == [[0, 0], [1, 1], [0, 0], [1, 1], [1, 1]]
    moves = np.sqrt((trajectory[2:].diff("time") ** 2).sum(["agent", "state", "action"]))
    assert (moves < 1e-5).idxmax("time").values == pytest.approx([296, 298, 253], abs=1)


@pytest.mark.parametrize("rule", RULES)
def test_a_probability_of_zero_stays_zero_and_a_tiny_one_recovers(rule):
    game = envs.prisoners_dilemma()
    trajectory = dynamics.batch(game, [[[1, 0]], [[1, 1e-300]]], rule, alpha=0.5, beta=100, updates=20)
    assert trajectory[-1, :, 0].values == pytest.approx(np.eye(2))
    assert np.isfinite(trajectory).all()


def test_a_full_step_forgets_even_a_probability_of_zero():
    trajectory = dynamics.batch(envs.stag_hunt(), [[[1, 0]]] * 2, "sarsa", alpha=1, beta=1, updates=1)
    assert trajectory[-1, 0, 0, 0] == pytest.approx(1 / (1 + np.exp(3 - 4)))


def test_keeping_fewer_policies_and_other_groupings_change_nothing(uneven, monkeypatch):
    starts = random_policies(uneven, 2, 5)
    whole = dynamics.batch(uneven, starts, "sarsa", updates=25)
    assert whole.dims == ("start", "start1", "time", "agent", "state", "action")
    assert whole.change[..., 1:].values == pytest.approx(abs(whole.diff("time")).max(whole.dims[3:]).values)
    monkeypatch.setattr(batch_limit, "MOST_LANES", 3)
    monkeypatch.setattr(batch_limit, "WORK_PER_CALL", 50_000)
    some = dynamics.batch(uneven, starts, "sarsa", updates=25, every=10)
    assert some.time.values.tolist() == [0, 10, 20, 25]
    assert some.identical(whole.sel(time=some.time))
    assert dynamics.batch(uneven, starts[0, 0], updates=0).shape == (1, 3, 4, 3)


def test_a_result_goes_in_and_exact_scores_what_comes_out():
    room = envs.heaters()
    result = train(room, agents.QLearning(), episodes=3, steps=20, runs=2)
    trajectory = dynamics.batch(room, result, updates=2)
    assert trajectory.dims == ("run", "time", "agent", "state", "action")
    assert exact.evaluate(room, trajectory).sel(time=0).values == pytest.approx(
        exact.evaluate(room, result).values
    )
    shuffled = result.policy.isel(state=slice(None, None, -1)).transpose("action", ...)
    assert (dynamics.batch(room, shuffled, updates=2) == trajectory).all()
    assert dynamics.batch(room, trajectory, updates=1).dims[:3] == ("run", "start_time", "time")


def test_a_grid_varies_two_probabilities_and_keeps_the_rest(uneven):
    rest = random_policies(uneven)
    starts = dynamics.grid(uneven, 4, state=2, rest=rest)
    one = starts.sel(x=0.125, y=0.625).values
    assert one[:2, 2, 0].tolist() == [0.125, 0.625] and one.sum(axis=-1) == pytest.approx(1)
    assert one[1, 2, 1] / one[1, 2, 2] == pytest.approx(rest[1, 2, 1] / rest[1, 2, 2])
    assert (one[2] == rest[2]).all() and (one[:, :2] == rest[:, :2]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rule": "ppo"}, "rule should be 'actor-critic'"),
        ({"alpha": 2}, "alpha"),
        ({"beta": (1, 2, 3)}, "beta should be a number, or one for each of 2"),
        ({"beta": 1e308, "alpha": 1}, "too large"),
        ({"policy": np.full((2, 2), 0.5)}, "this game needs"),
        ({"policy": [[[[0.5, 0.5]]] * 2, [[[0.5, 0.5]], [[0.5, 0.6]]]]}, "agent 1 in state 0.*sum to 1.1"),
        ({"updates": 10**13}, "GB of memory.*every="),
        ({"game": envs.heaters(thermometer_sd=1)}, "observed' hides"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        dynamics.batch(**{"game": envs.stag_hunt(), "policy": np.full((2, 1, 2), 0.5)} | change)
