"""Tell sessions that each play a design anew from those that are parts of one run."""

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.table import Table
from cogtransfer.study.missed_trials import count_attended


def separate_sessions(design: Design, data: Dataset) -> dict[str, Table]:
    """Each session's rows, in the order played. It is empty if the table is one run a person."""
    sessions = data.table.labels("session")
    if sessions.n_unique() < 2:
        return {}
    rows = pl.DataFrame([data.frame["participant"], sessions])
    rows = rows.with_columns(visit=pl.col("session").rle_id().over("participant") + 1)
    if not (design.experiment.later_sessions or _repeats_design(design, data, rows)):
        return {}
    # Labels that are people's own, such as dates, give way to first, second and so on.
    is_shared = rows["session"].n_unique() <= 2 * rows.select(pl.max("visit")).item()
    first = pl.col("session").filter(pl.col("visit") == 1).drop_nulls().mode().min()
    label = pl.col("session").fill_null(first) if is_shared else pl.col("visit")
    rows = rows.with_columns(session=label.cast(pl.String))
    visits = rows.unique(["participant", "session"]).group_by("session").agg(pl.mean("visit"))
    return {
        name: data.table.take(np.flatnonzero(rows["session"] == name))
        for name in visits.sort("visit", "session")["session"]
    }


def _repeats_design(design: Design, data: Dataset, rows: pl.DataFrame) -> bool:
    """Whether most of those who came back have the whole design within one session."""
    sessions = count_attended(design, data, rows["participant", "visit"])
    is_whole = [
        design.is_whole_run(*size) for size in sessions["trials", "blocks", "stages"].rows()
    ]
    sessions = sessions.with_columns(is_whole=pl.Series(is_whole))
    people = sessions.group_by("participant").agg(pl.any("is_whole"), pl.len())
    returners = people.filter(pl.col("len") > 1)
    return 2 * returners["is_whole"].sum() >= len(returners) > 0
