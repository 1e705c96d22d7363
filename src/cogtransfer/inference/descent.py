"""Quasi-Newton descent inside a box.

SciPy's L-BFGS-B spends longer between likelihoods than a compiled one takes, and holds
the interpreter's lock. The tests check this against it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.loop import SMALLEST_PROBABILITY
from cogtransfer.core.record import Record
from cogtransfer.inference.space import Space, place_values

NUDGE = 1e-6  # the step of a finite difference
CONVERGED = 1e-4  # in log units
FAR = 0.3  # while a step gains more than this, the optimum is still far
DAMPING = 0.3
LONGEST_STEP = 2.0
MOST_STEPS = 200


class Problem(NamedTuple):
    """One person under one model."""

    space: Space
    episode: Any
    record: Record
    values: Floats  # scratch


def cost(likelihood: Any, problem: Problem, point: Floats) -> float:
    """The negative log posterior, up to a constant; infinite where the model fails."""
    space = problem.space
    place_values(space, point, problem.values)
    total: float = -likelihood(problem.values, problem.episode, problem.record)
    for axis in range(len(point)):
        total += 0.5 * space.precision[axis] * (point[axis] - space.mean[axis]) ** 2
    return math.inf if math.isnan(total) else total


def distance(first: Floats, second: Floats) -> float:
    largest = 0.0
    for axis in range(len(first)):
        largest = max(largest, abs(first[axis] - second[axis]))
    return largest


def descend(likelihood: Any, problem: Problem, point: Floats, best: Floats, lowest: float) -> float:
    """Move `point` downhill, by scoring while far away and then by BFGS, and return its height.

    It stops early on arriving at `best`, a minimum of height `lowest` that is already known.
    """
    size, box = len(point), problem.space.box
    slope, step, trial = np.zeros(size), np.zeros(size), point.copy()
    change, held, hessian = np.zeros(size), np.zeros(size, np.bool_), np.zeros((size, size))
    scores = np.empty((size + 1, len(problem.record.p_choice)))
    height, gained = cost(likelihood, problem, point), math.inf
    for _ in range(MOST_STEPS):
        for axis in range(size):
            change[axis] = -slope[axis]
        _differentiate(likelihood, problem, point, height, slope, scores)
        for axis in range(size):
            change[axis] += slope[axis]
        if gained > FAR:
            _information(problem.space, scores, slope, hessian)
        else:
            _update(hessian, step, change)
        promised = _direction(hessian, slope, point, box, held, step)
        enough = CONVERGED * (10 if height > lowest + 0.2 else 1)  # a loser needs no polish
        if promised < enough and gained < 10 * enough:
            break
        reached = _line_search(likelihood, problem, point, height, slope, step, trial)
        if reached >= height:
            _information(problem.space, scores[:, :0], slope, hessian)  # straight down
            _direction(hessian, slope, point, box, held, step)
            reached = _line_search(likelihood, problem, point, height, slope, step, trial)
            if reached >= height - CONVERGED:
                break
        for axis in range(size):
            step[axis], point[axis] = trial[axis] - point[axis], trial[axis]
        height, gained = reached, height - reached
        if lowest <= height < lowest + 0.1 and distance(point, best) < 0.3:
            return lowest
    return height


def _differentiate(
    likelihood: Any, problem: Problem, point: Floats, height: float, slope: Floats, scores: Floats
) -> None:
    """The slope of the cost, and scores[axis, choice]: that of each choice's log probability.

    The last cost worked out must be that of `point`.
    """
    p_choice, size = problem.record.p_choice, len(point)
    for row in range(len(p_choice)):
        scores[size, row] = p_choice[row]
    for axis in range(size):
        original = point[axis]
        nudge = NUDGE if original + NUDGE <= problem.space.box[axis, 1] else -NUDGE
        point[axis] = original + nudge
        rise = cost(likelihood, problem, point) - height
        point[axis] = original
        nudge = nudge if math.isfinite(rise) else math.inf
        slope[axis] = rise / nudge if math.isfinite(rise) else 0.0
        for row in range(len(p_choice)):
            before = scores[size, row]
            scores[axis, row] = (p_choice[row] - before) / (nudge * (before + SMALLEST_PROBABILITY))


def _information(space: Space, scores: Floats, slope: Floats, hessian: Floats) -> None:
    """The curvature as the scores estimate it (Berndt et al., 1974), damped to limit the step."""
    for row in range(len(slope)):
        for column in range(row + 1):
            total = 0.0
            for choice in range(scores.shape[1]):
                total += scores[row, choice] * scores[column, choice]
            hessian[row, column] = hessian[column, row] = total
        hessian[row, row] += space.precision[row] + abs(slope[row]) * DAMPING + 1e-9


def _direction(
    hessian: Floats, slope: Floats, point: Floats, box: Floats, held: Flags, step: Floats
) -> float:
    """The Newton step along the axes that no bound holds, and the gain that it promises."""
    held.fill(False)
    for axis in range(len(point)):
        step[axis] = -slope[axis]
    for attempt in range(len(point) + 1):
        stopped = attempt == 0
        for axis in range(len(point)):
            bound = box[axis, 0] if step[axis] < 0 else box[axis, 1]
            if not held[axis] and point[axis] == bound:
                held[axis] = stopped = True
        if not stopped:
            break
        _solve(hessian, slope, held, step)
    promised = 0.0
    for axis in range(len(point)):
        promised -= 0.5 * slope[axis] * step[axis]
    return promised


def _solve(hessian: Floats, slope: Floats, held: Flags, step: Floats) -> None:
    """Solve hessian × step = −slope by elimination, with no step along held axes."""
    size, system = len(slope), hessian.copy()
    for row in range(size):
        step[row] = 0.0 if held[row] else -slope[row]
        for column in range(size):
            if held[row] or held[column]:
                system[row, column] = 1.0 * (row == column)
    for pivot in range(size):
        for row in range(size):
            factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            step[row] -= factor * step[pivot]
            for column in range(size):
                system[row, column] -= factor * system[pivot, column]
    for row in range(size):
        step[row] /= system[row, row]


def _line_search(
    likelihood: Any,
    problem: Problem,
    point: Floats,
    height: float,
    slope: Floats,
    step: Floats,
    trial: Floats,
) -> float:
    """Shorten the step until it gains enough (Armijo's rule). `trial` holds where it led."""
    box, longest = problem.space.box, 0.0
    for axis in range(len(point)):
        longest = max(longest, abs(step[axis]))
    length = min(1.0, LONGEST_STEP / longest)
    while length * longest > 100 * NUDGE:
        expected = 0.0
        for axis in range(len(point)):
            trial[axis] = min(max(point[axis] + length * step[axis], box[axis, 0]), box[axis, 1])
            expected += slope[axis] * (trial[axis] - point[axis])
        reached = cost(likelihood, problem, trial)
        if reached < height + 1e-4 * min(expected, 0.0):
            return reached
        parabola = -0.5 * expected / (reached - height - expected)
        length *= min(max(parabola, 0.1), 0.5) if expected < 0 else 0.25
    return math.inf


def _update(hessian: Floats, step: Floats, change: Floats) -> None:
    """The BFGS update, with Powell's damping to keep the matrix positive definite."""
    size, bend, modelled = len(step), 0.0, 0.0
    pushed = np.zeros(size)
    for row in range(size):
        bend += step[row] * change[row]
        for column in range(size):
            pushed[row] += hessian[row, column] * step[column]
        modelled += step[row] * pushed[row]
    if bend < 0.2 * modelled:
        share = 0.8 * modelled / (modelled - bend)
        for axis in range(size):
            change[axis] = share * change[axis] + (1 - share) * pushed[axis]
        bend = 0.2 * modelled
    for row in range(size):
        for column in range(size):
            hessian[row, column] += change[row] * change[column] / bend
            hessian[row, column] -= pushed[row] * pushed[column] / modelled
