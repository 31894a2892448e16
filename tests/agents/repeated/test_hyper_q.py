import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, stats, train
from heaters_lib.agents.repeated.hyper_q import simplex_grid

RPS, PENNIES = envs.rock_paper_scissors(), envs.matching_pennies()
PAPERS = agents.HyperQ(**agents.TESAURO_2003)


def test_the_grid_has_the_papers_size():
    grid = simplex_grid(3, 25)
    assert len(np.unique(grid, axis=0)) == 325 and grid.sum(axis=1) == approx(1)
    assert simplex_grid(2, 3).tolist() == [[1, 0], [0.5, 0.5], [0, 1]]


def test_update_by_hand(coached):
    hyper, show = coached(PENNIES, agents.HyperQ(points=3, mu=0.6, alpha=0.5, gamma=0.5))
    hyper.q[0, 0] = [0, 0, 4]
    hyper.chosen = 1
    show(0, 0)  # the average moves from 0.5 to 0.8 heads, nearest to "always heads", which is worth 4
    assert hyper.average[0] == approx([0.8, 0.2])
    assert hyper.q[0].tolist() == [[0, 0, 4], [0, 0.5 * (1 + 0.5 * 4), 0], [0, 0, 0]]
    assert hyper.policy(0).tolist() == [0, 1]


def test_bayesian_update_by_hand(coached):
    hyper, show = coached(PENNIES, agents.HyperQ(points=5, mu=0.5, alpha=1, gamma=0, estimator="bayes"))
    assert hyper.belief[0] == approx(np.full(5, 0.2))
    show(0, 0)
    assert hyper.q[0, :, 0] == approx([0.4, 0.3, 0.2, 0.1, 0])  # each strategy in proportion to its posterior
    show(0, 0)
    show(0, 1)  # weights 1 for this, 1/2 for the one before, and the first is forgotten
    heads = np.linspace(1, 0, 5)
    likelihood = (1 - heads) * heads**0.5
    assert hyper.belief[0] == approx(likelihood / likelihood.sum())


def test_the_omniscient_estimate_is_the_nearest_grid_point(coached):
    hyper, show = coached(RPS, agents.HyperQ(points=5, estimator="omniscient"))
    show(0, 0, other_strategy=np.array([0.05, 0.3, 0.65]))
    assert hyper.belief[0] @ hyper.other_grid == approx([0, 0.25, 0.75])


@pytest.mark.parametrize("estimator", ["average", "bayes", "omniscient"])
def test_it_exploits_hill_climbing_where_one_estimate_of_all_past_play_does_not(estimator, late_reward):
    phc = agents.PHC(alpha=0.1, delta=0.01, epsilon=0.05, initial_policy=[0.8, 0.1, 0.1])
    assert late_reward(RPS, [PAPERS.replace(points=5, estimator=estimator), phc], 40_000).min() > 0.08
    assert late_reward(RPS, [agents.FictitiousPlay(), phc], 40_000).max() < 0.04


def test_it_gains_on_gradient_ascent_which_beats_q_learning(late_reward):
    giga = agents.GIGA(eta=0.01, initial_policy=[0.8, 0.1, 0.1])
    gain = stats.interval(late_reward(RPS, [PAPERS, giga], 300_000))
    assert 0 < gain.low < gain.high < 0.01  # GIGA's regret per step is at most its eta here
    assert late_reward(RPS, [agents.QLearning(alpha=0.01, epsilon=0.01), giga], 100_000).max() < 0


def test_a_table_beyond_the_limit_is_refused():
    with pytest.raises(agents.UnsuitableGame, match="points=25 makes a table of"):
        train(envs.matrix_game(np.eye(5), -np.eye(5)), PAPERS)
