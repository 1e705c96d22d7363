"""Find a field by the name that a mapping gives it, and compare its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.table import MISSING, Table
from cogtransfer.files.importing.formats.records import Records
from cogtransfer.files.tables.headers import column_name

SPACE_BAR = "space"  # what a cell of one space stands for, where a mapping names it


def find_field(table: Table, field: str) -> str | None:
    """The column with exactly this title, or else with the same name in our spelling."""
    exact = (name for name, title in table.titles.items() if title == field)
    alike = (name for name in (column_name(field), f"column_{field}") if name in table)
    return next(exact, None) or next(alike, None)


def unknown_field(table: Table, field: str) -> InputError:
    """An error for a field that is absent, with the reader's notes, which may show why."""
    problem = unknown("field", field, [*table.titles.values()][:60])
    return InputError("\n".join([f"{table.source}: {problem}", *table.notes]))


def spellings(table: Table, field: str) -> list[pl.Series]:
    """The cells under each spelling of a field, such as phase and Phase."""
    table, wanted = replace(table, twice=frozenset()), column_name(field)
    return [table.text(name) for name in table.titles if name.partition("~")[0] == wanted]


def field_cells(table: Records, field: str) -> pl.Series:
    """A field's cells as trimmed text."""
    name = find_field(table, field)
    if name is None:
        raise unknown_field(table, field)
    if [*table.titles.values()].count(field) != 1:
        return table.text(name)
    # "Action" is not "action", except in a part of the file that has only the other.
    cells = replace(table, twice=frozenset()).text(name)
    for other in spellings(table, field) if table.twice and len(table.starts) > 1 else ():
        rows = pl.DataFrame({"cells": cells, "part": table.parts()})
        has_exact_title = rows.select(pl.col("cells").count().over("part") > 0).to_series()
        cells = cells.zip_with(has_exact_title, other)
    return cells


def comparable(cells: pl.Series) -> pl.Series:
    """One spelling for what programs write in several: 2 for 2.0, true for True, "" for null."""
    cells = cells.fill_null("").replace(" ", SPACE_BAR).str.strip_chars()
    words = dict.fromkeys([*MISSING, "null", "undefined"], "")
    words |= {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
    return cells.str.replace(r"^(-?\d+)\.0+$", "${1}").replace(words)


def among(cells: pl.Series, values: Sequence[str]) -> pl.Series:
    """Whether each cell is one of the values, however either is spelled."""
    return comparable(cells).is_in(comparable(pl.Series(values, dtype=pl.String)).to_list())


def with_cells(table: Records, name: str, cells: pl.Series) -> Records:
    return replace(table, frame=table.frame.with_columns(cells.alias(name)))


def with_field(table: Records, title: str, cells: pl.Series) -> Records:
    """Replace the field with exactly this title, or add it."""
    same = (name for name, known in table.titles.items() if known == title)
    name = next(same, f"~{table.frame.width}")
    return replace(with_cells(table, name, cells), titles={**table.titles, name: title})


def drop_rows(table: Records, dropped: pl.Series, reason: str, tally: Counter[str]) -> Records:
    """The table without these rows, which are counted in `tally` under the reason."""
    tally[reason] += int(dropped.sum())
    return without(table, dropped)


def without(table: Records, dropped: pl.Series) -> Records:
    rows = np.flatnonzero(~dropped.to_numpy())
    return replace(table, frame=table.frame[rows], lines=table.lines[rows])
