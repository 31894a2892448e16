import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, exact, schedules, stats, train
from heaters_lib.testing import contract_games

ROOM = envs.heaters()
PAIR = [agents.QLearning(epsilon=0.2), agents.WoLFPHC(epsilon=0.2)]
SMALL = {"episodes": 30, "steps": 40}
ENDING = contract_games()[-1]


def test_the_loop_matches_q_learning_written_out_by_hand():
    learner = agents.QLearning(alpha=0.3, epsilon=0.5)
    result = train(ROOM, learner, episodes=1, steps=2000, runs=1, trace=0).isel(run=0)
    states, q = result.trace_state.values.astype(int), np.zeros((2, 20, 2))
    for t in range(2000):
        for i, target in enumerate((11, 14)):
            s, a, r = states[t], int(result.trace_action[t, i]), float(states[t + 1] == target)
            assert r == result.trace_reward[t, i]
            q[i, s, a] += 0.3 * (r + 0.9 * q[i, states[t + 1]].max() - q[i, s, a])
    assert q.max() > 1
    np.testing.assert_array_equal(result.q, q)


def test_a_run_depends_only_on_the_seed_and_its_number():
    many = train(ROOM, PAIR, **SMALL, runs=20, workers=2)
    xr.testing.assert_identical(many, train(ROOM, PAIR, **SMALL, runs=20, workers=1))
    xr.testing.assert_equal(many.isel(run=slice(5)), train(ROOM, PAIR, **SMALL, runs=5))
    other = train(ROOM, PAIR, **SMALL, runs=20, seed=1)
    assert len(np.unique(np.concatenate([many.returns, other.returns]), axis=0)) == 40


def test_a_generic_processor_gives_the_same_bits(tmp_path):
    script = (
        "import sys; from heaters_lib import agents, envs, train;"
        "train(envs.heaters(), [agents.QLearning(), agents.WoLFPHC()], 600, runs=3).to_netcdf(sys.argv[1])"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "r.nc"], env=generic, check=True)
    here = train(ROOM, [agents.QLearning(), agents.WoLFPHC()], 600, runs=3)
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "r.nc"), here)


def test_a_result_says_what_made_it_and_survives_netcdf(tmp_path):
    result = train(ENDING, PAIR, budget=300, runs=2, seed=7, trace=1, every=100)
    result.to_netcdf(tmp_path / "result.nc")
    loaded = xr.load_dataset(tmp_path / "result.nc")
    xr.testing.assert_identical(loaded, result)
    assert (loaded.seed, loaded.budget, loaded.game, loaded.learner1) == (7, 300, ENDING.name, repr(PAIR[1]))
    assert "numba" in loaded.versions


def test_sampled_returns_agree_with_exact_ones():
    policy = [np.random.default_rng(0).dirichlet(np.ones(count), 4) for count in (2, 3)]
    result = train(ENDING, [agents.Fixed(own) for own in policy], episodes=20_000, steps=12, runs=4)
    np.testing.assert_allclose(
        result.returns.mean(["run", "episode"]), exact.evaluate(ENDING, policy, 12), atol=0.04
    )
    assert result.lengths.mean() == pytest.approx(exact.occupancy(ENDING, policy, 12).sum(), rel=0.01)
    assert (result.policy.sel(agent=0, action=2) == 0).all()


@pytest.mark.parametrize(("terminal", "value", "length"), [(False, 1 + 0.5 + 0.25, 1), (True, 1, 1)])
def test_a_cut_off_bootstraps_and_a_terminal_outcome_does_not(terminal, value, length):
    game = envs.MarkovGame.from_arrays([[[1]]], 1, [1], [terminal], discount=0.5)
    result = train(game, agents.QLearning(alpha=1), episodes=3, steps=1, runs=1, compiled=False)
    assert result.q.item() == value and (result.lengths == length).all()


def test_a_budget_counts_steps_across_episodes():
    result = train(ENDING, PAIR, budget=5000, runs=7)
    assert (result.lengths.sum("episode") == 5000).all()
    assert (result.returns.isnull() == (result.lengths == 0)).all() and result.returns.isnull().any()
    assert stats.plateau(result).notnull().all()
    assert train(ROOM, PAIR, budget=1100, runs=1).lengths.values.tolist() == [[500, 500, 100]]
    xr.testing.assert_identical(result, train(ENDING, PAIR, budget=5000, runs=7, workers=1))


