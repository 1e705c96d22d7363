"""Keep a model's beliefs at each recorded choice, to reuse when its learning would be the same.

Given the choices, beliefs do not depend on the parameters that `Model.learning_ignores` names.
So a run that changes only those reads the beliefs back, and works out just the choice rule.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers


class BeliefCache(NamedTuple):
    rows: Floats  # [choice, number]. With no rows, nothing is kept
    learning_parameters: Integers  # the positions of those that learning depends on
    values: Floats  # of all the parameters, in the run that filled it; NaN if none has


NO_CACHE = BeliefCache(np.empty((0, 0)), np.empty(0, np.int64), np.empty(0))


def begin_run(cache: BeliefCache, values: Floats) -> bool:
    """Whether a run at these values can reuse the cached beliefs.

    The cache is marked invalid until `finish_run`, in case this run fails while overwriting it.
    """
    if len(cache.rows) == 0:
        return False
    is_reusable = not math.isnan(cache.values[0])
    for parameter in cache.learning_parameters:
        is_reusable &= cache.values[parameter] == values[parameter]
    cache.values[0] = math.nan
    return is_reusable


def finish_run(cache: BeliefCache, values: Floats) -> None:
    for parameter in range(len(cache.values)):
        cache.values[parameter] = values[parameter]


def keep(beliefs: tuple[Floats, ...], row: Floats) -> None:
    first = 0
    for part in beliefs:
        _copy(part, row[first : first + len(part)])
        first += len(part)


def recall(beliefs: tuple[Floats, ...], row: Floats) -> None:
    first = 0
    for part in beliefs:
        _copy(row[first : first + len(part)], part)
        first += len(part)


def _copy(source: Floats, target: Floats) -> None:
    if len(source) != len(target):
        raise ValueError("the size of its beliefs must not depend on its parameters")
    for index in range(len(source)):
        target[index] = source[index]
