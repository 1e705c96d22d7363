"""Quasi-Newton descent inside a box.

SciPy's L-BFGS-B spends longer between likelihoods than a compiled one takes, and holds
the interpreter's lock. The tests check this against it.
"""

import math
from typing import Any

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.engine.record import SMALLEST_PROBABILITY
from cogtransfer.inference.optimise.objective import Problem, cost_at
from cogtransfer.inference.optimise.visited_points import Visits, end_descent, known_end, visit

# Costs are in log units, and steps and distances in search coordinates.
DIFFERENCE_STEP = 1e-6  # near the square root of a likelihood's rounding error
CONVERGED = 1e-4  # a gain that is too small to show in any table
FAR = 0.3  # while a step gains more than this, the optimum is still far
DAMPING = 0.3  # keeps a step short where the gradient is steep but the curvature is slight
LONGEST_STEP = 2.0  # the curvature says little about points further off
MOST_STEPS = 200
BEHIND = 0.2  # a descent this much above the best cost needs only a tenth of the precision
LINEAR = 0.75  # a step that gains this share of what the slope alone promised was too short
STRETCH = 4.0  # and the next is this many times as long
SUFFICIENT_DECREASE = 1e-4  # the usual constant of Armijo's rule
LEAST_CURVATURE = 0.2  # the usual constant of Powell's damping


def descend(
    likelihood: Any, problem: Problem, point: Floats, cost: float, best_cost: float, visits: Visits
) -> float:
    """Move `point` to a minimum, by scoring while far away and then by BFGS. Returns its cost.

    `cost` is that of `point`, and must be the last one worked out. A descent that joins the path
    of an earlier one stops, and returns the cost at which that one ended.
    """
    size, gained, stretch = len(point), math.inf, 1.0
    gradient, step, trial = np.zeros(size), np.zeros(size), point.copy()
    change, at_bound, hessian = np.zeros(size), np.zeros(size, np.bool_), np.zeros((size, size))
    scores = np.empty((size + 1, len(problem.record.likelihoods)))
    # With priors, descents are short anyway, and short cuts would miss some modes.
    takes_short_cuts = problem.space.precision[0] == 0
    for steps in range(MOST_STEPS):
        if takes_short_cuts or steps == 0:  # the start is always kept, so that it is not retried
            visit(visits, point, cost)
        for axis in range(size):
            change[axis] = -gradient[axis]
        _differentiate(likelihood, problem, point, cost, gradient, scores)
        for axis in range(size):
            change[axis] += gradient[axis]
        if gained > FAR:
            _information(problem.space.precision, scores, gradient, hessian)
        else:
            _update(hessian, step, change)
        predicted_gain = _direction(hessian, gradient, point, problem.space.box, at_bound, step)
        tolerance = CONVERGED * (10 if cost > best_cost + BEHIND else 1)
        if predicted_gain < tolerance and gained < 10 * tolerance:
            break
        # Where the model fits badly, the scores overstate the curvature many times over.
        if gained > FAR and takes_short_cuts:
            for axis in range(size):
                step[axis] *= stretch
        reached = _line_search(likelihood, problem, point, cost, gradient, step, trial)
        if reached >= cost:  # try the steepest descent
            _information(problem.space.precision, np.empty((size, 0)), gradient, hessian)
            _direction(hessian, gradient, point, problem.space.box, at_bound, step)
            reached = _line_search(likelihood, problem, point, cost, gradient, step, trial)
            if reached >= cost - CONVERGED:
                break
        promised = 0.0
        for axis in range(size):
            step[axis], point[axis] = trial[axis] - point[axis], trial[axis]
            promised -= gradient[axis] * step[axis]
        cost, gained = reached, cost - reached
        stretch = stretch * STRETCH if gained > LINEAR * promised else max(stretch / STRETCH, 1.0)
        known = known_end(visits, point, cost)
        if not math.isnan(known):
            end_descent(visits, known)
            return known
    visit(visits, point, cost)
    end_descent(visits, cost)
    return cost


def _differentiate(
    likelihood: Any, problem: Problem, point: Floats, cost: float, gradient: Floats, scores: Floats
) -> None:
    """The gradient of the cost, and scores[axis, choice]: that of each choice's log probability.

    The last cost worked out must be that of `point`.
    """
    by_row, size = problem.record.likelihoods, len(point)
    for row in range(len(by_row)):
        scores[size, row] = by_row[row]
    for axis in problem.space.order:  # first those that can reuse the cached beliefs of `point`
        original = point[axis]
        delta = (
            DIFFERENCE_STEP
            if original + DIFFERENCE_STEP <= problem.space.box[axis, 1]
            else -DIFFERENCE_STEP
        )
        point[axis] = original + delta
        rise = cost_at(likelihood, problem, point) - cost
        point[axis] = original
        delta = delta if math.isfinite(rise) else math.inf
        gradient[axis] = rise / delta if math.isfinite(rise) else 0.0
        for row in range(len(by_row)):
            before = scores[size, row]
            scores[axis, row] = (by_row[row] - before) / (delta * (before + SMALLEST_PROBABILITY))


