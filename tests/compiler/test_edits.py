"""Whatever is edited, run again or reloaded, compiled code reads what plain Python reads."""

import ctypes
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from heaters_lib import agents, envs, train

# Each holder has an array. A round edits some in place, and then perhaps defines them again, so that
# earlier contents come back while the old arrays are changed or freed.
NOTEBOOK = '''
import gc, importlib, pathlib, random, sys
import numpy as np
from heaters_lib import agents, envs, train

made, seed = sys.argv[1], int(sys.argv[2])
pathlib.Path("config.py").write_text(f"import numpy as np\\nTABLE, NUMBER = {made}, 0.0\\n")
import config

DEFINITIONS = {
    "global": f"TABLE = {made}",
    "tuple": f"PAIR = (1, {made})",
    "closure": f"enclosed = (lambda table: lambda: table[1])({made})",
    "default": f"def usual(table={made}): return table[1]",
    "module": "importlib.reload(config)",
    "new module": "del sys.modules['config']; import config",
}
EDITS = [
    "TABLE[1] += 1",
    "PAIR[1][1] += 1",
    "enclosed.__closure__[0].cell_contents[1] += 1",
    "usual.__defaults__[0][1] += 1",
    "config.TABLE[1] += 1",
    "config.NUMBER += 1",
]
CLASS = """
def read():
    return TABLE[1], PAIR[1][1], enclosed(), usual(), config.TABLE[1], config.NUMBER

class Mine(agents.Learner):
    history_dependent = True
    def start(self, seat):
        self.found = np.full((seat.states, 6), -1.0)
    def act(self, now):
        for place, value in enumerate(read()):
            self.found[0, place] = value
        return 0
"""

def check(states):
    game = envs.MarkovGame.from_step(lambda *_: [(1, 0, [0])], 0, [[0]], states=range(states))
    gc.collect()
    litter = [np.full(200_000, 9.0) for _ in range(4)]  # in any memory that was freed
    found = train(game, Mine(), 1, 1, 1).agent0_found.values[0, 0].tolist()
    assert found == list(read()), (found, read())

chance = random.Random(seed)
for cell in [*DEFINITIONS.values(), CLASS]:
    exec(cell)
check(1)
for turn in range(3):
    for cell in chance.sample(EDITS, 4):
        exec(cell)
    if turn == 1:
        check(chance.choice([1, 2]))
    for cell in [*DEFINITIONS.values()][: None if turn < 2 else chance.randrange(6)] + [CLASS] * (turn == 1):
        exec(cell)
    check(2 - turn % 2)
'''


@pytest.mark.parametrize(
    ("made", "processes"), [("np.zeros(2)", 2), ("np.zeros(200_000)", 1), ("np.zeros(6)[::2]", 2)]
)
def test_any_sequence_of_edits_takes_effect_in_this_process_and_the_next(made, processes, tmp_path):
    (tmp_path / "notebook.py").write_text(NOTEBOOK)
    settings = os.environ | {"HEATERS_CACHE": "kept", "PYTHONDONTWRITEBYTECODE": "1"}
    for seed in range(processes):
        command = [sys.executable, "notebook.py", made, str(seed)]
        done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (numba.float64, numba.float32),
        tuple(ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(rule) for rule in (float, lambda _: 0.0)),
    ],
    ids=["a type", "a C function"],
)
def test_what_has_no_code_to_read_is_still_told_apart(first, second):
    class Mine(agents.Learner):
        history_dependent = True

        def act(self, now):
            return int(np.float64(convert(0.1)) != 0.1)

    played = []
    for convert in (first, second):  # noqa: B007
        played.append(train(envs.chicken(), Mine(), 1, 1, 1, trace=0).trace_action[0, 0, 0])
    assert played == [0, 1]


def test_a_helper_that_the_user_compiled_follows_edits_in_both_loops():
    notebook = {"__name__": "__main__", "numba": numba, "agents": agents, "ON": 0}
    exec(
        "choose = numba.njit(lambda: ON)\nchoose()\nON = 1\n"
        "class Mine(agents.Learner):\n    def act(self, now): return choose()\n"
        "    def policy(self, state): return [1 - choose(), choose()]",
        notebook,
    )
    for compiled in (True, False):
        result = train(envs.chicken(), notebook["Mine"](), 1, 1, 1, trace=0, compiled=compiled)
        assert result.trace_action[0, 0, 0] == result.policy[0, 0, 0, 1] == 1
    assert notebook["choose"]() == 0


def test_the_users_other_compiled_code_can_still_call_such_a_helper():
    notebook = {"__name__": "__main__", "numba": numba, "agents": agents}
    exec(
        "inner = numba.njit(lambda: 1)\nouter = numba.njit(lambda: 2 * inner())\n"
        "class Mine(agents.Learner):\n    history_dependent = True\n    def act(self, now): return inner()",
        notebook,
    )
    probes = {"twice": lambda _: notebook["outer"]()}
    assert (train(envs.chicken(), notebook["Mine"](), 1, 1, 1, every=1, probes=probes).twice == 2).all()
