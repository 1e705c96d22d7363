"""Read an SQLite file without writing to it, or beside it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

WAL_MODE = b"\2\2"  # bytes 18 and 19 of the file


def connect_to_read(file: Path) -> sqlite3.Connection:
    file = file.resolve()
    # In WAL mode even a reader makes a log. With none there, nobody is changing the file.
    with file.open("rb") as opened:
        is_immutable = opened.read(20)[18:] == WAL_MODE and not Path(f"{file}-wal").exists()
    return sqlite3.connect(f"{file.as_uri()}?mode=ro&immutable={is_immutable:d}", 30, uri=True)


def copy_sqlite(file: Path, copy: Path) -> None:
    """Copy the database as it stands at one moment, even while a server writes to it."""
    try:
        with closing(connect_to_read(file)) as source, closing(sqlite3.connect(copy)) as target:
            source.execute("BEGIN")  # `backup` would wait for its own lock without end
            source.execute("SELECT count(*) FROM sqlite_master")
            source.backup(target)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise
        # Its server crashed, and SQLite must write to recover. A plain copy can be recovered.
        for suffix in ("", "-journal", "-wal"):
            if (part := Path(f"{file.resolve()}{suffix}")).exists():
                shutil.copyfile(part, f"{copy}{suffix}")