def _information(precision: Floats, scores: Floats, gradient: Floats, hessian: Floats) -> None:
    """The curvature as the scores estimate it (Berndt et al., 1974), damped to limit the step."""
    for row in range(len(gradient)):
        for column in range(row + 1):
            total = 0.0
            for choice in range(scores.shape[1]):
                total += scores[row, choice] * scores[column, choice]
            hessian[row, column] = hessian[column, row] = total
        hessian[row, row] += precision[row] + abs(gradient[row]) * DAMPING + 1e-9


def _direction(
    hessian: Floats, gradient: Floats, point: Floats, box: Floats, at_bound: Flags, step: Floats
) -> float:
    """The Newton step along the axes that no bound holds, and the gain that it predicts."""
    at_bound.fill(False)
    for axis in range(len(point)):
        step[axis] = -gradient[axis]
    for attempt in range(len(point) + 1):
        stopped = attempt == 0
        for axis in range(len(point)):
            bound = box[axis, 0] if step[axis] < 0 else box[axis, 1]
            if not at_bound[axis] and point[axis] == bound:
                at_bound[axis] = stopped = True
        if not stopped:
            break
        _solve(hessian, gradient, at_bound, step)
    predicted_gain = 0.0
    for axis in range(len(point)):
        predicted_gain -= 0.5 * gradient[axis] * step[axis]
    return predicted_gain


def _solve(hessian: Floats, gradient: Floats, at_bound: Flags, step: Floats) -> None:
    """Solve hessian × step = −gradient by elimination, with no step along axes at a bound."""
    size, system = len(gradient), hessian.copy()
    for row in range(size):
        step[row] = 0.0 if at_bound[row] else -gradient[row]
        for column in range(size):
            if at_bound[row] or at_bound[column]:
                system[row, column] = 1.0 if row == column else 0.0
    for pivot in range(size):
        for row in range(size):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            step[row] -= factor * step[pivot]
            for column in range(size):
                system[row, column] -= factor * system[pivot, column]
    for row in range(size):
        step[row] /= system[row, row]


def _line_search(
    likelihood: Any,
    problem: Problem,
    point: Floats,
    cost: float,
    gradient: Floats,
    step: Floats,
    trial: Floats,
) -> float:
    """Shorten the step until it gains enough (Armijo's rule). `trial` holds where it led."""
    box, longest = problem.space.box, 0.0
    for axis in range(len(point)):
        longest = max(longest, abs(step[axis]))
    length = min(1.0, LONGEST_STEP / longest)
    while length * longest > 100 * DIFFERENCE_STEP:
        expected = 0.0
        for axis in range(len(point)):
            trial[axis] = min(max(point[axis] + length * step[axis], box[axis, 0]), box[axis, 1])
            expected += gradient[axis] * (trial[axis] - point[axis])
        reached = cost_at(likelihood, problem, trial)
        if reached < cost + SUFFICIENT_DECREASE * min(expected, 0.0):
            return reached
        parabola = -0.5 * expected / (reached - cost - expected)
        length *= min(max(parabola, 0.1), 0.5) if expected < 0 else 0.25
    return math.inf


def _update(hessian: Floats, step: Floats, change: Floats) -> None:
    """The BFGS update, with Powell's damping to keep the matrix positive definite."""
    size, curvature, modelled = len(step), 0.0, 0.0
    hessian_step = np.zeros(size)
    for row in range(size):
        curvature += step[row] * change[row]
        for column in range(size):
            hessian_step[row] += hessian[row, column] * step[column]
        modelled += step[row] * hessian_step[row]
    if curvature < LEAST_CURVATURE * modelled:
        share = (1 - LEAST_CURVATURE) * modelled / (modelled - curvature)
        for axis in range(size):
            change[axis] = share * change[axis] + (1 - share) * hessian_step[axis]
        curvature = LEAST_CURVATURE * modelled
    for row in range(size):
        for column in range(size):
            hessian[row, column] += change[row] * change[column] / curvature
            hessian[row, column] -= hessian_step[row] * hessian_step[column] / modelled
