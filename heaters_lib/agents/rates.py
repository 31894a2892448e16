"""The default rates, which suit a run of any length."""

from heaters_lib.schedules import Hyperbolic, Linear

# Shrinks fast enough to converge, and more slowly than 1 / visits, which barely forgets its first targets.
SETTLING_ALPHA = Hyperbolic(clock="visit", scale=8, offset=16, power=0.75)

# Tries everything at first, and leaves the last fifth of the run to show what was learned.
FADING_EPSILON = Linear(clock="run", start=1, end=0.01, duration=0.8)


def reward_unit(spread: float) -> float:
    """For a default that suits rewards of 1 or more, and must shrink with smaller ones."""
    return spread if 0 < spread < 1 else 1.0
