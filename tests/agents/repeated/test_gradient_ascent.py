import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from heaters_lib import agents, envs, train
from heaters_lib.agents.repeated.matrix_player import ascend

PENNIES = envs.matching_pennies()


class Alternating(agents.Learner):
    def start(self, seat):
        self.last = 0

    def act(self, now):
        self.last = 1 - self.last
        return self.last

    def policy(self, state):
        return np.full(2, 0.5)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-10, 10), min_size=1, max_size=7), st.sampled_from([1e-3, 1, 1e17]))
def test_ascending_ends_at_the_nearest_mixed_strategy(gradient, eta):
    gradient = np.array(gradient)
    strategy = np.full(len(gradient), 1 / len(gradient))
    target = strategy + eta * (gradient - gradient.max())
    ascend(strategy, gradient, eta)
    assert strategy.sum() == approx(1) and strategy.min() >= 0
    pull = target - strategy  # at the nearest point, only the actions pulled hardest are played
    assert pull[strategy > 1e-9] == approx(pull.max(), abs=1e-9)


@pytest.mark.parametrize(("index", "eta", "after"), [(0, 0.1, 0.18), (1, 0.1, 0.42), (0, 1, 0)])
def test_iga_by_hand(coached, index, eta, after):
    """In the tricky game dV/dp is 1 - 2q for the row player and 2p - 1 for the column player."""
    iga, show = coached(envs.tricky(), agents.IGA(eta=eta, initial_policy=[0.3, 0.7]), index)
    for _ in range(2):
        show(0, 0, other_strategy=np.array([0.8, 0.2]))
    assert iga.policy(0) == approx([after, 1 - after])


@pytest.mark.parametrize(("before", "after"), [(0.1, 0.1 - 0.008), (0.9, 0.9 - 0.016)])
def test_wolf_iga_by_hand(coached, before, after):
    """The paper's example: at (0.1, 0.9) the row player earns under the game's value, but is winning."""
    wolf, show = coached(envs.tricky(), agents.WoLFIGA(eta=0.01, initial_policy=[before, 1 - before]))
    show(0, 0, other_strategy=np.array([0.9, 0.1]))
    assert wolf.policy(0)[0] == approx(after)


@pytest.mark.parametrize("game", [PENNIES, envs.tricky()], ids=str)
def test_wolf_iga_spirals_in_where_iga_orbits(game, late_distance):
    assert late_distance(game, agents.WoLFIGA(), 20_000).max() < 0.01
    assert late_distance(game, agents.IGA(), 20_000).min() > 0.2


def orbit(learner, steps):
    lineup = [learner.replace(initial_policy=[0.8, 0.2]), learner]
    return train(PENNIES, lineup, 1, steps, 1, every=steps // 1000).policy_history.values[0, :, :, 0, 0] - 0.5


def test_iga_keeps_its_radius_but_for_the_drift_of_finite_steps_and_earns_the_value_on_average():
    path = orbit(agents.IGA(eta=np.pi / 2000), 1000)  # one turn
    assert np.hypot(*path.T) == approx(0.3 * np.hypot(1, 4 * np.pi / 2000) ** np.arange(1001))
    payoffs = 4 * path[:, 0] * path[:, 1]
    assert payoffs.max() > 0.15 and abs(payoffs.mean()) < 0.002


def test_wolf_iga_shrinks_by_the_root_of_its_speed_ratio_in_each_quadrant():
    path = orbit(agents.WoLFIGA(eta=1e-5, speed_lose=4), 100_000)
    crossings = np.flatnonzero(np.diff(np.sign(path[1:].prod(axis=1)))) + 1
    assert np.hypot(*path[crossings[:4]].T) == approx(0.3 * 0.5 ** np.arange(1, 5), rel=0.02)


def test_iga_best_responds_to_a_fixed_opponent():
    result = train(PENNIES, [agents.IGA(initial_policy=[0.9, 0.1]), agents.Fixed([0.4, 0.6])], 1, 5000, 10)
    assert result.policy.values[:, 0, 0, 1] == approx(1)


def test_giga_by_hand(coached):
    giga, show = coached(envs.rock_paper_scissors(), agents.GIGA(eta=0.3, initial_policy=[0.5, 0.4, 0.1]))
    show(2, 0)  # against rock: (0.5, 0.7, -0.2), and the others share the overdraft
    assert giga.policy(0) == approx([0.4, 0.6, 0])


def test_giga_wolf_by_hand(coached):
    wolf, show = coached(PENNIES, agents.GIGAWoLF(eta=0.3))
    show(0, 0)  # it would step to 0.8 and its baseline steps to 0.6, which pulls it back by that 0.1
    assert (wolf.pi[0], wolf.baseline[0]) == approx((0.7, 0.6))
    show(0, 1)  # to 0.4, past the baseline's 0.5, and back by 0.1
    assert (wolf.pi[0], wolf.baseline[0]) == approx((0.5, 0.5))


def test_giga_with_expected_payoffs_is_iga_at_half_the_step():
    assert orbit(agents.GIGA(eta=0.002, expected=True), 1000) == approx(orbit(agents.IGA(eta=0.001), 1000))


@pytest.mark.parametrize("kind", [agents.GIGA, agents.GIGAWoLF])
def test_no_regret_against_an_opponent_that_defeats_fictitious_play(kind, late_reward):
    """Either fixed action earns 0 against alternation, so the regret is the loss."""
    assert late_reward(PENNIES, [kind(initial_policy=[0.9, 0.1]), Alternating()], 40_000).min() > -0.04
    assert late_reward(PENNIES, [agents.FictitiousPlay(), Alternating()], 40_000).max() < -0.45


def test_giga_wolf_converges_on_expected_payoffs_where_giga_cycles(late_distance):
    giga, wolf = agents.GIGA(expected=True), agents.GIGAWoLF(expected=True)
    assert late_distance(PENNIES, wolf, 20_000).max() < 0.01
    assert late_distance(PENNIES, wolf, 20_000, opponent=giga).max() < 0.05
    assert late_distance(PENNIES, giga, 20_000).min() > 0.5


def test_giga_wolf_only_stays_closer_on_sampled_payoffs(late_distance):
    wolf, giga = (
        late_distance(PENNIES, kind(), 50_000, 20).mean() for kind in (agents.GIGAWoLF, agents.GIGA)
    )
    assert 0.05 < wolf < 0.6 * giga


def test_unsuitable_games_and_settings_are_refused():
    with pytest.raises(agents.UnsuitableGame, match="two actions"):
        train(envs.rock_paper_scissors(), agents.IGA())
    with pytest.raises(agents.UnsuitableGame, match="one state"):
        train(envs.heaters("mixed", "hard"), agents.GIGA())
    with pytest.raises(ValueError, match="at least speed_win"):
        agents.WoLFIGA(speed_lose=0.5)
