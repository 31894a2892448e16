"""Learners as people write them in a notebook cell, mistakes included."""

import itertools
import linecache
import textwrap

import numba
import numpy as np
import pytest

from heaters_lib import agents, envs, train

ROOM = envs.heaters()
CELL = """
class Mine(agents.Learner):
    rate = 0.5

    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))
        self.count = 0

    def act(self, now):
        {act}

    def learn(self, step):
        self.count += 1
        {learn}

    def policy(self, state):
        {policy}
"""
_cells = itertools.count()


def run_cell(source, notebook):
    name = f"<cell {next(_cells)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), notebook)


def notebook_with(helpers="", act="return 0", learn="pass", policy="return agents.greedy(self.q[state])"):
    notebook = {"__name__": "__main__", "np": np, "agents": agents}
    run_cell(textwrap.dedent(helpers) + CELL.format(act=act, learn=learn, policy=policy), notebook)
    return notebook


def play(notebook, **options):
    lineup = [notebook["Mine"](), agents.QLearning()]
    return train(ROOM, lineup, **{"episodes": 10, "steps": 100, "runs": 3, "trace": 0} | options)


def test_an_edit_to_the_class_a_helper_or_a_constant_takes_effect():
    notebook = notebook_with("ON = 1\ndef choice():\n    return ON\n", act="return choice()")

    def action():
        return play(notebook).trace_action[0, 0, 0]

    assert action() == 1
    run_cell("ON = 0", notebook)
    assert action() == 0
    run_cell("def choice():\n    return 1 - ON", notebook)
    assert action() == 1
    run_cell(CELL.format(act="return 0", learn="pass", policy="return [1, 0]"), notebook)
    assert action() == 0


def test_everyday_python_and_numpy_compile():
    notebook = notebook_with(
        "def shrink(values, by=0.5):\n    return values * by\n",
        act="return np.argmax(self.q[now.state] + np.zeros(2)) if self.random() > self.rate else 1",
        learn="self.q *= 0.99; self.q[step.state] = shrink(self.q[step.state], by=0.9) + step.reward",
    )
    result = play(notebook)
    assert result.identical(play(notebook, compiled=False))
    assert (result.agent0_count == 1000).all() and result.q.sel(agent=0).max() > 0


@pytest.mark.parametrize(
    ("part", "line", "words"),
    [
        ("act", "return 2 if self.count == 777 else 0", "episode 7, step 77.*integers 0 to 1"),
        ("act", "return -1", "act returned -1"),
        ("act", "return self.random()", "integers 0 to 1"),
        ("act", "now.state", "act returned None"),
        ("act", "return np.random.randint(2)", r"self.random\(\)"),
        ("learn", "self.q[self.count // 40, 0] = 1", "IndexError: index 20"),
        ("learn", "self.q[np.array([self.count // 40]), 0] = 1", "IndexError"),
        ("learn", "self.q[0, 0] = 1 / (self.count - 500)", "divide by zero"),
        ("learn", "self.q[0, 0] = step.rewards[1]", "add 'rewards' to its `sees`"),
        ("learn", "self.q[0, 0] = step.rewrad", "The fields here are"),
        ("learn", "self.total = step.reward", r"first value in start\(\)"),
        ("learn", "self.count += step.reward", "start it at 0.0"),
        ("learn", "self.q[0, 0] = np.apply_along_axis(np.sum, 0, self.q)[0]", "cannot be compiled"),
        ("learn", "whole = np.full(3, 0); whole[0] += step.reward", "whole numbers are kept"),
        ("learn", "import json", "cannot be compiled"),
        ("learn", "super().learn(step)", "cannot use super"),
    ],
)
def test_a_mistake_is_explained_with_its_line(part, line, words):
    with pytest.raises(agents.LearnerError, match=words) as caught:
        play(notebook_with(**{part: line}))
    assert line in str(caught.value) and "Mine" in str(caught.value) and len(str(caught.value)) < 900


def test_helpers_are_bounds_checked_and_may_not_recurse():
    helper = "import numba\n@numba.njit\ndef poke(table, row):\n    table[row, 0] = 1.0\n"
    with pytest.raises(agents.LearnerError, match="IndexError"):
        play(notebook_with(helper, learn="poke(self.q, 10**9 * (self.count > 500))"))
    helper = "def down(n):\n    return 0 if n == 1 else down(n - 1)\n"
    with pytest.raises(agents.LearnerError, match="may not call itself"):
        play(notebook_with(helper, act="return down(3)"))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"policy": "return self.q[state] / self.q[state].sum()"}, r"Mine.policy\(0\).*NaN"),
        ({"policy": "return [0.7, 0.7]"}, "sum to 1"),
        ({"learn": "self.q[3, 1] = np.nan", "policy": "return [1, 0]"}, r"NaN in self.q\[3, 1\]"),
    ],
)
def test_a_broken_policy_is_caught(mistake, words):
    with pytest.raises(agents.LearnerError, match=words):
        play(notebook_with(**mistake), compiled=False)


