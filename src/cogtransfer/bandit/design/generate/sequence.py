"""How long each stage is, and in which order its kinds of trial come."""

import numpy as np

from cogtransfer.bandit.design.generate.arrays import (
    BLOCKED,
    EVERY_BLOCK,
    INTERLEAVED,
    Displays,
    Stages,
)
from cogtransfer.core.arrays import Integers
from cogtransfer.core.seeds import Stream, below, shuffle


def draw_sequence(
    n_blocks: int, stages: Stages, displays: Displays, stream: Stream
) -> tuple[Integers, ...]:
    """Each trial's block, stage, position in the stage, the length of that stage, and display."""
    n_stages, most_trials = len(stages.lengths), 0
    for stage in range(n_stages):
        most_trials += n_blocks * stages.lengths[stage, 1]
    columns, end = np.empty((5, most_trials), np.int32), 0
    for block in range(n_blocks):
        for stage in range(n_stages):
            due, round_length = _displays_due(displays, block, stage)
            fewest, most = stages.lengths[stage, 0], stages.lengths[stage, 1]
            length = fewest + below(stream, most - fewest + 1)
            if stages.plays_list_once[stage]:
                length = round_length
            if stages.order[stage] == BLOCKED:
                ordered = _in_runs(due, displays.times, round_length, length, stream)
            else:
                shuffles = stages.order[stage] == INTERLEAVED
                ordered = _in_rounds(due, displays.times, round_length, length, shuffles, stream)
            for position in range(length):
                columns[0, end], columns[1, end], columns[2, end] = block, stage, position
                columns[3, end], columns[4, end] = length, ordered[position]
                end += 1
    return columns[0][:end], columns[1][:end], columns[2][:end], columns[3][:end], columns[4][:end]


def _displays_due(displays: Displays, block: int, stage: int) -> tuple[Integers, int]:
    """The displays of one stage of one block, and the number of trials in one round of them."""
    due, count, round_length = np.empty(len(displays.stage), np.int64), 0, 0
    for display in range(len(due)):
        is_in_block = displays.block[display] == block or displays.block[display] == EVERY_BLOCK
        if is_in_block and displays.stage[display] == stage:
            due[count] = display
            count += 1
            round_length += displays.times[display]
    return due[:count], round_length


def _in_rounds(
    due: Integers, times: Integers, round_length: int, length: int, shuffles: bool, stream: Stream
) -> Integers:
    """Rounds in which each display comes its number of times, until the stage is full."""
    ordered, filled = np.empty(length + round_length, np.int64), 0
    while filled < length:
        for display in due:
            for _ in range(times[display]):
                ordered[filled] = display
                filled += 1
        if shuffles:
            shuffle(stream, ordered[filled - round_length : filled])
    return ordered


def _in_runs(
    due: Integers, times: Integers, round_length: int, length: int, stream: Stream
) -> Integers:
    """One run of each display, as long as its share of the stage, in a random order of displays."""
    shuffle(stream, due)
    ordered, filled, times_so_far = np.empty(length, np.int64), 0, 0
    for display in due:
        times_so_far += times[display]
        while filled < times_so_far * length // round_length:
            ordered[filled] = display
            filled += 1
    return ordered
