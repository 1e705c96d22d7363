"""Find the best fit: screen many points, and descend from the best until the optimum repeats."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.core.agent import address_of, compile_model, signature
from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.family import find_family
from cogtransfer.core.jit.compiling import LOCK, TRUSTED, Compiler
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.record import scoring
from cogtransfer.inference.optimise.descent import Problem, cost_at, descend
from cogtransfer.inference.optimise.space import make_space
from cogtransfer.inference.optimise.visited_points import distance, end_from, new_trail

SAME_COST = 0.01  # two optima this close, in log units, are one
RIVAL = 10.0  # another optimum within this of the best shows a rugged likelihood
PLAUSIBLE = 15.0  # a hop that loses more than this is not followed up
CLOSE = 0.3  # an optimum within this of the best is worth a scan of its discontinuous axes
APART = 1.0  # points closer than this, in search coordinates, lead to the same optimum
HOPS = (0.85, -0.85, 0.5, -0.5, 0.25, -0.25)  # shares of the way to the upper or lower bound
FAR_END = 0.6  # of the way from the best to the farther bound
POSTPONE = 1e6  # moves a point to the back of the queue
MOST_STARTS = 40  # so that a rugged likelihood cannot hold up everyone else's fit
LEAST_WORK = 3000  # starts × choices. Few choices make a likelihood rugged, and each start cheap
SCAN_POINTS = 24  # on a coarse grid along the whole axis, and then on a fine one about its best


_model_at: Any = None  # each family's copy of `search` has its own


def search(
    address: int,
    problem: Problem,
    points: Floats,
    costs: Floats,
    ends: Floats,
    best: Floats,
) -> int:
    """Fill `costs` for the points, `ends` with each descent's cost, and `best` with the optimum.

    Returns the number of starts, which `ends` limits. They come from the screened points, more
    of them if rival optima turn up, from hops away from the best, and, where no prior rules it
    out, from each axis's far end and, if choices are few, from anywhere.
    """
    likelihood = _model_at(address)
    for index in range(len(points)):
        costs[index] = cost_at(likelihood, problem, points[index])
    if len(ends) == 0 or len(best) == 0:
        return 0
    priority, point = costs.copy(), best.copy()  # the lowest priority value goes first
    priority[0] -= POSTPONE  # the first point is always tried
    best_cost, repeats, rivals = math.inf, 0, 0
    starts, screened, hops, crossings, unused = 0, 0, 0, 0, len(points)
    trail, has_priors = new_trail(len(best)), problem.space.precision[0] > 0
    while starts < len(ends):
        highest = math.inf  # of the start's cost
        if screened < 2 + 2 * min(rivals, 3) or (repeats < 2 and hops == len(best) * len(HOPS)):
            screened += 1
            if not _next_start(points, priority, point):
                break
        elif hops < len(best) * len(HOPS):
            hops, highest = hops + 1, best_cost + PLAUSIBLE
            if not _hop(problem.space.box, best, hops - 1, point):
                continue
        elif crossings < len(best) and not has_priors:
            crossings += 1
            if not _cross(problem.space.box, points, costs, best, crossings - 1, point):
                continue
        elif unused and not has_priors and starts * len(problem.record.p_choice) < LEAST_WORK:
            unused -= 1
            _copy_into(point, points[unused])
        else:
            break
        cost = cost_at(likelihood, problem, point)
        # From an earlier descent's trail, reaching the same optimum would be no repeat of it.
        if cost > highest or not math.isnan(end_from(trail, point, cost)):
            continue
        cost = descend(likelihood, problem, point, cost, best_cost, trail)
        if len(ends) > 1 and abs(cost - best_cost) > SAME_COST and cost < best_cost + CLOSE:
            for axis in range(len(point)):
                if problem.space.discontinuous[axis] and _scan(
                    likelihood, problem, point, cost, axis
                ):
                    cost = cost_at(likelihood, problem, point)
                    cost = descend(likelihood, problem, point, cost, best_cost, trail)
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


class Optimum(NamedTuple):
    point: Floats
    gaps: Floats  # for each descent, how much worse than the best its end was
    costs: Floats  # of the screened points
    idle: Sequence[int] = ()  # the axes that were left out, since they change nothing


def find_optimum(model: Model, problem: Problem, points: Floats, most_starts: int) -> Optimum:
    """Run the compiled search. With no starts, it only works out the costs of the points."""
    best, costs = points[0].copy(), np.zeros(len(points))
    if not model.free:
        return Optimum(best, np.empty(0), costs)
    with LOCK:
        compiled = _compile(model.family)
    ends = np.empty(most_starts)
    ends = ends[: compiled(address_of(compile_model(model)), problem, points, costs, ends, best)]
    lowest = ends.min(initial=sys.float_info.max)  # finite, even if every descent failed
    return Optimum(best, ends - lowest, costs)


@functools.cache
def _compile(family: str) -> Any:
    """`search`, compiled once for a family. Any of its compiled models can be the likelihood."""
    import numba

    from cogtransfer.core.jit.references import Reference, function_at

    found, vector = find_family(family), numba.float64[::1]
    example = Problem(
        make_space(guesser(family), False), found.blank_episode, scoring(), np.empty(0)
    )
    problem = Reference(numba.typeof(example))
    types = numba.intp, problem, numba.float64[:, ::1], vector, vector, vector
    compiler = Compiler()
    with doing("Compiling or loading the optimiser"):
        key = compiler.key(search, TRUSTED)
        return compiler.entry(search, key, types, _model_at=function_at(signature(family)))
