"""The cost that a search minimises: one person's negative log posterior under one model."""

import math
from typing import Any, NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.record import Record
from cogtransfer.core.engine.variant import Variant
from cogtransfer.core.rule import Episode
from cogtransfer.inference.optimise.space import Space, place_values


class Problem(NamedTuple):
    """One person under one model."""

    space: Space
    variant: Variant
    episode: Episode
    record: Record
    values: Floats  # overwritten with the parameter values of each point


def cost_at(likelihood: Any, problem: Problem, point: Floats) -> float:
    """The negative log posterior, up to a constant. It is infinite where the model fails."""
    space = problem.space
    place_values(space, point, problem.values)
    total: float = -likelihood(problem.values, problem.variant, problem.episode, problem.record)
    for axis in range(len(point)):
        total += 0.5 * space.precision[axis] * (point[axis] - space.mean[axis]) ** 2
    return math.inf if math.isnan(total) else total