def test_the_uncompiled_mode_runs_any_python():
    notebook = notebook_with("log = []\n", act="return 1", learn="log.append(step.reward)")
    result = play(notebook, runs=1, compiled=False)
    assert sum(notebook["log"]) == result.returns.sel(agent=0).sum() > 0


def test_tables_must_be_numbers():
    class Listing(agents.Fixed):
        def start(self, seat):
            self.seen = {}

    with pytest.raises(TypeError, match=r"self\.seen is \{\}"):
        train(ROOM, Listing())


@pytest.mark.parametrize(
    ("right", "slip", "words"),
    [
        ("def learn(self, step)", "def lern(self, step)", "Did you mean 'learn'"),
        ("def learn(self, step)", "def update(self, step)", "Did you mean 'learn'"),
        ("def learn(self, step)", "def learn(self, s, a, r)", r"must take \(self, step\)"),
        ("def act(self, now)", "def act(self, state)", r"The state is now\.state"),
        ("self.count = 0", "self.count = np.random.rand()", r"seat\.generator\(\)"),
        ("pass", "self.q[0, 0] = np.inf", "infinity in self.q"),
    ],
)
def test_a_slip_that_would_pass_in_silence_is_refused(right, slip, words):
    notebook = notebook_with()
    run_cell(CELL.format(act="return 0", learn="pass", policy="return [1, 0]").replace(right, slip), notebook)
    with pytest.raises(agents.LearnerError, match=words):
        play(notebook, compiled=False)


def test_tables_may_have_the_names_of_methods_and_of_numpys_attributes():
    names = ["view", "policy", "learn", "start", "settings", "shape", "dtype", "T", "ndim", "copy", "_cells"]
    notebook = notebook_with(
        learn="; ".join(f"self.{name}[0] += 1" for name in names),
        policy="return self.policy / self.policy[0]",
    )
    made = "; ".join(f"self.{name} = np.zeros(2)" for name in names)
    run_cell(f"class Mine(Mine):\n    def start(self, seat):\n        self.count = 0; {made}", notebook)
    result = play(notebook)
    assert all((result[f"agent0_{name}"] == [1000, 0]).all() for name in names)
    assert result.identical(play(notebook, compiled=False))


def test_max_min_and_ravel_keep_their_meanings():
    calls = ["row.max()", "row.min()", "np.max(row)", "np.min(table)", "table.max()", "table[:, 1].min()"]
    calls += [
        "whole.max()",
        "np.isnan(spoilt.max())",
        "np.isnan(spoilt.min())",
        "self.max()",
        "(row > 0).max()",
    ]
    calls += ["table.ravel()[4]", "table.T.ravel()[1]", "np.ravel(table)[5]", "self.ravel[0]"]
    calls += ["np.max(2.5)" if numba.version_info.short >= (0, 67) else "2.5"]  # Colab's Numba refuses it
    notebook = notebook_with(
        "table, whole = np.array([[1.0, -2, 7], [3, 9, -4]]), np.array([4, 8, 5])\n"
        "row, spoilt = table[0], np.array([1, np.nan, 0, 2])\n",
        learn="self.ravel.ravel()[0] = 6; "
        + "; ".join(f"self.found[{k}] = {c}" for k, c in enumerate(calls)),
    )
    more = f"def start(self, seat): self.count, self.found, self.ravel = 0, *np.zeros((2, {len(calls)}))"
    more += "\n    def max(self): return 11\n    def policy(self, state): return [1, 0]"
    run_cell(f"class Mine(Mine):\n    {more}", notebook)
    expected = [7, -2, 7, -4, 9, -2, 8, 1, 1, 11, 1, 9, 3, -4, 6, 2.5]
    np.testing.assert_array_equal(play(notebook).agent0_found[0], expected)


def test_a_crash_is_traced_to_its_run_among_many():
    notebook = notebook_with(learn="self.q[20 * (self.count == 345 and self.unlucky), 0] = 1")
    start = "def start(self, seat): super().start(seat); self.unlucky = seat.run == 188"
    run_cell(f"class Mine(Mine):\n    {start}", notebook)
    with pytest.raises(agents.LearnerError, match="run 188, episode 3, step 44: IndexError"):
        play(notebook, runs=200, workers=1)


def test_a_watched_strategy_is_a_row_of_floats_in_both_loops():
    lineup = [notebook_with(policy="return (1, 0)")["Mine"](), agents.IGA()]
    plays = [train(envs.chicken(), lineup, 1, 50, 1, compiled=way) for way in (True, False)]
    assert plays[0].identical(plays[1])
    lineup[0] = notebook_with(policy="return np.ones(3) / 3")["Mine"]()
    with pytest.raises(agents.LearnerError, match=r"Mine\.policy.*not 2 probabilities"):
        train(envs.chicken(), lineup, 1, 50, 1)


def test_an_edit_to_a_module_that_is_passed_as_a_value_takes_effect():
    helpers = "import types\nconfig = types.ModuleType('config')\nread = lambda module: module.ON\n"
    notebook = notebook_with(helpers, act="return read(config)")
    for action in (0, 1):
        notebook["config"].ON = action
        assert play(notebook).trace_action[0, 0, 0] == action
