import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import xarray as xr
from distributed import Client, LocalCluster

from heaters_lib import agents, envs, read_sweep, stats, sweep, train

SIZE = {"episodes": 30, "steps": 20, "runs": 3}
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},  # for its health check, which always listens
}

CELL = """
import numpy as np
from heaters_lib import agents, schedules

SCALE = 1.0

def scaled(reward):
    return SCALE * reward

class Mine(agents.Learner):
    alpha: schedules.Rate = 0.1
    epsilon: schedules.Chance = schedules.Hyperbolic(scale=5)
    reach: int = 0

    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))

    def act(self, now):
        return agents.epsilon_greedy(self.q[now.state + self.reach], self.random(), self.epsilon)

    def learn(self, step):
        self.q[step.state, step.action] += self.alpha * scaled(step.reward)

    def policy(self, state):
        return agents.greedy(self.q[state])

def values(game, result):
    return result.q
"""


def notebook():
    scope = {"__name__": "__main__"}
    exec(CELL, scope)
    return scope


@pytest.fixture(scope="module")
def client():
    """If its worker dies, a sweep fails and does not wait for another."""
    options = LOOPBACK | {"scheduler_kwargs": LOOPBACK["scheduler_kwargs"] | {"allowed_failures": 0}}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_local_result_and_shares_its_store(client, tmp_path):
    grid = {
        "alpha": [0.1, 0.3, 0.5, 0.7, 0.9],
        "decay": [0.9, 0.92, 0.94, 0.95, 0.96],
    }  # more than one refill
    sweep(envs.heaters, agents.QLearning, grid | {"alpha": [0.1]}, store=tmp_path, **SIZE)
    remote = sweep(envs.heaters, agents.QLearning, grid, client=client, store=tmp_path, **SIZE)
    xr.testing.assert_identical(remote, sweep(envs.heaters, agents.QLearning, grid, **SIZE))
    xr.testing.assert_identical(remote, read_sweep(tmp_path))


def test_a_learner_from_a_notebook_runs_on_workers_and_edits_take_effect(client):
    scope = notebook()
    call = {"game": envs.heaters(), "learners": scope["Mine"], "grid": {"alpha": [0.1, 0.5, 0.9]}}
    call |= SIZE | {"summary": scope["values"]}
    first = sweep(**call, client=client)
    xr.testing.assert_identical(first, sweep(**call))
    assert first.q.max() > 0
    scope["SCALE"] = 2.0
    xr.testing.assert_equal(sweep(**call, client=client).q, 2 * first.q)


def test_a_summary_may_train_too(client):
    def challenged(game, result):
        lineup = [agents.Fixed(result.policy.values[:, 0]), agents.QLearning()]
        return stats.plateau(train(game, lineup, **SIZE))

    call = {"game": envs.heaters(), "learners": agents.QLearning, "grid": {"alpha": [0.5]}} | SIZE
    local = sweep(**call, summary=challenged)
    xr.testing.assert_identical(sweep(**call, summary=challenged, client=client), local)


def test_a_mistake_on_a_worker_names_its_line_and_cell(client):
    with pytest.raises(agents.LearnerError, match=r"IndexError[\s\S]*line 19[\s\S]*cell reach=50"):
        sweep(envs.heaters(), notebook()["Mine"], {"reach": [50]}, client=client, **SIZE)


def test_a_worker_with_other_code_is_refused(client, monkeypatch):
    monkeypatch.setattr("heaters_lib.training.sweeps.cell._LIBRARY_CODE", "edited")
    with pytest.raises(RuntimeError, match="worker has other library code"):
        sweep(envs.heaters(), agents.QLearning, {"alpha": [0.5]}, client=client, **SIZE)


def test_a_killed_worker_loses_nothing(tmp_path):
    """Its end, however that comes, starts a worker in this process. So the sweep never waits in vain."""
    here = os.getpid()

    def summary(game, result):
        if os.getpid() != here and game.settings["decay"] == 0.94:
            os._exit(9)
        return stats.plateau(result)

    call = {"game": envs.heaters, "learners": agents.QLearning(), "summary": summary} | SIZE
    call |= {"grid": {"decay": [0.9, 0.92, 0.94, 0.95, 0.96]}}
    command = [sys.executable, "-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads=1"]
    command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **LOOPBACK) as cluster,
        Client(cluster) as client,
        subprocess.Popen([*command, cluster.scheduler_address]) as doomed,
        ThreadPoolExecutor(1) as pool,
    ):
        pool.submit(lambda: (doomed.wait(), cluster.scale(1)))
        try:
            remote = sweep(**call, client=client, store=tmp_path)
            assert doomed.returncode == 9
        finally:
            doomed.kill()
    xr.testing.assert_identical(remote, sweep(**call))


def test_workers_in_this_process_leave_a_notebooks_class_alone():
    scope = notebook()
    learn = scope["Mine"].learn
    with LocalCluster(n_workers=1, processes=False, **LOOPBACK) as cluster, Client(cluster) as client:
        sweep(envs.heaters(), scope["Mine"], {"alpha": [0.5]}, client=client, **SIZE)
    assert scope["Mine"].learn is learn


def test_an_address_is_not_a_client():
    with pytest.raises(TypeError, match=r"should be a dask\.distributed\.Client"):
        sweep(envs.heaters(), agents.QLearning, {"alpha": [0.5]}, client="scheduler", **SIZE)
