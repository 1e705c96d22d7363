"""Read a table's response times, for a model with diffusion."""

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table

FASTEST_MS, SLOWEST_MS = 20, 100_000  # a median response time beyond these is in another unit
FEWEST_TO_TELL = 20  # times, to tell one person's unit from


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
