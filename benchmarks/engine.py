"""The engine on the heater experiment, against a plain NumPy loop and against itself on more threads."""

import _thread
import itertools
import signal
import statistics
import threading
import time

import numpy as np

from heaters_lib import agents, envs, train

GAME = envs.heaters("mixed", "hard")
EPISODES, STEPS, RUNS, ROUNDS = 5000, 500, 20, 5


def plain_loop(episodes: int = 40) -> int:
    """Two Q-learners in the room, as one would first write them. Returns the number of steps."""
    rng, q = np.random.default_rng(0), np.zeros((2, 20, 2))
    for _ in range(episodes):
        state = 9
        for _ in range(STEPS):
            actions = [rng.integers(2) if rng.random() < 0.17 else np.argmax(own[state]) for own in q]
            mean = 0.65 * sum(actions) + 0.95 * state - 0.02
            after = int(np.clip(np.round(rng.normal(mean, 0.25)), 0, 19))
            for own, action, target in zip(q, actions, (11, 14), strict=True):
                own[state, action] += 0.9 * (
                    (after == target) + 0.9 * np.max(own[after]) - own[state, action]
                )
            state = after
    return episodes * STEPS


def experiment(learner: agents.Learner, workers: int) -> int:
    return int(train(GAME, learner, EPISODES, STEPS, RUNS, workers=workers, progress=False).lengths.sum())


def rate(work, *arguments) -> float:
    """Million joint steps a second."""
    began = time.perf_counter()
    return work(*arguments) / (time.perf_counter() - began) / 1e6


def interruption_delay() -> float:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    pressed = []
    threading.Timer(1, lambda: (pressed.append(time.perf_counter()), _thread.interrupt_main())).start()
    try:
        train(GAME, agents.QLearning(), episodes=1, steps=10**9, progress=False)
    except KeyboardInterrupt:
        for thread in threading.enumerate():
            if thread.name.startswith("ThreadPool"):
                thread.join()
    return time.perf_counter() - pressed[0]


if __name__ == "__main__":
    print(f"The heater experiment, in million joint steps a second; medians of {ROUNDS} interleaved rounds")
    rates = {"2018 rates": agents.BERKA_2018, "defaults": {}}
    for label, kind in itertools.product(rates, (agents.QLearning, agents.WoLFPHC)):
        learner = kind(**rates[label])
        began = time.perf_counter()
        train(GAME, learner, 1, 1, 1)
        compiling = time.perf_counter() - began
        rounds = [
            (rate(plain_loop), rate(experiment, learner, 1), rate(experiment, learner, 2))
            for _ in range(ROUNDS)
        ]
        plain, one, two = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{kind.__name__:10} {label:11} one thread {one:4.0f} "
            f"({one / plain:,.0f} x the plain loop's {plain:.3f}), "
            f"two threads {two:4.0f} ({two / one:.2f} x one), compiled in {compiling:.1f} s"
        )
    print(f"Ctrl-C stopped every thread in {interruption_delay():.2f} s")
