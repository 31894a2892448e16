"""Every policy that a solver returns earns the value that comes with it."""

import itertools
import pickle
from contextlib import suppress

import numpy as np
import pytest

from heaters_lib import envs, equilibria, exact
from heaters_lib.envs import MarkovGame
from heaters_lib.exact import linear_systems

CRITERIA = [(None, 0.5), (None, 0.999999), (None, 1), (1, None), (6, None), (40, 0.9)]
SEEDS = range(25)


@pytest.fixture(params=["small", "large"])
def either_solver(request, monkeypatch):
    """The linear solver of large games has to keep the same digits."""
    if request.param == "large":
        monkeypatch.setattr(linear_systems, "MOST_DENSE", 0)


def awkward_game(seed, states=4, counts=(2, 2), zero_sum=False):
    """Few rewards and few successors, so that ties, endings and unpaid cycles all abound."""
    rng = np.random.default_rng(seed)

    def outcome(chance):
        ends = rng.random() < 0.25
        paid = rng.choice([-1, 0, 1, 2], 2) if ends else rng.choice([0, 0, 0, 0, -1], 2) * rng.integers(2)
        return chance, int(rng.integers(states)), (paid[0], -paid[0]) if zero_sum else paid, ends

    splits = [[1], [1], [0.5, 0.5], [0.3, 0.7]]
    rows = itertools.product(range(states), itertools.product(*map(range, counts)))
    table = {row: list(map(outcome, splits[rng.integers(4)])) for row in rows}
    start = dict.fromkeys(range(states), 1 / states)
    return MarkovGame.from_step(lambda *row: table[row], start, list(map(range, counts)))


def pure_policies(game, agent):
    count = game.action_counts[agent]
    return np.eye(count)[list(itertools.product(range(count), repeat=game.n_states))]


def close(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-7)


@pytest.mark.parametrize(("steps", "discount"), CRITERIA)
@pytest.mark.usefixtures("either_solver")
def test_an_optimum_earns_its_values_from_every_state(steps, discount):
    solved = 0
    for game in map(awkward_game, SEEDS):
        try:
            best = exact.value_iteration(game, steps, discount)
        except ValueError:
            assert discount == 1 and exact.team_optimum(game, None, 1 - 1e-7) < -1e3
            continue
        solved += 1
        assert exact.state_values(game, best.policy, steps, discount).sum(axis=0) == close(best.values)
        assert best.q.max(axis=(1, 2)) == close(best.values)
        assert exact.team_optimum(game, steps, discount) == close(best.value)
        if discount == 1:
            assert exact.team_optimum(game, None, 1 - 1e-10) == pytest.approx(best.value, abs=1e-6)
    assert solved > 0.8 * len(SEEDS)


@pytest.mark.parametrize(("steps", "discount"), CRITERIA)
def test_a_best_response_earns_its_gain_and_no_pure_policy_earns_more(steps, discount):
    solved = 0
    for seed in SEEDS[:12]:
        game, rng = awkward_game(seed, 3), np.random.default_rng(seed)
        policy = np.array([exact.uniform_policy(game)[0], rng.choice(pure_policies(game, 1))])
        try:
            promised = exact.evaluate(game, policy, steps, discount) + exact.best_response_gain(
                game, policy, steps, discount
            )
        except ValueError:
            continue
        solved += 1
        for agent in (0, 1):
            reply = exact.best_response(game, policy, agent, steps, discount)
            assert exact.evaluate(game, reply, steps, discount)[agent] == close(promised[agent])
        for own in pure_policies(game, 0):
            with suppress(ValueError):
                assert exact.evaluate(game, [own, policy[1]], steps, discount)[0] <= promised[0] + 1e-7
    assert solved >= 8


@pytest.mark.parametrize(("steps", "discount"), [(None, 0.9), (5, None)])
def test_a_best_response_to_a_shared_draw_earns_its_gain(steps, discount):
    for seed in SEEDS[:5]:
        game = awkward_game(seed, 3, (3, 2))
        joint = np.random.default_rng(seed).dirichlet([0.3] * 6, 3).reshape(3, 3, 2)
        for agent in (0, 1):  # the second replies to a policy that may depend on the step
            gain = exact.best_response_gain(game, joint, steps, discount)[agent]
            before = exact.evaluate(game, joint, steps, discount)[agent]
            joint = exact.best_response(game, joint, agent, steps, discount)
            assert exact.evaluate(game, joint, steps, discount)[agent] == close(before + gain)


