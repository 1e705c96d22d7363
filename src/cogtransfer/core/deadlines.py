"""Tell from a table how long people had to answer.

A time that is scored given an answer by some moment is scored rightly whether or not that moment
was the real deadline, as long as it was no later. So a false alarm here costs only a few times.
"""

import math

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.table import Table

# An unknown deadline is put where this share of the answers had come. The longest time would often
# be too late, since a slow computer writes a few down after the deadline.
IN_TIME = 0.999
FEWEST_TIMES, FEWEST_SLOWEST = 200, 20  # to judge a tail by
# Left alone, the slowest 1% of times spread as far as the slowest 10%, or further. A deadline packs
# them into less than this share of that.
PACKED = 1 / 3
PAUSE = 2  # times the 99th percentile, beyond which a person was not deciding
SHORTER = 0.9  # of the table's deadline, below which a part of it has its own
PARTS = ["condition", "session", "stage"]


def stated_deadlines(table: Table) -> Floats:
    """The column deadline_ms in seconds, with NaN for an empty cell."""
    stated = table.numbers("deadline_ms")
    table.refuse(stated < 100, "deadline_ms must be in milliseconds, from 100 up.", "deadline_ms")
    return np.asarray(stated.to_numpy() / 1000)


def usual_end(seconds: Floats) -> float:
    return float(np.nanquantile(seconds, IN_TIME, method="higher"))


def cut_off(seconds: Floats) -> float:
    """Where the times stop abruptly, or inf if they tail off."""
    times = np.sort(seconds[~np.isnan(seconds)])
    if len(times) < FEWEST_TIMES:
        return math.inf
    few = max(FEWEST_SLOWEST, len(times) // 100)
    narrow, wide = (
        np.median(times[-n:]) - times[-n] for n in (few, min(10 * few, len(times) // 2))
    )
    return usual_end(times) if narrow < PACKED * wide else math.inf


def before_pauses(seconds: Floats) -> float:
    """The longest time that is no pause, or inf if there are none."""
    limit = PAUSE * np.nanquantile(seconds, 0.99)
    if np.count_nonzero(seconds > 0) < FEWEST_TIMES or np.nanmax(seconds) <= limit:
        return math.inf
    return float(seconds[seconds <= limit].max())


def has_misses(table: Table, answered: Flags, starts_trial: Flags) -> bool:
    """Whether some rows have no choice, or trials that are counted one by one skip a number."""
    runs = ["participant", "session", "block", "stage"]
    rows = pl.DataFrame([*map(table.labels, [*runs, "trial"])]).filter(starts_trial)
    rises = rows.select(pl.col("trial").cast(pl.Int64, strict=False).diff().over(runs))["trial"]
    return not answered.all() or (rises.drop_nulls().mode().min() == 1 and (rises > 1).any())


def shorter_deadlines(table: Table, seconds: Floats) -> Floats:
    """Each row's deadline if it is stated, or if its part of the table ends early. Else inf."""
    deadlines, end = np.full(len(seconds), math.inf), usual_end(seconds)
    parts = pl.DataFrame([*map(table.labels, PARTS)]).with_row_index()
    for rows in parts.group_by(PARTS).agg("index")["index"]:
        if (limit := cut_off(seconds[rows])) < SHORTER * end:
            deadlines[rows] = limit
    stated = stated_deadlines(table)
    return np.where(np.isnan(stated), deadlines, stated)
