"""Count and place people's trials, whether the missed ones have empty rows or no rows."""

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.study.exclusions import unfinished

MOST_UNSEEN = 3  # absent trials at the very start or end that are taken to be missed
FEWEST_TO_TELL = 3  # runs of a stage that show how it is usually numbered, and how long it is
LONGEST = 2**31 - 1


def attendance(design: Design, data: Dataset) -> pl.DataFrame:
    """Each participant's `trials`, how many they `missed`, and a `reason` if they stopped early."""
    people = count_attended(design, data, data.frame.select("participant"))
    stopped = pl.when(pl.col("trials") < design.fewest_trials)
    reason = stopped.then(unfinished(design.fewest_trials))
    return people.select("participant", "trials", "missed", reason=reason)


def count_attended(design: Design, data: Dataset, groups: pl.DataFrame) -> pl.DataFrame:
    """The trials, blocks, stages and missed trials in each of the `groups` of the table's rows.

    Many labs save no row for a missed trial. In the middle of a block it leaves a gap: trials
    1, 2, 4 count as four trials, of which one was missed.

    At the end of a block it leaves none: trials 1 to 19 of 20 may be a miss, or someone who
    stopped early. A small shortfall counts as misses if the column `finished` says that the person
    finished. Without that column, it does so if the table has gaps elsewhere, which shows that
    the lab leaves misses out.
    """
    table = data.table
    session = [table.labels("participant"), table.labels("session")]
    rows = groups.with_columns(
        block=np.concatenate([person.block for person in data.people]),
        stage=np.concatenate([person.stage for person in data.people]),
        trial=table.labels("trial").cast(pl.Int64, strict=False),
        session_run=pl.struct(*session).rle_id(),
        run=pl.struct(*session, table.labels("block"), table.labels("stage")).rle_id(),
        finished=table.labels("finished").str.to_lowercase().is_in(["true", "1"]),
        starts_trial=data.starts_trial,
        is_missed=~data.answered,
    )
    rise, is_same_run = pl.col("trial").diff(), pl.col("run").diff() == 0
    is_same_session = pl.col("session_run").diff() == 0
    between_runs = rows.select(rise.filter(is_same_session & ~is_same_run)).to_series()
    runs_on = between_runs.mode().min() == 1  # trials are numbered through the blocks
    rise = pl.when(is_same_run | (is_same_session & runs_on)).then(rise)
    rises = rows.select(rise.filter(rise > 0)).to_series()
    skips_trials = rises.mode().min() == 1 and (rises > 1).any()
    rows = rows.with_columns(skipped=(rise - 1).clip(0) if skips_trials else 0)
    counts = rows.group_by(groups.columns, maintain_order=True).agg(
        pl.max("finished").fill_null(skips_trials),
        trials=pl.sum("starts_trial").cast(pl.Int64) + pl.sum("skipped"),
        missed=pl.sum("is_missed").cast(pl.Int64) + pl.sum("skipped"),
        blocks=pl.n_unique("block"),
        stages=pl.n_unique("stage"),
        runs=pl.n_unique("run"),
    )
    shortfall = design.fewest_trials - pl.col("trials")
    is_few = shortfall.is_between(1, MOST_UNSEEN + (0 if runs_on else pl.col("runs") - 1))
    unseen = pl.when(is_few & pl.col("finished")).then(shortfall).otherwise(0)
    return counts.with_columns(pl.col("trials", "missed") + unseen).drop("runs", "finished")


def counts_trials(frame: pl.DataFrame) -> bool:
    """Whether trial numbers usually rise by 1, so that a skipped one is a missed trial."""
    rises = frame.select(pl.col("trial").diff().filter(_run().diff() == 0)).to_series()
    return rises.is_empty() or rises.mode().min() == 1


