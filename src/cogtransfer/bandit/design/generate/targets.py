"""Which feature of each dimension is the target, in each block and stage."""

import numpy as np

from cogtransfer.bandit.design.generate.arrays import (
    NO_SHIFT,
    OTHER_DIMENSION,
    SAME_DIMENSION,
    TargetRules,
)
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.seeds import Stream, below, shuffle


def draw_targets(
    n_blocks: int, rules: TargetRules, in_play: Flags, first_feature: Integers, stream: Stream
) -> Integers:
    """[block, stage, dimension]: the target, or NOT_SHOWN if the dimension has none."""
    n_stages, n_dimensions = len(rules.shift), len(rules.added_in)
    targets = np.full((n_blocks, n_stages, n_dimensions), NOT_SHOWN, np.int32)
    dimensions = np.arange(n_dimensions)
    for block in range(n_blocks):
        if rules.drawn_once and block > 0:
            for stage, dimension in np.ndindex(n_stages, n_dimensions):
                targets[block, stage, dimension] = targets[0, stage, dimension]
            continue
        shuffle(stream, dimensions)  # where only one gets a target, it is the first to come
        has_target = np.zeros(n_stages, np.bool_)
        for added in dimensions:
            stage = rules.added_in[added]
            if rules.is_eligible[added] and not (rules.only_one[stage] and has_target[stage]):
                first, end = first_feature[added], first_feature[added + 1]
                targets[block, stage:, added] = _pick(in_play[stage], first, end, NOT_SHOWN, stream)
                has_target[stage] = True
        for stage in range(1, n_stages):
            if rules.shift[stage] != NO_SHIFT:
                old, new = _shift_dimensions(rules, stage, targets[block, stage - 1], stream)
                first, end = first_feature[new], first_feature[new + 1]
                target = _pick(in_play[stage], first, end, targets[block, stage - 1, old], stream)
                targets[block, stage:, old] = NOT_SHOWN
                targets[block, stage:, new] = target
    return targets


def _shift_dimensions(
    rules: TargetRules, stage: int, targets_before: Integers, stream: Stream
) -> tuple[int, int]:
    """The dimension that has the one target, and the one to which this stage's shift moves it."""
    candidates, count, old = np.empty(len(targets_before), np.int64), 0, 0
    for dimension in range(len(candidates)):
        if targets_before[dimension] != NOT_SHOWN:
            old = dimension
            is_allowed = rules.shift[stage] != OTHER_DIMENSION
        else:
            is_allowed = rules.shift[stage] != SAME_DIMENSION
        if is_allowed and rules.added_in[dimension] <= stage:
            candidates[count] = dimension
            count += 1
    return old, candidates[below(stream, count)]


def _pick(in_play: Flags, first: int, end: int, barred: int, stream: Stream) -> int:
    """Any feature from `first` up to `end` that is in play, other than the one that is barred."""
    candidates, count = np.full(end - first, NOT_SHOWN), 0
    for feature in range(first, end):
        if in_play[feature] and feature != barred:
            candidates[count] = feature
            count += 1
    return int(candidates[below(stream, count)])
