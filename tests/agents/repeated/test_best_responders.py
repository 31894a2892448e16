import math

import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, train
from heaters_lib.agents.repeated.meta_strategy import ANSWER_ALL, ANSWER_RECENT, BULLY, bully

RPS, SHAPLEY, CHICKEN = envs.rock_paper_scissors(), envs.shapley_game(), envs.chicken()


def opening(kind, **settings):
    return [kind(initial_policy=start, **settings) for start in np.eye(3)[:2]]


def test_fictitious_play_by_hand(coached):
    learner, show = coached(RPS, agents.FictitiousPlay(initial_policy=[0, 0, 1]), index=1)
    policies = [learner.policy(0).tolist()]
    for row in (0, 0, 1, 1, 1):
        show(row, 0)
        policies.append(learner.policy(0).tolist())
    # After (2 rocks, 3 papers), paper and scissors earn 2 and 1.
    assert policies == [[0, 0, 1]] + [[0, 1, 0]] * 5
    show(1, 0)
    assert learner.policy(0).tolist() == [0, 0.5, 0.5]


@pytest.mark.parametrize(("game", "low", "high"), [(RPS, 0, 0.02), (SHAPLEY, 0.1, 1)], ids=["rps", "shapley"])
def test_fictitious_plays_frequencies_converge_only_in_the_zero_sum_game(game, low, high):
    counts = train(game, opening(agents.FictitiousPlay), 1, 100_000, 20).agent0_counts.values
    gaps = np.abs(counts / 100_000 - 1 / 3).max(axis=1)
    assert low <= gaps.min() and gaps.max() < high


def test_fictitious_play_answers_a_slight_bias_that_answering_the_last_action_wastes(late_reward):
    biased = agents.Fixed([0.4, 0.3, 0.3])
    assert late_reward(RPS, [agents.FictitiousPlay(), biased], 40_000).min() > 0.08
    forgetful = agents.GIGA(eta=100)
    assert late_reward(RPS, [forgetful, biased], 40_000).max() < 0.04


def epoch(awesome, show, *joint):
    rounds = math.ceil(awesome.length)
    for _ in range(rounds):
        show(*joint)
    return rounds


def test_awesome_by_hand(coached):
    """In the prisoner's dilemma: 4 actions in all, a payoff range of 5, and both should defect."""
    awesome, show = coached(envs.prisoners_dilemma(), agents.AWESOME(tolerance=0.5))
    assert epoch(awesome, show, 1, 1) == 4 / (0.5 * 0.5**2)
    assert (awesome.left_in_epoch, awesome.policy(0).tolist()) == (0, [0, 1])
    assert epoch(awesome, show, 1, 0) == math.ceil(4 / ((1 - 2**-0.25) * 0.5**2 / 2))
    assert awesome.left_in_epoch == 2
    awesome.pi = [1, 0]
    epoch(awesome, show, 0, 1)  # not tested for moving; and a gain of 1 is under 2 * 2 * 5 * 0.5 / sqrt(3)
    assert (awesome.restarts, awesome.policy(0).tolist()) == (0, [1, 0])
    epoch(awesome, show, 1, 1)  # its own move counts too
    assert (awesome.restarts, awesome.epoch, awesome.left_in_epoch) == (1, 1, 0)
    assert awesome.policy(0).tolist() == [0, 1]


@pytest.mark.parametrize(("rock", "policy"), [(0.6, [0, 1, 0]), (0.59, [0, 0, 1])])
def test_awesome_switches_only_for_a_clear_gain(coached, rock, policy):
    """Paper beats scissors by 3 * rock - 1 here, and needs 2 * 3 * 2 * tolerance / sqrt(2) = 0.78."""
    awesome, _ = coached(RPS, agents.AWESOME(tolerance=0.78 * math.sqrt(2) / 12))
    awesome.left_in_epoch, awesome.epoch, awesome.pi = 1, 2, [0, 0, 1]
    awesome.judge(np.array([[0, 0, 1], [rock, (1 - rock) / 2, (1 - rock) / 2]]))
    assert awesome.policy(0).tolist() == policy


def test_awesome_returns_to_the_equilibrium_of_shapleys_game():
    result = train(SHAPLEY, opening(agents.AWESOME), 1, 500_000, 20, every=10_000)
    assert (result.policy_history.sel(time=[0, 10_000]).max("action") == 1).all()
    assert result.policy_history.sel(time=slice(150_000, None)).values == approx(1 / 3)


def test_awesome_leaves_the_equilibrium_to_exploit_a_fixed_opponent():
    result = train(RPS, [agents.AWESOME(), agents.Fixed([0.8, 0.1, 0.1])], 1, 3_000_000, 10)
    assert (result.policy.values[:, 0, 0] == [0, 1, 0]).all()


