import sys
import types

import matplotlib.pyplot as plt
import pytest
import xarray as xr

from heaters_lib import agents, envs, schedules, train
from heaters_lib.explorer import Explorer

SIZE = {"episodes": 25, "runs": 3}


class Fussy(agents.Fixed):
    patience: schedules.Rate = 0.33

    def check(self):
        if self.patience == 0.5:
            raise ValueError("<b>not</b> a half")


def test_every_control_reaches_the_experiment_and_redraws():
    figures = plt.get_fignums()
    explorer = Explorer(**SIZE)
    first, second = explorer.seats
    pictures = {bytes(explorer.picture.value)}
    room = {"target1": 10, "target2": 13, "decay": 0.96, "noise_sd": 0.5, "reward": "soft"}
    moves = [(explorer.room[name], value) for name, value in room.items()]
    moves += [
        (first.sliders["alpha"], 0.1),
        (second.sliders["epsilon"], 5),
        (second.sliders["delta_win"], 0.01),
    ]
    for control, value in moves:
        control.value = value
        pictures.add(bytes(explorer.picture.value))
    assert len(pictures) == 1 + len(moves)
    learners = [
        agents.QLearning(alpha=0.1, epsilon=schedules.Hyperbolic(scale=1)),
        agents.WoLFPHC(alpha=0.9, delta_win=0.01, epsilon=schedules.Hyperbolic(scale=5)),
    ]
    game = envs.heaters("mixed", "soft", targets=(10, 13), decay=0.96, noise_sd=0.5)
    xr.testing.assert_identical(explorer.result, train(game, learners, trace=24, **SIZE))
    assert plt.get_fignums() == figures


def test_every_learner_on_the_menu_plays():
    explorer = Explorer(**SIZE)
    seat = explorer.seats[0]
    for name in seat.choice.options:
        seat.choice.value = name
        assert explorer.result is not None, explorer.status.value
        assert explorer.result.attrs["learner0"].startswith(f"{name}(")


def test_the_ends_of_the_sliders_draw():
    explorer = Explorer(agents.Fixed(), **SIZE)
    for name, value in [("target1", 14), ("noise_sd", 0), ("target2", 0), ("decay", 0.9), ("target1", 0)]:
        explorer.room[name].value = value
        assert explorer.result is not None, explorer.status.value


def test_an_own_learner_gets_sliders_and_its_error_is_shown_as_text():
    explorer = Explorer({"<i>$_$": Fussy()}, **SIZE)
    slider = explorer.seats[0].sliders["patience"]
    assert slider.value == 0.33 and "&lt;i&gt;$_$" in explorer.scores.value
    slider.value = 0.5
    assert "&lt;b&gt;not" in explorer.status.value
    assert explorer.result is None and explorer.picture.layout.display == "none"
    slider.value = 0.7
    assert explorer.learners[0].patience == 0.7 and explorer.picture.layout.display is None


@pytest.mark.parametrize(
    ("learners", "message"),
    [(agents.QLearning, "should be one or more learners"), ([Fussy(), Fussy()], "one name")],
)
def test_a_bad_menu_is_refused(learners, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Explorer(learners)


@pytest.fixture(scope="module")
def shared():
    return Explorer(**SIZE)


def trained(explorer):
    """Each dial, with the number that it stands for in the experiment."""
    settings, (first, second) = explorer.game.settings, explorer.learners
    numbers = dict(zip(("target1", "target2"), settings["targets"], strict=True)) | dict(settings)
    numbers |= {"alpha": first.alpha, "epsilon": first.epsilon.scale, "delta_win": second.delta_win}
    dials = explorer.room | explorer.seats[1].sliders | explorer.seats[0].sliders
    return {name: (dials[name], numbers[name]) for name in dials.keys() & numbers.keys()}


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("alpha", "0.4", "0.4"),
        ("delta_win", " 1e-4 ", "0.0001"),
        ("epsilon", "1e300", "1e+300"),
        ("decay", "0,96", "0.96"),
        ("decay", "1", "1"),
        ("noise_sd", ",004", "0.004"),
        ("noise_sd", "30", "30"),
        ("target1", "12.0", "12"),
    ],
)
def test_a_typed_number_is_shown_and_trained(shared, name, text, shown):
    trained(shared)[name][0].box.value = text
    dial, number = trained(shared)[name]
    assert shared.result is not None, shared.status.value
    assert (dial.box.value, number, dial.message.value) == (shown, float(shown), "")


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("alpha", "1.5", "less than or equal to 1"),
        ("alpha", "", "valid number"),
        ("alpha", "<b>", "&lt;b&gt;"),
        ("epsilon", "0", "greater than 0"),
        ("epsilon", "1,000", "valid number"),
        ("decay", "0.9x", "valid number"),
        ("noise_sd", "-0,1", "greater than or equal to 0"),
        ("noise_sd", "inf", "finite"),
        ("noise_sd", "nan", "finite"),
        ("target1", "11.5", "valid integer"),
        ("target2", "20", "less than or equal to 19"),
    ],
)
def test_other_text_is_refused_and_the_box_goes_back(shared, name, text, rule):
    (dial, number), result = trained(shared)[name], shared.result
    dial.box.value = text
    assert rule in dial.message.value and float(dial.box.value) == number and shared.result is result


