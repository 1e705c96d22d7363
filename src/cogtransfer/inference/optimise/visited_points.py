"""Where a search's descents have been, so that none goes the same way down again."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers

MOST_VISITS = 1000  # later ones are forgotten, which costs only time
NEAR = 0.15  # to a visit, in search coordinates
ABOVE = 1.0  # its cost, in log units, besides as much as its descent had still to gain


class Trail(NamedTuple):
    """The first three go by visit."""

    points: Floats
    costs: Floats
    ends: Floats  # the cost at which its descent ended
    counts: Integers  # of the visits of descents that have ended, and of all


def new_trail(size: int) -> Trail:
    points, counts = np.empty((MOST_VISITS, size)), np.zeros(2, np.int64)
    return Trail(points, np.empty(MOST_VISITS), np.empty(MOST_VISITS), counts)


def visit(trail: Trail, point: Floats, cost: float) -> None:
    at = trail.counts[1]
    if at < MOST_VISITS:
        trail.costs[at], trail.counts[1] = cost, at + 1
        for axis in range(len(point)):
            trail.points[at, axis] = point[axis]


def close(trail: Trail, cost: float) -> None:
    """The descent that was under way has ended."""
    for at in range(trail.counts[0], trail.counts[1]):
        trail.ends[at] = cost
    trail.counts[0] = trail.counts[1]


def end_from(trail: Trail, point: Floats, cost: float) -> float:
    """Where a descent ended that passed just below this point, as a cost; NaN if none did."""
    for at in range(trail.counts[0]):
        is_below = 0 <= cost - trail.costs[at] < ABOVE + trail.costs[at] - trail.ends[at]
        if is_below and distance(point, trail.points[at]) < NEAR:
            return float(trail.ends[at])
    return math.nan


def distance(first: Floats, second: Floats) -> float:
    """The largest difference along any axis."""
    largest = 0.0
    for axis in range(len(first)):
        largest = max(largest, abs(first[axis] - second[axis]))
    return largest