def three_player_pennies():
    def step(state, actions):
        a, b, c = actions
        yield 1.0, state, (float(a == b), float(b == c), float(c != a))

    return envs.MarkovGame.from_step(step, 0, [["heads", "tails"]] * 3, discount=0)


def test_awesome_with_three_players_needs_an_equilibrium_and_returns_to_it(coached):
    game, uniform = three_player_pennies(), np.full((3, 2), 0.5)
    for given, reason in [
        (None, "give it one"),
        (uniform[:2], "shape"),
        ([[1, 0]] * 3, "gains 1 by leaving"),
    ]:
        with pytest.raises(agents.UnsuitableGame, match=reason):
            train(game, agents.AWESOME(equilibrium=given))
    learner = agents.AWESOME(equilibrium=uniform, initial_policy=[1, 0])
    result = train(game, learner, 1, 300_000, 10)
    assert (result.policy == 0.5).all() and (result.agent0_restarts == 1).all()
    middle, _ = coached(game, learner, index=1)
    others = middle.others_together(np.array([[0.1, 0.9], [1, 0], [0.3, 0.7]]))
    assert others == approx([0.03, 0.07, 0.27, 0.63])


def test_the_bully_commits_to_a_mixture_that_beats_every_pure_commitment():
    own, other = np.array([[2.0, 4], [1, 3]]), np.eye(2)
    value, strategy = bully(own, other, margin=0)
    assert (value, *strategy) == approx((3.5, 0.5, 0.5))
    value, strategy = bully(own, other, margin=0.1)
    assert (value, *strategy) == approx((3.45, 0.45, 0.55))


def test_the_bully_copes_with_dominated_indifferent_and_absent_choices():
    assert bully(np.array([[3.0, 0], [5, 1]]), np.array([[3.0, 5], [0, 1]]), 0.02)[0] == approx(1)
    assert bully(np.eye(2), np.zeros((2, 2)), 0)[0] == approx(1)
    assert bully(np.array([[0.0], [1]]), np.zeros((2, 1)), 0.02)[0] == approx(1)


@pytest.mark.parametrize(
    ("columns", "mode", "policy"),
    [
        ([1, 1, 1, 1], ANSWER_ALL, [1, 0]),  # stationary, so swerve
        ([1, 1, 0, 0], BULLY, [0, 1]),  # it gave in, so keep daring
        ([0, 0, 1, 1], ANSWER_RECENT, [1, 0]),  # it changed, and daring does not pay
    ],
)
def test_meta_strategy_chooses_by_hand(coached, columns, mode, policy):
    meta, show = coached(CHICKEN, agents.MetaStrategy(window=2, trial=2, concession=0, slack=0))
    meta.security = -1
    for column in columns:
        assert meta.policy(0).tolist() == [0, 1]
        show(1, column)
    assert (meta.mode, meta.policy(0).tolist()) == (mode, policy)


def test_meta_strategy_gives_up_a_little_to_be_kind(coached):
    game = envs.matrix_game([[1], [0.995], [0]], [[0], [1], [2]])
    meta, _ = coached(game, agents.MetaStrategy())
    assert meta.kind_reply(np.array([7.0])) == 1


@pytest.mark.parametrize("seat", [0, 1])
def test_meta_strategy_always_bullies_fictitious_play_which_wins_half_its_own_games(seat):
    def earnings(learner):
        lineup = [learner, agents.FictitiousPlay()][:: 1 - 2 * seat]
        return train(CHICKEN, lineup, 2, 32_000, 20).returns.values[:, 1, seat] / 32_000

    assert earnings(agents.MetaStrategy()) == approx(7)
    assert 0.2 < np.mean(earnings(agents.FictitiousPlay()) > 6.9) < 0.8


def test_meta_strategy_meets_its_three_criteria(late_reward):
    meta = agents.MetaStrategy()
    assert late_reward(RPS, [meta, agents.Fixed([0.5, 0.25, 0.25])], 70_000) == approx(0.25, abs=0.02)
    self_play = train(CHICKEN, meta, 2, 32_000, 20).returns.values[:, 1].sum(axis=1) / 32_000
    assert np.mean(self_play == 9) > 0.8  # one has given in; two bullies would earn 0
    watcher = agents.GIGA(eta=100, expected=True)  # answers the strategy that it has just been shown
    assert late_reward(RPS, [meta, watcher], 100_000, 6).min() > -0.05
    assert late_reward(RPS, [agents.FictitiousPlay(), watcher], 100_000, 6).max() < -0.2
