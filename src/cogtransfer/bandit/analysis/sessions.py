"""Tell sessions that each play a design anew from those that are parts of one run."""

import numpy as np
import polars as pl

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.table import Table


def separate_sessions(design: BanditDesign, data: Dataset) -> dict[str, Table]:
    """Each session's rows, in the order played. It is empty if the table is one run a person."""
    if data.frame["session"].n_unique() < 2:
        return {}
    rows = data.frame.select(
        "participant",
        "session",
        "block_index",
        "stage_index",
        visit=pl.col("session").rle_id().over("participant") + 1,
    )
    if not (design.experiment.later_sessions or _repeats_design(design, rows)):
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


def _repeats_design(design: BanditDesign, rows: pl.DataFrame) -> bool:
    """Whether most of those who came back have the whole design within one session."""
    sessions = rows.group_by("participant", "visit").agg(
        is_whole=(pl.n_unique("block_index") >= design.all_blocks)
        & (pl.n_unique("stage_index") >= len(design.stages))
    )
    people = sessions.group_by("participant").agg(pl.any("is_whole"), pl.len())
    returners = people.filter(pl.col("len") > 1)
    return 2 * returners["is_whole"].sum() >= len(returners) > 0
