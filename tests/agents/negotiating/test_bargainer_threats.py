"""The threat is an equilibrium, and neither talk nor measurement leaves a player under it."""

import numpy as np
import pytest

from heaters_lib import agents, envs, exact, stats, train
from heaters_lib.agents.negotiating import standoff
from heaters_lib.agents.negotiating.bargainer import COOPERATING, GREETING

STEPS = 100


def one_state_game(first, second, ends):
    rewards = np.array([first, second], float)[:, None, :, :, None]
    terminal = np.array(ends, bool)[None, :, :, None]
    return envs.MarkovGame.from_arrays(np.ones(terminal.shape), rewards, [1], terminal)


# Both are paid for as long as both play their first action, and any other play ends the episode.
VIGIL = one_state_game([[1, 0], [0, 0]], [[1, 0], [0, 0]], [[0, 1], [1, 1]])


def random_game(seed, sure=False):
    """Three states, with rewards that are unrelated, or of either sign, or shared."""
    generator, shape = np.random.default_rng(seed), (3, 2, 3)
    moves = generator.dirichlet(np.full(3, 0.3), shape)
    rewards = generator.integers(10, size=(2, *shape, 1))
    rewards = (rewards, rewards - 5, rewards[[0, 0]])[seed % 3]
    ends = generator.random((*shape, 3)) < 0.15
    if sure:  # the learned model is then the game itself
        moves = np.eye(3)[moves.argmax(axis=-1)]
    return envs.MarkovGame.from_arrays(moves, rewards, np.full(3, 1 / 3), ends)


def threats(game, result):
    """[target, agent][state, action], which both seats must hold alike."""
    assert result.agent0_threats.equals(result.agent1_threats)
    plays = result.agent0_threats.values[0].reshape(2, game.n_states, *game.action_counts)
    return [[play.sum(axis=2), play.sum(axis=1)] for play in plays]


@pytest.mark.parametrize("seed", range(30))
def test_nobody_ends_under_its_threat_in_a_random_game_with_endings(seed):
    game = random_game(seed)
    result = train(game, agents.Bargainer(), 5000, 500, runs=1)
    late = result.returns.values[0, -1000:]
    for seat, threat in enumerate(threats(game, result)):
        due = np.asarray(exact.evaluate(game, threat, steps=500))[seat]
        noise = 4 * late[:, seat].std() / np.sqrt(len(late))
        assert late[:, seat].mean() >= due - noise - 0.02 * abs(due)  # the model is only an estimate


@pytest.mark.parametrize("gamma", [0, 0.9, 1])
def test_no_best_response_gains_against_a_threat(gamma):
    for seed in range(30):
        game = random_game(seed, sure=True)
        result = train(game, agents.Bargainer(samples=2, gamma=gamma), 400, STEPS, runs=1)
        for threat in threats(game, result):
            gain = exact.best_response_gain(game, threat, None, min(gamma, standoff.MOST_DISCOUNT))
            assert np.max(gain) < 1e-5


def test_the_exact_solver_gives_the_same_run_on_threads_and_in_plain_python():
    solved = 0
    for seed in range(8):
        game, results = random_game(seed, sure=True), []
        for options in ({"workers": 2}, {"compiled": False}):
            standoff._solved.cache_clear()
            results.append(train(game, agents.Bargainer(samples=2), steps=20, budget=1000, runs=6, **options))
        solved += standoff._solved.cache_info().misses
        assert results[0].equals(results[1])
    assert solved


def test_a_failure_of_the_solver_is_an_error_that_names_the_remedy(monkeypatch):
    def fail(game, **options):
        raise ValueError("No path ended")

    standoff._solved.cache_clear()
    monkeypatch.setattr(standoff, "stationary_equilibrium", fail)
    with pytest.raises(Exception, match=r"lower gamma\. No path ended"):
        for seed in range(8):
            train(random_game(seed, sure=True), agents.Bargainer(samples=2), 400, STEPS, runs=1)


def test_values_that_settle_slowly_still_give_each_its_worse_equilibrium():
    result = train(envs.chicken(), agents.Bargainer(gamma=1), 3000, 1, runs=1)
    assert result.agent0_fallback.values.tolist() == [[2, 2]]


@pytest.mark.parametrize(
    "pair",
    [
        [agents.Bargainer(), agents.Bargainer()],
        [agents.Bargainer(samples=5), agents.Bargainer(samples=5000)],
        [agents.Bargainer(), agents.Fixed([1, 0])],
        [agents.Fixed([1, 0]), agents.Bargainer()],
    ],
    ids=["twins", "one is late", "second never greets", "first never greets"],
)
def test_without_a_deal_the_greetings_come_to_an_end(pair):
    result = train(VIGIL, pair, 4000, STEPS, runs=1)
    assert (result.returns[0, 1500:] == STEPS).all()


def test_terms_stand_until_a_partner_that_explores_for_longer_answers():
    pair = [agents.Bargainer(samples=1), agents.Bargainer(samples=5000)]
    probes = {"phase": lambda learners: learners[0].phase}
    result = train(envs.prisoners_dilemma(), pair, 6000, 1, runs=1, every=1, probes=probes)
    greeting = (result.phase.values[0] == GREETING).astype(int)
    assert (np.diff(greeting) == 1).sum() == 2
    assert (stats.plateau(result) == 3).all()


def test_a_threat_that_ends_the_episode_is_measured_in_few_episodes():
    game = one_state_game([[1, 0], [20, 0.5]], [[1, 20], [0, 0.5]], [[0, 1], [1, 1]])
    result = train(game, agents.Bargainer(samples=1), 4000, STEPS, runs=1)
    assert result.agent0_phase == COOPERATING and result.agent0_fallback.values.tolist() == [[0.5, 0.5]]
    assert (result.returns[0, 1000:] == STEPS).mean() > 0.95
