"""A result knows how it was made, and can be scored and trained on, whichever release stored it."""

import importlib
import itertools
import signal
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from heaters_lib import (
    agents,
    envs,
    exact,
    interrupted,
    overview,
    read_sweep,
    schedules,
    self_play,
    stats,
    sweep,
    train,
)

ROOM = envs.heaters("cooperative")
FORMAT_1 = Path(__file__).parent / "format_1"


def flip(start=0, actions=(0, 1)):
    """Seat 0 is paid for naming the state. The start is always state number 0."""

    def step(state, actions):
        if actions[0] == state:
            yield 0.5, 1 - state, [1, 1]
            yield 0.5, state, [1, 1]
        else:
            yield 1.0, 1 - state, [0, 0]

    return envs.MarkovGame.from_step(step, start, [actions] * 2)


@pytest.fixture(scope="module")
def short():
    return train(ROOM, agents.QLearning(), 200, steps=30, runs=3, every=3000)


@pytest.mark.parametrize(
    "score",
    [
        exact.evaluate,
        exact.state_values,
        exact.action_values,
        exact.occupancy,
        exact.best_response_gain,
        lambda game, policy, **more: exact.reply_values(game, policy, 1, **more),
        lambda game, policy, **more: exact.evaluate(game, exact.with_exploration(game, policy, 0.3), **more),
        lambda game, policy, **more: exact.evaluate(
            game, exact.best_response(game, policy, 0, **more), **more
        ),
    ],
)
def test_a_result_and_all_that_is_made_from_it_keep_their_horizon(score, short, tmp_path):
    right = score(ROOM, short.policy.values[1], steps=30)
    short.to_netcdf(tmp_path / "result.nc")
    forms = [
        short.isel(run=1),
        short.policy[1],
        short.policy.sel(run=[1]).mean("run") * 1,
        short.policy_history.isel(time=-1, run=1),
        list(xr.load_dataset(tmp_path / "result.nc").policy[1]),
    ]
    for form in forms:
        np.testing.assert_allclose(score(ROOM, form), right, atol=1e-9)
    np.testing.assert_allclose(score(ROOM, short)[1], right, atol=1e-9)
    np.testing.assert_allclose(score(ROOM, short, steps=7)[1], score(ROOM, short.policy.values[1], steps=7))


def test_joined_results_keep_each_their_own_horizon(short):
    longer = train(ROOM, agents.QLearning(), 200, steps=60, runs=3)
    joined = xr.concat([short.policy, longer.policy], "experiment", coords="different", compat="equals")
    assert exact.occupancy(ROOM, joined).sum("state").values == pytest.approx(np.array([[30] * 3, [60] * 3]))
    for mixed in ([short.policy[0, 0], longer.policy[0, 1]], (short.policy + longer.policy) / 2):
        with pytest.raises(ValueError, match="different horizons"):
            exact.evaluate(ROOM, mixed)
        for made in (exact.with_exploration(ROOM, mixed, 0.1), exact.best_response(ROOM, mixed, 0, None)):
            assert np.asarray(exact.occupancy(ROOM, made, 5)).sum(axis=-1) == pytest.approx(5)
    with pytest.raises(ValueError, match="same states, runs and steps"):
        exact.evaluate(ROOM, [short.policy[:, 0], short.policy[::-1, 1]])
    found = exact.find_equilibria(ROOM, steps=None, starts=2)
    np.testing.assert_allclose(exact.evaluate(ROOM, found), found.payoff)


def test_the_tools_without_a_horizon_take_results_too(short):
    np.testing.assert_allclose(exact.credit(ROOM, short)[2], exact.credit(ROOM, short.policy.values[2]))
    soft = exact.with_exploration(ROOM, short, 0.5)
    for labelled, plain in zip(
        exact.policy_gradient(ROOM, soft), exact.policy_gradient(ROOM, soft.values[2]), strict=True
    ):
        np.testing.assert_allclose(labelled[2], plain)


def test_a_policy_is_read_by_its_states_labels():
    result = train(flip(0), agents.QLearning(), 50, 20, runs=2)
    assert exact.evaluate(flip(1), result).values == pytest.approx(20)
    assert (train(flip(1), agents.Fixed(result.policy), 1, 20, runs=2).returns == 20).all()
    with pytest.raises(ValueError, match="actions are 0, 1, and here they are 1, 0"):
        exact.evaluate(flip(0, (1, 0)), result)
    with pytest.raises(ValueError, match="has no one state 20"):
        exact.evaluate(envs.heaters(lowest=1), train(ROOM, agents.QLearning(), 1, 1, 1))


