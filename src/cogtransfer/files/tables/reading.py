"""The one path by which any command reads a table."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from cogtransfer.core.checks.check_table import check_plausible
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Family, all_families, likeliest_family
from cogtransfer.core.table import Table
from cogtransfer.files.limits import MOST_BYTES, check_file
from cogtransfer.files.tables.delimited import read_delimited
from cogtransfer.files.tables.frames import read_frame, read_parquet
from cogtransfer.files.tables.headers import Layout

# What is not read, by how a file starts or how its name ends.
OTHER_FORMATS = {
    "a pickle, which is never opened since that can run code": (b"\x80", ".pkl", ".pickle"),
    "an old or password-protected Excel file": (b"\xd0\xcf\x11\xe0",),
    "compressed": (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", ".bz2", ".zip"),
    "in another program's own format": (".ods", ".sav", ".dta", ".npy"),
}
MATLAB, SQLITE = (b"MATLAB 5", b"MATLAB 7"), b"SQLite f"  # how their files start


def read_table(source: Any) -> Table:
    """A CSV, TSV, xlsx or Parquet file, or a Polars or pandas frame."""
    return _read(source, compact=False)


def read_data(source: Any) -> Dataset:
    """A table of any family. Its columns tell which."""
    return check_table(_read(source, compact=True))


def read_exports(path: Path, layout: Layout) -> list[Table]:
    """A lab's file, in which several exports may have been joined, each with its header."""
    return list(map(_restore_integer_ids, _read_file(path, False, layout)))


def check_table(table: Table) -> Dataset:
    """Read a table as its family's, and refuse it if it cannot come from a learning task.

    Its family is the one that finds the largest share of its columns there. A family with more
    columns goes before one whose columns are all among its own.
    """
    columns, family = set(table.frame.columns), likeliest_family(table.frame.columns)
    rivals = [
        other.name
        for other in all_families()
        if set(other.columns) <= columns and not set(other.columns) < set(family.columns)
    ]
    if len(rivals) > 1:
        raise InputError(
            f"{table.source} has the columns of the task families {' and '.join(rivals)}. Remove "
            "or rename those that are not its own."
        )
    only_reference = [table]
    del table  # so that the unsorted rows are freed as soon as they have been sorted
    try:
        data = family.read(only_reference.pop())
    except InputError as error:
        raise InputError(f"{error}{_near_miss(family, columns)}") from None
    return replace(data, notes=[*data.table.notes, *data.notes, *check_plausible(data)])


def _near_miss(family: Family, columns: set[str]) -> str:
    """A table that lacks one of its family's columns may be taken for a simpler family's."""
    for other in all_families():
        lacking = set(other.columns) - columns
        if len(lacking) == 1 and set(family.columns) <= set(other.columns) - lacking:
            return (
                f" It was read as a {family.name} table. A {other.name} table also needs the "
                f"column '{lacking.pop()}'."
            )
    return ""


def _read(source: Any, compact: bool) -> Table:
    if isinstance(source, str | os.PathLike):
        return _restore_integer_ids(_read_file(Path(source), compact, None)[0])
    if isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "reset_index"):
        return _restore_integer_ids(read_frame(source))
    raise InputError(f"Give a file or a Polars or pandas data frame, not {type(source).__name__}.")


def _read_file(path: Path, compact: bool, layout: Layout | None) -> list[Table]:
    start, suffix = check_file(path, MOST_BYTES), path.suffix.lower()
    for kind, signs in OTHER_FORMATS.items():
        starts = tuple(sign for sign in signs if isinstance(sign, bytes))
        if start.startswith(starts) or suffix in signs:
            raise InputError(f"{path} is {kind}. Save the table as CSV, TSV, xlsx or Parquet.")
    if suffix in (".json", ".jsonl"):
        raise InputError(f"{path} is JSON. Make a table of it with `cogtransfer import`.")
    if start.startswith((*MATLAB, SQLITE)):
        raise InputError(
            f"{path} is in another program's own format. Make a table of it with "
            "`cogtransfer import`."
        )
    if start.startswith(b"PAR1"):
        return [read_parquet(path)]
    if start.startswith(b"PK\x03\x04"):
        from cogtransfer.files.tables.workbooks import read_workbook

        return read_workbook(path, layout)
    return read_delimited(path, compact, layout)


def _restore_integer_ids(table: Table) -> Table:
    """Make 7 of the id 7.0, which a program writes if it held all the ids as numbers."""
    if "participant" not in table:
        return table
    cells = table.frame["participant"]
    ids = cells.unique().drop_nulls().cast(pl.String).str.strip_chars()
    if not ids.str.contains(r"^(0|[1-9]\d*)([.,]0)?$").all():
        return table
    cells = cells.cast(pl.String).str.replace(r"[.,]0\s*$", "")
    return replace(table, frame=table.frame.with_columns(cells))
