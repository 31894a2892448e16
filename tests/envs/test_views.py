import random

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from heaters_lib import agents, envs, exact, overview, self_play, sweep, train
from heaters_lib.envs import MarkovGame
from heaters_lib.pettingzoo import parallel_env

ROOM = envs.heaters()
BANDS = ROOM.observed(lambda degree, seat: degree // 5 if seat else degree)
NOISY = envs.heaters(thermometer_sd=0.7)
SEEN_ALIKE = ROOM.observed(lambda degree, seat: degree // 2)


def glimpsed(game, rng, counts=(2, 3, 2)):
    probabilities = [rng.dirichlet(np.ones(count), game.n_states) for count in counts]
    return game.observed(lambda state, seat: dict(enumerate(probabilities[seat][game.states.index(state)])))


TRANSFORMS = {
    "plain": lambda game, rng: game,
    "memory": lambda game, rng: game.with_memory(2),
    "observed": glimpsed,
    "observed, then memory": lambda game, rng: glimpsed(game, rng).with_memory(1),
    "memory, then observed": lambda game, rng: glimpsed(game.with_memory(1, past="random"), rng),
}


@pytest.mark.parametrize("counts", [(2, 3), (2, 2, 2)], ids=["two players", "three players"])
@pytest.mark.parametrize("transform", TRANSFORMS)
@settings(max_examples=4, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 10**6))
def test_exact_values_are_the_means_of_sampled_ones(transform, counts, seed):
    rng = np.random.default_rng(seed)
    moves = rng.dirichlet(np.ones(3), (3, *counts))
    base = MarkovGame.from_arrays(moves, rng.normal(size=(len(counts), *moves.shape)), [0.5, 0.3, 0.2])
    game = TRANSFORMS[transform](base, rng)
    tables = [
        rng.dirichlet(np.full(actions, 0.3), rows)
        for rows, actions in zip(game.observation_counts, counts, strict=True)
    ]
    seats = [agents.Fixed(table) for table in tables]
    for steps, episodes, value in (
        (4, 2000, exact.evaluate(game, tables, 4)),
        (20_000, 1, 20_000 * exact.long_run(game, tables)),
    ):
        result = train(game, seats, episodes, steps, runs=20, seed=seed)
        sampled = result.returns.values.reshape(-1, len(counts))
        assert (abs(sampled.mean(axis=0) - value) < 5 * sampled.std(axis=0) / len(sampled) ** 0.5).all()
        assert np.allclose(exact.evaluate(game, result.head(run=1))[0], exact.evaluate(game, tables, steps))


class Diary(agents.Learner):
    def start(self, seat):
        self.rows, self.expected, self.surprises, self.seen = seat.states, -1, 0, np.zeros(seat.states)

    def act(self, now):
        self.surprises += self.expected >= 0 and now.state != self.expected
        return int(self.random() < 0.6)

    def learn(self, step):
        self.seen[step.state] += 1
        self.expected = step.next_state

    def policy(self, state):
        return [0.4, 0.6]


def test_a_learner_acts_on_the_observation_that_it_was_told_comes_next():
    probes = {"facts": lambda seats: [[seat.rows, seat.surprises] for seat in seats]}
    for game, rows in ((BANDS, [20, 4]), (NOISY, [20, 20])):
        result = train(game, Diary(), 1, 500, runs=2, every=500, probes=probes, trace=0)
        assert result.facts.values[0, -1].T.tolist() == [rows, [0, 0]]
    assert (result.agent0_seen != result.agent1_seen).any()
    assert abs(result.agent0_seen.values[0] @ np.arange(20) / 500 - result.trace_state[0].mean()) < 0.15


@pytest.mark.parametrize(
    ("observe", "labels"),
    [
        (lambda degree, seat: {min(degree + 1, 19): 0.5, max(degree - 1, 0): 0.5}, tuple(range(20))),
        (lambda degree, seat: 100 - degree // 10, (99, 100)),
        (lambda degree, seat: "warm" if degree < 5 else "cold", ("warm", "cold")),
        (lambda degree, seat: 100 - degree // 10 if degree else "none", (99, 100, "none")),
        (lambda degree, seat: -degree, tuple(range(0, -20, -1))),
    ],
)
def test_the_order_of_observations(observe, labels):
    assert ROOM.observed(observe).observations == (labels, labels)


@pytest.mark.parametrize(
    ("observe", "message"),
    [
        (lambda degree, seat: [degree], "seat 0 in state 0.*hashable"),
        (lambda degree, seat: {0: 0.5, 1: 0.4}, "sum to 0.9"),
        (lambda degree, seat: {0: 1.5, 1: -0.5}, "negative"),
        (lambda degree, seat: {0: np.nan}, "NaN"),
        (lambda degree, seat: {}, "sum to 0"),
        (lambda degree, seat: np.nan if degree > 3 else degree, "gave nan"),
        (lambda degree, seat: random.random(), "two different answers"),
        (3, "observed: observe should be callable"),
    ],
)
def test_a_bad_function_is_refused(observe, message):
    with pytest.raises(ValueError, match=message):
        ROOM.observed(observe)


SOLVERS = {
    "team_optimum": exact.team_optimum,
    "value_iteration": lambda game, **more: exact.value_iteration(game, **more).value,
    "pareto_frontier": lambda game, **more: exact.pareto_frontier(game, 20, **more),
    "find_equilibria": lambda game, **more: exact.find_equilibria(game, starts=2, **more).payoff.values,
    "price_of_anarchy": lambda game, **more: exact.price_of_anarchy(game, starts=2, **more),
    "equilibrium_iteration": lambda game, **more: exact.equilibrium_iteration(game, steps=3, **more).value,
    "best_response": lambda game, **more: exact.best_response(game, exact.uniform_policy(game), 1, **more),
    "best_response_gain": lambda game, **more: exact.best_response_gain(
        game, exact.uniform_policy(game), **more
    ),
    "reply_values": lambda game, **more: exact.reply_values(game, exact.uniform_policy(game), 1, **more),
    "policy_gradient": lambda game, **more: (
        exact.policy_gradient(game, exact.uniform_policy(game), **more).mean
    ),
    "impulse_response": lambda game, **more: (
        exact.impulse_response(game, exact.uniform_policy(game), 1, **more).gain
    ),
}


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize(
    "game",
    [ROOM.observed(lambda degree, seat: degree % 3 if seat else degree), NOISY],
    ids=["digits", "noise"],
)
def test_a_solver_that_would_see_more_must_be_asked_to(game, name):
    with pytest.raises(ValueError, match=f"({name}.* would see the state|could use a memory).*informed=True"):
        SOLVERS[name](game)
    assert np.allclose(SOLVERS[name](game, informed=True), SOLVERS[name](ROOM))


def test_an_agent_that_sees_the_state_replies_to_one_that_does_not():
    policy = [np.full((20, 2), 0.5), exact.strategy(BANDS, lambda band: "on" if band < 2 else "off", 1)]
    reply = exact.best_response(BANDS, policy, 0, None)
    gain = exact.evaluate(BANDS, reply, None) - exact.evaluate(BANDS, policy, None)
    assert gain[0] == pytest.approx(exact.best_response_gain(BANDS, policy, None, informed=True)[0])
    assert gain[0] > 1 and (reply[1, :4] == policy[1]).all()
    assert exact.team_optimum(envs.heaters(thermometer_sd=0)) == exact.team_optimum(ROOM)


def test_a_policy_that_needs_more_sight_is_refused():
    informed = exact.value_iteration(BANDS, None, informed=True).policy
    with pytest.raises(ValueError, match="from another game"):
        exact.evaluate(BANDS, informed)
    with pytest.raises(ValueError, match="Agent 1 has 4 observations"):
        exact.evaluate(BANDS, informed.values)
    with pytest.raises(ValueError, match="Agent 1 has 4 observations"):
        train(BANDS, [agents.Fixed(own) for own in informed.values], 1)
    with pytest.raises(ValueError, match="joint policy needs a state that all agents see alike"):
        exact.evaluate(NOISY, np.full((20, 2, 2), 0.25))


def test_a_degree_is_not_taken_for_a_band_of_the_same_name():
    result = train(ROOM, agents.QLearning(), 200, 50, runs=1)
    for use in (exact.evaluate, lambda game, result: train(game, agents.Fixed(result.policy), 1, runs=1)):
        with pytest.raises(ValueError, match=r"has 20 states, and .* has 10 observations"):
            use(SEEN_ALIKE, result)
    seeing, blind = result.policy.sel(run=0, agent=0), np.full((4, 2), 0.5)
    value = exact.evaluate(ROOM, [seeing, np.full((20, 2), 0.5)])
    assert np.allclose(exact.evaluate(BANDS, [seeing, blind]), value)
    seated = train(BANDS, [agents.Fixed(seeing), agents.Fixed(blind)], 1, 50, runs=1)
    assert np.allclose(exact.evaluate(BANDS, seated), value)


@pytest.mark.parametrize("game", [BANDS, NOISY, SEEN_ALIKE], ids=["bands", "noise", "alike"])
def test_a_result_is_stored_scored_seated_and_trained_on(game, tmp_path):
    train(game, [agents.QLearning(), agents.WoLFPHC()], 300, 50, runs=4).to_netcdf(tmp_path / "result.nc")
    result = xr.load_dataset(tmp_path / "result.nc")
    values = exact.evaluate(game, result)
    assert values.sum("agent").mean() > exact.evaluate(game, exact.uniform_policy(game), 50).sum()
    seated = train(game, agents.Fixed(result.policy), 2000, 50, runs=4)
    assert np.allclose(seated.returns.mean("episode"), values, atol=1)
    assert np.allclose(exact.evaluate(game, [result.policy.sel(agent=seat) for seat in range(2)]), values)
    assert np.allclose(exact.evaluate(game, exact.with_exploration(game, result, 0)), values)
    again = train(game, [agents.QLearning(), agents.WoLFPHC()], 1, start=result)
    assert (again.earlier_steps == 15_000).all()
    warm = [agents.QLearning(initial_q=result.q[0, seat], alpha=0) for seat in range(2)]
    assert np.array_equal(train(game, warm, 1, 50, runs=1).q[0], result.q[0], equal_nan=True)
    assert "–" in overview(game, result)["best-response gain"].tolist()
    assert game.digest != ROOM.digest == game.fully_observed().digest


def test_learners_that_share_a_plan_need_only_see_alike():
    result = train(SEEN_ALIKE, agents.CorrelatedQ(), 200, 50, runs=2)
    assert result.joint_policy.shape == (2, 10, 2, 2)
    by_state = result.joint_policy.values[0].repeat(2, axis=0)
    assert np.allclose(exact.evaluate(SEEN_ALIKE, result)[0], exact.evaluate(ROOM, by_state, 50))
    for name in ("CentralisedQ", "CorrelatedQ", "NashQ", "AsymmetricQ", "EXORL", "Bargainer"):
        with pytest.raises(agents.UnsuitableGame, match=f"{name} cannot play.*see alike"):
            train(NOISY, agents.CATALOGUE[name]())


def test_self_play_and_sweeps_take_an_observed_game():
    played = self_play(BANDS, agents.QLearning(), 2, 3000, 50, runs=2)
    values = exact.evaluate(BANDS, played.latest).mean("run")
    assert values.sel(generation=1).sum() > values.sel(generation=0).sum()
    grid = {"thermometer_sd": [None, 3.0], "power_levels": [2, 3], "energy_cost": [0, 2]}
    swept = sweep(envs.heaters, agents.QLearning(), grid, episodes=200, steps=50, runs=3).exact.mean("run")
    clear, blurred = swept.sum("agent").sel(energy_cost=0).transpose("thermometer_sd", ...)
    assert (clear > blurred).all() and (swept.sel(energy_cost=2) < 1).all()


def test_a_loop_of_ones_own_and_pettingzoo_hand_on_observations():
    stepper = BANDS.env(0)
    assert (stepper.reset(), stepper.state) == ((9, 1), 9)
    env = parallel_env(BANDS, 30, "index")
    assert [env.observation_space(agent).n for agent in env.possible_agents] == [20, 4]
    assert env.reset(0)[0] == {"agent_0": 9, "agent_1": 1}
    policies = {"agent_0": lambda degree: int(degree < 11), "agent_1": lambda band: int(band < 3)}
    thermostats = [np.eye(2)[1 * (np.arange(20) < 11)], np.eye(2)[1 * (np.arange(20) < 15)]]
    assert list(env.evaluate(policies).values()) == pytest.approx(exact.evaluate(ROOM, thermostats, 30))
    noisy = parallel_env(NOISY, 400, "index")
    noisy.reset(0)
    errors = [
        np.array([*noisy.step({"agent_0": 1, "agent_1": 0})[0].values()]) - noisy.state() for _ in range(400)
    ]
    assert np.cov(np.transpose(errors)) == pytest.approx(np.eye(2) * (0.7**2 + 1 / 12), abs=0.12)
