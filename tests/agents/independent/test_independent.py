from types import SimpleNamespace

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, schedules, stats, train
from heaters_lib.agents.independent.hill_climbing import climb
from heaters_lib.agents.independent.q_learning import update_q


def test_q_update_by_hand():
    q = np.array([[1.0, 0], [2, 4]])
    update_q(q, SimpleNamespace(state=0, action=0, reward=3, next_state=1, discount=0.5), alpha=0.25)
    assert q.tolist() == [[1 + 0.25 * (3 + 0.5 * 4 - 1), 0], [2, 4]]


@pytest.mark.parametrize(
    ("values", "after"),
    [([0, 1, 0], [0.4, 0.6, 0]), ([1, 0, 0], [0.65, 0.35, 0]), ([1, 1, 0], [0.525, 0.475, 0])],
)
def test_climbing_by_hand_takes_no_more_than_an_action_has(values, after):
    policy = np.array([0.5, 0.45, 0.05])
    climb(policy, np.array(values, float), delta=0.2, n_legal=len(values))
    assert policy == pytest.approx(after)


@pytest.mark.parametrize(
    ("as_printed", "averages", "policies"),
    [(False, [0.5, 0.6, 0.65], [0.7, 0.75, 0.8]), (True, [0.5, 0.1, 0.65 / 3], [0.7, 0.75, 0.8])],
)
def test_wolf_by_hand(as_printed, averages, policies):
    """Action 1 is known to be best. The first step is a tie, so a loss; then the policy leads its average."""

    class Informed(agents.WoLFPHC):
        def start(self, seat):
            super().start(seat)
            self.q[0, 1] = 1

    probes = {"average": lambda seats: seats[0].average[0, 1], "pi": lambda seats: seats[0].pi[0, 1]}
    game = envs.MarkovGame.from_arrays([[[1], [1]]], 0, [1])
    result = train(
        game, Informed(alpha=0, as_printed=as_printed), 1, 3, 1, every=1, probes=probes, compiled=False
    )
    assert result.average[0, 1:].values == pytest.approx(averages)
    assert result.pi[0, 1:].values == pytest.approx(policies)


@pytest.mark.parametrize(
    ("mode", "reward", "plateaus"),
    [
        ("cooperative", "hard", (812, 893, 879)),
        ("cooperative", "soft", (854, 913, 902)),
        ("mixed", "hard", (240, 254, 265)),
        ("mixed", "soft", (276, 307, 310)),
    ],
)
def test_median_plateaus_match_an_independent_implementation(mode, reward, plateaus):
    learners = agents.QLearning(), agents.WoLFPHC(as_printed=True), agents.WoLFPHC()
    found = [
        stats.plateau(train(envs.heaters(mode, reward), learner.replace(**agents.BERKA_2018), runs=40))
        .sum("agent")
        .median()
        for learner in learners
    ]
    assert found == pytest.approx(plateaus, abs=4)  # the misprint is worth 11 or more in three of the modes


@pytest.mark.parametrize(
    "learner",
    [
        agents.QLearning(alpha=0.05),
        agents.QLearning(alpha=0.05, temperature=schedules.Exponential(start=5, decay=0.99, end=0.1)),
        agents.PHC(alpha=0.05),
        agents.WoLFPHC(alpha=0.05),
    ],
    ids=["epsilon-greedy", "Boltzmann", "PHC", "WoLF-PHC"],
)
def test_a_best_response_to_a_fixed_partner_is_learned(learner):
    game = envs.heaters("cooperative")
    result = train(game, [learner, agents.Fixed()], episodes=600, runs=10)
    untrained = exact.best_response_gain(game, exact.uniform_policy(game))[0]
    assert exact.best_response_gain(game, result.policy).sel(agent=0).median() < 0.1 * untrained


def test_wolf_spirals_in_where_plain_hill_climbing_circles():
    def step(ratio):
        return schedules.Hyperbolic(scale=ratio, offset=20_000, clock="step")

    shared = {"alpha": schedules.Hyperbolic(scale=1e4, offset=1e6, clock="step"), "epsilon": 0.05}
    shared["initial_policy"] = [0.9, 0.1]

    def distance(learner):
        result = train(envs.matching_pennies(), learner, episodes=1, steps=10**6, runs=20, every=20_000)
        return abs(result.policy_history.isel(time=slice(-20, None)) - 0.5).mean(
            ["time", "agent", "state", "action"]
        )

    wolf = distance(agents.WoLFPHC(delta_win=step(1), delta_lose=step(4), **shared))
    assert wolf.median() < 0.03 and 3 * wolf.median() < distance(agents.PHC(delta=step(4), **shared)).median()


def test_hill_climbing_holds_a_mixed_policy_where_q_learning_cannot():
    game = envs.matching_pennies()
    climber = agents.PHC(alpha=0.1, delta=1e-4, epsilon=0.05, initial_policy=[0.7, 0.3])
    gains = [
        exact.best_response_gain(game, train(game, learner, 100, runs=20).policy, steps=1).sum("agent").mean()
        for learner in (climber, agents.QLearning(alpha=0.1, epsilon=0.05))
    ]
    assert gains[0] < 0.5 * gains[1]


def test_a_fixed_seat_may_have_a_policy_for_each_run():
    policies = np.eye(2)[[0, 1, 1], None].repeat(20, axis=1)
    result = train(envs.heaters(), [agents.Fixed(policies), agents.Fixed()], 1, 50, runs=3, trace=0)
    assert result.trace_action.sel(agent=0).mean("step").values.tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match="one for each run"):
        train(envs.heaters(), agents.Fixed(policies), runs=4)
    with pytest.raises(ValueError, match="sum to 1"):
        agents.Fixed([0.5, 0.6])
