"""What each participant said of themselves, such as whether they took notes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import MISSING_UNLESS_LABEL, Table

YES_OR_NO = {"no": 0, "yes": 1, "false": 0, "true": 1}


class NoteTaking(NamedTuple):
    took_notes: pl.Series  # for each person, or null if they did not say
    is_marked: bool  # whether note-takers are marked for exclusion
    warnings: list[str]

    @property
    def marked(self) -> pl.Series:
        return self.took_notes.fill_null(False) & self.is_marked

    def findings(self) -> list[str]:
        if not self.took_notes.count():
            return []
        found = f"{self.took_notes.sum()} of {len(self.took_notes)} participants took notes"
        if self.took_notes.has_nulls():
            found += f", and there is no answer from {self.took_notes.null_count()}"
        if not self.took_notes.any():
            return [f"{found}."]
        return [f"{found}. {'They are marked' if self.is_marked else '--mark-notes marks them'}."]


def read_note_taking(data: Dataset, people: Table | None, is_marked: bool) -> NoteTaking:
    """An unclear column took_notes is an error if exclusions depend on it, and else a warning."""
    table = table_with("took_notes", data, people)
    try:
        values = coded_answers(table, "took_notes", YES_OR_NO)
        table.refuse(~values.is_in([0.0, 1.0]), "write yes or no, or else 1 or 0.", "took_notes")
        took_notes = by_person(data, table, values) == 1
    except InputError as error:
        if is_marked:
            raise
        unknown = pl.Series("took_notes", [None] * len(data.people), pl.Boolean)
        return NoteTaking(unknown, is_marked, [f"Note-taking was not analyzed. {error}"])
    if is_marked and not took_notes.count():
        raise InputError(
            f"--mark-notes needs a column took_notes, of yes or no, but no participant of "
            f"{data.table.source} has one. Add it there, or to a table given as --people."
        )
    return NoteTaking(took_notes, is_marked, [])


def table_with(column: str, data: Dataset, people: Table | None) -> Table:
    """The table of people if it has this column, and otherwise the choices.

    If the people have a row for each session, only those of the sessions in `data` are kept.
    """
    if people is None or column not in people:
        return data.table
    listed, played = (
        pl.DataFrame([table.text("participant"), table.labels("session")])
        for table in (people, data.table)
    )
    rows = listed.with_row_index("row").join(played, played.columns, "semi")["row"]
    return people.take(np.sort(rows.cast(pl.Int64).to_numpy())) if len(rows) else people


def coded_answers(table: Table, column: str, words: Mapping[str, int]) -> pl.Series:
    """A column that has either numbers, or these `words` for them in any letter case."""
    text = table.text(column).str.to_lowercase().str.replace_all(r"\s+", " ")
    text = text.replace(MISSING_UNLESS_LABEL, None)
    values = text.replace_strict(words, default=None, return_dtype=pl.Float64)
    if values.count() == text.count():
        return values
    if words:
        unknown = text.is_not_null() & values.is_null() & ~text.str.contains(r"^[-\d.,]+$")
        table.refuse(unknown, f"write only numbers, or only {', '.join(words)}.", column)
    return table.numbers(column)


def by_person(data: Dataset, table: Table, values: pl.Series) -> pl.Series:
    """One of a column's `values` for each person. It may be on all of their rows, or on some."""
    rows, value = pl.DataFrame([table.text("participant"), values]), pl.col(values.name)
    first = value.drop_nulls().first()
    differs = rows.select(value != first.over("participant")).to_series()
    table.refuse(differs, "a participant can have only one value of it.", values.name)
    names = pl.DataFrame({"participant": [person.name for person in data.people]})
    said = rows.group_by("participant").agg(first)
    return names.join(said, "participant", "left", maintain_order="left")[values.name]
