"""Find the best fit when learning depends on one free parameter, and jumps as that changes.

Each value of it costs one run of learning, after which the other parameters are fitted on the
cached beliefs. Gradients say nothing of jumps, so a grid is halved where a better fit could lie.
"""

import math
import zlib
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.inference.optimise.objective import Problem
from cogtransfer.inference.optimise.search import Optimum, find_optimum
from cogtransfer.inference.optimise.space import APART, GENERIC, SAME_COST, values_at, without

GRID, MOST_HALVINGS = 12, 120
# In an interval, a cost may dip by this or the largest jump seen, times the root of its width.
ROUGHNESS = 60.0
NARROWEST = 0.01  # of an interval that is halved
WIDEST = 0.15  # of one that is not: a good fit can lie in a narrow well, with no slope toward it
REFITTED = 3.0  # log units. At a value whose cost is this near the best, the others are refitted
UNSUITED = 10  # times wider, for that margin, where the others' present values fit badly
SCREENED = 16  # points for the last search, of the others alone


class ChoiceFit(NamedTuple):
    """The best values yet of the parameters that learning ignores, for one set of beliefs."""

    cost: float
    point: Floats
    is_fitted: bool


def profiled_axis(model: Model) -> int | None:
    """The axis along which `profile` can search, if there is one."""
    learning = [
        at
        for at, parameter in enumerate(model.free)
        if parameter.name not in model.learning_ignores
    ]
    suits = len(learning) == 1 < len(model.free) and not model.free[learning[0]].smooth
    return learning[0] if suits else None


def profile(model: Model, problem: Problem, axis: int, points: Floats, most_starts: int) -> Optimum:
    starts, (low, high) = np.delete(points, axis, axis=1), problem.space.box[axis]
    tried = Profile(model, problem, axis, starts)
    tried.add(points[0, axis], starts[0], margin=math.inf)
    # Where the likelihood is level, the best value is the prior's mean, so that is on the grid.
    mean = np.clip(problem.space.mean[axis], low, high)
    for coordinate in np.unique([mean, *np.linspace(low, high, GRID)]):
        tried.add(coordinate, tried.others_at(points[0, axis]), margin=-math.inf)
    tried.add(tried.best, tried.others_at(tried.best), margin=math.inf)
    for _ in range(MOST_HALVINGS):
        hope, middle = tried.most_hopeful()
        if hope >= tried.cost(tried.best):
            break
        tried.add(middle, tried.others_at(tried.best), REFITTED)
    best, costs = (
        tried.best,
        np.array([tried.cost(coordinate) for coordinate in sorted(tried.beliefs)]),
    )
    last = tried.fit(best, np.vstack([tried.others_at(best), starts[:SCREENED]]), most_starts)
    is_far = np.abs(np.array(sorted(tried.beliefs)) - best) > APART
    is_dip = (costs < np.r_[math.inf, costs[:-1]]) & (costs <= np.r_[costs[1:], math.inf])
    gaps = np.append(last.gaps, costs[is_far & is_dip] - tried.cost(best))
    inactive = [axis] if len(set(tried.beliefs.values())) == 1 else []
    return Optimum(np.insert(last.point, axis, best), gaps, np.append(last.costs, costs), inactive)


class Profile:
    """The coordinates tried so far. Those that led to the same beliefs share their fit."""

    def __init__(self, model: Model, problem: Problem, axis: int, starts: Floats) -> None:
        self.model, self.space, self.axis = model, problem.space, axis
        self.centre, self.probe = starts[0], starts[GENERIC]
        self.held = problem._replace(
            space=without(problem.space, np.arange(len(model.free)) == axis)
        )
        self.beliefs: dict[float, tuple[int, float]] = {}  # by coordinate, their checksum
        self.fits: dict[tuple[int, float], ChoiceFit] = {}

    def fit(self, coordinate: float, starts: Floats, most_starts: int) -> Optimum:
        """Search the other parameters alone."""
        self.held.values[:] = values_at(self.space, np.insert(starts[0], self.axis, coordinate))
        return find_optimum(self.model, self.held, starts, most_starts)

    def costs(self, coordinate: float, others: Floats) -> Floats:
        return self.fit(coordinate, others, most_starts=0).costs

    def add(self, coordinate: float, others: Floats, margin: float) -> None:
        """Try it, and fit the others again if it comes within `margin` of the best without that."""
        # A value at a bound can suit one coordinate and ruin the next, so try central ones too.
        nearby = np.vstack([others, np.where(np.eye(len(others)), self.centre, others), self.probe])
        costs = self.costs(coordinate, nearby)
        cost, others = costs.min(), nearby[costs.argmin()]
        if costs[0] > cost + REFITTED:
            margin *= UNSUITED
        # The choice rule may read this parameter too, which the cost at the probe would show.
        beliefs = self.beliefs[coordinate] = (
            zlib.crc32(self.held.record.belief_cache.rows.data),
            costs[-1],
        )
        if beliefs not in self.fits or cost < self.fits[beliefs].cost - SAME_COST:
            self.fits[beliefs] = ChoiceFit(cost, others, is_fitted=False)
        known = self.fits[beliefs]
        if not known.is_fitted and self.cost(coordinate) < self.cost(self.best) + margin:
            others = self.fit(coordinate, known.point[None], 1).point
            cost = self.costs(coordinate, others[None])[0]
            self.fits[beliefs] = ChoiceFit(cost, others, is_fitted=True)

    def cost(self, coordinate: float) -> float:
        mean, precision = self.space.mean[self.axis], self.space.precision[self.axis]
        prior = precision * (coordinate - mean) ** 2 / 2
        return float(self.fits[self.beliefs[coordinate]].cost + prior)

    def others_at(self, coordinate: float) -> Floats:
        return self.fits[self.beliefs[coordinate]].point

    @property
    def best(self) -> float:
        return min(self.beliefs, key=self.cost)

    def most_hopeful(self) -> tuple[float, float]:
        """The lowest cost that an interval could hide, and the middle of that interval."""
        hopes, costs = (
            [],
            {coordinate: self.cost(coordinate) for coordinate in sorted(self.beliefs)},
        )
        jumps = [abs(high - low) for low, high in pairwise(costs.values())]
        roughness = max([ROUGHNESS, *filter(math.isfinite, jumps)])
        for low, high in pairwise(costs):
            if (width := high - low) > NARROWEST and self.beliefs[low] != self.beliefs[high]:
                dip = math.inf if width > WIDEST else roughness * width**0.5
                hopes.append((min(costs[low], costs[high]) - dip, low + width / 2))
        return min(hopes, default=(math.inf, math.nan))
