"""Heaters in one room (Kárný and Alizadeh, 2019; as modelled by Berka, 2018).

The state s is the temperature, in whole degrees. Each of n heaters gives an output from 0 (off) to 1 (on)::

    s' = round(power / n * sum(outputs) + decay * s + offset + noise)
    reward = by_distance[|s' - target|] - energy_cost * output

The three functions that come first are these equations. `heaters` tabulates them.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
import scipy
from pydantic import Field

from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array, Count, Index, Integer, NonNegative, Number, Probability, public
from heaters_lib.support.memory import require_memory

STEPS = 500  # of an episode, as in the 2018 study
NEGLIGIBLE = 1e-15  # a transition rarer than this is dropped, which keeps the outcome lists short


def _mean_temperature(s: Array, outputs: Sequence[Array], power: float, decay: float, offset: float) -> Array:
    """The next temperature, before noise and rounding."""
    return power / len(outputs) * sum(outputs) + decay * s + offset


def _rounded_normal(mean: Array, sd: float, degrees: Array) -> Array:
    """The distribution [..., degree] of `mean` plus normal noise, rounded to the nearest of `degrees`."""
    if sd == 0:
        return 1.0 * (np.clip(np.rint(mean), degrees[0], degrees[-1])[..., None] == degrees)
    edges = np.concatenate([[-np.inf], degrees[:-1] + 0.5, [np.inf]])
    probabilities = np.diff(scipy.special.ndtr((edges - mean[..., None]) / sd))
    return np.where(probabilities < NEGLIGIBLE, 0, probabilities)


def _reward(distance: Array, output: Array, by_distance: Sequence[float], energy_cost: float) -> Array:
    """What a heater earns at this distance from its target. Beyond the end of `by_distance` that is 0."""
    return np.take([*by_distance, 0], distance, mode="clip") - energy_cost * output


@public
def heaters(
    mode: Literal["cooperative", "mixed"] = "mixed",
    reward: Literal["hard", "soft"] = "hard",
    *,
    targets: Annotated[tuple[Integer, ...], Field(min_length=2, max_length=8)] | None = None,
    n_heaters: Annotated[Integer, Field(ge=2, le=8)] | None = None,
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
    """Make the heater room, in which each heater is paid when the temperature is at its own target.

    The state s is the temperature, in whole degrees. At each step every heater is off (action 0) or on
    (action 1), and the next temperature is::

        s' = power * (share of the heaters that are on) + decay * s + offset + noise

    This is rounded, and clipped to the room's range. Each heater is then paid for s'. An episode has 500
    steps.

    Parameters
    ----------
    mode : "cooperative" or "mixed"
        Cooperative heaters all want 13 degrees. Mixed ones have targets spread evenly over 11 to 14.
    reward : "hard" or "soft"
        A hard reward is 1 at the target, and 0 elsewhere. A soft one follows `soft_rewards`.
    targets : tuple of int, optional
        The temperature that each heater wants, in place of those of the `mode`. Cooperative heaters must
        share one.
    n_heaters : int, optional
        From 2 to 8 heaters, which share the same total power. By default there are two, or one for each of
        the `targets`.
    decay : float
        The share of its temperature that the room keeps in a step.
    noise_sd : float
        The standard deviation of the normal noise, in degrees.
    power : float
        The degrees that all heaters together add in a step.
    offset : float
        The degrees that every step adds, whatever the heaters do.
    lowest : int
        The lowest temperature. State number k is `lowest + k` degrees.
    levels : int
        The number of temperatures, and so of states.
    start : int
        The temperature at the start of an episode.
    soft_rewards : tuple of float
        The soft reward at 0, 1, 2, ... degrees from the target. Further away it is 0.
    discount : float
        The discount factor, from 0 to 1.
    power_levels : int
        The number of a heater's actions, in even steps from off to full power. Three are labelled "off",
        "1/2" and "on".
    energy_cost : float
        What a heater pays for a step at full power, and in proportion below it. Each pays its own, so a
        cooperative room then has no common reward. A discount of 0.9 often makes heating not worth its
        cost: try 0.99.
    thermometer_sd : float, optional
        If given, each heater sees only its own reading: the temperature plus normal noise with this standard
        deviation, rounded and clipped like the temperature.

    Returns
    -------
    MarkovGame
        The room. `settings["targets"]` holds the heaters' targets.

    Notes
    -----
    The defaults follow the code of the 2018 report. The model that it prints is
    `heaters(decay=0.96, noise_sd=0.5, lowest=1)`.

    References
    ----------
    Berka (2018). Experiment: Cooperative decision making via reinforcement learning. Research report 2380,
    Institute of Information Theory and Automation, Czech Academy of Sciences.

    Kárný and Alizadeh (2019). Towards fully probabilistic cooperative decision making. EUMAS 2018.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> room = envs.heaters("mixed", "hard")
    >>> room.settings["targets"]
    (11, 14)
    >>> room.transitions[12, 1, 1, 12:15].round(2)  # from 12 degrees with both on, to 12, 13 and 14
    array([0.24, 0.76, 0.  ])
    """
    wanted = np.linspace(*((13, 13) if mode == "cooperative" else (11, 14)), n_heaters or 2)
    targets = targets or tuple(int(target) for target in np.rint(wanted))
    _check(mode, n_heaters, targets, start, range(lowest, lowest + levels), power_levels)

    # The equations, for all temperatures and outputs at once: the axes are [s, a1, ..., an], and then s'.
    degrees, dial = np.arange(lowest, lowest + levels), np.arange(power_levels) / (power_levels - 1)
    s, *outputs = np.meshgrid(degrees, *[dial] * len(targets), indexing="ij", sparse=True)
    transitions = _rounded_normal(_mean_temperature(s, outputs, power, decay, offset), noise_sd, degrees)
    by_distance = soft_rewards if reward == "soft" else (1,)
    rewards = [
        _reward(abs(degrees - target), output[..., None], by_distance, energy_cost)
        for target, output in zip(targets, outputs, strict=True)
    ]

    settings = {"targets": targets, "decay": decay, "noise_sd": noise_sd, "power": power, "offset": offset}
    settings |= {"lowest": lowest, "levels": levels, "start": start, "soft_rewards": soft_rewards}
    # Named only where they are used, so that a result stored without them still matches its room.
    settings |= {"power_levels": power_levels} if power_levels > 2 else {}
    settings |= {"energy_cost": energy_cost} if energy_cost else {}
    settings |= {} if thermometer_sd is None else {"thermometer_sd": thermometer_sd}
    actions = ("off", *(f"{level}/{power_levels - 1}" for level in range(1, power_levels - 1)), "on")
    room = MarkovGame.from_arrays(
        transitions,
        np.stack(np.broadcast_arrays(*rewards)),
        start=degrees == start,
        states=degrees.tolist(),
        actions=[actions] * len(targets),
        discount=discount,
        steps=STEPS,
        name=f"heaters, {mode} {reward}",
        settings=settings,
    )
    if thermometer_sd is None:
        return room
    readings = _rounded_normal(1.0 * degrees, thermometer_sd, degrees)
    return room.observed(lambda degree, _: dict(zip(room.states, readings[degree - lowest], strict=True)))


def _check(mode: str, count: int | None, targets: Any, start: int, degrees: range, power_levels: int) -> None:
    if count not in (None, len(targets)):
        raise ValueError(f"heaters: n_heaters is {count}, but there are {len(targets)} targets")
    if mode == "cooperative" and len(set(targets)) > 1:
        raise ValueError(f"heaters: cooperative heaters share one target, not {targets}: use mode='mixed'")
    size = f"A room with levels={len(degrees)}, {power_levels=} and {len(targets)} heaters"
    require_memory(32 * len(degrees) ** 2 * power_levels ** len(targets) * len(targets), size, "one of them")
    for name, given, values in (("targets", targets, targets), ("start", start, [start])):
        if not all(value in degrees for value in values):
            raise ValueError(f"heaters: {name} should lie from {degrees[0]} to {degrees[-1]} (got {given})")
