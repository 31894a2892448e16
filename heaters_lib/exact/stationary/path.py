"""Follow the homotopy path as the barrier is lowered, by prediction and correction, and polish its end."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from heaters_lib.exact.stationary.equations import Equations, Linearised, Point
from heaters_lib.support.checks import Array

RARE = 0.002  # a length weighs each probability's relative change by that probability, plus this
LONGEST, SHORTEST = 0.3, 1e-7  # of steps
MOST_SHARE = 0.8  # of a probability, or of the height, by which one step may change it
CORRECTIONS = 5
MOST_CORRECTION, USUAL_CORRECTION, CLOSE = 0.2, 0.04, 0.003
LEAST_COSINE = 0.3  # of the turn in one step
CROSSING = 0.01  # a step this short that changes the sign has crossed a branch; a longer one may have jumped
POLISHES = 30
STEADYING = 1e-5  # the share of the height that a polish keeps, since equilibria need not be isolated
TINY = 1e-13


def follow(equations: Equations, prior: Array, point: Point, steps: int) -> Iterator[Point]:
    """Points of the path from `point`, until it is lost or has had its steps. It may turn, and rise again."""
    first = equations.linearised(point, prior / point.policy)
    downhill, length = first.sign, np.inf
    heading = _heading(point, first, downhill)
    for _ in range(steps):
        share = max(np.abs(heading.policy).max(), abs(heading.height))
        length = min(length, LONGEST / _size(point, heading._replace(height=0.0)), MOST_SHARE / share)
        if found := _corrected(equations, prior, point.moved(heading, length)):
            reached, linear, error = found
            ahead = _heading(reached, linear, downhill)
            weights = np.sqrt((point.policy + RARE) * (reached.policy + RARE))
            cosine = np.vdot(weights * heading.policy, ahead.policy) + heading.height * ahead.height
            if cosine < -0.9 and length < CROSSING:  # as happens where a symmetry could break
                downhill, cosine, ahead = -downhill, -cosine, _heading(reached, linear, -downhill)
            if cosine > LEAST_COSINE:
                point, heading = reached, ahead
                length *= np.clip(np.sqrt(USUAL_CORRECTION / error), 0.7, 2.5)
                yield point
                continue
        length *= 0.4
        if length < SHORTEST:
            return


def polished(equations: Equations, point: Point) -> Array:
    """The policy at which Newton's method comes to rest without the barrier."""
    point, before = point._replace(height=STEADYING * point.height), np.inf
    with suppress(np.linalg.LinAlgError):
        for _ in range(POLISHES):
            newton = equations.linearised(point, 1.0).correction
            moved = point.moved(newton)
            change = np.abs(moved.policy - point.policy).max()
            if not change <= before:
                break
            kept = np.where(newton.policy > -0.99, moved.policy, 0)  # the others are on their way out
            point, before = moved._replace(policy=equations.normalised(kept)), change
            if max(change, np.abs(newton.policy[kept > 0]).max()) < TINY:
                break
    return point.policy


def _corrected(equations: Equations, prior: Array, point: Point) -> tuple[Point, Linearised, float] | None:
    """The nearest point of the path, the equations there, and how far it was; none if Newton's steps lag."""
    sizes, most = [], MOST_CORRECTION
    with suppress(np.linalg.LinAlgError):
        for _ in range(CORRECTIONS):
            point = point._replace(policy=equations.normalised(point.policy))
            newton, slope, _ = linear = equations.linearised(point, prior / point.policy)
            weighed = (point.policy + RARE) * slope.policy
            rise = -np.vdot(weighed, newton.policy) / (1 + np.vdot(weighed, slope.policy))
            change = Point(newton.policy + rise * slope.policy, newton.values + rise * slope.values, rise)
            sizes.append(_size(point, change))
            if not (sizes[-1] <= most and change.policy.min() > -1):
                break
            point, most = point.moved(change), 0.6 * sizes[-1]
            if sizes[-1] < CLOSE:
                return point, linear, sizes[0]
    return None


def _heading(point: Point, linear: Linearised, downhill: float) -> Point:
    """The path's direction, of length 1. It leads down wherever the sign is `downhill`."""
    slope = linear.slope
    rise = -downhill * linear.sign / np.sqrt(1 + ((point.policy + RARE) * slope.policy**2).sum())
    return Point(rise * slope.policy, rise * slope.values, rise)


def _size(point: Point, change: Point) -> float:
    return max(np.abs(np.sqrt(point.policy + RARE) * change.policy).max(), abs(change.height), TINY)