@pytest.mark.parametrize(("steps", "discount"), CRITERIA)
@pytest.mark.parametrize(
    "solver", [None, equilibria.nash, equilibria.correlated], ids=["minimax", "nash", "ce"]
)
def test_an_equilibrium_earns_its_values_and_nobody_gains_by_leaving_it(solver, steps, discount):
    solved = 0
    for seed in SEEDS[:10]:
        game = awkward_game(seed, 3, zero_sum=solver is None)
        try:
            if solver is None:
                _, values, _, policy = exact.minimax_iteration(game, steps, discount)
                values = np.array([values, -values])
            else:
                _, values, _, policy = exact.equilibrium_iteration(game, solver, steps, discount)
        except ValueError:  # a general-sum game may cycle, and an endless one may have no value
            assert steps is None and (solver or discount == 1)
            continue
        solved += 1
        assert exact.state_values(game, policy, steps, discount) == close(values)
        assert exact.best_response_gain(game, policy, steps, discount).max() <= 1e-6 * (1 + abs(values).max())
    assert solved >= 5


@pytest.mark.parametrize(("steps", "discount"), [(None, 0.999999), (None, 1), (6, None)])
def test_the_frontier_reaches_every_weighted_optimum(steps, discount):
    for game in map(awkward_game, (0, 1, 2, 3)):
        frontier = exact.pareto_frontier(game, steps, discount, 1e-9)
        for weights in ((1, 0), (0.7, 0.3), (0.2, 0.8), (0, 1)):
            assert (frontier @ weights).max() == close(
                exact.value_iteration(game, steps, discount, weights).value
            )


def lottery(chance, prizes=(1.0,), penalty=None):
    """One may wait, or buy a ticket that ends the game with a small chance."""

    def step(state, actions):
        if actions[0] == "wait":
            yield 1, state, (0, 0)
        elif actions[0] == "jump":
            yield 1, state, (penalty, -penalty)
        else:
            yield chance, state, (actions[0], -actions[0]), True
            yield 1 - chance, state, (0, 0)

    actions = [["wait", *prizes, *["jump"] * bool(penalty)], ["watch"]]
    return MarkovGame.from_step(step, "shop", actions, discount=1)


@pytest.mark.parametrize("chance", [1, 0.5, 1e-4, 1e-12])
@pytest.mark.parametrize("penalty", [None, -1e15])
@pytest.mark.usefixtures("either_solver")
def test_nobody_waits_for_ever_however_rare_the_ending_and_however_large_a_penalty(chance, penalty):
    game = lottery(chance, (1.0, 1.001), penalty)
    policies = [
        exact.value_iteration(game, None, weights=(1, 0)).policy,
        exact.best_response(game, [np.eye(game.action_counts[0])[:1], [[1]]], 0, None),
        exact.find_equilibria(game, None, starts=2).policy.values[0],
    ]
    if chance > 1e-6:
        policies += [
            exact.minimax_iteration(game, None).policy,
            exact.equilibrium_iteration(game, steps=None)[3],
        ]
    for policy in policies:
        assert exact.evaluate(game, policy, None)[0] == pytest.approx(1.001, rel=1e-9)


def test_ties_go_to_the_soonest_reward():
    grid = envs.grid_game(1)
    for policy in (
        exact.value_iteration(grid).policy,
        exact.value_iteration(grid, None, 1).policy,
        exact.equilibrium_iteration(grid, steps=20).joint_policy,
        exact.equilibrium_iteration(grid, steps=None, discount=1).joint_policy,
    ):
        assert exact.evaluate(grid, policy, 20).tolist() == [100, 100]
        assert exact.occupancy(grid, policy, 20).sum() == 4


def test_a_policy_has_a_rule_for_each_step_only_where_it_needs_one():
    def step(state, actions):
        yield (1, "ripe", [0]) if actions == ("sow",) else (1, "bare", [5 if state == "ripe" else 1])

    farm = MarkovGame.from_step(step, "bare", [["reap", "sow"]])
    best = exact.value_iteration(farm, 3)
    assert best.value == 6 and best.policy.dims == ("agent", "state", "action", "step")
    assert best.policy[0, 0, 1].values.tolist() == [0, 1, 0] or best.policy[0, 0, 1].values.tolist() == [
        1,
        1,
        0,
    ]
    assert (
        exact.evaluate(farm, best.policy).tolist() == exact.evaluate(farm, [best.policy[0]]).tolist() == [6]
    )
    assert exact.occupancy(farm, best.policy).tolist() == [2, 1]
    assert exact.evaluate(farm, best.policy.sel(step=0))[0] < 6
    assert exact.evaluate(farm, exact.with_exploration(farm, best.policy, 1)) == close(
        exact.evaluate(farm, exact.uniform_policy(farm), 3)
    )
    with pytest.raises(ValueError, match="lasts 3 steps"):
        exact.evaluate(farm, best.policy, None)
    assert exact.value_iteration(farm, None).policy.shape == (1, 2, 2)


@pytest.mark.usefixtures("either_solver")
def test_a_trap_is_avoided_and_an_endless_prize_is_refused():
    def cliff(toll):
        def step(state, actions):
            yield (1, "pit", [toll]) if state == "pit" or actions == ("jump",) else (1, state, [-3], True)

        return MarkovGame.from_step(step, "edge", [["jump", "leave"]], discount=1)

    best = exact.value_iteration(cliff(-1), None)
    assert best.values.tolist() == [-3, -np.inf] and exact.evaluate(cliff(-1), best.policy, None) == -3
    assert exact.value_iteration(cliff(0), None).value == 0
    with pytest.raises(ValueError, match="never ends"):
        exact.value_iteration(cliff(1), None)
    with pytest.raises(ValueError, match="never ends"):
        exact.occupancy(cliff(0), exact.uniform_policy(cliff(0)), None)


