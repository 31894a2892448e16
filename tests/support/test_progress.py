import io
import multiprocessing
import os
import queue
import select
import sys
import threading
from types import SimpleNamespace

import pytest

import heaters_lib.training.train as training
from heaters_lib import agents, envs, self_play, sweep, train
from heaters_lib.support import progress
from heaters_lib.support.progress import reporting

PATIENCE = 180  # seconds, which only a failing test waits out


@pytest.fixture(autouse=True)
def prompt(monkeypatch):
    monkeypatch.delenv("HEATERS_PROGRESS", raising=False)
    monkeypatch.setattr(progress, "_history", progress._history | {"cell": "another", "slow_until": 0})
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "TICK", 0.005)


@pytest.fixture
def cell(monkeypatch):
    """A kernel's cell. `outputs` is what would be saved, and `until(words)` waits for a line with them."""
    outputs, lines = {}, queue.Queue()

    def publish(data, metadata, transient, update):
        assert update == (transient["display_id"] in outputs)
        outputs[transient["display_id"]] = data
        lines.put(data.get("text/plain", ""))

    def until(words):
        while words not in (line := lines.get(timeout=PATIENCE)):
            pass
        return line

    shell = SimpleNamespace(kernel=None, get_parent=dict, display_pub=SimpleNamespace(publish=publish))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    return SimpleNamespace(outputs=outputs, until=until)


def test_train_names_its_learners_game_and_phase(cell, monkeypatch):
    lines = []

    def pausing(name, phase, module=training):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: (lines.append(cell.until(phase)), function(*args))[1])

    pausing("Seating", "preparing")
    pausing("compile_loop", "compiling", training.diagnosis)
    pausing("play_out", "training   0%")
    train(envs.heaters(), [agents.QLearning(), agents.WoLFPHC()], episodes=2, runs=2)
    assert [line.endswith("QLearning + WoLFPHC in heaters, mixed hard") for line in lines] == [True] * 3
    assert list(cell.outputs.values()) == [{}]


@pytest.mark.parametrize(
    ("work", "unit"),
    [
        (lambda game: sweep(game, agents.QLearning, {"alpha": [0.1, 0.2]}, episodes=2), "cells"),
        (lambda game: self_play(game, agents.QLearning(), 2, 10, shared=True), "generations"),
    ],
)
def test_sweeps_and_self_play_show_their_training_on_one_line(cell, monkeypatch, work, unit):
    lines, play_out = [], training.play_out

    def pausing(*args):
        lines.append(cell.until(f"{len(lines)}/2 {unit}: training QLearning"))
        play_out(*args)

    monkeypatch.setattr(training, "play_out", pausing)
    work(envs.chicken())
    assert " 0%" in lines[0] and "50%" in lines[1] and list(cell.outputs.values()) == [{}]


def test_many_calls_are_numbered_and_leave_few_outputs_all_empty_even_if_they_fail(cell):
    for call in range(1, 21):
        with pytest.raises(KeyboardInterrupt), reporting("work", True):
            cell.until(f"work (call {call})" if call > 1 else "work")
            raise KeyboardInterrupt
    assert list(cell.outputs.values()) == [{}] * progress.MOST_OUTPUTS


def test_a_drawn_line_leaves_no_thread_and_no_choice_of_how_processes_start(cell):
    before = set(threading.enumerate()), multiprocessing.get_start_method(allow_none=True)
    with reporting("work", True):
        cell.until("work")
    assert (set(threading.enumerate()), multiprocessing.get_start_method(allow_none=True)) == before


def test_a_quick_call_shows_nothing_and_leaves_no_thread(cell, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 10 * PATIENCE)
    before = set(threading.enumerate())
    with reporting("work", True):
        (drawer,) = set(threading.enumerate()) - before
    drawer.join(PATIENCE)
    assert not cell.outputs and not drawer.is_alive()


@pytest.mark.parametrize(
    ("wanted", "setting", "process", "shown"),
    [
        (True, "1", os.getpid, 1),
        (False, "1", os.getpid, 0),
        (True, "0", os.getpid, 0),
        (True, "1", lambda: os.getpid() + 1, 0),
    ],
    ids=["shown", "progress=False", "HEATERS_PROGRESS=0", "in a fork"],
)
def test_it_can_be_turned_off(cell, monkeypatch, wanted, setting, process, shown):
    drawn = []
    monkeypatch.setattr(progress, "_draw", lambda *args: drawn.append(args))
    monkeypatch.setenv("HEATERS_PROGRESS", setting)
    progress._history["process"] = process()
    train(envs.chicken(), agents.QLearning(), episodes=1, runs=1, compiled=False, progress=wanted)
    assert len(drawn) == shown


def test_a_pipe_gets_nothing(capfd):
    train(envs.chicken(), agents.QLearning(), episodes=50)
    assert capfd.readouterr() == ("", "")


needs_a_terminal = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")


def read_until(reader, words):
    text = b""
    while words not in text:
        assert select.select([reader], [], [], PATIENCE)[0], text
        text += os.read(reader, 4096)
    return text


@needs_a_terminal
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_terminal_that_closes_raises_nothing(monkeypatch):
    reader, writer = os.openpty()  # which gives no size, like the terminals of some containers
    with io.TextIOWrapper(io.FileIO(writer, "w"), write_through=True) as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        with reporting("work", True):
            assert b"preparing" in read_until(reader, b"work")
            os.close(reader)


@needs_a_terminal
def test_a_terminal_gets_one_line_that_fits_and_is_wiped(monkeypatch):
    import termios

    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, (24, 50))
    with open(reader, "rb"), open(writer, "w", encoding="ascii") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        with reporting("a long\nlabel " * 9, True) as task:
            text = read_until(reader, b"preparing")
            task.enter("training", lambda: 0.5)
            text += read_until(reader, b"50% |#####     |")
        print("$", end="", file=terminal, flush=True)
        text += read_until(reader, b"$")
    width = max(map(len, text.split(b"\r")))
    assert b"\n" not in text and width in (49, 50)  # only a recent tqdm spares the last column
    assert text.endswith(b"\r" + b" " * width + b"\r$")
