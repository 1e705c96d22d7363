"""Leave out of a search the parameters that do nothing for this person.

A rate for unchosen outcomes is one, for somebody who never saw any. With no prior to settle it,
its estimate would be wherever a descent happened to start.
"""

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.model import Model
from cogtransfer.inference.optimise.descent import Problem
from cogtransfer.inference.optimise.search import Optimum, find_optimum
from cogtransfer.inference.optimise.space import GENERIC, values_at, without


def find_without_idle(model: Model, problem: Problem, points: Floats, most_starts: int) -> Optimum:
    """An idle axis stays as in the first point. It changes the cost of no other, nor the best's."""
    space, centre = problem.space, points[0]
    is_idle = idle_axes(model, problem, space.precision == 0, points)
    while is_idle.any():
        held = problem._replace(space=without(space, is_idle), values=values_at(space, centre))
        found = find_optimum(model, held, points.compress(~is_idle, axis=1), most_starts)
        point, suspects = centre.copy(), is_idle
        point[~is_idle] = found.point
        # One parameter at an end of its range, such as a threshold, can bring another into play.
        ends = np.vstack([_moved(point[None], suspects, end) for end in space.box.T])
        for end in space.box.T:
            is_idle = _still_idle(model, problem, is_idle, np.vstack([point, ends]), end)
        if np.array_equal(is_idle, suspects):
            return found._replace(point=point, idle=np.flatnonzero(is_idle).tolist())
    return find_optimum(model, problem, points, most_starts)


def idle_axes(model: Model, problem: Problem, suspects: Flags, points: Floats) -> Flags:
    """Those of the suspects that change the likelihood at none of the points."""
    no_prior = problem._replace(space=problem.space._replace(precision=np.zeros(len(suspects))))
    for tried in (points[GENERIC : GENERIC + 1], points):  # one point clears most axes cheaply
        suspects = _still_idle(model, no_prior, suspects, tried, points[0])
    return suspects


def _still_idle(model: Model, problem: Problem, axes: Flags, points: Floats, to: Floats) -> Flags:
    """Those of the axes along which every point can move at no change in cost."""
    still = axes.copy()
    if axes.any() and len(points):
        costs = find_optimum(model, problem, np.vstack([points, _moved(points, axes, to)]), 0).costs
        before, *after = costs.reshape(-1, len(points))
        still[axes] = np.equal(after, before).all(axis=1)
    return still


def _moved(points: Floats, axes: Flags, to: Floats) -> Floats:
    """The points again for each of the axes, with only that coordinate changed."""
    return np.where(np.diag(axes)[axes, None], to, points).reshape(-1, len(to))
