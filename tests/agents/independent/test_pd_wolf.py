import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, schedules, train

RPS, PENNIES = envs.rock_paper_scissors(), envs.matching_pennies()
SLOW = {"alpha": schedules.Hyperbolic(scale=1e4, offset=1e6, clock="step"), "epsilon": 0.05}
WIN, LOSE = (schedules.Hyperbolic(scale=scale, offset=20_000, clock="step") for scale in (1, 2))


def test_pd_wolf_by_hand(coached):
    learner = agents.PDWoLF(alpha=1, delta_win=0.01, delta_lose=0.04, reach=0.02)
    wolf, show = coached(PENNIES, learner)
    show(0, 0)  # the gradient jumps to 1/2, and half of that is taken in: speeding up, so losing
    assert (wolf.velocity[0, 0], wolf.acceleration[0, 0], wolf.pi[0, 0]) == approx((1 / 4, 1 / 8, 0.54))
    show(0, 0, reward=0.1)  # the gradient falls to 0.05, but the smoothed acceleration is still positive
    assert (wolf.velocity[0, 0], wolf.acceleration[0, 0], wolf.pi[0, 0]) == approx((0.15, 0.0125, 0.58))
    show(0, 0, reward=0.1)  # slowing down, so winning
    assert (wolf.velocity[0, 0], wolf.acceleration[0, 0], wolf.pi[0, 0]) == approx((0.1, -0.01875, 0.59))


def test_literal_pd_wolf_by_hand(coached):
    learner = agents.PDWoLF(alpha=1, delta_win=0.01, delta_lose=0.04, literal=True, initial_policy=[0.9, 0.1])
    wolf, show = coached(PENNIES, learner)
    for _ in range(4):  # it gains 0.04, 0.04 and then only 0.02, at the edge
        show(0, 0)
    assert (wolf.velocity[0, 0], wolf.acceleration[0, 0]) == approx((0.02, -0.02))


def test_slowing_down_is_winning_along_an_orbit_of_gradient_ascent():
    lineup = [agents.IGA(initial_policy=[0.8, 0.2]), agents.IGA()]
    p, q = train(PENNIES, lineup, 1, 1600, 1, every=1).policy_history.values[0, :, :, 0, 0].T
    slowing = np.diff(p)[1:] * np.diff(p, 2) < 0
    beats_equilibrium = (p[1:-1] - 0.5) * (q[1:-1] - 0.5) > 0
    assert np.mean(slowing == beats_equilibrium) > 0.99 and 0.4 < slowing.mean() < 0.6


@pytest.mark.parametrize("game", [PENNIES, RPS], ids=str)
def test_pd_wolf_spirals_in_where_phc_and_the_literal_rule_circle(game, late_distance):
    wolf = agents.PDWoLF(delta_win=WIN, delta_lose=LOSE, **SLOW)
    assert np.median(late_distance(game, wolf, 500_000)) < 0.12
    for circling in (agents.PHC(delta=WIN, **SLOW), wolf.replace(literal=True)):
        assert np.median(late_distance(game, circling, 500_000)) > 0.3