def test_tables_go_on_only_where_the_numbers_mean_the_same():
    result = train(flip(0), agents.QLearning(), 50, 20, runs=2)
    with pytest.raises(ValueError, match="numbers its states otherwise"):
        train(flip(1), agents.QLearning(), 1, runs=2, start=result)
    with pytest.raises(ValueError, match="actions are"):
        train(flip(0, (1, 0)), agents.QLearning(), 1, runs=2, start=result)
    elsewhere = flip(0).replace(start=[0, 1])
    assert (
        exact.evaluate(elsewhere, train(elsewhere, agents.QLearning(), 1, 20, 2, start=result)).min() > 19.9
    )


def test_a_policy_for_each_step_can_be_seated():
    def step(state, actions):
        yield (1, "ripe", [0]) if actions == ("sow",) else (1, "bare", [5 if state == "ripe" else 1])

    farm = envs.MarkovGame.from_step(step, "bare", [["reap", "sow"]])
    farmer = agents.Fixed(exact.value_iteration(farm, 5).policy[0])
    result = train(farm, farmer, 3, steps=5, runs=2, trace=0)
    assert (result.returns == 11).all() and (exact.evaluate(farm, result) == 11).all()
    assert overview(farm, result)["exact return"].tolist() == ["11.0 [11.0, 11.0]"]
    with pytest.raises(agents.LearnerError, match="more steps"):
        train(farm, farmer, 3, steps=6, runs=2)


def test_going_on_never_repeats_random_numbers_and_can_itself_be_repeated():
    def chain():
        result, returns = None, []
        for seed in (0, 0, 1, 0, 1):
            result = train(ROOM, agents.QLearning(epsilon=1), 4, runs=1, seed=seed, start=result)
            returns.append(tuple(result.returns.values.ravel()))
        return returns

    assert len(set(chain())) == 5 and chain() == chain()


def exploration(game, start=None, **size):
    """Seat 0's default epsilon at each tenth of a run."""
    probes = {"epsilon": lambda seats: seats[0].epsilon}
    result = train(game, agents.QLearning(), runs=1, every=1000, probes=probes, start=start, **size)
    return result, result.epsilon.values[0, 1:]


@pytest.mark.parametrize(
    ("game", "size"),
    [
        (ROOM, {"episodes": 1, "steps": 10_000}),
        (ROOM, {"episodes": 10_000, "steps": 1}),
        (ROOM, {"episodes": 20, "budget": 10**9}),
        (envs.grid_game(2), {"budget": 10_000}),
        (envs.grid_game(2), {"budget": 10_000, "episodes": 10**6}),
    ],
)
def test_the_default_exploration_fits_the_run(game, size):
    line = np.maximum(0.01, 1 - 0.99 * np.arange(1, 11) / 8)
    assert exploration(game, **size)[1] == pytest.approx(line, abs=0.002)


def test_going_on_explores_again_only_for_a_longer_run_than_all_before():
    first, _ = exploration(ROOM, budget=5000)
    second, same_length = exploration(ROOM, first, budget=5000)
    assert same_length == pytest.approx(0.01) and (second.earlier_steps == 5000).all()
    assert exploration(ROOM, second, budget=40_000)[1][0] == pytest.approx(1 - 0.99 * 0.269 / 0.8, abs=0.005)


def test_going_on_keeps_the_size_and_takes_the_new_settings(short):
    later = train(ROOM, agents.QLearning(), 2, start=short)
    assert (later.steps, later.runs) == (30, 3)
    first = train(envs.climbing(), agents.OAL(), 5, 20, 1, compiled=False)
    strict = train(envs.climbing(), agents.OAL(tolerance=1e-3), 1, start=first, compiled=False)
    assert 0 < (strict.agent0_value - strict.agent0_threshold).item() <= 1e-3


def test_policies_that_a_sweep_kept_are_read_by_their_labels():
    size = {"episodes": 50, "steps": 20, "runs": 2}
    swept = sweep(flip, agents.QLearning, {"start": [0, 1]}, summary=lambda _, result: result.policy, **size)
    for start in (0, 1):
        assert exact.evaluate(flip(1), swept.policy.sel(start=start)).values == pytest.approx(20)


