"""Search again with more and more of a person's fastest responses taken for lapses.

The likelihood has an optimum with `non_decision_time` just under each cluster of fast responses,
and a descent stays under the first that it meets.
"""

import numpy as np

from cogtransfer.core.model import Model
from cogtransfer.core.priors import Prior
from cogtransfer.core.terms.diffusion import NON_DECISION_TIME
from cogtransfer.inference.optimise.objective import Problem
from cogtransfer.inference.optimise.search import Optimum, costs_at, find_optimum
from cogtransfer.inference.optimise.space import SAME_COST

SHARES = 0, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32  # of the responses
MARGIN = 0.8  # a decision takes some time too, so a start lies this far up to the next response


def search_past_fast_responses(model: Model, problem: Problem, found: Optimum) -> Optimum:
    names, space = [parameter.name for parameter in model.free], problem.space
    seconds = problem.record.timing.seconds
    if not model.has_times or NON_DECISION_TIME.name not in names or np.isnan(seconds).all():
        return found
    axis = names.index(NON_DECISION_TIME.name)
    scale = Prior(space.link[axis], 0, 1, space.offset[axis], space.width[axis])
    ends = [found.point]
    for fastest in np.nanquantile(seconds, SHARES):
        start = found.point.copy()
        start[axis] = np.clip(scale.linked(MARGIN * fastest), *space.box[axis])
        ends.append(find_optimum(model, problem, start[None], most_starts=1).point)
    costs = costs_at(model, problem, np.array(ends))
    # Coming back to the same optimum from beside it does not show that it repeats.
    others = costs[np.abs(costs - costs[0]) > SAME_COST]
    best = int(costs.argmin()) if (others < costs[0]).any() else 0
    gaps = np.append(found.gaps + costs[0], others) - costs[best]
    return found._replace(point=ends[best], gaps=gaps)
