"""Let a model play one episode, with response times if it has diffusion."""

from typing import Any

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import Record, playing
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.rule import count_trials
from cogtransfer.core.seeds import new_stream
from cogtransfer.core.times import NO_TIMES, Timing

USUAL_STEPS = 16  # in a trial that has several
TIMES_STREAM = 2**64 - 1  # flips a seed's bits, for a stream apart from that of the choices


def play_episode(
    model: Model,
    values: Floats,
    episode: Any,
    seed: int,
    *hidden: Floats,
    deadlines: Floats = NO_TIMES.deadlines,
    may_miss: bool = False,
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
        seconds, trials = np.full(room, np.nan), np.zeros(room, np.int64)
        missed = np.zeros(room if may_miss else 0, np.bool_)
        timing = Timing(seconds, deadlines, trials, missed, new_stream(seed ^ TIMES_STREAM))
        run(model, values, episode, record := playing(seed, *hidden)._replace(timing=timing))
        if (rows := family.count_choices(family.episodes.finish(episode))) <= room:
            played = Timing(seconds[:rows], deadlines, trials[:rows], missed[:rows])
            return record._replace(timing=played)
        room = 2 * rows
