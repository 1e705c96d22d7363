"""Leave out of a search the parameters that do nothing for this person.

A rate for unchosen outcomes is one, for somebody who never saw any. With no prior to settle it,
its estimate would be wherever a descent happened to start.
"""

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.model import Model
from cogtransfer.inference.optimise.objective import Problem
from cogtransfer.inference.optimise.search import Optimum, costs_at, find_optimum
from cogtransfer.inference.optimise.space import GENERIC, values_at, without


def search_active(model: Model, problem: Problem, points: Floats, most_starts: int) -> Optimum:
    """`find_optimum` over the active parameters. The others keep the first point's values."""
    space, centre = problem.space, points[0]
    is_inactive = inactive_axes(model, problem, space.precision == 0, points)
    while is_inactive.any():
        held = problem._replace(space=without(space, is_inactive), values=values_at(space, centre))
        found = find_optimum(model, held, points.compress(~is_inactive, axis=1), most_starts)
        point, suspects = centre.copy(), is_inactive
        point[~is_inactive] = found.point
        # One parameter at an end of its range, such as a threshold, can bring another into play.
        tried = np.vstack([point, *(_moved(point[None], suspects, end) for end in space.box.T)])
        for end in space.box.T:
            is_inactive = _unchanged_along(model, problem, is_inactive, tried, end)
        if np.array_equal(is_inactive, suspects):
            return found._replace(point=point, inactive=np.flatnonzero(is_inactive).tolist())
    return find_optimum(model, problem, points, most_starts)


def inactive_axes(model: Model, problem: Problem, suspects: Flags, points: Floats) -> Flags:
    """Those of the suspects that change the likelihood at none of the points."""
    no_prior = problem._replace(space=problem.space._replace(precision=np.zeros(len(suspects))))
    for tried in (points[GENERIC : GENERIC + 1], points):  # one point clears most axes cheaply
        suspects = _unchanged_along(model, no_prior, suspects, tried, points[0])
    return suspects


def _unchanged_along(
    model: Model, problem: Problem, axes: Flags, points: Floats, to: Floats
) -> Flags:
    """Those of the axes along which every point can move at no change in cost."""
    is_unchanged = axes.copy()
    if axes.any() and len(points):
        costs = costs_at(model, problem, np.vstack([points, _moved(points, axes, to)]))
        before, *after = costs.reshape(-1, len(points))
        is_unchanged[axes] = np.equal(after, before).all(axis=1)
    return is_unchanged


def _moved(points: Floats, axes: Flags, to: Floats) -> Floats:
    """The points again for each of the axes, with only that coordinate changed."""
    return np.where(np.diag(axes)[axes, None], to, points).reshape(-1, len(to))
