"""Keep what a model believed at each recorded choice, to reuse if its learning would be the same.

Given the choices, beliefs do not depend on the parameters that `Model.learning_ignores` names.
So a run that changes only those reads the beliefs back, and works out just the choice rule.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers


class Tape(NamedTuple):
    rows: Floats  # [row, number]; with none, nothing is kept
    heeded: Integers  # the parameters that learning depends on
    values: Floats  # of all the parameters, when it was made; NaN unless it is whole


NO_TAPE = Tape(np.empty((0, 0)), np.empty(0, np.int64), np.empty(0))


def rewind(tape: Tape, values: Floats) -> bool:
    """Whether the tape holds for these values. Until `seal`, it holds for no later run."""
    if len(tape.rows) == 0:
        return False
    holds = not math.isnan(tape.values[0])
    for parameter in tape.heeded:
        holds &= tape.values[parameter] == values[parameter]
    tape.values[0] = math.nan
    return holds


def seal(tape: Tape, values: Floats) -> None:
    for parameter in range(len(tape.values)):
        tape.values[parameter] = values[parameter]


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
