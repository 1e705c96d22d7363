"""Make a `Dataset` from a sorted table: its people, sessions, stages and missed trials."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.messages import Detail
from cogtransfer.core.people import (
    codes,
    count_returners,
    identify,
    refuse_two_spellings,
    split_people,
    trial_starts,
)
from cogtransfer.core.rule import Episode
from cogtransfer.core.table import Table, within_limit
from cogtransfer.study.orders import group_by_order

MOST_STAGES = 64
OPTIONAL_COLUMNS = ("condition", "session", "block", "stage", "rt_ms")


def make_dataset(
    family_name: str,
    table: Table,
    block: Integers,
    choice: pl.Series,
    reward: pl.Series,
    episode_of: Callable[[Integers], Episode],
    labels: Mapping[str, Sequence[str]] | None = None,
) -> Dataset[Any]:
    """A `Dataset` with the table's conditions or orders, sessions, stages and missed trials.

    Its `frame` has participant, condition, stage, choice and reward.

    Args:
        table: The sorted table that `in_order` gives.
        block: The blocks that `in_order` gives.
        choice: Each row's choice, with null where it was missed.
        reward: Each row's reward.
        episode_of: `episode_of(rows)` makes one person's episode from these rows of the table,
            which are those that they answered. Its `session_ends` are then filled in.
        labels: The labels behind the episodes' indices, by kind.
    """
    frame = identify(table).with_columns(choice=choice, reward=reward, block_index=block)
    stage, stages = read_stages(table, frame)
    frame = frame.with_columns(stage=pl.Series(stages).gather(stage))
    people, notes = make_people(table, frame, stage, trial_starts(table), episode_of)
    notes += table.misspellings(OPTIONAL_COLUMNS)
    return Dataset(family_name, table, frame, people, stages, labels or {}, notes=notes)


def make_people(
    table: Table,
    frame: pl.DataFrame,
    stage: Integers,
    starts_trial: Flags,
    episode_of: Callable[[Integers], Episode],
) -> tuple[list[Person[Any]], list[str]]:
    """Each person, and notes. `frame` has participant, condition, block_index and choice."""
    grouped, notes = group_by_order(frame)
    answered, block = frame["choice"].is_not_null().to_numpy(), frame["block_index"].to_numpy()
    session, trial = table.labels("session").rle_id().to_numpy(), np.cumsum(starts_trial)
    people = []
    for name, condition, rows in split_people(table, grouped):
        kept = rows.start + np.flatnonzero(answered[rows])
        first_rows = kept[np.diff(trial[kept], prepend=0) > 0]
        session_ends = np.unique(session[first_rows], return_counts=True)[1].cumsum()
        episode = episode_of(kept)._replace(session_ends=session_ends.astype(np.int64))
        people.append(Person(name, condition, episode, answered[rows], block[rows], stage[rows]))
    if count := count_returners(table):
        note = f"{count:,} participants have several sessions. Models start each afresh."
        notes.append(Detail(note))
    return people, notes


def read_stages(table: Table, frame: pl.DataFrame) -> tuple[Integers, list[str]]:
    """Each row's stage as an index, and the stages in order. With no such column, there is one."""
    labels = table.labels("stage")
    if not labels.count():
        return np.zeros(len(labels), np.int32), ["1"]
    table.refuse(labels.is_null(), "stage is empty here but not elsewhere. Fill it in.")
    names = pl.Series(usual_order(table, frame, labels))
    refuse_two_spellings(table, "stage", [labels])
    numbers = names.cast(pl.Float64, strict=False)
    stages = (names if numbers.has_nulls() else names.gather(numbers.arg_sort())).to_list()
    return codes(labels, stages), stages


def usual_order(table: Table, frame: pl.DataFrame, stages: pl.Series) -> list[str]:
    """The distinct stages, in the order that blocks usually take, whoever comes first."""
    within_limit(table.source, "stages", stages.n_unique(), MOST_STAGES)
    if stages.n_unique() == 1:
        return [stages[0]]
    places = frame.select(
        stage=stages, place=pl.int_range(pl.len()).over("participant", "block_index")
    )
    return places.group_by("stage").mean().sort("place", "stage")["stage"].to_list()
