"""The one-file core and the fast engine are the same study."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from heaters_lib import agents, core, envs, exact, schedules, stats, train

LEARNERS = {
    "Q-learning": (core.QLearner, agents.QLearning()),
    "as printed": (functools.partial(core.WoLFPHC, as_printed=True), agents.WoLFPHC(as_printed=True)),
    "WoLF-PHC": (core.WoLFPHC, agents.WoLFPHC()),
}


def engines(name):
    return LEARNERS[name][1].replace(alpha=0.9, epsilon=schedules.Hyperbolic(scale=5))


@pytest.mark.parametrize(("reward", "pay"), [("hard", (1,)), ("soft", (1, 0.2, 0.05))])
@pytest.mark.parametrize(
    "constants", [{"targets": (13, 13)}, {}, {"decay": 0.96, "noise_sd": 0.5, "start": 3}], ids=str
)
def test_exact_values_agree(reward, pay, constants):
    room, game = core.Room(pay=pay, **constants), envs.heaters("mixed", reward, **constants)
    policy = np.random.default_rng(0).dirichlet([0.5, 0.5], (2, 20))
    assert core.evaluate(room, *policy) == pytest.approx(exact.evaluate(game, policy), rel=1e-9)
    endless = exact.evaluate(game, policy, steps=None)
    assert core.evaluate(room, *policy, gamma=0.9) == pytest.approx(endless, rel=1e-9)
    assert core.optimum(room) == pytest.approx(exact.team_optimum(game), rel=1e-9)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_same_steps_give_the_same_tables(name):
    result = train(envs.heaters(), engines(name), episodes=1, steps=2000, runs=3, trace=0)
    states = result.trace_state.values.astype(int).T
    for seat in range(2):
        heater, own = LEARNERS[name][0](runs=3), result.sel(agent=seat)
        actions, rewards = own.trace_action.values.T[:2000].astype(int), own.trace_reward.values.T
        for step in range(2000):
            heater.learn(states[step], actions[step], rewards[step], states[step + 1])
        assert heater.q == pytest.approx(own.q.values, abs=1e-9)
        assert heater.policy == pytest.approx(own.policy.values, abs=1e-9)


@pytest.mark.parametrize("targets", [(13, 13), (11, 14)], ids=str)
def test_each_learners_plateau_is_the_engines_and_no_other_learners(targets):
    """Runs are short and many, so that the misprint, which is worth 2%, stands several errors apart."""
    game, runs = envs.heaters(targets=targets), 400
    fast = {name: stats.plateau(train(game, engines(name), 100, 100, 2000)).sum("agent") for name in LEARNERS}
    for name, (kind, _) in LEARNERS.items():
        returns = core.train(core.Room(targets), [kind(runs), kind(runs)], episodes=100, steps=100, k=5)
        plain = returns[:, -10:].mean(axis=1).sum(axis=1)
        errors = {
            other: abs(own.mean() - plain.mean()) / np.sqrt(own.var() / own.size + plain.var() / runs)
            for other, own in fast.items()
        }
        assert [other for other in fast if errors[other] < 3.5] == [name], errors


def test_the_core_is_short_and_needs_only_numpy(tmp_path):
    text = Path(core.__file__).read_text(encoding="utf-8")
    assert len(text.splitlines()) <= 160
    (tmp_path / "copied.py").write_text(text, encoding="utf-8")
    script = "import sys, copied; print(sorted({'heaters_lib', 'scipy', 'numba'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "[]"
