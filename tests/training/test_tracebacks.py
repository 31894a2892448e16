"""A mistake in a learner shows the user's lines, and none of ours."""

import functools
import traceback

import numpy as np
import pytest

from heaters_lib import agents, envs, self_play, sweep, train
from heaters_lib.training import results

GAME = envs.chicken()


class Sound(agents.Learner):
    alpha: float = 0.1

    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))

    def act(self, now):
        return 0

    def policy(self, state):
        return agents.greedy(self.q[state])


class Misspells(Sound):
    def learn(self, step):
        self.q[0, 0] += self.alhpa


class Overruns(Sound):
    def learn(self, step):
        self.q[int(self.q[0, 0] > 500), 0] += 1


class Miscounts(Sound):
    def act(self, now):
        return 2


class StartsBadly(Sound):
    def start(self, seat):
        self.q = np.zeros(seat.state)


class ReportsBadly(Sound):
    def policy(self, state):
        return np.stack([self.q, [1]])


class HoldsADict(Sound):
    def start(self, seat):
        self.q = {}


class Imports(Sound):
    def learn(self, step):
        import json  # noqa: F401


class Stops(Sound):
    def start(self, seat):
        raise KeyboardInterrupt


def shown(kind, function, *args, **options):
    """What a script would print."""
    with pytest.raises(kind) as caught:
        function(*args, **options)
    text = "".join(traceback.format_exception(caught.value))
    assert {frame.filename for frame in traceback.extract_tb(caught.tb)} == {__file__}
    assert text.count("Traceback") == 1 and len(text.splitlines()) < 15
    return text


@pytest.mark.parametrize(
    ("learner", "compiled", "kind", "words"),
    [
        (Misspells, True, agents.LearnerError, ["+= self.alhpa", "Did you mean 'alpha'?"]),
        (Misspells, False, AttributeError, ["+= self.alhpa", "Did you mean 'alpha'?"]),
        (Overruns, True, agents.LearnerError, ["> 500), 0] += 1", "IndexError"]),
        (Overruns, False, IndexError, ["> 500), 0] += 1"]),
        (Miscounts, True, agents.LearnerError, ["return 2", "integers 0 to 1"]),
        (Miscounts, False, ValueError, ["In Miscounts", "def act(self, now)", "integers 0 to 1"]),
        (StartsBadly, True, AttributeError, ["np.zeros(seat.state)", "Did you mean 'states'?"]),
        (ReportsBadly, True, ValueError, ["np.stack("]),
        (HoldsADict, True, TypeError, ["HoldsADict: self.q is {}"]),
        (Imports, True, agents.LearnerError, ["import json", "cannot be compiled"]),
        (Stops, True, KeyboardInterrupt, ["raise KeyboardInterrupt"]),
    ],
)
def test_a_mistake_shows_only_the_users_lines(learner, compiled, kind, words):
    text = shown(kind, train, GAME, learner(), episodes=2, runs=1, compiled=compiled)
    assert [word for word in words if word not in text] == []


def test_sweeps_and_self_play_add_no_frames():
    text = shown(AttributeError, sweep, GAME, StartsBadly, {"alpha": [0.5]})
    assert text.count("Did you mean 'states'?") == 1 and "In the sweep's cell" in text
    assert "self.q is {}" in shown(TypeError, self_play, GAME, HoldsADict())


@pytest.mark.parametrize(
    ("kind", "mistake", "words"),
    [
        (TypeError, lambda: Sound(alhpa=1), "Did you mean 'alpha'?"),
        (ValueError, lambda: Sound().replace(gamma=2), "less than or equal to 1"),
        (TypeError, lambda: type("Built", (Sound,), {"__init__": None}), "needs no __init__"),
        (ValueError, lambda: type("Nosy", (Sound,), {"sees": "reward"}), "Did you mean 'rewards'?"),
    ],
)
def test_defining_or_making_a_learner_adds_no_frames(kind, mistake, words):
    assert words in shown(kind, mistake)


def test_a_name_that_exists_is_not_offered_for_itself():
    class Peeks(Sound):
        def start(self, seat):
            self.q = seat.payoffs

    with pytest.raises(AttributeError, match="needs sees") as caught:
        train(GAME, Peeks())
    assert not hasattr(caught.value, "__notes__")


def test_the_cause_that_a_learner_gave_is_kept():
    class Blames(Sound):
        def learn(self, step):
            import json

            raise ValueError("no") from json.JSONDecodeError("why", "", 0)

    with pytest.raises(agents.LearnerError) as caught:
        train(GAME, Blames(), episodes=1, runs=1)
    assert "why" in str(caught.value.__cause__)


def test_a_fault_of_the_librarys_keeps_its_frames_beneath_a_users_line(monkeypatch):
    def summary(game, result):
        monkeypatch.setattr(results, "versions", None)
        return train(game, Sound(), episodes=1, steps=1, runs=1, compiled=False)

    with pytest.raises(TypeError) as caught:
        sweep(GAME, Sound, {"alpha": [0.5]}, episodes=1, runs=1, summary=summary)
    frames = traceback.extract_tb(caught.tb)
    assert frames[1].name == "summary" and frames[-1].filename == results.__file__


def test_a_fault_in_another_package_is_not_taken_for_the_users(monkeypatch):
    monkeypatch.setattr(results, "versions", functools.partial(pytest.approx, {1}))
    with pytest.raises(TypeError) as caught:
        train(GAME, Sound(), episodes=1, steps=1, runs=1, compiled=False)
    assert results.__file__ in [frame.filename for frame in traceback.extract_tb(caught.tb)]


def test_a_fault_of_the_librarys_keeps_its_frames(monkeypatch):
    monkeypatch.setattr(results, "versions", None)
    with pytest.raises(TypeError) as caught:
        train(GAME, Sound(), episodes=1, steps=1, runs=1, compiled=False)
    assert traceback.extract_tb(caught.tb)[-1].filename == results.__file__
