import numpy as np
import pytest

from heaters_lib import agents, envs, exact, overview, stats, train


def test_an_overview_sets_the_plateau_beside_exact_values():
    game = envs.prisoners_dilemma()
    result = train(game, [agents.Fixed([1, 0]), agents.Fixed([0.5, 0.5])], episodes=50, steps=100, runs=3)
    row = overview(game, result).loc[1]
    policy = result.policy[0].values
    assert row["learner"] == "Fixed"
    assert row["plateau"] == f"{stats.interval(stats.plateau(result).sel(agent=1)):.1f}"
    assert row["exact return"].startswith(f"{exact.evaluate(game, policy, 100)[1]:.1f} [")
    assert row["best-response gain"].startswith(f"{exact.best_response_gain(game, policy, 100)[1]:.1f} [")
    assert "[" not in overview(game, result.isel(run=[0])).plateau[0]
    assert overview(game, result.assign(policy=result.policy * np.nan))["exact return"][0] == "–"
    with pytest.raises(ValueError, match="not a result of training in this game"):
        overview(envs.chicken(), result)


def test_the_interval_of_a_gain_stops_at_zero():
    game = envs.heaters()
    result = train(game, agents.QLearning(), 20, runs=2)
    assert (stats.interval(exact.best_response_gain(game, result)).low < 0).any()
    assert not overview(game, result)["best-response gain"].str.contains("−").any()
