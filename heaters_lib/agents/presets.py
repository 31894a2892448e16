"""Published settings, for any learner that takes them: `MinimaxQ(**LITTMAN_1994)`."""

from typing import Any

from heaters_lib.schedules import Exponential, Hyperbolic

# For 5000 episodes of 500 steps in the heater room. The first 200 are played at random.
BERKA_2018: dict[str, Any] = {"alpha": 0.9, "epsilon": Hyperbolic(scale=200)}

# For a million steps of `soccer().restarting()`, over which alpha falls to 0.01.
LITTMAN_1994: dict[str, Any] = {
    "alpha": Exponential(clock="step", decay=0.9999954),
    "epsilon": 0.2,
    "initial_q": 1.0,
}

# For 5000 episodes of `grid_game(start="anywhere")`, played at random.
HU_WELLMAN_2003: dict[str, Any] = {"alpha": Hyperbolic(clock="visit"), "epsilon": 1.0}

# For a million steps, played at random. The paper gives only the limit of alpha: the decay is ours.
GREENWALD_HALL_2003: dict[str, Any] = {
    "alpha": Exponential(clock="step", decay=0.99999, end=0.001),
    "epsilon": 1.0,
    "gamma": 0.9,
}

# For `HyperQ` in rock-paper-scissors, over a million steps or more. The exploration is ours.
TESAURO_2003: dict[str, Any] = {"alpha": 0.01, "epsilon": 0.01, "gamma": 0.9, "mu": 0.005, "points": 25}
