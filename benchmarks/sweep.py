"""A sweep at ten times the report's size: its time against bare `train`, and how its memory grows."""

import itertools
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from heaters_lib import agents, envs, sweep, train

EPISODES, STEPS, RUNS = 5000, 500, 20
# The report's eight experiments. A tenfold sweep runs them at ten learning rates.
REPORT = {
    "mode": ["cooperative", "mixed"],
    "reward": ["hard", "soft"],
    "kind": [agents.QLearning, agents.WoLFPHC],
}
RATES = np.linspace(0.9, 0.09, 10).tolist()


def learner(kind: type[agents.Learner], alpha: float) -> agents.Learner:
    return kind(**agents.BERKA_2018 | {"alpha": alpha})


def swept(times: int, store: str) -> None:
    grid = REPORT | {"alpha": RATES[:times]}
    size = {"episodes": EPISODES, "steps": STEPS, "runs": RUNS}
    sweep(envs.heaters, learner, grid, store=store, progress=False, **size)


def bare(times: int, _: str) -> None:
    for mode, reward, kind, alpha in itertools.product(*REPORT.values(), RATES[:times]):
        train(envs.heaters(mode, reward), learner(kind, alpha), EPISODES, STEPS, RUNS, progress=False)


def measured(work, times: int, store: str) -> tuple[float, float, float]:
    """Seconds and CPU-seconds without compiling, and this process's peak memory in MB."""
    for kind in REPORT["kind"]:
        train(envs.heaters(), learner(kind, 0.9), 1, 1, 1)
    began, cpu = time.perf_counter(), time.process_time()
    work(times, store)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began, time.process_time() - cpu, peak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "train, 8 cells": (bare, 1, ""),
            "sweep, 8 cells": (swept, 1, f"{folder}/small"),
            "sweep, 80 cells": (swept, 10, f"{folder}/large"),
            "resumed, 80 cells": (swept, 10, f"{folder}/large"),
        }
        figures = []
        for name, case in cases.items():
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                figures.append(fresh.submit(measured, *case).result())
            print("{:18} {:6.1f} s {:6.1f} CPU-s {:6.0f} MB at most".format(name, *figures[-1]))
    alone, small, large, _ = np.array(figures)
    print(f"A stored sweep takes {small[1] / alone[1]:.2f} times the CPU time of bare training.")
    print(
        "Ten times the cells take {1:.1f} times the CPU time and {2:.2f} times the memory.".format(
            *large / small
        )
    )
