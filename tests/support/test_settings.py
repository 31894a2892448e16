import pickle

import pytest

from heaters_lib import agents, schedules


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alhpa": 0.1}, "Did you mean 'alpha'"),
        ({"alpha": 1.5}, "alpha should be less than or equal to 1"),
        ({"alpha": float("nan")}, "alpha should be a finite number"),
        ({"alpha": True}, "alpha should be a number"),
        ({"gamma": "high"}, "gamma should be a valid number"),
        ({"alpha": schedules.Exponential(start=3, decay=0.9)}, "alpha should be less"),
        ({"epsilon": schedules.Hyperbolic(clock="visit")}, "before the action is known"),
        ({"epsilon": 0.1, "temperature": 1}, "only one of them"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        agents.QLearning(**settings)


def test_a_learner_is_an_immutable_value():
    learner = agents.QLearning(alpha=0.5)
    with pytest.raises(AttributeError, match="replace"):
        learner.alpha = 0.1
    assert learner.replace(alpha=agents.SETTLING_ALPHA) == agents.QLearning() != learner
    assert pickle.loads(pickle.dumps(learner)) == learner


def test_a_subclass_may_change_a_default_without_repeating_its_type():
    class Careful(agents.QLearning):
        alpha = 0.1

    assert Careful().alpha == 0.1 and Careful(alpha=0.2).alpha == 0.2


def test_slips_in_a_class_are_refused_when_it_is_defined():
    with pytest.raises(ValueError, match="Did you mean 'actions'"):
        type("Typo", (agents.Learner,), {"sees": "action"})
    with pytest.raises(TypeError, match="needs no __init__"):
        type("Habit", (agents.Learner,), {"__init__": lambda self: None})


def test_the_fields_other_word_for_a_setting_is_understood():
    with pytest.raises(TypeError, match="Did you mean 'gamma'"):
        agents.QLearning(discount=0.9)