def test_a_drag_replaces_what_was_typed_and_its_message(shared):
    dial = shared.seats[0].sliders["alpha"]
    dial.box.value = "0.33"
    dial.box.value = "much"
    assert dial.slider.value == 0.3
    dial.slider.value = 1
    assert (dial.box.value, shared.learners[0].alpha, dial.message.value) == ("1", 1, "")


MINE = """
class Mine(Base):
    rate: schedules.Rate = {rate}
    {more}
    def act(self, now):
        return {action}
"""
BASE = """
class Base(agents.Fixed):
    pace: schedules.Rate = 0.1
def choice():
    return 0
"""


@pytest.fixture
def notebook(monkeypatch):
    """Runs cells in one module, and returns it."""
    module = types.ModuleType("cells")
    vars(module).update(agents=agents, schedules=schedules)
    monkeypatch.setitem(sys.modules, "cells", module)

    def run(source=MINE, rate=0.5, more="", action="choice()"):
        exec(source.format(rate=rate, more=more, action=action), vars(module))
        return module

    run(BASE)
    return run


def action_after_a_drag(explorer):
    explorer.room["target1"].slider.index -= 1
    assert explorer.result is not None, explorer.status.value
    return explorer.result.trace_action[0, 0, 0]


def test_an_edit_to_a_learner_or_its_helper_trains_at_the_next_drag(notebook):
    explorer = Explorer(notebook().Mine(gamma=0.5), **SIZE)
    explorer.seats[0].sliders["pace"].value = 0.2
    notebook("def choice():\n    return 1")
    assert action_after_a_drag(explorer) == 1
    edited = notebook(rate=0.7, more="extra: schedules.Rate = 0.3", action="0").Mine
    assert action_after_a_drag(explorer) == 0 and "Mine was edited" in explorer.status.value
    assert explorer.learners[0] == edited(gamma=0.5, pace=0.2, rate=0.7, extra=0.3)
    assert explorer.seats[0].sliders["rate"].box.value == "0.7"

    notebook(action="self.rtae")
    explorer.refresh()
    assert explorer.result is None and "Did you mean &#x27;rate&#x27;" in explorer.status.value


def test_an_edit_that_cannot_be_followed_is_noticed(notebook):
    old = notebook().Mine()
    cells = notebook(more="pick = staticmethod(choice)")
    explorer = Explorer({"old": old, "new": cells.Mine()}, **SIZE)
    assert explorer.learners[0] == old and "earlier definition of Mine." in explorer.status.value
    notebook(BASE)
    explorer.seats[0].choice.value = "new"
    assert "earlier definition of Base, choice." in explorer.status.value


def test_only_settings_that_were_given_outlive_an_edit_of_their_defaults(notebook):
    explorer = Explorer(notebook(rate=0.5, more="extra: float = 0.3").Mine(extra=0.3), **SIZE)
    for rate in (0, 0.05):
        notebook(rate=rate, more=f"extra: float = {rate}")
        explorer.refresh()
        assert (explorer.learners[0].rate, explorer.learners[0].extra) == (rate, 0.3)


MAKER = """
def make({more}):
    class Local(Base):
        level: float = {rate}
    return {action}
"""


@pytest.mark.parametrize(
    ("arguments", "returned", "call", "pace"),
    [
        ("", "Local()", "make()", 0.1),
        ("", "Local", "make()(pace=0.4)", 0.4),
        ("pace=0.2", "Local(pace=pace)", "make(0.3)", 0.3),
    ],
)
def test_a_class_made_inside_a_function_follows_its_edits(notebook, arguments, returned, call, pace):
    explorer = Explorer(eval(call, vars(notebook(MAKER, 1, arguments, returned))), **SIZE)
    for level in (2, 3):
        notebook(MAKER, level, arguments, returned)
        explorer.refresh()
        assert "Local was edited" in explorer.status.value
        assert (explorer.learners[0].level, explorer.learners[0].pace) == (level, pace)


def test_old_code_is_not_trained_where_the_call_that_made_it_is_unknown(notebook):
    cell = {"source": MAKER, "more": "speed", "action": "Local(pace=speed / 10)"}
    explorer = Explorer(notebook(**cell).make(3), **SIZE)
    notebook(**cell, rate=2)
    explorer.refresh()
    assert explorer.result is None and "make was edited" in explorer.status.value


def test_the_realistic_room_reaches_the_experiment():
    explorer = Explorer(**SIZE)
    real = {"power_levels": 3, "energy_cost": 0.05, "thermometer_sd": 0.5}
    for name, value in real.items():
        explorer.room[name].value = value
        assert explorer.result is not None, explorer.status.value
    assert explorer.result.attrs["game_digest"] == envs.heaters(**real).digest
    explorer.room["power_levels"].box.value = "1"
    assert "Power levels should be greater than or equal to 2" in explorer.room["power_levels"].message.value
    explorer.seats[0].choice.value = "Bargainer"
    assert explorer.result is None and "Bargainer cannot play" in explorer.status.value
