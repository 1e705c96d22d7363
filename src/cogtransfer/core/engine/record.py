"""What one run of a model over one participant is asked to do, and what it writes down."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.jit.belief_cache import NO_CACHE, BeliefCache
from cogtransfer.core.seeds import Stream, new_stream


class Record(NamedTuple):
    """The run fills in each array that has room. Those that are empty are skipped."""

    stream: Stream  # with one, the model chooses; without, it follows the recorded choices
    scored: Flags  # which choices count toward the log likelihood; empty for all
    p_choice: Floats
    p_action: Floats  # [row, action]: the model's whole prediction
    hidden: Floats  # [row, variable]
    capped: Flags  # set by a model that had to drop hypotheses to stay within its cap
    errors: Floats  # the prediction errors of a model that returns them
    belief_cache: BeliefCache


_NO_STREAM, _NO_FLAGS = np.empty(0, np.uint64), np.empty(0, np.bool_)
_NO_VALUES, _NO_TABLE = np.empty(0), np.empty((0, 0))


def playing(seed: int, hidden: Floats = _NO_TABLE) -> Record:
    """For a model that makes its own choices."""
    return scoring()._replace(stream=new_stream(seed), hidden=hidden)


def scoring(scored: Flags = _NO_FLAGS, p_choice: Floats = _NO_VALUES) -> Record:
    """For the likelihood of recorded choices."""
    capped = np.zeros(1, np.bool_)
    return Record(_NO_STREAM, scored, p_choice, _NO_TABLE, _NO_TABLE, capped, _NO_VALUES, NO_CACHE)


def tracing(rows: int, hidden_width: int = 0, n_actions: int = 0) -> Record:
    """For what a model predicted and believed at each recorded choice."""
    p_choice, p_action = np.full(rows, np.nan), np.full((rows, n_actions), np.nan)
    hidden = np.full((rows if hidden_width else 0, hidden_width), np.nan)
    errors = np.full(rows, np.nan)
    return scoring(p_choice=p_choice)._replace(p_action=p_action, hidden=hidden, errors=errors)
