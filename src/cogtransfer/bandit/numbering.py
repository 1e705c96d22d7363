"""Numbers for what recurs across trials, so that a model can keep an array entry for each."""

import numpy as np

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.jit.compiling import kernel


@kernel
def number_wholes(features: Integers) -> tuple[Integers, int]:
    """[trial, option]: a number for each combination of features, in order of appearance.

    It also returns how many there are.
    """
    n_trials, n_options, n_dimensions = features.shape
    rows = features.reshape(n_trials * n_options, n_dimensions)
    wholes = np.empty(len(rows), np.int32)
    first_row = np.full(2 * len(rows) + 1, -1, np.int32)  # a hash table
    count = 0
    for row in range(len(rows)):
        code = 0
        for dimension in range(n_dimensions):
            code = ((code + rows[row, dimension] + 2) * 2654435761) & 0x7FFFFFFF
        slot = (code * len(first_row)) >> 31
        while first_row[slot] >= 0 and not _is_same_row(rows, first_row[slot], row):
            slot = (slot + 1) % len(first_row)
        if first_row[slot] < 0:
            first_row[slot], wholes[row] = row, count
            count += 1
        wholes[row] = wholes[first_row[slot]]
    return wholes.reshape(n_trials, n_options), count


def _is_same_row(rows: Integers, first: int, second: int) -> bool:
    same = True
    for column in range(rows.shape[1]):
        same &= rows[first, column] == rows[second, column]
    return same


@kernel
def number_choice_sets(
    wholes: Integers, available: Flags, cue_whole: Integers
) -> tuple[Integers, int]:
    """Number the distinct sets of available options under each cue, whatever their places."""
    n_trials, n_options = wholes.shape
    rows = np.empty((n_trials, 1, n_options + 1), np.int32)
    for trial in range(n_trials):
        row = rows[trial, 0]
        for option in range(n_options):  # an insertion sort, which compiles far sooner than NumPy's
            whole, place = wholes[trial, option] if available[trial, option] else -1, option
            while place > 0 and row[place - 1] > whole:
                row[place] = row[place - 1]
                place -= 1
            row[place] = whole
        row[n_options] = cue_whole[trial]
    numbers, count = number_wholes(rows)
    return numbers.reshape(n_trials), count