def place_trials(frame: pl.DataFrame, lengths: Integers | None = None) -> pl.DataFrame:
    """Each row's `position` in its stage, from 0, and the `length` of that stage.

    `frame` has participant, block_index, stage_index, trial and choice, in the order played.
    `lengths` is the design's [stage, (fewest, most)]. Without it, a stage's usual length serves.
    """
    rows = frame.select("participant", "block_index", "stage_index", "trial", "choice", run=_run())
    if not counts_trials(frame):
        rows = rows.with_columns(trial=pl.int_range(1, pl.len() + 1).over("run"))
    runs = rows.group_by("run", maintain_order=True).agg(
        pl.first("participant", "block_index", "stage_index"),
        first=pl.first("trial"),
        last=pl.last("trial"),
        answered=pl.col("trial").filter(pl.col("choice").is_not_null()).last(),
    )
    span, stage = pl.col("last") - pl.col("first") + 1, runs["stage_index"].to_numpy()
    if lengths is None:
        fewest = most = runs.select(span.median().over("stage_index").cast(pl.Int64)).to_series()
    else:
        fewest, most = pl.Series(lengths[stage, 0]), pl.Series(lengths[stage, 1])
        longest = pl.when(pl.len() >= FEWEST_TO_TELL).then(span.max()).over("stage_index")
        fewest = runs.select(pl.min_horizontal(fewest, longest)).to_series()
    same_person = pl.col("participant") == pl.col("participant").shift()
    goes_on = (same_person & (pl.col("first") > pl.col("last").shift())).fill_null(False)
    runs = runs.with_columns(fewest=fewest, most=most, goes_on=goes_on)
    start = pl.col("start")
    room = pl.when(pl.col("goes_on").shift(-1)).then(start.shift(-1) - start)
    # A stage of varying length ends at its last answer, since a later miss may have left no trace.
    length = pl.max_horizontal(pl.col("answered") - start + 1, pl.min_horizontal("fewest", room))
    by_row = runs.with_columns(start=_starts(runs)).select(start, length=length)[rows["run"]]
    placed = by_row.select(position=rows["trial"] - start, length="length")
    return placed.select(pl.all().clip(upper_bound=LONGEST).cast(pl.Int32))


def _run() -> pl.Expr:
    """Numbers each stage of each block of each person."""
    return pl.struct("participant", "block_index", "stage_index").rle_id().cast(pl.Int64)


def _starts(runs: pl.DataFrame) -> Integers:
    """The number that each run's first trial had, even if it was missed and has no row.

    A run is one person's rows in one stage of one block. Say that a stage has 10 trials.

    - If numbering starts anew in each run, the run began where others of its stage usually do.
      Rows 3 to 10 began at 1 if most runs do, but at 3 if all do.
    - If numbering `goes_on`, the run began after the one before ended. After rows 1 to 9, rows 12
      to 20 began at 11: trial 10 ended the first run, and trial 11 began the second.

    A run never begins after its first row, nor so early that it is longer than `most`.
    """
    first = pl.col("first")
    # The usual step from one run to the next. If most runs share a larger one than 1, the lab
    # numbers other screens too, such as breaks, and no trial was missed.
    gaps = runs.select((first - pl.col("last").shift()).filter("goes_on")).to_series()
    gap = min(gaps.mode(), default=1)
    is_regular = gap == 1 or 2 * (gaps == gap).sum() > len(gaps)
    # The usual first number of each stage, and of each block too if numbering goes on.
    block = pl.when("goes_on").then("block_index")
    usual = first.mode().min().over("stage_index", block)
    # With too few runs to show what is usual, one that starts at 2, 3 or 4 lost its first trials.
    is_few = pl.len().over("stage_index", "goes_on") < FEWEST_TO_TELL
    from_one = is_few & ~pl.col("goes_on") & usual.is_between(1, 1 + MOST_UNSEEN)
    runs = runs.with_columns(usual=pl.when(from_one).then(1).otherwise(usual))
    starts, end = [], 0
    columns = runs["first", "last", "fewest", "most", "goes_on", "usual"]
    for first_row, last_row, fewest, most, goes_on, usual_first in columns.iter_rows():
        expected = end + gap if goes_on and is_regular else usual_first
        earliest = last_row - most + 1
        starts.append(min(first_row, max(expected, earliest)))
        end = max(last_row, starts[-1] + fewest - 1)
    return np.array(starts)
