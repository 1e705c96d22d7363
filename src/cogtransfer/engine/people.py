"""The part of reading a table that every family shares: who is who, and in what order."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.table import Table

MOST_ROWS_A_PERSON = 1_000_000


def natural_order(labels: pl.Series) -> list[str]:
    """The distinct labels, with p2 before p10."""

    def key(label: str) -> tuple[list[str], str]:
        return [
            part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", label)
        ], label

    return sorted(labels.drop_nulls().unique().to_list(), key=key)


def codes(labels: pl.Series, known: Sequence[str]) -> Integers:
    """Each label's place among the known ones, or −1 where it is missing."""
    places = labels.cast(pl.Enum(known)).to_physical().cast(pl.Int32)
    return places.fill_null(-1).to_numpy(writable=True)


def refuse_two_spellings(table: Table, kind: str, columns: Sequence[pl.Series]) -> None:
    """Labels that differ only in letter case might be one thing or two."""
    counts = pl.concat([column.rename("label") for column in columns]).drop_nulls().value_counts()
    commonest: dict[str, str] = {}
    for label in counts.sort(["count", "label"], descending=True)["label"]:
        usual = commonest.setdefault(label.casefold(), label)
        if usual != label:
            table.refuse(
                np.any(
                    [(column == label).fill_null(False).to_numpy() for column in columns], axis=0
                ),
                f"the {kind} '{label}' is also spelled '{usual}'. Use one spelling, or names "
                "that differ by more than letter case.",
            )


def identify(table: Table) -> pl.DataFrame:
    """The participant and condition of each row."""
    condition = table.labels("condition")
    refuse_two_spellings(table, "condition", [condition])
    return pl.DataFrame([table.text("participant"), condition])


def sort_rows(table: Table, *within: Integers) -> Table:
    """Order by participant and then by `within`. Rows that tie keep the file's order."""
    if table.frame.is_empty():
        raise InputError(f"{table.source} has a header but no rows.")
    participant = table.text("participant", required=True)
    return table.take(
        np.lexsort([*reversed(within), codes(participant, natural_order(participant))])
    )


def split_people(table: Table, frame: pl.DataFrame) -> Iterator[tuple[str, str, slice]]:
    """Each participant's name, condition and rows, from a sorted frame."""
    first = frame["participant"].is_first_distinct()
    condition = frame["condition"].fill_null("")
    table.refuse(
        (condition != condition.shift()) & ~first,
        "a participant has more than one condition. Conditions are between participants; "
        "rename the column if it varies within a person.",
        "participant",
    )
    starts = first.arg_true().to_list()
    names, conditions = frame["participant"].gather(starts), condition.gather(starts)
    for name, group, start, stop in zip(
        names, conditions, starts, [*starts[1:], len(frame)], strict=True
    ):
        if stop - start > MOST_ROWS_A_PERSON:
            raise InputError(
                f"{table.source}: participant {name} has {stop - start:,} rows, and the limit is "
                f"{MOST_ROWS_A_PERSON:,}. Check the participant column."
            )
        yield name, group, slice(start, stop)
