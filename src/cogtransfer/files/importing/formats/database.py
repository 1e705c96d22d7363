"""Read the table of sessions in psiTurk's SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table
from cogtransfer.files import limits
from cogtransfer.files.sqlite import connect_to_read
from cogtransfer.files.tables.headers import name_columns

# Stored tables and columns only, since a view is a program that may never end.
COLUMNS = """
    SELECT tables.name, columns.name
    FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND tables.rootpage > 0
"""


def read_database(path: Path, wanted: str | None) -> Table:
    """The table called `wanted`, or else the one with psiTurk's datastring."""
    remedy = "Copy it again, with the experiment's server stopped."
    with (
        limits.refusing_damage(path, "SQLite file", remedy, sqlite3.Error),
        closing(connect_to_read(path)) as database,
    ):
        known = database.execute(COLUMNS).fetchall()
        found = [table for table, column in known if column == "datastring"]
        name = wanted or (found[0] if len(found) == 1 else "")
        titles = [column for table, column in known if table == name]
        if not titles:
            raise InputError(
                f"{path} has the tables {', '.join(dict(known)) or '(none)'}. Name the one with "
                'the data in a mapping, under [file], as table = "…".'
            )
        [count] = database.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()
        limits.check_shape(path, count, len(titles), limits.MOST_RECORD_CELLS)
        texts = ", ".join(f"CAST({_quoted(title)} AS TEXT)" for title in titles)
        rows = database.execute(f"SELECT {texts} FROM {_quoted(name)}").fetchall()
    columns = [pl.Series([row[at] for row in rows], dtype=pl.String) for at in range(len(titles))]
    return name_columns(path, titles, columns, np.arange(len(rows)) + 1)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
