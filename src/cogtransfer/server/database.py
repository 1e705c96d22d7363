"""Open an SQLite file or a PostgreSQL database, and bring its tables up to this release."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from cogtransfer.core.errors import InputError, require_extra

VERSION_TABLE = "cogtransfer_version"
CONNECTIONS = 10  # for each worker
UNAVAILABLE = sa.exc.OperationalError, sa.exc.TimeoutError
_WRITERS_LOCK = 0x636F67  # any number, if all workers agree on it


class Database:
    """`given` is a URL, or the path of an SQLite file."""

    def __init__(self, given: str | Path, create: bool = False) -> None:
        self.url = _parse(str(given))
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self.name = str(self.file or self.url.set(drivername="postgresql", query={}))
        if self.file and not self.file.is_file():
            if not create or self.file.is_dir():
                raise InputError(f"{self.file}: no such database. Name yours with --database.")
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.touch(0o600)  # it will hold participants' IDs
        self.engine = sa.create_engine(
            self.url,
            isolation_level="AUTOCOMMIT",  # one statement is then one round trip
            pool_size=CONNECTIONS,
            max_overflow=0,
            hide_parameters=True,
            connect_args={"timeout": 30} if self.file else {"connect_timeout": 10},
        )
        # SQLite's own writers wait by sleeping, which is far slower than a queue.
        self._turn: AbstractContextManager[Any] = Lock() if self.file else nullcontext()
        if self.file:
            sa.event.listen(self.engine, "connect", _make_durable)
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise
        if self.file:  # only now, since a migration may have to rebuild a table
            sa.event.listen(self.engine, "connect", _check_references)
            self.engine.dispose()

    def close(self) -> None:
        self.engine.dispose()

    def read(self, query: sa.Executable, values: Any = None) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query, values))

    def write(self, statement: sa.Executable, values: Any = None) -> None:
        """Returns once the change is on disk."""
        with self._turn, self.engine.connect() as connection:
            connection.execute(statement, values)

    def insert(self, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
        """All the rows or none, each with every column. Returns once they are on disk."""
        if self.file:
            with self.alone() as connection:
                connection.execute(table.insert(), rows)
        else:  # one statement that is the same for any number of rows, so it is prepared once
            source = f"json_populate_recordset(NULL::{table.name}, %s)"
            with self.engine.connect() as connection:
                statement = f"INSERT INTO {table.name} SELECT * FROM {source}"
                connection.exec_driver_sql(statement, (json.dumps(rows),))

    @contextmanager
    def alone(self) -> Iterator[sa.Connection]:
        """A transaction that no other such one overlaps, in any worker."""
        with self._turn, self._transaction() as connection:
            yield connection

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else "BEGIN")
            try:
                if not self.file:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITERS_LOCK)))
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                connection.invalidate()  # closing it rolls back, whatever state it is in
                raise

    def _migrate(self, create: bool) -> None:
        config = Config()
        folder = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", folder.replace("%", "%%"))
        try:
            with self.alone() as connection:
                tables = sa.inspect(connection).get_table_names()
                if VERSION_TABLE not in tables and (tables or not create):
                    raise InputError(f"{self.name} holds no study. Check --database.")
                config.attributes.update(connection=connection, version_table=VERSION_TABLE)
                command.upgrade(config, "head")
            if self.file:
                # Earlier releases set WAL, which fails on network disks, and before SQLite 3.51.3
                # can lose a commit if two processes write.
                self.read(sa.text("PRAGMA journal_mode = DELETE"))
        except CommandError as error:
            raise InputError(f"{self.name} is from a later cogtransfer. Upgrade.") from error
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            if "locked" in cause:
                cause += ". Stop any other program that has it open, such as an older cogtransfer."
            raise InputError(f"Cannot open the database {self.name}: {cause}") from error


def _parse(given: str) -> sa.URL:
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
