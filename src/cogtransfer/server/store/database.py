"""Open an SQLite file or a PostgreSQL database, and bring its tables up to this release."""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import sqlalchemy as sa

from cogtransfer.core.errors import InputError, require_extra
from cogtransfer.files.atomic import flush_to_disk
from cogtransfer.files.sqlite import copy_sqlite
from cogtransfer.server.store import revisions

CONNECTIONS = 10  # for each worker
UNAVAILABLE = sa.exc.OperationalError, sa.exc.TimeoutError
_WRITERS_LOCK = 0x636F67  # any number, if all workers agree on it


class Database:
    """An open database. `given` is its URL, or the path of an SQLite file.

    An older one is backed up and then upgraded. With `reading`, nothing is written to it, and a
    temporary copy is upgraded instead.
    """

    def __init__(self, given: str | Path, create: bool = False, reading: bool = False) -> None:
        self.url = _parse_url(str(given))
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self.name = str(self.file or self.url.set(drivername="postgresql", query={}))
        if self.file and not self.file.is_file():
            if not create or self.file.is_dir():
                raise InputError(f"{self.file}: no such database. Name yours with --database.")
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.touch(0o600)  # it will hold participants' IDs
        self.backup: Path | None = None  # made just now, before an upgrade
        # SQLite's own writers wait by sleeping, which is far slower than a queue.
        self._writers_queue: AbstractContextManager[Any] = Lock() if self.file else nullcontext()
        self._opened = ExitStack()
        try:
            self._connect(self.url)
            if reading:
                self._open_to_read()
            else:
                self._migrate(create, backs_up=True)
        except (sa.exc.DBAPIError, sqlite3.Error) as error:
            self.close()
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            if "locked" in cause:
                cause += ". Stop any other program that has it open, such as an older cogtransfer."
            raise InputError(f"Cannot open the database {self.name}: {cause}") from error
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._opened.close()

    def read(self, query: sa.Executable, values: Any = None) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query, values))

    def write(self, statement: sa.Executable, values: Any = None) -> None:
        """Returns once the change is on disk."""
        with self._writers_queue, self.engine.connect() as connection:
            connection.execute(statement, values)

    def insert(self, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
        """All the rows or none, each with every column. Returns once they are on disk."""
        if self._is_sqlite:
            with self.exclusive() as connection:
                connection.execute(table.insert(), rows)
        else:  # one statement that is the same for any number of rows, so it is prepared once
            source = f"json_populate_recordset(NULL::{table.name}, %s)"
            with self.engine.connect() as connection:
                statement = f"INSERT INTO {table.name} SELECT * FROM {source}"
                connection.exec_driver_sql(statement, (json.dumps(rows),))

    @contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        """A transaction that no other such one overlaps, in any worker."""
        with self._writers_queue, self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._is_sqlite else "BEGIN")
            try:
                if not self._is_sqlite:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITERS_LOCK)))
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                connection.invalidate()  # closing it rolls back, whatever state it is in
                raise

    def _connect(self, url: sa.URL) -> None:
        self._is_sqlite = url.drivername == "sqlite"
        self.engine = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",  # one statement is then one round trip
            pool_size=CONNECTIONS,
            max_overflow=0,
            hide_parameters=True,
            connect_args={"timeout": 30} if self._is_sqlite else {"connect_timeout": 10},
        )
        self._opened.callback(self.engine.dispose)
        if self._is_sqlite:
            sa.event.listen(self.engine, "connect", _make_durable)

    def _open_to_read(self) -> None:
        if not self.file:
            with self.engine.connect() as connection:
                if self._revision(connection) == revisions.known_revisions()[0]:
                    return
        folder = self._opened.enter_context(TemporaryDirectory(prefix="cogtransfer-"))
        self._copy_to(copy := Path(folder) / "study.sqlite")
        self._connect(sa.URL.create("sqlite", database=str(copy)))
        self._migrate(create=False, backs_up=False)

    def _migrate(self, create: bool, backs_up: bool) -> None:
        with self.exclusive() as connection:
            is_new = create and not sa.inspect(connection).get_table_names()
            is_older = not is_new and self._revision(connection) != revisions.known_revisions()[0]
            if is_older and backs_up:
                self._back_up()
            revisions.upgrade(connection)
        if self._is_sqlite:
            # Earlier releases set WAL, which fails on network disks, and before SQLite 3.51.3
            # can lose a commit if two processes write.
            self.read(sa.text("PRAGMA journal_mode = DELETE"))
            # Only now, since a migration may have to rebuild a table.
            sa.event.listen(self.engine, "connect", _check_references)
            self.engine.dispose()

    def _revision(self, connection: sa.Connection) -> str:
        if (revision := revisions.revision_of(connection)) is None:
            raise InputError(f"{self.name} holds no study. Check --database.")
        if revision not in revisions.known_revisions():
            raise InputError(f"{self.name} is from a later cogtransfer. Upgrade.")
        return revision

    def _back_up(self) -> None:
        """To an SQLite file: beside this one, or for PostgreSQL in the working folder."""
        named = self.file or Path(self.url.database or "study")
        backup = named.with_name(f"{named.stem}-backup-{time.strftime('%Y%m%d-%H%M%S')}.sqlite")
        try:
            with TemporaryDirectory(dir=backup.parent) as folder:
                self._copy_to(draft := Path(folder) / backup.name)
                for part in draft.parent.iterdir():
                    part.chmod(0o600)
                    flush_to_disk(part)
                    part.replace(backup.with_name(part.name))
        except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
            raise InputError(
                f"{self.name} must be upgraded, but its backup {backup.resolve()} cannot be "
                f"written: {getattr(error, 'orig', error)}. The database was left as it is."
            ) from error
        self.backup = backup

    def _copy_to(self, copy: Path) -> None:
        if self.file:
            copy_sqlite(self.file, copy)
            return
        with self.engine.connect() as connection:
            revision = self._revision(connection)
        revisions.copy_postgres(self.engine, revision, copy)

    @property
    def notes(self) -> list[str]:
        note = f"{self.name} was upgraded. {self.backup} is a backup of it as it was."
        return [note] if self.backup else []


def _parse_url(given: str) -> sa.URL:
    try:
        url = sa.make_url(given) if "://" in given else sa.URL.create("sqlite", database=given)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        require_extra("postgres", "psycopg")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(
            "--database takes a file, sqlite:///FILE, or postgresql://USER:PASSWORD@HOST/NAME."
        )
    return url.set(drivername="sqlite")


def _make_durable(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute("PRAGMA fullfsync = ON")  # or macOS leaves a commit in the disk's cache


def _check_references(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
