import numba
import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, overview, sweep, train
from heaters_lib.compiler.vectors import greedy_at_once
from heaters_lib.testing import contract_games

ENDING, GLIMPSED = contract_games()[-1], contract_games()[5]
DILEMMA = envs.prisoners_dilemma().with_memory().replace(discount=0.5)
STEADY = agents.QLearning(epsilon=0.3)


def last_change(history, patience):
    """By the definition, from the policy after every step."""
    greedy, changed = history.argmax(axis=-1), 0
    for time in range(1, len(greedy)):
        changed = time if (greedy[time] != greedy[time - 1]).any() else changed
        if time - changed == patience:
            return changed
    return np.nan


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("game", "learners"),
    [
        (DILEMMA, STEADY),
        (ENDING, [agents.WoLFPHC(epsilon=0.3), agents.JAL(epsilon=0.3)]),
        (GLIMPSED, [STEADY, agents.Fixed()]),
    ],
    ids=["dilemma", "ending", "observed"],
)
def test_a_run_ends_as_the_definition_says_and_is_the_start_of_a_longer_one(game, learners, compiled):
    size = {"budget": 400, "steps": 30, "runs": 7}
    whole = train(game, learners, every=1, **size)
    for patience in (1, 30, 130):
        result = train(game, learners, until_stable=patience, compiled=compiled, **size)
        expected = np.array([last_change(history, patience) for history in whole.policy_history.values])
        assert np.array_equal(result.settled_at, expected, equal_nan=True)
        played = result.lengths.sum("episode")
        assert (played == np.nan_to_num(expected + patience, nan=400)).all()
        assert np.array_equal(result.policy, whole.policy_history.sel(time=played))
        assert (result.returns == whole.returns).where(result.complete, True).all()


def test_runs_need_no_memory_for_steps_that_they_never_take(tmp_path):
    for size in ({"budget": 10**15, "steps": 10**15}, {"budget": 10**15}, {"episodes": 10**12}):
        result = train(DILEMMA, STEADY, until_stable=2000, trace=0 if len(size) == 1 else None, **size)
        assert result.settled_at.notnull().all() and result.nbytes < 10**6
        assert np.allclose(result.returns.sum("episode") / result.lengths.sum("episode"), 1.45, atol=0.3)
        assert overview(DILEMMA, result)["exact return"].eq("–").all() == ("steps" in size)
    result.to_netcdf(tmp_path / "result.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "result.nc"), result)
    xr.testing.assert_identical(result, train(DILEMMA, STEADY, 10**12, until_stable=2000, trace=0, workers=1))


def test_the_final_state_is_the_last_of_the_trace():
    result = train(envs.heaters(), STEADY, 1, 10_000, until_stable=200, trace=0)
    last = result.trace_state.sel(step=result.lengths.sum("episode"))
    assert (result.final_state == last).all() and len(set(result.lengths.values.flat)) > 1


class Elsewhere(agents.QLearning):
    """At step 50 it changes its mind about a state that it never enters, and `q` does not show it."""

    epsilon: float = 0.3

    def start(self, seat):
        super().start(seat)
        self.time = 0

    def learn(self, step):
        self.time += 1

    def policy(self, state):
        return (0.0, 1.0) if state == 0 and self.time >= 50 else (1.0, 0.0)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_change_in_another_state_is_noticed_before_the_run_ends(compiled):
    result = train(envs.heaters(), Elsewhere(), 1, 500, runs=1, until_stable=60, compiled=compiled)
    assert (result.settled_at.item(), result.lengths.item()) == (60, 120)


class Forgetful(Elsewhere):
    def policy(self, state):
        return self.q[99 if state == 0 and self.time >= 55 else state] + 0.5


def test_a_policy_that_fails_in_the_last_survey_is_quoted():
    with pytest.raises(agents.LearnerError, match=r"self.q\[99 if"):
        train(envs.heaters(), Forgetful(), 1, 500, runs=7, until_stable=60)


@pytest.mark.parametrize("name", agents.CATALOGUE)
def test_every_learner_settles_or_refuses(name):
    kind, own = agents.CATALOGUE[name], np.array([[0.3, 0.0], [0.9, 0.4]])
    if kind.history_dependent is True:
        with pytest.raises(ValueError, match=f"{name}'s play depends on history"):
            train(envs.matrix_game(own, own), kind(), until_stable=10)
    else:
        result = train(envs.matrix_game(own, own), kind(), 50, 100, runs=3, until_stable=500)
        assert (result.lengths.sum("episode") == result.settled_at + 500).all()


def test_a_sweep_keeps_when_each_run_settled():
    swept = sweep(DILEMMA, STEADY.replace, {"alpha": [0, 0.1]}, episodes=50, runs=3, until_stable=500)
    assert (swept.settled_at.sel(alpha=0) == 0).all() and (swept.settled_at.sel(alpha=0.1) > 0).all()


class Ranked(agents.QLearning):
    def policy(self, state):
        return agents.greedy(-self.q[state])


class Reversed(agents.QLearning):
    def policy(self, state):
        return agents.greedy(self.q[state])[::-1]


@pytest.mark.parametrize("actions", [4, 7, 17, 63])
@pytest.mark.parametrize("kind", [agents.QLearning, Ranked, Reversed])
def test_the_quick_ways_to_a_greedy_action_agree_with_python(kind, actions):
    game = envs.matrix_game(np.random.default_rng(actions).integers(-3, 3, actions))  # with ties
    learner = kind(alpha=1, epsilon=0.5)
    both = [train(game, learner, budget=2000, runs=3, until_stable=60, compiled=way) for way in (True, False)]
    assert both[0].identical(both[1]) and (both[0].settled_at > 0).any()


def test_vectors_find_the_first_of_the_largest_and_leave_nan_to_the_loop():
    @numba.njit(_nrt=False)  # so that its row counts no references, like that of a learner's table
    def found(row):
        return greedy_at_once(row, 13)

    table = np.random.default_rng(0).choice(
        [-np.inf, -1, 0, 2, np.nan], (500, 13), p=[0.4, 0.3, 0.2, 0.08, 0.02]
    )
    assert list(map(found, table)) == np.where(np.isnan(table).any(axis=1), -1, table.argmax(axis=1)).tolist()


def test_a_passing_nan_is_refused_though_greedy_is_left_out():
    class Stumbling(Ranked):
        def act(self, now):
            return 0

        def learn(self, step):
            self.q[0, 0] = np.nan if self.alpha_clock.sum() == 3000 else 0.0

    with pytest.raises(agents.LearnerError, match="NaN"):
        train(envs.chicken(), Stumbling(epsilon=0.1), budget=9000, runs=1, until_stable=5000)
