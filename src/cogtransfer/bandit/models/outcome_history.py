"""What each feature paid in the stage that introduced its dimension, within one block."""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.arrays import Floats, Integers

NOT_YET = -1
COUNT, TOTAL = range(2)


class History(NamedTuple):
    introduced: Integers  # [dimension]: the stage, or NOT_YET
    times_chosen: Floats  # [dimension, feature]
    total: Floats  # [dimension, feature]: the sum of its outcomes
    overall: Floats  # [dimension, COUNT or TOTAL]: over all of the dimension's features


def start_history(n_dimensions: int, n_features: int) -> History:
    shape = n_dimensions, n_features
    introduced = np.full(n_dimensions, NOT_YET)
    return History(introduced, np.zeros(shape), np.zeros(shape), np.zeros((n_dimensions, 2)))


def remember(history: History, chosen: Integers, stage: int, reward: float) -> None:
    """Add an outcome of the chosen features, for the dimensions that this stage introduced."""
    for dimension in range(len(chosen)):
        feature = chosen[dimension]
        if feature == NOT_SHOWN:
            continue
        if history.introduced[dimension] == NOT_YET:
            history.introduced[dimension] = stage
        if history.introduced[dimension] == stage:
            history.times_chosen[dimension, feature] += 1
            history.total[dimension, feature] += reward
            history.overall[dimension, COUNT] += 1
            history.overall[dimension, TOTAL] += reward


def forget(history: History) -> None:
    history.introduced.fill(NOT_YET)
    history.times_chosen.fill(0.0)
    history.total.fill(0.0)
    history.overall.fill(0.0)


def advantage(history: History, dimension: int, feature: int) -> float:
    """The feature's mean outcome minus that of the dimension's other features.

    It is shrunk by n / (n + 1), where n is the smaller of the two counts.
    """
    count, total = history.times_chosen[dimension, feature], history.total[dimension, feature]
    other_count = history.overall[dimension, COUNT] - count
    fewer = min(count, other_count)
    if fewer == 0:
        return 0.0
    difference = total * other_count - (history.overall[dimension, TOTAL] - total) * count
    return float(difference * fewer / (count * other_count * (fewer + 1)))


def excess(history: History, dimension: int, feature: int) -> float:
    """The sum, over the feature's outcomes, of how far each was above the stage's mean."""
    mean = history.overall[dimension, TOTAL] / max(history.overall[dimension, COUNT], 1.0)
    return float(
        history.total[dimension, feature] - history.times_chosen[dimension, feature] * mean
    )
