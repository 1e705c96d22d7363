"""Where a search's descents have been, so that a later one can stop when it joins an earlier.

Without priors, many descents crawl along the same flat ridge. This halves the time that they take.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers

MOST_VISITS = 1000  # later ones are forgotten, which costs only time
NEAR = 0.15  # to a visited point, in search coordinates
ABOVE = 1.0  # its cost, in log units, plus what its descent went on to gain


class Visits(NamedTuple):
    points: Floats  # [visit, axis]
    costs: Floats  # [visit]
    ends: Floats  # [visit]: the cost at which its descent ended
    counts: Integers  # two entries: the visits of descents that have ended, and all visits


def no_visits(size: int) -> Visits:
    points, counts = np.empty((MOST_VISITS, size)), np.zeros(2, np.int64)
    return Visits(points, np.empty(MOST_VISITS), np.empty(MOST_VISITS), counts)


def visit(visits: Visits, point: Floats, cost: float) -> None:
    index = visits.counts[1]
    if index < MOST_VISITS:
        visits.costs[index], visits.counts[1] = cost, index + 1
        for axis in range(len(point)):
            visits.points[index, axis] = point[axis]


def end_descent(visits: Visits, cost: float) -> None:
    for index in range(visits.counts[0], visits.counts[1]):
        visits.ends[index] = cost
    visits.counts[0] = visits.counts[1]


def known_end(visits: Visits, point: Floats, cost: float) -> float:
    """The final cost of an earlier descent that passed just below this point, or else NaN."""
    for index in range(visits.counts[0]):
        margin = ABOVE + visits.costs[index] - visits.ends[index]
        is_below = 0 <= cost - visits.costs[index] < margin
        if is_below and distance(point, visits.points[index]) < NEAR:
            return float(visits.ends[index])
    return math.nan


def distance(first: Floats, second: Floats) -> float:
    """The largest difference along any axis."""
    largest = 0.0
    for axis in range(len(first)):
        largest = max(largest, abs(first[axis] - second[axis]))
    return largest
