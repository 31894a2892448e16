"""What an editor's type checker and a notebook's Tab key know about `exact`."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell

from heaters_lib import agents, envs, exact, train

SCRIPT = """
from typing import assert_type

import numpy as np
import xarray as xr

from heaters_lib import agents, envs, exact, train

game = envs.prisoners_dilemma().with_memory()
result = train(game, agents.QLearning())
twins = [exact.strategy(game, "tit-for-tat", seat) for seat in range(2)]
best = exact.value_iteration(game, weights=[1, 0])

assert_type(exact.evaluate(game, result).mean("run"), xr.DataArray)
assert_type(exact.best_response_gain(game, policy=result, steps=None, start=0).sum("agent"), xr.DataArray)
assert_type(exact.evaluate(game, [[[1, 0]], [[0, 1]]], 10), np.ndarray)
assert_type(exact.occupancy(game, np.ones((2, 5, 2)) / 2), np.ndarray)
assert_type(exact.long_run(game, twins), np.ndarray)
assert_type(exact.reply_values(game, best.policy, agent=0), np.ndarray)
assert_type(exact.state_values(game, result["policy"]), np.ndarray | xr.DataArray)
assert_type(exact.best_response(game, result, 0), xr.DataArray)
assert_type(best.value, float)

exact.evaluate(game, result, step=10)  # type: ignore[call-overload]
exact.evaluate(game, result, steps="all")  # type: ignore[call-overload]
exact.evaluate(game, agents.QLearning())  # type: ignore[call-overload]
"""


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="older NumPy has vaguer types")
def test_a_type_checker_knows_the_answers_and_finds_the_slips(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "script.py").write_text(SCRIPT)
    root = Path(exact.__file__).parents[2]
    options = ["--warn-unused-ignores", "--follow-imports=silent", "--ignore-missing-imports"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(root), "PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_answers_are_of_the_types_that_are_promised():
    game = envs.prisoners_dilemma().with_memory()
    result = train(game, agents.Fixed(), 1, 1, 1, compiled=False)
    twins = [exact.strategy(game, "tit-for-tat", seat) for seat in range(2)]
    singles = [twins, exact.uniform_policy(game), exact.value_iteration(game, 3).policy]
    singles += [exact.stationary_equilibrium(game).policy, exact.equilibrium_iteration(game).joint_policy]
    assert {type(exact.evaluate(game, policy)) for policy in singles} == {np.ndarray}
    assert {type(exact.evaluate(game, each)) for each in (result, result.isel(run=0))} == {xr.DataArray}


@pytest.mark.parametrize("name", ["evaluate", "best_response_gain", "value_iteration"])
def test_tab_completes_the_keywords_and_shift_tab_shows_them(name):
    shell, typed = InteractiveShell.instance(), f"exact.{name}("
    shell.user_ns["exact"] = exact
    with provisionalcompleter():
        assert {"steps=", "discount="} <= {
            each.text for each in shell.Completer.completions(typed, len(typed))
        }
    assert "steps='own', discount=None" in str(inspect.signature(getattr(exact, name)))


@pytest.mark.parametrize("name", ["evaluate", "find_equilibria", "stationary_equilibrium"])
def test_the_help_where_a_newcomer_looks_leads_to_the_test_for_equilibrium(name):
    assert "best_response_gain : Test" in getattr(exact, name).__doc__
