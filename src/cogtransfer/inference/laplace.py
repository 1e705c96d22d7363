"""Laplace's approximation: a normal distribution at the mode of a person's posterior."""

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.inference.optimise.objective import Problem
from cogtransfer.inference.optimise.search import costs_at

# The steps that measure a posterior's curvature. A wide one spans a likelihood's jumps.
SMOOTH_STEP, DISCONTINUOUS_STEP = 0.05, 0.5
# A smooth step is halved while it costs more than this. Response times can pin a parameter so
# closely that the usual one would measure the cliff beside the mode.
STEEPEST_RISE, MOST_HALVINGS = 1.0, 8


def laplace(model: Model, problem: Problem, mode: Floats) -> tuple[Floats, float]:
    """The covariance, and the log Occam factor: the log evidence less the log likelihood."""
    space = problem.space
    # Where the likelihood is flat or convex, the prior alone sets the width.
    curvatures, directions = np.linalg.eigh(_hessian(model, problem, mode))
    precision = directions * curvatures.clip(min=0) @ directions.T + np.diag(space.precision)
    squares = space.precision * (mode - space.mean) ** 2
    log_prior = (np.log(space.precision) - squares).sum() / 2
    log_occam_factor = log_prior - np.linalg.slogdet(precision)[1] / 2
    return np.asarray(np.linalg.inv(precision), np.float64), float(log_occam_factor)


def _hessian(model: Model, problem: Problem, point: Floats) -> Floats:
    """Of the negative log likelihood."""
    is_smooth = ~problem.space.discontinuous
    steps = np.where(is_smooth, SMOOTH_STEP, DISCONTINUOUS_STEP)
    for _ in range(MOST_HALVINGS):
        hessian = _differences(model, problem, point, steps)
        if not (is_steep := is_smooth & (hessian.diagonal() * steps**2 > STEEPEST_RISE)).any():
            break
        steps = np.where(is_steep, steps / 2, steps)
    return hessian


def _differences(model: Model, problem: Problem, point: Floats, steps: Floats) -> Floats:
    """The Hessian by central differences, along each axis and pair of axes."""
    space, size = problem.space, len(point)
    along, (first, second) = np.diag(steps), np.triu_indices(size)
    moves = along[first] + along[second] * (first != second)[:, None]
    points = point + np.vstack([np.zeros(size), moves, -moves])
    legal = np.array([parameter.bounds for parameter in model.free], dtype=np.float64).reshape(
        -1, 2
    )
    no_prior = problem._replace(space=space._replace(precision=np.zeros(size), limits=legal))
    # In this order, points that differ only in what learning ignores share their beliefs.
    order, costs = np.lexsort(points.T[space.order]) if size else [0], np.empty(len(points))
    costs[order] = costs_at(model, no_prior, points[order])
    rises = np.zeros((size, size))
    with np.errstate(invalid="ignore"):  # a cost is infinite where the model fails
        rises[first, second] = (costs[1:].reshape(2, -1) - costs[0]).sum(axis=0)
        rises[second, first] = rises[first, second]
        mixed = (rises - rises.diagonal() - rises.diagonal()[:, None]) / 2
    differences = np.where(np.eye(size, dtype=bool), rises, mixed)
    return np.asarray(np.nan_to_num(differences / np.outer(steps, steps), posinf=0, neginf=0))
