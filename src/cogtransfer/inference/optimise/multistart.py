"""Screen many points, and descend from the most promising until the best optimum repeats."""

import math
from typing import Any

from cogtransfer.core.arrays import Floats
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.inference.optimise.descent import descend
from cogtransfer.inference.optimise.objective import Problem, cost_at
from cogtransfer.inference.optimise.space import APART, SAME_COST
from cogtransfer.inference.optimise.visited_points import distance, known_end, no_visits

# Costs are in log units, and distances in search coordinates.
RIVAL = 10.0  # another optimum within this of the best shows a rugged likelihood
PLAUSIBLE = 15.0  # a hop that loses more than this is not followed up
CLOSE = 0.3  # an optimum within this of the best is worth a scan of its discontinuous axes
HOPS = (0.85, -0.85, 0.5, -0.5, 0.25, -0.25)  # shares of the way to the upper or lower bound
FAR_END = 0.6  # of the way from the best to the farther bound
POSTPONE = 1e6  # moves a point to the back of the queue
LEAST_WORK = 3000  # starts × choices. Few choices make a likelihood rugged, and each start cheap
SCAN_POINTS = 24  # on a coarse grid along the whole axis, and then on a fine one about its best


@kernel
def multistart(
    callback: Any, problem: Problem, points: Floats, costs: Floats, ends: Floats, best: Floats
) -> int:
    """Fill `costs` for the points, `ends` with each descent's cost, and `best` with the optimum.

    Returns the number of descents, which the length of `ends` limits. They start, in this order:

    1. from the best screened points, and from more of them if rival optima turn up;
    2. from hops away from the best optimum, along each axis;
    3. without priors, from the far end of each axis;
    4. without priors and with few choices, from any screened point.
    """
    likelihood, space, n_choices = callback[0], problem.space, len(problem.record.likelihoods)
    for index in range(len(points)):
        costs[index] = cost_at(likelihood, problem, points[index])
    if len(ends) == 0 or len(best) == 0:
        return 0
    priority, point = costs.copy(), best.copy()  # the lowest priority value goes first
    priority[0] -= POSTPONE  # the first point is always tried
    best_cost, repeats, rivals = math.inf, 0, 0
    starts, screened, hops, crossings, unused = 0, 0, 0, 0, len(points)
    all_hops, has_priors = len(best) * len(HOPS), space.precision[0] > 0
    visits = no_visits(len(best))
    while starts < len(ends):
        highest = math.inf  # of the start's cost
        if screened < 2 + 2 * min(rivals, 3) or (repeats < 2 and hops == all_hops):
            screened += 1
            if not _next_start(points, priority, point):
                break
        elif hops < all_hops:
            hops, highest = hops + 1, best_cost + PLAUSIBLE
            if not _hop(space.box, best, hops - 1, point):
                continue
        elif crossings < len(best) and not has_priors:
            crossings += 1
            if not _cross(space.box, points, costs, best, crossings - 1, point):
                continue
        elif unused and not has_priors and starts * n_choices < LEAST_WORK:
            unused -= 1
            _copy_into(point, points[unused])
        else:
            break
        cost = cost_at(likelihood, problem, point)
        # A descent that starts on an earlier one's path would falsely count as a repeat.
        if cost > highest or not math.isnan(known_end(visits, point, cost)):
            continue
        cost = descend(likelihood, problem, point, cost, best_cost, visits)
        if len(ends) > 1 and abs(cost - best_cost) > SAME_COST and cost < best_cost + CLOSE:
            for axis in range(len(point)):
                if space.discontinuous[axis] and _scan(likelihood, problem, point, cost, axis):
                    cost = descend(
                        likelihood,
                        problem,
                        point,
                        cost_at(likelihood, problem, point),
                        best_cost,
                        visits,
                    )
        ends[starts], starts = cost, starts + 1
        gap = abs(cost - best_cost)
        repeats += gap <= SAME_COST
        rivals += SAME_COST < gap < RIVAL
        if cost < best_cost - SAME_COST:
            repeats, hops = 1, 0
        if cost < best_cost:
            best_cost = cost
            _copy_into(best, point)
    return starts


def _copy_into(target: Floats, source: Floats) -> None:
    for axis in range(len(target)):
        target[axis] = source[axis]


def _hop(box: Floats, best: Floats, hop: int, point: Floats) -> bool:
    """Move `point` far out from the best along one axis, if there is room.

    Many people fit almost as well by a greedy rule with lapses as by a soft one with none.
    """
    axis, share = hop // len(HOPS), HOPS[hop % len(HOPS)]
    span = box[axis, int(share > 0)] - best[axis]
    _copy_into(point, best)
    point[axis] = best[axis] + span * abs(share)
    return bool(abs(point[axis] - best[axis]) > APART)


def _cross(
    box: Floats, points: Floats, costs: Floats, best: Floats, axis: int, point: Floats
) -> bool:
    """Move `point` to the best screened one at the far end of an axis, if there is one.

    A hop misses an optimum there if other parameters must change with this one.
    """
    reach = max(best[axis] - box[axis, 0], box[axis, 1] - best[axis])
    lowest = math.inf
    for index in range(len(points)):
        if abs(points[index, axis] - best[axis]) > FAR_END * reach and costs[index] < lowest:
            lowest = costs[index]
            _copy_into(point, points[index])
    return lowest < math.inf


def _next_start(points: Floats, priority: Floats, point: Floats) -> bool:
    """The best point left. Its neighbours then wait, as they would find the same optimum."""
    start = -1
    for index in range(len(points)):
        if priority[index] < (priority[start] if start >= 0 else math.inf):
            start = index
    if start < 0:
        return False
    for index in range(len(points)):
        if distance(points[index], points[start]) < APART:
            priority[index] += POSTPONE
    priority[start] = math.inf
    _copy_into(point, points[start])
    return True


def _scan(likelihood: Any, problem: Problem, point: Floats, cost: float, axis: int) -> bool:
    """Try a grid along an axis on which gradients miss jumps. Returns whether `point` improved."""
    low, high = problem.space.box[axis, 0], problem.space.box[axis, 1]
    trial, lowest = point.copy(), cost
    span, centre = high - low, low + (high - low) / 2
    for _ in range(2):
        for index in range(SCAN_POINTS):
            trial[axis] = min(max(centre + span * (index / (SCAN_POINTS - 1) - 0.5), low), high)
            reached = cost_at(likelihood, problem, trial)
            if reached < lowest:
                lowest, point[axis] = reached, trial[axis]
        span, centre = span * (2 / SCAN_POINTS), point[axis]
    return lowest < cost
