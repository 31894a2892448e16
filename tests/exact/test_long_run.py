import importlib

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from heaters_lib import envs, exact
from heaters_lib.envs import MarkovGame
from heaters_lib.exact import linear_systems, state_reduction

MODULE = importlib.import_module("heaters_lib.exact.average_reward")


def chain(moves, rewards, start):
    game = MarkovGame.from_arrays(np.array(moves)[:, None], np.reshape(rewards, (1, -1, 1, 1)), start)
    return game, exact.uniform_policy(game)


@pytest.mark.parametrize("method", ["_by_elimination", "_by_returns"])
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 10**6), size=st.integers(1, 14), branching=st.sampled_from([0, 0.03, 0.1, 0.5]))
def test_it_is_the_mean_over_time_in_periodic_and_reducible_chains(method, seed, size, branching):
    rng = np.random.default_rng(seed)
    moves = np.eye(size)[rng.integers(size, size=size)] + (rng.random((size, size)) < branching)
    moves /= moves.sum(axis=1, keepdims=True)
    rewards, start = rng.normal(size=size), rng.dirichlet(np.ones(size))
    limit = (moves + np.eye(size)) / 2  # which has the same means over time, and no period
    for _ in range(40):
        limit = limit @ limit
        limit /= limit.sum(axis=1, keepdims=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MODULE, "_shares", getattr(MODULE, method))
        game, policy = chain(moves, rewards, start)
        assert exact.long_run_shares(game, policy) == pytest.approx(start @ limit, abs=1e-9)
        assert exact.long_run(game, policy, start=0)[0] == pytest.approx(limit[0] @ rewards, abs=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_blocks_give_what_single_states_do_with_many_classes_and_rare_moves(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(10, 60))
    moves = (rng.random((size, size)) < rng.choice([0.02, 0.05, 0.5])) * 10.0 ** -rng.integers(
        20, size=(size, size)
    )
    moves += np.eye(size)[rng.integers(size, size=size)]
    game, policy = chain(
        moves / moves.sum(axis=1, keepdims=True), np.zeros(size), rng.dirichlet(np.ones(size))
    )
    shares = []
    for few, block in ((size + 1, size + 1), (2, 7)):
        monkeypatch.setattr(state_reduction, "FEW", few)
        monkeypatch.setattr(state_reduction, "BLOCK", block)
        shares.append(exact.long_run_shares(game, policy))
    assert shares[1] == pytest.approx(shares[0], rel=1e-9, abs=0)


def test_two_dense_wells_are_weighed_by_the_rare_moves_between_them():
    wells = np.arange(700) % 2
    moves = np.where(wells[:, None] == wells, 1, np.where(wells, 3e-60, 1e-60)[:, None]) / 350
    assert exact.long_run(*chain(moves, wells, np.eye(700)[1]))[0] == pytest.approx(0.25, rel=1e-12)


@pytest.mark.parametrize("rare", [1e-4, 1e-6, 1e-8, 1e-10, 1e-13, 1e-30])
def test_iterating_weighs_two_sparse_wells_as_elimination_does(rare, monkeypatch):
    rng, wells = np.random.default_rng(0), np.arange(600) % 2
    moves = rng.random((600, 600)) * (rng.random((600, 600)) < 0.04) * (wells[:, None] == wells)
    moves /= moves.sum(axis=1, keepdims=True)
    moves[0, 1], moves[3, 2] = rare, 3 * rare
    game, policy = chain(moves / moves.sum(axis=1, keepdims=True), wells, np.eye(600)[0])
    eliminated = exact.long_run(game, policy)
    monkeypatch.setattr(MODULE, "MOST_DENSE", 0)
    monkeypatch.setattr(linear_systems, "MOST_ENTRIES", 0)
    assert exact.long_run(game, policy) == pytest.approx(eliminated, rel=1e-7)
    assert exact.occupancy(game, policy, None, 1 - 1e-9) @ wells == pytest.approx(
        exact.evaluate(game, policy, None, 1 - 1e-9)[0], rel=1e-7, abs=1e-3
    )


@pytest.mark.parametrize("epsilon", [0.1, 1e-3, 1e-7])
def test_play_that_seldom_explores_is_weighed_without_factoring_its_whole_chain(epsilon, monkeypatch):
    game = envs.pricing(prices=5, memory=2)
    policy = (1 - epsilon) * np.eye(5)[np.random.default_rng(0).integers(5, size=(2, 625))] + epsilon / 5
    eliminated = exact.long_run_shares(game, policy)
    monkeypatch.setattr(MODULE, "_shares", MODULE._by_returns)
    monkeypatch.setattr(linear_systems, "MOST_ENTRIES", 0)
    monkeypatch.delattr(linear_systems.LargeSystem, "_factors")
    assert exact.long_run_shares(game, policy) == pytest.approx(eliminated, abs=1e-11)


@pytest.mark.parametrize("classes", [1, 3])
def test_iterating_agrees_with_elimination(classes, monkeypatch):
    rng, kind = np.random.default_rng(classes), np.arange(300) % (classes + 1)
    moves = (rng.random((300, 300)) < 0.2) * ((kind[:, None] == kind) | (kind[:, None] == 0))
    game, policy = chain(moves / moves.sum(axis=1, keepdims=True), np.zeros(300), np.eye(300)[0])
    eliminated = exact.long_run_shares(game, policy)
    monkeypatch.setattr(MODULE, "_shares", MODULE._by_returns)
    for name in ("MOST_DENSE", "MOST_FULL", "MOST_ENTRIES"):
        monkeypatch.setattr(linear_systems, name, 0)
    monkeypatch.delattr(linear_systems.LargeSystem, "_factors")
    assert exact.long_run_shares(game, policy) == pytest.approx(eliminated, rel=1e-6, abs=0)


def test_wells_that_are_hardly_ever_left_are_weighed():
    moves = [[1, 1e-40, 0], [0.5, 0, 0.5], [0, 3e-40, 1]]
    assert exact.long_run(*chain(moves, [1, 0, 0], [0, 0, 1]))[0] == pytest.approx(0.75)


@pytest.mark.parametrize("size", [1500, 2500])
def test_a_long_slope_does_not_overflow(size):
    moves = 0.9 * np.eye(size, k=1) + 0.1 * np.eye(size, k=-1)
    moves[0, 0], moves[-1, -1] = 0.1, 0.9
    assert exact.long_run_shares(*chain(moves, np.zeros(size), np.eye(size)[0]))[-1] == pytest.approx(8 / 9)


def test_a_well_behind_a_deep_valley_is_found():
    up = np.where(np.arange(1000) < 400, 0.1, 0.9)
    moves = np.diag(up[:-1], 1) + np.diag(1 - up[1:], -1)
    moves[0, 0], moves[-1, -1] = 0.9, 0.9
    assert exact.long_run(*chain(moves, up > 0.5, np.eye(1000)[0]))[0] == pytest.approx(1)


def test_a_memory_that_nobody_uses_changes_nothing_even_in_a_large_chain_with_wells():
    room, game = envs.heaters(), envs.heaters().with_memory(4)
    policy = np.eye(2)[np.random.default_rng(1).integers(2, size=(2, 20))]
    remembering = policy[:, [degree for degree, _ in game.states]]
    assert exact.long_run(game, remembering) == pytest.approx(exact.long_run(room, policy))


def test_a_game_that_ends_starts_again():
    game = envs.grid_game(1)
    policy = exact.uniform_policy(game)
    per_episode, length = (score(game, policy, None, 1) for score in (exact.evaluate, exact.occupancy))
    assert exact.long_run(game, policy) == pytest.approx(per_episode / length.sum())


def test_a_start_for_each_run_is_matched_by_label():
    game = envs.prisoners_dilemma().with_memory()
    pair = [exact.strategy(game, "tit-for-tat", seat) for seat in range(2)]
    runs = xr.DataArray([pair] * 3, {"run": [0, 1, 2]}, ("run", "agent", "state", "action"))
    start = xr.DataArray([3, 1, 0], {"run": [2, 1, 0]})
    assert exact.long_run(game, runs, start).values.tolist() == [[3, 3], [2.5, 2.5], [1, 1]]
    assert exact.long_run(game, runs.sel(run=[2]), start).values.tolist() == [[1, 1]]
    assert exact.long_run(game, runs.sel(run=2), start).values.tolist() == [1, 1]
    assert exact.long_run(game, runs, [0, 1, 3]).equals(exact.long_run(game, runs, start))
    assert exact.long_run(game, pair, [0.5, 0, 0, 0.5, 0]).tolist() == [2, 2]
    assert exact.long_run(game, pair, [0, 0, 0, 1, 0]).tolist() == [1, 1]
    for wrong in (5, -1, 0.5, "CC", (), [0, 1], [0.5] * 5, True, start.isel(run=[0])):
        with pytest.raises(ValueError, match="start should be a state's number, from 0 to 4"):
            exact.long_run(game, runs, wrong)


def test_a_very_long_episode_is_scored_at_once_and_not_searched():
    game, policy = envs.heaters(), exact.uniform_policy(envs.heaters())
    assert exact.evaluate(game, policy, 10**9) / 10**9 == pytest.approx(
        exact.long_run(game, policy), rel=1e-5
    )
    stepwise = exact.evaluate(game, policy, 9999) + 40_002 * exact.long_run(game, policy)
    assert exact.evaluate(game, policy, 50_001) == pytest.approx(stepwise, rel=1e-9)
    assert exact.occupancy(game, policy, 10**7 + 1).sum() == pytest.approx(10**7 + 1)
    with pytest.raises(ValueError, match=r"1,000,000,000 steps is too long.*steps=None"):
        exact.best_response_gain(game, policy, 10**9)
    with pytest.raises(ValueError, match="too long"):  # rounding would add up
        exact.evaluate(game, policy, 10**17)
    assert exact.evaluate(game, policy, 10**10, 0.9) == pytest.approx(exact.evaluate(game, policy, None))