@pytest.mark.parametrize("discount", [0.999999, 1 - 1e-12])
@pytest.mark.usefixtures("either_solver")
def test_a_discount_near_one_keeps_its_digits(discount):
    ring = MarkovGame.from_step(lambda state, _: [(1, (state + 1) % 3, [state == 0])], 0, [["go"]], discount)
    expected = 1 / ((1 - discount) * (1 + discount + discount**2))
    assert exact.team_optimum(ring, None) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("hops", [(1,), (1, 77, 1301)], ids=["ring", "well mixed"])
def test_a_large_game_is_solved_as_exactly(hops):
    def step(state, actions):
        yield from ((1 / len(hops), (state * hop + 1) % 2503, [actions[0] + 2]) for hop in hops)

    game = MarkovGame.from_step(step, 0, [[0, 1]], 0.99999, states=range(2503))
    assert exact.value_iteration(game, None).values == pytest.approx(np.full(2503, 3e5), rel=1e-9)


def test_each_agents_scale_is_its_own():
    game = envs.matrix_game(np.eye(3) * 1e9, np.diag([1e-6, 2e-6, 3e-6]))
    assert exact.find_equilibria(game, 1).payoff.values[:, 1] == pytest.approx([1e-6, 2e-6, 3e-6])
    penalised = envs.matrix_game([[3, 1], [-1e13, 2]], [[1, 3], [0, 2.5]])
    assert exact.pareto_frontier(penalised, 1).tolist() == [[3, 1], [2, 2.5], [1, 3]]
    assert exact.equilibrium_iteration(penalised, steps=1).value.tolist() == [2, 2.5]


@pytest.mark.parametrize(("steps", "value"), [(20, 1), (None, 0.9**7)])
def test_a_penalty_in_every_state_does_not_hide_a_distant_prize(steps, value):
    def step(place, actions):
        paid = {"jump": -1e12, "cash": 0.1 * (place == 0), "go": 1.0 * (place == 7), "wait": 0}[actions[0]]
        ends = actions[0] == "cash" or paid == 1
        yield 1, place + (actions[0] == "go"), (paid, -paid), ends

    corridor = MarkovGame.from_step(step, 0, [["wait", "cash", "go", "jump"], ["watch"]])
    assert exact.minimax_iteration(corridor, steps).value == close(value)
    assert exact.equilibrium_iteration(corridor, steps=steps).value[0] == close(value)


def test_soccer_is_solved_at_a_discount_near_one():
    soccer = envs.soccer(discount=0.999999)
    solution = exact.minimax_iteration(soccer, None)
    assert solution.values[soccer.start > 0] == pytest.approx([1 / 3, -1 / 3], abs=1e-5)
    assert exact.best_response_gain(soccer, solution.policy, None).max() < 1e-6


def test_a_prize_at_the_end_of_a_long_toll_road_is_found():
    def step(place, actions):
        driving = actions == ("drive",)
        yield (1, place + 1, [-1e-5]) if driving and place < 1999 else (1, place, [driving], True)

    road = MarkovGame.from_step(step, 0, [["quit", "drive"]], discount=1)
    assert exact.team_optimum(road, None) == close(1 - 1999e-5)


def test_a_solvers_table_knows_its_horizon():
    dilemma = envs.prisoners_dilemma()
    policy = pickle.loads(pickle.dumps(exact.value_iteration(dilemma, 7).policy))
    for form in (policy, list(policy), exact.with_exploration(dilemma, policy, 0)):
        assert exact.evaluate(dilemma, form).tolist() == [21, 21]
    assert exact.evaluate(dilemma, exact.best_response(dilemma, np.array(policy), 0, 4)).tolist() == [20, 0]
    assert exact.evaluate(dilemma, policy, 2).tolist() == [6, 6]
    with pytest.raises(ValueError, match="different horizons"):
        exact.evaluate(dilemma, (policy + exact.value_iteration(dilemma, 9).policy) / 2)


@pytest.mark.parametrize("length", [5, 14, 17, 20, 40])
@pytest.mark.usefixtures("either_solver")
def test_an_ending_that_rounding_loses_is_refused_and_never_misjudged(length):
    def step(place, _):
        yield 0.1, place + 1, [place == length], place == length
        yield 0.9, max(0, place - 1), [0]

    slope = MarkovGame.from_step(step, 0, [["climb"]], discount=1)
    try:
        assert exact.evaluate(slope, exact.uniform_policy(slope), None) == pytest.approx([1], rel=1e-6)
    except ValueError as error:
        assert length > 14 and "too rarely" in str(error)