def test_snapshots_start_untrained_and_end_with_the_final_policy():
    result = train(ROOM, PAIR, **SMALL, runs=2, every=500)
    assert result.time.values.tolist() == [0, 500, 1000, 1200]
    assert (result.policy_history.isel(time=0) == 0.5).all()
    np.testing.assert_array_equal(result.policy_history.isel(time=-1), result.policy)


def test_training_goes_on_from_earlier_tables_and_clocks():
    first = train(ROOM, agents.WoLFPHC(), **SMALL, runs=2)
    frozen = agents.WoLFPHC(alpha=0, delta_win=0, delta_lose=0)
    second = train(ROOM, frozen, **SMALL, runs=2, seed=1, start=first)
    third = train(ROOM, frozen, **SMALL, runs=2, seed=2, start=second)
    xr.testing.assert_equal(third.q, first.q)
    assert (third.earlier_steps == 2400).all() and third.continued_from
    with pytest.raises(ValueError, match="keep its kind"):
        train(ROOM, agents.QLearning(), **SMALL, runs=2, start=first)
    with pytest.raises(ValueError, match="holds 2 runs"):
        train(ROOM, frozen, **SMALL, runs=3, start=first)
    with pytest.raises(ValueError, match="had shape"):
        train(ENDING, frozen, **SMALL, runs=2, start=first)


class Watcher(agents.Fixed):
    sees = ("actions", "rewards", "clock", "leader", "signal")

    def start(self, seat):
        super().start(seat)
        self.acting, self.learning = np.zeros(5), np.zeros(5)

    def act(self, now):
        self.acting[:] = (
            now.signal,
            float(now.leader_action),
            float(now.step),
            float(now.episode),
            float(now.horizon),
        )
        return int(self.random() * self.strategy.shape[1])

    def learn(self, step):
        self.learning[0], self.learning[1], self.learning[2] = step.joint, step.others, step.actions[2]
        self.learning[3], self.learning[4] = step.rewards[1], step.step


def test_each_sight_delivers_what_it_promises():
    game = contract_games()[4].restarting()
    result = train(game, Watcher(), episodes=3, steps=7, runs=12, trace=2)
    actions = result.trace_action.sel(step=6).values.astype(int)
    first, middle = result.agent0_acting.values, result.agent1_acting.values
    assert (first[:, 0] == middle[:, 0]).all() and len(set(first[:, 0])) == 12
    assert (first[:, 1] == -1).all() and (middle[:, 1] == actions[:, 0]).all()
    assert (middle[:, 2:] == [6, 2, 7]).all()
    joint, others = np.ravel_multi_index(actions.T, (2, 3, 2)), actions[:, 0] * 2 + actions[:, 2]
    expected = [joint, others, actions[:, 2], result.trace_reward.sel(step=6, agent=1), [6] * 12]
    np.testing.assert_array_equal(result.agent1_learning.T, expected)


class Planner(agents.Learner):
    sees = ("signal",)
    plan: tuple[float, ...] = (0.5, 0.25, 0.25, 0.0)

    def start(self, seat):
        self.me = seat.index

    def act(self, now):
        return divmod(agents.sample(self.plan, now.signal), 2)[self.me]

    def policy(self, state):
        return self.plan.reshape(2, 2).sum(axis=1 - self.me)

    def joint_policy(self, state):
        return self.plan


@pytest.mark.parametrize("partner", [Planner(), Planner(plan=(0, 0.3, 0.3, 0.4)), agents.Fixed([0.2, 0.8])])
def test_the_joint_policy_is_what_is_really_played(partner):
    game = envs.matrix_game([[6, 2], [7, 0]], [[6, 7], [2, 0]])
    result = train(game, [Planner(), partner], episodes=1, steps=40_000, runs=1, trace=0)
    played = np.histogram2d(*result.trace_action[0, :-1].T, bins=2)[0] / 40_000
    np.testing.assert_allclose(result.joint_policy[0, 0], played, atol=0.01)


def test_scoring_the_marginals_of_correlated_play_is_refused():
    result = train(envs.chicken(), Planner(), episodes=1, steps=1, runs=1, every=1)
    for joint in (result, result.joint_policy, result.joint_policy_history.isel(time=0)):
        assert exact.evaluate(envs.chicken(), joint).sum() == 10.5
    for marginals in (result.policy.isel(run=0), list(result.policy[0]), result.policy_history):
        with pytest.raises(ValueError, match="joint_policy"):
            exact.evaluate(envs.chicken(), marginals)
    with pytest.raises(ValueError, match="shared draw"):
        exact.policy_gradient(envs.chicken(), result)
    trembling = exact.with_exploration(envs.chicken(), result, 0.2)[0, 0]
    assert trembling.values == pytest.approx(np.array([[0.45, 0.25], [0.25, 0.05]]))
    assert not train(envs.chicken(), Planner(plan=(0.25,) * 4), 1, 1, 1).policy.attrs


