import numpy as np
import pytest
import xarray as xr
from pytest import approx

from heaters_lib import agents, envs, exact, self_play

RPS = envs.rock_paper_scissors()
LEARNER = agents.QLearning(alpha=0.02, epsilon=1)
ROCK = [[[1, 0, 0]]] * 2


def from_rock(**settings):
    return self_play(RPS, LEARNER, **{"budget": 1000, "shared": True, "initial_policy": ROCK} | settings)


def exploitability(game, policy):
    return exact.best_response_gain(game, policy, steps=None).mean("agent")


@pytest.mark.parametrize("shared", [True, False])
def test_naive_self_play_goes_round_rock_paper_scissors(shared):
    result = from_rock(generations=7, pool=1, shared=shared)
    assert (result.latest.argmax("action") == result.generation % 3).all()
    assert result.mixture.equals(result.latest)


def test_the_mixture_is_the_mean_of_the_newest_policies_and_is_the_next_opponent():
    result = from_rock(generations=4, pool=2, runs=1).sel(run=0, agent=0, state=0)
    # Rock; paper beats it; paper is best against both; then scissors beats two papers.
    assert result.latest.argmax("action").values.tolist() == [0, 1, 1, 2, 2]
    assert result.mixture.values.tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0], [0, 0.5, 0.5], [0, 0, 1]]


def test_a_full_pool_nears_equilibrium_in_every_run_and_naive_self_play_in_none():
    pooled, naive = (from_rock(generations=60, pool=pool).mixture[:, -1] for pool in (None, 1))
    assert exploitability(RPS, pooled).max() < 0.2
    assert exploitability(RPS, naive).min() == 1


def test_a_pool_makes_soccer_players_harder_to_exploit():
    game, learner = envs.small_soccer(), agents.QLearning(alpha=0.1, epsilon=0.3)
    pooled, naive = (self_play(game, learner, 30, 30_000, runs=10, pool=pool) for pool in (None, 1))
    assert (
        exploitability(game, pooled.mixture[:, -1]).max() < exploitability(game, naive.mixture[:, -1]).min()
    )


def test_seats_may_differ_and_each_meets_the_others_policy():
    game = envs.matrix_game([[1, 1, 0], [0, 0, 1]], [[0, 0, 2], [0, 3, 0]])
    start = [[[1, 0]], [[1, 0, 0]]]
    result = self_play(
        game, LEARNER.replace(alpha=1, epsilon=0.5), 3, 2000, runs=2, pool=1, initial_policy=start
    )
    assert result.latest.argmax("action").values[0, :, :, 0].tolist() == [[0, 0], [0, 2], [1, 2], [1, 1]]
    assert result.reward.values[0, 1] == approx([0.75, 2 * (0.5 + 0.5 / 3)], abs=0.08)
    assert result.reward[:, 0].isnull().all()


def test_a_learner_keeps_its_tables_between_generations():
    slow = agents.PHC(delta=0.01, alpha=0.1, epsilon=1)
    game = envs.prisoners_dilemma()
    defection = self_play(game, slow, 8, budget=20, pool=1, shared=True).latest.mean("run")[:, 0, 0, 1]
    assert defection[1] <= 0.7 + 1e-9 < 0.9 < defection[-1]


def test_goes_on_after_a_generation_that_taught_nothing():
    blank = envs.matrix_game(np.zeros((3, 3)), np.zeros((3, 3)))
    assert self_play(blank, LEARNER, 2, 10, runs=1).mixture.values == approx(1 / 3)


def test_a_run_depends_on_the_seed_alone():
    few, more = from_rock(generations=8, runs=2, workers=1), from_rock(generations=8, runs=5, workers=2)
    assert few.equals(more.isel(run=slice(2)))
    assert not few.equals(from_rock(generations=8, runs=2, seed=1))


def test_the_result_says_what_made_it_and_survives_netcdf(tmp_path):
    result = from_rock(generations=2, runs=2, seed=7)
    result.to_netcdf(tmp_path / "result.nc")
    assert xr.load_dataset(tmp_path / "result.nc").identical(result)
    expected = {"game": RPS.name, "learner": repr(LEARNER), "seed": 7, "pool": "all", "budget": 1000}
    assert expected.items() <= result.attrs.items()


class Forgetful(agents.Learner):
    history_dependent = True


def lopsided():
    """Symmetric in its rewards, but only the first seat steers."""
    transitions = np.broadcast_to(np.eye(2)[None, :, None, :], (2, 2, 2, 2))
    return envs.MarkovGame.from_arrays(transitions, 1.0, [1, 0])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"game": envs.heaters(n_heaters=3)}, "needs two players"),
        ({"game": envs.matching_pennies(), "shared": True}, "same from both seats"),
        ({"game": lopsided(), "shared": True}, "same from both seats"),
        ({"game": envs.matrix_game([[0, 0]], [[0, 0]]), "shared": True}, "same from both seats"),
        ({"shared": True, "initial_policy": [[[1, 0, 0]], [[0, 1, 0]]]}, "same initial_policy"),
        ({"initial_policy": [1, 0, 0]}, "has shape"),
        ({"learner": Forgetful()}, "no policy to freeze"),
        ({"learner": agents.QLearning}, "learner should be an instance of Learner"),
        ({"learner": agents.CentralisedQ()}, "every seat needs the same learner"),
        ({"pool": 0}, "pool should be greater than or equal to 1"),
        ({"generations": 10**12}, "GB of memory"),
    ],
)
def test_refusals_name_the_cause(changes, reason):
    with pytest.raises(ValueError, match=reason):
        self_play(**{"game": RPS, "learner": LEARNER} | changes)