def test_a_stored_sweep_keeps_what_guards_its_policies(tmp_path):
    def summary(game, result):
        return {"policy": result.policy, "joint_policy": result.joint_policy}

    game, grid = envs.chicken(), {"rule": ["republican", "utilitarian"]}
    sweep(game, agents.CorrelatedQ, grid, summary=summary, episodes=50, steps=10, runs=2, store=tmp_path)
    swept = read_sweep(tmp_path)
    assert exact.evaluate(game, swept).sum("agent")[1].values == pytest.approx(105)
    with pytest.raises(ValueError, match="shared draw"):
        exact.evaluate(game, swept.policy)
    with pytest.raises(ValueError, match="actions are"):
        exact.evaluate(game.replace(actions=[("dare", "swerve")] * 2), swept)


def test_a_sweep_keeps_each_policys_own_horizon_and_all_its_labels():
    def summary(game, result):
        return {"rest": exact.find_equilibria(game, 7, starts=1).policy, "q": result.q.sel(state=[11])}

    swept = sweep(ROOM, agents.QLearning, {"gamma": [0.9]}, summary=summary, episodes=1, steps=20, runs=1)
    assert exact.occupancy(ROOM, swept.rest, 7).sum() == pytest.approx(7)
    with pytest.raises(ValueError, match="give steps="):
        exact.evaluate(ROOM, swept.rest)


def test_ctrl_c_before_the_first_step_keeps_an_earlier_result_and_says_so():
    def impatient(seats):
        if seats[0].q.any():
            raise KeyboardInterrupt
        return 0

    class Hesitant(agents.QLearning):
        def start(self, seat):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as first:
        train(ROOM, agents.QLearning(), runs=1, every=200, probes={"impatient": impatient}, compiled=False)
    with pytest.raises(KeyboardInterrupt, match="an earlier call") as second:
        train(ROOM, Hesitant())
    assert interrupted() is first.value.result and not hasattr(second.value, "result")


def test_a_clock_is_carried_only_to_a_schedule_that_counts_the_same():
    def learner(clock):
        return agents.QLearning(alpha=schedules.Hyperbolic(clock=clock), epsilon=0.1)

    first = train(ROOM, learner("step"), 3, 10, 1, compiled=False)
    for clock, count in (("step", 60), ("episode", 3), ("visit", 30)):
        assert (
            train(ROOM, learner(clock), 3, 10, 1, compiled=False, start=first).agent0_alpha_clock.sum()
            == count
        )


def stopped(work):
    with pytest.raises(KeyboardInterrupt, match="interrupted") as caught:
        work()
    assert caught.value.result is interrupted() and interrupted().unfinished
    return interrupted()


@pytest.mark.parametrize(
    ("compiled", "runs", "episodes", "every"), [(True, 12, 2000, 10**5), (False, 2, 1, 100)]
)
def test_ctrl_c_leaves_every_run_with_what_it_had_learned(compiled, runs, episodes, every, tmp_path):
    learner, begun = agents.QLearning(epsilon=0.3), set()

    def press_once_all_have_learned(seats):
        if id(seats[0]) not in begun and seats[0].q.any():
            begun.add(id(seats[0]))
            if len(begun) == runs:
                signal.raise_signal(signal.SIGINT)
        return 0

    options = {"workers": 1, "compiled": compiled, "every": every}
    options["probes"] = {"press": press_once_all_have_learned}
    result = stopped(lambda: train(ROOM, learner, episodes, 10**6, runs, **options))
    assert (result.lengths.sum("episode") > 0).all() and not result.complete.all()
    assert (result.q.max(["agent", "state", "action"]) > 0).all()
    result.to_netcdf(tmp_path / "unfinished.nc")
    later = train(
        ROOM, learner.replace(alpha=0), 1, runs=runs, start=xr.load_dataset(tmp_path / "unfinished.nc")
    )
    assert later.q.values.tolist() == result.q.values.tolist() and "unfinished" not in later.attrs


def test_ctrl_c_leaves_the_generations_that_self_play_finished(monkeypatch):
    calls = itertools.count(1)

    def pressed_in_the_third_generation(*args, **options):
        if next(calls) == 6:  # one call for each seat
            options |= {"every": 100, "probes": {"press": lambda seats: signal.raise_signal(signal.SIGINT)}}
        return train(*args, **options)

    module = importlib.import_module("heaters_lib.training.self_play")
    monkeypatch.setattr(module, "train", pressed_in_the_third_generation)
    result = stopped(lambda: self_play(envs.rock_paper_scissors(), agents.QLearning(), 5, runs=2))
    assert result.generation.values.tolist() == [0, 1, 2] and result.reward[:, 1:].notnull().all()


