"""How much of a bandit's design each person played: stages cut short, and trials missed."""

import numpy as np
import polars as pl

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.table.feedback import read_flags
from cogtransfer.bandit.task import Episode
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.messages import Detail
from cogtransfer.core.model import FITTED
from cogtransfer.inference.wording import counted
from cogtransfer.study.exclusions import unfinished
from cogtransfer.study.missed_trials import MOST_UNSEEN, counts_trials


def stages_played(data: Dataset[Episode], frame: pl.DataFrame) -> pl.DataFrame:
    """A row for each stage of each block of each person. Only their last can be `abandoned`."""
    frame = frame.with_columns(forced=read_flags(data.table, "forced").fill_null(False))
    is_answered = pl.col("choice").is_not_null()
    # A missed trial breaks a run, whether it has a row or not.
    answers_left = is_answered.cum_sum(reverse=True)
    is_unbroken = answers_left == pl.max("position") + 1 - pl.col("position")
    scored = (pl.col("correct") * is_unbroken).filter(~pl.col("forced"), is_answered)
    runs = frame.group_by("participant", "block_index", "stage_index", maintain_order=True).agg(
        pl.max("length", "fewest", "most", "criterion", "cap", "slot"),
        rows=pl.len(),
        answers=pl.count("choice"),
        reached=pl.max("position") + 1,
        streak=pl.when(pl.count("correct") > 0).then(scored.reverse().cum_min().sum()),
    )
    absent, last_third = pl.col("fewest") - pl.col("reached"), (pl.col("fewest") // 3).clip(1)
    is_unmet = (pl.col("streak") < pl.col("criterion")) & (pl.col("reached") < pl.col("cap"))
    # A model that plays a person's own trials stops where they did, whatever it has chosen.
    is_replayed = is_unmet.fill_null(False) & (FITTED in data.table)
    is_unmet &= FITTED not in data.table
    stops_early = (absent > MOST_UNSEEN) | (absent >= last_third) | is_unmet.fill_null(False)
    abandoned = pl.col("participant").is_last_distinct() & stops_early
    trials = pl.when(abandoned).then("reached").otherwise(pl.max_horizontal("reached", "length"))
    return runs.with_columns(
        person=pl.col("participant").rle_id(),
        abandoned=abandoned,
        trials=trials,
        ends_unmet=is_unmet & ~abandoned,
        is_replayed=is_replayed,
    )


def attendance(design: BanditDesign, runs: pl.DataFrame) -> pl.DataFrame:
    """Each person's trials and missed trials, and the reason if they stopped early.

    `runs` is from `stages_played`. A trial with no row counts as missed, if the person went on.
    """
    through_stage = np.min([task.lengths[:, 0] for task in design.tasks.values()], axis=0).cumsum()
    planned = design.all_blocks * int(through_stage[-1])
    due = runs["block_index"].cast(pl.Int64) * int(through_stage[-1])
    runs = runs.with_columns(due=due + pl.Series(through_stage).gather(runs["stage_index"]))
    skipped = (pl.max("due") - pl.sum("fewest")).clip(0)  # in stages that have no rows at all
    people = runs.group_by("participant", maintain_order=True).agg(
        trials=pl.sum("trials") + skipped,
        missed=pl.sum("trials") + skipped - pl.sum("answers"),
        left=(pl.max("due") < planned) | ((pl.max("due") == planned) & pl.col("abandoned").any()),
    )
    reason = (
        pl.when(pl.col("left") & (pl.col("trials") >= planned))  # stages can run beyond the fewest
        .then(pl.format("unfinished: stopped after {} trials", "trials"))
        .when("left")
        .then(unfinished(planned))
    )
    return people.with_columns(reason=reason).drop("left")


def length_notes(design: BanditDesign, frame: pl.DataFrame, runs: pl.DataFrame) -> list[str]:
    """Warnings about blocks, stages and trials that were not as the design has them."""
    notes = []
    if longer := runs.filter(pl.col("block_index") >= design.all_blocks)["participant"].n_unique():
        notes.append(
            f"{longer} participants have more than the design's {design.blocks} blocks (up to "
            f"{runs.select(pl.max('block_index')).item() + 1}). Their later blocks are in "
            "metrics.csv, but in no contrast, test or figure. To use them, raise blocks in the "
            "design."
        )
    if abandoned := int(runs["abandoned"].sum()):
        people = counted(abandoned, "participant")
        notes.append(Detail(f"{people} stopped within a stage, and that stage is left out."))
    if unmet := runs["ends_unmet"].sum():
        notes.append(
            f"{unmet} stages end before their cap, though the design's criterion was not met. "
            "Check the criterion, and give missed trials their rows, or these count as met."
        )
    if odd := len(
        runs.filter(~pl.col("abandoned"), ~pl.col("length").is_between("fewest", "most"))
    ):
        notes.append(
            f"{odd} stages are longer or shorter than the design's. Each is cut into thirds of "
            "its own length."
        )
    if absent := (runs["trials"] - runs["rows"]).sum():
        note = f"{absent:,} trials have no row, and count as missed."
        if not counts_trials(frame):
            note += " Trial numbers do not tell which, so they are put at the ends of their stages."
        elif (runs["fewest"] < runs["most"]).any():
            note += " One between two stages of varying length is put in the later one."
        notes.append(Detail(note))
    return notes
