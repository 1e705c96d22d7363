"""Decide the order in which a table's rows were played, and where each block begins."""

from dataclasses import replace

import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.people import session_keys, sort_rows
from cogtransfer.core.table import Table

SESSION = ("participant", "session")
DUPLICATE = (
    "duplicate trial: these rows have the same participant, block and trial. Remove the copies, "
    "number the trials through each block, or tell visits apart in a column 'session'."
)
BY_TRIAL = "block numbers do not rise with the trial numbers, whose order was followed."
BY_STAGE = (
    "block numbers start anew in each stage, so each was read as a new block, in the file's "
    "order. If a block runs through the stages, sort the rows by block."
)


def in_order(table: Table, step: str | None = None) -> tuple[Table, Integers]:
    """The table in the order played, and each row's block, from 0 through a person's sessions.

    It goes by participant and trial, and by session, block and stage if the table has them. If a
    trial has several rows, `step` names the column that numbers them.
    """
    steps = [table.integers(step, required=True).alias("step")] if step else []
    rows = pl.DataFrame(
        {
            "participant": table.text("participant", required=True).cast(pl.Categorical),
            "session": session_keys(table),
            "stage": table.labels("stage").cast(pl.Categorical),
            "block": table.integers("block", required="block" in table).fill_null(1),
            "trial": table.integers("trial", required=True),
        }
    ).with_columns(steps)
    trials_restart = rows.n_unique() > rows.drop("stage").n_unique()  # in each stage
    if played := _blocks_as_played(rows, trials_restart):
        rows = rows.with_columns(block=played[0])
        table = replace(table, notes=[*table.notes, f"{table.source}: {played[1]}"])
    keys = [rows["session"], rows["block"], rows["trial"], *steps]
    stage = rows["stage"].cast(pl.String).cast(pl.Float64, strict=False)
    if trials_restart and not stage.has_nulls():
        keys.insert(2, stage)
    table, order = sort_rows(table, *(key.to_numpy() for key in keys), duplicate=DUPLICATE)
    return table, _count_blocks(rows[order])


def _blocks_as_played(rows: pl.DataFrame, trials_restart: bool) -> tuple[pl.Series, str] | None:
    """Each row's block, and a note, where the blocks' own numbers cannot give their order."""
    part = [*SESSION, "stage", "block"]
    parts = rows.with_row_index("row").group_by(part)
    parts_in = {
        name: parts.agg(first=pl.min(name), last=pl.max(name)).sort("first")
        for name in ("trial", "row")
    }
    block, stage = pl.col("block"), pl.col("stage")
    do_not_overlap = (pl.col("first") > pl.col("last").shift()).all()
    next_in_stage = (stage == stage.shift()) & (block.diff() > 0)
    stage_by_stage = (stage.is_first_distinct() | next_in_stage).all()

    def in_every_session(parts: pl.DataFrame, holds: pl.Expr) -> bool:
        return bool(parts.group_by(SESSION).agg(holds=holds)["holds"].all())

    if in_every_session(parts_in["trial"], do_not_overlap):
        ordered, note, begins = parts_in["trial"], BY_TRIAL, block.ne_missing(block.shift())
    elif trials_restart and in_every_session(parts_in["row"], do_not_overlap & stage_by_stage):
        ordered, note, begins = parts_in["row"], BY_STAGE, block.is_not_null()
    else:
        return None
    if in_every_session(ordered, (block.diff() >= 0).all()):
        return None
    ordered = ordered.with_columns(place=begins.cum_sum().over(SESSION).cast(pl.Int64))
    return rows.join(ordered, part, "left", nulls_equal=True, maintain_order="left")["place"], note


def _count_blocks(rows: pl.DataFrame) -> Integers:
    """Each row's block, from 0 through all of a person's sessions.

    Where the table's numbers count the blocks, a block with no rows keeps its place, so that one
    person's third block is compared with everyone else's third:

        blocks 1, 2, 4                                              0, 1, 3
        sessions of blocks 1, 2 and 1, 2, where most have 1 to 3    0, 1, 3, 4

    Other numbers are only labels, and are taken as they come: blocks 101, 205 are 0, 1.
    """
    block, lowest = pl.col("block"), pl.min("block")
    begins = pl.struct(*SESSION, "block").is_first_distinct()
    is_first = pl.col("participant").is_first_distinct()
    # They are counts if they start at 0, 1 or where most people's do, and have few gaps.
    most_blocks = begins.sum().over("participant").max()
    start_alike = (lowest <= 1) | ((block.filter(is_first) == lowest).mean() > 0.5)
    are_counted = rows.select(start_alike & (pl.max("block") - lowest < 2 * most_blocks)).item()
    # After a session whose last blocks have no rows, the next begins where it does for others.
    last_blocks = (
        rows.group_by(SESSION).agg(block.max()).group_by("session").agg(last=block.mode().max())
    )
    rows = rows.join(last_blocks, "session", "left", maintain_order="left")
    unplayed = pl.when(is_first).then(0).otherwise((pl.col("last") - block).clip(0).shift())
    # Each block's first row steps the count up: by 1, and by any blocks that have no rows.
    step_into_session = block - lowest + 1 + unplayed
    rise = pl.when(~is_first & (block.diff() > 0)).then(block.diff()).otherwise(step_into_session)
    step = pl.when(begins).then(rise if are_counted else 1).otherwise(0)
    steps = rows.select("participant", step=step)
    return steps.select(pl.col("step").cum_sum().over("participant") - 1).to_series().to_numpy()
