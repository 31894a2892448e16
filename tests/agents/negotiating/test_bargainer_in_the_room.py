"""The Bargainer's targets, with default settings, at the size of the 2018 report."""

import functools

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, stats, train

TARGETS = [(11, 14), (11, 13), (12, 14), (10, 13), (11, 15)]


def late_returns(game, learners, runs=4):
    return stats.plateau(train(game, learners, episodes=5000, steps=500, runs=runs), last=500).values


@functools.cache
def room(targets):
    game = envs.heaters("mixed", "hard", targets=targets)
    equilibrium = exact.find_equilibria(game, starts=4).isel(equilibrium=0)
    return game, equilibrium, late_returns(game, agents.Bargainer())


def test_two_bargainers_each_earn_210():
    assert room((11, 14))[2].min() >= 210


@pytest.mark.parametrize("targets", [*TARGETS, (5, 17)])  # random play never gets to 5
def test_they_reach_the_bargaining_solution(targets):
    game, equilibrium, returns = room(targets)
    assert (returns.sum(axis=1) >= 0.9 * exact.team_optimum(game)).all()
    assert (returns >= equilibrium.payoff.values).all()
    fair = exact.bargaining_solution(exact.pareto_frontier(game), equilibrium.payoff)
    assert returns.mean(axis=0) == pytest.approx(fair, abs=6)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("rival", ["equilibrium", "QLearning", "WoLFPHC"])
@pytest.mark.parametrize("targets", TARGETS)
def test_defecting_does_not_pay(targets, rival, seat):
    game, equilibrium, together = room(targets)
    policy = equilibrium.policy.values[seat]
    lineup = [agents.Bargainer()] * 2
    lineup[seat] = agents.Fixed(policy) if rival == "equilibrium" else agents.CATALOGUE[rival]()
    returns = late_returns(game, lineup, runs=2)
    assert returns[:, seat].max() < together[:, seat].min()
    assert returns[:, 1 - seat].mean() >= 0.9 * equilibrium.payoff.values[1 - seat]


def test_a_partner_that_hides_the_bargainers_target_gets_no_favours():
    game, equilibrium, _ = room((5, 17))
    returns = late_returns(game, [agents.Fixed(equilibrium.policy.values[0]), agents.Bargainer()], runs=2)
    assert returns.max() < 5


def test_they_hold_the_same_plan_stop_exploring_and_earn_what_it_is_worth():
    game = room((11, 14))[0]
    result = train(game, agents.Bargainer(), episodes=1500, runs=4)
    for table in ("moves", "threats", "share", "plan", "debt"):
        assert (result[f"agent0_{table}"].values == result[f"agent1_{table}"].values).all()
    assert result.agent0_proposals.values.min() >= 200
    assert result.agent0_proposals.values.sum(axis=(1, 2)).max() < 250 * 500
    assert stats.plateau(result, 400).values == pytest.approx(agents.deal_value(game, result).values, abs=3)
    assert result.policy.isnull().all()


@pytest.mark.parametrize(("epsilon", "least"), [(0.02, 420), (0.04, 400)])
def test_the_deal_survives_tremors_and_its_value_allows_for_them(epsilon, least):
    game = room((11, 14))[0]
    result = train(game, agents.Bargainer(epsilon=epsilon), episodes=1500, runs=3)
    returns = stats.plateau(result, 500).values
    assert returns.sum(axis=1).min() >= least and (returns.min(axis=1) > 0.45 * returns.sum(axis=1)).all()
    assert returns.sum(axis=1) == pytest.approx(agents.deal_value(game, result).sum("agent").values, abs=2)


@pytest.mark.parametrize("targets", TARGETS)
def test_unlike_bargainers_reach_one_deal(targets):
    game, equilibrium, _ = room(targets)
    pair = [agents.Bargainer(samples=50, epsilon=0.03), agents.Bargainer(samples=300, gamma=0.95, turn=250)]
    result = train(game, pair, episodes=1500, runs=2)
    returns = stats.plateau(result, 300).values
    assert result.agent0_moves.equals(result.agent1_moves) and result.agent0_debt.equals(result.agent1_debt)
    assert returns.sum(axis=1).min() >= 410 and (returns > equilibrium.payoff.values + 50).all()


def test_tables_stored_without_a_ledger_are_scored_and_resumed():
    game = room((11, 14))[0]
    result = train(game, agents.Bargainer(), episodes=600, runs=2)
    model = ("counts", "successors", "earned", "proposals", "starts")
    lasting = (*model, "threats", "time", "phase", "share", "length")
    old = result[["returns", "lengths", "policy", *(f"agent{s}_{name}" for s in (0, 1) for name in lasting)]]
    for seat in range(2):
        plans = np.eye(4)[result[f"agent{seat}_moves"].values[:, :2]]
        old[f"agent{seat}_plans"] = ("run", "turn", "place", "joint"), plans
    assert agents.deal_value(game, old).values == pytest.approx(agents.deal_value(game, result).values)
    assert stats.plateau(train(game, agents.Bargainer(), 100, runs=2, start=old), 80).min() > 200


def test_one_long_episode_is_cut_into_turns():
    result = train(room((11, 14))[0], agents.Bargainer(), episodes=2, steps=500_000, runs=2)
    assert (result.returns.values[:, 1] / 1000 >= 210).all()


@pytest.mark.parametrize("targets", TARGETS)
def test_short_turns_stay_fair(targets):
    game, _, whole = room(targets)
    result = train(game, agents.Bargainer(turn=50), episodes=1000, runs=4)
    assert stats.plateau(result).values / whole.mean(axis=0) == pytest.approx(0.96, abs=0.08)
    assert agents.deal_value(game, result).isnull().all()


def test_training_can_be_resumed_in_the_middle_of_a_deal():
    game = room((11, 14))[0]
    earlier = train(game, agents.Bargainer(), episodes=400, runs=2)
    later = train(game, agents.Bargainer(), episodes=20, runs=2, seed=1, start=earlier)
    assert later.returns.mean("episode").min() > 180
    assert later.returns.sum("agent").isel(episode=slice(5)).mean() > 440  # with no new greeting


def test_a_hasty_partner_cannot_leave_the_model_too_thin_to_know_the_threat():
    game = envs.heaters(energy_cost=0.05)
    result = train(game, [agents.Bargainer(), agents.Bargainer(samples=1)], 2000, runs=80, seed=1)
    assert agents.deal_value(game, result).sel(agent=0).min() > 350  # its equilibrium pays it 367
