"""Let a model play one episode, with response times if it has diffusion."""

from typing import Any

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import Record, Timing, playing
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.rule import count_trials
from cogtransfer.core.seeds import new_stream

USUAL_STEPS = 16  # in a trial that has several


def play_episode(
    model: Model, values: Floats, episode: Any, seed: int, *hidden: Floats, may_miss: bool = False
) -> Record:
    """The choices go into the episode, and the record's `timing` has an entry for each.

    On people's own trials, their missed ones are gone already, so a model may not miss any more.
    """
    if not model.has_times:
        run(model, values, episode, record := playing(seed, *hidden))
        return record
    family = find_family(model.family)
    room = count_trials(episode) * (USUAL_STEPS if family.rule.has_steps else 1)
    while True:
        missed, stream = np.zeros(room * may_miss, np.bool_), new_stream(~seed % 2**64)
        timing = Timing(np.full(room, np.nan), np.zeros(room, np.int64), missed, stream)
        run(model, values, episode, record := playing(seed, *hidden)._replace(timing=timing))
        if (rows := family.count_choices(family.episodes.finish(episode))) <= room:
            played = Timing(timing.seconds[:rows], timing.trials[:rows], missed[:rows])
            return record._replace(timing=played)
        room = 2 * rows
