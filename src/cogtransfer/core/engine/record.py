"""What one run of a model over one participant is asked to do, and what it writes down."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.jit.belief_cache import NO_CACHE, BeliefCache
from cogtransfer.core.seeds import Stream, new_stream
from cogtransfer.core.times import NO_TIMES, Timing

SMALLEST_PROBABILITY = 1e-200  # keeps every log likelihood finite
_NO_VALUES = np.empty(0)
_NO_STREAM, _NO_FLAGS, _NO_TABLE = np.empty(0, np.uint64), np.empty(0, np.bool_), np.empty((0, 0))


class Record(NamedTuple):
    """The run fills in each array that has room. Those that are empty are skipped."""

    stream: Stream = _NO_STREAM  # with one, the model chooses; without, it follows the choices
    scored: Flags = _NO_FLAGS  # which choices count toward the log likelihood; empty for all
    p_choice: Floats = _NO_VALUES
    p_action: Floats = _NO_TABLE  # [row, action]: the model's whole prediction
    likelihoods: Floats = _NO_VALUES  # each row's: of its choice, and of its time if that is scored
    log_likelihoods: Floats = _NO_VALUES  # the same, but slower, and exact where those underflow
    hidden: Floats = _NO_TABLE  # [row, variable]
    capped: Flags = _NO_FLAGS  # set by a model that had to drop hypotheses to stay within its cap
    errors: Floats = _NO_VALUES  # the prediction errors of a model that returns them
    belief_cache: BeliefCache = NO_CACHE
    timing: Timing = NO_TIMES


def playing(seed: int, hidden: Floats = _NO_TABLE) -> Record:
    """For a model that makes its own choices."""
    return scoring()._replace(stream=new_stream(seed), hidden=hidden)


def scoring(scored: Flags = _NO_FLAGS, timing: Timing = NO_TIMES) -> Record:
    """For the likelihood of recorded choices, and of their times if those are given."""
    return Record(scored=scored, capped=np.zeros(1, np.bool_), timing=timing)


def tracing(
    rows: int, hidden_width: int = 0, n_actions: int = 0, timing: Timing = NO_TIMES
) -> Record:
    """For what a model predicted and believed at each recorded choice."""
    return scoring(timing=timing)._replace(
        p_choice=np.full(rows, np.nan),
        p_action=np.full((rows, n_actions), np.nan),
        log_likelihoods=np.full(rows, np.nan),
        hidden=np.full((rows if hidden_width else 0, hidden_width), np.nan),
        errors=np.full(rows, np.nan),
    )
