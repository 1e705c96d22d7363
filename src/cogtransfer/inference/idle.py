"""Leave out of a search the parameters that do nothing for this person.

A rate for unchosen outcomes is one, for somebody who never saw any. With no prior to settle it,
its estimate would be wherever a descent happened to start.
"""

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.inference.descent import Problem
from cogtransfer.inference.optimum import Optimum, find_optimum
from cogtransfer.inference.space import GENERIC, values_at, without


def find_without_idle(model: Model, problem: Problem, points: Floats, most_starts: int) -> Optimum:
    """An axis is idle if it changes the cost of no screened point. It stays as in the first."""
    space, centre = problem.space, points[0]
    if space.precision.any():
        return find_optimum(model, problem, points, most_starts)
    moved = np.where(np.eye(len(centre), dtype=bool), centre, points[GENERIC])
    costs = find_optimum(model, problem, np.vstack([points[GENERIC], moved]), 0).costs
    is_idle = costs[1:] == costs[0]  # at one point, which clears most axes cheaply
    if is_idle.any():
        held = problem._replace(space=without(space, is_idle), values=values_at(space, centre))
        found = find_optimum(model, held, points.compress(~is_idle, axis=1), most_starts)
        if np.array_equal(found.costs, find_optimum(model, problem, points, 0).costs):
            point = centre.copy()
            point[~is_idle] = found.point
            return found._replace(point=point, idle=np.flatnonzero(is_idle).tolist())
    return find_optimum(model, problem, points, most_starts)
