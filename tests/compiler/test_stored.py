"""Compiled code that is kept between processes."""

import json
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from heaters_lib import agents, envs
from heaters_lib.training.seating import Seating, seated

PREAMBLE = """
import json, sys
import numba, numpy as np
from numba.core import event
from heaters_lib import agents, envs, equilibria, train

def watched(work):
    with event.install_recorder("numba:compile") as recorder:
        answer = work()
    compiled = {type(seen.data["dispatcher"]).__name__ for _, seen in recorder.buffer}
    is_compiled = bool(compiled & {"CPUDispatcher", "Kernel"})  # not a block left to Python
    print(json.dumps([answer, is_compiled]), file=sys.stderr)

def returns(*learners):
    return train(envs.chicken(), learners * (2 // len(learners)), 3, 50, 2).returns.values.tolist()
"""
MINE = """
class Mine(agents.Learner):
    def act(self, now):
        return {act}

    def policy(self, state):
        return [1, 0]
"""


@pytest.fixture
def process(tmp_path):
    """Run a script; for each piece of work that it watches, the answer and whether anything was compiled."""

    def run(script, cache="kept"):
        (tmp_path / "script.py").write_text(PREAMBLE + textwrap.dedent(script))
        settings = os.environ | {"HEATERS_CACHE": cache, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=settings, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return [tuple(json.loads(line)) for line in done.stderr.splitlines()]

    return run


def test_a_second_process_compiles_nothing_and_damage_costs_only_a_compilation(process, tmp_path):
    script = """
        watched(lambda: returns(agents.MinimaxQ(), agents.WoLFPHC()))
        watched(lambda: equilibria.minimax([[3, 0], [1, 2]])[0])
    """
    cold = process(script)
    assert [compiled for _, compiled in cold] == [True, True] and cold[1][0] == 1.5
    assert process(script) == [(answer, False) for answer, _ in cold]
    for entry in sorted((tmp_path / "kept").iterdir())[::2]:
        entry.write_bytes(entry.read_bytes()[:-100] + bytes(100))
    assert [answer for answer, _ in process(script)] == [answer for answer, _ in cold]
    assert process(script) == [(answer, False) for answer, _ in cold]


def test_a_game_with_another_number_of_states_compiles_nothing_and_plays_as_python_does(process):
    script = """
        def agrees(levels):
            game, pair = envs.heaters(levels=levels), [agents.WoLFPHC(), agents.FPD()]
            results = [train(game, pair, 3, 50, 2, compiled=way) for way in (True, False)]
            return results[0].identical(results[1])
        for levels in (20, 27, 45, 60):
            watched(lambda: agrees(levels))
        from heaters_lib.training import seating
        seating._LONG = 300
        for levels in (27, 60):
            watched(lambda: agrees(levels))
    """
    assert process(script) == [(True, compiled) for compiled in (True, False, True, False, False, True)]


def test_a_solver_is_compiled_only_when_it_is_needed_and_may_be_interrupted_then(process):
    script = """
        from heaters_lib.compiler import stored
        mixed = np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]])
        watched(lambda: equilibria.solve_minimax(np.zeros((3, 3)))[0])

        def interrupted():
            original, stored._Entries.load_overload = stored._Entries.load_overload, press
            try:
                equilibria.solve_minimax(mixed)
            except KeyboardInterrupt:
                stored._Entries.load_overload = original
                return equilibria.solve_minimax(mixed)[1].round(3).tolist()

        def press(*_):
            raise KeyboardInterrupt
        watched(interrupted)
    """
    assert process(script) == [(0, True), ([0.333] * 3, True)]


def test_a_ctrl_c_in_one_of_llvms_callbacks_is_not_lost(process):
    script = """
        import gc, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def press(frame, *_):
            if frame.f_code.co_name == "_raw_object_cache_getbuffer" and not gc.isenabled():
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

        def stops():
            sys.setprofile(press)
            try:
                returns(agents.Fixed())
            except KeyboardInterrupt:
                return gc.isenabled() and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        watched(stops)
        watched(lambda: len(returns(agents.Fixed())))
    """
    for _ in ("compiling", "loading"):
        assert [answer for answer, _ in process(script)] == [True, 2]


def test_a_ctrl_c_during_a_kernel_that_returns_an_array_stays_one(process):
    script = """
        import signal, threading, time
        from heaters_lib.compiler.kernels import kernel
        signal.signal(signal.SIGINT, signal.default_int_handler)

        @kernel
        def slow(table, steps):
            for step in range(steps):
                table[0] = np.sin(table[0] + step)
            return table

        def stops():
            slow(np.ones(1), 1)
            try:
                threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
                slow(np.ones(1), 10**7)
                time.sleep(60)  # only if the kernel was quicker than the timer
            except KeyboardInterrupt:
                return True
        watched(stops)
    """
    assert process(script, cache="0") == [(True, True)]


def test_compiling_and_training_leave_the_fingerprint_of_train_alone(process):
    script = """
        from heaters_lib.compiler.fingerprint import fingerprint
        before = fingerprint(train)
        watched(lambda: returns(agents.Fixed()) and fingerprint(train) == before)
    """
    assert process(script) == [(True, True)]


def test_code_from_the_cache_falls_back_on_exact_fractions_and_raises(process):
    script = """
        def refusal():
            try:
                equilibria.maximise(np.ones(1), np.ones((1, 1)), -np.ones(1))
            except ValueError as error:
                return str(error)
        watched(refusal)
    """
    assert process(script) + process(script) == [
        ("The linear program is infeasible", cold) for cold in (1, 0)
    ]


def test_an_edit_in_another_file_takes_effect_and_both_versions_can_share_a_process(process, tmp_path):
    helper = "def choose():\n    return {}\n"
    script = "import helpers\n" + MINE.format(act="helpers.choose()") + "watched(lambda: returns(Mine()))\n"
    cold = []
    for action in (0, 1):
        (tmp_path / "helpers.py").write_text(helper.format(action))
        cold += process(script)
    assert cold[0][0] != cold[1][0] and cold[1][1]
    again = f"exec({helper.format(0)!r}, vars(helpers))\nwatched(lambda: returns(Mine()))\n"
    assert process(script + again) == [(cold[1][0], False), (cold[0][0], False)]


def key(cell, act="choose()"):
    notebook = {"__name__": "__main__", "np": np, "agents": agents}
    exec(textwrap.dedent(cell) + MINE.format(act=act), notebook)
    game = envs.chicken()
    return Seating(game, seated(game, notebook["Mine"]()), 1, 0, None).layout.key


@pytest.mark.parametrize(
    ("cell", "one", "other"),
    [
        ("ON = {}\nchoose = lambda: ON", "0", "1"),
        ("ON = {}\nchoose = lambda: ON", "1", "1.0"),
        ("ON = np.arange(5000)\nON[2500] = {}\nchoose = lambda: ON[2500]", "0", "1"),
        ("choose = (lambda on: lambda: on)({})", "0", "1"),
        ("def choose(on={}): return on", "0", "1"),
        ("def choose(*, on={}): return on", "0", "1"),
        ("from {} import floor\nchoose = lambda: floor(0.5)", "math", "numpy"),
        ("{} = lambda x: 0\nchoose = lambda: abs(1) - int(1)", "abs", "int"),
        ("import numba\nchoose = numba.njit(lambda: {})", "0", "1"),
        ("a, b = lambda: 0, lambda: 1\nc = {}\nchoose = lambda: a() * b() + c()", "a", "b"),
        ("import collections as c\nP = c.namedtuple('P', '{}')(0, 1)\nchoose = lambda: P.a", "a b", "b a"),
    ],
)
def test_the_key_covers_what_a_learner_reaches(cell, one, other):
    first, again, edited = (key(cell.format(part)) for part in (one, one, other))
    assert first == again != edited and first and edited


@pytest.mark.parametrize(
    "cell",
    [
        "import types\nmine = types.ModuleType('mine')\ndef choose():\n    m = mine\n    return m.ON",
        "import ctypes\nchoose = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)",
        "import numba\ntwice = numba.vectorize(lambda x: 2 * x)\nchoose = lambda: twice(0)",
        "import numba\nRULES = (numba.njit(lambda: 0),)\nchoose = lambda: RULES[0]()",
        "import enum\nMove = enum.IntEnum('Move', 'ON')\nchoose = lambda: Move.ON.value",
    ],
)
def test_a_learner_that_reaches_something_opaque_has_no_key(cell):
    assert key(cell) is None


def test_the_key_covers_what_start_chose_or_set_and_a_class_without_a_module():
    notebook, game = {"np": np, "agents": agents, "TABLE": np.zeros(1), "ON": 0}, envs.chicken()
    start = (
        "    move: int = 0\n    def start(self, seat): TABLE[0], self.rule = self.move, globals()['rule']\n"
    )
    exec("rule = lambda: ON", notebook)

    def edited(act="int(TABLE[0]) + self.rule()", again=False, **settings):
        if not again:
            exec(MINE.format(act=act) + start, notebook)
        return Seating(game, seated(game, notebook["Mine"](**settings)), 1, 0, None).layout.key

    keys = [edited(act="0"), edited(act="1"), edited(), edited(again=True, move=1)]
    notebook["ON"] = 1
    keys += [edited(again=True, move=1)]
    assert len(set(keys)) == 5


def test_code_that_prints_or_leans_on_an_extension_of_numba_is_compiled_each_time(process):
    script = (
        MINE.format(act="0 if print('saw', np.ones(2)) is None else 1") + "watched(lambda: returns(Mine()))"
    )
    script += "\nnumba.extending.overload_method(numba.types.Integer, 'on')(lambda n: lambda n: 1)\n"
    script += MINE.format(act="now.state.on()") + "watched(lambda: returns(Mine()))"
    first = process(script)
    assert process(script) == first and all(compiled for _, compiled in first)