def test_ctrl_c_leaves_the_cells_that_a_sweep_finished_with_their_horizon():
    summarised = []

    def summary(game, result):
        if summarised:
            raise KeyboardInterrupt
        summarised.append(exact.evaluate(game, result))
        return result.policy

    with pytest.raises(KeyboardInterrupt):
        sweep(ROOM, agents.QLearning, {"gamma": [0.5, 0.9]}, summary=summary, episodes=50, steps=30, runs=2)
    assert interrupted().finished.values.tolist() == [True, False]
    np.testing.assert_allclose(exact.evaluate(ROOM, interrupted().policy[0]), summarised[0])


def test_a_result_in_format_1_is_scored_and_trained_on():
    old = xr.load_dataset(FORMAT_1 / "room.nc")
    assert old.format == 1
    assert exact.evaluate(ROOM, old).values == pytest.approx(
        np.array([[43.716088, 43.716088], [43.716088, 43.716088]])
    )
    assert stats.plateau(old).mean() == pytest.approx(17.35)
    assert overview(ROOM, old).learner.tolist() == ["QLearning", "JAL"]
    kept = train(ROOM, [agents.QLearning(alpha=0), agents.JAL(alpha=0)], 2, runs=2, start=old)
    assert (kept.agent0_q == old.agent0_q).all() and (kept.agent1_joint_q == old.agent1_joint_q).all()
    better = train(ROOM, [agents.QLearning(), agents.JAL()], 2000, 50, runs=2, start=old)
    assert exact.evaluate(ROOM, better).sum("agent").min() > 0.99 * exact.team_optimum(ROOM, 50)
    with pytest.raises(ValueError, match="not a result of training in this game"):
        overview(envs.heaters("cooperative", decay=0.96), old)


def test_format_1_keeps_its_joint_policy_and_its_state_numbers():
    correlated = xr.load_dataset(FORMAT_1 / "chicken.nc")
    assert exact.evaluate(envs.chicken(), correlated).sum("agent").values == pytest.approx(10.5)
    old = xr.load_dataset(FORMAT_1 / "flip.nc")
    assert exact.evaluate(flip(0), train(flip(0), agents.QLearning(), 50, 20, 2, start=old)).min() > 19.9
    with pytest.raises(ValueError, match="has no state labels"):
        train(flip(1), agents.QLearning(), 1, runs=2, start=old)


class Superstitious(agents.Learner):
    """Draws a lucky number once, and lets one of its settings fade."""

    patience: float = 1.0
    bonus: float = 1.0
    history_dependent = True

    def start(self, seat):
        self.lucky, self.coin, self.prize = seat.generator().random(3), self.random(), 2 * self.bonus
        self.found = np.zeros(3)

    def act(self, now):
        self.patience /= 2
        self.found[:] = self.lucky[0] + self.coin, self.prize, self.patience
        return 0


@pytest.mark.parametrize("runs", [1, 3])
def test_going_on_keeps_what_was_drawn_and_settings_that_learning_changed(runs):
    size = {"episodes": 1, "steps": 1, "compiled": False}
    first = train(ROOM, Superstitious(), runs=runs, seed=5, **size)
    drawn = first.agent1_found.values[:, 0].tolist()
    assert "agent1_lucky" in first and "agent1_prize" not in first
    first = (
        first.drop_vars("agent1_lucky") if runs == 1 else first
    )  # as in results that were stored without it
    later = train(ROOM, Superstitious(), start=train(ROOM, Superstitious(), start=first, **size), **size)
    assert later.agent1_found.values.tolist() == [[own, 2, 1 / 8] for own in drawn]
    changed = train(ROOM, Superstitious(patience=6, bonus=5), start=later.isel(run=[-1]), **size)
    assert changed.agent1_found.values.tolist() == [[drawn[-1], 10, 3]]


def test_a_probe_may_have_any_name_that_the_result_does_not_use():
    names = ["action_gap", "agents", "trace_length", "axis"]
    result = train(ROOM, agents.Fixed(), 1, 1, 1, every=1, probes=dict.fromkeys(names, len), compiled=False)
    assert all((result[name] == 2).all() for name in names)
    for name in ("action", "agent0_q", "trace_state", "final_state"):
        with pytest.raises(ValueError, match="already uses"):
            train(ROOM, agents.Fixed(), 1, 1, 1, every=1, probes={name: len})
