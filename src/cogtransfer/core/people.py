"""The part of reading a table that every family shares: who is who, and in what order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table, within_limit

MOST_PEOPLE, MOST_ROWS_A_PERSON = 1_000_000, 1_000_000
TOTALS = ("total", "grand total", "sum", "mean", "average")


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
    """Labels that differ only in letter case, spacing or a last dot might be one thing or two."""
    distinct = pl.concat([column.unique() for column in columns]).drop_nulls().unique()
    for alike in _lookalikes(distinct):
        rows = {
            label: np.any([column.eq_missing(label).to_numpy() for column in columns], axis=0)
            for label in alike[:2]
        }
        rare, usual = sorted(rows, key=lambda label: rows[label].sum())
        table.refuse(rows[rare], _two_spellings(kind, rare, usual))


def identify(table: Table) -> pl.DataFrame:
    """The participant and condition of each row."""
    condition = table.labels("condition")
    refuse_two_spellings(table, "condition", [condition])
    return pl.DataFrame([table.text("participant"), condition])


def sort_rows(
    table: Table, *within: Integers | Floats, duplicate: str | None = None
) -> tuple[Table, Integers]:
    """The table in order of participant and then of `within`, and that order.

    Rows that tie are refused with the message `duplicate`, or else keep the file's order. If any
    person's rows change places, the table gains a note.
    """
    if table.frame.is_empty():
        raise InputError(f"{table.source} has a header but no rows.")
    participant = table.text("participant", required=True)
    within_limit(table.source, "participants", participant.n_unique(), MOST_PEOPLE)
    names = natural_order(participant)
    _refuse_split_people(table, participant, names, within)
    for name in names:
        if name.lower().rstrip("s:") in TOTALS and (is_theirs := participant == name).sum() == 1:
            table.refuse(is_theirs, "this looks like a row of totals. Remove it.", "participant")
    keys = [codes(participant, names), *within]
    order = np.lexsort(keys[::-1])
    if duplicate:
        ties = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
        repeated = np.zeros(len(order), np.bool_)
        repeated[order[1:][ties]] = repeated[order[:-1][ties]] = True
        table.refuse(repeated, duplicate, "trial")
    moved = order[:-1][(np.diff(order) < 0) & (np.diff(keys[0][order]) == 0)]
    if len(moved):
        note = (
            f"{table.place(np.sort(table.lines[moved]))}: by its numbers, this comes before a row "
            "above it, so the rows were sorted. If the file has the order played, number its "
            "blocks and trials in that order."
        )
        table = replace(table, notes=[*table.notes, note])
    return table.take(order), order


def session_keys(table: Table) -> Floats:
    """Keys that sort a person's sessions.

    They go by the blocks or trials if those are numbered through all sessions, or else by their own
    numbers, or else as the file has them.
    """
    labels = table.labels("session")
    if labels.null_count() == len(labels):
        return np.zeros(len(labels))
    rows = pl.DataFrame([table.text("participant"), labels]).with_row_index("row")
    empty = pl.col("session").is_null()
    table.refuse(
        rows.select(empty & ~empty.all().over("participant")).to_series(),
        "session is empty here, but not in this participant's other rows. Fill it in.",
    )
    refuse_two_spellings(table, "session", [labels])
    numbers = labels.fill_null("0").cast(pl.Float64, strict=False)
    rows = rows.with_columns(count=table.integers("block" if "block" in table else "trial"))
    counted = rows.select("participant", "session", "count").unique()
    runs_on = not counted.drop("session").is_duplicated().any()
    if runs_on or numbers.has_nulls():
        first = pl.min("count" if runs_on else "row").over("participant", "session")
        numbers = rows.select(first.rank("dense").over("participant")).to_series()
    return numbers.cast(pl.Float64).to_numpy()


def trial_starts(table: Table) -> Flags:
    """Which rows of a sorted table are the first of their trial."""
    table.require(["trial"])
    names = ("participant", "session", "block", "stage", "trial")
    labels = pl.DataFrame([table.labels(name) for name in names if name in table])
    changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    return labels.select(changes).to_series().to_numpy()


def count_returners(table: Table) -> int:
    """How many participants came back for another session."""
    if "session" not in table:
        return 0
    pairs = pl.DataFrame([table.text("participant"), table.labels("session")]).unique()
    return pairs.filter(pl.col("participant").is_duplicated())["participant"].n_unique()


def _lookalikes(labels: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for label in sorted(labels):
        folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
        groups[folded.removesuffix(".") if folded.strip(".") else folded].append(label)
    return [group for group in groups.values() if len(group) > 1]


def _two_spellings(kind: str, rare: str, usual: str) -> str:
    return (
        f"the {kind} '{rare[:60]}' is also spelled '{usual[:60]}'. Use one spelling, or names "
        "that differ by more than letter case and spacing."
    )


def _refuse_split_people(
    table: Table, participant: pl.Series, names: Sequence[str], within: Sequence[Integers | Floats]
) -> None:
    """P01 and p01 are two people if both begin at the same trial. Otherwise one was mistyped."""
    for alike in _lookalikes(names):
        rows = {name: (participant == name).to_numpy() for name in alike}
        rare, *_, usual = sorted(rows, key=lambda name: rows[name].sum())
        firsts = {
            min(zip(*(key[theirs] for key in within), strict=True)) for theirs in rows.values()
        }
        if len(firsts) > 1:
            table.refuse(rows[rare], _two_spellings("participant", rare, usual))


def split_people(table: Table, frame: pl.DataFrame) -> Iterator[tuple[str, str, slice]]:
    """Each participant's name, condition and rows, from a sorted frame."""
    first = frame["participant"].is_first_distinct()
    condition = frame["condition"].fill_null("")
    table.refuse(
        (condition != condition.shift()) & ~first,
        "a participant has more than one condition. Correct it, or rename the column if it is "
        "meant to vary from trial to trial.",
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
