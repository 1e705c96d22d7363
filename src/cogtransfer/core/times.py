"""Response times, for a model with diffusion: what a run is given, and reading them."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table

FASTEST_MS, SLOWEST_MS = 20, 100_000  # a median response time beyond these is in another unit
FEWEST_TO_TELL = 20  # times, to tell one person's unit from


class Timing(NamedTuple):
    """One person's times, which a model scores, or fills in as it plays."""

    seconds: Floats = np.empty(0)  # [choice]: NaN where it has none
    deadlines: Floats = np.empty(0)  # [trial], if any may be shorter than the model's own
    # The rest are for playing, and go by choice.
    trials: Integers = np.empty(0, np.int64)
    missed: Flags = np.empty(0, np.bool_)  # without room here, every response is drawn in time
    stream: NDArray[np.uint64] = np.empty(0, np.uint64)  # its own, so that choices stay the same


NO_TIMES = Timing()


def in_seconds(times: pl.Series) -> bool:
    """Whether most of these response times are too short to be in milliseconds."""
    numbers = times.cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    numbers = numbers.filter(numbers > 0)
    return 2 * (numbers < FASTEST_MS).sum() > len(numbers)


def read_seconds(table: Table, answered: Flags) -> Floats:
    """Each row's time. It is NaN for a missed trial, and where rt_ms is empty, 0 or less."""
    try:
        table.require(["rt_ms"])
    except InputError as error:
        raise InputError(f"A model with diffusion needs response times. {error}") from None
    times = table.numbers("rt_ms").set(pl.Series(~answered), None)
    if not (times > 0).any():
        raise InputError(
            f"{table.source}: a model with diffusion needs response times, but rt_ms is "
            f"{'0 or less' if times.count() else 'empty'} for every choice. Fill it in, in "
            "milliseconds, or leave out + diffusion."
        )
    times = times.set(times <= 0, None)
    _require_milliseconds(table, times)
    return np.asarray(times.to_numpy() / 1000)


def _require_milliseconds(table: Table, times: pl.Series) -> None:
    """In the table, and in each person, since tables are often pieced together from files."""
    time, rows = pl.col("rt_ms"), pl.DataFrame([table.text("participant"), times])
    of_person = pl.when(time.count() >= FEWEST_TO_TELL).then(time.median()).over("participant")
    median = rows.select(pl.when(time.is_not_null()).then(of_person.fill_null(time.median())))[:, 0]
    table.refuse(
        median < FASTEST_MS,
        f"these response times look like seconds, since their median is under {FASTEST_MS}. "
        "Multiply them by 1000. If they are milliseconds, remove these participants, who cannot "
        "have looked.",
        "rt_ms",
    )
    table.refuse(
        median > SLOWEST_MS,
        f"these response times have a median of over {SLOWEST_MS // 1000} s, and look like clock "
        "times or microseconds. Give the milliseconds from the options' onset to the response.",
        "rt_ms",
    )
