"""Named strategies, single deviations and what follows them, where the answers are known by hand."""

import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, exact, plots, train
from heaters_lib.exact.strategies import NAMED

IPD = envs.prisoners_dilemma().with_memory().replace(discount=0.9)
CC, CD, DC, DD, OPENING = range(5)


def twins(name, game=IPD):
    return [exact.strategy(game, name, seat) for seat in range(game.n_agents)]


def test_the_named_strategies():
    cooperating = {name: exact.strategy(IPD, name, 0)[:, 0].values.tolist() for name in NAMED}
    assert cooperating == {
        "always cooperate": [1, 1, 1, 1, 1],
        "always defect": [0, 0, 0, 0, 0],
        "tit-for-tat": [1, 0, 1, 0, 1],
        "grim trigger": [1, 0, 0, 0, 1],
        "win-stay-lose-shift": [1, 0, 0, 1, 1],
    }
    assert exact.strategy(IPD, "tit-for-tat", seat=1)[:, 0].values.tolist() == [1, 1, 0, 0, 1]
    pair = [exact.strategy(IPD, "tit-for-tat", 0), exact.strategy(IPD, "always defect", 1)]
    assert exact.evaluate(IPD, pair, 10).tolist() == [9, 14]
    assert train(IPD, [agents.Fixed(own) for own in pair], 1, 10).returns[0, 0].values.tolist() == [9, 14]


@pytest.mark.parametrize("game", [IPD, envs.chicken().with_memory(2), envs.public_goods().with_memory()])
def test_each_is_recognised_whatever_its_opening_and_despite_a_tremor(game):
    for name in NAMED:
        policy = exact.with_exploration(game, twins(name, game), 0.1)
        policy[:, game.states.index(())] = 0.5
        assert set(exact.recognise(game, policy)) == {name}
        assert set(exact.recognise(game, policy, tolerance=0.01)) == {"other"}


def test_a_learner_is_seen_to_find_the_best_reply_to_tit_for_tat():
    partner = agents.Fixed(exact.strategy(IPD, "tit-for-tat", 1))
    for gamma, reply in ((0.9, "always cooperate"), (0.1, "always defect")):
        names = exact.recognise(IPD, train(IPD, [agents.QLearning(gamma=gamma), partner], 200, runs=4))
        assert names.values.tolist() == [[reply, "tit-for-tat"]] * 4


def test_a_rule_may_be_a_function_with_chances():
    def generous(past):
        return {"cooperate": 0.25, "defect": 0.75} if past and past[-1][1] == "defect" else "cooperate"

    assert exact.strategy(IPD, generous, 0)[:, 0].values.tolist() == [1, 0.25, 1, 0.25, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: exact.strategy(IPD, "tit for tat", 0), "Did you mean 'tit-for-tat'"),
        (lambda: exact.strategy(envs.chicken(), "tit-for-tat", 0), "and a memory"),
        (lambda: exact.strategy(IPD, lambda past: 0, 0), "gave 0, and the actions are"),
        (lambda: exact.strategy(IPD, lambda past: {"defect": 0.5}, 0), "sum to 0.5"),
        (lambda: exact.strategy(IPD, "grim trigger", 2), "seat should be under 2"),
        (lambda: exact.impulse_response(IPD, twins("grim trigger"), action=2), "action should be under 2"),
        (lambda: exact.impulse_response(IPD, twins("grim trigger"), agent=2), "agent should be under 2"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("discount", [0.3, 0.49, 0.51, 0.9])
def test_grim_trigger_holds_from_a_discount_of_a_half(discount):
    gain = max(0, 2 - 2 * discount / (1 - discount))
    for one_shot in (True, False):
        found = exact.best_response_gain(IPD, twins("grim trigger"), None, discount, one_shot=one_shot)
        assert found == pytest.approx([gain, gain], abs=1e-12)


def test_one_deviation_gains_once_what_a_best_response_gains_at_every_step():
    meek = twins("always cooperate")
    joint = np.einsum("sa,sb->sab", *meek)
    for policy in (meek, joint):
        for steps, whole in ((None, 20), (7, 14)):
            assert exact.best_response_gain(IPD, policy, steps, one_shot=True) == pytest.approx([2, 2])
            assert exact.best_response_gain(IPD, policy, steps) == pytest.approx([whole, whole])


def test_tit_for_tat_would_rather_not_punish():
    pair = twins("tit-for-tat")
    assert exact.best_response_gain(IPD, pair, None, start=CC) == pytest.approx([0, 0], abs=1e-12)
    gains = exact.best_response_gain(IPD, pair, None, start=CD, one_shot=True)
    assert gains == pytest.approx([30 - 5 / (1 - 0.81), 0], abs=1e-12)


def test_a_defection_echoes_under_tit_for_tat_and_is_repaired_by_win_stay_lose_shift():
    echo = exact.impulse_response(IPD, twins("tit-for-tat"), length=4)
    assert echo.rewards.sel(course="forced").values.tolist() == [[5, 0], [0, 5], [5, 0], [0, 5]]
    assert (echo.rewards.sel(course="undisturbed") == 3).all()
    assert echo.gain.values == pytest.approx([5 / 0.19 - 30, 4.5 / 0.19 - 30])
    repair = exact.impulse_response(IPD, twins("win-stay-lose-shift"), agent=1, length=4).sel(course="forced")
    assert repair.actions.sel(action=1).values.T.tolist() == [[0, 1, 0, 0], [1, 1, 0, 0]]
    assert repair.back.values.tolist() == [1, 0, 0, 1]
    peace = exact.impulse_response(IPD, twins("tit-for-tat"), action=0, start=CD, length=2)
    assert peace.rewards.values.tolist() == [[[3, 3], [3, 3]], [[5, 0], [0, 5]]]

    _, axes = plots.figure()
    drawn = plots.impulse_response(axes, IPD, echo)
    assert drawn["Agent 0 deviates", "forced"].tolist() == axes.lines[0].get_ydata().tolist() == [1, 0, 1, 0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["cooperate", "defect"]


def test_a_drawn_response_returns_the_edges_of_its_band():
    echo = exact.impulse_response(
        IPD, [exact.strategy(IPD, "tit-for-tat", seat) for seat in (0, 1)], length=4
    )
    runs = xr.concat([echo.assign(rewards=echo.rewards + shift) for shift in range(3)], "run")
    _, axes = plots.figure()
    drawn = plots.impulse_response(axes, IPD, runs, "rewards")["Agent 0 deviates"]
    assert {*drawn.low, *drawn.high} == set(axes.collections[0].get_paths()[0].vertices[:, 1])


def test_the_courses_go_on_after_a_terminal_outcome():
    grid = envs.grid_game(1)
    response = exact.impulse_response(grid, exact.uniform_policy(grid), length=30)
    assert np.allclose(response.actions.sum("action"), 1) and np.allclose(response.back, 1)


def test_labels_that_put_defection_first_are_believed():
    game = envs.matrix_game([[1, 5], [0, 3]], [[1, 0], [5, 3]], actions=["DC"] * 2).with_memory()
    assert exact.long_run(game, twins("grim trigger", game)).tolist() == [3, 3]
    assert set(exact.recognise(game, [np.eye(2)[[0] * 5]] * 2)) == {"always defect"}


def test_a_label_that_only_mentions_cooperation_is_not_taken_for_it():
    labels = [("cooperate", "don't cooperate"), ("no defection", "defection")]
    game = envs.matrix_game([[3, 0], [5, 1]], [[3, 5], [0, 1]], actions=labels).with_memory()
    assert exact.long_run(game, twins("always cooperate", game)).tolist() == [3, 3]