@pytest.mark.parametrize(("clock", "ticks"), [("episode", 2), ("step", 14), ("state", 14), ("visit", 14)])
def test_each_clock_ticks_when_it_should(clock, ticks):
    learner = agents.QLearning(alpha=schedules.Hyperbolic(clock=clock), epsilon=0)
    game = envs.MarkovGame.from_arrays([[[1]]], 1, [1])
    probes = {"alpha": lambda seats: seats[0].alpha}
    result = train(game, learner, episodes=3, steps=5, runs=1, every=15, probes=probes, compiled=False)
    assert result.alpha[0, -1] == 1 / (ticks + 1)


def test_one_over_visits_averages_the_rewards():
    learner = agents.QLearning(alpha=schedules.Hyperbolic(clock="visit"), gamma=0, epsilon=1)
    result = train(ROOM, learner, episodes=1, steps=3000, runs=1, trace=0).isel(run=0, agent=0)
    chosen = (result.trace_state == 11) & (result.trace_action == 1)
    assert result.q[11, 1] == pytest.approx(float(result.trace_reward[chosen].mean()))


def test_ctrl_c_ends_training_and_its_threads():
    workers, first = set(), threading.Lock()

    def press(seats):
        if threading.current_thread() is not threading.main_thread():
            workers.add(threading.current_thread())
            if first.acquire(blocking=False):
                signal.raise_signal(signal.SIGINT)
        return 0

    with pytest.raises(KeyboardInterrupt):
        train(ROOM, PAIR, episodes=1, steps=10**10, workers=2, every=10**6, probes={"press": press})
    for thread in list(workers):
        thread.join(180)  # seconds, which only a failing test waits out
    assert workers and not any(thread.is_alive() for thread in workers)


def test_a_lack_of_memory_during_training_is_not_blamed_on_a_learner(monkeypatch):
    def refuse(size, what):
        if size > 10_000:
            raise ValueError(f"{what} needs too much")

    monkeypatch.setattr("heaters_lib.training.batch.require_memory", refuse)
    with pytest.raises(ValueError, match="budget=5000 needs too much"):
        train(ENDING, PAIR, budget=5000, runs=1)


def test_turning_numba_off_runs_the_same_as_plain_python():
    script = (
        "from heaters_lib import agents, envs, exact, train;"
        "pair = agents.NashQ(), agents.Bargainer(samples=2);"
        "print(train(envs.chicken(), pair, 20, 5, 2).returns.values.tolist(),"
        "round(exact.minimax_iteration(envs.matching_pennies(), 1).value, 9) == 0)"
    )
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.run(
        [sys.executable, "-c", script], env=plain, check=True, capture_output=True, text=True
    )
    here = train(envs.chicken(), [agents.NashQ(), agents.Bargainer(samples=2)], 20, 5, 2)
    assert printed.stdout == f"{here.returns.values.tolist()} True\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": 0}, "episodes should be greater"),
        ({"steps": 2.5}, "steps should be a valid integer"),
        ({"runs": True}, "runs should be a number"),
        ({"seed": -1}, "seed should be greater"),
        ({"episode": 5}, "Did you mean 'episodes'"),
        ({"episodes": 10**13}, "episodes=10000000000000 needs about"),
        ({"runs": 10**12}, "runs=1000000000000 with"),
        ({"episodes": 10**5, "steps": 10**5, "every": 1}, "every=1 needs about"),
        ({"episodes": 5, "trace": 5}, "past the last episode"),
        ({"probes": {"x": len}}, "need every="),
        ({"probes": {"policy": len}, "every": 5}, "already uses"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        train(ROOM, PAIR, **options)


def test_bad_line_ups_are_refused():
    with pytest.raises(ValueError, match="2 seats, but 1"):
        train(ROOM, PAIR[:1])
    with pytest.raises(TypeError, match=r"pass QLearning\(\)"):
        train(ROOM, agents.QLearning)
    with pytest.raises(TypeError, match="'QLearning' is not a learner"):
        train(ROOM, "QLearning")
    with pytest.raises(ValueError, match="game should be an instance of MarkovGame"):
        train("room", PAIR)
