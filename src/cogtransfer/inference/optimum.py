"""Find the best fit: screen many points, and descend from the best until the optimum repeats."""

import functools
import math
from typing import Any

import numpy as np

from cogtransfer.core.agent import signature
from cogtransfer.core.arrays import Floats
from cogtransfer.core.choosing import guesser
from cogtransfer.core.compiling import LOCK, TRUSTED, Compiler
from cogtransfer.inference.descent import Problem, cost, descend, distance
from cogtransfer.inference.space import make_space

SAME_HEIGHT = 0.01  # two optima this close, in log units, are one
RIVAL = 10.0  # another optimum within this of the best shows a rugged likelihood
PLAUSIBLE = 15.0  # a hop that loses more than this is not followed up
CLOSE = 0.3  # an optimum within this of the best is worth a scan of its rough axes
APART = 1.0  # points closer than this, in search coordinates, lead to the same optimum
HOPS = (0.85, -0.85, 0.5, -0.5, 0.25, -0.25)  # shares of the way to the upper or lower bound
WAIT = 1e6  # moves a point to the back of the queue
MOST_STARTS = 40
SCAN_POINTS = 24


def search(
    likelihood: Any,
    problem: Problem,
    points: Floats,
    heights: Floats,
    most_starts: int,
    best: Floats,
) -> tuple[float, int, bool]:
    """Fill `heights` for the points, and `best` with the optimum.

    Returns the optimum's height, the number of starts, and whether the optimum repeated. Starts
    come from the screened points, more of them if rival optima turn up, and from hops away from
    the best.
    """
    for index in range(len(points)):
        heights[index] = cost(likelihood, problem, points[index])
    appeal, point = heights.copy(), best.copy()
    appeal[0] -= WAIT  # the first point is always tried
    lowest, repeats, rivals, hops, starts, screened = math.inf, 0, 0, 0, 0, 0
    while starts < most_starts:
        if screened < 2 + 2 * min(rivals, 3) or (repeats < 2 and hops == len(best) * len(HOPS)):
            screened += 1
            if not _next_start(points, appeal, point):
                break
        elif hops < len(best) * len(HOPS):
            hops += 1
            if not _hop(likelihood, problem, best, lowest, hops - 1, point):
                continue
        else:
            break
        starts += 1
        height = descend(likelihood, problem, point, best, lowest)
        if abs(height - lowest) > SAME_HEIGHT and height < lowest + CLOSE:
            height = _scan(likelihood, problem, point, height, best, lowest)
        gap = abs(height - lowest)
        repeats += gap <= SAME_HEIGHT
        rivals += SAME_HEIGHT < gap < RIVAL
        if height < lowest - SAME_HEIGHT:
            repeats, hops = 1, 0
        if height < lowest:
            lowest = height
            _assign(best, point)
    return lowest, starts, repeats > 1


def _assign(target: Floats, source: Floats) -> None:
    for axis in range(len(target)):
        target[axis] = source[axis]


def _hop(
    likelihood: Any, problem: Problem, best: Floats, lowest: float, hop: int, point: Floats
) -> bool:
    """Move `point` far out from the best along one axis, if the fit there is not much worse.

    Many people fit almost as well by a greedy rule with lapses as by a soft one with none.
    """
    axis, share = hop // len(HOPS), HOPS[hop % len(HOPS)]
    span = problem.space.box[axis, int(share > 0)] - best[axis]
    _assign(point, best)
    point[axis] = best[axis] + span * abs(share)
    is_apart = abs(point[axis] - best[axis]) > APART
    return bool(is_apart and cost(likelihood, problem, point) < lowest + PLAUSIBLE)


def _next_start(points: Floats, appeal: Floats, point: Floats) -> bool:
    """The best point left. Its neighbours then wait, as they would find the same optimum."""
    start = -1
    for index in range(len(points)):
        if appeal[index] < (appeal[start] if start >= 0 else math.inf):
            start = index
    for index in range(len(points) if start >= 0 else 0):
        if distance(points[index], points[start]) < APART:
            appeal[index] += WAIT
    appeal[start] = math.inf
    _assign(point, points[start])
    return start >= 0


def _scan(
    likelihood: Any, problem: Problem, point: Floats, height: float, best: Floats, lowest: float
) -> float:
    """A slope cannot see over a jump, so try a grid along each rough axis, and descend again."""
    box, trial = problem.space.box, point.copy()
    for axis in range(len(point)):
        span, before = box[axis, 1] - box[axis, 0], height
        for _ in range(2 * problem.space.rough[axis]):
            centre = point[axis] if span < box[axis, 1] - box[axis, 0] else box[axis, 0] + span / 2
            _assign(trial, point)
            for index in range(SCAN_POINTS):
                place = centre + span * (index / (SCAN_POINTS - 1) - 0.5)
                trial[axis] = min(max(place, box[axis, 0]), box[axis, 1])
                reached = cost(likelihood, problem, trial)
                if reached < height:
                    height, point[axis] = reached, trial[axis]
            span *= 2 / SCAN_POINTS
        if height < before:
            height = descend(likelihood, problem, point, best, lowest)
    return height


def compiled_search(family: str) -> Any:
    """`search`, compiled once for a family. Any of its compiled models can be the likelihood."""
    with LOCK:
        return _compile(family)


@functools.cache
def _compile(family: str) -> Any:
    import numba

    from cogtransfer.core.family import find_family
    from cogtransfer.core.record import scoring

    found, vector = find_family(family), numba.float64[::1]
    example = Problem(
        make_space(guesser(family), False), found.blank_episode, scoring(), np.empty(0)
    )
    likelihood = numba.types.FunctionType(signature(family))
    types = likelihood, numba.typeof(example), numba.float64[:, ::1], vector, numba.int64, vector
    compiler = Compiler()
    return compiler.entry(search, compiler.key(search, TRUSTED), types)
