"""What makes large experiments quick must not show in their results."""

import copy
import itertools

import numpy as np
import pytest
import scipy

from heaters_lib import agents, envs, schedules, train
from heaters_lib.compiler import sampling
from heaters_lib.compiler.rates import TABULATED
from heaters_lib.testing import contract_games
from heaters_lib.training import policies


class Scattered(agents.QLearning):
    by: str = "run"

    def start(self, seat):
        super().start(seat)
        draws = {
            "run": lambda: seat.run,
            "generator": lambda: seat.generator().random(),
            "stream": self.random,
            "copy": lambda: copy.copy(seat).run,
        }
        self.first = 0.0 + draws[self.by]()

    def learn(self, step):
        self.q[0, 0] = self.first


@pytest.mark.parametrize("by", ["run", "generator", "stream", "copy"])
def test_a_start_that_depends_on_the_run_is_made_for_each(by):
    result = train(envs.chicken(), Scattered(by=by), 1, 1, 50, compiled=False)
    assert len(np.unique(result.q[:, 0, 0, 0])) == 50


@pytest.mark.parametrize("form", [float, lambda toss: [toss, 0.0]])
def test_a_start_that_only_now_and_then_ignores_the_seed_is_refused(form):
    tosses = itertools.cycle([0, 0, 0, 0, 0, 1.0])

    class Lucky(agents.QLearning):
        def start(self, seat):
            super().start(seat)
            self.luck = form(1.0 * next(tosses))

    with pytest.raises(agents.LearnerError, match="other values for the same seed"):
        train(envs.chicken(), [Lucky(), agents.Fixed()], 1, 1, 50, compiled=False)


def test_results_share_no_index():
    first = train(envs.chicken(), agents.QLearning(), 2, 2, 2)
    first.returns.isel(agent=0).to_pandas().index.name = "seed"
    assert train(envs.chicken(), agents.QLearning(), 2, 2, 2).indexes["run"].name == "run"


class Soft(agents.QLearning):
    def policy(self, state):
        return agents.softmax(self.q[state], 1.0)


class Uncompilable(agents.QLearning):
    def policy(self, state):
        return scipy.special.softmax(self.q[state])


class Overflowing(agents.QLearning):
    def policy(self, state):
        first = 1.0 * (int(state) << 59 >= 0)  # whole numbers have 64 bits in compiled code
        return np.array([first, 1 - first])


@pytest.mark.parametrize("kind", [Soft, Uncompilable, Overflowing])
def test_a_users_policy_means_what_python_says_among_many_runs(kind, monkeypatch):
    plain = train(envs.heaters(), kind(), 3, 50, 7)
    monkeypatch.setattr(policies, "MANY_CALLS", 0)
    assert train(envs.heaters(), kind(), 3, 50, 7).policy.values == pytest.approx(plain.policy.values)
    assert any(layout.cls is kind for layout, _ in policies._left_to_python) == (kind is not Soft)


def test_a_policy_that_breaks_in_a_late_run_is_explained_among_many_runs(monkeypatch):
    class Short(agents.QLearning):
        def start(self, seat):
            super().start(seat)
            self.shown = 1 if seat.run == 3 else 2

        def policy(self, state):
            return np.full(self.shown, 1 / self.shown)

    monkeypatch.setattr(policies, "MANY_CALLS", 0)
    with pytest.raises(agents.LearnerError, match="not 2 probabilities"):
        train(envs.chicken(), Short(), 1, 5, 5, workers=1)


@pytest.mark.parametrize("game", [envs.heaters(), envs.soccer()], ids=["room", "soccer"])
def test_a_run_is_the_same_among_many(game):
    size = {"episodes": 4, "steps": 30, "trace": 2, "progress": False}
    many = train(game, agents.WoLFPHC(), runs=303, workers=1, **size)
    assert many.isel(run=slice(7)).equals(train(game, agents.WoLFPHC(), runs=7, compiled=False, **size))
    assert many.identical(train(game, agents.WoLFPHC(), runs=303, workers=3, **size))


@pytest.mark.parametrize("kind", [k for k in agents.CATALOGUE.values() if k is not agents.Fixed])
def test_policies_are_the_same_when_compiled_code_reads_them(kind, monkeypatch):
    for game in reversed(contract_games()):
        try:
            plain = train(game, kind(), 6, 25, 3, every=50)
        except agents.UnsuitableGame:
            continue
        monkeypatch.setattr(policies, "FEW_CALLS", 0)
        assert train(game, kind(), 6, 25, 3, every=50).identical(plain)
        return
    pytest.fail("It plays no game")


def test_a_rate_goes_on_past_the_end_of_its_table():
    learner = agents.QLearning(alpha=schedules.Hyperbolic(clock="visit", scale=1e6), epsilon=0.5)
    begun = train(envs.chicken(), learner, 1, 10, 2)
    begun["agent0_alpha_clock"] += TABULATED - 20
    later = [train(envs.chicken(), learner, 1, 200, start=begun, compiled=way) for way in (True, False)]
    assert later[0].identical(later[1]) and later[0].agent0_alpha_clock.max() > TABULATED + 20


def test_a_game_plays_the_same_when_its_repeated_rows_are_kept_once(monkeypatch):
    def step(_, actions):
        yield 0.7, actions, actions
        yield 0.3, (0, 0), (1, -1)

    game = envs.MarkovGame.from_step(step, (0, 0), [range(3), range(2)])
    whole = train(game, agents.QLearning(), 5, 100, 2)
    monkeypatch.setattr(sampling, "_FITS_THE_CACHE", 0)
    game = game.replace()
    assert len(sampling.Sampler.of(game).thresholds) == 6
    for compiled in (True, False):
        assert train(game, agents.QLearning(), 5, 100, 2, compiled=compiled).identical(whole)


def test_spare_rows_stay_out_of_results_and_do_not_bind_a_continuation():
    begun = train(envs.chicken(), agents.GIGAWoLF(), 1, 20, 1, compiled=False)
    assert {name for name in begun if name.startswith("agent0")} == {
        "agent0_pi",
        "agent0_baseline",
        "agent0_time",
        "agent0_eta",
    }
    wider, lineup = envs.matrix_game(np.eye(2, 3), np.eye(2, 3)), [agents.GIGAWoLF(), agents.QLearning()]
    assert train(wider, lineup, 1, start=begun, compiled=False).agent0_time.item() == 40
