"""Run the compiled optimiser on one person's problem."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.agent import compile_model
from cogtransfer.core.jit.callbacks import callback
from cogtransfer.core.model import Model
from cogtransfer.inference.optimise.multistart import multistart
from cogtransfer.inference.optimise.objective import Problem

MOST_STARTS = 40  # so that a rugged likelihood cannot hold up everyone else's fit


class Optimum(NamedTuple):
    point: Floats
    gaps: Floats  # for each descent, how much worse than the best its end was
    costs: Floats  # of the screened points
    inactive: Sequence[int] = ()  # the axes that were left out, since they change nothing


def find_optimum(model: Model, problem: Problem, points: Floats, most_starts: int) -> Optimum:
    """The best point that up to `most_starts` descents reach, after screening `points`."""
    best, costs, ends = points[0].copy(), np.zeros(len(points)), np.empty(most_starts)
    if not model.free:
        return Optimum(best, np.empty(0), costs)
    ends = ends[
        : multistart(callback(compile_model(model).likelihood), problem, points, costs, ends, best)
    ]
    lowest = ends.min(initial=sys.float_info.max)  # finite, even if every descent failed
    return Optimum(best, ends - lowest, costs)


def costs_at(model: Model, problem: Problem, points: Floats) -> Floats:
    """The negative log posterior at each point."""
    return find_optimum(model, problem, points, most_starts=0).costs
