"""Heaters in one room (Kárný and Alizadeh, 2019; as modelled by Berka, 2018)."""

from typing import Annotated, Literal

import numpy as np
import scipy
from pydantic import Field

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import (
    Array,
    Count,
    Index,
    Integer,
    NonNegative,
    Number,
    Probability,
    public,
)
from heaters_lib.support.memory import require_memory

STEPS = 500  # of an episode, as in the 2018 study
MAX_HEATERS = 8
NEGLIGIBLE = 1e-15  # a transition rarer than this is dropped, which keeps the outcome lists short
Heaters = Annotated[Integer, Field(ge=2, le=MAX_HEATERS)]
Targets = Annotated[tuple[Integer, ...], Field(min_length=2, max_length=MAX_HEATERS)]


@public
def heaters(
    mode: Literal["cooperative", "mixed"] = "mixed",
    reward: Literal["hard", "soft"] = "hard",
    *,
    targets: Targets | None = None,
    n_heaters: Heaters | None = None,
    decay: NonNegative = 0.95,
    noise_sd: NonNegative = 0.25,
    power: Number = 1.3,
    offset: Number = -0.02,
    lowest: Index = 0,
    levels: Count = 20,
    start: Integer = 9,
    soft_rewards: tuple[Number, ...] = (1.0, 0.2, 0.05),
    discount: Probability = 0.9,
    power_levels: Annotated[Integer, Field(ge=2, le=1000)] = 2,
    energy_cost: NonNegative = 0.0,
    thermometer_sd: NonNegative | None = None,
) -> MarkovGame:
    """A room with one heater per target; each is off (0) or on (1), and is paid at its own target.

    The next temperature is normal with mean `power * (share of heaters on) + decay * s + offset` and
    standard deviation `noise_sd`, rounded, and clipped to `levels` whole degrees from `lowest`.
    A hard reward is 1 at the target; a soft one is `soft_rewards[distance from the target]`.
    Without `targets`, `n_heaters` (default 2) all want 13 if cooperative, and spread over 11 to 14 if mixed.

    A heater has `power_levels` even steps from off to full, and at full pays `energy_cost` a step itself.
    With `thermometer_sd`, each sees only its own reading: the temperature plus normal noise, rounded and
    clipped alike.

    The defaults follow the code of the 2018 report. Its printed model is
    `heaters(decay=0.96, noise_sd=0.5, lowest=1)`.
    """
    if targets is None:
        wanted = np.linspace(*((13, 13) if mode == "cooperative" else (11, 14)), n_heaters or 2)
        targets = tuple(int(target) for target in np.rint(wanted))
    if n_heaters not in (None, len(targets)):
        raise ValueError(f"heaters: n_heaters is {n_heaters}, but there are {len(targets)} targets")
    if mode == "cooperative" and len(set(targets)) > 1:
        raise ValueError(
            f"heaters: cooperative heaters share one target, but targets is {targets}; use 'mixed'"
        )
    count = len(targets)
    size = f"A room with {levels=}, {power_levels=} and {count} heaters"
    require_memory(32 * levels**2 * power_levels**count * count, size, "one of them")
    degrees = np.arange(lowest, lowest + levels)
    for name, values in (("targets", targets), ("start", (start,))):
        if not np.isin(values, degrees).all():
            given = targets if name == "targets" else start
            raise ValueError(f"heaters: {name} should lie from {degrees[0]} to {degrees[-1]} (got {given})")

    outputs = np.indices((power_levels,) * count) / (power_levels - 1)  # [heater, a1, ..., an]
    heat = power / count * outputs.sum(axis=0)
    mean = heat + decay * degrees.reshape(-1, *[1] * count) + offset
    by_distance = np.zeros(levels + len(soft_rewards))
    by_distance[: len(soft_rewards) if reward == "soft" else 1] = soft_rewards if reward == "soft" else 1
    rewards = by_distance[np.abs(degrees - np.array(targets)[:, None])]
    settings = {"targets": targets, "decay": decay, "noise_sd": noise_sd, "power": power, "offset": offset}
    settings |= {"lowest": lowest, "levels": levels, "start": start, "soft_rewards": soft_rewards}
    # Named only where they are used, so that a result stored without them still matches its room.
    settings |= {"power_levels": power_levels} if power_levels > 2 else {}
    settings |= {"energy_cost": energy_cost} if energy_cost else {}
    settings |= {} if thermometer_sd is None else {"thermometer_sd": thermometer_sd}
    between = [f"{level}/{power_levels - 1}" for level in range(1, power_levels - 1)]
    room = MarkovGame.from_arrays(
        _rounded_normal(mean, noise_sd, degrees),
        rewards.reshape(count, *[1] * (count + 1), levels) - energy_cost * outputs[:, None, ..., None],
        degrees == start,
        discount=discount,
        steps=STEPS,
        states=tuple(degrees.tolist()),
        actions=(("off", *between, "on"),) * count,
        name=f"heaters, {mode} {reward}",
        settings=settings,
    )
    if thermometer_sd is None:
        return room
    readings = _rounded_normal(1.0 * degrees, thermometer_sd, degrees)
    return room.observed(lambda degree, _: dict(zip(room.states, readings[degree - lowest], strict=True)))


def _rounded_normal(mean: Array, sd: float, degrees: Array) -> Array:
    """The distribution [..., degree] of a normal draw that is rounded, then clipped."""
    if sd == 0:
        return 1.0 * (np.clip(np.rint(mean), degrees[0], degrees[-1])[..., None] == degrees)
    edges = np.concatenate([[-np.inf], degrees[:-1] + 0.5, [np.inf]])
    probabilities = np.diff(scipy.special.ndtr((edges - mean[..., None]) / sd))
    return np.where(probabilities < NEGLIGIBLE, 0, probabilities)
