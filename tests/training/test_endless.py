"""Play without end, plateaus that are the level at the end, and runs that settle only when they may."""

import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, exact, overview, schedules, stats, sweep, train

ROOM = envs.heaters(thermometer_sd=0.5)
STEADY = agents.QLearning(epsilon=0.2)


def lap(length=5, ends=False):
    """Round a track, and paid the place that is left."""

    def step(place, _):
        yield (
            1,
            (place + 1) % length + 9 * (ends and place == length - 1),
            [place],
            ends and place == length - 1,
        )

    return envs.MarkovGame.from_step(step, 0, [["run"]])


def test_windows_do_not_change_the_course_of_play():
    whole = train(ROOM, STEADY, 1, 600, runs=7)
    windows = train(ROOM, STEADY, 20, 30, runs=7, restart=False, every=100)
    assert windows.q.values.tolist() == whole.q.values.tolist()
    assert windows.final_state.equals(whole.final_state) and windows.sizes["time"] == 7
    assert windows.returns.sum("episode").equals(whole.returns.sum("episode"))


@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize("compiled", [True, False])
def test_the_state_carries_on_through_windows_endings_and_a_further_training(ends, compiled):
    first = train(lap(ends=ends), STEADY, 3, 3, 1, restart=False, trace=1, compiled=compiled)
    assert first.returns.values.ravel().tolist() == [3, 7, 6] and (first.lengths == 3).all()
    assert first.trace_state[0].values.tolist() == [3, 4, 0, 1] and first.final_state == 4
    later = train(lap(ends=ends), STEADY, budget=4, start=first, compiled=compiled)
    assert later.returns.values.ravel().tolist() == [5, 2] and later.complete.values.tolist() == [
        [True, False]
    ]
    anew = train(lap(ends=ends), STEADY, 2, start=first, restart=True, compiled=compiled)
    assert anew.returns.values.ravel().tolist() == [3, 3]


def test_the_exact_number_beside_a_window_is_that_of_the_long_run():
    game = lap(ends=True)
    shown = overview(game, train(game, STEADY, 5, 20, 1, restart=False), gains=False)
    assert shown.values.tolist() == [["QLearning", "40.0", "40.0"]]


def test_both_loops_agree_on_endless_play_with_endings_and_noise():
    game = envs.small_soccer().observed(lambda state, seat: {state[seat]: 0.9, "glare": 0.1})
    size = {"episodes": 8, "steps": 25, "runs": 6, "restart": False, "trace": 3, "until_stable": 20}
    assert train(game, agents.QLearning(), **size).identical(
        train(game, agents.QLearning(), compiled=False, **size)
    )


def test_one_episode_is_never_its_own_plateau():
    game = envs.prisoners_dilemma()
    for size in ({"episodes": 1}, {"budget": 3000}):
        result = train(game, agents.QLearning(), steps=2000, runs=3, **size)
        with pytest.raises(ValueError, match="restart=False"):
            stats.plateau(result)
        assert stats.plateau(result, last=1).equals(
            result.returns.isel(episode=0, drop=True).drop_vars("complete", errors="ignore")
        )
        assert overview(game, result).plateau.tolist() == ["–", "–"]
    swept = sweep(game, agents.QLearning, {"gamma": [0]}, episodes=20, steps=100, runs=3, restart=False)
    assert swept.plateau.mean() == pytest.approx(101.5, abs=3)
    with pytest.raises(ValueError, match="only 1 episodes"):
        stats.plateau(result, last=2)


@pytest.mark.parametrize(
    ("lengths", "level"), [([1] * 90 + [40] * 10, 99.5), ([40] * 80 + [1] * 20, 95.5), ([7] * 100, 95.5)]
)
def test_a_plateau_lies_in_the_last_tenth_of_both_episodes_and_steps(lengths, level):
    lengths = [*lengths[:-2], 20, 20] if lengths[0] == 1 else lengths
    result = xr.Dataset(
        {
            "returns": (("run", "episode", "agent"), np.arange(1.0, 101).reshape(1, -1, 1)),
            "lengths": (("run", "episode"), [lengths]),
        }
    )
    assert stats.plateau(result).item() == level


@pytest.mark.parametrize("compiled", [True, False])
def test_no_run_settles_while_the_default_exploration_still_fades(compiled):
    size = {"budget": 5000, "until_stable": 1, "runs": 2, "compiled": compiled}
    game = envs.prisoners_dilemma()
    assert (abs(train(game, agents.QLearning(), **size).settled_at - 4005) <= 5).all()
    halfway = agents.QLearning(epsilon=schedules.Linear(clock="run", duration=0.5))
    assert (abs(train(game, halfway, **size).settled_at - 2505) <= 5).all()
    assert (train(game, agents.QLearning(temperature=1), **size).settled_at < 100).all()


def test_settled_learners_have_found_what_a_full_training_finds():
    game = envs.prisoners_dilemma().with_memory().replace(discount=0.95)
    assert exact.evaluate(game, train(game, agents.QLearning(), until_stable=10_000, runs=8)).mean() > 1200
