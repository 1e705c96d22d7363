"""Values kept for each feature, which fade when the feature is not chosen."""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.arrays import Flags, Floats, Integers


class FeatureValues(NamedTuple):
    value: Floats  # [feature]
    updated: Floats  # [dimension]: the chosen features' new values, which `update_and_decay` stores
    awaits_first_outcome: Flags  # one entry: the block has shown no outcome yet


def start_values(n_features: int, n_dimensions: int, initial: float) -> FeatureValues:
    return FeatureValues(np.full(n_features, initial), np.zeros(n_dimensions), np.ones(1, np.bool_))


def restart(values: FeatureValues, initial: float) -> None:
    """Start the values again, as at the end of a block."""
    values.value.fill(initial)
    values.awaits_first_outcome[0] = True


def start_from(values: FeatureValues, first: float) -> None:
    """At a block's first outcome, give every feature this value. Later calls do nothing."""
    if values.awaits_first_outcome[0]:
        values.value.fill(first)
        values.awaits_first_outcome[0] = False


def update_and_decay(values: FeatureValues, chosen: Integers, decay: float) -> None:
    """The chosen features take their updated values. For all others, W ← (1 − decay) W (Eq. 8)."""
    for feature in range(len(values.value)):
        values.value[feature] *= 1.0 - decay
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN:
            values.value[chosen[dimension]] = values.updated[dimension]


def count_shown(features: Integers) -> int:
    """How many dimensions an option shows."""
    shown = 0
    for dimension in range(len(features)):
        shown += features[dimension] != NOT_SHOWN
    return shown
