"""What one run of a model over one participant is asked to do, and what it writes down."""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.engine.arrays import Flags, Floats
from cogtransfer.engine.randomness import Stream, new_stream

SMALLEST_PROBABILITY = 1e-200  # keeps every log likelihood finite


class Record(NamedTuple):
    """An empty array is a thing not asked for."""

    stream: Stream  # given, the model chooses; empty, it follows the recorded choices
    scored: Flags  # which choices count toward the log likelihood; empty for all
    p_choice: Floats
    p_action: Floats  # [row, action]: the model's whole prediction
    hidden: Floats  # [row, variable]
    capped: Flags  # set by a model that had to drop hypotheses to stay within its cap


_NO_STREAM, _NO_FLAGS = np.empty(0, np.uint64), np.empty(0, np.bool_)
_NO_VALUES, _NO_TABLE = np.empty(0), np.empty((0, 0))


def playing(seed: int, hidden: Floats = _NO_TABLE) -> Record:
    stream = new_stream(seed)
    return Record(stream, _NO_FLAGS, _NO_VALUES, _NO_TABLE, hidden, np.zeros(1, np.bool_))


def scoring(scored: Flags = _NO_FLAGS, p_choice: Floats = _NO_VALUES) -> Record:
    return Record(_NO_STREAM, scored, p_choice, _NO_TABLE, _NO_TABLE, np.zeros(1, np.bool_))


def tracing(rows: int, hidden_width: int = 0, n_actions: int = 0) -> Record:
    p_choice, p_action = np.full(rows, np.nan), np.full((rows, n_actions), np.nan)
    hidden = np.full((rows if hidden_width else 0, hidden_width), np.nan)
    return Record(_NO_STREAM, _NO_FLAGS, p_choice, p_action, hidden, np.zeros(1, np.bool_))


def is_scored(record: Record, row: int) -> bool:
    return len(record.scored) == 0 or record.scored[row]


def are_probabilities(probabilities: Floats) -> bool:
    total, smallest = 0.0, 0.0
    for action in range(len(probabilities)):
        total += probabilities[action]
        smallest = min(smallest, probabilities[action])
    return abs(total - 1.0) < 1e-6 and smallest > -1e-12


def score(
    record: Record, row: int, probabilities: Floats, action: int, likelihood: tuple[float, float]
) -> tuple[float, float]:
    """Add one choice to a likelihood kept as (logarithm, factor), since logarithms are slow."""
    if len(record.p_choice):
        record.p_choice[row] = probabilities[action]
    for other in range(record.p_action.shape[1]):
        record.p_action[row, other] = probabilities[other]
    logarithm, factor = likelihood
    factor *= max(probabilities[action], SMALLEST_PROBABILITY)
    if factor < 1e-100:
        return logarithm + math.log(factor), 1.0
    return logarithm, factor


def log_of(likelihood: tuple[float, float]) -> float:
    return likelihood[0] + math.log(likelihood[1])


def expect_nothing(returned: object) -> None:
    """A `learn` that returned a new state would otherwise never learn, and nobody would know."""
    if returned is not None:
        raise ValueError("policy and learn must change their arrays in place, and return nothing")
