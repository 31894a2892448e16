import re

import numpy as np

from heaters_lib import agents, envs, schedules

MARKUP = "<img src=x onerror=alert(1)> & $x$"


def text(thing):
    return " ".join(re.sub("<[^>]*>", " ", thing._repr_html_()).split())


def test_a_game_shows_its_shape_and_settings():
    shown = text(envs.heaters(decay=0.96))
    for fact in ("general-sum", "0, 1, 2, …, 19 (20 in all)", "start 9", "agent 1 off, on", "decay=0.96"):
        assert fact in shown


def test_a_matrix_game_shows_its_payoffs():
    game = envs.matrix_game([[1, 2, 3]], [[4, 5, -6]], actions=[["up"], ["a", "b", "c"]])
    assert text(game).endswith("payoffs a b c up 1, 4 2, 5 3, -6")


def test_a_learner_shows_its_source_what_it_sees_and_its_settings():
    shown = text(agents.JAL(epsilon=0.25))
    assert agents.JAL.about.authors in shown and "reward, actions" in shown and "epsilon 0.25" in shown
    assert "scale 7.0" in text(schedules.Hyperbolic(scale=7))


def test_a_subclass_is_not_credited_to_its_parents_authors():
    class Mine(agents.QLearning):
        pass

    assert text(Mine()).startswith("Mine sees")


def test_users_text_stays_text():
    class Mine(agents.Learner):
        __doc__ = MARKUP
        note: str = MARKUP

    labels = {"name": MARKUP, "states": (MARKUP,), "actions": ((MARKUP,),) * 2, "settings": {MARKUP: MARKUP}}
    game = envs.MarkovGame.from_arrays(np.ones((1, 1, 1, 1)), 0, [1], **labels)
    for thing in (game, Mine()):
        assert "<img" not in thing._repr_html_() and "&lt;img" in thing._repr_html_()
